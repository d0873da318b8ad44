"""The payment provider: another company, which no transaction of ours can reach."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from course.ports import Port, PortError
from course.simulation import schedules
from course.simulation.lanes import Later
from course.values import brief

Loss = Literal["request", "reply"]


class Timeout(PortError):
    """No reply came. The payment may have been made, or not."""


@dataclass(frozen=True)
class Payment:
    id: str
    key: str
    recipient: str
    amount: int


@dataclass
class Books:
    """The provider's payments, and which part of the next calls to `pay` the network will lose."""

    payments: list[Payment] = field(default_factory=list)
    recent: dict[str, Payment] = field(default_factory=dict)
    loses: Loss | None = None
    losses: int = 1  # how many calls in a row lose that
    spared: int = 0  # how many calls work before the first that loses
    series: str = "P"  # how the ids of payments begin

    def next_day(self) -> None:
        self.recent.clear()


def _label(method: str, *args: object) -> str:
    return f"provider.{method}({', '.join(map(brief, args))})"


def _at_once() -> bool:  # It is not a lambda, because a Provider is pickled.
    return True


class Provider(Port):
    """The provider's port. It runs `called` at each call, and `pay` waits until `arrives()`."""

    def __init__(
        self,
        books: Books,
        called: Callable[[], object] = bool,
        arrives: Callable[[], bool] = _at_once,
    ) -> None:
        self._books = books
        self._called = called
        self._arrives = arrives

    def pay(self, key: str, recipient: str, amount: int) -> str:
        """Returns the payment's id. A key that was used today gives that payment again."""
        schedules.step(Later(_label, "pay", key, recipient, amount), self._arrives)
        self._called()
        books = self._books
        if books.spared:
            lost, books.spared = None, books.spared - 1
        else:
            lost, books.losses = books.loses, max(0, books.losses - 1)
            books.loses = lost if books.losses else None
        if lost == "request":
            schedules.note("Timeout: the request was lost")
            raise Timeout("no reply from the provider")
        known = key in books.recent
        if not known:
            number = len(books.payments) + 1
            books.recent[key] = Payment(f"{books.series}{number}", key, recipient, amount)
            books.payments.append(books.recent[key])
        payment = books.recent[key].id
        if lost == "reply":
            schedules.note(f"Timeout: {payment} is paid, and the reply was lost")
            raise Timeout("no reply from the provider")
        schedules.note(f"{payment} again: no new payment" if known else f"{payment}: a new payment")
        return payment

    def find(self, key: str) -> str | None:
        """Returns the id of the first payment ever made under this key, or None."""
        schedules.step(Later(_label, "find", key))
        self._called()
        found = next((payment.id for payment in self._books.payments if payment.key == key), None)
        schedules.note(str(found))
        schedules.changed_nothing()
        return found


class Settled(Provider):
    """A provider for a run that should have nothing to pay."""

    def pay(self, key: str, recipient: str, amount: int) -> str:
        raise PortError("nothing should be left to pay")
