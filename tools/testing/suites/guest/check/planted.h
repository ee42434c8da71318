/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Small programs with one planted bug each, and the fixture that they share.
 */
#ifndef PLANTED_H
#define PLANTED_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <infiniband/verbs.h>

#define PAGE		4096
#define BUFFER_SIZE	(4 * PAGE)
/* Too long for libmlx5 to put into a WQE or for the device to put into a CQE */
#define LENGTH		256
#define DEPTH		16
#define QKEY		0x1234
#define ACCESS		(IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS | IBV_ACCESS_MW_BIND)
#define REMOTE_ACCESS	(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
			 IBV_ACCESS_REMOTE_ATOMIC)

/**
 * struct program - a program with a bug, and its corrected twin
 * @name: selects the program
 * @reasons: the findings and notes that the bug must cause, sorted and separated by commas
 * @words: a regular expression that the sentence of one of those must match
 * @is_racy: the device could be faster than the bug, so the program must be repeated
 * @run: the program, or its twin if @bug is false
 * @next: in the list of all programs
 */
struct program {
	const char *name;
	const char *reasons;
	const char *words;
	bool is_racy;
	void (*run)(bool bug);
	struct program *next;
};

#define DEFINE_PROGRAM(name, reasons, words, is_racy) \
	static void run_##name(bool bug); \
	static __attribute__((constructor)) void add_##name(void) \
	{ \
		static struct program program = { #name, reasons, words, is_racy, run_##name }; \
		add_program(&program); \
	} \
	static void run_##name(bool bug)

#define PROGRAM(name, reasons)	DEFINE_PROGRAM(name, reasons, ".", false)
#define RACY(name, reasons)	DEFINE_PROGRAM(name, reasons, ".", true)
#define REFUSED(name, words)	DEFINE_PROGRAM(name, "call_refused", words, false)

void add_program(struct program *program);

/**
 * struct end - one end of a connection. After each round, its objects are destroyed unless NULL.
 * @context: the device
 * @lid: the LID of its port
 * @pd: the PD of all objects
 * @cq: the CQ of all queues
 * @buffer: BUFFER_SIZE bytes, which differ between the two ends at first
 * @mr: @buffer, with all access flags
 * @mw: a window
 * @srq: an SRQ
 * @ah: on UD, the address of the other end
 * @init: what create_qps() asks for
 * @attr: what connect_qps() asks for
 * @qp: the QP
 */
struct end {
	struct ibv_context *context;
	uint16_t lid;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	char *buffer;
	struct ibv_mr *mr;
	struct ibv_mw *mw;
	struct ibv_srq *srq;
	struct ibv_ah *ah;
	struct ibv_qp_init_attr_ex init;
	struct ibv_qp_attr attr;
	struct ibv_qp *qp;
};

/* On shca0 and on shca1 */
extern struct end near, far;

/**
 * struct place - the call that the finding must name
 * @function: the function that makes the call
 * @line: the line of the call
 */
extern struct place {
	const char *function;
	int line;
} culprit;

#define CULPRIT(call)	(culprit = (struct place) { __func__, __LINE__ }, (call))

#define EXPECT(condition) \
	((condition) ? (void)0 : errx(EXIT_FAILURE, "%s:%d: not true: %s (errno %d)", __func__, \
				      __LINE__, #condition, errno))

/* This is a macro so that the post is in the program's own function and line. */
#define POST(qp, wr)	EXPECT(!ibv_post_send(qp, wr, &bad_wr))

extern __thread struct ibv_send_wr *bad_wr;

void create_qps(enum ibv_qp_type type);
int try_to_move(struct end *end, enum ibv_qp_state state);
void connect_end(struct end *end);
void connect_qps(void);
void open_connection(enum ibv_qp_type type);
/* Closes the device with whatever objects it has. */
void abandon_end(struct end *end);

/*
 * Returns a signalled WR of @near for the bytes at the offsets @local and @remote in the buffers.
 * The WR is valid until the thread has made a few more.
 */
struct ibv_send_wr *request(enum ibv_wr_opcode opcode, size_t local, size_t remote);
/* Starts to post a WRITE or, on UD, a send with the ibv_wr_*() calls. */
struct ibv_qp_ex *build(unsigned int flags);
int try_to_receive(struct end *end);
/* Waits for @count completions. They must be successful, except in a program with its bug. */
void complete(struct end *end, int count);
void deregister(struct end *end);
void register_buffer(struct end *end);
/* Whether the buffers have the same LENGTH bytes at the two offsets */
bool are_equal(size_t local, size_t remote);

#endif /* PLANTED_H */
