#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""run_pyverbs.py DEVICE [LIST...]: run rdma-core's test suite, unpatched.

Each outcome is held against the LISTs and reported in KTAP, as suites/ktap.sh does.
Without a LIST the outcomes are only counted.
"""

import gc
import gzip
import importlib
import json
import os
import signal
import sys
import tempfile
import textwrap
import time
import unittest
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

PACKAGED_SUITE = Path("/usr/share/doc/rdma-core/tests")
TRACE = Path("/sys/kernel/tracing/trace")
SECONDS_PER_TEST = 180
REASONS_SHOWN = 10
INDENT = os.environ.get("KTAP_INDENT", "")

PASSES, SKIPS, FAILS = "passes", "skips", "fails"


class Expectation(NamedTuple):
    pattern: str
    verdict: str
    reason: str


class Outcome(NamedTuple):
    verdict: str
    message: str


def read_list(path: Path) -> list[Expectation]:
    expectations = []
    verdict = reason = ""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line[0].isspace():
            expectations.append(Expectation(line.strip(), verdict, reason))
        else:
            verdict, _, reason = line.partition(": ")
        if verdict not in (PASSES, SKIPS, FAILS) or not reason.strip():
            sys.exit(f"{path.name}:{number}: expected 'skips', 'fails' or 'passes', then ': REASON'")
    return expectations


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def load_tests(device: str) -> dict[str, unittest.TestCase]:
    package = Path(tempfile.mkdtemp()) / "tests"
    package.mkdir()
    for source in PACKAGED_SUITE.glob("*.py*"):
        data = source.read_bytes()
        if source.suffix == ".gz":
            data = gzip.decompress(data)
        (package / source.name.removesuffix(".gz")).write_bytes(data)

    os.chdir(package)
    sys.path[:0] = [str(package.parent), str(package)]
    sys.argv[1:] = ["--dev", device]
    importlib.import_module("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module("tests"))
    return {test.id().removeprefix("tests."): test for test in flatten(suite)}


def run_here(test: unittest.TestCase) -> Outcome:
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    if not result.wasSuccessful():
        return Outcome(FAILS, "".join(text for _, text in result.errors + result.failures))
    if result.skipped:
        return Outcome(SKIPS, " ".join(result.skipped[0][1].split()))
    return Outcome(PASSES, "")


def run_in_child(test: unittest.TestCase) -> Outcome:
    """Without a collector, only the end of its process frees what a test made."""
    with tempfile.TemporaryFile("w+") as answer, tempfile.TemporaryFile("w+") as output:
        child = os.fork()
        if child == 0:
            try:
                os.setpgid(0, 0)
                os.dup2(output.fileno(), sys.stdout.fileno())
                os.dup2(output.fileno(), sys.stderr.fileno())
                signal.alarm(SECONDS_PER_TEST)
                json.dump(run_here(test), answer)
                answer.flush()
                os._exit(0)
            finally:
                os._exit(1)

        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        answer.seek(0)
        output.seek(0)
        if status == 0:
            outcome = Outcome(*json.load(answer))
        elif status == -signal.SIGALRM:
            outcome = Outcome(FAILS, f"still running after {SECONDS_PER_TEST} s\n")
        else:
            outcome = Outcome(FAILS, f"the test's process ended with status {status}\n")
        if outcome.verdict != FAILS:
            return outcome
        return Outcome(FAILS, outcome.message + output.read())


def is_selected(name: str) -> bool:
    patterns = os.environ.get("SAMPLE", "").split() or ["*"]
    return os.environ.get("TEST", "") in name and any(fnmatchcase(name, each) for each in patterns)


def run_and_report(number: int, name: str, test: unittest.TestCase, expected: Expectation) -> bool:
    """Returns whether the test did what is expected of it."""
    Path("/dev/kmsg").write_text(f"test {name}\n")
    TRACE.write_text("")
    start = time.monotonic()
    outcome = run_in_child(test)
    duration = f"{time.monotonic() - start:.2f} s"

    if outcome.verdict != expected.verdict:
        listed = "not listed" if expected.verdict == PASSES else f"listed under '{expected.verdict}'"
        details = f"{outcome.verdict}, but is {listed}: {outcome.message.rstrip()}"
        reasons = [line for line in TRACE.read_text().splitlines() if "shca_reason:" in line]
        print(textwrap.indent("\n".join([details, *reasons[:REASONS_SHOWN]]), f"{INDENT}# "))
        print(f"{INDENT}not ok {number} {name} # {duration}")
        return False
    if outcome.verdict == PASSES:
        print(f"{INDENT}ok {number} {name} # {duration}")
    else:
        how = outcome.message if outcome.verdict == SKIPS else "fails, and cannot skip"
        print(f"{INDENT}ok {number} {name} # SKIP after {duration}: {expected.reason} [{how}]")
    return True


def count(device: str) -> None:
    verdicts = Counter(run_in_child(test).verdict for test in load_tests(device).values())
    print(f"{device}: {verdicts[PASSES]} pass, {verdicts[FAILS]} fail, {verdicts[SKIPS]} skip")


def main() -> None:
    # After a skip, the cycle collector frees pyverbs objects in an order that crashes.
    gc.disable()
    sys.stdout.reconfigure(line_buffering=True)
    # The tests of huge pages skip unless they find some.
    Path("/proc/sys/vm/nr_hugepages").write_text("16\n")
    if len(sys.argv) == 2:
        count(sys.argv[1])
        return

    device, *lists = sys.argv[1:]
    expectations = [each for path in lists for each in read_list(Path(path))]
    tests = load_tests(device)

    stale = [
        each.pattern for each in expectations if not any(fnmatchcase(name, each.pattern) for name in tests)
    ]
    if stale:
        sys.exit(f"these names in the lists match no test: {' '.join(stale)}")

    expectations.append(Expectation("*", PASSES, ""))
    chosen = [name for name in tests if is_selected(f"pyverbs/{name}")]
    print(f"{INDENT}KTAP version 1\n{INDENT}1..{len(chosen)}")
    all_good = True
    for number, name in enumerate(chosen, 1):
        expected = next(each for each in expectations if fnmatchcase(name, each.pattern))
        all_good &= run_and_report(number, f"pyverbs/{name}", tests[name], expected)
    sys.exit(0 if all_good else 1)


if __name__ == "__main__":
    main()
