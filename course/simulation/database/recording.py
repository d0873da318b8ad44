"""The database behind a store, with every state that was committed to it.

Each activity has its own connection. While one is in a transaction the schedule holds the others
back, as BEGIN IMMEDIATE and a busy timeout would. Every committed state is copied to `history`,
where SQL cannot reach.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from course.ports import Handle, Port
from course.simulation import schedules
from course.simulation.database.labels import outcome_label, statement_label
from course.simulation.database.splicing import failed_statements
from course.simulation.lanes import Later
from course.simulation.memory import Memory, Tables, mirrored
from course.simulation.sql import Limited, Schema
from course.simulation.store import Cell, Rows, Store

_spare: dict[Schema, list[Memory]] = collections.defaultdict(list)
# Since Python 3.12, collecting a cycle closes the connections in it, even if `__del__` saves them.
_in_use: set[Memory] = set()


class Database:
    """The tables of `schema`, filled with `rows`. `history` has each state that is committed.

    >>> database = Database(Schema("CREATE TABLE notes (text)", ("INSERT notes",)), notes=[("a",)])
    >>> _ = database.call(lambda store: store.execute("INSERT INTO notes VALUES ('b')"))
    >>> [tables["notes"] for tables in database.history]
    [[Row(text='a')], [Row(text='a'), Row(text='b')]]
    """

    def __init__(self, schema: Schema, **rows: Sequence[Sequence[Any]]) -> None:
        self.schema = schema
        self.holder: Connection | None = None
        self._spare, self._in_use = _spare[schema], _in_use
        self._sound = False
        self._memory = self._spare.pop() if self._spare else Memory(schema)
        self._memory.fill(rows)
        self._sound = True
        self._in_use.add(self._memory)
        self.history: list[Tables] = [self._memory.tables]

    def __del__(self) -> None:
        if self._sound:
            self._in_use.discard(self._memory)
            if self.holder is None:
                self._spare.append(self._memory)

    @property
    def tables(self) -> Tables:
        """The latest committed state."""
        return self.history[-1]

    def store(self) -> Store:
        """Returns a store that stays open, to try things on."""
        return Store(Connection(self, self._memory.connection()).handed_over())

    @contextlib.contextmanager
    def connect(self) -> Iterator[Store]:
        """Opens a store for one call. Whatever the call leaves uncommitted is rolled back."""
        limited = self._memory.connection()
        connection = Connection(self, limited)
        try:
            yield Store(connection.handed_over())
        finally:
            connection._close()
            limited.reset()
            self._memory.idle.append(limited)

    def call(self, function: Callable[..., Any], *args: object) -> Any:
        """Call `function(store, *args)` on a connection of its own.

        >>> def add(store, a, b):
        ...     return store.execute("SELECT ? + ?", (a, b)).fetchone()[0]
        >>> Database(Schema("", ())).call(add, 1, 2)
        3
        """
        with self.connect() as store:
            return function(store, *args)

    def change(self, label: str, sql: str, *parameters: Cell) -> None:
        """Writes as the world does, such as an administrator. The schema's grants do not apply.

        >>> database = Database(Schema("CREATE TABLE roles (user)", ()), roles=[("ana",)])
        >>> database.change("take the role away", "DELETE FROM roles WHERE user = ?", "ana")
        >>> database.tables["roles"]
        []
        """
        schedules.step(label, ready=lambda: self.holder is None)
        self._memory.own.execute(sql, parameters)
        self._record(self._memory.columns)

    def record(self, limited: Limited) -> None:
        """Note what a learner's connection has just committed."""
        self._record(limited.written(self._memory.writable))

    def _record(self, names: Iterable[str]) -> None:
        self._memory.reread(names)
        if self._memory.tables != self.tables:
            self.history.append(self._memory.tables)


class Connection(Port):
    """Runs each statement when the schedule says so, and records what it commits."""

    deferred = ("control", "replay")

    def __init__(self, database: Database, limited: Limited) -> None:
        self._database = database
        self._limited = limited
        self._changes = limited.sqlite.total_changes
        self._closed = False

    def handed_over(self) -> Handle:
        handle, database = super().handed_over(), self._database
        contents = database._memory.exact if schedules.is_alone() else None
        shows_reads = schedules.needs_every_step()
        handle._shortcut = functools.partial(mirrored, database.schema, contents, shows_reads)
        return handle

    def execute(self, sql: str, parameters: object) -> Rows:
        database = self._database
        if self._closed:
            raise sqlite3.ProgrammingError("this store belonged to a call that has ended")
        label = Later(statement_label, sql, parameters)
        schedules.step(label, ready=lambda: database.holder in (None, self))
        try:
            rows = self._limited.execute(sql, parameters)
        except sqlite3.Error as error:
            schedules.note(f"error: {error}")
            failed_statements.append(sql)
            raise
        finally:
            self._settle()
        schedules.note(
            Later(outcome_label, rows),
            exactly=(sql, parameters, rows.cells, rows.rowcount, rows.lastrowid),
        )
        return rows

    def control(self, sql: str) -> None:
        """Begins or ends a transaction."""
        self.execute(sql, ())

    def begin(self, sql: str) -> object:
        """Begins a transaction for a `Mirror`, and returns what the tables hold."""
        self.execute(sql, ())
        return self._database._memory.exact

    def replay(self, sql: str, parameters: object) -> None:
        """Runs a statement that a `Mirror` has already answered from its copy."""
        self.execute(sql, parameters)

    def _settle(self) -> None:
        sqlite = self._limited.sqlite
        if sqlite.in_transaction:
            self._database.holder = self
            schedules.keep_turn()  # The others see only what is committed.
        elif self._database.holder in (None, self):
            self._database.holder = None
            if sqlite.total_changes != self._changes:
                self._changes = sqlite.total_changes
                self._database.record(self._limited)
            else:
                schedules.changed_nothing()

    def _close(self) -> None:
        self._closed = True
        if self._database.holder is self:
            self._database.holder = None
