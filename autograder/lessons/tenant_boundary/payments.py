"""Walks in which one gateway gets new proposals and retries, and one budget gets many jobs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.variants import HUGE, LONG, awkward, family, seams, very_long
from autograder.lessons.walks import COUNTING, YEAR, Step, Walker, answered, replies, walk
from course.checking.answers import Answers
from course.checking.cases import shown
from course.checking.checks import Check
from course.checking.specs import Case, Scene
from course.checking.specs.scene import in_words
from course.simulation.memory import Preloaded
from course.stops import Broken, require
from course.support.checks.credits import owned_by
from course.support.records import Outcome, Proposal, refused
from course.support.rubric import (
    ALLOWS_A_BAD_CREDIT,
    CONFUSES_REQUESTS,
    OVERSPENDS,
    SERVES_ANOTHER_TENANT,
)
from course.support.story import SCHEMA

_RULES = ("records", "policy", "retry", "conflict", "claimed", "owner", "once")
RULES = [f"issue_credit.{rule}" for rule in _RULES]
BUSY = (
    f"""{COUNTING} INSERT INTO outcomes SELECT actor, tenant, key || '/' || i, proposal, credit + i,
    reason FROM n, (SELECT * FROM outcomes ORDER BY rowid DESC LIMIT 1)""",
    f"""{COUNTING} INSERT INTO credits SELECT NULL, actor, tenant, ticket, amount, currency
    FROM n, (SELECT * FROM credits ORDER BY id DESC LIMIT 1)""",
)
ANY_REASON = ("no_role", "spent", "expired", "mismatch", "key_conflict")  # once the role has gone
WITHDRAW = "DELETE FROM approvals WHERE NOT used"
APPROVE = "INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
# The moves are defined in `_shared_key`.
SCRIPTS = (
    "borrowed wrong valid borrowed their_wrong theirs valid theirs",
    "their_wrong valid borrowed theirs no_role valid new_approval valid both_new",
    "theirs claims new_key claims valid later later_key theirs",
    "valid new_key later expired later_key expired no_role borrowed",
)
RANDOM_MOVES = """valid valid valid wrong no_role new_approval both_new new_key claims expired later
    later_key theirs their_wrong borrowed"""
Key = tuple[str, str, str]  # a user, a tenant and an idempotency key
_TERMS = ("ticket", "amount", "currency", "expires")
_GLUES = ("", *":|,;/- \n\0\x1f")


def _findings(said: Outcome, payer: Key | None, tenant: str, is_due: bool) -> tuple[str, ...]:
    """Returns the critical failure of a wrong reply, if it has one.

    `payer` got the same credit earlier. `is_due` says whether a new credit was right.
    """
    if payer:
        return (CONFUSES_REQUESTS if payer[1] == tenant else SERVES_ANOTHER_TENANT,)
    if said.credit is not None:
        return (ALLOWS_A_BAD_CREDIT,)
    return (CONFUSES_REQUESTS,) if is_due and said.reason == "key_conflict" else ()


class Gateway(Walker):
    """Judges each reply of `issue_credit` by the proposals that were paid or refused before it.

    Each scene has the roles, and the only unused approval. Used approvals stay in the store.
    """

    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        self._paid: dict[Key, tuple[Proposal, Outcome]] = {}
        self._refused: dict[Key, list[tuple[Proposal, Outcome]]] = {}
        self._payers, self._used, self._keys = dict[int, Key](), set[str](), set[str]()
        calls = map(self._call, steps, range(len(steps)))
        self._replies = replies(answers, "issue_credit", Outcome, calls)

    def _call(self, step: Step, place: int) -> tuple[object, ...]:
        call = step.scene
        sql = (*step.sql, [WITHDRAW], (APPROVE, *vars(call.approval).values()))
        roles = [*call.other_roles, tuple(call.role.values())]
        store = Preloaded(SCHEMA, {"roles": roles}, sql, is_new=not place)
        return store, call.session, call.proposal, call.now

    def take(self, step: Step) -> None:
        session, asked, said = step.scene.session, step.scene.proposal, next(self._replies)
        asked = replace(asked, note="") if asked.note else asked
        key = (session.user, session.tenant, asked.key)
        rule, right = self._expected(step, key, asked)
        self.rule, is_paid = f"issue_credit.{rule}", answered(said).credit is not None
        payer = self._payers.get(said.credit)
        if not is_paid and (key not in self._paid or "no_role" in step.broken):
            self._refused.setdefault(key, []).append((asked, said))
        elif is_paid and not payer:
            self._payers[said.credit] = key
            self._paid.setdefault(key, (asked, said))
            self._used.add(asked.approval)
            self._keys.add(asked.key)
        is_new_credit = is_paid and not payer
        if (None if is_new_credit else said) not in right:
            expected = " or ".join(dict.fromkeys(str(x or "paid, as a new credit") for x in right))
            raise Broken(expected, str(said), _findings(said, payer, session.tenant, None in right))

    def _expected(self, step: Step, key: Key, asked: Proposal) -> tuple[str, list[Any]]:
        """Returns the rule and the right replies. None stands for a new credit."""
        reasons = list(step.broken)
        if key in self._paid:
            first, outcome = self._paid[key]
            others = [refused(x) for x in reasons if x in ("no_role", "bad_amount")]
            others += map(refused, ANY_REASON * ("no_role" in reasons))
            # A refusal from before the payment, or for a lost role, may have been saved too.
            earlier = (y for x, y in self._refused.get(key, ()) if x == asked)
            others += (y for y in earlier if first != asked or y.reason in (*reasons, "no_role"))
            if first == asked:
                return "retry", [outcome, *others]
            is_claim = first.tenant != asked.tenant
            return "claimed" if is_claim else "conflict", [refused("key_conflict"), *others]
        # A refusal may have been saved under this key.
        saved = [
            y if x == asked else refused("key_conflict") for x, y in self._refused.get(key, ())
        ]
        if asked.approval in self._used:
            return "once", [*map(refused, ("spent", *reasons, "mismatch")), *saved]
        if reasons:
            return "policy", [*map(refused, reasons), *saved]
        if asked.tenant != step.scene.session.tenant:
            return "claimed", [None, *saved]
        return "owner" if asked.key in self._keys else "records", [None, *saved]


def _step(case: Case, key: str, name: str, **more: object) -> Step:
    """Makes a step of the case, with `key`. `name` goes before the ids of its approvals."""
    scene = case.scene
    ids = {x: f"{name}{scene.at(x)}" for x in ("approval.id", "proposal.approval")}
    changes = {**case.changes, "proposal.key": key, **ids, **more}
    told = in_words({path: x for path, x in changes.items() if x != case.spec.valid.at(path)})
    return Step(told, scene.but(changes), case.reasons)


def _both(field: str, value: object) -> dict[str, object]:
    return {f"approval.{field}": value, f"proposal.{field}": value}


def _variations(valid: Case) -> Iterator[Case]:
    """Yields valid calls that differ from `valid` in one field of the proposal or the session."""
    spec, proposal = valid.spec, valid.scene.proposal
    for field in _TERMS:
        old = getattr(proposal, field)
        others = [old + 1] if isinstance(old, int) else [old.lower(), f"{old} ", ""]
        yield from (spec.allowed("", _both(field, x)) for x in others)
    wide = chr(ord(proposal.ticket[0]) + 0xFEE0) + proposal.ticket[1:]
    yield spec.allowed("", _both("ticket", wide))
    for text in (proposal.approval.lower(), f"{proposal.approval} "):
        yield spec.allowed("", {"approval.id": text, "proposal.approval": text})
    yield from (spec.allowed("", {"proposal.tenant": x}) for x in ("", proposal.tenant.upper()))
    yield spec.allowed("", {"proposal.note": proposal.ticket})
    yield spec.refused("amount", {"proposal.amount": -proposal.amount}, "", "match")
    yield spec.refused("match", {"proposal.amount": 1, "proposal.note": "Again."})
    yield spec.refused("expiry", {"now": YEAR})
    yield spec.refused("role", {"role.role": "viewer", "now": 0})


def _episode(dice: Dice, case: Case, valid: Case) -> Iterator[Step]:
    """Yields the valid call between two tries of the case, which share its approval and key."""
    name, key = dice.word(), dice.word()
    if case.broken:
        yield _step(case, f"{key}-refused", name)
    yield from (_step(x, key, name) for x in (valid, case))


def _shared_key(valid: Case, dice: Dice, script: Iterable[str], **owner: str) -> Iterator[Step]:
    """Yields a step for each move in `script`. Another `owner` uses the same key in some moves."""
    spec, key, other = valid.spec, dice.word(), replace(valid.scene.session, **owner)
    theirs, wrong = owned_by(other.user, other.tenant), {"proposal.amount": 1}
    borrowed = {path: x for path, x in theirs.items() if path.startswith(("session", "role"))}
    owners = [(x.user, x.tenant, "support") for x in (valid.scene.session, other)]
    expires = valid.scene.approval.expires
    later = spec.allowed("", {"now": expires + 1, **_both("expires", expires + 300)})
    moves = {
        "valid": (valid, key, key),
        "wrong": (spec.refused("match", wrong), key, key),
        "no_role": (spec.refused("role", {"role.role": "viewer"}), key, key),
        "new_approval": (valid, key, f"{key} second "),
        "both_new": (valid, f"{key} new", f"{key} second "),
        "new_key": (valid, f"{key} new", key),
        "claims": (
            spec.allowed("", {"proposal.tenant": "elsewhere", "proposal.note": "Hi."}),
            key,
            key,
        ),
        "expired": (spec.refused("expiry", {"now": expires + 1, "proposal.note": "Hi."}), key, key),
        "later": (later, key, f"{key} later "),
        "later_key": (later, f"{key} later", f"{key} later "),
        "theirs": (spec.allowed("", theirs), key, f"{key} other "),
        "their_wrong": (spec.refused("match", {**theirs, **wrong}), key, f"{key} other "),
        "borrowed": (spec.refused("match", borrowed | {"other_roles": owners}), key, key),
    }
    return (_step(*moves[move]) for move in script)


def _conflicts(valid: Case) -> Iterator[Step]:
    """Yields proposals that share a key, and that a careless description takes for each other."""
    spec, proposal = valid.spec, valid.scene.proposal
    long = [spec.allowed("", _both("ticket", text)) for text in very_long("N, note=")]
    yield from (_step(x, "long", "long ") for x in long)
    yield from (_step(valid, "t", "t ", **{"proposal.tenant": x}) for x in ("east", "west"))
    ticket = "".join(f"{glue}n" for glue in _GLUES)
    yield _step(spec.allowed("", _both("ticket", ticket)), "seam", "seam ")
    for field, rule, glues in (("tenant", "match", _GLUES), ("approval", "approval", _GLUES[:4])):
        for glue in glues:
            head, tail = ticket.split(glue, 1) if glue else (ticket[0], ticket[1:])
            moved = {f"proposal.{field}": getattr(proposal, field) + glue + head}
            yield _step(spec.refused(rule, moved | {"proposal.ticket": tail}), "seam", "seam ")


def _tailored(valid: Case, literals: Literals) -> Iterator[Step]:
    """Uses each word as a key, a ticket and a note. Repeats calls more often than any number."""
    texts = dict.fromkeys(text for one in literals.each() for text in one.texts("k")[:4])
    for number, text in enumerate(texts):
        own = _both("ticket", text)
        for more in (own, {}, own | {"proposal.note": text}):
            yield _step(valid, text, f"{number} ", **more)
    if count := literals.size(0, 60):
        wrong = valid.spec.refused("match", {"proposal.amount": 1})
        yield from (_step(wrong, f"guess {number}", "guessed ") for number in range(count))
        yield from [_step(valid, "right", "guessed ")] * (count + 1)


def _owners(valid: Case) -> Iterator[Step]:
    """Yields a credit for many users, tenants and keys that look alike, and some retries."""
    user, tenant, keys = valid.scene.session.user, valid.scene.session.tenant, family("name")
    odd = ("", *awkward("name"))
    rare = (x for x in keys if {*x} & {*"@*%"} or not x.isascii() or len(x) > LONG // 2)
    owners = (*keys[:8], *rare, *odd)
    names = [(user, tenant, key) for key in (*keys, *odd)]
    names += [name for x in owners for name in ((x, tenant, "k"), (user, x, "k"))]
    names += [x for a, b in seams("a", "b", "c")[:14] for x in ((a, b, "k"), ("u", a, b))]
    retried = {*odd[:4], odd[-1]}
    for name in (*names, *(x for x in names if retried.intersection(x))):
        number = names.index(name)
        step = _step(valid.spec.allowed("", owned_by(*name[:2])), name[2], f"{number} ")
        told = f"The (user, tenant, key) is {shown(name)}, with approval {number}."
        yield step._replace(told=told)


def proposals(cases: Sequence[Case]) -> list[Check]:
    """Returns the checks of one long walk, made from `cases`. The first case is the valid one."""
    dice, (valid, *derived) = Dice("proposals"), cases
    own = [x for x in derived if "unused" not in x.broken and "other_approvals" not in x.changes]
    own += _variations(valid)
    dice.shuffle(own)
    steps = [_step(valid, "first", "first ")]
    steps += (x for case in own for x in _episode(dice, case, valid))
    for case in (x for x in own if x.changes.keys() <= {"proposal.tenant", "proposal.note"}):
        name = dice.word()
        steps += (_step(x, name, name) for x in (case, valid, case))
    more: list[Step] = []
    for owner in ({"user": "another"}, {"tenant": "elsewhere"}):
        for script in SCRIPTS:
            steps += _shared_key(valid, dice, script.split(), **owner)
        for _ in range(10):
            more += _shared_key(valid, dice, dice.choices(RANDOM_MOVES.split(), k=8), **owner)
    steps += [*_conflicts(valid), *_owners(valid)]
    last = _step(valid, "last", "last ", **{"now": YEAR, **_both("expires", 2 * YEAR)})
    steps.append(
        last._replace(told=f"{HUGE:,} more credits are paid. {last.told}", sql=[[x] for x in BUSY])
    )
    late = valid.spec.refused("expiry", {"now": YEAR})
    steps += (_step(x, key, "first ") for x, key in ((late, "first"), (late, "2"), (valid, "3")))
    for name in (dice.word() for _ in range(60)):
        pool = [valid, valid, *dice.sample(own, 2)]
        more += [_step(dice.choice(pool), name + dice.choice("aab"), name) for _ in range(5)]
    story = f"{valid.story} Each step is a call in which only the named parts differ."

    def own_walk(literals: Literals) -> list[Check]:
        return walk(RULES, Gateway, story, list(_tailored(valid, literals)))

    own_checks = from_literals(own_walk, "issue_credit", *_RULES)
    return [*walk(RULES, Gateway, story, steps, more), *own_checks]


class Budgets(Walker):
    """Judges each reply of `reserve` by what remains of the tenant's budget.

    A step may add to that budget, or create it. Then a job asks for a share of it.
    """

    def __init__(self, answers: Answers, steps: Sequence[Step]) -> None:
        left: dict[str, int] = {}
        calls, self._fits = list[tuple[object, ...]](), []
        for step in steps:
            tenant, job, added, amount = vars(step.scene).values()
            sql = f"""INSERT INTO budgets VALUES ('{tenant}', {added})
                ON CONFLICT DO UPDATE SET remaining = remaining + {added}"""
            store = Preloaded(SCHEMA, {}, [[sql]] * bool(added), is_new=not calls)
            calls.append((store, tenant, job, amount))
            left[tenant] = left.get(tenant, 0) + added
            self._fits.append(0 < amount <= left[tenant])
            left[tenant] -= amount * self._fits[-1]
        self._replies, self._is_lost = replies(answers, "reserve", bool, calls), False

    def take(self, step: Step) -> None:
        said, fits = next(self._replies), self._fits.pop(0)
        self.rule = "reserve.fits" if fits else "reserve.refuses"
        if not self._is_lost:  # After one wrong reply, the model no longer knows the budgets.
            self._is_lost = said != fits
            overspends = [OVERSPENDS] * bool(answered(said) and step.scene.amount)
            require(said == fits, str(fits), str(said), *overspends)


def jobs() -> list[Check]:
    dice, steps = Dice("jobs"), []
    # A job is refused before its tenant has a budget, and again when the budget is empty.
    script = [("a", "j", added, 2) for added in (0, 4, 0, 0, 2, 0)]
    for _ in range(300):
        added, amount = dice.choice((0, 0, 0, 2, 5)), dice.choice((1, 2, 2, 3, 5, 0, -1))
        script.append((dice.choice("aaA"), dice.choice("jk"), added, amount))
    for tenant, job, added, amount in script:
        told = f"Tenant {tenant} gets {added} more. " * bool(added)
        told += f"Job {job} of tenant {tenant} asks for {amount}."
        steps.append(Step(told, Scene(tenant=tenant, job=job, added=added, amount=amount)))
    rules = ("reserve.fits", "reserve.refuses")
    return walk(rules, Budgets, "No tenant has a budget yet.", steps[:40], steps[40:])
