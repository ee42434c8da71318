// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "work.h"

#define GUARD_SIZE 16

static const struct operation operations[] = {
	{ "send", IBV_WR_SEND, IBV_WC_SEND, .takes_receive = true },
	{ "send with immediate", IBV_WR_SEND_WITH_IMM, IBV_WC_SEND,
	  .takes_receive = true, .has_immediate = true },
	{ "write", IBV_WR_RDMA_WRITE, IBV_WC_RDMA_WRITE, .takes_receive = false },
	{ "write with immediate", IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WC_RDMA_WRITE,
	  .takes_receive = true, .has_immediate = true },
	{ "read", IBV_WR_RDMA_READ, IBV_WC_RDMA_READ, .takes_receive = false },
	{ "compare-and-swap", IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WC_COMP_SWAP, .is_atomic = true },
	{ "fetch-and-add", IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WC_FETCH_ADD, .is_atomic = true },
};

const struct operation *operation_of(enum ibv_wr_opcode opcode)
{
	for (int i = 0; i < ARRAY_SIZE(operations); i++)
		if (operations[i].opcode == opcode)
			return &operations[i];
	fail("the library knows no opcode %d", opcode);
}

struct ibv_sge buffer_sge(const struct endpoint *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge) { (uintptr_t)end->buffer + offset, length, end->mr->lkey };
}

void request_set_target(struct request *request, uint64_t address, uint32_t rkey)
{
	struct ibv_send_wr *wr = &request->wr;

	if (operation_of(wr->opcode)->is_atomic) {
		wr->wr.atomic.remote_addr = address;
		wr->wr.atomic.rkey = rkey;
	} else {
		wr->wr.rdma.remote_addr = address;
		wr->wr.rdma.rkey = rkey;
	}
}

void request_init(struct request *request, const struct endpoint *end, enum ibv_wr_opcode opcode,
		  uint32_t length)
{
	struct ibv_send_wr *wr = &request->wr;

	request->sge = buffer_sge(end, 0, length);
	*wr = (struct ibv_send_wr) {
		.opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &request->sge,
		.num_sge = 1,
		.imm_data = htobe32(IMMEDIATE),
		.qp_type.xrc.remote_srqn = end->remote.srqn,
	};
	if (end->qp->qp_type == IBV_QPT_UD) {
		wr->wr.ud.ah = end->ah;
		wr->wr.ud.remote_qpn = end->attr.dest_qp_num;
		wr->wr.ud.remote_qkey = QKEY;
		return;
	}
	request_set_target(request, end->remote.buffer, end->remote.rkey);
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		wr->wr.atomic.compare_add = 1;
}

struct ibv_qp_ex *begin_request(struct endpoint *end, unsigned int flags)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);

	ibv_wr_start(qp);
	qp->wr_id = end->sends_posted++;
	qp->wr_flags = IBV_SEND_SIGNALED | flags;
	return qp;
}

void finish_request(struct endpoint *end)
{
	errno = ibv_wr_complete(ibv_qp_to_qp_ex(end->qp));
	if (errno)
		fail("cannot post send %lu: %m", end->sends_posted - 1);
}

