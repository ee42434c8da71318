// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shcactl capture: writes every packet on the fabric to a pcap file.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "netlink.h"

#define PCAP_MAGIC_NS		0xa1b23c4d
/* Wireshark decodes InfiniBand only inside the Extensible Record Format (ERF). */
#define LINKTYPE_ERF		197
#define ERF_ETHERNET		2
#define ERF_INFINIBAND		21
#define ERF_IPV4		22
#define ERF_IPV6		23
#define ERF_VARYING_LENGTH	0x04
#define MAX_PACKET		8192

/* x^16 + x^12 + x^3 + x + 1, lowest bit first */
#define VCRC_POLYNOMIAL		0xd008

/**
 * struct capture - the state of a running capture
 * @file: the pcap file being written
 * @limit: number of packets after which the capture ends
 * @written: number of packets written so far
 * @first: lowest sequence number of the packets written
 * @last: highest sequence number of the packets written
 * @has_overflowed: the socket's receive buffer has overflowed and dropped packets
 */
struct capture {
	FILE *file;
	uintmax_t limit, written, first, last;
	bool has_overflowed;
};

static uint16_t vcrc(const uint8_t *bytes, size_t length)
{
	uint16_t crc = UINT16_MAX;

	while (length--) {
		crc ^= *bytes++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? VCRC_POLYNOMIAL : 0);
	}
	return ~crc;
}

static void write_header(FILE *file)
{
	const struct {
		uint32_t magic;
		uint16_t major, minor;
		uint32_t unused[2], snap_length, link_type;
	} header = { PCAP_MAGIC_NS, 2, 4, {}, MAX_PACKET, LINKTYPE_ERF };

	fwrite(&header, sizeof(header), 1, file);
	flush_output(file);
}

static uint8_t record_type(const struct nlattr *packet)
{
	const uint8_t *bytes = mnl_attr_get_payload(packet);

	if (mnl_attr_get_type(packet) == SHCA_A_ETHERNET_FRAME)
		return ERF_ETHERNET;
	if (mnl_attr_get_type(packet) == SHCA_A_IP_PACKET)
		return *bytes >> 4 == 4 ? ERF_IPV4 : ERF_IPV6;
	return ERF_INFINIBAND;
}

/* An Ethernet frame is written without its FCS, which Wireshark would take for the ICRC. */
static void write_packet(FILE *file, uint64_t ns, const struct nlattr *packet)
{
	uint8_t type = record_type(packet);
	const uint8_t *bytes = mnl_attr_get_payload(packet);
	uint32_t length = mnl_attr_get_payload_len(packet);
	uint16_t crc = type == ERF_INFINIBAND ? htole16(vcrc(bytes, length)) : 0;
	uint32_t whole = length + (type == ERF_INFINIBAND ? sizeof(crc) : 0);
	/* An Ethernet record has two unused bytes before its frame. */
	uint32_t padding = type == ERF_ETHERNET ? sizeof(uint16_t) : 0;
	uint32_t seconds = ns / NS_PER_S, rest = ns % NS_PER_S;
	const struct {
		uint64_t time;
		uint8_t type, flags;
		uint16_t record_length, losses, wire_length;
	} erf = {
		htole64((uint64_t)seconds << 32 | ((uint64_t)rest << 32) / NS_PER_S),
		type, ERF_VARYING_LENGTH, htobe16(sizeof(erf) + padding + whole), 0, htobe16(whole)
	};
	uint32_t size = be16toh(erf.record_length);
	const uint32_t header[] = { seconds, rest, size, size };

	fwrite(header, sizeof(header), 1, file);
	fwrite(&erf, sizeof(erf), 1, file);
	fwrite(&(uint16_t) { 0 }, padding, 1, file);
	fwrite(bytes, length, 1, file);
	fwrite(&crc, whole - length, 1, file);
}

