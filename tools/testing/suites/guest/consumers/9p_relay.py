#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""9p_relay.py ADDRESS PORT SOCKET: pass one RDMA client's requests to a 9P server's Unix socket."""

import itertools
import socket
import sys

from pyverbs.cm_enums import RAI_PASSIVE, RDMA_PS_TCP
from pyverbs.cmid import CMID, AddrInfo
from pyverbs.enums import IBV_WC_SUCCESS
from pyverbs.qp import QPCap, QPInitAttr

# The client sends at most so many requests at a time, each in one message.
DEPTH = 32
MESSAGE_SIZE = 65536

address, port, path = sys.argv[1:]
server = socket.socket(socket.AF_UNIX)
server.connect(path)
replies = server.makefile("rb")

listener = CMID(creator=AddrInfo(src=address, src_service=port, port_space=RDMA_PS_TCP,
                                 flags=RAI_PASSIVE),
                qp_init_attr=QPInitAttr(cap=QPCap(max_recv_wr=DEPTH)))
listener.listen()
print("listening", flush=True)
client = listener.get_request()
reply, *requests = (client.reg_msgs(MESSAGE_SIZE) for _ in range(1 + DEPTH))
for request in requests:
    client.post_recv(request)
client.accept()

for request in itertools.cycle(requests):
    arrival = client.get_recv_comp()
    if arrival.status != IBV_WC_SUCCESS:
        break
    server.sendall(request.read(arrival.byte_len, 0))
    client.post_recv(request)

    # A message begins with its own size.
    message = replies.read(4)
    message += replies.read(int.from_bytes(message, "little") - len(message))
    reply.write(message, len(message))
    client.post_send(reply, length=len(message))
    assert client.get_send_comp().status == IBV_WC_SUCCESS
