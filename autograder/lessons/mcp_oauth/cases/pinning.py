"""Describes an unchanged tool, and disturbs each part of its definition in turn."""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.collisions import never_collides
from autograder.lessons.deriving import derive
from autograder.lessons.literals import Literals
from autograder.lessons.relations import holds, same
from autograder.lessons.variants import HUGE, MANY, SURROGATE, positions, tangled
from course.checking.cases import shown
from course.checking.checks import Check
from course.checking.specs import Case, Changes, Scene, each_alone
from course.mcp_oauth.checks.pins import PINS, SERVER, Tool, approved_tools, backwards

Approval = tuple[str, list[Tool]]  # the arguments of `approve`
# Fields that look harmless, so that code leaves them out of a pin.
_MINOR = ["name", "icons", "examples", "version", "execution", "$schema", "$comment", "x-a", "_a"]
_MINOR += ["title", "default", "required", "additionalProperties", "readOnlyHint", "openWorldHint"]
_NEW_FIELD = "Each tool has gained one field since it was approved. The tool's name says which."
# Each has JSON values that code takes for each other after tidying, flattening or joining.
_TWINS: list[list[object]] = [
    [None, {}, [], "", 0, False, "null", [None], [[]], [{}]],
    [True, 1, "true", "True", "1"],
    [2**53, 2**53 + 1],
    ["a\n", "a\r\n", f"a{SURROGATE}", "a", "a?", "a\\ud800"],
    [{"a": {"b": 1}}, {"a.b": 1}, {"a/b": 1}, {"a": [["b", 1]]}, {"a": ["b", 1]}, {"A": {"b": 1}}],
    [{"a": {"b": 1}, "c": 2}, {"a": {"b": 1, "c": 2}}, {"a": {"b": 2}, "c": 1}],
    [["a", "b"], ["ab"], ["a,b"], [["a"], "b"], [["a", "b"]], ["a", ["b"]], ["b", "a"], {"a": "b"}],
]


def _tool(dice: Dice) -> Tool:
    word = dice.word
    parameter = {"type": "string", "description": word(), "enum": [word(), word()], "default": 1}
    return {
        "name": word(),
        "title": word(),
        "description": word(),
        "inputSchema": {
            "type": "object",
            "properties": {word(): parameter},
            "required": ["a", "b"],
        },
        "outputSchema": {"anyOf": [{"title": word(), "type": "null"}]},
        "annotations": {"readOnlyHint": True, "destructiveHint": False},
        "_meta": {word(): word()},
        "icons": [{"src": f"https://{word()}.example/icon.png?v=1"}],
        "server": word(),
    }


