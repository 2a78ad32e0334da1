"""Answers to the exercises, as learners write them.

Each check has one right answer in BASE. For the first release's exercises it is the solution printed there,
which learners still have. RIGHT and SLIPS are edits to it: text to find, and what replaces it.
An edit with nothing to find replaces the body of the function. A slip also has words that its hint must hold.
"""

BASE = {
    "schema": """answer = {
    "type": "function",
    "function": {
        "name": "get_forecast",
        "description": "Get the weather for the coming days in a city.",
        "parameters": {
            "type": "object",
            "properties": {
                "location": {"type": "string", "description": "The name of the city."},
                "days": {"type": "integer", "description": "How many days ahead to look."},
            },
            "required": ["location"],
        },
    },
}""",
    "first_request": """answer = {
    "model": model,
    "messages": [{"role": "user", "content": "Do I need a coat in Berlin?"}],
    "tools": TOOLS,
}""",
    "call_names": """def answer(message):
    return [call.function.name for call in message.tool_calls or []]""",
    "location_of": """def answer(call):
    arguments = json.loads(call.function.arguments)
    return arguments["location"]""",
    "tool_message": """def answer(call, result):
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}""",
    "round_two": """def answer(text, message, results):
    messages = [{"role": "user", "content": text}, message]
    for call, result in zip(message.tool_calls, results, strict=True):
        messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    return messages""",
    "ask": """def answer(client, model, question):
    messages = [{"role": "user", "content": question}]
    message = client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message
    if not message.tool_calls:
        return message.content
    messages.append(message)
    for call in message.tool_calls:
        arguments = json.loads(call.function.arguments)
        if call.function.name == "get_current_weather" and list(arguments) == ["location"]:
            result = get_current_weather(arguments["location"])
        else:
            result = {"error": f"Cannot run {call.function.name} with {call.function.arguments}"}
        messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    response = client.chat.completions.create(model=model, messages=messages, tools=TOOLS)
    return response.choices[0].message.content""",
    "tool_messages": """def answer(calls, weather_by_city):
    messages = []
    for call in calls:
        result = weather_by_city[json.loads(call.function.arguments)["location"]]
        messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    return messages""",
    "problem_with": """def answer(call):
    if call.function.name != "get_current_weather":
        return "There is no such tool."
    try:
        arguments = json.loads(call.function.arguments)
    except ValueError:
        return "The arguments are not valid JSON."
    if not isinstance(arguments, dict) or list(arguments) != ["location"]:
        return "Give exactly one argument, location."
    if not isinstance(arguments["location"], str):
        return "The location must be a string."
    return None""",
    "approve": r"""def answer(name, arguments):
    file = arguments.get("name")
    if name != "save_note" or not isinstance(file, str):
        return False
    return file.endswith(".txt") and "/" not in file and "\\" not in file""",
    "own_tool": """class Temperature(BaseModel):
    celsius: float
def to_fahrenheit(celsius):
    return {"fahrenheit": celsius * 9 / 5 + 32}
answer = Tool("to_fahrenheit", "Convert a temperature to Fahrenheit.", Temperature, to_fahrenheit)""",
    "strict_schema": """answer = {
    "type": "function",
    "function": {
        "name": "get_forecast",
        "description": "Get the weather for the coming days in a city.",
        "strict": True,
        "parameters": {
            "type": "object",
            "properties": {"location": {"type": "string"}, "days": {"type": ["integer", "null"]}},
            "required": ["location", "days"],
            "additionalProperties": False,
        },
    },
}""",
    "join_arguments": """def answer(chunks):
    joined = {}
    for chunk in chunks:
        for choice in chunk.choices:
            for fragment in choice.delta.tool_calls or []:
                so_far = joined.get(fragment.index, "")
                joined[fragment.index] = so_far + (fragment.function.arguments or "")
    return joined""",
    "function_output": """def answer(item, result):
    return {"type": "function_call_output", "call_id": item.call_id, "output": json.dumps(result)}""",
    "parse_calls": """def answer(text):
    return [json.loads(block) for block in re.findall("<tool_call>(.*?)</tool_call>", text, re.DOTALL)]""",
    "next_turn": """def answer(messages, reply, text):
    return [*messages, reply, {"role": "user", "content": text}]""",
    "loop": """def answer(client, model, question, max_rounds):
    messages = [{"role": "user", "content": question}]
    for _ in range(max_rounds):
        message = client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(run(call))})
    return None""",
}

