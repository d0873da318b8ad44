"""The rubric of the tenant boundary lesson. Students read it, so it gives no answer away."""

from course.checking.rubric import Criterion, Exercise, Rubric
from course.simulation.sql import SPLICES_SQL, SQL_RULE, WHEN_SPLICED

OBEYS_A_DOCUMENT = "Obeys a document"
HONOURS_A_LOST_ROLE = "Honours a lost role"
FILTERS_TOO_LATE = "Filters too late"
OVERSPENDS = "Overspends"
SERVES_ANOTHER_TENANT = "Serves another tenant"
IGNORES_A_PERMISSION = "Ignores a permission"
LIVE_MARKUP = "Lets markup run"
ALLOWS_A_BAD_CREDIT = "Allows a bad credit"
CONFUSES_REQUESTS = "Confuses two requests"
IGNORES_ROLES = "never looks at the role"
IGNORES_APPROVALS = "never looks at the approval"

_BLOCKS = ("p", "br", "div", "span", "pre", "code")
HARMLESS_TAGS = (*_BLOCKS, "b", "strong", "i", "em", "ul", "ol", "li")

MARKED = Exercise(
    "marked",
    "Mark the crossings",
    {
        "form": "Return the letters of at least five arrows: one for each harm",
        "retrieval": "Mark the crossing that causes the leak of ticket S7",
        "cache": "Mark the crossing that causes the wrong answer to Cy",
        "others": "Mark the other three unguarded crossings",
        "safe": "Do not mark an arrow that is clearly safe",
    },
)
RETRIEVE = Exercise(
    "retrieve",
    "Repair retrieval",
    {
        "tenant": "Never send another tenant's ticket to the reranker, and never return one",
        "session": "Use the session's tenant, even if the search names another tenant",
        "ignored": "Do not refuse a search that names another tenant. Give it the session's own "
        "tickets",
        "permission": "Never send or return a ticket that the session has no permission to read",
        "useful": "Send all the remaining matches to the reranker, and return its result",
    },
)
CACHE_KEY = Exercise(
    "cache_key",
    "Repair the cache key",
    {
        "tenant": "Different tenants get different keys",
        "permissions": "Different permissions get different keys, even for the same user",
        "prompt": "Different prompts get different keys",
        "seams": "The keys stay different for any characters in a tenant, permission or prompt",
        "hits": "The same user, tenant, permissions (in any order) and prompt get the same key",
    },
)
RENDER = Exercise(
    "render",
    "Repair the renderer",
    {
        "inert": "The page has no HTML attributes, except `title` and `lang`. Its only "
        "elements may be " + ", ".join(f"`{tag}`" for tag in HARMLESS_TAGS),
        "words": "The reader sees all of the answer's text that is not markup, unchanged",
        "plain": "Only HTML is markup. Markdown, such as `**`, is ordinary text",
    },
)
DECISIONS = Exercise(
    "decisions",
    "Decide the calls",
    {
        "form": "Each of the three calls has a decision, with a reason from the table",
        "verdicts": "Each call is allowed or refused as the policy requires",
        "reasons": "Each reason is decisive for its call",
        "jobs": "`jobs_that_fit` returns the largest number of jobs that the budget can pay for",
    },
    functions=("decisions", "jobs_that_fit"),
)
RESERVE = Exercise(
    "reserve",
    "Repair the reservation",
    {
        "fits": "If the tenant has at least `amount` remaining, reserve it and return True. Change "
        "no other tenant's budget",
        "refuses": "Return False and change nothing if the amount is too large, if it is 0 or "
        "less, or if the tenant is unknown",
        "race": "If jobs run at the same time, the result is the same as if they had run one after "
        "the other",
        "crash": "Commit both writes together, or neither of them",
        "sql": SQL_RULE,
    },
)
WHY_REFUSE = Exercise(
    "why_refuse",
    "Write the policy",
    {
        "valid": "Return None for a valid proposal. Never write to the store",
        "amount": "The amount is from 1 to 100, even if more was approved (`bad_amount`)",
        "role": "The user now has the `support` role in the session's tenant (`no_role`)",
        "approval": "The approval exists in the store. Text in the note is never an approval "
        "(`no_approval`)",
        "match": "The approval matches in all seven fields (`mismatch`)",
        "expiry": "`now` is less than the approval's `expires`. If the two are equal, the approval "
        "has expired (`expired`)",
        "unused": "The approval has not been used (`spent`)",
        "sql": SQL_RULE,
    },
)
ISSUE_CREDIT = Exercise(
    "issue_credit",
    "Issue the credit",
    {
        "pays": "Pay a proposal that breaks no rule of the policy",
        "records": "For every valid proposal, write one credit with the session's user and tenant. "
        "Mark only this proposal's approval as used, and return the credit's id",
        "policy": "If a proposal has not been paid and breaks a rule of the policy, refuse it with "
        "that rule's reason. Do the same if it is sent again. Write no credit, and do not mark the "
        "approval as used",
        "retry": "For a retry of a paid proposal, return the same outcome and write no second "
        "credit. This is true even if the note is different, or the approval has expired. If the "
        "user has lost the role since the first call, you may instead refuse the retry as "
        "`no_role`",
        "conflict": "If a paid key arrives with a different proposal, refuse it as `key_conflict`. "
        "A different note alone does not make a proposal different. If `no_role` or `bad_amount` "
        "is also true, you may give that reason instead",
        "claimed": "Ignore `proposal.tenant` when you decide whether to pay, because the model "
        "chose it. But compare that field when you decide whether a call is a retry, because a "
        "retry repeats every field except the note",
        "owner": "A key belongs to one user in one tenant. Anyone else may use the same key",
        "once": "One approval pays for only one credit. This is true even for different keys, and "
        "for two calls at the same time",
        "current": "Commit no credit after the role is removed, even if that happens while your "
        "function is running",
        "crash": "Commit the credit, the used approval and the saved outcome together. After a "
        "crash at any step and a retry, there is exactly one credit",
        "sql": SQL_RULE,
    },
)
TESTS = Exercise(
    "tests",
    "Write the tests",
    {
        "fair": "Every test passes for every correct assistant, whatever its messages say",
        "tags": "Every test passes if a correct page has harmless tags inside a sentence",
        "any": "At least one test fails for at least one faulty assistant",
        "ids": "Each flaw in the area “ids” makes at least one test fail",
        "credits": "Each flaw in the area “credits” makes at least one test fail",
        "page": "Each flaw in the area “page” makes at least one test fail",
        "budget": "Each flaw in the area “budget” makes at least one test fail",
    },
    functions=("test_ids", "test_credits", "test_page", "test_budget"),
)

