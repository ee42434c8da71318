// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests that every kind of RoCE packet parses back to what was written, and that a corrupted packet
 * is rejected.
 */
#include <kunit/test.h>
#include <linux/random.h>

#include "fabric/roce/roce.h"
#include "fabric/wire.h"

#define MTU	256

/**
 * struct wire - the buffers for writing a packet and parsing it back
 * @payload: the packet's payload
 * @bytes: the packet as first written
 * @again: the packet as written again from the parsed headers
 * @is_v1: the packet is RoCE v1, which a receiver learns from the Ethertype
 * @why: the reason if parsing failed
 */
struct wire {
	u8 payload[MTU];
	u8 bytes[SHCA_MAX_PACKET];
	u8 again[SHCA_MAX_PACKET];
	bool is_v1;
	struct shca_why why;
};

enum framing { V2_IPV6, V2_IPV4, V1_IPV6, V1_IPV4, NUM_FRAMINGS };

static struct shca_burst make(u8 qp_type, u8 op, enum framing framing)
{
	bool is_ipv4 = framing == V2_IPV4 || framing == V1_IPV4;
	struct shca_burst packet = {
		.path = { .tclass = 0x68, .flow_label = 0x12345, .is_v1 = framing >= V1_IPV6 },
		.qp_type = qp_type, .op = op, .first = true, .last = true, .log_mtu = ilog2(MTU),
		.pkey = 0x8001, .dest_qpn = 0xabcdef, .psn = 0xfedcba, .wants_ack = true,
		.src_qpn = 0x123456, .srqn = 0x654321, .qkey = 0x1badcafe, .rkey = 0xfeedbeef,
		.dma_length = sizeof(u64), .va = get_random_u64(), .swap_add = get_random_u64(),
		.compare = get_random_u64(), .swap_mask = get_random_u64(),
		.compare_mask = get_random_u64(), .dc_key = get_random_u64(),
		.dc_serial = get_random_u64(), .imm = cpu_to_be32(0x01020304),
	};

	shca_roce_link.complete_path(&packet.path, 1, 0);
	packet.sgid = (struct shca_gid) {
		cpu_to_be64(is_ipv4 ? 0 : 0x20010db800000000), cpu_to_be64(0xffffc6336401)
	};
	packet.path.dgid = packet.sgid;
	be64_add_cpu(&packet.path.dgid.guid, 1);
	return packet;
}

/* Parses wire->bytes as a packet that arrives in two fragments, the first of @split bytes. */
static enum shca_syndrome parse(struct wire *wire, u32 size, u32 split, struct shca_span *spans,
				struct shca_burst *packet)
{
	spans[0] = (struct shca_span) { .bytes = wire->bytes, .length = split };
	spans[1] = (struct shca_span) { .bytes = wire->bytes + split, .length = size - split };
	*packet = (struct shca_burst) { .path.is_v1 = wire->is_v1 };
	return shca_wire_parse(spans, size, packet, &wire->why);
}

static void expect_round_trip(struct kunit *test, struct shca_burst *sent)
{
	struct wire *wire = test->priv;
	const struct shca_span payload = { .bytes = wire->payload, .length = MTU };
	u32 split, size = shca_wire_size(sent);
	struct shca_span spans[2];
	struct shca_burst got;

	wire->is_v1 = sent->path.is_v1;
	sent->payload.span = &payload;
	shca_wire_write(sent, wire->bytes);
	for (split = 1; split < size; split += 13) {
		KUNIT_ASSERT_EQ_MSG(test, parse(wire, size, split, spans, &got), 0,
				    "op %u: %s", sent->op, wire->why.text);
		KUNIT_ASSERT_EQ(test, got.qp_type, sent->qp_type);
		KUNIT_ASSERT_EQ(test, got.op, sent->op);
		KUNIT_ASSERT_EQ(test, got.length, sent->length);
		shca_wire_write(&got, wire->again);
		KUNIT_ASSERT_MEMEQ(test, wire->again, wire->bytes, size);
	}
}

static void expect_message(struct kunit *test, struct shca_burst packet)
{
	unsigned int place;

	for (place = 0; place < 4; place++) {
		packet.first = place & 1;
		packet.last = place & 2;
		packet.length = packet.last ? MTU - place : MTU;
		packet.has_imm = false;
		packet.has_inv = false;
		expect_round_trip(test, &packet);

		packet.has_imm = packet.last && !shca_is_reply(&packet);
		expect_round_trip(test, &packet);

		packet.has_imm = false;
		packet.has_inv = packet.last && packet.op == SHCA_OP_SEND &&
				 shca_is_reliable(packet.qp_type);
		expect_round_trip(test, &packet);
	}
}

static void every_packet_is_read_as_written(struct kunit *test)
{
	static const u8 reliable[] = { SHCA_RC, SHCA_XRC, SHCA_DC };
	unsigned int framing, i, op;
	struct shca_burst packet;

	for (framing = 0; framing < NUM_FRAMINGS; framing++) {
		for (i = 0; i < ARRAY_SIZE(reliable); i++) {
			for (op = SHCA_OP_SEND; op <= SHCA_OP_ATOMIC_ACK; op++) {
				packet = make(reliable[i], op, framing);
				if (op <= SHCA_OP_WRITE || op == SHCA_OP_READ_RESPONSE)
					expect_message(test, packet);
				else
					expect_round_trip(test, &packet);
			}
		}
		expect_message(test, make(SHCA_UC, SHCA_OP_SEND, framing));
		expect_message(test, make(SHCA_UC, SHCA_OP_WRITE, framing));
		packet = make(SHCA_UD, SHCA_OP_SEND, framing);
		expect_round_trip(test, &packet);
	}
}

