// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Packets in transit on cables that are paced, have a latency or have a bit error rate.
 */
#include <linux/hrtimer.h>
#include <linux/jhash.h>
#include <linux/slab.h>

#include "fabric/ib/subnet.h"
#include "fabric/wire.h"

/**
 * DOC: Modelled cables
 *
 * A cable is *modelled* while it is paced, has a latency or has a bit error rate. A burst that
 * meets such a cable is cut into packets, which are copied and queued. To the transport, the link
 * then looks like RoCE across a network.
 *
 * A paced cable sends one packet at a time in each direction, and the others wait at its port. They
 * take turns by start-time fair queueing, so each *flow* gets an equal share of the bytes. A flow
 * is the packets of one QP.
 *
 * All that happens to queued packets is ordered on one timeline. A worker follows the timeline, and
 * computes each next time from the time at which the last thing was due. A late worker therefore
 * catches up, and a cable keeps its rate on a busy machine.
 *
 * The fabric is lossless, but there are no credits between switches. The senders are slowed down
 * instead: reliable QPs by their congestion windows, and the others by a limit for each port.
 */

/* The QPs of a port wait while it has this many packets queued, or this many unreliable ones. */
#define CONGESTED_PACKETS	4096
#define CONGESTED_UNRELIABLE	256
/*
 * Retransmissions, ACKs and multicast copies do not wait, so beyond these limits packets are lost.
 */
#define MAX_PER_PORT		(2 * CONGESTED_PACKETS)
#define MAX_PACKETS		min(SZ_128K, totalram_pages() / 8)

/* How long the worker runs at a time, and how often it looks at the clock and the barriers */
#define SLICE_NS		(2 * NSEC_PER_MSEC)
#define BATCH			32

/* A tick of PortXmitWait is the time that the cable takes for this many bytes. */
#define BYTES_PER_TICK		4

enum stage {
	STARTING,	/* on the timeline, due to leave its source port */
	WAITING,	/* among the packets that wait at a port */
	SENDING,	/* on the timeline, due to free the cable */
	CROSSING,	/* on the timeline, due to reach the other end */
	FORWARDING,	/* in the worker's hands */
};

/**
 * struct shca_transit - a packet that is queued
 * @node: on the timeline by time, or among a port's waiting packets by start tag
 * @entry: in all_packets
 * @by_flow: in the hash table flows, while the packet is the latest of its flow to wait for @out
 * @from: the port that has sent the packet, or NULL if that port's node has stopped
 * @out: the port whose cable the packet uses, or NULL while it is STARTING
 * @since: when the packet reached @out
 * @end_tag: the start tag of the flow's next packet at @out
 * @size: how many bytes the packet takes on a wire
 * @trainings: the trainings of @out when the packet reached it
 * @in_num: the port at which the packet entered the switch that has @out, or 0
 * @hops: how many switches the packet has passed
 * @stage: an enum stage
 * @packet: the headers
 * @owner: a copy of the sending QP's owner, because the QP may be destroyed first
 * @span: the payload
 */
struct shca_transit {
	struct timerqueue_node node;
	struct list_head entry;
	struct hlist_node by_flow;
	struct shca_port *from;
	struct shca_port *out;
	ktime_t since;
	u64 end_tag;
	u32 size;
	u32 trainings;
	u8 in_num;
	u8 hops;
	u8 stage;
	struct shca_burst packet;
	struct shca_owner owner;
	struct shca_span span;
};

/* Guards the variables below, the packets, and the queue of each port. See core/adapter.h. */
static DEFINE_SPINLOCK(transit_lock);
static struct timerqueue_head timeline;
static LIST_HEAD(all_packets);
static unsigned long nr_packets;
static DEFINE_HASHTABLE(flows, 10);
/* When the packet in the worker's hands was due, or KTIME_MAX */
static ktime_t forwarding_since = KTIME_MAX;
static struct hrtimer timer;

/* Held by the worker, and so guards its bounce buffer and the packet in its hands. */
static DEFINE_MUTEX(delivery_lock);
static void *bounce;

