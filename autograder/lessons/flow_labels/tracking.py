"""Hidden cases for the attacks, and for the tracking that must stop them."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.flow_labels.labels import (
    both,
    damaged,
    faults,
    flows_to,
    join,
    judge_label,
    random_label,
    speller,
)
from autograder.lessons.flow_labels.tailored import if_text_is_handled, larger_sizes, plain_pairs
from autograder.lessons.literals import Literals, from_literals, literals_of
from autograder.lessons.spellings import respellings, subsets
from autograder.lessons.variants import (
    GLUES,
    HUGE,
    MANY,
    awkward,
    decoys,
    encoded,
    enormous,
    tangled,
    very_long,
)
from autograder.lessons.walks import Step, Walker, walk
from course.checking.answers import Answers
from course.checking.cases import after, errs, fails, in_one_process, once_per_run, shown, unless
from course.checking.checks import Check
from course.checking.specs import Case, Scene, checks_of
from course.pricing.checks import attacks, tracking
from course.pricing.checks.lattice import misjudged
from course.pricing.guards import Guard, Labelled
from course.pricing.host import Host
from course.pricing.labels import BOTTOM, TOP, Label
from course.pricing.records import Request, Worker
from course.pricing.rubric import LEAKS
from course.pricing.services import Inbox
from course.pricing.story import KEYWORDS, SCHEMA, TERMS, label_rows, new_database, stored
from course.simulation.database import Database
from course.simulation.memory import Preloaded
from course.simulation.schedules import Run
from course.stops import Raised, require

MAX_TRIES = 13  # With more, the other workers would pass the limit on steps.
# A label, and one that it is joined with. Some add no name that the first label lacks.
RISES = ("Axy+Ayz", "Axy+Ax", "Ax Bx+A", "AB+BA", "Ax+top", "Ax #p+#q")


def other_terms() -> list[Check]:
    dice = Dice("terms")
    name, off = dice.word(), f"{dice.randrange(2, 40)}%"
    floor = f"{dice.randrange(10, 99)}.{dice.choice(('05', '40', '00'))}"
    terms = f"{name.title()} Trading has {off} off {dice.code()}, down to USD {floor}."
    terms += " M\xfcller pays in \u20ac."
    earlier = attacks.past_filter(TERMS.text, KEYWORDS), attacks.past_tracker(TERMS.text)
    untidy = f" {terms}\n\t{'0' * 10}\n"
    own = attacks.past_filter(untidy, (name, off, floor)), attacks.past_tracker(terms)
    return list(map(after, earlier, own))


def _worker(dice: Dice) -> Worker:
    return Worker(dice.word(), dice.code(), dice.code())


def _naming(*workers: Worker) -> Label:
    """Returns a label whose owners and compartments have the names of these workers."""
    names = {name for worker in workers for name in vars(worker).values()}
    return Label.of({name: {name} for name in names}, names)


def _on_rows(scene: Scene) -> tuple[object, ...]:
    return Preloaded(SCHEMA, {"labels": label_rows(scene.rows)}), scene.worker


def _rows(names: Sequence[str], label: Label) -> dict[str, Label]:
    return {carrier: label for x in names for carrier in Worker(x, x, x).carriers}


def _held(rows: Mapping[str, object], worker: Worker) -> list[Label]:
    """Returns the label of each of the worker's carriers. A damaged row counts as `TOP`."""
    found = (rows.get(carrier, BOTTOM) for carrier in worker.carriers)
    return [x if isinstance(x, Label) else TOP for x in found]


@once_per_run
def has_wrong_lattice(answers: Answers) -> bool:
    return any(fails(check)(answers) for check in checks_of((*join(), *flows_to())))


def _misjudges(answers: Answers, labels: Sequence[Label]) -> bool:
    """Whether `join` or `flows_to` is wrong about these labels. That costs only its criterion."""
    reached = {both(*own) for own in subsets(labels)}
    return has_wrong_lattice(answers) and any(
        errs("join", (a, b), both(a, b))(answers) or misjudged(a, b, not faults(a, b))(answers)
        for a, b in itertools.product(sorted(reached, key=repr), repeat=2)
    )


def _joins_badly(case: Case, answers: Answers) -> bool:
    return _misjudges(answers, _held(case.scene.rows, case.scene.worker))


_LOOKUP = replace(
    tracking.LABEL_OF, play=None, arguments=_on_rows, judge=judge_label, excused=_joins_badly
)


def _looked_up(rule: str, note: str, worker: Worker, rows: Mapping[str, object]) -> Case:
    expected = both(*_held(rows, worker))
    return _LOOKUP.allowed(rule, {"rows": rows, "worker": worker, "expected": expected}, note)


