// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Preloaded, this hides the first copy of the RMPP segment that $LOSE_SEGMENT numbers.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

#include <infiniband/umad_types.h>

int umad_recv(int fd, void *umad, int *length, int timeout_ms)
{
	typeof(umad_recv) *receive = dlsym(RTLD_NEXT, __func__);
	const struct umad_rmpp_packet *mad = umad_get_mad(umad);
	int room = *length, result = receive(fd, umad, length, timeout_ms);
	static bool is_lost;

	if (result < 0 || is_lost || be32toh(mad->rmpp_hdr.seg_num) != atoi(getenv("LOSE_SEGMENT")))
		return result;

	is_lost = true;
	fputs("lost a segment\n", stderr);
	*length = room;
	return receive(fd, umad, length, timeout_ms);
}