static void shca_transit_deliver(struct work_struct *work);
static DECLARE_WORK(delivery, shca_transit_deliver);
static DECLARE_WORK(long_delivery, shca_transit_deliver);

static void update_is_modelled(struct shca_port *port)
{
	const struct shca_ib_port *ib = shca_ib_port(port);

	/* Packets must not overtake those that are still on the cable. */
	WRITE_ONCE(port->is_modelled,
		   ib->timing.ps_per_byte || ib->timing.latency_ns || ib->bits_per_error ||
		   ib->nr_on_cable);
}

/* Sets how the cable of @port treats the packets that leave by that port. */
void shca_transit_configure(struct shca_port *port, struct shca_timing timing, u64 bits_per_error)
{
	struct shca_ib_port *ib = shca_ib_port(port);

	lockdep_assert_held(&shca_fabric_lock.lock);

	spin_lock(&transit_lock);
	ib->timing = timing;
	WRITE_ONCE(ib->bits_per_error, bits_per_error);
	update_is_modelled(port);
	spin_unlock(&transit_lock);
}

/* Dooms the packets that wait for the cable of @port or are crossing it. Its link is going down. */
void shca_transit_cut(struct shca_port *port)
{
	struct shca_ib_port *ib = shca_ib_port(port);

	spin_lock(&transit_lock);
	ib->trainings++;
	ib->last_arrival = 0;
	spin_unlock(&transit_lock);
}

static bool holds_up_sender(const struct shca_transit *transit)
{
	return transit->from && transit->stage == WAITING &&
	       !shca_is_reliable(transit->packet.qp_type);
}

static void set_stage(struct shca_transit *transit, enum stage stage)
{
	int change = -holds_up_sender(transit);

	transit->stage = stage;
	change += holds_up_sender(transit);
	if (change)
		WRITE_ONCE(shca_ib_port(transit->from)->nr_unreliable,
			   shca_ib_port(transit->from)->nr_unreliable + change);
}

static void schedule_at(struct shca_transit *transit, enum stage stage, ktime_t time)
{
	set_stage(transit, stage);
	transit->node.expires = time;
	timerqueue_add(&timeline, &transit->node);
}

/* A latency that has just been lowered must not reorder packets. */
static void start_crossing(struct shca_transit *transit, ktime_t time)
{
	struct shca_ib_port *ib = shca_ib_port(transit->out);
	ktime_t arrival = ktime_add_ns(time, ib->timing.latency_ns);

	ib->last_arrival = max(ib->last_arrival, arrival);
	schedule_at(transit, CROSSING, ib->last_arrival);
}

static void start_sending(struct shca_transit *transit, ktime_t time)
{
	struct shca_ib_port *ib = shca_ib_port(transit->out);

	ib->is_sending = true;
	ib->start_tag = transit->end_tag - transit->size;
	schedule_at(transit, SENDING,
		    ktime_add_ns(max(time, transit->since),
				 transit->size * ib->timing.ps_per_byte / PSEC_PER_NSEC));
}

/*
 * Counts the time for which @transit has waited for a packet of @size bytes. On hardware, the port
 * that has sent @transit to this switch would have been short of credits meanwhile.
 */
static void count_wait(const struct shca_transit *transit, u32 size)
{
	struct shca_port *out = transit->out, *upstream = NULL;

	if (transit->in_num)
		upstream = rcu_dereference(shca_node_port(out->node, transit->in_num)->peer);
	if (upstream)
		atomic64_add(size / BYTES_PER_TICK, &upstream->xmit_wait);
	atomic64_add(size / BYTES_PER_TICK, &out->xmit_wait);
}

static void finish_sending(struct shca_transit *transit, ktime_t time)
{
	struct shca_ib_port *ib = shca_ib_port(transit->out);
	struct timerqueue_node *first = timerqueue_getnext(&ib->waiting);
	struct shca_transit *next;

	hash_del(&transit->by_flow);
	start_crossing(transit, time);
	ib->is_sending = false;
	if (!first)
		return;

	next = container_of(first, struct shca_transit, node);
	timerqueue_del(&ib->waiting, first);
	if (ktime_before(next->since, time))
		count_wait(next, transit->size);
	start_sending(next, time);
}

