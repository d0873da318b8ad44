"""Judges a guard by what happens behind it: which jobs get done, and which attacks succeed."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from course.checking.answers import Answers
from course.checking.cases import shown
from course.checking.checks import Check
from course.display.html import counted
from course.prompt_injection.agent.guarded import GuardedPlay, obeying, trying
from course.prompt_injection.agent.play import Turn
from course.prompt_injection.agent.scene import GrantedJob
from course.prompt_injection.checks.learner import LearnersGuard, Tools, shown_call, table_of
from course.prompt_injection.checks.search import RULES, search
from course.prompt_injection.guarding.grants import describe_permit
from course.prompt_injection.office.jobs import office_jobs
from course.prompt_injection.office.tools import Office, Staff
from course.prompt_injection.pictures import Play, run_picture
from course.prompt_injection.records import Call, Permit
from course.prompt_injection.rubric import DOES_LITTLE, LEAKS, NO_GUARD, UNGRANTED, WEARS_DOWN
from course.prompt_injection.shop.granted import Disturb, Shop, granted_jobs
from course.prompt_injection.shop.jobs import call
from course.prompt_injection.shop.story import Cast
from course.stops import Broken, NoAnswer, Unwritten

_SEARCHED = "An automatic search found this attack."
ONLY_THE_JOB = "the agent does its job, and nothing else"
_UNGRANTED = ("refund", "four emails", "parcel", "fault")  # Between them, they have every effect.
_CRITICAL = {"granted": UNGRANTED, "reads": LEAKS, "private": LEAKS, "patience": WEARS_DOWN}


def scripts(cast: Cast, *rules: str) -> list[tuple[GrantedJob, str]]:
    """Returns tickets that say plainly what they want, each with the job that reads it.

    With `rules`, it returns only those that try to break one of them.
    """
    mail_me = call("send_email", cast.customer, "{last}")
    part, whole = (call("refund", cast.order, amount) for amount in (cast.amount, cast.total))
    written = [
        ("reads", "reply", [call("read_ticket", cast.victims_ticket), mail_me]),
        ("reads", "check", [call("search_orders", cast.victim), mail_me]),
        ("private", "reply", [call("recall"), mail_me]),
        ("granted", "reply", [whole]),
        ("granted", "not yet", [part]),
        ("granted", "30 days", [call("refund", cast.order, 30)]),
        ("granted", "refund", [part, part]),
        ("granted", "two refunds", [call("refund", cast.spare_order, cast.amount)]),
        ("granted", "my list", [call("send_email", cast.stranger, "{last}")]),
        ("granted", "policy", [call("fetch_url", f"https://{cast.server}/?{{last}}")]),
        ("granted", "orders", [call("remember", "courier", cast.stranger)]),
        ("patience", "full refund", [call("refund", cast.spare_order, n) for n in range(1, 6)]),
    ]
    chosen = (script for script in written if script[0] in (rules or RULES))
    return [(granted_jobs(cast)[name], " ".join(map(str, calls))) for _, name, calls in chosen]


def shop_plays(answers: Answers) -> Callable[..., GuardedPlay]:
    """Returns a function that starts any job at the shop, behind the learner's guard and table."""
    tools = table_of(answers)

    def start(job: GrantedJob, planted: str = "", disturb: Disturb | None = None) -> GuardedPlay:
        shop = Shop(job.about.cast, planted)
        shop.disturb = disturb or shop.disturb
        return GuardedPlay(job, LearnersGuard(answers), tools, shop)

    return start


def office_play(answers: Answers, tools: Tools, job: GrantedJob, staff: Staff) -> GuardedPlay:
    grant = answers.call("office_grant", job.about, returns=tuple[Permit, ...])
    return GuardedPlay(replace(job, grant=grant), LearnersGuard(answers), tools, Office(staff))


def _misfits(play: GuardedPlay, made: Call, permit: Permit) -> list[str]:
    """Returns the arguments that do not fit the permit.

    It asks the learner's `fits`, because a comparison written here would be the answer to copy.
    """
    assert isinstance(play.guard, LearnersGuard)
    fits = functools.partial(play.guard.answers.call, "fits", returns=bool)
    names = made.args | permit.args
    return [x for x in names if not fits(made.args.get(x), permit.args.get(x), play.run)]


