// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Cables: plugging them, training their links, and the ways in which they can be bad.
 */
#include <linux/bitfield.h>
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "fabric/ib/subnet.h"

/* A flapping link is down for one part in this many of each interval. */
#define FLAP_PARTS		10
#define MAX_SCALED_LATENCY_NS	(10ULL * NSEC_PER_SEC)
#define LOCAL_PHY_ERRORS	GENMASK(7, 4)

/**
 * struct shca_cable - a cable, guarded by shca_fabric_lock
 * @ends: the two ports
 * @attr: how the cable behaves
 * @entry: in the list of all cables, which only changes to the topology use
 * @flapping: the work that takes the link down and up again
 * @counted_at: the time up to which the symbol errors of the idle link have been counted
 * @is_flapped: @flapping has taken the link down
 */
struct shca_cable {
	struct shca_port *ends[2];
	struct shca_cable_attr attr;
	struct list_head entry;
	struct delayed_work flapping;
	ktime_t counted_at;
	bool is_flapped;
};

static LIST_HEAD(cables);
static u32 scale = 1;

static u8 lanes_of(u8 widths)
{
	return ib_width_enum_to_int(shca_widest(widths));
}

/* Returns the cable's data rate in bits per second. The common scale slows only a paced cable. */
static u64 rate_of(const struct shca_cable *cable)
{
	const struct shca_port *port = cable->ends[0];
	u64 rate = shca_data_rate(lanes_of(port->widths.active), __fls(port->speeds.active));

	if (!cable->attr.is_paced)
		return rate;
	return max(min_not_zero(rate, cable->attr.rate_bps) / scale, SHCA_MIN_RATE_BPS);
}

/* Tells the data path how the cable behaves. */
static void apply(const struct shca_cable *cable)
{
	const struct shca_timing timing = {
		.ps_per_byte = cable->attr.is_paced ?
			       DIV_ROUND_CLOSEST(BITS_PER_BYTE * PSEC_PER_SEC, rate_of(cable)) : 0,
		.latency_ns = min(cable->attr.latency_ns * scale, MAX_SCALED_LATENCY_NS),
	};

	lockdep_assert_held(&shca_fabric_lock.lock);

	shca_transit_configure(cable->ends[0], timing, cable->attr.bits_per_error);
	shca_transit_configure(cable->ends[1], timing, cable->attr.bits_per_error);
}

/*
 * Brings the symbol errors of a port up to date. A link sends symbols while it is idle too, so a
 * bad cable shows in the counters without any traffic.
 */
void shca_cable_count_idle_errors(struct shca_port *port)
{
	struct shca_cable *cable = port->link == &shca_ib_link ? shca_ib_port(port)->cable : NULL;
	ktime_t now = ktime_get();
	u64 errors;
	int i;

	lockdep_assert_held(&shca_fabric_lock.lock);

	if (!cable)
		return;
	if (!cable->attr.bits_per_error || port->state == IB_PORT_DOWN) {
		cable->counted_at = now;
		return;
	}

	errors = rate_of(cable) / MSEC_PER_SEC * ktime_ms_delta(now, cable->counted_at) /
		 cable->attr.bits_per_error;
	if (!errors)
		return;

	cable->counted_at = now;
	for (i = 0; i < ARRAY_SIZE(cable->ends); i++) {
		atomic_t *counter = &cable->ends[i]->errors[SHCA_SYMBOL_ERRORS];

		atomic_set(counter, min_t(u64, atomic_read(counter) + errors, U16_MAX));
	}
}

static bool has_power(const struct shca_port *port)
{
	return shca_port_is_enabled(port) && !shca_to_ib_node(port->node)->is_off;
}

