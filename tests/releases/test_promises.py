"""What users stored with each release opens whole in today's. freeze.py made the files."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from autograder.catalog.lessons import Source
from autograder.classroom.directory import Course
from autograder.classroom.grades.student_grade import student_grades
from tests.kit import SOURCES, TENANTS, authlab, gradebook, points, run
from tests.term import ANA, BO, CY, ROSTER, Term

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        archive.extractall(tmp_path)
    return tmp_path


def test_all_that_a_stored_file_imports_from_authlab_is_there(stored):
    texts = [path.read_text() for path in stored.rglob("*.py")]
    for path in stored.rglob("*.ipynb"):
        texts += ["".join(cell["source"]) for cell in json.loads(path.read_text())["cells"]]
    pattern = (
        r"^(?:from (?:course|autograder)\S* import (?:\([^)]*\)|.*)|import (?:course|autograder).*)"
    )
    imports = set(re.findall(pattern, "\n".join(texts), re.MULTILINE))
    assert len(imports) > 40
    exec("\n".join(imports), {})


def all_points(course):
    return {s.name: points(course, s) for s in SOURCES if any(course.glob(f"submitted/*/{s.name}"))}


def assert_regraded_alike(course, before):
    result = authlab("grade", "--force", cwd=course)
    assert result.returncode == 0, result.stdout + result.stderr
    assert all_points(course) == before
    for receipt in course.glob("autograded/*/*/verdict.json"):
        assert json.loads(receipt.read_text())["verdict"]["notes"] == [], receipt
    with gradebook(course) as book:
        assert book.find_submission(TENANTS.name, "marked").score == 7.75
        grade = book.find_grade("score-design", TENANTS.name, TENANTS.name, "marked")
        assert not grade.needs_manual_grade
        comment = book.find_comment("written", TENANTS.name, TENANTS.name, "marked")
        assert comment.manual_comment == "Well argued."


@pytest.mark.slow
@pytest.mark.sampled(2)
def test_an_old_course_is_graded_the_same_and_keeps_its_manual_work(stored):
    assert_regraded_alike(stored / "course", all_points(stored / "course"))
    assert authlab("report", cwd=stored / "course").returncode == 0


def test_its_grades_are_final_before_any_regrade(stored):
    term = Term(stored / "course")
    roster = ROSTER.replace(",ana,", ",first,").replace(",bo,", ",second,")
    roster = roster.replace(",cy,", ",marked,")
    expected = {ANA: "100.00", BO: "100.00", CY: "96.88"}
    if (stored / "course/submitted/unsafe").exists():
        roster += '"Ito, Di",104,unsafe,A,,\n'
        expected["104"] = "75.00"  # Its notebook stated no cap on a critical failure.
    assert term.export(roster=roster)[0] == expected
    assert "Well argued." in term.page("marked")
    assert "What the automatic checks found" in term.page("marked")


@pytest.mark.slow
@pytest.mark.sampled(2)
def test_so_it_does_once_its_lessons_are_updated(stored):
    before = all_points(stored / "course")
    result = authlab("init", stored / "course", "--update")
    assert result.returncode == 0, result.stdout
    assert {Source(name, stored / "course").edition for name in before} == {1}
    assert_regraded_alike(stored / "course", before)


def shares(course):
    """Each student's share of each lesson's points, as an export would give it."""
    return {
        (lesson, grade.student): grade.problem or round(grade.score / grade.max_score, 6)
        for lesson in all_points(course)
        for grade in student_grades(Course(course), lesson)
        if grade.student != "marked"
    }


@pytest.mark.slow
@pytest.mark.sampled(2)
def test_old_notebooks_keep_their_grades_in_a_course_that_was_updated_before_they_came(stored):
    course = stored / "course"
    before = shares(course)
    (course / "submitted").rename(stored / "submitted")
    shutil.rmtree(course / "autograded")
    (course / "gradebook.db").unlink()
    assert authlab("init", course, "--update").returncode == 0
    assert all(Source(source.name, course).edition == source.edition for source in SOURCES)
    shutil.copytree(stored / "submitted", course / "submitted", dirs_exist_ok=True)
    result = authlab("grade", cwd=course)
    assert result.returncode == 0, result.stdout
    assert shares(course) == before


@pytest.mark.slow
@pytest.mark.sampled(2)
def test_a_readers_old_folder_is_left_as_it_is_and_shows_its_progress(stored):
    work = stored / "work"
    before = {path: path.read_bytes() for path in work.rglob("*") if path.is_file()}
    assert authlab("start", work, "--version").returncode == 0
    assert {path: path.read_bytes() for path in before} == before
    for notebook, words in (
        ("welcome", "12 of 12, passed"),
        (f"{TENANTS.name}/self-study", "8 of 8"),
    ):
        path = work / f"{notebook}.ipynb"
        assert run("jupyter", "execute", "--inplace", path).returncode == 0
        assert words in path.read_text()
        assert not any(note in path.read_text() for note in ("not passed", "About the notebook"))


@pytest.mark.slow
@pytest.mark.sampled(7)
def test_an_old_solved_notebook_runs_to_its_end(stored, source):
    path = stored / "work" / source.name / source.path.name
    if not path.exists():
        pytest.skip("the lesson came after that release")
    result = run("jupyter", "execute", "--inplace", path)
    assert result.returncode == 0, result.stderr
    assert path.read_text().count("2 of 2 on these checks") == len(
        Source(source.name, stored / "course").tests
    )
    assert "The checker failed" not in path.read_text()
