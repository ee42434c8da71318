// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Random native calls, netlink requests and MADs. Each is answered or refused, and
 * afterwards the module still unloads and works.
 */
#include "lib/fuzz.h"
#include "lib/mad.h"
#include "lib/native.h"
#include "lib/netlink.h"
#include "lib/test.h"

#define PER_ROUND	300
#define SWITCH_LID	255

/* Also in the parent, so that the next program finds the adapters whole even after a failure */
FIXTURE(control)
{
};

FIXTURE_SETUP(control)
{
	trace_start();
}

FIXTURE_TEARDOWN_PARENT(control)
{
	reload_module("");
}

static void check_adapters(void *unused)
{
	struct pair pair;

	pair_open(&pair, OPTIONS());
	expect_pair_works(&pair);
}

/* Each native request has a comp_mask and then small numbers, of which the first is often a QPN. */
static int call_natively(struct endpoint *end)
{
	static const size_t sizes[] = {
		sizeof(struct shca_plain_req), sizeof(struct shca_step_req),
		sizeof(struct shca_memory_req),
	};
	const uint32_t handles[] = { end->mr->handle, end->send_cq->handle, odd_word() };
	uint32_t request[16] = { [2] = one_in(4) ? odd_word() : end->qp->qp_num }, response[32];
	enum shca_methods method = SHCA_METHOD_NEGOTIATE + below(8);
	bool answers = method <= SHCA_METHOD_WATCH || method == SHCA_METHOD_POST_MORTEM;

	for (int count = below(3); count; count--)
		request[one_in(8) ? below(ARRAY_SIZE(request)) : 3 + below(4)] =
			one_in(2) ? below(16) : odd_word();
	return shca_call(end->hca->context, method, request,
			 one_in(8) ? below(sizeof(request)) : one_of(sizes),
			 answers ? response : NULL,
			 one_in(8) ? below(sizeof(response)) : sizeof(response),
			 one_in(2) ? &one_of(handles) : NULL);
}

TEST(random_native_calls)
{
	unsigned int accepted = 0, refused = 0;
	struct pair pair;

	while (next_round(4)) {
		pair_open(&pair, OPTIONS());
		watch(&pair.a, SHCA_DESCRIPTOR_QP);
		for (int i = 0; i < PER_ROUND; i++) {
			int result = call_natively(&pair.a);

			ASSERT_LE(result, 0);
			accepted += !result;
			refused += !!result;
			if (i % (PER_ROUND / 8) == 0) {
				post_recv(&pair.b, PAGE);
				post_send(&pair.a, IBV_WR_SEND, PAGE);
			}
		}
		pair_close(&pair);
	}
	EXPECT_TRUE(accepted && refused);
	check_adapters(NULL);
}

static struct netlink_request random_netlink(uint16_t family)
{
	static const char * const names[] = { "shca0", "shca1", "shca2", "CREATE_QP", "%s%n", "" };
	static const uint16_t numbers[] = {
		SHCA_A_DELAY_US, SHCA_A_PORT, SHCA_A_SEQUENCE, SHCA_A_NUMBER, SHCA_A_RULE,
		SHCA_A_OPCODE, SHCA_A_STATUS, SHCA_A_NTH, SHCA_A_SHARE_PPM, SHCA_A_SEED,
	};
	uint8_t command = one_in(2) ? SHCA_NL_ADD_RULE : below(SHCA_NL_GET_FINDINGS + 3);
	uint64_t number = below(SHCA_NUM_FAULT_KINDS + 1);
	struct netlink_request request;
	const char *name = one_of(names);
	bool is_dump;

