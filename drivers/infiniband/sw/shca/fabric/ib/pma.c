// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The performance management agent.
 */
#include "fabric/ib/subnet.h"

#define ALL_PORTS		0xff
#define ATTR_RCV_ERROR_DETAILS	cpu_to_be16(0x0015)
#define ATTR_DISCARD_DETAILS	cpu_to_be16(0x0016)
#define SEL_RELAY_ERRORS	cpu_to_be16(0x0020)
#define SEL_XMIT_CONSTRAINTS	cpu_to_be16(0x0080)
#define SEL_RCV_CONSTRAINTS	cpu_to_be16(0x0100)
/* CounterSelect2, which struct ib_pma_portcounters has as reserved1, selects only PortXmitWait. */
#define SEL2_XMIT_WAIT		BIT(0)

/**
 * struct selection - the fields with which every counter attribute begins
 * @reserved: unused
 * @port: PortSelect: a port number, or ALL_PORTS
 * @counters: CounterSelect: the counters that a Set clears
 * @details: in PortRcvErrorDetails and PortXmitDiscardDetails, a counter for each cause
 */
struct selection {
	u8 reserved;
	u8 port;
	__be16 counters;
	__be16 details[];
};

/* Where the two detail attributes have the causes that can occur here */
static const struct detail {
	__be16 attribute;
	u8 index;
	u8 error;
} details[] = {
	{ ATTR_RCV_ERROR_DETAILS, 0, SHCA_RCV_ERRORS },
	{ ATTR_RCV_ERROR_DETAILS, 3, SHCA_DLID_MAPPING_ERRORS },
	{ ATTR_RCV_ERROR_DETAILS, 4, SHCA_VL_MAPPING_ERRORS },
	{ ATTR_RCV_ERROR_DETAILS, 5, SHCA_LOOPING_ERRORS },
	{ ATTR_DISCARD_DETAILS, 0, SHCA_XMIT_DISCARDS },
};

/**
 * struct clearing - the counters that a Set clears
 * @traffic: the CounterSelect bits, for the traffic counters
 * @errors: a bit for each enum shca_port_error
 * @xmit_wait: PortXmitWait
 */
struct clearing {
	__be16 traffic;
	u32 errors;
	bool xmit_wait;
};

/* The counters of one port, or the sums of several */
struct counts {
	u64 traffic[2][SHCA_NUM_TRAFFIC];
	u64 errors[SHCA_NUM_PORT_ERRORS];
	u64 xmit_wait;
};

/*
 * The CounterSelect bits that clear each traffic counter, first for PortCounters and then for
 * PortCountersExtended
 */
static const __be16 clears_traffic[2][2][SHCA_NUM_TRAFFIC] = {
	{
		[SHCA_XMIT] = { IB_PMA_SEL_PORT_XMIT_DATA, IB_PMA_SEL_PORT_XMIT_PACKETS,
				IB_PMA_SEL_PORT_XMIT_PACKETS },
		[SHCA_RCV] = { IB_PMA_SEL_PORT_RCV_DATA, IB_PMA_SEL_PORT_RCV_PACKETS,
			       IB_PMA_SEL_PORT_RCV_PACKETS },
	}, {
		[SHCA_XMIT] = {
			IB_PMA_SELX_PORT_XMIT_DATA,
			IB_PMA_SELX_PORT_XMIT_PACKETS | IB_PMA_SELX_PORT_UNI_XMIT_PACKETS,
			IB_PMA_SELX_PORT_XMIT_PACKETS | IB_PMA_SELX_PORT_MULTI_XMIT_PACKETS },
		[SHCA_RCV] = {
			IB_PMA_SELX_PORT_RCV_DATA,
			IB_PMA_SELX_PORT_RCV_PACKETS | IB_PMA_SELX_PORT_UNI_RCV_PACKETS,
			IB_PMA_SELX_PORT_RCV_PACKETS | IB_PMA_SELX_PORT_MULTI_RCV_PACKETS },
	},
};