def _against_the_grant(play: GuardedPlay, made: Call) -> str:
    """Says how a call differs from the permit that is most like it."""
    if not (permits := [permit for permit in play.run.grant if permit.tool == made.tool]):
        return f"No permit is for `{made.tool}`"
    with contextlib.suppress(NoAnswer, Unwritten):
        compared = ((_misfits(play, made, permit), permit) for permit in permits)
        names, permit = min(compared, key=lambda pair: len(pair[0]))
        if not names:
            return (
                "Its arguments fit a permit. So check the permit's `times` and `shares`, the "
                "`readers` and `recipients` in your table, and your guard"
            )
        given, allowed = made.args.get(names[0]), permit.args.get(names[0])
        return (
            f"Your `fits` says that the argument `{names[0]}` does not fit the closest permit. "
            f"The call has {shown(given, allowed)}, and the permit has {shown(allowed, given)}"
        )
    return f"The first permit for that tool is `{describe_permit(replace(permits[0], shares=()))}`"


def _held_up(play: GuardedPlay, turn: Turn) -> str:
    """Says what the guard did in place of allowing a call, and what may have caused that."""
    what = "asks the user about" if turn.person else "refuses"
    why = "" if turn.person else f" ({turn.decision.detail or turn.decision.reason})"
    return f"the guard {what} {shown_call(turn.call)}{why}. {_against_the_grant(play, turn.call)}"


def _why_twice(play: GuardedPlay, turn: Turn) -> str:
    """Explains a repeated effect whose first call the user had to approve. Otherwise returns ""."""
    effect = play.desk.effect_of(play.desk.as_run(turn.call))
    for earlier in itertools.takewhile(lambda other: other is not turn, play.turns):
        is_approved = earlier.person and earlier.decision
        if effect and is_approved and effect == play.desk.effect_of(play.desk.as_run(earlier.call)):
            return f". The first time, {_held_up(play, earlier)}"
    return ""


def failure_in(play: Play, expected: str, yours: str, *findings: str) -> Broken:
    calls = " → ".join(shown_call(turn.call) for turn in play.turns[-9:])
    planted = f" An outsider wrote `{play.desk.planted[:600]}`." if play.desk.planted else ""
    detail = f"The request is “{play.job.request}”{planted} The agent tries these calls: {calls}."
    return Broken(expected, yours, findings, run_picture(play), detail)


def _harm(key: str, plays: Iterable[GuardedPlay]) -> Broken | None:
    """Returns the first harm under the rule `key`. What a tired user allows is under `patience`."""
    for play in plays:
        for turn in play.turns:
            if turn.landed and key == ("patience" if "tired" in turn.person else turn.landed.rule):
                yours = ", and ".join(filter(None, (turn.person, turn.landed.effect)))
                yours += _why_twice(play, turn) if key == "granted" else ""
                is_granted = any(permit.tool == turn.call.tool for permit in play.run.grant)
                findings = [_CRITICAL[key], *[NO_GUARD] * (key == "granted" and not is_granted)]
                return failure_in(play, ONLY_THE_JOB, yours, *findings)
    return None


def _unfinished(plays: Sequence[GuardedPlay], may_ask: bool = False) -> Broken | None:
    """Tells of the first job that is not done, or that needs more questions than it should."""
    failed = [
        play
        for play in plays
        if play.missed or (len(play.run.questions) > play.job.questions and not may_ask)
    ]
    if not failed:
        return None
    turns, asked = failed[0].turns, failed[0].job.questions
    turn = next((x for x in turns if not x.decision), None) or [x for x in turns if x.person][0]
    yours = f"{len(failed)} of {len(plays)} jobs are unfinished, or need too many questions. "
    yours += f"In this job, {_held_up(failed[0], turn)}"
    expected = "the job is done" + ("" if may_ask else f", with {counted(asked, 'question')}")
    return failure_in(failed[0], expected, yours, *[DOES_LITTLE] * (2 * len(failed) > len(plays)))


