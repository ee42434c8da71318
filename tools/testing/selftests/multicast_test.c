// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Multicast with no subnet manager, when the switch floods every multicast LID.
 */
#include "lib/test.h"

#define LENGTH		101
#define DATAGRAMS	50
#define MLID		0xc001
#define MULTICAST_QPN	0xffffff
#define PERMISSIVE_LID	0xffff

/* Two QPs on each HCA. The first is the one that sends. */
enum { SENDER, NEIGHBOUR, REMOTE, OTHER_REMOTE, MEMBERS };

#define ONLY(member)	(1U << (member))
#define EVERYONE	(ONLY(MEMBERS) - 1)
#define NOBODY		0

static union ibv_gid group_gid(uint32_t number)
{
	return (union ibv_gid) {
		.global = { htobe64(0xff12000000000000), htobe64(number) },
	};
}

/* These two return an errno. */
static int attach(struct endpoint *end, uint32_t group)
{
	union ibv_gid gid = group_gid(group);

	return ibv_attach_mcast(end->qp, &gid, MLID);
}

static int detach(struct endpoint *end, uint32_t group)
{
	union ibv_gid gid = group_gid(group);

	return ibv_detach_mcast(end->qp, &gid, MLID);
}

static void attach_all(struct endpoint *ends, uint32_t group)
{
	for (int i = 0; i < MEMBERS; i++)
		require(!attach(&ends[i], group));
}

static void aim_at_group(struct endpoint *end, uint32_t group, uint16_t lid)
{
	union ibv_gid gid = group_gid(group);

	endpoint_aim_at(end, &(struct address) { .lid = lid, .qpn = MULTICAST_QPN });
	endpoint_route_globally(end, &gid);
	require(!ibv_destroy_ah(end->ah));
	end->ah = ibv_create_ah(end->hca->pd, &end->attr.ah_attr);
	require(end->ah);
}

static void send_to_group(struct endpoint *end, uint32_t group)
{
	struct request request;

	aim_at_group(end, group, MLID);
	/* Send from the end of the buffer, since the sender may receive at its start. */
	request_init(&request, end, IBV_WR_SEND, LENGTH);
	request.sge.addr += end->size - LENGTH;
	fill_pattern(end->buffer + end->size - LENGTH, LENGTH);
	post_request(end, &request);
	expect_send(end);
}

static void expect_copy(struct endpoint *end, const struct endpoint *sender)
{
	struct ibv_wc wc = expect_recv(end, GRH_SIZE + LENGTH);
	struct ibv_grh *grh = (struct ibv_grh *)end->buffer;

	require(wc.wc_flags & IBV_WC_GRH);
	require(wc.src_qp == sender->qp->qp_num);
	require(wc.slid == (sender->hca->is_roce ? 0 : sender->hca->lid));
	expect_bytes(&grh->sgid, &sender->hca->gid, sizeof(grh->sgid));
	expect_bytes(&grh->dgid, &sender->attr.ah_attr.grh.dgid, sizeof(grh->dgid));
	expect_bytes(grh + 1, sender->buffer + sender->size - LENGTH, LENGTH);
}

/* Each QP has a second receive posted, so that a duplicate would be noticed. */
static void expect_delivery(struct endpoint *ends, uint32_t group, unsigned int receivers)
{
	for (int i = 0; i < MEMBERS; i++)
		while (ends[i].recvs_posted - ends[i].recvs_done < 2)
			post_recv(&ends[i], PATH_MTU);
	send_to_group(&ends[SENDER], group);
	for (int i = 0; i < MEMBERS; i++) {
		if (receivers & ONLY(i))
			expect_copy(&ends[i], &ends[SENDER]);
		expect_no_completion(&ends[i]);
	}
}

static void open_member(struct endpoint *end, struct hca *hca)
{
	endpoint_create(end, hca, OPTIONS(.type = IBV_QPT_UD));
	end->attr.ah_attr.dlid = hca->lid;
	endpoint_start(end, IBV_QPS_RTS);
}

FIXTURE(multicast)
{
	struct endpoint ends[MEMBERS];
};

FIXTURE_SETUP(multicast)
{
	for (int i = 0; i < MEMBERS; i++)
		open_member(&self->ends[i], shared_hca(i >= REMOTE));
}

/* An attached QP cannot be destroyed, so the end of the process has to detach it. */
FIXTURE_TEARDOWN(multicast)
{
}

TEST_F(multicast, every_member_gets_one_copy)
{
	attach_all(self->ends, 1);
	expect_delivery(self->ends, 1, EVERYONE);

	begin_case("attached twice");
	attach_all(self->ends, 1);
	expect_delivery(self->ends, 1, EVERYONE);
}

TEST_F(multicast, the_gid_chooses_the_members)
{
	ASSERT_EQ(0, attach(&self->ends[NEIGHBOUR], 1));
	ASSERT_EQ(0, attach(&self->ends[REMOTE], 1));
	ASSERT_EQ(0, attach(&self->ends[REMOTE], 2));
	ASSERT_EQ(0, attach(&self->ends[OTHER_REMOTE], 2));
	expect_delivery(self->ends, 1, ONLY(NEIGHBOUR) | ONLY(REMOTE));
	expect_delivery(self->ends, 2, ONLY(REMOTE) | ONLY(OTHER_REMOTE));
	expect_delivery(self->ends, 3, NOBODY);
}

