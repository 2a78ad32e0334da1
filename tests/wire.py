"""Constructed requests and replies, in the shapes that servers send."""

import json

QUESTION = {"role": "user", "content": "What is the weather in Shenzhen today?"}
KEY = "sk-secret/0123456789"


def call(call_id="call_a", arguments='{"location": "Shenzhen"}', name="get_current_weather", **more):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}, **more}


def assistant(*calls, **fields):
    return {"role": "assistant", "content": None, **({"tool_calls": list(calls)} if calls else {}), **fields}


def result(call_id="call_a", content='{"temperature_c": 28}', **fields):
    return {"role": "tool", "tool_call_id": call_id, "content": content, **fields}


def reply(message=None, finish_reason=None, **more):
    message = message or assistant(content="It is 28°C.")
    finish_reason = finish_reason or ("tool_calls" if message.get("tool_calls") else "stop")
    return {
        "id": "chatcmpl-1",
        "model": "mock-model",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
        **more,
    }


def chunk(finish_reason=None, **delta):
    return {"id": "chatcmpl-1", "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def event(data):
    return f"data: {json.dumps(data)}\n\n".encode()
