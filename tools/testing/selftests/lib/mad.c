// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "mad.h"

#define SEGMENT_DATA	UMAD_LEN_VENDOR_DATA
/* RMPP counts the vendor header of each segment as payload. */
#define SEGMENT_EXTRA	(UMAD_LEN_RMPP_DATA - SEGMENT_DATA)
#define LONGEST_TABLE	(sizeof(struct shca_mad_table) + \
			 SHCA_MAD_MAX_OBJECTS * sizeof(struct shca_mad_object))

struct umad_buffer {
	struct ib_user_mad header;
	union mad mad;
};

struct mad_port mad_open(const struct hca *hca, uint16_t peer, struct umad_reg_attr class)
{
	struct mad_port port = { class, umad_open_port(hca->name, PORT), .peer = peer };

	if (port.fd < 0)
		fail("cannot open the MAD device of %s: %s", hca->name, strerror(-port.fd));
	require(!umad_register2(port.fd, &class, &port.agent_id));
	return port;
}

struct mad_port agent_open(const struct hca *hca, uint16_t peer, uint32_t flags)
{
	return mad_open(hca, peer, (struct umad_reg_attr){
		.mgmt_class = SHCA_MAD_CLASS,
		.mgmt_class_version = SHCA_MAD_CLASS_VERSION,
		.flags = flags,
		.oui = SHCA_MAD_OUI,
		.rmpp_version = UMAD_RMPP_VERSION,
	});
}

union mad mad_create(const struct mad_port *port, uint8_t method, uint16_t attribute,
		     uint32_t modifier)
{
	static uint32_t transactions;
	union mad mad;

	memset(&mad, 0, sizeof(mad));
	mad.header = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = port->class.mgmt_class,
		.class_version = port->class.mgmt_class_version,
		.method = method,
		.tid = htobe64(++transactions),
		.attr_id = htobe16(attribute),
		.attr_mod = htobe32(modifier),
	};
	for (int i = 0; i < sizeof(mad.vendor.oui); i++)
		mad.vendor.oui[i] = port->class.oui >> (16 - 8 * i);
	if (port->class.mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE) {
		mad.smp.dr_slid = htobe16(PERMISSIVE_LID);
		mad.smp.dr_dlid = htobe16(PERMISSIVE_LID);
		mad.smp.hop_cnt = 1;
		mad.smp.initial_path[1] = PORT;
	}
	return mad;
}

int mad_try_send(const struct mad_port *port, const union mad *mad, size_t length, int timeout_ms)
{
	bool is_smp = port->class.mgmt_class == UMAD_CLASS_SUBN_LID_ROUTED ||
		      port->class.mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
	struct umad_buffer buffer = { .mad = *mad };

	umad_set_addr(&buffer, port->peer, is_smp ? 0 : GSI_QPN, 0, is_smp ? 0 : UMAD_QKEY);
	return umad_send(port->fd, port->agent_id, &buffer, length, timeout_ms, 0) ? errno : 0;
}

void mad_request(const struct mad_port *port, const union mad *mad)
{
	require(!mad_try_send(port, mad, MAD_SIZE, PATIENCE_MS));
}

void mad_send(const struct mad_port *port, const union mad *mad)
{
	require(!mad_try_send(port, mad, MAD_SIZE, 0));
}

static bool receive_within(const struct mad_port *port, union mad *mad, int timeout_ms)
{
	struct umad_buffer buffer;
	int length = MAD_SIZE;

	if (umad_poll(port->fd, timeout_ms) == -ETIMEDOUT)
		return false;
	require(umad_recv(port->fd, &buffer, &length, 0) >= 0);
	require(!umad_status(&buffer) && length == MAD_SIZE);
	*mad = buffer.mad;
	return true;
}

bool mad_poll(const struct mad_port *port, union mad *mad)
{
	return receive_within(port, mad, 0);
}

union mad mad_receive(const struct mad_port *port)
{
	union mad mad;

	wait_until(receive_within(port, &mad, 100));
	return mad;
}

uint32_t mad_transaction(const union mad *mad)
{
	return be64toh(mad->header.tid);
}

struct umad_rmpp_hdr rmpp_header(enum rmpp_type type, uint8_t flags, uint8_t status,
				 uint32_t segment, uint32_t length_or_window)
{
	return (struct umad_rmpp_hdr){ UMAD_RMPP_VERSION, type, flags | UMAD_RMPP_FLAG_ACTIVE,
				       status, htobe32(segment), htobe32(length_or_window) };
}

void rmpp_answer(const struct mad_port *port, const union mad *segment,
		 struct umad_rmpp_hdr header)
{
	union mad answer = *segment;

	answer.header.method ^= UMAD_METHOD_RESP_MASK;
	answer.vendor.rmpp_hdr = header;
	mad_send(port, &answer);
}

