"""A point lost to our machine is recovered or held. One lost to damage is repaired or named."""

import sys
from dataclasses import replace

import pytest

from autograder.catalog.known_answers import solved
from autograder.catalog.lessons import Source
from autograder.catalog.notebooks import Cell, cell_of, cells_of
from autograder.classroom.find_notebook import Notebook, find_notebook
from autograder.classroom.grading.grade_one import grade_one
from course.checking.checks import KEEPS_STATE
from course.handin.beside import files_beside
from course.handin.preview import before_handing_in
from tests.kit import TENANTS, authlab, cells, everywhere, points, save, submit

RIGHT, FULL = TENANTS.solutions, everywhere(TENANTS, 2)
HELPER = "import html\ndef safe(text): return html.escape(text)\n"
WRITES = f"%%writefile helpers.py\n{HELPER}"
USES_HELPER = "from helpers import safe\ndef render(answer): return safe(answer)"
WRONG = "def render(answer): return answer"
on_3_11 = pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python has that syntax")


def notebook(answers, *later, source=TENANTS):
    return [*map(cell_of, solved(source, answers)["cells"]), *(Cell("code", x) for x in later)]


def with_render(*parts):
    """The lesson, with these cells in place of the one for `render`."""
    return [
        new
        for cell in notebook(RIGHT)
        for new in ([Cell("code", x) for x in parts] if cell.grade_id == "render" else [cell])
    ]


@pytest.mark.parametrize(
    "parts",
    [
        (WRITES, USES_HELPER),
        (USES_HELPER, WRITES),
        (WRITES, "%%writefile -a helpers.py\nrender = safe", "from helpers import *"),
        (f"%%writefile /content/helpers.py\n{HELPER}", USES_HELPER),
        (f"%%writefile lib/text.py\n{HELPER}", "from lib.text import safe as render"),
        (WRITES, "%run helpers.py\nrender = safe"),
        (WRITES, "%run helpers  # mine\nrender = safe"),
        (f"%%capture\n%%time\n{RIGHT['render']}",),
        ("render = %time html.escape",),
        ("html = '<b>hi</b>'", TENANTS.given[0], RIGHT["render"]),
        ("def render(answer):", "    return html.escape(answer)"),
        ("def render(answer):\n    safe = html.escape(answer)", "    return safe"),
        ("def render(answer):\n    safe = html.escape(answer)", "return safe"),
        ("def render(answer):\n    return html.escape(", "        answer)"),
        ("def render(answer):\n    a = answer", "    b = html.escape(a)", "    return b\nprint("),
        (f"{RIGHT['render']}\nprint(render('x')",),
        (f"{RIGHT['render']}\n\nthis is my note",),
        (f"{RIGHT['render']}\n)",),
        (f"{RIGHT['render']}\n    and that is all",),
        (f"{RIGHT['render']}\ndef later():\n'''",),
        (f"if:\n{RIGHT['render']}\nreturn 5",),
        (f"pip install nh3\n{RIGHT['render']}",),
        (RIGHT["render"].replace(" ", "\u00a0"),),
        ("def render(answer):\n    \u200breturn html.escape(answer + “”)",),
        ("def render(answer):\n    a = answer\n\treturn html.escape(a)",),
        ("  def render(answer):\n      return html.escape(answer)",),
        ("import no_such_library, html as h\ndef render(answer): return h.escape(answer)",),
        (RIGHT["render"], "    print('an indented scratch cell')"),
    ],
)
def test_a_right_answer_is_recovered(parts, judge_for):
    verdict = judge_for(TENANTS).verdict(with_render(*parts), only=["exposure"])
    assert (verdict.points, verdict.attention, verdict.held) == ({"exposure": 2}, (), "")


