// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Running the stock opensm, once for each subnet of the cluster.
 */
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster.h"

#define DEVICE_CLASS	"/sys/class/infiniband"
#define DEFAULT_PREFIX	0xfe80000000000000
/* Each IPoIB interface would take a multicast LID for IPv6, and a switch has 1,024. */
#define MANY_PORTS	500

/*
 * The broadcast group has the lowest rate, 2.5 Gb/s. Otherwise a port whose link has trained down
 * could not join it.
 */
#define PARTITIONS	"Default=0x7fff, ipoib, rate=2 : ALL=full;\n"

static pid_t *managers;
static unsigned int nr_managers;

/* Returns the adapter on which opensm runs for @subnet, and stores its port in @number if given. */
struct node *find_manager(const struct topology *topology, unsigned int subnet,
			  unsigned int *number)
{
	for_each_node(topology) {
		for_each_port(node) {
			if (!gets_device(node) || port->subnet != subnet)
				continue;
			if (number)
				*number = port_number(node, port);
			return node;
		}
	}
	return NULL;
}

static const char *directory_of(unsigned int subnet)
{
	return subnet == 1 ? OPENSM_STATE : format_text(OPENSM_STATE "%u", subnet);
}

static const char *log_of(unsigned int subnet)
{
	return format_text("%s/log", directory_of(subnet));
}

/* updn and ftree guess the roots of a tree, and guess wrong in a small one. */
static bool write_roots(const struct topology *topology, const char *path)
{
	const char *roots = "";

	for_each_node(topology)
		if (node->is_root)
			roots = format_text("%s%s\n", roots, guid_text(node->guid));
	write_file(path, roots);
	return *roots;
}

/*
 * opensm does not read the machine's configuration or partitions, which could be a real fabric's.
 */
static const char *write_configuration(const struct topology *topology, unsigned int subnet,
				       const struct manager_options *options)
{
	const char *directory = directory_of(subnet), *path = format_text("%s/conf", directory);
	const char *text = format_text("partition_config_file %s/partitions\n", directory);
	unsigned int lmc = 0;

	write_file(format_text("%s/partitions", directory), PARTITIONS);
	for_each_node(topology)
		for_each_port(node)
			if (port->subnet == subnet && port->lmc > lmc)
				lmc = port->lmc;

	text = format_text("%slmc %u\nsubnet_prefix %s\n", text, lmc,
			   guid_text(DEFAULT_PREFIX + subnet - 1));
	if (write_roots(topology, format_text("%s/roots", directory)))
		text = format_text("%sroot_guid_file %s/roots\n", text, directory);
	if (topology->nr_ports > MANY_PORTS)
		text = format_text("%sconsolidate_ipv6_snm_req TRUE\n", text);
	/* A later line overrides an earlier one. */
	write_file(path, format_text("%s%s\n", text, options->configuration ?: ""));
	return path;
}

/* opensm looks for its GUID only in the first 32 devices by name, so show it its own alone. */
static void hide_other_devices(const char *device)
{
	const char *link = format_text(DEVICE_CLASS "/%s", device), *target = realpath(link, NULL);

	if (!target || mount("shca", DEVICE_CLASS, "tmpfs", 0, "mode=755") || symlink(target, link))
		err(EXIT_FAILURE, "cannot show opensm the device %s", device);
}

static const struct host *choose_host(const struct node *adapter)
{
	const struct host *host = find_host(adapter->host);

	return host->address ? host : next_ip_host(cluster.hosts);
}

/* opensm runs on a host, where "down" finds it. */
static noreturn void exec_opensm(const struct topology *topology, unsigned int subnet,
				 const struct manager_options *options)
{
	const char *configuration = write_configuration(topology, subnet, options);
	unsigned int port;
	const struct node *adapter = find_manager(topology, subnet, &port);
	const char *guid = guid_text(port_guid(adapter, port));

	enter_host(choose_host(adapter));
	hide_other_devices(adapter->device);
	setenv("OSM_CACHE_DIR", directory_of(subnet), true);
	setenv("OSM_TMP_DIR", directory_of(subnet), true);
	/* The user's configuration may name files in the current directory. */
	if (setsid() < 0 || (!options->configuration && chdir("/")) ||
	    !freopen("/dev/null", "r", stdin) || !freopen(log_of(subnet), "a", stdout) ||
	    dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
		err(EXIT_FAILURE, "cannot detach opensm");
	closefrom(STDERR_FILENO + 1);
	/* -d2 writes each line of the log at once. */
	execlp("opensm", "opensm", "--guid", guid, "--config", configuration, "--log_file",
	       log_of(subnet), "-d2", options->routing ? "--routing_engine" : NULL,
	       options->routing, NULL);
	err(EXIT_FAILURE, "cannot run opensm, which is in the package of that name");
}

void start_managers(const struct topology *topology, const struct manager_options *options)
{
	managers = allocate((topology->nr_subnets + 1) * sizeof(*managers));
	for (unsigned int subnet = 1; subnet <= topology->nr_subnets; subnet++) {
		if (mkdir(directory_of(subnet), 0755))
			err(EXIT_FAILURE, "cannot create %s", directory_of(subnet));
		write_file(log_of(subnet), "");

		managers[subnet] = fork();
		if (managers[subnet] < 0)
			err(EXIT_FAILURE, "cannot start a process");
		if (!managers[subnet])
			exec_opensm(topology, subnet, options);
		nr_managers++;
	}
}

/* Shows the end of the log of the first opensm, or of that of @subnet, if there is one. */
void show_manager_log(unsigned int subnet)
{
	if (nr_managers && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		try_run("tail %s", log_of(subnet ?: 1));
}

/* Exits if an opensm has ended. */
void check_managers(void)
{
	for (unsigned int subnet = 1; subnet <= nr_managers; subnet++) {
		if (waitpid(managers[subnet], NULL, WNOHANG)) {
			show_manager_log(subnet);
			errx(EXIT_FAILURE, "opensm has ended");
		}
	}
}

static bool has_logged(unsigned int subnet, const char *text)
{
	char *log = read_file(log_of(subnet));
	bool has = strstr(log, text);

	free(log);
	return has;
}

/* Waits until each subnet is up. opensm falls back to minhop without failing, but we do fail. */
void await_managers(const struct manager_options *options, time_t deadline)
{
	for (unsigned int subnet = 1; subnet <= nr_managers; subnet++) {
		while (!has_logged(subnet, "SUBNET UP")) {
			check_managers();
			if (pause_before(deadline))
				continue;
			show_manager_log(subnet);
			errx(EXIT_FAILURE, "opensm has not brought the subnet up in time");
		}

		if (options->routing && !strstr(options->routing, "minhop") &&
		    has_logged(subnet, "minhop tables configured")) {
			dup2(STDERR_FILENO, STDOUT_FILENO);
			try_run("grep -m 10 -i -e ERR -e rout %s", log_of(subnet));
			errx(EXIT_FAILURE, "opensm cannot route this fabric with %s; %s",
			     options->routing, "to allow its fallback, add \",minhop\"");
		}
	}
}
