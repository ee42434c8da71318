/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What reading the lines of a topology file shares with resolving them.
 */
#ifndef SHCACTL_READER_H
#define SHCACTL_READER_H

#include "topology.h"

/**
 * struct modes - a width and a speed in ibsim's notation, which is that of PortInfo; 0 if not given
 * @widths: a mask of widths
 * @speeds: a mask of SDR, DDR and QDR
 * @ext_speeds: a mask of FDR, EDR, HDR and NDR
 */
struct modes {
	unsigned int widths;
	unsigned int speeds;
	unsigned int ext_speeds;
};

/**
 * struct cable - a line that names the other end of a cable, which may be described later
 * @node: the node whose record has the line
 * @port: the port number at @node
 * @peer: the ID of the other node, or an alias of its port
 * @peer_port: the port number at the other node
 * @peer_guid: the port GUID at the other node, or 0
 */
struct cable {
	struct node *node;
	unsigned int port;
	const char *peer;
	unsigned int peer_port;
	uint64_t peer_guid;
};

/**
 * struct reader - the state of reading a file and those that it includes
 * @topology: the result
 * @file: the name of the file that is being read
 * @line: the number of the line that is being read
 * @at: the rest of that line
 * @depth: how many files include this one
 * @nr_files: how many files have been opened
 * @nr_bytes: how many bytes have been read
 * @has_begun: a line has been understood, so an unknown line is no title any more
 * @node: the node whose record is open, or NULL
 * @module: ibsim's prefix for the IDs that follow
 * @next: the IDs that the lines before a record have set for its node
 * @next_port_guid: the GUID of port 0 that those lines have set for a switch, or 0
 * @guid_bases: for each type of node, the GUID to which a relative GUID is added
 * @guids: for each type of node, the next GUID
 * @has_guid: a line has set the GUID for the next record
 * @defaults: the width and speed for ports that name none
 * @ids: maps each ID to the index of its node
 * @aliases: maps each alias to the index of its node times 256, plus its port number
 * @cables: the cables that have been named
 * @nr_cables: the number of @cables
 */
struct reader {
	struct topology *topology;
	const char *file;
	unsigned int line;
	char *at;
	unsigned int depth;
	unsigned int nr_files;
	size_t nr_bytes;
	bool has_begun;
	struct node *node;
	const char *module;
	struct {
		uint64_t vendor_id;
		uint64_t device_id;
		uint64_t system_guid;
	} next;
	uint64_t next_port_guid;
	uint64_t guid_bases[ROUTER + 1];
	uint64_t guids[ROUTER + 1];
	bool has_guid;
	struct modes defaults;
	struct json_object *ids;
	struct json_object *aliases;
	struct cable *cables;
	unsigned int nr_cables;
};

/* read.c */
__attribute((format(printf, 2, 3)))
noreturn void refuse(const struct reader *r, const char *format, ...);

/* resolve.c */
void resolve_topology(struct reader *r);

#endif /* SHCACTL_READER_H */
