"""Ordinary events in a term leave each grade right, or held by name with its remedy."""

import contextlib
import os
import shutil
import sqlite3
import zipfile
from datetime import datetime

import pytest

from autograder.catalog.errors import Problem
from autograder.classroom.grades.timestamps import parse_timestamp
from autograder.lms import filing
from tests.kit import authlab, gradebook, run
from tests.term import ANA, BO, CRITICAL, CY, NAME, RIGHT, SEVEN, Term, essay, nbgrader_cell

ZERO_IF_LATE = "c.LateSubmissionPlugin.penalty_method = 'zero'"
LATE = "2030-02-02 07:00:00 UTC"


def held(term, student):
    """Why, once the sheet, the page and the report are seen to agree."""
    grades, said = term.export(status=1)
    assert student not in grades
    assert "Your grade is held" in term.page(student)
    assert "held" in term.report()
    return next(line for line in said.splitlines() if student in line and "not filled in" in line)


def test_a_manual_exercise_is_held_until_it_is_marked_and_again_when_it_is_replaced(term):
    term.add_cells(nbgrader_cell("essay", "Why?", 4, is_answer=True, kind="markdown"))
    assert "Releasing erases all the text of essay" in term.run("release", NAME)
    term.hand_in(ANA, RIGHT | {"essay": "Because the tenant is in the key."})
    assert "0 passed, 1 held" in term.run("grade")
    assert "“essay” needs a mark" in held(term, ANA)
    term.mark(ANA, "essay", 4)
    assert term.export()[0] == {ANA: "100.00"}

    term.hand_in(ANA, RIGHT | {"essay": "asdf"})
    for options in ((), ("--force",)):
        term.run("grade", *options)
        assert "“essay”, 4, was given against an earlier answer" in held(term, ANA)
    term.mark(ANA, "essay", 1)
    assert term.export()[0] == {ANA: "75.00"}


def test_an_override_stands_until_the_work_behind_it_changes(term):
    term.hand_in(ANA, SEVEN)
    term.run("grade")
    term.mark(ANA, "score-design", 1.5)
    term.hand_in(ANA, SEVEN | essay("New words, and the same code."))
    term.run("grade")
    assert term.export()[0] == {ANA: "93.75"}
    term.hand_in(ANA, RIGHT)
    term.run("grade")
    assert "1.5, was given against an earlier answer" in held(term, ANA)


@pytest.mark.parametrize("steps", [("grade", "release", "grade"), ("release", "grade"), ("grade",)])
def test_changed_points_reach_the_sheet_in_any_order(term, steps):
    term.hand_in(ANA)
    term.run("grade")
    term.set_points("score-design", 6)
    assert "source/ has changed" in held(term, ANA)
    for step in steps:
        term.run(step, NAME)
    assert term.export()[0] == {ANA: "100.00"}
    assert "Your grade: 12 of 12, passed" in term.page(ANA)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda term: term.hand_in(ANA, {}), "The submission has changed"),
        (lambda term: term.write(term.folder(ANA) / "b.py", ""), "The submission has changed"),
        (lambda term: term.change_seed("another"), "seed.txt has changed"),
        (lambda term: (term.root / "gradebook.db").unlink(), "has not been graded"),
        (lambda term: shutil.rmtree(term.folder(ANA)), "There is no folder"),
        (lambda term: term.mark(ANA, "score-design", 20), "is not from 0 to 2"),
    ],
)
def test_a_grade_whose_inputs_changed_is_held(term, change, said):
    for student in (ANA, BO):
        term.hand_in(student)
    term.run("grade")
    change(term)
    assert said in held(term, ANA)


def test_an_interrupted_collect_holds_whoever_it_did_not_reach(term, monkeypatch):
    def download(number, answers):
        names = (f"reyesana_101_{number}1_a.ipynb", f"libo_102_{number}2_b.ipynb")
        return dict.fromkeys(names, term.notebook(answers))

    term.collect(download(1, RIGHT))
    term.run("grade")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(filing, "_replace", lambda *_: exec("raise OSError('disk full')"))
        term.collect(download(2, SEVEN))
    term.run("grade", status=1)
    assert "Collect again" in held(term, BO)
    term.collect(download(2, SEVEN))
    term.run("grade")
    assert term.export()[0] == {ANA: "87.50", BO: "87.50"}


