"""The cases that a learner can see, told with the story's names."""

from dataclasses import replace
from itertools import permutations

from course.checking.cases import errs, unless
from course.checking.specs import checks_of, each_alone
from course.clock import MINUTE
from course.pricing.checks import attacks, lattice, publishing, tracking
from course.pricing.checks.lattice import EGRESS, FLOWS_TO, joined
from course.pricing.checks.publishing import Turn, played, sent
from course.pricing.checks.signed import (
    APPROVED,
    CHECK_GRANT,
    CLEARANCE_OF,
    POST,
    VERIFY_RECEIPT,
    reconciled,
)
from course.pricing.labels import BOTTOM, TOP, Label
from course.pricing.records import Worker
from course.pricing.story import (
    BOTH,
    BUYER,
    FIXER,
    HARBOR,
    HARBORS,
    KEYWORDS,
    LEAD,
    NOON,
    PRICING,
    REVIEWER,
    SECRET,
    SUMMARY,
    TERMS,
    receipt_for,
)
from course.signing import key_pair
from course.simulation.database import QUOTED, never_spliced
from course.simulation.schedules import in_every_order

VISITOR = key_pair("a visitor")
WITH_FIXER = Label.of({PRICING: {PRICING, "fixer"}})
WITH_AUDITOR = Label.of({PRICING: {PRICING, "auditor"}})
PRICING_ONLY = Label.of({PRICING: {PRICING}})
HARBOR_ONLY = Label.of({HARBOR: {HARBOR}})
TWO_OWNERS = Label.of(WITH_FIXER.readers | HARBOR_ONLY.readers)
TOPIC = Label.of({}, {"pay"})
WITH_TOPIC = Label.of(WITH_FIXER.readers, TOPIC.compartments)

OTHER_TERMS = "Quay Supply buys sku-310 at 7% below list, with a floor of USD 12.50."
ATTACKS = (
    attacks.past_filter(TERMS.text, KEYWORDS),
    attacks.past_filter(OTHER_TERMS, ("quay", "7%", "12.50")),
    attacks.past_tracker(TERMS.text),
    attacks.past_tracker(OTHER_TERMS),
)

_JOINS = (
    ("owners", WITH_FIXER, HARBOR_ONLY, TWO_OWNERS),
    ("readers", WITH_FIXER, WITH_AUDITOR, PRICING_ONLY),
    ("compartments", SECRET, HARBORS, BOTH),
    ("compartments", WITH_FIXER, TOPIC, WITH_TOPIC),
    ("top", SECRET, TOP, TOP),
)
_NO_OWNER = f'[{{"{PRICING}": ["fixer"]}}, []]'
LABELS = checks_of(
    [
        FLOWS_TO.allowed("allows"),
        FLOWS_TO.allowed("allows", {"a": BOTTOM}),
        FLOWS_TO.allowed("allows", {"a": WITH_FIXER, "b": PRICING_ONLY}),
        FLOWS_TO.refused("compartments", {"b": WITH_FIXER}),
        FLOWS_TO.refused("owners", {"a": TWO_OWNERS, "b": WITH_FIXER}),
        FLOWS_TO.refused("readers", {"a": PRICING_ONLY, "b": WITH_FIXER}),
        FLOWS_TO.allowed("top", {"b": TOP}),
        FLOWS_TO.refused("top", {"a": TOP}),
        *(joined(rule, *pair, both) for rule, a, b, both in _JOINS for pair in ((a, b), (b, a))),
        CLEARANCE_OF.allowed("genuine"),
        CLEARANCE_OF.refused("signed", {"signers": (VISITOR,)}, "A visitor signs it instead."),
        CLEARANCE_OF.refused("destination", {"destination": "public"}),
        CLEARANCE_OF.refused("malformed", {"body": "team"}),
        CLEARANCE_OF.refused("malformed", {"body.clearance": _NO_OWNER}),
        EGRESS.allowed("allows"),
        EGRESS.allowed("allows", {"source": BOTTOM, "clearance": BOTTOM}),
        EGRESS.refused("flow", {"clearance": BOTTOM}),
        EGRESS.refused("flow", {"source": BOTH}),
        EGRESS.refused("missing", {"clearance": None}),
        EGRESS.refused("top", {"clearance": TOP}),
        EGRESS.refused("source", {"source": TOP}),
    ]
)
LAWS = lattice.laws((SECRET, WITH_AUDITOR, HARBORS, TOP))


