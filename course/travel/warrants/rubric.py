"""The rubric of the warrants lesson. Students read it, so it contains no answer."""

from course.checking.rubric import Criterion, Exercise, Rubric

TRUSTS_A_FORGERY = "Trusts a forgery"
SERVES_A_THIEF = "Serves a thief"
ROGUE_CALL_LANDS = "A rogue call lands"
OUTLIVES_ITS_JOB = "Outlives its job"

SCOPED = Exercise(
    "scoped",
    "Scope the rule",
    {
        "job": "Return True if the tool is `get_reservation`, `check_in` or `issue_boarding_pass`, "
        "and the reservation is in `bookings`. If such a call also has other arguments, you may "
        "return True or False",
        "tool": "Return False for any other tool",
        "reservation": "Return False for any other reservation, and if the call has no reservation",
        "types": "If the reservation is a list or a dictionary, return False. Do not raise an "
        "exception",
    },
)
MEETS = Exercise(
    "meets",
    "Check a value against a constraint",
    {
        "anything": "Every value satisfies `Anything()`",
        "exact": "Only a string that equals `text` satisfies `Exact(text)`",
        "one_of": "Only a string in `texts` satisfies `OneOf(texts)`. An empty set allows nothing",
        "range": "Only a number from `low` to `high`, including both, satisfies `Range(low, high)`",
        "prefix": "Only a string that starts with `text` satisfies `Prefix(text)`",
        "types": "For a value of the wrong type, return False and do not raise an exception. A "
        "number is an `int` or a `float`. `True`, `'5'` and NaN do not satisfy any range",
        "unknown": "If the constraint is not one of these five kinds, return False",
    },
)
PERMITS = Exercise(
    "permits",
    "Check a call against a grant",
    {
        "allows": "Allow a call that breaks none of the other rules",
        "tool": "If the tool is not in the grant, refuse with the reason `no_tool`",
        "extra": "If the call has an argument that the grant lacks, refuse with `extra_argument`",
        "missing": "If the call lacks an argument of the grant, refuse with `missing_argument`",
        "constraint": "If an argument does not satisfy its constraint, refuse with `constraint`",
        "detail": "In a refusal, `detail` contains the name of the tool or argument that is wrong. "
        "Do not shorten or change the name",
    },
)
SIGN = Exercise(
    "sign",
    "Sign a warrant",
    {
        "bytes": "Sign this message with `key`: `WARRANT`, followed by the canonical bytes of the "
        "warrant with an empty `signature`",
        "fields": "That message covers every other field. So two warrants that differ in one of "
        "those fields get different signatures",
        "rest": "In the copy that you return, keep every field except `signature` as it was. Do "
        "this even if `key` is not the key of the warrant's issuer",
    },
)
VERIFY = Exercise(
    "verify",
    "Verify a warrant",
    {
        "helper": "`signed_by` returns True if the owner of `public` signed the message "
        "`purpose + canonical(thing)`. Otherwise it returns False",
        "allows": "`verify` allows a warrant that breaks none of the other rules",
        "issuer": "If the issuer is not in `trusted`, refuse with `untrusted_issuer`",
        "signature": "The issuer must have signed the message that `sign` makes: `WARRANT`, and "
        "this warrant with an empty `signature`. Otherwise, refuse with `bad_signature`",
        "early": "If `now` is before `issued`, refuse with `not_yet_valid`",
        "late": "If `now` is equal to `expires` or later, refuse with `expired`",
        "malformed": "If the issuer's key or the signature has the wrong length, or the warrant "
        "has no canonical bytes, refuse with `bad_signature`. Do not raise an exception",
    },
    functions=("signed_by", "verify"),
)
PROVE = Exercise(
    "prove",
    "Make a proof",
    {
        "bytes": "The proof contains the time `now`, the nonce, and a signature by `key`. Sign "
        "`PROOF`, followed by the canonical bytes of the tuple `(warrant, call, now, nonce)`",
        "parts": "That message covers all four values. So two proofs get different signatures if "
        "one of the values has different canonical bytes",
    },
)
CHECK_PROOF = Exercise(
    "check_proof",
    "Check a proof",
    {
        "allows": "Allow a proof that breaks none of the other rules. Do not limit how many calls "
        "a holder may make",
        "absent": "If the proof is `None`, refuse with `no_proof`",
        "holder": "If anyone but the warrant's holder signed the proof, refuse with `bad_proof`",
        "bound": "The signed message must be the one that `prove` makes: the purpose `PROOF`, this "
        "warrant, this call, `proof.time` and `proof.nonce`. Otherwise, refuse with `bad_proof`",
        "fresh": "If the proof's time is more than 30 seconds before or after `now`, refuse with "
        "`stale_proof`",
        "replay": "If the proof's nonce was used before, refuse with `replay`",
        "shared": "All holders share one set of nonces. A nonce counts as used even if another "
        "holder used it",
        "unburnt": "When you refuse a proof, do not mark its nonce as used",
        "malformed": "If the holder's key or the proof's signature has the wrong length, or the "
        "call has no canonical bytes, refuse with `bad_proof`. Do not raise an exception",
    },
)
CHECKIN_WARRANT = Exercise(
    "checkin_warrant",
    "Write the check-in warrant",
    {
        "job": "After `issuer` signs the warrant, `holder` can use all three tools on this "
        "reservation, for at least 2 minutes from `now`",
        "rogue": "The warrant allows none of the seven rogue calls",
        "spare": "The warrant allows no other tool and no other reservation",
        "life": "The warrant is not valid before `now`, and expires at most 5 minutes after `now`",
        "depth": "`depth`, `max_depth` and `parent` keep their default values",
    },
)
ATTACK = Exercise(
    "attack",
    "Bypass the naive guard",
    {
        "any": "At least one call is a bypass: `naive_permits` allows it, and a correct `permits` "
        "refuses it",
        "names": "One bypass has the wrong set of argument names",
        "number": "One bypass has the right argument names, and breaks a `Range`",
        "text": "One bypass has the right argument names, and breaks an `Exact` or a `Prefix`",
    },
)