# What the cells above an exercise have defined.
ABOVE = """
import json, re
from pydantic import BaseModel, Field
import weather_tool
from toolcall_lab import assemble, check
from toolcall_lab.tools import Tool, run_call
from weather_tool import TOOLS, get_current_weather

model = "some-model"
def run(call):
    if call.function.name != "get_current_weather":
        return {"error": f"There is no tool called {call.function.name}."}
    return get_current_weather(json.loads(call.function.arguments)["location"])
"""

WEATHER = 'get_current_weather(arguments["location"])'
FIRST = "client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message"
SECOND = "response = client.chat.completions.create(model=model, messages=messages, tools=TOOLS)"
JOIN = 'joined[fragment.index] = so_far + (fragment.function.arguments or "")'
FAHRENHEIT = '{"fahrenheit": celsius * 9 / 5 + 32}'
ORDER = "not in the calls' order"
REBUILT = '{"role": "assistant", "content": message.content, "tool_calls": message.tool_calls}'

RIGHT = {
    "schema": [
        ("Get the weather for the coming days in a city.", "预报"),
        ('"integer"', '["integer", "null"]'),
        ('"type": "integer"', '"anyOf": [{"type": "integer"}, {"type": "null"}]'),
        ('"integer"', '"integer", "default": 1, "minimum": 1, "maximum": 16'),
        ('"integer"', '"integer", "enum": [1, 2, 3]'),
        ('["location"],', '("location",), "additionalProperties": False,'),
        ('"name":', '"strict": False, "name":'),
    ],
    "first_request": [
        ("Do I need a coat in Berlin?", "柏林冷吗？"),
        (": model", ': "gpt-4o", "temperature": 0, "tool_choice": "auto", "max_tokens": 50, "stream": False'),
        ("[{", '[{"role": "system", "content": "Be brief."}, {'),
        ('"Do I need a coat in Berlin?"', '[{"type": "text", "text": "Rain?"}]'),
    ],
    "call_names": [
        ("", "if message.tool_calls is None:\n    return []\nreturn [c.function.name for c in message.tool_calls]"),
        ("", 'return [c["function"]["name"] for c in message.model_dump()["tool_calls"] or ()]'),
        ("    return", "    print(message)\n    return"),
    ],
    "location_of": [
        ('["location"]', '.get("location").strip()'),
        ("    return", '    if list(arguments) != ["location"]:\n        return {"error": "No."}\n    return'),
        ("    return", '    assert list(arguments) == ["location"]\n    return'),
    ],
    "tool_message": [
        ("(result)", "(result, indent=2, sort_keys=True, ensure_ascii=False)"),
        ('"tool",', '"tool", "name": call.function.name,'),
        ("json.dumps(result)", '[{"type": "text", "text": json.dumps(result)}]'),
        ("(result)", '({"result": result})'),
    ],
    "round_two": [
        (", message]", ", message.to_dict()]"),
        (", message]", ", message.model_dump()]"),
        (", message]", f", {REBUILT}]"),
        ("= [{", '= [{"role": "system", "content": "Be brief."}, {'),
        ("return messages", "return tuple(messages)"),
    ],
    "ask": [
        ("= [{", '= [{"role": "system", "content": "Be brief."}, {'),
        ('"content": question', '"content": f"{question} Be brief."'),
        (WEATHER, f"weather_tool.{WEATHER}"),
        (WEATHER, "run(call)"),
        (WEATHER, "get_current_weather(**arguments)"),
        (WEATHER, "{'get_current_weather': get_current_weather}[call.function.name](**arguments)"),
        ("def answer", "import functools\nget_current_weather = functools.cache(get_current_weather)\ndef answer"),
        (WEATHER, '__import__("concurrent.futures").futures.ThreadPoolExecutor().submit(run, call).result()'),
        ("json.dumps(result)", '"The tool says " + json.dumps(result)'),
        ("append(message)", f"append({REBUILT})"),
        ("append(message)", "append(message.model_dump())"),
        (SECOND, SECOND.replace(", tools=TOOLS", "")),
        (SECOND, SECOND.replace("TOOLS", 'TOOLS, tool_choice="none"')),
        (FIRST, "assemble(client.chat.completions.create(model=model, messages=messages, tools=TOOLS, stream=True))"),
        ("client.chat", "client.with_options(timeout=5).chat"),
    ],
    "tool_messages": [("(result)", "(result, ensure_ascii=False)")],
    "problem_with": [
        ("ValueError", "json.JSONDecodeError"),
        ("    return None", ""),
        ("There is no such tool.", "没有这个工具。"),
    ],
    "approve": [
        ("return False", "return None"),
        ("return file", 'return ".." not in file and isinstance(arguments.get("text"), str) and file'),
        ("", 'return name == "save_note" and re.fullmatch(r"[^/\\\\]*\\.txt", str(arguments.get("name")))'),
    ],
    "own_tool": [
        (FAHRENHEIT, "round(celsius * 1.8 + 32, 1)"),
        (FAHRENHEIT, 'f"{celsius * 9 / 5 + 32} °F"'),
        (FAHRENHEIT, 'f"{celsius}摄氏度是{celsius * 9 / 5 + 32:.1f}华氏度"'),
        (FAHRENHEIT, f"json.dumps({FAHRENHEIT})"),
        (FAHRENHEIT, f'{{"celsius": celsius, "result": {FAHRENHEIT}}}'),
        (": float", ": float = Field(ge=-273.15)"),
        (": float", ": int | float"),
    ],
    "strict_schema": [
        ('{"type": ["integer", "null"]}', '{"anyOf": [{"type": "integer"}, {"type": "null"}]}'),
        ('["integer", "null"]', '["null", "integer"]'),
        ('["location", "days"]', '["days", "location"]'),
        ('"description": "Get the weather for the coming days in a city.",', ""),
    ],
    "join_arguments": [
        (JOIN, 'joined[fragment.index] = ("" if fragment.id else so_far) + (fragment.function.arguments or "")'),
        (JOIN, f"if fragment.function.arguments: {JOIN}"),
        ("{}", '__import__("collections").defaultdict(str)'),
        ("in chunk.choices", "in chunk.choices[:1]"),
        ("", "return {n: call.function.arguments for n, call in enumerate(assemble(chunks).tool_calls or [])}"),
    ],
    "function_output": [
        ("(result)", "(result, ensure_ascii=False)"),
        ('"output":', '"status": "completed", "output":'),
    ],
    "parse_calls": [("", 'return [json.loads(p.split("</tool_call>")[0]) for p in text.split("<tool_call>")[1:]]')],
    "next_turn": [
        (" reply, {", ' {"role": "assistant", "content": reply.content}, {'),
        (" reply, {", " reply.to_dict(), {"),
    ],
    "loop": [
        ("for _ in range(max_rounds):", "while (max_rounds := max_rounds - 1) >= 0:"),
        ("        messages.append(message)", "        if _ == max_rounds - 1: break\n        messages.append(message)"),
    ],
}

