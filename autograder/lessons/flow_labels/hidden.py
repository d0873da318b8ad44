"""The hidden cases of the flow labels lesson: new inputs for the rules that it states."""

from collections.abc import Callable

from autograder.catalog.seed import once_per_seed
from autograder.lessons.flow_labels import disclosure, labels, signed, tracking
from autograder.lessons.flow_labels.disclosure import posts
from autograder.lessons.flow_labels.tailored import distinct, if_text_is_handled
from autograder.lessons.flow_labels.tracking import escapes, messages, other_terms, reads
from autograder.lessons.literals import Maker, from_literals
from course.checking.checks import Check
from course.checking.specs import Case, checks_of
from course.pricing.checks.lattice import EGRESS, FLOWS_TO

__all__ = ["escapes", "messages", "other_terms", "posts", "reads"]

DESCRIPTIONS = (
    *(labels.flows_to, labels.join, labels.egress, tracking.label_of),
    *(signed.clearance_of, signed.verify_receipt, signed.reconcile),
    *(disclosure.check_grant, disclosure.publish),
)


def _checks(
    usual: Callable[[], list[Case]],
    rare: Callable[[], list[Case]],
    **own: Maker,
) -> Callable[[], list[Check]]:
    """Returns the function that a test cell calls for one answer's checks.

    `rare` has unusual spellings. `own` makes a rule's cases from the learner's literals.
    """

    def checks() -> list[Check]:
        made = (x for key in own for x in from_literals(own[key], usual()[0].spec.function, key))
        return [*checks_of(distinct(usual())), *map(if_text_is_handled, checks_of(rare())), *made]

    return once_per_seed(checks)


comparisons = _checks(labels.flows_to, lambda: labels.rare_names(FLOWS_TO), owners=labels.own_flows)
joins = _checks(labels.join, labels.rare_joins, owners=labels.own_joins)
manifests = _checks(signed.clearance_of, signed.rare_manifests)
exits = _checks(labels.egress, lambda: labels.rare_names(EGRESS))
lookups = _checks(tracking.label_of, tracking.rare_lookups, joined=tracking.own_lookups)
grants = _checks(disclosure.check_grant, disclosure.rare_grants, authority=disclosure.own_grants)
verifications = _checks(signed.verify_receipt, signed.rare_verifications)
audits = _checks(signed.reconcile, signed.rare_audits, no_receipt=signed.own_audits)
