// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reading the topology files that ibnetdiscover writes and that ibsim reads.
 *
 * A file consists of records. A record has a header line and one line for each cable, and may
 * follow lines that set its GUID and IDs:
 *
 *	caguid=0x0002c90300000010
 *	Ca	1 "H-0002c90300000010"		# "node1 HCA-1"
 *	[1](0002c90300000011)	"S-0002c90200000001"[7]	# lid 2 lmc 0 "leaf1" lid 1 4xEDR
 *
 * What follows the # is a comment to a human reader, but ibnetdiscover puts facts there too.
 */
#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <regex.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "reader.h"

#define MAX_FILE_MIB		256
#define MAX_LINE		4096
#define MAX_INCLUDE_DEPTH	8
#define MAX_INCLUDES		MAX_TOPOLOGY_NODES
#define MAX_UNICAST_LID		0xbfff
#define MAX_LMC			7
#define BYTE_ORDER_MARK		"\xef\xbb\xbf"
#define BLANKS			" \t\v\f"
#define SEPARATORS		" \t\v\f,;.()"

/* ibsim numbers the nodes that have no GUID from here. Doing the same keeps its users' scripts. */
#define FIRST_ADAPTER_GUID	0x100000
#define FIRST_SWITCH_GUID	0x200000
#define FIRST_ROUTER_GUID	0x300000

/* Exits with a message about the line that is being read. */
void refuse(const struct reader *r, const char *format, ...)
{
	va_list arguments;
	char cause[MAX_LINE];

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	errx(EXIT_FAILURE, "%s:%u: %s", printable(r->file), r->line, printable(cause));
}

static noreturn void refuse_rest(const struct reader *r, const char *wanted)
{
	if (*r->at)
		refuse(r, "expected %s, but found '%.40s'", wanted, r->at);
	refuse(r, "expected %s, but the line ends", wanted);
}

static char peek(struct reader *r)
{
	r->at += strspn(r->at, BLANKS);
	return *r->at;
}

/* Skips @text in any letter case, and returns whether the rest of the line began with it. */
static bool take(struct reader *r, const char *text)
{
	peek(r);
	if (strncasecmp(r->at, text, strlen(text)))
		return false;

	r->at += strlen(text);
	return true;
}

/* Like take(), but @word must not be the beginning of a longer word. */
static bool take_word(struct reader *r, const char *word)
{
	peek(r);
	return !isalpha((unsigned char)r->at[strnlen(r->at, strlen(word))]) && take(r, word);
}

static void expect(struct reader *r, const char *text)
{
	if (!take(r, text))
		refuse_rest(r, format_text("'%s'", text));
}

static void expect_end(struct reader *r)
{
	if (peek(r) && *r->at != '#')
		refuse_rest(r, "the end of the line or a comment");
}

/* Reads a number in @base, or in hexadecimal if it begins with 0x. */
static uint64_t read_number(struct reader *r, const char *what, int base, uint64_t least,
			    uint64_t most)
{
	const char *start;
	uint64_t value;

	if (!(base == 16 ? isxdigit : isdigit)((unsigned char)peek(r)))
		refuse_rest(r, what);

	start = r->at;
	errno = 0;
	value = strtoull(start, &r->at, strncasecmp(start, "0x", 2) ? base : 16);
	if (errno || value < least || value > most)
		refuse(r, "%s is %.*s, but must be from %ju to %ju", what, (int)(r->at - start),
		       start, (uintmax_t)least, (uintmax_t)most);
	return value;
}

static char *read_quoted(struct reader *r, const char *what)
{
	char *start, *end;

	if (peek(r) != '"')
		refuse_rest(r, format_text("%s in straight double quotes", what));

	start = r->at + 1;
	end = strchr(start, '"');
	if (!end)
		refuse(r, "%s has no closing quote", what);
	r->at = end + 1;
	return format_text("%.*s", (int)(end - start), start);
}

/* Reads "(GUID)" if that comes next, and otherwise returns 0. */
static uint64_t read_port_guid(struct reader *r)
{
	uint64_t guid;

	if (!take(r, "("))
		return 0;

	guid = read_number(r, "the port GUID", 16, 0, UINT64_MAX);
	expect(r, ")");
	return guid;
}

/* Reads the rest of "[N]", and the number on the chassis that "ibnetdiscover -g" adds. */
static unsigned int read_port_number(struct reader *r, unsigned int most)
{
	unsigned int number = read_number(r, "the port number", 10, 1, most);

	expect(r, "]");
	if (take(r, "[")) {
		expect(r, "ext");
		read_number(r, "the external port number", 10, 0, UINT32_MAX);
		expect(r, "]");
	}
	return number;
}

