"""A tool's declaration and its implementation in one object, and the one place where a call is run."""

import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pydantic

from toolcall_lab.wire import Json, as_dict, dump, function_of


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: type[pydantic.BaseModel]
    execute: Callable[..., Any]

    def to_wire(self) -> Json:
        schema = self.parameters.model_json_schema()
        return {
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": schema},
        }

    @classmethod
    def from_function(cls, function: Callable[..., Any]) -> "Tool":
        """A tool whose parameters are the function's own."""
        fields: Json = {
            name: (
                Any if p.annotation is p.empty else p.annotation,
                ... if p.default is p.empty else p.default,
            )
            for name, p in inspect.signature(function, eval_str=True).parameters.items()
        }
        parameters = pydantic.create_model(function.__name__, **fields)
        return cls(function.__name__, inspect.getdoc(function) or "", parameters, function)


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Json

    @classmethod
    def from_wire(cls, call: Any) -> "ToolCall":
        """Raises ValueError unless the arguments are one JSON object."""
        function = function_of(call)
        arguments = json.loads(function["arguments"])
        if not isinstance(arguments, dict):
            raise ValueError("the arguments are not a JSON object")
        return cls(as_dict(call)["id"], function["name"], arguments)

    def to_wire(self) -> Json:
        return {
            "id": self.id,
            "type": "function",
            "function": {"name": self.name, "arguments": dump(self.arguments)},
        }


def run_call(call: Any, tools: Iterable[Tool]) -> Json:
    """The tool message for one call off the wire. Whatever goes wrong becomes the result, for the model to read."""
    return {"role": "tool", "tool_call_id": as_dict(call)["id"], "content": _result(call, tools)}


def _result(call: Any, tools: Iterable[Tool]) -> str:
    by_name = {tool.name: tool for tool in tools}
    name, raw = str(function_of(call).get("name")), function_of(call).get("arguments")
    if name not in by_name:
        return dump({"error": f"There is no tool called {name}. The tools are: {', '.join(by_name)}."})
    tool = by_name[name]
    try:
        given = ToolCall.from_wire(call).arguments
    except (ValueError, TypeError, KeyError, RecursionError):
        return dump({"error": "The arguments are not one JSON object.", "arguments": raw})
    try:
        try:
            arguments = tool.parameters.model_validate(given, extra="forbid")
        except pydantic.ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            return dump({"error": f"The arguments do not fit the schema. {faults}", "arguments": raw})
        return dump(tool.execute(**dict(arguments)))
    except Exception as error:  # from the tool's own validators, its function, or a result that JSON cannot hold
        return dump({"error": f"{name} failed with {type(error).__name__}: {error}"})
