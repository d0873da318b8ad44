"""Proves each lesson's grader: right answers lose nothing, and wrong ones the right points."""

import sys

import pytest

from autograder.authoring.mutants import mutants
from autograder.catalog.known_answers import alternative_answers, mistakes, solved
from autograder.catalog.lessons import module_of
from autograder.catalog.notebooks import cell_of
from course.checking.checks import State
from tests.kit import SOURCES, broken_rules, cells, everywhere, judge, reseeded

SHARES = 16


def each(find):
    return [
        pytest.param(source, item, id=f"{source.name}: {item.name}")
        for source in SOURCES
        for item in find(source)
    ]


@pytest.fixture
def kernel(monkeypatch):
    """Runs answers in this process, as a kernel or unconfigured nbgrader does."""

    def load(source, answers):
        monkeypatch.syspath_prepend(source.path.parent)
        monkeypatch.delitem(sys.modules, "given", raising=False)
        namespace = {"__name__": "__main__"}
        for code in (*source.given, *answers.values()):
            exec(code, namespace)
        return namespace

    return load


def kernel_points(source, criterion, namespace):
    body, _, last = source.tests[criterion].source.rpartition("\n")
    exec(body, namespace)
    return int(repr(eval(last, namespace)))


SOMETIMES = (pytest.mark.slow, pytest.mark.sampled(3))
OTHER_SEEDS = [pytest.param(seed, marks=SOMETIMES) for seed in ("another", "a third")]


@pytest.mark.parametrize("seed", ["authlab", *OTHER_SEEDS])
def test_both_right_answers_score_full_marks(source, seed, tmp_path):
    with judge(reseeded(source, seed, tmp_path)) as grader:
        for answers in (source.solutions, alternative_answers(source)):
            verdict = grader.verdict([cell_of(c) for c in solved(source, answers)["cells"]])
            assert verdict.points == everywhere(source, 2), verdict.as_text()
            assert verdict.passed
            assert verdict.notes == ()


def test_the_second_answer_redoes_every_exercise(source):
    assert alternative_answers(source).keys() == source.lesson.rubric.exercises.keys()


def test_right_answers_pass_every_visible_check(source, kernel):
    for answers in (source.solutions, alternative_answers(source)):
        namespace = kernel(source, answers)
        for exercise in source.lesson.rubric.exercises:
            report = source.lesson.check(exercise, namespace)
            assert {result.state for result in report.results} == {State.RIGHT}, report


def test_the_untouched_notebook_scores_nothing_and_is_blamed_for_nothing(source, judge_for):
    verdict = judge_for(source).verdict([cell_of(c) for c in solved(source, {})["cells"]])
    assert verdict.points == everywhere(source, 0)
    states = {section.state for score in verdict.scores for section in score.sections}
    assert states <= {State.NOT_ATTEMPTED, State.BLOCKED}, verdict.as_text()
    assert (verdict.critical_failures, verdict.notes) == ([], ())


def test_the_untouched_notebook_shows_no_points_on_its_visible_checks(source, kernel):
    namespace, lesson = kernel(source, dict(enumerate(source.stubs))), source.lesson
    for name in source.tests:
        score = lesson.score(name, lesson.visible(name), namespace)
        assert repr(score) == "0" or all(result.is_waiting for result in score.results), name


def test_every_stated_rule_is_checked_and_no_other(source, judge_for):
    verdict = judge_for(source).verdict(cells(source.solutions))
    checked = {result.check.rule for score in verdict.scores for result in score.results}
    exercises = source.lesson.rubric.exercises.values()
    assert checked == {f"{e.name}.{key}" for e in exercises for key in e.rules}


def test_mistakes_reach_every_anchor_and_critical_failure(source):
    rubric, known = source.lesson.rubric, mistakes(source)
    reached = {pair for mistake in known for pair in mistake.points.items()}
    assert reached >= {(c.name, score) for c in rubric.criteria for score in (0, 1)}
    assert {name for mistake in known for name in mistake.critical} == rubric.critical.keys()


def assert_lands_where_it_should(verdict, source, mistake):
    assert verdict.points == mistake.expected(source), verdict.as_text()
    assert set(verdict.critical_failures) == set(mistake.critical), verdict.as_text()
    assert mistake.rule in broken_rules(verdict), verdict.as_text()
    assert verdict.notes == ()


@pytest.mark.parametrize(("source", "mistake"), each(lambda source: mistakes(source)[::25]))
def test_a_sample_of_the_mistakes_lands_where_it_should(source, mistake, judge_for):
    verdict = judge_for(source).verdict(cells(mistake.answers(source)))
    assert_lands_where_it_should(verdict, source, mistake)


@pytest.mark.parametrize(("source", "mistake"), each(mistakes))
@pytest.mark.slow
@pytest.mark.sampled(12)
def test_so_does_each(source, mistake, judge_for):
    verdict = judge_for(source).verdict(cells(mistake.answers(source)))
    assert_lands_where_it_should(verdict, source, mistake)


@pytest.mark.parametrize(("source", "mistake"), each(mistakes))
@pytest.mark.slow
@pytest.mark.sampled(24)
def test_it_earns_the_same_in_a_kernel(source, mistake, kernel):
    namespace = kernel(source, mistake.answers(source))
    assert {c: kernel_points(source, c, namespace) for c in mistake.points} == mistake.points


def is_judged_rightly(mutant, source, grader):
    rubric = source.lesson.rubric
    own = {rubric.criterion_of(rule).name for rule in rubric.exercises[mutant.exercise].rule_ids}
    verdict = grader.verdict(cells(source.solutions | {mutant.exercise: mutant.code}), only=own)
    is_equivalent = mutant.name in module_of(source.name, "equivalent").EQUIVALENT
    is_full = verdict.score == verdict.max_score
    return not verdict.notes and is_full == is_equivalent == (not broken_rules(verdict))


# A case is a share of a lesson's mutants, so that none is built before it is needed.
@pytest.mark.parametrize(
    ("source", "share"),
    [(s, n) for s in SOURCES for n in range(SHARES)],
    ids=lambda x: getattr(x, "name", x),
)
@pytest.mark.slow
@pytest.mark.sampled(32)
def test_a_mutant_loses_points_unless_it_is_equivalent(source, share, judge_for):
    own = mutants(source)[share::SHARES]
    assert [x.name for x in own if not is_judged_rightly(x, source, judge_for(source))] == []


@pytest.mark.slow
def test_every_mutant_that_is_called_equivalent_exists(source):
    names = {mutant.name for mutant in mutants(source)}
    assert len(names) >= len(source.solutions)
    assert module_of(source.name, "equivalent").EQUIVALENT.keys() <= names
