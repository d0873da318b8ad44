"""Tells stories in which the key set changes, the issuer fails, and tokens name keys."""

import itertools
from collections.abc import Iterator, Sequence

from autograder.catalog.seed import Dice
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.tailoring import MAX_REPEATS
from autograder.lessons.variants import HUGE, awkward, near_misses
from course.checking.checks import Check
from course.mcp_oauth.checks.keys import RULES, Jwk, Moment, over_time
from course.mcp_oauth.checks.tokens import STRANGER, key_of
from course.mcp_oauth.records import MAX_AGE, PAUSE
from course.mcp_oauth.world.issuer import Key

_WAITS = ((5, PAUSE), (6, PAUSE), (11, PAUSE), (7, 10**5))  # how many lookups, and how far apart
_AFTER_A_CHANGE = {  # the times and ids of the lookups. An empty id names the key that has changed.
    "Tokens still name it.": [(time, "") for time in range(100, 2 * MAX_AGE + 1, 100)],
    "An attacker causes a fetch.": [(PAUSE + 1, "guess"), (PAUSE + 2, ""), (MAX_AGE + PAUSE, "")],
}


def _named(key: Jwk, kid: str) -> Jwk:
    return {**key, "kid": kid}


def _waits(
    keys: Sequence[Jwk], is_down: bool, waits: Sequence[tuple[int, int]]
) -> Iterator[Moment]:
    """Yields lookups of a missing key, which appears at last. Each wait is for another key."""
    time = 0
    for place, (count, gap) in enumerate(waits):
        wanted, before = keys[place + 1]["kid"], tuple(keys[: place + 1])
        for number in range(count):
            time += gap
            kid = f"guess-{time}" if place == 2 and number else wanted
            yield Moment(time, kid, None if is_down else before)
        time += PAUSE + 1
        yield Moment(time, wanted, (*before, keys[place + 1]))


