"""Has pytest collect the tests that a notebook defines, and run them."""

import ast
import contextlib
import io
import itertools
import os
import re
import types
import unittest  # noqa: F401  pytest needs it. The judge imports it once, and not for each learner.
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any

import greenlet
import pytest
from _pytest.runner import runtestprotocol

from course.audit.rubric import MAX_TESTS, PARTS
from course.audit.testing.system import System
from course.checking.answers import error_info
from course.values import Value

PASSED, FAILED, ERROR, SKIPPED, UNWRITTEN = "passed", "failed", "error", "skipped", "unwritten"
COLLECTING = "collecting the tests"
# The learner's process may not have files or descriptors for these, and they slow every run.
_UNUSED = "cacheprovider faulthandler junitxml pastebin doctest stepwise unraisableexception"
_UNUSED += " setuponly setupplan"
_UNUSED += " threadexception warnings"  # It would show those of Jupyter's own threads.
_OPTIONS = ["--disable-plugin-autoload", "--noconftest", "--assert=plain", "--no-header"]
_OPTIONS += ["-c", os.devnull, "--rootdir=.", *(f"-pno:{name}" for name in _UNUSED.split())]


class Outcome(Value):
    """How one test went."""

    test: str
    state: str
    message: str = ""

    @property
    def fails(self) -> bool:
        return self.state in (FAILED, ERROR)

    @property
    def rule(self) -> int | None:
        return rule_named_by(self.test)


def rule_named_by(test: str) -> int | None:
    found = re.search(r"rule_?(\d+)", test.partition("[")[0], re.IGNORECASE)
    return int(found[1][:9]) if found else None


class _Notebook(pytest.Module):
    names: Mapping[str, Any]

    def _getobj(self) -> types.ModuleType:
        """pytest asks its plugins about each name that a module lists, so this lists only some."""
        module = types.ModuleType("notebook")
        vars(module).update({k: v for k, v in self.names.items() if _may_be_collected(k, v)})
        vars(module)["__getattr__"] = types.SimpleNamespace(**self.names).__getattribute__
        return module


def _may_be_collected(name: str, value: object) -> bool:
    """Whether it could be a test or a fixture. Data and helpers with no decorator cannot."""
    is_plain = type(value) is types.FunctionType and not vars(value)
    return name.startswith("test") or (callable(value) and not is_plain)


class _Plugin:
    def __init__(self, is_quiet: bool) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._is_quiet = is_quiet
        self._bench: Any = None

    def use(self, namespace: Mapping[str, Any], bench: Any) -> None:
        # IPython keeps old results under _1 and the like, where a fixture would be found again.
        self._names = {k: v for k, v in namespace.items() if not re.fullmatch(r"_+\d*|__.*", k)}
        self._bench = bench
        self._business, part = bench.about()
        self._others = [other for other in PARTS if part not in ("", other.name)]
        self._system: System | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> None:
        self._test = _name(item)  # To ask for the fixture `request` would slow every test.

    @pytest.fixture
    def system(self) -> System:
        self._bench.open(self._test)
        self._system = System(self._bench, self._business, prints=not self._is_quiet)
        return self._system

    def pytest_collection(self, session: Any) -> bool:
        if self._bench is None:
            _started.append((self, waiting := greenlet.getcurrent()))
            waiting.parent.switch()
        module = _Notebook.from_parent(session, path=Path("notebook").resolve(), nodeid="notebook")
        module.names = self._names
        session.items = list(session.genitems(module))
        session.config.hook.pytest_collection_modifyitems(
            session=session, config=session.config, items=session.items
        )
        if (count := len(session.items)) > MAX_TESTS:
            print(told := f"There are {count:,} tests, and the limit is {MAX_TESTS}.")
            self._note(Outcome(COLLECTING, ERROR, told))
            session.items = []
        if self._others:
            session.items = list(filter(self._is_wanted, session.items))
        session.testscollected = len(session.items)
        session.config.hook.pytest_collection_finish(session=session)
        return True

    def pytest_runtestloop(self, session: Any) -> bool | None:
        """Leaves out the progress reports and the diffs of a failed `assert`, if nobody reads."""
        if not self._is_quiet or session.testsfailed:
            return None
        for item, following in itertools.zip_longest(session.items, session.items[1:]):
            runtestprotocol(item, log=False, nextitem=following)
            outcome = self.outcomes.get(_name(item))
            if outcome and outcome.fails and self._bench.has_failed(outcome.test):
                break
        return True

    def _is_wanted(self, item: Any) -> bool:
        rule = rule_named_by(_name(item))
        return not any(rule in part.numbers or item.name == part.exposing for part in self._others)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._note(Outcome(COLLECTING, ERROR, report.longreprtext.strip()[-300:]))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        error = call.excinfo.value if call.excinfo else None
        if self._is_quiet:  # Nobody reads the traceback, and making it takes longer than the test.
            item.repr_failure = item._repr_failure_py = lambda *args, **options: ""
            item.location = ("notebook", 0, "")
        report = yield
        if isinstance(error, NotImplementedError):
            report.outcome, report.longrepr = "skipped", ("notebook", 0, "not attempted")
            self._note(Outcome(_name(item), UNWRITTEN))
        elif report.failed:
            asserted = not error or isinstance(error, AssertionError | pytest.fail.Exception)
            calls = self._system.lately if self._system and "system" in item.fixturenames else ""
            told = _told(error) + f". Its last steps: {calls}" * bool(calls)
            self._note(Outcome(_name(item), FAILED if asserted else ERROR, told))
        elif report.skipped or call.when == "call":
            self._note(Outcome(_name(item), SKIPPED if report.skipped else PASSED))
        return report

    def _note(self, outcome: Outcome) -> None:
        self.outcomes[outcome.test] = outcome


