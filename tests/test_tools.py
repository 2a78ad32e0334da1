import json

import pytest

from tests.wire import call
from toolcall_lab.tools import Tool, ToolCall, run_call


def share(total: float, people: int = 2):
    """Split a bill."""
    return {"each": total / people}


TOOL = Tool.from_function(share)


def test_a_call_goes_to_the_wire_and_back():
    parsed = ToolCall.from_wire(call("a", '{"total": 9}', "share"))
    assert parsed == ToolCall("a", "share", {"total": 9})
    assert run_call(parsed.to_wire(), [TOOL]) == {"role": "tool", "tool_call_id": "a", "content": '{"each": 4.5}'}
    assert TOOL.to_wire()["function"]["parameters"]["required"] == ["total"]


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("split", "{}", "no tool called split. The tools are: share"),
        ("share", '{"total', "not one JSON object"),
        ("share", None, "not one JSON object"),
        ("share", "", "not one JSON object"),
        ("share", "[9]", "not one JSON object"),
        ("share", "{}", "total: Field required"),
        ("share", '{"total": 9, "tip": 1}', "tip: Extra inputs"),
        ("share", '{"total": "lots"}', "total: Input should be a valid number"),
        ("share", '{"total": 9, "people": 0}', "ZeroDivisionError"),
    ],
)
def test_what_goes_wrong_is_the_result(name, arguments, words):
    result = json.loads(run_call(call("a", arguments, name), [TOOL])["content"])
    assert words in result["error"]
    assert result.get("arguments", arguments) == arguments


def test_a_result_that_json_cannot_hold_is_a_failure_of_the_tool():
    def seats():
        return {("row", 1): "free"}

    message = run_call(call("a", "{}", "seats"), [Tool.from_function(seats)])
    assert json.loads(message["content"])["error"].startswith("seats failed with TypeError")