def _key_walk(keys: Sequence[Jwk], dice: Dice) -> Iterator[Moment]:
    """Yields random lookups, while keys come and go, the issuer fails, and time passes."""
    time, published, is_up, kid = 0, tuple(keys), True, keys[0]["kid"]
    for _ in range(36):
        yield Moment(time, kid, published if is_up else None)
        time += dice.choice((1, 1, PAUSE - 1, PAUSE, PAUSE + 1, MAX_AGE // 2, MAX_AGE - PAUSE))
        if dice.random() < 0.3:
            published = tuple(dice.sample(keys, dice.randrange(len(keys) + 1)))
        is_up ^= dice.random() < (0.15 if is_up else 0.3)
        kid = dice.choice((kid, kid, *(key["kid"] for key in keys)))


def _second_fetches(old: Jwk, new: Jwk) -> Iterator[Moment]:
    """A fresh set is fetched again, with each outcome. An outage then lasts until it is too old."""
    a, b = old["kid"], new["kid"]
    outcomes = ((old,), (old, new), (new,), (), None)
    for n, (second, cause) in enumerate(itertools.product(outcomes, (b, "guess"))):
        if cause == b or new in (second or ()):  # Otherwise both causes name an unknown key.
            start, kid = n * 3 * MAX_AGE, b if second == (new,) else a
            fetched = start if second is None else start + 2 * PAUSE
            yield Moment(start, a, (old,))
            if cause != b:
                yield Moment(start + PAUSE, cause, None)
            yield Moment(start + 2 * PAUSE, cause, second)
            yield from (Moment(start + x * PAUSE, "guess", None) for x in (3, 4))
            yield Moment(start + 4 * PAUSE + 1, a, None)
            yield from (Moment(fetched + MAX_AGE + x, kid, None) for x in (-1, 0))


def _stories(old: Jwk, new: Jwk, dice: Dice) -> dict[str, list[Moment]]:
    bare = {name: value for name, value in new.items() if name != "alg"}
    kinds = (key_of(STRANGER, "RS256").jwk, bare, key_of(STRANGER, "ES256").jwk, bare, old)
    varied = [dict(_named(key, dice.word())) for key in kinds]
    varied[3] |= {"use": "sig", "x5t": dice.word()}
    a, b, long, rsa = old["kid"], new["kid"], old["kid"] * 60, varied[0]
    many, pairs = tuple(_named(new, f"{a}{n}") for n in range(HUGE // 8)), near_misses(a)
    alike = tuple(_named(old, x) for x in dict.fromkeys((*(p.own for p in pairs), *awkward(a))))
    similar = (a.upper(), f"{a} ", a[:-1], f"{a}22", "", f"{chr(ord(a[0]) + 0xFEE0)}{a[1:]}")
    changes = {
        "A key is retired.": (old, (old, new), (new,)),
        "Every key is retired.": (old, (old,), ()),
        "All keys but one are retired.": (many[0], many, many[-1:]),
        "A key is replaced by another key with the same id.": (old, (old,), (_named(new, a),)),
        "A key gets another `alg`.": (rsa, (rsa,), ({**rsa, "alg": "PS256"},)),
    }
    return {
        "The issuer is down four times, for longer each time.": list(_waits(varied, True, _WAITS)),
        "Tokens name unknown keys, and keys are added.": list(_waits(varied, False, _WAITS)),
        **{
            f"{change} {cause}": [
                Moment(0, key["kid"], before),
                *(Moment(time, kid or key["kid"], after) for time, kid in lookups),
            ]
            for change, (key, before, after) in changes.items()
            for cause, lookups in _AFTER_A_CHANGE.items()
        },
        "Keys and outages come and go.": list(_key_walk(varied[:3], dice)),
        "An unknown key causes a fetch, and an outage follows.": list(_second_fetches(old, new)),
        "The issuer is down at first, and is back at second 20.": [
            *(Moment(time, a, None) for time in (0, 1, 19)),
            *(Moment(time, a, (old,)) for time in (PAUSE - 1, PAUSE + 20)),
        ],
        "A key is retired, and a new key's first token causes a fetch.": [
            Moment(0, a, (old,)),
            *(Moment(PAUSE + n, kid, (new,)) for n, kid in enumerate((b, a), start=1)),
        ],
        "A request fails just before the set is too old.": [
            Moment(0, a, (old,)),
            *(Moment(MAX_AGE + n, kid, None) for n, kid in ((-2, "guess"), (-1, a), (0, a))),
        ],
        "Tokens name a key by its other fields.": [
            Moment(0, value, (varied[3],)) for value in varied[3].values()
        ],
        f"The set has {len(many)} keys.": [Moment(0, many[n]["kid"], many) for n in (0, -1)],
        "The key ids are similar to each other.": [
            Moment(0, kid, alike) for kid in dict.fromkeys((*(p.given for p in pairs), *awkward(a)))
        ],
        "The long ids of a new key and an old key differ only at the end.": [
            Moment(0, long, (_named(old, long),)),
            Moment(PAUSE + 1, f"{long}2", (_named(old, long), _named(new, f"{long}2"))),
        ],
        "The id of a new key is similar to the id of an old key.": [
            Moment(0, a, alike),
            *(
                Moment((PAUSE + 1) * n, x, (*alike, _named(new, x)))
                for n, x in enumerate(similar, 1)
            ),
        ],
    }


def _tailored(old: Jwk, new: Jwk, literals: Literals) -> Iterator[tuple[str, list[Moment]]]:
    """Uses the learner's words as key ids, and waits for longer than each number in the code."""
    kids = [x for one in literals.each()[:8] for x in one.texts(old["kid"])[:4]]
    if kids := list(dict.fromkeys(kids)):
        for keys in ((old,), tuple(_named(old, kid) for kid in kids)):
            yield "", [Moment(0, kid, keys) for kid in kids]
    if count := literals.size(0, MAX_REPEATS):
        for is_down in (True, False):
            yield "The wait is long.", list(_waits((old, new), is_down, [(count, PAUSE)]))


def checks() -> Iterator[Check]:
    dice = Dice("keys")
    old, new = (Key.made_from(dice.word(), "keys").jwk for _ in range(2))
    for place, story in enumerate(_stories(old, new, dice).items()):
        yield from over_time(*story, start=dice.randrange(10**9) if place else 0)
    # Code may start with zero as the time of its last request, so it need not find a key here.
    early = [Moment(0, old["kid"], (old,)), Moment(1, "guess", (old,))]
    early += [Moment(time, old["kid"], None) for time in (PAUSE + 1, MAX_AGE)]
    yield from (x for x in over_time("`now` starts at 0.", early, 0) if x.rule != "key_for.found")

    def own(literals: Literals) -> list[Check]:
        return [x for story in _tailored(old, new, literals) for x in over_time(*story, 10**9)]

    yield from from_literals(own, "key_for", *RULES)
