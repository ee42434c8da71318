// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * shca1 against a peer that this program plays itself, packet by packet, from shca0's address.
 */
#include "lib/cpu.h"
#include "lib/devx.h"
#include "lib/native.h"
#include "lib/packet.h"
#include "lib/test.h"

static struct endpoint end;

static void connect_to_us(size_t size)
{
	endpoint_create(&end, shared_hca(1), OPTIONS(.size = size));
	end.attr.timeout = 0;
	aim_at_us(&end);
	endpoint_start(&end, IBV_QPS_RTS);
}

/* @index counts our PSNs. A WRITE is of four bytes of ones, and a fetch adds @length. */
static struct packet request(enum opcode opcode, uint32_t index, size_t offset, uint32_t length)
{
	struct packet packet = begin(&end, opcode, (OUR_PSN + index) & PSN_MASK);

	append(&packet, (uintptr_t)end.buffer + offset, 8);
	append(&packet, end.mr->rkey, 4);
	append(&packet, length, opcode == FETCH_ADD ? 8 : 4);
	if (opcode != READ_REQUEST)
		append(&packet, UINT64_MAX, opcode == FETCH_ADD ? 8 : 4);
	return packet;
}

static void acknowledge(uint32_t index, uint8_t syndrome)
{
	struct packet packet = begin(&end, ACKNOWLEDGE, (end.attr.sq_psn + index) & PSN_MASK);

	append(&packet, syndrome << 24, 4);
	transmit(sealed(packet));
}

static struct packet expect_packet(uint32_t psn)
{
	struct packet packet;
	uint32_t crc;

	wait_until(receive(&packet));
	if ((be32toh(packet.bth.psn) ^ psn) & PSN_MASK)
		fail("PSN %#x came in place of %#x", be32toh(packet.bth.psn), psn & PSN_MASK);
	crc = icrc(packet);
	expect_bytes(packet.rest + packet.size - BASE_SIZE - ICRC_SIZE, &crc, sizeof(crc));
	require((be32toh(packet.bth.qpn) & ~(packet.bth.opcode == CNP ? BECN : 0)) == UNUSED_QPN);
	require(IPTOS_ECN(packet.ip.tos) == IPTOS_ECN_ECT0);
	return packet;
}

static void expect_silence(void)
{
	struct packet packet;

	settle();
	require(!receive(&packet));
}

static void expect_ack(uint32_t index, uint8_t syndrome)
{
	struct packet packet = expect_packet(OUR_PSN + index);

	require(packet.bth.opcode == ACKNOWLEDGE && packet.rest[0] == syndrome);
}

static void expect_read(uint32_t index, size_t offset, uint32_t packets)
{
	for (uint32_t i = 0; i < packets; i++) {
		struct packet packet = expect_packet(OUR_PSN + index + i);
		enum opcode opcode = packets == 1 ? READ_ONLY : !i ? READ_FIRST :
				     i == packets - 1 ? READ_LAST : READ_MIDDLE;

		require(packet.bth.opcode == opcode);
		expect_bytes(packet.rest + (opcode == READ_MIDDLE ? 0 : 4),
			     end.buffer + offset + i * PATH_MTU, PATH_MTU);
	}
}

static void expect_original(uint32_t index, uint64_t value)
{
	struct packet packet = expect_packet(OUR_PSN + index);
	__be64 original = htobe64(value);

	require(packet.bth.opcode == ATOMIC_ACKNOWLEDGE);
	expect_bytes(packet.rest + 4, &original, sizeof(original));
}

/* A CNP has the BECN bit and 16 reserved bytes, and goes out with DSCP 48. */
static void expect_cnp(void)
{
	struct packet packet = expect_packet(0);

	require(packet.bth.opcode == CNP && be32toh(packet.bth.qpn) & BECN);
	require(packet.size == BASE_SIZE + CNP_SIZE + ICRC_SIZE);
	require(IPTOS_DSCP(packet.ip.tos) == IPTOS_CLASS_CS6);
	expect_zero(packet.rest, CNP_SIZE);
}

