// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl cluster exec, and the launcher with which mpirun reaches the hosts.
 */
#include <string.h>
#include <unistd.h>

#include "cluster.h"

/* Settings that make a stock mpirun work across the hosts. The user's own settings prevail. */
static const char * const mpi_settings[][2] = {
	/* Open MPI 5 and Open MPI 4 start their daemons with the launcher instead of ssh. */
	{ "PRTE_MCA_plm_ssh_agent", LAUNCHER },
	{ "OMPI_MCA_plm_rsh_agent", LAUNCHER },
	/* The hosts share the machine's CPUs, and each would bind its rank to the first CPU. */
	{ "PRTE_MCA_hwloc_default_binding_policy", "none" },
	{ "OMPI_MCA_hwloc_base_binding_policy", "none" },
	{ "OMPI_MCA_mpi_yield_when_idle", "1" },
	/* Debian turns UCX off, and Open MPI prefers it only on devices whose names it knows. */
	{ "OMPI_MCA_pml", "ucx" },
	{ "OMPI_MCA_osc", "ucx" },
	{ "OMPI_MCA_opal_common_ucx_tls", "any" },
	{ "OMPI_MCA_opal_common_ucx_devices", "any" },
	/* PMIx would give the first host's adapter to the ranks on all hosts. */
	{ "PMIX_MCA_pnet_nvd_exclude_envars", "UCX_NET_DEVICES" },
};

static const struct host *choose_host(const char *name)
{
	const struct host *found;

	if (!load_cluster() || !cluster.is_up)
		errx(EXIT_FAILURE, "no cluster is up; run 'sudo shcactl cluster up'");
	if (geteuid() && geteuid() != cluster.user)
		errx(EXIT_FAILURE, "the cluster belongs to user %u; see --user of 'cluster up'",
		     cluster.user);

	found = find_host(name);
	for_each_ip_host()
		if (!strcmp(name, host->address))
			found = host;
	if (!found)
		errx(EXIT_USAGE, "'%s' is no host; the hosts are %s to %s", name,
		     cluster.hosts->name, cluster.hosts[cluster.nr_hosts - 1].name);
	if (!found->address)
		errx(EXIT_FAILURE, "%s has no network; %s, or open its adapter %s by name",
		     found->name, "add it to --ip-hosts of 'cluster up'", first_device(found));
	return found;
}

/* The command replaces this process, so its status, its signals and any check apply as usual. */
void exec_on_host(const char *name, char **command)
{
	const struct host *host = choose_host(name);

	enter_host(host);
	setenv("HOSTNAME", host->name, true);
	setenv("SHCA_DEVICE", first_device(host), true);
	setenv("SHCA_DEVICES", host->devices, true);
	setenv("UCX_NET_DEVICES", host->ports ?: host->devices, true);
	for (size_t i = 0; i < ARRAY_SIZE(mpi_settings); i++)
		setenv(mpi_settings[i][0], mpi_settings[i][1], false);
	exec_command(command);
}

/* Like ssh, the launcher joins the words after the host, and gives them to a shell there. */
void run_launcher(int argc, char **argv)
{
	char *line = "";

	if (argc < 3)
		errx(EXIT_USAGE, "usage: " LAUNCHER " HOST COMMAND...");
	for (int i = 2; i < argc; i++)
		line = format_text("%s %s", line, argv[i]);
	exec_on_host(argv[1], (char *[]) { "/bin/sh", "-c", line, NULL });
}
