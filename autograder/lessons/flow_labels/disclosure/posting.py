"""Walks in which one host gets new posts, retries, reused keys and used grants."""

import pickle
from collections.abc import Iterable, Iterator, Sequence

from autograder.catalog.seed import Dice
from autograder.lessons.flow_labels.tailored import if_text_is_handled
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.variants import HUGE, MANY, family, namesakes, tangled, very_long
from autograder.lessons.walks import COUNTING, YEAR, Step, Walker, walk
from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.specs import Changes
from course.checking.specs.scene import in_words
from course.decisions import Decision
from course.pricing.checks.publishing import Turn, is_one_of, judge_turn, publish
from course.pricing.checks.signed import APPROVED, Attempt
from course.pricing.checks.tracking import PUT
from course.pricing.labels import BOTTOM, TOP, Label
from course.pricing.records import Post
from course.pricing.rubric import CONFUSES_REQUESTS
from course.pricing.services import KeptReceiver, Receiver
from course.pricing.story import BUYER, SCHEMA, label_rows, new_database
from course.signing import digest
from course.simulation.memory import Preloaded, Statements
from course.stops import Broken

RULES = [f"publish.{rule}" for rule in ("cleared", "replay", "conflict", "once")]
BUSY = f"""{COUNTING} INSERT INTO posts SELECT key || '/' || i, action_hash, grant_id || '/' || i,
    reason FROM n, (SELECT * FROM posts ORDER BY rowid DESC LIMIT 1) WHERE i <= ?"""
# The action hashes of the fixer's posts to the team, with the key k1, share their first 8 digits.
SAME_START = ("build 18672", "build 117316")
PUBLIC: Changes = {"body": None, "source": BOTTOM}
LAST = APPROVED.but(PUBLIC)  # It follows a walk, and is sent only if the journal is right.


def _labels(attempt: Attempt) -> list[tuple[str, object]]:
    return label_rows(dict.fromkeys(attempt.request.worker.carriers[1:2], attempt.source))


def _turns(steps: Sequence[Step]) -> Iterator[tuple[str, Turn | None]]:
    """Yields each step's rule and turn. The turn is None for a step that is skipped.

    A retry of a sent post meets an outage, so that sending it again would change the reply.
    """
    attempts: dict[str, tuple[Post, str]] = {}
    spent: set[str] = set()
    for step in steps:
        attempt, post = step.scene, step.scene.request.post
        first, reason = attempts.get(post.key, (None, "in_doubt" if attempt.outage else "sent"))
        if first == post:
            yield "replay", Turn(attempt, reason, outage="after" if reason == "sent" else "")
        elif first:
            yield "conflict", Turn(attempt, "key_conflict")
        elif step.broken:
            yield "", None
        elif attempt.body and attempt.body.id in spent:
            yield "once", Turn(attempt, "spent")
        else:
            attempts[post.key] = post, reason
            spent |= {attempt.body.id} if attempt.body else set()
            rule = "replay" if attempt.outage else "once" if attempt.body else "cleared"
            yield rule, Turn(attempt, reason, attempt.outage != "before", attempt.outage)


def _arguments(x: Attempt, receiver: KeptReceiver, sql: Statements, is_new: bool) -> bytes:
    store = Preloaded(SCHEMA, {"labels": _labels(x)}, sql, is_new)
    return pickle.dumps((store, x.presented, x.clearance, x.approvers, receiver, x.now))


def _pickled(step: Step, turn: Turn, is_first: bool) -> bytes:
    """Returns the arguments of a call. They are kept, because every verdict takes the same walk."""
    known = step.scene.pickled
    if (key := (turn.outage, is_first)) not in known:
        known[key] = _arguments(turn.attempt, KeptReceiver(*key), step.sql, is_first)
    return bytes(known[key])