/* ibv_post_send() has no way to name a DC target. */
static void post_on_dc(struct endpoint *end, const struct ibv_send_wr *wr)
{
	struct ibv_qp_ex *qp = begin_request(end, wr->send_flags);

	switch (wr->opcode) {
	case IBV_WR_SEND:
		ibv_wr_send(qp);
		break;
	case IBV_WR_SEND_WITH_IMM:
		ibv_wr_send_imm(qp, wr->imm_data);
		break;
	case IBV_WR_RDMA_WRITE:
		ibv_wr_rdma_write(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		ibv_wr_rdma_write_imm(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr, wr->imm_data);
		break;
	case IBV_WR_RDMA_READ:
		ibv_wr_rdma_read(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	default:
		require(wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD);
		ibv_wr_atomic_fetch_add(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
					wr->wr.atomic.compare_add);
	}
	mlx5dv_wr_set_dc_addr_stream(mlx5dv_qp_ex_from_ibv_qp_ex(qp), end->ah, end->remote.qpn,
				     end->dc_key, end->stream);
	ibv_wr_set_sge_list(qp, wr->num_sge, wr->sg_list);
	finish_request(end);
}

void post_request(struct endpoint *end, struct request *request)
{
	struct ibv_send_wr *refused;

	if (end->qp->qp_type == IBV_QPT_DRIVER) {
		post_on_dc(end, &request->wr);
		return;
	}
	for (struct ibv_send_wr *wr = &request->wr; wr; wr = wr->next)
		wr->wr_id = end->sends_posted++;
	errno = ibv_post_send(end->qp, &request->wr, &refused);
	if (errno)
		fail("cannot post send %lu: %m", refused->wr_id);
}

void post_send(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct request request;

	request_init(&request, end, opcode, length);
	post_request(end, &request);
}

void post_unsignalled(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct request request;

	request_init(&request, end, opcode, length);
	request.wr.send_flags = 0;
	post_request(end, &request);
}

void post_recv_list(struct endpoint *end, struct ibv_sge *list, int count)
{
	struct ibv_recv_wr wr = { .wr_id = end->recvs_posted++, .sg_list = list, .num_sge = count };
	struct ibv_recv_wr *refused;

	if (end->srq)
		errno = ibv_post_srq_recv(end->srq, &wr, &refused);
	else
		errno = ibv_post_recv(end->qp, &wr, &refused);
	if (errno)
		fail("cannot post receive %lu: %m", wr.wr_id);
}

void post_recv(struct endpoint *end, uint32_t length)
{
	struct ibv_sge sge = buffer_sge(end, 0, length);

	post_recv_list(end, &sge, 1);
}

bool poll_completion(struct ibv_cq *cq, struct ibv_wc *wc)
{
	int count = ibv_poll_cq(cq, 1, wc);

	require(count >= 0);
	return count;
}

struct ibv_wc wait_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	if (!poll_completion(cq, &wc))
		wait_until(poll_completion(cq, &wc));
	return wc;
}

static void check_status(const struct ibv_wc *wc, enum ibv_wc_status status,
			 enum shca_syndrome syndrome, bool is_recv)
{
	if (wc->status != status)
		fail("request %lu of QP %#x ended in \"%s\" (vendor_err %#x), not \"%s\" (%s)",
		     wc->wr_id, wc->qp_num, ibv_wc_status_str(wc->status),
		     wc->status ? wc->vendor_err : 0, ibv_wc_status_str(status),
		     reason_name(syndrome));
	if (status)
		expect_vendor_err(wc, syndrome, is_recv);
}

void expect_status(const struct ibv_wc *wc, enum ibv_wc_status status, enum shca_syndrome syndrome)
{
	check_status(wc, status, syndrome, false);
}

void expect_no_completion(struct endpoint *end)
{
	struct ibv_wc wc;

	settle();
	if (poll_completion(end->send_cq, &wc) || poll_completion(end->recv_cq, &wc))
		fail("request %lu of QP %#x should not have completed, and ended in \"%s\"",
		     wc.wr_id, wc.qp_num, ibv_wc_status_str(wc.status));
}

static struct ibv_wc expect_next(struct endpoint *end, bool is_recv, uint64_t id,
				 enum ibv_wc_status status, enum shca_syndrome syndrome)
{
	struct ibv_wc wc = wait_completion(is_recv ? end->recv_cq : end->send_cq);

	check_status(&wc, status, syndrome, is_recv);
	if (wc.wr_id != id || wc.qp_num != end->qp->qp_num)
		fail("request %lu of QP %#x completed, not %lu of QP %#x", wc.wr_id, wc.qp_num, id,
		     end->qp->qp_num);
	claim_reason(end->hca, &wc, syndrome);
	return wc;
}

struct ibv_wc expect_send(struct endpoint *end)
{
	return expect_next(end, false, end->sends_done++, IBV_WC_SUCCESS, SHCA_SYND_NONE);
}

struct ibv_wc expect_recv(struct endpoint *end, uint32_t length)
{
	struct ibv_wc wc;

	wc = expect_next(end, true, end->recvs_done++, IBV_WC_SUCCESS, SHCA_SYND_NONE);
	if (wc.byte_len != length)
		fail("received %u bytes, not %u", wc.byte_len, length);
	return wc;
}

void expect_send_error(struct endpoint *end, enum ibv_wc_status status,
		       enum shca_syndrome syndrome)
{
	expect_next(end, false, end->sends_done++, status, syndrome);
}

void expect_recv_error(struct endpoint *end, enum ibv_wc_status status,
		       enum shca_syndrome syndrome)
{
	expect_next(end, true, end->recvs_done++, status, syndrome);
}

int take_sends(struct endpoint *end)
{
	struct ibv_wc wc;
	int count;

	for (count = 0; poll_completion(end->send_cq, &wc); count++) {
		expect_status(&wc, IBV_WC_SUCCESS, SHCA_SYND_NONE);
		require(wc.wr_id == end->sends_done++);
	}
	return count;
}

void expect_all_sends(struct endpoint *end)
{
	while (end->sends_done < end->sends_posted)
		expect_send(end);
}

void expect_sends_flushed(struct endpoint *end)
{
	while (end->sends_done < end->sends_posted)
		expect_send_error(end, IBV_WC_WR_FLUSH_ERR, SHCA_SYND_FLUSHED);
}

void expect_recvs_flushed(struct endpoint *end)
{
	while (end->recvs_done < end->recvs_posted)
		expect_recv_error(end, IBV_WC_WR_FLUSH_ERR, SHCA_SYND_FLUSHED);
}

bool has_landed(const uint8_t *byte)
{
	return __atomic_load_n(byte, __ATOMIC_ACQUIRE);
}

static void expect_arrival(struct endpoint *end, const struct operation *operation, uint32_t length)
{
	struct ibv_wc wc = expect_recv(end, length);
	bool is_write = operation->completion == IBV_WC_RDMA_WRITE;

	require(wc.opcode == (is_write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV));
	require(!!(wc.wc_flags & IBV_WC_WITH_IMM) == operation->has_immediate);
	require(!operation->has_immediate || be32toh(wc.imm_data) == IMMEDIATE);
}

static size_t guard_within(size_t room)
{
	return room < GUARD_SIZE ? room : GUARD_SIZE;
}

void transfer_at(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length,
		 size_t local_offset, size_t remote_offset)
{
	const struct operation *operation = operation_of(opcode);
	size_t header = end->qp->qp_type == IBV_QPT_UD ? GRH_SIZE : 0;
	bool is_read = opcode == IBV_WR_RDMA_READ;
	struct endpoint *sink = is_read ? end : end->peer;
	size_t offset = is_read ? local_offset : remote_offset + header;
	uint8_t *from = is_read ? end->peer->buffer + remote_offset : end->buffer + local_offset;
	uint8_t *to = sink->buffer + offset;
	size_t before = header ? 0 : guard_within(offset);
	size_t after = guard_within(sink->size - offset - length);
	struct ibv_sge room = buffer_sge(end->peer, remote_offset, header + length + after);
	struct request request;
	struct ibv_wc wc;

	fill_pattern(from, length);
	memset(to - before, 0, before + length + after);
	if (operation->takes_receive)
		post_recv_list(sink, &room, operation->completion == IBV_WC_SEND);
	request_init(&request, end, opcode, length);
	request.sge.addr += local_offset;
	if (!header)
		request_set_target(&request, end->remote.buffer + remote_offset, end->remote.rkey);
	post_request(end, &request);

	wc = expect_send(end);
	require(wc.opcode == operation->completion);
	require(!is_read || wc.byte_len == length);
	if (operation->takes_receive)
		expect_arrival(sink, operation, header + length);
	else if (end->qp->qp_type == IBV_QPT_UC && length)
		wait_until(has_landed(to + length - 1));
	expect_bytes(to, from, length);
	expect_zero(to - before, before);
	expect_zero(to + length, after);
}

void transfer(struct endpoint *end, enum ibv_wr_opcode opcode, uint32_t length)
{
	transfer_at(end, opcode, length, 0, 0);
}

void transfer_all_ways(struct endpoint *end)
{
	static const uint32_t lengths[] = { 0, 1, PATH_MTU, PATH_MTU + 1, 2 * BURST + 3 };

	for_each_case(operations)
		for (int i = 0; !row->is_atomic && i < ARRAY_SIZE(lengths); i++)
			transfer_at(end, row->opcode, lengths[i], 1, 7);
}

void expect_pair_works(struct pair *pair)
{
	transfer(&pair->a, IBV_WR_SEND, 100);
	transfer(&pair->b, IBV_WR_SEND, 100);
}
