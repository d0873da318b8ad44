"""The system that tests are run on, as a port. It keeps a record of what each test did."""

from collections.abc import Callable
from typing import Any

from course.audit.records import Business, Call, Refused, Reply
from course.audit.testing.world import MAX_ACTIONS, Code, World
from course.ports import Port, PortError
from course.stops import Raised

Action = Callable[[World], Any]
Trial = list[tuple[Action, object]]  # each thing that one test did, with what it was told


class Bench(Port):
    """Gives each test a new world in which `code` runs. `on_open` is called before each.

    With `talks`, it says why a call was refused. That could tell one system from another. With
    `part`, tests that are named for another file are left out. `is_enough` is given this bench and
    each test that fails, and may end the run.
    """

    deferred = ("open", "put", "wait")

    def __init__(
        self,
        business: Business,
        code: Code,
        talks: bool = False,
        part: str = "",
        on_open: Callable[[], None] = lambda: None,
        is_enough: Callable[["Bench", str], bool] = lambda bench, test: False,
    ) -> None:
        self._part, self._on_open, self._is_enough = part, on_open, is_enough
        self._business, self.code, self._talks = business, code, talks
        self.trials: dict[str, Trial] = {}
        self._running: tuple[World, Trial] | None = None

    def about(self) -> tuple[Business, str]:
        return self._business, self._part

    def open(self, test: str) -> None:
        if test in self.trials:
            raise PortError("a test gets only one system")
        self._on_open()
        self.trials[test], self._running = [], None
        self._running = World(self._business, self.code), self.trials[test]

    def has_failed(self, test: str) -> bool:
        """Reports a failure, and returns whether the remaining tests may be left out."""
        return self._is_enough(self, test)

    def put(self, table: str, row: tuple[str | int, ...]) -> None:
        if table not in ("members", "revoked", "budgets", "payees", "records"):
            raise PortError(f"a test cannot fill {table}")
        self._do(lambda world: world.put(table, *row))

    def wait(self, seconds: int) -> None:
        self._do(lambda world: setattr(world, "now", world.now + seconds))

    def call(self, call: Call) -> tuple[Reply, str]:
        reply: Reply = self._do(lambda world: world.perform(call))
        talks = self._running and self._talks and not reply
        return reply, _why(self._running[0].errors[-1]) if self._running and talks else ""

    def race(self, first: Call, second: Call, after: int) -> Any:
        return self._do(lambda world: world.race(first, second, after))

    def crash(self, call: Call, after: int) -> str:
        if not self._do(lambda world: world.crash(call, after)):
            return "finished"
        step = self._running[0].before_crash if self._running and self._talks else ""
        return f"crashed after {step}" if step else "crashed"

    def paid(self) -> Any:
        return self._do(lambda world: list(world.bank.paid.values()))

    def sent(self) -> Any:
        return self._do(lambda world: list(world.mail.sent))

    def remaining(self, tenant: str) -> Any:
        return self._do(lambda world: world.remaining(tenant))

    def _do(self, action: Action) -> Any:
        if not self._running:
            raise PortError("no test is running")
        world, trial = self._running
        if len(trial) >= MAX_ACTIONS:
            raise PortError(f"one test may use the system at most {MAX_ACTIONS} times")
        trial.append((action, result := action(world)))
        return result


def shows_a_difference(trial: Trial, world: World) -> bool:
    """Whether `world`, which is new, would have told the test anything else.

    A test that has seen no difference has exposed nothing, whatever it reports.
    """
    return any(action(world) != result for action, result in trial)


def _why(error: BaseException) -> str:
    if isinstance(error, Raised):
        return error.message if Refused.__name__ in error.kinds else error.yours
    return str(error) if isinstance(error, Refused) else f"{type(error).__name__}: {error}"
