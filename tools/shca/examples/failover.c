// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * failover [--swap] FROM TO...: raises a remote counter to 100, from the device FROM through the
 * first device TO. When a request fails, the program repeats it through the next device TO.
 *
 * That is a deliberate bug, because a fetch-and-add that has failed may still have been executed.
 * With --swap the program uses compare-and-swap, which is safe to repeat.
 */
#include <stdbool.h>

#include "connection.h"

#define STEPS 100

/* Raises the counter in @far->word from @done to @done + 1, and returns the request's status. */
static enum ibv_wc_status step(struct end *near, struct end *far, uint64_t done, bool swaps)
{
	struct ibv_sge sge = sge_of(near->mr);
	struct ibv_send_wr *refused, wr = {
		.opcode = swaps ? IBV_WR_ATOMIC_CMP_AND_SWP : IBV_WR_ATOMIC_FETCH_AND_ADD,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.atomic = {
			.remote_addr = (uintptr_t)&far->word,
			.compare_add = swaps ? done : 1,
			.swap = done + 1,
			.rkey = far->mr->rkey,
		},
	};

	if (ibv_post_send(near->qp, &wr, &refused))
		errx(EXIT_FAILURE, "cannot post");
	return await_completion(near).status;
}

int main(int argc, char **argv)
{
	bool swaps = argc > 1 && !strcmp(argv[1], "--swap");
	struct end near = {}, far = {};
	int from = 1 + swaps;
	uint64_t done = 0;

	setlinebuf(stdout);
	for (int to = from + 1; to < argc && done < STEPS; to++) {
		enum ibv_wc_status status = IBV_WC_SUCCESS;

		open_connection(&near, argv[from], &far, argv[to]);
		while (done < STEPS && !status) {
			status = step(&near, &far, done, swaps);
			done += !status;
		}

		printf("%s: %s after step %lu\n", argv[to], ibv_wc_status_str(status), done);
		ibv_close_device(near.pd->context);
		ibv_close_device(far.pd->context);
	}

	if (done < STEPS)
		errx(EXIT_FAILURE, "no path is left");
	if (far.word != STEPS)
		errx(EXIT_FAILURE, "the counter is %lu, not %d", far.word, STEPS);
	return EXIT_SUCCESS;
}
