"""What the lab's model answers: a built-in response for each word in README.md, or one from script.json."""

import itertools
import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = Any
# Each tool that a request offers, with the names of its arguments.
Tools = dict[str, list[str]]
TOOL_COMMAND = "touch approved.txt"
PIECE_CHARS = 160


@dataclass
class Words:
    pieces: Iterable[str]
    is_thought: bool = False


@dataclass
class ToolCall:
    name: str
    arguments: Json


@dataclass
class Refusal:
    status: int
    body: Json
    headers: dict[str, str]


Block = Words | ToolCall
Response = Iterable[Block] | Refusal


def shell_call(command: str, tools: Tools) -> Block:
    """A call of the shell tool among `tools`. aider has none, and offers to run a reply's shell block."""
    if "exec_command" in tools:
        return ToolCall("exec_command", {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "lab"})
    if "run_commands" in tools:
        return ToolCall("run_commands", {"commands": [command]})
    if "bash" in tools:
        return ToolCall("bash", {"command": command, **({"description": "lab"} if "description" in tools["bash"] else {})})
    name = next((name for name in ("Bash", "run_shell_command") if name in tools), None)
    return ToolCall(name, {"command": command}) if name else Words([f"```bash\n{command}\n```\n\n"])


def wait_for(path: Path) -> None:
    while not path.exists():
        time.sleep(0.02)


def built_in_words(text: str, state: Path) -> Iterator[str]:
    if "LAB_SLOW" in text:
        for second in range(30):
            yield f"tick {second}\n\n"
            time.sleep(1)
    if "LAB_HOLD" in text:
        turn = (state / "turns.jsonl").read_text().count("\n")
        for step in itertools.takewhile(lambda _: not (state / f"release-{turn}").exists(), itertools.count()):
            yield f"step {turn}.{step}\n\n"
            time.sleep(0.25)
    if "LAB_LINES" in text:
        yield "first paragraph\n\nsecond paragraph\n\n"
    yield "LAB_REPLY"


def built_in(text: str, tools: Tools, state: Path) -> Response:
    if "LAB_LIMIT" in text:
        error = {"type": "usage_limit_reached", "code": 429, "message": "Usage limit reached"}
        return Refusal(429, {"type": "error", "error": error}, {})
    if "LAB_TOOL" not in text:
        return [Words(built_in_words(text, state))]
    call = shell_call(TOOL_COMMAND, tools)
    return [call] if isinstance(call, ToolCall) else [Words([*call.pieces, "LAB_REPLY"])]


def pieces(text: str) -> Iterator[str]:
    for start in range(0, len(text), PIECE_CHARS):
        time.sleep(0.02)
        yield text[start : start + PIECE_CHARS]


def scripted_blocks(step: list[Json], tools: Tools, state: Path) -> Iterator[Block]:
    for block in step:
        match block:
            case {"text": text}:
                yield Words(pieces(text))
            case {"think": text}:
                yield Words(pieces(text), is_thought=True)
            case {"tool": name, "input": arguments}:
                yield ToolCall(name, arguments)
            case {"shell": command}:
                yield shell_call(command, tools)
            case {"sleep": seconds}:
                time.sleep(seconds)
            case {"until": name}:
                wait_for(state / name)
            case _:
                raise ValueError(f"script.json has an unknown block: {block}")


class Script:
    """A turn's word picks a list of steps. Each later request of that turn gets the next step."""

    def __init__(self, state: Path) -> None:
        self.state = state
        self.steps: list[Json] = []

    def begin_turn(self, text: str) -> None:
        file = self.state / "script.json"
        script = json.loads(file.read_text()) if file.exists() else {}
        self.steps = next((steps for word, steps in script.items() if word in text), [])

    def next_response(self, tools: Tools) -> Response | None:
        if not self.steps:
            return None
        step = self.steps.pop(0)
        if isinstance(step, dict):
            return Refusal(step["status"], step["body"], step.get("headers", {}))
        return scripted_blocks(step, tools, self.state)
