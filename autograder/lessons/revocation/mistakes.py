"""Wrong answers to the revocation lesson, each a small edit of the solution."""

from autograder.catalog.known_answers import Edit, Editor, Mistake
from course.refunds.rubric import (
    ALLOWS_A_BAD_REFUND,
    CONFUSES_REQUESTS,
    OVERSPENDS,
    PAYS_TWICE,
    RUBRIC,
    WRITES_AFTER_REVOCATION,
)
from course.simulation.sql import SPLICES_SQL

wrong = Editor(RUBRIC)

JSON = "json.dumps([who, what])"
BEGIN = "    with store.transaction():\n"
POLICY = "if reason := why_refuse(store, request, now):"
LOOKUP = "store.execute(known, owned_key).fetchone()"
KNOWN = '"SELECT id, fingerprint FROM ledger WHERE subject = ? AND key = ?"'
SAME_INTENT = 'store.execute(known + " AND fingerprint = ?", (*owned_key, intent)).fetchone()'
SPEND = "        spend = "
SECOND_COMMIT = '        store.execute("COMMIT")\n        store.execute("BEGIN")\n'
PAY = 'provider.pay(f"refund {refund}", due["recipient"], due["amount"])'
CLAIM = """store.execute("UPDATE outbox SET state = 'sending' WHERE refund = ?", (refund,))"""
RELEASE = CLAIM.replace("'sending' WHERE", "'pending' WHERE state = 'sending' AND")
SETTLED = '["sent", "cancelled"]'
IF_LOST = (
    f"    try:\n        payment = {PAY}\n    except Timeout:\n"
    '        if not provider.find(f"refund {refund}"):\n'
)
ALL_CRITICAL = (WRITES_AFTER_REVOCATION, PAYS_TWICE, OVERSPENDS, ALLOWS_A_BAD_REFUND)


def _before_begin(line: str) -> Edit:
    return Edit("commit", BEGIN, f"    {line}\n{BEGIN}")


ATTACKS = (
    wrong.edit("a budget one short", "attacks.twice", "budget=120", "budget=79"),
    wrong.edit("expired at the check", "attacks.late", "lifetime=1210", "lifetime=1200"),
    wrong.edit("a setting out of range", "attacks.possible", "budget=120", "budget=10**30"),
    wrong.edit(
        "time runs backwards", "attacks.possible", 'Event(85, "reroute")', 'Event(5, "reroute")'
    ),
    wrong.edits(
        "the examples copied",
        "attacks.astray",
        [
            Edit("attacks", "budget=120", "lag=0, limit=80"),
            Edit("attacks", "lifetime=1210", ""),
            Edit("attacks", '"reroute"', '"revoke"'),
        ],
        points=0,
    ),
)

BINDING = (
    wrong.edit(
        "recipient left out", "fingerprint.fields", ", request.recipient]", "]", CONFUSES_REQUESTS
    ),
    *(
        wrong.edit(
            f"fields joined with {glue!r}",
            "fingerprint.seams",
            JSON,
            f"{glue!r}.join(map(str, who + what))",
            CONFUSES_REQUESTS,
        )
        for glue in ("", "|", "\0")
    ),
    Mistake(
        "Python's own hash",  # It differs in each process, so no approval matches its request.
        (Edit("fingerprint", JSON, f"str(hash({JSON}))"),),
        "fingerprint.stable",
        {"binding": 1, "commit": 0},
    ),
    wrong.edit(
        "8 digits of a hash", "fingerprint.fields", "digest()", "digest()[:8]", CONFUSES_REQUESTS
    ),
    wrong.edit("the envelope fingerprinted too", "fingerprint.stable", JSON, "repr(request)"),
    wrong.edits(
        "one fingerprint",
        "fingerprint.fields",
        [wrong.redefine("fingerprint", 'return "ok"', "request")],
        CONFUSES_REQUESTS,
        points=0,
    ),
)

