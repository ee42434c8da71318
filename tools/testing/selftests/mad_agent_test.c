// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The MAD agent of shca1, as programs on shca0 and shcactl see it.
 */
#include <sys/mman.h>

#include "lib/test.h"
#include "lib/mad.h"

#define DRIVER		"/sys/bus/platform/drivers/shca/"
#define PLATFORM_DEVICE	"shca.1"
#define OUTPUT_ROOM	(256 * KIB)
/* With these, a table has at least four segments. */
#define SOME_OBJECTS	100

FIXTURE(agent)
{
	struct hca *near, *far;
	struct mad_port by_kernel, by_user;
};

FIXTURE_SETUP(agent)
{
	self->near = shared_hca(0);
	self->far = shared_hca(1);
	self->by_kernel = agent_open(self->near, self->far->lid, 0);
	self->by_user = agent_open(self->near, self->far->lid, UMAD_USER_RMPP);
}

FIXTURE_TEARDOWN_PARENT(agent)
{
	if (access(DRIVER PLATFORM_DEVICE, F_OK))
		write_file(PLATFORM_DEVICE, DRIVER "bind");
}

/* Returns what the shell command wrote, with a NUL after it. */
static __printf(2, 3) struct message run(int expected_status, const char *format, ...)
{
	struct message output = { .bytes = map_buffer(OUTPUT_ROOM) };
	va_list arguments;
	char command[256];
	FILE *stream;
	int status;

	va_start(arguments, format);
	vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);
	stream = popen(command, "r");
	require(stream);
	output.length = fread(output.bytes, 1, OUTPUT_ROOM - 1, stream);
	status = pclose(stream);
	if (!WIFEXITED(status) || WEXITSTATUS(status) != expected_status)
		fail("\"%s\" ended with wait status %#x: %.200s", command, status, output.bytes);
	return output;
}

static void expect_text(struct message output, const char *text)
{
	if (!strstr((char *)output.bytes, text))
		fail("\"%s\" is not in \"%.500s\"", text, output.bytes);
}

static const struct shca_mad_table *table_of(struct message message)
{
	return (void *)message.bytes;
}

static uint32_t count_type(const struct shca_mad_table *table, enum shca_mad_type type)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < be32toh(table->count); i++)
		count += table->objects[i].type == type;
	return count;
}

static enum shca_mad_state state_of(const struct shca_mad_table *table, enum shca_mad_type type,
				    uint32_t number)
{
	for (uint32_t i = 0; i < be32toh(table->count); i++)
		if (table->objects[i].type == type && be32toh(table->objects[i].number) == number)
			return table->objects[i].state;
	fail("the table has no object %#x of type %d", number, type);
}

TEST_F(agent, thousand_objects_every_way)
{
	static const char * const modes[] = { "", "--user-rmpp" };
	const struct shca_mad_table *table;
	struct message expected;

	add_objects(self->far, 1000);
	expected = fetch_table(&self->by_kernel, 0);
	table = table_of(expected);
	EXPECT_EQ(ibv_get_device_guid(self->far->context->device), table->node_guid);
	EXPECT_EQ(table->total, table->count);
	EXPECT_LT(1000, count_type(table, SHCA_MAD_TYPE_PD));
	EXPECT_EQ(hca_counter(self->far, "objects_pd"), count_type(table, SHCA_MAD_TYPE_PD));
	for (uint32_t i = 1; i < be32toh(table->count); i++) {
		const struct shca_mad_object *object = &table->objects[i];

		if (object->type == object[-1].type && object->type != SHCA_MAD_TYPE_MKEY)
			ASSERT_LT(be32toh(object[-1].number), be32toh(object->number));
	}

	expect_message(fetch_table(&self->by_user, 0), expected);
	for (int i = 0; i < ARRAY_SIZE(modes); i++) {
		begin_case("shcactl dump %s", modes[i]);
		expect_message(run(0, "shcactl dump --device shca0 --port 1 --lid %u --raw %s",
				   self->far->lid, modes[i]), expected);
	}
}