/* Takes "lid N lmc N" from anywhere in @text. A port without a subnet manager has no valid LID. */
static void read_lids(struct reader *r, const char *text, struct port *port)
{
	unsigned int lid, lmc;

	for (text = strcasestr(text, "lid"); text; text = strcasestr(text + 1, "lid")) {
		if (sscanf(text + strlen("lid"), "%9u %*1[lL]%*1[mM]%*1[cC] %9u", &lid, &lmc) != 2)
			continue;
		if (lmc > MAX_LMC)
			refuse(r, "the LMC is %u, but must be from 0 to %u", lmc, MAX_LMC);
		port->lid = lid <= MAX_UNICAST_LID ? lid : 0;
		port->lmc = lmc;
		return;
	}
}

static const char *with_module(const struct reader *r, const char *id)
{
	if (*id == '@')
		return format_text("%s%s", r->module, id);
	return *r->module && !strpbrk(id, "#@") ? format_text("%s#%s", r->module, id) : id;
}

static bool is_from_ibnetdiscover(const char *id)
{
	return *id && strchr("SHR", *id) && id[1] == '-' && strlen(id) == 18 &&
	       strspn(id + 2, "0123456789abcdefABCDEF") == 16;
}

/* ibnetdiscover's IDs contain the GUID, so its files work even without the lines that set GUIDs. */
static uint64_t choose_guid(struct reader *r, enum node_type type, const char *id,
			    unsigned int nr_ports)
{
	uint64_t guid = r->guids[type];

	if (!r->has_guid && is_from_ibnetdiscover(id))
		guid = strtoull(id + 2, NULL, 16);
	if (!guid)
		refuse(r, "the GUID is 0");

	r->guids[type] = guid + 1 + (type == SWITCH ? 0 : nr_ports);
	r->has_guid = false;
	return guid;
}

/* Older versions of ibnetdiscover put no quotes around a description. None escapes those in it. */
static const char *read_description(struct reader *r, const char *id)
{
	static const char * const ends[] = { " enhanced port ", " base port ", " lid " };
	char *start, *end;

	if (!take(r, "#"))
		return NULL;

	if (peek(r) == '"' && strchr(r->at + 1, '"')) {
		start = r->at + 1;
		end = strrchr(start, '"');
	} else {
		start = r->at;
		end = start + strlen(start);
		for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
			if (strstr(start, ends[i]) && strstr(start, ends[i]) < end)
				end = strstr(start, ends[i]);
		/* Such text may be a mere comment, so it does not make the file wrong. */
		if (!is_from_ibnetdiscover(id) || end == start || end - start > MAX_DESCRIPTION)
			return NULL;
	}
	if (end - start > MAX_DESCRIPTION)
		refuse(r, "the description has %td bytes, and the limit is %u", end - start,
		       MAX_DESCRIPTION);
	r->at = end;
	return format_text("%.*s", (int)(end - start), start);
}

static void read_header(struct reader *r, enum node_type type)
{
	unsigned int nr_ports = read_number(r, "the number of ports", 10, 1, SHCA_MAX_NODE_PORTS);
	const char *own_id = read_quoted(r, "the node's ID"), *id = with_module(r, own_id);
	struct topology *topology = r->topology;
	struct node *node;

	expect_end(r);
	if (!*own_id || strpbrk(own_id, "#@"))
		refuse(r, "a node's ID must not be empty, or contain # or @");
	if (text_of(r->ids, id))
		refuse(r, "\"%s\" has a record already, at line %u", id,
		       topology->nodes[number_of(r->ids, id)]->line);
	if (topology->nr_nodes == MAX_TOPOLOGY_NODES)
		refuse(r, "a topology can have at most %u nodes", MAX_TOPOLOGY_NODES);
	if (topology->nr_ports + nr_ports > MAX_TOPOLOGY_PORTS)
		refuse(r, "a topology can have at most %u ports", MAX_TOPOLOGY_PORTS);

	node = add_node(topology, type, nr_ports,
			read_description(r, own_id) ?: format_text("%.*s", MAX_DESCRIPTION, id));
	set_number(r->ids, id, node->index);
	node->name = id;
	node->file = r->file;
	node->line = r->line;
	node->guid = choose_guid(r, type, own_id, nr_ports);
	node->system_guid = r->next.system_guid;
	node->vendor_id = r->next.vendor_id;
	node->device_id = r->next.device_id;
	if (type == SWITCH) {
		node->has_enhanced_port0 = strcasestr(r->at, "enhanced");
		node->ports[0].guid = r->next_port_guid;
		read_lids(r, r->at, node->ports);
	}
	/* As in ibsim, a device ID holds until the next one, unless it would make nodes passive. */
	if (r->next.device_id == AGGREGATION_NODE)
		r->next.device_id = 0;
	r->next.system_guid = 0;
	r->next.vendor_id = 0;
	r->next_port_guid = 0;
	r->node = node;
}