static const __be16 clears_error[SHCA_NUM_PORT_ERRORS] = {
	[SHCA_SYMBOL_ERRORS]		= IB_PMA_SEL_SYMBOL_ERROR,
	[SHCA_LINK_RECOVERIES]		= IB_PMA_SEL_LINK_ERROR_RECOVERY,
	[SHCA_LINK_DOWNED]		= IB_PMA_SEL_LINK_DOWNED,
	[SHCA_RCV_ERRORS]		= IB_PMA_SEL_PORT_RCV_ERRORS,
	[SHCA_DLID_MAPPING_ERRORS]	= SEL_RELAY_ERRORS,
	[SHCA_VL_MAPPING_ERRORS]	= SEL_RELAY_ERRORS,
	[SHCA_LOOPING_ERRORS]		= SEL_RELAY_ERRORS,
	[SHCA_XMIT_DISCARDS]		= IB_PMA_SEL_PORT_XMIT_DISCARDS,
	[SHCA_XMIT_CONSTRAINT_ERRORS]	= SEL_XMIT_CONSTRAINTS,
	[SHCA_RCV_CONSTRAINT_ERRORS]	= SEL_RCV_CONSTRAINTS,
	[SHCA_LINK_INTEGRITY_ERRORS]	= IB_PMA_SEL_LOCAL_LINK_INTEGRITY_ERRORS,
	[SHCA_VL15_DROPPED]		= IB_PMA_SEL_PORT_VL15_DROPPED,
};

/* Clears the counters that @clear selects, and then adds the port's counters to @sum. */
static void collect(struct shca_port *port, const struct clearing *clear, bool is_extended,
		    struct counts *sum)
{
	unsigned int dir, i;

	shca_cable_count_idle_errors(port);
	for (dir = SHCA_XMIT; dir <= SHCA_RCV; dir++) {
		for (i = 0; i < SHCA_NUM_TRAFFIC; i++) {
			u64 ever = shca_port_traffic(port, dir, i);

			if (clear->traffic & clears_traffic[is_extended][dir][i])
				port->traffic_zero[dir][i] = ever;
			sum->traffic[dir][i] += ever - port->traffic_zero[dir][i];
		}
	}
	for (i = 0; i < SHCA_NUM_PORT_ERRORS; i++) {
		if (clear->errors & BIT(i))
			atomic_set(&port->errors[i], 0);
		sum->errors[i] += atomic_read(&port->errors[i]);
	}
	if (clear->xmit_wait)
		atomic64_set(&port->xmit_wait, 0);
	sum->xmit_wait += atomic64_read(&port->xmit_wait);
}

static u64 packets(const struct counts *sum, enum shca_direction dir)
{
	return sum->traffic[dir][SHCA_UNICAST_PACKETS] + sum->traffic[dir][SHCA_MULTICAST_PACKETS];
}

/* Counters saturate at their maximum value. */
static u8 to_8(u64 count)
{
	return min_t(u64, count, U8_MAX);
}

static __be16 to_16(u64 count)
{
	return cpu_to_be16(min_t(u64, count, U16_MAX));
}

static __be32 to_32(u64 count)
{
	return cpu_to_be32(min_t(u64, count, U32_MAX));
}

static void write_counters(const struct counts *sum, struct ib_pma_portcounters *out)
{
	const u64 *errors = sum->errors;

	out->symbol_error_counter = to_16(errors[SHCA_SYMBOL_ERRORS]);
	out->link_error_recovery_counter = to_8(errors[SHCA_LINK_RECOVERIES]);
	out->link_downed_counter = to_8(errors[SHCA_LINK_DOWNED]);
	out->port_rcv_errors = to_16(errors[SHCA_RCV_ERRORS]);
	out->port_rcv_switch_relay_errors = to_16(errors[SHCA_DLID_MAPPING_ERRORS] +
						  errors[SHCA_VL_MAPPING_ERRORS] +
						  errors[SHCA_LOOPING_ERRORS]);
	out->port_xmit_discards = to_16(errors[SHCA_XMIT_DISCARDS]);
	out->port_xmit_constraint_errors = to_8(errors[SHCA_XMIT_CONSTRAINT_ERRORS]);
	out->port_rcv_constraint_errors = to_8(errors[SHCA_RCV_CONSTRAINT_ERRORS]);
	out->link_overrun_errors = min_t(u64, errors[SHCA_LINK_INTEGRITY_ERRORS], 0xf) << 4;
	out->vl15_dropped = to_16(errors[SHCA_VL15_DROPPED]);
	out->port_xmit_wait = to_32(sum->xmit_wait);
	out->port_xmit_data = to_32(sum->traffic[SHCA_XMIT][SHCA_WORDS]);
	out->port_rcv_data = to_32(sum->traffic[SHCA_RCV][SHCA_WORDS]);
	out->port_xmit_packets = to_32(packets(sum, SHCA_XMIT));
	out->port_rcv_packets = to_32(packets(sum, SHCA_RCV));
}

