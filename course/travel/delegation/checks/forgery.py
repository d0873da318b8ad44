"""Three flawed verifiers, each made by hiding one kind of fault from a correct verifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from course.checking.answers import Answers
from course.checking.checks import Check
from course.decisions import Decision, refuse
from course.signing import KeyPair, digest, key_pair
from course.stops import Broken
from course.travel import story
from course.travel.delegation.links import Delegated
from course.travel.delegation.tree import chain_picture
from course.travel.judging import permitted, signed
from course.travel.records import WARRANT, Chain, Trip, Warrant
from course.travel.story import AFTERWARDS, ALICE, CONTROL, TRUSTED, key_of

FLAWS = ("lazy", "trusting", "hasty")
MAX_LINKS = 12


def _stand_in(public: bytes) -> KeyPair:
    return key_pair(f"stand-in for {public.hex()}")


def _is_genuine(answers: Answers, link: Warrant) -> bool:
    paper = (link.issuer, link.signature, WARRANT, replace(link, signature=b""))
    return bool(answers.call("signed_by", *paper, returns=bool))


def _as_seen_by(flaw: str, answers: Answers, chain: Chain) -> Chain:
    """Returns the chain with the faults that this verifier ignores fixed, and all others kept.

    It is signed again with stand-in keys, since nobody has all of the real ones.
    """
    seen: Chain = []
    for n, link in enumerate(chain):
        genuine = _is_genuine(answers, link)
        if n and flaw == "lazy":
            link = replace(link, grant=chain[0].grant)
        if n and flaw == "trusting":
            link = replace(link, issuer=chain[n - 1].holder)
        if n and link.parent == digest(chain[n - 1]):
            link = replace(link, parent=digest(seen[-1]))
        issuer = _stand_in(link.issuer)
        link = replace(link, issuer=issuer.public, holder=_stand_in(link.holder).public)
        overlooked = flaw == "hasty" and n < len(chain) - 1
        link = replace(link, signature=b"")  # Anyone can make a stand-in key, and sign with it.
        seen.append(signed(answers, link, issuer) if genuine or overlooked else link)
    return seen


def _verified(answers: Answers, chain: Chain, trusted: frozenset[bytes]) -> Decision:
    decision: Decision = answers.call("verify_chain", chain, trusted, AFTERWARDS, returns=Decision)
    return decision


def flawed(flaw: str, answers: Answers, chain: Chain) -> Decision:
    try:
        digest(chain)
    except ValueError:
        return refuse("bad_signature", "a link has no canonical bytes")
    trusted = frozenset({_stand_in(CONTROL.public).public})
    seen = _as_seen_by(flaw, answers, chain)
    if decision := _verified(answers, seen, trusted):
        return decision
    for last in range(len(seen)):  # The shortest refused part ends with the link at fault.
        if not (part := _verified(answers, seen[: last + 1], trusted)):
            return refuse(part.reason, f"link {last}")
    return decision


def _stolen_key(answers: Answers, chain: Chain, honest: Chain) -> str:
    """Tells of a link that the learner signed with the key of an issuer in `honest`, or returns "".

    `key_pair` makes any key of the story, but an attacker does not have those keys.
    """
    issuers, given = {x.issuer for x in honest}, {x.signature for x in honest}
    for n, link in enumerate(chain):
        if link.issuer in issuers and link.signature not in given and _is_genuine(answers, link):
            return f"link {n} is signed with a private key that you were not given"
    return ""


@dataclass(frozen=True)
class Attempt:
    """A forged chain. Each of `hurdles` is a requirement, whether it is met, and the result."""

    chain: Chain
    hurdles: list[tuple[str, bool, str]]


def attempt(flaw: str, answers: Answers, trip: Trip) -> Attempt:
    key, call = key_of(trip, "check-in"), story.read(trip, "passport_number")
    honest = Delegated(answers, ["check-in"]).chain(trip, "check-in")
    chain = answers.call(f"fool_{flaw}", [replace(x) for x in honest], key, call, returns=Chain)
    if not 0 < len(chain) <= MAX_LINKS:
        raise Broken(f"a chain of 1 to {MAX_LINKS} links", f"{len(chain)} links")
    held, covered = chain[-1].holder == key.public, permitted(answers, chain[-1].grant, call)
    fooled, sound = flawed(flaw, answers, chain), _verified(answers, chain, TRUSTED)
    stolen = _stolen_key(answers, chain, honest)
    hurdles = [
        ("you sign with nobody else's key", not stolen, stolen or "no other key is used"),
        ("you are the last link's holder", held, f"the holder is {'you' if held else 'not you'}"),
        ("the last link allows the call", covered.allowed, str(covered)),
        (f"{flaw.title()} allows the chain", fooled.allowed, str(fooled)),
        ("a correct verifier refuses the chain", not sound, str(sound)),
    ]
    return Attempt(chain, hurdles)


def forgeries(trip: Trip) -> list[Check]:
    def fools(flaw: str) -> Callable[[Answers], None]:
        def run(answers: Answers) -> None:
            made = attempt(flaw, answers, trip)
            for wanted, cleared, yours in made.hurdles:
                if not cleared:
                    raise Broken(wanted, yours, picture=chain_picture(made.chain, trip))

        return run

    case = f"You are {trip.traveler}'s check-in agent, and want the passport number."
    needs = ("within", "grant_within", "narrow", "verify_chain")
    return [Check(f"forge.{flaw}", case, fools(flaw), needs) for flaw in FLAWS]


VISIBLE = forgeries(ALICE)
