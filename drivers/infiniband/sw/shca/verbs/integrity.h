/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Integrity MRs, by which kernel consumers use block signatures for T10 protection information.
 */
#ifndef SHCA_INTEGRITY_H
#define SHCA_INTEGRITY_H

#include "verbs/verbs.h"

/* The entries in the KLM list of a signature key, which fill one WQEBB */
#define SHCA_IB_SIGNATURE_KLMS	4

/**
 * struct shca_ib_integrity - the additional state of an integrity MR
 * @key: the signature key, which the consumer sees and which maps @inner_key
 * @inner_key: the key of the MR's list, which has the data and then the protection information
 * @memory_psv: the PSV of the memory domain
 * @wire_psv: the PSV of the wire domain
 * @data_length: the length of the data in the list
 * @is_unchecked: the MR has been registered since the latest ib_check_mr_status()
 * @has_error: @error is valid; protected by the lock of shca_ib_dev.integrity_mrs
 * @error: the latest signature error
 */
struct shca_ib_integrity {
	u32 key;
	u32 inner_key;
	u32 memory_psv;
	u32 wire_psv;
	u32 data_length;
	bool is_unchecked;
	bool has_error;
	struct ib_sig_err error;
};

void shca_ib_integrity_free(struct shca_ib_pd *pd, struct shca_ib_integrity *integrity);
void shca_ib_describe_layout(const struct shca_ib_mr *mr, void *klms);
int shca_ib_describe_signatures(const struct shca_ib_mr *mr, struct mlx5_bsf *bsf);
void shca_ib_take_signature_error(struct shca_ib_dev *dev, const struct mlx5_sig_err_cqe *cqe);

#endif /* SHCA_INTEGRITY_H */