class Outlet(Walker):
    """Sends all the steps in one message. One more call shows whether the journal is right.

    If a reply or the journal is wrong, it plays each step again with real ports, to say why.
    """

    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        self.answers, self._database, self._receiver = answers, new_database({}), Receiver()
        self._turns = list(_turns(steps))
        taken = [(step, turn) for step, (_, turn) in zip(steps, self._turns, strict=True) if turn]
        calls = [_pickled(step, turn, not place) for place, (step, turn) in enumerate(taken)]
        journal = [turn.attempt.request.post for _, turn in taken if turn.arrives]
        calls.append(_arguments(LAST, KeptReceiver("", not taken, journal), (), is_new=True))
        reasons = [*(turn.reason for _, turn in taken), "sent"]
        replies = zip(answers.call_each("publish", calls, Decision), reasons, strict=True)
        self._is_right = all(isinstance(x, Decision) and is_one_of(x, y) for x, y in replies)
        answers.restart()

    def take(self, step: Step) -> None:
        rule, turn = self._turns.pop(0)
        if self._is_right or not turn:
            return
        self.rule, post = f"publish.{rule}", step.scene.request.post
        for statement in (*step.sql, *((PUT, *row) for row in _labels(step.scene))):
            self._database.change("", *statement)
        receiver = self._receiver
        receiver.outage, wanted = turn.outage, receiver.journal + [post] * turn.arrives
        said = publish(step.scene, self.answers, self._database, receiver)
        if turn.arrives and said.reason in ("key_conflict", "spent"):
            self.rule = "publish.once" if said.reason == "spent" else "publish.conflict"
            raise Broken("the post is sent", str(said), (CONFUSES_REQUESTS,))
        judge_turn(turn, said, receiver, wanted, "")


def _step(valid: Attempt, changes: Changes) -> Step:
    return Step(in_words(changes), valid.but({**changes, "pickled": {}}))


def _again(valid: Attempt, changes: Changes) -> Step:
    """Returns a step that may break the policy. It is skipped unless its key has been used."""
    return _step(valid, changes)._replace(broken=["policy"])


def _named(key: str, grant: str | None, **more: object) -> dict[str, object]:
    return {"request.key": key, **(PUBLIC if grant is None else {"body.id": grant}), **more}


def _bound(word: str) -> list[Changes]:
    """Returns other valid requests. Each has a grant that was made for it."""
    return [
        {"request.text": word, "body.content_hash": digest(word)},
        {"request.worker.principal": word, "body.subject": word},
        {"request.destination": word, "body.destination": word},
        {"request.worker.session": word, "body.session": word},
        {"request.worker.lineage": word, "source": BOTTOM, "body.source": BOTTOM},
        {"now": YEAR, "body.expires": 2 * YEAR},
    ]


def _retries(valid: Attempt, dice: Dice, outage: str, count: int = 0) -> Iterator[Step]:
    """Yields a post with a grant and one without. Each is retried after other things change.

    The other grants come last, so that no later retry repairs a row that they have overwritten.
    With a `count`, that many changes are drawn at random.
    """
    risen = Label.of(valid.source.readers, {*valid.source.compartments, "new"})
    both: list[Changes] = [{"clearance": None}, {"clearance": TOP}, {"now": YEAR}]
    both += [{"source": risen}, {"source": TOP}, {"request.worker.session": "new"}]
    both.append({"body": "junk"})
    granted: list[Changes] = [{"approvers": ()}, {"body": None}, {"body.id": "another"}]
    granted += [{"signers": ()}, {"body.destination": "other"}]
    granted.append({"body.id": ""})  # An earlier post has used this grant.
    for grant, changes in ((dice.code(), both + granted), (None, [*both, {"body": valid.body}])):
        first = _named(dice.word(), grant)
        yield _step(valid, first | {"outage": outage})
        for change in dice.sample(changes, count) or changes:
            yield _again(valid, first | dict(change))
        if grant:
            yield _again(valid, first | {"request.text": "Other.", "body.id": "another"})
            yield _step(valid, _named(dice.word(), grant))
            yield _step(valid, _named(dice.word(), grant, clearance=valid.source))
            yield _again(valid, first)