static uint64_t count_drops(void)
{
	return reason_count(end.hca, SHCA_SYND_MALFORMED) +
	       reason_count(end.hca, SHCA_SYND_WRONG_ICRC);
}

static void expect_drop(struct packet packet, enum shca_syndrome syndrome, const char *words)
{
	uint64_t before = reason_count(end.hca, syndrome);

	begin_case("%s", words);
	transmit(packet);
	wait_until(reason_count(end.hca, syndrome) == before + 1);
	require(strstr(expect_reason(end.hca, syndrome), words));
}

TEST(bad_packets_are_counted_drops)
{
	struct packet good, bad;
	uint64_t drops, random = 1;

	connect_to_us(0);
	good = request(WRITE_ONLY, 0, 0, 4);

	bad = sealed(good);
	bad.rest[17] ^= 1;
	expect_drop(bad, SHCA_SYND_WRONG_ICRC, "from 198.51.100.1: its ICRC is wrong");
	bad = good;
	bad.ip.saddr = htonl(OTHER_ADDRESS);
	expect_drop(sealed(bad), SHCA_SYND_WRONG_SOURCE,
		    "from 198.51.100.3: the QP is connected to 198.51.100.1");
	bad = good;
	bad.bth.opcode = UNKNOWN;
	expect_drop(sealed(bad), SHCA_SYND_MALFORMED, "opcode 0x1b of version 0 is unknown");
	bad = good;
	bad.size = BASE_SIZE + 8;
	expect_drop(sealed(bad), SHCA_SYND_MALFORMED, "opcode 0xa cannot be of that length");
	bad = good;
	bad.bth.pkey = htobe16(0x8001);
	expect_drop(sealed(bad), SHCA_SYND_WRONG_PKEY, "P_Key 0x8001");

	begin_case("truncated and random packets");
	drops = count_drops();
	for (bad = sealed(good); bad.size > sizeof(bad.ip) + sizeof(bad.udp); drops++) {
		set_size(&bad, bad.size - 1);
		transmit(bad);
	}
	for (int i = 0; i < 200; i++, drops++) {
		fill_pattern(&bad.bth, sizeof(bad.bth));
		fill_pattern(bad.rest, sizeof(bad.rest));
		set_size(&bad, BASE_SIZE + next_random(&random) % PATH_MTU);
		transmit(bad);
	}
	wait_until(count_drops() == drops);

	expect_silence();
	expect_zero(end.buffer, end.size);
	transmit(sealed(good));
	expect_ack(0, ACK);
	EXPECT_EQ(UINT32_MAX, *(uint32_t *)end.buffer);
}

TEST(ecn_marks_and_wrong_icrcs_are_counted)
{
	uint64_t marks, cnps, errors;
	struct packet packet;

	connect_to_us(0);
	marks = port_counter(end.hca, "np_ecn_marked_roce_packets");
	cnps = port_counter(end.hca, "np_cnp_sent");
	errors = port_counter(end.hca, "rx_icrc_encapsulated");
	for (uint8_t ecn = 0; ecn <= IPTOS_ECN_CE; ecn++) {
		begin_case("ECN field %u", ecn);
		packet = request(WRITE_ONLY, ecn, 0, 4);
		packet.ip.tos = IPTOS_DSCP_AF11 | ecn;
		transmit(sealed(packet));
		if (ecn == IPTOS_ECN_CE)
			expect_cnp();
		expect_ack(ecn, ACK);
		require(port_counter(end.hca, "np_ecn_marked_roce_packets") ==
			marks + (ecn == IPTOS_ECN_CE));
	}
	EXPECT_EQ(cnps + 1, port_counter(end.hca, "np_cnp_sent"));

	packet = begin(&end, UNKNOWN, 0);
	expect_drop(sealed(packet), SHCA_SYND_MALFORMED, "is unknown");
	EXPECT_EQ(errors, port_counter(end.hca, "rx_icrc_encapsulated"));
	packet = sealed(request(WRITE_ONLY, 4, 0, 4));
	packet.rest[0] ^= 1;
	expect_drop(packet, SHCA_SYND_WRONG_ICRC, "its ICRC is wrong");
	EXPECT_EQ(errors + 1, port_counter(end.hca, "rx_icrc_encapsulated"));
}

