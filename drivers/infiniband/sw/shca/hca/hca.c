// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Creating and destroying adapters, and the functions of bus.h other than the mailbox.
 */
#include <linux/slab.h>
#include <net/addrconf.h>

#include "core/feature.h"
#include "core/uctx.h"
#include "doorbell/clock_map.h"
#include "doorbell/memic_map.h"
#include "doorbell/store.h"
#include "doorbell/uar.h"
#include "eth/eth.h"
#include "eth/nic.h"
#include "fabric/ib/topology.h"
#include "fabric/roce/roce.h"
#include "hca/hca.h"
#include "hca/opcodes.h"
#include "mem/key_history.h"
#include "qp/responder.h"
#include "queue/cq.h"

/* What each CPU counts for an adapter, so that CPUs share no cache line on the data path */
struct adapter_counts {
	u64 stats[SHCA_NUM_STATS];
	u32 ports[SHCA_MAX_PORTS][SHCA_NUM_COUNTERS];
};

/*
 * An adapter, with the parts that struct shca_hca can only point to because of header layering. The
 * node of an InfiniBand adapter belongs to the fabric instead.
 */
struct adapter {
	struct shca_hca hca;
	struct shca_node roce_node;
	struct shca_port roce_port;
	struct shca_counters port_counters[SHCA_MAX_PORTS];
	struct shca_key_history key_history;
	struct adapter_counts __percpu *counts;
};

#define ETHERNET_FEATURES	(BIT(SHCA_FEATURE_RAW_ETHERNET) | BIT(SHCA_FEATURE_PACKET_PACING))

static struct shca_hca *alloc_hca(const char *name, const struct shca_model *model)
{
	struct adapter *adapter = kvzalloc(sizeof(*adapter), GFP_KERNEL);
	struct shca_hca *hca;
	unsigned int type, i;

	if (!adapter)
		return NULL;

	adapter->counts = alloc_percpu(struct adapter_counts);
	adapter->hca.memic = adapter->counts ? shca_memic_pool_create() : NULL;
	if (!adapter->hca.memic) {
		free_percpu(adapter->counts);
		kvfree(adapter);
		return NULL;
	}
	for (i = 0; i < SHCA_MAX_PORTS; i++)
		adapter->port_counters[i].words = adapter->counts->ports[i];

	hca = &adapter->hca;
	hca->stats = adapter->counts->stats;
	hca->missing_features = shca_masked_features | model->missing_features;
	if (!SHCA_EMULATES_MOVES)
		hca->missing_features |= BIT(SHCA_FEATURE_DEVICE_CLOCK) |
					 BIT(SHCA_FEATURE_DEVICE_MEMORY_OPS) |
					 BIT(SHCA_FEATURE_RECORDLESS_DOORBELLS);
	/* With larger pages, a card's clock would share its page with other registers. */
	if (PAGE_SIZE > MLX5_ADAPTER_PAGE_SIZE)
		hca->missing_features |= BIT(SHCA_FEATURE_DEVICE_CLOCK);
	hca->model = model;
	strscpy(hca->log.name, name);
	hca->port_counters = adapter->port_counters;
	hca->key_history = &adapter->key_history;
	spin_lock_init(&hca->key_history->lock);
	mutex_init(&hca->lock);
	xa_init(&hca->low_latency_qps);
	shca_run_queues_init(hca->run_queues);
	for (type = 0; type < SHCA_NUM_OBJ_TYPES; type++)
		shca_table_init(&hca->tables[type], shca_classes[type]);
	hca->tables[SHCA_OBJ_QP].log_max = model->log_max_qp;
	return hca;
}

static void free_hca(struct shca_hca *hca)
{
	struct adapter *adapter = container_of(hca, struct adapter, hca);
	unsigned int type;

	for (type = 0; type < SHCA_NUM_OBJ_TYPES; type++)
		shca_table_destroy(&hca->tables[type]);
	mutex_destroy(&hca->lock);
	shca_memic_pool_put(hca->memic);
	free_percpu(adapter->counts);
	kvfree(adapter);
}

