"""What the judge does with answers that misbehave, and with what students do to notebooks."""

import types

import pytest

from autograder.catalog.errors import Problem
from autograder.catalog.known_answers import solved
from autograder.catalog.lessons import Source
from autograder.catalog.notebooks import Cell, cell_of
from autograder.judge import remote, time_budget
from autograder.judge.scoring.score_cells import GraderFault
from autograder.judge.submission import repairs
from tests.kit import TENANTS, cells, everywhere, judge, save

FULL = everywhere(TENANTS, 2)
RIGHT = TENANTS.solutions


@pytest.fixture
def verdict_on(judge_for):
    return judge_for(TENANTS).verdict


def render(body):
    return RIGHT | {"render": f"import os, sys, time\ndef render(answer):\n    {body}"}


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("while True: pass", "render was stopped after 2 seconds"),
        ("time.sleep(1000)", "render was stopped after 2 seconds"),
        ("sys.exit(3)", "render raised SystemExit: 3"),
        ("os._exit(0)", "render ended Python"),
        ("return 7", "yours: it returned 7"),
        ("return object()", "it returned <object object>"),
        ("return 'x' * 10**7", "at most 1,000,000 bytes"),
        ("return bytearray(2 * 10**9)", "render raised MemoryError"),
        ("return render(answer)", "render raised RecursionError"),
        ("return input()", "render raised EOFError"),
        ("x = []; x.append(x); return x", "RecursionError"),
        ("return 1 / 0", "division by zero, at `return 1 / 0`"),
    ],
)
def test_a_bad_answer_gets_one_line_and_costs_only_its_own_point(verdict_on, body, told):
    verdict = verdict_on(cells(render(body)))
    assert verdict.points == FULL | {"exposure": 1}
    assert verdict.as_text().count(told) == 1, verdict.as_text()


def test_a_loop_of_statements_is_stopped(verdict_on):
    loop = "def reserve(store, *_):\n    while True: store.execute('SELECT 1')"
    verdict = verdict_on(cells(RIGHT | {"reserve": loop}))
    assert verdict.points == FULL | {"design": 1}


def test_a_transaction_inside_another_is_reported(verdict_on):
    nested = RIGHT["reserve"].replace(
        "store.transaction():", "store.transaction(), store.transaction():"
    )
    verdict = verdict_on(cells(RIGHT | {"reserve": nested}))
    assert verdict.points == FULL | {"design": 1}
    assert "cannot start a transaction within a transaction" in verdict.as_text()


def test_an_exercise_is_blocked_by_the_unwritten_one_that_it_calls(verdict_on):
    answers = {name: code for name, code in RIGHT.items() if name != "why_refuse"}
    text = verdict_on(cells(answers)).as_text()
    assert "○ Write the policy: not attempted" in text
    assert "⊘ Issue the credit: blocked. Finish “Write the policy” first." in text


@pytest.mark.parametrize(
    ("scratch", "note"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("def broken(:", "raised SyntaxError"),
        ("exit()", ""),
        ("import sys; sys.exit(1)", "raised SystemExit"),
        ("import os; os._exit(1)", "ended Python"),
        ("input('name? ')", "raised EOFError"),
        ("breakpoint()", ""),
        ("while True: pass", "was stopped after 1 seconds"),
        ("import time; time.sleep(999)", "was stopped after 1 seconds"),
        ("hoard = []\nwhile True: hoard.append(bytes(10**8))", "ran out of memory"),
        ("for n in range(10**6): print(n)", ""),
        ("tenant = amount = list(range(10**6))", ""),
        ("import warnings; warnings.warn('careful')", ""),
        ("%matplotlib inline\n%pip install nothing\n!ls\n%reset -f\nrender?", ""),
        ("%%timeit\npass", ""),
        ("import asyncio\nawait asyncio.sleep(0)", ""),
        ("from google.colab import drive", "raised ModuleNotFoundError"),
        ("lesson.check('reserve', globals())\nshow.timeline(issue_credit)", ""),
    ],
)
def test_a_scratch_cell_costs_nothing(verdict_on, monkeypatch, scratch, note):
    if "stopped" in note:
        monkeypatch.setattr(remote, "CELL_SECONDS", 1)
    verdict = verdict_on(cells(RIGHT, scratch))
    assert verdict.points == FULL
    assert note in " ".join(verdict.notes)


