#!/usr/bin/env python3
"""Tests every mutant of the fence and the profiles. Fails unless each survivor has a reason in reasons/."""

import argparse
import json
import os
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from checks import CHECKS
from judges import ReachingTests, Simulation
from listing import list_mutants
from scratch import build

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


@dataclass(frozen=True)
class Part:
    """A folder of src/."""

    test: str
    judge: type[Simulation | ReachingTests]
    scratch: Path
    checks: dict[str, str]
    names_files: bool


PARTS = {
    "fence": Part("simulation", Simulation, ROOT / "target" / "mutants", CHECKS, names_files=False),
    "profile": Part("profile", ReachingTests, ROOT / "target" / "profile-mutants", {}, names_files=True),
}


def is_explained(name: str, again: bool, jobs: int) -> bool:
    """Tries a part's mutants, and says whether each survivor has a reason."""
    part = PARTS[name]
    groups = tomllib.loads((HERE / "reasons" / f"{name}.toml").read_text()).get("survivors", [])
    explained: dict[str, str] = {key: group.get("kind", "explained") for group in groups for key in group["mutants"]}
    mutants = dict(enumerate(list_mutants(ROOT, f"src/{name}/", part.checks, part.names_files)))

    memory = part.scratch / "last-run.json"
    last: dict[str, str] = json.loads(memory.read_text()) if again and memory.exists() else {}
    known = {number: last.get(mutant.key, "") for number, mutant in mutants.items()}
    unviable = {number for number in mutants if known[number] == "unviable"}
    tests = part.judge(build(ROOT, part.scratch, part.test, mutants, unviable), mutants)

    def judge(number: int) -> str:
        if number in unviable:
            return "unviable"
        if known[number].startswith("caught"):
            return known[number]
        found = tests.fate(number)
        if found == "survived" and mutants[number].key not in explained:
            print(f"{mutants[number].file}: {mutants[number].key}", flush=True)
        return found

    with ThreadPoolExecutor(jobs) as pool:
        fates = dict(zip((mutant.key for mutant in mutants.values()), pool.map(judge, mutants), strict=True))
    memory.write_text(json.dumps(fates, indent=1))

    survivors = {key for key, found in fates.items() if found == "survived"}
    for key in sorted(explained.keys() - survivors):
        print(f"needs its reason no more: {key}")
    fates |= {key: explained.get(key, "unexplained") for key in survivors}
    for title, is_check in ((f"mutants of the {name}", False), ("checks removed", True)):
        if counts := Counter(fates[mutant.key] for mutant in mutants.values() if mutant.is_check == is_check):
            print(f"{counts.total()} {title}: " + ", ".join(f"{n} {found}" for found, n in sorted(counts.items())))
    return survivors <= explained.keys()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="the folder of src/ to mutate; both if left out")
    parser.add_argument("--again", action="store_true", help="try only the new mutants and the last survivors")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    results = [is_explained(name, options.again, options.jobs) for name in ([options.part] if options.part else PARTS)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
