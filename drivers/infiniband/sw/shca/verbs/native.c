// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The native ABI: the uverbs object whose methods libshca calls.
 */
#include <linux/ctype.h>
#include <rdma/shca_user_ioctl_cmds.h>

#include "diag/check.h"
#include "verbs/verbs.h"

#define UVERBS_MODULE_NAME shca
#include <rdma/uverbs_named_ioctl.h>

#define PER_BLOCK	(PAGE_SIZE / sizeof(struct shca_descriptor))

/*
 * The difference between the mmap indices of consecutive descriptor blocks. An mmap offset must be
 * a multiple of the page size, so some indices are unused when pages are large.
 */
#define INDEX_STEP	DIV_ROUND_UP(PAGE_SIZE, BIT(SHCA_MMAP_INDEX_SHIFT))

/* Returns the context's descriptor block at the mmap offset @offset, or NULL if there is none. */
struct page *shca_ib_native_page(struct shca_ib_ucontext *context, u64 offset)
{
	u32 command = shca_mmap_command(offset);

	if (!command)
		return NULL;
	return shca_hca_descriptors(shca_ib_issuer(context).hca, context->uid,
				    command - SHCA_MMAP_DESCRIPTORS,
				    shca_mmap_index(offset) / INDEX_STEP);
}

static struct shca_ib_ucontext *context_of(struct uverbs_attr_bundle *attrs)
{
	return to_scontext(attrs->context);
}

/*
 * Copies a method's request, and checks that its comp_mask and its last @reserved bytes are zero.
 * The RDMA core has already checked that any bytes beyond @size are zero.
 */
static int read_request(struct uverbs_attr_bundle *attrs, const char *method, void *request,
			size_t size, size_t reserved)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	const u64 *comp_mask = request;
	int err;

	if (IS_ERR(context))
		return PTR_ERR(context);
	attrs->context = context;

	err = _uverbs_copy_from_or_zero(request, attrs, SHCA_ATTR_REQUEST, size);
	if (err)
		return err;
	if (*comp_mask)
		return shca_ib_refuse(context->device, -EOPNOTSUPP,
				      "%s: comp_mask 0x%llx is unknown",
				      method, *comp_mask);
	if (memchr_inv(request + size - reserved, 0, reserved))
		return shca_ib_refuse(context->device, -EINVAL, "%s: reserved bytes are not zero",
				      method);
	return 0;
}

static int read_negotiated(struct uverbs_attr_bundle *attrs, const char *method, void *request,
			   size_t size, size_t reserved)
{
	int err = read_request(attrs, method, request, size, reserved);

	if (!err && !READ_ONCE(context_of(attrs)->version))
		return shca_ib_refuse(attrs->context->device, -EPROTO,
				      "%s: the context has negotiated no version", method);
	return err;
}

#define READ_BY(reader, attrs, method, req) \
	({ typeof(req) __req = (req); \
	   reader(attrs, method, __req, sizeof(*__req), sizeof(__req->reserved)); })

static int respond(struct uverbs_attr_bundle *attrs, const void *response, size_t size)
{
	return uverbs_copy_to_struct_or_zero(attrs, SHCA_ATTR_RESPONSE, response, size);
}

/*
 * Runs a control command on the QP or CQ @id. The device checks that the context owns the object.
 */
static int control(struct uverbs_attr_bundle *attrs, u16 opcode, u32 op_mod, u32 id, u32 argument,
		   u32 *result)
{
	if (op_mod > U16_MAX)
		return shca_ib_refuse(attrs->context->device, -EOPNOTSUPP, "flags 0x%x are unknown",
				      op_mod);
	if (id & ~SHCA_24_BITS)
		return shca_ib_refuse(attrs->context->device, -EINVAL,
				      "qpn 0x%x has more than 24 bits", id);
	return shca_cmd_control(shca_ib_issuer(context_of(attrs)), opcode, op_mod, id, argument,
				result);
}

static int UVERBS_HANDLER(SHCA_METHOD_NEGOTIATE)(struct uverbs_attr_bundle *attrs)
{
	struct shca_negotiate_resp resp = { .block_size = PAGE_SIZE };
	struct shca_negotiate_req req;
	unsigned int kind;
	int err;

	err = READ_BY(read_request, attrs, "negotiate", &req);
	if (err)
		return err;

	resp.version = shca_abi_common(SHCA_ABI_VERSION, req.version);
	if (!resp.version)
		return shca_ib_refuse(attrs->context->device, -EPROTO,
				      "negotiate: the program speaks ABI %u.%u and the module %u.%u",
				      req.version >> 8, req.version & 0xff, SHCA_ABI_MAJOR,
				      SHCA_ABI_MINOR);

	for (kind = 0; kind < SHCA_NUM_DESCRIPTOR_KINDS; kind++) {
		resp.stride[kind] = sizeof(struct shca_descriptor);
		resp.per_block[kind] = PER_BLOCK;
	}
	WRITE_ONCE(context_of(attrs)->version, resp.version);
	return respond(attrs, &resp, sizeof(resp));
}

