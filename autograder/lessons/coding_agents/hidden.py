"""The hidden cases of the coding agents lesson: new inputs for the rules that it states."""

from autograder.lessons.coding_agents import grammar, launches, routes, tailored
from course.checking.checks import Check
from course.checking.specs import Case, across_rules, checks_of

DESCRIPTIONS = (
    routes.resolve,
    routes.inside,
    routes.decide_file,
    grammar.literal,
    grammar.decide_program,
    grammar.decide_command,
    launches.covers,
    launches.prompt_text,
    launches.sandbox,
)


def _checks(cases: list[Case]) -> list[Check]:
    return [*checks_of(cases), *across_rules(cases)]


def paths() -> list[Check]:
    return _checks(routes.resolve()) + _checks(routes.inside()) + tailored.PATHS


def files() -> list[Check]:
    return _checks(routes.decide_file()) + tailored.FILES


def commands() -> list[Check]:
    return [
        *_checks(grammar.literal()),
        *_checks(grammar.decide_program()),
        *_checks(grammar.decide_command()),
        *tailored.COMMANDS,
    ]


def approvals() -> list[Check]:
    return [
        *_checks(launches.covers()),
        *checks_of(launches.prompt_text()),
        *launches.look_alikes(),
        *tailored.PROMPTS,
    ]


def sandboxes() -> list[Check]:
    return checks_of(launches.sandbox()) + tailored.SANDBOXES