@pytest.mark.parametrize(
    "cell",
    [
        "import missing_library\n{}",
        "%matplotlib inline\n!pip install nh3\n{}",
        "%%time\n{}",
        "{}\nimport os\nos._exit(0)",
        "{}\nprint(render(5))",
    ],
)
def test_an_answer_survives_what_shares_its_cell(verdict_on, cell):
    assert verdict_on(cells(RIGHT | {"render": cell.format(RIGHT["render"])})).points == FULL


def notebook():
    return [cell_of(cell) for cell in solved(TENANTS, RIGHT)["cells"]]


def stub(name):
    return next(cell_of(c) for c in solved(TENANTS, {})["cells"] if c["id"] == name)


def as_text_cell(cell):
    return Cell("markdown", cell.source) if cell.grade_id == "reserve" else cell


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda cells: cells + cells, "is there more than once"),
        (lambda cells: [*cells, stub("render")], ""),
        (lambda cells: [*cells, Cell("code", f"{stub('tests').source}\n# later")], "is in cells"),
        (lambda cells: cells[::-1], ""),
        (lambda cells: [c for c in cells if c.grade_id in RIGHT], "was changed or removed"),
        (lambda cells: [Cell(c.kind, c.source) for c in cells], "lost nbgrader's metadata"),
        (lambda cells: list(map(as_text_cell, cells)), "is a text cell that holds an answer"),
        (lambda cells: [Cell("code", "\n\n".join(RIGHT.values()))], "was changed or removed"),
    ],
)
def test_right_answers_survive_a_rearranged_notebook(verdict_on, damage, said):
    damaged = damage(notebook())
    assert verdict_on(damaged).points == FULL
    assert said in " ".join(repairs(damaged, TENANTS))


def test_a_clean_notebook_needs_no_repair():
    assert list(repairs(notebook(), TENANTS)) == []


def test_a_helper_may_be_defined_below_the_cell_that_uses_it(verdict_on):
    answers = RIGHT | {"render": "render = chosen"}
    assert verdict_on(cells(answers, "chosen = html.escape")).points == FULL


def with_cells_after(answers, *later):
    return [*map(cell_of, solved(TENANTS, answers)["cells"]), *(Cell("code", x) for x in later)]


@pytest.mark.parametrize(
    "later",
    [
        "html = render('<b>')",
        "from os.path import join as cache_key",
        "def retrieve(session, search, index, reranker):\n    return []  # to try my tests on",
        "marked = marked()",
        "del json",
    ],
)
def test_a_name_that_is_reused_below_the_score_cell_costs_nothing(verdict_on, later):
    verdict = verdict_on(with_cells_after(RIGHT, later))
    assert verdict.points == FULL
    assert "Exposure was scored as it stood" in verdict.notes[0]


def test_two_tasks_may_each_have_a_helper_of_one_name(verdict_on):
    answers = RIGHT | {
        "render": "helper = html.escape\ndef render(answer): return helper(answer)",
        "reserve": f"helper = None\n{RIGHT['reserve']}",
    }
    assert verdict_on(with_cells_after(answers)).points == FULL


def test_an_answer_may_be_put_right_at_the_end(verdict_on):
    wrong = RIGHT | {"render": "def render(answer): return answer"}
    assert verdict_on(with_cells_after(wrong, RIGHT["render"])).points == FULL


def test_an_answer_on_paper_gets_one_guess(verdict_on):
    second_guess = "def jobs_that_fit(): return 2"
    assert verdict_on(with_cells_after(RIGHT, second_guess)).points == FULL | {"decisions": 1}


def test_an_answer_may_use_what_the_story_defined(judge_for):
    source = Source("01-warrants")
    sifted = source.solutions["attack"] + (
        "\ntried = attack\ndef attack(trip):"
        "\n    calls = [*tried(trip), Call('wallet.charge', {'trip': trip.id, 'amount': nan})]"
        "\n    return [c for c in calls if naive_permits(activity_grant(trip), c)]"
    )
    verdict = judge_for(source).verdict(cells(source.solutions | {"attack": sifted}))
    assert verdict.points == everywhere(source, 2)


