"""The exercises' checks. Each prints a tick or one hint, never raises, and asks no model."""

from toolcall_lab.check.calls import approve, call_names, join_arguments, location_of, parse_calls, problem_with
from toolcall_lab.check.declarations import first_request, own_tool, schema, strict_schema
from toolcall_lab.check.exchanges import ask, loop
from toolcall_lab.check.results import function_output, next_turn, round_two, tool_message, tool_messages
from toolcall_lab.check.verdict import examples

__all__ = [
    "approve",
    "ask",
    "call_names",
    "examples",
    "first_request",
    "function_output",
    "join_arguments",
    "location_of",
    "loop",
    "next_turn",
    "own_tool",
    "parse_calls",
    "problem_with",
    "round_two",
    "schema",
    "strict_schema",
    "tool_message",
    "tool_messages",
]
