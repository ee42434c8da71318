// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl cluster: the arguments of up, show, exec and down.
 */
#include <ctype.h>
#include <glob.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "cluster.h"

#define ROW		"%-*s %-14s %s\n"
#define HOST_WIDTH	8

/* "down" ends every process on the hosts, and the fabric belongs to the machine's namespace. */
static void require_root_outside(const char *action)
{
	glob_t found;

	if (geteuid())
		errx(EXIT_FAILURE, "'cluster %s' needs root; use sudo", action);
	if (glob(format_text(BOOT_ID, "*"), GLOB_NOSORT, NULL, &found))
		return;

	for (char **path = found.gl_pathv; *path; path++) {
		*strrchr(*path, '.') = '\0';
		if (is_same_file("/proc/self/ns/net", format_text(NET_NAMESPACE, basename(*path))))
			errx(EXIT_FAILURE, "'cluster %s' cannot run on a host", action);
	}
	globfree(&found);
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

static int host_width = HOST_WIDTH;

static void print_host(const struct json_object *host)
{
	printf(ROW, host_width, text_of(host, "host"), text_of(host, "address") ?: "-",
	       text_of(host, "devices"));
}

static void print_hosts(void)
{
	unsigned int nr_without = 0;

	for (const struct host *host = cluster.hosts; host->name; host++) {
		nr_without += !host->address;
		if ((int)strlen(host->name) > host_width)
			host_width = strlen(host->name);
	}
	if (!wants_json)
		printf(ROW, host_width, "HOST", "ADDRESS", "DEVICE");
	for (const struct host *host = cluster.hosts; host->name; host++)
		print_record(describe_host(host), print_host);
	if (nr_without && !wants_json)
		printf("Hosts without an address: %u; see --ip-hosts.\n", nr_without);
}

static void choose_link(const char *link, const struct layout *layout, const char *ib_option)
{
	cluster.is_roce = !strcasecmp(link, "roce");
	if (!cluster.is_roce && strcasecmp(link, "ib"))
		usage_error("--link is '%s', but must be ib or roce", link);
	if (cluster.is_roce && layout->hosts > MAX_ROCE_HOSTS)
		usage_error("RoCE can join at most %u hosts", MAX_ROCE_HOSTS);
	if (cluster.is_roce && ib_option)
		usage_error("--%s needs --link ib", ib_option);
}

static const char *name_of(const struct option *options, int value)
{
	while (options->val != value)
		options++;
	return options->name;
}

static void run_up(int argc, char **argv)
{
	static const struct option own[] = {
		HELP_OPTION,
		JSON_OPTION,
		{ "link", required_argument, NULL, 'l' },
		{ "user", required_argument, NULL, 'u' },
		{ "ip-hosts", required_argument, NULL, 'i' },
		{ "routing", required_argument, NULL, 'r' },
		{ "opensm-config", required_argument, NULL, 'c' },
		{ "no-opensm", no_argument, NULL, 'n' },
		{}
	};
	const struct option *options = with_layout_options(own);
	const char *link = "ib", *user = getenv("SUDO_UID"), *ip_hosts = NULL, *ib_option = NULL;
	struct manager_options manager = {};
	struct topology topology = {};
	struct layout layout = {};
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (!strchr("luH", option))
			ib_option = name_of(options, option);
		if (option == 'l')
			link = optarg;
		else if (option == 'u')
			user = optarg;
		else if (option == 'i')
			ip_hosts = optarg;
		else if (option == 'r')
			manager.routing = optarg;
		else if (option == 'c')
			manager.configuration = read_file(optarg);
		else if (!read_layout_option(&layout, option))
			manager.is_off = true;
	}
	refuse_operands(argc, argv);
	choose_link(link, &layout, ib_option);
	if (manager.is_off && (manager.routing || manager.configuration))
		usage_error("--no-opensm leaves nothing for --routing and --opensm-config to do");
	if (user)
		choose_user(user);

	lay_out(&topology, &layout);
	require_root_outside("up");
	plan_hosts(&topology, ip_hosts);
	bring_up(&topology, &manager);
	print_hosts();
}

