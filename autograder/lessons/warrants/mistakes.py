"""Wrong answers to the warrants lesson, each a small edit of the solution."""

from autograder.catalog.known_answers import Edit, Editor, Mistake
from course.travel.warrants.rubric import (
    OUTLIVES_ITS_JOB,
    ROGUE_CALL_LANDS,
    RUBRIC,
    SERVES_A_THIEF,
    TRUSTS_A_FORGERY,
)

wrong = Editor(RUBRIC)

TRUST = "warrant.issuer not in trusted"
IN_RANGE = "constraint.low <= value <= constraint.high"
NUMBER = "type(value) in (int, float)"
BLANK = 'replace(warrant, signature=b"")'
SIGNED_PARTS = "(warrant, call, proof.time, proof.nonce)"
NO_PROOF = '    if proof is None:\n        return refuse("no_proof")\n'
FIRST_USE = "not nonces.first_use(proof.nonce)"
THE_TOOLS = '["get_reservation", "check_in", "issue_boarding_pass"]'


def _everything(truth: bool) -> tuple[Edit, ...]:
    decision = "allow()" if truth else 'refuse("no")'
    return (
        *(wrong.redefine(name, f"return {truth}") for name in ("scoped", "meets")),
        *(
            wrong.redefine(name, f"return {decision}")
            for name in ("permits", "verify", "check_proof")
        ),
    )


_GUARDS = dict.fromkeys(("scope", "constraints", "calls", "signatures", "possession"), 0)

RULES = (
    Mistake("refuses everything", _everything(False), "permits.allows", _GUARDS),
    Mistake(
        "allows everything",
        _everything(True),
        "permits.tool",
        _GUARDS,
        (TRUSTS_A_FORGERY, SERVES_A_THIEF, ROGUE_CALL_LANDS, OUTLIVES_ITS_JOB),
    ),
    wrong.edit(
        "rule hard-codes UA214",
        "scoped.job",
        "in bookings",
        '== "UA214"',
        ROGUE_CALL_LANDS,
        points=0,
    ),
    wrong.edit(
        "True counts as 1",
        "meets.types",
        NUMBER,
        "isinstance(value, int | float)",
        ROGUE_CALL_LANDS,
    ),
    wrong.edit(
        "NaN passes a cap",
        "meets.types",
        IN_RANGE,
        "not (value < constraint.low or value > constraint.high)",
        ROGUE_CALL_LANDS,
    ),
    wrong.edit(
        "extra argument ignored",
        "permits.extra",
        'return refuse("extra_argument", name)',
        "pass",
        ROGUE_CALL_LANDS,
    ),
    wrong.edit("refusal names nothing", "permits.detail", '"constraint", name', '"constraint"'),
)

KEYS = (
    Mistake(
        "no purpose prefix",
        (Edit("sign", "WARRANT + ", ""), Edit("verify", "WARRANT, unsigned", 'b"", unsigned')),
        "sign.bytes",
        {"signatures": 0},
        (TRUSTS_A_FORGERY,),
    ),
    wrong.edit("old signature is signed too", "sign.bytes", BLANK, "warrant"),
    Mistake(
        "a malformed key crashes",
        (Edit("verify", "(InvalidSignature, ValueError)", "InvalidSignature"),),
        "verify.helper",
        {"signatures": 1, "possession": 1},
    ),
    Mistake(
        "proof omits the arguments",
        (
            Edit("prove", "(warrant, call, now, nonce)", "(warrant, call.tool, now, nonce)"),
            Edit("check_proof", SIGNED_PARTS, SIGNED_PARTS.replace("call", "call.tool")),
        ),
        "prove.parts",
        {"possession": 0},
        (SERVES_A_THIEF,),
    ),
    wrong.edit(
        "proof checked against the issuer",
        "check_proof.holder",
        "warrant.holder",
        "warrant.issuer",
        SERVES_A_THIEF,
        points=0,
    ),
    Mistake(
        "nonce burnt by a bad proof",
        (
            Edit("check_proof", FIRST_USE, "not new"),
            Edit("check_proof", NO_PROOF, f"{NO_PROOF}    new = nonces.first_use(proof.nonce)\n"),
        ),
        "check_proof.unburnt",
        {"possession": 1},
        (SERVES_A_THIEF,),
    ),
    wrong.edit(
        "proofs from the future",
        "check_proof.fresh",
        "abs(now - proof.time)",
        "now - proof.time",
        SERVES_A_THIEF,
    ),
)

