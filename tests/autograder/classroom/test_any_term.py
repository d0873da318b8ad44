"""A state machine plays whole terms. Every exported number is right, and everyone else is named.

The term has two lessons, which begin as an earlier authlab wrote them. term_model.py says what
is right. After each step, both lessons are exported and compared with it.
"""

import collections
import itertools
import json
import os
import shutil
import sys
import tarfile
import zipfile
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from autograder.catalog.known_answers import mistakes, solved
from autograder.catalog.lessons import HOME, Source
from autograder.classroom.directory import Course
from autograder.classroom.grades.student_grade import student_grades
from tests.autograder.classroom.term_model import EXCUSED, HELD, Paper, Upload
from tests.kit import CAN_CONFINE
from tests.term import NAME, PREFIXES, Term, essay, zipped

pytestmark = pytest.mark.skipif(not CAN_CONFINE, reason="this machine cannot confine")

MISTAKES = {  # one that is safe, and one that is a critical failure
    NAME: ("an empty key is no key", "filters after reranking"),
    "01-warrants": ("refusal names nothing", "extra argument ignored"),
}
TIMES = {"early": "2030-02-01 07:30:00 +0100", "late": "2030-02-01 06:30:00 -0100"}
SETTINGS = [
    *(("LateSubmissionPlugin", "penalty_method", value) for value in ("zero", "none")),
    *(("Authlab", "critical_failure_cap", value) for value in (0.25, None)),
    *(("Authlab", "allow_resubmission", value) for value in (True, False)),
]
LESSONS = st.sampled_from([NAME, NAME, NAME, "01-warrants"])
STUDENTS = st.sampled_from(sorted(PREFIXES))
WORK = st.sampled_from(["critical", "safe", "right", "critical", "source", "damaged"])
KILLS = st.sampled_from([None, None, None, None, 0, 1, 2, 3, 5, 8])
SEEN = collections.Counter()


class Killed(BaseException):
    pass


