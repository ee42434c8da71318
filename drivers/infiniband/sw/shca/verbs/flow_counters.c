// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The counters of ibv_create_counters(), each of which is a flow counter in the device.
 */
#include "verbs/ethernet.h"

#define MAX_DESCRIPTIONS	(USHRT_MAX / sizeof(struct mlx5_ib_flow_counters_desc))

/**
 * struct shca_ib_counters - a set of counters
 * @ibcounters: the RDMA core's counters
 * @by: the adapter and context that own the counters
 * @id: the number of the flow counter
 * @lock: protects the members below it
 * @nr_flows: how many flows count here
 * @nr_descriptions: the number of entries in @descriptions
 * @descriptions: says which count goes where when the program reads. The first flow brings it.
 */
struct shca_ib_counters {
	struct ib_counters ibcounters;
	struct shca_issuer by;
	u32 id;
	struct mutex lock; /* taken before the device's locks */
	u32 nr_flows;
	u32 nr_descriptions;
	struct mlx5_ib_flow_counters_desc *descriptions;
};

#define to_scounters(p)	container_of(p, struct shca_ib_counters, ibcounters)

static int shca_ib_create_counters(struct ib_counters *ibcounters, struct uverbs_attr_bundle *attrs)
{
	struct shca_ib_counters *counters = to_scounters(ibcounters);

	mutex_init(&counters->lock);
	counters->by = shca_ib_caller(ibcounters->device, &attrs->driver_udata);
	return shca_cmd_alloc(counters->by, MLX5_CMD_OP_ALLOC_FLOW_COUNTER, &counters->id);
}

static int shca_ib_destroy_counters(struct ib_counters *ibcounters)
{
	struct shca_ib_counters *counters = to_scounters(ibcounters);

	return shca_cmd_destroy(counters->by, MLX5_CMD_OP_DEALLOC_FLOW_COUNTER, counters->id);
}

static int shca_ib_read_counters(struct ib_counters *ibcounters, struct ib_counters_read_attr *attr,
				 struct uverbs_attr_bundle *attrs)
{
	struct shca_ib_counters *counters = to_scounters(ibcounters);
	u64 counts[IB_COUNTER_BYTES + 1];
	unsigned int i;
	int err;

	guard(mutex)(&counters->lock);

	err = shca_cmd_query_flow_counter(counters->by, counters->id, &counts[IB_COUNTER_PACKETS],
					  &counts[IB_COUNTER_BYTES]);
	for (i = 0; !err && i < counters->nr_descriptions; i++) {
		const struct mlx5_ib_flow_counters_desc *desc = &counters->descriptions[i];

		if (desc->index >= attr->ncounters)
			return shca_ib_refuse(ibcounters->device, -EINVAL,
					      "read_counters: ncounters %u has no room for index %u",
					      attr->ncounters, desc->index);
		attr->counters_buff[desc->index] += counts[desc->description];
	}
	return err;
}

static int describe(struct shca_ib_counters *counters,
		    const struct mlx5_ib_flow_counters_data *data)
{
	struct mlx5_ib_flow_counters_desc *descs __free(kfree) = NULL;
	struct ib_device *ibdev = counters->ibcounters.device;
	unsigned int i;

	if (data->ncounters > MAX_DESCRIPTIONS)
		return shca_ib_refuse(ibdev, -EINVAL, "create_flow: %u counters are too many",
				      data->ncounters);

	descs = kmalloc_array(data->ncounters, sizeof(*descs), SHCA_GFP_CALLER);
	if (!descs)
		return -ENOMEM;
	if (copy_from_user(descs, u64_to_user_ptr(data->counters_data),
			   data->ncounters * sizeof(*descs)))
		return -EFAULT;
	for (i = 0; i < data->ncounters; i++)
		if (descs[i].description > IB_COUNTER_BYTES)
			return shca_ib_refuse(ibdev, -EINVAL,
					      "create_flow: counter_desc %u is neither packets nor bytes",
					      descs[i].description);

	counters->nr_descriptions = data->ncounters;
	counters->descriptions = no_free_ptr(descs);
	return 0;
}

/* Adds a flow to the counters, and returns the flow counter in @id. @udata is that of the flow. */
int shca_ib_bind_counters(struct ib_counters *ibcounters, struct ib_udata *udata, u32 *id)
{
	struct shca_ib_counters *counters = to_scounters(ibcounters);
	struct {
		u32 count;
		u32 reserved;
		struct mlx5_ib_flow_counters_data data;
	} req;
	int err;

	err = shca_ib_request(ibcounters->device, "create_flow", udata, &req, sizeof(req));
	if (err)
		return err;

	guard(mutex)(&counters->lock);

	if (req.count != !counters->nr_flows)
		return shca_ib_refuse(ibcounters->device, -EINVAL,
				      "create_flow: counters are described by their first flow alone; call ibv_attach_counters_point_flow() before that flow");
	err = req.count ? describe(counters, &req.data) : 0;
	if (err)
		return err;

	counters->nr_flows++;
	*id = counters->id;
	return 0;
}

void shca_ib_unbind_counters(struct ib_counters *ibcounters)
{
	struct shca_ib_counters *counters = to_scounters(ibcounters);

	guard(mutex)(&counters->lock);

	if (--counters->nr_flows)
		return;
	kfree(counters->descriptions);
	counters->descriptions = NULL;
	counters->nr_descriptions = 0;
}

const struct ib_device_ops shca_ib_flow_counter_ops = {
	.create_counters = shca_ib_create_counters,
	.destroy_counters = shca_ib_destroy_counters,
	.read_counters = shca_ib_read_counters,

	INIT_RDMA_OBJ_SIZE(ib_counters, shca_ib_counters, ibcounters),
};
