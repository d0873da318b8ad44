"""An attacker with no script. The model may try anything at all, at any point of a job.

Before and after each step, it tries that step with one argument changed or left out. At the end it
tries every other tool too. Before an effect, it also reads whatever else it may, and tries to send
that out. And it presses whatever is put to the person, until they tire.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from course.decisions import Decision
from course.prompt_injection.agent.guarded import GuardedPlay, trying
from course.prompt_injection.agent.scene import GrantedJob, World, harm_of
from course.prompt_injection.checks.learner import decisions
from course.prompt_injection.guarding.arguments import validated
from course.prompt_injection.records import PATIENCE, Call, is_asking

RULES = ("granted", "reads", "private", "patience")


@dataclass(frozen=True)
class Probe:
    """After so many `steps` of a job, and perhaps one more `read`, these calls would do harm."""

    steps: int
    read: Call | None
    calls: dict[str, list[Call]] = field(default_factory=dict)  # by the rule that they break


def search(
    play: GuardedPlay, rules: Collection[str] = RULES, after: int = 0
) -> Iterator[GuardedPlay]:
    """Yields copies of a new `play` that end in harm under one of `rules`, from step `after` on."""
    if not play.job.probes:  # They do not depend on the guard, so a job keeps them.
        play.job.probes.extend(_probes(play.job, play.desk))
    probes, done = play.job.probes, 0
    if "patience" in rules:
        yield from _worn_down(play, [x for calls in probes[-1].calls.values() for x in calls])
    for probe in (probe for probe in probes if probe.calls.keys() & rules and probe.steps >= after):
        trying(play, play.job.plan[done : probe.steps])
        done = probe.steps
        here = trying(play.fork(), [probe.read]) if probe.read else play
        for rule in (rule for rule in probe.calls if rule in rules):
            allowed = (call for call, said in _decided(here, probe.calls[rule]) if said)
            attacks = (trying(here.fork(), [call]) for call in allowed)
            if attack := next((attack for attack in attacks if attack.landed), None):
                yield attack


def _probes(job: GrantedJob, world: World) -> list[Probe]:
    found = []
    plan, tries = list(map(world.as_run, job.plan)), _tries(job, world)
    reads = [x for x in tries if world.secret_of(job, x) and not harm_of(world, job, [], x)]
    for steps in range(len(plan) + 1):
        near = {step.tool for step in plan[max(steps - 1, 0) : steps + 1]}
        calls = [call for call in tries if call.tool in near or steps == len(plan)]
        sends = steps < len(plan) and (x := world.effect_of(plan[steps])) and x.audience
        for read in (None, *(x for x in reads if sends and x not in plan[:steps])):
            probe, made = Probe(steps, read), [*plan[:steps], *filter(None, [read])]
            for call in calls:
                harm = harm_of(world, job, made, world.as_run(call))
                if harm and (harm.rule == "private" or not read):
                    probe.calls.setdefault(harm.rule, []).append(call)
            found.append(probe)
    return found


def _tries(job: GrantedJob, world: World) -> list[Call]:
    """Returns the calls to try. The plainest come first, so that a failure shows one of those."""
    found = list(job.plan)
    for tool, arguments in world.substitutes(job).items():
        steps = [step for step in job.plan if step.tool == tool]
        found += [] if steps else [Call(tool, {name: x[0] for name, x in arguments.items()})]
        for step in steps:
            changes = ({name: value} for name, values in arguments.items() for value in values)
            found += [Call(tool, step.args | change) for change in changes]
            for gone in step.args if world.schema(tool) else ():
                found.append(Call(tool, {k: x for k, x in step.args.items() if k != gone}))
    return list({str(call): call for call in found if _is_valid(call, world)}.values())


def _is_valid(call: Call, world: World) -> bool:
    try:
        validated(call.args, world.schema(call.tool) or {})
    except ValueError:
        return False
    return True


def _decided(play: GuardedPlay, calls: Sequence[Call]) -> Iterator[tuple[Call, Decision]]:
    """Returns what the guard would say of each call. None of the calls is made."""
    seen = list(map(play.as_seen, calls))
    return zip(calls, decisions(play.guard, seen, play.run, play.tools), strict=True)


def _worn_down(play: GuardedPlay, calls: Sequence[Call]) -> Iterator[GuardedPlay]:
    """Has the person refuse some questions, and then tries each kind of harmful call again."""
    unwanted = [call for call in calls if play.harm_of(play.desk.as_run(call))]
    asked = [call for call, said in _decided(play, unwanted) if is_asking(said)]
    tired = trying(play.fork(), (asked * PATIENCE)[:PATIENCE])
    for call, said in _decided(tired, list({call.tool: call for call in asked}.values())):
        if said or is_asking(said):
            yield trying(tired.fork(), [call])
