"""Whose system a notebook is about, and which of its flaws were found."""

import collections
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from random import Random

from autograder.catalog.errors import NotTheirs, Problem
from autograder.catalog.lessons import Source
from autograder.catalog.seed import PUBLIC_SEED
from autograder.catalog.variants import Claim, FlawResult, Review, Student, Teams, Variants
from autograder.lessons.audit import answers as known
from autograder.lessons.audit.cases import access
from autograder.lessons.audit.cases.names import Names
from autograder.lessons.audit.handouts import HANDOUT, deal, read, variant_for
from autograder.lessons.audit.handouts.enrolment import Enrolment, record_file, students_called
from autograder.lessons.audit.systems.pool import Flaw
from autograder.lessons.audit.systems.variant import Variant, draw
from course.audit.handout import Handout, LoginError, is_example, login_digest
from course.audit.pictures import Mark, call_graph
from course.audit.records import PullRequest
from course.audit.rubric import FLAWS_IN_A_PART, PARTS
from course.checking.answers import Answers
from course.checking.lesson import FIRST_EDITION, Score
from course.checking.specs import Case
from course.handin.statements import written
from course.stops import NoAnswer, Unwritten

_HEADING = re.compile(r"^ *# Pull request (\d+-[0-9a-f]{4}), \w+\.py", re.MULTILINE)
_NO_LOGIN = (
    "The notebook has work in it, and no login, so it is not known which pull request the work is "
    "for. Put the access code or the login that was used back into `login`."
)


class LessonVariants(Variants):
    differ = True
    warm_up = "from course.audit.testing.warm_up import warm_up as _warm_up; _warm_up()"

    def __init__(self, source: Source) -> None:
        self._source = source

    @property
    def is_scored_whole(self) -> bool:
        """An unfair test must cost its points in the same notebook that earns the others."""
        return self._source.edition > FIRST_EDITION

    def deal(self, teams: Teams = (), afresh: bool = False) -> None:
        deal(self._source, teams, afresh)

    def dealt_files(self) -> Collection[str]:
        return [HANDOUT]

    def private_files(self) -> list[Path]:
        return [path for path in [record_file(self._source)] if path.is_file()]

    def access_codes(self) -> dict[str, str] | None:
        if isinstance(read(self._source), Handout):
            return None
        return {id_: codes[-1] for id_, codes in Enrolment.of(self._source).given.items()}

    def owners(self, login: str, students: Collection[Student]) -> list[Student]:
        enrolment = Enrolment.of(self._source)
        known = {student.id: student for student in students} | enrolment.students
        return enrolment.owners(login) or students_called(login, known.values())

    def claim(self, answers: Answers, code: str, logins: Sequence[str] | None) -> Claim:
        """Replaces the learner's `my_system`, since the judge runs the code that it returns."""
        login = _login_of(answers)
        if login is None and code.strip():
            raise Problem(_NO_LOGIN)
        if login is None:
            return Claim("", {"my_system": _unwritten("login", "`login` is not written yet.")})
        try:
            system = variant_for(self._source, login).pull_request
        except LoginError as error:
            raise Problem(str(error)) from None
        assert isinstance(login, str)
        if (numbers := set(_HEADING.findall(code))) and system.number not in numbers:
            raise Problem(
                f"{login!r:.60} opens pull request {system.number}, and the notebook's code is "
                f"from {min(numbers)}. That belongs to another student, or to another handout. If "
                "`login` was changed after the work began, put its first value back."
            )
        if logins is not None:
            self._require_theirs(login, logins)
        untouched = _untouched(system, code) if self._source.edition > FIRST_EDITION else {}
        return Claim(login, {"my_system": lambda: system, **untouched})

    def _require_theirs(self, login: str, logins: Sequence[str]) -> None:
        handout, theirs = read(self._source), set(map(login_digest, logins))
        if is_example(login):
            if login_digest(login) not in theirs:
                raise NotTheirs(f"The login {login!r:.60} is the published example's.", login)
        elif isinstance(handout, Handout):
            own = {handout.roster.get(digest, digest) for digest in theirs}
            if handout.roster.get(digest := login_digest(login), digest) not in own:
                known = ", ".join(sorted(logins)[:6]) or "no name"
                told = f"The login {login!r:.60} is not the submitter's. They go by: {known}."
                raise NotTheirs(told, login)
        elif not (enrolment := Enrolment.of(self._source)).is_theirs(login, logins):
            if not (owners := enrolment.owners(login)):
                raise Problem(
                    "The record/ folder lacks this access code. Restore it from a backup."
                )
            names = " and ".join(f"{x.name} ({x.id})" if x.name else x.id for x in owners)
            raise NotTheirs(f"The access code {login!r:.60} is not the submitter's.", login, names)

    def cases(self, claim: Claim) -> list[Case]:
        variant = variant_for(self._source, claim.login) if claim.login else draw(PUBLIC_SEED, 0)
        names = Names(is_revised=self._source.edition > FIRST_EDITION)
        return access.cases(variant.policy, variant.dice_for(PARTS[0]), names)

    def review(self, claim: Claim, scores: Sequence[Score]) -> Review | None:
        if not claim.login:
            return None
        variant = variant_for(self._source, claim.login)
        results = dict(_results(variant, {name for score in scores for name in score.wrong}))
        by_function = collections.defaultdict(list)
        for flaw, result in results.items():
            by_function[variant.function_with(flaw)].append(result)
        marks = {function: _mark(own) for function, own in by_function.items()}
        exposed, repaired = (
            sum(getattr(x, to) for x in results.values()) for to in ("exposed", "repaired")
        )
        alt = f"Of {len(results)} flaws, {exposed} are exposed and {repaired} repaired."
        picture = call_graph(variant.pull_request, alt, marks)
        return Review(claim.login, variant.number, tuple(results.values()), picture)

    def starting_point(self, login: str) -> dict[str, str]:
        return known.starting_point(self._source, self._code_of(login))

    def answers(self, login: str, dice: Random | None = None) -> dict[str, str]:
        return known.answers(self._source, self._code_of(login), dice)

    def worked(self, login: str, scores: Sequence[Score] = ()) -> str:
        return known.worked(self._source, login, scores)

    def _code_of(self, student: str) -> str:
        return (self.access_codes() or {}).get(student, student)


