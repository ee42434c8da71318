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

struct cluster cluster;

/* Fills in the variable cluster, and returns whether there is a record. */
bool load_cluster(void)
{
	struct json_object *record = json_object_from_file(RECORD), *hosts;

	if (!json_object_object_get_ex(record, "hosts", &hosts))
		return false;

	cluster.is_roce = number_of(record, "is_roce");
	cluster.is_up = number_of(record, "is_up");
	cluster.has_loaded_module = number_of(record, "has_loaded_module");
	cluster.user = number_of(record, "user");
	cluster.nr_hosts = json_object_array_length(hosts);
	if (cluster.nr_hosts > MAX_HOSTS)
		errx(EXIT_FAILURE, RECORD " has more than %u hosts", MAX_HOSTS);
	for (unsigned int i = 0; i < cluster.nr_hosts; i++) {
		struct json_object *entry = json_object_array_get_idx(hosts, i);

		cluster.hosts[i] = (struct host) {
			text_of(entry, "host"), text_of(entry, "address"), text_of(entry, "device"),
			number_of(entry, "instance")
		};
	}
	return true;
}

struct json_object *describe_host(const struct host *host)
{
	struct json_object *entry = json_object_new_object();

	set_text(entry, "host", host->name);
	set_text(entry, "address", host->address);
	if (host->device)
		set_text(entry, "device", host->device);
	return entry;
}

void save_cluster(void)
{
	struct json_object *record = json_object_new_object(), *hosts = json_object_new_array();

	set_number(record, "is_roce", cluster.is_roce);
	set_number(record, "is_up", cluster.is_up);
	set_number(record, "has_loaded_module", cluster.has_loaded_module);
	set_number(record, "user", cluster.user);
	for (const struct host *host = cluster.hosts; host->name; host++) {
		struct json_object *entry = describe_host(host);

		set_number(entry, "instance", host->instance);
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

const struct host *host_with_device(const char *device)
{
	for (const struct host *host = cluster.hosts; host->name; host++)
		if (host->device && !strcmp(host->device, device))
			return host;
	return NULL;
}
