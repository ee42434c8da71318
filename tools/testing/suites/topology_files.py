#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""topology_files.py SHCACTL TEST: one test of how shcactl reads and lays out topologies."""

import collections
import json
import os
import pathlib
import random
import re
import subprocess
import sys
import tempfile

LAB = (pathlib.Path(__file__).parent / "guest/topology/lab.net").read_bytes()
SEED = int(os.environ.get("FUZZ_SEED", 1))
ROUNDS = 100
SPEEDS = ["SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"]
HOST_NAME = r"[A-Za-z][A-Za-z0-9_.-]{0,62}"


def run(text, *options):
    arguments = [sys.argv[1], "cluster", "show", *options]
    if text is not None:
        arguments += ["--topology", "-"]
    return subprocess.run(arguments, input=text, capture_output=True, timeout=60)


def show(text, *options):
    """Returns the nodes and the cables."""
    result = run(text, "--json", *options)
    assert result.returncode == 0, (result.stderr, text)
    records = [json.loads(line) for line in result.stdout.decode().split("\n") if line]
    return [r for r in records if "node_type" in r], [r for r in records if "node_type" not in r]


def rates(cables):
    return {frozenset([(c["guid"], c["port"]), (c["peer_guid"], c["peer_port"])]):
            f"{c['active_width']}x{c['active_speed']}" for c in cables}


def hosts(nodes):
    return [node["host"] for node in nodes if "host" in node]


def expect_refusal(text, message, *options, status=1):
    result = run(text, *options)
    assert (result.returncode, result.stdout) == (status, b""), (message, result)
    assert re.search(message, result.stderr.decode()), (message, result.stderr)


def test_lab():
    nodes, cables = show(LAB)
    assert hosts(nodes) == ["gpu01", "gpu01", "store.example", "host1", "host---reboot---b--amp--n"]
    assert [node["model"] for node in nodes if "model" in node] == \
        ["cx6", "cx7", "cx5", "cx5", "cx5"]
    assert [node["lid"] for node in nodes] == [11, 12, 13, 21, 22, 23, 25, 26, 15, 14]
    assert nodes[2]["description"] == 'old "east" leaf'
    assert nodes[7]["description"] == "$(reboot);<b>&amp;\\n HCA-1"
    assert sorted(rates(cables).values()) == sorted(
        "4xHDR 1xHDR 4xFDR10 4xEDR 4xHDR 4xHDR 2xHDR 4xEDR 4xFDR 4xQDR 4xDDR".split())
    assert rb'label="$(reboot);<b>&amp;amp;\\n HCA-1"' in run(LAB, "--dot").stdout
    assert rb'label="old \"east\" leaf"' in run(LAB, "--dot").stdout

    assert hosts(show(LAB, "--rails", "2")[0]) == ["host1", "host1", "host2", "host2", "host3"]
    assert hosts(show(LAB, "--group-by", " (mlx5|HCA)")[0]) == \
        ["mlx5", "mlx5", "HCA", "host1", "HCA"]
    assert hosts(show(LAB, "--devices", "3")[0]) == ["gpu01", "gpu01", "store.example"]
    assert [n["numa_node"] for n in show(LAB, "--numa", "3,5")[0] if "host" in n] == [3, 5, 3, 3, 3]
    assert list(rates(show(LAB, "--model", "cx5")[1]).values()).count("2xEDR") == 1


def test_as_people_save_it():
    grouped = b"Chassis 1 (guid 0x2aa00000000a000)\nHostname: x\n\n# Spine Nodes" + LAB.replace(
        b"[35]", b"[35][ext 17]").replace(
        b"\nvendid=0x2c9\ndevid=0x101b", b"\nNon-Chassis Nodes\n\nvendid=0x2c9\ndevid=0x101b")
    forms = [
        LAB.replace(b"\n", b"\r\n"), LAB.replace(b"\n", b"\r"), b"\xef\xbb\xbf" + LAB, LAB.strip(),
        LAB.replace(b"\t", b"    "), LAB.replace(b"\n", b" \n\n  "), LAB.replace(b"=", b" = "),
        LAB.replace(b"\n[", b"\n# a remark\n["), b"Switch layout of our lab\n\n" + LAB, grouped,
        LAB.replace(b"Switch", b"SWITCH").replace(b"Ca\t", b"hca\t").replace(b"xHDR", b"XhDr"),
        b'ibwarn: [7] mad_rpc: failed; dport (DR path slid 0)\n' + LAB,
        re.sub(rb"( \d+x[A-Z0-9]+)\n", rb"\1 s=4 w=2 v=4\n", LAB),
        re.sub(rb"(switch|ca|rt)guid=.*\n", b"", LAB),
    ]
    titles = [b"[root@gpu01 ~]# ibnetdiscover", b'Fabric "lab" of 4 Jan', b"At 14:00 +0100", b"Do not edit"]
    for form in forms + [title + b"\n" + LAB for title in titles]:
        assert show(form) == show(LAB), form

    for comment, rate in [
        ("4X HDR", "4xHDR"), ("1xEDR, 2 m copper", "1xEDR"), ('2xNDR to "rack 1xDDR"', "2xNDR"),
        ("w=1 s=4", "1xQDR"), ("2x 100G, 4xQSFP", "4xSDR"), ("lid 3 ??HDR", "4xHDR"), ("1x???", "1xSDR"),
    ]:
        nodes, cables = show(b'Hca 1 "a" # the server\n[1] "b" # %s\nHca 1 "b" # the client\n' % comment.encode())
        assert (hosts(nodes), list(rates(cables).values())) == (["a", "b"], [rate]), comment


