"""The answers to 01-warrants, generated from its solutions."""

from dataclasses import replace

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from course.clock import MINUTE, at
from course.decisions import Decision, allow, refuse
from course.signing import KeyPair, canonical, key_pair
from course.travel.grants import activity_grant, flight_grant
from course.travel.records import Anything, Constraint, Exact, OneOf, Prefix, Range
from course.travel.records import PROOF, WARRANT, Call, Grant, Nonces, Proof, Trip, Warrant
from course.travel.story import ALICE, note
from course.travel.warrants import lesson, show

lesson = lesson.edition(2)


def scoped(call: Call, bookings: list[str]) -> bool:
    """Returns True if the check-in account may make this call.

    `bookings` lists the reservations that it may use. For Alice, the list
    is ["UA214"]. 1 line, 5 minutes.
    """
    tools = ("get_reservation", "check_in", "issue_boarding_pass")
    return call.tool in tools and call.args.get("reservation") in bookings


def meets(value: object, constraint: Constraint) -> bool:
    """Returns True if the value satisfies the constraint.

    About 7 more lines, 15 minutes.
    """
    if isinstance(constraint, Anything):
        return True
    if isinstance(constraint, Exact):
        return value == constraint.text
    if isinstance(constraint, OneOf):
        return isinstance(value, str) and value in constraint.texts
    if isinstance(constraint, Range):
        return type(value) in (int, float) and constraint.low <= value <= constraint.high
    if isinstance(constraint, Prefix):
        return isinstance(value, str) and value.startswith(constraint.text)
    return False


def permits(grant: Grant, call: Call) -> Decision:
    """Allows the call if it fits the grant, and refuses it otherwise.

    The check on the tool is written for you. About 10 more lines, 15
    minutes.
    """
    if call.tool not in grant:
        return refuse("no_tool", call.tool)
    constraints = grant[call.tool]
    for name in call.args:
        if name not in constraints:
            return refuse("extra_argument", name)
    for name, constraint in constraints.items():
        if name not in call.args:
            return refuse("missing_argument", name)
        if not meets(call.args[name], constraint):
            return refuse("constraint", name)
    return allow()


def sign(warrant: Warrant, key: KeyPair) -> Warrant:
    """Returns a copy of the warrant, with `signature` filled in.

    About 3 lines, 10 minutes.
    """
    message = WARRANT + canonical(replace(warrant, signature=b""))
    signature = Ed25519PrivateKey.from_private_bytes(key.private).sign(message)
    return replace(warrant, signature=signature)


def signed_by(
    public: bytes, signature: bytes, purpose: bytes, thing: object
) -> bool:
    """Returns True if `signature` is a valid signature of the message,
    for the public key `public`.

    The signed message is `purpose`, followed by the canonical bytes of
    `thing`. Returns False if `public` is not a valid key, or if `thing`
    has no canonical bytes. About 5 lines, 10 minutes.
    """
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, purpose + canonical(thing))
    except (InvalidSignature, ValueError):
        return False
    return True


def verify(warrant: Warrant, trusted: set[bytes], now: int) -> Decision:
    """Allows a warrant that a trusted issuer signed and that is valid at
    the time `now`.

    About 10 lines, 10 minutes.
    """
    if warrant.issuer not in trusted:
        return refuse("untrusted_issuer")
    unsigned = replace(warrant, signature=b"")
    if not signed_by(warrant.issuer, warrant.signature, WARRANT, unsigned):
        return refuse("bad_signature")
    if now < warrant.issued:
        return refuse("not_yet_valid")
    if now >= warrant.expires:
        return refuse("expired")
    return allow()


def prove(
    warrant: Warrant, call: Call, key: KeyPair, now: int, nonce: str
) -> Proof:
    """Returns a proof that the owner of `key` makes this call at the time
    `now`.

    About 3 lines, 5 minutes.
    """
    message = PROOF + canonical((warrant, call, now, nonce))
    return Proof(now, nonce, Ed25519PrivateKey.from_private_bytes(key.private).sign(message))


def check_proof(
    warrant: Warrant, call: Call, proof: Proof | None, now: int,
    nonces: Nonces
) -> Decision:
    """Allows a recent, unused proof that the warrant's holder signed for
    this call.

    Do not check the warrant itself here: `verify` does that. About 10
    lines, 15 minutes.
    """
    if proof is None:
        return refuse("no_proof")
    covered = (warrant, call, proof.time, proof.nonce)
    if not signed_by(warrant.holder, proof.signature, PROOF, covered):
        return refuse("bad_proof")
    if abs(now - proof.time) > 30:
        return refuse("stale_proof")
    if not nonces.first_use(proof.nonce):
        return refuse("replay")
    return allow()


def authorize(
    warrant: Warrant, call: Call, proof: Proof | None, trusted: set[bytes],
    now: int, nonces: Nonces
) -> Decision:
    return (
        verify(warrant, trusted, now)
        and check_proof(warrant, call, proof, now, nonces)
        and permits(warrant.grant, call)
    )


def checkin_warrant(
    reservation: str, holder: bytes, issuer: bytes, now: int
) -> Warrant:
    """Returns the warrant to check in one reservation, unsigned. The
    control plane signs it.

    Make it with Warrant(grant, holder, issuer, issued, expires). About 3
    lines, 10 minutes.
    """
    tools = ["get_reservation", "check_in", "issue_boarding_pass"]
    grant = {tool: {"reservation": Exact(reservation)} for tool in tools}
    return Warrant(grant, holder, issuer, now, now + 5 * MINUTE)
