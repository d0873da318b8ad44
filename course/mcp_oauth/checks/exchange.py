"""Several requests for an upstream token, which share one cache."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from course.checking.answers import Answers
from course.checking.cases import shown
from course.checking.checks import Check
from course.mcp_oauth.records import READ, WRITE, Caller
from course.mcp_oauth.rubric import OTHERS, PASSES_ON, UNSCOPED
from course.mcp_oauth.world.issuer import Claims
from course.mcp_oauth.world.services import Cache, TokenEndpoint
from course.mcp_oauth.world.story import Cast, World
from course.stops import Broken, Runaway, require

LIFETIME = 120  # seconds, of a new token


@dataclass(frozen=True)
class Want:
    """At `time`, a caller who has the scopes `held` needs `scope`. `trouble` is the issuer's.

    A new token is valid for `lifetime` seconds, if that is not the usual time.
    Each `sign_in` gives the same caller another token. It lasts `session` seconds, if not 0.
    """

    user: str
    scope: str = READ
    time: int = 0
    held: tuple[str, ...] = (READ, WRITE)
    client: str = ""
    trouble: str = ""
    lifetime: int = 0
    sign_in: int = 1
    session: int = 0

    def __str__(self) -> str:
        agent = f" through {shown(self.client)}" * bool(self.client)
        agent += f", after sign-in {self.sign_in}," * (self.sign_in > 1)
        refusal = f" The issuer refuses with the error {shown(self.trouble)}."
        issuer = {"": "", "down": " The issuer is down."}.get(self.trouble, refusal)
        issuer += f" A new token lasts {self.lifetime} seconds." * bool(self.lifetime)
        issuer += f" The caller's token lasts {self.session} seconds." * bool(self.session)
        return (
            f"At second {self.time}, {shown(self.user)}{agent} has the scopes "
            f"{shown(list(self.held))}, and needs {shown(self.scope)}.{issuer}"
        )


def _judge(want: Want, caller: Caller, token: str | None, world: World, error: str) -> None:
    """Raises Broken if `token` is wrong for `want`. `error` is from the issuer's last reply."""
    require(token != caller.token, "a new token, or None", "the caller's own token", PASSES_ON)
    if want.scope not in want.held:
        require(token is None, "None", "a token", UNSCOPED)
    elif claims := world.issuer.issued.get(token or ""):
        _require_right_claims(claims, want, caller, world)
    elif token is not None or not want.trouble:
        refused = f". The issuer replied with the error {shown(error)}" if error else ""
        raise Broken("None" if want.trouble else "a token", shown(token) + refused)


def _require_right_claims(claims: Claims, want: Want, caller: Caller, world: World) -> None:
    _require_claim("audience", world.settings.api, claims["aud"], PASSES_ON)
    _require_claim("user", caller.user, claims["sub"], OTHERS)
    _require_claim("client", caller.client, claims["act"]["act"]["sub"], OTHERS)
    _require_claim("scope", want.scope, claims["scope"], UNSCOPED)
    require(world.now < claims["exp"], "a token that is still valid", "an expired token")


def _require_claim(name: str, wanted: str, found: str, finding: str) -> None:
    expected, yours = (f"a token whose {name} is {shown(x)}" for x in (wanted, found))
    require(found == wanted, expected, yours, finding)


def _failure(
    cast: Cast, must_reuse: bool, answers: Answers, wants: Sequence[Want]
) -> tuple[int, Broken] | None:
    """Returns the first failure, with the place of its request."""
    answers.restart()
    world, cache = World(cast), Cache()
    endpoint, start, expiries = TokenEndpoint(world.issuer), world.now, dict[object, int]()
    session = world.issuer.session + 2 * (wants[0].lifetime or LIFETIME) + wants[-1].time
    caller_of = functools.cache(lambda user, held, via, _: world.caller(user, *held, client=via))
    for index, want in enumerate(wants):
        world.now, endpoint.trouble, endpoint.replies = start + want.time, want.trouble, []
        world.issuer.lifetime = want.lifetime or LIFETIME
        world.issuer.session = want.session or session
        caller = caller_of(want.user, want.held, want.client, want.sign_in)
        arguments = (caller, want.scope, endpoint, cache, world.settings, world.now)
        is_repeat = expiries.get((caller, want.scope), 0) > world.now + 30
        try:
            token = answers.call("upstream_token", *arguments, returns=str | None)
            error = endpoint.replies[-1].get("error", "") if endpoint.replies else ""
            _judge(want, caller, token, world, error)
            if is_repeat and must_reuse:
                require(not endpoint.replies, "the cached token", "another exchange")
                require(token, "the cached token", "None")
        except Runaway:
            raise
        except Broken as failure:
            return index, failure
        if token:
            expiries[caller, want.scope] = world.issuer.issued[token]["exp"]
    return None


def _run(rule: str, cast: Cast, wants: Sequence[Want], answers: Answers) -> None:
    """Raises the first failure. It is told with one or two earlier requests, if those show it."""
    failure_in = functools.partial(_failure, cast, rule == "reuse", answers)
    if not (found := failure_in(wants)):
        return
    index, failure = found
    story, earlier = wants[: index + 1], wants[max(index - 20, 0) : index][::-1]
    pairs = ([a, b] for b, a in itertools.combinations([*earlier[:5], wants[0]], 2))
    for steps in ([], *([x] for x in earlier), *pairs):
        again = failure_in(shorter := [*steps, wants[index]])
        if again and (again[0], again[1].expected) == (len(steps), failure.expected):
            story = shorter
            break
    answers.restart()  # Its history is that of the search.
    failure.detail = f"{len(story) - 3} other calls come first. " * (len(story) > 3)
    failure.detail += " ".join(map(str, story[-3:]))
    raise failure


def in_a_row(rule: str, cast: Cast, wants: Sequence[Want]) -> Check:
    case = "" if wants[0].lifetime else f"A new token is normally valid for {LIFETIME} seconds."
    run = functools.partial(_run, rule, cast, wants)
    return Check(f"upstream_token.{rule}", case, run, cases=len(wants))


def everyday(cast: Cast) -> list[Check]:
    her, him = cast.hers.owner, cast.his.owner
    stories = [
        ("narrow", [Want(her), Want(her, WRITE)]),
        ("narrow", [Want(her), Want(her, time=LIFETIME)]),
        ("whose", [Want(her), Want(him), Want(her, client="another agent")]),
        ("held", [Want(her, WRITE), Want(her, WRITE, held=(READ,))]),
        ("reuse", [Want(her), Want(her, time=LIFETIME - 31)]),
        ("down", [Want(her, trouble="down"), Want(her)]),
        ("down", [Want(her, trouble="invalid_request"), Want(her)]),
    ]
    return [in_a_row(rule, cast, wants) for rule, wants in stories]