def test_ibsim():
    with tempfile.TemporaryDirectory() as directory:
        pathlib.Path(directory, "rack").write_text(
            'Switch 4 "S"\n[1] "N"\n@[4] "up"\n\nHca 2 "N"\n[1] "S"[1]\t\tw=1\n')
        pathlib.Path(directory, "top").write_text(
            'module="a"\ninclude "rack"\nspeed=3\nmodule="b"\ninclude "rack"\nmodule=""\n'
            'Switch 2 "T"\n[1] "a@up" s=1\n[2] "b@up" e=3 w=31\n')
        nodes, cables = show(None, "--topology", directory + "/top")
    assert [(n["description"], int(n["guid"], 16)) for n in nodes] == [
        ("a#S", 0x200000), ("a#N", 0x100000), ("b#S", 0x200001), ("b#N", 0x100003), ("T", 0x200002)]
    assert [(c["name"], c["peer_name"], rate) for c, rate in zip(cables, rates(cables).values())] == [
        ("a#S", "a#N", "1xSDR"), ("b#S", "b#N", "1xDDR"), ("T", "a#S", "4xSDR"),
        ("T", "b#S", "12xDDR")]
    assert int(cables[0]["peer_port_guid"], 16) == 0x100001


def test_bad_files():
    head = b'Switch 4 "S"\n'
    for text, message in [
        (b"", "has no line like"),
        (b"SW 2 1 0x2 4x NDR - CA 5 1 0x3 ( 'leaf' - 'node' )\n", "without --ports"),
        (head.decode().encode("utf-16"), "-:1: .*UTF-16"),
        (head + b'Swtich 4 "T"\n', "-:2: expected a Switch.*'Swtich"),
        (head + head, '-:2: "S" has a record already, at line 1'),
        (head + b'[5] "S"[1]\n', "-:2: the port number is 5, but must be from 1 to 4"),
        (head + b'[1] "T"[1]\n', '-:2: "T" has no record'),
        (head + b'[1] "S"[9]\n', '-:2: "S" has no port 9'),
        (head + b'[1] "S"[1]\n', "-:2: .*the same port"),
        (head + b'[1] "S"[2]\n[1] "S"[2]\n', "-:3: port 1 is described already, at line 2"),
        (head + b'[1] "S"[2]\n[3] "S"[2]\n', '-:3: port 2 of "S" has a cable already'),
        (head + b'[1] "S"[2] # "S" lid 1 3xEDR\n', "-:2: '3xEDR' is no width and speed"),
        (head + b'[1] "S"[2] # 4xHRD\n', "-:2: '4xHRD' is no width and speed"),
        (b"Hca 1 node0\n", "-:1: .*straight double quotes"),
        (head + b'[1] "S[2]\n', "-:2: .* has no closing quote"),
        (head + "[1] \u201cS\u201d[2]\n".encode(), "-:2: .*straight double quotes"),
        (b'[1] "S"[2]\n', "-:1: a port's line must follow"),
        (b'Switch 255 "S"\n', "-:1: the number of ports is 255"),
        (b'Ca 1 "N" # "' + b"x" * 65 + b'"\n', "-:1: the description has 65 bytes"),
        (b"switchguid=0x7\n" + head + b'caguid=0x7\nCa 1 "N"\n',
         '-:4: the GUID 0x0000000000000007 belongs to "S" already, at line 2'),
        (b"caguid=0x12345678901234567\n", "-:1: the GUID is 0x12345678901234567"),
        (head + b'do Unlink "S"\n', "-:2: ibsim's commands are not supported"),
        (head + b'include "/dev/zero"\n', "-:2: there is no file"),
        (b"#" * 5000, "-:1: the line is longer"),
        (b"".join(b'Ca 1 "%d"\n' % i for i in range(49152)), "-:49152: .* at most 49151 nodes"),
        (b"".join(b'Switch 250 "%d"\n' % i for i in range(4001)), "-:4001: .* at most 1000000 ports"),
    ]:
        expect_refusal(text, message)

    with tempfile.NamedTemporaryFile() as file:
        file.write(b'include "%s"\n' % file.name.encode())
        file.flush()
        expect_refusal(None, "does a file include itself", "--topology", file.name)
        file.truncate(1 << 40)
        expect_refusal(None, "is larger than 256 MiB", "--topology", file.name)


