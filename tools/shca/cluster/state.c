// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The record of the cluster. "up" writes each thing down before it creates that thing, so that
 * "down" can clean up after an "up" that was killed at any point.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "cluster.h"

#define RECORD		STATE "/cluster.json"
#define NEW_RECORD	RECORD ".new"

struct cluster cluster = { .hosts = (struct host[1]) {} };

/* These map the name of a host in lower case, and the name of a device, to the host's index. */
static struct json_object *by_name, *by_device;

/* Appends a host, for which the array of hosts has space. */
void add_host(const char *name)
{
	by_name = by_name ?: json_object_new_object();
	set_number(by_name, in_lower_case(name), cluster.nr_hosts);
	cluster.hosts[cluster.nr_hosts++].name = name;
}

/* Returns the host that has @name in any letter case, or NULL. */
struct host *find_host(const char *name)
{
	char *key = in_lower_case(name);
	struct host *host = text_of(by_name, key) ? &cluster.hosts[number_of(by_name, key)] : NULL;

	free(key);
	return host;
}

/* Returns the first host at or after @from that has an address, or NULL. */
struct host *next_ip_host(struct host *from)
{
	while (from->name && !from->address)
		from++;
	return from->name ? from : NULL;
}

const struct host *host_with_device(const char *device)
{
	return text_of(by_device, device) ? &cluster.hosts[number_of(by_device, device)] : NULL;
}

const char *first_device(const struct host *host)
{
	return format_text("%.*s", (int)strcspn(host->devices, ","), host->devices);
}

static void load_host(const struct json_object *entry)
{
	struct host *host = &cluster.hosts[cluster.nr_hosts];

	host->address = text_of(entry, "address");
	host->devices = text_of(entry, "devices");
	host->ports = text_of(entry, "ports");
	for (char *rest = host->devices ? copy_text(host->devices) : NULL; rest;)
		set_number(by_device, strsep(&rest, ","), cluster.nr_hosts);
	add_host(text_of(entry, "host"));
}

/* Fills in the variable cluster, and returns whether there is a record. */
bool load_cluster(void)
{
	struct json_object *record = json_object_from_file(RECORD), *hosts;

	if (!json_object_object_get_ex(record, "hosts", &hosts))
		return false;

	cluster.is_roce = number_of(record, "is_roce");
	cluster.is_up = number_of(record, "is_up");
	cluster.has_loaded_module = number_of(record, "has_loaded_module");
	cluster.label = number_of(record, "label");
	cluster.user = number_of(record, "user");
	cluster.nr_hosts = 0;
	cluster.hosts = allocate((json_object_array_length(hosts) + 1) * sizeof(*cluster.hosts));
	by_name = json_object_new_object();
	by_device = json_object_new_object();
	for (size_t i = 0; i < json_object_array_length(hosts); i++)
		load_host(json_object_array_get_idx(hosts, i));
	return true;
}

struct json_object *describe_host(const struct host *host)
{
	struct json_object *entry = json_object_new_object();

	set_text(entry, "host", host->name);
	if (host->address)
		set_text(entry, "address", host->address);
	if (host->devices) {
		set_text(entry, "device", first_device(host));
		set_text(entry, "devices", host->devices);
	}
	return entry;
}

void save_cluster(void)
{
	struct json_object *record = json_object_new_object(), *hosts = json_object_new_array();

	set_number(record, "is_roce", cluster.is_roce);
	set_number(record, "is_up", cluster.is_up);
	set_number(record, "has_loaded_module", cluster.has_loaded_module);
	set_number(record, "label", cluster.label);
	set_number(record, "user", cluster.user);
	for (const struct host *host = cluster.hosts; host->name; host++) {
		struct json_object *entry = describe_host(host);

		if (host->ports)
			set_text(entry, "ports", host->ports);
		json_object_array_add(hosts, entry);
	}
	json_object_object_add(record, "hosts", hosts);

	write_file(NEW_RECORD, json_object_to_json_string(record));
	if (rename(NEW_RECORD, RECORD))
		err(EXIT_FAILURE, "cannot write " RECORD);
	json_object_put(record);
}

/*
 * Waits for any other "up" or "down", and keeps them out until this process and the programs that
 * it runs have ended. Only root can open the file, so no other user can hold them up.
 */
void lock_cluster(void)
{
	int fd = open(LOCK_FILE, O_RDWR | O_CREAT, 0600);

	if (fd < 0)
		err(EXIT_FAILURE, "cannot open " LOCK_FILE);
	if (!flock(fd, LOCK_EX | LOCK_NB))
		return;

	warnx("waiting for another 'shcactl cluster' to finish");
	if (flock(fd, LOCK_EX))
		err(EXIT_FAILURE, "cannot lock " LOCK_FILE);
}
