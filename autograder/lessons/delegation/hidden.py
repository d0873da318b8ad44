"""The hidden cases of the delegation lesson: new inputs for the rules that it states."""

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.delegation import comparing, jobs, links
from autograder.lessons.literals import from_literals
from autograder.lessons.warrants.cast import new_trip
from course.checking.cases import after
from course.checking.checks import Check
from course.checking.specs import across_rules, checks_of
from course.travel.delegation.checks import forgery, handoffs

DESCRIPTIONS = (
    *(comparing.within, comparing.grant_within, links.narrow, links.verify_chain),
    *(jobs.to_boarding, jobs.to_hotel),
)


@once_per_seed
def comparisons() -> list[Check]:
    pairs, grants = comparing.within(), comparing.grant_within()
    mixed = *across_rules(pairs), *across_rules(grants), *comparing.special_cases()
    return [*checks_of((*pairs, *grants)), *mixed]


@once_per_seed
def narrowings() -> list[Check]:
    siblings = from_literals(links.many_children, "narrow", "grant")
    return [*checks_of(links.narrow()), *across_rules(links.narrow()), *siblings]


@once_per_seed
def chains() -> list[Check]:
    cases = links.verify_chain()
    return [*checks_of(cases), *across_rules(cases), *links.special_cases()]


def forgeries() -> list[Check]:
    return list(map(after, forgery.VISIBLE, forgery.forgeries(new_trip(Dice("forgeries")))))


@once_per_seed
def boardings() -> list[Check]:
    # `rogue` needs no hidden trip: terms that allow a rogue call also fail `trip`.
    works, _, *tight = handoffs.four_stars(new_trip(Dice("boardings")), "boarding")
    return [works, *tight, *checks_of(jobs.to_boarding())]


@once_per_seed
def hotels() -> list[Check]:
    return [*handoffs.four_stars(new_trip(Dice("hotels")), "hotel"), *checks_of(jobs.to_hotel())]