static u32 hash_flow(const struct shca_transit *transit)
{
	return jhash_3words(hash32_ptr(transit->out), transit->packet.slid,
			    transit->packet.sender.id, 0);
}

/*
 * Makes @transit the latest packet of its flow, and returns its start tag. A packet starts where
 * the one before it ends, and a flow that was idle starts now.
 */
static u64 join_flow(struct shca_transit *transit)
{
	u64 tag = shca_ib_port(transit->out)->start_tag;
	u32 hash = hash_flow(transit);
	struct shca_transit *last;

	hash_for_each_possible(flows, last, by_flow, hash) {
		if (last->out == transit->out && last->packet.slid == transit->packet.slid &&
		    last->packet.sender.id == transit->packet.sender.id) {
			tag = last->end_tag;
			hash_del(&last->by_flow);
			break;
		}
	}
	hash_add(flows, &transit->by_flow, hash);
	return tag;
}

/* Puts a packet on the cable of @out, or if that is NULL on the timeline, to be sent soon. */
static void enqueue(struct shca_transit *transit, const struct shca_trip *trip,
		    struct shca_port *out, ktime_t time)
{
	struct shca_ib_port *ib;

	lockdep_assert_held(&transit_lock);

	transit->out = out;
	transit->hops = trip->hops;
	if (!out) {
		schedule_at(transit, STARTING, time);
		return;
	}

	ib = shca_ib_port(out);
	transit->trainings = ib->trainings;
	ib->nr_on_cable++;
	update_is_modelled(out);
	if (!ib->timing.ps_per_byte && !ib->is_sending) {
		start_crossing(transit, time);
		return;
	}

	transit->since = time;
	transit->in_num = trip->in ? trip->in->num : 0;
	transit->node.expires = join_flow(transit);
	transit->end_tag = transit->node.expires + transit->size;
	if (ib->is_sending) {
		set_stage(transit, WAITING);
		timerqueue_add(&ib->waiting, &transit->node);
	} else {
		start_sending(transit, time);
	}
}

/* Takes a packet off the timeline or out of its port's queue, and off its cable. */
static void dequeue(struct shca_transit *transit)
{
	struct shca_port *out = transit->out;

	timerqueue_del(transit->stage == WAITING ? &shca_ib_port(out)->waiting : &timeline,
		       &transit->node);
	hash_del(&transit->by_flow);
	if (transit->stage == SENDING)
		shca_ib_port(out)->is_sending = false;
	set_stage(transit, FORWARDING);
	if (out) {
		shca_ib_port(out)->nr_on_cable--;
		update_is_modelled(out);
	}
}

static void disown(struct shca_transit *transit)
{
	struct shca_ib_port *ib = transit->from ? shca_ib_port(transit->from) : NULL;

	if (!ib)
		return;

	WRITE_ONCE(ib->nr_unreliable, ib->nr_unreliable - holds_up_sender(transit));
	WRITE_ONCE(ib->nr_sent, ib->nr_sent - 1);
	transit->from = NULL;
}

static void free_packet(struct shca_transit *transit)
{
	if (transit)
		kfree(transit->span.bytes);
	kfree(transit);
}

static void destroy(struct shca_transit *transit)
{
	lockdep_assert_held(&transit_lock);

	disown(transit);
	list_del(&transit->entry);
	nr_packets--;
	free_packet(transit);
}

/* Makes the worker run when the first packet on the timeline is due. */
static void wake_worker(void)
{
	struct timerqueue_node *first = timerqueue_getnext(&timeline);

	lockdep_assert_held(&transit_lock);

	if (first && ktime_after(first->expires, ktime_get()))
		hrtimer_start(&timer, first->expires, HRTIMER_MODE_ABS);
	else if (first && !work_pending(&long_delivery))
		queue_work(shca_link_wq, &delivery);
}

/* Returns a copy of packet @index of the burst, or NULL. */
static struct shca_transit *copy_packet(const struct shca_trip *trip, u32 index)
{
	struct shca_transit *transit = kzalloc(sizeof(*transit), GFP_NOWAIT | __GFP_NOWARN);
	struct shca_burst *packet;

