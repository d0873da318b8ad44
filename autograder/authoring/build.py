"""Builds source/NAME/NAME.ipynb from its reviewable text form, source/NAME.md.

Run it as `python -m autograder.authoring [LESSON…]`. docs/lessons.md describes the text form.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path
from typing import Any

import jupytext
import nbformat

from autograder import __version__
from autograder.catalog.files import write_whole
from autograder.catalog.lessons import (
    FIRST_WIN,
    GIVEN,
    HOME,
    Source,
    lesson_names,
    module_of,
    package_folder,
    test_id,
)
from autograder.catalog.releases import Release, text_digest, write_releases
from autograder.catalog.releases.editions import stored_notebook
from course.checking.rubric import FULL, LONG_LIVED_RULE, Rubric
from course.display.drawing import Picture

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
TEACHING = HOME / "docs" / "teaching.md"
RUBRIC_TITLE = "How this lesson is graded"
HAND_IN = Path(__file__).with_name("hand_in.md")
_BUILDS_ON = re.compile(r"^<!-- builds on: ([\w-]+) -->\n+", re.MULTILINE)
_GIVEN_FROM = re.compile(r"^<!-- given: ([\w-]+)(?: without ([\w-]+))? -->\n+", re.MULTILINE)


def _filled(text: str, rubric: Rubric) -> str:
    """The rubric's own words stand in the notebook, so no rule can be scored and not stated."""

    def rules(match: re.Match[str]) -> str:
        listed = (f"- {rule}." for rule in rubric.exercises[match[1]].rules.values())
        return "\n".join(["**The rules**", "", *listed])

    summary = f"{RUBRIC_TITLE} ({rubric.max_score} points)"
    folded = f"<details><summary>{summary}</summary>\n\n{rubric.markdown()}\n\n</details>"
    if rubric.long_lived:  # These rules apply to every exercise, so they are not in the fold.
        folded = f"{folded}\n\n**Rules for every exercise.** {LONG_LIVED_RULE}"
    text = _BUILDS_ON.sub("", _GIVEN_FROM.sub("", text))
    text = re.sub(r"<!-- rubric -->\n+", lambda _: f"{folded}\n\n\n", text)  # It ends its cell.
    text = text.replace("<!-- hand in -->\n", HAND_IN.read_text(encoding="utf-8"))
    return re.sub(r"<!-- rules: (\w+) -->", rules, text)


def _with_edition(code: str, edition: int) -> str:
    """A cell that imports `lesson` picks this edition of it, straight after its imports."""
    if not re.search(r"^from course\S* import lesson\b", code, re.MULTILINE):
        return code
    imports = re.match(r"(?:(?:from|import) .*\n|\n)*", f"{code}\n")
    assert imports
    rest = code[imports.end() :]
    gap = "\n\n" * rest.startswith(("def ", "class "))
    return f"{imports[0].rstrip()}\n\nlesson = lesson.edition({edition})\n{gap}{rest}".rstrip()


def _nbgrader(grade_id: str, **flags: object) -> dict[str, Any]:
    unset = dict.fromkeys(("grade", "locked", "solution", "task"), False)
    return {"nbgrader": {**unset, "grade_id": grade_id, "schema_version": 3, **flags}}


def _metadata(short: dict[str, Any]) -> dict[str, Any]:
    if "answer" in short:
        return _nbgrader(short["answer"], solution=True)
    if "criterion" in short:
        return _nbgrader(test_id(short["criterion"]), grade=True, locked=True, points=FULL)
    if "first_win" in short:
        return {"tags": [FIRST_WIN]}
    return {"tags": [GIVEN]} if GIVEN in short else {}


def _cover(name: str, cells: list[Any], widget: Any) -> bytes:
    """The widget's first picture. It is kept, since Graphviz builds draw differently."""
    path = HOME / "docs" / "pictures" / f"{name}.png"
    if not path.is_file():
        namespace: dict[str, Any] = {"__name__": "__main__"}
        sys.path.insert(0, str(Source(name).path.parent))
        for cell in cells[: cells.index(widget)]:
            if GIVEN in cell.metadata or "answer" in cell.metadata:
                exec(cell.source, namespace)
        setup, _, call = widget.source.rpartition("\n")
        exec(setup, namespace)
        blocks = eval(call, namespace).blocks
        write_whole(path, next(block for block in blocks if isinstance(block, Picture)).png())
    return path.read_bytes()