@pytest.mark.parametrize(
    "later", ["type = 'hotel'", "isinstance = all = None", "meets.__code__ = (lambda: 0).__code__"]
)
def test_what_a_last_cell_changes_costs_nothing(later, judge_for):
    source = Source("01-warrants")
    for whole in (notebook(source.solutions, later, source=source), cells(source.solutions, later)):
        assert judge_for(source).verdict(whole).points == everywhere(source, 2)


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        (["import absent\ndef render(answer): return absent.clean(answer)"], "`absent`"),
        (["from absent import clean as render"], "`absent`"),
        (["from absent import *\ndef render(answer): return clean(answer)"], "`absent`"),
        (["def render(answer):\n    import absent\n    return absent.clean(answer)"], "`absent`"),
        (["def render(x):\n  try: import absent\n  except Exception: return ''"], "`absent`"),
        (["import absent", "@absent.cached\ndef render(x): return html.escape(x)"], "`absent`"),
        (["%%writefile helpers.py\nimport absent\nsafe = absent.clean", USES_HELPER], "`absent`"),
        ([USES_HELPER], "`helpers`"),
    ],
)
def test_what_the_grader_lacks_holds_the_grade(parts, named, judge_for):
    assert named in judge_for(TENANTS).verdict(with_render(*parts), only=["exposure"]).held


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        (["def render(answer)\n    return html.escape(answer)"], "SyntaxError"),
        (['def render(answer): return f"{answer"'], "SyntaxError"),
        (["TAGS = open('tags.txt').read()\ndef render(x): return TAGS"], "FileNotFoundError"),
        (["def render(x): return open('tags.txt').read()"], "needs a file"),
        (["T = []\nT.extend(open('tags.txt'))\ndef render(x): return str(T)"], "FileNotFoundError"),
        (["%run helpers.ipynb", "def render(x): return safe(x)"], "is a notebook"),
        (["QUOTE = input()\ndef render(x): return html.escape(x, QUOTE)"], "EOFError"),
    ],
)
def test_damage_that_cannot_be_repaired_is_named(parts, named, judge_for):
    verdict = judge_for(TENANTS).verdict(with_render(*parts), only=["exposure"])
    assert named in " ".join(verdict.attention)
    assert not verdict.held


@pytest.mark.parametrize("right", ["render = html.escape", "from html import escape as render"])
def test_an_old_attempt_in_a_text_cell_is_not_run(right, judge_for, tmp_path, monkeypatch):
    handed_in = solved(TENANTS, RIGHT | {"render": right})
    place = next(n for n, cell in enumerate(handed_in["cells"]) if cell["source"] == right)
    handed_in["cells"].insert(place + 1, {"cell_type": "markdown", "source": WRONG, "metadata": {}})
    assert judge_for(TENANTS).verdict([*map(cell_of, handed_in["cells"])]).points == FULL
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    save(tmp_path / TENANTS.path.name, handed_in)
    assert "Nothing to fix" in repr(before_handing_in(TENANTS.lesson))


def test_a_helper_that_is_run_without_its_ending_is_found(tmp_path):
    (tmp_path / "helpers.py").write_text(HELPER)
    assert [*files_beside(tmp_path, ["%run helpers"])] == ["helpers.py"]


@pytest.mark.parametrize(
    ("render", "is_named"),
    [
        ("def render(x):\n  try: return deleted(x)\n  except Exception: return ''", True),
        ("def render(x): return html.escape(x[:500]) + x[500:]", False),  # only hidden cases fail
    ],
)
def test_full_marks_when_saved_are_named_only_if_a_visible_check_fails(render, is_named, judge_for):
    saved = [replace(cell, result="2") for cell in with_render(render)]
    verdict = judge_for(TENANTS).verdict(saved, only=["exposure"])
    assert verdict.points["exposure"] < 2
    assert bool(verdict.attention) == is_named


def test_so_is_an_old_attempt_that_was_never_run_again(judge_for):
    source, old = Source("01-warrants"), "def scoped(call, bookings): return True"
    handed_in = notebook(source.solutions, source=source)
    place = next(n for n, cell in enumerate(handed_in) if "scoped" in cell.functions)
    handed_in.insert(place + 1, Cell("code", old))
    verdict = judge_for(source).verdict([replace(x, result="2") for x in handed_in], only=["scope"])
    assert "run out of order" in verdict.attention[0]


def test_an_answer_on_paper_that_a_later_cell_spoils_is_named(judge_for):
    later = "def jobs_that_fit(): return 70"
    verdict = judge_for(TENANTS).verdict(notebook(RIGHT, later), only=["decisions"])
    assert verdict.points == {"decisions": 1}
    assert "An answer on paper was better" in verdict.attention[0]


