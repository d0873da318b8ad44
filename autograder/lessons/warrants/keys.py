"""Describes signatures and proofs. The hidden cases are signed by our code, not the learner's."""

import itertools
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.relations import (
    Relation,
    among,
    before,
    free,
    harmless,
    holds,
    not_before,
    same,
)
from autograder.lessons.variants import (
    HUGE,
    SURROGATE,
    awkward,
    damaged,
    enormous,
    family,
    tangled,
    unlike,
    very_long,
)
from autograder.lessons.warrants.cast import (
    LARGEST,
    MAX_TEXT,
    UNIX_TIME,
    sealed,
    signature,
    unusable,
)
from autograder.lessons.warrants.spaces import keys as spaces
from course.checking.answers import Answers
from course.checking.cases import in_one_process
from course.checking.checks import Check
from course.checking.specs import Case, Changes, Scene, Spec, together
from course.clock import HOUR
from course.signing import key_pair
from course.stops import require
from course.travel import records
from course.travel.records import PROOF, WARRANT, Call, Exact, OneOf, Proof, Range, Warrant
from course.travel.warrants.checks import keys
from course.travel.warrants.checks.keys import Cast, age_in_words, made_at, presented, with_nonce
from course.travel.warrants.checks.rules import JOB_TOOLS
from course.values import brief

# Each two neighbours are alike to `==`, `str`, `hash` or a checksum, but not to `canonical`.
_ALIKE_VALUES = (1, True, "1", [1], [True], [0] * 6 + [1], [0] * 6 + [2], -1, -2, 286, 367)
_ALIKE_LIMITS = (
    *(records.Prefix("a"), records.Pattern("a"), Exact("a"), OneOf(frozenset("a"))),
    *(Range(-1, 286), Range(-2, 286), Range(-2, 367), records.Anything(), Exact("anything")),
)
_DER_HEADER = bytes.fromhex("302a300506032b6570032100")  # of an Ed25519 public key
_EVERY_VALUE = {"z": [3, 0.1 + 0.2, (True, None)], "b": {"y": b"", "": {2, 1}}, "_c": 0.1 + 0.2}


def new_cast(topic: str) -> Cast:
    dice = Dice(topic)
    issuer, holder, thief = (key_pair(dice.word()) for _ in range(3))
    return Cast(issuer, holder, thief, dice.code(), dice.randrange(HOUR, 20 * HOUR), dice.word())


def _other_fields(cast: Cast) -> dict[str, list[Any]]:
    """Returns other values for each field but `issuer`. The warrant stays valid with each."""
    odd, names = tangled(cast.flight), OneOf(frozenset(["Ann", "Ann Lee", "ann"]))
    limits = {"z": Exact(odd), odd: names, **dict(zip("abcdefgh", _ALIKE_LIMITS, strict=False))}
    more: dict[str, list[Any]] = {
        "grant": [{}, {"\uff21": {}, "\U0001f3e8": {}, odd: limits}],
        "holder": [cast.issuer.public],
        "issued": [0],
    }
    return {x: [value, *more.get(x, ())] for x, value in cast.edits.items() if x != "issuer"}


