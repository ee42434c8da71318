// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What DEVX commands answer, which values they refuse, and how they say why.
 */
#include <linux/capability.h>
#include <sys/syscall.h>

#include "lib/devx_work.h"
#include "lib/test.h"

#define CONTROLLED_QKEY	0x80010000

FIXTURE(command)
{
	struct scene *scene;
	struct command command;
	struct object object;
};

FIXTURE_SETUP(command)
{
	self->scene = scene_open(0);
}

FIXTURE_TEARDOWN(command)
{
	scene_clear(self->scene);
}

static void *ask(struct command *command, struct scene *scene, enum general general)
{
	draft(command, need(scene, PD), &general_forms[general]);
	run_command(command);
	return command->out;
}

STEP(command, general_queries_agree_with_verbs)
{
	struct hca *hca = self->scene->hca;
	struct ibv_device_attr device;
	uint32_t eqn, vectors = hca->context->num_comp_vectors;
	void *out;

	ASSERT_EQ(0, ibv_query_device(hca->context, &device));
	out = DEVX_ADDR_OF(query_hca_cap_out, ask(&self->command, self->scene, GENERAL_CAPS),
			   capability);
	EXPECT_EQ(device.phys_port_cnt, DEVX_GET(cmd_hca_cap, out, num_ports));
	EXPECT_EQ(device.max_qp, BIT(DEVX_GET(cmd_hca_cap, out, log_max_qp)));
	/* The Ethernet objects carry no packets, so nothing may promise that they do. */
	EXPECT_EQ(0, DEVX_GET(cmd_hca_cap, out, port_type));
	EXPECT_EQ(0, DEVX_GET(cmd_hca_cap, out, eth_net_offloads));
	EXPECT_EQ(0, DEVX_GET(cmd_hca_cap, out, nic_flow_table));

	out = ask(&self->command, self->scene, ADAPTER);
	EXPECT_EQ(device.vendor_id,
		  DEVX_GET(query_adapter_out, out, query_adapter_struct.ieee_vendor_id));
	out = ask(&self->command, self->scene, PORT_CONTEXT);
	EXPECT_EQ(hca->lid, DEVX_GET(query_hca_vport_context_out, out, hca_vport_context.lid));
	out = ask(&self->command, self->scene, ISSI);
	EXPECT_EQ(1, DEVX_GET(query_issi_out, out, current_issi));

	EXPECT_EQ(0, mlx5dv_devx_query_eqn(hca->context, vectors - 1, &eqn));
	EXPECT_EQ(EINVAL, mlx5dv_devx_query_eqn(hca->context, vectors, &eqn));
}

