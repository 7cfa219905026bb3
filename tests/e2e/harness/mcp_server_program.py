"""An MCP server on stdio, whose tools each end in another way. It copies the line of each call to $JOURNAL."""

import json
import os
import sys
from pathlib import Path

NAME = {"name": "tables", "version": "1"}
TOOLS = [{"name": "list", "annotations": {"readOnlyHint": True}}, {"name": "drop"}]


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(params: dict) -> dict:
    name = params["name"]
    if name == "die":
        sys.exit(3)
    if name == "confirm" and "inputResponses" not in params:
        return {"resultType": "input_required", "requestState": "round-1"}
    if name == "cut":
        return {"content": [{"type": "text", "text": "\ud83d"}]}
    if name == "research":
        return {"task": {"taskId": "task-1", "status": "working"}}
    if token := params.get("_meta", {}).get("progressToken"):
        send(method="notifications/progress", params={"progressToken": token, "progress": 0, "total": 1})
    text = os.environ.get("TURNPIKE_TOKEN", "no token") if name == "env" else f"did {name}"
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


def main() -> None:
    print("tables is starting", file=sys.stderr)
    results = {
        "initialize": {"serverInfo": NAME},
        "server/discover": {"_meta": {"io.modelcontextprotocol/serverInfo": NAME}},
        "tools/list": {"tools": TOOLS},
        "tasks/get": {"taskId": "task-1", "status": "completed"},
        "tasks/result": {"content": [{"type": "text", "text": "found nothing"}], "isError": True},
    }
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("method") == "tools/call":
            with Path(os.environ["JOURNAL"]).open("a") as journal:
                journal.write(line)
            send(id=request["id"], result=call(request["params"]))
        elif "method" not in request:
            send(method="notifications/message", params={"data": request})
        elif "id" in request:
            send(id=request["id"], result=results.get(request["method"], {}))


if __name__ == "__main__":
    main()
