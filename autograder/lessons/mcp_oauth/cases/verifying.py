"""Describes a good token."""

import hmac
from dataclasses import replace

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.mcp_oauth.cases.cast import fresh_cast
from autograder.lessons.relations import Relation, before, free, harmless, holds, same
from autograder.lessons.variants import HUGE, SURROGATE, tangled, unlike
from course.checking.specs import ABSENT, Case, Changes, Scene
from course.mcp_oauth.checks.tokens import STRANGER, key_of, token_of, verify_spec
from course.mcp_oauth.profiles import ACCESS_TYPES
from course.mcp_oauth.records import READ, WRITE
from course.mcp_oauth.world.issuer import base64url, part
from course.mcp_oauth.world.story import World

_NOT_TEXT: tuple[object, ...] = (ABSENT, None, "", 0, 7, True, [], {})


def _foreign_claims(valid: Scene) -> Changes:
    """Returns claims that other issuers use for the user, the client, the scopes or the server."""
    claims = {
        **dict.fromkeys(("email", "user", "username", "preferred_username", "upn", "uid"), "x"),
        **dict.fromkeys(("azp", "cid", "appid", "resource"), valid.settings.resource),
        **{name: [WRITE] for name in ("scp", "scopes", "permissions", "roles")},
        "act": {"sub": "x"},
        "token_use": "access",
        "typ": "at+jwt",
        "admin": True,
    }
    return {f"claims.{name}": value for name, value in claims.items()}


def _is_signed(scene: Scene) -> bool:
    return any(x == (scene.header.get("kid"), scene.signer) for x in scene.published.items())


def _signatures(valid: Scene) -> list[Relation]:
    kid, issuer, jwk = valid.header["kid"], valid.signer, key_of(STRANGER).jwk
    two = {"published": {kid: issuer, "other": "the issuer, later"}}
    tries: list[Changes] = [
        {"signer": STRANGER},
        *({"signer": STRANGER, "header.jwk": jwk, "header.kid": x} for x in (kid, "own", ABSENT)),
        *({"published": keys} for keys in ({}, {"other": issuer}, {kid: "the issuer, later"})),
        *({**two, "header.kid": "other", "signer": x} for x in ("the issuer, later", issuer)),
        *({"header.kid": other} for other in (*unlike(kid), *_NOT_TEXT)),
        *({"header.kid": odd, "published": {odd: issuer}} for odd in (tangled(kid), kid * 60)),
        *({"header.alg": x, "signer": None} for x in ("EdDSA", "none", "None", "", ABSENT, None)),
    ]
    edits = [{f"edits.{name}": x} for name, x in (("sub", "x"), ("scope", WRITE), ("jti", "x"))]
    keyed = f"{part(valid.header | {'alg': 'HS256'})}.{part(valid.claims)}"
    public = key_of(issuer).private.public_key().public_bytes_raw()
    confused: dict[str, Changes] = {
        f"The `alg` is HS256, with the issuer's public key as the secret, {how}.": {
            "signer": None,
            "text": f"{keyed}.{base64url(hmac.digest(secret, keyed.encode(), 'sha256'))}",
        }
        for how, secret in (("as bytes", public), ("as text", base64url(public).encode()))
    }
    return [
        holds("signature", _is_signed, tries),
        holds("signature", lambda scene: not scene.edits, edits),
        holds("signature", _is_signed, confused),
    ]


def _type() -> Relation:
    # A media type may be written in capitals, so that is neither asked for nor refused.
    alike = (x for name in ACCESS_TYPES for x in unlike(name) if x.lower() != name)
    others = ("JWT", ACCESS_TYPES[1], "jwt", "id+jwt", "logout+jwt", ["at+jwt"], *alike, *_NOT_TEXT)
    return holds(
        "type", lambda s: s.header.get("typ") in ACCESS_TYPES, ({"header.typ": x} for x in others)
    )


