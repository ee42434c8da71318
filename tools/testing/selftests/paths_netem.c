// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Many QPs on a RoCE path that is slow, long, marking or lossy. netem shapes both directions.
 */
#include "lib/cpu.h"
#include "lib/native.h"
#include "lib/test.h"

#define MOST_QPS	256
#define OUTSTANDING	4
#define DURATION_NS	(3000 * NS_PER_MS)
/* With this queue, netem drops nothing. */
#define LOSSLESS	"limit 1000000 "

static struct pair pairs[MOST_QPS];

FIXTURE(path)
{
};

FIXTURE_VARIANT(path)
{
	const char *netem;
	enum ibv_wr_opcode opcode;
	int qps;
	uint32_t length;
	/* A counter of the requester's port that must grow, or NULL */
	const char *counter;
	bool is_busy;
	/* netem treats a batch as one packet, so without batches it strikes more often. */
	bool has_no_batches;
};

FIXTURE_VARIANT_ADD(path, fast_writes) { LOSSLESS "rate 1gbit", IBV_WR_RDMA_WRITE, 64, MIB };
FIXTURE_VARIANT_ADD(path, slow_writes) { LOSSLESS "rate 100mbit", IBV_WR_RDMA_WRITE, 256, BURST };
FIXTURE_VARIANT_ADD(path, slow_reads) { LOSSLESS "rate 100mbit", IBV_WR_RDMA_READ, 16, MIB };
FIXTURE_VARIANT_ADD(path, long_reads) { LOSSLESS "delay 10ms", IBV_WR_RDMA_READ, 1, MIB };
FIXTURE_VARIANT_ADD(path, busy_reads) { LOSSLESS, IBV_WR_RDMA_READ, 256, BURST, .is_busy = true };
FIXTURE_VARIANT_ADD(path, marked_writes) {
	LOSSLESS "loss 2% ecn", IBV_WR_RDMA_WRITE, 4, MIB, "rp_cnp_handled", .has_no_batches = true
};

FIXTURE_VARIANT_ADD(path, marked_reads) {
	LOSSLESS "loss 2% ecn", IBV_WR_RDMA_READ, 4, MIB, "np_cnp_sent", .has_no_batches = true
};

FIXTURE_VARIANT_ADD(path, lossy_writes) {
	LOSSLESS "loss 0.5%", IBV_WR_RDMA_WRITE, 4, MIB, "packet_seq_err", .has_no_batches = true
};

FIXTURE_VARIANT_ADD(path, lossy_reads) {
	LOSSLESS "loss 0.5%", IBV_WR_RDMA_READ, 4, MIB, "implied_nak_seq_err",
	.has_no_batches = true
};

FIXTURE_VARIANT_ADD(path, lossy_write_batches) {
	LOSSLESS "loss 3%", IBV_WR_RDMA_WRITE, 4, MIB, "packet_seq_err"
};

FIXTURE_VARIANT_ADD(path, lossy_read_batches) {
	LOSSLESS "loss 3%", IBV_WR_RDMA_READ, 4, MIB, "implied_nak_seq_err"
};

static void set_offload(const char *state)
{
	run("exec ethtool -K veth0 tx-udp-segmentation %s", state);
	run("exec ip netns exec far ethtool -K veth1 tx-udp-segmentation %s", state);
}

FIXTURE_SETUP(path)
{
	set_offload(variant->has_no_batches ? "off" : "on");
}

FIXTURE_TEARDOWN_PARENT(path)
{
	run("tc qdisc del dev veth0 root && tc -n far qdisc del dev veth1 root");
	set_offload("on");
}

static void *spin(void *unused)
{
	spin_until(UINT64_MAX);
	return NULL;
}

/* Keeps every QP busy for a time. */
static void transfer_on_all(int qps, enum ibv_wr_opcode opcode, uint32_t length)
{
	uint64_t end_ns = now_ns() + DURATION_NS;
	struct pair *pair;

	while (now_ns() < end_ns) {
		for (pair = pairs; pair < pairs + qps; pair++) {
			take_sends(&pair->a);
			while (pair->a.sends_posted - pair->a.sends_done < OUTSTANDING)
				post_send(&pair->a, opcode, length);
		}
		sleep_until(now_ns() + 2 * NS_PER_MS);
	}
	for (pair = pairs; pair < pairs + qps; pair++)
		expect_all_sends(&pair->a);
}

TEST_F(path, no_qp_fails)
{
	uint64_t count = 0;
	struct pair *pair;
	pthread_t thread;

	for (pair = pairs; pair < pairs + variant->qps; pair++) {
		pair_create(pair, OPTIONS(.size = variant->length));
		pair->a.attr.timeout = 14;
		pair->a.attr.retry_cnt = 7;
		pair_start(pair);
		fill_pattern((variant->opcode == IBV_WR_RDMA_READ ? pair->b : pair->a).buffer,
			     variant->length);
	}
	run("exec tc qdisc add dev veth0 root netem %s", variant->netem);
	run("exec tc -n far qdisc add dev veth1 root netem %s", variant->netem);
	for (int i = 0; variant->is_busy && i < 2 * cpu_count(); i++)
		ASSERT_EQ(0, pthread_create(&thread, NULL, spin, NULL));
	if (variant->counter)
		count = port_counter(pairs->a.hca, variant->counter);

	transfer_on_all(variant->qps, variant->opcode, variant->length);
	for (pair = pairs; pair < pairs + variant->qps; pair++)
		expect_bytes(pair->a.buffer, pair->b.buffer, variant->length);
	if (variant->counter)
		EXPECT_LT(count, port_counter(pairs->a.hca, variant->counter));
}

TEST_HARNESS_MAIN
