// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests for the command mailbox and the life cycle of device objects.
 */
#include "hca/opcodes.h"
#include "tests/fixture.h"

#define MAILBOX_SIZE	SZ_1K

/* Runs @opcode on an otherwise zeroed mailbox, and returns the syndrome. */
static u32 run_empty(struct kunit *test, u16 opcode, size_t in_len, size_t out_len)
{
	void *out = kunit_kzalloc(test, out_len, GFP_KERNEL);
	void *in = kunit_kzalloc(test, in_len, GFP_KERNEL);
	struct shca_fixture *f = test->priv;
	u32 syndrome;
	int err;

	KUNIT_ASSERT_TRUE(test, in && out);
	MLX5_SET(shca_in, in, opcode, opcode);
	err = shca_cmd_exec(f->by, NULL, in, in_len, out, out_len);
	syndrome = MLX5_GET(shca_out, out, syndrome);
	KUNIT_EXPECT_EQ(test, !err, !syndrome);
	KUNIT_EXPECT_EQ(test, !err, !MLX5_GET(shca_out, out, status));
	return syndrome;
}

static void rows_are_complete(struct kunit *test)
{
	const struct shca_opcode *op;

	for (op = shca_opcodes; op->name; op++) {
		KUNIT_EXPECT_PTR_EQ_MSG(test, shca_opcode_select(op->opcode, op->op_mod), op, "%s",
					op->name);
		KUNIT_EXPECT_EQ_MSG(test, shca_opcode_find(op->opcode)->op_mod, 0, "%s", op->name);
		KUNIT_EXPECT_GE_MSG(test, op->in_len, MLX5_ST_SZ_BYTES(shca_in), "%s", op->name);
		KUNIT_EXPECT_GE_MSG(test, op->out_len, MLX5_ST_SZ_BYTES(shca_out), "%s", op->name);
		if (op->kind == SHCA_ACCESS)
			KUNIT_EXPECT_NOT_NULL_MSG(test, op->handler, "%s", op->name);
		if (op->kind == SHCA_DESTROY)
			KUNIT_EXPECT_EQ_MSG(test, op->methods, 0, "%s", op->name);
	}
}

static void every_create_has_its_destroy(struct kunit *test)
{
	const struct shca_opcode *op, *destroy_cmd;
	unsigned int for_users = 0;

	for (op = shca_opcodes; op->name; op++) {
		if (op->kind != SHCA_CREATE)
			continue;

		destroy_cmd = shca_opcode_find(op->destroy_cmd);
		KUNIT_ASSERT_NOT_NULL_MSG(test, destroy_cmd, "%s", op->name);
		KUNIT_EXPECT_EQ_MSG(test, destroy_cmd->kind, SHCA_DESTROY, "%s", op->name);
		KUNIT_EXPECT_EQ_MSG(test, destroy_cmd->type, op->type, "%s", op->name);
		KUNIT_EXPECT_LE_MSG(test, destroy_cmd->in_len, sizeof(struct shca_destroy_cmd),
				    "%s", op->name);
		KUNIT_EXPECT_LE_MSG(test, destroy_cmd->out_len, sizeof(struct shca_destroy_cmd),
				    "%s", op->name);
		for_users += op->methods == SHCA_BY_CREATE;
	}
	KUNIT_EXPECT_EQ(test, for_users, 29);
}

static void unknown_opcode_is_refused(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, run_empty(test, MLX5_CMD_OP_INIT_HCA, MAILBOX_SIZE, MAILBOX_SIZE),
			SHCA_SYND_CMD_OPCODE);
}

static void short_mailboxes_are_refused(struct kunit *test)
{
	const struct shca_opcode *op;

	for (op = shca_opcodes; op->name; op++) {
		KUNIT_EXPECT_EQ_MSG(test, run_empty(test, op->opcode, op->in_len - 1, op->out_len),
				    SHCA_SYND_CMD_IN_LENGTH, "%s", op->name);
		KUNIT_EXPECT_EQ_MSG(test, run_empty(test, op->opcode, op->in_len, op->out_len - 1),
				    SHCA_SYND_CMD_OUT_LENGTH, "%s", op->name);
	}
}

static void object_in_use_stays(struct kunit *test)
{
	u32 qpn = shca_fixture_qp(test, MLX5_QP_ST_RC, MLX5_QPC_MTU_1K_BYTES, 0);
	struct shca_fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(f->by, MLX5_CMD_OP_DESTROY_CQ, f->cqn), -EINVAL);
	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(f->by, MLX5_CMD_OP_DEALLOC_PD, f->pdn), -EINVAL);
	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(f->by, MLX5_CMD_OP_DESTROY_UMEM, f->umem), -EINVAL);
	KUNIT_EXPECT_EQ(test, shca_fixture_count(test, SHCA_SYND_CMD_BUSY), 3);

	/* A UAR is the only object that can be destroyed before the queues that use it. */
	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(f->by, MLX5_CMD_OP_DEALLOC_UAR, f->uar), 0);
	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(f->by, MLX5_CMD_OP_DESTROY_QP, qpn), 0);
	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(f->by, MLX5_CMD_OP_DESTROY_CQ, f->cqn), 0);
	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(f->by, MLX5_CMD_OP_DESTROY_CQ, f->cqn), -EINVAL);
}

