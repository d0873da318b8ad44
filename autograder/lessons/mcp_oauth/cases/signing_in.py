"""Describes which sign-in gets a code, and which code gets a token.

Every allowed case is valid under the RFCs too, so an answer may check the form of a URI or of a
PKCE value.
"""

import itertools
from collections.abc import Iterator

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import SEAMS, derive
from autograder.lessons.literals import Literals
from autograder.lessons.mcp_oauth.cases.cast import is_scope
from autograder.lessons.relations import before, holds, one_of
from autograder.lessons.spellings import subsets
from autograder.lessons.variants import (
    GRAND_NAMES,
    MANY,
    loopbacks,
    near_misses,
    positions,
    tidied_alike,
    unlike,
    very_long,
)
from course.checking.specs import Case, Changes, Scene
from course.mcp_oauth.records import READ, WRITE, Consent, pkce_challenge
from course.mcp_oauth.sign_in.checks import AUTHORIZE, MAY_REDEEM


def _uris(host: str) -> Iterator[tuple[str, str]]:
    """Yields a registered URI, and a different URI that a loose check takes for it."""
    site, evil = f"https://{host}.example", "https://evil.example"
    uri = f"{site}/callback"
    others = [
        *(*tidied_alike(uri), f"{uri}?next={evil}", f"{uri}?", uri.replace("back", "%62ack")),
        *(uri.replace("https://", x) for x in ("HTTPS://", "https://x.")),
        *(uri.replace(".", "-"), uri.replace("callback", "CALLBACK"), site, f"{site}/other"),
        *(f"{evil}/callback", f"{evil}/?{uri}", *unlike(uri)),
    ]
    yield from ((uri, other) for other in others)
    yield from ((site, f"{site}{end}") for end in (".evil.example", "@evil.example"))
    queries = [("a=1", x) for x in ("a=2", "a=2&a=1", "a=1&a=2", "a=1&b=")]
    queries += [("a=1&b=2", "b=2&a=1"), ("a=b+c", "a=b c"), ("a=b+c", "a=b%20c")]
    yield from ((f"{uri}?{a}", f"{uri}?{b}") for a, b in queries)
    yield from ((f"{site}/*", uri), (uri.replace("//", "//*."), f"https://x.{uri[8:]}"))
    yield from loopbacks(uri)
    first, second = very_long(host)
    yield f"{uri}/{first[-600:]}", f"{uri}/{second[-600:]}"


def _honest_uris(host: str) -> list[str]:
    """Returns URIs that RFC 8252 allows, and that code which tidies or filters URIs refuses."""
    web = f"https://{host}.example:8443/Call%20Back/?b=1&a=2"
    return [web, "http://127.0.0.1:8000/back", f"example.{host}:/back"]


def _names(name: str) -> list[tuple[str, str]]:
    """Returns pairs of different names. A signed-in user and a registered client have a name."""
    pairs = [*near_misses(name), very_long(name), *((name, x) for x in GRAND_NAMES[:2])]
    return [(own, given) for own, given in pairs if given]


def _is_registered(scene: Scene) -> bool:
    return scene.request.redirect_uri in scene.clients.get(scene.request.client, ())


def _is_approved(scene: Scene) -> bool:
    own = (x for x in scene.consents if (x.user, x.client) == (scene.user, scene.request.client))
    return any(scene.request.scopes <= consent.scopes for consent in own)