#define BAD(kind, layout, field, value, reason) \
	{ #kind " " #field, kind, FIELD(layout##_in, field), value, SHCA_SYND_CMD_##reason }

static const struct bad_value {
	const char *name;
	enum kind kind;
	struct field field;
	uint32_t value;
	enum shca_syndrome syndrome;
} bad_values[] = {
	BAD(CQ, create_cq, cq_context.log_cq_size, 31, FIELD),
	BAD(CQ, create_cq, cq_context.cqe_sz, 3, UNSUPPORTED),
	BAD(PSV, create_psv, num_psv, 2, METHOD),
	BAD(QP, create_qp, qpc.st, MLX5_QPC_ST_QP0, FIELD),
	BAD(QP, create_qp, qpc.st, MLX5_QPC_ST_QP1, FIELD),
	BAD(QP, create_qp, qpc.st, MLX5_QPC_ST_REG_UMR, UNSUPPORTED),
	BAD(QP, create_qp, qpc.log_rq_stride, 7, FIELD),
	BAD(QP, create_qp, qpc.pd, UNUSED_QPN, NO_OBJECT),
	BAD(QP, create_qp, qpc.rlky, 1, PHYSICAL),
	BAD(SRQ, create_srq, srq_context_entry.rlky, 1, PHYSICAL),
	BAD(XRC_SRQ, create_xrc_srq, xrc_srq_context_entry.rlky, 1, PHYSICAL),
	BAD(XRQ, create_xrq, xrq_context.rlkey, 1, PHYSICAL),
	BAD(DCT, create_dct, dct_context_entry.rlky, 1, PHYSICAL),
	BAD(SQ, create_sq, ctx.rlky, 1, PHYSICAL),
	BAD(RQ, create_rq, ctx.rlky, 1, PHYSICAL),
	BAD(MKEY, create_mkey, memory_key_mkey_entry.access_mode_1_0, MLX5_MKC_ACCESS_MODE_PA,
	    PHYSICAL),
	BAD(MKEY, create_mkey, memory_key_mkey_entry.length64, 1, UNSUPPORTED),
	BAD(SRQ, create_srq, srq_context_entry.log_rq_stride, 7, FIELD),
	BAD(RMP, create_rmp, ctx.wq.log_wq_sz, 31, FIELD),
	BAD(RMP, create_rmp, ctx.wq.log_wq_stride, 3, FIELD),
	BAD(DCT, create_dct, dct_context_entry.port, 2, FIELD),
	BAD(DCT, create_dct, dct_context_entry.mtu, 7, FIELD),
	BAD(SQ, create_sq, ctx.wq.log_wq_sz, 31, FIELD),
	BAD(RQ, create_rq, ctx.wq.log_wq_sz, 31, FIELD),
	BAD(RQT, create_rqt, rqt_context.rqt_actual_size, 4, FIELD),
	BAD(TIR, create_tir, ctx.disp_type, 9, FIELD),
	BAD(FLOW_COUNTER, alloc_flow_counter, flow_counter_bulk, 1, UNSUPPORTED),
	BAD(FLOW_TABLE, create_flow_table, other_vport, 1, UNSUPPORTED),
	BAD(FLOW_TABLE, create_flow_table, table_type, 4, UNSUPPORTED),
	BAD(FLOW_GROUP, create_flow_group, end_flow_index, 16, FIELD),
	BAD(FLOW_ENTRY, set_fte, flow_index, 6, FIELD),
	BAD(FLOW_ENTRY, set_fte, op_mod, 1, METHOD),
	BAD(FLOW_ENTRY, set_fte, flow_context.action, MLX5_FLOW_CONTEXT_ACTION_COUNT, FIELD),
	BAD(FLOW_TABLE, create_flow_table, flow_table_context.sw_owner, 1, PHYSICAL),
	BAD(CHAINED_TABLE, create_flow_table, flow_table_context.level, 5, FIELD),
	BAD(REFORMAT, alloc_packet_reformat_context, packet_reformat_context.reformat_data_size,
	    1000, FIELD),
	BAD(MODIFY_HEADER, alloc_modify_header_context, num_of_actions, 2, IN_LENGTH),
	BAD(MODIFY_HEADER, alloc_modify_header_context, actions[0].set_action_in.action_type, 9,
	    FIELD),
	BAD(SCHEDULING_ELEMENT, create_scheduling_element, scheduling_hierarchy,
	    SCHEDULING_HIERARCHY_E_SWITCH, UNSUPPORTED),
	BAD(TIS, create_tis, ctx.tls_en, 1, UNSUPPORTED),
	BAD(VXLAN_PORT, add_vxlan_udp_dport, vxlan_udp_port, 0, FIELD),
	BAD(L2_ENTRY, set_l2_table_entry, table_index, 0xffffff, FIELD),
};

STEP(command, refusal_names_field_and_value)
{
	for_each_case(bad_values) {
		const char *before_name = strrchr(row->name, '.') ?: strrchr(row->name, ' ');
		const char *sentence;

		draft_create(&self->command, &self->object, self->scene, row->kind);
		sentence = expect_value_refused(&self->command, &row->field, row->value,
						row->syndrome);
		if (!strstr(sentence, before_name + 1))
			fail("\"%s\" does not name the field", sentence);
	}
}

STEP(command, values_that_do_not_fit_other_objects)
{
	struct command *command = &self->command;

	begin_case("only a UD QP joins a group");
	draft_create(command, &self->object, self->scene, ATTACHMENT);
	DEVX_SET(attach_to_mcg_in, command->in, qpn, need(self->scene, QP)->number);
	expect_refusal(command, SHCA_SYND_CMD_FIELD);

	begin_case("an entry matches on no more than its group does");
	draft_create(command, &self->object, self->scene, FLOW_ENTRY);
	DEVX_SET(set_fte_in, command->in, flow_context.match_value.outer_headers.udp_dport, 1);
	expect_refusal(command, SHCA_SYND_CMD_FIELD);

	begin_case("an entry does not forward to its own table");
	draft_create(command, &self->object, self->scene, FLOW_ENTRY);
	DEVX_SET(flow_lists, command->in, destination.destination_type,
		 MLX5_IFC_FLOW_DESTINATION_TYPE_FLOW_TABLE);
	DEVX_SET(flow_lists, command->in, destination.destination_id,
		 need(self->scene, FLOW_TABLE)->number);
	expect_refusal(command, SHCA_SYND_CMD_FIELD);

	begin_case("groups do not overlap");
	draft_create(command, &self->object, self->scene, FLOW_GROUP);
	expect_refusal(command, SHCA_SYND_CMD_FIELD);

	begin_case("a leaf has no children");
	draft_create(command, &self->object, self->scene, CHILD_ELEMENT);
	DEVX_SET(create_scheduling_element_in, command->in, scheduling_context.parent_element_id,
		 need(self->scene, CHILD_ELEMENT)->number);
	expect_refusal(command, SHCA_SYND_CMD_FIELD);

	begin_case("a queue leaves only the state that it is in");
	draft(command, need(self->scene, SQ), &modifications[SQ_TO_READY].form);
	run_command(command);
	expect_refusal(command, SHCA_SYND_CMD_STATE);
}

STEP(command, libmlx5_reserves_qpns)
{
	struct ibv_context *context = self->scene->hca->context;
	uint32_t first, second;

	ASSERT_EQ(0, mlx5dv_reserved_qpn_alloc(context, &first));
	ASSERT_EQ(0, mlx5dv_reserved_qpn_alloc(context, &second));
	EXPECT_NE(first, second);
	EXPECT_EQ(0, mlx5dv_reserved_qpn_dealloc(context, first));
	EXPECT_EQ(0, mlx5dv_reserved_qpn_dealloc(context, second));
}

STEP(command, refused_transition_changes_nothing)
{
	static const struct field mtu = FIELD(init2rtr_qp_in, qpc.mtu);
	struct object *qp = need(self->scene, QP);
	struct command *command = &self->command;

	draft(command, qp, &modifications[QP_TO_RTS].form);
	expect_refusal(command, SHCA_SYND_CMD_QP_STATE);
	modify(qp, QP_TO_INIT);
	draft(command, qp, &modifications[QP_TO_RTR].form);
	expect_value_refused(command, &mtu, 6, SHCA_SYND_CMD_FIELD);
	query(command, qp);
	EXPECT_EQ(MLX5_QPC_STATE_INIT, DEVX_GET(query_qp_out, command->out, qpc.state));
	EXPECT_EQ(0, DEVX_GET(query_qp_out, command->out, qpc.remote_qpn));
}

STEP(command, handle_admits_only_its_object)
{
	struct command *command = &self->command;

	create(&self->object, self->scene, QP);
	query(command, &self->object);
	command->object = need(self->scene, QP);
	expect_refusal(command, SHCA_SYND_CMD_HANDLE);
	destroy(&self->object);

	begin_case("nor another type's of the same number");
	query(command, need(self->scene, CQ));
	command->object = need(self->scene, PD);
	DEVX_SET(query_cq_in, command->in, cqn, command->object->number);
	expect_refusal(command, SHCA_SYND_CMD_HANDLE);
}

static void expect_wrong_handle(struct object *object, const struct form *form)
{
	struct command command;

	draft(&command, object, form);
	expect_refusal(&command, SHCA_SYND_CMD_HANDLE);
}

STEP(command, srq_and_rmp_commands_do_not_mix)
{
	expect_wrong_handle(need(self->scene, SRQ), &recipes[RMP].query);
	expect_wrong_handle(need(self->scene, SRQ), &modifications[RMP_LIMIT].form);
	expect_wrong_handle(need(self->scene, RMP), &recipes[SRQ].query);
}

STEP(command, on_verbs_handles)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 8, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(self->scene->hca->pd, &init);
	struct command *command = &self->command;
	struct endpoint end;

	endpoint_create(&end, self->scene->hca, OPTIONS());
	endpoint_aim(&end, &end);
	endpoint_start(&end, IBV_QPS_RTS);
	query(command, adopt(self->scene, QP, end.qp));
	EXPECT_EQ(MLX5_QPC_STATE_RTS, DEVX_GET(query_qp_out, command->out, qpc.state));
	EXPECT_EQ(end.attr.sq_psn, DEVX_GET(query_qp_out, command->out, qpc.next_send_psn));
	post_recv(&end, 1);
	modify(need(self->scene, QP), QP_TO_ERROR);
	expect_recvs_flushed(&end);

	query(command, adopt(self->scene, CQ, end.send_cq));
	EXPECT_EQ(end.send_cq->cqe + 1,
		  BIT(DEVX_GET(query_cq_out, command->out, cq_context.log_cq_size)));

	begin_case("a basic SRQ is an RMP");
	draft(command, adopt(self->scene, RMP, srq), &modifications[RMP_LIMIT].form);
	run_command(command);
	expect_echoes(command);
	ASSERT_EQ(0, ibv_query_srq(srq, &init.attr));
	EXPECT_EQ(RECEIVE_LIMIT, init.attr.srq_limit);
	expect_wrong_handle(need(self->scene, RMP), &recipes[SRQ].query);
}

