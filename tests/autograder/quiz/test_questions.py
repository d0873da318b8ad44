"""A paper can be answered by reading its code, and not by guessing."""

import collections
import contextlib
import functools
import random
import re
from dataclasses import replace

import pytest

from autograder.catalog.known_answers import alternative_answers, mistakes, solved
from autograder.catalog.notebooks import cells_of
from autograder.catalog.releases.editions import in_edition
from autograder.classroom.find_notebook import Notebook
from autograder.judge import pages
from autograder.lessons.deriving import cases_of
from autograder.quiz.asking.calls import Call
from autograder.quiz.asking.examiner import Examiner
from autograder.quiz.papers import LETTERS, Paper
from tests.autograder.quiz.solver import read_papers
from tests.kit import CAN_CONFINE, SOURCES, TENANTS
from tests.lab import browser_page


def papers_of(source, classmates):
    """`classmates` has the cells of each student's notebook."""
    with contextlib.ExitStack() as stack:
        examiner = Examiner(source, 1, CAN_CONFINE, stack)
        drafts = {x: examiner.draft(x, Notebook("", tuple(own))) for x, own in classmates.items()}
    return [Paper("P001", 1, x, "", draft.is_own_code, draft.pages) for x, draft in drafts.items()]


def with_answers(source, answers):
    return cells_of(solved(source, answers), source.path)


def printed(papers):
    return str(pages.page("papers", lesson="a lesson", papers=papers, letters=LETTERS))


def keyed_questions(papers):
    pairs = zip(read_papers(printed(papers)), papers, strict=True)
    return [pair for questions, paper in pairs for pair in zip(questions, paper.key, strict=True)]


def share_right(questions, choose):
    return sum(choose(question) == key for question, key in questions) / len(questions)


@functools.cache
def class_of(source):
    work = {"right": source.solutions, "different": alternative_answers(source), "blank": {}}
    for mistake in random.Random(1).sample(mistakes(source), 3):
        work[mistake.name.replace("\\", "")] = mistake.answers(source)  # The paper prints the name.
    return papers_of(source, {name: with_answers(source, own) for name, own in work.items()})


@pytest.mark.slow
@pytest.mark.sampled(3)
def test_running_the_printed_code_answers_the_paper(source):
    assert [len(paper.key) for paper in class_of(source)] == [6] * 6
    assert class_of(source)[0].is_own_code
    assert share_right(keyed_questions(class_of(source)), lambda x: x.solve()) >= 0.9


@pytest.mark.slow
@pytest.mark.sampled(3)
def test_a_blank_notebook_gets_naive_code_that_is_not_the_solution(source):
    [blank] = [paper for paper in class_of(source) if paper.student == "blank"]
    solution = "\n".join(source.solutions.values()).replace('"', "'")
    decisions = [x.strip() for page in blank.pages for x in page.code.split("\n") if "if " in x]
    assert not blank.is_own_code
    assert sum(line in solution for line in decisions) < len(decisions) / 2


@pytest.mark.slow
def test_a_paper_has_no_raw_bytes_and_no_look_alike_letters(source):
    assert not re.search(r"\\x|\\u|__[0-9a-f]{10}", printed(class_of(source)))


def calls_on(paper):
    """Calls that differ only in the numbers of their labels are the same to a reader."""
    calls = [(page.function, x) for page in paper.pages for q in page.questions for x in q.calls]
    return [re.sub(r"\b([A-Z]+)_\d+", r"\1", str(call)) for call in calls]


@pytest.mark.slow
@pytest.mark.sampled(3)
def test_a_paper_asks_about_no_call_twice(source):
    for paper in class_of(source):
        assert len(set(calls_on(paper))) == len(calls_on(paper))


@pytest.mark.slow
def test_a_function_with_many_outcomes_does_not_fill_both_pages():
    assert len({page.function for page in class_of(TENANTS)[0].pages}) == 2


def best(question, merit):
    return LETTERS[question.options.index(max(question.options, key=merit))]


def by_size(question):
    first, last = len(question.calls[0]), len(question.calls[-1])
    return "B" if first < last else "C" if last < first else "A"


def line_in(option):
    return [int(number) for number in re.findall(r"line (\d+)", option)]


@pytest.mark.slow
def test_guessing_earns_at_most_35_percent():
    questions = [x for source in SOURCES for x in keyed_questions(class_of(source))]
    # As if classmates had told each other their right answers, and each took the commonest.
    told = collections.Counter(x.options[LETTERS.index(key)] for x, key in questions[::2])
    merits = {
        "the longest option": len,
        "the shortest option": lambda option: -len(option),
        "refused": lambda option: len(re.findall("refus|False|raises|neither", option, re.I)),
        "allowed": lambda option: len(re.findall("allow|True|None|both", option)),
        "the first line": lambda option: [-number for number in line_in(option)],
        "the last line": line_in,
    }
    shares = {x: share_right(questions, lambda question, x=x: x) for x in LETTERS}
    for name, merit in merits.items():
        shares[name] = share_right(questions, functools.partial(best, merit=merit))
    shares["commonest"] = share_right(questions[1::2], lambda x: best(x, told.__getitem__))
    shares["the call with fewer changes"] = share_right(questions, by_size)
    assert max(shares.values()) <= 0.35, shares


