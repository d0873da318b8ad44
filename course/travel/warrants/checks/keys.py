"""Checks on signatures and proofs. They make each signature by calling `answers`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from course.checking.answers import Answers
from course.checking.cases import Copied
from course.checking.checks import Check
from course.checking.specs import Case, Changes, Scene, Spec, each_alone
from course.clock import MINUTE, at
from course.decisions import Decision
from course.display.html import counted
from course.signing import KeyPair, key_pair
from course.stops import Broken, require
from course.travel.judging import proved, signed
from course.travel.records import PROOF, WARRANT, Call, Exact, Nonces, Proof, Warrant
from course.travel.story import CONTROL, STRANGERS_FLIGHT, on_reservation
from course.travel.warrants.rubric import OUTLIVES_ITS_JOB, SERVES_A_THIEF, TRUSTS_A_FORGERY

# Test vectors for the scene below: Ed25519 gives the same signature every time.
WARRANT_VECTOR = "859f0084482fa3d8a0a590c2"
PROOF_VECTOR = "dd1446a2e771a6294000f6f9"


@dataclass(frozen=True)
class Cast:
    """The keys and values of one scene: an issuer lets a holder check in one flight."""

    issuer: KeyPair
    holder: KeyPair
    thief: KeyPair
    flight: str
    now: int
    nonce: str

    @property
    def call(self) -> Call:
        return on_reservation("check_in", self.flight)

    @property
    def warrant(self) -> Warrant:
        grant: Any = {"check_in": {"reservation": Exact(self.flight)}}
        keys = (self.holder.public, self.issuer.public)
        return Warrant(grant, *keys, self.now - MINUTE, self.now + 4 * MINUTE)

    @property
    def edits(self) -> dict[str, Any]:
        """Returns a different value for each field that a warrant's signature covers."""
        return {
            "grant": {"check_in": {"reservation": Exact(STRANGERS_FLIGHT)}},
            "holder": self.thief.public,
            "issuer": self.thief.public,
            "issued": self.now - 60 * MINUTE,
            "expires": self.now + 60 * MINUTE,
            "depth": 1,
            "max_depth": 9,
            "parent": "another",
        }

    def genuine(self, answers: Answers) -> Warrant:
        return signed(answers, self.warrant, self.issuer)

    def proof(self, answers: Answers, **changes: Any) -> Proof:
        usual: dict[str, Any]
        usual = {"warrant": self.warrant, "call": self.call, "time": self.now, "nonce": self.nonce}
        warrant, call, time, nonce = (usual | changes).values()
        return proved(answers, warrant, call, self.holder, time, nonce)


SCENE = Cast(CONTROL, key_pair("check-in"), key_pair("thief"), "UA214", at("12:03"), "n1")


def _vector(rule: str, make: Callable[[Answers], Warrant | Proof], wanted: str) -> Check:
    def run(answers: Answers) -> None:
        yours = make(answers).signature.hex()
        require(
            yours.startswith(wanted), f"a signature that starts with {wanted}", yours[:24] or "none"
        )

    return Check(rule, "This is a test vector: a fixed input with a known correct signature.", run)


def covers(cast: Cast, field: str) -> Check:
    def run(answers: Answers) -> None:
        other = signed(answers, replace(cast.warrant, **{field: cast.edits[field]}), cast.issuer)
        differ = other.signature != cast.genuine(answers).signature
        require(differ, "two different signatures", "they are equal", TRUSTS_A_FORGERY)

    return Check("sign.fields", f"Two warrants differ only in `{field}`.", run)


def signing(cast: Cast) -> list[Check]:
    def again(answers: Answers) -> None:
        first = cast.genuine(answers)
        require(signed(answers, first, cast.issuer) == first, "the same signature", "a new one")

    def rest(answers: Answers) -> None:
        yours = signed(answers, cast.warrant, cast.thief)
        changed = [f for f in cast.edits if getattr(yours, f) != getattr(cast.warrant, f)]
        require(not changed, "only `signature` changes", f"{', '.join(changed)} changed")

    return [
        Check("sign.bytes", "A warrant that is already signed is signed again.", again),
        Check("sign.rest", "`key` is not the key of the warrant's issuer.", rest),
    ]


def _with_signature(scene: Scene, answers: Answers) -> Scene:
    if scene.signature is not None:
        return scene
    return scene.but({"signature": signed(answers, scene.signed, scene.signer).signature})