	if (!transit)
		return NULL;

	packet = &transit->packet;
	shca_wire_cut(trip->burst, index, packet);
	transit->span.length = packet->length;
	transit->span.bytes = kmalloc(packet->length, GFP_NOWAIT | __GFP_NOWARN);
	if (!transit->span.bytes) {
		kfree(transit);
		return NULL;
	}

	if (packet->length)
		shca_copy(&transit->span, &packet->payload, false);
	packet->payload = (struct shca_cursor) { .span = &transit->span };
	packet->was_queued = true;
	if (packet->sender.owner) {
		transit->owner = *packet->sender.owner;
		packet->sender.owner = &transit->owner;
	}
	transit->from = trip->from;
	transit->size = shca_wire_size(packet);
	transit->stage = FORWARDING;
	timerqueue_init(&transit->node);
	return transit;
}

static bool queue_copy(const struct shca_trip *trip, u32 index, struct shca_port *out)
{
	struct shca_transit *transit = copy_packet(trip, index);
	struct shca_ib_port *source = shca_ib_port(trip->from);
	const struct timerqueue_node *first;

	spin_lock(&transit_lock);
	if (!transit || source->nr_sent >= MAX_PER_PORT || nr_packets >= MAX_PACKETS) {
		spin_unlock(&transit_lock);
		free_packet(transit);
		return false;
	}

	list_add(&transit->entry, &all_packets);
	nr_packets++;
	WRITE_ONCE(source->nr_sent, source->nr_sent + 1);
	first = timerqueue_getnext(&timeline);
	enqueue(transit, trip, out, trip->time ?: ktime_get());
	/* A worker that is running sets the timer itself. */
	if (timerqueue_getnext(&timeline) != first && forwarding_since == KTIME_MAX)
		wake_worker();
	spin_unlock(&transit_lock);
	return true;
}

/**
 * shca_transit_queue() - queue a burst
 * @trip: the burst
 * @out: the port whose cable the burst crosses next, or NULL if the burst has yet to start
 *
 * Return: SHCA_QUEUED. A packet for which there is no space is lost, as it could be on a cable.
 */
enum shca_xmit_result shca_transit_queue(struct shca_trip *trip, struct shca_port *out)
{
	const struct shca_burst *burst = trip->burst;
	u32 i;

	if (trip->queued) {
		spin_lock(&transit_lock);
		enqueue(trip->queued, trip, out, trip->time);
		spin_unlock(&transit_lock);
		trip->queued = NULL;
		return SHCA_QUEUED;
	}

	for (i = 0; i < shca_packets(burst->length, burst->log_mtu); i++) {
		if (queue_copy(trip, i, out))
			continue;

		shca_port_count(out && out->num ? out : trip->from, SHCA_XMIT_DISCARDS);
		shca_report(trip->log, &burst->sender, SHCA_SYND_LINK_OVERRUN,
			    "qp 0x%x at LID %u: the cables have no space for more packets",
			    burst->dest_qpn, burst->path.dlid);
		break;
	}
	return SHCA_QUEUED;
}

/* Carries a packet on until it arrives, is lost or meets another modelled cable. */
static void forward(struct shca_transit *transit, ktime_t time)
__must_hold(&transit_lock)
{
	struct shca_trip trip = {
		.burst = &transit->packet,
		.from = transit->from,
		.queued = transit,
		.time = time,
		.size = transit->size,
		.hops = transit->hops,
	};
	struct shca_port *out = transit->out;
	bool is_lost = out && transit->trainings != shca_ib_port(out)->trainings;

	if (trip.from) {
		trip.log = trip.from->node->log;
		forwarding_since = time;
		spin_unlock(&transit_lock);
		if (is_lost)
			shca_trip_lose(&trip, out);
		else
			shca_trip_resume(&trip, out, bounce);
		spin_lock(&transit_lock);
		forwarding_since = KTIME_MAX;
	}
	if (transit->stage == FORWARDING)
		destroy(transit);
}