def _add_cover(cells: list[Any], png: bytes, alt: str) -> None:
    """The cover is for a reader with no kernel. It comes after the first win and the rubric."""
    cover = nbformat.v4.new_markdown_cell(f"![{alt}](attachment:cover.png)")
    cover.attachments = {"cover.png": {"image/png": base64.b64encode(png).decode()}}
    rubric = next(n for n, cell in enumerate(cells) if RUBRIC_TITLE in cell.source)
    cells.insert(rubric + 1, cover)
    # The title has a cell of its own, which stays the same when the text after it is rewritten.
    title, tagline, cells[0].source = cells[0].source.split("\n\n", 2)
    cells.insert(0, nbformat.v4.new_markdown_cell(f"{title}\n\n{tagline}"))


def _with_whole_examples(cells: list[Any]) -> list[Any]:
    """jupytext starts a new cell at two blank lines, even inside a `~~~` block. This undoes it."""
    joined: list[Any] = []
    for cell in cells:
        if joined and joined[-1].source.count("~~~") % 2:
            joined[-1].source += f"\n\n\n{cell.source}"
        else:
            joined.append(cell)
    return joined


def notebook_text(text_form: Path) -> str:
    text, lesson = text_form.read_text(encoding="utf-8"), module_of(text_form.stem).lesson.latest
    notebook = jupytext.reads(_filled(text, lesson.rubric), fmt="md")
    notebook.cells = _with_whole_examples(notebook.cells)
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.source = _with_edition(cell.source, lesson.number)
    about: dict[str, object] = {
        "needs": [name for name, _ in _GIVEN_FROM.findall(text)],
        "builds_on": _BUILDS_ON.findall(text),
    }
    about["version"] = __version__
    notebook.metadata = nbformat.from_dict(METADATA | {"authlab": about})
    for cell in [cell for cell in notebook.cells if "cover" in cell.metadata]:
        _add_cover(
            notebook.cells, _cover(text_form.stem, notebook.cells, cell), cell.metadata.cover
        )
    ids: set[str] = set()
    for cell in notebook.cells:
        cell.metadata = nbformat.from_dict(_metadata(cell.metadata))
        # Fixed ids make a release reproducible, byte for byte.
        digest = hashlib.sha256(cell.source.encode()).hexdigest()[:8]
        cell.id = cell.metadata.get("nbgrader", {}).get("grade_id", digest)
        while cell.id in ids:
            cell.id += "-again"
        ids.add(cell.id)
    return str(nbformat.writes(notebook)) + "\n"


def given_text(text_form: Path) -> str | None:
    """given.py, for a lesson that builds on another: that lesson's given cells and solutions."""
    if not (found := _GIVEN_FROM.search(text_form.read_text(encoding="utf-8"))):
        return None
    earlier = Source(found[1])
    solutions = {name: code for name, code in earlier.solutions.items() if name != found[2]}
    cells = (cell for cell in earlier.cells if GIVEN in cell.tags or cell.grade_id in solutions)
    code = "\n\n\n".join(solutions.get(cell.grade_id, cell.source) for cell in cells)
    return f'"""The answers to {earlier.name}, generated from its solutions."""\n\n{code}\n'


def release_of(source: Source) -> Release:
    return Release(
        {cell.id: text_digest(cell.source) for cell in source.cells},
        {cell.id: cell.digest for cell in source.released_cells},
        {file.name: text_digest(file.read_text(encoding="utf-8")) for file in source.extra_files},
        source.edition,
    )


def teaching_text() -> str:
    parts = ["# Teaching notes\n\nGenerated from each lesson's rubric and `teaching.md`.\n"]
    for source in map(Source, lesson_names()):
        notes = (package_folder(source.name) / "teaching.md").read_text(encoding="utf-8")
        notes = re.sub("^## ", "### ", notes[notes.index("## ") :], flags=re.MULTILINE)
        title = source.cells[0].source.partition("\n")[0]
        parts += [f"#{title}\n", f"{source.lesson.rubric.markdown()}\n", notes]
    return "\n".join(parts)


def _keep_earlier_edition(source: Source) -> None:
    """Its last notebook goes on scoring the students who were given it."""
    if source.path.is_file() and source.edition < source.lesson.latest.number:
        write_whole(stored_notebook(source.name, source.edition), source.path.read_bytes())


def build(names: list[str]) -> None:
    for text_form in sorted(HOME.glob("source/*.md")):
        if text_form.stem.startswith(tuple(names) or ""):
            path = Source(text_form.stem).path
            _keep_earlier_edition(Source(text_form.stem))
            if given := given_text(text_form):
                write_whole(path.with_name("given.py"), given)
            Source(text_form.stem).variants.deal()
            write_whole(path, notebook_text(text_form))
            source = Source(text_form.stem)
            releases = source.releases | {__version__: release_of(source)}
            write_releases(package_folder(source.name), releases)
    write_whole(TEACHING, teaching_text())
