"""Describes a valid token under each shipped profile, and under one that nobody has seen.

The first edition states none of this, so its test cell does not run these cases.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.mcp_oauth.cases.cast import fresh_cast
from autograder.lessons.relations import Relation, holds
from autograder.lessons.variants import near_misses, unlike, very_long
from course.checking.cases import shown
from course.checking.specs import ABSENT, Case, Changes, Scene, Spec
from course.mcp_oauth.checks.tokens import STRANGER, profile_spec, verify_spec
from course.mcp_oauth.profiles import ACCESS_TYPES, MAX_LEEWAY, PROFILES, Profile
from course.mcp_oauth.records import READ, WRITE
from course.mcp_oauth.world.story import World


def _fits_profile(scene: Scene) -> bool:
    profile = scene.settings.profile
    names = [scene.claims.get(x) for x in (profile.user_claim, profile.client_claim)]
    is_allowed = (
        scene.header["alg"] in profile.algorithms and scene.header.get("typ") in profile.types
    )
    return is_allowed and all(name and type(name) is str for name in names)


def _has_required(scene: Scene) -> bool:
    required = scene.settings.profile.required_claims.items()
    return all(x in scene.claims and value in (None, scene.claims[x]) for x, value in required)


def _is_in_time(scene: Scene) -> bool:
    leeway = scene.settings.profile.leeway
    return bool(scene.claims.get("nbf", 0) - leeway <= scene.now < scene.claims["exp"] + leeway)


def _forms(profile: Profile) -> Iterator[Changes]:
    for alg in ("RS256", "PS256", "ES256", "EdDSA"):
        yield from ({"header.alg": alg, "key_alg": alg, "jwk_has_alg": x} for x in (True, False))
    yield {"header.alg": "RS512", "key_alg": "RS512", "settings.profile.algorithms": ("RS512",)}
    yield {"header.typ": f"application/{profile.types[0]}"}
    yield from ({"header.typ": x} for x in (*profile.types, *ACCESS_TYPES, "JWT", "id+jwt", ABSENT))
    yield from ({"settings.profile.algorithms": ("ES512",)}, {"settings.profile.types": ()})
    yield from ({f"settings.profile.{x}_claim": "jti"} for x in ("user", "client"))
    # Each usual claim has another value, which the verifier must not fall back on.
    usual = {"sub": "x", "client_id": "x", "azp": "x", "scope": WRITE, "scp": WRITE}
    names = profile.user_claim, profile.client_claim, profile.scope_claim
    decoys = {f"claims.{name}": value for name, value in usual.items() if name not in names}
    yield decoys
    yield dict.fromkeys(decoys, ABSENT)
    yield from ({**decoys, f"claims.{name}": x} for name in names[:2] for x in (ABSENT, "", 7))
    for scopes in ([READ, WRITE], [f"x {WRITE}"], [], "", f"{WRITE} {READ}", ABSENT):
        yield {**decoys, f"claims.{profile.scope_claim}": scopes}


def _required(profile: Profile) -> Iterator[Changes]:
    yield {"settings.profile.required_claims.absent": None}
    yield {"settings.profile.required_claims.nbf": None}
    for sent in (READ, f"{READ} {WRITE}"):
        scope = profile.scope_claim
        yield {f"settings.profile.required_claims.{scope}": READ, f"claims.{scope}": sent}
    for empty in ("", 0, False, list[str]()):
        yield {"settings.profile.required_claims.empty": None, "claims.empty": empty}
    for name, value in profile.required_claims.items():
        others = ("ID", *unlike(value), [value], None) if value else ("other",)
        yield from ({f"claims.{name}": other} for other in (ABSENT, *others))


def _relations(valid: Scene) -> list[Relation]:
    profile, now = valid.settings.profile, valid.now
    times = [
        {"settings.profile.leeway": leeway, **change}
        for leeway in (profile.leeway, 0 if profile.leeway > 60 else MAX_LEEWAY)
        for step in (0, 1)
        for change in ({"claims.nbf": now + leeway + step}, {"claims.exp": now - leeway + step})
    ]
    return [
        holds("profile", _fits_profile, _forms(profile)),
        holds("required", _has_required, _required(profile)),
        holds("leeway", _is_in_time, times),
        holds("signature", lambda scene: scene.signer != STRANGER, [{"signer": STRANGER}]),
        holds("issuer", lambda s: s.claims["iss"] == s.settings.issuer, [{"claims.iss": "x"}]),
        holds("audience", lambda s: s.claims["aud"] == s.settings.resource, [{"claims.aud": "x"}]),
    ]


def _mixed(world: World, profile: Profile, dice: Dice) -> Iterator[Case]:
    """Yields tokens that are unusual in many harmless ways at once. Half have one fault too."""
    spec, now, settings = profile_spec(world, profile), world.now, world.settings
    scope, required = profile.scope_claim, [*profile.required_claims.items()]
    url = settings.resource
    for n in range(48):
        leeway = dice.choice((0, profile.leeway, profile.leeway))
        options: dict[str, Sequence[object]] = {
            "settings.profile.required_claims": [dict(dice.sample(required, len(required)))],
            "header.typ": profile.types,
            "jwk_has_alg": (True, False),
            "claims.aud": (url, [url], [url, "x"], ["x", url]),
            "claims.nbf": (ABSENT, now - 600, now + leeway),
            "claims.exp": (now + 600, now - leeway + 1),
            f"claims.{scope}": ("", f"{READ} x", [], [f"x {WRITE}"], [READ, f"x {WRITE}"]),
            **{f"claims.{x}": (ABSENT, "x") for x in ("client_id", "scope")},
            "claims.sub": (spec.valid.claims["sub"], "x"),
        }
        faults: list[tuple[str, Changes]] = [
            ("leeway", {"claims.nbf": now + leeway + 1}),
            ("leeway", {"claims.exp": now - leeway}),
            ("required", {f"claims.{dice.choice(required)[0]}": ABSENT}),
            ("required", {f"claims.{required[-1][0]}": "ID"}),
            ("profile", {f"claims.{dice.choice((profile.user_claim, profile.client_claim))}": ""}),
            ("profile", {"header.typ": "JWT"}),
            ("audience", {"claims.aud": ["x", settings.api]}),
            ("issuer", {"claims.iss": settings.api}),
        ]
        changes = {path: dice.choice(values) for path, values in options.items()}
        changes["settings.profile.leeway"] = leeway
        if n % 2:
            rule, fault = faults[n // 2 % len(faults)]
            yield spec.refused(rule, {**changes, **fault})
        else:
            yield spec.allowed("profile", changes)


def _other_names(spec: Spec, text: str) -> Iterator[Case]:
    """Yields tokens in which a required claim has nearly the right name, or the right value."""
    profile = spec.valid.settings.profile
    for own, given in (*near_misses(text), very_long(text)):
        claims = {name: value for name, value in spec.valid.claims.items() if name != own}
        pairs: list[tuple[Changes, Changes]] = [({"x": own}, {"x": given})]
        if text in (own, given) or len(own) > 255:
            pairs.append(({own or "x": None}, {given: "x"}))
        for required, sent in pairs:
            changes = {
                "settings.profile.required_claims": {profile.scope_claim: None, **required},
                "claims": {**claims, **sent},
            }
            note = (
                f"`required_claims` has only `{profile.scope_claim}` and {shown(required)}. "
                f"In place of that last claim, the token has {shown(sent)}."
            )
            yield spec.refused("required", changes, note)


def _replaced_keys(spec: Spec) -> Iterator[Case]:
    """Yields a token for each kind of key, and again after another key has taken its `kid`."""
    for alg in ("RS256", "ES256"):
        signed = {"header.alg": alg, "key_alg": alg}
        yield spec.allowed("signature", signed)
        yield spec.refused(
            "signature", signed | {f"published.{spec.valid.header['kid']}": STRANGER}
        )


def _wrong_types(world: World) -> Iterator[Case]:
    spec, now = verify_spec(world), world.now
    wrong: dict[str, tuple[object, ...]] = {
        "nbf": (None, "", False, True, [], str(now)),
        "exp": (str(now + 9),),
        "scope": (None, 0, False, {}),
    }
    for name, values in wrong.items():
        yield from (spec.refused("exact", {f"claims.{name}": value}) for value in values)
    yield spec.refused("exact", {"claims.exp": True, "now": 0})
    yield spec.refused("time", {"claims.nbf": now + 0.4})
    yield spec.refused("time", {"claims.exp": now - 0.4})


@once_per_seed
def verify() -> list[Case]:
    dice = Dice("profiles")
    world = World(fresh_cast(dice), dice.randrange(3 * 10**9, 3 * 10**9 + 10**6))
    user, client, scope, kind = (f"{dice.word()}_{n}" for n in range(4))
    required = {scope: None, **{f"{kind}{n}": None for n in range(4)}, kind: dice.word()}
    types = tuple(f"{dice.word()}+jwt" for _ in range(6))
    unseen = Profile(
        ("EdDSA", "ES256"), types, required, user, client, scope, dice.randrange(61, 200)
    )
    renamed = Profile(("ES256", "PS256"), user_claim=user, client_claim=client, scope_claim=scope)
    cases = list[Case]()
    for profile in (unseen, renamed, *(PROFILES[x] for x in ("keycloak", "entra"))):
        spec = profile_spec(world, profile)
        derived = derive(spec, *_relations(spec.valid), two_faults=False)
        cases += derived if profile is unseen else [x for x in derived if not x.parts]
    urls = {f"{x}_claim": f"https://{user}.example/{x}.Id" for x in ("user", "client", "scope")}
    cases.append(profile_spec(world, replace(renamed, **urls)).allowed("profile"))  # type: ignore[arg-type]
    cases += _mixed(world, unseen, dice)
    cases += _replaced_keys(profile_spec(world, PROFILES["rfc9068"]))
    return [*cases, *_other_names(profile_spec(world, unseen), kind), *_wrong_types(world)]
