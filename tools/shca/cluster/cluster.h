/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A cluster on one machine. Each host is a set of namespaces with its own adapter.
 */
#ifndef SHCACTL_CLUSTER_H
#define SHCACTL_CLUSTER_H

#include <sys/types.h>

#include "shcactl.h"

/* Everything about the cluster is in this directory, whose existence means that there is one. */
#define STATE		"/run/shca-cluster"
#define LOCK_FILE	STATE "/lock"
#define USER_NAMESPACE	STATE "/user"
#define HOSTS_FILE	STATE "/hosts"
#define MPI_HOSTFILE	STATE "/hostfile"
#define LAUNCHER_NAME	"launcher"
#define LAUNCHER	STATE "/" LAUNCHER_NAME
#define OPENSM_STATE	STATE "/opensm"
#define OPENSM_LOG	OPENSM_STATE "/log"
#define UTS_NAMESPACE	STATE "/%s.uts"
#define BOOT_ID		STATE "/%s.boot_id"
/* "ip netns" lists the namespaces that are mounted here. */
#define NET_NAMESPACE	"/run/netns/%s"
/* On RoCE, the hosts' bridge has a network namespace of its own, apart from the machine's. */
#define SWITCH		"shca-switch"

#define MAX_HOSTS	127
#define MAX_ROCE_HOSTS	32

/**
 * struct host - a host of the cluster
 * @name: the host name, which is also the name of the network namespace
 * @address: the IPv4 address
 * @device: the adapter, or NULL if "up" has not got that far
 * @instance: tells the adapter from a later one with the same name; 0 until the adapter exists
 */
struct host {
	const char *name;
	const char *address;
	const char *device;
	uintmax_t instance;
};

/**
 * struct cluster - what "up" has built, or was about to build when it was killed
 * @is_roce: the hosts are joined by RoCE instead of InfiniBand
 * @is_up: "up" has finished
 * @has_loaded_module: shca was not loaded before "up"
 * @user: the user who may run commands on the hosts, besides root
 * @group: that user's group, which only "up" knows
 * @nr_hosts: the number of hosts
 * @hosts: the hosts, followed by an entry without a name
 */
struct cluster {
	bool is_roce;
	bool is_up;
	bool has_loaded_module;
	uid_t user;
	gid_t group;
	unsigned int nr_hosts;
	struct host hosts[MAX_HOSTS + 1];
};

extern struct cluster cluster;

/* Returns the name of the hosts' network interface. */
static inline const char *interface_name(void)
{
	return cluster.is_roce ? "eth0" : "ib0";
}

/* state.c */
bool load_cluster(void);
void save_cluster(void);
void lock_cluster(void);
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

/* adapter.c */
struct json_object *find_adapter(const char *name);
bool has_adapters(void);
void add_adapter(struct host *host);
void remove_adapter(const struct host *host);

/* namespace.c */
void create_namespaces(void);
bool has_network(const char *name);
void enter_network(const char *name);
void enter_host(const struct host *host);

/* network.c */
void connect_hosts(void);
void await_network(void);

/* up.c, down.c and exec.c */
void bring_up(void);
void take_down(void);
noreturn void exec_on_host(const char *name, char **command);
noreturn void run_launcher(int argc, char **argv);

#endif /* SHCACTL_CLUSTER_H */