static bool read_mode(struct reader *r, struct modes *modes, const char *width, const char *speed,
		      const char *ext_speed)
{
	if (take_word(r, width)) {
		expect(r, "=");
		modes->widths = read_number(r, "the mask of widths", 10, 1, 31);
	} else if (take_word(r, speed)) {
		expect(r, "=");
		/* To ibsim, 0 means QDR. */
		modes->speeds = read_number(r, "the mask of speeds", 10, 0, 7) ?: 4;
	} else if (take_word(r, ext_speed)) {
		expect(r, "=");
		modes->ext_speeds = read_number(r, "the mask of extended speeds", 10, 0, 15);
	} else {
		return false;
	}
	return true;
}

/* A link trains to the best of the modes that are enabled. */
static void apply_modes(struct port *port, const struct modes *modes)
{
	static const struct { unsigned int bit, lanes; } widths[] = {
		{ 1, 1 }, { 16, 2 }, { 2, 4 }, { 4, 8 }, { 8, 12 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		if (modes->widths & widths[i].bit)
			port->lanes = widths[i].lanes;
	for (enum speed speed = SDR; speed <= QDR; speed++)
		if (modes->speeds & 1 << (speed - SDR))
			port->speed = speed;
	for (enum speed speed = FDR; speed <= NDR; speed++)
		if (modes->ext_speeds & 1 << (speed - FDR))
			port->speed = speed;
}

/* A word such as 4xHRD or 4xHDR100 is meant as a rate, and must not pass for a mere comment. */
static bool resembles_speed(const char *text)
{
	const char *start = format_text("%.3s", text);

	return strpbrk(start, "dD") && strpbrk(start, "rR");
}

/* ibnetdiscover writes question marks for a width or a speed that is newer than itself. */
static void warn_of_unknown(const struct reader *r, const char *word)
{
	warnx("%s:%u: ibnetdiscover did not know the rate '%.40s'; write it like 4xEDR",
	      printable(r->file), r->line, printable(word));
}

/* Takes a width and speed, such as 4xEDR or 4X EDR, from the words of @text. */
static void read_rate(struct reader *r, char *text, struct port *port)
{
	bool is_after_lid = false;
	unsigned int lanes = 0;

	for (char *word = strtok(text, SEPARATORS); word; word = strtok(NULL, SEPARATORS)) {
		const char *speed = word;
		int length = 0;

		is_after_lid |= !strcasecmp(word, "lid");
		if (!strncmp(word, "??", 2)) {
			warn_of_unknown(r, word);
			port->speed = find_speed(word + 2) ?: port->speed;
			return;
		}
		if (!lanes || !find_speed(word)) {
			if (sscanf(word, "%9u%*1[xX]%n", &lanes, &length) != 1 || !length)
				lanes = 0;
			speed += length;
		}
		if (!lanes || !*speed)
			continue;

		if (*speed == '?' && is_width(lanes)) {
			warn_of_unknown(r, word);
		} else if (find_speed(speed) && is_width(lanes)) {
			port->speed = find_speed(speed);
		} else if (is_after_lid || resembles_speed(speed)) {
			refuse(r, "'%.40s' is no width and speed; write it like 4xEDR", word);
		} else {
			lanes = 0;
			continue;
		}
		port->lanes = lanes;
		return;
	}
}

static void read_modes(struct reader *r, struct modes *modes)
{
	while (read_mode(r, modes, "w", "s", "e"))
		continue;
}

/* The peer's description is in quotes, and can be any text. */
static void read_port_comment(struct reader *r, struct port *port)
{
	char *first_quote = strchr(r->at, '"'), *rest = strrchr(r->at, '"');
	struct modes modes = {};

	if (first_quote)
		*first_quote = '\0';
	if (r->node->type != SWITCH)
		read_lids(r, r->at, port);
	if (peek(r) && r->at[1] == '=')
		read_modes(r, &modes);
	apply_modes(port, &modes);
	read_rate(r, format_text("%s %s", r->at, rest ? rest + 1 : ""), port);
}

static void read_alias(struct reader *r, unsigned int number)
{
	const char *alias = format_text("%s@%s", r->module, read_quoted(r, "the alias"));

	if (text_of(r->aliases, alias))
		refuse(r, "the alias \"%s\" is in use already", alias);
	set_number(r->aliases, alias, r->node->index << 8 | number);
}

static void read_peer(struct reader *r, unsigned int number)
{
	struct cable *cable = &r->cables[r->nr_cables++];

	cable->node = r->node;
	cable->port = number;
	cable->peer = with_module(r, read_quoted(r, "the ID of the node at the other end"));
	cable->peer_port = take(r, "[") ? read_port_number(r, SHCA_MAX_NODE_PORTS) : 1;
	cable->peer_guid = read_port_guid(r);
}

static void read_port(struct reader *r, bool is_alias)
{
	struct modes modes = r->defaults;
	unsigned int number;
	struct port *port;

	if (!r->node)
		refuse(r, "a port's line must follow the line of a Switch, Ca, Hca or Rt");

	number = read_port_number(r, r->node->nr_ports);
	port = &r->node->ports[number];
	if (port->line)
		refuse(r, "port %u is described already, at line %u", number, port->line);
	port->line = r->line;
	port->guid = read_port_guid(r);
	(is_alias ? read_alias : read_peer)(r, number);

	read_modes(r, &modes);
	expect_end(r);
	apply_modes(port, &modes);
	if (take(r, "#"))
		read_port_comment(r, port);
}

static void read_guid(struct reader *r, enum node_type type)
{
	if (take(r, "+")) {
		r->guids[type] =
			r->guid_bases[type] + read_number(r, "the offset", 10, 0, UINT32_MAX);
	} else {
		expect(r, "=");
		r->guids[type] = read_number(r, "the GUID", 10, 1, UINT64_MAX);
		r->guid_bases[type] = r->guids[type];
	}
	r->next_port_guid = read_port_guid(r);
	r->has_guid = true;
}

static bool read_id(struct reader *r, const char *name, uint64_t most, uint64_t *id)
{
	if (!take_word(r, name))
		return false;

	expect(r, "=");
	*id = read_number(r, format_text("the %s", name), 10, 0, most);
	return true;
}

static void read_file(struct reader *r, const char *path);

/* ibsim looks for an included file in the current directory, and we look beside the file too. */
static void read_include(struct reader *r)
{
	const char *path = read_quoted(r, "the file name"), *file = r->file;
	const char *beside = format_text("%s/%s", dirname(copy_text(file)), path);
	unsigned int line = r->line;
	struct stat status;

	expect_end(r);
	if (*path != '/' && !stat(beside, &status))
		path = beside;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		refuse(r, "there is no file \"%s\" to include", path);
	if (r->depth == MAX_INCLUDE_DEPTH || r->nr_files > MAX_INCLUDES)
		refuse(r, "there are too many includes; does a file include itself?");

	r->depth++;
	read_file(r, path);
	r->depth--;
	r->file = file;
	r->line = line;
}

/* Reads a line that sets something for the records after it. Returns false for any other line. */
static bool read_setting(struct reader *r)
{
	uint64_t ignored;

	if (take_word(r, "switchguid") || take_word(r, "switchguids")) {
		read_guid(r, SWITCH);
	} else if (take_word(r, "caguid") || take_word(r, "hcaguid") || take_word(r, "hcaguids")) {
		read_guid(r, ADAPTER);
	} else if (take_word(r, "rtguid")) {
		read_guid(r, ROUTER);
	} else if (take_word(r, "module")) {
		expect(r, "=");
		r->module = read_quoted(r, "the module's name");
	} else if (!read_id(r, "vendid", 0xffffff, &r->next.vendor_id) &&
		   !read_id(r, "devid", UINT16_MAX, &r->next.device_id) &&
		   !read_id(r, "sysimgguid", UINT64_MAX, &r->next.system_guid) &&
		   !read_id(r, "pdebug", UINT64_MAX, &ignored) &&
		   !read_mode(r, &r->defaults, "width", "speed", "extspeed")) {
		return false;
	}
	expect_end(r);
	return true;
}

/* Whether the line is a heading of "ibnetdiscover -g", or a warning that ended up in its output */
static bool is_remark(struct reader *r)
{
	return take_word(r, "Chassis") || take_word(r, "Non-Chassis") || take(r, "Hostname:") ||
	       take(r, "ibwarn:") || take(r, "DR path") || strstr(r->at, "query_smp.c:");
}

/* Before the first record, a title is any line without the shape of a record or a setting. */
static bool is_title(const struct reader *r)
{
	static const char * const shapes[] = {
		"^@?\\[\\s*[0-9]", "^(switch|h?ca|rt)\\s*[0-9]", "^\\w+\\s+[0-9]+\\s*\"",
		"^\\w+\\s*[=+]", "^include\\s*\"", "^do\\s.*\"",
	};
	static regex_t patterns[ARRAY_SIZE(shapes)];
	static size_t nr_compiled;

	for (; nr_compiled < ARRAY_SIZE(shapes); nr_compiled++)
		if (regcomp(&patterns[nr_compiled], shapes[nr_compiled], REG_EXTENDED | REG_ICASE))
			errx(EXIT_FAILURE, "out of memory");

	for (size_t i = 0; !r->has_begun && i < ARRAY_SIZE(shapes); i++)
		if (!regexec(&patterns[i], r->at, 0, NULL, 0))
			return false;
	return !r->has_begun;
}

static void read_line(struct reader *r)
{
	take(r, BYTE_ORDER_MARK);
	if (!peek(r) || *r->at == '#' || is_remark(r) || is_title(r))
		return;
	if (take_word(r, "do"))
		refuse(r, "ibsim's commands are not supported; use 'shcactl link' after 'up'");

	r->has_begun = true;
	if (take(r, "[")) {
		read_port(r, false);
	} else if (take(r, "@")) {
		expect(r, "[");
		read_port(r, true);
	} else if (take_word(r, "Switch")) {
		read_header(r, SWITCH);
	} else if (take_word(r, "Ca") || take_word(r, "Hca")) {
		read_header(r, ADAPTER);
	} else if (take_word(r, "Rt")) {
		read_header(r, ROUTER);
	} else {
		r->node = NULL;
		if (take_word(r, "include"))
			read_include(r);
		else if (!read_setting(r))
			refuse_rest(r, "a Switch, Ca, Hca or Rt, a [port], a setting or a comment");
	}
}

/* Reads a line that ends in LF, CRLF or CR. Returns false at the end of the file. */
static bool get_line(struct reader *r, FILE *file, char *line)
{
	size_t length = 0;
	int c;

	r->line++;
	while ((c = getc_unlocked(file)) != EOF && c != '\n' && c != '\r') {
		if (!c)
			refuse(r, "the file is not plain text; if it is UTF-16, save it as UTF-8");
		if (length == MAX_LINE - 1)
			refuse(r, "the line is longer than %u bytes", MAX_LINE - 1);
		line[length++] = c;
	}
	line[length] = '\0';
	if (c == '\r')
		c = getc_unlocked(file);
	if (c != '\n')
		ungetc(c, file);

	r->nr_bytes += length + 1;
	if (r->nr_bytes > (size_t)MAX_FILE_MIB << 20)
		refuse(r, "a topology can have at most %u MiB of text", MAX_FILE_MIB);
	if (ferror(file))
		refuse(r, "cannot read the file: %s", strerror(errno));
	return length || !feof(file) || c != EOF;
}

static void read_file(struct reader *r, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	char line[MAX_LINE];
	struct stat status;

	if (!file || fstat(fileno(file), &status))
		err(EXIT_FAILURE, "cannot read %s", printable(path));
	if (status.st_size > MAX_FILE_MIB << 20)
		errx(EXIT_FAILURE, "%s is larger than %u MiB", printable(path), MAX_FILE_MIB);

	r->file = path;
	r->line = 0;
	r->nr_files++;
	while (get_line(r, file, line)) {
		r->at = line;
		read_line(r);
	}
	r->node = NULL;
	if (file != stdin)
		fclose(file);
}

/* Fills in the empty @topology from the file @path, which may be "-". Exits if the file is bad. */
void read_topology(struct topology *topology, const char *path)
{
	struct reader r = {
		.topology = topology,
		.module = "",
		.guid_bases = { FIRST_ADAPTER_GUID, FIRST_SWITCH_GUID, FIRST_ROUTER_GUID },
		.guids = { FIRST_ADAPTER_GUID, FIRST_SWITCH_GUID, FIRST_ROUTER_GUID },
		.ids = json_object_new_object(),
		.aliases = json_object_new_object(),
		/* Each port has at most one line. */
		.cables = allocate(MAX_TOPOLOGY_PORTS * sizeof(*r.cables)),
	};

	read_file(&r, path);
	if (!topology->nr_nodes)
		errx(EXIT_FAILURE, "%s has no line like: Switch 8 \"name\"; %s", printable(path),
		     "use the output of ibnetdiscover without --ports or --list");

	resolve_topology(&r);

	free(r.cables);
	json_object_put(r.ids);
	json_object_put(r.aliases);
}