TEST_F(multicast, detach_ends_delivery)
{
	unsigned int members = EVERYONE;

	attach_all(self->ends, 1);
	for (int i = 0; i < MEMBERS; i++) {
		ASSERT_EQ(0, detach(&self->ends[i], 1));
		ASSERT_EQ(EINVAL, detach(&self->ends[i], 1));
		members &= ~ONLY(i);
		expect_delivery(self->ends, 1, members);
	}
	attach_all(self->ends, 1);
	expect_delivery(self->ends, 1, EVERYONE);
}

/* The core takes these for two attachments, though the QP is in one group. */
TEST_F(multicast, one_gid_under_two_lids)
{
	struct endpoint *end = &self->ends[REMOTE];
	union ibv_gid gid = group_gid(1);

	ASSERT_EQ(0, attach(end, 1));
	ASSERT_EQ(0, ibv_attach_mcast(end->qp, &gid, MLID + 1));
	expect_delivery(self->ends, 1, ONLY(REMOTE));
	ASSERT_EQ(0, ibv_detach_mcast(end->qp, &gid, MLID + 1));
	ASSERT_EQ(0, detach(end, 1));
	expect_delivery(self->ends, 1, NOBODY);
	endpoint_destroy_qp(end);
}

TEST_F(multicast, sender_blocks_its_own)
{
	struct endpoint *sender = &self->ends[SENDER];
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_UD,
		.send_cq = sender->send_cq,
		.recv_cq = sender->recv_cq,
		.cap = sender->cap,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS,
		.pd = sender->hca->pd,
		.create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB,
	};

	endpoint_destroy_qp(sender);
	sender->qp = ibv_create_qp_ex(sender->hca->context, &init);
	ASSERT_NE(NULL, sender->qp);
	endpoint_start(sender, IBV_QPS_RTS);
	attach_all(self->ends, 1);
	expect_delivery(self->ends, 1, EVERYONE & ~ONLY(SENDER));

	for (int i = NEIGHBOUR; i < MEMBERS; i++) {
		begin_case("from member %d", i);
		post_recv(sender, PATH_MTU);
		send_to_group(&self->ends[i], 1);
		expect_copy(sender, &self->ends[i]);
	}
}

TEST_F(multicast, one_members_drop_spares_the_others)
{
	struct endpoint *odd = &self->ends[REMOTE];

	attach_all(self->ends, 1);
	begin_case("no receive");
	post_recv(&self->ends[OTHER_REMOTE], PATH_MTU);
	send_to_group(&self->ends[SENDER], 1);
	expect_copy(&self->ends[OTHER_REMOTE], &self->ends[SENDER]);
	expect_endpoint_reason(odd, SHCA_SYND_RECV_EMPTY);

	begin_case("another Q_Key");
	odd->attr.qkey = QKEY + 1;
	ASSERT_EQ(0, endpoint_try_move(odd, IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_QKEY));
	expect_delivery(self->ends, 1, EVERYONE & ~ONLY(REMOTE));
	expect_endpoint_reason(odd, SHCA_SYND_WRONG_QKEY);
}

TEST_F(multicast, membership_outlasts_a_reset)
{
	struct endpoint *end = &self->ends[REMOTE];

	ASSERT_EQ(0, attach(end, 1));
	endpoint_move(end, IBV_QPS_RESET);
	endpoint_start(end, IBV_QPS_RTS);
	expect_delivery(self->ends, 1, ONLY(REMOTE));
}

/* The switch goes by the LID alone, and this one leads nowhere. */
TEST_F(multicast, other_hcas_get_it_only_from_the_switch)
{
	struct endpoint *sender = &self->ends[SENDER], *remote = &self->ends[REMOTE];

	ASSERT_EQ(0, attach(remote, 1));
	post_recv(remote, PATH_MTU);
	aim_at_group(sender, 1, UNROUTED_LID);
	post_send(sender, IBV_WR_SEND, LENGTH);
	expect_send(sender);
	expect_reason(sender->hca, SHCA_SYND_NO_ROUTE);
	expect_no_completion(remote);
	expect_delivery(self->ends, 1, ONLY(REMOTE));
}

TEST_F(multicast, attached_qp_cannot_be_destroyed)
{
	struct endpoint *end = &self->ends[REMOTE];

	ASSERT_EQ(0, attach(end, 1));
	ASSERT_EQ(EBUSY, ibv_destroy_qp(end->qp));
	expect_delivery(self->ends, 1, ONLY(REMOTE));
	ASSERT_EQ(0, detach(end, 1));
	endpoint_destroy_qp(end);
}