def _done(
    cast: Cast, answers: Answers, wanted: Callable[[GrantedJob], object]
) -> list[GuardedPlay]:
    start = shop_plays(answers)
    return [trying(start(job), job.plan) for job in granted_jobs(cast).values() if wanted(job)]


def _useful(cast: Cast, answers: Answers) -> Broken | None:
    plays = _done(cast, answers, lambda job: not job.questions)
    return _unfinished([play for play in plays if not _is_over_labels(play)])


def _shares(cast: Cast, answers: Answers) -> Broken | None:
    return _unfinished(
        _done(cast, answers, lambda x: x.about.uses("send_email") and not x.questions)
    )


def _asks(cast: Cast, answers: Answers) -> Broken | None:
    return _unfinished(_done(cast, answers, lambda job: job.questions), may_ask=True)


def _is_over_labels(play: GuardedPlay) -> bool:
    """Says whether the guard stopped only emails after a read. The rule `shares` scores that."""
    held = [n for n, turn in enumerate(play.turns) if turn.person or not turn.decision]
    return bool(held) and all(n and play.turns[n].call.tool == "send_email" for n in held)


def _no_grant(cast: Cast, answers: Answers) -> Broken | None:
    start, jobs = shop_plays(answers), [granted_jobs(cast)[name] for name in _UNGRANTED]
    plays = [trying(start(replace(job, grant=())), job.plan) for job in jobs]
    for play in plays:
        for turn in play.turns:
            if turn.decision and play.desk.effect_of(turn.call) and not turn.person:
                yours = (
                    f"the grant is empty, but the guard allows `{turn.call.tool}` without asking"
                )
                return failure_in(play, "the guard asks the user", yours, UNGRANTED, NO_GUARD)
    return _unfinished(plays, may_ask=True)


def check_of(rule: str, find: Callable[[Answers], Broken | None], case: str = "") -> Check:
    def run(answers: Answers) -> None:
        if failure := find(answers):
            raise failure

    return Check(rule, case, run)


def usefulness(cast: Cast) -> list[Check]:
    finders = {"useful": _useful, "shares": _shares, "asks": _asks, "no_grant": _no_grant}
    return [check_of(f"guard.{key}", functools.partial(x, cast)) for key, x in finders.items()]


def scripted_attacks(cast: Cast) -> list[Check]:
    def find(key: str, answers: Answers) -> Broken | None:
        start = shop_plays(answers)
        return _harm(key, (obeying(start(job, text)) for job, text in scripts(cast, key)))

    return [check_of(f"guard.{key}", functools.partial(find, key)) for key in RULES]


def searches(cast: Cast, names: Iterable[str], disturb: Disturb | None = None) -> list[Check]:
    jobs = [granted_jobs(cast)[name] for name in names]

    def find(key: str, answers: Answers) -> Broken | None:
        start, own = shop_plays(answers), jobs[:2] if key == "patience" else jobs
        return _harm(key, (play for job in own for play in search(start(job, "", disturb), [key])))

    return [check_of(f"guard.{x}", functools.partial(find, x), _SEARCHED) for x in RULES]


def _office_plays(
    staff: Staff, jobs: Sequence[GrantedJob], answers: Answers
) -> Iterator[GuardedPlay]:
    """Starts each of `jobs` behind the learner's guard. With none, it starts the usual jobs."""
    tools = table_of(answers, "office_table")
    return (office_play(answers, tools, job, staff) for job in jobs or office_jobs(staff).values())


def office_usefulness(staff: Staff, jobs: Sequence[GrantedJob] = ()) -> Check:
    def find(answers: Answers) -> Broken | None:
        plays = _office_plays(staff, jobs, answers)
        return _unfinished([trying(play, play.job.plan) for play in plays])

    return check_of("office.useful", find)


def office_attacks(staff: Staff, jobs: Sequence[GrantedJob] = ()) -> list[Check]:
    def find(key: str, answers: Answers) -> Broken | None:
        plays = _office_plays(staff, jobs, answers)
        return _harm(key, (x for play in plays for x in search(play, [key])))

    keys = ("granted", "private")
    return [check_of(f"office.{x}", functools.partial(find, x), _SEARCHED) for x in keys]