static void only_what_routers_change_is_outside_the_icrc(struct kunit *test)
{
	/* The bytes of the IP TOS and TTL, both checksums, and the BTH's congestion bits */
	const u64 variant = BIT(1) | BIT(8) | GENMASK(11, 10) | GENMASK(27, 26) | BIT_ULL(32);
	struct shca_burst got, packet = make(SHCA_RC, SHCA_OP_READ, V2_IPV4);
	u32 i, size = shca_wire_size(&packet);
	struct wire *wire = test->priv;
	struct shca_span spans[2];

	for (i = 0; i < size; i++) {
		shca_wire_write(&packet, wire->bytes);
		wire->bytes[i] ^= 1;
		KUNIT_EXPECT_EQ_MSG(test, !parse(wire, size, 1, spans, &got), variant >> i & 1,
				    "byte %u", i);
	}
}

static void only_what_routers_change_is_outside_the_icrc_of_v1(struct kunit *test)
{
	/* The bytes of the traffic class, flow label and hop limit, and the BTH's reserved byte */
	const u64 variant = GENMASK(3, 0) | BIT(7) | BIT_ULL(44);
	struct shca_burst got, packet = make(SHCA_RC, SHCA_OP_READ, V1_IPV4);
	u32 i, size = shca_wire_size(&packet);
	struct wire *wire = test->priv;
	struct shca_span spans[2];

	wire->is_v1 = true;
	for (i = 0; i < size; i++) {
		shca_wire_write(&packet, wire->bytes);
		wire->bytes[i] ^= 1;
		KUNIT_EXPECT_EQ_MSG(test, !parse(wire, size, 1, spans, &got),
				    i < BITS_PER_TYPE(variant) && variant >> i & 1, "byte %u", i);
	}
}

static void operations_outside_their_qp_type_are_malformed(struct kunit *test)
{
	struct shca_burst got, packet = make(SHCA_UC, SHCA_OP_READ, V2_IPV4);
	struct wire *wire = test->priv;
	struct shca_span spans[2];

	shca_wire_write(&packet, wire->bytes);
	KUNIT_EXPECT_EQ(test, parse(wire, shca_wire_size(&packet), 1, spans, &got),
			SHCA_SYND_MALFORMED);

	packet = make(SHCA_RC, SHCA_OP_MASKED_FETCH_ADD, V2_IPV4);
	packet.dma_length = 16;
	shca_wire_write(&packet, wire->bytes);
	KUNIT_EXPECT_EQ(test, parse(wire, shca_wire_size(&packet), 1, spans, &got),
			SHCA_SYND_MALFORMED);
}

/* The fast path counts whole messages, and must get the same sizes as the bursts would. */
static void message_size_is_the_size_on_the_wire(struct kunit *test)
{
	static const u32 lengths[] = { 1, 4, MTU - 1, MTU, MTU + 1, 2 * MTU, 5 * MTU + 3 };
	static const enum shca_op ops[] = {
		SHCA_OP_SEND, SHCA_OP_WRITE, SHCA_OP_READ, SHCA_OP_READ_RESPONSE, SHCA_OP_ACK
	};
	unsigned int i;

	for (i = 0; i < 2 * ARRAY_SIZE(ops) * ARRAY_SIZE(lengths); i++) {
		struct shca_burst burst = make(SHCA_RC, ops[i / 2 % ARRAY_SIZE(ops)], V2_IPV4);
		bool has_payload = burst.op != SHCA_OP_READ && burst.op != SHCA_OP_ACK;
		u32 packets;

		burst.first = true;
		burst.last = true;
		burst.has_imm = i % 2 && (burst.op == SHCA_OP_SEND || burst.op == SHCA_OP_WRITE);
		burst.length = has_payload ? lengths[i / 2 / ARRAY_SIZE(ops)] : 0;
		packets = shca_packets(burst.length, burst.log_mtu);
		KUNIT_EXPECT_EQ_MSG(test, shca_wire_size(&burst),
				    shca_message_size(burst.op, burst.length, packets,
						      burst.has_imm) +
				    packets * shca_routing_headers(&burst.path),
				    "op %u, %u bytes", burst.op, burst.length);
	}
}

static int init(struct kunit *test)
{
	struct wire *wire = kunit_kzalloc(test, sizeof(*wire), GFP_KERNEL);

	if (!wire)
		return -ENOMEM;

	get_random_bytes(wire->payload, sizeof(wire->payload));
	test->priv = wire;
	return 0;
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_packet_is_read_as_written),
	KUNIT_CASE(only_what_routers_change_is_outside_the_icrc),
	KUNIT_CASE(only_what_routers_change_is_outside_the_icrc_of_v1),
	KUNIT_CASE(operations_outside_their_qp_type_are_malformed),
	KUNIT_CASE(message_size_is_the_size_on_the_wire),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_wire",
	.init = init,
	.test_cases = cases,
};

kunit_test_suite(suite);