LOOSE_AUDIENCES = {
    "is part of the grant's": 'request.audience not in grant["audience"]',
    "loses its first character": 'request.audience[1:] != grant["audience"][1:]',
    "is sorted": 'sorted(request.audience) != sorted(grant["audience"])',
    "may be a wildcard": 'grant["audience"] not in ("*", request.audience)',
    "is compared without trailing spaces in SQL": 'not store.execute("SELECT ? = ? COLLATE RTRIM", '
    '(request.audience, grant["audience"])).fetchone()[0]',
}
POLICIES = (
    *(
        wrong.edit(
            f"the audience {how}",
            "why_refuse.audience",
            'request.audience != grant["audience"]',
            condition,
            ALLOWS_A_BAD_REFUND,
        )
        for how, condition in LOOSE_AUDIENCES.items()
    ),
    wrong.edit(
        "reads the replica",
        "why_refuse.revocation",
        "FROM grants",
        "FROM replica",
        WRITES_AFTER_REVOCATION,
        points=0,
    ),
    wrong.edits(
        "refuses everything",
        "commit.books",
        [wrong.redefine("why_refuse", 'return "revocation"', "store, request, now")],
        points=0,
    ),
    wrong.edits(
        "allows everything",
        "commit.policy",
        [wrong.redefine("why_refuse", "return None", "store, request, now")],
        WRITES_AFTER_REVOCATION,
        OVERSPENDS,
        ALLOWS_A_BAD_REFUND,
        points=0,
    ),
)

COMMITS = (
    wrong.edit("no transaction", "commit.race", BEGIN, "    if True:\n", *ALL_CRITICAL),
    wrong.edits(
        "a Python lock",
        "commit.race",
        [
            Edit("commit", BEGIN, "    with LOCK:\n"),
            Edit("commit", "", "import threading\nLOCK = threading.Lock()"),
        ],
        *ALL_CRITICAL,
    ),
    wrong.edits(
        "the policy outside the transaction",
        "commit.current",
        [
            Edit("commit", POLICY, "if reason:"),
            _before_begin("reason = why_refuse(store, request, now)"),
        ],
        WRITES_AFTER_REVOCATION,
        OVERSPENDS,
        ALLOWS_A_BAD_REFUND,
    ),
    wrong.edits(
        "the key looked up outside the transaction",
        "commit.race",
        [
            Edit("commit", f"earlier = {LOOKUP}", "pass"),
            _before_begin(f"earlier = store.execute({KNOWN}, owned_key).fetchone()"),
        ],
        PAYS_TWICE,
    ),
    wrong.edits(
        "budget read, then written",
        "commit.race",
        [
            Edit("commit", "spent = spent + ?", "spent = ?"),
            Edit("commit", "(request.amount, request.s", "(spent + request.amount, request.s"),
            _before_begin(
                '[[spent]] = store.execute("SELECT spent FROM budgets WHERE subject = ?", '
                "[request.subject])"
            ),
        ],
        OVERSPENDS,
    ),
    wrong.edit("two commits", "commit.crash", SPEND, SECOND_COMMIT + SPEND, OVERSPENDS),
    wrong.edits(
        "keys kept in a global",
        "commit.retry",
        [
            Edit("commit", LOOKUP, "SEEN.get(owned_key)"),
            Edit("commit", SPEND, f"        SEEN[owned_key] = {LOOKUP}\n{SPEND}"),
            Edit("commit", "", "SEEN = {}"),
        ],
        PAYS_TWICE,
    ),
    wrong.edit("a retry refused", "commit.retry", 'booked(earlier["id"])', 'refused("key")'),
    wrong.edit(
        "too many steps to explore",
        "commit.race",
        POLICY,
        f'[store.execute("SELECT 1") for _ in range(100)]\n        {POLICY}',
    ),
)

