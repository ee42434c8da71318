// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Mailboxes of the wrong size, by the wrong method, or full of noise, for every opcode.
 */
#include "lib/devx.h"
#include "lib/fuzz.h"
#include "lib/test.h"

/* The length of an ioctl attribute has 16 bits. */
#define MAILBOX_WORDS	(UINT16_MAX / 4)
#define NOISE_ROUNDS	6
#define MUTATION_ROUNDS	24
/* The commands that only shca has are numbered from here. */
#define PRIVATE_OPCODES	0xf000

FIXTURE(mailbox)
{
	struct scene *scene;
	struct census before;
};

FIXTURE_SETUP(mailbox)
{
	self->scene = scene_open(0);
	self->before = take_census(self->scene->hca);
}

FIXTURE_TEARDOWN(mailbox)
{
	begin_case("at the end");
	scene_clear(self->scene);
	expect_census(self->scene->hca, &self->before);
}

typedef void trial_fn(const struct command *valid);

static void offer(struct object *object, const struct form *form, trial_fn *trial)
{
	struct command command;

	begin_case("%s (%s)", form->name, recipes[object->kind].name);
	draft(&command, object, form);
	trial(&command);
}

static void offer_recovery(trial_fn *trial)
{
	struct scene *scene = scene_open(0);
	struct endpoint end;

	endpoint_create(&end, scene->hca, OPTIONS(.type = IBV_QPT_UD));
	endpoint_aim(&end, &end);
	endpoint_start(&end, IBV_QPS_RTS);
	post_send(&end, IBV_WR_SEND, PATH_MTU + 1);
	expect_send_error(&end, IBV_WC_LOC_LEN_ERR, SHCA_SYND_WQE_LENGTH);
	offer(adopt(scene, UD_QP, end.qp), &recovery_form, trial);
	scene_close(scene);
}

/*
 * Each create command is tried before the scene has an object of that kind, because the two
 * objects could have the same ID.
 */
static void offer_every_command(struct scene *scene, trial_fn *trial)
{
	for_each_case(general_forms)
		offer(need(scene, PD), row, trial);
	for_each_kind() {
		struct object unborn = { .scene = scene, .kind = kind };

		offer(&unborn, &recipes[kind].create, trial);
		if (recipes[kind].query.name)
			offer(need(scene, kind), &recipes[kind].query, trial);
	}
	for (enum change change = 0; change < CHANGE_COUNT; change++)
		offer(need(scene, modifications[change].kind), &modifications[change].form, trial);
	offer_recovery(trial);
}

static void try_short_mailboxes(const struct command *valid)
{
	struct command command = *valid;

	command.in_length = valid->form->in_length - 1;
	if (command.in_length >= HEADER_SIZE)
		expect_refusal(&command, SHCA_SYND_CMD_IN_LENGTH);
	command.in_length = valid->in_length - 4;
	if (valid->form->list_length)
		expect_refusal(&command, SHCA_SYND_CMD_IN_LENGTH);
	/* A mailbox shorter than a header cannot hold a command, or a status and a syndrome. */
	command.in_length = HEADER_SIZE - 1;
	require(try_command(&command) == EINVAL);

	command = *valid;
	command.out_length = HEADER_SIZE;
	if (valid->form->out_length > HEADER_SIZE)
		expect_refusal(&command, SHCA_SYND_CMD_OUT_LENGTH);
	command.out_length = HEADER_SIZE - 1;
	require(try_command(&command) == EINVAL);
}

static bool takes_address_list(const struct command *command)
{
	for_each_setting(command->form)
		if (setting->kind == UMEM)
			return true;
	return command->form == &recipes[RQ_ON_RMP].create ||
	       command->form == &recipes[XRC_TARGET].create ||
	       command->form == &modifications[CQ_MODERATION].form;
}

static void try_data_after_the_command(const struct command *valid)
{
	struct command command = *valid;

	/* These two ignore the QP context that the other transitions have there. */
	if (valid->form->list_length || valid->form->opcode == MLX5_CMD_OP_2ERR_QP ||
	    valid->form->opcode == MLX5_CMD_OP_2RST_QP)
		return;
	command.in[valid->in_length / 4 + 1] = htobe32(PAGE);
	command.in_length += sizeof(uint64_t);
	expect_refusal(&command, takes_address_list(valid) ? SHCA_SYND_CMD_PHYSICAL :
							     SHCA_SYND_CMD_IN_LENGTH);
}

