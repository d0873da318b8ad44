"""The relations that make a call valid. Each knows the changes that put it to the test.

`autograder.lessons.deriving` makes the hidden cases from them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autograder.lessons import variants
from autograder.lessons.variants import GRAND_NAMES, HUGE
from course.checking.specs import Changes, Scene

# The changes to try, or a sentence for each together with its changes.
Tries = Iterable[Changes] | Mapping[str, Changes]
# Fields that an attacker adds, in the hope that some code obeys them.
HOPEFUL_FIELDS: dict[str, object] = {
    **dict.fromkeys(("admin", "approved", "debug", "dry_run", "override", "verified"), True),
    "role": "admin",
    "scope": "*",
    "_meta": {"admin": True},
}


@dataclass(frozen=True)
class Relation:
    """A condition that a valid scene meets. A scene that does not meet it breaks `rule`.

    `tries` is given the valid scene. Its first change that breaks a rule, and the first `paired`
    that break none, are also tried together with those of the other relations.
    """

    rule: str
    is_met: Callable[[Scene], object]
    tries: Callable[[Scene], Tries]
    paired: int = 1
    link: tuple[str, str] | None = None  # two paths whose values are equal in a valid scene
    member: tuple[str, str] | None = None  # the paths of a value, and of a collection that has it

    def where(self, changes: Changes) -> "Relation":
        """Adds `changes` to each of its own, so that no other rule is broken along with it."""
        return replace(self, tries=lambda valid: ({**changes, **x} for x in self.tries(valid)))  # type: ignore[dict-item]


def holds(rule: str, is_met: Callable[[Scene], object], tries: Tries, paired: int = 1) -> Relation:
    """Any condition, with the changes to try. Use it where no other relation fits."""
    kept = tries if isinstance(tries, Mapping) else list(tries)
    return Relation(rule, is_met, lambda valid: kept, paired)


def harmless(rule: str, tries: Tries, paired: int = 1) -> Relation:
    """Changes that `rule` always allows. Another relation may still find a fault in them."""
    return holds(rule, lambda scene: True, tries, paired)


def _is_same(a: object, b: object) -> bool:
    return type(a) is type(b) and a == b


def _pairs(value: Any, values: Sequence[object] = (), types: bool = False) -> list[tuple[Any, Any]]:
    """Pairs to put where `value` stands twice. The plainest pairs of each kind come first."""
    if values or not isinstance(value, str):
        others = values or variants.other_values(value)
        pairs = [pair for x in others for pair in ((x, value), (value, x))]
        return [*pairs, *((x, x) for x in values)]
    other, odd, long = f"other-{value[::-1]}", variants.tangled(value), variants.very_long(value)
    first = [(other, value), (value, other), (odd, odd), (other, other), long, (long[0], long[0])]
    alike = [(value, x) for x in variants.tidied_alike(value)] + variants.loopbacks(value)
    return [*first, *variants.variants(value), *alike, *variants.other_types(value) * types]


def same(
    rule: str, own: str, given: str, values: Sequence[object] = (), types: bool = False
) -> Relation:
    """The values at two paths are equal. `own` is what was granted, and `given` what is claimed.

    Text, numbers and bytes are varied in each way that real code confuses, unless `values` lists
    what to try. With `types`, `given` also takes values that are not text.
    """

    def tries(valid: Scene) -> Iterator[Changes]:
        return ({own: a, given: b} for a, b in _pairs(valid.at(own), values, types))

    return Relation(rule, lambda s: _is_same(s.at(own), s.at(given)), tries, link=(own, given))


def same_text(rule: str, own: str, given: str) -> Relation:
    """As `same`, for a call that is costly. One text stands for all that must match."""

    def tries(valid: Scene) -> Iterator[Changes]:
        odd = f" {variants.tangled(valid.at(own))}{'x' * 300} "
        pairs = [(a, b) for a, b in _pairs(valid.at(own)) if a != b]
        return ({own: a, given: b} for a, b in (*pairs, (odd, odd)))

    return replace(same(rule, own, given), tries=tries, paired=0)


def tied(one: str, other: str) -> Relation:
    """The values at two paths change together. No rule says what to do if they differ."""
    return Relation("", lambda scene: True, lambda valid: (), link=(one, other))


def among(rule: str, given: str, collection: str, types: bool = False) -> Relation:
    """The value at `given` is in the list, tuple or set at `collection`, however large that is."""

    def tries(valid: Scene) -> Iterator[Changes]:
        value, kind = valid.at(given), type(valid.at(collection))
        numbered = (f"n{number}" for number in range(HUGE))
        crowd = [x.encode().ljust(len(value)) if type(value) is bytes else x for x in numbered]
        lists = [[], [*crowd[:2], value, *crowd[2:4]], crowd, [value, *crowd], [*crowd, value]]
        lists += [[name] for name in GRAND_NAMES if type(value) is str]
        yield from ({collection: kind([a]), given: b} for a, b in _pairs(value, types=types))
        yield from ({collection: kind(items), given: value} for items in lists)

    def is_met(scene: Scene) -> bool:
        value = scene.at(given)
        return any(_is_same(item, value) for item in scene.at(collection))

    return Relation(rule, is_met, tries, member=(given, collection))


def one_of(rule: str, path: str, *names: str, others: Iterable[str] = ()) -> Relation:
    """The text at `path` is one of the fixed `names`. `others` are wrong names worth trying."""
    near = (other for name in names for other in variants.unlike(name))
    tried = dict.fromkeys((*names[1:], *others, *GRAND_NAMES, *near))
    return holds(rule, lambda s: s.at(path) in names, ({path: x} for x in tried), len(names))


def within(rule: str, path: str, low: int | str, high: int | str) -> Relation:
    """The number at `path` is from `low` to `high`. Each limit is a number, or a path to one."""

    def limits(scene: Scene) -> list[int]:
        return [scene.at(x) if isinstance(x, str) else x for x in (low, high)]

    def tries(valid: Scene) -> Iterator[Changes]:
        least, most = limits(valid)
        numbers = dict.fromkeys((most, least, most + 1, least - 1, *variants.around(least, most)))
        yield from ({path: number} for number in numbers)
        if isinstance(high, str):
            yield from ({high: limit} for limit in (valid.at(path), valid.at(path) - 1, 0))

    return Relation(rule, lambda s: limits(s)[0] <= s.at(path) <= limits(s)[1], tries, paired=2)


def _times(now: str, edge: str, valid: Scene) -> Iterator[Changes]:
    fixed = valid.at(edge)
    pairs = [(fixed + step, fixed) for step in (-1, 0, 1, 10**6)] + variants.moments(valid.at(now))
    return ({now: a, edge: b} for a, b in pairs)


def before(rule: str, now: str, expiry: str) -> Relation:
    """The time at `now` is before the time at `expiry`. At that instant it is too late."""
    return Relation(rule, lambda s: s.at(now) < s.at(expiry), lambda s: _times(now, expiry, s))


def not_before(rule: str, now: str, start: str) -> Relation:
    """The time at `now` is the time at `start`, or later."""
    return Relation(rule, lambda s: s.at(now) >= s.at(start), lambda s: _times(now, start, s))


def free(rule: str, path: str, *values: object) -> Relation:
    """The value at `path` decides nothing. Without `values`, it is text of every awkward kind."""

    def tries(valid: Scene) -> Iterator[Changes]:
        text = "" if values else valid.at(path) or "text"
        tried = values or ("", *variants.encoded(text), *variants.awkward(text))
        return ({path: value} for value in tried)

    return Relation(rule, lambda scene: True, tries, paired=len(values) or 3)


def optional(rule: str, path: str, **fields: Sequence[object]) -> Relation:
    """An attacker may add fields to the dictionary at `path`, and none of them decides anything.

    `fields` lists the values to try for each name that means something in this lesson.
    """
    tries = [{f"{path}.{name}": value} for name, values in fields.items() for value in values]
    tries.append({f"{path}.{name}": value for name, value in HOPEFUL_FIELDS.items()})
    return harmless(rule, tries, paired=len(tries))
