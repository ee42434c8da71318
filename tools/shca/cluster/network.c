// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The IP network between the hosts, which rdma_cm needs: IPoIB under opensm, or a bridge.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cluster.h"

#define ETHERNET_MTU	9000
/* An IPoIB address ends in the GUID of its port. */
#define IPOIB_GUID_AT	12
#define DISCARD_PORT	9
#define CONNECT_US	200000
#define PATIENCE_S	60

static pid_t opensm;

static uint64_t guid_of(const struct host *host)
{
	return number_of(find_adapter(host->device), "guid");
}

/* Returns the index of the IPoIB interface of a port in the current network namespace, or 0. */
static int find_interface(uint64_t guid)
{
	uint64_t address = htobe64(guid);
	struct ifaddrs *list;
	int index = 0;

	if (getifaddrs(&list))
		err(EXIT_FAILURE, "cannot list the network interfaces");
	for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next) {
		const struct sockaddr_ll *link = (const void *)entry->ifa_addr;

		if (link && link->sll_family == AF_PACKET &&
		    link->sll_hatype == ARPHRD_INFINIBAND &&
		    !memcmp((const char *)link + offsetof(struct sockaddr_ll, sll_addr) +
			    IPOIB_GUID_AT, &address, sizeof(address)))
			index = link->sll_ifindex;
	}
	freeifaddrs(list);
	return index;
}

/* The interface is named by its index, because udev may be renaming it. */
static void move_ipoib(const struct host *host)
{
	uint64_t guid = guid_of(host);

	/* Newer kernels create the interface in the namespace that has the adapter. */
	if (!find_interface(guid))
		enter_network(host->name);
	if (!find_interface(guid))
		errx(EXIT_FAILURE, "%s has no IPoIB interface; see the kernel log", host->device);
	must_run("ip link set dev if%d netns %s name ib0", find_interface(guid), host->name);
	enter_network(NULL);
}

static void configure(const struct host *host)
{
	enter_network(host->name);
	must_run("ip link set lo up");
	must_run("ip address add %s/24 dev %s", host->address, interface_name());
	must_run("ip link set %s up", interface_name());
	enter_network(NULL);
}

/*
 * opensm runs on the first host, where "down" finds it. It does not read the machine's
 * configuration or partitions, which could be those of a real fabric.
 */
static void start_opensm(void)
{
	const char *guid = format_text("%#018jx", (uintmax_t)guid_of(cluster.hosts));

	if (mkdir(OPENSM_STATE, 0755))
		err(EXIT_FAILURE, "cannot create " OPENSM_STATE);
	write_file(OPENSM_STATE "/partitions", "Default=0x7fff, ipoib : ALL=full;\n");

	opensm = fork();
	if (opensm < 0)
		err(EXIT_FAILURE, "cannot start a process");
	if (opensm)
		return;

	enter_host(cluster.hosts);
	setenv("OSM_CACHE_DIR", OPENSM_STATE, true);
	setenv("OSM_TMP_DIR", OPENSM_STATE, true);
	if (setsid() < 0 || chdir("/") || !freopen("/dev/null", "r", stdin) ||
	    !freopen(OPENSM_LOG, "a", stdout) || dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
		err(EXIT_FAILURE, "cannot detach opensm");
	closefrom(STDERR_FILENO + 1);
	/* -d2 writes each line of the log at once. */
	execlp("opensm", "opensm", "--guid", guid, "--config", "/dev/null", "--Pconfig",
	       OPENSM_STATE "/partitions", "--log_file", OPENSM_LOG, "-d2", NULL);
	err(EXIT_FAILURE, "cannot run opensm, which is in the package of that name");
}

static void connect_by_infiniband(void)
{
	for (struct host *host = cluster.hosts; host->name; host++)
		add_adapter(host);
	start_opensm();
	for (const struct host *host = cluster.hosts; host->name; host++) {
		move_ipoib(host);
		configure(host);
	}
}

static void connect_by_roce(void)
{
	must_run("ip netns add " SWITCH);
	enter_network(SWITCH);
	must_run("ip link add name br0 up mtu %u type bridge", ETHERNET_MTU);
	for (const struct host *host = cluster.hosts; host->name; host++)
		must_run("ip link add %s up mtu %u master br0 type veth peer eth0 mtu %u netns %s",
			 host->name, ETHERNET_MTU, ETHERNET_MTU, host->name);
	enter_network(NULL);

	/* An adapter that comes after its interface's address has that GID from the start. */
	for (struct host *host = cluster.hosts; host->name; host++) {
		configure(host);
		add_adapter(host);
	}
}

/* Gives each host an adapter and an address. */
void connect_hosts(void)
{
	if (cluster.is_roce)
		connect_by_roce();
	else
		connect_by_infiniband();
}

/* An IPoIB interface gets its carrier once the subnet manager has let it join the network. */
static bool has_carrier(int fd)
{
	struct ifreq request = {};

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface_name());
	return !ioctl(fd, SIOCGIFFLAGS, &request) && request.ifr_flags & IFF_RUNNING;
}

/* A refused connection shows that ARP, path records and both directions of the path work. */
static bool reaches(const struct host *peer)
{
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons(DISCARD_PORT) };
	const struct timeval limit = { .tv_usec = CONNECT_US };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool is_reached;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)))
		err(EXIT_FAILURE, "cannot create a socket");
	to.sin_addr.s_addr = inet_addr(peer->address);
	is_reached = has_carrier(fd) &&
		     (!connect(fd, (void *)&to, sizeof(to)) || errno == ECONNREFUSED);
	close(fd);
	return is_reached;
}

static void await_path(const struct host *from, const struct host *to, time_t deadline)
{
	enter_network(from->name);
	while (!reaches(to)) {
		bool has_lost_opensm = opensm && waitpid(opensm, NULL, WNOHANG);

		if (!has_lost_opensm && pause_before(deadline))
			continue;
		if (opensm && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
			try_run("tail " OPENSM_LOG);
		if (has_lost_opensm)
			errx(EXIT_FAILURE, "opensm has ended");
		errx(EXIT_FAILURE, "%s has not reached %s within %u s", from->name, to->name,
		     PATIENCE_S);
	}
	enter_network(NULL);
}

/* Waits until each host has its carrier, and then until each host reaches the next one. */
void await_network(void)
{
	time_t deadline = time(NULL) + PATIENCE_S;

	for (const struct host *host = cluster.hosts; host->name; host++)
		await_path(host, host, deadline);
	for (unsigned int i = 0; i < cluster.nr_hosts; i++)
		await_path(&cluster.hosts[i], &cluster.hosts[(i + 1) % cluster.nr_hosts], deadline);
}
