// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "netlink.h"

struct netlink_request begin_netlink(uint16_t family, uint8_t command, uint16_t flags)
{
	return (struct netlink_request) {
		{ NLMSG_LENGTH(GENL_HDRLEN), family, NLM_F_REQUEST | NLM_F_ACK | flags },
		{ command, SHCA_NL_VERSION },
	};
}

void put_attribute(struct netlink_request *request, uint16_t type, const void *value, size_t size)
{
	struct nlattr *attribute = (void *)request + request->header.nlmsg_len;

	*attribute = (struct nlattr) { NLA_HDRLEN + size, type };
	memcpy(attribute + 1, value, size);
	request->header.nlmsg_len += NLA_ALIGN(attribute->nla_len);
}

/* Returns the errno that ends the answer. A family's number in it is left in @family. */
int netlink_exchange(int fd, const struct netlink_request *request, uint16_t *family)
{
	static uint32_t answer[16 * KIB];

	require(send(fd, request, request->header.nlmsg_len, 0) > 0);
	for (;;) {
		int left = recv(fd, answer, sizeof(answer), 0);

		require(left > 0);
		for (struct nlmsghdr *part = (void *)answer; NLMSG_OK(part, left);
		     part = NLMSG_NEXT(part, left)) {
			struct nlattr *attribute = NLMSG_DATA(part) + GENL_HDRLEN;

			if (part->nlmsg_type == NLMSG_ERROR || part->nlmsg_type == NLMSG_DONE)
				return -*(int *)NLMSG_DATA(part);
			while (family && attribute->nla_type != CTRL_ATTR_FAMILY_ID)
				attribute = (void *)attribute + NLA_ALIGN(attribute->nla_len);
			if (family)
				*family = *(uint16_t *)(attribute + 1);
		}
	}
}

int open_netlink(uint16_t *family)
{
	struct netlink_request request = begin_netlink(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);

	put_attribute(&request, CTRL_ATTR_FAMILY_NAME, SHCA_NL_FAMILY, sizeof(SHCA_NL_FAMILY));
	require(!netlink_exchange(fd, &request, family));
	return fd;
}

int start_check(uint64_t seed, uint64_t options)
{
	struct netlink_request request;
	uint16_t family;
	int fd = open_netlink(&family);

	request = begin_netlink(family, SHCA_NL_START_CHECK, 0);
	put_attribute(&request, SHCA_A_SEED, &seed, sizeof(seed));
	put_attribute(&request, SHCA_A_OPTIONS, &options, sizeof(options));
	require(!netlink_exchange(fd, &request, NULL));
	return fd;
}