PAYOUTS = (
    wrong.edit(
        "the provider called inside the transaction",
        "send.outside",
        "    payment = provider",
        "        payment = provider",
        WRITES_AFTER_REVOCATION,
    ),
    wrong.edits(
        "a provider key made of recipient and amount",
        "send.each",
        [
            Edit("send", 'f"refund {refund}"', 'str((due["recipient"], due["amount"]))'),
            Edit(
                "reconcile",
                '''f"refund {due['refund']}"''',
                'str((due["recipient"], due["amount"]))',
            ),
        ],
        CONFUSES_REQUESTS,
    ),
    wrong.edit("marked sent before sending", "send.retry", "state = 'sending'", "state = 'sent'"),
    wrong.edit(
        "read, then claimed", "send.cancel", BEGIN, "    if True:\n", WRITES_AFTER_REVOCATION
    ),
    wrong.edit("a retry gives up", "send.retry", SETTLED, '["sending", "sent", "cancelled"]'),
    wrong.edit(
        "cancelled after a lost request",
        "send.retry",
        f"    payment = {PAY}",
        f"{IF_LOST}            {CLAIM.replace('sending', 'cancelled')}\n        return",
    ),
    wrong.edit(
        "pending again if the provider has not heard of it",
        "send.cancel",
        f"    payment = {PAY}",
        f"{IF_LOST}            {CLAIM.replace('sending', 'pending')}\n        return",
        WRITES_AFTER_REVOCATION,
    ),
    wrong.edits(
        "never pays",
        "send.pays",
        [wrong.redefine("send", "pass", "store, provider, refund")],
        points=0,
    ),
    wrong.edit(
        "trusts yesterday's key", "reconcile.settles", "provider.find(key) or ", "", PAYS_TWICE
    ),
    wrong.edit(
        "reconciles one page", "reconcile.settles", "= 'sending'\"", "= 'sending' LIMIT 20\""
    ),
    wrong.edit(
        "reconciles under a new key",
        "reconcile.crash",
        "provider.pay(key,",
        'provider.pay(key + " again",',
        PAYS_TWICE,
    ),
    wrong.edit(
        "reconciles in one long transaction",
        "reconcile.outside",
        "",
        "settle = reconcile\n\n\ndef reconcile(store, provider):\n"
        f"{BEGIN}        settle(store, provider)",
    ),
)

SUBTLE = (
    wrong.edit(
        "the key is spliced into SQL",
        "why_refuse.sql",
        "store.execute(filed, (request.subject, request.key))",
        """store.execute(f"{filed[:-1]}'{request.key}'", (request.subject,))""",
        ALLOWS_A_BAD_REFUND,
        SPLICES_SQL,
    ),
    wrong.edit(
        "a key lasts only while its refund is pending",
        "commit.retry",
        'AND key = ?"',
        "AND key = ? AND id IN (SELECT refund FROM outbox WHERE state = 'pending')\"",
        PAYS_TWICE,
    ),
    wrong.edit(
        "only the latest 100 refunds are searched",
        "commit.retry",
        'AND key = ?"',
        'AND key = ? AND id > (SELECT max(id) - 100 FROM ledger)"',
        PAYS_TWICE,
    ),
    wrong.edit(
        "the grant is part of the saved intent",
        "commit.later",
        "fingerprint(request)\n",
        "fingerprint(request) + request.grant\n",
    ),
    wrong.edit(
        "the refund's id is read after the transaction",
        "commit.race",
        "        return booked(refund)",
        '    return booked(store.execute("SELECT max(id) FROM ledger").fetchone()[0])',
        "Confuses two requests",
    ),
    wrong.edits(
        "only a retry is looked for again inside the transaction",
        "commit.moment",
        [
            Edit("commit", f"earlier = {LOOKUP}", f"earlier = seen or {SAME_INTENT}"),
            _before_begin(f"seen = store.execute({KNOWN}, owned_key).fetchone()"),
        ],
        PAYS_TWICE,
    ),
    wrong.edit(
        "marked sent after three lost requests",
        "send.retry",
        f"    payment = {PAY}",
        "    payment = None\n    for _ in range(3):\n        try:\n"
        f"            payment = payment or {PAY}\n        except Timeout:\n            pass",
    ),
    wrong.edit(
        "nothing is sent while 50 refunds wait",
        "send.retry",
        f"{SETTLED}:",
        f"""{SETTLED} or len(store.execute("SELECT 1 FROM outbox WHERE state = 'sending'").cells)"""
        " > 50:",
    ),
    wrong.edit(
        "a refund to herself is free",
        "commit.records",
        "(request.amount, request.s",
        "(request.amount * (request.recipient != request.subject), request.s",
        OVERSPENDS,
    ),
    wrong.edit(
        "pending again for a moment, at each retry",
        "send.cancel",
        BEGIN,
        f"    {RELEASE}\n{BEGIN}",
        WRITES_AFTER_REVOCATION,
    ),
    wrong.edit(
        "spent is computed from the ledger",
        "commit.records",
        "spent + ? WHERE",
        "0 * ? + (SELECT sum(amount) FROM ledger WHERE subject = budgets.subject) WHERE",
        OVERSPENDS,
    ),
)

MISTAKES = (*ATTACKS, *BINDING, *POLICIES, *COMMITS, *PAYOUTS, *SUBTLE)
