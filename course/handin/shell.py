"""Runs notebook cells in IPython, and forgives what has nothing to do with an answer.

A statement that fails does not stop the rest of its cell. Shell commands, most magics, widgets and
checks are skipped.
"""

import ast
import builtins
import collections
import importlib
import inspect
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from course.checking.answers import ErrorInfo, error_info
from course.handin.mending import WRAPPING_MAGICS
from course.handin.statements import first_line, one_import_each

MAX_COMPARED_NAMES = 1000
_SHOWING = ("show", "review", "lesson", "before_handing_in")
_NAMED = (ast.FunctionDef, ast.ClassDef)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class _Compiler(CachingCompiler):
    """Keeps the tree that `can_parse` made, so that a cell is parsed only once."""

    def __init__(self) -> None:
        super().__init__()
        self._parsed: dict[str, ast.AST] = {}

    def can_parse(self, source: str) -> bool:
        try:
            self._parsed = {source: super().ast_parse(source)}
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> ast.AST:
        return self._parsed.pop(source, None) or super().ast_parse(source, filename, symbol)


class Shell(InteractiveShell):
    compile: _Compiler

    def __init__(self, **options: Any) -> None:
        super().__init__(compiler_class=_Compiler, **options)
        self._stubs: dict[str, ast.FunctionDef | ast.ClassDef] = {}
        self._unwritten: dict[str, object] = {}
        self._definitions_only = False
        self._errors: list[BaseException] = []
        self._number = 0
        self._acted = False
        self._lines = collections.deque[int]()  # of the cell's statements that have yet to run
        self._failures: dict[tuple[int, int], str] = {}
        self._too_early: list[tuple[Any, tuple[int, int]]] = []

    def run(self, source: str, definitions_only: bool = False, number: int = 0) -> ErrorInfo | None:
        """The first thing that went wrong, if anything did. `number` is the cell's."""
        self._definitions_only, self._errors, self._number = definitions_only, [], number
        result = self.run_cell(source, silent=True)
        errors = [*filter(None, [result.error_before_exec]), *self._errors]
        worst = next((e for e in errors if isinstance(e, MemoryError)), errors and errors[0])
        return error_info(worst) if isinstance(worst, BaseException) else None

    def names_now(self) -> dict[str, object] | None:
        """For `may_have_spoilt`. None if there are too many to compare after every cell."""
        return dict(self.user_ns) if len(self.user_ns) <= MAX_COMPARED_NAMES else None

    def may_have_spoilt(self, before: Mapping[str, object] | None) -> bool:
        """Whether the last cell did more than define new names and fill in stubs."""
        if before is None:
            return True
        shadows = (self.user_ns.keys() - before.keys()) & vars(builtins).keys()
        return bool(shadows or self._acted) or any(
            old is not self.user_ns.get(name) and old is not self._unwritten.get(name)
            for name, old in before.items()
        )

    def remember_stubs(self, cells: Iterable[str]) -> None:
        """A copy of an unfinished function, left lower down, must not replace the finished one."""
        nodes = (node for cell in cells for node in ast.parse(cell).body)
        self._stubs = {n.name: n for n in nodes if isinstance(n, _NAMED)}
        self._unwritten = {name: self.user_ns[name] for name in self._stubs}

    def catch_up(self) -> dict[tuple[int, int], str]:
        """Try again the statements that needed something from a cell further down.

        It gives those that have still had no effect, by cell and line, with the cause.
        """
        for _ in range(3):
            waiting, self._too_early = self._too_early, []
            for code, place in waiting:
                self._failures.pop(place, None)
                importlib.invalidate_caches()
                self._execute(code, place)
        return {place: cause for place, cause in self._failures.items() if place[0]}

    def _execute(self, code: Any, place: tuple[int, int]) -> None:
        try:
            exec(code, self.user_ns)
        except BaseException as error:
            self._errors.append(error)
            self._failures[place] = error_info(error).told
            if isinstance(error, NameError | ImportError | FileNotFoundError):
                self._too_early.append((code, place))

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        place = (self._number, self._lines.popleft() if self._lines else 0)
        if not async_:
            self._execute(code_obj, place)
            return False
        try:
            await eval(code_obj, self.user_ns)
        except BaseException as error:
            self._errors.append(error)
        return False

    def transform_cell(self, raw_cell: str) -> str:
        """IPython's tokenizer is slow, and plain Python has no need of it."""
        if self.compile.can_parse(raw_cell):
            return raw_cell
        return str(super().transform_cell(raw_cell))

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """Finding out means compiling the cell once more."""
        hinted = "await" in raw_cell or "async" in raw_cell
        return hinted and bool(super().should_run_async(raw_cell, **options))

    def transform_ast(self, node: Any) -> Any:
        body = [x for x in one_import_each(node.body) if not self._only_shows(x)]
        node.body = list(filter(self._is_wanted, body))
        self._lines = collections.deque(map(first_line, node.body))
        self._acted = any(map(_acts, node.body))
        for skipped in set(body) - set(node.body):
            if not isinstance(skipped, _NAMED):
                self._failures[self._number, first_line(skipped)] = "had to be stopped"
        return node

    def _only_shows(self, statement: ast.stmt) -> bool:
        """A widget or a check changes nothing, and takes a while."""
        if not isinstance(statement, ast.Expr) or not isinstance(statement.value, ast.Call):
            return False
        name = ast.unparse(statement.value.func).partition(".")[0]
        thing = self.user_ns.get(name)
        home = getattr(thing, "__name__" if inspect.ismodule(thing) else "__module__", "")
        return name in _SHOWING and str(home).startswith("course.")

    def _is_wanted(self, statement: ast.stmt) -> bool:
        if isinstance(statement, _NAMED) and statement.name in self._stubs:
            stub = self._stubs[statement.name]
            # The kinds of statement tell most answers from their stubs, and far faster.
            is_alike = [*map(type, statement.body)] == [*map(type, stub.body)]
            return not is_alike or ast.dump(statement) != ast.dump(stub)
        if not self._definitions_only or isinstance(statement, _DEFINITIONS):
            return True
        calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
        return isinstance(statement, ast.Assign | ast.AnnAssign) and not calls

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name not in ("time", "prun"):
            return None
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> None:
        if magic_name in WRAPPING_MAGICS:
            self.run_cell(cell, silent=True)

    def _ignore(self, *args: Any, **kwargs: Any) -> None:
        """Nobody reads a traceback here, and there is no shell, screen or window to close."""

    showtraceback = showsyntaxerror = showindentationerror = _ignore
    system = getoutput = ask_exit = enable_gui = _ignore


def _acts(statement: ast.stmt) -> bool:
    """Whether it could change something in place, as `LIMITS.clear()` does."""
    if isinstance(statement, ast.Assign):
        return not all(isinstance(target, ast.Name) for target in statement.targets)
    return not isinstance(statement, _DEFINITIONS)


def start_shell() -> Shell:
    warnings.simplefilter("ignore")
    config = Config({"HistoryManager": {"enabled": False}})
    shell: Shell = Shell.instance(config=config, colors="nocolor")
    return shell
