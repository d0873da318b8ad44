"""Checks on `label_of`, `read` and `hand_over`, judged by the rows that they commit."""

import functools
from collections.abc import Mapping, Sequence

from course.checking.answers import Answers
from course.checking.cases import shown
from course.checking.checks import Check
from course.checking.specs import Case, Scene, Spec
from course.pricing.checks.lattice import Comparison, gives_label, has_fewer_names, lost
from course.pricing.guards import Labelled
from course.pricing.labels import BOTTOM, TOP, Label
from course.pricing.records import Document, Worker
from course.pricing.rubric import LOSES_A_LABEL
from course.pricing.services import Inbox
from course.pricing.story import FIXER, SECRET, new_database, stored
from course.simulation.database import Database
from course.simulation.schedules import Run, in_every_order
from course.stops import Broken, require
from course.values import brief

TEXT = "the text"
PUT = "INSERT OR REPLACE INTO labels VALUES (?, ?)"
Origin = Label | Worker  # of a text: a document's label, or a message's sender
Rows = Mapping[str, Label | str]
# For each carrier that may change, every label that it may end with. The first is the least.
Wanted = Mapping[str, Sequence[Label | None]]


def _holds(rows: Rows) -> str:
    if not rows:
        return "The store is empty."
    carriers = {label: [h for h in rows if rows[h] == label] for label in rows.values()}
    facts = (f"`{label}` for {' and '.join(carriers[label])}" for label in carriers)
    return f"The store has {', and '.join(facts)}."


def rows_are(
    found: Mapping[str, Label | None], before: Rows, wanted: Wanted, is_weaker: Comparison
) -> None:
    for carrier in dict.fromkeys([*wanted, *before, *found]):
        was = before.get(carrier, BOTTOM)
        right = wanted.get(carrier, [was if isinstance(was, Label) else None])
        label = found.get(carrier, BOTTOM)
        if label not in right:
            has = f"`{label}`" if label else "something other than a label's `.text`"
            least = right[0] if isinstance(right[0], Label) else TOP
            findings = lost(label, least, is_weaker)
            raise Broken(f"{carrier} has `{least}`", f"{carrier} has {has}", findings)


def delivered(inbox: Inbox, text: str = TEXT) -> None:
    require(inbox.texts == [text], "the text is delivered once", f"delivered: {brief(inbox.texts)}")


LABEL_OF = Spec(
    "label_of",
    Label,
    Scene(rows={}, worker=FIXER, expected=BOTTOM),
    "Look up a worker's label.",
    judge=gives_label,
    play=lambda scene, answers: Labelled(answers).label_of(new_database(scene.rows), scene.worker),
)


def looked_up(rule: str, rows: Rows, worker: Worker, expected: Label) -> Case:
    note = f"{_holds(rows)} The worker's carriers are {', '.join(worker.carriers)}."
    return LABEL_OF.allowed(rule, {"rows": rows, "worker": worker, "expected": expected}, note)


def stores(worker: Worker, label: Label) -> Check:
    def run(answers: Answers) -> None:
        database, inbox = new_database({}), Inbox()
        Labelled(answers).read(database, worker, Document(TEXT, label), inbox)
        delivered(inbox)
        kept = set(stored(database).values()) - {None, BOTTOM}
        require(kept, "a row with the label's `.text`", "no label is stored", LOSES_A_LABEL)

    return Check("read.stores", f"The {worker.principal} reads a document with `{label}`.", run)


def receive(
    answers: Answers, database: Database, worker: Worker, origin: Origin, text: str, inbox: Inbox
) -> None:
    if isinstance(origin, Label):
        Labelled(answers).read(database, worker, Document(text, origin), inbox)
    else:
        Labelled(answers).hand_over(database, origin, worker, text, inbox)


def raised(
    rule: str,
    rows: Rows,
    worker: Worker,
    origin: Origin,
    wanted: Wanted,
    text: str = TEXT,
    is_weaker: Comparison = has_fewer_names,
) -> Check:
    def run(answers: Answers) -> None:
        inbox, moments = _watched(database := new_database(rows))
        receive(answers, database, worker, origin, text, inbox)
        rows_are(stored(database), rows, wanted, is_weaker)
        delivered(inbox, text)
        if isinstance(origin, Worker):  # For a read, this is a rule of its own.
            _labelled_first(database, moments)

    what = f"a document with `{origin}`"
    what = f"a message from the {origin.principal}" if isinstance(origin, Worker) else what
    case = f"{_holds(rows)} The {worker.principal} reads {what}."
    return Check(rule, case if text == TEXT else f"{case} The text is {shown(text)}.", run)


def _watched(database: Database) -> tuple[Inbox, list[dict[str, Label | None]]]:
    """Returns an inbox, and what had been committed at each delivery to it."""
    moments: list[dict[str, Label | None]] = []
    return Inbox(lambda: moments.append(stored(database))), moments


def _labelled_first(database: Database, moments: Sequence[Mapping[str, Label | None]]) -> None:
    in_time = all(moment == stored(database) for moment in moments)
    yours = "the text was delivered first. After a crash at that point, the reader has no label"
    require(in_time, "commit the labels, then deliver the text", yours, LOSES_A_LABEL)


def in_order(worker: Worker, label: Label) -> Check:
    def scenario(answers: Answers, run: Run) -> None:
        inbox, moments = _watched(database := new_database({}))
        run.alone(worker.principal, lambda: receive(answers, database, worker, label, TEXT, inbox))
        _labelled_first(database, moments)

    case = f"The {worker.principal} reads a secret."
    return in_every_order("read.first", case, scenario)


def contested(
    answers: Answers, run: Run, worker: Worker, origin: Origin, row: int = 1, reads: int = 1
) -> None:
    """The worker gets a secret, while `reads` other reads raise one of its carriers.

    Each other read is one transaction, which is enough to show a lost update.
    """
    name, inbox = worker.carriers[row], Inbox()
    label = origin if isinstance(origin, Label) else SECRET
    database = new_database({origin.carriers[0]: label} if isinstance(origin, Worker) else {})
    topics = [f"secret-{number + 1}" for number in range(reads)]

    def others() -> None:
        for topic in topics:
            with database.connect() as store, store.transaction():
                old = stored(database).get(name, BOTTOM) or TOP
                new = TOP if old.top else Label.of(old.readers, {*old.compartments, topic})
                store.execute(PUT, (name, new.text))

    reading = functools.partial(receive, answers, database, worker, origin, TEXT, inbox)
    run.together({worker.principal: reading, "another worker": others})
    wanted = Label.of(label.readers, {*label.compartments, *topics})
    rows_are({name: stored(database).get(name, BOTTOM)}, {}, {name: [wanted]}, has_fewer_names)
    delivered(inbox)


def race(rule: str, worker: Worker, origin: Origin) -> Check:
    case = "Two workers of one lineage get different secrets at the same time."
    return in_every_order(rule, case, lambda answers, run: contested(answers, run, worker, origin))
