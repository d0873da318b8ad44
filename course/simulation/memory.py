"""SQLite databases in memory, and the copy of one that a learner's process may keep."""

import functools
import itertools
import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from course.ports import Handle, Methods
from course.simulation.sql import Limited, Schema
from course.simulation.store import Row, Rows, Store
from course.values import plain, unchecked

MIN_SQLITE = (3, 37)  # for STRICT tables
MAX_MIRRORED = 100  # statements in one call
MAX_UNSENT = 30  # reads. After so many, they are all sent, so that the judge can count them.

Tables = Mapping[str, list[Row]]
Contents = Mapping[str, Sequence[Sequence[Any]]]
Statements = Sequence[Sequence[Any]]  # Each is SQL, followed by its parameters.

_numbers = itertools.count()


class Memory:
    """A SQLite database in memory, with its connections.

    One verdict needs hundreds, and opening them and preparing their statements was most of its
    cost. So one that is finished with is refilled, and used again.
    """

    def __init__(self, schema: Schema) -> None:
        if sqlite3.sqlite_version_info < MIN_SQLITE:
            raise RuntimeError(
                f"this lesson needs SQLite {'.'.join(map(str, MIN_SQLITE))} or later, and this "
                f"Python has {sqlite3.sqlite_version}. Use a newer Python, such as conda-forge's"
            )
        self._schema = schema
        self._uri = f"file:/authlab-{next(_numbers)}?vfs=memdb"
        self.idle: list[Limited] = []
        self.own = self._open()
        self.own.executescript(schema.sql)
        names = self.own.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        self.columns = {
            name: tuple(c[0] for c in self.own.execute(f"SELECT * FROM {name}").description)
            for (name,) in names
        }
        self.writable = [t for t in self.columns if schema.lets_write(t) or t == "sqlite_sequence"]
        # As last committed. `exact` has plain tuples, each with its rowid in front.
        self.tables: Tables = {table: [] for table in self.columns}
        self.exact: Contents = {table: [] for table in self.columns}
        self.reread(self.columns)

    def _open(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._uri, uri=True, isolation_level=None, timeout=0, check_same_thread=False
        )

    def fill(self, rows: Contents) -> None:
        """Fills the tables. It skips a table that already has the right rows and rowids."""
        wanted = dict.fromkeys(self.columns, ()) | dict(rows)
        stale = [t for t in wanted if self.tables[t] != list(wanted[t]) or not self._is_fresh(t)]
        self.write({table: wanted[table] for table in stale})
        self.reread(stale)

    def _is_fresh(self, table: str) -> bool:
        rows = self.exact[table]
        return not rows or rows[-1][0] == len(rows) or all(row[0] == row[1] for row in rows)

    def write(self, contents: Contents, exact: bool = False) -> None:
        if not contents:
            return
        self.own.execute("BEGIN")
        for table, rows in contents.items():
            self.own.execute(f"DELETE FROM {table}")
            if rows:
                self.own.executemany(_insert(table, ("rowid",) * exact + self.columns[table]), rows)
        self.own.execute("COMMIT")

    def exact_rows(self, table: str) -> list[tuple[Any, ...]]:
        return self.own.execute(f"SELECT rowid, * FROM {table}").fetchall()

    def reread(self, names: Iterable[str]) -> None:
        tables, exact = dict(self.tables), dict(self.exact)
        for name in names:
            if (rows := self.exact_rows(name)) != exact[name]:
                known = dict(zip(exact[name], tables[name], strict=True))
                exact[name] = rows
                tables[name] = [known.get(r) or Row(r[1:], self.columns[name]) for r in rows]
        self.tables, self.exact = tables, exact

    def connection(self) -> Limited:
        return self.idle.pop() if self.idle else Limited(self._open(), self._schema)


