// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program with a deliberate bug, for shcactl check: its cache of registrations knows a buffer
 * only by its address, and so keeps an MR whose memory has been freed. The second WRITE succeeds,
 * and sends the first message again. With the argument "fixed", freeing a buffer empties the cache.
 */
#include <sys/mman.h>

#include "connection.h"

int main(int argc, char **argv)
{
	int is_fixed = argc > 1 && !strcmp(argv[1], "fixed");
	struct end near = {}, far = {};
	struct ibv_send_wr wr, *refused;
	struct ibv_mr *cached = NULL;
	uint64_t *buffer = NULL;
	struct ibv_sge sge;

	open_connection(&near, "shca0", &far, "shca1");
	for (uint64_t message = 1; message <= 2; message++) {
		/* Like most allocators, this reuses the address that was freed last. */
		buffer = mmap(buffer, sizeof(*buffer), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		made(buffer == MAP_FAILED ? NULL : buffer, "a buffer");
		*buffer = message;
		if (!cached || cached->addr != buffer)
			cached = made(ibv_reg_mr(near.pd, buffer, sizeof(*buffer), 0), "a region");

		sge = sge_of(cached);
		wr = wr_of(IBV_WR_RDMA_WRITE, &sge, &far);
		if (ibv_post_send(near.qp, &wr, &refused))
			errx(EXIT_FAILURE, "cannot post");
		await_completion(&near);
		printf("sent %lu, and %lu arrived\n", message, far.word);

		if (is_fixed) {
			ibv_dereg_mr(cached);
			cached = NULL;
		}
		munmap(buffer, sizeof(*buffer));
	}

	if (cached)
		ibv_dereg_mr(cached);
	close_end(&near);
	close_end(&far);
	return EXIT_SUCCESS;
}
