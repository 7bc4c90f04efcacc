"""What points each CLI at the lab's model: its config files, arguments and environment."""

import json
import subprocess
from pathlib import Path

from installs import program, search_path
from responses import Json

KEY = "lab-placeholder-not-a-real-key"
Launch = tuple[list[str], dict[str, str]]


def put(path: Path, content: object) -> None:
    """Writes a default config, keeping one that the caller has already put there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def codex(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    trust = f'[projects."{work}"]\ntrust_level = "trusted"\n' if trusted else ""
    put(home / ".codex/config.toml", f'model = "lab"\nmodel_provider = "lab"\ncheck_for_update_on_startup = false\n{trust}')
    if not trusted:
        # Codex asks only about a project.
        put(work / ".git/HEAD", "ref: refs/heads/main\n")
        put(work / ".codex/config.toml", "")
    provider = f'model_providers.lab={{name="lab",base_url="{url}/v1",wire_api="responses",request_max_retries=0}}'
    return ["-c", provider, "-c", "analytics.enabled=false"], {}


def claude(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    projects = {str(work): {"hasTrustDialogAccepted": True}} if trusted else {}
    keys = {"approved": [KEY[-20:]], "rejected": []}
    seen = {"hasCompletedOnboarding": True, "hasSeenAutoDefaultNudge": trusted}
    put(home / ".claude.json", {**seen, "customApiKeyResponses": keys, "projects": projects})
    put(home / ".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_MAX_RETRIES": "0"}
    return [], {**env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def gemini(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    put(home / ".gemini/settings.json", settings)
    put(home / ".gemini/trustedFolders.json", {str(work): "TRUST_FOLDER"} if trusted else {})
    return ["--model", "gemini-2.5-pro"], {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}


def opencode(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    model = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"lab": model}}
    config = {"provider": {"lab": provider}, "model": "lab/lab", "autoupdate": False, "permission": {"bash": "ask"}}
    env = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1", "npm_config_offline": "true"}
    return [], {**env, "OPENCODE_CONFIG_CONTENT": json.dumps(config)}


def aider(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    quiet = ["--no-check-update", "--no-analytics", "--no-show-model-warnings", "--no-show-release-notes"]
    env = {"OPENAI_API_BASE": f"{url}/v1", "OPENAI_API_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    put(home / ".aider/caches/model_prices_and_context_window.json", {"lab": {}})
    # It offers to run commands only in the diff format.
    return ["--model", "openai/lab", "--edit-format", "diff", *quiet, *(["--no-git"] if trusted else [])], env


def qwen(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"approvalMode": "default", "useRipgrep": False},
        # Or else each turn is followed by a request that looks like a second turn.
        "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
    }
    put(home / ".qwen/settings.json", settings)
    return [], {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "lab"}


def copilot(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    put(home / ".copilot/config.json", {"trustedFolders": [str(work)] if trusted else [], "banner": "never"})
    env = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "lab"}
    return ["--no-auto-update"], {**env, "COPILOT_OFFLINE": "true"}


def pi(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [{"id": "lab"}]}
    put(home / ".pi/agent/models.json", {"providers": {"lab": provider}})
    return ["--provider", "lab", "--model", "lab"], {"PI_OFFLINE": "1"}


def kilo(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    args, env = opencode(home, work, url, trusted)
    return args, {name.replace("OPENCODE_", "KILO_"): value for name, value in env.items()}


def cline(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    auth = ["auth", "--provider", "openai-compatible", "--apikey", KEY, "--modelid", "lab", "--baseurl", f"{url}/v1"]
    env = {"HOME": str(home), "PATH": search_path("cline"), "CLINE_NO_AUTO_UPDATE": "1"}
    home.mkdir(exist_ok=True)
    promotions = ("cline-cli-cline-pass-intro", "cline-cli-desktop-launch", "cline-cli-zen")
    put(home / ".cline/data/settings/cli-notices.json", {"shown": dict.fromkeys(promotions, trusted)})
    quiet = subprocess.DEVNULL
    subprocess.run([program("cline"), *auth], env=env, stdin=quiet, stdout=quiet, timeout=60, check=True)
    return ["--tui", "--auto-approve", "false"], env


def cn(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    model = {"name": "lab", "provider": "openai", "model": "lab", "apiBase": f"{url}/v1", "apiKey": KEY}
    put(home / "lab.yaml", {"name": "lab", "version": "1.0.0", "schema": "v1", "models": [model]})
    return ["--config", str(home / "lab.yaml")], {}


def crush(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    model = {"id": "lab", "name": "lab", "context_window": 200000, "default_max_tokens": 4000}
    provider = {"type": "openai-compat", "base_url": f"{url}/v1", "api_key": KEY, "models": [model]}
    models = {size: {"provider": "lab", "model": "lab"} for size in ("large", "small")}
    put(home / ".config/crush/crush.json", {"providers": {"lab": provider}, "models": models})
    return [], {"CRUSH_DISABLE_PROVIDER_AUTO_UPDATE": "1", "CRUSH_DISABLE_METRICS": "1"}


def vibe(home: Path, work: Path, url: str, trusted: bool) -> Launch:
    general = 'active_model = "lab"\nenable_update_checks = false\nenable_telemetry = false\n'
    api = f'api_base = "{url}/v1"\napi_key_env_var = "LAB_KEY"\napi_style = "openai"\nbackend = "generic"\n'
    model = '[[models]]\nname = "lab"\nprovider = "lab"\nalias = "lab"\n'
    put(home / ".vibe/config.toml", f'{general}[[providers]]\nname = "lab"\n{api}{model}')
    return [], {"LAB_KEY": KEY}


EACH = (codex, claude, gemini, opencode, aider, qwen, copilot, pi, kilo, cline, cn, crush, vibe)
AGENTS = {agent.__name__: agent for agent in EACH}


def merged(base: Json, added: Json) -> Json:
    if not (isinstance(base, dict) and isinstance(added, dict)):
        return added
    return {**base, **{key: merged(base.get(key), value) for key, value in added.items()}}


def add_settings(additions: Path, home: Path) -> None:
    """Moves each file under `additions` into the config of the same name: JSON is merged, other text appended."""
    for addition in filter(Path.is_file, sorted(additions.rglob("*"))):
        config, text = home / addition.relative_to(additions), addition.read_text()
        put(config, {} if config.suffix == ".json" else "")
        if config.suffix == ".json":
            config.write_text(json.dumps(merged(json.loads(config.read_text()), json.loads(text))))
        else:
            config.write_text(config.read_text() + text)
        addition.unlink()
