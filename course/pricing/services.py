"""The two ways in which text leaves the guard. Neither of them checks anything."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from course.ports import Handle, Port, PortError
from course.pricing.records import Post
from course.simulation import schedules

Outage = Literal["", "before", "after"]


class Receiver(Port):
    """A destination. Its journal is the evidence of what got out.

    With an `outage`, a send fails before or after the post arrives. The sender cannot tell which.
    """

    def __init__(self, outage: Outage = "") -> None:
        self.journal: list[Post] = []
        self.outage = outage

    def handed_over(self) -> Handle:
        handle = super().handed_over()
        handle._deferred = () if self.outage else ("send",)  # Only an outage makes it raise.
        return handle

    def send(self, post: Post) -> None:
        schedules.step("receiver.send(…)")
        if self.outage != "before":
            self.journal.append(post)
            schedules.note("the post arrives")
        if self.outage:
            raise PortError("the receiver did not reply")


@dataclass(frozen=True)
class KeptReceiver:
    """Stands for a receiver in the learner's process, among the arguments of a batch of calls.

    Unless it `is_new`, it has the journal that the call before it left. The check cannot read that
    journal. So a receiver that `expects` a different journal is down, and the reply shows it.

    >>> import pickle
    >>> post = Post("k1", "fixer", "team", "Hello.")
    >>> pickle.loads(pickle.dumps(KeptReceiver(is_new=True))).send(post)
    >>> pickle.loads(pickle.dumps(KeptReceiver(expects=[]))).send(post)
    Traceback (most recent call last):
    course.ports.PortError: the receiver did not reply
    """

    outage: Outage = ""
    is_new: bool = False
    expects: list[Post] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _kept_receiver, (self.outage, self.is_new, self.expects)


_kept_journal: list[Post] = []


def _kept_receiver(outage: Outage, is_new: bool, expects: list[Post] | None) -> Handle:
    if is_new:
        _kept_journal.clear()
    receiver = Receiver(outage if expects in (None, _kept_journal) else "before")
    receiver.journal = _kept_journal
    return receiver.handed_over()


class Inbox(Port):
    """Shows text to a worker. No rollback can undo a delivery."""

    deferred = ("deliver",)

    def __init__(self, on_delivery: Callable[[], object] = lambda: None) -> None:
        self.texts: list[str] = []
        self._on_delivery = on_delivery

    def deliver(self, text: str) -> None:
        schedules.step("inbox.deliver(…)")
        self.texts.append(text)
        self._on_delivery()