class AnyTerm(RuleBasedStateMachine):
    def __init__(self, blank, root):
        super().__init__()
        self.term = Term(shutil.copytree(blank, root))
        self.papers = {(name, student): Paper() for name in MISTAKES for student in PREFIXES}
        self.points = {name: dict(Source(name, root).points) for name in MISTAKES}
        self.lms = dict.fromkeys(self.papers, "")
        self.typed, self.settings = set(), {}
        self.numbers = itertools.count(1)

    def run(self, *args, kill=None, status=None):
        """Stops the command when it has renamed `kill` files, and returns whether it did so."""
        count = itertools.count()

        def stopping(function):
            def stop_or_go_on(*paths):
                if next(count) == kill:
                    raise Killed
                return function(*paths)

            return stop_or_go_on

        try:
            with mock.patch.multiple(os, replace=stopping(os.replace), rename=stopping(os.rename)):
                self.term.run(*args, status=status)
        except Killed:
            SEEN[f"killed {args[0]}"] += 1
            return True
        return False

    def change(self, in_model, *args, kill):
        """A killed command leaves each grade as before, as after, or held. A rerun finishes it."""
        before = self.expected()
        in_model()
        if self.run(*args, kill=kill):
            self.check(also=before)
            self.run(*args, status=(0, 1, 2))  # It may refuse what is already done.

    def expected(self):
        return {k: p.grade(self.points[k[0]], self.settings) for k, p in self.papers.items()}

    def sheet(self, cells):
        titles = ",".join(f"{name} ({number})" for number, name in enumerate(MISTAKES))
        rows = (
            f"{prefix[:-4]},{student},A,{','.join(cells.get((x, student), '') for x in MISTAKES)}"
            for student, prefix in PREFIXES.items()
        )
        text = "\n".join([f"Student,ID,Section,{titles}", "Points Possible,,,100,100", *rows])
        return self.term.write("in.csv", text)

    def download(self, lesson):
        uploads = (self.papers[lesson, student].in_lms for student in PREFIXES)
        return self.term.write("in.zip", zipped({u.name: u.text for u in uploads if u}))

    def today(self, lesson, student):
        return student_grades(Course(self.term.root), lesson, student)[0]

    @initialize(update_first=st.booleans(), work=st.tuples(WORK, WORK), late_policy=st.booleans())
    def begin(self, update_first, work, late_policy):
        if update_first:
            self.update(kill=None)
        for lesson, first in zip(MISTAKES, ("critical", "safe"), strict=True):
            self.release(lesson, kill=None)
            self.upload(lesson, "101", first, "Because.", then=[])
        self.run("due", NAME, "2030-01-31 23:00 -0800")
        if late_policy:
            self.change_a_setting(SETTINGS[0])
        self.upload(NAME, "102", work[0], "Because.", then=[])
        self.upload(NAME, "103", work[1], "Because.", then=[])
        for lesson in MISTAKES:
            self.run("collect", lesson, self.download(lesson), "--roster", self.sheet({}))
            self.collect(lesson, kill=None)
            self.grade(lesson, force=False, kill=None)

    @rule(kill=KILLS)
    def update(self, kill):
        if self.run("init", ".", "--update", *MISTAKES, kill=kill, status=0):
            self.update(kill=None)

    @rule(lesson=LESSONS, kill=KILLS)
    def release(self, lesson, kill):
        if self.run("release", lesson, "--bundle", "out.zip", kill=kill, status=0):
            self.release(lesson, kill=None)

    @rule(
        lesson=LESSONS,
        student=STUDENTS,
        work=WORK,
        words=st.sampled_from(["Because.", "asdf"]),
        then=st.sampled_from([["collect", "grade"], ["collect", "grade"], ["collect"], []]),
        kill=KILLS,
    )
    def upload(self, lesson, student, work, words, then, kill=None):
        source, number = Source(lesson, self.term.root), next(self.numbers)
        name = dict(zip(("safe", "critical"), MISTAKES[lesson], strict=True)).get(work)
        mistake = next((m for m in mistakes(source) if m.name == name), None)
        answers = (mistake.answers(source) if mistake else source.solutions) | essay(words)
        notebook = solved(source, answers)
        if work == "source":
            notebook, answers = source.notebook, {c.grade_id: c.source for c in source.cells}
        notebook["metadata"]["saved"] = number
        criteria = {f"score-{c.name}": c for c in source.lesson.rubric.criteria}
        lost = mistake.points if mistake else {}
        shares = {cell: lost.get(c.name, 2) / 2 for cell, c in criteria.items()}
        behind = {cell: [answers[x.name] for x in c.exercises] for cell, c in criteria.items()}
        self.papers[lesson, student].in_lms = Upload(
            f"{PREFIXES[student]}_{number}_x.ipynb",
            f"{{ {number}" if work == "damaged" else json.dumps(notebook),
            None if work == "damaged" else shares,
            behind | {"written": answers["written"]},
            is_critical=work == "critical",
            is_source=work == "source",
        )
        if "collect" in then:
            self.collect(lesson, kill)
        if "grade" in then:
            self.grade(lesson, force=False, kill=None)

    @rule(lesson=LESSONS, kill=KILLS)
    def collect(self, lesson, kill):
        def in_model():
            for student in PREFIXES:
                self.papers[lesson, student].collect()

        self.change(in_model, "collect", lesson, self.download(lesson), kill=kill)

    @rule()
    def collect_another_weeks_download(self):
        self.run("collect", NAME, self.download("01-warrants"), status=2)

    @rule(lesson=LESSONS, force=st.booleans(), kill=KILLS)
    def grade(self, lesson, force, kill):
        if self.run("grade", lesson, *["--force"] * force, kill=kill):
            return
        # Now a grade may be held only for a reason, or because a mark needs another look.
        expected = self.expected()
        for grade in student_grades(Course(self.term.root), lesson):
            if expected[lesson, grade.student] != HELD and grade.problem:
                assert self.papers[lesson, grade.student].marks and grade.needs_review

    @rule(
        student=STUDENTS, cell=st.sampled_from(["score-design", "written"]), score=st.integers(0, 2)
    )
    def mark(self, student, cell, score):
        paper = self.papers[NAME, student]
        if cell in self.points[NAME] and self.today(NAME, student).verdict:
            self.term.mark(student, cell, score)
            paper.marks[cell] = score, paper.upload.behind[cell], self.points[NAME][cell]

    @rule(change=st.sampled_from([("score-design", 6), ("score-design", 2), ("written", 4)]))
    def change_points(self, change):
        self.term.set_points(*change)
        self.points[NAME].update([change])

    @rule(setting=st.sampled_from(SETTINGS))
    def change_a_setting(self, setting):
        self.term.configure("c.{}.{} = {!r}".format(*setting))
        self.settings[setting[1]] = setting[2]

    @rule(student=STUDENTS, time=st.sampled_from(["late", "early"]), extend=st.booleans())
    def write_a_time(self, student, time, extend):
        paper = self.papers[NAME, student]
        if extend and self.today(NAME, student).verdict:
            self.run("extend", NAME, student, "--days", 1)
            paper.is_extended = True
        self.term.write(self.term.folder(student) / "timestamp.txt", TIMES[time])
        paper.upload.time = time

    @rule()
    def lose_the_seed(self):
        (self.term.root / "seed.txt").rename(self.term.root / "seed.bak")
        self.run("grade", status=2)
        (self.term.root / "seed.bak").rename(self.term.root / "seed.txt")

    @rule(lesson=LESSONS, student=STUDENTS, choice=st.integers(0, 11), kill=KILLS)
    def override(self, lesson, student, choice, kill):
        paper = self.papers[lesson, student]
        options = self.decisions(lesson, student, paper)
        option, in_model = options[choice % len(options)]
        SEEN[option.split()[0]] += 1
        command = ("override", lesson, student, *option.split(), "--reason", "We spoke.")
        self.change(in_model, *command, kill=kill)

    def decisions(self, lesson, student, paper):
        """Those that fit the student's grade, the rarest first, with their effect on the model."""
        now, upload, most = (
            self.today(lesson, student),
            paper.upload,
            sum(self.points[lesson].values()),
        )

        def setting(name, value):
            return lambda: setattr(paper, name, value)

        found = []
        if now.acceptable and (hold := paper.hold(self.settings)):
            found += [("--accept", lambda: upload.accepted.add(hold))] * 2
            if hold == "feedback":
                earlier = [u for u in paper.collected if u.had_feedback and u is not upload][-1]
                found += [("--use-earlier", setting("chosen", earlier))] * 2
        if now.verdict and upload.is_critical:
            found += [("--waive-critical", setting("waived", upload))] * 2
        if paper.given or now.decisions:
            found += [("--clear", paper.clear)] * 2
        found += [(f"--points {n}", setting("given", (n, upload, most))) for n in (0, 3)]
        return [*found, ("--excuse", setting("given", EXCUSED))]

    @rule(lesson=LESSONS, student=STUDENTS, cell=st.sampled_from(["1.5", "EX"]))
    def type_a_grade_in_the_lms(self, lesson, student, cell):
        if self.lms[lesson, student] != cell:
            self.lms[lesson, student] = cell
            self.typed.add((lesson, student))

    @rule(
        lesson=LESSONS,
        student=STUDENTS,
        work=WORK,
        choice=st.sampled_from([2, 0, 3, 1]),
        kill=KILLS,
    )
    def upload_after_feedback_and_decide(self, lesson, student, work, choice, kill):
        """The other rules reach this sequence too, but seldom."""
        self.export_and_import(lesson, kill=None)
        self.upload(lesson, student, work, "Because.", ["collect", "grade"], kill)
        self.check()
        self.override(lesson, student, choice, kill)

    @rule(lesson=LESSONS, kill=KILLS)
    def export_and_import(self, lesson, kill):
        options = ("--into", self.sheet(self.lms), "--output", "out.csv", "--feedback", "out.zip")
        if kill is not None:
            self.run("export", lesson, *options, kill=kill)
        said = self.term.run("export", lesson, *options, status=None)
        expected = self.expected()
        written = {row[1]: row[-1] for row in self.term.rows("out.csv")[2:]}
        for student in PREFIXES:
            key = lesson, student
            if student in written:
                assert written[student] == expected[key]
                assert key not in self.typed or written[student] == self.lms[key]
                SEEN["updated in the LMS"] += self.lms[key] not in ("", written[student])
                self.lms[key] = written[student]
            elif expected[key]:
                assert f"({student}): " in said.partition("Needs attention")[2]
        with zipfile.ZipFile(self.term.root / "out.zip") as archive:
            for name in archive.namelist():
                if b"What the automatic checks found" in archive.read(name):
                    self.papers[lesson, name.split("_")[1]].upload.had_feedback = True

    @invariant()
    def every_number_is_right_and_everyone_else_is_named(self):
        self.check()

    def check(self, also=None):
        """Exports into an empty sheet, and then makes the course forget that. Returns the held."""
        root, expected, held = self.term.root, self.expected(), []
        shutil.copytree(root / "record", root / "record.bak")
        for lesson in MISTAKES:
            options = ("--into", self.sheet({}), "--output", "check.csv")
            said = self.term.run("export", lesson, *options, status=None)
            written = {row[1]: row[-1] for row in self.term.rows("check.csv")[2:]}
            for student in PREFIXES:
                allowed = {grades[lesson, student] for grades in (expected, also or expected)}
                if student in written:
                    assert written[student] in allowed - {HELD}, (lesson, student, said)
                    SEEN["numbers"] += 1
                elif None not in allowed:
                    [line] = [x for x in said.splitlines() if f"({student}): not filled in" in x]
                    assert "`authlab " in line, line
                    held.append((lesson, student))
                    SEEN["held after feedback" if "feedback went out" in line else "held"] += 1
                else:
                    assert f"({student})" in said
        shutil.rmtree(root / "record")
        (root / "record.bak").rename(root / "record")
        return held

    def end_every_hold(self):
        for lesson in MISTAKES:
            self.collect(lesson, kill=None)
            self.grade(lesson, force=False, kill=None)
        for _ in range(3):  # One hold may come to light only when another has ended.
            for lesson, student in self.check():
                if (now := self.today(lesson, student)).needs_review:
                    for part in (part for part in now.parts if part.waiting):
                        self.mark(student, part.name, 1)
                else:
                    options = [
                        option
                        for option, _ in self.decisions(
                            lesson, student, self.papers[lesson, student]
                        )
                    ]
                    named = next(o for o in options if f"{o.split()[0]} " in now.problem)
                    self.override(lesson, student, options.index(named), kill=None)
        assert self.check() == []

    def teardown(self):
        if self.papers[NAME, "101"].upload and not sys.exception():
            self.end_every_hold()


@pytest.fixture(scope="session")
def course_with_old_lessons(blank_course, tmp_path_factory):
    root = shutil.copytree(blank_course, tmp_path_factory.mktemp("old") / "course")
    folders = tuple(f"course/{step}/{name}/" for step in ("source", "release") for name in MISTAKES)
    with tarfile.open(HOME / "tests/releases/0.2.0.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(root.parent, [m for m in archive if m.name.startswith(folders)])
    return root


@pytest.mark.slow
@pytest.mark.sampled(6)
@pytest.mark.parametrize("number", range(6))
def test_any_term(term, course_with_old_lessons, tmp_path, number):
    roots = (tmp_path / f"term {n}" for n in itertools.count())
    options = settings(
        max_examples=5,
        stateful_step_count=30,
        phases=[Phase.generate],  # Shrinking a term would take many minutes.
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    machine = seed(number)(lambda: AnyTerm(course_with_old_lessons, next(roots)))
    run_state_machine_as_test(machine, settings=options)
    print(SEEN)  # With `pytest -s`, it shows what the terms have covered.
