.. SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
.. Made from hca/opcodes.c by tools/testing/manual-tables.sh.

.. list-table::
   :header-rows: 1
   :widths: 4 1 2 4

   * - Command
     - Call
     - Object
     - Destroyed by
   * - ``NOP``
     - general
     -
     -
   * - ``QUERY_HCA_CAP``
     - general
     -
     -
   * - ``QUERY_ADAPTER``
     - general
     -
     -
   * - ``QUERY_ISSI``
     - general
     -
     -
   * - ``QUERY_LAG``
     - general
     -
     -
   * - ``QUERY_HCA_VPORT_CONTEXT``
     - general
     -
     -
   * - ``QUERY_NIC_VPORT_CONTEXT``
     - general
     -
     -
   * - ``QUERY_ROCE_ADDRESS``
     - general
     -
     -
   * - ``ALLOC_PD``
     - create
     - pd
     - ``DEALLOC_PD``
   * - ``ALLOC_XRCD``
     - create
     - xrcd
     - ``DEALLOC_XRCD``
   * - ``CREATE_MKEY``
     - create
     - mkey
     - ``DESTROY_MKEY``
   * - ``QUERY_MKEY``
     - query
     - mkey
     -
   * - ``CREATE_PSV``
     - create
     - psv
     - ``DESTROY_PSV``
   * - ``CREATE_CQ``
     - create
     - cq
     - ``DESTROY_CQ``
   * - ``QUERY_CQ``
     - query
     - cq
     -
   * - ``MODIFY_CQ``
     - modify
     - cq
     -
   * - ``CREATE_SRQ``
     - create
     - srq
     - ``DESTROY_SRQ``
   * - ``QUERY_SRQ``
     - query
     - srq
     -
   * - ``CREATE_RMP``
     - create
     - srq
     - ``DESTROY_RMP``
   * - ``QUERY_RMP``
     - query
     - srq
     -
   * - ``MODIFY_RMP``
     - modify
     - srq
     -
   * - ``CREATE_XRC_SRQ``
     - create
     - xrc_srq
     - ``DESTROY_XRC_SRQ``
   * - ``QUERY_XRC_SRQ``
     - query
     - xrc_srq
     -
   * - ``ARM_XRC_SRQ``
     - modify
     - xrc_srq
     -
   * - ``CREATE_XRQ``
     - create
     - xrq
     - ``DESTROY_XRQ``
   * - ``QUERY_XRQ``
     - query
     - xrq
     -
   * - ``ARM_XRQ``
     - modify
     - xrq
     -
   * - ``CREATE_QP``
     - create
     - qp
     - ``DESTROY_QP``
   * - ``RST2INIT_QP``
     - modify
     - qp
     -
   * - ``INIT2INIT_QP``
     - modify
     - qp
     -
   * - ``INIT2RTR_QP``
     - modify
     - qp
     -
   * - ``RTR2RTS_QP``
     - modify
     - qp
     -
   * - ``RTS2RTS_QP``
     - modify
     - qp
     -
   * - ``SQERR2RTS_QP``
     - modify
     - qp
     -
   * - ``2ERR_QP``
     - modify
     - qp
     -
   * - ``2RST_QP``
     - modify
     - qp
     -
   * - ``QUERY_QP``
     - query
     - qp
     -
   * - ``ATTACH_TO_MCG``
     - create
     - mcg
     - ``DETACH_FROM_MCG``
   * - ``CREATE_DCT``
     - create
     - dct
     - ``DESTROY_DCT``
   * - ``QUERY_DCT``
     - query
     - dct
     -
   * - ``ARM_DCT_FOR_KEY_VIOLATION``
     - modify
     - dct
     -
   * - ``CREATE_GENERAL_OBJECT``
     - create
     - reserved_qpn
     - ``DESTROY_GENERAL_OBJECT``
   * - ``ALLOC_Q_COUNTER``
     - create
     - q_counter
     - ``DEALLOC_Q_COUNTER``
   * - ``QUERY_Q_COUNTER``
     - query
     - q_counter
     -
   * - ``ALLOC_TRANSPORT_DOMAIN``
     - create
     - transport_domain
     - ``DEALLOC_TRANSPORT_DOMAIN``
   * - ``CREATE_TIS``
     - create
     - tis
     - ``DESTROY_TIS``
   * - ``QUERY_TIS``
     - query
     - tis
     -
   * - ``CREATE_SQ``
     - create
     - sq
     - ``DESTROY_SQ``
   * - ``MODIFY_SQ``
     - modify
     - sq
     -
   * - ``QUERY_SQ``
     - query
     - sq
     -
   * - ``CREATE_RQ``
     - create
     - rq
     - ``DESTROY_RQ``
   * - ``MODIFY_RQ``
     - modify
     - rq
     -
   * - ``QUERY_RQ``
     - query
     - rq
     -
   * - ``CREATE_RQT``
     - create
     - rqt
     - ``DESTROY_RQT``
   * - ``QUERY_RQT``
     - query
     - rqt
     -
   * - ``CREATE_TIR``
     - create
     - tir
     - ``DESTROY_TIR``
   * - ``QUERY_TIR``
     - query
     - tir
     -
   * - ``CREATE_FLOW_TABLE``
     - create
     - flow_table
     - ``DESTROY_FLOW_TABLE``
   * - ``QUERY_FLOW_TABLE``
     - query
     - flow_table
     -
   * - ``CREATE_FLOW_GROUP``
     - create
     - flow_group
     - ``DESTROY_FLOW_GROUP``
   * - ``QUERY_FLOW_GROUP``
     - query
     - flow_group
     -
   * - ``SET_FLOW_TABLE_ENTRY``
     - create
     - flow_entry
     - ``DELETE_FLOW_TABLE_ENTRY``
   * - ``SET_FLOW_TABLE_ENTRY``
     - modify
     - flow_entry
     -
   * - ``QUERY_FLOW_TABLE_ENTRY``
     - query
     - flow_entry
     -
   * - ``ALLOC_FLOW_COUNTER``
     - create
     - flow_counter
     - ``DEALLOC_FLOW_COUNTER``
   * - ``QUERY_FLOW_COUNTER``
     - query
     - flow_counter
     -
   * - ``ALLOC_PACKET_REFORMAT_CONTEXT``
     - create
     - reformat
     - ``DEALLOC_PACKET_REFORMAT_CONTEXT``
   * - ``QUERY_PACKET_REFORMAT_CONTEXT``
     - query
     - reformat
     -
   * - ``ALLOC_MODIFY_HEADER_CONTEXT``
     - create
     - modify_header
     - ``DEALLOC_MODIFY_HEADER_CONTEXT``
   * - ``QUERY_MODIFY_HEADER_CONTEXT``
     - query
     - modify_header
     -
   * - ``CREATE_SCHEDULING_ELEMENT``
     - create
     - sched_element
     - ``DESTROY_SCHEDULING_ELEMENT``
   * - ``QUERY_SCHEDULING_ELEMENT``
     - query
     - sched_element
     -
   * - ``ADD_VXLAN_UDP_DPORT``
     - create
     - vxlan_port
     - ``DELETE_VXLAN_UDP_DPORT``
   * - ``SET_L2_TABLE_ENTRY``
     - create
     - l2_entry
     - ``DELETE_L2_TABLE_ENTRY``
   * - ``QUERY_L2_TABLE_ENTRY``
     - query
     - l2_entry
     -