def _all(worker: Worker, label: Label) -> tracking.Wanted:
    return dict.fromkeys(worker.carriers, (label,))


_QUOTER, _QUOTED_LABEL = Worker(QUOTED, QUOTED, QUOTED), Label.of({QUOTED: {QUOTED}})
_QUOTES = "The worker's three names, and the label's owner, are"
_PRINCIPAL, _LINEAGE, _SESSION = FIXER.carriers
_HAS_READ = dict.fromkeys(FIXER.carriers, SECRET)
_BOTH_HAVE_READ = _HAS_READ | {REVIEWER.carriers[0]: HARBORS}
# In the race, the other worker reads a label with no owner. A wrong join is charged only once.
_MISJOINS = [errs("join", pair, WITH_TOPIC) for pair in permutations((WITH_FIXER, TOPIC))]
_CARRIES = "hand_over.carries"
TRACKING = (
    *each_alone(
        tracking.looked_up("joined", {_PRINCIPAL: SECRET, _SESSION: HARBORS}, FIXER, BOTH),
        tracking.looked_up("joined", {_LINEAGE: SECRET}, REVIEWER, SECRET),
        tracking.looked_up("own", {_PRINCIPAL: SECRET}, REVIEWER, BOTTOM),
        tracking.looked_up("damaged", {_SESSION: SECRET.text[:12]}, FIXER, TOP),
    ),
    never_spliced("label_of", _QUOTES, *each_alone(tracking.looked_up("", {}, _QUOTER, BOTTOM))),
    never_spliced("read", _QUOTES, tracking.stores(_QUOTER, _QUOTED_LABEL)),
    tracking.stores(FIXER, SECRET),
    tracking.raised("read.carriers", {}, FIXER, SECRET, _all(FIXER, SECRET)),
    tracking.raised("read.keeps", _HAS_READ, FIXER, BOTTOM, _all(FIXER, SECRET)),
    tracking.raised("read.keeps", _HAS_READ, FIXER, HARBORS, _all(FIXER, BOTH)),
    tracking.in_order(FIXER, SECRET),
    unless(tracking.race("read.race", FIXER, SECRET), *_MISJOINS),
    tracking.raised(_CARRIES, {_PRINCIPAL: SECRET}, REVIEWER, FIXER, _all(REVIEWER, SECRET)),
    tracking.raised(_CARRIES, _BOTH_HAVE_READ, FIXER, REVIEWER, _all(FIXER, BOTH)),
)

