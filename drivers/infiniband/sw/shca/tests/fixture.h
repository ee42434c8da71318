/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adapter that the unit tests run on. It is the real device, and the test acts as its provider.
 */
#ifndef SHCA_FIXTURE_H
#define SHCA_FIXTURE_H

#include <kunit/test.h>

#include "cmd/cmd.h"
#include "core/adapter.h"

#define FIXTURE_DATA_SIZE	(4 * PAGE_SIZE)
#define FIXTURE_IOVA		0x10000

/**
 * struct shca_fixture - an adapter with one context and a basic set of objects
 * @by: the adapter and the context, used to issue commands
 * @data: the FIXTURE_DATA_SIZE bytes of memory that @key covers
 * @cqes: the ring of the CQ @cqn
 * @rings: space for the rings of one QP
 * @dbrecs: the CQ's doorbell record, followed by space for the doorbell record of one QP
 * @umem: the umem that covers @data, @cqes, @rings and @dbrecs
 * @pdn: the number of a protection domain
 * @uar: the number of a UAR
 * @cqn: the number of a CQ
 * @key: a memory key with all access flags that maps @data at FIXTURE_IOVA
 * @last_event: the type of the latest event that the device raised
 */
struct shca_fixture {
	struct shca_issuer by;
	u8 *data;
	struct mlx5_cqe64 *cqes;
	void *rings;
	__be32 *dbrecs;
	u32 umem;
	u32 pdn;
	u32 uar;
	u32 cqn;
	u32 key;
	int last_event;
};

struct shca_hca *shca_fixture_add_adapter(u8 nr_ports);
void shca_fixture_remove_adapter(struct shca_hca *hca);
int shca_fixture_init(struct kunit *test);
void shca_fixture_exit(struct kunit *test);
u32 shca_fixture_umem(struct kunit *test, void *start, u64 length, bool writable);
u32 shca_fixture_qp(struct kunit *test, u8 qp_type, u8 mtu, u32 psn);
unsigned long shca_fixture_count(struct kunit *test, enum shca_syndrome syndrome);

#endif /* SHCA_FIXTURE_H */
