// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <fcntl.h>
#include <sys/stat.h>

#include "reason.h"

#define INSTANCE	"/sys/kernel/tracing/instances/rdma-selftests"
#define READ_SIZE	4096
#define LINES_SHOWN	12
/* Replaces the space before a reason in the trace once a completion has claimed the reason. */
#define CLAIMED		'*'

static const char * const names[SYNDROME_LIMIT] = {
#include "syndrome-names.h"
};

static int trace_pipe = -1;
static char *text;
static size_t text_length;

void trace_enable(const char *event)
{
	write_file("1", INSTANCE "/events/%s/enable", event);
}

void trace_start(void)
{
	if (trace_pipe >= 0)
		return;
	require(!mkdir(INSTANCE, 0700) || errno == EEXIST);
	trace_enable("shca/shca_reason");
	trace_pipe = open(INSTANCE "/trace_pipe", O_RDONLY | O_NONBLOCK);
	require(trace_pipe >= 0);
	trace_forget();
}

/*
 * Making an instance is slow, so the tests of a program share one. They leave by
 * _exit(), and only the harness's own process comes here.
 */
static void __attribute__((destructor)) remove_instance(void)
{
	rmdir(INSTANCE);
}

const char *trace_text(void)
{
	ssize_t length = 0;

	do {
		text_length += length;
		text = realloc(text, text_length + READ_SIZE);
		if (!text)
			abort();
		length = read(trace_pipe, text + text_length, READ_SIZE);
	} while (length > 0);
	text[text_length] = '\0';
	return text;
}

void trace_forget(void)
{
	trace_text();
	text_length = 0;
}

void trace_show(void)
{
	const char *line = trace_text();

	for (int shown = 0; shown < LINES_SHOWN && (line = strstr(line, "shca")); shown++) {
		int length = strcspn(line, "\n");

		fprintf(stderr, "#   %.*s\n", length, line);
		line += length;
	}
}

const char *reason_name(enum shca_syndrome syndrome)
{
	return syndrome < SYNDROME_LIMIT ? names[syndrome] : NULL;
}

uint64_t reason_count(const struct hca *hca, enum shca_syndrome syndrome)
{
	return hca_counter(hca, reason_name(syndrome));
}

static const char *reason_start(const struct hca *hca, enum shca_syndrome syndrome)
{
	static __thread char start[64];

	snprintf(start, sizeof(start), "%s: %s (%#x): ", hca->name, names[syndrome], syndrome);
	return start;
}

static const char *qp_subject(uint32_t qpn)
{
	static __thread char subject[16];

	snprintf(subject, sizeof(subject), "qp %#x", qpn);
	return subject;
}

static const char *find_reason(const char *start, const char *subject, bool claims)
{
	trace_text();
	for (char *at = text; (at = strstr(at, start)); at++) {
		const char *sentence = at + strlen(start);

		if (strncmp(sentence, subject, strlen(subject)) ||
		    (*subject && !strchr(" :", sentence[strlen(subject)])))
			continue;
		if (!claims)
			return sentence;
		if (at > text && at[-1] != CLAIMED) {
			at[-1] = CLAIMED;
			return sentence;
		}
	}
	return NULL;
}

static const char *wait_for_reason(const struct hca *hca, enum shca_syndrome syndrome,
				   const char *subject, bool claims)
{
	const char *start = reason_start(hca, syndrome), *found;
	static char sentence[512];
	uint64_t since = now_ns();
	char wanted[128];

	snprintf(wanted, sizeof(wanted), "the reason \"%s%s\"", start, subject);
	while (!(found = find_reason(start, subject, claims)))
		yield_or_time_out(since, wanted);
	snprintf(sentence, sizeof(sentence), "%.*s", (int)strcspn(found, "\n"), found);
	return sentence;
}

const char *expect_reason(const struct hca *hca, enum shca_syndrome syndrome)
{
	return wait_for_reason(hca, syndrome, "", false);
}

const char *expect_qp_reason(const struct hca *hca, uint32_t qpn, enum shca_syndrome syndrome)
{
	return wait_for_reason(hca, syndrome, qp_subject(qpn), false);
}

bool has_qp_reason(const struct hca *hca, uint32_t qpn, enum shca_syndrome syndrome)
{
	return find_reason(reason_start(hca, syndrome), qp_subject(qpn), false);
}

void claim_reason(const struct hca *hca, const struct ibv_wc *wc, enum shca_syndrome syndrome)
{
	if (syndrome > SHCA_SYND_FLUSHED)
		wait_for_reason(hca, syndrome, qp_subject(wc->qp_num), true);
}