/* Nothing of the kernel's may show in the part of the output that the reply does not fill. */
static void try_padded_mailboxes(const struct command *valid)
{
	static uint32_t in[MAILBOX_WORDS], out[MAILBOX_WORDS];
	struct command command = *valid;

	memcpy(in, valid->in, sizeof(valid->in));
	memset(out, 0xff, sizeof(out));
	command.in_length = sizeof(in);
	command.out_length = sizeof(out);
	require(!try_mailboxes(&command, in, out) && !DEVX_GET(alloc_pd_out, out, status));
	expect_zero((void *)out + valid->out_length, sizeof(out) - valid->out_length);
	if (command.method == BY_CREATE)
		destroy(command.object);
}

static void try_other_methods(const struct command *valid)
{
	struct command command = *valid;

	if (valid->method == BY_CREATE)
		command.object = need(valid->object->scene, CQ);
	for (command.method = 0; command.method < METHOD_COUNT; command.method++)
		if (command.method != valid->method)
			expect_refusal(&command, SHCA_SYND_CMD_METHOD);
}

static void try_tunnel(const struct command *valid)
{
	static const struct field tunnel = FIELD(general_obj_in_cmd_hdr, vhca_tunnel_id);
	struct command command = *valid;

	if (valid->method != BY_GENERAL)
		expect_value_refused(&command, &tunnel, 1, SHCA_SYND_CMD_METHOD);
}

/* The one that succeeds comes last, because a transition cannot be repeated. */
static void try_sizes_and_methods(const struct command *valid)
{
	try_short_mailboxes(valid);
	try_data_after_the_command(valid);
	try_other_methods(valid);
	try_tunnel(valid);
	try_padded_mailboxes(valid);
}

TEST_F(mailbox, sizes_and_methods)
{
	offer_every_command(self->scene, try_sizes_and_methods);
}

static bool has_form(uint16_t opcode)
{
	for (enum general general = 0; general < GENERAL_COUNT; general++)
		if (general_forms[general].opcode == opcode)
			return true;
	for (enum change change = 0; change < CHANGE_COUNT; change++)
		if (modifications[change].form.opcode == opcode)
			return true;
	for_each_kind()
		if (recipes[kind].create.opcode == opcode || recipes[kind].query.opcode == opcode)
			return opcode;
	return opcode == recovery_form.opcode;
}

/* Returns the call through which mlx5_ib passes a command that shca lacks, or METHOD_COUNT. */
static enum method method_on_a_card(uint16_t opcode)
{
	static const uint16_t missing[METHOD_COUNT][12] = {
		[BY_GENERAL] = { 0x740, 0x750, 0x752, 0x76f, 0x770, 0x80a, 0x822, 0x824, 0x826 },
		[BY_MODIFY] = { 0x726, 0x729, 0x72a, 0x785, 0x901, 0x913, 0x917, 0x93c, 0xa01 },
		[BY_QUERY] = { 0x725, 0x727, 0xa02 },
	};

	for (enum method method = 0; method < METHOD_COUNT; method++)
		for (const uint16_t *entry = missing[method]; *entry; entry++)
			if (*entry == opcode)
				return method;
	/* shca has these commands on RoCE alone, where wire_roce and steering_roce test them. */
	if (opcode == MLX5_CMD_OP_QUERY_ROCE_ADDRESS ||
	    opcode == MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT)
		return BY_GENERAL;
	return opcode >= MLX5_CMD_OP_GENERAL_START && opcode < MLX5_CMD_OP_GENERAL_END ?
	       BY_GENERAL : METHOD_COUNT;
}

static void expect_closed(struct command *command, uint16_t opcode)
{
	enum method unsupported = method_on_a_card(opcode);
	enum shca_syndrome syndrome;

	COMMAND_SET(command, opcode, opcode);
	for (command->method = 0; command->method < METHOD_COUNT; command->method++) {
		syndrome = check_refusal(command, try_command(command), command->out);
		if (syndrome == SHCA_SYND_CMD_OPCODE && unsupported == METHOD_COUNT)
			return;
		if (command->method == unsupported ? syndrome != SHCA_SYND_CMD_UNSUPPORTED :
		    syndrome != SHCA_SYND_CMD_METHOD && syndrome != SHCA_SYND_CMD_OPCODE)
			fail("opcode %#x has no form, and gets %s from method %d", opcode,
			     reason_name(syndrome), command->method);
	}
}