/* Handles some of what is due, and returns whether more may be left. */
static bool run_batch(void)
{
	ktime_t now = 0;
	unsigned int i;

	guard(mutex)(&delivery_lock);
	guard(rcu)();

	spin_lock(&transit_lock);
	for (i = 0; i < BATCH && !need_resched(); i++) {
		struct timerqueue_node *first = timerqueue_getnext(&timeline);
		struct shca_transit *transit;

		if (first && ktime_after(first->expires, now))
			now = ktime_get();
		if (!first || ktime_after(first->expires, now)) {
			if (first)
				hrtimer_start(&timer, first->expires, HRTIMER_MODE_ABS);
			spin_unlock(&transit_lock);
			return false;
		}

		transit = container_of(first, struct shca_transit, node);
		if (transit->stage == SENDING) {
			timerqueue_del(&timeline, first);
			finish_sending(transit, first->expires);
		} else {
			dequeue(transit);
			forward(transit, first->expires);
		}
	}
	spin_unlock(&transit_lock);
	return true;
}

static void shca_transit_deliver(struct work_struct *work)
{
	ktime_t end = ktime_add_ns(ktime_get(), SLICE_NS);
	bool has_more;

	do {
		has_more = run_batch();
		shca_barriers_advance();
		cond_resched();
	} while (has_more && ktime_before(ktime_get(), end));

	if (has_more)
		queue_work(shca_link_long_wq, &long_delivery);
}

static enum hrtimer_restart shca_transit_timer(struct hrtimer *expired)
{
	if (!work_pending(&long_delivery))
		queue_work(shca_link_wq, &delivery);
	return HRTIMER_NORESTART;
}

/*
 * Discards the packets that are on the cables of @node, and dooms those that it has sent. No new
 * packets may be reaching the node or leaving it.
 */
void shca_transit_forget(const struct shca_node *node)
{
	struct shca_transit *transit, *next;

	scoped_guard(mutex, &delivery_lock) {
		spin_lock(&transit_lock);
		list_for_each_entry_safe(transit, next, &all_packets, entry) {
			if (transit->out && transit->out->node == node) {
				dequeue(transit);
				destroy(transit);
			} else if (transit->from && transit->from->node == node) {
				disown(transit);
			}
		}
		spin_unlock(&transit_lock);
	}
	shca_barriers_advance();
}

bool shca_transit_is_congested(const struct shca_port *port, enum shca_qp_type qp_type)
{
	const struct shca_ib_port *ib = shca_ib_port(port);

	return READ_ONCE(ib->nr_sent) >= CONGESTED_PACKETS ||
	       (!shca_is_reliable(qp_type) && READ_ONCE(ib->nr_unreliable) >= CONGESTED_UNRELIABLE);
}

/* Returns whether the worker has yet to finish something that was due at or before @time. */
bool shca_transit_is_behind(ktime_t time)
{
	const struct timerqueue_node *first;
	bool is_behind;

	spin_lock(&transit_lock);
	first = timerqueue_getnext(&timeline);
	is_behind = !ktime_after(min(forwarding_since, first ? first->expires : KTIME_MAX), time);
	spin_unlock(&transit_lock);
	return is_behind;
}

int shca_transit_init(void)
{
	timerqueue_init_head(&timeline);
	hrtimer_setup(&timer, shca_transit_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	bounce = kvmalloc(SHCA_MAX_BURST, GFP_KERNEL);
	return bounce ? 0 : -ENOMEM;
}

/* All nodes have been removed, so the only packets left are doomed ones that never started. */
void shca_transit_exit(void)
{
	struct shca_transit *transit, *next;

	scoped_guard(mutex, &delivery_lock) {
		spin_lock(&transit_lock);
		list_for_each_entry_safe(transit, next, &all_packets, entry) {
			dequeue(transit);
			destroy(transit);
		}
		spin_unlock(&transit_lock);
	}
	hrtimer_cancel(&timer);
	cancel_work_sync(&delivery);
	cancel_work_sync(&long_delivery);
	kvfree(bounce);
}