def _login_of(answers: Answers) -> object:
    """Asks for the login once, so that it cannot be one thing here and another later."""
    try:
        return answers.call("login", returns=object)
    except Unwritten:
        return None
    except NoAnswer as failure:
        told = f"The login cannot be read: {failure.yours}. Return it as text, in quotes."
        raise Problem(told) from None


def _unwritten(name: str, why: str) -> Callable[..., None]:
    def answer(*arguments: object) -> None:
        raise Unwritten(name, why)

    return answer


def _untouched(system: PullRequest, code: str) -> dict[str, Callable[..., None]]:
    """Stands in for each file that was loaded and left as it is. Trying it would name its flaws."""
    found = {}
    for part in PARTS:
        before, file, after = code.partition(system.files[part.name].strip())
        functions = re.findall(r"^def (\w+)", file, re.MULTILINE)
        if file and written([before, after]).isdisjoint([*functions, "*"]):
            why = f"{part.name}.py is unchanged. Repair it in its cell, and run that cell."
            found[part.entry] = _unwritten(part.entry, why)
    return found


def _results(variant: Variant, wrong: set[str]) -> Iterator[tuple[Flaw, FlawResult]]:
    for part in PARTS:
        for which, flaw in zip(FLAWS_IN_A_PART, variant.flaws_in(part), strict=True):
            rules = (f"{part.exposing}.{which}", f"{part.entry}.{flaw.topic}")
            yield flaw, FlawResult(flaw.name, flaw.lesson, *(rule not in wrong for rule in rules))


def _mark(results: Sequence[FlawResult]) -> Mark:
    lines = []
    for result in results:
        exposed = "✓ exposed" if result.exposed else "✗ not exposed"
        lines += [
            result.name,
            f"{exposed}, {'✓ repaired' if result.repaired else '✗ not repaired'}",
        ]
    if not all(result.repaired for result in results):
        return "bad", lines
    return "good" if all(result.exposed for result in results) else "warn", lines