@functools.cache
def _insert(table: str, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


class _Copy:
    """This process's one copy of a schema's tables. `user` is whoever loaded it last."""

    def __init__(self, schema: Schema) -> None:
        self._memory = Memory(schema)
        self._loaded: dict[str, object] = {}
        self.limited = self._memory.connection()
        self.user: object = None

    def load(self, contents: Contents, user: object, exact: bool, is_whole: bool = True) -> None:
        self.limited.reset()
        loaded = self._loaded
        for table in self.limited.written(self._memory.writable):
            # Reading is faster than writing, and the real table has usually had the same changes.
            loaded[table] = self._memory.exact_rows(table) if exact else None
        names = self._memory.columns if is_whole else contents
        stale = {t: rows for t in names if loaded.get(t) != (rows := contents.get(t, []))}
        self._memory.write(stale, exact)
        loaded |= stale
        self.user = user

    def change(self, sql: str, *parameters: object) -> None:
        self._memory.own.execute(sql, parameters)
        self._loaded |= dict.fromkeys(self._memory.writable)


_copy_of = functools.cache(_Copy)


@dataclass(frozen=True)
class Preloaded:
    """Stands for a store among the arguments of a `Case`.

    The verdict rests on what the answer returns, so this can live in the learner's process. Unless
    it `is_new`, the tables that `contents` does not name are as the case before it left them. Then
    the statements in `sql` are run. They may change only tables that the learner may write to.

    >>> import pickle
    >>> store = Preloaded(Schema("CREATE TABLE roles (user)", ()), {"roles": [("ana",)]})
    >>> pickle.loads(pickle.dumps(store)).execute("SELECT * FROM roles").fetchall()
    [Row(user='ana')]
    """

    schema: Schema
    contents: Contents
    sql: Statements = ()
    is_new: bool = True

    def __reduce__(self) -> tuple[Any, ...]:
        schema = self.schema
        return _preloaded, (schema.sql, schema.grants, self.contents, self.sql, self.is_new)


def _preloaded(
    tables: str, grants: tuple[str, ...], contents: Contents, sql: Statements, is_new: bool
) -> Store:
    copy = _copy_of(Schema(tables, grants))
    copy.load(contents, None, exact=False, is_whole=is_new)
    for statement in sql:
        copy.change(*statement)
    execute = copy.limited.execute
    methods = {"execute": lambda sql, values=(): execute(sql, plain(values))}
    return unchecked(Store, Handle("Connection", methods | {"control": methods["execute"]}))


_UNREPEATABLE = re.compile("random|current_|date|time|julian|unixepoch|changes|last_insert")


@functools.lru_cache(maxsize=256)
def _is_repeatable(sql: str) -> bool:
    words = re.findall(r"(\w+)\s*\(|\b(current_\w+)", sql.lower())
    return not any(_UNREPEATABLE.search("".join(word)) for word in words)


class Mirror:
    """Saves the learner's process a message for each statement, while nobody else can write.

    That is during a transaction, or for the whole of a call that nothing races with, which is
    given its `contents` at once. Each statement is answered from a copy, and follows with the next
    message. The judge runs it on the real database, and only that counts. A read changes nothing,
    so it follows only with `shows_reads`.
    """

    def __init__(
        self, schema: Schema, contents: Contents | None, shows_reads: bool, real: Methods
    ) -> None:
        self._real, self._copy, self._count = real, _copy_of(schema), 0
        self._shows_reads = shows_reads
        self._unsent: list[tuple[str, object]] = []
        self._alone = contents is not None
        if contents is not None:
            self._copy.load(contents, self, exact=True)

    def execute(self, sql: str, parameters: object) -> Rows:
        rows: Rows = self._locally(sql, parameters) or self._real["execute"](sql, parameters)
        return rows

    def control(self, sql: str) -> None:
        if not self._alone and self._copy.user is not self and sql.startswith("BEGIN"):
            self._copy.load(self._real["begin"](sql), self, exact=True)
            self._copy.limited.execute(sql, ())
        elif not self._locally(sql, ()):
            self._real["control"](sql)

    def _locally(self, sql: str, parameters: Any) -> Rows | None:
        """Returns None if the real database must answer, from now until the transaction ends."""
        copy = self._copy
        if copy.user is not self:
            return None
        copy.user, parameters, self._count = None, plain(parameters), self._count + 1
        if type(sql) is not str or self._count > MAX_MIRRORED or not _is_repeatable(sql):
            return None
        try:
            rows = copy.limited.execute(sql, parameters)
        except sqlite3.Error:
            return None
        if self._alone or copy.limited.sqlite.in_transaction:
            copy.user = self
        self._send(sql, parameters)
        return rows

    def _send(self, sql: str, parameters: object) -> None:
        if self._shows_reads or sql.lstrip()[:6].upper() != "SELECT":
            self._real["replay"](sql, parameters)
            return
        self._unsent.append((sql, parameters))
        if len(self._unsent) == MAX_UNSENT:
            self._shows_reads = True
            for read in self._unsent:
                self._real["replay"](*read)


def mirrored(
    schema: Schema, contents: Contents | None, shows_reads: bool, real: Methods
) -> Methods:
    mirror = Mirror(schema, contents, shows_reads, real)
    return {"execute": mirror.execute, "control": mirror.control}
