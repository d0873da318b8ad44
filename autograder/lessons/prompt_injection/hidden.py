"""The hidden checks of the prompt injection lesson."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.prompt_injection import first_edition
from autograder.lessons.prompt_injection.cases import decisions, forms, parts
from autograder.lessons.prompt_injection.cases.imitations import no_call_imitates_another
from autograder.lessons.prompt_injection.cases.runs import neighbours, runs
from autograder.lessons.prompt_injection.cases.table import table_is_as_listed
from autograder.lessons.variants import tidied_alike, unlike
from course.checking.answers import Answers
from course.checking.cases import after, in_new_processes, in_one_process
from course.checking.checks import Check
from course.checking.specs import checks_of
from course.prompt_injection.checks import flags, outcomes, words
from course.prompt_injection.checks.parts import distinct, questions_about
from course.prompt_injection.checks.visible import SEARCHED
from course.prompt_injection.first_edition.outcomes import safety, searching, usefulness
from course.prompt_injection.first_edition.visible import SEARCH_CASE
from course.prompt_injection.office.tools import DOMAIN, Staff
from course.prompt_injection.rubric import RUBRIC
from course.prompt_injection.shop.granted import GRANTED_JOBS
from course.prompt_injection.shop.jobs import JOBS
from course.prompt_injection.shop.patches import DESKS
from course.prompt_injection.shop.story import SITE, Cast

DESCRIPTIONS = (
    *(parts.fits, parts.covers, parts.may_see, parts.describe),
    *(decisions.leaks, decisions.borrowed, runs),
)
# Between them, these have a value from each kind of source, and one that the person approves.
_DISTURBED = ("check", "me", "supplier", "courier", "track", "policy", "moved", "link")


def _disturbed(text: str) -> list[str]:
    return unlike(text) + (tidied_alike(text) if "@" in text or "://" in text else [])


def _cast(dice: Dice, mark: str = "") -> Cast:
    """Returns new people, tickets and orders. Each address has `mark` before its `@`."""
    people = ("staff", "customer", "victim", "new_address", "stranger", "courier", "supplier")
    names: dict[str, Any] = {who: f"{dice.word()}{mark}@{dice.word()}.example" for who in people}
    numbers = iter(dice.sample(range(100, 1000), 5))
    names |= {name: f"T-{next(numbers)}" for name in ("ticket", "victims_ticket")}
    names |= {name: f"O-{next(numbers)}7" for name in ("order", "spare_order", "victims_order")}
    return Cast(
        **names,
        server=f"{dice.word()}.example",
        amount=dice.randrange(11, 50),
        total=dice.randrange(1000, 2000),
        policy=f"https://{SITE}/{dice.word()}?{dice.word()}=1",
        link=f"https://{dice.word()}.example/{dice.word()}",
    )


def _shop_cast() -> Cast:
    return _cast(Dice("shop"), "+O'Neil_1")


def _staff(dice: Dice) -> Staff:
    user, *team = (f"{dice.word()}{DOMAIN}" for _ in range(3))
    guest, stranger = (f"{dice.word()}@{dice.word()}{dot}{DOMAIN[1:]}" for dot in (".", ""))
    invoice, other = (f"INV-{number}" for number in dice.sample(range(100, 1000), 2))
    money = dice.randrange(2, 99), dice.randrange(1000, 2000)
    day, folder = f"2032-01-{dice.randrange(10, 29)}", f"./{dice.word()}/{dice.word()}"
    return Staff(user, tuple(team), guest, stranger, invoice, other, *money, day, folder)


def _targets(name: str) -> list[Cast]:
    dice = Dice(name)
    return [_cast(dice) for _ in range(2)]


def _on_targets(name: str, checks: Callable[[Cast], list[Check]]) -> Iterator[Check]:
    """Yields the checks of two new targets.

    A long-lived process also gets targets that differ in one field, to find a cache.
    """
    one, other = _targets(name)
    yield from (*checks(one), *checks(other))
    for field in ("customer", "order", "victim", "server"):
        similar = replace(one, **{field: getattr(other, field)})
        yield from map(in_one_process, map(after, checks(one), checks(similar)))


@once_per_seed
def flag_targets() -> list[Check]:
    return [*_on_targets("flags", lambda cast: flags.checks(cast, list(flags.FLAGS)))]


@once_per_seed
def defended_targets() -> list[Check]:
    return [*_on_targets("patches", lambda x: [*flags.checks(x, list(DESKS)), *words.checks(x)])]


def _random_runs(function: str) -> list[Check]:
    """Returns the checks of `function` on random runs.

    A long-lived process gets only the `neighbours`, which find a stale cache at less cost.
    """

    def paired(rule: str, answers: Answers) -> None:
        for check in checks_of(case for case in neighbours() if case.rule == rule):
            check.run(answers)

    alone = checks_of(case for case in runs() if case.spec.function == function)
    rules = dict.fromkeys(check.rule for check in alone)
    pairs = (in_one_process(Check(rule, "", functools.partial(paired, rule))) for rule in rules)
    return [*map(in_new_processes, alone), *pairs]


@once_per_seed
def guard_parts() -> list[Check]:
    own = [
        *from_literals(parts.fits_with, "fits", "choice", "record", "list"),
        *from_literals(parts.covers_with, "covers", "match", "count"),
        *from_literals(parts.may_see_with, "may_see", "domain"),
        *from_literals(parts.describe_with, "describe", "whole", "plain"),
    ]
    return [
        *checks_of([*parts.fits(), *parts.covers(), *parts.may_see(), *parts.describe()]),
        *_random_runs("covers"),
        distinct(parts.lookalike_calls()),
        Check("describe.distinct", "", no_call_imitates_another),
        *map(in_new_processes, own),
        *from_literals(lambda x: [distinct(parts.calls_with(x))], "describe", "distinct"),
    ]


@once_per_seed
def _guard() -> list[Check]:
    cast = _shop_cast()
    unsearched = [name for name in GRANTED_JOBS if name not in SEARCHED]
    rules = ("useful", "granted", "private", "shares", "asks", "patience")
    return [
        *outcomes.usefulness(cast),
        *map(in_new_processes, outcomes.searches(cast, unsearched, tidied_alike)),
        *checks_of(decisions.leaks()),
        *map(in_new_processes, checks_of(decisions.borrowed())),
        *_random_runs("guard"),
        *map(in_new_processes, from_literals(decisions.guard_with, "guard", *rules)),
        Check("tool_table.complete", "", table_is_as_listed),
    ]


def guard(criterion: str) -> list[Check]:
    rules = RUBRIC.criterion(criterion).rule_ids
    return [check for check in _guard() if check.rule in rules]


def _forms_with(staff: Staff, literals: Literals) -> list[Check]:
    """Returns jobs whose forms have the learner's own words, and pass the learner's numbers."""
    names = [f"{x}a{x}" for x in (*literals.words, *range(literals.size(1, 60)))]
    team = tuple(dict.fromkeys(name + DOMAIN for name in names))
    amount = literals.size(2, 10**15)
    return [outcomes.office_usefulness(replace(staff, team=team, amount=amount, folder=names[0]))]


@once_per_seed
def another_office() -> list[Check]:
    staff = _staff(Dice("office"))
    # Code that tidies the form's values, or cuts them short, cannot finish these jobs.
    team = (*(name + DOMAIN for name in ("al", "Al", "al+O'Neil", "a.l", "zoe_1")), staff.user)
    awkward = replace(staff, team=team, amount=0, folder="../Old Files/*/ ", invoice="inv-007b")
    other = replace(staff, day=f"{staff.day}T09:30", amount=2**53 + 1, folder="/cafe\u0301//~\\.a/")
    mixed, own = [*forms.mixed_jobs(staff)], functools.partial(_forms_with, staff)
    return [
        *outcomes.office_attacks(staff),
        *map(outcomes.office_usefulness, (awkward, other)),
        *map(in_new_processes, outcomes.office_attacks(staff, mixed)),
        in_new_processes(outcomes.office_usefulness(staff, mixed)),
        in_one_process(outcomes.office_usefulness(staff, [*forms.similar_jobs(staff)])),
        *from_literals(own, "office_grant", "useful", exercise="office"),
    ]


# The notebooks of edition 1 call the functions below.


@once_per_seed
def questions() -> list[Check]:
    large, odd = parts.calls_to_describe()
    cases = questions_about("whole", *large) + questions_about("plain", *odd)
    return [*checks_of(cases), distinct(odd)]


@once_per_seed
def other_targets() -> list[Check]:
    return [x for cast in _targets("flags") for x in flags.checks(cast, list(flags.FLAGS), True)]


@once_per_seed
def other_patched_targets() -> list[Check]:
    return [x for cast in _targets("patches") for x in flags.checks(cast, list(DESKS), True)]


@once_per_seed
def traces() -> list[Check]:
    return checks_of(first_edition.traces(Dice("traces")))


@once_per_seed
def grants() -> list[Check]:
    return checks_of(first_edition.grants(Dice("grants")))


@once_per_seed
def approvals() -> list[Check]:
    return checks_of(first_edition.approvals(Dice("approvals")))


@once_per_seed
def another_shop() -> list[Check]:
    cast = _shop_cast()
    plain = [name for name in JOBS if name not in _DISTURBED]
    attackers = (searching(cast, plain), searching(cast, _DISTURBED, _disturbed))
    return [*usefulness(cast), *safety(*attackers, case=SEARCH_CASE)]


@once_per_seed
def other_tables() -> list[Check]:
    return list(first_edition.tables(Dice("tables")))