/* A default switch to which nothing is cabled would only be in the way. */
static void hide_idle_default_switch(struct topology *topology)
{
	for_each_port(topology->nodes[0])
		if (port->peer)
			return;
	topology->nodes++;
	topology->nr_nodes--;
}

static void run_show(int argc, char **argv)
{
	static const struct option own[] = {
		HELP_OPTION, JSON_OPTION, { "dot", no_argument, NULL, 'd' }, {}
	};
	const struct option *options = with_layout_options(own);
	bool draws = false, has_layout = false;
	struct topology topology = {};
	struct layout layout = {};
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (read_layout_option(&layout, option))
			has_layout = true;
		else
			draws = true;
	}
	refuse_operands(argc, argv);
	if (draws && wants_json)
		usage_error("--dot and --json cannot be combined");

	if (has_layout) {
		lay_out(&topology, &layout);
	} else {
		load_fabric(&topology);
		hide_idle_default_switch(&topology);
	}
	if (draws) {
		draw_topology(&topology);
		return;
	}
	show_nodes(&topology);
	if (!wants_json)
		putchar('\n');
	show_cables(&topology, NULL, 0);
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
		usage_error("up, show, exec or down is needed");
	else if (!strcmp(*argv, "up"))
		run_up(argc, argv);
	else if (!strcmp(*argv, "show"))
		run_show(argc, argv);
	else if (!strcmp(*argv, "exec"))
		run_exec(argc, argv);
	else if (!strcmp(*argv, "down"))
		run_down(argc, argv);
	else
		usage_error("'%s' is not up, show, exec or down", *argv);
}

const struct command cluster_command = {
	.name = "cluster",
	.summary = "make several hosts on this machine, and run commands on them",
	.help = "Usage: shcactl cluster up [LAYOUT]... [OPTION]...\n"
		"       shcactl cluster show [LAYOUT]... [--dot | --json]\n"
		"       shcactl cluster exec HOST COMMAND [ARGUMENT]...\n"
		"       shcactl cluster down\n"
		"Make hosts, each with its own adapters, address and name, and with rdma_cm\n"
		"working between them. 'show' lists or draws the fabric, or the one that LAYOUT\n"
		"would make. 'exec' runs a command on a host, and exits with its status. 'down'\n"
		"ends the hosts' processes and removes the cluster. 'up' and 'down' need root.\n"
		"\nThe layout is one switch with two hosts, unless these options say otherwise:\n\n"
		"  --topology FILE       build the fabric in a file of ibnetdiscover or ibsim\n"
		"  --fat-tree LEVELS     build a fat tree of 2 or 3 levels\n"
		"  --radix PORTS         give its switches PORTS; the default is the fewest that do\n"
		"  --oversubscription N  put N adapters on its leaves for each uplink\n"
		"  --torus XxY[xZ]       build a torus of that many switches\n"
		"  --hosts N             make the hosts host1 to hostN\n"
		"  --rails N             give each host N adapters\n"
		"  --group-by REGEX      take a host's name from each adapter's description\n"
		"  --model MODEL         make all adapters a cx5, cx6, cx7 or cx8\n"
		"  --numa NODE,...       spread each host's adapters over these NUMA nodes\n"
		"  --devices N           give only the first N adapters an RDMA device\n"
		"\nThe other options of 'up' are:\n\n"
		"  --link TYPE           join the hosts by ib, which is the default, or by roce\n"
		"  --user USER           let USER run 'exec'; the default is who has called sudo\n"
		"  --ip-hosts PATTERNS   give only these hosts a network, such as 'gpu*,login1'\n"
		"  --routing ENGINES     make opensm route with these, such as ftree\n"
		"  --opensm-config FILE  add FILE to opensm's configuration\n"
		"  --no-opensm           start no subnet manager\n"
		"\nThe other option of 'show' is:\n\n"
		"  --dot                 draw the fabric in the language of Graphviz\n",
	.runs_command = true,
	.run = run_cluster,
};
