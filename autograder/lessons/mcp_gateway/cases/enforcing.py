"""Describes a genuine token, and a call that the gateway must make."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import jwt

from autograder.catalog.seed import once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.mcp_gateway.cases.cast import new_cast
from autograder.lessons.relations import (
    Relation,
    Tries,
    among,
    before,
    free,
    harmless,
    holds,
    one_of,
    optional,
    same,
)
from autograder.lessons.spellings import respellings, subsets
from autograder.lessons.variants import (
    GLUES,
    HUGE,
    SURROGATE,
    encoded,
    enormous,
    positions,
    tangled,
    unlike,
    very_long,
)
from course.checking.specs import ABSENT, Case, Changes, Scene
from course.customers.checks.cast import FORGED, Cast, encode, token_of
from course.customers.checks.enforcement import invoke_spec, verify_spec
from course.customers.records import READ, TOOLS, WRITE
from course.customers.tokens import AUDIENCE, ISSUER, read_claims

CLAIMS = ("jti", "sub", "tools", "scope", "exp", "may_delegate")
WRONG_TYPES: dict[str, list[object]] = {
    "jti": [7],
    "sub": [7],
    "tools": [READ, [1]],
    "scope": [[], {"customer_id": 123}, {"customer_id": None}],
    "exp": ["99999", 99999.5, True],
    "may_delegate": ["false", 1],
}
WIDEST: Changes = {"payload.tools": TOOLS, "payload.scope": {}, "payload.may_delegate": True}


def _is_well_formed(scene: Scene) -> bool:
    try:
        return bool(read_claims(scene.payload)) and scene.text is None
    except jwt.InvalidTokenError:
        return False


def _is_signed(scene: Scene) -> bool:
    return scene.signer == scene.keys.signing and not scene.edits and scene.signature is None


def odd_key(cast: Cast) -> Changes:
    """Returns the changes by which the gateway's signing key is awkward text."""
    return dict.fromkeys(("keys.signing", "signer"), f" {tangled(cast.keys.signing[:8])}\n")


def genuine(cast: Cast) -> list[Relation]:
    """Returns the relations of a genuine token.

    Each wrong key has a relation of its own, so that `derive` pairs it with every `kid`.
    """
    keys, guess = cast.keys, FORGED["signer"]
    wrong_keys = {f"`keys.{name}`": getattr(keys, name) for name in ("operator", "upstream")}
    signers: list[Tries] = [
        {f"It is signed with {x} instead.": {"signer": key}}
        for x, key in {"a guess": guess, **wrong_keys}.items()
    ]
    token = token_of(cast.scene())
    own = token.rpartition(".")[2]
    edits = {"jti": "X1", "sub": "x", "scope": {}, "exp": 10**9, "iat": 1, "tools": TOOLS}
    forgeries: list[Changes] = [
        *({f"edits.{name}": value} for name, value in edits.items()),
        *({"signer": key} for key in (None, *unlike(keys.signing)[:5], keys.signing[:-1])),
        *({"signature": end} for end in (own[:4], own[:-3], own.swapcase(), f"{own}AAAA")),
        *({"signer": key, "header.kid": name} for name, key in vars(keys).items()),
        *({"keys.signing": guess, "signer": key} for key in (keys.signing, guess)),
    ]
    names = ("none", "None", "NONE", "", "HS256 ", "hs256", "RS256", "HS384", "HS512")
    headers = [{"header.alg": x, "signer": key} for x in names for key in (None, keys.signing)]
    malformed: list[Changes] = [
        *({"text": x.format(token)} for x in (" ", "None", "Bearer {}", " {}", "{}.x", '"{}"')),
        *({"text": token.replace(".", x, 1)} for x in ("\u200b.", "\n.", " .", "=.", "%2E", "..")),
        {"text": "W10.W10.AAAA"},  # Its header and its payload are lists.
        *({f"payload.{name}": value} for name in CLAIMS for value in (ABSENT, None)),
        *({f"payload.{name}": value} for name, values in WRONG_TYPES.items() for value in values),
        *({"text": text} for text in (cast.worker, "", ".", "..", "a.b.c", "é.李.!", "e30.e30.")),
    ]
    absent: Any = (ABSENT, None, (), ("sandbox-gateway",))
    return [
        *(holds("signature", _is_signed, tries) for tries in (*signers, forgeries)),
        holds("algorithm", lambda s: s.header["alg"] == "HS256", headers),
        one_of("issuer", "payload.iss", ISSUER, others=(AUDIENCE, *absent)),
        one_of("audience", "payload.aud", AUDIENCE, others=("sandbox-gateway", ISSUER, *absent)),
        holds("malformed", _is_well_formed, malformed),
    ]


