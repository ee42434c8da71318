// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program with a deliberate bug, for shcactl check: it READs a word and WRITEs the word back, but
 * nothing makes the WRITE wait for the READ's data. With the argument "fixed", it sets the fence.
 */
#include "connection.h"

#define ROUNDS 20

int main(int argc, char **argv)
{
	struct ibv_send_wr read, write, *refused;
	struct end near = {}, far = {};
	struct ibv_sge sge;

	open_connection(&near, "shca0", &far, "shca1");
	sge = sge_of(near.mr);
	read = wr_of(IBV_WR_RDMA_READ, &sge, &far);
	write = wr_of(IBV_WR_RDMA_WRITE, &sge, &far);
	read.next = &write;
	if (argc > 1 && !strcmp(argv[1], "fixed"))
		write.send_flags = IBV_SEND_FENCE;

	for (int i = 0; i < ROUNDS; i++) {
		if (ibv_post_send(near.qp, &read, &refused))
			errx(EXIT_FAILURE, "cannot post");
		await_completion(&near);
		await_completion(&near);
	}

	close_end(&near);
	close_end(&far);
	return EXIT_SUCCESS;
}