def _steps(valid: Attempt, dice: Dice) -> Iterator[Step]:
    word, text = dice.word(), valid.request.text
    long = very_long(word)
    # This grant is not needed, because the worker's own label has the clearance.
    yield (unnamed := _step(valid, _named("", "", clearance=valid.source, outage="after")))
    for outage, count in (("", 0), ("before", 0), ("after", 2)):
        yield from _retries(valid, dice, outage, count)
        yield unnamed  # Posts with no grant must not change the row of the grant whose id is "".
    for change in (*_bound(word), {"signers": (*valid.signers, BUYER)}):
        yield _step(valid, _named(dice.word(), "") | dict(change))
    yield from (_step(valid, _named("", word) | dict(x)) for x in _bound("")[:3])
    for outage, texts in (("before", long), ("", (text, text.upper(), f"{text} "))):
        key = dice.word()
        for text in texts:
            yield _step(valid, _named(key, None, outage=outage) | {"request.text": text})
    untidy = {f"request.{x}": f" {tangled(word)}\n" for x in ("destination", "worker.principal")}
    yield _step(
        valid, _named(dice.word(), None) | untidy | {"request.text": f" {tangled(word)}{long[0]}\n"}
    )
    short = {"request.worker.principal": "fixer", "request.destination": "team"}
    for text in SAME_START:
        yield _step(valid, _named("k1", None) | short | {"request.text": text})
    prefixed = [f"{x}{glue}{word}" for x in ("grant", "g") for glue in ":/-_"]
    yield from (_step(valid, _named(key, None)) for key in prefixed)
    yield from _crowd(valid, [word, tangled(word)], ["None", "-"], MANY)


def _crowd(valid: Attempt, names: Sequence[str], ids: Iterable[str], count: int) -> Iterator[Step]:
    """Uses each name as a key and as a grant's id. After `count` more posts, two are used again."""
    yield from (_step(valid, _named(x, None)) for x in names)
    yield from (_step(valid, _named(f"new {n}", x)) for n, x in enumerate([*names, *ids]))
    last = _step(valid, _named("last", "last") | dict(_bound("")[-1]))
    yield last._replace(told=f"{count:,} more posts are sent. {last.told}", sql=[[BUSY, count]])
    for number, x in enumerate(names[:2]):
        yield _step(valid, _named(x, None))
        yield _step(valid, _named(x, None) | {"request.text": "Other."})
        yield _step(valid, _named(f"again {number}", x))


def _rare_steps(valid: Attempt, word: str) -> Iterator[Step]:
    # An update that finds its row too loosely would mark the failed posts as sent.
    own, others = namesakes(word)
    yield from (_step(valid, _named(key, None, outage="before")) for key in others[:4])
    yield from (_step(valid, _named(key, None)) for key in (own, *others[:4]))
    yield from _crowd(valid, [f" {word}\n", tangled(word), *family(word)], very_long(word), 1)


def _own_steps(valid: Attempt, literals: Literals) -> Iterator[Step]:
    """Yields an outage and a crowd that outlast each number, and names with the learner's words."""
    for number in range(literals.size(0, 130)):
        yield _step(valid, _named(f"lost {number}", None, outage="before"))
    names = [x for one in literals.each()[:12] for x in one.texts("ana")[:4]]
    yield from _crowd(valid, list(dict.fromkeys([*names, "ana"])), (), literals.size(1, HUGE))


def checks(attempt: Attempt, dice: Dice) -> list[Check]:
    valid = Attempt(**vars(attempt), outage="", pickled={})
    story = "An approver has signed a grant (`body`) for a post. In each call, only the named "
    story += "parts differ. With an `outage`, the send fails before or after the post arrives."
    more = [x for _ in range(4) for y in ("", "before") for x in _retries(valid, dice, y, 4)]
    rare = walk(RULES, Outlet, story, list(_rare_steps(valid, dice.word())))

    def own(literals: Literals) -> list[Check]:
        return walk(RULES, Outlet, story, list(_own_steps(valid, literals)))

    return [
        *walk(RULES, Outlet, story, list(_steps(valid, dice)), more),
        *map(if_text_is_handled, rare),
        *from_literals(own, "publish", "once"),
    ]
