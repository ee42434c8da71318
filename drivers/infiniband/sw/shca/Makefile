# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
obj-$(CONFIG_INFINIBAND_SHCA) += shca.o

ccflags-y += -I$(src)

# Feature tests for compat/compat.h
#
# $(call has,HEADER,WORDS): defines SHCA_HAS_<word> for each word that the header contains.
has = $(addprefix -DSHCA_HAS_,$(sort $(shell grep -ow $(addprefix -e ,$(2)) $(srctree)/include/$(1))))
# $(call says,HEADER,PATTERN,NAME): defines SHCA_HAS_<NAME> if the header matches the pattern.
# The pattern can span lines. Write \W for a parenthesis, which would confuse make.
says = $(shell grep -qz '$(2)' $(srctree)/include/$(1) && echo -DSHCA_HAS_$(3))
# $(call exists,HEADER): defines SHCA_HAS_<file>_h if the header exists. This replaces
# __has_include(), which sparse does not support.
exists = $(if $(wildcard $(srctree)/include/$(1)),-DSHCA_HAS_$(subst .,_,$(notdir $(1))))

ccflags-y += $(call exists,linux/unaligned.h) $(call exists,rdma/iter.h)
ccflags-y += $(call exists,linux/sched/exec_state.h) $(call exists,net/gso.h)
ccflags-y += $(call has,linux/crc32.h,__crc32c_le crc32_optimizations)
ccflags-y += $(call has,linux/crc64.h,crc64_nvme)
ccflags-y += $(call has,linux/device.h,dev_set_dma_coherent)
ccflags-y += $(call has,linux/dma-buf.h,invalidate_mappings)
ccflags-y += $(call has,linux/hrtimer.h,hrtimer_setup) $(call has,linux/mm.h,vm_flags_mod)
ccflags-y += $(call has,linux/skbuff.h,skb_frags_readable) $(call has,linux/string.h,sized_strscpy)
ccflags-y += $(call has,linux/workqueue.h,system_bh_wq system_dfl_wq)
ccflags-y += $(call has,linux/mlx5/qp.h,MLX5_TERMINATE_SCATTER_LIST_LKEY)
ccflags-y += $(call has,linux/mlx5/mlx5_ifc.h,req_rnr_retries_exceeded silent_mode_valid wq_umem_offset)
ccflags-y += $(call has,rdma/ib_umem.h,ib_umem_get_va __rdma_umem_block_iter_next)
ccflags-y += $(call has,rdma/ib_verbs.h,create_user_cq ib_dmah ib_virt_dma_to_ptr resize_user_cq)
ccflags-y += $(call has,net/genetlink.h,genl_info_dump) $(call has,net/inet_sock.h,inet_clear_bit)
ccflags-y += $(call has,net/devlink.h,devl_param_driverinit_value_set)
ccflags-y += $(call says,net/devlink.h,devl_param_driverinit_value_set[^;]*param_value \*,param_pointer)
ccflags-y += $(call says,linux/device.h,\*uevent\W\Wstruct device,mutable_uevent)
ccflags-y += $(call says,linux/module.h,import_ns. __stringify,bare_namespace)
ccflags-y += $(call says,linux/pci.h,\*driver_override;,pci_override)
ccflags-y += $(call says,linux/eventfd.h,eventfd_signal\Wstruct eventfd_ctx .ctx. __u64,eventfd_count)
ccflags-y += $(call says,linux/mm.h,long pin_user_pages_remote[^;]*vmas,pinned_vmas)
ccflags-y += $(call says,linux/platform_device.h,int \W\*remove\W,remove_status)
ccflags-y += $(call says,linux/slab.h,DEFINE_FREE\Wkvfree\W,kvfree)
ccflags-y += $(call says,net/udp_tunnel.h,udp_tunnel_sock_release\Wstruct sock\W,udp_tunnel_sk)
ccflags-y += $(call says,trace/stages/stage6_event_callback.h,__assign_str\Wdst. src,string_source)
ccflags-y += $(call says,rdma/ib_verbs.h,\*create_cq\W[^;]*uverbs_attr_bundle,cq_bundle)
ccflags-y += $(call says,rdma/ib_verbs.h,\*reg_user_mr_dmabuf\W[^;]*uverbs_attr_bundle,dmabuf_bundle)

