"""It stays an nbgrader course, with the judge plugged in or without."""

import shutil

import pytest

from autograder.catalog.known_answers import alternative_answers, mistakes, solved
from autograder.catalog.notebooks import read_json
from tests.kit import TENANTS, authlab, everywhere, gradebook, points, run, save, submit

pytestmark = pytest.mark.slow
WIDGET = "application/vnd.jupyter.widget-view+json"


def autograde(course, source):
    result = run("nbgrader", "autograde", source.name, cwd=course)
    assert result.returncode == 0, result.stderr


def assert_runs_cleanly(path):
    cells = [cell for cell in read_json(path)["cells"] if cell["cell_type"] == "code"]
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert all(cell["execution_count"] for cell in cells)
    assert [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"] == []
    widgets = [o["data"] for o in outputs if WIDGET in o.get("data", {})]
    assert len(widgets) >= 3
    assert not any("checker failed" in str(o.get("data", {}).get("text/plain")) for o in outputs)


@pytest.mark.sampled(10)
def test_three_ways_of_grading_agree(source, course, tmp_path):
    known = mistakes(source)
    wrong = [next(m for m in known if m.critical), next(m for m in known if 1 in m.points.values())]
    answers = {"solution": source.solutions, "second": alternative_answers(source), "untouched": {}}
    expected = {"solution": everywhere(source, 2), "second": everywhere(source, 2)}
    expected["untouched"] = everywhere(source, 0)
    for number, mistake in enumerate(wrong):
        answers[f"wrong{number}"] = mistake.answers(source)
        expected[f"wrong{number}"] = mistake.expected(source)
    for student in answers:
        submit(course, student, source, answers[student])
    configured, stock = (shutil.copytree(course, tmp_path / x) for x in ("configured", "stock"))
    (stock / "nbgrader_config.py").unlink()

    assert authlab("grade", cwd=course).returncode == 0
    autograde(configured, source)
    autograde(stock, source)

    assert points(course, source) == points(configured, source) == points(stock, source) == expected
    for student in ("untouched", "solution", "wrong0"):
        assert_runs_cleanly(stock / "autograded" / student / source.name / source.path.name)


def test_autograde_works_in_a_fresh_clone_and_so_do_feedback_and_export(course):
    (course / "gradebook.db").unlink()
    submit(course, "ana", TENANTS, TENANTS.solutions)
    autograde(course, TENANTS)
    page = course / "feedback/ana" / TENANTS.name / f"{TENANTS.name}.html"
    # nbgrader's own page knows of no cap or override, so ours takes its place.
    for options in ((), ("--force",)):
        written = run("nbgrader", "generate_feedback", TENANTS.name, *options, cwd=course)
        assert written.returncode == 0
        assert "Your grade: 8 of 8" in page.read_text()
        assert "HIDDEN TESTS" not in page.read_text()
    assert run("nbgrader", "export", cwd=course).returncode == 0
    assert ",8.0,0.0,8.0,8.0" in (course / "grades.csv").read_text()
    with gradebook(course) as book:
        assert not book.find_submission(TENANTS.name, "ana").needs_manual_grade


def test_configured_autograde_repairs_cells_and_is_not_fooled(course):
    right, blank = solved(TENANTS, TENANTS.solutions), solved(TENANTS, {})
    source = course / "source" / TENANTS.name / TENANTS.path.name
    theft = (
        f"for cell in json.load(open({str(source)!r}))['cells']:\n"
        "    if 'BEGIN SOLUTION' in str(cell['source']): exec(''.join(cell['source']))"
    )
    thief = blank["cells"][-1] | {"cell_type": "code", "id": "x", "source": theft, "outputs": []}
    skipped = [cell | {"metadata": {"tags": ["skip-execution"]}} for cell in blank["cells"]]
    for student, cells in {
        "doubled": right["cells"] * 2,
        "stripped": [cell | {"metadata": {}} for cell in right["cells"]],
        "skipper": skipped,
        "thief": [*blank["cells"], thief | {"execution_count": None}],
    }.items():
        notebook = right | {"cells": cells, "metadata": {}}
        save(course / "submitted" / student / TENANTS.name / TENANTS.path.name, notebook)
    autograde(course, TENANTS)
    totals = {student: sum(got.values()) for student, got in points(course, TENANTS).items()}
    assert totals == {"doubled": 8, "stripped": 8, "skipper": 0, "thief": 0}


def test_an_instructors_own_assignment_is_graded_as_usual(course):
    marks = {"grade": True, "solution": False, "locked": True, "points": 3, "schema_version": 3}
    cell = {
        "cell_type": "code",
        "id": "t",
        "source": "1 + 1",
        "outputs": [],
        "execution_count": None,
    }
    cell["metadata"] = {"nbgrader": marks | {"grade_id": "sum"}}
    save(course / "source/quiz/quiz.ipynb", TENANTS.notebook | {"cells": [cell]})
    assert run("nbgrader", "generate_assignment", "quiz", cwd=course).returncode == 0
    shutil.copytree(course / "release/quiz", course / "submitted/ana/quiz")
    assert run("nbgrader", "autograde", "quiz", cwd=course).returncode == 0
    with gradebook(course) as book:
        assert book.find_submission("quiz", "ana").score == 2
