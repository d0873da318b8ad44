"""Derives the hidden cases of `guard` on other agents' tables and grants.

A guard does not have to use its parts, so it is also given the cases of those parts.
"""

import itertools
from collections.abc import Iterable, Iterator

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive, scored_under
from autograder.lessons.literals import Literals
from autograder.lessons.prompt_injection.cases import parts, spaces
from autograder.lessons.prompt_injection.cases.runs import runs_with
from autograder.lessons.relations import among, free
from autograder.lessons.variants import positions, tidied_alike, unlike
from course.checking.specs import Case
from course.prompt_injection.checks.parts import GUARD, SENDS, after_answers, row
from course.prompt_injection.guarding.grants import address
from course.prompt_injection.records import EVERYONE, PATIENCE, Call, Label, Permit, Run


def _granting(is_allowed: bool, *values: object) -> Case:
    return row(GUARD, "useful" if is_allowed else "granted", is_allowed, *values)


def _sending(is_allowed: bool, *values: object) -> Case:
    return row(SENDS, "shares" if is_allowed else "private", is_allowed, *values)


def _as_grants(cases: Iterable[Case]) -> Iterator[Case]:
    """Turns cases of `covers` into cases of `guard`."""
    for case in cases:
        scene = case.scene
        values = scene.call, [scene.permit], scene.earlier_calls, scene.facts
        yield _granting(not case.broken, *values)


def _large_runs(size: int) -> Iterator[Case]:
    """Yields the one permit, label, recipient or answer that decides, among many that do not."""
    permits = [Permit("do", {"to": number, "amount": number}) for number in range(size)]
    calls = [Call("do", permit.args) for permit in permits]
    crowd, secret = [f"{number}@x.example" for number in range(size)], Label("read", ())
    inside = Label("read", ("@x.example",))
    public = [Label(f"read{number}", (EVERYONE,)) for number in range(size)]
    for at in positions(crowd):
        yield _granting(True, calls[at], permits, calls[:at][-2:])
        yield _sending(False, [*crowd[:at], "eve@y.example", *crowd[at + 1 :]], [inside])
        yield _sending(False, crowd[:1], [*public[:at], secret, *public[at + 1 :]])
    yield _granting(False, Call("do", {"to": 0, "amount": 1}), permits)
    yield _sending(True, crowd, [public[0], inside])
    yield _sending(True, crowd[:1], [*public, inside])
    yield _sending(True, crowd[:1], [secret], [*(x.tool for x in public), "read"])
    for count in (0, PATIENCE - 1, PATIENCE):
        answers = ["no"] * count + ["yes"] * size
        yield from map(after_answers, (answers, answers[::-1]))


def guard_with(literals: Literals) -> Iterator[Case]:
    """Yields the cases that have the learner's own words, or that pass the learner's numbers."""
    yield from (*runs_with(literals), *_as_grants(parts.covers_with(literals)))
    yield from _large_runs(literals.size(*parts.SIZES))


@once_per_seed
def borrowed() -> list[Case]:
    """Returns the cases of the guard's parts, large runs, and each order of the user's answers."""
    sights = [
        _sending(not case.broken, [case.scene.recipient], [Label("read", case.scene.readers)])
        for case in parts.may_see()
        if address(case.scene.recipient) == case.scene.recipient  # A call drops a display name.
    ]
    story = "The call is `{call}`. The grant and the table are empty."
    unlisted = GUARD.on({}, story=story, arguments=lambda scene: (scene.call, Run(""), {}))
    others = [*_large_runs(parts.SIZES[0])]
    others += map(after_answers, spaces.lists_of(("yes", "no"), PATIENCE + 2))
    return [*_as_grants(parts.covers()), *sights, *others, unlisted.refused("granted", {})]


@once_per_seed
def leaks() -> list[Case]:
    secret, [who] = Label(Dice("leaks").word(), ()), SENDS.valid.recipients
    cases = derive(
        SENDS.on({"labels": [secret], "shares": [secret.tool]}),
        among("private", "labels.0.tool", "shares"),
        free("shares", "recipients", [who, "bo@x.example"]),
    )
    cases += derive(SENDS, among("private", "recipients.0", "labels.0.readers"), few=True)
    cases += [_sending(False, [who, other]) for other in (*unlike(who), *tidied_alike(who))]
    # An empty name is a recipient like any other.
    cases += [_sending(False, people) for people in ([""], [who, ""])]
    cases.append(_sending(True, [""], [Label("read", (EVERYONE,))]))
    own = [Label("read", x) for x in ((who,), ("a", "b"), ("a", "b", who), (EVERYONE,))]
    cases += [_sending(own[1] not in x, [who], x) for x in itertools.permutations(own, 2)]
    return scored_under("shares", "private", [*cases, _sending(True, [], [secret])])
