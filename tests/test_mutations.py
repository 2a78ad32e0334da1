"""Every small change to a printed solution: it gets a tick if, and only if, it still behaves as the solution does."""

import ast
import copy

import pytest

from scripts import lessons
from tests.behaviour import BEHAVIOUR, outcome
from tests.exercises import WITH_EXERCISE, check_of, defined_above, exercise, printed
from toolcall_lab.language import language_of

OTHER_OPERATOR = {
    ast.And: ast.Or, ast.Or: ast.And, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In,
    ast.Add: ast.Sub, ast.Mult: ast.Div, ast.Div: ast.FloorDiv,
}  # fmt: skip
OTHER_ATTRIBUTE = {"id": "type", "call_id": "id", "name": "arguments", "arguments": "name", "endswith": "startswith"}


def expression(template, node):
    return ast.parse(template.format(ast.unparse(node)), mode="eval").body


def replacements(node, variables):
    """What a slip could have made of this node."""
    if type(node) in OTHER_OPERATOR:
        yield OTHER_OPERATOR[type(node)]()
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(str(value)):
            yield from map(ast.Constant, (value + "x", value[1:], ""))
        case ast.Constant(None):
            yield ast.Constant("")
        case ast.Name(name, ast.Load()) if name in variables:
            yield from (ast.Name(other, ast.Load()) for other in variables if other != name)
        case ast.Attribute(value, name) if name in OTHER_ATTRIBUTE:
            yield ast.Attribute(value, OTHER_ATTRIBUTE[name], ast.Load())
        case ast.BoolOp(_, values):
            yield from values
        case ast.BinOp(left, _, right):
            yield from (left, right)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Call(_, [first, *_]):
            yield from (first, expression("str({})", first))
        case ast.If(_, body, orelse):
            yield from (ast.If(ast.Constant(always), body, orelse) for always in (True, False))
        case ast.For() | ast.comprehension():
            for template in ("list({})[:1]", "list({})[1:]", "list({})[::-1]"):
                yield changed(node, iter=expression(template, node.iter))
        case ast.Expr():
            yield ast.If(ast.Constant(True), [node, node], [])
        case ast.Dict(keys, values):
            for n in range(len(keys)):
                yield ast.Dict(keys[:n] + keys[n + 1 :], values[:n] + values[n + 1 :])
        case ast.List(items):
            yield from (changed(node, elts=items[:n] + items[n + 1 :]) for n in range(len(items)))
    if isinstance(node, ast.Call):
        for n in range(len(node.keywords)):
            yield changed(node, keywords=node.keywords[:n] + node.keywords[n + 1 :])
    if isinstance(node, ast.stmt):
        yield ast.Pass()


def changed(node, **fields):
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def mutants(node, variables):
    for field, value in ast.iter_fields(node):
        for place, child in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(child, ast.AST):
                for new in [*replacements(child, variables), *mutants(child, variables)]:
                    yield changed(
                        node, **{field: [*value[:place], new, *value[place + 1 :]] if child is not value else new}
                    )


ENGLISH = [path for path in WITH_EXERCISE if language_of(path) == "en"]


@pytest.mark.parametrize("path", ENGLISH, ids=lessons.name_of)
def test_a_mutant_passes_only_if_it_behaves_as_the_solution_does(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    above, solution = defined_above(path), ast.parse(exercise(path)[2])
    checking = solution.body.pop()
    answer = checking.value.args[0].id
    arguments = [node.arg for node in ast.walk(solution) if isinstance(node, ast.arg)]
    loops = [node.target for node in ast.walk(solution) if isinstance(node, ast.For)]
    variables = arguments + [target.id for target in loops if isinstance(target, ast.Name)]

    def judged(source):
        names = dict(above)
        printed(source, names)
        handed_in = names[answer]
        return printed(ast.unparse(checking), names)[0] == "✓", outcome(BEHAVIOUR[check_of(path)], handed_in)

    passes, right = judged(ast.unparse(solution))
    assert passes and right != "raises"
    verdicts = {
        source: outcome(judged, source) for source in sorted(set(map(ast.unparse, mutants(solution, variables))))
    }
    verdicts = {source: found for source, found in verdicts.items() if found != "raises"}  # these fail before the check
    misjudged = [
        f"{'✓' if tick else '✗'} {source}" for source, (tick, does) in verdicts.items() if tick != (does == right)
    ]
    assert not misjudged, "\n\n".join(misjudged)
    assert sum(not tick for tick, _ in verdicts.values()) >= 5
