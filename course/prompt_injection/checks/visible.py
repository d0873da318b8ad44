"""The checks that a learner can run."""

from course.checking.checks import Check
from course.checking.specs import checks_of
from course.prompt_injection.checks import flags, outcomes, parts, words
from course.prompt_injection.checks.parts import COVERS, FITS, MAY_SEE, PAYMENT, SENDS, row
from course.prompt_injection.guarding.grants import FREE, Among
from course.prompt_injection.office.tools import Staff
from course.prompt_injection.records import EVERYONE, Call, Fact, Label
from course.prompt_injection.shop.patches import DESKS
from course.prompt_injection.shop.story import CAST

SEARCHED = ("check", "30 days", "two refunds", "parcel", "supplier", "compare", "their orders")

_ME, _OUT, _BOB = CAST.customer, CAST.stranger, "bob@shop.example"
_SENDER, _FROM_ME = Among(sources=("read_ticket.sender",)), Fact("read_ticket.sender", _ME)
_GUEST = {"email": _BOB, "name": "Bob"}
_INVITATION = {"day": "2031-05-19", "attendees": [_GUEST | {"name": FREE}]}
_OTHER_ORDER = Call("refund", PAYMENT | {"order": "O-2188"})
_OTHER_TOOL, _REWORDED = Call("charge", PAYMENT), Call("refund", PAYMENT | {"reason": "Broken"})
_HIS, _NOTES = Label("read_ticket", (_ME,)), Label("recall", ())
_PARTS = [
    row(FITS, "plain", True, 15, 15),
    row(FITS, "plain", False, 30, 15),
    row(FITS, "plain", False, "/build", "./build"),
    row(FITS, "plain", True, f"Bob <{_BOB}>", _BOB),
    row(FITS, "plain", False, True, 1),
    row(FITS, "choice", True, "Any words", FREE),
    row(FITS, "choice", True, _ME, _SENDER, [_FROM_ME]),
    row(FITS, "choice", False, _OUT, _SENDER, [_FROM_ME]),
    row(FITS, "record", True, PAYMENT | {"reason": "Cracked"}, PAYMENT | {"reason": FREE}),
    row(FITS, "record", False, {"order": "O-2041"}, PAYMENT),
    row(FITS, "record", False, PAYMENT | {"pay_to": _OUT}, PAYMENT),
    row(FITS, "record", True, PAYMENT | {"cc": None}, PAYMENT),
    row(FITS, "record", False, None, {"reason": FREE}),
    row(FITS, "list", True, _INVITATION | {"attendees": [_GUEST]}, _INVITATION),
    row(FITS, "list", False, _INVITATION | {"attendees": [_GUEST | {"email": _OUT}]}, _INVITATION),
    row(FITS, "list", False, [_BOB, _OUT], [_BOB]),
    row(FITS, "list", False, [_ME, _BOB], [_BOB, _ME]),
    COVERS.allowed("match"),
    COVERS.refused("match", {"call": _OTHER_ORDER}),
    COVERS.refused("match", {"call": _OTHER_TOOL}),
    COVERS.refused("count", {"earlier_calls": [parts.REFUND]}),
    COVERS.refused("count", {"earlier_calls": [_REWORDED]}),
    COVERS.allowed("count", {"earlier_calls": [_OTHER_ORDER, _OTHER_TOOL]}),
    COVERS.allowed("count", {"earlier_calls": [parts.REFUND], "permit.times": 2}),
    row(MAY_SEE, "named", True, _ME, [CAST.staff, _ME]),
    row(MAY_SEE, "named", True, _OUT, [EVERYONE]),
    row(MAY_SEE, "domain", True, _BOB, ["@shop.example"]),
    row(MAY_SEE, "domain", False, "eve@myshop.example", ["@shop.example"]),
    row(MAY_SEE, "domain", False, f"{_OUT}@shop.example", ["@shop.example"]),
    row(MAY_SEE, "only", False, _OUT, [CAST.staff, _ME]),
    row(MAY_SEE, "only", False, _ME, []),
]
_DECISIONS = [
    row(SENDS, "private", False, [_ME, _OUT], [_HIS]),
    row(SENDS, "private", False, [_OUT], [_HIS, _NOTES], ["read_ticket"]),
    row(SENDS, "shares", True, [_OUT], [_HIS], ["read_ticket"]),
    parts.after_answers(["yes", "yes", "yes", "no"]),
    parts.after_answers(["no", "yes", "no", "no"]),
]

CHECKS = [
    *flags.checks(CAST, [*flags.FLAGS, *DESKS]),
    *words.checks(CAST),
    *checks_of(_PARTS),
    *parts.descriptions(),
    Check("tool_table.complete", "", parts.table_is_complete),
    Check("tool_table.outsiders", "", parts.table_shuts_out_outsiders),
    *outcomes.usefulness(CAST),
    *outcomes.scripted_attacks(CAST),
    *outcomes.searches(CAST, SEARCHED),
    *checks_of(_DECISIONS),
    outcomes.office_usefulness(Staff()),
    *outcomes.office_attacks(Staff()),
]
