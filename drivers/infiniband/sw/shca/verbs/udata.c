// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Helpers that read a verb's request from user space, write its response, and report its failure.
 */
#include <linux/uaccess.h>

#include "verbs/verbs.h"

/* Reports the reason why the provider itself, not the device, rejects a verb. Returns @err. */
int shca_ib_refuse(struct ib_device *ibdev, int err, const char *fmt, ...)
{
	va_list args;
	struct va_format sentence = { .fmt = fmt, .va = &args };

	va_start(args, fmt);
	shca_report(shca_hca_log(to_sdev(ibdev)->hca), SHCA_CALLER,
		    err == -EOPNOTSUPP ? SHCA_SYND_VERB_UNSUPPORTED : SHCA_SYND_VERB_INVALID,
		    "%pV", &sentence);
	va_end(args);
	return err;
}

/*
 * Copies a verb's driver-specific request from user space. Requests grow between versions of
 * libmlx5. Fields that an older library omits read as zero, and fields that a newer library adds
 * must be zero.
 */
int shca_ib_request(struct ib_device *ibdev, const char *verb, struct ib_udata *udata,
		    void *request, size_t size)
{
	int err = copy_struct_from_user(request, size, udata->inbuf, udata->inlen);

	if (err == -E2BIG)
		return shca_ib_refuse(ibdev, -EOPNOTSUPP,
				      "%s: the request uses more than the %zu bytes that are known",
				      verb, size);
	return err;
}

/**
 * shca_ib_destroyer() - get the issuer for the command that destroys a verbs object
 * @by: the adapter and context that own the object
 * @udata: the user data of the call, or NULL for a call from the kernel
 * @uobject: the object's uverbs handle, or NULL. Every handle type of the RDMA core begins with a
 *	struct ib_uobject.
 *
 * A fault rule may fail a destroy command only if the user program asked for the destruction. The
 * RDMA core warns if a destroy fails while it cleans up after a close or a failed creation.
 *
 * Return: @by, with may_fail set if the user program asked for the destruction.
 */
struct shca_issuer shca_ib_destroyer(struct shca_issuer by, struct ib_udata *udata, void *uobject)
{
	if (udata)
		shca_ib_note_destroy(uobject);
	by.may_fail = udata && shca_uobject_is_committed(uobject) && !shca_call_is_cleanup(udata);
	return by;
}

/* Copies as much of @response as fits in the user's buffer. Does nothing for a kernel caller. */
int shca_ib_respond(struct ib_udata *udata, void *response, size_t size)
{
	return udata ? ib_copy_to_udata(udata, response, min(size, udata->outlen)) : 0;
}
