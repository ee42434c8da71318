// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * planted list        prints the name, reasons and words of each program
 * planted NAME        runs a program with its bug, and prints the function and line to blame
 * planted fixed       runs every corrected twin, each in a process that has the program's name
 * planted poster DEV  prints the library in which ibv_post_send() on that device begins
 */
#include <execinfo.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "planted.h"

#define RACY_ROUNDS	20
#define KEPT_WRS	4

struct end near, far;
struct place culprit;
__thread struct ibv_send_wr *bad_wr;

static struct program *programs, **last_program = &programs;
static struct ibv_device **devices;
static bool has_bug;

void add_program(struct program *program)
{
	*last_program = program;
	last_program = &program->next;
}

static struct ibv_context *open_device(const char *name)
{
	for (struct ibv_device **device = devices; *device; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			return ibv_open_device(*device);
	return NULL;
}

static void open_end(struct end *end, const char *name)
{
	struct ibv_port_attr port;

	end->context = open_device(name);
	EXPECT(end->context && !ibv_query_port(end->context, 1, &port));
	end->lid = port.lid;
	end->pd = ibv_alloc_pd(end->context);
	EXPECT(end->pd);
}

static void close_end(struct end *end)
{
	if (end->context)
		EXPECT(!ibv_dealloc_pd(end->pd) && !ibv_close_device(end->context));
}

void abandon_end(struct end *end)
{
	EXPECT(!ibv_close_device(end->context));
	*end = (struct end) {};
}

void register_buffer(struct end *end)
{
	end->mr = ibv_reg_mr(end->pd, end->buffer, BUFFER_SIZE, ACCESS);
	EXPECT(end->mr);
}

void deregister(struct end *end)
{
	EXPECT(!ibv_dereg_mr(end->mr));
	end->mr = NULL;
}

static void begin_round(struct end *end, const struct end *peer)
{
	*end = (struct end) { .context = end->context, .lid = end->lid, .pd = end->pd };
	end->buffer = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	end->cq = ibv_create_cq(end->context, 32 * DEPTH, NULL, NULL, 0);
	EXPECT(end->buffer != MAP_FAILED && end->cq);
	for (int page = 0; page < BUFFER_SIZE / PAGE; page++)
		memset(end->buffer + page * PAGE, (end == &near ? 'a' : 'A') + page, PAGE);
	register_buffer(end);

	end->init = (struct ibv_qp_init_attr_ex) {
		.cap = { DEPTH, DEPTH, 1, 1 },
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = end->pd,
	};
	end->attr = (struct ibv_qp_attr) {
		.port_num = 1,
		.qp_access_flags = REMOTE_ACCESS,
		.qkey = QKEY,
		.ah_attr = { .dlid = peer->lid, .port_num = 1 },
		.path_mtu = IBV_MTU_1024,
		.sq_psn = 1000 * end->lid,
		.rq_psn = 1000 * peer->lid,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 1,
		.rnr_retry = 7,
		/* Some bugs end in a timeout, which should not take long. */
		.timeout = has_bug ? 12 : 16,
		.retry_cnt = has_bug ? 1 : 7,
	};
}

static void end_round(struct end *end)
{
	EXPECT(!end->qp || !ibv_destroy_qp(end->qp));
	EXPECT(!end->srq || !ibv_destroy_srq(end->srq));
	EXPECT(!end->ah || !ibv_destroy_ah(end->ah));
	EXPECT(!end->mw || !ibv_dealloc_mw(end->mw));
	EXPECT(!end->mr || !ibv_dereg_mr(end->mr));
	EXPECT(!end->cq || !ibv_destroy_cq(end->cq));
	EXPECT(!end->buffer || !munmap(end->buffer, BUFFER_SIZE));
}

static void create_qp(struct end *end, enum ibv_qp_type type)
{
	end->init.qp_type = type;
	end->init.send_cq = end->cq;
	end->init.recv_cq = end->cq;
	end->init.srq = end->srq;
	if (end->init.send_ops_flags)
		end->init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	end->qp = ibv_create_qp_ex(end->context, &end->init);
	EXPECT(end->qp);
}

void create_qps(enum ibv_qp_type type)
{
	create_qp(&near, type);
	create_qp(&far, type);
	near.attr.dest_qp_num = far.qp->qp_num;
	far.attr.dest_qp_num = near.qp->qp_num;
	if (type == IBV_QPT_UD) {
		near.ah = ibv_create_ah(near.pd, &near.attr.ah_attr);
		EXPECT(near.ah);
	}
}

int try_to_move(struct end *end, enum ibv_qp_state state)
{
	static const int rc_masks[IBV_QPS_ERR + 1] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	static const int ud_masks[IBV_QPS_ERR + 1] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};
	int mask = end->qp->qp_type == IBV_QPT_UD ? ud_masks[state] : rc_masks[state];

	end->attr.qp_state = state;
	return CULPRIT(ibv_modify_qp(end->qp, &end->attr, IBV_QP_STATE | mask));
}

