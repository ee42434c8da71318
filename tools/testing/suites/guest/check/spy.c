// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A user's own preloaded library, which wraps a function that the checker's library wraps too.
 */
#include <dlfcn.h>
#include <stdio.h>

#include <infiniband/verbs.h>

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	typeof(ibv_open_device) *next = dlsym(RTLD_NEXT, "ibv_open_device");

	printf("spied on %s\n", device->name);
	return next(device);
}
