// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The adapter that the unit tests run on.
 */
#include "fabric/ib/topology.h"
#include "hca/hca.h"
#include "tests/fixture.h"

/* Offsets in the fixture's memory. The data area comes first, at offset 0. */
#define CQ_OFFSET	FIXTURE_DATA_SIZE
#define RINGS_OFFSET	(CQ_OFFSET + PAGE_SIZE)
#define DBRECS_OFFSET	(RINGS_OFFSET + PAGE_SIZE)
#define MEMORY_SIZE	(DBRECS_OFFSET + PAGE_SIZE)

#define LOG_QUEUE_SIZE	4

/* Registers the kernel memory at @start as a umem, and returns the umem's number. */
u32 shca_fixture_umem(struct kunit *test, void *start, u64 length, bool writable)
{
	struct shca_fixture *f = test->priv;
	size_t i, count = PFN_UP(offset_in_page(start) + length);
	void **list = kunit_kmalloc_array(test, count, sizeof(*list), GFP_KERNEL);
	const struct shca_pages pages = {
		.list = list,
		.offset = offset_in_page(start),
		.length = length,
		.shift = PAGE_SHIFT,
		.writable = writable,
		.allows_write = writable,
	};
	u32 id;

	KUNIT_ASSERT_NOT_NULL(test, list);
	for (i = 0; i < count; i++)
		list[i] = start - pages.offset + i * PAGE_SIZE;
	KUNIT_ASSERT_EQ(test, shca_cmd_create_umem(f->by, &pages, &id), 0);
	return id;
}

static void create_cq(struct kunit *test, struct shca_fixture *f)
{
	const struct shca_queue_mem mem = { CQ_OFFSET, DBRECS_OFFSET, f->umem, f->umem };
	struct shca_cqc cqc = {};

	MLX5_SET(cqc, &cqc, log_cq_size, LOG_QUEUE_SIZE);
	MLX5_SET(cqc, &cqc, c_eqn_or_apu_element, SHCA_FIRST_EQN);
	MLX5_SET(cqc, &cqc, uar_page, f->uar);
	KUNIT_ASSERT_EQ(test, shca_cmd_create_cq(f->by, 0, &cqc, &mem, &f->cqn), 0);
}