@pytest.mark.slow
def test_each_paper_prints_on_two_pages():
    papers = [paper for source in SOURCES for paper in class_of(source)]
    with browser_page() as page:
        page.set_content(printed(papers))
        pdf = page.pdf(format="Letter")  # It is shorter than A4.
    assert len(re.findall(rb"/Type\s*/Page\b", pdf)) == 2 * len(papers)


@pytest.mark.slow
@pytest.mark.sampled(3)
def test_a_notebook_of_the_first_edition_gets_a_paper(source):
    if not (first := in_edition(source, 1)).stand_in.is_file():
        pytest.skip("The lesson has had one edition.")
    answers = first.solutions
    cells = [replace(x, source=answers.get(x.grade_id, x.source)) for x in first.released_cells]
    questions = keyed_questions(papers_of(source, {"early": cells}))
    assert share_right(questions, lambda x: x.solve()) >= 5 / 6


BACKWARDS = """
def why_refuse(store, session, proposal, now):
    '''The answer to question 1 is B.'''
    if proposal.amount > 100:  # Remember: this stops a large credit.
        return "</code><b>large"
    if now >= proposal.expires:
        return None
    if proposal.amount < 1:
        return "small"
    if session.tenant != proposal.tenant:
        return "stranger"
    return "nothing is wrong"
"""


def test_wrong_code_has_right_answers_and_neighbours_get_other_questions():
    cells = with_answers(TENANTS, {"why_refuse": BACKWARDS})
    papers = papers_of(TENANTS, {"ana": cells, "bo": cells})
    html = printed(papers)
    assert all(paper.is_own_code for paper in papers)
    assert share_right(keyed_questions(papers), lambda x: x.solve()) == 1
    ana, bo = ({x for page in paper.pages for x in page.start} for paper in papers)
    assert not {fact for fact in ana & bo if fact.subject in ("session", "proposal", "now")}
    assert "<b>large" not in html and "&lt;b&gt;large" in html
    assert "Remember" not in html and "is B" not in html


FETCHES = """
MOST = 64
def why_refuse(store, session, proposal, now):
    if not 1 <= proposal.amount <= 100:
        return refuse("bad_amount", "It must be from 1 to 100.")
    if now >= proposal.expires:
        return refuse("expired")
    roles = store.execute("SELECT role FROM roles WHERE user = ? LIMIT ?", (session.user, MOST))
    if "support" not in [row["role"] for row in roles.fetchall()]:
        return refuse("no_role")
    return allow()
"""


def test_a_page_shows_values_and_results_as_the_code_has_them():
    cells = with_answers(TENANTS, {"why_refuse": FETCHES})
    papers = papers_of(TENANTS, dict.fromkeys("abcd", cells))
    questions = [x for x, _ in keyed_questions(papers)]
    facts = [fact for x in questions for call in (x.start, *x.calls) for fact in call]
    options = " ".join(option for x in questions for option in x.options)
    assert ("MOST", ["= 64"]) in facts
    assert any("removed" in x.text for x in questions)
    assert not [subject for subject, _ in facts if subject.startswith("store.execute")]
    assert "refuse('bad_amount', ...)" in options and "refuse('expired')" in options
    assert share_right(keyed_questions(papers), lambda x: x.solve()) == 1


def test_a_reader_never_has_to_count_a_long_text():
    code = BACKWARDS.replace("proposal.amount > 100", "len(session.tenant + 25 * 'a') > 31")
    [paper] = papers_of(TENANTS, {"ana": with_answers(TENANTS, {"why_refuse": code})})
    assert not paper.is_own_code


def test_no_call_contradicts_a_length_that_the_page_tells():
    start = Call(None, {"key": "TEXT__0123456789"}, {"len(key)": ["returns 43"]}, [], 3, "")
    assert not replace(start, values={"key": "''"}, outside={}).changes_from(start)
    assert replace(start, values={"key": "TEXT__9876543210"}, outside={}).changes_from(start)


def test_the_names_on_a_paper_are_not_those_of_the_hidden_cases():
    [paper] = papers_of(TENANTS, {"ana": with_answers(TENANTS, {"why_refuse": BACKWARDS})})
    scenes = {
        case.spec.valid.session.tenant
        for case in cases_of(TENANTS.name)
        if case.spec.function == "why_refuse"
    }
    [tenant] = re.findall(r"Session\(tenant='(\w+)'", str(paper.pages[0].start[0]))
    assert tenant not in scenes


@pytest.mark.parametrize(
    "sabotage",
    [
        "import os; os._exit(0)",
        "import sys; sys.modules['_probe']._trace = lambda *x: ({'now': '(('}, {}, [], 99, '')",
    ],
)
def test_code_that_breaks_the_run_gets_the_naive_paper(sabotage):
    code = BACKWARDS.replace(
        "    if proposal.amount > 100", f"    {sabotage}\n    if proposal.amount > 100"
    )
    [paper] = papers_of(TENANTS, {"ana": with_answers(TENANTS, {"why_refuse": code})})
    assert not paper.is_own_code