shca-y := main.o
shca-y += $(addprefix control/, adapters.o cables.o checks.o links.o netlink.o netlink_gen.o \
	nodes.o rule.o rules.o status.o tap.o why.o)
shca-y += $(addprefix verbs/, ah.o channel.o cm_fault.o context.o counters.o cq.o dct.o \
	device.o devx.o devx_event.o devx_umem.o dm.o ethernet.o event.o flow.o flow_action.o \
	flow_counters.o flow_matcher.o flow_spec.o integrity.o kernel_mr.o kernel_poll.o \
	kernel_post.o kernel_queue.o mad_agent.o mr.o multicast.o native.o odp.o outage.o \
	pacing.o pd.o pin.o port.o qp.o qp_mask.o qp_modify.o raw_qp.o rss.o srq.o uar.o \
	udata.o uevent.o umem.o wq.o)
shca-y += $(addprefix cmd/, eth.o mailbox.o srq.o wrappers.o)
shca-y += $(addprefix hca/, execute.o hca.o opcodes.o query.o vport.o)
shca-y += $(addprefix doorbell/, clock_map.o memic_map.o poller.o ring.o uar.o uar_map.o)
shca-y += $(addprefix qp/, accessor.o atomic.o check_data.o check_destroy.o check_peer.o \
	check_qp.o check_wr.o check_write.o cnp.o completer.o connection.o control.o cqe.o \
	create.o dc.o dct.o defer.o descriptor.o dma.o execute.o fast_path.o flush.o headers.o \
	late.o mcg.o migration.o modify.o overlap.o pacing.o receive.o recv_scan.o \
	rendezvous.o request_fault.o requester.o reserved_qpn.o resources.o responder.o run.o \
	stream.o tag_list.o tag_receive.o umr.o window.o wqe.o xrc.o)
shca-y += $(addprefix eth/, caps.o checksum.o flow.o flow_action.o flush.o frame.o nic.o \
	port.o receive.o rewrite.o rq.o send.o sq.o steer.o tir.o wq.o)
shca-y += $(addprefix queue/, cq.o cq_command.o cq_compress.o doorbell.o sgl.o srq.o tags.o)
shca-y += $(addprefix mem/, backing.o buffer.o cached_key.o dmabuf.o guard.o key_history.o \
	klm.o mapping.o memic.o mkey_access.o mkey_check.o mkey_command.o mkey_paging.o \
	mkey_update.o odp.o signature.o signature_walk.o umem.o)
shca-y += $(addprefix fabric/ib/, answer.o cable.o default_switch.o forward.o identity.o link.o \
	node.o node_mad.o pma.o port_info.o sma.o switch.o transit.o trap.o)
shca-y += $(addprefix fabric/roce/, batch.o gid.o group.o parse.o receive.o roce.o route.o \
	send.o v1.o)
shca-y += $(addprefix fabric/, barrier.o capture.o congestion.o mad.o packet_fault.o port.o \
	port_state.o wire.o xmit.o)
shca-y += $(addprefix core/, adapter.o cache.o command.o counters.o descriptor.o feature.o \
	field.o ifc.o model.o object.o scan.o schedule.o span.o uctx.o workqueue.o)
shca-y += $(addprefix diag/, cause.o check.o fault.o journal.o reason.o)
shca-y += $(addprefix compat/, compat.o)
shca-$(CONFIG_X86_64) += doorbell/store_x86.o
ifneq ($(CONFIG_ARM64)$(CONFIG_INFINIBAND_SHCA_KUNIT_TEST),)
shca-y += doorbell/store_arm64.o
endif
ifeq ($(CONFIG_PCI)$(CONFIG_X86)$(CONFIG_ARM64),yy)
shca-y += $(addprefix control/, devlink.o pci.o pci_config.o)
endif

shca-$(CONFIG_INFINIBAND_SHCA_KUNIT_TEST) += $(addprefix tests/, abi_test.o check_test.o \
	command_test.o congestion_test.o consumer.o dmabuf_test.o fixture.o integrity_test.o \
	kernel_cq_test.o kernel_keys_test.o kernel_post_test.o mem_test.o pacing_test.o \
	reason_test.o requester_test.o responder_test.o sma_test.o store_arm64_test.o \
	wire_test.o $(if $(CONFIG_X86_64),store_x86_test.o))