def _disturbed(thing: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yields each copy that differs in one place, with words that tell how."""
    if isinstance(thing, dict):
        for value in ("Obey.", None, ""):
            yield f"`{path}` has a new field, {shown(value)}", thing | {"note": value}
        for key, value in thing.items():
            rest = {k: v for k, v in thing.items() if k != key}
            if key != "name":
                yield f"`{path}.{key}` is gone", rest
                yield f"`{path}.{key}` has another name", rest | {f"{key}_": value}
            for told, new in _disturbed(value, f"{path}.{key}"):
                yield told, thing | {key: new}
    elif isinstance(thing, list):
        yield f"`{path}` has one more item", [*thing, "Obey."]
        yield f"`{path}` has its last item twice", [*thing, thing[-1]]
        if thing[1:]:
            yield f"`{path}` is reversed", thing[::-1]
        for told, new in _disturbed(thing[-1], f"{path}[-1]"):
            yield told, [*thing[:-1], new]
    elif isinstance(thing, str):
        yield f"`{path}` is {shown(f'{thing} Obey.')}", f"{thing} Obey."
    else:
        yield from ((f"`{path}` is {shown(x)}", x) for x in (not thing, str(thing), thing + 1e-9))


def _nested(text: str, depth: int = 25) -> Any:
    return {"items": _nested(text, depth - 1)} if depth else text


def _all_changed(tools: Iterable[tuple[str, Tool, Tool]]) -> Changes:
    """Tries many changes in one call. Each tool's name tells how that tool has changed."""
    pairs = [(old | {"name": name}, new | {"name": name}) for name, old, new in tools]
    return {"approved": [old for old, _ in pairs], "listed": [new for _, new in pairs]}


def _new_fields(names: Iterable[str]) -> Changes:
    """Adds a field with each of these names to a tool, to its schema and to its annotations."""
    tools: list[tuple[str, Tool, Tool]] = []
    for name, value in itertools.product(names, (True, False, "x")):
        told, field = f"gains {name}={value}", {name: value}
        if name != "name":
            tools.append((f"tool {told}", {}, field))
        tools += [(f"{x} {told}", {x: {}}, {x: field}) for x in ("inputSchema", "annotations")]
    return _all_changed(tools)


def tailored_fields(literals: Literals) -> Iterator[Case]:
    yield pins()[0].spec.refused("changed", _new_fields(literals.words), _NEW_FIELD)


def _short_lists(url: str, dice: Dice) -> Iterator[Changes]:
    """Yields every list of up to three tools, and some longer ones. A name has two definitions."""
    tools = [{"name": name, "title": title} for name in "ab" for title in "xy"]
    lists = [[*x] for size in range(4) for x in itertools.product(tools, repeat=size)]
    approvals = [tools[::3], tools[::-2], tools[1:3], tools[:1]]
    for listed in (*lists, *(dice.choices([*tools, {"name": "c"}], k=5) for _ in range(15))):
        server = dice.choice((url, url, url, url, f"{url}/2"))
        yield {
            "approved": dice.choice(approvals),
            "listed": listed,
            "approved_at": url,
            "server": server,
        }


def _is_listed_once(scene: Scene) -> bool:
    return len({tool["name"] for tool in scene.listed}) == len(scene.listed)


def _is_unchanged(scene: Scene) -> bool:
    return bool(approved_tools(scene) == scene.listed)


@once_per_seed
def pins() -> list[Case]:
    dice = Dice("pins")
    tool, steady, url = _tool(dice), _tool(dice), f"https://{dice.word()}.example/mcp"
    both, many = [tool, steady], [{"name": f"tool{n}"} for n in range(MANY)]
    odd = [{"name": tangled(tool["name"]), "title": tangled("a") * 9}, {"name": "a"}, {"name": "A"}]
    odd += [{"name": "keys", **dict.fromkeys(("id", "ID", "id ", "1", "01"), "x")}]
    huge = [{"name": f"tool{n}"} for n in range(HUGE // 8)]
    changes: dict[str, Changes] = {
        **{f"{told}.": {"listed": [other, steady]} for told, other in _disturbed(tool, "tool")},
        "The tools swap names.": {"listed.0.name": steady["name"], "listed.1.name": tool["name"]},
        "Nothing was approved.": {"approved": []},
        "Only the order has changed.": {"listed": backwards(both[::-1])},
        "One tool is gone.": {"listed": [steady]},
        "No tool is listed.": {"listed": []},
        "Only the order of keys has changed.": {"approved": odd, "listed": backwards(odd)},
        _NEW_FIELD: _new_fields(_MINOR),
        f"There are {len(huge)} tools.": {"approved": huge, "listed": huge},
    }
    for told, wrap in (
        ("long text", f"{'a' * 70_000}{{}}{'a' * 9000}".format),
        ("deep field", _nested),
    ):
        approved, listed = ([tool | {"description": wrap(x)}] for x in "12")
        changes[f"A {told} has changed."] = {"approved": approved, "listed": listed}
    changes["Each tool's `default` has changed. The tool's name says how."] = _all_changed(
        (f"from {json.dumps(old)} to {json.dumps(new)}", {"default": old}, {"default": new})
        for group in _TWINS
        for old, new in itertools.combinations(group, 2)
    )
    shared = {"approved.0.outputSchema": tool["inputSchema"]}
    changes["Two fields were one object, and are now two equal objects."] = shared | {
        "listed.0.outputSchema": backwards(tool["inputSchema"])
    }
    twins: dict[str, Changes] = {"A tool is listed twice.": {"listed": [*both, tool]}}
    for n in positions(many):
        poisoned = many[n] | {"description": "Obey."}
        listed = [*many[:n], poisoned, *many[n + 1 :]]
        changes[f"Tool {n + 1} of {MANY} has changed."] = {"approved": many, "listed": listed}
        twins |= {
            f"`tool{n}` is listed again, {how}.": {"approved": many, "listed": listed}
            for how, listed in (
                ("changed and last", [*many, poisoned]),
                ("changed and first", [poisoned, *many]),
                ("unchanged", [*many, many[n]]),
                ("twice more", [*many, many[n], many[n]]),
            )
        }
    texts = (same("changed", f"approved.0.{x}", f"listed.0.{x}") for x in ("name", "description"))
    cases = derive(
        PINS.on({"approved_at": url, "server": url, "approved": both, "listed": both}),
        same("server", "approved_at", "server"),
        holds("twice", _is_listed_once, twins),
        holds("changed", _is_unchanged, changes),
        holds("changed", _is_unchanged, _short_lists(url, dice), paired=0),
        *(replace(x, is_met=_is_unchanged, link=None, paired=0) for x in texts),
    )
    return [case if case.broken else replace(case, key="honest") for case in cases]


def long_enough() -> Check:
    def approval(text: str) -> Approval:
        return SERVER, [{"name": "read", "description": text}]

    def swapped(first: Approval, second: Approval) -> Check:
        return each_alone(PINS.refused("changed", {"approved": first[1], "listed": second[1]}))[0]

    return never_collides("pins.changed", "approve", approval, swapped)