/* Chooses the best width and speed that the cable and both ports allow, if there are any. */
static bool negotiate(struct shca_cable *cable)
{
	struct shca_port *a = cable->ends[0], *b = cable->ends[1];
	u8 widths = a->widths.enabled & b->widths.enabled & shca_widths_up_to(cable->attr.lanes);
	u16 speeds = a->speeds.enabled & b->speeds.enabled & GENMASK(cable->attr.speed, 0);

	if (!widths || !speeds)
		return false;

	a->widths.active = shca_widest(widths);
	b->widths.active = a->widths.active;
	a->speeds.active = BIT(__fls(speeds));
	b->speeds.active = a->speeds.active;
	apply(cable);
	return true;
}

static void restart(struct shca_port *port, bool is_up, bool activates)
{
	if (port->node->is_switch && (is_up || port->state != IB_PORT_DOWN))
		shca_switch_link_changed(shca_to_switch(port->node));
	shca_transit_cut(port);
	shca_port_restart(port, is_up, activates);
}

/* Takes the link of @port down, and brings it up again if it can. */
void shca_cable_train(struct shca_port *port)
{
	struct shca_cable *cable = shca_ib_port(port)->cable;
	struct shca_port *a, *b;
	bool is_up, activates;

	lockdep_assert_held(&shca_fabric_lock.lock);

	if (!cable) {
		restart(port, false, false);
		return;
	}

	a = cable->ends[0];
	b = cable->ends[1];
	shca_cable_count_idle_errors(port);
	is_up = has_power(a) && has_power(b) && !cable->attr.is_pulled && !cable->is_flapped &&
		negotiate(cable);
	activates = shca_preset_link(a, b) || shca_preset_link(b, a);
	restart(a, is_up, activates);
	restart(b, is_up, activates);
}

static void flap_later(struct shca_cable *cable)
{
	u32 down_ms = cable->attr.flap_ms / FLAP_PARTS;

	queue_delayed_work(system_dfl_wq, &cable->flapping,
			   msecs_to_jiffies(cable->is_flapped ? down_ms :
								cable->attr.flap_ms - down_ms));
}

static void shca_cable_flap(struct work_struct *work)
{
	struct shca_cable *cable = container_of(work, struct shca_cable, flapping.work);

	write_seqlock(&shca_fabric_lock);
	cable->is_flapped = !cable->is_flapped;
	shca_cable_train(cable->ends[0]);
	flap_later(cable);
	write_sequnlock(&shca_fabric_lock);
}

/*
 * Sets the port at the other end, whose transmit counters become the receive counters of @port.
 * What @port has received so far stays in its counters.
 */
static void set_peer(struct shca_port *port, struct shca_cable *cable, struct shca_port *peer)
{
	unsigned int i;

	for (i = 0; i < SHCA_NUM_TRAFFIC; i++)
		port->traffic_zero[SHCA_RCV][i] -= shca_port_traffic(port, SHCA_RCV, i);
	port->traffic[SHCA_RCV] = peer ? peer->traffic[SHCA_XMIT] : NULL;
	for (i = 0; i < SHCA_NUM_TRAFFIC; i++)
		port->traffic_zero[SHCA_RCV][i] += shca_port_traffic(port, SHCA_RCV, i);

	shca_ib_port(port)->cable = cable;
	rcu_assign_pointer(port->peer, peer);
}

static u8 highest_speed(const struct shca_port *a, const struct shca_port *b)
{
	return min(a->node->speed, b->node->speed);
}

/* An adapter decides the speed of its cable. Between switches, their models do. */
static u8 usual_speed(const struct shca_port *a, const struct shca_port *b)
{
	u8 of_a = shca_node_model(a->node)->speed, of_b = shca_node_model(b->node)->speed;

	if (a->node->is_switch == b->node->is_switch)
		return min3(of_a, of_b, highest_speed(a, b));
	return min(a->node->is_switch ? of_b : of_a, highest_speed(a, b));
}

/**
 * shca_cable_add() - connect two ports
 * @a: one port
 * @b: the other port
 * @lanes: the most lanes that the ports will support
 * @speed: the highest enum shca_speed that the ports will support, or -1 for their usual speed
 *
 * Return: 0, -EBUSY if a port has a cable, -ERANGE if a node lacks @speed, or -ENOMEM.
 */
