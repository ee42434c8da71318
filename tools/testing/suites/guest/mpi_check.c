// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * mpi_check [FILE]: an MPI program that checks every value that it receives. With FILE, it repeats
 * the all-reduce until that file exists.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* A MiB, which goes by rendezvous */
#define COUNT		(128 * 1024)
#define INCREMENTS	10

static long sent[COUNT], received[COUNT];
static int rank, ranks, left, right;

static long value_of(int owner, int index)
{
	return 1000003L * (owner + 1) + index;
}

static void expect(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "rank %d: %s is wrong\n", rank, what);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static void expect_values_of(int owner, const long *values, int count, const char *what)
{
	for (int i = 0; i < count; i++)
		expect(values[i] == value_of(owner, i), what);
}

static void point_to_point(void)
{
	for (int count = 1; count <= COUNT; count *= 2) {
		for (int i = 0; i < count; i++)
			received[i] = 0;
		MPI_Sendrecv(sent, count, MPI_LONG, right, count, received, count, MPI_LONG, left,
			     count, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		expect_values_of(left, received, count, "a message");
	}
}

static void allreduce(void)
{
	MPI_Allreduce(sent, received, COUNT, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < COUNT; i++) {
		for (int owner = 0; owner < ranks; owner++)
			received[i] -= value_of(owner, i);
		expect(!received[i], "a sum");
	}
}

/* The window holds COUNT values, and then a counter. */
static void one_sided(void)
{
	long *window, one = 1, before;
	MPI_Win win;

	MPI_Win_allocate((COUNT + 1) * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD,
			 &window, &win);
	window[COUNT] = 0;
	MPI_Win_fence(0, win);
	MPI_Put(sent, COUNT, MPI_LONG, right, 0, COUNT, MPI_LONG, win);
	MPI_Win_fence(0, win);
	expect_values_of(left, window, COUNT, "a put");

	MPI_Get(received, COUNT, MPI_LONG, right, 0, COUNT, MPI_LONG, win);
	MPI_Win_fence(0, win);
	expect_values_of(rank, received, COUNT, "a get");

	for (int i = 0; i < INCREMENTS; i++)
		MPI_Fetch_and_op(&one, &before, MPI_LONG, 0, COUNT, MPI_SUM, win);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
	expect(window[COUNT] == (rank ? 0 : ranks * INCREMENTS), "the counter");
	MPI_Win_free(&win);
}

static void run(void (*part)(void), const char *name)
{
	part();
	MPI_Barrier(MPI_COMM_WORLD);
	if (!rank)
		printf("%s: right\n", name);
	fflush(stdout);
}

/* All ranks must get the same answer, so the first one looks. */
static bool exists(const char *path)
{
	int found = !rank && !access(path, F_OK);

	MPI_Bcast(&found, 1, MPI_INT, 0, MPI_COMM_WORLD);
	return found;
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	left = (rank + ranks - 1) % ranks;
	right = (rank + 1) % ranks;
	for (int i = 0; i < COUNT; i++)
		sent[i] = value_of(rank, i);

	run(point_to_point, "point to point");
	do
		run(allreduce, "allreduce");
	while (argc > 1 && !exists(argv[1]));
	run(one_sided, "one-sided");
	MPI_Finalize();
	return 0;
}