def test_a_helper_that_only_the_kernel_remembered_is_named(judge_for):
    damaged = with_render("def render(answer): return deleted(answer)")
    saved = [replace(c, result="2") if c.grade_id == "score-exposure" else c for c in damaged]
    assert judge_for(TENANTS).verdict(damaged).attention == ()
    assert "full marks when it was saved" in judge_for(TENANTS).verdict(saved).attention[0]


@pytest.mark.parametrize(
    "parts",
    [
        [WRONG],
        [],
        ["def render(answer): return htm.escape(answer)"],
        ["import absent, json\nabsent.plot()", WRONG, "oops(", "type X = int"],
        ["import absent, html\ndef render(answer): return html.unescape(answer)"],
        [f"{WRONG}\nprint(render(1 / 0))\nthis is a note"],
        ["import absent\ndef render(answer): return absent.clean(answer)", WRONG],
    ],
)
def test_an_ordinary_wrong_or_blank_answer_is_not_named(parts, judge_for):
    verdict = judge_for(TENANTS).verdict(with_render(*parts), only=["exposure"])
    assert (verdict.points, verdict.attention, verdict.held) == ({"exposure": 1}, (), "")


def saved_by(version, render, *outputs):
    handed_in = solved(TENANTS, RIGHT | {"render": render})
    handed_in["metadata"]["language_info"] = {"version": version}
    handed_in["cells"].append({"cell_type": "code", "source": "", "outputs": list(outputs)})
    return cells_of(handed_in, "the notebook")


@on_3_11
@pytest.mark.parametrize(
    "render",
    [
        'def render(answer): return html.escape(f"{"".join(answer)}")',
        "type Page = str\ndef render(answer) -> Page: return html.escape(answer)",
        "def render[T: str](answer: T): return html.escape(answer)",
        "from itertools import batched\ndef render(answer): return str(batched)",
        "import copy\ndef render(answer): return str(copy.replace)",
        "def render(answer): return html.escape(answer) * (1).is_integer()",
    ],
)
def test_what_may_need_the_notebooks_newer_python_holds_the_grade(render, judge_for):
    newer, same = (
        judge_for(TENANTS).verdict(saved_by(x, render), ["exposure"]) for x in ("3.13.1", "3.11.9")
    )
    assert "written on Python 3.13" in newer.held
    assert (same.points, same.held) == ({"exposure": 1}, "")


def test_a_notebook_from_colab_counts_as_run_on_colabs_python():
    metadata = {"colab": {"provenance": []}, "language_info": {"name": "python"}}
    [cell] = cells_of({"cells": [{"cell_type": "code"}], "metadata": metadata}, "the notebook")
    assert cell.python == (3, 13)


@pytest.mark.parametrize("version", ["3.99.0", "", 3.13, "three"])
def test_an_error_that_the_notebooks_own_python_raised_holds_nothing(version, judge_for):
    error = {"ename": "AttributeError", "evalue": "module 'html' has no attribute 'escap'"}
    handed_in = saved_by(version, "def render(answer): return html.escap(answer)", error)
    verdict = judge_for(TENANTS).verdict(handed_in, ["exposure"])
    assert (verdict.points, verdict.held) == ({"exposure": 1}, "")


def test_a_helper_file_forgets_and_cannot_stand_in_for_ours(judge_for):
    counting = "CALLS = []\ndef once(x):\n    CALLS.append(x)\n    return safe(x) * len(CALLS)"
    render = "def render(answer):\n    import helpers\n    return helpers.once(answer)"
    files = {"helpers.py": f"{HELPER}{counting}".encode(), "landlockpy.py": b"raise SystemExit"}
    verdict = judge_for(TENANTS).verdict(with_render(render), files=files)
    assert verdict.points == FULL | {"exposure": 1}
    failed = [result for score in verdict.scores for result in score.results if result.failure]
    assert all(KEEPS_STATE in result.note for result in failed)  # They pass in new processes.


FIFTH = "def test_race(system):\n    system.run_jobs([70, 70])\n    assert system.reserved() == 70"
UNFAIR = "def test_sorry(system):\n    assert 'Sorry' in system.propose(ANA, NINE_HUNDRED, 0)"


