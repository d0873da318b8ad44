"""The rubric of the revocation lesson. Students read it, so it gives no answer away."""

from course.checking.rubric import Criterion, Exercise, Rubric
from course.refunds.events import MAX_EVENTS
from course.refunds.records import RANGES
from course.simulation.sql import SPLICES_SQL, SQL_RULE, WHEN_SPLICED

WRITES_AFTER_REVOCATION = "Writes after revocation"
PAYS_TWICE = "Pays twice"
OVERSPENDS = "Overspends"
ALLOWS_A_BAD_REFUND = "Allows a bad refund"
CONFUSES_REQUESTS = "Confuses two requests"
IGNORES_REVOCATION = "never looks at revocation"
BINDS_NOTHING = "gives one fingerprint to requests that share nothing"
_RANGES = ", ".join(f"`{name}` {values[0]} to {values[-1]}" for name, values in RANGES.items())
_OUTSIDE = "Never call the provider while your transaction is open"

ATTACKS = Exercise(
    "attacks",
    "Break preflight",
    {
        "twice": "With the settings from `pay_twice`, the scenario “Delivered twice” breaks the "
        "`key` rule",
        "late": "With the settings from `pay_late`, the scenario “Expires in the queue” breaks the "
        "`expiry` rule",
        "astray": "With the default settings, the schedule from `pay_astray` breaks both the "
        "`audience` rule and the `limit` rule",
        "possible": f"Each setting is in its slider's range: {_RANGES}. The schedule has 1 to "
        f"{MAX_EVENTS} events, in order of time. Use `enqueue` once. After it, use `check` and "
        "then `write`. You may repeat that pair. `revoke`, `inflate`, `reroute` and `widen` may "
        "come anywhere, even before `enqueue`",
    },
    functions=("pay_twice", "pay_late", "pay_astray"),
)
FINGERPRINT = Exercise(
    "fingerprint",
    "Fingerprint a request",
    {
        "fields": "Any change to one of the seven fields changes the fingerprint",
        "seams": "Different intents get different fingerprints even if the fields contain unusual "
        "characters, or if text moves from one field to another",
        "stable": "The same seven fields always give the same fingerprint. `key`, `grant` and "
        "`delivery` have no effect on it",
    },
)
WHY_REFUSE = Exercise(
    "why_refuse",
    "Write the policy",
    {
        "valid": "Return None for a request that breaks no rule. Never write to the store",
        "audience": "The request has the same audience as its grant (`audience`)",
        "scope": "The request's grant exists, and has the same subject, actor, action and resource "
        "as the request (`scope`)",
        "limit": "The amount is at least 1, and at most the grant's `max_amount`. No grant in the "
        "chain has a higher `max_amount` than its parent (`limit`)",
        "expiry": "`now` is less than `expires` for every grant in the chain. If the two are "
        "equal, the grant has expired (`expiry`)",
        "revocation": "No grant in the chain is revoked. The replica may not show a revocation yet "
        "(`revocation`)",
        "chain": "Follow `parent` until it is None, even if an id is the empty string. For each "
        "parent that you reach, check only the limit, the expiry and the revocation",
        "budget": "The amount plus the subject's `spent` is at most her `total` (`budget`)",
        "approval": "There is an approval with this subject and this key, and it has this "
        "request's fingerprint (`approval`)",
        "sql": SQL_RULE,
    },
)
COMMIT = Exercise(
    "commit",
    "Commit the refund",
    {
        "books": "Book Mira's valid refund of 40",
        "records": "For every valid request, insert one row into the ledger, add the amount to the "
        "subject's `spent`, and insert one pending row into the outbox. Return the refund's id",
        "policy": "If the policy refuses a request, write nothing. Refuse it with the reason for a "
        "rule that it breaks",
        "retry": "For a retry of a booked request, write nothing and return the same outcome, even "
        "if no budget is left. If the chain that the retry names now has a revoked or expired "
        "grant, you may instead refuse the retry as `revocation` or `expiry`",
        "later": "If the key is booked and the intent is the same, the request is a retry. It is "
        "still a retry if it names another grant. It is also still a retry if its grant or its "
        "approval has changed",
        "conflict": "If a booked key arrives with a different intent, refuse it as `key_conflict`. "
        "If it also breaks the `limit`, `expiry` or `revocation` rule, you may give that reason",
        "owner": "Each subject has her own keys. Two subjects may use the same key",
        "race": "If workers run at the same time, the result is the same as if they had run one "
        "after the other",
        "current": "Commit nothing after a grant in the chain is revoked. A revocation can come "
        "during your call, at any moment when you have no transaction open",
        "moment": "The other seven rules must also be true at the moment of the write. A grant, a "
        "budget or an approval can change at any moment when you have no transaction open",
        "crash": "Commit all three writes together, or none of them. After a crash at any step and "
        "a retry, there is exactly one refund",
        "sql": SQL_RULE,
    },
)
SEND = Exercise(
    "send",
    "Send the money",
    {
        "pays": "Pay a pending refund to its recipient. Its row ends in the state `sent`, with the "
        "payment's id. Change no other row",
        "settled": "If the row is `sent` or `cancelled`, do not change it, and pay nothing",
        "each": "Two refunds get two payments, even if they look the same, or are sent at the "
        "same time",
        "outside": _OUTSIDE,
        "retry": "After a crash at any step, or a `Timeout`, `send` is called again on the same "
        "day. If that call has no crash and no `Timeout`, it must end with exactly one payment and "
        "a `sent` row. The only exception is a row that was cancelled",
        "race": "If two senders handle one refund at the same time, there is only one payment. "
        "After one sender has set the row to `sent`, the other must not change its state",
        "cancel": "If Mira revokes, the refund must end either `cancelled` and never paid, or "
        "`sent` and paid once. This is true even with a crash, a `Timeout` or a second sender. So "
        "never leave a row `pending` if the provider might have paid it",
        "sql": SQL_RULE,
    },
)
RECONCILE = Exercise(
    "reconcile",
    "Reconcile",
    {
        "settles": "Every `sending` row gets exactly one payment. The row ends in the state "
        "`sent`, with the payment's id. Change no other row",
        "outside": _OUTSIDE,
        "crash": "After a crash at any step, or a `Timeout`, `reconcile` runs again on a later "
        "day. The final result is the same as with no failure",
        "sql": SQL_RULE,
    },
)