def test_shapes():
    for options, nr_adapters, switches, nr_cables in [
        ("--hosts 5", 5, {"switch": 1}, 5),
        ("--hosts 3 --rails 4", 12, {"rail": 4, "spine": 1}, 16),
        ("--fat-tree 2", 8, {"leaf": 4, "spine": 2}, 16),
        ("--fat-tree 2 --oversubscription 3", 24, {"leaf": 4, "spine": 2}, 32),
        ("--fat-tree 2 --radix 36 --hosts 40", 40, {"leaf": 3, "spine": 18}, 94),
        ("--fat-tree 3 --hosts 1024", 1024, {"leaf": 128, "spine": 128, "core": 64}, 3072),
        ("--fat-tree 3 --hosts 32 --rails 8", 256, {"leaf": 48, "spine": 48, "core": 36}, 832),
        ("--fat-tree 2 --rails 8", 32, {"leaf": 8, "spine": 4}, 64),
        ("--fat-tree 3 --radix 8 --rails 3", 96, {"leaf": 24, "spine": 24, "core": 16}, 288),
        ("--torus 4x3x2 --hosts 48", 48, {"switch": 24}, 120),
    ]:
        nodes, cables = show(None, *options.split())
        assert len(hosts(nodes)) == nr_adapters and len(cables) == nr_cables, (options, len(cables))
        assert switches == collections.Counter(
            re.match("[a-z]+", n["name"])[0] for n in nodes if n["node_type"] == "switch"), options
        rails_of = collections.defaultdict(set)
        for cable in cables:
            rails_of[cable["name"]] |= set(re.findall("HCA-.*", cable["peer_name"]))
        assert all(len(rails) <= 1 for rails in rails_of.values()), options

    for options in ["--fat-tree 4", "--fat-tree 2 --radix 5", "--fat-tree 2 --radix 4 --hosts 9",
                    "--torus 4x", "--torus 2x2x2x2", "--torus 999x999", "--hosts 255", "--radix 4",
                    "--torus 3 --fat-tree 2", "--model cx9", "--numa 0,,1", "--hosts 49151 --rails 2"]:
        expect_refusal(None, "Try 'shcactl cluster --help'", *options.split(), status=2)


def make_fabric(rng):
    """Returns a random file, and the descriptions and rates that it has."""
    nodes = [(rng.choice(["Switch", "Ca", "Rt"]), rng.getrandbits(56) << 8, rng.randint(1, 6),
              "".join(rng.choices('ab #"\\<&;$@[=\u00e9', k=rng.randint(0, 20))))
             for _ in range(rng.randint(1, 12))]
    ports = [(node, number) for node in nodes for number in range(1, node[2] + 1)]
    rng.shuffle(ports)
    lines, truth = collections.defaultdict(list), {}

    def gap():
        return rng.choice([" ", "\t", "  \t"])

    for ends in zip(ports[::3], ports[1::3]):
        rate = f"{rng.choice([1, 2, 4, 8, 12])}x{rng.choice(SPEEDS)}"
        truth[frozenset((f"{node[1]:#018x}", number) for node, number in ends)] = rate
        for (node, number), (peer, peer_number) in [ends, ends[::-1]][:rng.randint(1, 2)]:
            lines[node].append(f'[{number}]{gap()}"n{peer[1]}"[{peer_number}]{gap()}#{gap()}'
                               f'"{peer[3]}" lid 0{gap()}{rate}')
    text = []
    for node in nodes:
        text += [f"{node[0].lower()}guid={node[1]:#x}", rng.choice(["", "# Ca 1", gap()]),
                 f'{node[0]}{gap()}{node[2]}{gap()}"n{node[1]}"{gap()}# "{node[3]}"', *lines[node]]
    return rng.choice(["\n", "\r\n"]).join(text).encode(), [node[3] for node in nodes], truth


def test_random_fabrics():
    rng = random.Random(SEED)
    for _ in range(ROUNDS):
        text, descriptions, truth = make_fabric(rng)
        nodes, cables = show(text)
        assert [node["description"] for node in nodes] == descriptions, text
        assert rates(cables) == truth, text
        assert all(re.fullmatch(HOST_NAME, host) for host in hosts(nodes)), text


def test_random_damage():
    """A damaged file gives valid output, or one clean line that says where it is wrong."""
    rng = random.Random(SEED)
    accepted = 0
    for _ in range(3 * ROUNDS):
        text = bytearray(LAB)
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(len(text)), rng.randrange(len(text))
            text[at:at + rng.choice([0, 1, 1, 30])] = rng.choice(
                [b"", rng.randbytes(1), b"9" * 30, b"\x1b[2J", text[other:other + 60],
                 bytes([rng.choice(b'"[]()#@=\n')])])
        result = run(bytes(text), "--json")
        if result.returncode:
            assert result.returncode == 1 and not result.stdout, (result, text)
            assert re.fullmatch(r"shcactl: -:\d+: [^\x00-\x1f]+\n", result.stderr.decode()), result
        else:
            accepted += 1
            records = [json.loads(line) for line in result.stdout.decode().split("\n") if line]
            assert all(re.fullmatch(HOST_NAME, host) for host in hosts(records)), text
    assert 0 < accepted < 3 * ROUNDS


globals()["test_" + sys.argv[2]]()
