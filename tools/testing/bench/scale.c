// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * scale idle|bulk|objects SERVER CLIENT: what perftest cannot measure, on the devices
 * that have those addresses. Each mode prints one line of figures.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "connection.h"

#define FEW		1000
#define MANY		10000
#define BULK_BYTES	(1024UL * 1024 * 1024)
#define MAX_SAMPLES	1000000
#define SAMPLING_US	1e6

static const char *server, *client;

/*
 * Returns free memory plus the pages and page tables of user programs, so that the result drops
 * only by what the kernel allocates for itself.
 */
static double spare_bytes(void)
{
	static const char * const formats[] = {
		" pages free %ld", " count: %ld", " nr_anon_pages %ld", " nr_file_pages %ld",
		" nr_page_table_pages %ld",
	};
	FILE *refresh = fopen("/proc/sys/vm/stat_refresh", "r");
	FILE *zones = fopen("/proc/zoneinfo", "r");
	long pages, total = 0;
	char line[128];

	must(refresh && zones);
	fgetc(refresh);
	while (fgets(line, sizeof(line), zones))
		for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
			if (sscanf(line, formats[i], &pages) == 1)
				total += pages;
	fclose(refresh);
	fclose(zones);
	return (double)total * getpagesize();
}

static int by_value(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

/* From post to completion, over a second or until the WRITE of @beside, if any, completes */
static double latency(const struct connection *connection, double quantile,
		      const struct connection *beside)
{
	static double samples[MAX_SAMPLES];
	double deadline = now_us() + SAMPLING_US, start;
	size_t count = 0;

	do {
		start = now_us();
		connection_write(connection);
		while (!connection_poll(connection))
			;
		samples[count++] = now_us() - start;
	} while (start < deadline && count < MAX_SAMPLES && !(beside && connection_poll(beside)));

	qsort(samples, count, sizeof(*samples), by_value);
	return samples[(size_t)(count * quantile)];
}

static void open_for_latency(struct connection *connection)
{
	static uint64_t from, to;

	connection_open(connection, server, client);
	end_register(&connection->client, &from, sizeof(from));
	end_register(&connection->server, &to, sizeof(to));
	/* Warms up. */
	latency(connection, 0, NULL);
}

static void *create_qp(const struct end *end)
{
	return end_create_qp(end);
}

static void add_idle_qps(const struct connection *beside)
{
	struct transitions to_rts;

	transitions_of(&beside->client, &to_rts);
	for (int i = 0; i < MANY; i++)
		transitions_apply(&to_rts, end_create_qp(&beside->client),
				  beside->server.id->qp->qp_num);
}

/* Prints the median latency alone and among idle QPs, their ratio, and kernel bytes per QP. */
static void idle(void)
{
	struct connection active;
	double alone, among, bytes;

	open_for_latency(&active);
	alone = latency(&active, 0.5, NULL);
	bytes = spare_bytes();
	add_idle_qps(&active);
	bytes -= spare_bytes();
	among = latency(&active, 0.5, NULL);
	printf("%.2f %.2f %.2f %.0f\n", alone, among, among / alone, bytes / MANY);
}

/*
 * Prints the 99th percentile of latency alone and beside a bulk transfer, their ratio, and the
 * kernel memory for the transfer's MR as a percentage of the MR's size.
 */
static void bulk(void)
{
	void *buffer = mmap(NULL, BULK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	struct connection active, large;
	double quiet, busy, bytes;

	/* Small pages are the costly case for an MR. */
	must(buffer != MAP_FAILED && !madvise(buffer, BULK_BYTES, MADV_NOHUGEPAGE));
	must(!madvise(buffer, BULK_BYTES, MADV_POPULATE_WRITE));
	connection_open(&large, server, client);
	bytes = spare_bytes();
	end_register(&large.client, buffer, BULK_BYTES);
	bytes -= spare_bytes();
	end_register(&large.server, buffer, BULK_BYTES);

	open_for_latency(&active);
	quiet = latency(&active, 0.99, NULL);
	connection_write(&large);
	busy = latency(&active, 0.99, &large);
	printf("%.2f %.2f %.2f %.3f\n", quiet, busy, busy / quiet, 100 * bytes / BULK_BYTES);
}

static void *create_cq(const struct end *end)
{
	return ibv_create_cq(end->id->verbs, QUEUE_DEPTH, NULL, NULL, 0);
}

static void *create_mr(const struct end *end)
{
	static uint64_t word;

	return ibv_reg_mr(end->id->pd, &word, sizeof(word), IBV_ACCESS_LOCAL_WRITE);
}

static int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

static int destroy_mr(void *mr)
{
	return ibv_dereg_mr(mr);
}

static const struct kind {
	void *(*create)(const struct end *end);
	int (*destroy)(void *object);
} kinds[] = { { create_qp, destroy_qp }, { create_cq, destroy_cq }, { create_mr, destroy_mr } };

static double cost_of_each(const struct end *end, const struct kind *kind, int count)
{
	static void *objects[MANY];
	double start = now_us();

	for (int i = 0; i < count; i++) {
		objects[i] = kind->create(end);
		must(objects[i]);
	}
	for (int i = 0; i < count; i++)
		must(!kind->destroy(objects[i]));
	return (now_us() - start) / count;
}

/*
 * For QPs, CQs and MRs, prints the cost of one object when many exist, and the ratio of that cost
 * to the cost when few exist.
 */
static void objects(void)
{
	struct connection connection;

	connection_open(&connection, server, client);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		double few, many;

		/* Warms up. */
		cost_of_each(&connection.client, &kinds[i], FEW / 10);
		few = cost_of_each(&connection.client, &kinds[i], FEW);
		many = cost_of_each(&connection.client, &kinds[i], MANY);
		printf("%.0f %.2f ", many, many / few);
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: scale idle|bulk|objects SERVER CLIENT");

	server = argv[2];
	client = argv[3];
	if (!strcmp(argv[1], "idle"))
		idle();
	else if (!strcmp(argv[1], "bulk"))
		bulk();
	else if (!strcmp(argv[1], "objects"))
		objects();
	else
		errx(2, "there is no mode '%s'", argv[1]);
	return 0;
}