STEP(command, on_a_verbs_dc_target)
{
	struct object target = { .kind = DCT };
	struct command *command = &self->command;
	struct pair pair;

	pair_open(&pair, OPTIONS(.type = IBV_QPT_DRIVER));
	target.scene = &(struct scene) { .hca = pair.b.hca };
	target.verbs = pair.b.qp;
	target.number = pair.b.qp->qp_num;
	query(command, &target);
	EXPECT_EQ(DC_KEY, DEVX_GET64(query_dct_out, command->out, dct_context_entry.dc_access_key));
	modify(&target, DCT_ARMING);
	expect_wrong_handle(&target, &recipes[QP].query);
}

TEST_F(command, answers)
{
	RUN_STEP(general_queries_agree_with_verbs);
	RUN_STEP(libmlx5_reserves_qpns);
	RUN_STEP(srq_and_rmp_commands_do_not_mix);
	RUN_STEP(on_verbs_handles);
	RUN_STEP(on_a_verbs_dc_target);
}

STEP(command, refused_before_the_device)
{
	struct command *command = &self->command;

	draft_create(command, &self->object, self->scene, CQ);
	DEVX_SET(create_cq_in, command->in, cq_context.c_eqn_or_apu_element,
		 need(self->scene, EQ)->number + self->scene->hca->context->num_comp_vectors);
	EXPECT_EQ(ENOENT, try_command(command));

	draft_create(command, &self->object, self->scene, MKEY);
	command->in_length = MKC_END - 1;
	EXPECT_EQ(EINVAL, try_command(command));
	command->in_length = MKC_END;
	expect_refusal(command, SHCA_SYND_CMD_IN_LENGTH);
}

