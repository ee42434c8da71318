#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""sockets.py rds|smc CLIENT SERVER: echo random data over that protocol, and compare it."""

import os
import socket
import struct
import subprocess
import sys
import threading

PORT = 7000
SIZES = [1, 100, 8192, 70001] + [100000] * 48

IPPROTO_SMC = 256
NETLINK_GENERIC = 16
GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_ID, CTRL_ATTR_FAMILY_NAME = 16, 3, 1, 2
SMC_NETLINK_ADD_UEID, SMC_NLA_EID_TABLE_ENTRY = 10, 1
SMC_NETLINK_GET_DEV_SMCR, SMC_GEN_DEV_SMCR, SMC_NLA_DEV_PCI_VENDOR = 6, 6, 5
NLM_F_REQUEST, NLM_F_ACK, NLM_F_DUMP, NLA_F_NESTED = 1, 4, 0x300, 0x8000
SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_IB = 276, 8, 0


def ask_kernel(family, command, flags, attribute=None, value=b""):
    """Sends a generic netlink request with at most one attribute. Returns the reply's payload."""
    body = struct.pack("BBxx", command, 1)
    if attribute:
        body += struct.pack("HH", 4 + len(value), attribute) + value + bytes(-len(value) % 4)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC) as link:
        link.send(struct.pack("IHH8x", 16 + len(body), family, NLM_F_REQUEST | flags) + body)
        return link.recv(65536)[16:]


def attribute_of(attributes, wanted):
    while struct.unpack_from("xxH", attributes)[0] & ~NLA_F_NESTED != wanted:
        attributes = attributes[(struct.unpack_from("H", attributes)[0] + 3) & ~3:]
    return attributes[4:]


def smc_family():
    reply = ask_kernel(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0, CTRL_ATTR_FAMILY_NAME,
                       b"SMC_GEN_NETLINK\0")
    return struct.unpack_from("H", attribute_of(reply[4:], CTRL_ATTR_FAMILY_ID))[0]


def expect_pci_ids(family):
    """SMC reads them from the adapter's parent, whatever kind of device that is."""
    reply = ask_kernel(family, SMC_NETLINK_GET_DEV_SMCR, NLM_F_DUMP)
    device = attribute_of(reply[4:], SMC_GEN_DEV_SMCR)
    assert struct.unpack_from("H", attribute_of(device, SMC_NLA_DEV_PCI_VENDOR)) == (0x15b3,)


def add_enterprise_id(family):
    """RoCEv2 needs version 2 of SMC-R, which needs an id. Debian lacks the tool for it."""
    reply = ask_kernel(family, SMC_NETLINK_ADD_UEID, NLM_F_ACK, SMC_NLA_EID_TABLE_ENTRY,
                       b"SHCA".ljust(32) + b"\0")
    assert struct.unpack_from("i", reply) == (0,)


def open_rds(address):
    end = socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET)
    end.setsockopt(SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_IB)
    end.bind((address, PORT))
    return end


def rds(client_address, server_address):
    subprocess.run(["modprobe", "rds_rdma"], check=True)
    with open_rds(client_address) as client, open_rds(server_address) as server:
        for data in map(os.urandom, SIZES):
            client.sendto(data, (server_address, PORT))
            server.sendto(server.recv(len(data)), (client_address, PORT))
            assert client.recv(len(data)) == data


def echo(listener):
    with listener.accept()[0] as connection:
        while data := connection.recv(65536):
            connection.sendall(data)


def smc(client_address, server_address):
    subprocess.run(["modprobe", "smc"], check=True)
    family = smc_family()
    expect_pci_ids(family)
    add_enterprise_id(family)
    listener, client = (socket.socket(proto=IPPROTO_SMC) for _ in range(2))
    listener.bind((server_address, PORT))
    listener.listen()
    threading.Thread(target=echo, args=(listener,), daemon=True).start()
    client.bind((client_address, 0))
    client.connect((server_address, PORT))

    data = os.urandom(sum(SIZES))
    threading.Thread(target=client.sendall, args=(data,), daemon=True).start()
    assert client.makefile("rb").read(len(data)) == data


{"rds": rds, "smc": smc}[sys.argv[1]](*sys.argv[2:])