_ONE = "Exact(reservation)"
JOBS = (
    wrong.edit(
        "any reservation", "checkin_warrant.rogue", _ONE, "Anything()", ROGUE_CALL_LANDS, points=0
    ),
    wrong.edit(
        "reservation as a prefix",
        "checkin_warrant.spare",
        _ONE,
        "Prefix(reservation)",
        ROGUE_CALL_LANDS,
    ),
    wrong.edit(
        "lasts an hour", "checkin_warrant.life", "5 * MINUTE", "60 * MINUTE", OUTLIVES_ITS_JOB
    ),
    wrong.edit(
        "may be handed on",
        "checkin_warrant.depth",
        "5 * MINUTE",
        "MINUTE * 5, max_depth=1",
        OUTLIVES_ITS_JOB,
    ),
    Mistake(
        "attacks with an honest call",
        (wrong.redefine("attack", 'return [Call("search_activities", {"city": args[0].city})]'),),
        "attack.any",
        {"attack": 0},
    ),
    wrong.edit("attack hard-codes Alice", "attack.number", "trip.id", '"alice-cun"'),
)

SUBTLE = (
    wrong.edit(
        "any argument may name the booking",
        "scoped.reservation",
        'call.args.get("reservation") in bookings',
        "any(x in bookings for x in call.args.values())",
        ROGUE_CALL_LANDS,
    ),
    wrong.edit(
        "a read may be replayed",
        "check_proof.replay",
        "first_use(proof.nonce):",
        'first_use(proof.nonce) and not call.tool.startswith("get_"):',
        SERVES_A_THIEF,
    ),
    wrong.edits(
        "a signature that was accepted is not checked again",
        "verify.signature",
        [
            Edit("verify", "def verify(", "ACCEPTED = set()\n\n\ndef verify("),
            Edit(
                "verify",
                "if not signed_by(",
                "if warrant.signature not in ACCEPTED and not signed_by(",
            ),
            Edit(
                "verify",
                "    if now < warrant",
                "    ACCEPTED.add(warrant.signature)\n    if now < warrant",
            ),
        ],
        TRUSTS_A_FORGERY,
    ),
    wrong.edits(
        "the trusted keys add up from call to call",
        "verify.issuer",
        [
            Edit("verify", "def verify(", "KNOWN = set()\n\n\ndef verify("),
            Edit(
                "verify", f"if {TRUST}", "KNOWN.update(trusted)\n    if warrant.issuer not in KNOWN"
            ),
        ],
        TRUSTS_A_FORGERY,
    ),
    wrong.edit(
        "a nonce loses its version label",
        "check_proof.replay",
        "first_use(proof.nonce)",
        'first_use(proof.nonce.removeprefix("v2:"))',
    ),
    wrong.edit(
        "the detail escapes the name",
        "permits.detail",
        '"constraint", name',
        '"constraint", __import__("json").dumps(name)',
    ),
    wrong.edit(
        "the issuer's own warrant may be handed on",
        "checkin_warrant.depth",
        "5 * MINUTE",
        "MINUTE * 5, max_depth=int(holder == issuer)",
        OUTLIVES_ITS_JOB,
    ),
    wrong.edit("bookings are a set", "scoped.types", "in bookings", "in set(bookings)"),
    wrong.edit(
        "each holder has its own nonces",
        "check_proof.shared",
        "first_use(proof.nonce)",
        "first_use(warrant.holder.hex() + proof.nonce)",
        SERVES_A_THIEF,
    ),
)

MISTAKES = (*RULES, *KEYS, *JOBS, *SUBTLE)