static void drop_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	require(!syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(capability)].effective &= ~CAP_TO_MASK(capability);
	require(!syscall(SYS_capset, &header, sets));
}

static int try_qkey(struct object *qp, enum change transition, uint32_t qkey)
{
	struct command command;

	draft(&command, qp, &modifications[transition].form);
	if (transition != QP_TO_INIT)
		DEVX_SET(rst2init_qp_in, command.in, opt_param_mask, OPTIONAL_QKEY);
	DEVX_SET(rst2init_qp_in, command.in, qpc.q_key, qkey);
	return try_command(&command);
}

STEP(command, controlled_qkey_needs_privilege)
{
	struct object *qp = need(self->scene, UD_QP);

	ASSERT_EQ(0, try_qkey(qp, QP_TO_INIT, CONTROLLED_QKEY));
	modify(qp, QP_TO_RESET);
	drop_capability(CAP_NET_RAW);
	for (enum change change = QP_TO_INIT; change <= QP_STAYS_IN_RTS; change++) {
		begin_case("%s", modifications[change].form.name);
		require(try_qkey(qp, change, CONTROLLED_QKEY) == EPERM);
		require(!try_qkey(qp, change, QKEY));
	}
}

/* Runs after CAP_NET_RAW has been dropped. */
STEP(command, sq_needs_privilege_at_open)
{
	struct scene *unprivileged = scene_open(0);

	need(self->scene, SQ);
	need(unprivileged, RQ);
	draft_create(&self->command, &self->object, unprivileged, SQ);
	expect_refusal(&self->command, SHCA_SYND_CMD_UID);
	scene_close(unprivileged);
}

