// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fault rules for packets: dropping a packet, or holding a copy back for a worker to deliver later.
 */
#include <linux/hrtimer.h>
#include <linux/slab.h>

#include "core/object.h"
#include "fabric/packet_fault.h"

/* The administrator's rules may hold this many packets, and so may those of all checks together. */
#define MAX_HELD	1024

/**
 * struct held - a copy of a packet that is held back
 * @entry: in held_packets
 * @from: the port that sent the packet
 * @due: when the packet is to be delivered
 * @user: the user whose check holds the packet, or INVALID_UID for an administrator's rule
 * @awaits_next: if the same QP sends another packet before @due, this packet is delivered right
 *	after that packet
 * @packet: the headers of the packet
 * @owner: a copy of the sending QP's owner, because the QP may be destroyed before @due
 * @span: describes the payload in @bytes
 * @bytes: the payload, or for a READ request the bounce buffer for the response
 */
struct held {
	struct list_head entry;
	struct shca_port *from;
	ktime_t due;
	kuid_t user;
	bool awaits_next;
	struct shca_burst packet;
	struct shca_owner owner;
	struct shca_span span;
	u8 bytes[];
};

/*
 * A leaf lock, which guards the variables below. held_packets is sorted in the order of delivery,
 * and in_delivery is the packet that the worker is delivering.
 */
static DEFINE_SPINLOCK(held_lock);
static LIST_HEAD(held_packets);
static const struct held *in_delivery;
static struct hrtimer timer;

static struct held *take_due(void)
{
	struct held *held;

	spin_lock(&held_lock);
	held = list_first_entry_or_null(&held_packets, struct held, entry);
	if (held && ktime_after(held->due, ktime_get())) {
		hrtimer_start(&timer, held->due, HRTIMER_MODE_ABS);
		held = NULL;
	} else if (held) {
		list_del(&held->entry);
		in_delivery = held;
	}
	spin_unlock(&held_lock);
	return held;
}

/* Delivers one packet per run, so that flush_work() waits for at most two packets. */
static void shca_deliver_held(struct work_struct *work)
{
	struct held *held = take_due();

	if (!held)
		return;

	shca_port_xmit_late(held->from, &held->packet, held->bytes);
	spin_lock(&held_lock);
	in_delivery = NULL;
	spin_unlock(&held_lock);
	kfree(held);
	shca_barriers_advance();
	queue_work(system_dfl_wq, work);
}

static DECLARE_WORK(delivery, shca_deliver_held);

static enum hrtimer_restart shca_held_timer(struct hrtimer *expired)
{
	queue_work(system_dfl_wq, &delivery);
	return HRTIMER_NORESTART;
}

