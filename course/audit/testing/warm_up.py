"""Prepares the judge's warm process, which is copied for each run of a learner's tests."""

import pytest

from course.audit.records import Business, Call
from course.audit.testing.bench import Bench
from course.audit.testing.suite import run_pytest, start_early
from course.audit.testing.system import System
from course.audit.testing.world import ARGUMENTS, REFUSING

_BUSINESS = Business(
    "a rehearsal",
    "https://rehearsal.example",
    {job: job for job in ARGUMENTS},
    {table: table for table in ("payees", "payments", "records")},
    ("low", "middle", "high"),
    ("low", "middle", "high"),
)


@pytest.mark.parametrize("after", range(10))
def _rehearsal(system: System, after: int) -> None:
    token = system.delegate(system.token("ana"))
    call = Call(token, "search", {"word": "x"})
    system.race(call, call, after)
    assert system.call(token, "search", word="x") or after % 2


def warm_up() -> None:
    """Runs some tests, and then starts pytest for the learner's.

    Much is slow only the first time, such as compiling a pattern. Each copy would repeat that work.
    """
    tests = dict.fromkeys((f"test_{number}" for number in range(8)), _rehearsal)
    run_pytest(tests, Bench(_BUSINESS, REFUSING))
    start_early()