def test_collecting_the_same_download_keeps_a_repair_and_a_timestamp(term):
    term.configure(ZERO_IF_LATE)
    term.set_due_date()
    download = {"reyesana_LATE_101_1_a.ipynb": "{"}
    term.collect(download)
    term.hand_in(ANA)
    term.run("grade")
    assert "your late policy needs the time" in held(term, ANA)
    term.hand_in(ANA, when=LATE)
    assert "1 unchanged" in term.collect(download)
    term.run("grade")
    assert term.export()[0] == {ANA: "0.00"}

    term.collect({"reyesana_101_2_a.ipynb": term.notebook(SEVEN)})
    assert "A new upload has replaced the one whose time" in term.run("grade", status=1)
    assert "is older than a download" in term.collect(download, status=2)


def test_the_penalty_follows_marks_and_an_extension_with_no_regrade(term):
    term.configure(ZERO_IF_LATE)
    term.set_due_date()
    term.hand_in(ANA, SEVEN, when=LATE)
    term.run("grade")
    term.mark(ANA, "score-design", 2, extra=1)
    assert term.export()[0] == {ANA: "0.00"}
    with gradebook(term.root) as book:
        assert book.find_submission(NAME, ANA).late_submission_penalty == 9
    assert "no graded work" in term.run("extend", NAME, BO, "--days", 2, status=2)
    assert "The late penalty is 9" in term.run("extend", NAME, ANA, "--hours", 23)
    assert "The late penalty is 0" in term.run("extend", NAME, ANA, "--days", 2)
    assert term.export()[0] == {ANA: "112.50"}


@pytest.mark.parametrize("variable", ["JUPYTER_CONFIG_DIR", "JUPYTER_CONFIG_PATH"])
def test_a_policy_in_nbgraders_shared_settings_applies(term, monkeypatch, variable):
    monkeypatch.setenv(variable, str(term.write("home/nbgrader_config.py", ZERO_IF_LATE).parent))
    term.set_due_date()
    term.hand_in(ANA, when=LATE)
    term.hand_in(BO, when="2030-02-01 07:30:00 +0100")
    term.run("grade")
    assert term.export()[0] == {ANA: "0.00", BO: "100.00"}
    term.configure("c.LateSubmissionPlugin.penalty_method = 'none'")
    assert term.export()[0] == {ANA: "100.00", BO: "100.00"}


def test_the_summary_the_report_the_page_and_the_sheet_agree(term):
    term.run("release", NAME, "--written-points", 4)
    for student in (ANA, BO, CY):
        term.hand_in(student, RIGHT | essay(student))
    term.run("grade")
    term.mark(ANA, "written", 4)
    term.mark(BO, "written", 0)
    assert "1 passed, 1 held" in term.run("grade")
    assert "1 passed" in " ".join(term.report().split())
    term.write(f"feedback/{ANA}/{NAME}/{NAME}.html", "A page from Generate Feedback: 8 of 12")
    grades, _ = term.export("--feedback", "out.zip", status=1)
    assert grades == {ANA: "100.00", BO: "66.67"}
    with zipfile.ZipFile(term.root / "out.zip") as archive:
        ana, bo = (archive.read(name).decode() for name in archive.namelist())
    assert "Your grade: 12 of 12, passed" in ana
    assert "Your grade: 8 of 12, not passed" in bo
    assert "8 of 8," not in ana + bo


def test_a_cap_lowers_only_work_with_a_critical_failure(term):
    term.hand_in(ANA, CRITICAL)
    term.hand_in(BO, SEVEN)
    term.run("grade")
    assert term.export()[0] == {ANA: "50.00", BO: "87.50"}
    assert "at most 4" in term.page(ANA)
    for cap, expected in ((0.25, "25.00"), (None, "87.50")):
        term.configure(f"c.Authlab.critical_failure_cap = {cap}")
        assert term.export()[0] == {ANA: expected, BO: "87.50"}
    term.configure("c.Authlab.critical_failure_cap = 50")
    assert "Give a share from 0 to 1" in term.run("report", status=2)