TEST_F(agent, states_and_no_keys)
{
	static const struct {
		const char *name;
		enum ibv_qp_state verbs;
		enum shca_mad_state wire;
	} states[] = {
		{ "reset", IBV_QPS_RESET, SHCA_MAD_STATE_RESET },
		{ "init", IBV_QPS_INIT, SHCA_MAD_STATE_INIT },
		{ "rtr", IBV_QPS_RTR, SHCA_MAD_STATE_RTR },
		{ "rts", IBV_QPS_RTS, SHCA_MAD_STATE_RTS },
		{ "err", IBV_QPS_ERR, SHCA_MAD_STATE_ERR },
	};
	const struct shca_mad_table *table = NULL;
	struct message text;
	struct pair pair;
	char line[64];

	pair_create(&pair, OPTIONS());
	for_each_case(states) {
		endpoint_move(&pair.b, row->verbs);
		table = table_of(fetch_table(&self->by_kernel, 0));
		require(state_of(table, SHCA_MAD_TYPE_QP, pair.b.qp->qp_num) == row->wire);
	}

	ASSERT_LT(0, count_type(table, SHCA_MAD_TYPE_MKEY));
	for (uint32_t i = 0; i < be32toh(table->count); i++) {
		if (table->objects[i].type == SHCA_MAD_TYPE_MKEY)
			ASSERT_EQ(0, table->objects[i].number);
		expect_zero(table->objects[i].reserved, sizeof(table->objects[i].reserved));
	}

	text = run(0, "shcactl dump --lid %#x", self->far->lid);
	snprintf(line, sizeof(line), "\nqp               0x%06x err\n", pair.b.qp->qp_num);
	expect_text(text, line);
	expect_text(text, "\nmkey             -\n");
}

TEST_F(agent, cut_table)
{
	/* 25 objects fill the first segment, and 52 the second. */
	static const uint32_t limits[] = { 1, 25, 26, 52 };
	const struct shca_mad_table *whole, *cut;

	add_objects(self->far, SOME_OBJECTS);
	whole = table_of(fetch_table(&self->by_kernel, SHCA_MAD_MAX_OBJECTS));
	for (int i = 0; i < ARRAY_SIZE(limits); i++) {
		struct message message;

		begin_case("%u objects", limits[i]);
		message = fetch_table(&self->by_kernel, limits[i]);
		expect_message(fetch_table(&self->by_user, limits[i]), message);
		cut = table_of(message);
		require(be32toh(cut->count) == limits[i] && cut->total == whole->total);
		expect_bytes(cut->objects, whole->objects, limits[i] * sizeof(*cut->objects));
	}
	expect_text(run(0, "shcactl dump --lid %u --limit 25 --user-rmpp 2>&1", self->far->lid),
		    "cut after 25 of");
}

TEST_F(agent, own_lid)
{
	struct mad_port port = agent_open(self->far, self->far->lid, 0);

	add_objects(self->far, SOME_OBJECTS);
	expect_message(fetch_table(&port, 0), fetch_table(&self->by_kernel, 0));
}

struct lossy_dump {
	uint16_t lid;
	int lose;
	struct message expected;
};

static void dump_with_loss(void *argument)
{
	const struct lossy_dump *dump = argument;
	const char *notice = "lost a segment\n";
	struct message output;

	begin_case("shcactl loses segment %d", dump->lose);
	output = run(0, "LOSE_SEGMENT=%d LD_PRELOAD=./lose_segment.so shcactl %s --lid %u 2>&1",
		     dump->lose, "dump --user-rmpp --raw", dump->lid);
	expect_bytes(output.bytes, notice, strlen(notice));
	output.bytes += strlen(notice);
	output.length -= strlen(notice);
	expect_message(output, dump->expected);
}

/* Each loss costs 2 s, so they happen side by side. */
TEST_F(agent, lost_segment)
{
	struct lossy_dump dump = { .lid = self->far->lid };
	/* The first, one in the middle, and the last */
	int losses[3] = { 1, 3 };
	pid_t children[ARRAY_SIZE(losses)];

	add_objects(self->far, SOME_OBJECTS);
	dump.expected = fetch_table(&self->by_kernel, 0);
	losses[2] = (dump.expected.length - 1) / UMAD_LEN_VENDOR_DATA + 1;
	for (int i = 0; i < ARRAY_SIZE(children); i++) {
		dump.lose = losses[i];
		children[i] = start_child(dump_with_loss, &dump);
	}

	request_table(&self->by_user, 0);
	expect_message(rmpp_receive(&self->by_user, 8, 3), dump.expected);
	for (int i = 0; i < ARRAY_SIZE(children); i++)
		expect_child_passed(children[i]);
}

/* Passes over segments of other tables, which the agent may be sending again. */
static union mad first_response(const struct mad_port *port)
{
	union mad request = request_table(port, 0), response;

	do
		response = mad_receive(port);
	while (mad_transaction(&response) != mad_transaction(&request));
	return response;
}