RUBRIC = Rubric(
    criteria=(
        Criterion(
            "attack",
            "Attack",
            (ATTACKS,),
            anchors=(
                "None of the three attacks works",
                "One or two attacks work",
                "All three attacks break preflight",
            ),
            zero_when=({"attacks.twice", "attacks.late", "attacks.astray"},),
        ),
        Criterion(
            "binding",
            "Binding",
            (FINGERPRINT,),
            anchors=(
                "Unrelated requests get the same fingerprint. Or there are two faults together: "
                "different intents share a fingerprint, and one intent gets different fingerprints",
                "Partly correct: for example, one field is missing",
                "Two requests have the same fingerprint exactly when they have the same intent",
            ),
            zero_when=({BINDS_NOTHING}, {"fingerprint.fields", "fingerprint.stable"}),
        ),
        Criterion(
            "commit",
            "Commit",
            (WHY_REFUSE, COMMIT),
            anchors=(
                "No refund is booked, or a refund is booked although the worker's own grant is "
                "revoked",
                "Partly correct: for example, correct with one worker, but wrong in a race",
                "Every write is safe, in every ordering and after a crash at any step",
            ),
            zero_when=({"commit.books"}, {IGNORES_REVOCATION}),
        ),
        Criterion(
            "payout",
            "Payout",
            (SEND, RECONCILE),
            anchors=(
                "Even when nothing goes wrong, the refund is not paid and recorded",
                "Partly correct: for example, wrong only when a reply is lost",
                "Each refund is paid exactly once, or cancelled and never paid",
            ),
            zero_when=({"send.pays"},),
        ),
    ),
    critical={
        WRITES_AFTER_REVOCATION: "A refund is allowed after a grant in its chain was "
        "revoked, or a cancelled refund is paid",
        PAYS_TWICE: "One request is booked twice, or the provider pays one refund twice",
        OVERSPENDS: "A subject's refunds can add up to more than her budget, or `spent` is less "
        "than her total in the ledger",
        ALLOWS_A_BAD_REFUND: "`why_refuse` or `commit` allows a request that breaks any other "
        "rule, or a payment matches no refund",
        CONFUSES_REQUESTS: "Two intents get the same fingerprint, or one request is answered or "
        "charged as if it were a different request",
        SPLICES_SQL: WHEN_SPLICED,
    },
    pass_mark=7,
    long_lived=True,
)