/* Receives one message without blocking and writes its packet. Returns false if none was queued. */
static bool take_packet(struct capture *capture, int socket)
{
	const struct nlattr *found[SHCA_NUM_ATTRIBUTES], *packet;
	union {
		struct nlmsghdr header;
		char room[MAX_PACKET];
	} message;
	uint64_t sequence;

	if (recv(socket, &message, sizeof(message), MSG_DONTWAIT) < 0) {
		if (errno != EAGAIN && errno != ENOBUFS)
			err(EXIT_FAILURE, "cannot receive from the kernel");
		capture->has_overflowed |= errno == ENOBUFS;
		return errno == ENOBUFS;
	}

	read_attributes(&message.header, found);
	packet = found[SHCA_A_PACKET] ?: found[SHCA_A_IP_PACKET] ?: found[SHCA_A_ETHERNET_FRAME];
	if (!packet)
		return true;

	sequence = mnl_attr_get_u64(found[SHCA_A_SEQUENCE]);
	capture->first = sequence < capture->first ? sequence : capture->first;
	capture->last = sequence > capture->last ? sequence : capture->last;
	capture->written++;
	write_packet(capture->file, mnl_attr_get_u64(found[SHCA_A_TIME_NS]), packet);
	return true;
}

static int catch_signals(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0 || sigprocmask(SIG_BLOCK, &signals, NULL))
		err(EXIT_FAILURE, "cannot catch signals");
	return fd;
}

/*
 * Writes packets until the limit or a signal. Packets queued before the signal are still written.
 */
static void record(struct capture *capture, int socket)
{
	struct pollfd fds[] = {
		{ .fd = socket, .events = POLLIN },
		{ .fd = catch_signals(), .events = POLLIN },
	};
	bool is_ending = false;

	warnx("capturing; end it with Ctrl-C");
	while (capture->written < capture->limit) {
		bool was_waiting = take_packet(capture, socket);

		if (!was_waiting && is_ending)
			break;
		if (!was_waiting)
			flush_output(capture->file);
		if (!is_ending && poll(fds, ARRAY_SIZE(fds), was_waiting ? 0 : -1) > 0 &&
		    fds[1].revents) {
			stop_capture();
			is_ending = true;
		}
	}
	flush_output(capture->file);
}

static void summarize(const struct capture *capture)
{
	bool has_gap = capture->written && capture->last - capture->first >= capture->written;
	bool has_lost = has_gap || (capture->has_overflowed && capture->written < capture->limit);

	if (wants_json)
		fprintf(stderr, "{\"packets\":%ju,\"complete\":%s}\n", capture->written,
			has_lost ? "false" : "true");
	else
		warnx("%ju packets%s", capture->written,
		      has_lost ? "; others arrived too fast and were dropped" : "");
}

static void run_capture(int argc, char **argv)
{
	static const struct option options[] = {
		HELP_OPTION, JSON_OPTION,
		{ "count", required_argument, NULL, 'c' },
		{}
	};
	struct capture capture = { .limit = UINT64_MAX, .first = UINT64_MAX };
	int socket;

	while (next_option(argc, argv, options) != -1)
		capture.limit = number_argument("--count", 1, UINT64_MAX);
	if (!operands[0])
		usage_error("a file is needed, or - for the standard output");

	/* Start the capture first, so that the file is not overwritten if the module refuses. */
	socket = start_capture();
	capture.file = strcmp(operands[0], "-") ? fopen(operands[0], "we") : stdout;
	if (!capture.file)
		err(EXIT_FAILURE, "cannot write '%s'", operands[0]);
	if (isatty(fileno(capture.file)))
		usage_error("cannot write packets to a terminal; give a file or a pipe");

	write_header(capture.file);
	record(&capture, socket);
	summarize(&capture);
}

const struct command capture_command = {
	.name = "capture",
	.summary = "write the fabric's packets to a pcap file",
	.help = "Usage: shcactl capture FILE [--count N] [--json]\n"
		"Write every packet to FILE until interrupted. If FILE is -, write to the\n"
		"standard output.\n\n"
		"  --count N  stop after N packets\n",
	.operands = 1,
	.run = run_capture,
};