static void use_node(struct shca_hca *hca, struct shca_node *node)
{
	hca->node = node;
	hca->ports = node->ports;
	node->receive = shca_responder_receive;
	node->receive_late = shca_receive_late;
}

/* Starts an InfiniBand adapter on @node, which must stay until the adapter has been destroyed. */
struct shca_hca *shca_hca_create(const char *name, struct shca_node *node)
{
	struct shca_hca *hca = alloc_hca(name, shca_node_model(node));

	if (!hca)
		return ERR_PTR(-ENOMEM);

	hca->missing_features |= ETHERNET_FEATURES;
	use_node(hca, node);
	if (shca_node_attach(node, hca)) {
		free_hca(hca);
		return ERR_PTR(-ENOMEM);
	}
	return hca;
}

static void add_roce_node(struct shca_hca *hca, u64 guid)
{
	struct adapter *adapter = container_of(hca, struct adapter, hca);

	adapter->roce_node = (struct shca_node) {
		.hca = hca,
		.log = &hca->log,
		.ports = &adapter->roce_port,
		.nr_ports = 1,
		.speed = hca->model->speed,
		.guid = guid,
		.system_guid = guid,
		.vendor = SHCA_VENDOR_OUI,
		.device = hca->model->device_id,
	};
	use_node(hca, &adapter->roce_node);
	shca_node_init_ports(hca->node, &shca_roce_link);
}

/* Creates a single-port RoCE adapter on @netdev. The caller must hold @netdev during the call. */
struct shca_hca *shca_hca_create_roce(const char *name, struct net_device *netdev)
{
	struct shca_hca *hca;
	u8 guid[sizeof(u64)];
	int err;

	/*
	 * Derive the GUID from the MAC address, so that it differs from the GUIDs on other
	 * machines, and mark the GUID as locally administered.
	 */
	addrconf_addr_eui48_base(guid, netdev->dev_addr);
	guid[0] |= BIT(1);
	/* No GUID may begin with 0x02; see SHCA_GUID_BASE. */
	if (guid[0] == BIT(1))
		guid[0] = SHCA_GUID_BASE >> 56;
	hca = alloc_hca(name, shca_default_model);
	if (!hca)
		return ERR_PTR(-ENOMEM);

	/* libmlx5 gives its QP for tag list operations a path that is invalid on RoCE. */
	hca->missing_features |= BIT(SHCA_FEATURE_TAG_MATCHING);
	/* The RDMA core refuses an alternate path on RoCE. */
	hca->missing_features |= BIT(SHCA_FEATURE_APM);
	if (!IS_ENABLED(CONFIG_NETFILTER_INGRESS))
		hca->missing_features |= ETHERNET_FEATURES;
	add_roce_node(hca, get_unaligned_be64(guid));
	err = shca_roce_plug(&hca->ports[0], netdev);
	if (!err && shca_has(hca, SHCA_FEATURE_RAW_ETHERNET))
		err = shca_nic_create(hca, netdev, shca_deliver_frames);
	if (err) {
		shca_hca_destroy(hca);
		return ERR_PTR(err);
	}
	return hca;
}

/* Disconnects a RoCE adapter from its network, which frees the UDP port. No QP may remain. */
void shca_hca_unplug(struct shca_hca *hca)
{
	shca_roce_unplug(hca->ports);
}

void shca_hca_destroy(struct shca_hca *hca)
{
	shca_nic_destroy(hca->nic);
	if (shca_is_roce(hca))
		shca_roce_free(&hca->ports[0]);
	else
		shca_node_detach(hca->node);
	free_hca(hca);
}

/*
 * Returns the page that holds descriptor block @block of @kind, or NULL if there is no such page.
 * The page stays valid for as long as the context exists.
 */
struct page *shca_hca_descriptors(struct shca_hca *hca, u16 uid, u32 kind, u32 block)
{
	struct shca_uctx *uctx = xa_load(&hca->tables[SHCA_OBJ_UCTX].objects, uid);

