// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for integrity MRs. The QP writes to the MR, and so plays the wire.
 */
#include <linux/crc-t10dif.h>
#include <linux/t10-pi.h>

#include "tests/consumer.h"

#define BLOCK		512
#define BLOCKS		3
#define STEP		(BLOCK + sizeof(struct t10_pi_tuple))
#define FIRST_LBA	1000
#define APP_TAG		0x5678
/* The data lies in two pieces, which meet inside a block. */
#define CUT		700
#define HEAD_AT		(2 * PAGE_SIZE + 8)
#define TAIL_AT		PAGE_SIZE
#define FIELDS_AT	(3 * PAGE_SIZE)

static const struct ib_sig_domain protected = {
	.sig_type = IB_SIG_TYPE_T10_DIF,
	.sig.dif = { IB_T10DIF_CRC, BLOCK, .app_tag = APP_TAG, .ref_tag = FIRST_LBA,
		     .ref_remap = true, .app_escape = true },
};

static struct t10_pi_tuple *field_on_wire(const struct consumer *c, unsigned int block)
{
	return (void *)c->buffer + block * STEP + BLOCK;
}

static int post_registration(struct consumer *c)
{
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR_INTEGRITY, .mr = c->mr, .key = c->mr->rkey,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
	};

	return ib_post_send(c->qp, &wr.wr, NULL);
}

/* Registers the MR, and puts blocks with correct fields at the start of the buffer. */
static void prepare(struct kunit *test, bool keeps_fields)
{
	struct consumer *c = test->priv;
	struct scatterlist sg[3];
	unsigned int i;

	sg_init_table(sg, 3);
	sg_set_buf(&sg[0], c->buffer + HEAD_AT, CUT);
	sg_set_buf(&sg[1], c->buffer + TAIL_AT, BLOCKS * BLOCK - CUT);
	sg_set_buf(&sg[2], c->buffer + FIELDS_AT, BLOCKS * (STEP - BLOCK));
	ib_dma_map_sg(&c->dev->ibdev, sg, 3, DMA_BIDIRECTIONAL);
	KUNIT_ASSERT_EQ(test, 0, ib_map_mr_sg_pi(c->mr, sg, 2, NULL, &sg[2], keeps_fields, NULL,
						 PAGE_SIZE));
	c->mr->sig_attrs->check_mask = U8_MAX;
	c->mr->sig_attrs->mem = keeps_fields ? protected : (struct ib_sig_domain) {};
	c->mr->sig_attrs->wire = protected;
	ib_update_fast_reg_key(c->mr, ib_inc_rkey(c->mr->rkey));
	KUNIT_ASSERT_EQ(test, post_registration(c), 0);
	KUNIT_EXPECT_EQ(test, shca_consumer_expect(test, IB_WC_SUCCESS).opcode, IB_WC_REG_MR);

	get_random_bytes(c->buffer, BLOCKS * STEP);
	for (i = 0; i < BLOCKS; i++)
		*field_on_wire(c, i) = (struct t10_pi_tuple) {
			cpu_to_be16(crc_t10dif(c->buffer + i * STEP, BLOCK)), cpu_to_be16(APP_TAG),
			cpu_to_be32(FIRST_LBA + i)
		};
}

/* Writes the blocks to the MR and invalidates it. Returns the MR's status. */
static struct ib_mr_status transfer(struct kunit *test)
{
	struct consumer *c = test->priv;
	struct ib_rdma_wr write = { .wr.opcode = IB_WR_RDMA_WRITE, .rkey = c->mr->rkey };
	struct ib_send_wr end = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = c->mr->rkey };
	struct ib_mr_status status;

	shca_consumer_post(test, &write.wr, 0, BLOCKS * STEP);
	shca_consumer_expect(test, IB_WC_SUCCESS);
	shca_consumer_post(test, &end, 0, 0);
	shca_consumer_expect(test, IB_WC_SUCCESS);
	KUNIT_ASSERT_EQ(test, ib_check_mr_status(c->mr, IB_MR_CHECK_SIG_STATUS, &status), 0);
	return status;
}

static void fields_are_stripped_or_kept(struct kunit *test)
{
	struct consumer *c = test->priv;
	struct t10_pi_tuple *fields = (void *)c->buffer + FIELDS_AT;
	int keeps;

	for (keeps = false; keeps <= true; keeps++) {
		prepare(test, keeps);
		KUNIT_EXPECT_EQ(test, transfer(test).fail_status, 0);
		KUNIT_EXPECT_MEMEQ(test, c->buffer + HEAD_AT, c->buffer, BLOCK);
		KUNIT_EXPECT_MEMEQ(test, c->buffer + TAIL_AT + 2 * BLOCK - CUT,
				   c->buffer + 2 * STEP, BLOCK);
		KUNIT_EXPECT_EQ(test, keeps,
				!memcmp(&fields[2], field_on_wire(c, 2), sizeof(*fields)));
	}
}

static void each_kind_of_damage_is_reported(struct kunit *test)
{
	static const u16 places[] = {
		[IB_SIG_BAD_GUARD] = 17, [IB_SIG_BAD_APPTAG] = BLOCK + 2,
		[IB_SIG_BAD_REFTAG] = BLOCK + 7,
	};
	struct consumer *c = test->priv;
	struct ib_mr_status status;
	int type;

	for (type = 0; type < ARRAY_SIZE(places); type++) {
		prepare(test, true);
		c->buffer[STEP + places[type]] ^= 1;
		status = transfer(test);
		KUNIT_ASSERT_EQ(test, status.fail_status, IB_MR_CHECK_SIG_STATUS);
		KUNIT_EXPECT_EQ(test, status.sig_err.err_type, type);
		KUNIT_EXPECT_EQ(test, status.sig_err.sig_err_offset, STEP);
		KUNIT_EXPECT_EQ(test, status.sig_err.key, c->mr->lkey);
		KUNIT_EXPECT_NE(test, status.sig_err.expected, status.sig_err.actual);
	}

	/* A disk has such a field in each block that has never been written. */
	prepare(test, true);
	memset(field_on_wire(c, 1), 0xff, STEP - BLOCK);
	KUNIT_EXPECT_EQ(test, transfer(test).fail_status, 0);
}

static void status_must_be_checked_before_reuse(struct kunit *test)
{
	prepare(test, false);
	KUNIT_EXPECT_EQ(test, post_registration(test->priv), -EINVAL);
}

static int init(struct kunit *test)
{
	struct consumer *c;
	struct ib_mr *mr;

	shca_consumer_init_with(test, IB_QP_CREATE_INTEGRITY_EN);
	c = test->priv;
	mr = made(test, ib_alloc_mr_integrity(c->pd, 2, 1));
	ib_dereg_mr(c->mr);
	c->mr = mr;
	return 0;
}

static struct kunit_case cases[] = {
	KUNIT_CASE(fields_are_stripped_or_kept),
	KUNIT_CASE(each_kind_of_damage_is_reported),
	KUNIT_CASE(status_must_be_checked_before_reuse),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_integrity",
	.init = init,
	.exit = shca_consumer_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