static uint32_t count_segments(size_t length)
{
	return (length + SEGMENT_DATA - 1) / SEGMENT_DATA;
}

static void send_segment(const struct mad_port *port, union mad mad, struct message message,
			 uint32_t number)
{
	uint32_t last = count_segments(message.length), stated = 0;
	size_t start = (number - 1) * SEGMENT_DATA, length = SEGMENT_DATA;
	uint8_t flags = 0;

	if (number == 1) {
		flags |= RMPP_FIRST;
		stated = message.length + last * SEGMENT_EXTRA;
	}
	if (number == last) {
		flags |= RMPP_LAST;
		length = message.length - start;
		stated = length + SEGMENT_EXTRA;
	}
	mad.vendor.rmpp_hdr = rmpp_header(RMPP_DATA, flags, 0, number, stated);
	memcpy(mad.vendor.data, message.bytes + start, length);
	mad_send(port, &mad);
}

void rmpp_send(const struct mad_port *port, const union mad *headers, struct message message)
{
	uint32_t last = count_segments(message.length), sent = 0, window_end = 1;
	union mad ack;

	while (sent < last) {
		while (sent < window_end && sent < last)
			send_segment(port, *headers, message, ++sent);
		ack = mad_receive(port);
		require(ack.vendor.rmpp_hdr.rmpp_type == RMPP_ACK);
		require(be32toh(ack.vendor.rmpp_hdr.seg_num) == sent);
		window_end = be32toh(ack.vendor.rmpp_hdr.paylen_newwin);
	}
}

struct message rmpp_receive(const struct mad_port *port, uint32_t window, uint32_t lose)
{
	struct message message = { .bytes = map_buffer(LONGEST_TABLE) };
	uint32_t received = 0, window_end = 1, announced = 0;
	bool is_last = false;

	while (!is_last) {
		union mad mad = mad_receive(port);
		const struct umad_rmpp_hdr *header = &mad.vendor.rmpp_hdr;
		uint32_t number = be32toh(header->seg_num), stated = be32toh(header->paylen_newwin);
		size_t length;

		require(!mad.header.status && header->rmpp_type == RMPP_DATA);
		require(number && number <= window_end);
		require(!!(header->rmpp_rtime_flags & RMPP_FIRST) == (number == 1));
		if (number == lose) {
			lose = 0;
			continue;
		}
		if (number != received + 1)
			continue;

		if (!received++)
			announced = stated;
		is_last = header->rmpp_rtime_flags & RMPP_LAST;
		length = is_last ? stated - SEGMENT_EXTRA : SEGMENT_DATA;
		if (length > SEGMENT_DATA || message.length + length > LONGEST_TABLE)
			fail("segment %u, with a length of %u, does not fit", number, stated);
		memcpy(message.bytes + message.length, mad.vendor.data, length);
		message.length += length;

		if (is_last || number == window_end) {
			window_end += window;
			rmpp_answer(port, &mad, rmpp_header(RMPP_ACK, 0, 0, number, window_end));
		}
	}
	require(!lose && announced == message.length + received * SEGMENT_EXTRA);
	return message;
}

union mad request_table(const struct mad_port *port, uint32_t limit)
{
	union mad request = mad_create(port, UMAD_METHOD_GET, SHCA_MAD_ATTR_OBJECTS, limit);

	mad_request(port, &request);
	return request;
}

static struct message receive_reassembled(const struct mad_port *port)
{
	int length = VENDOR_HEADERS + LONGEST_TABLE;
	struct umad_buffer *buffer = (void *)map_buffer(sizeof(*buffer) + length);

	require(umad_recv(port->fd, buffer, &length, PATIENCE_MS) >= 0);
	require(!umad_status(buffer) && !buffer->mad.header.status);
	return (struct message){ (uint8_t *)&buffer->mad + VENDOR_HEADERS,
				 length - VENDOR_HEADERS };
}

struct message fetch_table(const struct mad_port *port, uint32_t limit)
{
	const struct shca_mad_table *table;
	struct message message;

	request_table(port, limit);
	message = port->class.flags & UMAD_USER_RMPP ? rmpp_receive(port, 5, 0) :
						       receive_reassembled(port);
	table = (void *)message.bytes;
	require(message.length == sizeof(*table) + be32toh(table->count) * sizeof(*table->objects));
	return message;
}

void expect_message(struct message got, struct message expected)
{
	if (got.length != expected.length)
		fail("the message has %zu bytes, not %zu", got.length, expected.length);
	expect_bytes(got.bytes, expected.bytes, got.length);
}

void add_objects(struct hca *hca, int count)
{
	while (count--)
		require(ibv_alloc_pd(hca->context));
}
