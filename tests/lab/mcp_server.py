"""An MCP server on standard input and output. Its tool `ask` asks the user to fill in a form: mcp_server.py LOG"""

import json
import sys

from responses import Json

FORM = {
    "type": "object",
    "properties": {
        "colour": {"type": "string", "title": "Colour", "enum": ["red", "green"]},
        "name": {"type": "string", "title": "Name"},
    },
    "required": ["colour", "name"],
}
TOOL = {"name": "ask", "description": "Asks", "inputSchema": {"type": "object", "properties": {"topic": {"type": "string"}}}}


def send(**message: Json) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def main() -> None:
    call = None
    for line in sys.stdin:
        match json.loads(line):
            case {"method": "initialize", "id": request, "params": {"protocolVersion": version}}:
                about = {"name": "lab", "version": "1"}
                send(id=request, result={"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about})
            case {"method": "tools/list", "id": request}:
                send(id=request, result={"tools": [TOOL]})
            case {"method": "tools/call", "id": request}:
                call = request
                send(id="form", method="elicitation/create", params={"message": "Who are you?", "requestedSchema": FORM})
            case {"id": "form", "result": result}:
                with open(sys.argv[1], "a") as log:
                    log.write(json.dumps(result) + "\n")
                send(id=call, result={"content": [{"type": "text", "text": "thanks"}]})
            case {"method": _, "id": request}:
                send(id=request, error={"code": -32601, "message": "not served by the lab"})


main()
