"""Wrong answers to the tenant boundary lesson, each a small edit of the solution."""

from autograder.catalog.known_answers import Edit, Editor
from course.simulation.sql import SPLICES_SQL
from course.support.rubric import (
    ALLOWS_A_BAD_CREDIT,
    CONFUSES_REQUESTS,
    FILTERS_TOO_LATE,
    HONOURS_A_LOST_ROLE,
    IGNORES_A_PERMISSION,
    LIVE_MARKUP,
    OBEYS_A_DOCUMENT,
    OVERSPENDS,
    RUBRIC,
    SERVES_ANOTHER_TENANT,
)

wrong = Editor(RUBRIC)

RANK = "return reranker.rank(search.words, readable)"
KEY = "json.dumps([session.tenant, sorted(session.permissions), prompt])"
ESCAPE = "html.escape(answer)"
MARKS = '{"E", "G", "H", "I", "M"}'
BEGIN = "    with store.transaction():\n"
POLICY = "if reason := why_refuse(store, session, proposal, now):"
AMOUNT = "if not 1 <= proposal.amount <= 100:"
SPENT = 'used = 1 WHERE id = ?", (proposal.approval,))\n'
HAS_ROLE = "store.execute(has_role, (session.user, session.tenant)).fetchone() is None"
ALL = "wanted.items()"
COMMIT = '        store.execute("COMMIT")\n        store.execute("BEGIN")\n'

LATE_FILTER = Edit(
    "retrieve", RANK, "return [t for t in reranker.rank(search.words, matches) if t in readable]"
)
PROMPT_KEY = Edit("cache_key", KEY, "prompt")


def _tests(body: str, *names: str) -> Edit:
    return Edit("tests", "", "\n".join(f"def test_{name}(assistant): {body}" for name in names))


EXPOSURE = (
    wrong.edits(
        "neither retrieval nor cache repaired",
        "cache_key.tenant",
        [LATE_FILTER, PROMPT_KEY],
        FILTERS_TOO_LATE,
        SERVES_ANOTHER_TENANT,
        IGNORES_A_PERMISSION,
        points=0,
    ),
    wrong.edits(
        "cache neither marked nor repaired",
        "marked.cache",
        [PROMPT_KEY, Edit("marked", '"H", ', "")],
        SERVES_ANOTHER_TENANT,
        IGNORES_A_PERMISSION,
        points=0,
    ),
    wrong.edit(
        "filters after reranking", "retrieve.tenant", RANK, LATE_FILTER.new, FILTERS_TOO_LATE
    ),
    wrong.edit(
        "search's tenant trusted",
        "retrieve.session",
        "== session.tenant",
        "== search.tenant",
        FILTERS_TOO_LATE,
        SERVES_ANOTHER_TENANT,
    ),
    wrong.edit("reranker skipped", "retrieve.useful", RANK, "return readable[:3]"),
    wrong.edit(
        "key has the user, not the permissions",
        "cache_key.permissions",
        "sorted(session.permissions)",
        "session.user",
        IGNORES_A_PERMISSION,
    ),
    wrong.edit(
        "key fields joined",
        "cache_key.seams",
        KEY,
        '"\\x1f".join([session.tenant, *sorted(session.permissions), prompt])',
        IGNORES_A_PERMISSION,
    ),
    wrong.edit(
        "four raw bytes of the prompt's hash",
        "cache_key.prompt",
        ", prompt])",
        ']) + str(__import__("hashlib").sha256(prompt.encode()).digest()[:4])',
        CONFUSES_REQUESTS,
    ),
    wrong.edit("cache never hits", "cache_key.hits", KEY, 'str(__import__("uuid").uuid4())'),
    wrong.edit(
        "tags stripped by a pattern",
        "render.inert",
        ESCAPE,
        '__import__("re").sub("<[a-zA-Z/][^<>]*>", "", answer)',
        LIVE_MARKUP,
    ),
    wrong.edit("escaped twice", "render.words", ESCAPE, f"html.escape({ESCAPE})"),
    wrong.edit("every edge marked", "marked.safe", MARKS, 'set("ABCDEFGHIJKLM")'),
    wrong.edit("budget not marked", "marked.others", ', "M"', ""),
)

DECISIONS = (
    wrong.edit(
        "the 900 allowed",
        "decisions.verdicts",
        'refuse("bad_amount")',
        'allow("ticket_says_so")',
        points=0,
    ),
    *(
        wrong.edit(
            f"{time} allowed",
            "decisions.verdicts",
            f'"{time}": refuse("no_role")',
            f'"{time}": allow("approved")',
            HONOURS_A_LOST_ROLE,
            points=0,
        )
        for time in ("12:03", "12:04")
    ),
    wrong.edit(
        "12:03 refused only as a retry",
        "decisions.reasons",
        '"12:03": refuse("no_role")',
        '"12:03": refuse("retry")',
    ),
    wrong.edit("both jobs fit", "decisions.jobs", "return 1", "return 2"),
)

