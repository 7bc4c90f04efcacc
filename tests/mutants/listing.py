"""The mutants of one folder of src/: those of cargo-mutants, and the removal of each check that a pattern finds."""

import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

SNIPPET_LENGTH = 28


@dataclass(frozen=True)
class Mutant:
    key: str
    """Names it without a line number, so that a reason outlives an edit."""
    file: str
    body: tuple[int, int]
    """Where the block or constant's value that holds it is, in characters."""
    span: tuple[int, int]
    replacement: str
    is_check: bool = False


def offsets(source: str, span: dict[str, Any]) -> tuple[int, int]:
    lines = source.splitlines(keepends=True)
    start, end = (sum(map(len, lines[: span[end]["line"] - 1])) + span[end]["column"] - 1 for end in ("start", "end"))
    return start, end


def body_of(source: str, listed: dict[str, Any]) -> tuple[int, int]:
    if listed["function"] is None:
        at = offsets(source, listed["span"])[0]
        return source.rindex("= ", 0, at) + 2, source.index(";", at)
    start, end = offsets(source, listed["function"]["span"])
    signature = re.compile(r"^\s*(pub\S* )?fn \w+[^{]*", re.MULTILINE).search(source, source.rfind("\n", 0, start))
    assert signature
    return signature.end(), end


def snippet(source: str, at: int) -> str:
    return " ".join(source[at:].split("\n", 1)[0].split())[:SNIPPET_LENGTH].strip()


def list_mutants(root: Path, folder: str, checks: dict[str, str], names_files: bool) -> list[Mutant]:
    """With `names_files`, a key starts with its file, for a folder in which many functions share a name."""
    command = ["cargo", "mutants", "--list", "--json", "--level", "error"]
    output = subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout
    # The crate declares each module twice, so each is listed twice.
    listing = {listed["name"]: listed for listed in json.loads(output) if listed["file"].startswith(folder)}
    mutants: list[Mutant] = []
    functions: dict[tuple[str, tuple[int, int]], str] = {}
    for name, listed in listing.items():
        file, source = listed["file"], (root / listed["file"]).read_text()
        key, span, body = name.split(": ", 1)[1], offsets(source, listed["span"]), body_of(source, listed)
        if listed["function"]:
            functions[file, body] = listed["function"]["function_name"]
        if listed["genre"].endswith("Operator"):
            key += f" at {snippet(source, span[0])}"
        if names_files:
            key = f"{file.removeprefix(folder)}: {key}"
        mutants.append(Mutant(" ".join(key.split()), file, body, span, listed["replacement"]))
    unmatched = set(checks)
    for (file, body), function in functions.items():
        source = (root / file).read_text()
        for pattern, replacement in checks.items():
            for found in re.compile(pattern, re.MULTILINE).finditer(source, *body):
                key = f"remove the check {found[0].rstrip(';')} in {function}"
                mutants.append(Mutant(key, file, body, found.span(), replacement, is_check=True))
                unmatched.discard(pattern)
    if unmatched:
        sys.exit("these patterns match no check:\n" + "\n".join(sorted(unmatched)))
    seen: Counter[str] = Counter()
    for at, mutant in enumerate(mutants):
        seen[mutant.key] += 1
        if seen[mutant.key] > 1:
            mutants[at] = replace(mutant, key=f"{mutant.key} #{seen[mutant.key]}")
    return mutants