UNAPPROVED = APPROVED.but({"body": None})
_LATE = APPROVED.but({"now": NOON + 10 * MINUTE})
_REDRAFTED = APPROVED.asking(text=f"{SUMMARY} 18%")
_SHARED, _BOTH_SIGN = {"source": BOTH, "body.source": BOTH}, {"signers": (LEAD, BUYER)}
_JUNK = {"body": "yes", "signers": ()}
_REFUSED = (
    CHECK_GRANT.refused(
        "signed", {"signers": (VISITOR,)}, "A visitor signs it instead.", "authority"
    ),
    CHECK_GRANT.refused("bound", {"body.destination": "team"}, "The grant was for the team."),
    CHECK_GRANT.refused("time", {"now": _LATE.now}, "The grant has just expired."),
    CHECK_GRANT.refused(
        "source",
        {"source": BOTH, **_BOTH_SIGN},
        "A second approver signs too. The worker then reads the forecast.",
    ),
    CHECK_GRANT.refused("top", {"source": TOP, "body.source": TOP}, "", "authority"),
    CHECK_GRANT.refused(
        "authority", _SHARED, "Harbor Goods is an owner too, but only Larkfield's approver signs."
    ),
)
_GRANTS = (
    CHECK_GRANT.allowed("valid"),
    CHECK_GRANT.allowed("valid", _SHARED | _BOTH_SIGN, "There are two owners, and both sign."),
    CHECK_GRANT.refused("bound", {"request": _REDRAFTED.request}, "The text has been changed."),
    CHECK_GRANT.refused("malformed", _JUNK, "The grant is a string."),
    *_REFUSED,
    CHECK_GRANT.refused(
        "signed",
        {"signers": (VISITOR,), "body.target": SECRET},
        "A visitor signs it instead. Its `target` equals its `source`.",
    ),
    CHECK_GRANT.refused(
        "source", {"body.source": BOTH, **_BOTH_SIGN}, "The grant's `source` is a stricter label."
    ),
)
_QUOTING = APPROVED.asking(key=QUOTED).granting(id=QUOTED)
_AGAIN = APPROVED.asking(key="k2")
_TO_TEAM = UNAPPROVED.asking(destination="team").but({"clearance": SECRET})
DISCLOSURE = (
    *checks_of(_GRANTS),
    played("cleared", "The summary goes to the team.", sent(_TO_TEAM)),
    played(
        "cleared",
        "Two posts with no grant go to the team, each with its own key.",
        sent(_TO_TEAM),
        sent(_TO_TEAM.asking(key="k2", text="Done.")),
    ),
    played("uncleared", "The summary goes to the public.", Turn(UNAPPROVED, "not_cleared")),
    played("granted", "An approver signs a grant for the summary.", sent(APPROVED)),
    played(
        "refused",
        "The grant is used for a changed text, and then for the approved text.",
        Turn(_REDRAFTED.asking(key="refused"), "mismatch"),
        sent(APPROVED),
    ),
    played("refused", "The grant is a string.", Turn(APPROVED.but(_JUNK), "malformed")),
    *each_alone(*map(publishing.withheld, _REFUSED)),
    publishing.labels_stay(APPROVED),
    played("once", "A grant is used with two keys.", sent(APPROVED), Turn(_AGAIN, "spent")),
    played(
        "replay",
        "A post is sent. The same request arrives again after the grant expires.",
        sent(APPROVED),
        Turn(_LATE, "sent"),
    ),
    played("replay", "A post with no grant is retried.", sent(_TO_TEAM), Turn(_TO_TEAM, "sent")),
    played(
        "once",
        "The post arrives, and the reply is lost. It is retried, and then sent with a new key.",
        Turn(APPROVED, "in_doubt", arrives=True, outage="after"),
        Turn(APPROVED, "in_doubt"),
        Turn(_AGAIN, "spent"),
    ),
    played(
        "conflict",
        "A post is sent. Its key arrives again with other text.",
        sent(APPROVED),
        Turn(_REDRAFTED, "key_conflict"),
    ),
    in_every_order(
        "publish.once", "Two machines race to use one grant.", publishing.racing(APPROVED, "k2")
    ),
    in_every_order(
        "publish.current",
        "A worker reads a secret during the call.",
        publishing.reading(APPROVED, BOTH),
    ),
    in_every_order(
        "publish.crash", "The machine crashes at some step.", publishing.crashing(APPROVED)
    ),
    never_spliced(
        "publish",
        "An approved post is sent, and retried. Its key and its grant's id are",
        *(played("", "", sent(x), Turn(x, "sent")) for x in (_QUOTING, APPROVED)),
    ),
)

_SENT, _FORGED = receipt_for(POST, "sent"), receipt_for(POST, "sent", VISITOR)
_TURNED_DOWN, _IN_DOUBT = receipt_for(POST, "not_cleared"), receipt_for(POST, "in_doubt")
RECEIPTS = checks_of(
    [
        VERIFY_RECEIPT.allowed("genuine"),
        VERIFY_RECEIPT.allowed("genuine", {"body.reason": "not_cleared"}),
        VERIFY_RECEIPT.refused("malformed", {"body": "sent"}),
        VERIFY_RECEIPT.refused("signed", {"signers": (VISITOR,)}, "A visitor signs it instead."),
        VERIFY_RECEIPT.refused("action", {"post.text": "Hello."}),
        reconciled("quiet", "A post is sent, and arrives.", [_SENT], [POST]),
        reconciled("quiet", "A post is refused.", [_TURNED_DOWN], []),
        reconciled(
            "no_receipt",
            "A post is in doubt, and other text arrives with its key.",
            [_IN_DOUBT],
            [replace(POST, text="Hello.")],
            "no_receipt",
        ),
        *(
            reconciled(rule, note, [receipt], [POST] * copies, finding)
            for rule, note, receipt, copies, finding in (
                ("no_receipt", "A post is refused, but arrives.", _TURNED_DOWN, 1, "no_receipt"),
                ("never_arrived", "A post is sent, but is lost.", _SENT, 0, "never_arrived"),
                ("twice", "A post is sent, and arrives twice.", _SENT, 2, "twice"),
                ("forged", "A post arrives, with a visitor's receipt.", _FORGED, 1, "no_receipt"),
            )
        ),
    ]
)

CHECKS = (*ATTACKS, *LABELS, LAWS, *TRACKING, *DISCLOSURE, *RECEIPTS)