static int UVERBS_HANDLER(SHCA_METHOD_WATCH)(struct uverbs_attr_bundle *attrs)
{
	struct ib_cq *cq = uverbs_attr_get_obj(attrs, SHCA_ATTR_HANDLE);
	struct shca_watch_resp resp = {};
	struct shca_watch_req req;
	u32 slot;
	int err;

	err = READ_BY(read_negotiated, attrs, "watch", &req);
	if (err)
		return err;

	if (IS_ERR(cq))
		err = control(attrs, MLX5_CMD_OP_SHCA_WATCH_QP, 0, req.qpn, 0, &slot);
	else if (!req.qpn)
		err = control(attrs, MLX5_CMD_OP_SHCA_WATCH_CQ, 0, to_scq(cq)->cqn, 0, &slot);
	else
		err = shca_ib_refuse(cq->device, -EINVAL, "watch: both a QP and a CQ are named");
	if (err)
		return err;

	resp.block = slot / PER_BLOCK * INDEX_STEP;
	resp.entry = slot % PER_BLOCK;
	return respond(attrs, &resp, sizeof(resp));
}

static int UVERBS_HANDLER(SHCA_METHOD_SET_QP_FLAGS)(struct uverbs_attr_bundle *attrs)
{
	struct shca_qp_flags_req req;

	return READ_BY(read_negotiated, attrs, "set_qp_flags", &req) ?:
	       control(attrs, MLX5_CMD_OP_SHCA_SET_QP_FLAGS, req.flags, req.qpn, req.delay_us,
		       NULL);
}

static int UVERBS_HANDLER(SHCA_METHOD_STEP)(struct uverbs_attr_bundle *attrs)
{
	struct shca_step_req req;

	return READ_BY(read_negotiated, attrs, "step", &req) ?:
	       control(attrs, MLX5_CMD_OP_SHCA_STEP_QP, 0, req.qpn, req.count, NULL);
}

static int UVERBS_HANDLER(SHCA_METHOD_FLUSH)(struct uverbs_attr_bundle *attrs)
{
	struct shca_flush_req req;

	return READ_BY(read_negotiated, attrs, "flush", &req) ?:
	       control(attrs, MLX5_CMD_OP_SHCA_FLUSH_QP, 0, req.qpn, req.queue, NULL);
}

static int UVERBS_HANDLER(SHCA_METHOD_SET_MEMORY_TYPE)(struct uverbs_attr_bundle *attrs)
{
	struct shca_memory_req req;

	return READ_BY(read_negotiated, attrs, "set_memory_type", &req) ?:
	       shca_ib_set_memory_type(uverbs_attr_get_obj(attrs, SHCA_ATTR_HANDLE), &req);
}

static int UVERBS_HANDLER(SHCA_METHOD_POST_MORTEM)(struct uverbs_attr_bundle *attrs)
{
	struct shca_post_mortem record;
	struct shca_plain_req req;

	return READ_BY(read_negotiated, attrs, "post_mortem", &req) ?:
	       shca_cmd_read(shca_ib_issuer(context_of(attrs)), MLX5_CMD_OP_SHCA_POST_MORTEM, 0,
			     &record, sizeof(record)) ?:
	       record.qpn ? respond(attrs, &record, sizeof(record)) : -ENOENT;
}

static int UVERBS_HANDLER(SHCA_METHOD_SET_CALLER)(struct uverbs_attr_bundle *attrs)
{
	struct shca_caller_req req;
	int err = READ_BY(read_negotiated, attrs, "set_caller", &req);

	if (err)
		return err;
	if (req.qpn & ~SHCA_24_BITS)
		return shca_ib_refuse(attrs->context->device, -EINVAL,
				      "qpn 0x%x has more than 24 bits", req.qpn);
	/* A check does not look at the WRs of a raw packet QP. */
	if (shca_wq_type(req.qpn) != SHCA_OBJ_QP)
		return 0;
	return shca_cmd_set_caller(shca_ib_issuer(context_of(attrs)), req.qpn, req.caller);
}

