# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
obj-$(CONFIG_INFINIBAND_SHCA) += shca.o

ccflags-y += -I$(src)

# Feature tests for compat.h
ccflags-y += $(if $(wildcard $(srctree)/include/rdma/iter.h),-DSHCA_HAS_RDMA_ITER_H)

shca-y := main.o fault.o ifc.o journal.o mem.o paging.o reason.o

shca-y += $(addprefix control/, adapters.o links.o netlink.o rules.o status.o tap.o why.o)

shca-y += $(addprefix verbs/, agent.o ah.o channel.o context.o counters.o cq.o \
	dct.o device.o devx.o devx_event.o devx_umem.o event.o kernel_poll.o \
	kernel_post.o kernel_queue.o mr.o multicast.o native.o pd.o port.o qp.o \
	qp_modify.o srq.o uar.o udata.o umem.o)

shca-y += $(addprefix cmd/, mailbox.o srq.o wrappers.o)

shca-y += $(addprefix hca/, command.o counters.o cq.o cq_command.o dct.o descriptor.o \
	doorbell.o eth_port.o eth_queue.o feature.o field.o flow.o flow_action.o guard.o hca.o \
	layout.o mcg.o mkey.o mkey_access.o mkey_update.o object.o opcodes.o poller.o qp.o \
	qp_control.o qp_modify.o query.o signature.o signature_walk.o srq.o tags.o uar.o \
	uar_map.o uctx.o umem.o vport.o)
shca-$(CONFIG_X86_64) += hca/store_x86.o

shca-y += $(addprefix transport/, atomic.o backlog.o completion.o dc.o engine.o execute.o \
	headers.o late.o pace.o receive.o rendezvous.o requester.o responder.o tag_list.o \
	tag_receive.o umr.o window.o wqe.o xrc.o)

shca-y += $(addprefix fabric/, capture.o disturb.o link.o mad.o parse.o pma.o port.o \
	port_info.o roce.o roce_address.o roce_group.o roce_receive.o roce_send.o sma.o switch.o \
	switch_mad.o wire.o)

shca-$(CONFIG_INFINIBAND_SHCA_KUNIT_TEST) += $(addprefix tests/, abi_test.o command_test.o \
	fixture.o kernel_verbs_test.o mem_test.o reason_test.o responder_test.o sma_test.o \
	wire_test.o $(if $(CONFIG_X86_64),store_test.o))
