// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Looks up the module's generic netlink family and exchanges messages with it.
 */
#include <errno.h>
#include <linux/filter.h>
#include <string.h>

#include "netlink.h"

#define REQUEST_SIZE	1024
#define ANSWER_SIZE	32768
/*
 * Captured packets queue in the socket's receive buffer while the sending program has the CPU.
 * The kernel doubles this size.
 */
#define CAPTURE_BUFFER	(64 << 20)

static const struct attribute {
	const char *name;
	enum { PAD, BINARY, U64, STRING } type;
} attributes[SHCA_NUM_ATTRIBUTES] = {
#include "attributes.inc"
};

static union {
	struct nlmsghdr header;
	char room[REQUEST_SIZE];
} request;

static struct mnl_socket *control;
static uint16_t family;
/* Why the module has refused the latest request */
static const char *refusal;

static struct mnl_socket *open_socket(void)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	int on = 1;

	if (!socket || mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on)))
		err(EXIT_FAILURE, "cannot open a netlink socket");
	return socket;
}

static struct nlmsghdr *begin(uint16_t type, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *header = mnl_nlmsg_put_header(&request);
	struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(header, sizeof(*generic));

	header->nlmsg_type = type;
	header->nlmsg_flags = NLM_F_REQUEST | flags;
	generic->cmd = command;
	generic->version = SHCA_NL_VERSION;
	return header;
}

static int note_refusal(const struct nlmsghdr *message, int error)
{
	size_t offset = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *attr;

	if (error == ENOENT)
		refusal = "the module shca is not loaded";
	else if (error == EPERM)
		refusal = "this command needs CAP_NET_ADMIN";
	else
		refusal = format_text("the module refused the request: %s", strerror(error));

	mnl_attr_for_each(attr, message, offset)
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			refusal = copy_text(mnl_attr_get_str(attr));
	return error;
}

void request_fail(void)
{
	errx(EXIT_FAILURE, "%s", refusal);
}

static int exchange(void (*take)(const struct nlmsghdr *message, void *context), void *context)
{
	static union {
		struct nlmsghdr header;
		char room[ANSWER_SIZE];
	} answer;

	if (mnl_socket_sendto(control, &request, request.header.nlmsg_len) < 0)
		err(EXIT_FAILURE, "cannot send to the kernel");

	for (;;) {
		int left = mnl_socket_recvfrom(control, &answer, sizeof(answer));
		const struct nlmsghdr *message = &answer.header;

		if (left < 0)
			err(EXIT_FAILURE, "cannot receive from the kernel");

		for (; mnl_nlmsg_ok(message, left); message = mnl_nlmsg_next(message, &left)) {
			/* Both NLMSG_ERROR (an ACK too) and NLMSG_DONE begin with an errno. */
			const int *error = mnl_nlmsg_get_payload(message);

			if (message->nlmsg_type >= NLMSG_MIN_TYPE)
				take(message, context);
			else
				return *error ? note_refusal(message, -*error) : 0;
		}
	}
}

static void read_family(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attr;

	(void)context;
	mnl_attr_for_each(attr, message, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			family = mnl_attr_get_u16(attr);
}

static void find_family(void)
{
	if (control)
		return;

	control = open_socket();
	mnl_attr_put_strz(begin(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK), CTRL_ATTR_FAMILY_NAME,
			  SHCA_NL_FAMILY);
	if (exchange(read_family, NULL))
		request_fail();
}

struct nlmsghdr *request_begin(enum shca_nl_command command)
{
	bool is_dump = command <= SHCA_NL_GET_RULES || command == SHCA_NL_GET_FINDINGS ||
		       command == SHCA_NL_GET_COMMANDS || command == SHCA_NL_GET_NODES ||
		       command == SHCA_NL_GET_CABLES;

	find_family();
	return begin(family, command, is_dump ? NLM_F_DUMP : NLM_F_ACK);
}

/* A newer module may send attributes that we do not know. */
void read_attributes(const struct nlmsghdr *message, const struct nlattr **found)
{
	const struct nlattr *attr;

	memset(found, 0, SHCA_NUM_ATTRIBUTES * sizeof(*found));
	mnl_attr_for_each(attr, message, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) < SHCA_NUM_ATTRIBUTES)
			found[mnl_attr_get_type(attr)] = attr;
}

static void read_record(const struct nlmsghdr *message, void *context)
{
	void (**take)(struct json_object *record) = context;
	const struct nlattr *found[SHCA_NUM_ATTRIBUTES];
	struct json_object *record = json_object_new_object();

	read_attributes(message, found);
	for (int i = 0; i < SHCA_NUM_ATTRIBUTES; i++) {
		if (found[i] && attributes[i].type == U64)
			set_number(record, attributes[i].name, mnl_attr_get_u64(found[i]));
		if (found[i] && attributes[i].type == STRING)
			set_text(record, attributes[i].name, mnl_attr_get_str(found[i]));
	}
	if (*take)
		(*take)(record);
	json_object_put(record);
}

int request_try(void (*take)(struct json_object *record))
{
	return exchange(read_record, &take);
}

void request_run(void (*take)(struct json_object *record))
{
	if (request_try(take))
		request_fail();
}

/*
 * Packets can arrive before the reply, so enlarge the receive buffer first. That needs the same
 * capability as the capture, so ignore EPERM here and let the request report it.
 */
int start_capture(void)
{
	int size = CAPTURE_BUFFER;

	request_begin(SHCA_NL_CAPTURE);
	if (setsockopt(mnl_socket_get_fd(control), SOL_SOCKET, SO_RCVBUFFORCE, &size,
		       sizeof(size)) && errno != EPERM)
		err(EXIT_FAILURE, "cannot enlarge the socket's receive buffer");
	request_run(NULL);
	return mnl_socket_get_fd(control);
}

/* Drops all further packets. The packets that are already queued can still be read. */
void stop_capture(void)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	const struct sock_fprog filter = { 1, &drop };

	if (setsockopt(mnl_socket_get_fd(control), SOL_SOCKET, SO_ATTACH_FILTER, &filter,
		       sizeof(filter)))
		err(EXIT_FAILURE, "cannot stop the capture");
}

/* A name that is too long for any device or command must not overflow the request. */
void request_put_name(enum shca_nl_attribute attribute, const char *name)
{
	if (!mnl_attr_put_strz_check(&request.header, REQUEST_SIZE / 2, attribute, name))
		usage_error("'%.40s...' is too long for a name", name);
}
