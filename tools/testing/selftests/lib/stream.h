/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Traffic in the background: a thread posts one request over and over.
 */
#ifndef SELFTESTS_STREAM_H
#define SELFTESTS_STREAM_H

#include <pthread.h>
#include <stdatomic.h>

#include "work.h"

#define STREAM_WINDOW 8

struct stream {
	struct endpoint *end;
	struct request request;
	pthread_t thread;
	atomic_ulong completed;
	atomic_bool stopping;
	atomic_bool failed;
	struct ibv_wc failure;
};

/* Returns once requests are completing. The thread owns the send queue until it ends. */
void stream_start(struct stream *stream, struct endpoint *end, enum ibv_wr_opcode opcode,
		  uint32_t length);
void stream_expect_progress(struct stream *stream, unsigned long requests);
/* Ends the thread, whatever has become of its requests. */
void stream_abandon(struct stream *stream);
/* Ends the thread. Every request must succeed. */
void stream_finish(struct stream *stream);
/* The thread ends by itself at this error, and the rest of its requests are flushed. */
void stream_expect_error(struct stream *stream, enum ibv_wc_status status,
			 enum shca_syndrome syndrome);

#endif
