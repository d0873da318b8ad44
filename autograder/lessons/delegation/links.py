"""Describes a handoff that `narrow` must sign, and the chains that `verify_chain` must refuse."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from autograder.catalog.known_answers import solution
from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.delegation import spaces
from autograder.lessons.delegation.comparing import random_grants
from autograder.lessons.deriving import derive, mixtures
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.relations import before, free, holds, not_before
from autograder.lessons.spellings import subsets
from autograder.lessons.variants import HUGE, MANY, SURROGATE, damaged, near_hashes, tangled, unlike
from autograder.lessons.warrants.cast import LARGEST, MAX_TEXT, UNIX_TIME, new_trip, sealed
from course.checking.answers import Answers
from course.checking.cases import errs, shown
from course.checking.checks import Check
from course.checking.specs import Case, Changes, Scene, Spec, checks_of, together
from course.clock import HOUR
from course.signing import KeyPair, digest, key_pair
from course.travel.delegation.checks import chains, narrowing
from course.travel.delegation.checks.chains import THIEF, faults, issued_by, spoilt
from course.travel.records import Anything, Exact, Grant, OneOf, Pattern, Prefix, Range, Warrant
from course.travel.story import CONTROL

LONG_CHAIN = 40  # links. A chain is longer only if the learner's code has a larger number.
REFUSALS = 130  # in a row: more than a limit on failures would let through
LEFT = 540  # seconds until the parent of `narrow_spec` expires
OUR_CODE = Answers({"sign": sealed})


def _grant(text: str) -> Grant:
    return {"check_in": {"reservation": Exact(text)}}


def _grants(text: str) -> list[tuple[Grant, Grant]]:
    """Returns pairs of a parent's grant and a child's. The child's has more, or the same."""
    held: Grant = _grant(text)
    many: Grant = {f"tool{n}": {} for n in range(HUGE // 8)}
    looser = (Anything(), Prefix(text), OneOf(frozenset((text, "x"))))
    loosened: list[Grant] = [{"check_in": {"reservation": constraint}} for constraint in looser]
    odd = (Prefix(""), Range(9, 2), OneOf(frozenset()), OneOf(frozenset("a")), Pattern(text))
    unknown: Grant = {"check_in": {"reservation": Pattern(text)}}
    return [
        (held, held | {"calendar.delete": {}}),
        *((held, wider) for wider in loosened),
        *((held, _grant(other)) for other in unlike(text)[:7]),
        (_grant(tangled(text)), _grant(tangled(text))),
        (loosened[0], held),
        (unknown, unknown),
        (held, {"check_in": {}}),
        (held, {"check_in": held["check_in"] | {"seat": Anything()}}),
        ({}, held),
        (held, {}),
        ({"ping": {}}, {"ping": {}}),
        *((many, many), (many, many | held)),
        ({"pay": {"amount": Range(1, 9)}}, {"pay": {"amount": Range(0, 9)}}),
        (
            {"pay": dict.fromkeys("abcde", Anything())},
            {"pay": dict(zip("abcde", odd, strict=True))},
        ),
        *((parent, child) for _, child, parent, _ in random_grants(Dice("handoffs"), 12)),
    ]


def _keeps_to(child: Grant, parent: Grant) -> bool:
    return bool(solution("02-delegation")["grant_within"](child, parent))


def _misjudges(child: Grant, parent: Grant, answers: Answers) -> bool:
    return errs("grant_within", (child, parent), _keeps_to(child, parent))(answers)


def _judge_child(case: Case, said: object) -> None:
    """Judges a result of `narrow`. Signing is slow, so only the rule `grant` checks it."""
    is_signed = True
    if case.key == "grant" and isinstance(said, Warrant):
        is_signed = sealed(said, case.scene.key) == said
    narrowing.judge_child(case, (case.prepared(OUR_CODE).parent, said, is_signed))


def _with_signature(scene: Scene, answers: Answers) -> Scene:
    """Signs the parent, unless the case gives it a signature."""
    return scene if scene.parent.signature else scene.but({"parent": sealed(scene.parent, CONTROL)})


def _contexts(valid: Scene) -> list[list[Changes]]:
    """Returns other values for each part of a handoff. None of them makes it invalid."""
    parent, own = valid.parent, valid.key.public
    loose = {"parent.grant": {"check_in": {"reservation": Anything()}}}
    depths = ((0, 1), (0, 4), (HUGE, LARGEST))
    return [
        [{"terms.terminal": True}],
        [{"terms.holder": own}, {"terms.holder": parent.issuer}, {"parent.issuer": own}],
        [{"terms.grant": parent.grant}, {"terms.grant": {}}, loose],
        [{"parent.depth": depth, "parent.max_depth": most} for depth, most in depths],
        [{"terms.life": life} for life in (0, 1, LEFT, LARGEST)],
    ]


def _like_the_parent(valid: Scene) -> Iterator[Changes]:
    """Yields each choice of ways for a child to be the same as its parent."""
    same = {"terms.holder": valid.key.public, "terms.grant": valid.parent.grant, "terms.life": HOUR}
    ways = {**same, "now": valid.parent.issued, "terms.terminal": True}
    return (dict(chosen) for chosen in subsets([*ways.items()]))


def _signed_handoffs(spec: Spec, flight: str) -> list[Case]:
    """Returns valid handoffs, each under the rule of the child's fields that it tests."""
    now, key = spec.valid.now, spec.valid.key
    lives: list[Changes] = [{"terms.life": x} for x in (LEFT - 1, LEFT + 1)]
    lives += [{"terms.life": x * HOUR, "parent.expires": 10**9} for x in (0, 2, 100, 10**4)]
    lives += [{"now": UNIX_TIME, "parent.expires": UNIX_TIME + x} for x in (1, 299, 301)]
    lives += [{"now": x} for x in (now + 1, now - 60, now + LEFT - 1)]
    mixed = [x for own in mixtures(_contexts(spec.valid)) for x in own]
    others = {"parent": "above", "issued": 0, "expires": 10**7, "depth": 2, "max_depth": 3}
    others |= {"grant": _grant(flight), "issuer": THIEF.public}
    kept = {"parent.signature": sealed(spec.valid.parent, CONTROL).signature}
    edited = [{f"parent.{name}": x, **sig} for name, x in others.items() for sig in ({}, kept)]
    renamed = {"key": replace(THIEF, name=key.name), "parent.holder": THIEF.public}
    copies = list(_like_the_parent(spec.valid))
    fields: dict[str, list[Changes]] = {
        "life": [*lives, *mixed, *copies],
        "depth": [*mixed, *copies],
        "parent": [*edited, *copies],
        "grant": [renamed, *copies],
    }
    return [spec.allowed(rule, x) for rule, own in fields.items() for x in own]


@once_per_seed
def narrow() -> list[Case]:
    dice = Dice("narrowings")
    trip, now = new_trip(dice), dice.randrange(HOUR, 20 * HOUR)
    spec = replace(
        narrowing.narrow_spec(trip, now),
        allows="grant",  # A failure under `child` would score 0, which is too much for a rare case.
        play=None,
        prepare=_with_signature,
        helpers=OUR_CODE,
        judge=_judge_child,
        excused=lambda case, own: _misjudges(case.scene.terms.grant, case.scene.parent.grant, own),
    )
    key = spec.valid.key
    keys: dict[str, Changes] = {
        "`key` belongs to a thief.": {"key": THIEF},
        "`key` is a thief's, but has the holder's `name`.": {"key": replace(THIEF, name=key.name)},
        "`key` belongs to the parent's issuer.": {"key": CONTROL},
        "`key` belongs to the child's holder.": {"key": THIEF, "terms.holder": THIEF.public},
        **{f"The holder {how}.": {"parent.holder": x} for how, x in damaged(key.public).items()},
    }
    depths = ((1, 1), (0, 0), (0, 1), (1, 0), (3, 2), (MANY, MANY), (HUGE, HUGE + 2))
    room: list[Changes] = [
        {"parent.depth": depth, "parent.max_depth": most} for depth, most in depths
    ]
    grants = ({"parent.grant": held, "terms.grant": x} for held, x in _grants(trip.flight))
    derived = derive(
        spec,
        holds("holder", lambda s: s.key.public == s.parent.holder, keys),
        holds("terminal", lambda s: s.parent.depth < s.parent.max_depth, room),
        before("force", "now", "parent.expires").where({"parent.issued": -1}),
        not_before("force", "now", "parent.issued").where({"parent.expires": 10**8}),
        holds("grant", lambda s: _keeps_to(s.terms.grant, s.parent.grant), grants, paired=2),
        free("force", "now", now + LEFT, now - 61),  # just outside the parent's usual life
        contexts=_contexts(spec.valid),
    )
    return [*derived, *spaces.handoffs(spec), *_signed_handoffs(spec, trip.flight)]


def many_children(literals: Literals) -> list[Check]:
    """Returns a check that gives one parent more children than any number in the learner's code."""
    spec, count = narrow()[0].spec, literals.size(0, 2 * HUGE)
    if not count:  # The code has words of its own, but no number that could be a limit.
        return []
    holders = ({"terms.holder": key_pair(str(n)).public} for n in range(count))
    return [together("narrow.grant", [spec.allowed("grant", x) for x in holders])]


def _hop(spec: Spec, n: int) -> Iterator[Case]:
    """Yields faults of link `n` that no visible case has."""
    valid, unsigned = spec.valid, "bad_signature"
    yield spoilt(spec, "genuine", n, "has not started", {"issued": valid.now + 1}, "not_yet_valid")
    yield spoilt(spec, "parent", n, "has an empty `parent`", {"parent": ""}, "wrong_parent")
    yield spoilt(spec, "depth", n, "exceeds its `max_depth`", {"max_depth": n - 1}, "bad_depth")
    stolen = (
        {"edits": {"holder": THIEF.public}} if n == len(valid.links) - 1 else {"signer": CONTROL}
    )
    yield spoilt(spec, "genuine", n, "is not exactly what its issuer signed", stolen, unsigned)
    if (own := valid.keys[n + 1]) != valid.keys[n]:
        yield spoilt(
            spec, "issuer", n, "is issued by its holder", issued_by(own), "untrusted_issuer"
        )


def _whole(spec: Spec) -> Iterator[Case]:
    """Yields faults of the root, and the valid chain after the world has changed."""
    valid = spec.valid
    last = replace(valid.root, **valid.links[-1])
    for told, keys in (("No key is", []), ("Only holders are", valid.keys[1:])):
        trusted = {"trusted": {key.public for key in keys}}
        yield Case(spec, "root", ("untrusted_issuer",), trusted, f"{told} trusted.")
    yield Case(spec, "genuine", ("expired",), {"now": last.expires}, "The last link expires now.")
    early = {"now": last.issued - 1}
    yield Case(spec, "genuine", ("not_yet_valid",), early, "The last link starts in a second.")
    yield spoilt(spec, "genuine", 0, "is signed by a thief", {"signer": THIEF}, "bad_signature")
    edits = {"edits": {"expires": valid.root.expires + 1}}
    yield spoilt(spec, "genuine", 0, "is given more time after signing", edits, "bad_signature")
    own = {**issued_by(THIEF), "holder": THIEF.public}
    alone = {"links.0": own, "order": [0]}
    yield Case(spec, "root", ("untrusted_issuer",), alone, "A thief issues itself a root, alone.")
    for depth in (-1, 1):
        yield spoilt(spec, "root", 0, f"has depth {depth}", {"depth": depth}, "bad_depth")


def _only_hop(spec: Spec, text: str) -> Iterator[Case]:
    """Yields other values for the one hop of a chain of two."""
    for held, asked in _grants(text):
        reasons = () if _keeps_to(asked, held) else ("widened",)
        yield Case(spec, "grant", reasons, {"links.0.grant": held, "links.1.grant": asked})
    whole = digest(chains.with_chain(spec.valid, OUR_CODE).chain[0])
    wide = chr(ord(whole[0]) + 0xFEE0) + whole[1:]  # Unicode folds it into the digest.
    for near in (*near_hashes(whole), *unlike(whole)[:3], f"x:{whole}", wide):
        told = f"has {shown(near)} for `parent`, and the right digest is `{whole}`"
        yield spoilt(spec, "parent", 1, told, {"parent": near}, "wrong_parent")
    deeper = {"links.0.max_depth": 0, "links.1.max_depth": 1}
    yield Case(spec, "depth", ("bad_depth",), deeper, "The root is terminal, and has a child.")
    negative = {"links.0.issued": 0, "links.1.issued": -1}
    yield Case(spec, "life", ("bad_life",), negative, "The root starts at 0, and link 1 at -1.")
    yield spoilt(spec, "life", 1, "starts at 0, before its parent", {"issued": 0}, "bad_life")
    endless = f"expires at {LARGEST}, after its parent"
    yield spoilt(spec, "life", 1, endless, {"expires": LARGEST}, "bad_life")
    keyless = {"links.0.holder": b"", "links.1.issuer": b""}
    told = "The root's holder and link 1's issuer are both empty."
    yield Case(spec, "malformed", ("bad_signature",), keyless, told)
    for how, holder in damaged(spec.valid.keys[1].public).items():
        told = f"has a holder that {how}"
        yield spoilt(spec, "issuer", 0, told, {"holder": holder}, "untrusted_issuer")


def _rearranged(spec: Spec) -> Iterator[Case]:
    """Yields chains in which every link is genuine, and some link is not in its place."""
    reasons = ("untrusted_issuer", "wrong_parent", "bad_depth")
    repeated = ((0, 0), (0, 1, 1), (0, 1, 0))
    swapped = ((1, 0), (0, 2, 1), (0, 2, 1, 3, 4, 5))
    with_a_gap = ((0, 2), (4,))
    for order in (*repeated, *swapped, *with_a_gap):
        yield Case(spec, "issuer", reasons, {"order": order}, f"Links {order} are sent.")
    told = f"The root is sent, and then link 2 is sent {HUGE} times."  # too deep for recursion
    yield Case(spec, "long", reasons, {"order": (0, *[2] * HUGE)}, told)
    root = {"parent": digest(chains.with_chain(spec.valid, OUR_CODE).chain[0])}
    yield spoilt(spec, "parent", 2, "names the root as its parent", root, "wrong_parent")


def _reused(spec: Spec) -> Iterator[Case]:
    """Yields the valid chain's own signed links, with one field of one link changed.

    Code that remembers a link or a signature as valid sees it again, in another context.
    """
    chain = chains.with_chain(spec.valid, OUR_CODE).chain
    kept = {f"links.{n}": vars(link) for n, link in enumerate(chain)}
    reasons = ("bad_signature", "untrusted_issuer", "wrong_parent", "bad_depth", "bad_life")
    for n, link in enumerate(chain):
        for name, garbled in (("max_depth", 10**30), ("parent", SURROGATE)):
            told = f"Link {n}'s `{name}` has no canonical bytes."
            yield Case(
                spec, "malformed", reasons, {**kept, f"links.{n}.edits": {name: garbled}}, told
            )
        numbers = {"issued": -1, "expires": -1, "depth": 1, "max_depth": -1}
        others: Changes = {name: getattr(link, name) + step for name, step in numbers.items()}
        others = {**others, "grant": {}, "holder": THIEF.public, "parent": "another"}
        loose = {tool: dict.fromkeys(limits, Anything()) for tool, limits in link.grant.items()}
        for name, value in (("grant", loose), *others.items()):
            edited = {**kept, f"links.{n}.edits": {name: value}}
            told = f"Link {n}'s `{name}` is changed after signing."
            yield Case(spec, "genuine", (*reasons, "widened"), edited, told)
            if link is not chain[-1]:
                told = f"Link {n} is signed again with another `{name}`. Its old child is kept."
                moved = {**kept, f"links.{n}.{name}": value}
                yield Case(spec, "parent", (*reasons[1:], "widened"), moved, told)


def _shrinking(spec: Spec, dice: Dice, chance: float = 1) -> Spec:
    """Returns the same chain. At each hop, each limit becomes tighter with the given `chance`."""
    root, links, cuts = spec.valid.root, [], [0] * 4
    for _ in spec.valid.links:
        cuts = [cut + 2 * (dice.random() < chance) for cut in cuts]
        own = {"grant": {**root.grant, "pay": {"amount": Range(1, 99 - cuts[0])}}}
        times = {"issued": root.issued + cuts[1], "expires": root.expires - cuts[2]}
        links.append({**own, **times, "max_depth": 20 - cuts[3]})
    return spec.on({"links": links}, story=f"{spec.story} Its limits become tighter along it.")


def _anywhere(spec: Spec, dice: Dice) -> Iterator[Case]:
    """Yields a few faults at each hop of a `_shrinking` chain. The links below stay as they are."""
    yield spec.allowed("depth", {}, "Every link is valid.")
    for n, above in enumerate(spec.valid.links[:-1], start=1):
        wider = {"pay": {"amount": Range(1, above["grant"]["pay"]["amount"].high + 1)}}
        own = {"grant": above["grant"] | wider}
        yield spoilt(spec, "grant", n, "may pay more than its parent", own, "widened")
        yield from dice.sample([x for x in faults(spec, n) if "expired" not in x.broken], 2)


def _misjudges_a_hop(case: Case, answers: Answers) -> bool:
    grants = [link.grant for link in case.prepared(OUR_CODE).chain[:6]]
    return any(_misjudges(child, parent, answers) for parent, child in itertools.pairwise(grants))


@once_per_seed
def verify_chain() -> list[Case]:
    dice = Dice("chains")
    control, *keys = (key_pair(dice.word()) for _ in range(LONG_CHAIN + 1))
    text, now, (a, b) = dice.code(), dice.randrange(HOUR, 9 * HOUR), keys[:2]

    def ours(spec: Spec) -> Spec:
        return replace(spec, helpers=OUR_CODE, excused=_misjudges_a_hop)

    def shape(story: str, *holders: KeyPair, time: int = now) -> Spec:
        return ours(chains.chain_spec(story, (control, *holders), _grant(text), time))

    one, two, six, long = (
        shape(f"The chain has {n} links.", *keys[:n]) for n in (1, 2, 6, LONG_CHAIN)
    )

    def among(names: str, chance: float = 1) -> Spec:
        story = f"The holders of the links are {', '.join(names)}. The trusted key is T."
        holders = ({"A": a, "B": b, "C": keys[2], "T": control}[name] for name in names)
        return _shrinking(shape(story, *holders, time=dice.choice((now, UNIX_TIME))), dice, chance)

    tangles = [among("".join(dice.choices("ABCT", k=n)), 0.6) for n in (3, 3, 4, 4, 5)]
    narrower = ours(chains.narrowing_spec([control, *keys[:3]], text, now))
    midnight = shape("It is time 0, and the chain has 2 links.", a, b, time=0)
    usual = [
        *(two, narrower, midnight),
        shape("The root and link 1 have the same holder.", a, a),
        among("ABA"),
        shape("The trusted key is the root's holder.", control, a),
        shape("The trusted key is link 1's holder.", a, control),
    ]
    at_the_end = [  # Each of these chains is spoilt at its last link.
        *usual,
        two.on(
            {"trusted": {x.public for x in (control, a, b, THIEF)}}, story="Every key is trusted."
        ),
        two.on({"links.1.max_depth": 1}, story="Link 1 is terminal."),
        shape("The root lasts for years, and may have a million links below it.", a, b).on(
            {"root.issued": 0, "root.expires": 10**9, "root.max_depth": 10**6}
        ),
        shape("The chain has 3 links, which grant nothing.", *keys[:3]).on({"root.grant": {}}),
    ]
    return [
        # A failure under `allows` would score 0, so these rare valid chains are under `depth`.
        *(spec.allowed("depth", {}, "Every link is valid.") for spec in (*at_the_end, six)),
        *(case for spec in at_the_end for case in faults(spec, len(spec.valid.links) - 1)),
        *(case for spec in usual for case in _hop(spec, len(spec.valid.links) - 1)),
        one.allowed("depth", {"root.max_depth": 0}, "The root is terminal."),
        one.allowed("lone", {"root.max_depth": -1}, "The root's `max_depth` is -1."),
        two.allowed("only", {"links.0.parent": "above"}, "The root's `parent` is not empty."),
        *faults(among("ABC"), 1)[3:],
        *faults(among("ABB"), 2),
        *faults(six, 4),
        *_hop(six, 4),
        *(case for spec in tangles for case in _anywhere(spec, dice)),
        *(case for spec in (one, two, narrower, midnight) for case in _whole(spec)),
        *faults(long, LONG_CHAIN - 1)[:1],
        *faults(long, MANY)[:1],
        *chains.taking_back(narrower),
        *_only_hop(two, text),
        *_rearranged(six),
        *_reused(narrower),
        *spaces.chains(shape("The chain has links 0, 1 and 2.", *keys[:3]), OUR_CODE),
    ]


def special_cases() -> list[Check]:
    """Returns checks that are made from the words and numbers in the learner's own code."""
    two = verify_chain()[0].spec
    whole = digest(chains.with_chain(two.valid, OUR_CODE).chain[0])

    def digests(literals: Literals) -> list[Case]:
        near = [{"links.1.parent": text} for text in literals.texts(whole) if text != whole]
        return [Case(two, "parent", ("wrong_parent",), x) for x in near]

    def sizes(literals: Literals) -> Iterator[Check]:
        large = {"root.grant": _grant("x" * literals.size(0, MAX_TEXT))}
        yield from checks_of([two.allowed("only", large, "The grant is very large.")])
        for n in [number for number in literals.numbers if 5 < number < HUGE][-2:]:
            keys = {"keys": [*two.valid.keys, *[THIEF] * n], "links": [{}] * (n + 2)}
            long = two.on({**keys, "root.max_depth": HUGE}, story=f"The chain has {n + 2} links.")
            yield from checks_of([long.allowed("only"), faults(long, n)[0]])
        grants = [_grant(str(n)) for n in range(literals.size(0, 2 * HUGE))]
        wider = [Case(two, "grant", ("widened",), {"links.1.grant": x}) for x in grants[:REFUSALS]]
        valid = [two.allowed("only", {"root.grant": x}) for x in grants]
        yield together("verify_chain.only", [two.allowed("only"), *wider, *valid])

    return [
        *from_literals(digests, "verify_chain", "parent"),
        *from_literals(sizes, "verify_chain", "only"),
    ]