void connect_end(struct end *end)
{
	struct place kept = culprit;

	while (end->qp->state < IBV_QPS_RTS)
		EXPECT(!try_to_move(end, end->qp->state + 1));
	culprit = kept;
}

void connect_qps(void)
{
	connect_end(&near);
	connect_end(&far);
}

void open_connection(enum ibv_qp_type type)
{
	create_qps(type);
	connect_qps();
}

struct ibv_send_wr *request(enum ibv_wr_opcode opcode, size_t local, size_t remote)
{
	static __thread struct ibv_send_wr wrs[KEPT_WRS];
	static __thread struct ibv_sge sges[KEPT_WRS];
	static __thread unsigned int count;
	struct ibv_sge *sge = &sges[count % KEPT_WRS];
	struct ibv_send_wr *wr = &wrs[count++ % KEPT_WRS];

	*sge = (struct ibv_sge) { (uintptr_t)near.buffer + local, LENGTH, near.mr->lkey };
	*wr = (struct ibv_send_wr) {
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = sge,
		.num_sge = 1,
	};
	if (near.qp->qp_type == IBV_QPT_UD) {
		wr->wr.ud = (typeof(wr->wr.ud)) { near.ah, far.qp->qp_num, QKEY };
	} else if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr->wr.atomic.remote_addr = (uintptr_t)far.buffer + remote;
		wr->wr.atomic.compare_add = 1;
		wr->wr.atomic.rkey = far.mr->rkey;
		sge->length = sizeof(uint64_t);
	} else if (opcode != IBV_WR_SEND) {
		wr->wr.rdma.remote_addr = (uintptr_t)far.buffer + remote;
		wr->wr.rdma.rkey = far.mr->rkey;
	}
	return wr;
}

struct ibv_qp_ex *build(unsigned int flags)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(near.qp);

	ibv_wr_start(qp);
	qp->wr_flags = flags;
	if (near.qp->qp_type == IBV_QPT_UD) {
		ibv_wr_send(qp);
		ibv_wr_set_ud_addr(qp, near.ah, far.qp->qp_num, QKEY);
	} else {
		ibv_wr_rdma_write(qp, far.mr->rkey, (uintptr_t)far.buffer);
	}
	ibv_wr_set_sge(qp, near.mr->lkey, (uintptr_t)near.buffer, LENGTH);
	return qp;
}

int try_to_receive(struct end *end)
{
	struct ibv_sge sge = { (uintptr_t)end->buffer, PAGE, end->mr->lkey };
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	if (end->srq)
		return ibv_post_srq_recv(end->srq, &wr, &bad);
	return ibv_post_recv(end->qp, &wr, &bad);
}

void complete(struct end *end, int count)
{
	struct ibv_wc wc;
	int polled;

	for (; count; count -= polled) {
		polled = ibv_poll_cq(end->cq, 1, &wc);
		EXPECT(polled >= 0);
		EXPECT(!polled || has_bug || wc.status == IBV_WC_SUCCESS);
	}
}

bool are_equal(size_t local, size_t remote)
{
	return !memcmp(near.buffer + local, far.buffer + remote, LENGTH);
}

static void run(const struct program *program, int rounds)
{
	open_end(&near, "shca0");
	open_end(&far, "shca1");
	while (rounds--) {
		begin_round(&near, &far);
		begin_round(&far, &near);
		program->run(has_bug);
		end_round(&near);
		end_round(&far);
	}
	close_end(&near);
	close_end(&far);
}

static void run_twins(void)
{
	int status;

	for (const struct program *program = programs; program; program = program->next) {
		if (!fork()) {
			prctl(PR_SET_NAME, program->name);
			run(program, 1);
			exit(EXIT_SUCCESS);
		}
		if (wait(&status) < 0 || status)
			errx(EXIT_FAILURE, "the twin of %s has failed", program->name);
		puts(program->name);
		fflush(stdout);
	}
}

static void run_bug(const char *name)
{
	const struct program *program = programs;

	while (program && strcmp(program->name, name))
		program = program->next;
	EXPECT(program);

	has_bug = true;
	run(program, program->is_racy ? RACY_ROUNDS : 1);
	if (culprit.function)
		printf("culprit %s %d\n", culprit.function, culprit.line);
}

static void print_poster(const char *name)
{
	struct ibv_context *context = open_device(name);

	EXPECT(context);
	backtrace_symbols_fd((void *[]) { context->ops.post_send }, 1, STDOUT_FILENO);
	EXPECT(!ibv_close_device(context));
}

int main(int argc, char **argv)
{
	EXPECT(argc > 1);
	if (!strcmp(argv[1], "list")) {
		for (const struct program *program = programs; program; program = program->next)
			printf("%s %s %s\n", program->name, program->reasons, program->words);
		return EXIT_SUCCESS;
	}

	devices = ibv_get_device_list(NULL);
	EXPECT(devices);
	if (!strcmp(argv[1], "fixed"))
		run_twins();
	else if (!strcmp(argv[1], "poster") && argc > 2)
		print_poster(argv[2]);
	else
		run_bug(argv[1]);
	ibv_free_device_list(devices);
	return EXIT_SUCCESS;
}
