// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program with a deliberate bug, for shcactl check: it prepares the next message in a buffer
 * that a WRITE may not have read yet. With the argument "fixed", it waits for the completion first.
 */
#include "connection.h"

#define MESSAGES 20

int main(int argc, char **argv)
{
	int is_fixed = argc > 1 && !strcmp(argv[1], "fixed");
	struct end near = {}, far = {};
	struct ibv_send_wr wr, *refused;
	struct ibv_sge sge;

	open_connection(&near, "shca0", &far, "shca1");
	sge = sge_of(near.mr);
	wr = wr_of(IBV_WR_RDMA_WRITE, &sge, &far);

	for (int i = 0; i < MESSAGES; i++) {
		if (ibv_post_send(near.qp, &wr, &refused))
			errx(EXIT_FAILURE, "cannot post");
		if (is_fixed)
			await_completion(&near);
		near.word++;
		if (!is_fixed)
			await_completion(&near);
	}

	close_end(&near);
	close_end(&far);
	return EXIT_SUCCESS;
}
