// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl cluster down: removing a cluster, any part of which may be missing.
 */
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <time.h>
#include <unistd.h>

#include "cluster.h"

#define GRACE_S		1
#define PATIENCE_S	30

/* Sends @signal to each process in the network namespace @path. Returns whether there was any. */
static bool signal_processes(const char *path, int signal)
{
	bool has_found = false;
	glob_t found;

	if (glob("/proc/[0-9]*/ns/net", GLOB_NOSORT, NULL, &found))
		return false;

	for (char **link = found.gl_pathv; *link; link++) {
		if (is_same_file(*link, path)) {
			kill(atoi(*link + strlen("/proc/")), signal);
			has_found = true;
		}
	}
	globfree(&found);
	return has_found;
}

static void end_processes(const struct host *host)
{
	const char *path = format_text(NET_NAMESPACE, host->name);
	time_t start = time(NULL);
	int signal = SIGTERM;

	while (signal_processes(path, signal)) {
		if (!pause_before(start + PATIENCE_S))
			errx(EXIT_FAILURE, "a process on %s does not end; see 'ip netns pids %s'",
			     host->name, host->name);
		signal = time(NULL) > start + GRACE_S ? SIGKILL : 0;
	}
}

static void lower_interfaces(const struct host *host)
{
	enter_network(host->name);
	for (unsigned int rail = 0, count = count_rails(); rail < count; rail++)
		try_run("ip link set ib%u down", rail);
	enter_network(NULL);
}

static void remove_network(const char *name)
{
	if (exists(format_text(NET_NAMESPACE, name)))
		must_run("ip netns delete %s", name);
}

static void remove_hosts(void)
{
	/* IPoIB waits for opensm when it leaves the network, so that comes before opensm ends. */
	for_each_ip_host()
		if (!cluster.is_roce && has_network(host->name))
			lower_interfaces(host);
	for_each_ip_host()
		end_processes(host);

	remove_fabric();
	for_each_ip_host() {
		remove_network(host->name);
		umount2(format_text(UTS_NAMESPACE, host->name), MNT_DETACH);
	}
	if (cluster.is_roce)
		remove_network(BRIDGE_NAMESPACE);
	umount2(USER_NAMESPACE, MNT_DETACH);
}

/* The caller holds the lock. */
void take_down(void)
{
	if (load_cluster()) {
		if (cluster.is_up) {
			cluster.is_up = false;
			save_cluster();
		}
		remove_hosts();
		/* The module stays if it has been given other adapters, or is in use. */
		if (cluster.has_loaded_module && exists("/sys/module/shca") && !has_adapters())
			try_run("rmmod shca");
	}
	must_run("rm -r " STATE);
}