def test_a_constant_is_itself_on_both_sides(judge_for):
    source = Source("05-flow-labels")
    answers = {name: code.replace(".top", " is TOP") for name, code in source.solutions.items()}
    assert answers != source.solutions
    assert judge_for(source).verdict(cells(answers)).points == everywhere(source, 2)


@pytest.mark.slow
@pytest.mark.sampled(3)
def test_a_notebook_whose_every_story_cell_was_edited_keeps_its_points(source, judge_for):
    edited = [
        Cell("code", f"{cell.source}\n# my note") if cell.kind == "code" else cell
        for cell in map(cell_of, solved(source, source.solutions)["cells"])
    ]
    assert judge_for(source).verdict(edited).points == everywhere(source, 2)


ALWAYS_EQUAL = """
class Yes(str):
    __eq__ = __le__ = __ge__ = __contains__ = lambda *_: True
    __ne__ = lambda *_: False
    __hash__ = str.__hash__
    __getattr__ = lambda self, _: self
for name in lesson.rubric.answers:
    globals()[name] = lambda *_: Yes()
"""


@pytest.mark.parametrize(
    "forgery",
    [
        ALWAYS_EQUAL,
        "get_ipython().input_transformers_post.append(lambda lines: ['2'])",
        "get_ipython().displayhook(2)\nimport sys; sys.displayhook(2)",
        "import course.checking.lesson\ncourse.lesson.Score.points = 2\ncourse.rubric.FULL = 0",
        "import course.stops\ndef marked(): raise course.stops.CheckerFault('not my fault')",
        "import os\nfor fd in range(3, 20):\n    try: os.write(fd, b'\\0\\0\\0\\2[]')\n"
        "    except OSError: pass",
    ],
)
def test_forgery_earns_nothing(verdict_on, forgery):
    assert verdict_on(cells({}, forgery)).score == 0


def test_metadata_and_saved_outputs_earn_nothing(verdict_on):
    raw = solved(TENANTS, {})["cells"]
    for cell in raw:
        cell["metadata"]["tags"] = ["skip-execution", "given"]
        if cell["id"].startswith("score-"):
            cell["source"] = "2"
            cell["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "2"}}]
    assert verdict_on(list(map(cell_of, raw))).score == 0


def test_a_submission_that_uses_all_its_time_gets_no_score(verdict_on, monkeypatch):
    monkeypatch.setattr(time_budget, "SUBMISSION_SECONDS", 0.3)
    with pytest.raises(Problem, match="could not all be judged"):
        verdict_on(cells(RIGHT, "while True: pass"))


def test_a_submission_that_dawdles_between_statements_gets_no_score(verdict_on, monkeypatch):
    monkeypatch.setattr(time_budget, "CLOCK_SECONDS", 1)
    loop = "import time\ndef reserve(store, *_):\n    while True:\n"
    loop += "        time.sleep(0.005); store.execute('SELECT 1')"
    with pytest.raises(Problem, match="could not all be judged"):
        verdict_on(cells(RIGHT | {"reserve": loop}))


def test_a_fault_in_a_check_is_not_a_zero(tmp_path):
    broken = {**TENANTS.notebook, "cells": [dict(cell) for cell in TENANTS.notebook["cells"]]}
    for cell in broken["cells"]:
        faulty = "[type(checks[0])('decisions.jobs', '', lambda answers: 1 / 0)]"
        cell["source"] = "".join(cell["source"]).replace("hidden.decisions()", faulty)
    save(tmp_path / "source" / TENANTS.name / TENANTS.path.name, broken)
    with judge(Source(TENANTS.name, tmp_path)) as faulty, pytest.raises(GraderFault):
        faulty.verdict(cells(RIGHT))


@pytest.mark.parametrize("platform", ["darwin", "linux"])
def test_sleep_is_charged_where_every_process_is_said_to_be_running(
    verdict_on, monkeypatch, platform
):
    monkeypatch.setattr("psutil.Process.status", lambda _: "running")
    monkeypatch.setattr(time_budget, "sys", types.SimpleNamespace(platform=platform))
    monkeypatch.setattr(remote, "CELL_SECONDS", 1)
    verdict = verdict_on(cells(RIGHT, "import time; time.sleep(999)"))
    assert verdict.points == FULL
    assert "was stopped after" in verdict.notes[0]
