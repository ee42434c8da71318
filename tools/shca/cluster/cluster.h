/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A cluster on one machine. Each host is a set of namespaces with its own adapters.
 */
#ifndef SHCACTL_CLUSTER_H
#define SHCACTL_CLUSTER_H

#include <sys/types.h>

#include "topology/topology.h"

/* Everything about the cluster is in this directory, whose existence means that there is one. */
#define STATE		"/run/shca-cluster"
#define LOCK_FILE	STATE "/lock"
#define USER_NAMESPACE	STATE "/user"
#define HOSTS_FILE	STATE "/hosts"
#define MPI_HOSTFILE	STATE "/hostfile"
#define LAUNCHER_NAME	"launcher"
#define LAUNCHER	STATE "/" LAUNCHER_NAME
#define OPENSM_STATE	STATE "/opensm"
#define UTS_NAMESPACE	STATE "/%s.uts"
#define BOOT_ID		STATE "/%s.boot_id"
/* "ip netns" lists the namespaces that are mounted here. */
#define NET_NAMESPACE	"/run/netns/%s"
/* On RoCE, the hosts' bridge has a network namespace of its own, apart from the machine's. */
#define BRIDGE_NAMESPACE "shca-switch"

#define MAX_ROCE_HOSTS	32

/**
 * struct host - a host of the cluster
 * @name: the host name, which is also the name of the network namespace
 * @address: the IPv4 address of the first interface, or NULL if the host has no namespaces
 * @devices: the adapters, separated by commas, or NULL if "up" has not got that far
 * @ports: the ports that have a cable, such as "shca0:1,shca1:1", or NULL
 */
struct host {
	const char *name;
	const char *address;
	const char *devices;
	const char *ports;
};

/**
 * struct cluster - what "up" has built, or was about to build when it was killed
 * @is_roce: the hosts are joined by RoCE instead of InfiniBand
 * @is_up: "up" has finished
 * @has_loaded_module: shca was not loaded before "up"
 * @label: the label of the cluster's nodes, which is random and not 0
 * @user: the user who may run commands on the hosts, besides root
 * @group: that user's group, which only "up" knows
 * @nr_ip_hosts: the number of hosts that have an address, which only "up" knows
 * @nr_hosts: the number of hosts
 * @hosts: the hosts, followed by an entry without a name
 */
struct cluster {
	bool is_roce;
	bool is_up;
	bool has_loaded_module;
	uint64_t label;
	uid_t user;
	gid_t group;
	unsigned int nr_ip_hosts;
	unsigned int nr_hosts;
	struct host *hosts;
};

/**
 * struct manager_options - how the user wants opensm to run
 * @is_off: the user runs a subnet manager, or none
 * @routing: the routing engines, or NULL
 * @configuration: the text of the user's opensm.conf, or NULL
 */
struct manager_options {
	bool is_off;
	const char *routing;
	const char *configuration;
};

extern struct cluster cluster;

/* Visits the hosts that have an address, in the variable host. */
#define for_each_ip_host() \
	for (struct host *host = next_ip_host(cluster.hosts); host; host = next_ip_host(host + 1))

/* state.c */
bool load_cluster(void);
void save_cluster(void);
void lock_cluster(void);
void add_host(const char *name);
struct host *find_host(const char *name);
struct host *next_ip_host(struct host *from);
const char *first_device(const struct host *host);
const struct host *host_with_device(const char *device);
struct json_object *describe_host(const struct host *host);

/* system.c */
void write_file(const char *path, const char *text);
char *read_file(const char *path);
bool exists(const char *path);
bool is_same_file(const char *path, const char *other);
__attribute((format(printf, 1, 2)))
bool try_run(const char *format, ...);
#define must_run(...) (try_run(__VA_ARGS__) ? (void)0 : exit(EXIT_FAILURE))
bool wait_for_child(pid_t child);
/* Sleeps for a moment and returns true, unless @deadline, a time() value, has passed. */
bool pause_before(time_t deadline);

/* hosts.c */
const char *make_address(unsigned int number, unsigned int rail, unsigned int *prefix);
void plan_hosts(const struct topology *topology, const char *patterns);
void note_devices(const struct topology *topology);

/* fabric.c */
bool has_adapters(void);
bool namespaces_share_adapters(void);
void load_fabric(struct topology *topology);
void check_fabric(const struct topology *topology);
void build_fabric(struct topology *topology);
void add_roce_adapter(struct host *host);
void remove_fabric(void);

/* opensm.c */
struct node *find_manager(const struct topology *topology, unsigned int subnet,
			  unsigned int *number);
void start_managers(const struct topology *topology, const struct manager_options *options);
void show_manager_log(unsigned int subnet);
void check_managers(void);
void await_managers(const struct manager_options *options, time_t deadline);

/* namespace.c */
void create_namespaces(void);
bool has_network(const char *name);
void enter_network(const char *name);
void enter_host(const struct host *host);

/* network.c */
unsigned int count_rails(void);
void connect_by_infiniband(struct topology *topology, const struct manager_options *options);
void connect_by_roce(void);

/* up.c, down.c and exec.c */
void bring_up(struct topology *topology, const struct manager_options *options);
void take_down(void);
noreturn void exec_on_host(const char *name, char **command);
noreturn void run_launcher(int argc, char **argv);

#endif /* SHCACTL_CLUSTER_H */