int shca_packet_faults_init(void)
{
	hrtimer_setup(&timer, shca_held_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	return 0;
}

/* All nodes have been unplugged by now, so no packet is held. */
void shca_packet_faults_exit(void)
{
	hrtimer_cancel(&timer);
	cancel_work_sync(&delivery);
}

/*
 * Discards the held packets of @node, which must have stopped sending. When this returns, no held
 * packet refers to @node.
 */
void shca_forget_held_packets(const struct shca_node *node)
{
	struct held *held, *next;

	spin_lock(&held_lock);
	list_for_each_entry_safe(held, next, &held_packets, entry) {
		if (held->from->node == node) {
			list_del(&held->entry);
			kfree(held);
		}
	}
	spin_unlock(&held_lock);
	flush_work(&delivery);
	shca_barriers_advance();
}

/* Returns whether a held packet that was due at or before @by has not been delivered yet. */
bool shca_holds_packets_due(ktime_t by)
{
	const struct held *first;
	bool holds;

	spin_lock(&held_lock);
	first = list_first_entry_or_null(&held_packets, struct held, entry);
	holds = (in_delivery && !ktime_after(in_delivery->due, by)) ||
		(first && !ktime_after(first->due, by));
	spin_unlock(&held_lock);
	return holds;
}

/* Returns the length of the payload, or for a READ request the length of the response. */
static u32 size_of(const struct shca_burst *burst)
{
	return burst->op == SHCA_OP_READ ? burst->dma_length : burst->length;
}

/* Whether another packet may be held for @user. A user gets at most half of what is vacant. */
static bool has_space(kuid_t user)
{
	unsigned int own = 0, all = 0;
	const struct held *held;

	lockdep_assert_held(&held_lock);

	list_for_each_entry(held, &held_packets, entry) {
		own += uid_eq(held->user, user);
		all += uid_valid(held->user);
	}
	return own + (uid_valid(user) ? all : 0) < MAX_HELD;
}

/* Returns a copy of @packet, which the caller must insert before it unlocks, or NULL. */
static struct held *copy(struct shca_port *from, const struct shca_burst *packet, u32 delay_us,
			 kuid_t user)
{
	struct shca_cursor payload = packet->payload;
	struct held *held;

	if (!has_space(user))
		return NULL;
	held = kzalloc(struct_size(held, bytes, size_of(packet)), GFP_NOWAIT | __GFP_NOWARN);
	if (!held)
		return NULL;

	held->from = from;
	held->user = user;
	held->due = ktime_add_us(ktime_get(), delay_us);
	held->packet = *packet;
	held->span = (struct shca_span) { .bytes = held->bytes, .length = packet->length };
	held->packet.payload = (struct shca_cursor) { .span = &held->span };
	shca_copy(&held->span, &payload, false);
	if (packet->sender.owner) {
		held->owner = *packet->sender.owner;
		held->packet.sender.owner = &held->owner;
	}
	return held;
}

/* Inserts @held after all packets that are due at the same time or earlier. */
static void insert(struct held *held)
{
	struct held *before;

	lockdep_assert_held(&held_lock);

	list_for_each_entry_reverse(before, &held_packets, entry)
		if (!ktime_after(before->due, held->due))
			break;
	list_add(&held->entry, &before->entry);
}

/* Holds a copy of @packet back as @effect says. Returns false if there is no space. */
static bool hold(struct shca_port *from, const struct shca_burst *packet,
		 const struct shca_effect *effect)
{
	u32 bit = reciprocal_scale(effect->chance, packet->length * BITS_PER_BYTE);
	struct held *held;

	spin_lock(&held_lock);
	held = copy(from, packet, effect->delay_us, effect->user);
	if (held) {
		if (effect->kind == SHCA_FAULT_CORRUPT)
			held->bytes[bit / BITS_PER_BYTE] ^= BIT(bit % BITS_PER_BYTE);
		held->awaits_next = effect->kind == SHCA_FAULT_REORDER;
		insert(held);
	}
	spin_unlock(&held_lock);

	if (held)
		queue_work(system_dfl_wq, &delivery);
	return held;
}

static bool has_sender_of(const struct held *held, const struct shca_port *from,
			  const struct shca_burst *packet)
{
	return held && held->from == from && held->packet.sender.id == packet->sender.id;
}

/*
 * Keeps a packet for which no rule has fired in order with the held packets of the same QP. The
 * packet must not overtake held packets that are already due, and must precede the held packets
 * that have awaits_next set. Returns whether a copy of the packet has been queued for that reason.
 */
static bool hold_for_order(struct shca_port *from, const struct shca_burst *packet)
{
	struct held *held, *next, *first = NULL;
	ktime_t now = ktime_get();
	kuid_t user = INVALID_UID;
	LIST_HEAD(overtaken);
	bool follows;

	spin_lock(&held_lock);
	follows = has_sender_of(in_delivery, from, packet);
	if (follows)
		user = in_delivery->user;
	list_for_each_entry_safe(held, next, &held_packets, entry) {
		if (!has_sender_of(held, from, packet))
			continue;
		user = held->user;
		if (!ktime_after(held->due, now))
			follows = true;
		else if (held->awaits_next)
			list_move_tail(&held->entry, &overtaken);
	}

	if (follows || !list_empty(&overtaken))
		first = copy(from, packet, 0, user);
	if (first)
		list_add(&first->entry, &overtaken);
	list_for_each_entry_safe(held, next, &overtaken, entry) {
		held->due = first ? first->due : held->due;
		held->awaits_next = !first;
		list_del(&held->entry);
		insert(held);
	}
	spin_unlock(&held_lock);

	if (first)
		queue_work(system_dfl_wq, &delivery);
	return first;
}

static void report(const struct shca_port *from, const struct shca_burst *packet,
		   const struct shca_effect *effect, enum shca_syndrome syndrome, const char *what)
{
	shca_report(from->node->log, &packet->sender, syndrome,
		    "qp 0x%x: fault rule %u %s PSN 0x%x for qp 0x%x at %s", packet->sender.id,
		    effect->rule, what, packet->psn, packet->dest_qpn,
		    shca_destination(&packet->path));
}

/* Returns the check that covers the sender of @burst, or 0. A reply names its QP only by number. */
u32 shca_check_of_sender(const struct shca_port *from, const struct shca_burst *burst)
{
	struct shca_hca *hca = from->node->hca;
	struct shca_obj *qp;
	u32 check;

	if (burst->sender.owner || !shca_is_reply(burst) || !hca)
		return shca_check_of(&burst->sender);

	qp = shca_obj_get(hca, burst->qp_type == SHCA_DC ? SHCA_OBJ_DCT : SHCA_OBJ_QP,
			  burst->sender.id);
	if (!qp)
		return 0;

	check = shca_check_of(&qp->subject);
	shca_obj_put(qp);
	return check;
}

/* Whether an outage keeps a request from leaving its port. A responder checks arrivals itself. */
bool shca_outage_drops(struct shca_port *from, const struct shca_burst *burst)
{
	if (!shca_cuts_off(shca_owner_outages(from->node->log, burst->sender.owner), from->num))
		return false;

	shca_report(from->node->log, &burst->sender, SHCA_SYND_DROPPED,
		    "qp 0x%x: a fault rule has cut off port %u", burst->sender.id, from->num);
	return true;
}

bool __shca_faults_let_pass(struct shca_port *from, const struct shca_burst *burst)
{
	const struct shca_fault_event event = {
		.kinds = SHCA_PACKET_FAULTS & ~(burst->length ? 0 : BIT(SHCA_FAULT_CORRUPT)),
		.log = from->node->log,
		.number = burst->sender.id,
		.check = shca_check_of_sender(from, burst),
	};
	struct shca_effect effect;

	if (shca_outage_drops(from, burst))
		return false;
	/* A burst that is longer than the MTU was built while no rule applied, so it passes. */
	if (!shca_faults_apply(event.check, SHCA_PACKET_FAULTS) ||
	    size_of(burst) > BIT(burst->log_mtu))
		return true;
	if (!shca_fault_find(&event, &effect))
		return !hold_for_order(from, burst);

	if (effect.kind == SHCA_FAULT_DROP)
		report(from, burst, &effect, SHCA_SYND_DROPPED, "drops");
	else if (!hold(from, burst, &effect))
		report(from, burst, &effect, SHCA_SYND_DROPPED, "has no space to hold");
	else if (effect.kind == SHCA_FAULT_CORRUPT)
		report(from, burst, &effect, SHCA_SYND_CORRUPTED, "flips a bit of");
	return effect.kind == SHCA_FAULT_DUPLICATE;
}
