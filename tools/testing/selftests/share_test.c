// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A user who allocates as much as possible gets ENOMEM, and another user can still allocate.
 */
#include <malloc.h>
#include <sys/stat.h>

#include "lib/devx.h"
#include "lib/native.h"
#include "lib/test.h"

#define MEMBERS		240
#define URGENT_QPS	16
#define SUBSCRIPTIONS	1024
#define COUNTER_SETS	128
#define PORT_CHANGE	9
#define CGROUP		"/sys/fs/cgroup/shca_share"
#define CGROUP_LIMIT	"4M"

/* DEVX has the hardware's status for what verbs call ENOMEM. */
static int try_within_limit(struct command *command)
{
	int error = try_command(command);

	require(!error || check_refusal(command, error, command->out) == SHCA_SYND_CMD_LIMIT);
	return error ? ENOMEM : 0;
}

/* Each takes one more entry of a table, and returns an errno. */
static int take_membership(struct scene *scene, unsigned int count)
{
	const union ibv_gid group = { { 0xff, 0x12 } };
	struct endpoint end;

	endpoint_create(&end, scene->hca, OPTIONS(.type = IBV_QPT_UD));
	return ibv_attach_mcast(end.qp, &group, 0xc000);
}

static int take_counter_set(struct scene *scene, unsigned int count)
{
	struct command command;
	struct object object;

	draft_create(&command, &object, scene, Q_COUNTER);
	return try_within_limit(&command);
}

static int take_urgent_qp(struct scene *scene, unsigned int count)
{
	struct endpoint end;

	endpoint_create(&end, scene->hca, OPTIONS());
	return -shca_set_qp_flags(end.qp, SHCA_QP_LOW_LATENCY, 0);
}

static int take_subscription(struct scene *scene, unsigned int count)
{
	static struct mlx5dv_devx_event_channel *channel;
	uint16_t type = PORT_CHANGE;

	if (!count)
		channel = mlx5dv_devx_create_event_channel(scene->hca->context, 0);
	return mlx5dv_devx_subscribe_devx_event(channel, NULL, sizeof(type), &type, 0) ? errno : 0;
}

/* Root stays the saved id, so that the process can be the next user too. */
static void become(uid_t user)
{
	require(!seteuid(0) && !seteuid(user));
}

TEST(each_user_leaves_as_much_as_they_take)
{
	static const struct {
		const char *name;
		int (*take)(struct scene *scene, unsigned int count);
		unsigned int size;
	} tables[] = {
		{ "members of a group", take_membership, MEMBERS },
		{ "counter sets", take_counter_set, COUNTER_SETS },
		{ "QPs of low latency", take_urgent_qp, URGENT_QPS },
		{ "subscriptions", take_subscription, SUBSCRIPTIONS },
	};
	static const uid_t users[] = { 1000, 1001, 0 };
	static const unsigned int quarters[] = { 2, 1, 1 };

	for_each_case(tables) {
		for (int i = 0; i < ARRAY_SIZE(users); i++) {
			struct scene *scene = scene_open(0);
			unsigned int count = 0;
			int error;

			become(users[i]);
			do {
				error = row->take(scene, count);
			} while (!error && ++count < row->size);
			become(0);
			EXPECT_EQ(ENOMEM, error);
			EXPECT_EQ(row->size / 4 * quarters[i], count);
		}
	}
}

FIXTURE(cgroup)
{
};

FIXTURE_SETUP(cgroup)
{
	write_file("+memory", "/sys/fs/cgroup/cgroup.subtree_control");
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	write_file(CGROUP_LIMIT, CGROUP "/memory.max");
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	rmdir(CGROUP);
}

/*
 * A page fault at the cgroup's limit would kill the process, so it populates its heap before it
 * joins the cgroup.
 */
static void register_until_refused(void *unused)
{
	const size_t size = 8 * MIB;
	struct ibv_pd *pd = shared_hca(0)->pd;
	uint8_t *buffer = map_buffer(size);
	struct ibv_mr *mrs[16384] = {};
	unsigned int count = 0;
	void *heap;

	require(mallopt(M_TRIM_THRESHOLD, 2 * size) && mallopt(M_MMAP_THRESHOLD, 2 * size));
	heap = malloc(size);
	explicit_bzero(heap, size);
	free(heap);
	explicit_bzero(buffer, size);
	write_file("0", CGROUP "/cgroup.procs");

	while ((mrs[count] = ibv_reg_mr(pd, buffer, size, 0)))
		require(++count < ARRAY_SIZE(mrs));
	require(errno == ENOMEM && count);
	while (count--)
		require(!ibv_dereg_mr(mrs[count]));
	register_memory(pd, buffer, size, 0);
}

TEST_F(cgroup, limit_refuses_and_kills_nobody)
{
	expect_child_passed(start_child(register_until_refused, NULL));
	EXPECT_NE(NULL, strstr(read_file(CGROUP "/memory.events"), "\noom 0\n"));
}

TEST_HARNESS_MAIN
