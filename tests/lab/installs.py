"""The pinned release of each CLI, and how it is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PREFIX = Path(os.environ.get("AGENT_LAB_PREFIX", Path.home() / ".cache/agent-lab"))
NPM = {
    "codex": "@openai/codex@0.177.3",
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "qwen": "@qwen-code/qwen-code@0.24.4",
    "copilot": "@github/copilot@1.0.102",
    "pi": "@mariozechner/pi-coding-agent@0.73.1",
    "kilo": "@kilocode/cli@7.7.7",
    "cline": "cline@3.0.76",
    "cn": "@continuedev/cli@1.5.47",
}
PIP = {"aider": "aider-chat==0.86.2", "vibe": "mistral-vibe==3.0.2"}
CONDA = {"crush": "crush=0.46.1"}
ON_NODE_20 = ("codex", "claude", "gemini", "opencode")


def agent_of(release: str) -> str:
    return release.partition("@")[0]


def program(release: str) -> Path:
    agent = agent_of(release)
    if agent == "cline":
        # Two of its packages name this program, and npm may then link neither.
        return PREFIX / release / "node_modules/cline/bin/cline"
    return PREFIX / release / ("node_modules/.bin" if agent in NPM else "bin") / agent


def from_conda(home: Path, package: str) -> Path:
    if not home.exists():
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", home, "-c", "conda-forge", package], check=True)
    return home / "bin"


def search_path(release: str) -> str:
    """The CLI's PATH, with a Node that it runs on."""
    needs_newer = agent_of(release) in NPM and agent_of(release) not in ON_NODE_20
    node = from_conda(PREFIX / "node", "nodejs=22") if needs_newer else Path(shutil.which("node") or "/usr/bin/node").parent
    return f"{node}:/usr/bin:/bin"


def install(release: str) -> None:
    home = PREFIX / release
    name, _, version = release.partition("@")
    if program(release).exists():
        return
    if name in NPM:
        package = f"{NPM[name].rpartition('@')[0]}@{version}" if version else NPM[name]
        env = {**os.environ, "PATH": f"{search_path(release)}:{os.environ['PATH']}"}
        subprocess.run(["npm", "install", "--no-fund", "--no-audit", "--prefix", home, package], check=True, env=env)
    elif name in PIP:
        python = sys.executable if name == "aider" else from_conda(PREFIX / "python", "python=3.12") / "python"
        subprocess.run([python, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", PIP[name]], check=True)
    else:
        from_conda(home, CONDA[name])