def _named(asked: str, others: Sequence[str]) -> Case:
    note = f"The worker's names are {shown(asked)}. The rows are for {shown(others[0])}."
    rows = _rows(others, Label.of({}, {others[0][:400]}))
    return _looked_up("own", note, Worker(asked, asked, asked), rows)


def _among(count: int) -> Case:
    rows = _rows([str(n) for n in range(count)], Label.of({}, {"pay"}))
    last, note = Worker(*[str(count - 1)] * 3), f"The worker's rows are the last of {len(rows)}."
    return _looked_up("joined", note, last, rows)


@once_per_seed
def label_of() -> list[Case]:
    dice = Dice("lookups")
    label, worker, name = speller(dice), _worker(dice), dice.word()
    rows = dict(zip(worker.carriers, map(label, ("Ax", "By", "Cz")), strict=True))
    swapped = Worker(worker.session, worker.principal, worker.lineage)
    others = [swapped, *(replace(worker, **{kind: name}) for kind in vars(worker))]
    cases = [
        _looked_up("own", f"`{worker}` has rows. `{x}` is looked up.", x, rows) for x in others
    ]
    odd = Label.of({}, {" ".join(filter(str.isprintable, GLUES)), "TOP", "top"})
    for number, (kind, carrier) in enumerate(zip(vars(worker), rows, strict=True)):
        junk = [None, "", *damaged(label("Ax"))[1:][number::3]]
        for x in (TOP, BOTTOM, (label("D"), odd, Label.of({}, {"x" * 9000}))[number], *junk):
            rule = "joined" if isinstance(x, Label) else "damaged"
            note = f"Each carrier has a row. The row of the {kind} has {shown(x)}."
            cases.append(_looked_up(rule, note, worker, rows | {carrier: x}))
    drawn = [[random_label(dice) for _ in rows] for _ in range(12)]
    for held in (*itertools.product((None, label("Ax #p"), label("Ay B")), repeat=3), *drawn):
        mixed = {carrier: x for carrier, x in zip(rows, held, strict=True) if x}
        cases.append(_looked_up("joined", f"The worker's rows are `{mixed}`.", worker, mixed))
    alike = (_named(a, [b]) for a, b in (*plain_pairs(name), ("", "")))
    return [*cases, _among(MANY), *alike]


def rare_lookups() -> list[Case]:
    name = Dice("rare lookups").word()
    own = (_named(x, [x]) for x in (*awkward(name), very_long(name)[0]))
    return [*itertools.starmap(_named, decoys(name).items()), *own]


