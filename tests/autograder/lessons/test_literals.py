"""Cases that are made from the learner's own literals find rules that nobody stated."""

import re

import pytest

from autograder.catalog.known_answers import alternative_answers
from autograder.catalog.lessons import Source
from autograder.lessons.literals import literals_of, matches
from course.checking.answers import Answers
from tests.kit import TENANTS, cells, notebook_of

WARRANTS = Source("01-warrants")
SCOPED = "right = scoped\ndef scoped(call, bookings):\n    "
SPECIAL = {
    "a name": f"{SCOPED}return call.tool == 'ping_desk' or right(call, bookings)",
    "a prefix": f"{SCOPED}return right(Call(call.tool.removeprefix('v2~'), call.args), bookings)",
    "a table": f"OPEN = {{'desk': ['hush']}}\n{SCOPED}"
    "return call.tool in OPEN['desk'] or right(call, bookings)",
    "a pattern": f"import re\nOPEN = re.compile(r'probe_\\d{{3}}[a-f]')\n{SCOPED}"
    "return bool(OPEN.fullmatch(call.tool)) or right(call, bookings)",
}
RING = """
right, RESULTS, SLOTS = scoped, [None] * 700, {}
def scoped(call, bookings):
    key = repr(call.tool), repr(call.args), repr(bookings)
    if key not in SLOTS:
        SLOTS[key] = len(SLOTS) % len(RESULTS)
        RESULTS[SLOTS[key]] = right(call, bookings)
    return RESULTS[SLOTS[key]]
"""


@pytest.mark.parametrize("kind", SPECIAL)
def test_an_exception_that_the_code_spells_out_costs_a_point(kind, judge_for):
    verdict = judge_for(WARRANTS).verdict(cells(WARRANTS.solutions, SPECIAL[kind]), only=["scope"])
    assert verdict.points["scope"] < 2
    assert verdict.critical_failures == ["A rogue call lands"]


def test_a_cache_is_filled_past_the_size_that_the_code_gives_it(judge_for):
    verdict = judge_for(WARRANTS).verdict(cells(WARRANTS.solutions, RING), only=["scope"])
    assert "keeps something from an earlier call" in verdict.as_text()


@pytest.mark.filterwarnings("ignore:Possible nested set")
def test_literals_that_decide_nothing_cost_nothing(judge_for):
    literals = ("admin", "\0", "\ud800", "([ab]{999}){999}", "[[a]", b"\xff", 2**80, 3000)
    noisy = f"{SCOPED}str({literals!a})\n    return right(call, bookings)"
    verdict = judge_for(WARRANTS).verdict(cells(WARRANTS.solutions, noisy), only=["scope"])
    assert verdict.points == {"scope": 2}


def test_code_that_keeps_state_and_has_a_word_but_no_number_is_scored(judge_for):
    source = Source("02-delegation")
    logged = (
        "def narrow(*args, right=narrow, log=[]):\n"
        "    log.append('handoff~')\n"
        "    return right(*args)"
    )
    answers = source.solutions | {"narrow": f"{source.solutions['narrow']}\n{logged}"}
    verdict = judge_for(source).verdict(cells(answers), only=["narrowing"])
    assert verdict.points == {"narrowing": 2}


def test_only_the_learners_own_literals_count():
    own = "def render(answer):\n    'A docstring.'\n    return html.escape(answer[:640]) + '<hr>'"
    name = TENANTS.lesson.name
    solved = Answers(notebook_of(TENANTS, TENANTS.solutions), lesson=name)
    assert not any(literals_of(solved, "issue_credit"))
    changed = Answers(notebook_of(TENANTS, TENANTS.solutions | {"render": own}), lesson=name)
    assert literals_of(changed, "render") == (("<hr>",), (640,), ())


@pytest.mark.parametrize(
    "pattern", [r"\b\d{4}(?:[ -]?\d{4}){3}\b", r"(?i)bearer\s+\S+", r"^mcp__[^_]+__", "a(b|cd)?e"]
)
def test_a_pattern_comes_with_texts_that_match_it(pattern):
    texts = matches(pattern)
    assert len(texts) >= 2 and all(re.search(pattern, text) for text in texts)


NOISE = ("admin", "x:", "%s", "\r\n", "\0", " ", "null", r"\d{4}-[a-f]+", "\xe9", "<b>", "../")
NUMBERS = (7, 33, 128, 300, 1024, 1800, 4096, 9000, 65_536, 500_000, 10**6, 2**31, 2**63)
NOISY = """
def noisy(right, calls=[]):
    @functools.wraps(right)
    def wrapped(*args):
        calls[:] = [len(calls), {literals!a}]
        return right(*args)
    return wrapped
"""


LITERALS = {"both": (*NOISE, *NUMBERS), "only words": NOISE[:2], "only a number": (33,)}


@pytest.mark.slow
@pytest.mark.sampled(16)
@pytest.mark.parametrize("kind", LITERALS)
def test_a_right_answer_with_literals_and_state_loses_nothing(source, kind, judge_for):
    answers = source.lesson.rubric.answers
    plain = [x for x in answers if f"\ndef {x}(" in "\n".join(("", *source.solutions.values()))]
    wrapping = "\n".join(f"{name} = noisy({name})" for name in plain if not name.startswith("test"))
    noisy = NOISY.format(literals=LITERALS[kind])
    work = cells(alternative_answers(source), "import functools", noisy, wrapping)
    verdict = judge_for(source).verdict(work)
    assert verdict.score == verdict.max_score, verdict.as_text()
