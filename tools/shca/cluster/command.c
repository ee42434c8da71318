// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl cluster: the arguments of up, exec and down.
 */
#include <ctype.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "cluster.h"

#define DEFAULT_HOSTS	2
#define ROW		"%-8s %-14s %s\n"

/* "down" ends every process on the hosts, and the switch belongs to the machine's namespace. */
static void require_root_outside(const char *action)
{
	if (geteuid())
		errx(EXIT_FAILURE, "'cluster %s' needs root; use sudo", action);
	for (unsigned int i = 1; i <= MAX_HOSTS; i++)
		if (is_same_file("/proc/self/ns/net",
				 format_text(NET_NAMESPACE, format_text("host%u", i))))
			errx(EXIT_FAILURE, "'cluster %s' cannot run on a host", action);
}

static void refuse_operands(int argc, char **argv)
{
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
}

/* Sets the cluster's user from a name or a number. */
static void choose_user(const char *name)
{
	const struct passwd *user = getpwnam(name);

	if (!user && isdigit((unsigned char)*name))
		user = getpwuid(parse_number("the user", name, 0, UINT32_MAX));
	if (!user)
		usage_error("'%s' is no user", name);

	cluster.user = user->pw_uid;
	cluster.group = user->pw_gid;
}

static void print_host(const struct json_object *host)
{
	printf(ROW, text_of(host, "host"), text_of(host, "address"), text_of(host, "device"));
}

static void run_up(int argc, char **argv)
{
	static const struct option options[] = {
		HELP_OPTION,
		JSON_OPTION,
		{ "hosts", required_argument, NULL, 'n' },
		{ "link", required_argument, NULL, 'l' },
		{ "user", required_argument, NULL, 'u' },
		{}
	};
	const char *link = "ib", *user = getenv("SUDO_UID");
	int option;

	cluster.nr_hosts = DEFAULT_HOSTS;
	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'n')
			cluster.nr_hosts = number_argument("--hosts", 1, MAX_HOSTS);
		else if (option == 'l')
			link = optarg;
		else
			user = optarg;
	}
	refuse_operands(argc, argv);
	cluster.is_roce = !strcasecmp(link, "roce");
	if (!cluster.is_roce && strcasecmp(link, "ib"))
		usage_error("--link is '%s', but must be ib or roce", link);
	if (cluster.is_roce && cluster.nr_hosts > MAX_ROCE_HOSTS)
		usage_error("RoCE can join at most %u hosts", MAX_ROCE_HOSTS);
	if (user)
		choose_user(user);

	require_root_outside("up");
	bring_up();
	if (!wants_json)
		printf(ROW, "HOST", "ADDRESS", "DEVICE");
	for (const struct host *host = cluster.hosts; host->name; host++)
		print_record(describe_host(host), print_host);
}

static void run_down(int argc, char **argv)
{
	read_options(argc, argv);
	refuse_operands(argc, argv);
	require_root_outside("down");
	if (!exists(STATE)) {
		warnx("no cluster is up");
		return;
	}
	lock_cluster();
	if (exists(STATE))
		take_down();
}

static void run_exec(int argc, char **argv)
{
	char **command;

	read_options(argc, argv);
	if (optind == argc)
		usage_error("a host and a command are needed");
	command = argv + optind + 1;
	command += *command && !strcmp(*command, "--");
	if (!*command)
		usage_error("a command to run on %s is needed", argv[optind]);
	exec_on_host(argv[optind], command);
}

static void run_cluster(int argc, char **argv)
{
	read_options(argc, argv);
	argc -= optind;
	argv += optind;
	restart_options(&cluster_command);

	if (!argc)
		usage_error("up, exec or down is needed");
	else if (!strcmp(*argv, "up"))
		run_up(argc, argv);
	else if (!strcmp(*argv, "exec"))
		run_exec(argc, argv);
	else if (!strcmp(*argv, "down"))
		run_down(argc, argv);
	else
		usage_error("'%s' is not up, exec or down", *argv);
}

const struct command cluster_command = {
	.name = "cluster",
	.summary = "make several hosts on this machine, and run commands on them",
	.help = "Usage: shcactl cluster up [OPTION]...\n"
		"       shcactl cluster exec HOST COMMAND [ARGUMENT]...\n"
		"       shcactl cluster down\n"
		"Make the hosts host1 to hostN, each with its own adapter, address and name, and\n"
		"with rdma_cm working between them. 'exec' runs a command on a host, and exits\n"
		"with its status. 'down' ends the hosts' processes and removes the cluster.\n"
		"'up' and 'down' need root. The options of 'up' are:\n\n"
		"  --hosts N    make N hosts; the default is 2\n"
		"  --link TYPE  join them by ib, which is the default, or by roce\n"
		"  --user USER  let USER run 'exec'; the default is the user who has called sudo\n",
	.runs_command = true,
	.run = run_cluster,
};
