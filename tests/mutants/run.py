#!/usr/bin/env python3
"""Runs the simulation against every mutant of the fence. Fails unless each survivor has a reason in reasons/."""

import argparse
import json
import os
import subprocess
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from listing import Mutant, list_mutants
from scratch import build

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SCRATCH = ROOT / "target" / "mutants"
# The default schedules. Named, they fail only for a broken guarantee, and not for an outcome that never came about.
SEEDS = "0..5000"
# A mutant can loop and allocate without end. The schedules take about a quarter of this time with no mutant.
CPU_SECONDS = 16
MEMORY_KIB = 1 << 20


def passes(binary: Path, number: int | None, tests: str) -> bool:
    env = os.environ | {"PROPTEST_MAX_SHRINK_ITERS": "0", "RUST_BACKTRACE": "0", "SEEDS": SEEDS}
    if number is not None:
        env["MUTANT"] = str(number)
    bounded = f'ulimit -c 0 -t {CPU_SECONDS} -v {MEMORY_KIB}; exec "$0" --test-threads=1 {tests}'
    quiet = subprocess.DEVNULL
    return subprocess.call(["bash", "-c", bounded, binary], env=env, stdout=quiet, stderr=quiet) == 0


def fate(binary: Path, number: int, mutant: Mutant) -> str:
    """A check of runtime, epoch or frame counts as caught only if the random schedules catch it."""
    stages = ["properties"] if mutant.is_check else ["stories", "properties"]
    return next((f"caught by the {tests}" for tests in stages if not passes(binary, number, tests)), "survived")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--again", action="store_true", help="try only the new mutants and the last survivors")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    groups = tomllib.loads((HERE / "reasons" / "fence.toml").read_text()).get("survivors", [])
    explained = {key for group in groups for key in group["mutants"]}
    mutants = dict(enumerate(list_mutants(ROOT)))

    memory = SCRATCH / "last-run.json"
    last: dict[str, str] = json.loads(memory.read_text()) if options.again and memory.exists() else {}
    known = {number: last.get(mutant.key, "") for number, mutant in mutants.items()}
    unviable = {number for number in mutants if known[number] == "unviable"}
    binary = build(ROOT, SCRATCH, mutants, unviable)
    if not passes(binary, None, ""):
        sys.exit("the simulation fails with no mutant")

    def judge(number: int) -> str:
        if number in unviable:
            return "unviable"
        if known[number].startswith("caught"):
            return known[number]
        found = fate(binary, number, mutants[number])
        if found == "survived" and mutants[number].key not in explained:
            print(f"{mutants[number].file}: {mutants[number].key}", flush=True)
        return found

    with ThreadPoolExecutor(options.jobs) as pool:
        fates = dict(zip((mutant.key for mutant in mutants.values()), pool.map(judge, mutants), strict=True))
    memory.write_text(json.dumps(fates, indent=1))

    survivors = {key for key, found in fates.items() if found == "survived"}
    for key in sorted(explained - survivors):
        print(f"needs its reason no more: {key}")
    fates |= {key: "explained" if key in explained else "unexplained" for key in survivors}
    for title, is_check in (("mutants", False), ("checks removed", True)):
        counts = Counter(fates[mutant.key] for mutant in mutants.values() if mutant.is_check == is_check)
        print(f"{counts.total()} {title}: " + ", ".join(f"{count} {found}" for found, count in sorted(counts.items())))
    return 1 if survivors - explained else 0


if __name__ == "__main__":
    sys.exit(main())
