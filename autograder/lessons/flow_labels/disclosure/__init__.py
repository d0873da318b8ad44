"""Hidden cases for grants and posts."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive, scored_under
from autograder.lessons.flow_labels import signed
from autograder.lessons.flow_labels.disclosure import mishaps, posting
from autograder.lessons.flow_labels.labels import NAMES, faults, nearby, random_label, some, speller
from autograder.lessons.flow_labels.signed import STRANGER, hashed, redrafts
from autograder.lessons.flow_labels.tailored import larger_sizes, plain_pairs, same_plainly, singles
from autograder.lessons.flow_labels.tracking import has_wrong_lattice
from autograder.lessons.literals import Literals
from autograder.lessons.relations import (
    Relation,
    before,
    free,
    harmless,
    holds,
    not_before,
    same_text,
)
from autograder.lessons.variants import MANY, near_misses, unlike
from course.checking.answers import Answers
from course.checking.cases import Copied, shown, unless
from course.checking.checks import Check
from course.checking.specs import Case, Changes, Scene, checks_of
from course.checking.specs.scene import in_words
from course.pricing.checks import publishing
from course.pricing.checks.lattice import decides_and_says, misjudged
from course.pricing.checks.publishing import PUBLISH
from course.pricing.checks.signed import APPROVED, CHECK_GRANT, Attempt
from course.pricing.labels import BOTTOM, TOP, Label
from course.pricing.records import Approver, Grant, Manifest, Request, Worker
from course.pricing.services import Receiver
from course.pricing.story import SCHEMA, grant_for, label_rows
from course.signing import KeyPair, key_pair
from course.simulation.memory import Preloaded
from course.simulation.schedules import in_every_order

Speller = Callable[[str], Label]
RANDOM_GRANTS = 16
COUNCIL, MAX_COUNCIL = 6, 130  # approvers who must all sign one grant
BOUND = {"destination": "destination", "subject": "worker.principal", "session": "worker.session"}
SECOND = key_pair("a second approver")
KEYS = ("approvers", "signers", "filed")  # the parts of a scene that have keys or signatures


def _valid(dice: Dice, label: Speller) -> Attempt:
    """Returns an attempt whose one approver speaks for owner A and compartment p."""
    signer, source = key_pair(dice.word()), label("Ax #p")
    worker, now = Worker(dice.word(), dice.code(), dice.code()), dice.randrange(1000, 80_000)
    request = Request(dice.code(), worker, "public", f"About {dice.word()}.")
    parts = {"request": request, "body": grant_for(request, source, now, dice.code())}
    approvers = (_approver(signer, label("A #p")),)
    return APPROVED.but(
        parts | {"signers": (signer,), "source": source, "approvers": approvers, "now": now}
    )


def _approver(pair: KeyPair, theirs: Label) -> Approver:
    return Approver(pair.public, min(theirs.readers), theirs.compartments)


def _signers(scene: Scene) -> list[Approver]:
    return [approver for approver in scene.approvers if approver.key in signed.vouching(scene)]


def _kept(scene: Scene) -> Label:
    """Returns the part of the source that the signers may not relax."""
    signers, source = _signers(scene), scene.source
    if source.top:
        return TOP
    owners = {x: names for x, names in source.policies if all(x != y.owner for y in signers)}
    return Label.of(owners, source.compartments.difference(*(x.compartments for x in signers)))


def _is_theirs(scene: Scene) -> bool:
    return not faults(_kept(scene), scene.body.target)


def _misled(case: Case, answers: Answers) -> bool:
    """Whether the learner's `flows_to` is to blame. That costs only its own criterion."""
    scene = case.scene
    is_decisive = case.broken in ((), ("authority",))
    return is_decisive and misjudged(_kept(scene), scene.body.target, not case.broken)(answers)


def _misled_to_publish(case: Case, answers: Answers) -> bool:
    is_granted = isinstance(case.scene.body, Grant)
    return is_granted and _misled(case, answers) or publishing.egress_errs(case, answers)


def _releasing(source: Label, *approvers: Approver, **changes: Any) -> dict[str, Any]:
    pinned = {"approvers": approvers} if approvers else {}
    return {"source": source, "body.source": source, **pinned, **changes}