TEST_F(command, refusals)
{
	RUN_STEP(refusal_names_field_and_value);
	RUN_STEP(values_that_do_not_fit_other_objects);
	RUN_STEP(refused_transition_changes_nothing);
	RUN_STEP(handle_admits_only_its_object);
	RUN_STEP(refused_before_the_device);
	RUN_STEP(controlled_qkey_needs_privilege);
	RUN_STEP(sq_needs_privilege_at_open);
}

static const struct entry_part {
	const char *name;
	uint8_t mask;
	enum kind kind;
	struct field field;
} entry_parts[] = {
	{ "destination", ENTRY_PART(DESTINATION_LIST), TIR,
	  FIELD(flow_lists, destination.destination_id) },
	{ "counter", ENTRY_PART(FLOW_COUNTERS), FLOW_COUNTER,
	  FIELD(flow_lists, counter.flow_counter_id) },
	{ "reformat", ENTRY_PART(ACTION), REFORMAT,
	  FIELD(set_fte_in, flow_context.packet_reformat_id) },
	{ "modify header", ENTRY_PART(ACTION), MODIFY_HEADER,
	  FIELD(set_fte_in, flow_context.modify_header_id) },
	{ "tag", ENTRY_PART(FLOW_TAG), CONSTANT, FIELD(set_fte_in, flow_context.flow_tag) },
};

/* Drafts a command that differs from the scene's flow entry in every part. */
static void draft_entry_update(struct command *command, struct scene *scene, struct object *spares)
{
	draft(command, need(scene, FLOW_ENTRY), &modifications[FLOW_ENTRY_UPDATE].form);
	for_each_case(entry_parts) {
		if (row->kind == CONSTANT)
			continue;
		create(&spares[row->kind], scene, row->kind);
		set_field(command->in, &row->field, spares[row->kind].number);
	}
}

/*
 * Checks that the parts in @mask are those of @update, and that all else is as in the query
 * @before. Then destroys the objects that the entry must not use, the entry, and the other objects.
 */
static void expect_entry(const struct command *update, struct command *before, uint8_t mask,
			 struct object *spares)
{
	struct object *entry = update->object, *originals = entry->scene->objects;
	struct command after;