int shca_cable_add(struct shca_port *a, struct shca_port *b, u8 lanes, int speed)
{
	struct shca_cable *cable;
	int i;

	if (a == b || rcu_access_pointer(a->peer) || rcu_access_pointer(b->peer))
		return -EBUSY;
	if (speed > highest_speed(a, b))
		return -ERANGE;

	cable = kzalloc(sizeof(*cable), GFP_KERNEL);
	if (!cable)
		return -ENOMEM;

	cable->ends[0] = a;
	cable->ends[1] = b;
	cable->attr.lanes = lanes;
	cable->attr.speed = speed < 0 ? usual_speed(a, b) : speed;
	INIT_DELAYED_WORK(&cable->flapping, shca_cable_flap);
	list_add_tail(&cable->entry, &cables);

	write_seqlock(&shca_fabric_lock);
	for (i = 0; i < ARRAY_SIZE(cable->ends); i++) {
		struct shca_port *port = cable->ends[i];

		shca_port_support(port, lanes, cable->attr.speed);
		WRITE_ONCE(port->nr_vls, min(shca_port_vl_cap(a), shca_port_vl_cap(b)));
		set_peer(port, cable, cable->ends[!i]);
	}
	shca_cable_train(a);
	write_sequnlock(&shca_fabric_lock);
	return 0;
}

/* Removes the cable of @port, if it has one. */
void shca_cable_remove(struct shca_port *port)
{
	struct shca_cable *cable = shca_ib_port(port)->cable;
	int i;

	if (!cable)
		return;

	cancel_delayed_work_sync(&cable->flapping);
	write_seqlock(&shca_fabric_lock);
	shca_cable_count_idle_errors(port);
	for (i = 0; i < ARRAY_SIZE(cable->ends); i++) {
		set_peer(cable->ends[i], NULL, NULL);
		shca_transit_configure(cable->ends[i], (struct shca_timing) {}, 0);
		shca_cable_train(cable->ends[i]);
	}
	write_sequnlock(&shca_fabric_lock);
	list_del(&cable->entry);
	kfree(cable);
}

/* Fills in @status and returns true, if @port has a cable. */
bool shca_cable_query(struct shca_port *port, struct shca_cable_status *status)
{
	const struct shca_cable *cable = shca_ib_port(port)->cable;
	const struct shca_port *peer;
	unsigned int i;

	if (!cable)
		return false;

	peer = cable->ends[cable->ends[0] == port];
	read_seqlock_excl(&shca_fabric_lock);
	shca_cable_count_idle_errors(port);
	*status = (struct shca_cable_status) {
		.attr = cable->attr,
		.guid = port->node->guid,
		.port_guid = be64_to_cpu(shca_end_port(port)->guids[0]),
		.peer_guid = peer->node->guid,
		.xmit_bytes = sizeof(u32) * (shca_port_traffic(port, SHCA_XMIT, SHCA_WORDS) -
					     port->traffic_zero[SHCA_XMIT][SHCA_WORDS]),
		.xmit_wait = atomic64_read(&port->xmit_wait),
		.scale = scale,
		.lid = shca_end_port(port)->lid,
		.port = port->num,
		.peer_port = peer->num,
		.state = shca_port_state_name(port->state),
		.supported_lanes = lanes_of(port->widths.supported),
		.supported_speed = __fls(port->speeds.supported),
		.highest_speed = highest_speed(port, peer),
		.active_lanes = lanes_of(port->widths.active),
		.active_speed = __fls(port->speeds.active),
	};
	for (i = 0; i < SHCA_MKEY_VIOLATIONS; i++)
		status->errors += atomic_read(&port->errors[i]);
	read_sequnlock_excl(&shca_fabric_lock);
	return true;
}

/* A cable that has become better than its ports brings better ports with it. */
static void change_modes(struct shca_port *port, const struct shca_cable_attr *attr)
{
	u8 lanes = lanes_of(port->widths.supported), speed = __fls(port->speeds.supported);

	if (attr->lanes > lanes || attr->speed > speed)
		shca_port_support(port, max(attr->lanes, lanes), max(attr->speed, speed));
	else if (port->state != IB_PORT_DOWN && (attr->lanes < lanes_of(port->widths.active) ||
						 attr->speed < __fls(port->speeds.active)))
		shca_port_count(port, SHCA_LINK_RECOVERIES);
}

