"""A reader who does to a request exactly what a printed fix says, knowing only its words."""

import ast
import json
import re

PLACE = r"([\w$.\[\]]*[\w\]])"


def follow(request, problem, own):
    """Own holds what the reader has and the request lacks: the reply, and values for a shape's dots."""
    fix = problem.message.partition("\n    Fix: ")[2]
    for pattern, action in _ACTIONS:
        if found := re.fullmatch(pattern.replace("PLACE", PLACE), fix):
            return action(_Reader(request, problem.param, own), *found.groups())
    raise AssertionError(f"No reader could follow: {fix}")


class _Reader:
    def __init__(self, request, param, own):
        self.request, self.param, self.own = request, param, own

    def find(self, place):
        *path, last = (int(step) if step.isdigit() else step for step in re.findall(r"[\w$]+", place))
        holder = self.request
        for step in path:
            holder = holder[step]
        return holder, last

    def get(self, place):
        holder, key = self.find(place)
        return holder[key]

    def put(self, place, value):
        holder, key = self.find(place)
        holder[key] = value

    def splice(self, place, items, start=0, stop=1):
        holder, index = self.find(place)
        holder[index + start : index + stop] = items

    def take(self, places):
        found = [self.find(place) for place in re.split(", | and ", places)]
        return [holder.pop(key) for holder, key in reversed(found)][::-1]

    def move_after(self, places, anchor):
        holder, index = self.find(anchor)
        earlier = sum(int(number) < index for number in re.findall(r"\d+", places))
        holder[index + 1 - earlier : index + 1 - earlier] = self.take(places)

    def move_into(self, place, home):
        self.get(home)[self.find(place)[1]] = self.take(place)[0]

    def rename(self, place, key):
        self.find(place)[0][key] = self.take(place)[0]

    def fill(self, shape, key=None):
        if isinstance(shape, dict):
            return {"location" if name == "..." else name: self.fill(inner, name) for name, inner in shape.items()}
        if isinstance(shape, list):
            return [self.fill(inner, key) for inner in shape]
        return self.own[key] if shape is ... else "words" if shape == "..." else shape

    def new_id(self, old, length):
        self.request.update(json.loads(json.dumps(self.request).replace(old, f'"{"x" * int(length)}"')))


def _ids(text):
    return re.findall('"(.*?)"', text)


_ACTIONS = [
    ("Set PLACE to one of these: (.*)[.]", lambda r, at, values: r.put(at, ast.literal_eval(f"[{values}]")[0])),
    ("Set PLACE to (.*)[.]", lambda r, at, value: r.put(at, ast.literal_eval(value))),
    (
        "Give PLACE this shape.*?: (.*)",
        lambda r, at, shape: r.put(at, r.fill(ast.literal_eval(shape), at.split(".")[-1])),
    ),
    ("Make PLACE a string.", lambda r, at: r.put(at, "words")),
    ("Make PLACE a list .*?: (.*)[.]", lambda r, at, names: r.put(at, _ids(names)[:1])),
    ("Remove (.*)[.]", _Reader.take),
    (r"Keep at most (\d+) items in PLACE[.]", lambda r, most, at: r.put(at, r.get(at)[: int(most)])),
    (r"Rename PLACE to (\w+)[.]", _Reader.rename),
    ("Move PLACE into PLACE[.]", _Reader.move_into),
    ("Move (.*) to directly after PLACE[.]", _Reader.move_after),
    ("Put the items of PLACE in its place.*", lambda r, at: r.splice(at, r.get(at))),
    ("Pass PLACE through json.dumps, with ensure_ascii=False.", lambda r, at: r.put(at, json.dumps(r.get(at)))),
    ('Take .* from the call itself, where it is "(.*)".', lambda r, call_id: r.put(r.param, call_id)),
    (r'Replace (".*") with an id of at most (\d+) .*', _Reader.new_id),
    (
        "After PLACE, add a tool message for (.*)",
        lambda r, at, ids: r.splice(at, [{"role": "tool", "tool_call_id": i, "content": "x"} for i in _ids(ids)], 1),
    ),
    (
        "Add a function_call_output to input for (.*)",
        lambda r, ids: r.get("input").extend(
            {"type": "function_call_output", "call_id": i, "output": "x"} for i in _ids(ids)
        ),
    ),
    ("Put the .* that made the call, .* directly before PLACE[.]", lambda r, at: r.splice(at, r.own["reply"], 0, 0)),
    ("Replace PLACE with .*reply's .*", lambda r, at: r.splice(at, r.own["reply"])),
]
