"""Everything that one call depends on, with a dotted path for each part of it."""

import collections
import enum
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, Self

from course.checking.cases import shown

Changes = Mapping[str, Any]  # a new value for each path


class _Absent(enum.Enum):
    ABSENT = "left out"


ABSENT: Any = _Absent.ABSENT  # the value of a key that a dictionary does not have


class Scene(SimpleNamespace):
    """The arguments of a call, and the world around it. A path may lead into records and lists.

    >>> scene = Scene(call={"tool": "read"}, roles=["viewer"])
    >>> scene.but({"call.tool": ABSENT, "roles.0": "admin"}), scene.at("call.tool")
    (Scene(call={}, roles=['admin']), 'read')
    """

    def at(self, path: str) -> Any:
        found: Any = self
        for name in path.split("."):
            found = _part(found, name)
        return found

    def but(self, changes: Changes) -> Self:
        """Returns a copy with the changes, which are made in order."""
        scene = self
        for path, value in changes.items():
            scene = _with(scene, path.split("."), value)
        return scene


def _part(whole: Any, name: str) -> Any:
    if isinstance(whole, dict):
        return whole.get(name, ABSENT)
    return whole[int(name)] if type(whole) in (list, tuple) else getattr(whole, name)


def _with(whole: Any, path: Sequence[str], value: Any) -> Any:
    name, *rest = path
    old = _part(whole, name)  # It raises if the path is misspelt.
    new = _with(old, rest, value) if rest else value
    if isinstance(whole, Scene):
        return type(whole)(**vars(whole) | {name: new})
    if isinstance(whole, dict):
        return {key: item for key, item in (whole | {name: new}).items() if item is not ABSENT}
    if type(whole) in (list, tuple):
        return type(whole)([*whole[: int(name)], new, *whole[int(name) + 1 :]])
    return replace(whole, **{name: new})


def in_words(changes: Changes) -> str:
    """Tells each path and its value, in one sentence.

    >>> in_words({"now": 5, "call.tool": ABSENT, "expires": 5})
    '`now` and `expires` are `5`, and `call.tool` is left out.'
    """
    paths = collections.defaultdict(list)
    for path, value in changes.items():
        paths[repr(value)].append(path)
    parts = []
    for names in paths.values():
        value = changes[names[0]]
        subject = " and ".join(f"`{name}`" for name in names) + (" are" if names[1:] else " is")
        told = value.value if value is ABSENT else shown(value, *changes.values())
        parts.append(f"{subject} {told}")
    if parts[1:]:
        parts[-1] = f"and {parts[-1]}"
    return f"{', '.join(parts)}." if parts else ""
