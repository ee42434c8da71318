.. SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
.. Made from shca-abi.h by tools/testing/manual-tables.sh.

.. list-table::
   :header-rows: 1
   :widths: 1 2 7

   * - Number
     - Name
     - Meaning
   * - 0x001
     - ``flushed``
     - The WR was flushed, because its QP is in an error state or the program asked for a flush. Flushes are counted, and shown beneath the failure that caused them.
   * - 0x002
     - ``wqe_opcode``
     - The WQE's opcode is unknown, or is not valid for this QP type.
   * - 0x003
     - ``wqe_format``
     - The WQE's segments are malformed, or do not fit the size of the WQE.
   * - 0x004
     - ``wqe_length``
     - The message is longer than the QP can send, or the local buffer of an atomic differs in size from the operand.
   * - 0x005
     - ``wqe_address``
     - The WQE's address vector names a source GID that the port does not have, or lacks the GRH that RoCE needs.
   * - 0x006
     - ``doorbell_record``
     - A doorbell record claims more posted WQEs than the queue can hold.
   * - 0x007
     - ``tag_list``
     - An operation on the tag-matching list is invalid, or the QP is not attached to a tag-matching SRQ.
   * - 0x008
     - ``injected``
     - A fault rule failed the work request.
   * - 0x010
     - ``lkey_unknown``
     - No memory region has this local key.
   * - 0x011
     - ``lkey_pd``
     - The local key belongs to another protection domain.
   * - 0x012
     - ``lkey_rights``
     - The local key does not allow this access.
   * - 0x013
     - ``lkey_bounds``
     - The buffer is not wholly inside the local key.
   * - 0x014
     - ``lkey_fixed``
     - A work request tried to bind, configure or invalidate a key that cannot be changed, or that is not in the QP's protection domain.
   * - 0x015
     - ``lkey_update``
     - A bind or UMR is not valid in the key's current state, or its list of entries does not fit the key.
   * - 0x016
     - ``psv_unknown``
     - A WQE or a key names a protection signature value (PSV) that does not exist in its protection domain.
   * - 0x017
     - ``bad_signature``
     - The signature of a block is wrong. The transfer continues.
   * - 0x018
     - ``rkey_unknown``
     - No memory region has this remote key.
   * - 0x019
     - ``rkey_pd``
     - The remote key belongs to another protection domain, or to a memory window that is bound to another QP.
   * - 0x01a
     - ``rkey_rights``
     - The remote key does not allow this access.
   * - 0x01b
     - ``rkey_bounds``
     - The range is not wholly inside the remote key.
   * - 0x01c
     - ``rkey_fixed``
     - A send with invalidate names a key that a peer may not invalidate.
   * - 0x01e
     - ``page_fault``
     - A page of an on-demand paging MR or of a dma-buf is not present yet. The operation is retried, except that an incoming UC or UD packet is dropped.
   * - 0x01f
     - ``key_busy``
     - A key could not be changed because it was being accessed, or other writers kept changing the value that an atomic was to update. The operation is retried.
   * - 0x020
     - ``recv_too_short``
     - The message is longer than the posted receive.
   * - 0x021
     - ``recv_empty``
     - A message arrived and no receive was posted.
   * - 0x022
     - ``qp_rights``
     - The access flags of the responder's QP forbid the operation, or its max_dest_rd_atomic is 0.
   * - 0x023
     - ``atomic_align``
     - The target of an atomic is not aligned to its size.
   * - 0x024
     - ``packet_length``
     - A packet's length does not agree with the responder's path MTU, or with the length given at the start of the message.
   * - 0x025
     - ``packet_order``
     - A packet continues a message that has not started, or starts a message before the previous message has ended.
   * - 0x026
     - ``srq_error``
     - The shared receive queue is in the error state.
   * - 0x027
     - ``xrc_srq``
     - The target's XRC domain has no SRQ with the requested number.
   * - 0x028
     - ``dc_key``
     - The packet's DC access key does not match the key of the DC target.
   * - 0x029
     - ``dc_busy``
     - The DC target has reached its limit of unfinished messages. The initiator retries.
   * - 0x02a
     - ``rd_atomic_depth``
     - The requester had more READs and atomics outstanding than the responder's max_dest_rd_atomic allows. Lower the requester's max_rd_atomic to that value.
   * - 0x030
     - ``retry_exceeded``
     - The requester used up its retries on ACK timeouts or sequence errors. Earlier reasons for dropped packets usually show the cause.
   * - 0x031
     - ``rnr_exceeded``
     - The requester used up its RNR retries, and the responder still had no receive.
   * - 0x032
     - ``nak_invalid``
     - The responder refused the request as invalid.
   * - 0x033
     - ``nak_access``
     - The responder refused access to its memory.
   * - 0x034
     - ``nak_operation``
     - The responder had a local error, such as a bad receive WQE.
   * - 0x035
     - ``bad_response``
     - The length or MTU of a READ response does not match the request.
   * - 0x040
     - ``no_route``
     - No port has the destination LID, a switch has no route to that LID, the IP stack has no route between the two addresses, or a RoCE v1 path lacks its interface or MAC address.
   * - 0x041
     - ``no_qp``
     - The destination adapter has no QP with the requested number.
   * - 0x042
     - ``qp_state``
     - The destination QP is in a state that cannot receive.
   * - 0x043
     - ``wrong_service``
     - The sending QP and the destination QP have different QP types.
   * - 0x044
     - ``wrong_source``
     - The destination QP is connected to an address other than the sender's, or its GID is of the other RoCE version.
   * - 0x045
     - ``wrong_gid``
     - The destination port does not have the packet's destination GID.
   * - 0x046
     - ``wrong_pkey``
     - The packet's P_Key does not match the P_Key of the destination QP.
   * - 0x047
     - ``wrong_qkey``
     - The packet's Q_Key does not match the Q_Key of the destination QP.
   * - 0x048
     - ``psn_ahead``
     - The PSN is later than the responder expects.
   * - 0x049
     - ``psn_duplicate``
     - The PSN is earlier than the responder expects.
   * - 0x04a
     - ``stray_reply``
     - An ACK, NAK or response does not match any outstanding request.
   * - 0x04b
     - ``link_down``
     - A port on the packet's path is not active.
   * - 0x04c
     - ``wrong_lid``
     - A switch forwarded a packet to a port that does not have the destination LID.
   * - 0x04d
     - ``wrong_port``
     - The destination QP is on the adapter's other port.
   * - 0x04e
     - ``no_member``
     - No QP is attached to the group of a multicast packet. This reason is only counted.
   * - 0x04f
     - ``dropped``
     - A fault rule dropped the packet, or had no space left to delay it.
   * - 0x050
     - ``corrupted``
     - A fault rule changed one bit of the packet's payload.
   * - 0x051
     - ``malformed``
     - A packet from the network has an unknown opcode, an invalid header or an invalid length.
   * - 0x052
     - ``wrong_icrc``
     - A packet from the network has a wrong ICRC, so it was damaged or truncated.
   * - 0x053
     - ``link_mtu``
     - A packet is too long for the network interface or the route.
   * - 0x054
     - ``link_overrun``
     - A RoCE port or a cable dropped a packet because its queue was full or memory ran out.
   * - 0x055
     - ``routing_loop``
     - The forwarding tables send a packet in a circle.
   * - 0x056
     - ``no_vl``
     - An SL-to-VL table maps the packet's service level to a virtual lane that carries no data.
   * - 0x057
     - ``bit_error``
     - A cable that has a bit error rate damaged the packet.
   * - 0x058
     - ``wrong_alt_path``
     - A packet asked an armed QP to migrate, but did not come by that QP's alternate path.
   * - 0x060
     - ``cq_overrun``
     - A completion was lost because its CQ was full.
   * - 0x061
     - ``cq_broken``
     - A QP failed because it could not write a completion to an overrun CQ.
   * - 0x070
     - ``mad_malformed``
     - A MAD was dropped because its size, version, class or route is invalid.
   * - 0x071
     - ``mad_refused``
     - A management agent refused a MAD, or the agent's reply was never acknowledged.
   * - 0x072
     - ``wrong_mkey``
     - A subnet management packet lacks the port's M_Key.
   * - 0x073
     - ``no_sm``
     - rdma_cm or another user of the subnet administrator needs a subnet manager, and none is running. Start opensm with the GUID of an shca port.
   * - 0x080
     - ``memic_access``
     - A program accessed an operation address of device memory in a way that the operation does not define, and got SIGBUS.
   * - 0x082
     - ``doorbell_access``
     - A program accessed the UAR of a QP without a doorbell record in a way that is no doorbell of such a QP. If the access was no plain store, the program got SIGBUS.
   * - 0x099
     - ``dc_abandoned``
     - A DC initiator did not finish the message that was using this receive. Hardware reports the same number, which UCX recognizes and ignores.
   * - 0x100
     - ``cmd_opcode``
     - The device has no such command.
   * - 0x101
     - ``cmd_in_length``
     - The input mailbox is too short or too long for the command.
   * - 0x102
     - ``cmd_out_length``
     - The output mailbox is too short for the reply.
   * - 0x103
     - ``cmd_field``
     - A field holds a value outside its range.
   * - 0x104
     - ``cmd_unsupported``
     - A field asks for a feature that the device lacks.
   * - 0x105
     - ``cmd_no_object``
     - The context has no object with the given number.
   * - 0x106
     - ``cmd_busy``
     - Other objects still use the object.
   * - 0x107
     - ``cmd_qp_state``
     - The command is not valid in the QP's current state.
   * - 0x108
     - ``cmd_limit``
     - The adapter or the user has reached the limit for this type of object.
   * - 0x109
     - ``cmd_no_memory``
     - Kernel memory ran out.
   * - 0x10a
     - ``cmd_umem_range``
     - A ring, doorbell record or key is misaligned in its umem, or extends past the end of the umem.
   * - 0x10b
     - ``cmd_umem_read_only``
     - The device would have to write to a umem that is read-only.
   * - 0x10c
     - ``cmd_method``
     - The command cannot be issued by this DEVX call.
   * - 0x10d
     - ``cmd_handle``
     - The command and the handle refer to different objects.
   * - 0x10e
     - ``cmd_uid``
     - The command's context (its uid) was opened without a privilege that the command needs.
   * - 0x10f
     - ``cmd_physical``
     - The command names memory by physical addresses.
   * - 0x110
     - ``cmd_exists``
     - An object with the same identifying fields already exists.
   * - 0x111
     - ``cmd_state``
     - The object is not in the state that the command needs.
   * - 0x112
     - ``cmd_injected``
     - A fault rule failed the command.
   * - 0x200
     - ``verb_invalid``
     - An argument of a verb is outside its range.
   * - 0x201
     - ``verb_unsupported``
     - A verb asks for a feature that the device lacks.
   * - 0x202
     - ``verb_pin``
     - Memory could not be pinned, because it is not mapped, is not writable, or would exceed RLIMIT_MEMLOCK.
   * - 0x300
     - ``buffer_changed``
     - The program changed a send buffer before the WR completed. An adapter reads the buffer at any time until then, so the peer can get old data, new data or a mixture. Wait for the completion, or use IBV_SEND_INLINE.
   * - 0x301
     - ``buffer_unmapped``
     - The program unmapped or discarded the buffer of a WR before the WR completed. The adapter still uses the old pages, which the program no longer sees. Wait for the completion before you free the buffer.
   * - 0x302
     - ``missing_fence``
     - A WR depends on an earlier READ or atomic that has not completed. An adapter starts later WRs without waiting for the response. Set IBV_SEND_FENCE on the later WR if both are on one QP, or wait for the earlier completion.
   * - 0x303
     - ``stale_region``
     - A request used an MR whose pages are no longer the pages at its address. An MR keeps its pages after munmap(), mremap() or madvise(), so the adapter and the program see different data. Deregister the MR when its memory is released, and remove it from any registration cache.
   * - 0x304
     - ``key_in_use``
     - The program destroyed an MR or a memory window that a WR still needed. The WR fails unless the adapter happens to be faster. Wait for the completion, or destroy the QP first.
   * - 0x305
     - ``ah_in_use``
     - The program destroyed an address handle before a WR that uses it had completed. libmlx5 copies the address into the WQE, but other providers read the handle later. Wait for the completion first.
   * - 0x306
     - ``psn_mismatch``
     - A QP's sq_psn is not its peer's rq_psn. If the PSN is behind, the peer takes requests for duplicates, so they can succeed although no data arrives. Otherwise they fail with IBV_WC_RETRY_EXC_ERR. Send each QP's sq_psn to its peer, and use it there as rq_psn.
   * - 0x307
     - ``mtu_mismatch``
     - The two ends of a connection have different values of path_mtu. Messages work until one is longer than the smaller MTU. Exchange the values, and use the smaller one at both ends.
   * - 0x308
     - ``depth_mismatch``
     - A QP's max_rd_atomic is greater than its peer's max_dest_rd_atomic. The connection fails as soon as enough READs or atomics overlap. Exchange the values, and lower max_rd_atomic.
   * - 0x309
     - ``pkey_mismatch``
     - The P_Keys of the two ends of a connection do not match, so each end drops the other's packets. Look up the pkey_index of the same partition at each end. At least one end must be a full member.
   * - 0x30a
     - ``peer_mismatch``
     - A QP sends to a peer that is connected to another QP or address, so no acknowledgment comes back. Check dest_qp_num and ah_attr at the peer.
   * - 0x30b
     - ``unsignalled_queue``
     - A send queue is full of unsignalled WRs. Only a polled completion frees space in the queue, so the QP can never send again. Set IBV_SEND_SIGNALED at least once in every max_send_wr WRs.
   * - 0x30c
     - ``not_on_card``
     - The program did something that the verbs standard allows and shca carries out, but that a ConnectX refuses or treats differently. Do not depend on it.
   * - 0x30d
     - ``unchecked``
     - A process of the command opened an adapter with other credentials than those of the check, so the process was not checked. Run the check as the same user as the process, or as root.
   * - 0x30e
     - ``overlapping_writes``
     - Two WRs in flight write to the same local memory, so its contents are undefined. Benchmarks do this on purpose. Otherwise, give each WR its own buffer.
   * - 0x30f
     - ``small_cq``
     - More WRs can complete into a CQ than the CQ holds. If the program polls too late, the CQ overruns and its QPs fail. Make the CQ as large as the sum of its queues, or limit the WRs in flight.
   * - 0x310
     - ``receive_lost_key``
     - The program destroyed an MR that a posted receive uses. That is harmless only if no more messages arrive. Destroy the QP, or move it to ERR, before the MR.
   * - 0x311
     - ``objects_left``
     - The program closed a context or exited without destroying its objects. The kernel destroys them, but the same omission is a leak in a program that keeps running.
   * - 0x312
     - ``unpolled``
     - The program closed a context or exited with completions still in a CQ. Any error among them went unnoticed. Poll the CQ until every WR has completed.
   * - 0x313
     - ``call_refused``
     - libibverbs, libmlx5 or the RDMA core refused a call before shca saw it. This reason is recorded only under shcactl check.
