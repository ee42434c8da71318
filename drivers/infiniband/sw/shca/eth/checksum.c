// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The lengths and checksums in the IP, TCP and UDP headers of a frame. A header can be at any
 * offset, so nothing here assumes alignment.
 */
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/tcp.h>
#include <linux/udp.h>
#include <net/checksum.h>

#include "eth/checksum.h"

/* Makes the IP packet, and its UDP datagram if it has one, end with the frame of @length bytes. */
void shca_set_lengths(u8 *bytes, u32 length, struct shca_headers *headers)
{
	u8 *ip = bytes + headers->l3;

	if (headers->ip_version == 4)
		put_unaligned_be16(length - headers->l3, ip + offsetof(struct iphdr, tot_len));
	else if (headers->ip_version == 6)
		put_unaligned_be16(length - headers->l3 - sizeof(struct ipv6hdr),
				   ip + offsetof(struct ipv6hdr, payload_len));
	if (shca_is_udp(headers))
		put_unaligned_be16(length - headers->l4,
				   bytes + headers->l4 + offsetof(struct udphdr, len));
	headers->end = length;
}

static __sum16 l3_sum(const u8 *bytes, const struct shca_headers *headers)
{
	return csum_fold(csum_partial(bytes + headers->l3, headers->l4 - headers->l3, 0));
}

void shca_set_l3_checksum(u8 *bytes, const struct shca_headers *headers)
{
	__sum16 *check = (__sum16 *)(bytes + headers->l3 + offsetof(struct iphdr, check));

	if (headers->ip_version != 4)
		return;

	put_unaligned(0, check);
	put_unaligned(l3_sum(bytes, headers), check);
}

bool shca_l3_is_ok(const u8 *bytes, const struct shca_headers *headers)
{
	return headers->ip_version == 6 || (headers->ip_version == 4 && !l3_sum(bytes, headers));
}

/* Returns the checksum field of a TCP or UDP header. */
u8 *shca_l4_checksum_at(const u8 *bytes, const struct shca_headers *headers)
{
	return (u8 *)bytes + headers->l4 +
	       (shca_is_tcp(headers) ? offsetof(struct tcphdr, check) :
				       offsetof(struct udphdr, check));
}

/* Returns the checksum over the pseudo-header and the segment, which is 0 for a correct segment. */
u16 shca_l4_sum(const u8 *bytes, const struct shca_headers *headers)
{
	u32 length = headers->end - headers->l4;
	const __be32 rest[] = { htonl(length), htonl(headers->protocol) };
	__wsum sum = csum_partial(rest, sizeof(rest), 0);

	if (headers->ip_version == 4)
		sum = csum_partial(bytes + headers->l3 + offsetof(struct iphdr, saddr),
				   2 * sizeof(__be32), sum);
	else
		sum = csum_partial(bytes + headers->l3 + offsetof(struct ipv6hdr, saddr),
				   2 * sizeof(struct in6_addr), sum);
	sum = csum_add(sum, csum_partial(bytes + headers->l4, length, 0));
	return ntohs((__force __be16)csum_fold(sum));
}

void shca_set_l4_checksum(u8 *bytes, const struct shca_headers *headers)
{
	u16 sum;

	if (!headers->has_ports)
		return;

	put_unaligned_be16(0, shca_l4_checksum_at(bytes, headers));
	sum = shca_l4_sum(bytes, headers);
	/* In UDP, 0 means that there is no checksum. */
	put_unaligned_be16(!sum && shca_is_udp(headers) ? U16_MAX : sum,
			   shca_l4_checksum_at(bytes, headers));
}

bool shca_l4_is_ok(const u8 *bytes, const struct shca_headers *headers)
{
	if (shca_is_udp(headers) && !get_unaligned_be16(shca_l4_checksum_at(bytes, headers)))
		return true;
	return headers->has_ports && !shca_l4_sum(bytes, headers);
}
