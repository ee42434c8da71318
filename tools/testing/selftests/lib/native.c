// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <stdarg.h>

#include "native.h"

const char *run(const char *format, ...)
{
	static char output[4 * KIB];
	va_list arguments;
	char command[512];
	FILE *pipe;

	va_start(arguments, format);
	vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);

	pipe = popen(command, "r");
	require(pipe);
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	if (pclose(pipe))
		fail("\"%s\" failed", command);
	return output;
}

void reload_module(const char *parameters)
{
	run("rmmod shca && exec modprobe shca doorbell=%s %s",
	    read_file("/sys/module/shca/parameters/doorbell"), parameters);
}

void strike_qp(const struct endpoint *end, const char *rule)
{
	run("exec shcactl fault %s --device %s --qp %u", rule, end->hca->name, end->qp->qp_num);
}

unsigned long rule_hits(void)
{
	const char *hits = strstr(run("exec shcactl fault"), "(hit ");

	require(hits);
	return strtoul(hits + strlen("(hit "), NULL, 10);
}

void set_flags(struct endpoint *end, uint32_t flags, uint32_t delay_us)
{
	require(!shca_set_qp_flags(end->qp, flags, delay_us));
}

const struct shca_descriptor *watch(struct endpoint *end, enum shca_descriptor_kind kind)
{
	struct shca_watch watch;

	if (kind == SHCA_DESCRIPTOR_CQ)
		require(!shca_watch_cq(end->send_cq, &watch));
	else
		require(!shca_watch_qp(end->qp, kind, &watch));
	return watch.descriptor;
}
