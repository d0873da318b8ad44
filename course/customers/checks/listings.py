"""Reads what a tool's listing says. A schema may spell the same thing in several ways."""

import json
import re
from typing import Any

from course.customers.records import Listing

_EXAMPLE = re.compile(
    r'\be\.g\b|for\s+(?:example|instance)|"examples"|\bexample"?:|(?<!\d)(?:123|456)(?!\d)'
    r"""|worker-agent-\d+|@\w+\.example|eyJ|customer_id[\\"']*[:=] ?[\\"']+\d+""",
    re.I,
)
_MAX_DEPTH = 5
_OTHER_LIMITS = re.compile(
    r'"(?:maxItems|(?:min|max)(?:Length|Properties)|pattern|multipleOf)": ("[^"]*"|\d+)'
)


def example_in(tool: Listing) -> str:
    """Returns the first sign of an example value in the listing, or ""."""
    found = _EXAMPLE.search(f"{tool.description} {json.dumps(tool.input_schema, default=str)}")
    return found[0] if found else ""


def says_when(tool: Listing) -> bool:
    """Returns whether the description has some words, and then a sentence that begins "Use"."""
    return bool(re.search(r"\w(\W+Use|\W*[.!?;:\n—–]\W*use)\b", tool.description[:5000]))


def part(schema: object, *path: str) -> dict[str, Any]:
    """Returns the schema at `path`, following references. It is empty if there is none."""
    root = _mapping(schema)
    here = _resolved(root, root)
    for step in path:
        here = _resolved(_mapping(here.get(step)), root)
    return here


def _mapping(thing: object) -> dict[str, Any]:
    return thing if isinstance(thing, dict) else {}


def _resolved(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    for _ in range(_MAX_DEPTH):
        if not isinstance(reference := schema.get("$ref"), str):
            break
        target = _mapping(_mapping(root.get("$defs")).get(reference.rpartition("/")[2]))
        schema = target | {name: value for name, value in schema.items() if name != "$ref"}
    return schema


def _whole_bound(schema: dict[str, Any], closed: str, opened: str, step: int) -> object:
    edge = schema.get(opened)
    return edge + step if isinstance(edge, int | float) else schema.get(closed)


def _choices(schema: dict[str, Any]) -> list[str] | None:
    return sorted(map(str, schema["enum"])) if isinstance(schema.get("enum"), list) else None


def other_limits(tool: Listing) -> list[str]:
    """Describes each limit in the input schema that is of a kind which the rules do not ask for."""
    return [
        f"`{found[0]}` for `{name}`"
        for name, schema in part(tool.input_schema, "properties").items()
        for found in _OTHER_LIMITS.finditer(json.dumps(schema, default=str))
    ]


def limits(tool: Listing, argument: str) -> dict[str, object]:
    """Returns the limits that the input schema declares for one argument."""
    own = part(tool.input_schema, "properties", argument)
    items = part(tool.input_schema, "properties", argument, "items")
    found = {
        "minimum": _whole_bound(own, "minimum", "exclusiveMinimum", 1),
        "maximum": _whole_bound(own, "maximum", "exclusiveMaximum", -1),
        "minItems": own.get("minItems"),
        "enum": _choices(own) or _choices(items),
    }
    return {name: value for name, value in found.items() if value is not None}
