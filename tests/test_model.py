"""From a miss to a real model's answer, in a kernel. Run with: pytest -m model -n 0"""

import nbformat
import pytest
from nbclient import NotebookClient

from tests.course import lay_out
from toolcall_lab.cli.local import model_for_notebooks

pytestmark = pytest.mark.model

CELL = """
import json, toolcall_lab
toolcall_lab.use_language({language!r})
import weather_tool
client, model = toolcall_lab.connect()
messages = [{{"role": "user", "content": {question!r}}}]
reply = client.chat.completions.create(model=model, messages=messages, tools=weather_tool.TOOLS).choices[0].message
(call,) = reply.tool_calls
print("CALL", call.function.name, json.loads(call.function.arguments)["location"])
result = {{"role": "tool", "tool_call_id": call.id, "content": json.dumps({{"temperature_c": 17}})}}
stream = client.chat.completions.create(
    model=model, messages=[*messages, reply, result], tools=weather_tool.TOOLS, stream=True
)
print("ANSWER", toolcall_lab.assemble(stream).content)
print("RESPONSE", client.responses.create(model=model, input={question!r}, max_output_tokens=8).output[0].type)
"""


def run(cell, folder):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": str(folder)}}).execute()
    outputs = notebook.cells[0].outputs
    return "".join(output.get("text", "") + output.get("ename", "") + output.get("evalue", "") for output in outputs)


@pytest.mark.parametrize(
    ("language", "question", "cities", "notice"),
    [
        ("en", "How warm is it in Lisbon right now?", ["Lisbon"], "Not recorded, so"),
        ("zh", "请查一下成都现在的气温。", ["成都", "Chengdu"], "没有录制"),
    ],
)
def test_a_miss_becomes_a_real_answer(language, question, cities, notice, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    lay_out(tmp_path)
    cell = CELL.format(language=language, question=question)
    assert "NotRecorded" in run(cell, tmp_path / "notebooks")
    with model_for_notebooks(chinese=language == "zh"):
        printed = run(cell, tmp_path / "notebooks")
    assert printed.count(notice) == 3, printed
    assert any(f"CALL get_current_weather {city}" in printed for city in cities), printed
    assert "17" in printed.partition("ANSWER")[2] and "RESPONSE message" in printed, printed