	/* These take a thousand times as long as the others. */
	if ((command == SHCA_NL_ADD_DEVICE || command == SHCA_NL_DEL_DEVICE) && !one_in(16))
		command = SHCA_NL_DEL_RULE;
	is_dump = command <= SHCA_NL_GET_RULES || command == SHCA_NL_GET_FINDINGS;
	request = begin_netlink(family, command, is_dump != one_in(16) ? NLM_F_DUMP : 0);
	if (command == SHCA_NL_ADD_RULE && (number != SHCA_FAULT_FATAL || one_in(4)))
		put_attribute(&request, SHCA_A_KIND, &number, sizeof(number));
	if (!one_in(4))
		put_attribute(&request, one_in(8) ? SHCA_A_COMMAND : SHCA_A_DEVICE, name,
			      strlen(name) + 1);
	for (int count = below(3); count; count--) {
		number = one_in(8) ? random_word() : odd_word();
		put_attribute(&request, one_in(8) ? below(64) : one_of(numbers), &number,
			      sizeof(number));
	}
	if (one_in(4))
		mutate(&request.generic, request.header.nlmsg_len - NLMSG_HDRLEN);
	return request;
}

TEST_F(control, random_netlink)
{
	const struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
	unsigned int accepted = 0, refused = 0;

	while (next_round(1)) {
		struct netlink_request request;
		uint16_t family;
		int fd = open_netlink(&family);

		ASSERT_EQ(0, setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
		for (int i = 0; i < 4 * PER_ROUND; i++) {
			request = random_netlink(family);
			if (netlink_exchange(fd, &request, NULL))
				refused++;
			else
				accepted++;
		}
		close(fd);
		reload_module("");
		expect_child_passed(start_child(check_adapters, NULL));
	}
	EXPECT_TRUE(accepted && refused);
}

static void put_number(struct netlink_request *request, uint16_t type, uint64_t number)
{
	put_attribute(request, type, &number, sizeof(number));
}

/* The GUIDs and ports are few, so that most requests name something that exists. */
static struct netlink_request random_change(uint16_t family, const uint64_t *guids, size_t count)
{
	static const char * const types[] = { "switch", "switch", "adapter", "router", "%s" };
	static const char * const speeds[] = { "SDR", "FDR10", "EDR", "XDR", "" };
	static const uint16_t numbers[] = {
		SHCA_A_LID, SHCA_A_LMC, SHCA_A_PORT_GUID, SHCA_A_WIDTH, SHCA_A_PACED,
		SHCA_A_RATE_BPS, SHCA_A_LATENCY_NS, SHCA_A_BITS_PER_ERROR, SHCA_A_FLAP_MS,
		SHCA_A_PULLED,
	};
	uint8_t command = one_in(64) ? SHCA_NL_ADD_DEVICE :
			  SHCA_NL_GET_NODES + below(SHCA_NL_SET_SCALE + 1 - SHCA_NL_GET_NODES);
	bool is_dump = command == SHCA_NL_GET_NODES || command == SHCA_NL_GET_CABLES;
	struct netlink_request request = begin_netlink(family, command, is_dump ? NLM_F_DUMP : 0);
	const char *type = one_of(types), *speed = one_of(speeds);

	if (command == SHCA_NL_SET_SCALE) {
		put_number(&request, SHCA_A_SCALE, odd_word());
		return request;
	}
	/* The first GUIDs are those of the adapters that carry traffic, which must stay. */
	put_number(&request, SHCA_A_GUID,
		   guids[command == SHCA_NL_DEL_NODE ? 2 + below(count - 2) : below(count)]);
	if (command == SHCA_NL_ADD_NODE) {
		put_attribute(&request, SHCA_A_NODE_TYPE, type, strlen(type) + 1);
		put_number(&request, SHCA_A_PORTS, one_in(8) ? odd_word() : 2);
	} else if (command != SHCA_NL_DEL_NODE && command != SHCA_NL_ADD_DEVICE) {
		put_number(&request, SHCA_A_PORT, one_in(8) ? odd_word() : 1 + below(2));
	}
	if (command == SHCA_NL_ADD_CABLE) {
		put_number(&request, SHCA_A_PEER_GUID, guids[below(count)]);
		put_number(&request, SHCA_A_PEER_PORT, one_in(8) ? odd_word() : 1 + below(2));
	}
	if (one_in(8))
		put_attribute(&request, SHCA_A_SPEED, speed, strlen(speed) + 1);
	if (command == SHCA_NL_SET_CABLE || one_in(4))
		put_number(&request, one_of(numbers), one_in(2) ? below(2) : odd_word());
	return request;
}

static void change_at_random(void *unused)
{
	uint64_t guids[] = { 0, 0, 0x10, 0x20, 0x30, 0x40 };
	unsigned int accepted = 0;
	struct pair pair;
	uint16_t family;
	int fd = open_netlink(&family);

	pair_open(&pair, OPTIONS(.type = IBV_QPT_UC));
	guids[0] = be64toh(ibv_get_device_guid(pair.a.hca->context->device));
	guids[1] = be64toh(ibv_get_device_guid(pair.b.hca->context->device));
	for (int i = 0; i < 4 * PER_ROUND; i++) {
		struct netlink_request request = random_change(family, guids, ARRAY_SIZE(guids));

		accepted += !netlink_exchange(fd, &request, NULL);
		take_sends(&pair.a);
		if (pair.a.sends_posted == pair.a.sends_done)
			post_send(&pair.a, IBV_WR_RDMA_WRITE, PAGE);
	}
	require(accepted > PER_ROUND && accepted < 4 * PER_ROUND);
}

TEST_F(control, random_topologies)
{
	while (next_round(1)) {
		expect_child_passed(start_child(change_at_random, NULL));
		reload_module("");
		expect_child_passed(start_child(check_adapters, NULL));
	}
}

static union mad random_mad(struct mad_port *port, bool may_set)
{
	static const uint16_t lids[] = { 1, 2, SWITCH_LID };
	bool is_directed = port->class.mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
	uint8_t method = may_set && one_in(2) ? UMAD_METHOD_SET : UMAD_METHOD_GET;
	union mad mad = mad_create(port, method, one_in(8) ? odd_word() : 0x10 + below(0x12),
				   one_in(4) ? odd_word() : below(4));

	port->peer = is_directed ? PERMISSIVE_LID : one_of(lids);
	if (is_directed) {
		mad.smp.hop_cnt = one_in(16) ? odd_word() : below(3);
		mad.smp.initial_path[2] = below(4);
	}
	if (one_in(4))
		fill_randomly(mad.smp.data, sizeof(mad.smp.data));
	for (int count = below(8); count; count--)
		mutate(mad.smp.data, sizeof(mad.smp.data));
	/* Do not mutate the versions, class, method or transaction ID, which the core handles. */
	if (one_in(4))
		mutate(&mad.header.attr_id, MAD_SIZE - offsetof(struct umad_hdr, attr_id));
	if (may_set && one_in(16))
		mad.header.method = below(UMAD_METHOD_RESP_MASK);
	return mad;
}

static void send_mads(struct mad_port *ports, int count, bool may_set)
{
	unsigned int answers = 0;

	for (int i = 0; i < PER_ROUND; i++) {
		struct mad_port *port = &ports[below(count)];
		union mad mad = random_mad(port, may_set);
		struct { struct ib_user_mad header; uint8_t bytes[16 * KIB]; } answer;
		int length = sizeof(answer.bytes);

		/* The core refuses some directed routes itself. */
		mad_try_send(port, &mad, MAD_SIZE, 100);
		while (!umad_poll(port->fd, 1) && umad_recv(port->fd, &answer, &length, 0) >= 0) {
			answers += !umad_status(&answer);
			length = sizeof(answer.bytes);
		}
	}
	require(answers);
}

/* Gets change nothing. Sets may do anything to the subnet, as on a real one. */
static void manage_randomly(void *unused)
{
	struct hca *hca = shared_hca(0);
	struct mad_port ports[] = {
		mad_open(hca, 0, (struct umad_reg_attr) { UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1 }),
		mad_open(hca, 0, (struct umad_reg_attr) { UMAD_CLASS_SUBN_LID_ROUTED, 1 }),
		mad_open(hca, 0, (struct umad_reg_attr) { UMAD_CLASS_PERF_MGMT, 1 }),
		agent_open(hca, 0, 0),
	};

	send_mads(ports, ARRAY_SIZE(ports), false);
	check_adapters(NULL);
	send_mads(ports, ARRAY_SIZE(ports), true);
}

TEST_F(control, random_mads)
{
	while (next_round(1)) {
		expect_child_passed(start_child(manage_randomly, NULL));
		reload_module("");
	}
	expect_child_passed(start_child(check_adapters, NULL));
}

TEST_HARNESS_MAIN