TEST(long_reads_are_answered_in_order_and_again)
{
	const uint32_t packets = 300, atomic = packets + 1;
	uint64_t *word;

	connect_to_us(2 * MIB);
	fill_pattern(end.buffer + PAGE, end.size - PAGE);
	word = (uint64_t *)end.buffer;
	*word = 40;

	transmit(sealed(request(READ_REQUEST, 0, PAGE, packets * PATH_MTU)));
	transmit(sealed(request(READ_REQUEST, packets, 2 * PAGE, PATH_MTU)));
	transmit(sealed(request(FETCH_ADD, atomic, 0, 2)));
	transmit(sealed(request(WRITE_ONLY, atomic + 1, 8, 4)));
	expect_read(0, PAGE, packets);
	expect_read(packets, 2 * PAGE, 1);
	expect_original(atomic, 40);
	expect_ack(atomic + 1, ACK);

	begin_case("the end of the first READ, and the atomic");
	transmit(sealed(request(READ_REQUEST, packets - 3, PAGE + (packets - 3) * PATH_MTU,
				3 * PATH_MTU)));
	expect_read(packets - 3, PAGE + (packets - 3) * PATH_MTU, 3);
	transmit(sealed(request(FETCH_ADD, atomic, 0, 2)));
	expect_original(atomic, 40);
	EXPECT_EQ(42, *word);

	begin_case("one packet from the middle of the first READ");
	transmit(sealed(request(READ_REQUEST, 7, PAGE + 7 * PATH_MTU, PATH_MTU)));
	expect_read(7, PAGE + 7 * PATH_MTU, 1);

	begin_case("an old PSN with a new request");
	transmit(sealed(request(READ_REQUEST, 1, 0, PATH_MTU)));
	expect_silence();

	begin_case("a NAK waits its turn");
	transmit(sealed(request(READ_REQUEST, atomic + 2, PAGE, packets * PATH_MTU)));
	transmit(sealed(request(WRITE_ONLY, atomic + 2 + packets, end.size, 4)));
	expect_read(atomic + 2, PAGE, packets);
	expect_ack(atomic + 2 + packets, NAK_ACCESS);
	expect_event(end.hca, IBV_EVENT_QP_ACCESS_ERR, end.qp);
}

/* No worker runs in between, so the request packets are all delivered in one batch. */
static void transmit_together(struct packet first, struct packet second)
{
	hold_every_cpu();
	transmit(sealed(first));
	transmit(sealed(second));
	release_cpus();
}

TEST(a_response_overtakes_no_ack)
{
	const uint32_t packets = 256;

	connect_to_us(2 * MIB);
	transmit_together(request(WRITE_ONLY, 0, 0, 4),
			  request(READ_REQUEST, 1, PAGE, packets * PATH_MTU));
	expect_ack(0, ACK);
	expect_read(1, PAGE, packets);

	begin_case("an atomic");
	transmit_together(request(WRITE_ONLY, packets + 1, 0, 4),
			  request(FETCH_ADD, packets + 2, 8, 1));
	expect_ack(packets + 1, ACK);
	expect_original(packets + 2, 0);
	expect_silence();
}

TEST(a_repeated_write_acknowledges_no_later_read)
{
	connect_to_us(0);
	for (uint32_t index = 0; index < 2; index++) {
		transmit(sealed(request(WRITE_ONLY, index, 0, 4)));
		expect_ack(index, ACK);
	}
	transmit(sealed(request(READ_REQUEST, 2, PAGE, PATH_MTU)));
	expect_read(2, PAGE, 1);
	transmit(sealed(request(WRITE_ONLY, 3, 0, 4)));
	expect_ack(3, ACK);

	transmit(sealed(request(WRITE_ONLY, 0, 0, 4)));
	expect_ack(1, ACK);
	transmit(sealed(request(READ_REQUEST, 2, PAGE, PATH_MTU)));
	expect_read(2, PAGE, 1);
	transmit(sealed(request(WRITE_ONLY, 3, 0, 4)));
	expect_ack(3, ACK);
}

