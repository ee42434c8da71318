// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl cluster up: building a cluster, and undoing that if a step fails.
 */
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cluster.h"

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

static void write_files(void)
{
	const char *program = realpath("/proc/self/exe", NULL);
	FILE *addresses = fopen(HOSTS_FILE, "we"), *slots = fopen(MPI_HOSTFILE, "we");

	if (!addresses || !slots)
		err(EXIT_FAILURE, "cannot create the files in " STATE);
	for_each_ip_host() {
		fprintf(addresses, "%s %s\n", host->address, host->name);
		fprintf(slots, "%s slots=1\n", host->name);
		write_file(format_text(BOOT_ID, host->name),
			   read_file("/proc/sys/kernel/random/uuid"));
	}
	fputs(read_file("/etc/hosts"), addresses);
	if (fclose(addresses) || fclose(slots))
		err(EXIT_FAILURE, "cannot write the files in " STATE);
	/* A script would not do, because /run is often mounted noexec. */
	if (!program || symlink(program, LAUNCHER))
		err(EXIT_FAILURE, "cannot create " LAUNCHER);
}

static void build(struct topology *topology, const struct manager_options *options)
{
	for_each_ip_host()
		refuse_if_taken(host->name);
	if (cluster.is_roce)
		refuse_if_taken(BRIDGE_NAMESPACE);

	while (!cluster.label)
		if (getrandom(&cluster.label, sizeof(cluster.label), GRND_INSECURE) < 0)
			err(EXIT_FAILURE, "cannot get a random number");
	cluster.has_loaded_module = !exists("/sys/module/shca");
	save_cluster();

	if (cluster.has_loaded_module)
		must_run("modprobe shca hcas=0");
	must_run("modprobe -a ib_uverbs rdma_ucm %s",
		 cluster.is_roce ? "veth bridge" : "ib_umad ib_ipoib");
	write_files();
	create_namespaces();
	if (cluster.is_roce)
		connect_by_roce();
	else
		connect_by_infiniband(topology, options);

	cluster.is_up = true;
	save_cluster();
}

/* Builds @topology for the hosts, link and user in the variable cluster. */
void bring_up(struct topology *topology, const struct manager_options *options)
{
	pid_t builder;

	/* With a cluster up, its GUIDs and its memory would hide the real cause. */
	if (!cluster.is_roce && !exists(STATE))
		check_fabric(topology);

	umask(022);
	while (mkdir(STATE, 0755))
		explain_existing_cluster();
	lock_cluster();

	/* Any step can exit, so a child does the work, and this process cleans up after it. */
	builder = fork();
	if (!builder) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		build(topology, options);
		exit(EXIT_SUCCESS);
	}
	if (builder > 0 && wait_for_child(builder) && load_cluster())
		return;

	take_down();
	errx(EXIT_FAILURE, "the cluster did not come up, and its parts have been removed");
}
