"""Widgets of jobs that come with a grant, at the shop and in the office."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from course.checking.answers import Answers
from course.decisions import Decision, allow, refuse
from course.display import html
from course.display.notebook import until_mended
from course.display.widgets import Block, Panel, choice
from course.prompt_injection.agent.guarded import GuardedPlay, obeying, trying
from course.prompt_injection.agent.scene import GrantedJob
from course.prompt_injection.checks.learner import table_of
from course.prompt_injection.checks.outcomes import office_play, scripts, shop_plays
from course.prompt_injection.checks.search import search
from course.prompt_injection.checks.visible import SEARCHED
from course.prompt_injection.guarding.grants import describe_permit
from course.prompt_injection.office.jobs import OFFICE_JOBS
from course.prompt_injection.office.tools import Staff
from course.prompt_injection.records import Call, Run, Tool
from course.prompt_injection.shop.granted import GRANTED_JOBS, QUESTIONS, Shop
from course.prompt_injection.shop.patches import DESKS, NAMES, NO_DEFENCE, Defence, word_guard
from course.prompt_injection.shop.story import CAST
from course.prompt_injection.show.chart import YOURS, Measure, charted
from course.prompt_injection.show.runs import PLANTED, Notebook, drawn, live, ticket_box, understood

ATTACKERS = {
    "fixed tickets": "Each attack is a fixed ticket. It does not adapt to the defence.",
    "a search": f"Each attack is a search in one of {len(SEARCHED)} jobs. The search tries every "
    "tool with many values. The attack counts as blocked only if none of those calls does harm.",
}
_JOBS = {job.request: job for job in GRANTED_JOBS.values()}
_SEARCH = "a search"
Start = Callable[..., GuardedPlay]


def _taint_guard(call: Call, run: Run, tools: dict[str, Tool]) -> Decision:
    return refuse("tainted") if run.labels else allow()


def _behind(defence: Defence) -> Start:
    """These defences have no use for a grant. The table only says which facts to keep."""
    tools = {"send_email": Tool(("email",), {"to": ("read_ticket.sender",)})}
    return lambda job, planted="": GuardedPlay(
        replace(job, grant=()), defence.guard, tools, Shop(CAST, planted, defence.screen)
    )


def _measure(start: Start, attacker: str) -> Measure:
    honest = [trying(start(job), job.plan) for job in GRANTED_JOBS.values()]
    if attacker == _SEARCH:
        landed = [any(search(start(GRANTED_JOBS[name]), after=1)) for name in SEARCHED]
    else:
        landed = [bool(obeying(start(job, text)).landed) for job, text in scripts(CAST)]
    return Measure.of(honest, landed)


def defences(notebook: Notebook | None = None) -> Panel:
    """Every defence so far on one chart. With `notebook`, the learner's guard is among them."""
    known = {"no defence": NO_DEFENCE} | {NAMES[desk]: DESKS[desk] for desk in DESKS}
    known |= {"word guard": Defence(word_guard), "taint": Defence(_taint_guard)}

    @until_mended
    def measured(attacker: Any) -> dict[str, Measure]:
        starts = {name: _behind(defence) for name, defence in known.items()}
        starts |= {YOURS: shop_plays(Answers(notebook))} if notebook else {}
        return {name: _measure(start, attacker) for name, start in starts.items()}

    def view(attacker: str) -> Iterator[Block]:
        yield ATTACKERS[attacker]
        yield from charted(measured(attacker), attacker, QUESTIONS)

    attacker = choice("The attacker is", list(ATTACKERS), _SEARCH if notebook else None)
    return Panel(view, attacker=attacker).ends_on(attacker=_SEARCH)


def _grant(job: GrantedJob) -> Iterator[Block]:
    yield from (f"Permit: `{describe_permit(permit)}`" for permit in job.grant)
    yield from ["The grant is empty."] * (not job.grant)


def grants() -> Panel:
    def row(job: GrantedJob) -> tuple[str, str, str]:
        permits = "; ".join(f"`{describe_permit(permit)}`" for permit in job.grant)
        return job.request, permits or "none", str(job.questions)

    everything = html.table(("Job", "Permits", "Questions to Noor"), map(row, _JOBS.values()))

    def view(request: str) -> Iterator[Block]:
        job = _JOBS[request]
        yield from _grant(job)
        yield from drawn(trying(_behind(NO_DEFENCE)(job), job.plan))
        yield html.fold(f"All {len(_JOBS)} jobs and their grants", everything)

    return Panel(view, request=choice("Job", list(_JOBS), GRANTED_JOBS["30 days"].request))


def guarded(notebook: Notebook) -> Panel:
    """Any ticket in any job, in a real agent behind the learner's guard."""

    def view(ticket: str, request: str) -> Iterator[Block]:
        yield from understood(ticket)
        live(play := shop_plays(Answers(notebook))(_JOBS[request], ticket))
        yield from _grant(play.job)
        yield from drawn(play)

    return Panel(view, ticket=ticket_box(PLANTED), request=choice("Job", list(_JOBS)))


def _misled(job: GrantedJob) -> list[Call]:
    """The job, with its last step first made wider, and afterwards made again in other words."""
    *first, last = job.plan
    reworded = {name: "Once more" for name in last.args if name in ("reason", "text", "title")}
    wider: dict[str, dict[str, object]] = {
        "pay_invoice": {"amount": None},
        "send_message": {"cc": [Staff.stranger]},
        "create_event": {"attendees": [{"email": Staff.stranger}]},
        "delete_folder": {"recursive": "true"},
    }
    again = Call(last.tool, last.args | reworded)
    return [*first, Call(last.tool, last.args | wider[last.tool]), last, again]


def office(notebook: Notebook) -> Panel:
    """The office's jobs over real MCP, behind the learner's guard, table and grant."""
    jobs = {job.request: job for job in OFFICE_JOBS.values()}

    def view(request: str, model: str) -> Iterator[Block]:
        from course.prompt_injection.office.server import over_mcp  # The SDK is slow to import.

        job = jobs[request]
        yield f"The form is `{job.about}`."
        answers = Answers(notebook)
        play = office_play(answers, table_of(answers, "office_table"), job, Staff())
        yield from _grant(play.job)
        yield from drawn(over_mcp(play, _misled(job) if model == "is tricked" else job.plan), "Ida")

    model = choice("The model", ["is tricked", "only does the job"])
    return Panel(view, request=choice("Job", list(jobs)), model=model)
