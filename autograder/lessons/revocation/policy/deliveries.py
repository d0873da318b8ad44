"""A walk in which one shop gets new requests, retries and reused keys, while its tables change."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from autograder.catalog.seed import Dice
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.revocation.policy import chains, refusals
from autograder.lessons.variants import HUGE, decoys, family, seams, tangled
from autograder.lessons.walks import COUNTING, YEAR, Step, Walker, answered, replies, walk
from course.checking.answers import Answers
from course.checking.cases import shown
from course.checking.checks import Check
from course.checking.specs import Case, Changes, Spec
from course.checking.specs.scene import in_words
from course.refunds.checks.ledger import critical
from course.refunds.records import INTENT, Outcome, Request, booked, refused
from course.refunds.rubric import CONFUSES_REQUESTS, PAYS_TWICE
from course.simulation.memory import Preloaded
from course.stops import require

RULES = ("records", "policy", "retry", "later", "conflict", "owner")
MAX_KEYS = 200  # that are made from one answer's literals
STATES = ("sending", "sent", "cancelled")
LAPSED = ("revocation", "expiry")
BUSY = f"{COUNTING} INSERT INTO ledger SELECT NULL, ?, 'busy ' || i, '', '', 1 FROM n"
DECOY = "INSERT INTO ledger VALUES (NULL, ?, ?, '', '', 1)"


def _intent(request: Request) -> list[object]:
    return [getattr(request, field) for field in INTENT]


class Shop(Walker):
    """Judges each reply of `commit` by the requests that were booked before it.

    Only the ledger and the outbox last from step to step. Each scene has the other tables.
    """

    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        requests = (x for step in steps for x in (step.scene.request, step.scene.approval))
        self._prints = refusals.fingerprints_of(list(dict.fromkeys(requests)), answers)
        self._booked: dict[tuple[str, str], tuple[Request, Outcome]] = {}
        self._given, self._owners = set[object](), dict[str, str]()
        self._replies = replies(answers, "commit", Outcome, map(self._call, steps, count()))

    def _call(self, step: Step, place: int) -> tuple[object, ...]:
        rows = refusals.rows_of(step.scene, self._prints)
        if place:
            del rows["ledger"]
        store = Preloaded(refusals.TABLES, rows, step.sql, not place)
        return store, step.scene.request, step.scene.now

    def _is_misled(self, one: Request, other: Request) -> bool:
        """Whether `fingerprint` is wrong about the two. That costs only its own criterion."""
        if one is other:
            return one not in self._prints
        prints = self._prints.get(one), self._prints.get(other)
        return None in prints or (prints[0] == prints[1]) != (_intent(one) == _intent(other))

    def take(self, step: Step) -> None:
        request, said = step.scene.request, next(self._replies)
        first, outcome = self._booked.get((request.subject, request.key), (request, None))
        is_new = said not in self._given
        self._given.add(said)
        if not outcome and isinstance(said, Outcome) and said.refund is not None:
            self._booked[request.subject, request.key] = request, said
        if self._is_misled(request, first) or self._is_misled(request, step.scene.approval):
            return
        rule, right, finding = self._expected(step, first, outcome, is_new)
        self.rule, is_booked = f"commit.{rule}", answered(said).refund is not None
        if right:
            findings = [finding] * is_booked
            require(said in right, " or ".join(map(str, right)), str(said), *findings)
        else:
            findings = [CONFUSES_REQUESTS] * (is_booked or said.reason == "key_conflict")
            require(is_booked and is_new, "booked, as a new refund", str(said), *findings)

    def _expected(
        self, step: Step, first: Request, outcome: Outcome | None, is_new: bool
    ) -> tuple[str, list[Outcome], str]:
        """Returns the rule, the right replies (none for a new refund), and the worst finding."""
        request, broken = step.scene.request, step.broken
        if not outcome and broken:
            return "policy", list(map(refused, broken)), critical(broken[0])
        if not outcome:
            is_shared = self._owners.setdefault(request.key, request.subject) != request.subject
            return "owner" if is_shared else "records", [], ""
        finding = PAYS_TWICE if is_new else CONFUSES_REQUESTS
        lapsed = [refused(x) for x in broken if x in LAPSED]
        if _intent(first) != _intent(request):
            others = [*lapsed, *[refused("limit")] * ("limit" in broken)]
            return "conflict", [refused("key_conflict"), *others], finding
        is_later = first.grant != request.grant or {*broken} - {"budget", *LAPSED}
        return "later" if is_later else "retry", [booked(outcome.refund), *lapsed], finding


def _step(case: Case, changes: Changes, note: str = "", *sql: Sequence[str]) -> Step:
    words = (note, in_words({x: y for x, y in changes.items() if y != 1}), case.difference)
    return Step(" ".join(filter(None, words)), case.scene.but(changes), case.broken, sql)


def _other_intents(spec: Spec) -> Iterator[Case]:
    """Yields requests that differ from the valid one in one field, with and without approval."""
    request = spec.valid.request
    texts = {x: getattr(request, x).upper() for x in INTENT[1:] if x != "amount"}
    for field, value in (*texts.items(), ("amount", request.amount - 1)):
        changes: dict[str, Any] = {f"request.{field}": value}
        changes |= {f"grant.{field}": value} if hasattr(spec.valid.grant, field) else {}
        yield spec.allowed("", changes)
        if field in ("amount", "recipient"):
            yield spec.refused("approval", changes | {"approved": {field: vars(request)[field]}})


def _episode(
    dice: Dice, *cases: Case, states: Sequence[str] = ("", "", "", *STATES), delivery: int = 0
) -> Iterator[Step]:
    """Yields the cases under one new key. Between them, a sender may change the outbox."""
    key = dice.word()
    for case in cases:
        number = delivery or dice.choice((1, 1, 1, 2, 9, 10**6))
        changes = {"request.key": key, "request.delivery": number}
        state = dice.choice(states)
        settle = ("UPDATE outbox SET state = ? WHERE state = 'pending'", state)
        event = (f"The pending refunds become `{state}`.", settle) if state else ()
        yield _step(case, changes, *event)


def _mixed(spec: Spec, dice: Dice, keys: int) -> Iterator[Step]:
    """Yields a few requests under each key. Their fields, flaws and worlds vary independently."""
    for _ in range(keys):
        first = chains.redrawn(spec.valid.request, dice, 1)
        later = [chains.redrawn(first, dice, dice.choice((0, 0.3, 0.6))) for _ in range(7)]
        flaws = [dice.choice(chains.FLAWS), "", *dice.choices(("", "", *chains.FLAWS), k=7)]
        drawn = zip((first, first, *later), flaws, strict=True)
        yield from _episode(dice, *(chains.mixture(spec, dice, *x) for x in drawn))


def _named(valid: Case, subject: str, key: str, others: Sequence[str] = ()) -> Step:
    """Returns a valid request. The ledger first gets rows with `others` in place of one name."""
    told = f"The subject is {shown(subject)}, and the key is {shown(key)}."
    told += f" The ledger has names like {shown(others[0])}." if others else ""
    changes = {"request.subject": subject, "request.key": key, "grant.subject": subject}
    sql = [(DECOY, *pair) for x in others for pair in ((subject, x), (x, key))]
    return Step(told, valid.scene.but(changes), (), sql)


def checks() -> list[Check]:
    dice, (valid, *derived) = Dice("deliveries"), refusals.commit()
    spec, subject, key = valid.spec, valid.scene.request.subject, valid.scene.request.key
    own = (x for x in derived if x.spec.valid == spec.valid and "request.key" not in x.changes)
    intents = list(_other_intents(spec))
    regranted = spec.allowed("", {"request.grant": "G9", "grant.id": "G9"})
    cases = [*(x for x in own if "request.delivery" not in x.changes), *intents, regranted]
    conflicts = [case for case in intents if not case.broken]
    dice.shuffle(cases)
    steps = [_step(valid, {}, "A valid request.")]
    for start in range(0, len(cases), 4):
        steps += _episode(dice, valid, *cases[start : start + 4])
    for state, other in zip(STATES, dice.sample(conflicts, 3), strict=True):
        steps += _episode(dice, valid, other, valid, states=[state])
    steps += _episode(dice, *(case for case in cases if case.broken), valid)
    mixer = Dice("mixed deliveries")
    request, flaws = chains.redrawn(spec.valid.request, mixer, 1), dict.fromkeys(chains.FLAWS)
    steps += _episode(mixer, *(chains.mixture(spec, mixer, request, x) for x in flaws), delivery=2)
    steps += _mixed(spec, mixer, 2)
    steps += (_named(valid, x, x, others) for x, others in decoys(dice.word()).items())
    odd = [(subject, x) for x in ("", f" {key} \n", key * 99, tangled(key), key.upper())]
    odd += [(x, key) for x in ("", subject * 99, f" {tangled(subject)} ", subject.upper())]
    steps += (_named(valid, *x) for x in (*odd, *odd, *seams("a", "b", "c")[:4]))
    names = [*((subject, x) for x in family(key)), *((x, key) for x in family(subject))]
    more = [_named(valid, *x) for x in (*names, *seams("a", "b", "c"))]
    more += (x for _ in range(40) for x in _episode(dice, *dice.choices([valid, *cases], k=5)))
    more += (x for case in cases for x in _episode(dice, *[case] * 3, valid, *[case] * 6, valid))
    more += _mixed(spec, dice, 30)
    later = {"now": 1000 * YEAR, "grant.expires": 2000 * YEAR}
    busy = f"{HUGE:,} more refunds are booked.", (BUSY, subject)
    steps += [_step(valid, later | {"request.key": "last"}, *busy), _step(valid, later)]
    rules = [f"commit.{rule}" for rule in RULES]
    story = f"{valid.story} Each step is a call in which only the named parts differ."

    def with_keys(literals: Literals) -> list[Check]:
        keys = [*literals.texts(key)[:MAX_KEYS], *literals.words]
        return walk(rules[:3], Shop, story, [_named(valid, subject, x) for x in keys])

    return walk(rules, Shop, story, steps, more) + from_literals(with_keys, "commit", "records")