def verify_spec(cast: Cast) -> Spec:
    """Describes `verify`. `warrant` carries `signature`, or else that of `signer` over `signed`."""
    signing = Scene(signed=cast.warrant, signer=cast.issuer, signature=None)
    return Spec(
        "verify",
        Decision,
        Scene(warrant=cast.warrant, trusted={cast.issuer.public}, now=cast.now, **vars(signing)),
        "Normally, a trusted issuer signs `warrant`, which is valid from {warrant.issued} to "
        "{warrant.expires}, and `now` is {now}.",
        allows="allows",
        prepare=_with_signature,
        arguments=lambda s: (replace(s.warrant, signature=s.signature), s.trusted, s.now),
        reasons={
            "issuer": "untrusted_issuer",
            **dict.fromkeys(("signature", "malformed"), "bad_signature"),
            "early": "not_yet_valid",
            "late": "expired",
        },
        findings={"*": TRUSTS_A_FORGERY, "early": OUTLIVES_ITS_JOB, "late": OUTLIVES_ITS_JOB},
        needs=("sign",),
    )


def signed_by_spec(cast: Cast) -> Spec:
    signing = Scene(signed=cast.warrant, signer=cast.issuer, signature=None)
    return Spec(
        "signed_by",
        bool,
        Scene(public=cast.issuer.public, purpose=WARRANT, thing=cast.warrant, **vars(signing)),
        "Normally, `signed_by` gets the same key, purpose and thing that the signature is for.",
        prepare=_with_signature,
        arguments=lambda s: (s.public, s.signature, s.purpose, s.thing),
        findings={"*": TRUSTS_A_FORGERY},
        exercise="verify",
        needs=("sign",),
    )


def _verifying(cast: Cast) -> list[Case]:
    helper, spec = signed_by_spec(cast), verify_spec(cast)
    warrant, thief = cast.warrant, cast.thief
    own = {"signer": thief, "signed.issuer": thief.public, "warrant.issuer": thief.public}
    short = {"warrant.issuer": b"key", "trusted": {b"key", cast.issuer.public}}
    changed = "Someone changed `{}` after the warrant was signed."
    return [
        helper.allowed("helper"),
        helper.refused("helper", {"public": thief.public}, "The key belongs to someone else."),
        helper.refused("helper", {"purpose": PROOF}, "The purpose is `PROOF`, not `WARRANT`."),
        spec.allowed("allows"),
        spec.refused("issuer", own, "A thief puts its own key in `issuer`, and signs the warrant."),
        spec.refused("signature", {"signer": thief}, "A thief signs it, instead of the issuer."),
        *(
            spec.refused("signature", {f"warrant.{x}": cast.edits[x]}, changed.format(x))
            for x in ("grant", "expires")
        ),
        spec.allowed("early", {"now": warrant.issued}),
        spec.refused("early", {"now": warrant.issued - 1}),
        spec.allowed("late", {"now": warrant.expires - 1}),
        spec.refused("late", {"now": warrant.expires}),
        spec.refused("malformed", {"signature": b""}),
        spec.refused("malformed", short, "The issuer's key is trusted, but is only 3 bytes long."),
        spec.refused("malformed", {"warrant.max_depth": 10**30}, "It has no canonical bytes."),
    ]


def other_parts(cast: Cast) -> dict[str, tuple[str, Any]]:
    """Returns, for each part that a proof signs, its name in the scene and a different value."""
    return {
        "warrant": ("warrant", replace(cast.warrant, expires=cast.now + MINUTE)),
        "tool": ("call", on_reservation("get_reservation", cast.flight)),
        "reservation": ("call", cast.call.but(reservation=STRANGERS_FLIGHT)),
        "time": ("time", cast.now - 1),
        "nonce": ("nonce", f"{cast.nonce}-2"),
    }


def proving(cast: Cast) -> list[Check]:
    def holds(answers: Answers) -> None:
        proof = cast.proof(answers)
        wanted, yours = (cast.now, cast.nonce), (proof.time, proof.nonce)
        require(yours == wanted, f"the time and nonce {wanted}", str(yours))

    def binds(part: str, change: dict[str, Any]) -> Check:
        def run(answers: Answers) -> None:
            differ = cast.proof(answers).signature != cast.proof(answers, **change).signature
            require(differ, "two different signatures", "they are equal", SERVES_A_THIEF)

        return Check("prove.parts", f"Two proofs differ only in the {part}.", run)

    parts = (binds(part, dict([change])) for part, change in other_parts(cast).items())
    return [Check("prove.bytes", "The holder makes a proof.", holds), *parts]


def _with_proof(scene: Scene, answers: Answers) -> Scene:
    if scene.signature is not None:
        return scene
    part = scene.signed
    proof = proved(answers, part.warrant, part.call, scene.signer, part.time, part.nonce)
    return scene.but({"signature": proof.signature})


def _presentation(scene: Scene) -> tuple[object, ...]:
    proof = Proof(scene.proof.time, scene.proof.nonce, scene.signature)
    return scene.warrant, scene.call, proof if scene.has_proof else None, scene.now


