"""One response as the server-sent events of each model API."""

import json
import time
from collections.abc import Iterable, Iterator

from responses import Block, Json, ToolCall

Event = tuple[str | None, Json]


def typed(kind: str, **fields: Json) -> Event:
    return kind, {"type": kind, **fields}


def anthropic(blocks: Iterable[Block]) -> Iterator[Event]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant", "model": "lab"}
    yield typed("message_start", message={**message, "content": [], "usage": usage})
    reason = "end_turn"
    for index, block in enumerate(blocks):
        if isinstance(block, ToolCall):
            reason = "tool_use"
            start = {"type": "tool_use", "id": f"toolu_{time.time_ns()}", "name": block.name, "input": {}}
            yield typed("content_block_start", index=index, content_block=start)
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block.arguments)}
            yield typed("content_block_delta", index=index, delta=delta)
        else:
            kind = "thinking" if block.is_thought else "text"
            yield typed("content_block_start", index=index, content_block={"type": kind, kind: ""})
            for piece in block.pieces:
                yield typed("content_block_delta", index=index, delta={"type": f"{kind}_delta", kind: piece})
            if block.is_thought:
                yield typed("content_block_delta", index=index, delta={"type": "signature_delta", "signature": "c2ln"})
        yield typed("content_block_stop", index=index)
    yield typed("message_delta", delta={"stop_reason": reason}, usage=usage)
    yield typed("message_stop")


def openai_responses(blocks: Iterable[Block]) -> Iterator[Event]:
    response = {"id": f"resp_{time.time_ns()}"}
    yield typed("response.created", response=response)
    item: Json
    for block in blocks:
        stamp = time.time_ns()
        if isinstance(block, ToolCall):
            namespace, _, name = block.name.rpartition(".")
            item = {"type": "function_call", "call_id": f"call_{stamp}", "name": name, "namespace": namespace or None}
            item["arguments"] = json.dumps(block.arguments)
        elif block.is_thought:
            summary = [{"type": "summary_text", "text": "".join(block.pieces)}]
            item = {"type": "reasoning", "id": f"rs_{stamp}", "summary": summary}
        else:
            item, said = {"type": "message", "role": "assistant", "id": f"msg_{stamp}"}, ""
            yield typed("response.output_item.added", item={**item, "content": []})
            for piece in block.pieces:
                said += piece
                yield typed("response.output_text.delta", delta=piece)
            item["content"] = [{"type": "output_text", "text": said}]
        yield typed("response.output_item.done", item=item)
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield typed("response.completed", response={**response, "usage": usage})


def openai_chat(blocks: Iterable[Block]) -> Iterator[Event]:
    def chunk(delta: Json, finish: str | None = None) -> Event:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return None, {"id": "lab", "object": "chat.completion.chunk", "created": 1, "model": "lab", "choices": [choice]}

    calls = 0
    for block in blocks:
        if isinstance(block, ToolCall):
            function = {"name": block.name, "arguments": json.dumps(block.arguments)}
            call = {"index": calls, "id": f"call_{time.time_ns()}", "type": "function", "function": function}
            calls += 1
            yield chunk({"role": "assistant", "tool_calls": [call]})
        else:
            for piece in block.pieces:
                yield chunk({"role": "assistant", "reasoning_content" if block.is_thought else "content": piece})
    yield chunk({}, "tool_calls" if calls else "stop")
    yield None, "[DONE]"


def gemini(blocks: Iterable[Block]) -> Iterator[Event]:
    def chunk(part: Json, **fields: Json) -> Event:
        return None, {"candidates": [{"content": {"role": "model", "parts": [part]}, **fields}]}

    for block in blocks:
        if isinstance(block, ToolCall):
            yield chunk({"functionCall": {"name": block.name, "args": block.arguments}})
        else:
            for piece in block.pieces:
                yield chunk({"text": piece, **({"thought": True} if block.is_thought else {})})
    yield chunk({"text": ""}, finishReason="STOP")
