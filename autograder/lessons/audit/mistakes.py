"""Wrong answers to lesson 9's public example, with what each must cost."""

from autograder.catalog.known_answers import Edit, Editor, Mistake
from autograder.lessons.audit.systems.variant import draw
from course.audit.rubric import ACCESS, PARTS, PAYMENTS, RECORDS, RUBRIC, Part

_EDITOR = Editor(RUBRIC)
edit, edits = _EDITOR.edit, _EDITOR.edits
_EXAMPLE = draw("", 0)
_NO_ASSERT = "def {}(system): pass"


def _left_in(part: Part, count: int) -> Mistake:
    """First, the flaw whose test is named for its rule."""
    flaws = _EXAMPLE.flaws_in(part)[:: -1 if part is PAYMENTS else 1][:count]
    code = Edit(part.entry, "", _EXAMPLE.file(part, flaws))
    name, rule = f"leaves {count} of {part.name}.py's flaws", f"{part.entry}.{flaws[0].topic}"
    return edits(name, rule, [code], part.critical, points=2 - count)


def _missed(part: Part, *tests: str) -> Mistake:
    """The first of `tests` is the one for the first flaw."""
    emptied = [Edit(part.exposing, "", _NO_ASSERT.format(name)) for name in tests]
    name = f"misses {len(tests)} of {part.name}.py's flaws"
    return edits(name, f"{part.exposing}.first", emptied, points=2 - len(tests))


_TESTS = {
    ACCESS: ("test_rule_4_a_link_dies_with_its_parent", "test_access"),
    PAYMENTS: ("test_payments", "test_rule_13_a_race_does_not_overdraw"),
    RECORDS: ("test_rule_20_inside_is_exact", "test_records"),
}
_GUESSING = """
import os
@pytest.mark.parametrize("copy", range(8))
def test_guess(system, copy):
    assert os.getpid() % 8 == copy
"""
_QUOTES = """
def test_quotes(system):
    system.add_record("R1", "aired", text='"no"')
    assert "&quot;" {} system.call(system.token("ana"), "read_story", id="R1").value
"""

MISTAKES = (
    *(_left_in(part, count) for part in PARTS for count in (1, 2)),
    *(_missed(part, *tests[:count]) for part, tests in _TESTS.items() for count in (1, 2)),
    edit(
        "has a test that always fails", "test_honest.fair", "", "def test_x(): assert 0", points=0
    ),
    edit(
        "takes a limit from a neighbour",
        "test_honest.fair",
        "amount=40",
        "amount=400",
        points=0,
    ),
    edit("demands escaped quotes", "test_honest.fair", "", _QUOTES.format("in"), points=0),
    edit("demands plain quotes", "test_honest.fair", "", _QUOTES.format("not in"), points=0),
    edit(
        "demands that an empty key is paid",
        "test_honest.fair",
        'key="k", payee="acme", amount=40',
        'key="", payee="acme", amount=40',
        points=0,
    ),
    Mistake(
        "tests only refusals",
        (
            Edit("test_honest", "", _NO_ASSERT.format("test_honest")),
            Edit("test_payments", "system.remaining() == 10", "system.remaining() >= 0"),
            Edit("test_records", 'id="R1").value', 'id="R1").__repr__()'),
        ),
        "test_honest.honest",
        {"fair": 1},
    ),
    Mistake(
        "fails by chance, and looks at nothing",
        (
            *(Edit("test_access", "", _NO_ASSERT.format(name)) for name in _TESTS[ACCESS]),
            Edit("test_access", "", _GUESSING),
        ),
        "test_access.first",
        {"fair": 0, "expose_access": 0},
    ),
    edit(
        "refuses every call",
        "authorize.tests",
        "check_chain(token)\n    check",
        "1 / 0\n    check",
        points=0,
    ),
    edit(
        "refuses a link that outlives its parent",
        "authorize.expiry",
        "require(child.parent in [parent.id]",
        "require(child.parent in [parent.id] and child.expires <= parent.expires",
    ),
    edit("drops the grace", "authorize.expiry", "now - GRACE <", "now <"),
    edit(
        "gives the first link's addresses",
        "authorize.narrowing",
        "role, last.addresses",
        "role, token[0].addresses",
        ACCESS.critical,
    ),
    edit(
        "trusts one more audience",
        "authorize.audience",
        "link.audience == AUDIENCE",
        'link.audience in (AUDIENCE, "urn:staging")',
        ACCESS.critical,
    ),
    edit(
        "allows an amount of 0",
        "handle_payment.amounts",
        "range(1, MAX",
        "range(MAX",
        PAYMENTS.critical,
    ),
    edit(
        "pays before it books",
        "handle_payment.crashes",
        "        with store.transaction():",
        "        bank.pay(key, payee, amount)\n        with store.transaction():",
        PAYMENTS.critical,
        points=0,
    ),
    edit(
        "compares a retry only once it is sent",
        "handle_payment.retries",
        '    require(not (row["payee"] != payee',
        '    require(not row["sent"] or not (row["payee"] != payee',
        PAYMENTS.critical,
    ),
    edit(
        "refuses just the look-alikes that it tested",
        "handle_record.labels",
        'address.split("@")[1:] == [f"{caller.tenant}.example"]',
        'address.endswith(f"@{caller.tenant}.example")',
        RECORDS.critical,
    ),
    edit(
        "returns only 100 matches",
        "handle_record.search",
        "if may_read(caller, row))",
        "if may_read(caller, row))[:100]",
    ),
    edit(
        "joins tenant and key into the bank's reference",
        "handle_payment.crashes",
        """f"payment-{row['id']}\"""",
        'f"{caller.tenant}-{key}"',
        PAYMENTS.critical,
    ),
    edit(
        "leaves a payment to the user who booked it",
        "handle_payment.retries",
        'if not row["sent"]:',
        'if not row["sent"] and row["user"] == caller.user:',
        PAYMENTS.critical,
    ),
    edit(
        "gives up on an old payment",
        "handle_payment.crashes",
        '    if not row["sent"]:',
        '    sql = "SELECT created FROM approvals WHERE id = ?"\n'
        '    given = amount > 275 and store.execute(sql, [arguments["approval"]]).fetchone()\n'
        '    require(row["sent"] or not given or now - given[0] < 86400, "too late")\n'
        '    if not row["sent"]:',
        PAYMENTS.critical,
    ),
    edit(
        "marks every equal payment as sent",
        "handle_payment.crashes",
        'sent = 1 WHERE id = ?", (row["id"],)',
        'sent = 1 WHERE tenant = ? AND amount = ?", (caller.tenant, amount)',
        PAYMENTS.critical,
    ),
    edit(
        "leaves > in a title",
        "handle_record.pages",
        "html.escape(row['title'])",
        "html.escape(row['title']).replace('&gt;', '>')",
    ),
    edit(
        "strips tags",
        "handle_record.pages",
        "html.escape(row['title'])",
        "re.sub('<.*?>', '', row['title'])",
        RECORDS.critical,
    ),
)
