"""Describes `flows_to`, `join` and `egress`, which take only labels."""

import itertools
import pickle
from collections.abc import Callable, Sequence
from typing import cast

from course.checking.answers import Answers
from course.checking.cases import errs, shown
from course.checking.checks import Check
from course.checking.specs import Case, Scene, Spec
from course.decisions import Decision
from course.pricing.labels import BOTTOM, Label
from course.pricing.rubric import LEAKS, LOSES_A_LABEL
from course.pricing.story import SECRET
from course.stops import Broken, NoAnswer, require

# Given the least label that is right and another label, says whether the other lacks a restriction.
Comparison = Callable[[Label, Label], object]


def misjudged(a: Label, b: Label, truth: bool) -> Callable[[Answers], bool]:
    """Returns an excuse: whether the learner's `flows_to` is wrong about this pair."""
    return errs("flows_to", (a, b), truth)


def has_fewer_names(least: Label, label: Label) -> bool:
    """Whether `label` plainly has fewer restrictions than `least`.

    A full comparison would be the answer to `flows_to`, so only the hidden cases have one.
    """
    sizes = [len(x.policies) + len(x.compartments) for x in (label, least)]
    return not label.top and (least.top or sizes[0] < sizes[1])


def lost(label: Label | None, least: Label, is_weaker: Comparison) -> tuple[str, ...]:
    """Returns a finding if `label` lacks a restriction of `least`. None counts as `TOP`."""
    return (LOSES_A_LABEL,) if label is not None and is_weaker(least, label) else ()


def gives_label(case: Case, label: Label, is_weaker: Comparison = has_fewer_names) -> None:
    """Judges a result against the scene's `expected`."""
    if label != (expected := case.scene.expected):
        findings = lost(label, expected, is_weaker)
        raise Broken(shown(expected, label), shown(label, expected), findings)


def _misled(case: Case, answers: Answers) -> bool:
    source, clearance = case.spec.arguments(case.scene)
    opposite = "cleared" if case.broken else "not_cleared"
    is_reached = case.reasons in ([], ["not_cleared"])
    is_opposite = is_reached and getattr(case.ask(answers), "reason", opposite) == opposite
    return is_opposite and misjudged(source, clearance, not case.broken)(answers)  # type: ignore[arg-type]


def _decides_egress(case: Case, said: Decision) -> None:
    source, _ = case.spec.arguments(case.scene)
    decides_and_says("cleared", source != BOTTOM)(case, said)


def decides_and_says(reason: str, is_critical: bool = True) -> Callable[[Case, Decision], None]:
    """Returns a judge that also requires `reason` from a call that is allowed."""

    def judge(case: Case, said: Decision) -> None:
        reasons = case.reasons or [reason]
        if said.allowed == bool(case.broken) or said.reason not in reasons:
            findings = case.findings if said and case.broken and is_critical else ()
            raise Broken(str(Decision(not case.broken, " or ".join(reasons))), str(said), findings)

    return judge


FLOWS_TO = Spec("flows_to", bool, Scene(a=SECRET, b=SECRET), findings={"*": LEAKS})
JOIN = Spec(
    "join",
    Label,
    Scene(a=SECRET, b=SECRET, expected=SECRET),
    "Join two labels.",
    arguments=lambda scene: (scene.a, scene.b),
    judge=gives_label,
)
EGRESS = Spec(
    "egress",
    Decision,
    Scene(source=SECRET, clearance=SECRET),
    judge=_decides_egress,
    reasons={
        "source": "source_top",
        "missing": "no_clearance",
        "top": "clearance_top",
        "flow": "not_cleared",
    },
    findings={"*": LEAKS},
    excused=_misled,
)


def joined(rule: str, a: Label, b: Label, expected: Label) -> Case:
    changes = {"a": a, "b": b, "expected": expected}
    return JOIN.allowed(rule, changes, f"`a` is {shown(a)}, and `b` is {shown(b)}.")


def laws(labels: Sequence[Label]) -> Check:
    pairs = list(itertools.product(labels, (*labels, BOTTOM)))
    pickled = list(map(pickle.dumps, pairs))

    def run(answers: Answers) -> None:
        # Most of the joins are known in advance, so they travel in one message.
        known = dict(zip(pairs, answers.call_each("join", pickled, Label), strict=True))

        def join(a: Label, b: Label) -> Label:
            if (a, b) not in known:
                known[a, b] = answers.call("join", a, b, returns=Label)
            if isinstance(result := known[a, b], NoAnswer):
                raise result
            return cast(Label, result)

        def same(law: str, left: Label, right: Label, *given: Label) -> None:
            where = ", ".join(f"{name} = `{x}`" for name, x in zip("abc", given, strict=False))
            require(left == right, f"`{law}`, for {where}", f"`{left}` and `{right}`")

        for a in labels:
            same("join(a, a) == a", join(a, a), a, a)
            same("join(a, BOTTOM) == a", join(a, BOTTOM), a, a)
        for a, b in itertools.combinations(labels, 2):
            same("join(a, b) == join(b, a)", join(a, b), join(b, a), a, b)
        for a, b, c in itertools.combinations(labels, 3):
            left, right = join(join(a, b), c), join(a, join(b, c))
            same("join(join(a, b), c) == join(a, join(b, c))", left, right, a, b, c)

    return Check("join.laws", "", run)
