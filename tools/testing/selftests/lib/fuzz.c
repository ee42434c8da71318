// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <endian.h>
#include <sched.h>

#include "fuzz.h"

static __thread uint64_t state;
static uint32_t offered[64];
static unsigned int offers;

static uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 0) : otherwise;
}

bool next_round(unsigned int usual)
{
	uint64_t seconds = setting("FUZZ_SECONDS", 0), seed = setting("FUZZ_SEED", 1);
	static uint64_t start, rounds;

	if (!rounds)
		start = now_ns();
	if (seconds ? now_ns() - start > seconds * NS_PER_S : rounds == usual) {
		begin_case("after %lu rounds from seed %lu", rounds, seed);
		rounds = 0;
		return false;
	}
	seed += rounds++;
	begin_case("seed %lu", seed);
	seed_thread(seed);
	offers = 0;
	return true;
}

void seed_thread(uint64_t seed)
{
	state = seed;
	state = random_word();
}

uint64_t random_word(void)
{
	return next_random(&state);
}

uint32_t below(uint32_t limit)
{
	return (random_word() >> 32) * limit >> 32;
}

void offer_word(uint32_t word)
{
	require(offers < ARRAY_SIZE(offered));
	offered[offers++] = word;
}

uint32_t odd_word(void)
{
	switch (below(4)) {
	case 0:
		return below(70);
	case 1:
		return (1ULL << below(33)) + below(3) - 1;
	case 2:
		return offers ? offered[below(offers)] : 0;
	default:
		return random_word();
	}
}

void fill_randomly(void *start, size_t size)
{
	for (uint8_t *byte = start; size--; byte++)
		*byte = random_word();
}

void mutate(void *start, size_t size)
{
	uint8_t *byte = start + below(size);
	uint32_t word = htobe32(odd_word());

	if (size >= sizeof(word) && one_in(2))
		memcpy(start + below(size / sizeof(word)) * sizeof(word), &word, sizeof(word));
	else if (one_in(2))
		*byte ^= 1 << below(8);
	else
		*byte = odd_word();
}

void scribble_on(struct scribbler *scribbler, void *start, size_t size)
{
	if (!size)
		return;
	require(scribbler->count < ARRAY_SIZE(scribbler->areas));
	scribbler->areas[scribbler->count].start = start;
	scribbler->areas[scribbler->count++].size = size;
}

/* Most changes are taken back at once, so that two reads of one field can disagree. */
static void *keep_scribbling(void *argument)
{
	struct scribbler *scribbler = argument;

	seed_thread(scribbler->seed);
	while (!scribbler->stopping) {
		typeof(*scribbler->areas) *area = &scribbler->areas[below(scribbler->count)];
		uint32_t *word = (uint32_t *)area->start + below(area->size / sizeof(*word));
		uint32_t before = *word;

		mutate(word, sizeof(*word));
		if (scribbler->then)
			scribbler->then();
		if (!one_in(64))
			__atomic_store_n(word, before, __ATOMIC_SEQ_CST);
		if (one_in(64))
			sched_yield();
	}
	return NULL;
}

void scribbler_start(struct scribbler *scribbler)
{
	scribbler->seed = random_word();
	scribbler->stopping = false;
	require(!pthread_create(&scribbler->thread, NULL, keep_scribbling, scribbler));
}

void scribbler_stop(struct scribbler *scribbler)
{
	scribbler->stopping = true;
	require(!pthread_join(scribbler->thread, NULL));
}