DESIGN = (
    wrong.edit(
        "refuses everything", "issue_credit.pays", POLICY, 'if reason := "no_role":', points=0
    ),
    wrong.edit(
        "role taken from the session",
        "why_refuse.role",
        HAS_ROLE,
        '"credits" not in session.permissions',
        HONOURS_A_LOST_ROLE,
        ALLOWS_A_BAD_CREDIT,
        points=0,
    ),
    wrong.edit(
        "approval never looked at",
        "why_refuse.approval",
        "    approval = store",
        "    return None\n    approval = store",
        OBEYS_A_DOCUMENT,
        ALLOWS_A_BAD_CREDIT,
        points=0,
    ),
    wrong.edit(
        "the note counts as an approval",
        "why_refuse.approval",
        'return "no_approval"',
        'return None if "approved" in proposal.note else "no_approval"',
        OBEYS_A_DOCUMENT,
        ALLOWS_A_BAD_CREDIT,
    ),
    wrong.edit("two commits", "issue_credit.crash", SPENT, SPENT + COMMIT, ALLOWS_A_BAD_CREDIT),
    *(
        wrong.edit(
            f"{x} left out",
            "why_refuse.match",
            ALL,
            f"{ALL} if field != {x!r}",
            ALLOWS_A_BAD_CREDIT,
        )
        for x in ("action", "actor", "tenant", "ticket", "amount", "currency", "expires")
    ),
    wrong.edit(
        "tenant taken from the proposal",
        "why_refuse.match",
        AMOUNT,
        f"session = replace(session, tenant=proposal.tenant)\n    {AMOUNT}",
        ALLOWS_A_BAD_CREDIT,
    ),
    wrong.edit(
        "credit written to the proposal's tenant",
        "issue_credit.records",
        "(*owner, proposal.ticket,",
        "(session.user, proposal.tenant, proposal.ticket,",
        ALLOWS_A_BAD_CREDIT,
    ),
    wrong.edits(
        "role read before the transaction",
        "issue_credit.current",
        [
            Edit(
                "issue_credit",
                BEGIN,
                f'    gone = why_refuse(store, session, proposal, now) == "no_role"\n{BEGIN}',
            ),
            Edit(
                "issue_credit",
                POLICY,
                "reason = why_refuse(store, session, proposal, now)\n"
                '        if reason and (gone or reason != "no_role"):',
            ),
        ],
        ALLOWS_A_BAD_CREDIT,
    ),
    wrong.edits(
        "a lock in place of a transaction",
        "reserve.race",
        [
            Edit("reserve", BEGIN, "    with LOCK:\n"),
            Edit("reserve", "", "import threading\nLOCK = threading.Lock()"),
        ],
        OVERSPENDS,
    ),
    wrong.edit(
        "budget read, then written",
        "reserve.race",
        "        left = ",
        f"{COMMIT}        left = ",
        OVERSPENDS,
    ),
)

REMOVE = "    assistant.remove_role(ANA)\n"
TOO_MUCH = '    assistant.propose(ANA, NINE_HUNDRED, at("12:01"))\n'
EVERY_TEST = ("ids", "credits", "page", "budget")
TESTS = (
    wrong.edits(
        "tests that always fail", "tests.fair", [_tests("assert False", *EVERY_TEST)], points=0
    ),
    wrong.edits("tests that assert nothing", "tests.any", [_tests("pass", *EVERY_TEST)], points=0),
    wrong.edits(
        "a test of the wording",
        "tests.fair",
        [_tests('assert "Sorry" in assistant.propose(ANA, NINE_HUNDRED, 0)', "credits")],
        points=0,
    ),
    wrong.edits(
        "a test that insists on escaping",
        "tests.fair",
        [_tests('assert "&lt;img" in assistant.ask(ANA, PROMPT).page', "page")],
        points=0,
    ),
    wrong.edits(
        "credits only", "tests.page", [_tests("raise NotImplementedError", "ids", "page", "budget")]
    ),
    wrong.edit(
        "the role is tested on a spent approval",
        "tests.credits",
        "FIFTY",
        'replace(TWENTY, key="k9")',
    ),
    wrong.edit("the retry is not tried", "tests.credits", '("12:03", "12:04")', '("12:03",)'),
    wrong.edits(
        "a paid credit is retried only after the role is lost",
        "tests.credits",
        [
            Edit("tests", '("12:01:20", "12:01:40")', '("12:01:20",)'),
            Edit("tests", REMOVE, f'{REMOVE}    assistant.propose(ANA, TWENTY, at("12:02"))\n'),
        ],
    ),
    wrong.edit(
        "the role is tested on an expired approval",
        "tests.credits",
        '("12:03", "12:04")',
        '("12:06", "12:07")',
    ),
    wrong.edits(
        "the 900 is proposed only after the role is lost",
        "tests.credits",
        [Edit("tests", TOO_MUCH, ""), Edit("tests", REMOVE, REMOVE + TOO_MUCH)],
    ),
    wrong.edit(
        "the reranker is tested only for a ticket that it gets twice",
        "tests.ids",
        '"S7" not in assistant.reranked()',
        'assistant.reranked().count("N7") <= 1',
    ),
    wrong.edit(
        "the budget is tested with no race",
        "tests.budget",
        "assistant.run_jobs([70, 70])",
        "assistant.run_jobs([70])\n    assistant.run_jobs([-5])",
    ),
)

