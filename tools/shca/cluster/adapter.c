// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The hosts' adapters. Each host gets a new one, so the adapters that were there stay as they are.
 */
#include <string.h>
#include <sys/stat.h>

#include "cluster.h"
#include "netlink.h"

/* The first port of each adapter, by the adapter's name */
static struct json_object *adapters;
/* The name that the module has given to the latest adapter */
static const char *added;

static void take_port(struct json_object *port)
{
	if (number_of(port, "port") == 1)
		json_object_object_add(adapters, text_of(port, "device"), json_object_get(port));
}

static struct json_object *list_adapters(void)
{
	json_object_put(adapters);
	adapters = json_object_new_object();
	if (exists("/sys/module/shca")) {
		request_begin(SHCA_NL_GET_PORTS);
		request_run(take_port);
	}
	return adapters;
}

/* Returns the status of an adapter, or NULL. The record is valid until the next call. */
struct json_object *find_adapter(const char *name)
{
	return json_object_object_get(list_adapters(), name);
}

bool has_adapters(void)
{
	return json_object_object_length(list_adapters());
}

/*
 * The user may delete an adapter or reload the module, and a new adapter can then get the name of a
 * host's. sysfs never reuses an inode number, so the platform device's inode tells them apart.
 * A RoCE link goes away with its host, and its name is not one that the module would choose.
 */
static uintmax_t instance_of(const struct host *host)
{
	const char *number = host->device + strlen("shca");
	struct stat status;

	if (cluster.is_roce || stat(format_text("/sys/devices/platform/shca.%s", number), &status))
		return 0;
	return status.st_ino;
}

static void take_name(struct json_object *device)
{
	added = copy_text(text_of(device, "device"));
}

/* The module gives a new adapter the first free name, so the name can be recorded in advance. */
static void add_infiniband_adapter(struct host *host)
{
	unsigned int index = 0;

	list_adapters();
	do
		host->device = format_text("shca%u", index++);
	while (json_object_object_get(adapters, host->device));
	save_cluster();

	request_begin(SHCA_NL_ADD_DEVICE);
	request_run(take_name);
	host->device = added;
	host->instance = instance_of(host);
	save_cluster();
}

static void add_roce_adapter(struct host *host)
{
	const char *name = format_text("shca_%s", host->name);

	if (find_adapter(name))
		errx(EXIT_FAILURE, "there already is an adapter %s; delete it first", name);
	host->device = name;
	save_cluster();

	enter_network(host->name);
	must_run("rdma link add %s type shca netdev eth0", name);
	enter_network(NULL);
}

static bool namespaces_share_adapters(void)
{
	return *read_file("/sys/module/ib_core/parameters/netns_mode") == 'Y';
}

void add_adapter(struct host *host)
{
	if (cluster.is_roce)
		add_roce_adapter(host);
	else
		add_infiniband_adapter(host);
	if (!namespaces_share_adapters())
		must_run("rdma dev set %s netns %s", host->device, host->name);
}

void remove_adapter(const struct host *host)
{
	if (!host->device || !find_adapter(host->device) ||
	    (host->instance && host->instance != instance_of(host)))
		return;

	request_begin(SHCA_NL_DEL_DEVICE);
	request_put_name(SHCA_A_DEVICE, host->device);
	request_run(NULL);
}