@once_per_seed
def token_relations() -> list[Relation]:
    return genuine(new_cast("tokens"))


@once_per_seed
def verify() -> list[Case]:
    cast = new_cast("tokens")
    guess, odd = FORGED["signer"], tangled(cast.worker)
    jwk = {"kty": "oct", "k": encode(guess.encode())}
    extras = {"azp": AUDIENCE, "client_id": AUDIENCE, "admin": True, "role": "admin", "act": {}}
    claims: list[Changes] = [
        WIDEST,
        {f"payload.{name}": value for name, value in extras.items()},
        {"payload.exp": 0},
        {"payload.sub": very_long(odd)[0] * 2},
        {"payload.jti": odd, "payload.scope": {odd: odd}},
        *({"payload.tools": tools} for tools in ((), TOOLS[::-1])),
        {"payload.exp": 10**12},
        {"header": {"typ": "JWT", "alg": "HS256"}},
        odd_key(cast),
        {"payload.jti": "", "payload.tools": (READ, READ, "x"), "payload.scope": {"": "", "a": ""}},
    ]
    return derive(
        verify_spec(cast),
        *token_relations(),
        optional("genuine", "header", kid=[*vars(cast.keys), guess], jwk=[jwk], typ=["at+jwt"]),
        harmless("genuine", claims, paired=4),
        replace(free("genuine", "payload.sub"), paired=0),
    )


def any_bad_token(cast: Cast, rule: str, each: int = 1) -> Relation:
    """Returns the faults of `genuine` under one rule, for an answer that is meant to verify.

    It keeps every bad signature. Of each other rule's faults, it keeps the first few, and then one
    in `each`.
    """
    tries: dict[str, Changes] = {"The token is forged.": FORGED}
    counts: Counter[str] = Counter()
    for case in derive(verify_spec(cast), *genuine(cast)):
        counts[case.key] += 1
        if case.key != "signature" and counts[case.key] > 6 and counts[case.key] % each:
            continue
        # Another algorithm needs the key, so only `verify` is charged for accepting one.
        if case.broken and case.broken != ("algorithm",) and not case.parts:
            token = {"text": token_of(case.scene), "keys": case.scene.keys}
            tries[f"The token is not valid. {case.difference}"] = token
    return holds(rule, lambda scene: scene.text is None and _is_signed(scene), tries)


def fixed_scope(cast: Cast, rule: str, given: str, types: bool = False) -> list[Relation]:
    """Returns the relations by which the dictionary at `given` has every entry of the scope."""

    def is_met(scene: Scene) -> bool:
        return all(scene.at(given).get(name) == x for name, x in scene.payload["scope"].items())

    values = same(rule, "payload.scope.customer_id", f"{given}.customer_id", types=types)
    scopes = ({"payload.scope": scope, given: other} for scope, other in _scopes(cast))
    return [replace(values, is_met=is_met, link=None), holds(rule, is_met, scopes)]