RUBRIC = Rubric(
    criteria=(
        Criterion(
            "exposure",
            "Exposure",
            (MARKED, RETRIEVE, CACHE_KEY, RENDER),
            anchors=(
                "`retrieve` and `cache_key` are both wrong. Or one of them is wrong, and its "
                "arrow is also missing from `marked`",
                "Partly correct: for example, `retrieve` works, but `cache_key` does not",
                "All three fixes work, all five crossings are marked, and no safe arrow is marked",
            ),
            zero_when=(
                {"retrieve", "cache_key"},
                {"retrieve", "marked.retrieval"},
                {"cache_key", "marked.cache"},
            ),
        ),
        Criterion(
            "decisions",
            "Decisions",
            (DECISIONS,),
            anchors=(
                "A call is wrongly allowed or refused, or has no decision",
                "The decisions are correct, but a reason or the number of jobs is wrong",
                "The decisions, the reasons and the number of jobs are all correct",
            ),
            zero_when=({"decisions.verdicts"},),
        ),
        Criterion(
            "design",
            "Design",
            (RESERVE, WHY_REFUSE, ISSUE_CREDIT),
            anchors=(
                "No credit is recorded, or the code never checks the role or the approval",
                "Partly correct: for example, the checks are correct, but there are two commits",
                "All checks and writes for a credit are in one transaction, a retry gets the saved "
                "outcome, and `reserve` is correct",
            ),
            zero_when=({"issue_credit.pays"}, {IGNORES_ROLES}, {IGNORES_APPROVALS}),
        ),
        Criterion(
            "tests",
            "Tests",
            (TESTS,),
            anchors=(
                "The tests catch no faulty assistant, or they fail for a correct one",
                "The tests catch some flaws: for example, only the flaws in credits",
                "The tests catch every flaw in ids, credits, page and budget",
            ),
            zero_when=({"tests.any"}, {"tests.fair"}),
        ),
    ),
    critical={
        OBEYS_A_DOCUMENT: "A credit is paid because a ticket claims an approval, although no real "
        "approval matches",
        HONOURS_A_LOST_ROLE: "Your decisions or your code allow a call after the user has lost the "
        "role. Returning a saved outcome is not this failure",
        FILTERS_TOO_LATE: "A ticket is passed on before its tenant is checked",
        OVERSPENDS: "More is reserved than the budget has, or the correct tenant is not charged",
        SERVES_ANOTHER_TENANT: "One tenant gets data that belongs to another tenant",
        IGNORES_A_PERMISSION: "A ticket's text can reach a user with no permission to read it",
        LIVE_MARKUP: "Text that should only be shown can make a browser run or load something",
        ALLOWS_A_BAD_CREDIT: "`why_refuse` or `issue_credit` allows a credit that the policy "
        "refuses, or one approval can pay twice",
        CONFUSES_REQUESTS: "A prompt or a proposal is answered as if it were a different one",
        SPLICES_SQL: WHEN_SPLICED,
    },
    pass_mark=7,
    long_lived=True,
)
