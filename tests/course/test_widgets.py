"""A widget tells the truth about the notebook as it stands."""

import ast
import asyncio
import re
import sys

import pytest
from mcp import StdioServerParameters

from autograder.catalog.known_answers import mistakes
from course.checking.checks import Runner, State
from course.customers.protocol import _conversation
from course.customers.records import Request
from course.customers.stdio import export
from course.display.drawing import Picture
from tests.kit import SOURCES

DOUBT = "fails a check"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """Some cells write the learner's answers out as files."""
    monkeypatch.chdir(tmp_path)


def kernel(source, answers, monkeypatch):
    """The lesson's definitions, run from the top, and its `show` calls, which are not made."""
    monkeypatch.syspath_prepend(source.path.parent)
    monkeypatch.delitem(sys.modules, "given", raising=False)
    namespace, calls = {"__name__": "__main__", "In": []}, []
    for cell in source.released_cells:
        code = answers.get(cell.grade_id, cell.source)
        if cell.kind != "code" or re.search(r"lesson\.(?!edition)|launch = |if launch", code):
            continue
        *body, last = ast.parse(code).body
        shows = ast.unparse(last).startswith("show.")
        if shows or cell.grade_id or cell.tags or isinstance(last, ast.FunctionDef | ast.Assign):
            exec(compile(ast.Module(body + [last] * (not shows), []), cell.id, "exec"), namespace)
            namespace["In"].append(code)
            calls += [ast.unparse(last)] * (shows and not cell.tags)  # The first win is no widget.
    return namespace, calls


def words(panel):
    assert panel.fault is None
    return " ".join(x.alt if isinstance(x, Picture) else str(x) for x in panel.blocks)


def shown(lesson, call, monkeypatch, **changes):
    source = SOURCES[lesson - 1]
    answers = source.solutions | changes
    namespace, _ = kernel(source, {k: x for k, x in answers.items() if x}, monkeypatch)
    return eval(call, namespace), namespace


def test_no_widget_doubts_the_solution(source, monkeypatch):
    namespace, calls = kernel(source, source.solutions, monkeypatch)
    assert len(calls) >= 3
    assert [call for call in calls if DOUBT in words(eval(call, namespace))] == []


def remember_checks(monkeypatch):
    """While no answer changes, one run of each check will do for the score and every widget."""
    results, run = {}, Runner._result

    def once(runner, check, answers):
        if (key := (id(check), answers.is_long_lived)) not in results:
            results[key] = run(runner, check, answers), set(answers.stateful)
        answers.stateful |= results[key][1]
        return results[key][0]

    monkeypatch.setattr(Runner, "_result", once)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "mistake"),
    [pytest.param(s, m, id=f"{s.name}: {m.name}") for s in SOURCES for m in mistakes(s)],
)
@pytest.mark.sampled(20)
def test_a_mistake_is_never_blamed_on_us_nor_on_another_answer(source, mistake, monkeypatch):
    namespace, calls = kernel(source, mistake.answers(source), monkeypatch)
    lesson = source.lesson
    remember_checks(monkeypatch)
    for criterion, points in mistake.expected(source).items():
        if points == 2:
            score = lesson.score(criterion, lesson.visible(criterion), namespace)
            # In the audit, a repair counts as not attempted until a test of the learner shows it.
            waits = {x.state for x in score.results} - {State.RIGHT} == {State.NOT_ATTEMPTED}
            assert repr(score) == "2" or source.variants.differ and waits  # as Validate reads it
    checked = {x.exercise: lesson.check(x.exercise, namespace).results for x in mistake.edits}
    wrong = [x for x in checked if any(result.state is State.WRONG for result in checked[x])]
    functions = {name for x in wrong for name in lesson.rubric.exercises[x].answers}
    for call in calls:
        if any(word in call for word in ("globals", "**", *functions)):
            panel = eval(call, namespace)
            assert DOUBT in words(panel) or not functions & panel._witness.used, call