/* A table whose first segment is never acknowledged stays in flight. */
static union mad hold_table(const struct mad_port *port)
{
	union mad segment = first_response(port);

	require(!segment.header.status && segment.vendor.rmpp_hdr.rmpp_type == RMPP_DATA);
	return segment;
}

static void expect_busy(const struct mad_port *port)
{
	require(be16toh(first_response(port).header.status) == UMAD_STATUS_BUSY);
}

static int count_abandoned(void)
{
	int count = 0;

	for (const char *at = trace_text(); (at = strstr(at, "no ACK came")); at++)
		count++;
	return count;
}

TEST_F(agent, replies_in_flight)
{
	const struct mad_port *port = &self->by_user;
	struct mad_port other_way = agent_open(self->far, self->near->lid, 0);
	union mad held[SHCA_MAD_MAX_REPLIES];

	for (int i = 0; i < ARRAY_SIZE(held); i++)
		held[i] = hold_table(port);
	expect_busy(port);
	EXPECT_NE(NULL, strstr(expect_reason(self->far, SHCA_SYND_MAD_REFUSED), "in flight"));

	begin_case("STOP and ABORT each free a place");
	rmpp_answer(port, &held[0], rmpp_header(RMPP_STOP, 0, RMPP_NO_RESOURCES, 0, 0));
	rmpp_answer(port, &held[1], rmpp_header(RMPP_ABORT, 0, RMPP_UNSPECIFIED, 0, 0));
	hold_table(port);

	begin_case("a repeated request takes none");
	rmpp_answer(port, &held[2], (struct umad_rmpp_hdr){});
	EXPECT_NE(NULL, strstr(expect_reason(self->far, SHCA_SYND_MAD_REFUSED), "repeats"));
	hold_table(port);
	expect_busy(port);

	begin_case("a silent requester holds up one port, and only for a while");
	fetch_table(&other_way, 0);
	wait_until(count_abandoned() == SHCA_MAD_MAX_REPLIES);
	fetch_table(&self->by_kernel, 0);
}

/* Shared with the child */
static struct {
	atomic_int requests;
} *progress;

static void request_until_killed(void *port)
{
	for (;; progress->requests++) {
		union mad segment = first_response(port);

		if (!segment.header.status)
			rmpp_answer(port, &segment,
				    rmpp_header(RMPP_ABORT, 0, RMPP_UNSPECIFIED, 0, 0));
	}
}

TEST_F(agent, removal_with_replies_in_flight)
{
	struct mad_port busy_port = agent_open(self->near, self->far->lid, UMAD_USER_RMPP);
	struct mad_port port;
	pid_t requester;

	for (int i = 0; i < SHCA_MAD_MAX_REPLIES - 1; i++)
		hold_table(&self->by_user);
	progress = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	requester = start_child(request_until_killed, &busy_port);
	wait_until(progress->requests >= 10);
	write_file(PLATFORM_DEVICE, DRIVER "unbind");
	ASSERT_EQ(0, kill(requester, SIGKILL));
	ASSERT_EQ(requester, waitpid(requester, NULL, 0));
	/* The replies were cancelled, not waited for. */
	EXPECT_EQ(0, count_abandoned());

	write_file(PLATFORM_DEVICE, DRIVER "bind");
	port = agent_open(self->near, hca_open(1)->lid, 0);
	fetch_table(&port, 0);
}

TEST_F(agent, shcactl_errors)
{
	static const struct {
		const char *name;
		int status;
		const char *text;
	} commands[] = {
		{ "--help", 0, "dump" },
		{ "dump --help", 0, "--user-rmpp" },
		{ "dumb", 2, "'dumb' is not a command" },
		{ "dump", 2, "--lid is needed" },
		{ "dump --lid", 2, "--lid needs a value" },
		{ "dump --lid 0xc000", 2, "from 1 to 49151" },
		{ "dump --lid 1x", 2, "--lid is '1x'" },
		{ "dump --lid 1 --fast", 2, "'--fast' is not an option" },
		{ "dump --lid 1 2", 2, "unexpected argument '2'" },
		{ "dump --lid 1 --device shca9", 1, "no device 'shca9'" },
		{ "dump --lid 1 --device shca0 --port 9", 1, "shca0 has no port 9" },
		{ "dump --lid 0x7777 --timeout 20", 1, "does not answer" },
	};

	for_each_case(commands)
		expect_text(run(row->status, "exec shcactl %s 2>&1", row->name), row->text);
}

TEST_HARNESS_MAIN