	for_each_case(entry_parts) {
		bool is_new = mask & row->mask;

		if (is_new)
			set_field(before->out, &row->field, get_field(update->in, &row->field));
		if (row->kind == CONSTANT)
			continue;
		expect_busy(is_new ? &spares[row->kind] : &originals[row->kind]);
		destroy(is_new ? &originals[row->kind] : &spares[row->kind]);
	}
	begin_case("the entry after mask %#x", mask);
	query(&after, entry);
	expect_bytes(after.out, before->out, after.out_length);
	expect_busy(&originals[FLOW_GROUP]);

	destroy(entry);
	for_each_case(entry_parts)
		if (spares[row->kind].handle)
			destroy(&spares[row->kind]);
}

STEP(command, mask_selects_what_changes)
{
	static const uint8_t masks[] = { 0, 1, 2, 4, 8, 15 };
	struct object spares[KIND_COUNT] = {};
	struct command before;

	for (int i = 0; i < ARRAY_SIZE(masks); i++) {
		draft_entry_update(&self->command, self->scene, spares);
		query(&before, self->command.object);
		DEVX_SET(set_fte_in, self->command.in, modify_enable_mask, masks[i]);
		run_command(&self->command);
		expect_entry(&self->command, &before, masks[i], spares);
	}
}

STEP(command, refused_update_changes_nothing)
{
	static const struct bad_update {
		const char *name;
		struct field field;
		uint32_t value;
		enum shca_syndrome syndrome;
	} cases[] = {
		{ "last object", FIELD(flow_lists, counter.flow_counter_id), 0,
		  SHCA_SYND_CMD_NO_OBJECT },
		{ "mask", FIELD(set_fte_in, modify_enable_mask), 0x1f, SHCA_SYND_CMD_UNSUPPORTED },
		{ "op_mod", FIELD(set_fte_in, op_mod), 2, SHCA_SYND_CMD_METHOD },
		{ "index", FIELD(set_fte_in, flow_index), 4, SHCA_SYND_CMD_HANDLE },
		{ "action", FIELD(set_fte_in, flow_context.action), MLX5_FLOW_CONTEXT_ACTION_DROP,
		  SHCA_SYND_CMD_FIELD },
	};
	struct object spares[KIND_COUNT] = {};
	struct command before, bad;

	draft_entry_update(&self->command, self->scene, spares);
	query(&before, self->command.object);
	for_each_case(cases) {
		bad = self->command;
		set_field(bad.in, &row->field, row->value);
		expect_refusal(&bad, row->syndrome);
	}
	expect_entry(&self->command, &before, 0, spares);
}

STEP(command, counters_outlast_the_destinations)
{
	struct object *entry = need(self->scene, FLOW_ENTRY);
	struct command *command = &self->command;
	const void *list = (void *)command->out + DEVX_ST_SZ_BYTES(query_fte_out);

	draft(command, entry, &modifications[FLOW_ENTRY_UPDATE].form);
	DEVX_SET(set_fte_in, command->in, modify_enable_mask,
		 ENTRY_PART(ACTION) | ENTRY_PART(DESTINATION_LIST));
	DEVX_SET(set_fte_in, command->in, flow_context.action,
		 MLX5_FLOW_CONTEXT_ACTION_DROP | MLX5_FLOW_CONTEXT_ACTION_COUNT);
	DEVX_SET(set_fte_in, command->in, flow_context.destination_list_size, 0);
	run_command(command);
	destroy(need(self->scene, TIR));
	destroy(need(self->scene, REFORMAT));
	expect_busy(need(self->scene, FLOW_COUNTER));

	query(command, entry);
	EXPECT_EQ(0, DEVX_GET(query_fte_out, command->out, flow_context.destination_list_size));
	EXPECT_EQ(need(self->scene, FLOW_COUNTER)->number,
		  DEVX_GET(flow_counter_list, list, flow_counter_id));
}

TEST_F(command, modify_flow_entry)
{
	RUN_STEP(mask_selects_what_changes);
	RUN_STEP(refused_update_changes_nothing);
	RUN_STEP(counters_outlast_the_destinations);
}