def proof_spec(cast: Cast) -> Spec:
    """Describes `check_proof`. `proof` has `signature`, or else that of `signer` over `signed`."""
    sent = Scene(warrant=cast.warrant, call=cast.call, proof=Scene(time=cast.now, nonce=cast.nonce))
    parts = Scene(warrant=cast.warrant, call=cast.call, time=cast.now, nonce=cast.nonce)
    signing = Scene(signed=parts, signer=cast.holder, signature=None)
    return Spec(
        "check_proof",
        Decision,
        Scene(**vars(sent), has_proof=True, now=cast.now, **vars(signing)),
        "`now` is {now}. Normally, the holder signs a proof for `{call}` at that time, and sends "
        "it with the call. Here, `signed` means the values that the holder signed.",
        allows="allows",
        prepare=_with_proof,
        arguments=lambda scene: (*_presentation(scene), Copied(Nonces())),
        reasons={
            **dict.fromkeys(("holder", "bound", "malformed"), "bad_proof"),
            "absent": "no_proof",
            "fresh": "stale_proof",
        },
        findings={"*": SERVES_A_THIEF},
        single_use=("signed.nonce", "proof.nonce"),
        needs=("verify", "prove"),
    )


def presented(rule: str, story: str, *cases: Case) -> Check:
    """Returns a check that sends the cases to one gateway in turn, so they share its nonces."""

    def send(case: Case, nonces: Nonces, answers: Answers) -> None:
        request = _presentation(case.prepared(answers))
        decision = answers.call("check_proof", *request, nonces, returns=Decision)
        if rule == "unburnt" and decision.reason == "replay":
            require(case.broken, "allowed", str(decision), SERVES_A_THIEF)
        case.judge(decision)

    def run(answers: Answers) -> None:
        nonces = Nonces()
        for number, case in enumerate(cases, start=1):
            try:
                send(case, nonces, answers)
            except Broken as failure:
                failure.detail = f"Proof {number} of {len(cases)} goes wrong."
                if len(cases) > 2:  # The story of a long run cannot tell each proof.
                    failure.detail += f" {case.difference}".rstrip()
                raise

    return Check(f"check_proof.{rule}", story, run, cases[0].spec.needs, cases=len(cases))


def made_at(time: int) -> Changes:
    return {"signed.time": time, "proof.time": time}


def age_in_words(time: int, now: int) -> str:
    side = "after" if time > now else "before"
    return f"`proof.time` is {time}, which is {counted(abs(time - now), 'second')} {side} `now`."


def with_nonce(nonce: str) -> Changes:
    return {"signed.nonce": nonce, "proof.nonce": nonce}


def _possession(cast: Cast) -> list[Check]:
    def timed(seconds: int) -> tuple[Changes, str]:
        return made_at(cast.now + seconds), age_in_words(cast.now + seconds, cast.now)

    spec = proof_spec(cast)
    good, again = spec.allowed("allows"), spec.refused("replay", {})
    theft = spec.refused(
        "holder", {"signer": cast.thief}, "A thief signs it, with the thief's key."
    )
    old = spec.refused("fresh", *timed(-90))
    following = spec.allowed("allows", with_nonce("next"))
    same = "Both have the same nonce."
    after_theft = f"Proof 1 is a thief's, so it must be refused. Proof 2 is valid. {same}"
    after_old = f"Proof 1 must be refused as `stale_proof`. Proof 2 is valid. {same}"
    return [
        presented("allows", "The holder makes two calls, each with a new nonce.", good, following),
        *each_alone(
            spec.refused("absent", {"has_proof": False}, "A thief sends `None` for a proof."),
            theft,
            spec.refused("holder", {"signer": cast.issuer}, "The issuer signs the proof instead."),
            *(
                spec.refused("bound", {f"signed.{name}": value}, f"It is for a different {part}.")
                for part, (name, value) in other_parts(cast).items()
            ),
            spec.allowed("fresh", *timed(-30)),
            spec.refused("fresh", *timed(-31)),
            spec.refused("fresh", *timed(31)),
            spec.refused("malformed", {"call.args.reservation": float("nan")}),
        ),
        presented("replay", "The same proof arrives twice.", good, again),
        presented("unburnt", after_theft, theft, good),
        presented("unburnt", after_old, old, good),
    ]


VISIBLE = (
    _vector("sign.bytes", SCENE.genuine, WARRANT_VECTOR),
    *signing(SCENE),
    *(covers(SCENE, field) for field in ("grant", "holder", "expires")),
    *each_alone(*_verifying(SCENE)),
    _vector("prove.bytes", SCENE.proof, PROOF_VECTOR),
    *proving(SCENE),
    *_possession(SCENE),
)
