"""Small domains that are covered densely, to find a bug that needs two or three circumstances."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from autograder.lessons.spellings import subsets
from autograder.lessons.warrants.spaces import every_three, every_two, listed
from course.checking.answers import Answers
from course.checking.specs import Case, Changes, Scene, Spec
from course.signing import digest
from course.travel.delegation.checks.chains import THIEF, issued_by, spoilt, with_chain
from course.travel.delegation.checks.narrowing import WITHIN, compared
from course.travel.records import Anything, Constraint, Exact, Grant, OneOf, Prefix, Range
from course.travel.story import CONTROL

_TERMINAL = "Link 2 is terminal"
_FOLLOWED = "Link 2 has a child, unless it is terminal"
_ONE_TOOL = "Link 2 has only one tool"
_KEPT = "Link 1 has the root's holder"
_KEPT_AGAIN = "Link 2 has link 1's holder"
_LOOSE_ROOT = "The root's limits are wider than link 1's"
_LOOSE_PARENT = "Link 1's other limits are wider than link 2's"
_ALL_TRUSTED = "Every holder is trusted"
# In this order, link 2 has a child both with and without each circumstance except `_TERMINAL`.
_HOPS = (
    *(_TERMINAL, _LOOSE_ROOT, _ONE_TOOL, _KEPT, _KEPT_AGAIN),
    *(_FOLLOWED, _LOOSE_PARENT, _ALL_TRUSTED),
)
# For each limit, what link 2 does if it exceeds that limit of link 1, the rule, and the reason.
_EXCESSES = {
    "grant": ("has one more tool than link 1", "grant", "widened"),
    "max_depth": ("has a higher `max_depth` than link 1", "depth", "bad_depth"),
    "issued": ("starts before link 1", "life", "bad_life"),
    "expires": ("expires after link 1", "life", "bad_life"),
}


def constraints() -> Iterator[Case]:
    """Yields every two ranges over three numbers, and every two constraints on three strings."""
    harmless = replace(WITHIN, findings={})  # No value meets the child, so nothing is gained.
    for a, b, low, high in itertools.product(range(3), repeat=4):
        if low <= a and b <= high and (a > high or b < low):
            continue  # The child is backwards, and the rules allow either result.
        spec, rule = (harmless, "empty") if a > b else (WITHIN, "range")
        yield compared(spec, rule, Range(a, b), Range(low, high), low <= a and b <= high)
    for other in (Exact("9"), OneOf(frozenset()), Prefix(""), Range(1, 5), Range(10, 20)):
        yield compared(harmless, "empty", Range(9, 8), other, False)
    texts = ("a", "ab", "b")
    children: dict[Constraint, set[str]] = {OneOf(frozenset(x)): {*x} for x in subsets(texts)[1:]}
    children[Exact("a")] = {"a"}
    parents = children | {Prefix(x): {y for y in texts if y.startswith(x)} for x in ("", "a", "ab")}
    for child, parent in itertools.product(children, parents):
        yield compared(WITHIN, "strings", child, parent, children[child] <= parents[parent])


def grants(spec: Spec) -> Iterator[Case]:
    """Yields every two shapes of one tool, before and after a tool that breaks no rule."""
    a, free = Exact("A"), Anything()
    shapes: list[dict[str, Constraint]] = [{}, {"x": a}, {"x": free}, {"y": a}, {"x": a, "y": free}]
    beside = itertools.cycle(shapes)
    for own, held, step in itertools.product(shapes, (*shapes, None), (1, -1)):
        if held is None or own.keys() != held.keys():
            fault = "tools" if held is None else "arguments"
        else:
            fault = "" if all(held[x] in (own[x], free) for x in own) else "constraints"
        other = next(beside)
        child: Grant = dict([("read", other), ("pay", own)][::step])
        parent: Grant = {"read": other} | ({} if held is None else {"pay": held})
        yield compared(spec, fault or "constraints", child, parent, not fault)


def handoffs(spec: Spec) -> Iterator[Case]:
    """Yields each refusal of `narrow` under every mixture of three circumstances."""
    now, parent, own = spec.valid.now, spec.valid.parent, spec.valid.key.public
    circumstances: dict[str, Changes] = {
        "The terms are terminal": {"terms.terminal": True},
        "The child has the parent's holder": {"terms.holder": own},
        "The parent's holder is its issuer": {"parent.issuer": own},
        "The terms keep both tools": {"terms.grant": parent.grant},
        "The terms ask for an hour": {"terms.life": 3600},
        "The parent is a root": {"parent.depth": 0},
        "The parent starts now": {"parent.issued": now},
        "The parent has 1 second left": {"parent.expires": now + 1},
    }

    def mixed(chosen: set[str]) -> dict[str, Any]:
        return {x: y for name in sorted(chosen) for x, y in circumstances[name].items()}

    for chosen in every_three(*circumstances):
        valid, told = mixed(chosen), listed(chosen)
        link = spec.valid.but(valid).parent
        faults: list[tuple[str, Changes, str]] = [
            ("holder", {"key": CONTROL}, "`key` is not the holder's."),
            ("terminal", {"parent.max_depth": link.depth}, "The parent is terminal."),
            ("force", {"now": link.issued - 1}, "The call is a second before the parent starts."),
            ("force", {"now": link.expires}, "The call is made just as the parent expires."),
            ("grant", {"terms.grant.check_in.reservation": Anything()}, "A constraint is wider."),
        ]
        yield from (spec.refused(rule, {**valid, **x}, how + told) for rule, x, how in faults)
    for chosen, rule in itertools.product(every_two(*circumstances), ("grant", "parent")):
        yield spec.allowed(rule, mixed(chosen), listed(chosen).strip())


def _limits(now: int, chosen: set[str], slack: dict[str, int]) -> dict[str, Any]:
    """Returns the limits of a link, each wider than that of link 2 by its `slack`."""
    tools = (1 if _ONE_TOOL in chosen else 2) + slack["grant"]
    return {
        "grant": {f"tool{n}": {} for n in range(tools)},
        "max_depth": (2 if _TERMINAL in chosen else 3) + slack["max_depth"],
        "issued": now - 1 - slack["issued"],
        "expires": now + 2 + slack["expires"],
    }


def _chain(valid: Scene, chosen: set[str], exceeded: str = "") -> dict[str, Any]:
    """Returns the changes for a chain. It is valid, unless link 2 has `exceeded` a limit."""
    control, first, second, third = valid.keys
    second = first if _KEPT in chosen else second
    third = second if _KEPT_AGAIN in chosen else third
    keys = [control, first, second, third, first]
    parent = {x: -1 if x == exceeded else int(_LOOSE_PARENT in chosen) for x in _EXCESSES}
    root = {x: slack + 2 * (_LOOSE_ROOT in chosen) for x, slack in parent.items()}
    links = [_limits(valid.now, chosen, x) for x in (root, parent, dict.fromkeys(parent, 0))]
    links += [{}] * (_FOLLOWED in chosen and _TERMINAL not in chosen)
    trusted = {key.public for key in (keys if _ALL_TRUSTED in chosen else keys[:1])}
    return {"keys": keys, "links": links, "trusted": trusted}


def chains(spec: Spec, signer: Answers) -> Iterator[Case]:
    """Yields each fault of link 2, under every mixture of two circumstances."""
    for chosen in every_two(*_HOPS):
        own = spec.on(_chain(spec.valid, chosen), story=spec.story + listed(chosen))
        yield own.allowed("depth", {}, "Every link is valid.")
        for limit, (told, rule, reason) in _EXCESSES.items():
            yield Case(own, rule, (reason,), _chain(spec.valid, chosen, limit), f"Link 2 {told}.")
        root = {"parent": digest(with_chain(own.valid, signer).chain[0])}
        yield spoilt(own, "parent", 2, "names the root as its parent", root, "wrong_parent")
        yield spoilt(own, "depth", 2, "has link 1's depth", {"depth": 1}, "bad_depth")
        yield spoilt(own, "genuine", 2, "is signed by a thief", {"signer": THIEF}, "bad_signature")
        issuer = issued_by(own.valid.keys[0 if _KEPT in chosen else 1])
        yield spoilt(own, "issuer", 2, "has an earlier link's issuer", issuer, "untrusted_issuer")