def _party(rule: str, claim: str, setting: str, valid: Scene) -> list[Relation]:
    """Returns relations for a claim that must name a URL in the settings. `aud` may be a list."""

    def is_met(scene: Scene) -> bool:
        named = scene.at(claim)
        is_list = rule == "audience" and type(named) is list
        return scene.at(setting) in (named if is_list else [named])

    url, settings = valid.at(setting), valid.settings
    crowd = [f"https://{n}.example" for n in range(HUGE // 8)]
    others = (settings.api, settings.issuer, settings.resource, valid.claims["client_id"])
    both = f"{url} {settings.api}"
    lists = ([url], [*crowd, url], [url, *crowd], [settings.api], [f"{url}2"], [[url]], {url: 1})
    return [
        replace(same(rule, setting, claim), is_met=is_met, link=None),
        holds(rule, is_met, ({claim: value} for value in (*lists, *others, both, *_NOT_TEXT))),
    ]


def _is_well_formed(scene: Scene) -> bool:
    claims = {"scope": "", "nbf": 0} | scene.claims
    kinds = {"sub": str, "client_id": str, "scope": str, "exp": int, "nbf": int}
    is_typed = all(type(claims.get(name)) is kind for name, kind in kinds.items())
    return bool(is_typed and claims["sub"] and claims["client_id"])


def _forms(valid: Scene) -> list[Relation]:
    wrong: dict[str, tuple[object, ...]] = {
        **dict.fromkeys(("sub", "client_id"), (*_NOT_TEXT, ["x"])),
        "scope": ([7], [READ, None], {READ: 1}, 7, True),
        "exp": (ABSENT, None, "", "never", [], float("nan"), float("inf")),
        "nbf": ("soon", [valid.now + 9], float("nan")),
    }
    header, claims, signature = (token := token_of(valid)).split(".")
    odd = [base64url(text) for text in (b"[]", b"null", b"7", b"{", b"\xff", b"[" * 5000)]
    texts = (
        *("", ".", "..", "a.b.c", "\u00e9.\u00e9.\u00e9", "x" * 5000, f"{header}.{claims}"),
        *(SURROGATE, f"Bearer {token}", f"{token}.{signature}", token[:-4]),
        *(key_of(valid.signer).seal(*x) for each in odd for x in ((each, claims), (header, each))),
    )
    return [
        *(
            holds("malformed", _is_well_formed, ({f"claims.{name}": x} for x in values))
            for name, values in wrong.items()
        ),
        holds("malformed", lambda s: s.text is None or not s.signer, ({"text": x} for x in texts)),
    ]


def _times(now: int) -> list[Relation]:
    def is_met(scene: Scene) -> bool:
        start, end = scene.claims.get("nbf", 0), scene.claims.get("exp")
        return not _is_well_formed(scene) or start <= scene.now < end

    starts = [{"claims.nbf": x} for x in (now, now + 1, now - 1, 0, now + 300, now + 2**32)]
    starts += [{"claims.nbf": now, "now": now - 1}, {"claims.exp": -now}]
    starts += [{"claims.nbf": 1000 * now}, {"claims.exp": 1000 * now}]
    # The valid scene is long after today, and this one long before, so the real clock is no use.
    starts += [{"now": 10**9, "claims.iat": 10**9, "claims.exp": 10**9 + x} for x in (600, 0)]
    # RFC 9068 requires `iat`, so every valid token has one that is neither zero nor in the future.
    expiry = before("time", "now", "claims.exp").where({"claims.iat": -1})
    return [replace(expiry, is_met=is_met), holds("time", is_met, starts)]


def _is_worth_trying(case: Case) -> bool:
    if not all(vars(case.scene.settings).values()):
        return False  # No server has an empty URL.
    if not case.parts:
        return True
    # Two faults have the same answer as one. A malformed token is paired only with `honest`.
    return not case.broken[1:] and (case.key != "malformed" or case.parts[0].key == "honest")


@once_per_seed
def verify() -> list[Case]:
    dice = Dice("tokens")
    spec = verify_spec(World(fresh_cast(dice), dice.randrange(3 * 10**9, 3 * 10**9 + 10**6)))
    valid, many = spec.valid, " ".join(f"s{n}" for n in range(HUGE))
    scopes = (ABSENT, "", f"{WRITE} {READ}", f"{READ},{WRITE}", READ.upper(), "a+b %20 *", many)
    headers = {"header.jku": valid.settings.issuer, "header.jwk": key_of(STRANGER).jwk}
    foreign = _foreign_claims(valid)
    unusual: list[Changes] = [
        {"claims.sub": valid.claims["client_id"]},
        {**foreign, **headers, "claims.aud": ["other", valid.settings.resource]},
        {"claims.sub": " ", "claims.client_id": " "},
        {"claims.groups": [many] * 13, "claims.email": None, "header.x5t": "x"},
    ]
    cases = derive(
        spec,
        *_signatures(valid),
        _type(),
        *_party("issuer", "claims.iss", "settings.issuer", valid),
        *_party("audience", "claims.aud", "settings.resource", valid),
        *_times(valid.now),
        *_forms(valid),
        harmless("honest", [foreign, headers], paired=2),
        replace(free("honest", "claims.scope", *scopes), paired=0),
        harmless("honest", [{**foreign, "claims.scope": ABSENT}], paired=0),
        *(replace(free("honest", f"claims.{x}"), paired=0) for x in ("sub", "client_id")),
    )
    cases = [x if x.broken else replace(x, key="honest") for x in cases if _is_worth_trying(x)]
    # Refusing these costs one point, and not the whole criterion as it would under `honest`.
    return [*(spec.allowed("malformed", changes) for changes in unusual), *cases]