/*
 * DEVX refuses every opcode that has no form, including the destroy commands, CREATE_UMEM and
 * CREATE_UCTX. This also proves that the forms cover every command that DEVX allows.
 */
TEST_F(mailbox, all_other_opcodes_are_closed)
{
	struct command command;

	draft(&command, need(self->scene, PD), &recipes[PD].create);
	command.out_length = DEVX_ST_SZ_BYTES(query_nic_vport_context_out);
	/* The hardware's opcodes come in groups of 0x100, of which none is used beyond 0x8f. */
	for (uint16_t opcode = 0; opcode <= MLX5_CMD_OP_MAX; opcode++)
		if (opcode % 0x100 < 0x90 && !has_form(opcode))
			expect_closed(&command, opcode);
	for (uint16_t opcode = PRIVATE_OPCODES; opcode < PRIVATE_OPCODES + 0x40; opcode++)
		expect_closed(&command, opcode);
	expect_closed(&command, UINT16_MAX);
}

/* Returns the negative errno with which the provider refuses the command without a reply, or 0. */
static int error_before_the_device(const struct command *command)
{
	uint32_t eqn = DEVX_GET(create_cq_in, command->in, cq_context.c_eqn_or_apu_element);
	uint16_t opcode = DEVX_GET(alloc_pd_in, command->in, opcode);
	struct scene *scene = command->object->scene;

	if (command->method != BY_CREATE)
		return 0;
	if (opcode == MLX5_CMD_OP_CREATE_MKEY && command->in_length < MKC_END)
		return -EINVAL;
	if (opcode == MLX5_CMD_OP_CREATE_CQ &&
	    command->in_length >= DEVX_ST_SZ_BYTES(create_cq_in) &&
	    eqn - need(scene, EQ)->number >= scene->hca->context->num_comp_vectors)
		return -ENOENT;
	return 0;
}

/* It succeeds, or it is refused properly. What it makes can be destroyed. */
static void expect_clean_end(struct command *command)
{
	int error = try_command(command);

	if (error_before_the_device(command))
		require(error == -error_before_the_device(command));
	else if (error)
		check_refusal(command, error, command->out);
	else if (command->method == BY_CREATE)
		destroy(command->object);
	require(error || !REPLY_GET(command, status));
}

static void try_noise(const struct command *valid)
{
	for (int round = 0; round < NOISE_ROUNDS; round++) {
		struct command command = *valid;

		for (int i = HEADER_SIZE / 8; i < valid->in_length / 4; i++)
			command.in[i] = random_word();
		/* Noise alone seldom names an object, and so gets no further than that check. */
		for_each_setting(valid->form)
			if (round % 2)
				set_field(command.in, &setting->field,
					  get_field(valid->in, &setting->field));
		expect_clean_end(&command);
	}
}

/* Most of a mailbox is reserved, so half of the mutations aim at the words that are in use. */
static void mutate_command(struct command *command)
{
	uint32_t word = below(command->in_length / 4);
	int seen = 0;

	if (one_in(2))
		for_each_setting(command->form)
			if (one_in(++seen))
				word = setting->field.offset / 32;
	mutate(&command->in[word], sizeof(*command->in));
}

static void try_mutations(const struct command *valid)
{
	struct command command;

	for (int round = 0; round < MUTATION_ROUNDS; round++) {
		command = *valid;
		for (int count = round % 3; count >= 0; count--)
			mutate_command(&command);
		expect_clean_end(&command);
	}
}

static void try_random_mailboxes(const struct command *valid)
{
	struct command command = *valid;

	try_noise(valid);
	try_mutations(valid);
	/* The next transition starts where this one ends. */
	expect_clean_end(&command);
}

TEST_F(mailbox, random)
{
	while (next_round(1)) {
		offer_every_command(self->scene, try_random_mailboxes);
		scene_clear(self->scene);
	}
}

TEST_HARNESS_MAIN