STEP(command, memory_outside_the_umem)
{
	for_each_kind() {
		for_each_setting(&recipes[kind].create) {
			struct field high_half = setting->field;
			struct command *command = &self->command;

			if (setting->kind != RING_OFFSET && setting->kind != RECORD_OFFSET)
				continue;
			begin_case("%s of the %s", setting->field.name, recipes[kind].name);
			draft_create(command, &self->object, self->scene, kind);
			expect_value_refused(command, &setting->field,
					     SCENE_SIZE - (setting->kind == RING_OFFSET ? 64 : 0),
					     SHCA_SYND_CMD_UMEM_RANGE);
			if (kind != MKEY)
				expect_value_refused(command, &setting->field, 4,
						     SHCA_SYND_CMD_UMEM_RANGE);

			/* The end wraps around to lie inside the umem. */
			high_half.offset -= 32;
			set_field(command->in, &high_half, UINT32_MAX);
			set_field(command->in, &setting->field, -8);
			expect_refusal(command, SHCA_SYND_CMD_UMEM_RANGE);
		}
	}
}

static uint32_t register_umem(struct scene *scene, void *start, size_t size, int access)
{
	struct mlx5dv_devx_umem *umem;

	umem = mlx5dv_devx_umem_reg(scene->hca->context, start, size, access);
	require(umem);
	return umem->umem_id;
}

static void draft_key(struct command *command, struct object *key, struct scene *scene,
		      uint32_t umem)
{
	draft_create(command, key, scene, MKEY);
	DEVX_SET(mkey_memory, command->in, umem_id, umem);
	DEVX_SET64(mkey_memory, command->in, umem_offset, 0);
	DEVX_SET(create_mkey_in, command->in, memory_key_mkey_entry.lw, 0);
	DEVX_SET(create_mkey_in, command->in, memory_key_mkey_entry.rw, 0);
	DEVX_SET(create_mkey_in, command->in, memory_key_mkey_entry.a, 0);
}

STEP(command, umem_without_rights)
{
	static const struct field rights[] = {
		FIELD(create_mkey_in, memory_key_mkey_entry.lw),
		FIELD(create_mkey_in, memory_key_mkey_entry.rw),
		FIELD(create_mkey_in, memory_key_mkey_entry.a),
	};
	uint8_t *writable = map_buffer(PAGE), *constant = map_buffer(PAGE);
	uint32_t umem = register_umem(self->scene, writable, PAGE, 0);
	struct command *command = &self->command;

	for_each_case(rights) {
		draft_key(command, &self->object, self->scene, umem);
		set_field(command->in, row, 1);
		expect_refusal(command, SHCA_SYND_CMD_UMEM_READ_ONLY);
	}
	draft_key(command, &self->object, self->scene, umem);
	run_command(command);
	destroy(&self->object);

	begin_case("it cannot hold a CQ's ring");
	draft_create(command, &self->object, self->scene, CQ);
	DEVX_SET64(cq_memory, command->in, ring_offset, 0);
	DEVX_SET(cq_memory, command->in, ring_umem_id, umem);
	expect_refusal(command, SHCA_SYND_CMD_UMEM_READ_ONLY);

	begin_case("it holds a CQ's record, unless the mapping is read-only");
	ASSERT_EQ(0, mprotect(constant, PAGE, PROT_READ));
	draft_create(command, &self->object, self->scene, CQ);
	DEVX_SET64(cq_memory, command->in, dbr_offset, 0);
	umem = register_umem(self->scene, constant, PAGE, 0);
	DEVX_SET(cq_memory, command->in, dbr_umem_id, umem);
	expect_refusal(command, SHCA_SYND_CMD_UMEM_READ_ONLY);
	expect_zero(constant, PAGE);
	umem = register_umem(self->scene, writable + 8, 8, 0);
	DEVX_SET(cq_memory, command->in, dbr_umem_id, umem);
	run_command(command);
	destroy(&self->object);
}

