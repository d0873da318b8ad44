"""Hidden cases for manifests and receipts, and the forgeries that grants meet too."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.flow_labels.labels import CROWD, damaged, speller
from autograder.lessons.flow_labels.tailored import larger_sizes, same_plainly, singles
from autograder.lessons.literals import Literals
from autograder.lessons.relations import Relation, free, holds, same_text
from autograder.lessons.variants import (
    MANY,
    awkward,
    enormous,
    near_hashes,
    tangled,
    very_long,
)
from course.checking.cases import shown
from course.checking.specs import Case, Changes, Scene, Spec
from course.pricing.checks.signed import CLEARANCE_OF, POST, RECONCILE, VERIFY_RECEIPT, reconciled
from course.pricing.labels import BOTTOM, TOP, Label
from course.pricing.records import Manifest, Post, Receipt, Signed
from course.pricing.story import CLEARANCES, HOST, receipt_for, sign
from course.signing import digest, key_pair

STRANGER = key_pair("a stranger")
RANDOM_AUDITS = 12
REASONS = ("sent", "in_doubt", "spent", "key_conflict", "label_changed", "not_cleared")
NEARLY_SENT = ("SENT", " sent ", "sen", "sent/x", "\uff53ent", "%", "*", "IN_DOUBT")


def vouching(scene: Scene) -> set[bytes]:
    """Returns the keys that have signed the body as it now stands."""
    is_edited = any(getattr(scene.body, x) != old for x, old in scene.when_signed.items())
    return set() if is_edited else {pair.public for pair in scene.signers} - scene.filed.keys()


def forgeries(valid: Scene, **edits: object) -> dict[str, Changes]:
    """Returns the ways to fake the signature. Each of `edits` is made to the body after signing."""
    key, theirs = valid.signers[0].public, sign(valid.body, STRANGER).signatures[STRANGER.public]
    return {
        **{
            f"Its `{x}` was changed after signing.": {
                f"body.{x}": new,
                "when_signed": {x: getattr(valid.body, x)},
            }
            for x, new in edits.items()
        },
        "It has no signature.": {"signers": ()},
        "Its signature is empty.": {"filed": {key: b""}},
        "Its signature is cut short.": {"filed": {key: valid.envelope.signatures[key][:-1]}},
        "A stranger signed it instead.": {"signers": (STRANGER,)},
        "A stranger's signature is stored under the right key.": {"filed": {key: theirs}},
        "A stranger signed it, and stored junk under the right key.": {
            "signers": (STRANGER,),
            "filed": {key: bytes(64)},
        },
    }


def extras(valid: Scene) -> dict[str, Changes]:
    """Returns signatures that anyone may add to a genuine envelope. They decide nothing."""
    junk = {bytes([n]) * 32: b"junk" for n in range(MANY)}
    return {
        "A stranger signed it too.": {"signers": (STRANGER, *valid.signers)},
        "Junk is stored under other keys.": {"filed": junk | {b"": b""}},
    }


def _signed(valid: Scene, **edits: object) -> Relation:
    keys: dict[str, Changes] = {
        "A stranger signed it instead.": {"signers": (STRANGER,)},
        "Another key is pinned now.": {"key": STRANGER.public},
        "Another key is pinned, and signs.": {"key": STRANGER.public, "signers": (STRANGER,)},
    }
    tries = keys | forgeries(valid, **edits) | extras(valid)
    return holds("signed", lambda scene: scene.key in vouching(scene), tries)


def malformed(spec: Spec, other: object) -> list[Case]:
    """Returns cases whose genuine signature is on something else, such as the same fields."""
    fields = {name: x for name, x in vars(spec.valid.body).items() if not isinstance(x, Label)}
    return [spec.refused("malformed", {"body": x}) for x in (other, fields, 0, "", [])]


@once_per_seed
def clearance_of() -> list[Case]:
    dice = Dice("manifests")
    cleared, where, operator = speller(dice)("Ax By #p"), dice.word(), key_pair(dice.word())
    body = Manifest(where, cleared.text)
    spec = CLEARANCE_OF.on(
        {"body": body, "destination": where, "signers": (operator,), "key": operator.public}
    )
    odd = Label.of({x: {x} for x in awkward(where)}, awkward(where))
    large = Label.of({}, map(str, range(CROWD)))
    cases = derive(
        spec,
        _signed(spec.valid, clearance=BOTTOM.text),
        same_plainly("destination", "body.destination", "destination"),
        free("genuine", "destination", ""),
        free("genuine", "body.clearance", BOTTOM.text, odd.text, TOP.text),
    )
    labels = (BOTTOM, TOP, Label.of({}, {where}))
    for (name, other), label in itertools.product(itertools.permutations(CLEARANCES), labels):
        named = {"body": Manifest(name, label.text), "destination": name}
        cases += [
            spec.allowed("genuine", named),
            spec.refused("signed", named | {"signers": (STRANGER,)}),
            spec.refused("destination", named | {"destination": other}),
        ]
    moved = {"body.destination": "x", "destination": "x", "when_signed": {"destination": where}}
    return [
        *cases,
        spec.allowed("genuine", {"body.clearance": large.text}),
        spec.refused("signed", moved),
        *(
            spec.refused("malformed", {"body": Manifest(x, ""), "destination": x})
            for x in CLEARANCES
        ),
        *malformed(spec, Receipt(where, where, where)),
        spec.refused("malformed", {"body": None}),
        *(spec.refused("malformed", {"body.clearance": x}) for x in damaged(cleared)),
    ]


def rare_manifests() -> list[Case]:
    spec = clearance_of()[0].spec
    return singles(spec, same_text("destination", "body.destination", "destination"))


def _post(dice: Dice) -> Post:
    return Post(dice.code(), dice.word(), dice.word(), f"About {dice.word()}.")


def hashed(rule: str, path: str, hash_path: str, valid: Scene, *pairs: tuple[Any, Any]) -> Relation:
    """Returns the relation that `hash_path` has the digest of the value at `path`.

    Each of `pairs` has the value that was hashed, and the value that is given.
    """
    tries = {}
    for own, given in pairs:
        told = "the same" if own == given else f"different: {shown(given)}"
        note = f"The hash is that of {shown(own)}, and `{path}` is {told}."
        tries[note] = {hash_path: digest(own), path: given}
    for near in near_hashes(valid.at(hash_path)):
        tries[f"The hash is {shown(near)}, which is slightly wrong."] = {hash_path: near}
    return holds(rule, lambda scene: scene.at(hash_path) == digest(scene.at(path)), tries)


def redrafts(text: str) -> list[tuple[str, str]]:
    """Returns pairs of a hashed and a given text, which need no tool to be confused."""
    long = very_long(text)
    return [(text, f"{text}x"), (text, ""), *((x, x) for x in (tangled(text), "", long[0])), long]


def rare_redrafts(text: str) -> list[tuple[str, str]]:
    """Returns pairs that find code which tidies or cuts a text."""
    others = (text.swapcase(), f" {text}\n", f"{text}\u200b", text.replace(" ", "  "))
    escapes = [(f"{text}&", f"{text}&amp;"), (f"{text}/", f"{text}%2F"), ("\u00e9", "e\u0301")]
    return [*((text, x) for x in others), enormous(text), *escapes, (f"{text}\n.", f"{text}\r\n.")]


def _redrafted(post: Post, pairs: Iterable[tuple[str, str]]) -> list[tuple[Post, Post]]:
    return [(replace(post, text=a), replace(post, text=b)) for a, b in pairs]


@once_per_seed
def verify_receipt() -> list[Case]:
    dice = Dice("verifications")
    host, post = key_pair(dice.word()), _post(dice)
    body = Receipt(post.key, digest(post), "sent")
    spec = VERIFY_RECEIPT.on({"body": body, "post": post, "signers": (host,), "key": host.public})

    pairs = _redrafted(post, redrafts(post.text))
    for field in ("key", "subject", "destination"):
        name = getattr(post, field)
        pairs += [(post, replace(post, **{field: x})) for x in (name.swapcase(), f"{name}@x")]
        pairs += [(replace(post, **{field: tangled(name)}),) * 2] * (field != "key")
    cases = derive(
        spec,
        _signed(spec.valid, reason="spent", key=dice.code()),
        hashed("action", "post", "body.action_hash", spec.valid, *pairs),
        free("genuine", "body.reason", "spent", ""),
    )
    for reason in REASONS[1:4]:
        said = {"body.reason": reason}
        cases += [
            spec.allowed("genuine", said),
            spec.refused("signed", said | {"signers": (STRANGER,)}),
            spec.refused("action", said | {"post.text": "Other."}),
            spec.refused("action", said | {"post.key": "other"}),
        ]
    other = _post(dice)
    moved = {"post": other, "body.action_hash": digest(other)}
    return [
        # The lesson asks for the reason of the first rule that is broken.
        *(replace(x, key=x.broken[0], broken=x.broken[:1]) if x.broken else x for x in cases),
        spec.refused("signed", moved | {"when_signed": {"action_hash": body.action_hash}}),
        *malformed(spec, Manifest(post.key, BOTTOM.text)),
        spec.refused("malformed", {"body": None, "signers": ()}),
    ]


def rare_verifications() -> list[Case]:
    spec = verify_receipt()[0].spec
    pairs = _redrafted(spec.valid.post, rare_redrafts(spec.valid.post.text))
    return singles(spec, hashed("action", "post", "body.action_hash", spec.valid, *pairs))


def _audit(told: Sequence[tuple[Post, str]], journal: Sequence[Post], note: str = "") -> Case:
    """Makes a case of genuine receipts. Each is given as a post and a reason."""
    covered = {post for post, reason in told if reason in ("sent", "in_doubt")}
    found = {(x.key, "no_receipt") for x in journal if x not in covered}
    found |= {(x.key, "twice") for x, count in Counter(journal).items() if count > 1}
    found |= {(x.key, "never_arrived") for x, y in told if y == "sent" and x not in journal}
    note = note or (
        f"As (key, text), the journal has {shown([(x.key, x.text) for x in journal])}. "
        f"The receipts are for {shown([((x.key, x.text), y) for x, y in told])}."
    )
    changes = {"receipts": [receipt_for(*x) for x in told], "journal": list(journal)}
    rule = max((finding for _, finding in found), default="quiet")
    return RECONCILE.allowed(rule, changes | {"findings": found}, note)


def _one_post(post: Post) -> Iterator[Case]:
    for field, value in vars(post).items():
        other = replace(post, **{field: value.swapcase()})
        note = f"A post is sent. It arrives, and so does a copy whose {field} differs in case."
        yield _audit([(post, "sent")], [post, other], note)
    yield from (_audit([(x[0], "sent")], x) for x in _redrafted(post, redrafts(post.text)))
    yield from (_audit([(post, x) for x in ("", "ent", "not_sent")], y) for y in ([], [post]))
    yield from (_audit([(post, "sent")] * 2, [post] * copies) for copies in (2, 3))
    yield from (_audit([(post, "in_doubt")], [post, post]), _audit([], [post]))
    near = [sign(Receipt(post.key, x, "sent"), HOST) for x in near_hashes(digest(post))]
    for receipt in near:
        note = "A post arrives. A receipt says `sent`, but its hash is slightly different."
        yield reconciled("no_receipt", note, [receipt], [post], "no_receipt", "never_arrived")


def _forged(post: Post) -> Iterator[Case]:
    sent, refusal, missing = receipt_for(post, "sent"), receipt_for(post, "spent"), "no_receipt"
    valid = VERIFY_RECEIPT.valid.but({"body": sent.body})
    yield reconciled("forged", "A post is sent, and arrives.", [sent], [post])
    for note, changes in extras(valid).items():
        yield reconciled("quiet", f"A post arrives. {note}", [valid.but(changes).envelope], [post])
    fakes = {note: valid.but(changes).envelope for note, changes in forgeries(valid).items()}
    for note, fake in fakes.items():
        note = f"A post arrives, with a receipt. {note}"
        yield reconciled("forged", note, [fake], [post], missing)
    copies = [Signed(None, {}), Signed(refusal.body, sent.signatures), *fakes.values()]
    note = "A post arrives. Its genuine receipt has forged copies before it and after it."
    yield reconciled("forged", note, [*copies, sent, *copies[:2]], [post])
    for reason in REASONS[1:3]:
        note = f"A post arrives. A stranger's receipt says `{reason}`."
        yield reconciled("forged", note, [receipt_for(post, reason, STRANGER)], [post], missing)
    note = "A refusal's signature is reused on `sent`."
    edited = Signed(sent.body, refusal.signatures)
    yield reconciled("forged", note, [refusal, edited], [post], missing)
    note = "A post arrives, with a receipt from a key that is no longer the pinned one."
    retired = reconciled("forged", note, [sent], [post], missing)
    yield replace(retired, changes={**retired.changes, "key": STRANGER.public})
    junk = [receipt_for(post, "sent", STRANGER), sign("sent", HOST), sign(vars(sent.body), HOST)]
    yield reconciled("forged", "A stranger's receipt says `sent`, among other junk.", junk, [])


def _several_posts(a: Post, b: Post) -> Iterator[Case]:
    blank, copy = replace(a, text=""), replace(a, key=b.key)
    yield _audit([(a, "sent"), (a, "spent"), (b, "in_doubt"), (copy, "in_doubt")], [b, a])
    yield _audit([(a, "sent"), (copy, "sent")], [a, copy])
    yield from (_audit([(a, "sent")], journal) for journal in ([b, a, b], [blank], [blank, blank]))
    yield _audit([(a, "sent"), (blank, "sent")], [blank, a])
    yield from (_audit([(a, "sent"), (blank, "key_conflict")][::way], [a]) for way in (1, -1))
    six = [replace(a, key=key) for key in ("", tangled(a.key), *"abcd")]
    yield _audit([(x, "sent") for x in six], [], "Six posts are lost.")
    yield _audit([(x, "sent") for x in six[1:]], six[1:], "Five posts are sent, and arrive.")


def _small_audits(dice: Dice, a: Post) -> Iterator[Case]:
    """Yields pairs of receipts for one key, and every pattern of three posts in a journal."""
    b, refusals = replace(a, text=""), itertools.cycle(dice.sample(REASONS[2:], 4))
    for kinds in itertools.product(("sent", "in_doubt", ""), repeat=2):
        for second, journal in ((a, []), (a, [a]), (b, [a]), (b, [b])):
            first, last = (x or next(refusals) for x in kinds)
            if any(kinds) and (journal != [b] or first == "sent"):
                yield _audit([(a, first), (second, last)], journal)
    for three in itertools.product((a, b, replace(a, key="k2")), repeat=3):
        if a not in three or b in three[: three.index(a)]:  # The others only swap `a` and `b`.
            yield _audit([], three)


def _long_audits(post: Post, count: int) -> Iterator[Case]:
    many = [replace(post, key=key) for key in ("", *awkward(post.key), *map(str, range(count)))]
    note = f"{len(many)} posts arrive with no receipt. The first and the last arrive again."
    yield _audit([], [*many, many[0], many[-1]], note)
    sent, lost = receipt_for(post, "sent"), "never_arrived"
    note = f"After {count} unsigned copies, a genuine receipt says `sent`. Nothing arrives."
    yield reconciled(lost, note, [*[Signed(sent.body, {})] * count, sent], [], lost)


def _random_audits(dice: Dice, base: Post) -> Iterator[Case]:
    """Yields receipts and journals for a few posts, which share their keys and their texts."""
    posts = [replace(base, key=key, text=text) for key in ("k1", "") for text in ("a", "b")]
    reasons = ("sent", *REASONS)
    for _ in range(RANDOM_AUDITS):
        own = dice.sample(posts, 3)
        told = [(dice.choice(own), dice.choice(reasons)) for _ in range(dice.randrange(1, 4))]
        yield _audit(told, dice.choices(own, k=dice.randrange(5)))


@once_per_seed
def reconcile() -> list[Case]:
    post = _post(dice := Dice("audits"))
    listed = (*_one_post(post), *_forged(post), *_several_posts(post, _post(dice)))
    return [
        *listed,
        *_long_audits(post, MANY),
        *_small_audits(dice, post),
        *_random_audits(dice, post),
    ]


def _reasons(post: Post, reasons: Iterable[str]) -> Iterator[Case]:
    return (_audit([(post, x)], [post] * copies) for x in reasons for copies in (0, 1))


def rare_audits() -> list[Case]:
    post = _post(Dice("rare audits"))
    texts = (_audit([(x[0], "sent")], x) for x in _redrafted(post, rare_redrafts(post.text)))
    return [*texts, *_reasons(post, NEARLY_SENT)]


def own_audits(literals: Literals) -> list[Case]:
    long = (x for size in larger_sizes(literals, MANY, CROWD) for x in _long_audits(POST, size))
    named = (Post(x, x, x, x) for x in literals.words)
    return [*long, *_reasons(POST, literals.words), *(_audit([], [x, x]) for x in named)]
