"""A stretch of time in which keys come and go, the issuer fails, and tokens name keys."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from course.checking.answers import Answers
from course.checking.cases import once_per_run, shown
from course.checking.checks import Check
from course.mcp_oauth.records import MAX_AGE, PAUSE
from course.mcp_oauth.rubric import FLOODS, FORGED
from course.mcp_oauth.world.services import Cache, KeySet
from course.stops import Broken

Jwk = Mapping[str, str]


@dataclass(frozen=True)
class Moment:
    """At `time`, a token names `kid`. `published` is the key set, or None in an outage."""

    time: int
    kid: str
    published: tuple[Jwk, ...] | None


@dataclass(frozen=True)
class Lookup:
    """One call of `key_for`, and what the answer knew after it.

    `in_hand` is the key with that `kid` in the last set that it fetched. `age` is that set's age.
    """

    moment: Moment
    returned: object
    requests: int
    in_hand: Jwk | None
    age: int
    asked_at: tuple[int, ...]  # the times of the requests so far
    changes: tuple[Moment, ...]  # the moments so far at which the issuer had changed


def _find(kid: str, keys: Sequence[Jwk] | None) -> Jwk | None:
    return next((key for key in keys or () if key["kid"] == kid), None)


def look_up(answers: Answers, moments: Sequence[Moment], start: int) -> list[Lookup]:
    answers.restart()  # Each story has another issuer and another cache.
    issuer, cache, lookups = KeySet(), Cache(), []
    last: Sequence[Jwk] = ()
    fetched, asked, changes = 0, list[int](), tuple(moments[:1])
    for moment in moments:
        changes += (moment,) * (moment.published != changes[-1].published)
        issuer.is_up, issuer.published = moment.published is not None, list(moment.published or ())
        issuer.requests = []
        arguments = (moment.kid, issuer, cache, start + moment.time)
        returned = answers.call("key_for", *arguments, returns=dict[str, object] | None)
        if issuer.requests and issuer.is_up:
            last, fetched = issuer.published, moment.time
        in_hand = _find(moment.kid, last)
        asked += [moment.time] * (requests := len(issuer.requests))
        age = moment.time - fetched
        lookups.append(Lookup(moment, returned, requests, in_hand, age, tuple(asked), changes))
    return lookups


def _broken(lookup: Lookup, expected: str, yours: str, *findings: str) -> Broken:
    detail = ""
    for change in lookup.changes[-3:]:
        ids = shown([key["kid"] for key in change.published or ()])
        state = "is down" if change.published is None else f"publishes {ids}"
        detail += f"From second {change.time}, the issuer {state}. "
    detail += f"At second {lookup.moment.time}, a token has the `kid` {shown(lookup.moment.kid)}."
    if times := ", ".join(map(str, lookup.asked_at[-4:])):
        detail += f" Your latest requests to the issuer were at these seconds: {times}."
    return Broken(expected, yours, findings, detail=detail)


def _found(lookups: Sequence[Lookup]) -> None:
    for index, lookup in enumerate(lookups):
        now, key = lookup.moment.time, _find(lookup.moment.kid, lookup.moment.published)
        # A key is added, at the earliest, a second after the last moment that lacks it.
        recent = [x.moment for x in lookups[:index] if x.moment.time >= now - PAUSE]
        # A key that has been replaced under its id may be used until its set is too old.
        right = [key, lookup.in_hand or key] if lookup.age < MAX_AGE else [key]
        if key and all(key in (x.published or ()) for x in recent) and lookup.returned not in right:
            raise _broken(
                lookup, "the key with that `kid`", "another key" if lookup.returned else "None"
            )


def _retired(lookups: Sequence[Lookup]) -> None:
    for lookup in lookups:
        if lookup.returned is not None and lookup.returned != lookup.in_hand:
            raise _broken(
                lookup, "None", "a key that is not in the latest key set under that `kid`", FORGED
            )
        if lookup.returned is not None and lookup.age >= MAX_AGE:
            raise _broken(
                lookup, "None", f"a key from a set that is {lookup.age} seconds old", FORGED
            )


def _pace(lookups: Sequence[Lookup]) -> None:
    asking = [lookup for lookup in lookups for _ in range(lookup.requests)]
    for first, second in itertools.pairwise(asking):
        if second.moment.time - first.moment.time < PAUSE:
            yours = f"requests at seconds {first.moment.time} and {second.moment.time}"
            raise _broken(second, f"at least {PAUSE} seconds between requests", yours, FLOODS)


def _outage(lookups: Sequence[Lookup]) -> None:
    for x in lookups:
        if x.moment.published is None and x.in_hand and x.age < MAX_AGE and not x.returned:
            raise _broken(x, f"the key, from the set that was fetched {x.age} seconds ago", "None")


RULES = {"found": _found, "retired": _retired, "pace": _pace, "outage": _outage}


def over_time(case: str, moments: Sequence[Moment], start: int) -> list[Check]:
    share = len(moments) // len(RULES)
    lookups = once_per_run(lambda answers: look_up(answers, moments, start))

    def check(rule: str, judge: Callable[[Sequence[Lookup]], None]) -> Check:
        return Check(f"key_for.{rule}", case, lambda a: judge(lookups(a)), cases=share)

    return list(itertools.starmap(check, RULES.items()))


def stories(old: Jwk, new: Jwk) -> dict[str, list[Moment]]:
    """Returns the visible stories, each under a sentence that tells it."""
    a, b = old["kid"], new["kid"]
    return {
        "At second 10 the issuer adds a key, and at 100 it retires the old one.": [
            *(Moment(time, a, (old,)) for time in (0, 9)),
            *(Moment(time, b, (old, new)) for time in (10, PAUSE, 10 + PAUSE)),
            *(Moment(time, a, (new,)) for time in (100, PAUSE + MAX_AGE, 400)),
            Moment(401, b, (new,)),
        ],
        "An attacker sends tokens with invented key ids.": [
            Moment(0, a, (old,)),
            *(
                Moment(time, f"guess-{time}", (old,))
                for time in (1, 2, PAUSE - 1, PAUSE, PAUSE + 1)
            ),
            Moment(PAUSE + 2, a, (old,)),
        ],
        "The issuer is down from second 10 to second 370.": [
            Moment(0, a, (old,)),
            *(Moment(time, kid, None) for time, kid in ((40, "guess"), (41, "guess"), (42, a))),
            *(Moment(time, a, None) for time in (MAX_AGE - 1, MAX_AGE, MAX_AGE + 1)),
            Moment(400, a, (old,)),
        ],
    }
