"""The course remembers, and each command checks its input against that record."""

import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from autograder.catalog.errors import Problem
from autograder.catalog.lessons import HOME, Source, lesson_names
from autograder.catalog.notebooks import read_cells
from autograder.classroom.bundle import answers_inside
from autograder.classroom.directory import Course
from autograder.classroom.record.lesson_record import (
    ExportedGrade,
    LessonRecord,
    changing_record,
    lesson_record,
)
from autograder.classroom.record.rosters import keep_roster, kept_roster
from autograder.classroom.update import updates
from tests.kit import ENVIRONMENT, authlab, run
from tests.term import ANA, NAME, RIGHT, SEVEN, Term


def test_a_record_is_saved_whole_or_not_at_all(tmp_path):
    course, grade = Course(tmp_path), ExportedGrade("Week 6", "83,33")
    assert lesson_record(course, NAME) == LessonRecord()
    with changing_record(course, NAME) as record:
        record.exported[ANA] = [grade]
    with pytest.raises(KeyError), changing_record(course, NAME) as record:
        record.exported.clear()
        raise KeyError
    assert lesson_record(course, NAME).exported == {ANA: [grade]}


def test_a_damaged_record_is_never_taken_for_an_empty_one(tmp_path):
    (tmp_path / "record").mkdir()
    (tmp_path / "record" / f"{NAME}.json").write_text('{"decisions": {"101": 7}}')
    with pytest.raises(Problem, match="is damaged"):
        lesson_record(Course(tmp_path), NAME)


def test_a_roster_is_kept_for_its_lesson_and_as_the_latest(tmp_path):
    course, sheet = Course(tmp_path), tmp_path / "grades.csv"
    for lesson in ("01-warrants", NAME):
        sheet.write_text(lesson)
        keep_roster(course, lesson, sheet)
    assert kept_roster(course, "01-warrants").read_text() == "01-warrants"
    assert kept_roster(course).read_text() == NAME
    assert kept_roster(course, "02-delegation") is None


def files(root):
    found = (path for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(root)): path.read_bytes() for path in found}


@pytest.mark.parametrize("seed", [None, "", "another"])
def test_a_lost_or_changed_seed_stops_every_command_until_it_is_restored(term, seed):
    term.hand_in(ANA)
    term.run("grade")
    path = term.root / "seed.txt"
    original = path.read_text()
    path.unlink() if seed is None else path.write_text(seed)
    before = files(term.root)
    gradescope = ("gradescope", NAME, "--output", "grader.zip")
    for command in (("grade",), ("release", "09"), ("status",), ("init", "."), gradescope):
        assert "authlab init . --new-seed" in term.run(*command, status=2)
    assert files(term.root) == before
    path.write_bytes(f"\ufeff{original.strip()}\r\n".encode())  # as Notepad may save it
    assert "1 unchanged" in term.run("grade")


def test_a_course_from_before_the_record_notices_a_lost_seed_too(term):
    shutil.rmtree(term.root / "record")
    (term.root / "seed.txt").unlink()
    assert "had a secret seed" in term.run("release", NAME, status=2)


def test_a_seed_may_be_chosen_before_the_course_has_used_one(term):
    term.write("seed.txt", "shared with a colleague")
    term.run("release", NAME, "--bundle", "lesson.zip")
    term.write("seed.txt", "another")
    term.run("release", NAME, status=2)


def test_a_new_seed_is_secret(term):
    (term.root / "seed.txt").unlink()
    term.run("init", ".", "--new-seed")
    assert (term.root / "seed.txt").stat().st_mode & 0o777 == 0o600


def test_a_second_command_is_refused_while_one_is_at_work(term):
    with Course(term.root).locked():
        for command in (("release", NAME), ("init", "."), ("init", ".", "--update")):
            assert "Another authlab is at work" in term.run(*command, status=2)


def test_only_lesson_2_holds_another_lessons_answers():
    inside = {name: answers_inside(Source(name)) for name in lesson_names()}
    assert {name: x for name, x in inside.items() if x} == {"02-delegation": ["01-warrants"]}