/* An administrator can read the sentence in the journal, so it must hold no control characters. */
static bool is_valid_report(const struct shca_report_req *req)
{
	size_t i = 0;

	while (i < sizeof(req->sentence) - 1 && isascii(req->sentence[i]) &&
	       isprint(req->sentence[i]))
		i++;
	return !req->sentence[i] &&
	       (req->syndrome == SHCA_SYND_AH_IN_USE || req->syndrome == SHCA_SYND_SMALL_CQ ||
		req->syndrome == SHCA_SYND_UNSIGNALLED_QUEUE ||
		req->syndrome == SHCA_SYND_CALL_REFUSED);
}

static int UVERBS_HANDLER(SHCA_METHOD_REPORT)(struct uverbs_attr_bundle *attrs)
{
	struct shca_subject subject = { .is_callers = true };
	struct shca_request request = {};
	struct shca_report_req req;
	struct shca_check *check;
	int err;

	err = READ_BY(read_negotiated, attrs, "report", &req);
	if (err)
		return err;
	if (!is_valid_report(&req))
		return shca_ib_refuse(attrs->context->device, -EINVAL,
				      "report: syndrome 0x%x or its sentence is not allowed",
				      req.syndrome);

	check = shca_check_get(shca_current_check());
	if (!check)
		return 0;

	subject.type = req.qpn ? shca_obj_names[SHCA_OBJ_QP] : NULL;
	subject.id = req.qpn;
	request.place = shca_check_place(check, req.caller);
	shca_report_misuse(shca_hca_log(to_sdev(attrs->context->device)->hca), &subject,
			   req.syndrome, &request, "%s", req.sentence);
	shca_check_put(check);
	return 0;
}

#define REQUEST(type) \
	UVERBS_ATTR_PTR_IN(SHCA_ATTR_REQUEST, UVERBS_ATTR_STRUCT(struct type, reserved), \
			   UA_MANDATORY)
#define RESPONSE(type) \
	UVERBS_ATTR_PTR_OUT(SHCA_ATTR_RESPONSE, UVERBS_ATTR_STRUCT(struct type, reserved), \
			    UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_NEGOTIATE,
			    REQUEST(shca_negotiate_req), RESPONSE(shca_negotiate_resp));
DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_WATCH, REQUEST(shca_watch_req), RESPONSE(shca_watch_resp),
			    UVERBS_ATTR_IDR(SHCA_ATTR_HANDLE, UVERBS_OBJECT_CQ, UVERBS_ACCESS_READ,
					    UA_OPTIONAL));
DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_SET_QP_FLAGS, REQUEST(shca_qp_flags_req));
DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_STEP, REQUEST(shca_step_req));
DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_FLUSH, REQUEST(shca_flush_req));
DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_SET_MEMORY_TYPE, REQUEST(shca_memory_req),
			    UVERBS_ATTR_IDR(SHCA_ATTR_HANDLE, UVERBS_OBJECT_MR, UVERBS_ACCESS_WRITE,
					    UA_MANDATORY));
DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_POST_MORTEM,
			    REQUEST(shca_plain_req), RESPONSE(shca_post_mortem));
DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_SET_CALLER, REQUEST(shca_caller_req));
DECLARE_UVERBS_NAMED_METHOD(SHCA_METHOD_REPORT, REQUEST(shca_report_req));

DECLARE_UVERBS_GLOBAL_METHODS(SHCA_OBJECT_NATIVE,
			      &UVERBS_METHOD(SHCA_METHOD_NEGOTIATE),
			      &UVERBS_METHOD(SHCA_METHOD_WATCH),
			      &UVERBS_METHOD(SHCA_METHOD_SET_QP_FLAGS),
			      &UVERBS_METHOD(SHCA_METHOD_STEP),
			      &UVERBS_METHOD(SHCA_METHOD_FLUSH),
			      &UVERBS_METHOD(SHCA_METHOD_SET_MEMORY_TYPE),
			      &UVERBS_METHOD(SHCA_METHOD_POST_MORTEM));

DECLARE_UVERBS_GLOBAL_METHODS(SHCA_OBJECT_CHECK,
			      &UVERBS_METHOD(SHCA_METHOD_SET_CALLER),
			      &UVERBS_METHOD(SHCA_METHOD_REPORT));

const struct uapi_definition shca_ib_native_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(SHCA_OBJECT_NATIVE),
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(SHCA_OBJECT_CHECK),
	{}
};
