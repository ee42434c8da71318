/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Seeded random input. FUZZ_SEED (default 1) chooses it, and with FUZZ_SECONDS a test goes on
 * for that long in place of its usual count of rounds. Each round has a seed of its own, which
 * a failure names: with that as FUZZ_SEED, the round comes first.
 */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <pthread.h>
#include <stdatomic.h>

#include "base.h"

/* while (next_round(usual)) ... */
bool next_round(unsigned int usual);

/* Each thread has its own sequence. */
void seed_thread(uint64_t seed);
uint64_t random_word(void);
uint32_t below(uint32_t limit);
#define one_in(count)	(!below(count))
#define one_of(array) (*({ typeof(array) *__all = &(array); *__all + below(ARRAY_SIZE(*__all)); }))

/* Offer a key, a number or an address to odd_word(), until the round ends. */
void offer_word(uint32_t word);
/* Small, at the edge of some width, or one that was offered */
uint32_t odd_word(void);

void fill_randomly(void *start, size_t size);
/* Changes one bit, byte or big-endian word. */
void mutate(void *start, size_t size);

/* A thread that mutates memory while the device reads it */
struct scribbler {
	struct {
		void *start;
		size_t size;
	} areas[16];
	unsigned int count;
	/* Called after each change, if it is set */
	void (*then)(void);
	uint64_t seed;
	pthread_t thread;
	atomic_bool stopping;
};

void scribble_on(struct scribbler *scribbler, void *start, size_t size);
void scribbler_start(struct scribbler *scribbler);
void scribbler_stop(struct scribbler *scribbler);

#endif