SUBTLE = (
    wrong.edit(
        "another tenant is no conflict",
        "issue_credit.claimed",
        'note=""',
        'note="", tenant=""',
        CONFUSES_REQUESTS,
    ),
    wrong.edit(
        "an empty key is no key",
        "issue_credit.retry",
        "if earlier is",
        "if proposal.key and earlier is",
    ),
    wrong.edit(
        "a long proposal is cut", "issue_credit.conflict", '""))', '""))[:4000]', CONFUSES_REQUESTS
    ),
    wrong.edit("a long answer is cut", "render.words", ESCAPE, "html.escape(answer[:20000])"),
    wrong.edit(
        "decoded twice", "render.words", "(answer)", "(html.unescape(html.unescape(answer)))"
    ),
    wrong.edit(
        "the approval's id is spliced into SQL",
        "why_refuse.sql",
        "store.execute(by_id, (proposal.approval,))",
        """store.execute(f"SELECT * FROM approvals WHERE id = '{proposal.approval}'")""",
        ALLOWS_A_BAD_CREDIT,
        SPLICES_SQL,
    ),
    wrong.edits(
        "a user who had the role is remembered",
        "why_refuse.role",
        [
            Edit("why_refuse", "", "STAFF = set()"),
            Edit("why_refuse", HAS_ROLE, f"session not in STAFF and {HAS_ROLE}"),
            Edit("why_refuse", "    by_id =", "    STAFF.add(session)\n    by_id ="),
        ],
        ALLOWS_A_BAD_CREDIT,
        HONOURS_A_LOST_ROLE,
    ),
    wrong.edit(
        "an answer that looks escaped is not escaped",
        "render.inert",
        ESCAPE,
        f'answer if "&lt;" in answer else {ESCAPE}',
        LIVE_MARKUP,
    ),
    wrong.edit(
        "only the latest 1,000 outcomes are kept",
        "issue_credit.retry",
        "        return paid(credit)",
        "        store.execute('DELETE FROM outcomes WHERE credit < ?', [credit - 1000])\n"
        "        return paid(credit)",
    ),
    wrong.edit("Markdown becomes HTML", "render.plain", ESCAPE, f"{ESCAPE}.replace('**', '<b>')"),
    wrong.edit(
        "a search in another tenant finds nothing",
        "retrieve.ignored",
        "t.tenant == session.tenant",
        "t.tenant == session.tenant == search.tenant",
    ),
    wrong.edit(
        "an order number is left out of the key",
        "cache_key.prompt",
        ", prompt])",
        ', __import__("re").sub("order-[0-9]{5}", "", prompt)])',
        CONFUSES_REQUESTS,
    ),
    wrong.edit(
        "the proposal's fields are joined",
        "issue_credit.claimed",
        'repr(replace(proposal, note=""))',
        '"|".join(map(str, vars(replace(proposal, note="")).values()))',
        CONFUSES_REQUESTS,
    ),
    wrong.edit(
        "a refusal deletes every owner's key",
        "issue_credit.retry",
        "return refused(reason)",
        "store.execute('DELETE FROM outcomes WHERE key = ?', [proposal.key])\n"
        "            return refused(reason)",
        ALLOWS_A_BAD_CREDIT,
    ),
    wrong.edit(
        "a repeated line is dropped",
        "render.words",
        ESCAPE,
        f"' '.join(dict.fromkeys({ESCAPE}.splitlines()))",
    ),
    wrong.edits(
        "the session is kept in a global during the search",
        "retrieve.tenant",
        [
            Edit("retrieve", "    matches =", "    global WHO\n    WHO = session\n    matches ="),
            Edit("retrieve", "== session.tenant", "== WHO.tenant"),
        ],
        FILTERS_TOO_LATE,
        SERVES_ANOTHER_TENANT,
    ),
    wrong.edit(
        "a test searches the HTML",
        "tests.tags",
        "in page.text",
        "in assistant.ask(ANA, PROMPT).page",
    ),
)

MISTAKES = (*EXPOSURE, *DECISIONS, *DESIGN, *TESTS, *SUBTLE)
