// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl cluster up: building a cluster, and undoing that if a step fails.
 */
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cluster.h"

/* This network is reserved for documentation, so it cannot be mistaken for a real one. */
#define NETWORK		"203.0.113"
/* Ports of the switch that stay free for "shcactl add" */
#define SPARE_ADAPTERS	8

/* Returns only if a "down" has just removed the cluster. */
static void explain_existing_cluster(void)
{
	if (errno != EEXIST)
		err(EXIT_FAILURE, "cannot create " STATE);

	lock_cluster();
	if (!exists(STATE))
		return;
	if (load_cluster() && cluster.is_up)
		errx(EXIT_FAILURE, "a cluster of %u host%s on %s is up already; %s",
		     cluster.nr_hosts, cluster.nr_hosts == 1 ? "" : "s",
		     cluster.is_roce ? "RoCE" : "InfiniBand",
		     "to replace it, run 'shcactl cluster down' first");
	errx(EXIT_FAILURE, "an earlier 'up' or 'down' did not finish; run 'shcactl cluster down'");
}

/* "down" deletes the namespaces that are in the record, so none of them may be someone else's. */
static void refuse_if_taken(const char *name)
{
	if (exists(format_text(NET_NAMESPACE, name)))
		errx(EXIT_FAILURE, "there already is a network namespace %s; delete it first",
		     name);
}

static void name_hosts(void)
{
	for (unsigned int i = 0; i < cluster.nr_hosts; i++) {
		cluster.hosts[i].name = format_text("host%u", i + 1);
		cluster.hosts[i].address = format_text(NETWORK ".%u", i + 1);
		refuse_if_taken(cluster.hosts[i].name);
	}
	if (cluster.is_roce)
		refuse_if_taken(SWITCH);
}

static void write_files(void)
{
	const char *addresses = "", *slots = "", *program = realpath("/proc/self/exe", NULL);

	for (const struct host *host = cluster.hosts; host->name; host++) {
		addresses = format_text("%s%s %s\n", addresses, host->address, host->name);
		slots = format_text("%s%s slots=1\n", slots, host->name);
		write_file(format_text(BOOT_ID, host->name),
			   read_file("/proc/sys/kernel/random/uuid"));
	}
	write_file(HOSTS_FILE, format_text("%s%s", addresses, read_file("/etc/hosts")));
	write_file(MPI_HOSTFILE, slots);
	/* A script would not do, because /run is often mounted noexec. */
	if (!program || symlink(program, LAUNCHER))
		err(EXIT_FAILURE, "cannot create " LAUNCHER);
}

static void build(void)
{
	name_hosts();
	cluster.has_loaded_module = !exists("/sys/module/shca");
	save_cluster();

	if (cluster.has_loaded_module)
		must_run("modprobe shca hcas=0 spare=%u", cluster.nr_hosts + SPARE_ADAPTERS);
	must_run("modprobe -a ib_uverbs rdma_ucm %s",
		 cluster.is_roce ? "veth bridge" : "ib_umad ib_ipoib");
	write_files();
	create_namespaces();
	connect_hosts();
	await_network();

	cluster.is_up = true;
	save_cluster();
}

/* Builds the cluster whose size, link and user are in the variable cluster. */
void bring_up(void)
{
	pid_t builder;

	umask(022);
	while (mkdir(STATE, 0755))
		explain_existing_cluster();
	lock_cluster();

	/* Any step can exit, so a child does the work, and this process cleans up after it. */
	builder = fork();
	if (!builder) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		build();
		exit(EXIT_SUCCESS);
	}
	if (builder > 0 && wait_for_child(builder) && load_cluster())
		return;

	take_down();
	errx(EXIT_FAILURE, "the cluster did not come up, and its parts have been removed");
}
