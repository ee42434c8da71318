/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Q counters: sets of transport counters that QPs share.
 */
#ifndef SHCA_COUNTERS_H
#define SHCA_COUNTERS_H

#include "core/command.h"

/* A counter's ID is the index of its 32-bit word in the QUERY_Q_COUNTER reply. 0 means none. */
#define SHCA_COUNTER(name)	(MLX5_BYTE_OFF(query_q_counter_out, name) / sizeof(u32))

#define SHCA_NUM_COUNTERS	MLX5_ST_SZ_DW(query_q_counter_out)

/**
 * struct shca_counters - a set of Q counters
 * @obj: the device object; unused in the set of a port
 * @words: each CPU's share of each counter
 * @zero: the value that each counter had when it was last cleared; guarded by hca->lock
 */
struct shca_counters {
	struct shca_obj obj;
	u32 __percpu *words;
	u32 zero[SHCA_NUM_COUNTERS];
};

extern const struct shca_class shca_counters_class;

shca_handler_fn shca_alloc_counters;
shca_handler_fn shca_query_counters;
void shca_read_counters(struct shca_counters *counters, bool clear, __be32 *out);
enum shca_syndrome shca_use_counters(struct shca_command *cmd, u8 id,
				     struct shca_counters **counters);

void shca_count_failure(struct shca_counters *counters, enum shca_syndrome syndrome);
void shca_count_send_error(struct shca_counters *counters, enum shca_syndrome syndrome);
void shca_count_recv_error(struct shca_counters *counters, enum shca_syndrome syndrome);

static inline void shca_counters_inc(struct shca_counters *counters, unsigned int counter)
{
	if (counter)
		this_cpu_inc(counters->words[counter]);
}

#endif /* SHCA_COUNTERS_H */
