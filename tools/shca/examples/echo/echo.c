// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * rdma_echo client|server HOST: the client sends numbers, and the server on HOST sends them back.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rdma/rdma_verbs.h>

#define PORT		"7471"
#define MESSAGES	50

struct end {
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
	struct {
		long in, out;
	} words;
};

static void must(int error, const char *what)
{
	if (error)
		err(EXIT_FAILURE, "cannot %s", what);
}

static struct rdma_cm_id *create_endpoint(const char *host, int flags)
{
	const struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP };
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};
	struct rdma_addrinfo *address;
	struct rdma_cm_id *id;

	must(rdma_getaddrinfo(host, PORT, &hints, &address), "look the host up");
	must(rdma_create_ep(&id, address, NULL, &attr), "create an endpoint");
	rdma_freeaddrinfo(address);
	return id;
}

static void register_words(struct end *end)
{
	end->mr = rdma_reg_msgs(end->id, &end->words, sizeof(end->words));
	must(!end->mr, "register memory");
}

static void post_receive(struct end *end)
{
	must(rdma_post_recv(end->id, NULL, &end->words.in, sizeof(long), end->mr), "receive");
}

static void post_send(struct end *end, long value)
{
	end->words.out = value;
	must(rdma_post_send(end->id, NULL, &end->words.out, sizeof(long), end->mr, 0), "send");
}

static void await(struct end *end, int (*get)(struct rdma_cm_id *id, struct ibv_wc *wc))
{
	struct ibv_wc wc;

	must(get(end->id, &wc) != 1, "get a completion");
	if (wc.status)
		errx(EXIT_FAILURE, "%s", ibv_wc_status_str(wc.status));
}

static void run_client(struct end *end, const char *host)
{
	end->id = create_endpoint(host, 0);
	register_words(end);
	must(rdma_connect(end->id, NULL), "connect");

	for (long i = 1; i <= MESSAGES; i++) {
		post_receive(end);
		post_send(end, i);
		/* The adapter may read the buffer at any time until the send has completed. */
		if (PLANT_BUG)
			end->words.out = 0;
		await(end, rdma_get_send_comp);
		await(end, rdma_get_recv_comp);
		if (end->words.in != i)
			errx(EXIT_FAILURE, "sent %ld, but %ld came back", i, end->words.in);
	}
}

static void run_server(struct end *end, const char *host)
{
	struct rdma_cm_id *listener = create_endpoint(host, RAI_PASSIVE);

	must(rdma_listen(listener, 1), "listen");
	puts("listening");
	fflush(stdout);
	must(rdma_get_request(listener, &end->id), "get a request");
	register_words(end);
	post_receive(end);
	must(rdma_accept(end->id, NULL), "accept");

	for (int i = 1; i <= MESSAGES; i++) {
		long value;

		await(end, rdma_get_recv_comp);
		value = end->words.in;
		if (i < MESSAGES)
			post_receive(end);
		post_send(end, value);
		await(end, rdma_get_send_comp);
	}
	rdma_destroy_ep(listener);
}

int main(int argc, char **argv)
{
	struct end end = {};

	if (argc == 3 && !strcmp(argv[1], "client"))
		run_client(&end, argv[2]);
	else if (argc == 3 && !strcmp(argv[1], "server"))
		run_server(&end, argv[2]);
	else
		errx(EXIT_FAILURE, "usage: rdma_echo client|server HOST");

	rdma_disconnect(end.id);
	rdma_dereg_mr(end.mr);
	rdma_destroy_ep(end.id);
	return EXIT_SUCCESS;
}