static void other_context_sees_nothing(struct kunit *test)
{
	u32 qpn = shca_fixture_qp(test, MLX5_QP_ST_RC, MLX5_QPC_MTU_1K_BYTES, 0);
	struct shca_fixture *f = test->priv;
	struct shca_issuer other = { f->by.hca };
	struct shca_qpc qpc;

	KUNIT_ASSERT_EQ(test, shca_cmd_alloc(other, MLX5_CMD_OP_CREATE_UCTX, &other.uid), 0);
	KUNIT_EXPECT_EQ(test, shca_cmd_query_qp(other, qpn, &qpc), -EINVAL);
	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(other, MLX5_CMD_OP_DESTROY_QP, qpn), -EINVAL);
	KUNIT_EXPECT_EQ(test, shca_fixture_count(test, SHCA_SYND_CMD_NO_OBJECT), 2);
	KUNIT_EXPECT_EQ(test, shca_cmd_query_qp(f->by, qpn, &qpc), 0);
}

static const struct bad_cq {
	const char *name;
	u64 ring_offset;
	u64 dbrec_offset;
	u8 log_size;
	bool read_only;
	u8 cqe_sz;
	enum shca_syndrome syndrome;
	int err;
} bad_cqs[] = {
	{ "too large", .log_size = 23, .syndrome = SHCA_SYND_CMD_FIELD, -EINVAL },
	{ "entry size", .cqe_sz = 3, .syndrome = SHCA_SYND_CMD_UNSUPPORTED, -EOPNOTSUPP },
	{ "ring past the end", PAGE_SIZE, .syndrome = SHCA_SYND_CMD_UMEM_RANGE, -EINVAL },
	{ "ring wraps", -64ULL, .log_size = 1, .syndrome = SHCA_SYND_CMD_UMEM_RANGE, -EINVAL },
	{ "ring misaligned", 32, .syndrome = SHCA_SYND_CMD_UMEM_RANGE, -EINVAL },
	{ "record misaligned", 0, 4, .syndrome = SHCA_SYND_CMD_UMEM_RANGE, -EINVAL },
	{ "record past the end", 0, PAGE_SIZE, .syndrome = SHCA_SYND_CMD_UMEM_RANGE, -EINVAL },
	{ "read-only", .read_only = true, .syndrome = SHCA_SYND_CMD_UMEM_READ_ONLY, -EINVAL },
};

KUNIT_ARRAY_PARAM_DESC(bad_cq, bad_cqs, name);

static void refused_create_leaves_nothing(struct kunit *test)
{
	const struct bad_cq *bad = test->param_value;
	struct shca_fixture *f = test->priv;
	u32 cqn, umem = shca_fixture_umem(test, f->data, PAGE_SIZE, !bad->read_only);
	const struct shca_queue_mem mem = { bad->ring_offset, bad->dbrec_offset, umem, umem };
	struct shca_cqc cqc = {};

	MLX5_SET(cqc, &cqc, log_cq_size, bad->log_size);
	MLX5_SET(cqc, &cqc, cqe_sz, bad->cqe_sz);
	MLX5_SET(cqc, &cqc, c_eqn_or_apu_element, SHCA_FIRST_EQN);
	MLX5_SET(cqc, &cqc, uar_page, f->uar);
	KUNIT_EXPECT_EQ(test, shca_cmd_create_cq(f->by, 0, &cqc, &mem, &cqn), bad->err);
	KUNIT_EXPECT_EQ(test, shca_fixture_count(test, bad->syndrome), 1);
	KUNIT_EXPECT_EQ(test, f->by.hca->tables[SHCA_OBJ_CQ].count, 1);
	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(f->by, MLX5_CMD_OP_DESTROY_UMEM, umem), 0);
}

static void full_table_is_refused(struct kunit *test)
{
	struct shca_fixture *f = test->priv;
	struct shca_issuer kernel = { f->by.hca };
	unsigned int count = 1;
	u32 uid;

	while (!shca_cmd_alloc(kernel, MLX5_CMD_OP_CREATE_UCTX, &uid))
		count++;
	KUNIT_EXPECT_EQ(test, count, BIT(shca_classes[SHCA_OBJ_UCTX]->log_max));
	KUNIT_EXPECT_EQ(test, shca_cmd_alloc(kernel, MLX5_CMD_OP_CREATE_UCTX, &uid), -ENOMEM);
	KUNIT_EXPECT_EQ(test, shca_fixture_count(test, SHCA_SYND_CMD_LIMIT), 2);

	KUNIT_EXPECT_EQ(test, shca_cmd_destroy(kernel, MLX5_CMD_OP_DESTROY_UCTX, uid), 0);
	KUNIT_EXPECT_EQ(test, shca_cmd_alloc(kernel, MLX5_CMD_OP_CREATE_UCTX, &uid), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(rows_are_complete),
	KUNIT_CASE(every_create_has_its_destroy),
	KUNIT_CASE(unknown_opcode_is_refused),
	KUNIT_CASE(short_mailboxes_are_refused),
	KUNIT_CASE(object_in_use_stays),
	KUNIT_CASE(other_context_sees_nothing),
	KUNIT_CASE_PARAM(refused_create_leaves_nothing, bad_cq_gen_params),
	KUNIT_CASE_SLOW(full_table_is_refused),
	{}
};

static struct kunit_suite suite = {
	.name = "shca_command",
	.init = shca_fixture_init,
	.exit = shca_fixture_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
