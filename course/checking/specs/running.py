"""Turns cases into checks: each call in a new process, and then in sequences in one process."""

import collections
import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from course.checking.answers import Answers
from course.checking.cases import once_per_run
from course.checking.checks import Check
from course.checking.specs.spec import Case
from course.stops import Broken, Runaway

MAX_SUSPECTS = 20  # earlier calls that are tried, one at a time, as the cause of a failure

Failure = tuple[int, Broken]  # with the place of its case


class _Found(NamedTuple):
    rule: str
    failure: Broken


def each_alone(*cases: Case) -> list[Check]:
    """Makes a visible check of each case."""
    return [Check(case.rule, "", _Batch([case]).run, case.spec.needs) for case in cases]


def checks_of(cases: Iterable[Case]) -> list[Check]:
    """Makes one check of the cases of each spec and rule. It tells of the simplest that fails.

    >>> from course.checking.specs import Scene, Spec
    >>> FITS = Spec("fits", bool, Scene(amount=40))
    >>> [check] = checks_of(FITS.refused("limit", {"amount": n}) for n in (5000, 101))
    >>> try: check.run(Answers({"fits": lambda amount: True}))
    ... except Broken as failure: print(failure.detail)
    `amount` is `101`.
    """
    groups = collections.defaultdict(list)
    for case in cases:
        groups[id(case.spec), case.key].append(case)
    return [Check(own[0].rule, "", _Batch(own).run, cases=len(own)) for own in groups.values()]


def together(rule: str, cases: Sequence[Case]) -> Check:
    """Makes a check that sends all the cases of one function to one long-lived process, and back.

    It finds a cache that confuses the cases of two rules, or of two specs.
    """

    def run(answers: Answers) -> None:
        if found := _there_and_back(cases, answers):
            raise found.failure

    return Check(rule, "", run)


def across_rules(cases: Sequence[Case]) -> list[Check]:
    """As `together`, with a check for each rule. A failure counts under the rule of its case."""
    played = once_per_run(functools.partial(_there_and_back, cases))

    def run(rule: str, answers: Answers) -> None:
        if (found := played(answers.own)) and found.rule == rule:
            raise found.failure

    rules = dict.fromkeys(case.rule for case in cases)
    return [Check(rule, "", functools.partial(run, rule)) for rule in rules]


def _there_and_back(cases: Sequence[Case], answers: Answers) -> _Found | None:
    if not (cases and answers.is_long_lived):
        return None
    steps = [replace(case, is_filler=True) for case in cases]
    return _worst(_each_once([*steps, *steps[::-1]]), {case.key for case in cases}, answers)


class _Batch:
    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases

    def run(self, answers: Answers) -> None:
        self._run(answers)
        for case in self._cases:
            if case.more:
                case.more(case, answers)

    def _run(self, answers: Answers) -> None:
        if answers.is_long_lived:
            for steps in self._sequences:
                if found := _worst(steps, {self._cases[0].key}, answers):
                    raise found.failure
            return
        failures = [(self._cases[place], error) for place, error in _failures(self._cases, answers)]
        failures.sort(key=lambda x: (not x[1].findings, len(x[0].parts), len(x[0].difference)))
        for case, failure in failures:
            if not _is_excused(case, answers):
                failure.detail = case.told
                raise failure

    @functools.cached_property
    def _sequences(self) -> list[list[Case]]:
        """Returns two sequences, so that each call can spoil the next whichever comes first.

        In the first, the valid call comes before and after each case, and a pair follows its first
        half. In the second, each case comes twice, and the faults come before all the others.
        """
        first = self._cases[0]
        valid = replace(first.spec.allowed(first.key), is_filler=True)
        between = [valid]
        for case in self._cases:
            between += [*(replace(x, is_filler=True) for x in case.parts[:1]), case, valid]
        faults = [case for case in self._cases if case.broken]
        ordered = [*faults, *(case for case in self._cases[::-1] if not case.broken)]
        faults_first = [*(case for case in ordered for _ in range(2)), valid]
        return [_each_once(between), _each_once(faults_first)]


def _each_once(steps: Sequence[Case]) -> list[Case]:
    """Gives each step its own value for whatever may be used only once."""
    return [_numbered(number, x) if x.spec.single_use else x for number, x in enumerate(steps)]


def _numbered(number: int, case: Case) -> Case:
    texts = {path: case.scene.at(path) for path in case.spec.single_use}
    own = {path: f"{number}-{text}" for path, text in texts.items() if type(text) is str}
    note = case.difference if case.spec.story and case.changes else case.note or "A valid call."
    return replace(case, changes={**case.changes, **own}, note=note)


def _failures(cases: Sequence[Case], answers: Answers) -> Iterator[Failure]:
    answers.restart()
    spec = cases[0].spec
    results = None
    if not spec.play:
        pickled = [case.pickled(answers) for case in cases]
        results = answers.call_each(spec.function, pickled, spec.returns)
    for place, case in enumerate(cases):
        try:
            case.judge(results[place] if results else case.ask(answers))
        except Runaway:
            raise
        except Broken as failure:
            yield place, failure.with_traceback(None)


def _last_failure(steps: Sequence[Case], answers: Answers) -> Broken | None:
    return dict(_failures(steps, answers)).get(len(steps) - 1)


def _is_excused(case: Case, answers: Answers) -> bool:
    """A mistake is charged once: to the other answer that has it, or to the simpler case."""
    excuse = case.spec.excused
    return bool(excuse and excuse(case, answers)) or any(
        _last_failure([part], answers) for part in case.parts
    )


def _worst(steps: Sequence[Case], keys: Collection[str], answers: Answers) -> _Found | None:
    """Returns the worst failure that needs an earlier call. Its message tells only a few steps."""
    failures = sorted(_failures(steps, answers), key=lambda failure: not failure[1].findings)
    is_wrong_alone = functools.cache(lambda case: _last_failure([case], answers))
    for place, failure in failures:
        last = steps[place]
        if last.key not in keys:
            continue  # It is half of a pair, and is scored under another rule.
        # A case that makes several calls can be wrong alone here, though it passed the first run.
        if is_wrong_alone(last) and (last.is_filler or _is_excused(last, answers)):
            continue
        earlier = list(dict.fromkeys(steps[:place]))
        suspects = [*steps[:1], *earlier[::-1]][:MAX_SUSPECTS]
        cause = next((x for x in suspects if _last_failure([x, last], answers)), None)
        failure.detail = _told([cause, last] if cause else steps[: place + 1])
        answers.restart()  # Its history is that of the search, and would only confuse.
        return _Found(last.rule, failure)
    return None


def _told(steps: Sequence[Case]) -> str:
    calls = [
        f"Call {number}: {step.difference or 'A valid call.'}"
        for number, step in list(enumerate(steps, start=1))[-3:]
    ]
    return " ".join([steps[0].story, *calls, f"Call {len(steps)} goes wrong."]).strip()
