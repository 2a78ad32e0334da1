"""The exercises' checks. Each prints success or one hint, never raises, and asks no model."""

from toolcall_lab.check.core import call_names, first_request, location_of, round_two, schema, tool_message
from toolcall_lab.check.exchanges import ask, loop
from toolcall_lab.check.further import (
    approve,
    function_output,
    join_arguments,
    own_tool,
    problem_with,
    strict_schema,
    tool_messages,
)
from toolcall_lab.check.lessons import next_turn, parse_calls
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