def _name(item: Any) -> str:
    return str(item.nodeid).partition("::")[2]


def _told(error: BaseException | None) -> str:
    if error is None:
        return "passed, and was expected to fail"
    info = error_info(error)
    told = "an `assert` fails" if isinstance(error, AssertionError) else info.told
    return f"{told}{f', at `{info.line}`' * bool(info.line)}"


class _Discarded(io.StringIO):
    """Keeps nothing, so that a test which prints a lot does not run out of memory."""

    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def _own_settings() -> Iterator[None]:
    """Options that someone keeps for their other tests do not apply."""
    kept = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PYTEST_")}
    try:
        yield
    finally:
        os.environ.update(kept)


_started: list[tuple[_Plugin, Any]] = []  # a quiet run of pytest, paused in its greenlet


def _main(plugin: _Plugin, *options: str) -> int:
    quiet = ["-s", "-qq", "--tb=no", "-pno:logging"]
    return pytest.main([*_OPTIONS, *(options or quiet)], plugins=[plugin])


def start_early() -> None:
    """Starts pytest, and pauses it before it looks for tests.

    Starting takes longer than most students' tests. So the judge does it once, before it forks.
    """
    with _own_settings():
        greenlet.greenlet(_main).switch(_Plugin(is_quiet=True))


def run_pytest(namespace: Mapping[str, Any], bench: Any, *options: str) -> list[Outcome]:
    """Runs the tests in `namespace` on `bench`. With no `options` it prints nothing."""
    plugin, paused = _started.pop() if _started and not options else (_Plugin(not options), None)
    plugin.use(namespace, bench)
    silence = contextlib.nullcontext() if options else contextlib.redirect_stdout(_Discarded())
    with _own_settings(), silence, contextlib.chdir("."):  # pytest returns to where it started.
        if paused:
            paused.parent = greenlet.getcurrent()
        status = paused.switch() if paused else _main(plugin, *options)
    if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
        raise RuntimeError(f"pytest could not run ({status!r})")
    return list(plugin.outcomes.values())


class ExplainAsserts(ast.NodeTransformer):
    """For IPython: a failed `assert` shows its values, as it does in a file that pytest reads."""

    def visit(self, node: Any) -> Any:
        from _pytest.assertion.rewrite import rewrite_asserts

        if any(isinstance(part, ast.Assert) for part in ast.walk(node)):
            rewrite_asserts(node, ast.unparse(node).encode())
        return node
