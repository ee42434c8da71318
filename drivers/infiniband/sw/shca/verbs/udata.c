// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Requests from user space, responses to it, and refusals.
 */
#include <linux/uaccess.h>

#include "verbs/verbs.h"

/* Says why a verb fails before it becomes a command, and returns @err. */
int shca_ib_refuse(struct ib_device *ibdev, int err, const char *fmt, ...)
{
	va_list args;
	struct va_format sentence = { .fmt = fmt, .va = &args };

	va_start(args, fmt);
	shca_report(shca_hca_log(to_sdev(ibdev)->hca),
		    err == -EOPNOTSUPP ? SHCA_SYND_VERB_UNSUPPORTED : SHCA_SYND_VERB_INVALID,
		    "%pV", &sentence);
	va_end(args);
	return err;
}

/*
 * Requests grow between versions of the library. What an older one leaves out
 * reads as zero, and what a newer one adds must be zero.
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

int shca_ib_respond(struct ib_udata *udata, void *response, size_t size)
{
	return udata ? ib_copy_to_udata(udata, response, min(size, udata->outlen)) : 0;
}
