"""The notebook that runs alone. tests/endtoend/test_colab.py runs it."""

import base64
import io
import json
import re
import zipfile

import nbformat
import pytest

from autograder.catalog.lessons import HOME
from autograder.catalog.notebooks import cell_of
from autograder.classroom.find_notebook import find_notebook
from autograder.classroom.grading.grade_one import grade_one
from autograder.platforms.standalone import standalone
from tests.autograder.classroom.test_release import solution_lines
from tests.kit import TENANTS, authlab, save, solved_alone


def test_it_is_the_release_under_a_folded_cell_that_holds_no_answer(source):
    notebook = json.loads(standalone(HOME, source.name))
    nbformat.validate(notebook)
    first, *rest = notebook["cells"]
    released = json.loads((HOME / "release" / source.name / source.path.name).read_text())["cells"]
    [(ours, cover)] = [pair for pair in zip(rest, released, strict=True) if pair[0] != pair[1]]
    assert source.has(cell_of(ours))
    png = cover["attachments"]["cover.png"]["image/png"]
    assert f"](data:image/png;base64,{png})" in ours["source"] and "attachments" not in ours
    assert first["source"].startswith("#@title") and first["metadata"]["cellView"] == "form"
    packed = base64.b64decode(max(re.findall('"(.*?)"', first["source"]), key=len))
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        text = b"\n".join(map(archive.read, archive.namelist())).decode()
        assert not any("autograder" in name for name in archive.namelist())
    lines = solution_lines(source)
    assert sum(line in text for line in lines) <= len(lines) // 8


def graded(judge_for, source, notebook, folder):
    save(folder / source.path.name, notebook)
    return grade_one(judge_for(source), find_notebook(folder, source))


@pytest.mark.slow
@pytest.mark.sampled(3)
def test_handed_in_it_earns_full_marks_with_no_notes(source, judge_for, tmp_path):
    verdict = graded(judge_for, source, solved_alone(source), tmp_path).verdict
    assert (verdict["score"], verdict["notes"]) == (verdict["max_score"], [])


@pytest.mark.parametrize(
    "resaved",
    [
        lambda setup: setup.replace("#@title", "# @title"),  # as Colab and formatters write it
        lambda setup: setup.replace("\n", "\r\n"),
        lambda setup: setup.replace('", "', '", "another+release'),
    ],
)
def test_the_setup_is_skipped_and_what_a_student_adds_to_it_is_run(judge_for, tmp_path, resaved):
    answers = TENANTS.solutions | {"render": "def render(answer): return escape(answer)"}
    notebook = solved_alone(TENANTS, answers)
    first = notebook["cells"][0]
    first |= {"source": resaved(first["source"] + "\nfrom html import escape"), "metadata": {}}
    result = graded(judge_for, TENANTS, notebook, tmp_path)
    assert (result.verdict["score"], result.verdict["notes"]) == (8, [])
    assert "b64decode" not in result.notebook


@pytest.mark.slow
def test_it_is_never_written_over_work(course):
    command = ("release", "06", "--standalone", "out")
    assert [authlab(*command, cwd=course).returncode for _ in range(2)] == [0, 0]
    work = save(course / "out" / TENANTS.path.name, solved_alone(TENANTS))
    before = work.read_bytes()
    assert "someone's work" in authlab(*command, cwd=course).stderr
    assert work.read_bytes() == before
