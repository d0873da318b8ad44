"""Tells stories in which callers ask for upstream tokens, and share one cache."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from autograder.catalog.seed import Dice
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.mcp_oauth.cases.cast import fresh_cast, is_scope
from autograder.lessons.tailoring import MAX_REPEATS
from autograder.lessons.variants import family, seams, unlike, very_long
from course.checking.checks import Check
from course.mcp_oauth.checks.exchange import Want, in_a_row
from course.mcp_oauth.records import READ, WRITE

Story = tuple[str, list[Want]]  # with the rule that it is scored under
_TROUBLES = ("down", "invalid_grant")


def _neighbours(want: Want, name: str) -> list[Want]:
    """Returns requests that differ from `want` in one part each."""
    others = [replace(want, held=(x,)) for x in (WRITE, READ)]
    others += [replace(want, scope=WRITE), replace(want, scope=WRITE, held=(READ,))]
    return [*others, replace(want, sign_in=2), replace(want, client=name), replace(want, user=name)]


def _walk(callers: list[Want], dice: Dice) -> Iterator[Want]:
    """Yields random requests of the callers, while their tokens expire and the issuer fails."""
    time = 0
    for _ in range(30):
        time += dice.choice((0, 0, 1, 29, 30, 31))
        lifetime, trouble = dice.choice((1, 30, 60, 61, 150)), dice.choice(("", "", "", *_TROUBLES))
        yield replace(dice.choice(callers), time=time, lifetime=lifetime, trouble=trouble)


def _over_time(first: Want, name: str, dice: Dice) -> Iterator[Story]:
    """Yields stories in which tokens expire. A new token usually lasts 120 seconds."""
    others, user = _neighbours(first, name), first.user
    for rule in ("reuse", "down"):
        yield rule, list(_walk([first, first, *dice.sample(others, 3)], dice))
    # Whatever happens to its neighbours, a token with 31 seconds left stays in the cache.
    events = [replace(x, trouble=trouble) for trouble in (*_TROUBLES, "") for x in others]
    yield "reuse", [first, *(replace(x, time=89) for event in events for x in (event, first))]
    yield "reuse", [first, *[replace(first, time=130)] * 2]
    for time in (99, 100):  # The caller's first token expires too, and the caller signs in again.
        again = Want(user, time=time, sign_in=2)
        yield "narrow", [Want(user, session=100), again, replace(again, scope=WRITE, time=101)]
    yield "narrow", [Want(user, time=n, lifetime=40, session=100) for n in (0, 40, 80)]
    # Two tokens in the cache have their own expiry, whichever of them expires first.
    for other, life in itertools.product((others[2], *others[-2:]), (40, 400)):
        later, end = replace(other, time=20, lifetime=life), min(20 + life, 120)
        yield "narrow", [first, later, replace(first, time=end), replace(later, time=end)]
    for life in (1, 5, 29, 30):
        yield "narrow", [Want(user, time=n, lifetime=life) for n in (0, life, 2 * life)]
    for life in (dice.randrange(35, 55), dice.randrange(10**5, 10**6)):
        yield "reuse", [Want(user, time=n, lifetime=life) for n in (0, life - 31)]
        yield "narrow", [Want(user, time=n, lifetime=life) for n in (0, life - 31, life)]
    for trouble in (*_TROUBLES, "invalid_scope", "invalid_target"):
        failing = [Want(user, time=n, trouble=trouble) for n in (100, 119, 120, 121)]
        yield "narrow", [first, *failing, Want(user, time=122)]
        if trouble in _TROUBLES:
            yield "narrow", [first, Want(user, time=95, lifetime=5), *failing]
            yield "down", [*failing[:1] * 6, Want(user, time=100)]


def _namesakes(user: str, client: str, scope: str) -> Iterator[Story]:
    clients = [x for n, x in enumerate(family(client)) if n < 8 or "/" in x or "@" in x]
    yield "whose", [Want(name) for name in family(user)]
    yield "whose", [Want(user, client=scope), Want(scope, client=user)]
    yield "whose", [Want(user, client=name) for name in clients]
    glued = seams(user, client, scope)
    yield "whose", [Want(a, client=b) for a, b in glued[:20]]
    yield "whose", [Want(user, b, held=(b,), client=a) for a, b in glued[:14] if is_scope(b)]
    alike, long = tuple(filter(is_scope, family(scope)))[:8], very_long(scope)
    yield "narrow", [Want(user, each, held=alike) for each in alike]
    holders = (f"{scope}2", f"x{scope}", f"{scope}:*", f"{scope[:-1]}*", scope.upper())
    yield "held", [Want(user, x, held=y) for x in holders for y in ((x,), (scope,))]
    yield "held", [Want(user), Want(user, held=()), Want(user, held=(WRITE,))]
    yield "held", [Want(user, long[0], held=(x,)) for x in long]
    near = [x for x in (scope, *unlike(scope)) if x.split() == [x]]
    yield "held", [Want(user, scope, held=(x,)) for x in near]


def _tailored(user: str, scope: str, literals: Literals) -> Iterator[Story]:
    """Uses the learner's words as names and errors, and goes past each number in the code."""
    for word in literals.words[:8]:
        names = Literals((word,)).texts(scope)[:4]
        scopes = tuple(filter(is_scope, names))
        yield "whose", [*(Want(x) for x in names), *(Want(user, client=x) for x in names)]
        yield "narrow", [Want(user, x, held=scopes) for x in scopes]
        yield "held", [Want(user, scope, held=(x,)) for x in scopes]
        yield "down", [Want(user, trouble=word), Want(user)]
    if count := literals.size(0, MAX_REPEATS):
        yield "reuse", [Want(user, sign_in=n) for n in (*range(1, count), 1)]
        yield "reuse", [Want(f"{user}{n}") for n in (*range(1, count), 1)]
        yield "down", [*[Want(user, trouble=x) for x in _TROUBLES] * count, Want(user)]


def checks() -> list[Check]:
    cast = fresh_cast(dice := Dice("exchanges"))
    user, scope = cast.hers.owner, dice.word()

    def own(literals: Literals) -> list[Check]:
        stories = _tailored(user, scope, literals)
        return [in_a_row(rule, cast, wants) for rule, wants in stories if wants]

    stories = [*_over_time(Want(user), cast.his.owner, dice), *_namesakes(user, cast.agent, scope)]
    fixed = [in_a_row(rule, cast, wants) for rule, wants in stories]
    return [*fixed, *from_literals(own, "upstream_token", *dict(stories))]