@pytest.mark.parametrize(
    "text",
    [
        *("2030-02-01 06:30:00", "2030-02-01 06:30:00.000000 UTC", "2030-02-01T06:30Z"),
        *("2030-02-01 07:30:00 +0100", "2030-02-01T07:30:00+01:00", "2030-02-01 7:30 UTC+1"),
        *("2030-02-01 12:00:00 +0530", "2030-01-31 22:30:00 -08"),
        "2030-01-31 22:30:00 America/Los_Angeles",
    ],
)
def test_a_time_is_read_rightly(text):
    assert parse_timestamp(text) == datetime(2030, 2, 1, 6, 30)


@pytest.mark.parametrize(
    "text",
    [
        *("2030-02-01 07:30:00 PST", "2030-02-01 07:30:00 PM", "01/02/2030 07:30", "2030-02-01"),
        *("2030-02-30 07:30:00", "2030-02-01 07:30:00 +2500", "2030-02-01 07:30 ../../etc"),
        "2030-11-03 01:30:00 America/Los_Angeles",
    ],
)
def test_or_refused(text):
    with pytest.raises(Problem, match="timestamp.txt"):
        parse_timestamp(text)


@pytest.mark.parametrize("name", ["Who may act?", "100%41 [a] {b} *(c)+ #1 'd' $e; é"])
@pytest.mark.slow
@pytest.mark.sampled(2)
def test_a_course_may_have_any_name(term, tmp_path, name):
    term.run("init", tmp_path / name)
    odd = Term(tmp_path / name)
    odd.hand_in(ANA, SEVEN)
    odd.run("grade")
    odd.mark(ANA, "score-design", 2)
    odd.run("release", NAME)
    odd.run("grade", "--force")
    assert odd.export()[0] == {ANA: "100.00"}
    assert {path.name for path in tmp_path.iterdir()} == {name, term.root.name}


@pytest.mark.slow
def test_nbgrader_finds_the_same_gradebook_there(term, tmp_path):
    odd = Term(term.root.rename(tmp_path / "Who may act?"))
    odd.hand_in(ANA)
    odd.run("grade")
    assert run("nbgrader", "export", cwd=odd.root).returncode == 0
    assert ",8.0,0.0,8.0,8.0" in (odd.root / "grades.csv").read_text()


def test_a_folder_that_cannot_be_read_is_named(term, monkeypatch):
    def refusing(function):  # Root can read anything, whatever its mode.
        def refuse(path="."):
            if f"submitted/{BO}" in str(path):
                raise PermissionError(13, "Permission denied", str(path))
            return function(path)

        return refuse

    for student in (ANA, BO):
        term.hand_in(student)
    for name in ("listdir", "scandir"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    assert "cannot be read: Permission denied" in term.run("grade", status=1)
    assert term.export(status=1)[0] == {ANA: "100.00"}


@pytest.mark.parametrize("keep", [0, 50, 5000])
def test_a_damaged_gradebook_is_one_line_and_is_left_as_it_is(term, keep):
    term.hand_in(ANA)
    damaged = (term.root / "gradebook.db").read_bytes()[:keep]
    term.write("gradebook.db", damaged)
    for command in (["grade"], ["report"], ["release", NAME], ["marks", "export", NAME]):
        [line] = term.run(*command, status=2).splitlines()
        assert "The gradebook cannot be used" in line
    assert (term.root / "gradebook.db").read_bytes() == damaged


@pytest.mark.slow
@pytest.mark.parametrize("lock", ["EXCLUSIVE", "IMMEDIATE"])
@pytest.mark.sampled(2)
def test_so_is_a_locked_one(term, lock):
    term.hand_in(ANA)
    with contextlib.closing(sqlite3.connect(term.root / "gradebook.db")) as other:
        other.execute(f"BEGIN {lock}")
        for command in ("grade", "release"):
            result = authlab(command, NAME, cwd=term.root)
            assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
            assert result.stderr.startswith("The gradebook is locked.")
    term.run("grade")
    assert term.export()[0] == {ANA: "100.00"}
