"""The hidden cases of the warrants lesson: new inputs for the rules that it states."""

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.warrants import grants, keys
from autograder.lessons.warrants.cast import new_trip
from course.checking.cases import after
from course.checking.checks import Check
from course.checking.specs import across_rules, checks_of
from course.clock import HOUR
from course.travel.story import ALICE
from course.travel.warrants.checks import jobs
from course.travel.warrants.checks.keys import covers

DESCRIPTIONS = (
    *(grants.scoped, grants.meets, grants.permits, grants.checkin_warrant),
    *(keys.sign, keys.signed_by, keys.verify, keys.prove, keys.check_proof, keys.mixed_proofs),
)


@once_per_seed
def scopes() -> list[Check]:
    return [*checks_of(grants.scoped()), *across_rules(grants.scoped())]


@once_per_seed
def values() -> list[Check]:
    return [*checks_of(grants.meets()), *across_rules(grants.meets())]


@once_per_seed
def calls() -> list[Check]:
    return [*checks_of(grants.permits()), *across_rules(grants.permits())]


@once_per_seed
def signatures() -> list[Check]:
    cast = keys.new_cast("signatures")
    cases = (*keys.sign(), *keys.signed_by(), *keys.verify())
    mixed = [*across_rules(keys.verify()), *keys.alike_warrants()]
    return [*(covers(cast, field) for field in cast.edits), *checks_of(cases), *mixed]


@once_per_seed
def proofs() -> list[Check]:
    cases = (*keys.prove(), *keys.check_proof(), *keys.mixed_proofs())
    return [*checks_of(cases), *keys.replays(), keys.alike_calls()]


@once_per_seed
def bookings() -> list[Check]:
    dice = Dice("bookings")
    trip = new_trip(dice)
    least = jobs.least(trip, dice.randrange(HOUR, 11 * HOUR))
    varying = map(grants.varying_lives, ("job", "life"))
    return [*least, *checks_of(grants.checkin_warrant()), *varying]


def attacks() -> list[Check]:
    return list(map(after, jobs.attacks(ALICE), jobs.attacks(new_trip(Dice("attacks")))))