def _consents(valid: Scene) -> Iterator[Changes]:
    [own], user, client = valid.consents, valid.user, valid.request.client
    both, uris = frozenset({READ, WRITE}), valid.clients[client]
    yield from ({"consents": []}, {"consents.0.scopes": both}, {"request.scopes": both})
    yield {"consents.0.scopes": both, "request.scopes": both}
    yield from ({"consents.0.scopes": frozenset(x)} for x in ([], [WRITE], ["*"], ["admin"]))
    for consents in ([], [own], [Consent(user, client, frozenset())]):
        yield {"consents": consents, "request.scopes": frozenset()}
    # Each part of the consent is there, but no one consent has all the parts.
    mixed = [Consent(user, "other", both), Consent("other", client, both)]
    yield from ({"consents": mixed}, {"consents": [*mixed, own], "request.scopes": both})
    crowd = [Consent(f"user{n}", client, both) for n in range(MANY)]
    yield from ({"consents": [*crowd[:n], own, *crowd[n:]]} for n in (*positions(crowd), MANY))
    for a, b in _names(user):
        yield {"consents.0.user": a, "user": b}
    for a, b in _names(client):
        yield {"consents.0.client": a, "request.client": b, "clients": {a: uris, b: uris}}
    for a, b in _names(READ):
        yield {"consents.0.scopes": frozenset({a}), "request.scopes": frozenset({b})}
    for seam in SEAMS:
        glued, other = Consent(f"{user}{seam}x", client, both), f"x{seam}{client}"
        yield {"consents": [glued], "request.client": other, "clients": {other: uris}}


def _small_worlds(valid: Scene, dice: Dice) -> Iterator[Changes]:
    """Each set of scopes is asked for after each approval, among other clients and approvals."""
    users, clients = (valid.user, "someone"), (valid.request.client, "other")
    uris = [f"{valid.request.redirect_uri}{end}" for end in ("", "/2", "/3")]
    sets = [frozenset(x) for x in subsets((READ, WRITE, "mail:send"))]
    own, *others = itertools.product(users, clients)
    for approved, asked, is_sound in itertools.product((None, *sets), sets, (True, False)):
        consents = [Consent(*x, dice.choice(sets)) for x in dice.sample(others, dice.randrange(4))]
        consents += [] if approved is None else [Consent(*own, approved)]
        registered = {x: dice.sample(uris, dice.choice((1, 2))) for x in dice.sample(clients, 2)}
        changes = {"clients": registered, "consents": dice.sample(consents, len(consents))}
        faults: list[Changes] = [
            {"request.code_challenge": ""},
            {"request.code_challenge_method": "plain"},
        ]
        faults += [{"request.redirect_uri": x} for x in uris if x not in registered[own[1]]]
        request = {"request.scopes": asked, "request.redirect_uri": dice.choice(registered[own[1]])}
        yield {**changes, **request, **({} if is_sound else dice.choice(faults))}


@once_per_seed
def authorize() -> list[Case]:
    dice = Dice("sign-ins")
    user, client, host = dice.word(), dice.word(), dice.word()
    uri, evil = f"https://{host}.example/callback", "https://evil.example/callback"
    many, own = [f"{uri}/{n}" for n in range(MANY)], f"clients.{client}"
    redirects: list[Changes] = [{"request.redirect_uri": evil}, {own: [*many, uri]}]
    redirects += [{own: [uri, *many]}, {own: many}, {own: []}, {"clients": {}}]
    redirects += [{own: [evil], "request.redirect_uri": evil}]
    redirects += [{own: [a], "request.redirect_uri": b} for a, b in _uris(host)]
    redirects += [{"request.client": x, "consents.0.client": x} for x in unlike(client)]
    spec = AUTHORIZE.on(
        {
            "request.client": client,
            "request.redirect_uri": uri,
            "user": user,
            "clients": {client: [uri], "other": [evil]},
            "consents": [Consent(user, client, frozenset({READ}))],
        }
    )
    sets = [frozenset(x) for x in ([], [READ, WRITE])]
    parties = ((user, client), (user, "other"), (client, user))
    contexts: list[list[Changes]] = [
        [{"request.client": x} for x in ("other", user, uri)],
        [{"request.redirect_uri": evil}],
        [{own: [x], "clients.other": [x], "request.redirect_uri": x} for x in _honest_uris(host)],
        [{"request.code_challenge": "", "request.code_challenge_method": x} for x in ("", "S256")],
        [{"request.scopes": x} for x in sets],
        [{"consents": [Consent(*who, x)]} for who in parties for x in sets],
    ]
    challenges = ({"request.code_challenge": x} for x in ("", pkce_challenge(host)))
    return derive(
        spec,
        holds("redirect", _is_registered, redirects),
        holds("pkce", lambda scene: scene.request.code_challenge, challenges),
        one_of("pkce", "request.code_challenge_method", "S256", others=("plain", "none")),
        holds("consent", _is_approved, [*_consents(spec.valid), *_small_worlds(spec.valid, dice)]),
        contexts=contexts,
    )


