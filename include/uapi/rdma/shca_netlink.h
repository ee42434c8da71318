/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/*
 * The generic netlink family through which shcactl works.
 */
#ifndef SHCA_NETLINK_USER_H
#define SHCA_NETLINK_USER_H

#define SHCA_NL_FAMILY		"shca"
#define SHCA_NL_VERSION		1

/**
 * enum shca_nl_command - all but the three dumps need CAP_NET_ADMIN, and a socket in the
 *	adapter's network namespace or in the initial one
 * @SHCA_NL_GET_PORTS: dumps each port, and each adapter that has failed
 * @SHCA_NL_GET_REASONS: dumps the failures after SEQUENCE that the caller may see
 * @SHCA_NL_GET_RULES: dumps the fault rules
 * @SHCA_NL_ADD_DEVICE: answers with the new DEVICE
 * @SHCA_NL_DEL_DEVICE: takes DEVICE
 * @SHCA_NL_SET_DELAY: takes DEVICE and DELAY_US
 * @SHCA_NL_ADD_RULE: takes KIND and what goes with that, and answers with the rule
 * @SHCA_NL_DEL_RULE: takes RULE, or nothing for all
 * @SHCA_NL_CAPTURE: until this socket is closed, it gets each packet as a message of this type
 *	with SEQUENCE, TIME_NS, and PACKET or IP_PACKET. ENOBUFS says that some were lost.
 */
enum shca_nl_command {
	SHCA_NL_GET_PORTS = 1,
	SHCA_NL_GET_REASONS,
	SHCA_NL_GET_RULES,
	SHCA_NL_ADD_DEVICE,
	SHCA_NL_DEL_DEVICE,
	SHCA_NL_SET_DELAY,
	SHCA_NL_ADD_RULE,
	SHCA_NL_DEL_RULE,
	SHCA_NL_CAPTURE,
};

/* Every number has 64 bits. In lower case these names are the keys of shcactl's JSON. */
enum shca_nl_attribute {
	SHCA_A_PAD = 1,
	SHCA_A_DEVICE,		/* string: its first name; a request may give IB_DEVICE for it */
	SHCA_A_IB_DEVICE,	/* string: what the RDMA core calls it now */
	SHCA_A_GUID,		/* number: of the node */
	SHCA_A_DELAY_US,	/* number */
	SHCA_A_FAILURES,	/* number: of the adapter, flushes included */
	SHCA_A_PORT,		/* number */
	SHCA_A_STATE,		/* string: of the port, or FAILED */
	SHCA_A_LID,		/* number */
	SHCA_A_SM_LID,		/* number: 0 while no subnet manager has run */
	SHCA_A_SEQUENCE,	/* number: counts from 1 */
	SHCA_A_TIME_NS,		/* number: by CLOCK_REALTIME */
	SHCA_A_PROCESS,		/* string: absent for the kernel */
	SHCA_A_PID,		/* number: absent for a reader in a PID namespace */
	SHCA_A_USER,		/* number */
	SHCA_A_OBJECT,		/* string: its type */
	SHCA_A_NUMBER,		/* number: of that object, or of a rule's QP, CQ or SRQ */
	SHCA_A_SYNDROME,	/* number */
	SHCA_A_REASON,		/* string: the syndrome's name */
	SHCA_A_SENTENCE,	/* string */
	SHCA_A_RULE,		/* number: counts from 1 */
	SHCA_A_KIND,		/* number: enum shca_fault_kind */
	SHCA_A_COMMAND,		/* string: such as CREATE_QP */
	SHCA_A_OPCODE,		/* number: of a send WQE */
	SHCA_A_STATUS,		/* number: of a mailbox, or the syndrome of an error CQE */
	SHCA_A_NTH,		/* number: strike that occasion alone */
	SHCA_A_SHARE_PPM,	/* number: strike so many in a million */
	SHCA_A_SEED,		/* number: which those are */
	SHCA_A_SEEN,		/* number: occasions so far */
	SHCA_A_HITS,		/* number: those that were struck */
	SHCA_A_PACKET,		/* bytes: from the LRH to the ICRC */
	SHCA_A_IP_PACKET,	/* bytes: of RoCE, from the IP header to the ICRC */
	SHCA_A_NETDEV,		/* string: the interface of a RoCE port, which has no LIDs */
	SHCA_A_COUNT,		/* number: how often a failure has occurred, up to TIME_NS */
	SHCA_A_LOST,		/* number: of its user's earlier ones that are no longer kept */
	SHCA_NUM_ATTRIBUTES
};

enum shca_fault_kind {
	SHCA_FAULT_COMMAND,
	SHCA_FAULT_REQUEST,
	SHCA_FAULT_RECEIVE,
	SHCA_FAULT_DROP,
	SHCA_FAULT_DELAY,
	SHCA_FAULT_DUPLICATE,
	SHCA_FAULT_REORDER,
	SHCA_FAULT_CORRUPT,
	SHCA_FAULT_RNR,
	SHCA_FAULT_CQ_OVERRUN,
	SHCA_FAULT_SRQ_ERROR,
	SHCA_FAULT_PORT_DOWN,
	SHCA_FAULT_FATAL,
	SHCA_NUM_FAULT_KINDS
};

#define SHCA_PPM	1000000

#endif /* SHCA_NETLINK_USER_H */