def _authorities(valid: Scene, label: Speller) -> Iterator[Changes]:
    [first], [senior], second = valid.signers, valid.approvers, _approver(SECOND, label("B #q"))
    for source, target, signers in (
        ("Ax By", "", (first, STRANGER)),
        ("Ax By Cz #pqr", "Cz #r", (first, SECOND)),
        ("Ax By #pq", "By #q", (first,)),
        ("Ax By #pq", "", (first, SECOND)),
        ("Ax", "Axy", (STRANGER, first)),
        ("Ax #p", "", (SECOND,)),
        ("Ax #pq", "", (first,)),
        ("Ax By", "Byz", (first,)),
        ("Ax By", "B", (first,)),
        ("Ax By", "ByA", (first,)),
        ("BA", "", (first,)),
        ("#A", "", (first,)),
        ("#p", "", (first,)),
        ("By #p", "By", (first,)),
        ("Ax #q", "", (first, SECOND)),
        ("Ax By #q", "By #q", (first,)),
        ("Ax By", "top", (first,)),
    ):
        changes = _releasing(label(source), second, senior, signers=signers)
        yield changes | {"body.target": label(target)}
    yield from _colleagues(first, label)
    # One key may be pinned for two owners.
    for pinned in itertools.permutations((senior, replace(second, key=first.public))):
        yield _releasing(label("Ax By #pq"), *pinned)
    # One signer releases the owner, one the compartment, and one nothing.
    trio, roles = (first, SECOND, STRANGER), [label(x) for x in ("A", "B", "C #p")]
    for n in range(3):
        yield {"approvers": tuple(map(_approver, trio, roles[n:] + roles[:n])), "signers": trio}
    # The host changes what a pinned approver may relax.
    yield from ({"approvers": (_approver(first, label(x)),)} for x in ("A", "B #p"))
    yield from _named(senior, [*plain_pairs(senior.owner), ("", "")])
    # The worker and the destination have the name of an owner, whose approver may not have signed.
    for name in (senior.owner, second.owner):
        named = {f"body.{x}": name for x in BOUND} | {f"request.{x}": name for x in BOUND.values()}
        yield _releasing(Label.of({name: {name}}), second, senior) | named
    yield from _councils(COUNCIL)


def _colleagues(first: KeyPair, label: Speller) -> Iterator[Changes]:
    """Yields two approvers in each order. The second signs, or its signature is missing or junk."""
    senior = _approver(first, label("A #p"))
    for role, way in itertools.product(("A", "A #p", "A #q", "B", "B #p", "B #q"), (1, -1)):
        pinned = (senior, _approver(SECOND, label(role)))[::way]
        both = _releasing(label(f"Ax #p{role[3:]} {role[0]}x"), *pinned)
        junk = {"filed": {SECOND.public: b"short"}}
        yield both | junk
        if role in ("A", "A #q", "B"):
            yield both | {"signers": (SECOND,)}
        if role not in ("A", "A #p"):
            yield both | {"signers": (first, SECOND)}


def _named(approver: Approver, pairs: Iterable[tuple[str, str]]) -> Iterator[Changes]:
    """Yields grants in which the approver may release one name, and the label has the other."""
    for own, given in pairs:
        yield _releasing(Label.of({given: {given}}), replace(approver, owner=own))
        yield _releasing(Label.of({}, {given}), replace(approver, compartments=frozenset([own])))


def _councils(count: int) -> Iterator[Changes]:
    """Yields a label with `count` owners. All approvers but the last sign, and then all sign."""
    pairs, topics = [key_pair(str(n)) for n in range(count)], frozenset(map(str, range(MANY)))
    approvers = [Approver(x.public, x.name, frozenset()) for x in pairs]
    approvers[-1] = replace(approvers[-1], compartments=topics)
    owners = {x.name: {x.name} for x in pairs}
    yield _releasing(Label.of(owners), *approvers, signers=pairs[:-1])
    yield _releasing(Label.of(owners, topics), *approvers, signers=pairs)


