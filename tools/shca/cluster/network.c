// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The IP network between the hosts, which rdma_cm needs: IPoIB under opensm, or a bridge.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cluster.h"

#define ETHERNET_MTU	9000
/* An IPoIB address ends in the GUID of its port. */
#define IPOIB_GUID_AT	12
#define DISCARD_PORT	9
#define CONNECT_US	200000
#define PATIENCE_S	60
/* opensm gets another second for this many ports. */
#define PORTS_PER_S	10

static const char *first_interface(void)
{
	return cluster.is_roce ? "eth0" : "ib0";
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
static void move_ipoib(const struct host *host, const struct node *adapter, const struct port *port,
		       const char *name)
{
	uint64_t guid = port_guid(adapter, port_number(adapter, port));
	int index = find_interface(guid);

	/* Newer kernels create the interface in the namespace that has the adapter. */
	if (!index) {
		enter_network(host->name);
		index = find_interface(guid);
	}
	if (!index)
		errx(EXIT_FAILURE, "%s has no IPoIB interface; see the kernel log",
		     adapter->device);
	must_run("ip link set dev if%d netns %s name %s", index, host->name, name);
	enter_network(NULL);
}

static void configure(const struct host *host, unsigned int number, unsigned int rail,
		      const char *interface)
{
	unsigned int prefix;
	const char *address = make_address(number, rail, &prefix);

	enter_network(host->name);
	if (!rail)
		must_run("ip link set lo up");
	/* The rails share one broadcast group, so each must answer ARP only for its own address. */
	if (rail == 1)
		write_file("/proc/sys/net/ipv4/conf/all/arp_ignore", "1");
	must_run("ip address add %s/%u dev %s", address, prefix, interface);
	must_run("ip link set %s up", interface);
	enter_network(NULL);
}

/* Gives the host ib0, ib1 and so on for its ports. Returns the subnet of ib0, or 0 without one. */
static unsigned int add_ipoib(const struct topology *topology, const struct host *host,
			      unsigned int number)
{
	unsigned int rail = 0, subnet = 0;

	for_each_node(topology) {
		if (!node->device || strcmp(node->host, host->name))
			continue;

		for_each_port(node) {
			const char *name = format_text("ib%u", rail);

			if (!port->peer || rail == MAX_RAILS)
				continue;
			move_ipoib(host, node, port, name);
			configure(host, number, rail++, name);
			subnet = subnet ?: port->subnet;
		}
	}
	return subnet;
}

/* An IPoIB interface gets its carrier once the subnet manager has let it join the network. */
static bool has_carrier(int fd, const char *interface)
{
	struct ifreq request = {};

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	return !ioctl(fd, SIOCGIFFLAGS, &request) && request.ifr_flags & IFF_RUNNING;
}

/*
 * Returns how many of ib0, ib1 and so on the current network namespace has. Asking for a missing
 * interface by name would make the kernel run modprobe.
 */
unsigned int count_rails(void)
{
	struct if_nameindex *list = if_nameindex();
	unsigned int count = 0;

	if (!list)
		err(EXIT_FAILURE, "cannot list the network interfaces");
	for (const struct if_nameindex *entry = list; entry->if_name; entry++)
		count += !fnmatch("ib+([0-9])", entry->if_name, FNM_EXTMATCH);
	if_freenameindex(list);
	return count;
}

static bool has_all_carriers(int fd)
{
	for (unsigned int rail = 1, count = count_rails(); rail < count; rail++)
		if (!has_carrier(fd, format_text("ib%u", rail)))
			return false;
	return has_carrier(fd, first_interface());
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
	is_reached = has_all_carriers(fd) &&
		     (!connect(fd, (void *)&to, sizeof(to)) || errno == ECONNREFUSED);
	close(fd);
	return is_reached;
}

static void await_path(const struct host *from, const struct host *to)
{
	time_t deadline = time(NULL) + PATIENCE_S;

	enter_network(from->name);
	while (!reaches(to)) {
		check_managers();
		if (pause_before(deadline))
			continue;
		show_manager_log(0);
		errx(EXIT_FAILURE, "%s has not reached %s within %u s", from->name, to->name,
		     PATIENCE_S);
	}
	enter_network(NULL);
}

/*
 * Waits until each host has its carriers, and then until each host reaches the next one of its
 * subnet. @subnets has the subnet of each host, or 0 for a host without a cable or an address.
 */
static void await_network(const unsigned int *subnets)
{
	for (unsigned int i = 0; i < cluster.nr_hosts; i++)
		if (subnets[i])
			await_path(&cluster.hosts[i], &cluster.hosts[i]);

	for (unsigned int i = 0; i < cluster.nr_hosts; i++) {
		unsigned int next = i;

		if (!subnets[i])
			continue;
		do
			next = (next + 1) % cluster.nr_hosts;
		while (subnets[next] != subnets[i]);
		await_path(&cluster.hosts[i], &cluster.hosts[next]);
	}
}

/* Gives the hosts their adapters and addresses, and returns when they can reach each other. */
void connect_by_infiniband(struct topology *topology, const struct manager_options *options)
{
	unsigned int *subnets = allocate(cluster.nr_hosts * sizeof(*subnets)), number = 0;

	build_fabric(topology);
	note_devices(topology);
	save_cluster();
	if (!options->is_off)
		start_managers(topology, options);
	for_each_ip_host()
		subnets[host - cluster.hosts] = add_ipoib(topology, host, ++number);
	if (!options->is_off)
		await_managers(options, time(NULL) + PATIENCE_S + topology->nr_ports / PORTS_PER_S);
	/* The user's partitions may keep hosts apart on purpose, or have no IPoIB at all. */
	if (!options->is_off &&
	    !(options->configuration && strstr(options->configuration, "partition_config_file")))
		await_network(subnets);
	free(subnets);
}

/* Like connect_by_infiniband(), with a bridge in place of the switches */
void connect_by_roce(void)
{
	unsigned int subnets[MAX_ROCE_HOSTS];

	must_run("ip netns add " BRIDGE_NAMESPACE);
	enter_network(BRIDGE_NAMESPACE);
	must_run("ip link add name br0 up mtu %u type bridge", ETHERNET_MTU);
	for_each_ip_host()
		must_run("ip link add %s up mtu %u master br0 type veth peer eth0 mtu %u netns %s",
			 host->name, ETHERNET_MTU, ETHERNET_MTU, host->name);
	enter_network(NULL);

	/* An adapter that comes after its interface's address has that GID from the start. */
	for (unsigned int i = 0; i < cluster.nr_hosts; i++) {
		configure(&cluster.hosts[i], i + 1, 0, first_interface());
		add_roce_adapter(&cluster.hosts[i]);
		subnets[i] = 1;
	}
	await_network(subnets);
}