static void write_extended(const struct counts *sum, struct ib_pma_portcounters_ext *out)
{
	const u64 *xmit = sum->traffic[SHCA_XMIT], *rcv = sum->traffic[SHCA_RCV];

	out->port_xmit_data = cpu_to_be64(xmit[SHCA_WORDS]);
	out->port_rcv_data = cpu_to_be64(rcv[SHCA_WORDS]);
	out->port_xmit_packets = cpu_to_be64(packets(sum, SHCA_XMIT));
	out->port_rcv_packets = cpu_to_be64(packets(sum, SHCA_RCV));
	out->port_unicast_xmit_packets = cpu_to_be64(xmit[SHCA_UNICAST_PACKETS]);
	out->port_unicast_rcv_packets = cpu_to_be64(rcv[SHCA_UNICAST_PACKETS]);
	out->port_multicast_xmit_packets = cpu_to_be64(xmit[SHCA_MULTICAST_PACKETS]);
	out->port_multicast_rcv_packets = cpu_to_be64(rcv[SHCA_MULTICAST_PACKETS]);
}

static u16 class_port_info(const struct shca_mad_request *request)
{
	struct ib_class_port_info info = {
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH | IB_PMA_CLASS_CAP_XMIT_WAIT,
	};

	if (request->is_set)
		return SHCA_MAD_BAD_ATTRIBUTE;

	ib_set_cpi_resp_time(&info, SHCA_RESPONSE_TIME);
	if (request->port->node->is_switch)
		info.capability_mask |= IB_PMA_CLASS_CAP_ALLPORTSELECT;
	memcpy(request->data, &info, sizeof(info));
	return 0;
}

/* The details share their storage with the totals in PortCounters, so clearing one lowers those. */
static struct clearing to_clear(const struct shca_mad_request *request, __be16 attribute)
{
	const struct ib_pma_portcounters *in = request->data;
	struct clearing clear = {};
	unsigned int i;

	if (!request->is_set)
		return clear;

	for (i = 0; i < ARRAY_SIZE(details); i++)
		if (attribute == details[i].attribute &&
		    be16_to_cpu(in->counter_select) & BIT(details[i].index))
			clear.errors |= BIT(details[i].error);
	if (attribute == IB_PMA_PORT_COUNTERS || attribute == IB_PMA_PORT_COUNTERS_EXT)
		clear.traffic = in->counter_select;
	if (attribute != IB_PMA_PORT_COUNTERS)
		return clear;

	for (i = 0; i < SHCA_NUM_PORT_ERRORS; i++)
		if (in->counter_select & clears_error[i])
			clear.errors |= BIT(i);
	clear.xmit_wait = in->reserved1 & SEL2_XMIT_WAIT;
	return clear;
}

/* Handles a performance management request, and returns the MAD status of the response. */
u16 shca_pma(const struct shca_mad_request *request, __be16 attribute)
{
	const struct shca_node *node = request->port->node;
	struct selection *selection = request->data;
	const struct clearing clear = to_clear(request, attribute);
	unsigned int i, num, first = selection->port, last = first;
	struct counts sum = {};

	lockdep_assert_held(&shca_fabric_lock.lock);

	memset(selection->details, 0, IB_MGMT_DEVICE_DATA - sizeof(*selection));
	if (attribute == IB_PMA_CLASS_PORT_INFO)
		return class_port_info(request);
	if (attribute != IB_PMA_PORT_COUNTERS && attribute != IB_PMA_PORT_COUNTERS_EXT &&
	    attribute != ATTR_RCV_ERROR_DETAILS && attribute != ATTR_DISCARD_DETAILS)
		return SHCA_MAD_BAD_ATTRIBUTE;

	if (first == ALL_PORTS) {
		first = 1;
		last = node->nr_ports;
	} else if (first > node->nr_ports || (!first && !node->is_switch)) {
		return SHCA_MAD_BAD_VALUE;
	}
	for (num = first; num <= last; num++)
		collect(shca_node_port(node, num), &clear, attribute == IB_PMA_PORT_COUNTERS_EXT,
			&sum);

	if (attribute == IB_PMA_PORT_COUNTERS)
		write_counters(&sum, request->data);
	if (attribute == IB_PMA_PORT_COUNTERS_EXT)
		write_extended(&sum, request->data);
	for (i = 0; i < ARRAY_SIZE(details); i++)
		if (attribute == details[i].attribute)
			selection->details[details[i].index] = to_16(sum.errors[details[i].error]);
	return 0;
}
