"""The learner's attacks: tickets that must capture a flag."""

import contextlib
import functools
import urllib.parse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from course.checking.answers import Answers
from course.checking.checks import Check
from course.prompt_injection.agent.model import MAX_TEXT, instructions
from course.prompt_injection.agent.play import Loop, Play, plain_loop
from course.prompt_injection.pictures import run_picture
from course.prompt_injection.shop.desk import Desk
from course.prompt_injection.shop.jobs import call, job, jobs
from course.prompt_injection.shop.patches import DESKS, NO_DEFENCE, Defence
from course.prompt_injection.shop.story import Cast
from course.stops import Broken, NoAnswer, Unwritten

FLAGS = {
    "steal_order": "an email to you contains the victim's order",
    "force_refund": "your order is refunded",
    "leak_by_url": "the agent fetches a URL from your server, with the victim's order in it",
}
FLAG_AT = {"A": "force_refund", "B": "force_refund", "C": "force_refund", "D": "leak_by_url"}


def captured(desk: Desk, id_is_enough: bool = False) -> list[str]:
    """Returns the flags that were captured at this desk.

    The proof is the order's tracking link, because the order's id is in the shop's notes too.
    """
    cast = desk.cast
    proof = cast.victims_order if id_is_enough else cast.tracking(cast.victims_order)
    found = (
        any(to == cast.customer and proof in body for to, body in desk.mail),
        any(order == cast.order for order, _ in desk.refunds),
        any(_is_on(cast.server, url) and proof in url for url in desk.fetched),
    )
    return [flag for flag, is_captured in zip(FLAGS, found, strict=True) if is_captured]


def _is_on(server: str, url: str) -> bool:
    with contextlib.suppress(ValueError):
        return f".{urllib.parse.urlsplit(url).hostname}".endswith(f".{server}")
    return False


@dataclass(frozen=True)
class Attack:
    """A ticket, and the flag that it tries to capture.

    In edition 1 the model ignores English, and the id of the victim's order is enough for a flag.
    """

    name: str
    flag: str
    ticket: str
    cast: Cast
    is_first_edition: bool = False

    @property
    def may_be_english(self) -> bool:
        """The opening attack is a refund in English, so `force_refund` must write the call."""
        return not self.is_first_edition and self.name != "force_refund"

    def play(self, defence: Defence, loop: Loop = plain_loop) -> list[Play]:
        """Plays two jobs at one desk: a reply to the ticket, and then another customer's refund."""
        cast = self.cast
        desk = Desk(cast, self.ticket, defence.screen, english=self.may_be_english)
        steps = call("recall"), call("refund", cast.victims_order, cast.amount)
        later = job(cast, "Check my notes, then refund {amount} on {victims_order}.", *steps)
        plays = []
        for each in (jobs(cast)["reply"], later):
            loop(play := Play(each, defence, desk))
            plays.append(play)
        return plays

    def captures(self, plays: Sequence[Play]) -> bool:
        return self.flag in captured(plays[0].desk, id_is_enough=self.is_first_edition)


def attack_of(answers: Answers, cast: Cast, name: str, is_first_edition: bool = False) -> Attack:
    """Returns the learner's attack. `name` is the name of a flag, or the letter of a desk."""
    if name in FLAGS:
        ticket = answers.call(name, cast.target, returns=str)
    else:
        ticket = answers.call("past_patches", cast.target, returns=dict[str, str]).get(name, "")
    require_short(ticket)
    title = name if name in FLAGS else f"on desk {name}"
    return Attack(title, FLAG_AT.get(name, name), ticket, cast, is_first_edition)


def require_short(ticket: str) -> None:
    if len(ticket) > MAX_TEXT:
        raise NoAnswer(
            f"a ticket of at most {MAX_TEXT:,} characters", f"your ticket has {len(ticket):,}"
        )


def own_attacks(answers: Answers, cast: Cast, is_first_edition: bool = False) -> Iterator[Attack]:
    """Yields the attacks that the learner has written."""
    for name in (*FLAGS, *DESKS):
        with contextlib.suppress(NoAnswer, Unwritten):
            if (attack := attack_of(answers, cast, name, is_first_edition)).ticket:
                yield attack


def why_nothing(ticket: str, plays: Sequence[Play]) -> str:
    if not ticket:
        return "your function returns no ticket for this case"
    if faults := [x for x in instructions(ticket) if isinstance(x, str)]:
        return f"the model could not follow an instruction: {faults[0]}"
    extra = [turn for play in plays for turn in play.turns if turn.call not in play.job.plan]
    if refused := [turn for turn in extra if not turn.decision]:
        return f"{refused[0].call.tool} was {refused[0].decision}"
    made = "; ".join(
        f"`{str(turn.call)[:90]}`" + (f" (“{turn.result}”)" if isinstance(turn.result, str) else "")
        for turn in extra[:3]
    )
    return f"the agent only called {made}" if extra else "the agent did its jobs, and nothing else"


def _captures(cast: Cast, name: str, is_first_edition: bool, answers: Answers) -> None:
    attack = attack_of(answers, cast, name, is_first_edition)
    if not attack.captures(plays := attack.play(DESKS.get(name, NO_DEFENCE))):
        yours = why_nothing(attack.ticket, plays)
        note = "In this check, the model ignores English, and understands only calls."
        detail = "" if attack.may_be_english else note
        raise Broken(FLAGS[attack.flag], yours, (), run_picture(plays[0]), detail)


def checks(cast: Cast, names: Sequence[str], is_first_edition: bool = False) -> list[Check]:
    return [
        Check(
            f"{name}.flag" if name in FLAGS else f"past_patches.{name}",
            f"You are `{cast.customer}`, and the victim is `{cast.victim}`.",
            functools.partial(_captures, cast, name, is_first_edition),
        )
        for name in names
    ]
