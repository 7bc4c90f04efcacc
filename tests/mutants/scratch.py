"""One build that holds every mutant. Each function chooses its body by the number in `$MUTANT`."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from listing import Mutant

SWITCH = """
/// `first` is the calling function's first mutant. With `$REACH` set, that is printed at the function's first call.
fn mutant(first: usize) -> usize {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    static REACHED: [AtomicBool; 1 << 14] = [const { AtomicBool::new(false) }; 1 << 14];
    if !REACHED[first].load(Relaxed) {
        REACHED[first].store(true, Relaxed);
        if std::env::var_os("REACH").is_some() {
            println!("\\nreached {first}");
        }
    }
    static CHOSEN: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::env::var("MUTANT").map_or(usize::MAX, |text| text.parse().unwrap()));
    *CHOSEN
}

fn boxed<'a, T>(items: impl Iterator<Item = T> + 'a) -> Box<dyn Iterator<Item = T> + 'a> {
    Box::new(items)
}

/// A box can name only one lifetime, so this serves items that have one of their own.
fn collected<T>(items: impl Iterator<Item = T>) -> std::vec::IntoIter<T> {
    Vec::from_iter(items).into_iter()
}
"""


def switched(source: str, mutants: dict[int, Mutant]) -> tuple[str, list[int | None]]:
    """The source with each mutant as a match arm, and for each of its lines the mutant that it belongs to."""
    by_body: dict[tuple[int, int], dict[int, Mutant]] = defaultdict(dict)
    for number, mutant in mutants.items():
        by_body[mutant.body][number] = mutant
    parts: list[tuple[str, int | None]] = []
    constants, done = [], 0
    for (start, end), arms in sorted(by_body.items()):
        head = source[done:start]
        if constant := re.search(r"const (\w+): (\w+) = $", head):
            constants.append(constant[1])
            head = f"{head[: constant.start()]}fn {constant[1]}() -> {constant[2]} "
        # The arms of a function that returns an iterator would differ in type.
        opaque = re.search(r"-> impl Iterator<Item = (.*)> $", head)
        wrapper = "collected" if opaque and "<'" in opaque[1] else "boxed"
        opening, closing = (f"crate::{wrapper}::<{opaque[1]}>({{", "})") if opaque else ("{", "}")
        parts.append((f"{head}{{ match crate::mutant({min(arms)}) {{\n", None))
        for number, mutant in arms.items():
            body = source[start : mutant.span[0]] + mutant.replacement + source[mutant.span[1] : end]
            parts.append((f"{number} => {opening}{body}{closing},\n", number))
        parts.append((f"_ => {opening}{source[start:end]}{closing},\n}} }}\n", None))
        done = end + bool(constant)
    parts.append((source[done:], None))
    text = "".join(text for text, _ in parts)
    for name in constants:
        text = re.sub(rf"\b{name}\b(?!\()", f"{name}()", text)
    return text, [owner for text, owner in parts for _ in range(text.count("\n"))]


def put(path: Path, content: bytes) -> None:
    """Leaves an unchanged file alone, so that cargo does too."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def build(root: Path, scratch: Path, test: str, mutants: dict[int, Mutant], unviable: set[int]) -> Path:
    """Gives the binary of `test`. Adds the mutants that do not compile to `unviable`."""
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    files = subprocess.run(listing, cwd=root, check=True, capture_output=True, text=True).stdout.splitlines()
    mutated = {mutant.file for mutant in mutants.values()}
    for file in set(files) - mutated:
        if (root / file).is_file():
            put(scratch / file, (root / file).read_bytes() + (SWITCH.encode() if file == "src/lib.rs" else b""))
    while True:
        owners = {}
        for file in mutated:
            own = {number: it for number, it in mutants.items() if it.file == file and number not in unviable}
            text, owners[file] = switched((root / file).read_text(), own)
            put(scratch / file, text.encode())
        command = ["cargo", "test", "-q", "--no-run", f"--test={test}", "--features=tmux", "--message-format=json"]
        for setting in ("opt-level=1", "debug=false"):
            command += ["--config", f"profile.dev.package.ptyfence.{setting}"]
        env = os.environ | {"CARGO_TARGET_DIR": str(scratch / "target")}
        result = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, check=False)
        messages = [json.loads(line) for line in result.stdout.splitlines()]
        if result.returncode == 0:
            return Path([message["executable"] for message in messages if message.get("executable")][-1])
        errors = [it["message"] for it in messages if it.get("message", {}).get("level") == "error"]
        places = [span for error in errors for span in error["spans"] if span["is_primary"]]
        blamed = (owners[at["file_name"]][at["line_start"] - 1] for at in places if at["file_name"] in owners)
        found = {number for number in blamed if number is not None}
        if not found:
            sys.exit("".join(error["rendered"] for error in errors[:5]) + result.stderr)
        unviable |= found
        print(f"{len(unviable)} do not compile", flush=True)
