"""A lesson that builds on another carries that lesson's answers, and no other lesson does."""

from autograder.authoring.build import given_text
from autograder.catalog.lessons import HOME, Source


def test_given_py_is_current(source):
    file = source.path.with_name("given.py")
    found = file.read_text(encoding="utf-8") if file.exists() else None
    assert found == given_text(HOME / "source" / f"{source.name}.md"), "stale: run `make lessons`"


def test_the_directive_brings_every_answer_and_nothing_of_the_grading(tmp_path):
    earlier, text_form = Source("01-warrants"), tmp_path / "09-later.md"
    text_form.write_text(f"# Later\n\n<!-- given: {earlier.name} -->\n")
    text, namespace = given_text(text_form), {}
    exec(text, namespace)
    assert namespace.keys() >= {*earlier.lesson.rubric.answers, "authorize"}
    assert not any(word in text for word in ("SOLUTION", "HIDDEN", "autograder", "def written"))


def test_the_directive_can_leave_out_an_answer(tmp_path):
    text_form, namespace = tmp_path / "09-later.md", {}
    text_form.write_text("# Later\n\n<!-- given: 01-warrants without attack -->\n")
    exec(given_text(text_form), namespace)
    assert Source("01-warrants").lesson.rubric.answers.keys() - namespace.keys() == {"attack"}