static void create_key(struct kunit *test, struct shca_fixture *f)
{
	const struct shca_key_mem mem = { f->umem };
	struct shca_mkc mkc = {};
	u32 index;

	MLX5_SET(mkc, &mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET(mkc, &mkc, pd, f->pdn);
	MLX5_SET64(mkc, &mkc, start_addr, FIXTURE_IOVA);
	MLX5_SET64(mkc, &mkc, len, FIXTURE_DATA_SIZE);
	MLX5_SET(mkc, &mkc, lr, 1);
	MLX5_SET(mkc, &mkc, lw, 1);
	MLX5_SET(mkc, &mkc, rr, 1);
	MLX5_SET(mkc, &mkc, rw, 1);
	MLX5_SET(mkc, &mkc, a, 1);
	KUNIT_ASSERT_EQ(test, 0,
			shca_cmd_write_mkey(f->by, MLX5_CMD_OP_CREATE_MKEY, &mkc, &mem, &index));
	f->key = FIELD_PREP(SHCA_KEY_INDEX, index);
}

/*
 * Creates a QP in RTR and returns its number. The QP expects @psn from the adapter's own LID, and
 * allows all remote access.
 */
u32 shca_fixture_qp(struct kunit *test, u8 qp_type, u8 mtu, u32 psn)
{
	struct shca_fixture *f = test->priv;
	const struct shca_queue_mem mem = { RINGS_OFFSET, DBRECS_OFFSET + 8, f->umem, f->umem };
	struct shca_qpc qpc = {};
	u32 qpn;

	MLX5_SET(qpc, &qpc, st, qp_type);
	MLX5_SET(qpc, &qpc, pd, f->pdn);
	MLX5_SET(qpc, &qpc, uar_page, f->uar);
	MLX5_SET(qpc, &qpc, cqn_snd, f->cqn);
	MLX5_SET(qpc, &qpc, cqn_rcv, f->cqn);
	MLX5_SET(qpc, &qpc, log_rq_size, LOG_QUEUE_SIZE);
	MLX5_SET(qpc, &qpc, log_sq_size, LOG_QUEUE_SIZE);
	MLX5_SET(qpc, &qpc, primary_address_path.vhca_port_num, 1);
	MLX5_SET(qpc, &qpc, primary_address_path.rlid, f->by.hca->ports[0].lid);
	MLX5_SET(qpc, &qpc, rre, 1);
	MLX5_SET(qpc, &qpc, rwe, 1);
	MLX5_SET(qpc, &qpc, rae, 1);
	MLX5_SET(qpc, &qpc, mtu, mtu);
	MLX5_SET(qpc, &qpc, log_msg_max, SHCA_LOG_MAX_MESSAGE);
	MLX5_SET(qpc, &qpc, next_rcv_psn, psn);

	KUNIT_ASSERT_EQ(test, shca_cmd_create_qp(f->by, &qpc, &mem, &qpn), 0);
	KUNIT_ASSERT_EQ(test, 0,
			shca_cmd_modify_qp(f->by, MLX5_CMD_OP_RST2INIT_QP, 0, qpn, 0, &qpc));
	KUNIT_ASSERT_EQ(test, 0,
			shca_cmd_modify_qp(f->by, MLX5_CMD_OP_INIT2RTR_QP, 0, qpn, 0, &qpc));
	return qpn;
}

/* Returns how often the adapter has reported the reason @syndrome. */
unsigned long shca_fixture_count(struct kunit *test, enum shca_syndrome syndrome)
{
	struct shca_fixture *f = test->priv;

	return atomic_long_read(&f->by.hca->log.counts[shca_reason(syndrome) - shca_reasons]);
}

static void note_event(void *listener, const struct mlx5_eqe *eqe)
{
	struct shca_fixture *f = listener;

	f->last_event = eqe->type;
}

/* Returns an adapter without cables, which reaches only its own LIDs, or an error pointer. */
struct shca_hca *shca_fixture_add_adapter(u8 nr_ports)
{
	struct shca_node_attr attr;
	struct shca_node *node;

	shca_node_attr_init(&attr, SHCA_ADAPTER, shca_default_model);
	attr.nr_ports = nr_ports;
	node = shca_node_add(&attr);
	return IS_ERR(node) ? ERR_CAST(node) : shca_hca_create("shca_test", node);
}

void shca_fixture_remove_adapter(struct shca_hca *hca)
{
	struct shca_node *node = hca->node;

	shca_hca_destroy(hca);
	shca_node_remove(node);
}

int shca_fixture_init(struct kunit *test)
{
	struct shca_fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, f);
	/* kmalloc() aligns a power-of-two size naturally, so the memory is page-aligned. */
	f->data = kunit_kzalloc(test, roundup_pow_of_two(MEMORY_SIZE), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, f->data);
	f->cqes = (void *)f->data + CQ_OFFSET;
	f->rings = f->data + RINGS_OFFSET;
	f->dbrecs = (void *)f->data + DBRECS_OFFSET;

	f->by.hca = shca_fixture_add_adapter(1);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, f->by.hca);
	f->by.hca->ports[0].lid = 1;
	shca_hca_listen(f->by.hca, note_event, f);
	test->priv = f;

	KUNIT_ASSERT_EQ(test, shca_cmd_alloc(f->by, MLX5_CMD_OP_CREATE_UCTX, &f->by.uid), 0);
	KUNIT_ASSERT_EQ(test, shca_cmd_alloc(f->by, MLX5_CMD_OP_ALLOC_PD, &f->pdn), 0);
	KUNIT_ASSERT_EQ(test, shca_cmd_alloc(f->by, MLX5_CMD_OP_ALLOC_UAR, &f->uar), 0);
	f->umem = shca_fixture_umem(test, f->data, MEMORY_SIZE, true);
	create_cq(test, f);
	create_key(test, f);
	return 0;
}

static bool destroy_unused(struct shca_hca *hca)
{
	bool progress = false;
	struct shca_obj *obj;
	unsigned long id;
	int type;

	guard(mutex)(&hca->lock);
	for (type = 0; type < SHCA_NUM_OBJ_TYPES; type++) {
		xa_for_each(&hca->tables[type].objects, id, obj) {
			if (!obj->users) {
				shca_obj_destroy(obj);
				progress = true;
			}
		}
	}
	return progress;
}

void shca_fixture_exit(struct kunit *test)
{
	struct shca_fixture *f = test->priv;

	if (!f)
		return;

	while (destroy_unused(f->by.hca))
		;
	shca_fixture_remove_adapter(f->by.hca);
}
