"""Which tests a mutant is tried against, and in what order."""

import math
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from listing import Mutant

# A mutant can loop and allocate without end.
MEMORY_KIB = 1 << 20
ENV = {
    "PROPTEST_DISABLE_FAILURE_PERSISTENCE": "1",
    "PROPTEST_MAX_SHRINK_ITERS": "0",
    "RUST_BACKTRACE": "0",
}


def run(binary: Path, arguments: list[str], env: dict[str, str], cpu_seconds: int) -> tuple[bool, str]:
    """Whether the tests pass, and what they print."""
    bounded = f'ulimit -c 0 -t {cpu_seconds} -v {MEMORY_KIB}; exec "$0" --test-threads=1 "$@"'
    inherited = {name: value for name, value in os.environ.items() if name not in ("MUTANT", "REACH", "SEEDS")}
    command = ["bash", "-c", bounded, str(binary), *arguments]
    result = subprocess.run(command, env=inherited | ENV | env, capture_output=True, check=False)
    return result.returncode == 0, result.stdout.decode(errors="replace")


class Simulation:
    """Tries the stories, and then the random schedules."""

    # The default schedules. Named, they fail only for a broken guarantee, not for an outcome that never came about.
    SEEDS = "0..5000"
    # The schedules take about a quarter of this time with no mutant.
    CPU_SECONDS = 16

    def __init__(self, binary: Path, mutants: dict[int, Mutant]) -> None:
        self.binary, self.mutants = binary, mutants
        if not run(binary, [], {"SEEDS": self.SEEDS}, self.CPU_SECONDS)[0]:
            sys.exit("the simulation fails with no mutant")

    def fate(self, number: int) -> str:
        """A check of runtime, epoch or frame counts as caught only if the random schedules catch it."""
        env = {"SEEDS": self.SEEDS, "MUTANT": str(number)}
        for tests in ["properties"] if self.mutants[number].is_check else ["stories", "properties"]:
            if not run(self.binary, [tests], env, self.CPU_SECONDS)[0]:
                return f"caught by the {tests}"
        return "survived"


class ReachingTests:
    """Tries only the tests that call the mutant's function, the cheapest first, and stops at a failure."""

    # A mutant that makes its tests this many times slower counts as caught.
    SLOWDOWN = 8
    FIRST_BATCH_SECONDS = 0.1

    def __init__(self, binary: Path, mutants: dict[int, Mutant]) -> None:
        self.binary, self.mutants = binary, mutants
        self.seconds: dict[str, float] = {}
        self.reaching: dict[tuple[str, tuple[int, int]], list[str]] = defaultdict(list)
        self.last_catcher: dict[tuple[str, tuple[int, int]], str] = {}
        for test in re.findall(r"^(\S+): test$", run(binary, ["--list"], {}, 10)[1], re.MULTILINE):
            began = time.monotonic()
            has_passed, output = run(binary, ["--exact", "--nocapture", test], {"REACH": "1"}, 60)
            if not has_passed:
                sys.exit(f"{test} fails with no mutant")
            self.seconds[test] = time.monotonic() - began
            for first in set(re.findall(r"^reached (\d+)$", output, re.MULTILINE)):
                self.reaching[self.function(int(first))].append(test)

    def function(self, number: int) -> tuple[str, tuple[int, int]]:
        return self.mutants[number].file, self.mutants[number].body

    def batches(self, number: int) -> Iterator[list[str]]:
        """Tests in one process share their compiled profiles, so the cheap ones go together."""
        function = self.function(number)
        likely = self.last_catcher.get(function)
        tests = sorted(self.reaching[function], key=lambda test: self.seconds[test] / (4 if test == likely else 1))
        batch: list[str] = []
        allowed = self.FIRST_BATCH_SECONDS
        for test in tests:
            batch.append(test)
            if test == tests[-1] or sum(self.seconds[test] for test in batch) >= allowed:
                yield batch
                batch, allowed = [], min(allowed * 2, 4 * self.FIRST_BATCH_SECONDS)

    def fate(self, number: int) -> str:
        env = {"MUTANT": str(number)}
        for batch in self.batches(number):
            cpu_seconds = 1 + math.ceil(self.SLOWDOWN * sum(self.seconds[test] for test in batch))
            has_passed, output = run(self.binary, ["--exact", *batch], env, cpu_seconds)
            if not has_passed:
                if failed := re.search(r"^test (\S+) .*FAILED$", output, re.MULTILINE):
                    self.last_catcher[self.function(number)] = failed[1]
                return "caught"
        return "survived"