@pytest.mark.parametrize("option", ["--bundle", "--standalone"])
def test_a_lesson_does_not_go_out_together_with_its_answers(term, option):
    term.write("source/04-revocation/hints.txt", "\n".join(RIGHT.values()))
    before = files(term.root)
    for lessons, said in (("1 2", "answers to 01-warrants"), ("6 4", f"answers to {NAME}")):
        assert said in term.run("release", *lessons.split(), option, "out", status=2)
    assert files(term.root) == before
    assert "Hand it out after that lesson's deadline" in term.run("release", "2", option, "out")


# Runs authlab, and ends the process with no clean-up just before a file of that name is replaced.
KILLED = """
import os, sys
from autograder.cli import main
replace, ending = os.replace, sys.argv.pop(1)
os.replace = lambda old, new: os._exit(9) if str(new).endswith(ending) else replace(old, new)
main()
"""


def killed_at(ending, *args):
    command = [sys.executable, "-c", KILLED, ending, *map(str, args)]
    assert subprocess.run(command, env=ENVIRONMENT, capture_output=True).returncode == 9


@pytest.mark.slow
def test_an_init_that_is_killed_again_and_again_ends_like_one_that_was_not(blank_course, tmp_path):
    root = tmp_path / "class"
    killed_at("seed.txt", "init", root)
    killed_at("source/01-warrants/01-warrants.ipynb", "init", root)
    assert len((root / "seed.txt").read_text()) == 33
    shutil.copy(blank_course / "seed.txt", root)
    for ending in (
        *("source/02-delegation/given.py", "source/03-mcp-gateway/03-mcp-gateway.ipynb"),
        *("gradebook.db", "release/02-delegation/given.py", "release/09-audit/systems.py"),
    ):
        killed_at(ending, "init", root)
    assert authlab("init", root).returncode == 0
    assert files(root) | {"gradebook.db": b""} == files(blank_course) | {"gradebook.db": b""}
    assert sorted(os.listdir(root)) == sorted(os.listdir(blank_course))


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder", ["backup/03-mcp-gateway/1", "source/03-mcp-gateway", "release/03-mcp-gateway"]
)
@pytest.mark.sampled(3)
def test_a_killed_update_is_finished_by_the_next_one(tmp_path, folder):
    with tarfile.open(HOME / "tests/releases/0.1.0.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path, [m for m in archive if m.name.startswith("course")])
    root, lesson = tmp_path / "course", "03-mcp-gateway"
    killed_at(f"{folder}/{lesson}.ipynb", "init", root, "--update", lesson)
    assert authlab("init", root, "--update", lesson).returncode == 0
    assert lesson not in updates(Course(root))
    assert os.listdir(root / "release" / lesson) == [f"{lesson}.ipynb"]
    released = read_cells(root / "release" / lesson / f"{lesson}.ipynb")
    assert [c.words for c in released] == [c.words for c in Source(lesson, root).released_cells]


@pytest.mark.slow
def test_feedback_that_left_through_nbgraders_exchange_holds_a_later_upload(course, tmp_path):
    term, home = Term(course), tmp_path / "home"
    (tmp_path / "exchange").mkdir()
    settings = (
        "c.CourseDirectory.course_id = 'auth101'\n"
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n"
        f"c.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    )
    term.configure(settings)
    term.write(home / "nbgrader_config.py", settings)

    def nbgrader(*args, cwd=course):
        result = run("nbgrader", *args, cwd=cwd)
        assert result.returncode == 0, result.stderr

    def submit(answers):
        term.write(home / NAME / f"{NAME}.ipynb", term.notebook(answers))
        nbgrader("submit", NAME, cwd=home)
        nbgrader("collect", NAME, "--update")
        return authlab("grade", cwd=course).stdout

    nbgrader("release_assignment", NAME)
    submit({})
    assert "1 graded" in submit(SEVEN)  # No feedback has left yet.
    [student] = Course(course).students(NAME)
    nbgrader("release_feedback", NAME)
    assert term.grade_of(student).score == 7
    assert "feedback went out" in submit(RIGHT)
    nbgrader("release_feedback", NAME)
    term.follow(student, "--use-earlier")
    nbgrader("collect", NAME, "--update")
    assert authlab("grade", cwd=course).returncode == 0
    assert term.grade_of(student).score == 7