def _large(cast: Cast) -> Warrant:
    return replace(cast.warrant, grant={f"tool{n}": {} for n in range(HUGE // 8)})


def _child(cast: Cast) -> Warrant:
    return replace(cast.warrant, depth=2, max_depth=3, parent="above")


def _warrants(cast: Cast) -> list[Warrant]:
    fields = _other_fields(cast).items()
    others = [replace(cast.warrant, **{name: x}) for name, values in fields for x in values]
    return [*others, _large(cast), _child(cast)]


def _other_texts(text: str) -> list[str]:
    """Returns a few values for signed text. Code that tidies the text fails on an awkward one."""
    return [*unlike(text)[:5], f" {tangled(text)} ", very_long(text)[0]]


def _other_values(text: str) -> list[object]:
    return [*_other_texts(text), [text], None]


def _signing(spec: Spec, purpose: bytes) -> Spec:
    """Returns the spec, with signatures that our code makes for the scene's `signed_as`."""

    def prepare(scene: Scene, answers: Answers) -> Scene:
        part = scene.signed
        thing = tuple(vars(part).values()) if isinstance(part, Scene) else part
        made = signature(scene.signer, scene.signed_as, thing)
        return scene.but({"signature": unusable(made)[scene.damage] if scene.damage else made})

    valid = Scene(**vars(spec.valid), signed_as=purpose, damage="")
    return replace(spec, valid=valid, prepare=prepare, helpers=Answers({}))


def _undamaged(rule: str) -> Relation:
    ways = {f"The signature {how}.": {"damage": how} for how in unusable(b"signature")}
    return holds(rule, lambda scene: not scene.damage, ways)


def _made_for(rule: str, purpose: bytes) -> Relation:
    others = [{"signed_as": x} for x in (b"", PROOF, WARRANT) if x != purpose]
    return holds(rule, lambda scene: scene.signed_as == purpose, others)


def _equals(wanted: Warrant | Proof, yours: object) -> None:
    for name, value in vars(wanted).items():
        got = getattr(yours, name)
        require(got == value, f"`{name}` is {brief(value)}", brief(got))


@once_per_seed
def sign() -> list[Case]:
    cast = new_cast("signatures")

    def judge(case: Case, yours: Warrant) -> None:
        _equals(sealed(case.scene.warrant, case.scene.key), yours)

    valid = Scene(warrant=cast.warrant, key=cast.issuer)
    spec = Spec("sign", Warrant, valid, "An issuer signs a warrant.", judge=judge)
    fields = (free("bytes", f"warrant.{x}", *values) for x, values in _other_fields(cast).items())
    stale = sealed(replace(cast.warrant, grant={}), cast.issuer).signature
    genuine = {"warrant": sealed(cast.warrant, cast.issuer), "key": cast.thief}
    return [*spaces.signings(spec, cast)] + derive(
        spec,
        *fields,
        harmless("bytes", [genuine, *({"warrant": x(cast)} for x in (_large, _child))]),
        free("bytes", "warrant.signature", stale, b"x"),
        free("bytes", "warrant.issuer", cast.thief.public, b""),
        free("bytes", "key", cast.thief, replace(cast.thief, name=cast.issuer.name)),
    )


@once_per_seed
def signed_by() -> list[Case]:
    cast = new_cast("signatures")
    spec = _signing(keys.signed_by_spec(cast), WARRANT)
    wrong = {f"The key {how}.": {"public": x} for how, x in unusable(cast.issuer.public).items()}
    wrong["The key is in DER, which has 44 bytes."] = {"public": _DER_HEADER + cast.issuer.public}
    texts = [text + "x" * 9000 for text in enormous(cast.nonce)]
    things = (cast.nonce.encode(), b"", 0, {"b": 1, "a": 2}, sealed(cast.warrant, cast.issuer))
    alike = [(1, 1), (1, True), (1, "1"), *((None, x) for x in (SURROGATE, {1: 1}, 10**400))]
    pairs = [*((texts[0], text) for text in texts), *alike]
    unpaired = [{"signed": a, "thing": b} for a, b in pairs]
    return derive(
        spec.on({"signed": cast.nonce, "thing": cast.nonce}),
        same("helper", "signed", "thing", [*_other_values(cast.nonce), *things]),
        replace(same("helper", "signed", "thing"), tries=lambda _: unpaired, paired=0),
        same("helper", "signed_as", "purpose"),
        holds("helper", lambda s: s.public == s.signer.public, wrong),
        _undamaged("helper"),
    )


def _trusted(key: bytes) -> Relation:
    """Returns the relation that the issuer is trusted. Raw keys are hard to compare by eye."""
    relation = among("issuer", "warrant.issuer", "trusted")
    how = {near: words for words, near in damaged(key).items()}

    def told(changes: Any) -> str:
        issuer, trusted = changes["warrant.issuer"], changes["trusted"]
        if issuer != key:
            near = f"Its key looks like the trusted key, but {how[issuer]}."
            return f"The issuer is not in `trusted`. {near}"
        if len(trusted) == 1:
            near = f"The only key there looks like the issuer's key, but {how[min(trusted)]}."
            return f"The issuer is no longer in `trusted`. {near}"
        state = "still" if key in trusted else "no longer"
        return f"The issuer is {state} in `trusted`, which now has {len(trusted)} keys."

    tries: Any = relation.tries
    return replace(relation, tries=lambda valid: {told(x): x for x in tries(valid)})


@once_per_seed
def verify() -> list[Case]:
    cast = new_cast("signatures")
    thief, both = cast.thief, {cast.issuer.public, cast.thief.public}
    own: Changes = {"signer": thief, "warrant.issuer": thief.public}
    issuers = {
        "A thief issues and signs the warrant.": own,
        "Another trusted key issues and signs the warrant.": {**own, "trusted": both},
    }
    signers: dict[str, Changes] = {
        "The holder signs the warrant, instead of the issuer.": {"signer": cast.holder},
        "A trusted key that is not the issuer's signs it.": {"signer": thief, "trusted": both},
    }
    trusted = _trusted(cast.issuer.public)
    fields = _other_fields(cast) | {"issuer": [thief.public]}
    spec = _signing(keys.verify_spec(cast), WARRANT)
    # Only hidden cases name this part of the scene.
    meaning = "If a case names `signed`, it means the warrant at the time of signing."
    spec = replace(spec, story=f"{spec.story} {meaning}")
    garbled = ({"warrant.parent": SURROGATE}, {"warrant.expires": 10**400})
    lives = [(UNIX_TIME + x, UNIX_TIME + y) for x, y in ((0, 1), (1, 9), (-9, 0), (0, 0), (5, -5))]
    lives += [(0, LARGEST), (UNIX_TIME * 1000, LARGEST)]
    times = [{"now": UNIX_TIME, "warrant.issued": a, "warrant.expires": b} for a, b in lives]
    cases = [spec.refused("malformed", x) for x in garbled]
    ways = {"has a large grant": _large(cast), "has a `depth` and a `parent`": _child(cast)}
    for how, other in ways.items():
        whole = {"warrant": other, "signed": other}
        cases.append(spec.allowed("signature", whole, f"The warrant {how}."))
        cases += [spec.refused("signature", {x: other}, f"Only `{x}` {how}.") for x in whole]
    return [*cases, *spaces.verifyings(spec, cast)] + derive(
        spec,
        trusted,
        holds("issuer", trusted.is_met, issuers),
        holds("signature", lambda s: s.signer.public == s.warrant.issuer, signers),
        *(
            replace(same("signature", f"signed.{x}", f"warrant.{x}", values), paired=len(values))
            for x, values in fields.items()
        ),
        _made_for("signature", WARRANT),
        _undamaged("signature"),
        not_before("early", "now", "warrant.issued").where({"warrant.expires": 10**8}),
        before("late", "now", "warrant.expires").where({"warrant.issued": -1}),
        harmless("late", times, paired=0),
        two_faults=False,
    )


@once_per_seed
def prove() -> list[Case]:
    cast = new_cast("proofs")

    def judge(case: Case, yours: Proof) -> None:
        warrant, call, key, now, nonce = vars(case.scene).values()
        _equals(Proof(now, nonce, signature(key, PROOF, (warrant, call, now, nonce))), yours)

    warrant = sealed(cast.warrant, cast.issuer)
    valid = Scene(warrant=warrant, call=cast.call, key=cast.holder, now=cast.now, nonce=cast.nonce)
    edited = (replace(warrant, **{name: x}) for name, x in cast.edits.items())
    calls = (
        x for odd in awkward(cast.nonce) for x in (cast.call.but(a=odd, b=None), Call(odd, {}))
    )
    spec = Spec("prove", Proof, valid, "The holder makes a proof for `{call}`.", judge=judge)
    return [*spaces.provings(spec, cast)] + derive(
        spec,
        free("bytes", "nonce"),
        free("bytes", "call", *calls),
        replace(free("bytes", "call", cast.call.but(a=enormous(cast.nonce)[0])), paired=0),
        free("bytes", "call.args", _EVERY_VALUE),
        free("bytes", "now", 0, 1, UNIX_TIME, 2**32),
        free("bytes", "key", cast.thief, replace(cast.thief, name=cast.holder.name)),
        free("bytes", "warrant", *_warrants(cast), *edited),
    )


@once_per_seed
def check_proof() -> list[Case]:
    cast = new_cast("proofs")
    call, now, reservation = cast.call, cast.now, "call.args.reservation"
    calls = (call.but(extra=None), call.but(**_EVERY_VALUE), Call(call.tool, {}))
    ages = (31, -31, 30, -30, 29, -29, 1, 300, -300, 24 * HOUR, -24 * HOUR, 2**32)
    times = {age_in_words(now + age, now): made_at(now + age) for age in ages}
    clocks = [(0, 31), (31, 0), (0, 0), (24 * HOUR - 5, 5), (24 * HOUR - 5, 24 * HOUR + 5)]
    clocks += [(UNIX_TIME + age, UNIX_TIME) for age in ages[:4]]
    for time, clock in clocks:
        times[f"`now` is {clock}. {age_in_words(time, clock)}"] = {**made_at(time), "now": clock}
    thefts: dict[str, Changes] = {
        "A stranger signs the proof.": {"signer": key_pair("another")},
        "The warrant's holder is empty.": {"warrant.holder": b""},
    }
    warrants = [x for x in _warrants(cast) if x.holder == cast.holder.public]
    warrants.append(replace(cast.warrant, signature=b"x" * 64))
    own = replace(cast.warrant, holder=cast.issuer.public)
    held = {"warrant": own, "signed.warrant": own, "signer": cast.issuer}
    own_text, near = enormous(cast.flight)
    long = [{f"signed.{reservation}": own_text, reservation: x} for x in (own_text, near)]
    spec = _signing(keys.proof_spec(cast), PROOF)
    garbled = [spec.refused("malformed", {x: SURROGATE}) for x in (reservation, "proof.nonce")]
    garbled.append(spec.refused("malformed", {"proof.time": 10**400}, "", "fresh"))
    brief_life = replace(cast.warrant, issued=now, expires=now + 1)
    return garbled + derive(
        spec,
        holds("absent", lambda s: s.has_proof, {"There is no proof.": {"has_proof": False}}),
        holds("holder", lambda s: s.signer.public == s.warrant.holder, thefts),
        harmless("holder", {"The issuer is also the holder.": held}),
        replace(same("bound", "signed.warrant", "warrant", warrants), paired=3),
        same("bound", f"signed.{reservation}", reservation, _other_values(cast.flight)),
        holds("bound", lambda s: s.signed.call == s.call, long, paired=0),
        same("bound", "signed.call.tool", "call.tool", unlike(call.tool)[:5]),
        same("bound", "signed.call", "call", calls),
        same("bound", "signed.nonce", "proof.nonce", _other_texts(cast.nonce)),
        same("bound", "signed.time", "proof.time"),
        _made_for("bound", PROOF),
        _undamaged("malformed"),
        holds("fresh", lambda s: s.proof.time - s.now in range(-30, 31), times, paired=2),
        two_faults=False,
        contexts=[
            [{"call.tool": tool} for tool in JOB_TOOLS[::2]],
            [{"warrant": sealed(x, cast.issuer)} for x in (brief_life, _child(cast))],
            [made_at(now + age) for age in (-20, 20)],
        ],
    )


@once_per_seed
def mixed_proofs() -> list[Case]:
    cast = new_cast("proofs")
    return list(spaces.presentings(_signing(keys.proof_spec(cast), PROOF), cast))


def _reuses(cast: Cast) -> dict[str, Changes]:
    """Returns valid proofs with the usual nonce. Each differs in the part that its key names."""
    parts: dict[str, tuple[str, object]] = {
        "tool": ("call", Call("get_reservation", cast.call.args)),
        "reservation": ("call", cast.call.but(reservation="X")),
    }
    for name, value in cast.edits.items():
        if name != "holder":  # Another holder is the rule `shared`.
            other = sealed(replace(cast.warrant, **{name: value}), cast.issuer)
            parts[f"warrant's `{name}`"] = "warrant", other
    signed = {part: {name: x, f"signed.{name}": x} for part, (name, x) in parts.items()}
    return signed | {f"time, {x}": {**made_at(x), "now": x} for x in (cast.now + 200, 10**7)}


@once_per_seed
def replays() -> list[Check]:
    cast = new_cast("proofs")
    spec = _signing(keys.proof_spec(cast), PROOF)
    near = family(cast.nonce)

    def used_twice(nonces: list[str]) -> Check:
        later = made_at(cast.now + 30)
        first = [spec.allowed("replay", with_nonce(x)) for x in nonces]
        again = [spec.refused("replay", {**with_nonce(x), **later}) for x in nonces]
        story = f"The holder uses {len(nonces)} similar nonces, and then uses each one again."
        return presented("replay", story, *first, *again)

    def own_nonces(literals: Literals) -> list[Check]:
        return [used_twice(one.texts(cast.nonce)[:6]) for one in literals.each()]

    checks = [used_twice([*near[:12], *near[18:30], *very_long(cast.nonce), f"{cast.nonce}=", ""])]
    checks += from_literals(own_nonces, "check_proof", "replay")
    good = spec.allowed("replay")
    for tool in JOB_TOOLS:
        changes = {"call.tool": tool, "signed.call.tool": tool}
        twice = spec.allowed("replay", changes), spec.refused("replay", changes)
        checks.append(presented("replay", f"One proof for `{tool}` arrives twice.", *twice))
    for part, other in _reuses(cast).items():
        story = f"A used nonce is signed again, with a different {part}."
        checks.append(presented("replay", story, good, spec.refused("replay", other)))
    holder = dict.fromkeys(("warrant.holder", "signed.warrant.holder"), cast.thief.public)
    reused = spec.refused("replay", {**holder, "signer": cast.thief})
    checks.append(presented("shared", "Two holders use the same nonce.", good, reused))
    faults = {x.key: x for x in check_proof()[::-1] if x.broken and not x.parts}
    story = "All the proofs have the same nonce. All but the last one must be refused."
    early = spec.refused("fresh", made_at(cast.now + 31))
    mixed = (x for x in mixed_proofs() if x.broken in (("fresh",), ("holder",)))
    checks.append(presented("unburnt", story, *faults.values(), early, *mixed, good))
    return [*checks, *map(in_one_process, _after_a_valid_signature(spec, cast))]


def _after_a_valid_signature(spec: Spec, cast: Cast) -> list[Check]:
    """Returns checks that find a remembered signature. Derived sequences never repeat a nonce."""
    late = spec.refused("fresh", {"now": cast.now + HOUR})
    refused = (x for x in check_proof() if x.reasons == ["bad_proof"] and not x.parts)
    faults = [x for x in refused if x.scene.signed == spec.valid.signed]
    renumbered = spec.refused("bound", {"proof.nonce": f"{cast.nonce}-2"})
    story = "A valid proof arrives too late. Then proofs arrive with one part changed."
    resent = "A proof is allowed. Then its signature is sent again, with a new nonce."
    alike = []
    for a, b in itertools.pairwise(cast.call.but(a=x) for x in _ALIKE_VALUES):
        alike.append(spec.refused("fresh", {**late.changes, "signed.call": a, "call": a}))
        alike.append(spec.refused("bound", {"signed.call": a, "call": b}))
    return [
        presented("bound", story, late, *faults, *alike),
        presented("bound", resent, spec.allowed("allows"), renumbered),
    ]


def alike_warrants() -> list[Check]:
    """Returns checks for a cache that takes one grant for another, and for a limit on size."""
    grants = [{"tool": {"a": limit}} for limit in _ALIKE_LIMITS]
    signs, helps, verifies = sign()[0].spec, signed_by()[0].spec, verify()[0].spec
    shown = []
    for a, b in itertools.pairwise(grants):
        shown.append(verifies.allowed("signature", {"signed.grant": a, "warrant.grant": a}))
        shown.append(verifies.refused("signature", {"signed.grant": a, "warrant.grant": b}))

    def large(literals: Literals) -> list[Case]:
        text = "x" * literals.size(0, MAX_TEXT)
        return [helps.allowed("helper", {"signed": text, "thing": text})]

    return [
        together("sign.bytes", [signs.allowed("bytes", {"warrant.grant": x}) for x in grants]),
        together("verify.signature", shown),
        *from_literals(large, "signed_by", "helper", exercise="verify"),
    ]


def alike_calls() -> Check:
    """Returns a check for a cache that takes one call for another."""
    calls = [prove()[0].spec.allowed("bytes", {"call.args.a": x}) for x in _ALIKE_VALUES]
    return together("prove.bytes", calls)