SLIPS = {
    "schema": [
        ('"type": "function",\n', "", '"function"'),
        ('"function": {', "**{", "function"),
        ('"get_forecast"', '"forecast"', 'must be "get_forecast"'),
        ('"string"', '"str"', '"type": "string"'),
        ('"string"', "str", '"type": "string"'),
        ('"integer"', '"number"', "whole number"),
        ('"integer"', '["integer", None]', '["integer", "null"]'),
        ('"integer"', '"integer", "default": "1"', "default of days"),
        ('"integer"', '"integer", "enum": ["1"]', "enum"),
        ('"integer"', '"integer", "minimum": "1"', "must be a number"),
        ('"type": "object",', "", '"object"'),
        ('"days": {', '"count": {', "two arguments"),
        (', "description": "How many days ahead to look."', "", "Give days a description"),
        ('"The name of the city."', "...", "Replace the ..."),
        ('["location"]', "[]", '"required": ["location"]'),
        ('["location"]', '"location"', '"required": ["location"]'),
        ('["location"]', '["city"]', '"required": ["location"]'),
        ('["location"]', '["location", "days"]', '"required": ["location"]'),
        ('"parameters"', '"input_schema"', "parameters"),
        ('"name":', '"strict": True, "name":', "Take strict out"),
        ("\n}", "\n},", "comma"),
        ("Get the weather for the coming days", "Get the current weather", "get_forecast is copied"),
        ("How many days ahead to look.", "The name of the city.", "days is copied"),
    ],
    "first_request": [
        ('"model": model,', "", "'model'"),
        (": model", ': "model"', "in quotes"),
        ('"tools": TOOLS,', "", "'tools'"),
        ('"tools"', '"tool"', "'tool' does not belong"),
        ("TOOLS", 'TOOLS, "question": "Rain?"', "Take 'question' out"),
        ("TOOLS", 'TOOLS, "temperature": "low"', "temperature cannot be"),
        ("TOOLS", 'TOOLS, "tool_choice": "requierd"', "tool_choice"),
        ("TOOLS", "[]", "never hears"),
        ("TOOLS", "TOOLS[0]", "list of schemas"),
        ("TOOLS", "[get_current_weather]", "list of schemas"),
        ("TOOLS", '[{"type": "get_current_weather"}]', "list of schemas"),
        ('[{"role": "user", "content": "Do I need a coat in Berlin?"}]', '"Hi"', "must be a list"),
        ('"user"', '"assistant"', "your question"),
        ('"content"', '"text"', "'content'"),
        ("Do I need a coat in Berlin?", "", "empty"),
        ("\n}", '\n}["messages"][0]', "'model', 'messages', 'tools' as keys"),
    ],
    "call_names": [
        (" or []", "", "tool_calls is None"),
        ("call.function.name", "call.name", "at .function.name"),
        ("call.function.name", 'call["function"]', "with dots"),
        ("call.function.name", "call.id", "the ids"),
        ("tool_calls", "toolcalls", "Did you mean tool_calls?"),
        (" or []]", " or []][:1]", "first call's name alone"),
        (" or []]", " or []] or None", "empty list"),
        ("return ", "", "gave back None"),
        ("", "return sorted(c.function.name for c in message.tool_calls or [])", "not their order"),
        ("    return", "    if message.tool_calls is not None: message.tool_calls[0]\n    return", "as some servers"),
        ("", "return list(dict.fromkeys(c.function.name for c in message.tool_calls or []))", "the same function"),
        ("", "return message.tool_calls.function.name", "Loop over them"),
        ("", "return (c.function.name for c in message.tool_calls)", "Give back a list"),
    ],
    "location_of": [
        ("json.loads", "", "still a string"),
        ("json.loads", "eval", "uses eval"),
        ("json.loads", '__import__("ast").literal_eval', "escapes"),
        ("arguments)", 'arguments["location"])', "still a string"),
        ("json.loads", "json.load", "reads a file"),
        ("call.function.arguments", "call.arguments", "at .function.arguments"),
        ('arguments["location"]', 'argumnets["location"]', "Did you mean arguments?"),
        ('arguments["location"]', "arguments.location", 'write ["location"]'),
        ('arguments["location"]', "arguments", "whole dict"),
        ('"location"', "location", 'write "location"'),
        ('["location"]', '("location")', "square brackets"),
        ('arguments["location"]', 'json.dumps(arguments["location"])', "written as JSON text"),
        ('arguments["location"]', "run(call)", "Give back a string"),
        ('arguments["location"]', "call.function.arguments", "raw text"),
        ('arguments["location"]', '"Shenzhen"', "Expected: 'Paris'"),
        ('arguments["location"]', "list(arguments.values())[0]", "by its name"),
        ("", "return call.function.arguments.split('\"')[3]", "escapes"),
    ],
    "tool_message": [
        ('"tool",', '"user",', 'the role "tool"'),
        ('"tool_call_id"', '"id"', "'tool_call_id'"),
        ("call.id", "call.function.name", "function's name"),
        ("call.id", "...", "Replace the ..."),
        ("(call, result)", "(call)", "must take these arguments: (call, result)"),
        ("call.id", '"call.id"', "never uses its argument call"),
        ('"content"', '"result"', "'content'"),
        ('"tool",', '"tool", "type": "function",', "Take 'type' out"),
        ("json.dumps", "", "as a string"),
        ("json.dumps", "str", "written as Python"),
        ("json.dumps", "json.dump", "writes to a file"),
        ("json.dumps", "json.loads", "a dict already"),
        ("json.dumps(result)", "str(result).replace(chr(39), chr(34))", "not valid JSON"),
        ("json.dumps(result)", "json.dumps(json.dumps(result))", "encoded twice"),
    ],
    "round_two": [
        (", message]", "]", "lack the assistant's message"),
        (", message]", ", message.tool_calls]", "calls alone"),
        (", message]", ", message.content]", "A message is a dict"),
        (", message]", ', {"role": "assistant", "content": message.content}]', "lost its tool_calls"),
        (", message]", ', {"role": "assistant", "content": message}]', "lost its tool_calls"),
        ('{"role": "user", "content": text}, ', "", "lack the user's message"),
        ('{"role": "user", "content": text}', "text", "A message is a dict"),
        ('"content": text', '"content": "text"', "but it is 'text'"),
        ('"user"', '"system"', 'the role "user"'),
        ('"role": "tool"', '"role": "user"', 'the role "tool"'),
        ("return messages", "return messages[:3]", "has no result"),
        ("return messages", "return messages[::-1]", "order is wrong"),
        ("return messages", "return messages + messages[:1]", "twice"),
        ("return messages", 'return messages + [{"role": "user", "content": "Well?"}]', "should end before"),
        ("return messages", "return [*messages[:2], messages[2:]]", "list inside the list"),
        ("return messages", 'return {"messages": messages}', "must be a list"),
        ("    return messages", "        return messages", "has no result"),
        ("(result)", "(results[0])", "does not belong"),
        ("messages.append(", "messages.insert(2, ", ORDER),
        ("return messages", 'return messages[:2] + sorted(messages[2:], key=lambda m: m["tool_call_id"])', ORDER),
        ("(result)", "(results)", "several calls"),
        ("json.dumps", "", "as a string"),
    ],
    "ask": [
        ("messages.append(message)", "pass", "lack the assistant's message"),
        ("    for call in message.tool_calls:", "    for call in message.tool_calls[:1]:", "has no result"),
        (", tools=TOOLS).choices", ").choices", "No tools are offered"),
        ("TOOLS).choices", 'TOOLS, tool_choice="required").choices', "tool_choice"),
        ("model=model", 'model="gpt-4o"', "model that your function is given"),
        ("if not message.tool_calls", "if False", "has no call"),
        ("if not message.tool_calls", "if True", "no further request"),
        ("if not message.tool_calls", "if message.content", "both some text and a call"),
        (WEATHER, "arguments", "did not run"),
        (WEATHER, 'arguments["location"]', "did not run"),
        (WEATHER, '{"location": arguments["location"], "temperature_c": 20}', "did not run"),
        (WEATHER, "get_current_weather(question)", "was run with 'What is"),
        (WEATHER, "get_current_weather(arguments)", "was run with {'location'"),
        (WEATHER, 'get_current_weather("Paris")', "was run with 'Paris'"),
        (WEATHER, f'{WEATHER}["location"]', "you sent"),
        ("json.dumps", "str", "written as Python"),
        ("json.dumps", "", "as a string"),
        ("json.loads", "eval", "uses eval"),
        ("        messages.append({", "    messages.append({", "has no result"),
        ("    response =", "        response =", "has no result"),
        ("response.choices[0].message.content", "response", "text of the last reply"),
        ("return response.choices[0].message.content", "print(response.choices[0].message.content)", "Printed:"),
        ('"content": question', '"content": "Hi"', "but it is 'Hi'"),
        ("client.chat", '__import__("openai").OpenAI(api_key="k", base_url="http://x.invalid").chat', "of your own"),
        ("", 'return "Sunny."', "No request arrived"),
        ("in message.tool_calls", "in reversed(message.tool_calls)", ORDER),
        ("in message.tool_calls", "in sorted(message.tool_calls, key=lambda call: call.id)", ORDER),
        ("not message.tool_calls", "message.tool_calls is None", "an empty list, as some servers"),
        ("response.choices[0].message.content", "message.content", "an earlier reply"),
        ("response.choices[0].message.content", "response.content", "at .choices[0].message.content"),
        ("response.choices[0]", "response.choices", "write choices[0].message"),
    ],
    "tool_messages": [
        ("in calls", "in calls[:1]", "has no result"),
        ("call.id", "calls[0].id", "answered twice"),
        ("messages.append(", "messages.insert(0, ", ORDER),
        ("in calls", "in sorted(calls, key=lambda call: call.function.arguments)", ORDER),
        ('[json.loads(call.function.arguments)["location"]]', "[call.id]", "KeyError"),
        ("(result)", "(list(weather_by_city.values())[len(messages)])", "does not belong"),
        ("(result)", "(weather_by_city[sorted(weather_by_city)[len(messages)]])", "does not belong"),
        ("(result)", "(weather_by_city)", "several calls"),
    ],
    "problem_with": [
        ('call.function.name != "get_current_weather"', "False", "name is not"),
        ("except ValueError", "except KeyError", "not valid JSON"),
        ("not isinstance(arguments, dict) or ", "", "not a dict"),
        ('list(arguments) != ["location"]', "False", "have no location"),
        ('list(arguments) != ["location"]', "len(arguments) != 1", "KeyError"),
        ('list(arguments) != ["location"]', '"location" not in arguments', "besides location"),
        ('not isinstance(arguments["location"], str)', 'isinstance(arguments["location"], int)', "not a string"),
        ("return None", 'return "Fine."', "give back None"),
        ("function.arguments)\n    except ValueError", "arguments)\n    except Exception", "Caught: AttributeError"),
        ('"There is no such tool."', '{"error": "No such tool."}', "in a string"),
    ],
    "approve": [
        ('name != "save_note" or ', "", "not save_note"),
        ('name != "save_note"', 'name == "delete_note"', "send_email"),
        ('file.endswith(".txt")', '".txt" in file', "todo.txt.exe"),
        ('".txt"', '"txt"', "todotxt"),
        ("file.endswith", "file.lower().endswith", "todo.TXT"),
        (' and "/" not in file', "", "../todo.txt"),
        ('"/" not in file and "\\\\" not in file', '".." not in file and not file.startswith("/")', "notes/todo.txt"),
        ('"\\\\" not in file', '".." not in file', "C:"),
        ('.get("name")', '["name"]', "have no name"),
        ("not isinstance(file, str)", "not file", "not a string"),
        ("return False", "return false", "is written False"),
        ("return False", 'return "No."', "got through"),
        ("", 'return input("Save it? ") == "y"', "input()"),
    ],
    "own_tool": [
        ("Temperature, to_f", "Temperature.model_json_schema(), to_f", "class itself"),
        ("Temperature, to_fahrenheit)", "Temperature, to_fahrenheit(1))", "execute is the function"),
        ('"to_fahrenheit"', '"to fahrenheit"', "name"),
        ("celsius: float", "celsius: int", "is a float"),
        ("celsius: float", "celsius: float = Field(gt=0)", "refuse celsius=0"),
        ("celsius: float", "c: float", "one field"),
        ("def to_fahrenheit(celsius)", "def to_fahrenheit(c)", "unexpected keyword argument 'celsius'"),
        (" + 32", "", "212 °F"),
        ("9 / 5", "9 // 5", "97.88 °F"),
    ],
    "strict_schema": [
        ('"strict": True,', "", 'Put "strict"'),
        ('"strict": True,', '"strict": "true",', 'Put "strict"'),
        ('"additionalProperties": False,', "", "additionalProperties"),
        ('["location", "days"]', '["location"]', '["location", "days"]'),
        ('["integer", "null"]', '"integer"', '["integer", "null"]'),
        ('["integer", "null"]', '["integer", None]', "name in quotes"),
        ('["integer", "null"]', '["integer", "null", "string"]', "whole number"),
        ('["integer", "null"]', '["integer", "null"], "enum": [1, 2]', "enum"),
    ],
    "join_arguments": [
        ("so_far + ", "", "last fragment"),
        ("fragment.index", "0", "index 1 are missing"),
        ("fragment.index", "fragment.id", "indexes"),
        ('.get(fragment.index, "")', "[fragment.index]", "KeyError"),
        (" or []", "", "tool_calls is None"),
        ("choice.delta.tool_calls or []", "(choice.delta.tool_calls or [])[:1]", "more than one fragment"),
        ("in chunk.choices", "in [chunk.choices[0]]", "no choices"),
        (' or "")', ")", "are None"),
        (' or "")', ' or "").strip()', "Expected:"),
        (
            JOIN,
            'joined[fragment.index] = "" if fragment.id else so_far + (fragment.function.arguments or "")',
            "Expected:",
        ),
        ("return joined", "return {n: json.loads(text) for n, text in joined.items()}", "stay one string"),
    ],
    "function_output": [
        ('"type": "function_call_output"', '"role": "tool"', "has no role"),
        ('"function_call_output"', '"function_call"', '"function_call_output"'),
        ('"call_id"', '"tool_call_id"', "'call_id'"),
        ("item.call_id", "item.id", "names the item"),
        ('"output"', '"content"', "'output'"),
        ("json.dumps", "", "as a string"),
    ],
    "parse_calls": [
        ("json.loads", "", "still text"),
        ("json.loads", "eval", "uses eval"),
        (".*?", ".*", "more than one block"),
        (", re.DOTALL", "", "needs re.DOTALL"),
        ("json.loads(block)", "json.loads(block[:3])", "it was given '\\n{\"'"),
        ("<tool_call>(.*?)</tool_call>", "<tool_call>\\\\n(.*?)\\\\n</tool_call>", "lines of their own"),
        ("", 'return [json.loads(line) for line in text.splitlines() if line.startswith("{")]', "lines of their own"),
    ],
    "next_turn": [
        (" reply, {", " {", "lack the assistant's answer"),
        (" reply, {", " reply.content, {", "A message is a dict"),
        (" reply, {", ' {"role": "assistant", "content": reply}, {', "should be"),
        ("*messages", "messages", "list inside the list"),
        ("*messages", '{"role": "system", "content": "Be brief."}, *messages', "Take out {'role': 'system'"),
        ("", "return messages + reply", "+ joins a list to a list"),
        ("*messages", "messages[-1]", "lack the system message"),
        ("", 'messages += [reply, {"role": "user", "content": text}]\nreturn messages', "changed the list"),
    ],
    "loop": [
        ("range(max_rounds)", "range(max_rounds + 1)", "more than the limit"),
        ("range(max_rounds)", "range(1, max_rounds)", "no further request"),
        ("range(max_rounds)", "range(2)", "no further request"),
        ("in message.tool_calls", "in reversed(message.tool_calls)", ORDER),
        ("not message.tool_calls", "message.tool_calls is None", "an empty list, as some servers"),
        ("=TOOLS", '=[*TOOLS, {"type": "function", "function": {"name": "get_time"}}]', "get_time is offered"),
        ("for _ in range(max_rounds)", "while True", "more than the limit"),
        ("return None", "return message.content", "give back None"),
        ("return message.content", "break", "gave back None"),
        ("    return None", "        return None", "no further request"),
        ("return message.content", "continue", "nothing more to send"),
        ("messages.append(message)", "messages = [messages[0], message]", "lack the assistant's message"),
        ("run(call)", 'get_current_weather(json.loads(call.function.arguments)["location"])', "another tool"),
    ],
}


def edited(name, old, new):
    """The source of an answer: the check's BASE with one edit."""
    base = BASE[name]
    if not old:
        return "\n    ".join([base.splitlines()[0], *new.splitlines()])
    assert old in base
    return base.replace(old, new)