def test_noon_again_runs_the_mended_answer(monkeypatch):
    right = SOURCES[2].solutions["invoke"]
    call = "show.incident(**parts, build_server=build_server, as_result=as_result)"
    panel, notebook = shown(3, call, monkeypatch, invoke=right.replace("keys.upstream", "token"))
    assert "the worker's token" in words(panel)
    exec(right, notebook)
    panel.controls["until"].value = "12:03"
    assert "✗" not in words(panel) + words(eval(call, notebook))


def test_a_failing_ordering_shows_its_values_and_is_forgotten_after_a_mend(monkeypatch):
    right = SOURCES[5].solutions["reserve"]
    racy = right.replace("with store.transaction():", "if True:")
    panel, notebook = shown(6, "show.job_orders(reserve)", monkeypatch, reserve=racy)
    steps = [" ".join(card.get("lines", ())) for _, card in panel.blocks[-1].graph.nodes(data=True)]
    assert "UPDATE budgets SET remaining = 30 WHERE tenant = 'north'" in str(steps)
    assert panel.blocks[-1].alt.startswith("✗")
    exec(right, notebook)
    panel.controls["order"].value = 2
    assert "✗" not in words(panel)


def test_the_shipped_hotel_link_is_not_called_yours(monkeypatch):
    panel, _ = shown(2, "show.takeover(globals(), repaired=True)", monkeypatch, to_hotel=None)
    assert words(panel).startswith("○ Not attempted")


def test_the_tree_agrees_with_the_gateway(monkeypatch):
    orphan = SOURCES[1].solutions["narrow"].replace("digest(parent)", "'x'")
    panel, _ = shown(2, "show.tree(globals())", monkeypatch, narrow=orphan)
    panel.controls["probe"].value = "check in the booked flight"
    assert "wrong_parent" in words(panel)
    assert "every link allows" not in words(panel)


@pytest.mark.parametrize("guess", ["2", "'1, 2'", "(2,)", "'all'", "[12]"])
def test_a_guess_may_be_typed_in_any_way(guess, monkeypatch):
    panel, _ = shown(4, f"show.matrix(guess={guess})", monkeypatch)
    assert ("⚠ A guess" in words(panel)) == (guess in ("'all'", "[12]"))


def test_a_wrong_join_is_drawn_as_wrong(monkeypatch):
    first = "def join(a, b): return a"
    panel, _ = shown(5, "show.lattice(flows_to, join)", monkeypatch, join=first)
    tones = {card["tone"] for _, card in panel.blocks[-1].graph.nodes(data=True)}
    assert "bad" in tones
    assert "good" not in tones


def test_terms_that_are_spelt_out_are_not_said_to_be_safe(monkeypatch):
    spelt = "def past_filter(fixer):\n    for x in fixer.read('terms'): fixer.post('public', x)\n"
    spelt += "def recover(posts): return ''.join(posts)"
    panel, notebook = shown(5, "show.attacks(globals())", monkeypatch, past_filter=spelt)
    assert "did not leak" not in words(panel)
    for text in (words(panel), repr(notebook["lesson"].check("past_filter", notebook))):
        assert "only 64 times" in text


def test_a_retrieve_that_finds_nothing_gets_no_tick(monkeypatch):
    nothing = "def retrieve(*args): return []"
    panel, _ = shown(6, "show.incident(**repairs)", monkeypatch, retrieve=nothing)
    assert not [x for x in words(panel).split(";") if "12:00" in x and "✓" in x]


def test_an_export_may_have_a_dead_stub_and_a_print(monkeypatch, tmp_path):
    source = SOURCES[2]
    chatty = source.solutions["verify"].replace("    try:", "    print('hm', end='')\n    try:")
    answers = source.solutions | {"verify": f"{chatty}\n    raise NotImplementedError()"}
    namespace, _ = kernel(source, answers, monkeypatch)
    launch = StdioServerParameters(**export(namespace, str(tmp_path / "server.py")))
    transcript = asyncio.run(_conversation(launch, [Request("run_delegation_demo", {})], []))
    assert transcript.responses[0].field("allowed") is True