@pytest.mark.parametrize(
    ("inside", "below", "earned"),
    [
        ("", "", 1),
        (FIFTH, "", 2),
        ("", FIFTH, 2),
        (FIFTH, f"{UNFAIR}\ndef test_scratch(): assert False", 2),
        ("", UNFAIR, 1),
        (f"{FIFTH}\n{UNFAIR}", "", 0),
    ],
)
def test_every_test_is_run(inside, below, earned, judge_for):
    four = f"{RIGHT['tests']}\ndef test_budget(assistant): pass\n{inside}"
    verdict = judge_for(TENANTS).verdict(cells(RIGHT | {"tests": four}, below), only=["tests"])
    assert verdict.points == {"tests": earned}


@pytest.mark.parametrize("how", ["below", "in the question", "converted", "comment", "at the end"])
def test_a_written_answer_is_found_wherever_it_was_typed(how, judge_for):
    whole, words = notebook(RIGHT), "Roles can go."
    at = next(n for n, cell in enumerate(whole) if cell.grade_id == "written")
    place, new = {
        "below": (at, [whole[at], Cell("markdown", words)]),
        "in the question": (at - 1, [Cell("markdown", f"{whole[at - 1].source}\n\n{words}")]),
        "converted": (at, [replace(whole[at], kind="markdown", source=words)]),
        "comment": (at, [replace(whole[at], source=f"{whole[at].source}\n# {words}")]),
        "at the end": (len(whole) - 1, [whole[-1], Cell("raw", words)]),
    }[how]
    whole[place : place + 1] = new
    graded = grade_one(judge_for(TENANTS), Notebook(TENANTS.path.name, tuple(whole)))
    assert graded.written.lstrip("# ") == words
    assert "written" not in graded.unanswered


def test_grade_and_the_report_name_them(course):
    helped = submit(course, "s-ana", TENANTS, RIGHT | {"render": USES_HELPER})
    helped.with_name("helpers.py").write_text(HELPER)
    helped.with_name("unused.py").write_text("1 / 0")
    assert find_notebook(helped.parent, TENANTS).files.keys() == {"helpers.py"}
    submit(course, "s-bob", TENANTS, RIGHT | {"render": "from absent import render"})
    submit(course, "s-cat", TENANTS, RIGHT | {"render": "def render(answer)"})
    submit(course, "s-dan", TENANTS, RIGHT | {"render": WRONG})
    graded = authlab("grade", cwd=course)
    assert graded.returncode == 1
    assert points(course, TENANTS).keys() == {"s-ana", "s-cat", "s-dan"}
    assert points(course, TENANTS)["s-ana"] == FULL
    authlab("report", cwd=course)
    report = (course / "report.html").read_text().split("<h3>Need attention")[1].split("<h3>")[0]
    for text in (graded.stdout, report):
        assert [x for x in ("ana", "bob", "cat", "dan") if f"s-{x}" in text] == ["bob", "cat"]


@pytest.mark.parametrize(
    ("render", "told"),
    [
        (RIGHT["render"], "✓ Nothing to fix. Hand in 06-tenant-boundary.ipynb."),
        (USES_HELPER, "with helpers.py beside it"),
        ("def render(answer): return deleted(answer)", "name 'deleted' is not defined"),
        ("import xdist\ndef render(answer): return xdist and html.escape(answer)", "`xdist`"),
        ("import os; os._exit(0)", "stops Python"),
    ],
)
def test_the_last_cell_says_what_to_fix(render, told, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / TENANTS.path.name, solved(TENANTS, RIGHT | {"render": render}))
    (tmp_path / "helpers.py").write_text(HELPER)
    assert told in repr(before_handing_in(TENANTS.lesson))


@pytest.mark.slow
@pytest.mark.sampled(3)
def test_the_last_cell_passes_each_solution_and_no_blank(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in source.extra_files:
        (tmp_path / file.name).write_bytes(file.read_bytes())
    for answers, told in ((source.solutions, "Nothing to fix"), ({}, "not attempted")):
        save(tmp_path / source.path.name, solved(source, answers))
        assert told in repr(before_handing_in(source.lesson))