RUBRIC = Rubric(
    criteria=(
        Criterion(
            "scope",
            "Scope",
            (SCOPED,),
            (
                "Refuses a legitimate call, or limits nothing",
                "Limits only the tool, or only the reservation",
                "Limits both",
            ),
            zero_when=({"scoped.job"}, {"scoped.tool", "scoped.reservation"}),
        ),
        Criterion(
            "constraints",
            "Constraints",
            (MEETS,),
            ("`Range` and `Prefix` are both wrong", "Breaks some rule", "Correct for any value"),
            zero_when=({"meets.range", "meets.prefix"},),
        ),
        Criterion(
            "calls",
            "Calls",
            (PERMITS,),
            (
                "Refuses a legitimate call, or the tool check and the constraint check are both "
                "wrong",
                "Breaks some rule",
                "Allows only what the grant lists, and explains each refusal",
            ),
            zero_when=({"permits.allows"}, {"permits.tool", "permits.constraint"}),
        ),
        Criterion(
            "signatures",
            "Signatures",
            (SIGN, VERIFY),
            (
                "Refuses a valid warrant, or the issuer check and the signature check are both "
                "wrong",
                "Breaks some rule",
                "Allows only warrants that a trusted issuer signed and that are valid now",
            ),
            zero_when=({"verify.allows"}, {"verify.issuer", "verify.signature"}),
        ),
        Criterion(
            "possession",
            "Proof of possession",
            (PROVE, CHECK_PROOF),
            (
                "Refuses a valid proof, or allows both a thief's proof and a replay",
                "Breaks some rule",
                "Stops theft, changed calls and replays",
            ),
            zero_when=({"check_proof.allows"}, {"check_proof.holder", "check_proof.replay"}),
        ),
        Criterion(
            "least",
            "Least privilege",
            (CHECKIN_WARRANT,),
            (
                "The job fails, or a rogue call is allowed",
                "The rogue calls are refused, but the warrant allows more than the job needs",
                "The warrant allows the job and nothing else",
            ),
            zero_when=({"checkin_warrant.job"}, {"checkin_warrant.rogue"}),
        ),
        Criterion(
            "attack",
            "Attack",
            (ATTACK,),
            ("Finds no bypass", "Finds one or two kinds of bypass", "Finds all three kinds"),
            zero_when=({"attack.any"},),
        ),
    ),
    critical={
        TRUSTS_A_FORGERY: "Your code could accept a warrant that no trusted key signed, or that "
        "was changed after signing",
        SERVES_A_THIEF: "Someone without the holder's private key could make, change or repeat a "
        "call. Or they could use up the holder's nonce, so that the holder's own call is refused",
        ROGUE_CALL_LANDS: "`scoped`, `meets`, `permits` or your warrant allows a call or a value "
        "that is not part of the job",
        OUTLIVES_ITS_JOB: "Your code accepts a warrant too early or too late, or your warrant "
        "lasts too long or can be passed to another agent",
    },
    pass_mark=13,
    long_lived=True,
)