TEST(an_old_ack_follows_no_later_response)
{
	const uint32_t packets = 256;

	connect_to_us(2 * MIB);
	transmit(sealed(request(WRITE_ONLY, 0, 0, 4)));
	expect_ack(0, ACK);
	transmit_together(request(READ_REQUEST, 1, PAGE, packets * PATH_MTU),
			  request(WRITE_ONLY, 0, 0, 4));
	expect_read(1, PAGE, packets);
	expect_silence();
}

/* Packets of the READ after the repeated atomic would make the requester go back again. */
TEST(a_repeated_request_abandons_later_responses)
{
	struct packet packet;

	connect_to_us(2 * MIB);
	transmit(sealed(request(FETCH_ADD, 0, 0, 1)));
	expect_original(0, 0);
	transmit_together(request(READ_REQUEST, 1, PAGE, 500 * PATH_MTU),
			  request(FETCH_ADD, 0, 0, 1));
	do {
		wait_until(receive(&packet));
	} while (packet.bth.opcode != ATOMIC_ACKNOWLEDGE);
	expect_silence();
}

/* When this many QPs retry after RNR NAKs, responders announce each new receive with an ACK. */
static void make_retries_late(void)
{
	static struct endpoint crowd[100];

	for (struct endpoint *waiter = crowd; waiter < crowd + ARRAY_SIZE(crowd); waiter++) {
		endpoint_create(waiter, shared_hca(1), OPTIONS());
		endpoint_aim(waiter, waiter);
		waiter->attr.min_rnr_timer = 1;
		endpoint_start(waiter, IBV_QPS_RTS);
	}
	for (struct endpoint *waiter = crowd; waiter < crowd + ARRAY_SIZE(crowd); waiter++)
		post_send(waiter, IBV_WR_SEND, 1);
}

static void send_without_receive(uint32_t index)
{
	transmit(sealed(begin(&end, SEND_ONLY, (OUR_PSN + index) & PSN_MASK)));
	expect_ack(index, NAK_RNR | end.attr.min_rnr_timer);
}

TEST(an_unsolicited_ack_stands_for_no_read)
{
	struct endpoint reader;

	connect_to_us(0);
	transmit(sealed(request(READ_REQUEST, 0, PAGE, PATH_MTU)));
	expect_read(0, PAGE, 1);
	send_without_receive(1);
	reader = end;

	connect_to_us(0);
	for (uint32_t index = 0; index < 2; index++) {
		transmit(sealed(request(WRITE_ONLY, index, 0, 4)));
		expect_ack(index, ACK);
	}
	send_without_receive(2);

	/* The older QP is looked at first, so an ACK of its READ would come first. */
	make_retries_late();
	post_recv(&reader, 1);
	post_recv(&end, 1);
	expect_ack(1, ACK);
}

TEST(a_late_copy_of_a_read_fails_no_qp)
{
	struct packet read;

	connect_to_us(0);
	read = sealed(request(READ_REQUEST, 0, 0, PATH_MTU));
	transmit(read);
	expect_read(0, 0, 1);
	ASSERT_EQ(0, ibv_dereg_mr(end.mr));
	transmit(read);
	expect_ack(0, NAK_ACCESS);
	expect_state(&end, IBV_QPS_RTS);
}

TEST(a_dc_message_that_has_lost_its_start_is_not_refused)
{
	struct packet packet;

	connect_to_us(0);
	endpoint_create(&end, end.hca, OPTIONS(.type = IBV_QPT_DRIVER, .is_dc_target = true));
	packet = begin(&end, DC_SEND_LAST, 1);
	append(&packet, UNUSED_QPN, 4);
	append(&packet, DC_KEY, 8);
	append(&packet, 1, 8);
	expect_drop(sealed(packet), SHCA_SYND_PACKET_ORDER, "a message that is not known");
	expect_silence();
}