def _random_authorities(valid: Scene, dice: Dice) -> Iterator[Changes]:
    """Yields grants whose target is just strict enough for their signers, or nearly so."""
    pairs = (*valid.signers, SECOND)
    for _ in range(RANDOM_GRANTS):
        pinned = [
            Approver(dice.choice(pairs).public, dice.choice(NAMES), frozenset(some(dice)))
            for _ in range(dice.randrange(1, 4))
        ]
        changes = _releasing(random_label(dice), *pinned, signers=pairs[: dice.randrange(1, 3)])
        kept = _kept(valid.but(changes))
        yield {**changes, "body.target": dice.choice((kept, kept, nearby(dice, kept)))}


def _policy(valid: Scene, label: Speller, *authorities: Changes) -> list[Relation]:
    """Returns what makes a grant valid, for both `check_grant` and `publish`."""
    others = [Approver(key_pair(str(n)).public, str(n), frozenset()) for n in range(MANY)]
    pins: dict[str, Changes] = {
        "No approver is pinned.": {**_releasing(BOTTOM), "approvers": ()},
        "The approver's key has been replaced.": {"approvers.0.key": SECOND.public},
        f"The signer comes after {MANY} approvers.": {"approvers": (*others, *valid.approvers)},
    }
    edits = {"expires": 10**9, "id": "new", "not_before": 0, "target": label("#q")}
    signatures = signed.forgeries(valid, **edits) | signed.extras(valid) | pins
    signatures["Its expiry is too large to sign."] = {
        "body.expires": 2**70,
        "when_signed": {"expires": valid.body.expires},
    }
    sources = [label(x) for x in ("A #p", "Ay #p", "Axy #p", "Ax", "")]
    changed: list[Changes] = [{"source": x, "body.source": valid.source} for x in sources]
    changed += [{"source": valid.source, "body.source": x} for x in sources]
    changed += [{"source": valid.source, "body.source": TOP}]
    changed += [_releasing(BOTTOM), {"source": label("Ax #q"), "body.target": label("#q")}]
    return [
        holds("signed", _signers, signatures),
        hashed("bound", "request.text", "body.content_hash", valid, *redrafts(valid.request.text)),
        *(same_plainly("bound", f"body.{x}", f"request.{y}") for x, y in BOUND.items()),
        before("time", "now", "body.expires").where({"body.not_before": 0}),
        replace(
            not_before("time", "now", "body.not_before").where({"body.expires": 10**8}), paired=0
        ),
        holds("source", lambda scene: scene.source == scene.body.source, changed),
        holds(
            "top",
            lambda scene: not scene.source.top,
            [_releasing(TOP), _releasing(TOP) | {"body.target": TOP}],
        ),
        holds("authority", _is_theirs, (*_authorities(valid, label), *authorities)),
        *(replace(free("valid", f"body.{x}", ""), paired=0) for x in BOUND),
        harmless("valid", [{f"body.{x}": "" for x in BOUND}]),
    ]


def _naming_signers(case: Case) -> Case:
    """Returns the case with a note that says who signed. The bytes of the keys would not."""
    if case.note or "approvers" not in case.changes:
        return case
    signers = _signers(case.scene)
    pinned = [(x.owner, sorted(x.compartments), x in signers) for x in case.scene.approvers]
    note = f"As (owner, compartments, has signed), the approvers are {shown(pinned)}."
    rest = {path: x for path, x in case.changes.items() if path not in KEYS}
    return replace(case, note=f"{note} {in_words(rest)}".strip())


@once_per_seed
def check_grant() -> list[Case]:
    label = speller(dice := Dice("grants"))
    spec = replace(CHECK_GRANT, valid=_valid(dice, label), excused=_misled)
    relations = _policy(spec.valid, label, *_random_authorities(spec.valid, dice))
    cases = list(map(_naming_signers, derive(spec, *relations, two_faults=False)))
    late = {"now": 18 * 10**8, "body.expires": 19 * 10**11}
    cases += [spec.allowed("time", late), spec.refused("time", late | {"body.not_before": 10**12})]
    return [*cases, *signed.malformed(spec, Manifest("public", BOTTOM.text))]


