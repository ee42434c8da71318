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
     - The queue was in error already. Counted, never traced.
   * - 0x002
     - ``wqe_opcode``
     - The opcode is unknown, or not one for this kind of QP.
   * - 0x003
     - ``wqe_format``
     - The segments of a work request do not fit its size.
   * - 0x004
     - ``wqe_length``
     - The message is longer than the QP can send, or the buffer of an atomic operation is not of its size.
   * - 0x005
     - ``wqe_address``
     - An address vector names a GID that the port lacks.
   * - 0x006
     - ``doorbell_record``
     - A doorbell record announces more work requests than its ring holds.
   * - 0x007
     - ``tag_list``
     - An operation does not suit the list of tags, or the QP has none.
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
     - The local key does not allow the access.
   * - 0x013
     - ``lkey_bounds``
     - The buffer is not wholly inside the local key.
   * - 0x014
     - ``lkey_fixed``
     - The key is not one that a work request can change.
   * - 0x015
     - ``lkey_update``
     - A bind or UMR does not suit the key's state, or its list does not fit the key.
   * - 0x016
     - ``psv_unknown``
     - A request or a key names a PSV that its protection domain does not have.
   * - 0x017
     - ``bad_signature``
     - The signature of a block is wrong. The transfer goes on.
   * - 0x018
     - ``rkey_unknown``
     - No memory region has this remote key.
   * - 0x019
     - ``rkey_pd``
     - The remote key belongs to another protection domain, or is a window that is bound to another QP.
   * - 0x01a
     - ``rkey_rights``
     - The remote key does not allow the access.
   * - 0x01b
     - ``rkey_bounds``
     - The range is not wholly inside the remote key.
   * - 0x01c
     - ``rkey_fixed``
     - The key is not one that a send can invalidate.
   * - 0x01e
     - ``page_fault``
     - A page of an on-demand region is being fetched. The request is tried again, or dropped if it has come by UC or UD.
   * - 0x01f
     - ``key_busy``
     - A key was to be changed while it was being accessed, or the target of an atomic never held still. The request is tried again.
   * - 0x020
     - ``recv_too_short``
     - The message is longer than the posted receive.
   * - 0x021
     - ``recv_empty``
     - A message arrived and no receive was posted.
   * - 0x022
     - ``qp_rights``
     - The responder's access flags forbid the operation.
   * - 0x023
     - ``atomic_align``
     - The target of an atomic is not aligned to its size.
   * - 0x024
     - ``packet_length``
     - A packet does not fit the responder's path MTU or the length that its message announced.
   * - 0x025
     - ``packet_order``
     - A packet continues a message that was not begun, or begins one inside another.
   * - 0x026
     - ``srq_error``
     - The shared receive queue is in the error state.
   * - 0x027
     - ``xrc_srq``
     - The target's XRC domain has no SRQ of that number.
   * - 0x028
     - ``dc_key``
     - The access key is not that of the DC target.
   * - 0x029
     - ``dc_busy``
     - The DC target is in the middle of as many messages as it can follow. The request is tried again.
   * - 0x030
     - ``retry_exceeded``
     - The responder never answered. The drops traced before this reason say why.
   * - 0x031
     - ``rnr_exceeded``
     - The responder still had no receive at the last retry.
   * - 0x032
     - ``nak_invalid``
     - The responder refused the request as invalid.
   * - 0x033
     - ``nak_access``
     - The responder refused access to its memory.
   * - 0x034
     - ``nak_operation``
     - The responder failed on its own receive.
   * - 0x035
     - ``bad_response``
     - The response does not fit the request.
   * - 0x040
     - ``no_route``
     - The switch has no route to the destination LID, or the IP stack none between the two addresses.
   * - 0x041
     - ``no_qp``
     - The destination has no QP of that number.
   * - 0x042
     - ``qp_state``
     - The destination QP is in a state that cannot receive.
   * - 0x043
     - ``wrong_service``
     - The two QPs are of different kinds.
   * - 0x044
     - ``wrong_source``
     - The destination QP is connected to another address.
   * - 0x045
     - ``wrong_gid``
     - The destination port does not have the packet's GID.
   * - 0x046
     - ``wrong_pkey``
     - The two ends share no partition.
   * - 0x047
     - ``wrong_qkey``
     - The Q_Key is not that of the destination QP.
   * - 0x048
     - ``psn_ahead``
     - The PSN is later than the responder expects.
   * - 0x049
     - ``psn_duplicate``
     - The PSN is earlier than the responder expects.
   * - 0x04a
     - ``stray_reply``
     - A reply answers nothing that its receiver has sent.
   * - 0x04b
     - ``link_down``
     - A port on the way is not active.
   * - 0x04c
     - ``wrong_lid``
     - The switch routes a LID to a port that does not have it.
   * - 0x04d
     - ``wrong_port``
     - The destination QP is on the adapter's other port.
   * - 0x04e
     - ``no_member``
     - No QP is attached to the group of a multicast packet. Counted, never traced.
   * - 0x04f
     - ``dropped``
     - A fault rule dropped the packet, or had no room to hold it back.
   * - 0x050
     - ``corrupted``
     - A fault rule changed one bit of the packet's payload.
   * - 0x051
     - ``malformed``
     - What came from the network is no packet of a known kind and length.
   * - 0x052
     - ``wrong_icrc``
     - A packet from the network has been damaged or cut short.
   * - 0x053
     - ``link_mtu``
     - A packet is too long for the network interface or the route.
   * - 0x054
     - ``link_overrun``
     - A RoCE port had no room or no memory for a packet.
   * - 0x060
     - ``cq_overrun``
     - A completion found its CQ full.
   * - 0x061
     - ``cq_broken``
     - A QP lost a completion to a CQ that has overrun.
   * - 0x070
     - ``mad_malformed``
     - A MAD was dropped for its size, version, class or route.
   * - 0x071
     - ``mad_refused``
     - A management agent refused a MAD, or nobody took its answer.
   * - 0x072
     - ``wrong_mkey``
     - A subnet management packet lacks the port's M_Key.
   * - 0x099
     - ``dc_abandoned``
     - A DC initiator did not finish the message for which the receive was taken. UCX knows this number from hardware, and goes on.
   * - 0x100
     - ``cmd_opcode``
     - The device has no such command.
   * - 0x101
     - ``cmd_in_length``
     - The input mailbox is too short or too long for the command.
   * - 0x102
     - ``cmd_out_length``
     - The output mailbox is too short for the reply, or longer than any can be.
   * - 0x103
     - ``cmd_field``
     - A field holds a value outside its range.
   * - 0x104
     - ``cmd_unsupported``
     - A field asks for a feature that the device lacks.
   * - 0x105
     - ``cmd_no_object``
     - The context has no object of that number.
   * - 0x106
     - ``cmd_busy``
     - Other objects still use the object.
   * - 0x107
     - ``cmd_qp_state``
     - The transition does not start from the QP's state.
   * - 0x108
     - ``cmd_limit``
     - The table of such objects, or the user's share of it, is full.
   * - 0x109
     - ``cmd_no_memory``
     - Kernel memory ran out.
   * - 0x10a
     - ``cmd_umem_range``
     - A ring, record or key is misaligned in its registered memory, or reaches beyond it.
   * - 0x10b
     - ``cmd_umem_read_only``
     - The device would have to write to memory that is registered for reading.
   * - 0x10c
     - ``cmd_method``
     - The command cannot be issued by this DEVX call.
   * - 0x10d
     - ``cmd_handle``
     - The command names another object than its handle does.
   * - 0x10e
     - ``cmd_uid``
     - The command carries the uid of another context.
   * - 0x10f
     - ``cmd_physical``
     - The command names memory by physical addresses.
   * - 0x110
     - ``cmd_exists``
     - An object with that key exists already.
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
     - Memory could not be pinned: it is not mapped, not writable, or over RLIMIT_MEMLOCK.