static void expect_requests(uint32_t first, uint32_t last)
{
	for (uint32_t index = first; index <= last; index++)
		expect_packet(end.attr.sq_psn + index);
	expect_silence();
}

TEST(implied_and_explicit_naks_count_apart)
{
	uint64_t implied, explicit;
	struct packet packet;

	connect_to_us(4 * PATH_MTU);
	implied = port_counter(end.hca, "implied_nak_seq_err");
	explicit = port_counter(end.hca, "packet_seq_err");
	post_send(&end, IBV_WR_RDMA_READ, 3 * PATH_MTU);
	expect_requests(0, 0);

	begin_case("a response that skips a PSN");
	packet = begin(&end, READ_MIDDLE, (end.attr.sq_psn + 1) & PSN_MASK);
	packet.size += PATH_MTU;
	transmit(sealed(packet));
	expect_requests(0, 0);
	EXPECT_EQ(implied + 1, port_counter(end.hca, "implied_nak_seq_err"));
	EXPECT_EQ(explicit, port_counter(end.hca, "packet_seq_err"));

	begin_case("a sequence NAK");
	acknowledge(0, NAK_SEQUENCE);
	wait_until(port_counter(end.hca, "packet_seq_err") == explicit + 1);
	EXPECT_EQ(implied + 1, port_counter(end.hca, "implied_nak_seq_err"));
}

/* A congestion window forgets earlier tests after a second without traffic. */
static void connect_with_a_fresh_window(size_t size)
{
	connect_to_us(size);
	sleep_until(now_ns() + 1100 * NS_PER_MS);
}

TEST(the_window_slides_and_goes_back)
{
	const uint32_t each = 160, wider = WINDOW * 5 / 4, after_loss = WINDOW / 2;

	connect_with_a_fresh_window(each * PATH_MTU);
	for (int i = 0; i < 3; i++)
		post_send(&end, IBV_WR_RDMA_WRITE, each * PATH_MTU);
	expect_requests(0, WINDOW - 1);

	begin_case("an ACK for what was never sent");
	acknowledge(WINDOW, ACK);
	expect_silence();

	begin_case("an ACK, which also widens the window");
	acknowledge(31, ACK);
	expect_requests(WINDOW, wider + 31);
	expect_no_completion(&end);

	begin_case("a NAK, which acknowledges what came before it");
	acknowledge(each + 16, NAK_SEQUENCE);
	expect_send(&end);
	expect_requests(each + 16, each + 16 + after_loss - 1);
}

static void notify_congestion(uint32_t from, const char *counter)
{
	uint64_t before = port_counter(end.hca, counter);
	struct packet packet = begin(&end, CNP, 0);

	packet.ip.saddr = htonl(from);
	packet.bth.qpn |= htobe32(BECN);
	packet.size += CNP_SIZE;
	transmit(sealed(packet));
	wait_until(port_counter(end.hca, counter) == before + 1);
}

TEST(a_cnp_from_the_peer_narrows_the_window)
{
	connect_with_a_fresh_window(WINDOW * PATH_MTU);
	post_send(&end, IBV_WR_RDMA_WRITE, 4);
	expect_requests(0, 0);
	notify_congestion(OTHER_ADDRESS, "rp_cnp_ignored");
	notify_congestion(OUR_ADDRESS, "rp_cnp_handled");

	/* The first packet is still in flight, so the last burst of 16 packets does not fit. */
	post_send(&end, IBV_WR_RDMA_WRITE, WINDOW * PATH_MTU);
	expect_requests(1, WINDOW * 3 / 4 - 16);
}

static void respond(uint32_t index, uint8_t tos)
{
	struct packet packet = begin(&end, READ_ONLY, (end.attr.sq_psn + index) & PSN_MASK);

	packet.ip.tos = tos;
	append(&packet, ACK << 24, 4);
	append(&packet, 0, 4);
	transmit(sealed(packet));
}