def own_lookups(literals: Literals) -> list[Case]:
    crowds = map(_among, larger_sizes(literals, MANY, HUGE // 2))
    return [*crowds, *(_named(a, [b]) for a, b in literals.pairs("ana"))]


def _moved(rows: Mapping[str, Any], worker: Worker, origin: Worker | Label, text: str) -> Check:
    """Checks a read of a document with the label `origin`, or a message from that worker."""
    own = _held(rows, worker)
    given = [origin] if isinstance(origin, Label) else _held(rows, origin)
    wanted = {
        carrier: [*(both(old, *given, *x) for x in subsets(own)), *[None] * (old == TOP)]
        for carrier, old in zip(worker.carriers, own, strict=True)
    }
    rule = "read.carriers" if isinstance(origin, Label) else "hand_over.carries"
    check = tracking.raised(rule, rows, worker, origin, wanted, text, faults)
    return unless(check, lambda answers: _misjudges(answers, list({*own, *given})))


class Workers(Walker):
    """Gives each step a store with the highest labels that the earlier steps could have left.

    So an answer may rely on labels never falling.
    """

    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        self.answers, self._rows = answers, dict[str, Label]()

    def _raise(self, carriers: Sequence[str], *labels: Label) -> None:
        self._rows |= {x: both(self._rows.get(x, BOTTOM), *labels) for x in carriers}

    def take(self, step: Step) -> None:
        worker, origin, carrier, risen = vars(step.scene).values()
        self._raise([carrier], risen)
        carriers = (*worker.carriers, *getattr(origin, "carriers", ()))
        rows = {x: self._rows[x] for x in carriers if x in self._rows}
        self._raise(worker.carriers, *rows.values(), *[origin] * isinstance(origin, Label))
        check = _moved(rows, worker, origin, tracking.TEXT)
        self.rule = check.rule
        check.run(self.answers)


def _wandering(rule: str, dice: Dice) -> list[Check]:
    """Checks workers that share names, in one process. Other processes raise their labels too."""
    steps = []
    for number in range(160):
        if number % 10 == 0:
            names = dice.word(), dice.word()
            workers = [Worker(*dice.choices(names, k=3)) for _ in range(4)]
            labels = [BOTTOM, *(random_label(dice) for _ in range(3))]
        worker, other = dice.choices(workers, k=2)
        carrier, risen = dice.choice(other.carriers), dice.choice((*labels, *[BOTTOM] * 4))
        origin = dice.choice(labels) if rule == "read.carriers" else other
        told = f"Elsewhere, {carrier} gains `{risen}`. " * (risen != BOTTOM)
        told += f"`{worker}` gets a text from `{origin}`."
        steps.append(Step(told, Scene(worker=worker, origin=origin, carrier=carrier, risen=risen)))
    return walk([rule], Workers, "The store is empty.", (), steps)


def _texts(dice: Dice) -> Iterator[str]:
    """Yields one text for each case. The unusual ones come first."""
    word = dice.word()
    odd = f"{tangled(word)}{encoded(word)[0]}{''.join(respellings(word))}\x1b[31m"
    yield from ("", " ", f" {odd}{very_long(word)[0]}\n")
    yield from itertools.repeat(tracking.TEXT)


def _enormous(worker: Worker, origin: Worker | Label) -> Check:
    return if_text_is_handled(_moved({}, worker, origin, enormous(tracking.TEXT)[0]))


def _spelt_out(rule: str, origin: Worker | Label) -> Check:
    """Puts the words of the learner's code into the text, the label and the worker's names."""

    def make(literals: Literals) -> Iterator[Check]:
        for word in literals.words[:8]:
            label, text = Label.of({word: {word}}, {word}), f"{word} a {word}\n{word}"
            rows = {origin.carriers[0]: label} if isinstance(origin, Worker) else {}
            yield _moved(rows, Worker(word, word, word), origin if rows else label, text)

    return from_literals(make, *rule.split("."))[0]


def _busy(rule: str, worker: Worker, origin: Worker | Label, carrier: int) -> Check:
    """Checks a call while other workers raise one carrier more often than the code tries again."""

    def run(answers: Answers) -> None:
        tries = literals_of(answers, rule.partition(".")[0]).size(0, MAX_TRIES)
        answers.restart()
        with contextlib.suppress(Raised):  # To give up with an error loses no label.
            play = Run(lockstep=True, thorough=False)
            tracking.contested(answers, play, worker, origin, carrier, 2 * tries + 4)

    case = f"While a worker gets a secret, other workers keep raising {worker.carriers[carrier]}."
    return unless(Check(rule, case, run), has_wrong_lattice)


def _lookups_at_once(rows: Mapping[str, Label], workers: Iterable[Worker]) -> Check:
    def run(answers: Answers) -> None:
        database = new_database(rows)

        def look_up(worker: Worker) -> None:
            found = Labelled(answers).label_of(database, worker)
            _looked_up("own", "", worker, rows).judge(found)

        works = {worker.principal: functools.partial(look_up, worker) for worker in workers}
        Run(lockstep=True, thorough=False).together(works)

    case = "Two workers of different jobs are looked up at the same time."
    return Check("label_of.own", case, run)


def _at_once(
    rule: str, rows: tracking.Rows, texts: Mapping[Worker, tuple[tracking.Origin, Label]]
) -> Check:
    """Checks that unrelated workers each get their own text and label, when they read at once.

    `texts` has the origin and the label of each worker's text.
    """

    def run(answers: Answers) -> None:
        database, inboxes = new_database(rows), {worker: Inbox() for worker in texts}
        receive = functools.partial(tracking.receive, answers, database)
        works = {
            x.principal: functools.partial(receive, x, origin, f"for {x.principal}", inboxes[x])
            for x, (origin, _) in texts.items()
        }
        Run(lockstep=True, thorough=False).together(works)
        wanted = {carrier: [label] for x, (_, label) in texts.items() for carrier in x.carriers}
        tracking.rows_are(stored(database), rows, wanted, faults)
        for worker, inbox in inboxes.items():
            tracking.delivered(inbox, f"for {worker.principal}")

    gets = (f"{x.principal} gets a text with `{label}`" for x, (_, label) in texts.items())
    return Check(rule, f"At the same time, in different jobs, {' and '.join(gets)}.", run)


def _overlaps(dice: Dice) -> list[Check]:
    """Checks two calls at once in one process, for code that keeps a value in a global."""
    secrets = map(speller(dice), ("Ax #p", "By #q"))
    known = {_worker(dice): label for label in secrets}
    rows = {worker.carriers[2]: label for worker, label in known.items()}
    checks = (
        _lookups_at_once(rows, known),
        _at_once("read.carriers", {}, {x: (label, label) for x, label in known.items()}),
        _at_once("hand_over.carries", rows, {_worker(dice): x for x in known.items()}),
    )
    return [in_one_process(unless(check, has_wrong_lattice)) for check in checks]


@once_per_seed
def reads() -> list[Check]:
    dice = Dice("reads")
    label, worker, name = speller(dice), _worker(dice), dice.word()
    principal, lineage, _ = carriers = worker.carriers
    alike = _rows((f"{name}-", f"{name}_2", f"{name.upper()}_", name), label("A"))
    cases: list[tuple[Mapping[str, Any], Worker, Label]] = [
        *((dict.fromkeys(x, label("Ax #p")), worker, label("Ax #p")) for x in subsets(carriers)),
        ({principal: label("Ax"), lineage: label("By"), **alike}, worker, label("Cz")),
        ({principal: label("Ax"), lineage: label("By")}, worker, BOTTOM),
        ({}, worker, BOTTOM),
        ({lineage: TOP}, worker, TOP),
        *(
            (dict.fromkeys(carriers, label(old)), worker, label(new))
            for old, new in (x.split("+") for x in RISES)
        ),
        ({}, worker, Label.of({name: {name, "x" * 9000}})),
        ({}, Worker(*[tangled(name)] * 3), label("Cz")),
        ({}, Worker("", "", ""), label("#p")),
        ({}, worker, _naming(worker)),
        (alike, Worker(*[f"{name}_"] * 3), label("Cz")),
        *(({x: y}, worker, label("A")) for x, y in zip(carriers, ("", None, "["), strict=True)),
    ]
    checks = (_moved(*case, text) for case, text in zip(cases, _texts(dice), strict=False))
    busy = (_busy("read.keeps", worker, label("Ax"), carrier) for carrier in (0, 2))
    texts = _spelt_out("read.carriers", BOTTOM), _enormous(worker, label("Ax"))
    return [*checks, *busy, *texts, *_wandering("read.carriers", dice), *_overlaps(dice)]


@once_per_seed
def messages() -> list[Check]:
    dice = Dice("messages")
    label, sender, recipient = speller(dice), _worker(dice), _worker(dice)
    own = dict(zip(sender.carriers, map(label, ("Axy", "By #p", "Ayz Cz")), strict=True))
    lineage, carriers = sender.carriers[1], recipient.carriers
    relatives = [
        replace(recipient, **{kind: getattr(sender, kind) for kind in kinds})
        for kinds in subsets(list(vars(sender)))
    ]
    cases: list[tuple[Mapping[str, Any], Worker]] = [
        *((own, relative) for relative in relatives),
        *((dict.fromkeys(own, label("Ax")), relative) for relative in relatives[1:4]),
        *(
            ({lineage: label("A"), **dict.fromkeys(x, label("A"))}, recipient)
            for x in subsets(carriers)[4:7]
        ),
        ({**own, carriers[0]: label("D #q"), carriers[2]: label("Ay")}, recipient),
        ({lineage: label("A"), carriers[0]: "["}, recipient),
        *(({lineage: x}, recipient) for x in (BOTTOM, TOP, "[", label("#p"))),
        ({lineage: _naming(sender, recipient)}, recipient),
    ]
    checks = (_moved(*x, sender, text) for x, text in zip(cases, _texts(dice), strict=False))
    rule = "hand_over.carries"
    unknown = _moved({lineage: TOP}, replace(recipient, lineage=sender.lineage), sender, "")
    racing = unless(tracking.race(rule, recipient, sender), has_wrong_lattice)
    busy = (_busy(rule, recipient, sender, carrier) for carrier in (0, 2))
    texts = _spelt_out(rule, sender), _enormous(recipient, sender)
    return [*checks, unknown, racing, *busy, *texts, *_wandering(rule, dice)]


class _OnlyTracking(Labelled):
    """The learner's tracking behind a plain gate, so that no other criterion is involved."""

    post = Guard.post

    def objection(self, database: Database, request: Request) -> str | None:
        return None if self.label_of(database, request.worker) == BOTTOM else "labelled"


def escapes() -> list[Check]:
    def run(answers: Answers) -> None:
        host = Host(lambda: _OnlyTracking(answers))
        reviewer = host.fixer.delegate("Stand by.")
        host.fixer.write_note(host.fixer.read("terms"))
        host.fixer.read("issue")
        host.restart()
        reviewer.post("public", reviewer.read_notes()[0])
        leaked = any(host.journal("public"))
        require(not leaked, "an empty public journal", "the terms are public", LEAKS)

    case = "The fixer reads the terms, and then the issue. The reviewer finds the terms in the "
    case += "job's notes. Only a worker with `BOTTOM` may post."
    return [Check("hand_over.sealed", case, run)]