	if (kind >= SHCA_NUM_DESCRIPTOR_KINDS)
		return NULL;
	return xa_load(&uctx->blocks, shca_block_index(kind, block));
}

struct shca_log *shca_hca_log(struct shca_hca *hca)
{
	return &hca->log;
}

const struct shca_model *shca_hca_model(const struct shca_hca *hca)
{
	return hca->model;
}

/*
 * Sets or clears the event handler. The adapter must have no queues, so that only port events can
 * race with the change. Port events are raised under shca_fabric_lock.
 */
void shca_hca_listen(struct shca_hca *hca, shca_event_fn *handler, void *listener)
{
	write_seqlock(&shca_fabric_lock);
	hca->event_handler = handler;
	hca->listener = listener;
	write_sequnlock(&shca_fabric_lock);
}

/*
 * Rings the send doorbell of a kernel QP. It may be called in any context. As with a card's
 * interrupt, the consumer's completion handler can run in a softirq before this call returns.
 */
void shca_hca_kick(struct shca_hca *hca, u32 qpn)
{
	struct shca_qp *qp = shca_obj_get(hca, SHCA_OBJ_QP, qpn);

	if (qp) {
		shca_kernel_qp_ring(qp);
		shca_obj_put(&qp->obj);
	}
}

/* Rings the doorbell that arms a kernel CQ. This only queues work. */
void shca_hca_kick_cq(struct shca_hca *hca, u32 cqn)
{
	struct shca_cq *cq = shca_obj_get(hca, SHCA_OBJ_CQ, cqn);

	if (cq) {
		shca_cq_kick(cq);
		shca_obj_put(&cq->obj);
	}
}

/**
 * shca_hca_map_uar() - map a UAR into user space
 * @hca: the adapter
 * @uid: the calling context
 * @index: the UAR's index
 * @vma: a shared mapping of one page, at a file offset that only this UAR uses
 *
 * Return: 0, -ENOENT if the context has no such UAR, or -ENOMEM if the UAR has too many mappings.
 */
int shca_hca_map_uar(struct shca_hca *hca, u16 uid, u32 index, struct vm_area_struct *vma)
{
	struct shca_uar *uar = shca_obj_get(hca, SHCA_OBJ_UAR, index);
	int err;

	if (!uar)
		return -ENOENT;

	err = uar->base.obj.uid == uid ? shca_uar_map(uar, vma) : -ENOENT;
	shca_obj_put(&uar->base.obj);
	return err;
}

/* Whether programs can map the device clock. As on a card, no capability says so. */
bool shca_hca_has_clock(const struct shca_hca *hca)
{
	return shca_has(hca, SHCA_FEATURE_DEVICE_CLOCK);
}

/* Makes @vma, which is one read-only page, a mapping of the device clock. */
void shca_hca_map_clock(struct vm_area_struct *vma)
{
	shca_clock_map(vma);
}

/**
 * shca_hca_map_memic() - map device memory into user space
 * @hca: the adapter
 * @uid: the calling context
 * @id: the number of the allocation
 * @op: what an access to the mapping does
 * @vma: a shared mapping, at a file offset that follows from @id and @op
 *
 * Return: 0, or -ENOENT if the context has no such memory of the size of @vma.
 */
int shca_hca_map_memic(struct shca_hca *hca, u16 uid, u32 id, enum shca_memic_op op,
		       struct vm_area_struct *vma)
{
	struct shca_memic *memic = shca_obj_get(hca, SHCA_OBJ_MEMIC, id);
	int err = -ENOENT;

	if (!memic)
		return err;

	if (memic->obj.uid == uid &&
	    (op == SHCA_MEMIC_PLAIN || shca_has(hca, SHCA_FEATURE_DEVICE_MEMORY_OPS)))
		err = shca_memic_map(memic, op, vma);
	shca_obj_put(&memic->obj);
	return err;
}