TEST(reads_are_in_flight_until_a_limit_or_a_fence)
{
	struct request fenced;

	endpoint_create(&end, shared_hca(1), OPTIONS());
	end.attr.timeout = 0;
	end.attr.max_rd_atomic = 2;
	aim_at_us(&end);
	endpoint_start(&end, IBV_QPS_RTS);
	for (int i = 0; i <= end.attr.max_rd_atomic; i++) {
		if (i == 1)
			post_send(&end, IBV_WR_RDMA_WRITE, 4);
		post_send(&end, IBV_WR_RDMA_READ, 4);
	}
	request_init(&fenced, &end, IBV_WR_RDMA_WRITE, 4);
	fenced.wr.send_flags |= IBV_SEND_FENCE;
	post_request(&end, &fenced);
	expect_requests(0, 2);

	begin_case("a response that the network has marked");
	respond(0, IPTOS_ECN_CE);
	expect_cnp();
	expect_requests(3, 3);

	begin_case("the fence");
	respond(2, 0);
	expect_silence();
	respond(3, 0);
	expect_requests(4, 4);
	acknowledge(4, ACK);
	expect_all_sends(&end);
}

TEST(a_read_is_one_request)
{
	const uint32_t length = WINDOW / 2 * PATH_MTU;
	struct packet packet;

	connect_with_a_fresh_window(length);
	post_send(&end, IBV_WR_RDMA_READ, length);
	packet = expect_packet(end.attr.sq_psn);
	expect_bytes(packet.rest + 12, &(__be32) { htobe32(length) }, sizeof(__be32));
}

/* With no retries and a timeout of 137 s, only an early retransmission can repeat the packet. */
TEST(a_lossy_path_gets_early_retransmissions)
{
	uint64_t early;

	connect_to_us(0);
	post_send(&end, IBV_WR_RDMA_WRITE, 4);
	expect_packet(end.attr.sq_psn);
	acknowledge(0, NAK_SEQUENCE);
	expect_packet(end.attr.sq_psn);
	early = port_counter(end.hca, "roce_adp_retrans");

	endpoint_create(&end, end.hca, OPTIONS());
	end.attr.timeout = 24;
	end.attr.retry_cnt = 0;
	aim_at_us(&end);
	endpoint_start(&end, IBV_QPS_RTS);
	post_send(&end, IBV_WR_RDMA_WRITE, 4);
	for (int i = 0; i < 3; i++)
		expect_packet(end.attr.sq_psn);
	acknowledge(0, ACK);
	expect_send(&end);
	EXPECT_LE(early + 2, port_counter(end.hca, "roce_adp_retrans"));
}

/* Ends the QP of an attempt that was late, and forgets what it has sent. */
static void abandon_attempt(void)
{
	endpoint_destroy(&end);
	settle();
	while (receive(&(struct packet) {}))
		continue;
}

/*
 * A WR has no retries, and the ACK for PSN @index is still waiting for the port's worker when the
 * timeout expires.
 */
static bool acknowledges_past_the_worker(uint32_t index)
{
	uint64_t deadline;
	bool in_time;

	endpoint_create(&end, shared_hca(1), OPTIONS());
	/* 537 ms */
	end.attr.timeout = 16;
	end.attr.retry_cnt = 0;
	aim_at_us(&end);
	endpoint_start(&end, IBV_QPS_RTS);
	deadline = now_ns() + ack_timeout_ns(&end);
	post_send(&end, IBV_WR_RDMA_WRITE, 4);
	expect_packet(end.attr.sq_psn);

	hold_every_cpu();
	acknowledge(index, ACK);
	in_time = now_ns() < deadline;
	spin_until(now_ns() + ack_timeout_ns(&end));
	/* The doorbell makes the requester check its timer before the port's worker runs. */
	post_send(&end, IBV_WR_RDMA_WRITE, 4);
	release_cpus();
	if (!in_time)
		abandon_attempt();
	return in_time;
}