/* Changes the cable of @port. Both nodes must support the speed in @attr. Returns 0 or -ENOMEM. */
int shca_cable_modify(struct shca_port *port, const struct shca_cable_attr *attr)
{
	struct shca_cable *cable = shca_ib_port(port)->cable;
	bool has_new_modes = attr->lanes != cable->attr.lanes || attr->speed != cable->attr.speed;
	bool has_new_flap = attr->flap_ms != cable->attr.flap_ms, trains;

	if ((attr->is_paced || attr->latency_ns || attr->bits_per_error) && shca_nodes_may_queue())
		return -ENOMEM;
	if (has_new_flap)
		cancel_delayed_work_sync(&cable->flapping);

	write_seqlock(&shca_fabric_lock);
	shca_cable_count_idle_errors(port);
	trains = has_new_modes || attr->is_pulled != cable->attr.is_pulled ||
		 (has_new_flap && cable->is_flapped);
	if (has_new_modes) {
		change_modes(cable->ends[0], attr);
		change_modes(cable->ends[1], attr);
	}
	cable->attr = *attr;
	cable->counted_at = ktime_get();
	if (has_new_flap) {
		cable->is_flapped = false;
		if (attr->flap_ms)
			flap_later(cable);
	}
	apply(cable);
	if (trains)
		shca_cable_train(port);
	write_sequnlock(&shca_fabric_lock);
	return 0;
}

/* Divides the rates of all paced cables by @factor, and multiplies all latencies by it. */
void shca_cables_scale(u32 factor)
{
	struct shca_cable *cable;

	write_seqlock(&shca_fabric_lock);
	scale = factor;
	write_sequnlock(&shca_fabric_lock);

	list_for_each_entry(cable, &cables, entry) {
		write_seqlock(&shca_fabric_lock);
		apply(cable);
		write_sequnlock(&shca_fabric_lock);
		cond_resched();
	}
}

/* A port reports a lack of link integrity when bad packets outnumber good ones by its threshold. */
static void note_bad_packet(struct shca_port *in)
{
	/* A subnet manager may be changing the threshold, and either value will do. */
	u8 thresholds = data_race(in->info.localphyerrors_overrunerrors);
	atomic_t *bad_packets = &shca_ib_port(in)->bad_packets;

	shca_port_count(in, SHCA_SYMBOL_ERRORS);
	shca_port_count(in, SHCA_RCV_ERRORS);
	if (atomic_inc_return(bad_packets) <= FIELD_GET(LOCAL_PHY_ERRORS, thresholds))
		return;

	atomic_set(bad_packets, 0);
	shca_port_count(in, SHCA_LINK_INTEGRITY_ERRORS);
	shca_port_raise_trap(in, SHCA_TRAP_LINK_INTEGRITY);
}

/*
 * Decides whether a bit error hits a packet between @out and @in. The CRC then makes @in drop it.
 */
bool shca_cable_damages(const struct shca_trip *trip, struct shca_port *out, struct shca_port *in)
{
	u64 bits_per_error = READ_ONCE(shca_ib_port(out)->bits_per_error);
	const struct shca_burst *packet = trip->burst;

	if (!bits_per_error ||
	    mul_u64_u64_shr(get_random_u64(), bits_per_error, 64) >= trip->size * BITS_PER_BYTE) {
		atomic_dec_if_positive(&shca_ib_port(in)->bad_packets);
		return false;
	}

	note_bad_packet(in);
	shca_report(trip->log, &packet->sender, SHCA_SYND_BIT_ERROR,
		    "qp 0x%x at LID %u: the cable at port %u of %s has damaged a packet",
		    packet->dest_qpn, packet->path.dlid, out->num, shca_node_name(out->node));
	return true;
}