/* The provider's own CREATE_MKEY has two more ways to name memory, and DEVX must have neither. */
STEP(command, key_needs_a_umem)
{
	static const struct field on_demand = { "on_demand", 0x3c0, 1 };
	struct command *command = &self->command;

	draft_key(command, &self->object, self->scene, 0);
	DEVX_SET64(mkey_memory, command->in, umem_offset, (uintptr_t)self->scene->memory);
	set_field(command->in, &on_demand, 1);
	expect_refusal(command, SHCA_SYND_CMD_NO_OBJECT);

	begin_case("a free key, which would take page addresses from a WQE");
	draft_key(command, &self->object, self->scene, 0);
	DEVX_SET(create_mkey_in, command->in, memory_key_mkey_entry.free, 1);
	DEVX_SET(create_mkey_in, command->in, memory_key_mkey_entry.translations_octword_size, 1);
	expect_refusal(command, SHCA_SYND_CMD_UNSUPPORTED);
}

STEP(command, umems_of_verbs_objects_are_hidden)
{
	static const struct field field = FIELD(mkey_memory, umem_id);
	uint32_t first = need(self->scene, UMEM)->number, last;
	struct endpoint end;

	endpoint_create(&end, self->scene->hca, OPTIONS());
	last = register_umem(self->scene, end.buffer, end.size, UMEM_ACCESS);
	/* Numbers are given in order, so those between are the endpoint's. */
	ASSERT_GT(last, first + 1);
	draft_key(&self->command, &self->object, self->scene, 0);
	for (uint32_t umem = first + 1; umem < last; umem++)
		expect_value_refused(&self->command, &field, umem, SHCA_SYND_CMD_NO_OBJECT);
}

STEP(command, bad_umems_are_refused)
{
	struct ibv_context *context = self->scene->hca->context;
	struct census before = take_census(self->scene->hca);
	uint8_t *pages = map_buffer(3 * PAGE);
	const struct {
		const char *name;
		struct mlx5dv_devx_umem_in in;
		int error;
	} umems[] = {
		{ "empty", { pages, 0, 0, PAGE, .comp_mask = 0 }, EINVAL },
		{ "wraps around", { pages, -PAGE, 0, PAGE, .comp_mask = 0 }, EINVAL },
		{ "not mapped", { pages, 3 * PAGE, 0, PAGE, .comp_mask = 0 }, EFAULT },
		{ "read-only", { pages, 2 * PAGE, UMEM_ACCESS, PAGE, .comp_mask = 0 }, EFAULT },
		{ "atomic access", { pages, PAGE, FULL_ACCESS, PAGE, .comp_mask = 0 }, EINVAL },
		{ "no page size", { pages, PAGE, 0, 0, .comp_mask = 0 }, EINVAL },
		{ "small page size", { pages, PAGE, 0, PAGE / 2, .comp_mask = 0 }, EINVAL },
		{ "large page size", { pages, PAGE, 0, 2 * MIB, .comp_mask = 0 }, EINVAL },
		{ "dma-buf", { NULL, PAGE, 0, PAGE, MLX5DV_UMEM_MASK_DMABUF, 0 }, EINVAL },
	};

	ASSERT_EQ(0, mprotect(pages + PAGE, PAGE, PROT_READ));
	ASSERT_EQ(0, mprotect(pages + 2 * PAGE, PAGE, PROT_NONE));
	for_each_case(umems) {
		struct mlx5dv_devx_umem_in in = row->in;

		require(!mlx5dv_devx_umem_reg_ex(context, &in) && errno == row->error);
	}
	expect_census(self->scene->hca, &before);
}

TEST_F(command, memory)
{
	RUN_STEP(memory_outside_the_umem);
	RUN_STEP(umem_without_rights);
	RUN_STEP(key_needs_a_umem);
	RUN_STEP(umems_of_verbs_objects_are_hidden);
	RUN_STEP(bad_umems_are_refused);
}

TEST_HARNESS_MAIN
