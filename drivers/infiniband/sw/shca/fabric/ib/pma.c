// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The performance management agent.
 */
#include "fabric/ib/agent.h"

#define ALL_PORTS		0xff
#define ATTR_RCV_ERROR_DETAILS	cpu_to_be16(0x0015)
#define ATTR_DISCARD_DETAILS	cpu_to_be16(0x0016)
#define SEL_RELAY_ERRORS	cpu_to_be16(0x0020)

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

#define DETAIL_INACTIVE_PORT	0
#define DETAIL_UNMAPPED_DLID	3

/* The counters of one port, or the sums of several */
struct counts {
	u64 traffic[2][SHCA_NUM_TRAFFIC];
	u64 errors[SHCA_NUM_PORT_ERRORS];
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
	[SHCA_LINK_DOWNED]	= IB_PMA_SEL_LINK_DOWNED,
	[SHCA_XMIT_DISCARDS]	= IB_PMA_SEL_PORT_XMIT_DISCARDS,
	[SHCA_RELAY_ERRORS]	= SEL_RELAY_ERRORS,
	[SHCA_VL15_DROPPED]	= IB_PMA_SEL_PORT_VL15_DROPPED,
};

/* Clears the counters that @clear selects, and then adds the port's counters to @sum. */
static void collect(struct shca_port *port, __be16 clear, bool is_extended, struct counts *sum)
{
	unsigned int dir, i;

	for (dir = SHCA_XMIT; dir <= SHCA_RCV; dir++) {
		for (i = 0; i < SHCA_NUM_TRAFFIC; i++) {
			u64 ever = shca_port_traffic(port, dir, i);

			if (clear & clears_traffic[is_extended][dir][i])
				port->traffic_zero[dir][i] = ever;
			sum->traffic[dir][i] += ever - port->traffic_zero[dir][i];
		}
	}
	for (i = 0; i < SHCA_NUM_PORT_ERRORS; i++) {
		if (!is_extended && clear & clears_error[i])
			atomic_set(&port->errors[i], 0);
		sum->errors[i] += atomic_read(&port->errors[i]);
	}
}

static u64 packets(const struct counts *sum, enum shca_direction dir)
{
	return sum->traffic[dir][SHCA_UNICAST_PACKETS] + sum->traffic[dir][SHCA_MULTICAST_PACKETS];
}

/* Counters saturate at their maximum value. */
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
	out->link_downed_counter = min_t(u64, sum->errors[SHCA_LINK_DOWNED], U8_MAX);
	out->port_rcv_switch_relay_errors = to_16(sum->errors[SHCA_RELAY_ERRORS]);
	out->port_xmit_discards = to_16(sum->errors[SHCA_XMIT_DISCARDS]);
	out->vl15_dropped = to_16(sum->errors[SHCA_VL15_DROPPED]);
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
		.capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH | IB_PMA_CLASS_CAP_ALLPORTSELECT,
	};

	if (request->is_set)
		return SHCA_MAD_BAD_ATTRIBUTE;

	ib_set_cpi_resp_time(&info, SHCA_RESPONSE_TIME);
	memcpy(request->data, &info, sizeof(info));
	return 0;
}

/*
 * Returns the CounterSelect bits that a Set clears. Each of the two detail attributes counts only
 * one cause, so clearing that cause clears the corresponding total in PortCounters.
 */
static __be16 to_clear(const struct selection *selection, __be16 attribute)
{
	u16 counters = be16_to_cpu(selection->counters);

	if (attribute == ATTR_RCV_ERROR_DETAILS)
		return counters & BIT(DETAIL_UNMAPPED_DLID) ? SEL_RELAY_ERRORS : 0;
	if (attribute == ATTR_DISCARD_DETAILS)
		return counters & BIT(DETAIL_INACTIVE_PORT) ? IB_PMA_SEL_PORT_XMIT_DISCARDS : 0;
	return selection->counters;
}

/* Handles a performance management request, and returns the MAD status of the response. */
u16 shca_pma(const struct shca_mad_request *request, __be16 attribute)
{
	const struct shca_node *node = request->port->node;
	struct selection *selection = request->data;
	unsigned int num, first = selection->port, last = first;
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
		collect(shca_node_port(node, num),
			request->is_set ? to_clear(selection, attribute) : 0,
			attribute == IB_PMA_PORT_COUNTERS_EXT, &sum);

	if (attribute == IB_PMA_PORT_COUNTERS)
		write_counters(&sum, request->data);
	else if (attribute == IB_PMA_PORT_COUNTERS_EXT)
		write_extended(&sum, request->data);
	else if (attribute == ATTR_RCV_ERROR_DETAILS)
		selection->details[DETAIL_UNMAPPED_DLID] = to_16(sum.errors[SHCA_RELAY_ERRORS]);
	else
		selection->details[DETAIL_INACTIVE_PORT] = to_16(sum.errors[SHCA_XMIT_DISCARDS]);
	return 0;
}