TEST(an_ack_that_waits_for_the_worker_is_in_time)
{
	repeat_if_late(acknowledges_past_the_worker(0));
	expect_send(&end);
}

TEST(other_packets_that_wait_only_put_the_timeout_off)
{
	repeat_if_late(acknowledges_past_the_worker(WINDOW));
	expect_send_error(&end, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
}

FIXTURE(network)
{
	struct pair pair;
};

FIXTURE_SETUP(network)
{
}

FIXTURE_TEARDOWN_PARENT(network)
{
	run("shcactl fault clear && ip link set veth0 mtu 4200");
	run("exec ip route replace 2001:db8::/64 dev veth0 metric 256");
}

/* Each send has its own part of the buffers, and the atomics between them count. */
TEST_F(network, a_full_window_survives_loss_and_disorder)
{
	const uint32_t count = 200, most = 20 * KIB;
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	uint32_t lengths[count];
	uint64_t random = 1;

	pair_create(&self->pair, OPTIONS(.depth = 2 * count, .size = (count + 1) * most));
	a->attr.timeout = 14;
	pair_start(&self->pair);
	fill_pattern(a->buffer + most, count * most);
	run("exec shcactl fault drop --percent 5 --seed 1");
	run("exec shcactl fault duplicate --percent 3");
	run("exec shcactl fault reorder --percent 5 --delay 20000");

	for (uint32_t i = 0; i < count; i++) {
		struct ibv_sge room = buffer_sge(b, (i + 1) * most, most);
		struct request send;

		lengths[i] = next_random(&random) % most;
		post_recv_list(b, &room, 1);
		request_init(&send, a, IBV_WR_SEND, lengths[i]);
		send.sge.addr += (i + 1) * most;
		post_request(a, &send);
		if (i % 10 == 0)
			post_send(a, IBV_WR_ATOMIC_FETCH_AND_ADD, ATOMIC_SIZE);
	}
	expect_all_sends(a);
	for (uint32_t i = 0; i < count; i++) {
		expect_recv(b, lengths[i]);
		expect_bytes(b->buffer + (i + 1) * most, a->buffer + (i + 1) * most, lengths[i]);
	}
	EXPECT_EQ(count / 10, *(uint64_t *)b->buffer);
	EXPECT_LE(30, rule_hits());
}

/* The kernel lets other threads in after 950 ms, which is far too late. */
static bool polls_in_real_time(struct pair *pair)
{
	struct endpoint *a = &pair->a;
	struct ibv_wc wc;
	uint64_t start;

	pair_restart(pair);
	hold_cpu();
	start = now_ns();
	post_send(a, IBV_WR_RDMA_WRITE, 1);
	while (!poll_completion(a->send_cq, &wc))
		continue;
	start = now_ns() - start;
	release_cpus();
	return wc.status == IBV_WC_SUCCESS && start < 200 * NS_PER_MS;
}

TEST_F(network, a_real_time_poller_holds_up_no_packet)
{
	pair_open(&self->pair, OPTIONS());
	expect_pair_works(&self->pair);
	for (int round = 0; round < 5; round++)
		repeat_if_late(polls_in_real_time(&self->pair));
}

TEST_F(network, a_packet_that_is_too_long_says_so)
{
	struct endpoint *a = &self->pair.a;

	run("exec ip link set veth0 mtu 1500");
	pair_create(&self->pair, OPTIONS());
	a->attr.timeout = 14;
	a->attr.retry_cnt = 1;
	pair_start(&self->pair);
	post_send(a, IBV_WR_RDMA_WRITE, PATH_MTU);
	expect_send_error(a, IBV_WC_RETRY_EXC_ERR, SHCA_SYND_RETRY_EXCEEDED);
	require(strstr(expect_reason(a->hca, SHCA_SYND_LINK_MTU), "MTU of veth0, which is 1500"));
}

TEST_F(network, a_missing_route_says_so)
{
	struct endpoint *a = &self->pair.a;

	pair_open(&self->pair, OPTIONS(.type = IBV_QPT_UC));
	run("exec ip route delete 2001:db8::/64 dev veth0");
	post_send(a, IBV_WR_RDMA_WRITE, 1);
	expect_send(a);
	require(strstr(expect_reason(a->hca, SHCA_SYND_NO_ROUTE),
		       "at 2001:db8::2: there is no route from 2001:db8::1"));
}

TEST_F(network, a_datagram_of_ipv4_can_be_answered)
{
	union ibv_gid ours = ipv4_gid(OUR_ADDRESS), its = ipv4_gid(ITS_ADDRESS);
	struct endpoint *a = &self->pair.a, *b = &self->pair.b;
	struct iphdr *ip;
	struct ibv_wc wc;

	pair_create(&self->pair, OPTIONS(.type = IBV_QPT_UD));
	endpoint_route_globally(a, &its);
	a->attr.ah_attr.grh.sgid_index = find_gid(a->hca, &ours);
	a->attr.ah_attr.grh.traffic_class = 0x68;
	pair_start(&self->pair);
	post_recv(b, PAGE);
	post_send(a, IBV_WR_SEND, 1);
	wc = expect_recv(b, GRH_SIZE + 1);
	ip = (struct iphdr *)(b->buffer + GRH_SIZE) - 1;
	EXPECT_TRUE(ip->saddr == htonl(OUR_ADDRESS) && ip->tos == (0x68 | IPTOS_ECN_ECT0));

	b->ah = ibv_create_ah_from_wc(b->hca->pd, &wc, (struct ibv_grh *)b->buffer, PORT);
	ASSERT_NE(NULL, b->ah);
	post_recv(a, PAGE);
	post_send(b, IBV_WR_SEND, 2);
	expect_recv(a, GRH_SIZE + 2);
}

TEST(devx_reads_the_gid_table)
{
	uint32_t in[DEVX_ST_SZ_DW(query_roce_address_in)] = {};
	uint32_t out[DEVX_ST_SZ_DW(query_roce_address_out)];
	struct hca *hca = shared_hca(0);

	DEVX_SET(query_roce_address_in, in, opcode, MLX5_CMD_OP_QUERY_ROCE_ADDRESS);
	DEVX_SET(query_roce_address_in, in, roce_address_index, hca->gid_index);
	ASSERT_EQ(0, mlx5dv_devx_general_cmd(hca->context, in, sizeof(in), out, sizeof(out)));
	expect_bytes(DEVX_ADDR_OF(query_roce_address_out, out, roce_address), &hca->gid,
		     sizeof(hca->gid));

	DEVX_SET(query_roce_address_in, in, roce_address_index, 255);
	EXPECT_NE(0, mlx5dv_devx_general_cmd(hca->context, in, sizeof(in), out, sizeof(out)));
	expect_reason(hca, SHCA_SYND_CMD_FIELD);
}

TEST(tag_matching_is_unannounced_and_refused)
{
	struct scene *scene = scene_open(0);
	struct ibv_device_attr_ex attr;
	struct command command;
	struct object object;

	ASSERT_EQ(0, ibv_query_device_ex(scene->hca->context, NULL, &attr));
	EXPECT_EQ(0, attr.tm_caps.flags);
	draft_create(&command, &object, scene, MATCHING_XRQ);
	EXPECT_EQ(EOPNOTSUPP, try_command(&command));
	expect_reason(scene->hca, SHCA_SYND_CMD_UNSUPPORTED);
}

TEST(the_udp_source_port_can_change)
{
	connect_to_us(PAGE);
	EXPECT_EQ(EINVAL, mlx5dv_modify_qp_udp_sport(end.qp, 4791));
	ASSERT_EQ(0, mlx5dv_modify_qp_udp_sport(end.qp, 55555));
	post_send(&end, IBV_WR_SEND, 1);
	EXPECT_EQ(55555, be16toh(expect_packet(end.attr.sq_psn).udp.source));
}

TEST_HARNESS_MAIN