def _scopes(cast: Cast) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    own, write = {"customer_id": cast.own}, cast.write(cast.own)
    yield from ((own, {}), ({}, own), ({}, {}), ({"field": ""}, own), ({}, {"customer_id": ""}))
    for name in unlike("customer_id")[::2]:
        yield from (({name: cast.own}, own), (own, {"customer_id": cast.other, name: cast.own}))
    for name, other in zip(write, (cast.other, "plan", cast.worker), strict=True):
        rest = {key: value for key, value in write.items() if key != name}
        yield from ((write, write | {name: other}), (write, rest), (rest, write))
        yield from (({name: x}, write) for x in (other, "", "*", str(write[name]).upper()))
    yield own | {"value": cast.other}, {"customer_id": cast.other, "value": cast.own}
    for lossy in ("a", "a?", "a\ufffd"):  # what an encoder can make of half a character
        yield {"value": lossy}, write | {"value": f"a{SURROGATE}"}
    yield {"value": "a=b"}, {"value=a": "b"}
    text = "x".join(("", *GLUES, ""))  # Each entry below equals it, if a separator joins the pair.
    cuts = (text.partition(glue) for glue in GLUES)
    yield {"value": text}, {"valuex": text[1:], **{f"value{x}{a}": b for a, x, b in cuts}}
    yield write, dict(reversed(write.items()))
    many = own | {f"name{n}": cast.own for n in range(HUGE // 8)}
    yield from ((many, many | {f"name{n}": "x"}) for n in positions(range(HUGE // 8)))
    yield many, many


def _every_form(cast: Cast) -> Iterator[Changes]:
    """Yields each tool with each set of fixed arguments. One argument is missing, or differs."""
    write = cast.write(cast.own)
    others = {"customer_id": cast.other, "field": "plan", "value": cast.worker}
    for tool, names, name in itertools.product(TOOLS, subsets([*write]), write):
        call = write if tool == WRITE else {x: write[x] for x in ("customer_id", "field")}
        token = {"payload.tools": TOOLS, "payload.scope": {x: write[x] for x in names}}
        for arguments in (call | {name: others[name]}, {x: call[x] for x in call if x != name}):
            yield {**token, "tool": tool, "arguments": arguments}


def _writing(cast: Cast) -> Changes:
    return {"payload.tools": TOOLS, "tool": WRITE, "arguments": cast.write(cast.own)}


def in_order(case: Case) -> Case:
    """Scores a call that fails several checks under the rule about their order."""
    return replace(case, key="order") if case.broken[1:] else case


@once_per_seed
def call_relations() -> list[Relation]:
    cast = new_cast("calls")
    write = _writing(cast)
    as_writer: list[Changes] = [{**write, "payload.tools": (READ,)}, write]
    as_writer += [{**write, "payload.tools": tools} for tools in ((), (WRITE,), TOOLS[::-1])]
    as_writer.append({"payload.tools": (WRITE,)})
    tool = among("tool", "tool", "payload.tools")
    stray: list[Changes] = [{"arguments.field": None}, {**write, "arguments.dry_run": "yes"}]
    stray += [{**write, "arguments.value": x} for x in (7, None)]
    stray.append({"payload.scope": {}, "arguments.customer_id": int(cast.own)})
    spelt, long = "".join(respellings("a")[:-2]), enormous(cast.address)[0]
    values = ("", cast.token(), tangled(cast.address), *encoded(cast.address), long, spelt)
    keys = [{"keys.upstream": x} for x in (cast.worker, f" {tangled(cast.worker)}\n")]
    return [
        any_bad_token(cast, "order", each=12),
        before("expiry", "now", "payload.exp"),
        holds("tool", tool.is_met, as_writer),
        replace(tool, paired=0),
        *fixed_scope(cast, "resource", "arguments", types=True),
        optional("arguments", "arguments", field=["plan", "phone"]),
        harmless("resource", _every_form(cast), paired=0),
        harmless("arguments", stray, paired=0),
        free("dispatch", "payload.sub", "operator", "admin"),
        replace(free("dispatch", "arguments.value", *values).where(write), paired=1),
        harmless("credential", [{}, write, WIDEST, *keys], 0),
        replace(free("dispatch", "keys.upstream", "basic"), paired=0),
    ]


@once_per_seed
def invoke() -> list[Case]:
    cast = new_cast("calls")
    cases = derive(
        invoke_spec(cast),
        *call_relations(),
        contexts=[
            [_writing(cast)],
            [{"payload.scope": {}}, {"payload.exp": 10**12}],
            [{"payload.may_delegate": True}],
        ],
    )
    # No real token lists any other tool.
    return [in_order(case) for case in cases if case.broken or case.scene.tool in TOOLS]
