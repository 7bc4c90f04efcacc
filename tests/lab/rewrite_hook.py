"""A hook that rewrites a shell call: rewrite_hook.py AGENT TEMPLATE, where `{}` stands for the model's command."""

import json
import sys

agent, template = sys.argv[1:]
rewritten = {"command": template.replace("{}", json.load(sys.stdin)["tool_input"]["command"])}
outputs = {
    "claude": {"hookEventName": "PreToolUse", "updatedInput": rewritten},
    "codex": {"hookEventName": "PreToolUse", "updatedInput": rewritten, "permissionDecision": "allow"},
    "gemini": {"hookEventName": "BeforeTool", "tool_input": rewritten},
}
print(json.dumps({"hookSpecificOutput": outputs[agent]}))