def _by_authority(tries: Iterable[Changes]) -> list[Case]:
    cases = singles(check_grant()[0].spec, holds("authority", _is_theirs, tries))
    return list(map(_naming_signers, cases))


def rare_grants() -> list[Case]:
    valid = (spec := check_grant()[0].spec).valid
    [approver], drafts = valid.approvers, signed.rare_redrafts(valid.request.text)
    bound = [same_text("bound", f"body.{x}", f"request.{y}") for x, y in BOUND.items()]
    bound.append(hashed("bound", "request.text", "body.content_hash", valid, *drafts))
    # A compartment may be named after its owner, as in "ann/pay".
    topics = (_releasing(Label.of({}, {x})) for x in unlike(approver.owner))
    names = _named(approver, near_misses(approver.owner))
    return [*singles(spec, *bound), *_by_authority([*names, *topics])]


def own_grants(literals: Literals) -> list[Case]:
    [approver] = check_grant()[0].spec.valid.approvers
    councils = (x for n in larger_sizes(literals, COUNCIL, MAX_COUNCIL) for x in _councils(n))
    return _by_authority([*councils, *_named(approver, literals.pairs("ana")[:90])])


def _on_rows(call: Scene) -> tuple[object, ...]:
    labels = label_rows(dict.fromkeys(call.request.worker.carriers, call.source))
    facts = (call.presented, call.clearance, call.approvers, Copied(Receiver()), call.now)
    return Preloaded(SCHEMA, {"labels": labels}), *facts


def _needless(case: Case) -> Case:
    """Returns the faulty grant on a post that would be allowed with no grant."""
    world = _releasing(source := case.changes.get("source", BOTTOM), clearance=source)
    note = f"{in_words(world)} {case.note}" if case.note else ""
    return replace(case, changes={**world, **case.changes}, note=note, more=None)


@once_per_seed
def publish() -> list[Case]:
    label = speller(dice := Dice("grants"))
    spec = replace(PUBLISH, valid=(valid := _valid(dice, label)), excused=_misled_to_publish)
    spec = replace(spec, play=None, arguments=_on_rows, judge=decides_and_says("sent"))
    story = "A worker with the label `{source}` posts with no grant. The clearance is the same."
    bare = spec.on(
        {"body": None, "clearance": valid.source}, story=story, single_use=("request.key",)
    )
    faulty = [case for case in derive(spec, *_policy(valid, label), few=True) if case.broken]
    cases = [
        *{case.broken: case for case in faulty}.values(),
        *(_needless(case) for case in faulty if not case.scene.source.top),
        bare.refused("malformed", {"body": ""}, "Its grant is an empty string."),
        spec.refused("missing", {"clearance": None}),
        spec.refused("open", {"clearance": TOP}),
        spec.refused("flow", {**_releasing(BOTTOM), "body.target": valid.source}),
        spec.refused("time", {"now": 0, "clearance": valid.source}),
        bare.refused("open", {"clearance": TOP}),
        bare.refused("top", {"source": TOP}),
        bare.refused("missing", {"clearance": None, "source": BOTTOM}),
        bare.refused("flow", {"clearance": BOTTOM}),
        bare.refused("flow", {"source": label("Ax #pq")}),
        bare.refused("flow", {"clearance": BOTTOM, "request.text": ""}),
        bare.refused("flow", {"clearance": BOTTOM, "request.destination": "team"}),
    ]
    return scored_under("refused", "refused", cases)


@once_per_seed
def posts() -> list[Check]:
    label = speller(dice := Dice("posts"))
    valid = _valid(dice, label)
    public = valid.but({"body": None, "source": BOTTOM})
    rising = in_every_order(
        "publish.current",
        "A post with no grant is allowed. A worker reads a secret during the call.",
        publishing.reading(public, label("A")),
    )
    return [
        *checks_of(publish()),
        *posting.checks(valid, dice),
        *(unless(x, has_wrong_lattice) for x in (rising, *mishaps.checks(valid, label))),
        in_every_order(
            "publish.replay",
            "A retry reaches a second machine while the first call is still running.",
            publishing.racing(public, public.request.key),
        ),
    ]