def tailored_consents(literals: Literals) -> Iterator[Case]:
    """No word of the learner's code names a scope, a client or a user that needs no consent."""
    spec, scopes = authorize()[0].spec, [READ, *filter(is_scope, literals.words)]
    for approved, asked in itertools.permutations(scopes, 2):
        both = {"consents.0.scopes": {approved}, "request.scopes": {approved, asked}}
        yield spec.refused("consent", {path: frozenset(x) for path, x in both.items()})
    for name in literals.texts("name"):
        clients = {name: [spec.valid.request.redirect_uri]}
        yield spec.refused("consent", {"user": name, "request.client": name, "clients": clients})


def _has_the_verifier(scene: Scene) -> bool:
    return bool(pkce_challenge(scene.request.code_verifier) == scene.code.code_challenge)


def _is_bound(scene: Scene) -> bool:
    code, request = scene.code, scene.request
    return (code.client, code.redirect_uri) == (request.client, request.redirect_uri)


@once_per_seed
def may_redeem() -> list[Case]:
    dice = Dice("codes")
    client, host, verifier = dice.word(), dice.word(), (dice.word() * 43)[:43]
    uri, challenge = f"https://{host}.example/callback", pkce_challenge(verifier)
    longest = (f"{verifier.upper()}-._~" * 3)[:128]
    proofs: list[Changes] = [
        {"request.code_verifier": x} for x in ("", challenge, *unlike(verifier))
    ]
    # The last of these has the same bytes as the challenge, once it is decoded.
    alike = (verifier, f"{challenge}=", challenge[:-1] + chr(ord(challenge[-1]) + 1))
    proofs += [{"code.code_challenge": x} for x in (*alike, *unlike(challenge))]
    proofs += [{"code.code_challenge": "", "request.code_verifier": ""}]
    proofs += [{"code.code_challenge": pkce_challenge(longest), "request.code_verifier": longest}]
    bound: list[Changes] = [{"code.client": a, "request.client": b} for a, b in _names(client)]
    bound += [{"code.redirect_uri": a, "request.redirect_uri": b} for a, b in _uris(host)]
    bound += [{"request.client": ""}, {"code.redirect_uri": ""}]
    bound += [{"code.redirect_uri": x, "request.redirect_uri": x} for x in _honest_uris(host)]
    bound += [{"code.client": "ab", "request.client": "a", "request.redirect_uri": f"b{uri}"}]
    parts = {"client": client, "redirect_uri": uri}
    valid = {f"{whole}.{x}": value for whole in ("code", "request") for x, value in parts.items()}
    valid |= {"code.code_challenge": challenge, "request.code_verifier": verifier}
    expiry = MAY_REDEEM.valid.code.expires_at
    options: dict[str, tuple[object, ...]] = {
        "request.client": (client, "other"),
        "request.redirect_uri": (uri, f"{uri}/2"),
        "request.code_verifier": (verifier, challenge, longest),
        "code.used": (False, True),
        "now": (MAY_REDEEM.valid.now, expiry - 1, expiry),
    }
    bound += [dict(zip(options, x, strict=True)) for x in itertools.product(*options.values())]
    return derive(
        MAY_REDEEM.on(valid),
        holds("verifier", _has_the_verifier, proofs),
        holds("bound", _is_bound, bound),
        holds("fresh", lambda scene: not scene.code.used, [{"code.used": True}]),
        before("fresh", "now", "code.expires_at"),
    )