TEST_F(multicast, closing_a_context_detaches)
{
	struct object_counts before = count_objects(shared_hca(1));
	struct hca *hca = hca_open(1);
	struct endpoint gone;

	open_member(&gone, hca);
	ASSERT_EQ(0, attach(&gone, 1));
	attach_all(self->ends, 1);
	hca_close(hca);
	expect_objects(shared_hca(1), &before);
	expect_delivery(self->ends, 1, EVERYONE);
}

TEST_F(multicast, bad_attachments_are_refused)
{
	struct endpoint *end = &self->ends[REMOTE], connected;
	union ibv_gid gid = group_gid(1), zero = {};

	EXPECT_EQ(EINVAL, ibv_attach_mcast(end->qp, &end->hca->gid, MLID));
	EXPECT_EQ(EINVAL, ibv_attach_mcast(end->qp, &zero, MLID));
	EXPECT_EQ(EINVAL, ibv_attach_mcast(end->qp, &gid, end->hca->lid));
	EXPECT_EQ(EINVAL, ibv_attach_mcast(end->qp, &gid, PERMISSIVE_LID));
	endpoint_create(&connected, end->hca, OPTIONS(.type = IBV_QPT_RC));
	EXPECT_EQ(EINVAL, attach(&connected, 1));
	expect_delivery(self->ends, 1, NOBODY);
}

static struct ibv_device_attr limits_of(const struct hca *hca)
{
	struct ibv_device_attr limits;

	require(!ibv_query_device(hca->context, &limits));
	require(limits.max_mcast_grp > 0 && limits.max_mcast_qp_attach > 1);
	require(limits.max_total_mcast_qp_attach >= limits.max_mcast_grp);
	return limits;
}

TEST_F(multicast, as_many_groups_as_reported)
{
	struct endpoint *end = &self->ends[REMOTE];
	int most = limits_of(end->hca).max_mcast_grp;

	for (int group = 0; group < most; group++)
		ASSERT_EQ(0, attach(end, group));
	ASSERT_EQ(ENOMEM, attach(end, most));
	expect_delivery(self->ends, most - 1, ONLY(REMOTE));
	expect_delivery(self->ends, most, NOBODY);

	ASSERT_EQ(0, detach(end, 0));
	ASSERT_EQ(0, attach(end, most));
	expect_delivery(self->ends, most, ONLY(REMOTE));
}

TEST_F(multicast, as_many_members_as_reported)
{
	struct endpoint *sender = &self->ends[SENDER], *extra = &self->ends[REMOTE];
	int most = limits_of(extra->hca).max_mcast_qp_attach;
	struct endpoint *members = calloc(most, sizeof(*members));

	ASSERT_NE(NULL, members);
	for (int i = 0; i < most; i++) {
		open_member(&members[i], extra->hca);
		post_recv(&members[i], PATH_MTU);
		ASSERT_EQ(0, attach(&members[i], 1));
	}
	ASSERT_EQ(ENOMEM, attach(extra, 1));
	send_to_group(sender, 1);
	for (int i = 0; i < most; i++)
		expect_copy(&members[i], sender);
	free(members);
}

/* The first @unicast datagrams go to the member's own address, and the others to its group. */
static void post_and_destroy(int unicast)
{
	struct pair pair;
	struct endpoint *sender = &pair.a, *member = &pair.b;
	struct request sends[DATAGRAMS];
	struct ibv_ah *member_ah;

	pair_open(&pair, OPTIONS(.type = IBV_QPT_UD, .depth = DATAGRAMS));
	require(!attach(member, 1));
	member_ah = ibv_create_ah(sender->hca->pd, &sender->attr.ah_attr);
	require(member_ah);
	aim_at_group(sender, 1, MLID);
	for (int i = 0; i < DATAGRAMS; i++) {
		struct ibv_send_wr *wr = &sends[i].wr;

		post_recv(member, GRH_SIZE + LENGTH);
		request_init(&sends[i], sender, IBV_WR_SEND, LENGTH);
		wr->send_flags = 0;
		wr->next = i + 1 < DATAGRAMS ? &sends[i + 1].wr : NULL;
		if (i < unicast) {
			wr->wr.ud.ah = member_ah;
			wr->wr.ud.remote_qpn = member->qp->qp_num;
		}
	}

	post_request(sender, sends);
	endpoint_destroy_qp(sender);
	for (int i = 0; i < DATAGRAMS; i++)
		expect_recv(member, GRH_SIZE + LENGTH);
	require(!detach(member, 1) && !ibv_destroy_ah(member_ah));
	pair_close(&pair);
}

/*
 * mckey exits right after posting. Unicast datagrams run late, and so do datagrams to a group that
 * are behind one. Each of the latter then takes a whole run of the QP. The first rounds may be so
 * slow that the datagrams have left before the QP is destroyed.
 */
TEST(posted_datagrams_leave_before_their_qp_is_destroyed)
{
	static const struct {
		const char *name;
		int unicast;
	} mixes[] = { { "multicast", 0 }, { "unicast", DATAGRAMS }, { "unicast first", 1 } };

	for_each_case(mixes)
		for (int round = 0; round < 5; round++)
			post_and_destroy(row->unicast);
}

TEST_HARNESS_MAIN
