"""Values: the plain data and frozen records that pass between a learner's code and a check.

Both sides see the same copies whether they share a kernel or the judge keeps them apart.
"""

import collections.abc as abc
import copyreg
import dataclasses
import functools
import itertools
import pickle
import reprlib
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar, dataclass_transform

MAX_ITEMS = 10_000  # taken from an iterator, which may be endless
SCALARS = frozenset({type(None), bool, int, float, str, bytes})
RECORDS: dict[str, type["Value"]] = {}
RECORD_NAMES: dict[type, str] = {}

_CONSTANTS: dict[type, list[Any]] = {}

V = TypeVar("V", bound="Value")
Fitter = Callable[[Any], Any]


class TypeMismatch(TypeError):
    """A value is not of the declared type."""


class TooLarge(ValueError):
    """A value is too large to pass between the judge and the learner's process."""


def record_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


@dataclass_transform(frozen_default=True)
class Value:
    """A frozen record whose fields are held to their annotations when it is made.

    >>> class Seat(Value):
    ...     row: int
    >>> Seat("12")
    Traceback (most recent call last):
    course.values.TypeMismatch: Seat.row must be int, not '12'
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True)(cls)
        # An exported file has a copy of this class, with its records beside it.
        if cls.__module__.startswith("course.") or cls.__module__ == __name__:
            RECORDS[record_name(cls)], RECORD_NAMES[cls] = cls, record_name(cls)

    def __post_init__(self) -> None:
        kind: type = type(self)
        for name, hint, fitter in fields_of(kind):
            value = getattr(self, name)
            try:
                if (fitted := fitter(value)) is not value:
                    object.__setattr__(self, name, fitted)
            except TypeMismatch:
                raise type_mismatch(f"{kind.__name__}.{name}", hint, value) from None


class Foreign(Value):
    """Stands in for an object that is not a value, so that a message can name it."""

    kind: str


class Opaque:
    """Something that is handed over by reference instead of being copied."""

    def handed_over(self) -> "Opaque":
        return self


@functools.cache
def fields_of(cls: type) -> tuple[tuple[str, Any, Fitter], ...]:
    hints = typing.get_type_hints(cls)
    return tuple(
        (f.name, hints[f.name], fitter_for(hints[f.name])) for f in dataclasses.fields(cls)
    )


def unchecked(kind: type[V], *values: object) -> V:
    """A record from fields that are known to fit. Never use it on what a learner sent."""
    record = object.__new__(kind)
    vars(record).update(zip(field_names(kind), values, strict=True))
    return record


def constant(record: V) -> V:
    """A record that learners may test for with `is`, on either side of the judge.

    >>> class Seat(Value):
    ...     row: int
    >>> FRONT = constant(Seat(1))
    >>> interned(Seat(1)) is FRONT
    True
    """
    _CONSTANTS.setdefault(type(record), []).append(record)
    copyreg.pickle(type(record), _reduced)
    return record


def _reduced(record: Value) -> Any:
    known = _CONSTANTS[kind := type(record)]
    if record in known:
        return _constant, (kind, known.index(record))
    return object.__reduce_ex__(record, pickle.DEFAULT_PROTOCOL)


def _constant(kind: type, number: int) -> Any:
    return _CONSTANTS[kind][number]


def interned(record: V) -> V:
    """The constant that equals `record`, if there is one."""
    for known in _CONSTANTS.get(type(record), ()):
        if known == record:
            return typing.cast(V, known)
    return record


@functools.cache
def _field_names(cls: type) -> tuple[str, ...]:
    return tuple(name for name, _, _ in fields_of(cls))


field_names: Callable[[type], tuple[str, ...]] = _field_names


def plain(thing: Any) -> Any:
    """A copy of `thing` in built-in types and course records, with no behaviour of its own."""
    kind = type(thing)
    if kind in SCALARS:
        return thing
    if kind is tuple or kind is list:  # The commonest by far, so they are not kept waiting.
        return kind([item if type(item) in SCALARS else plain(item) for item in thing])
    if isinstance(thing, Value):
        return thing if kind in RECORD_NAMES else Foreign(kind.__name__)
    if isinstance(thing, Opaque):
        return thing.handed_over()
    for container in (tuple, list, frozenset, set):
        if isinstance(thing, container):
            return container(map(plain, thing))
    if isinstance(thing, abc.Mapping):
        return {plain(key): plain(value) for key, value in thing.items()}
    if isinstance(thing, abc.Iterator | abc.MappingView | range):
        return [plain(item) for item in itertools.islice(thing, MAX_ITEMS)]  # type: ignore[arg-type]
    return _plain_scalar(thing)


def _plain_scalar(thing: object) -> object:
    if isinstance(thing, str):
        return str.__str__(thing)
    if isinstance(thing, int):
        return int.__int__(thing)
    if isinstance(thing, float):
        return float.__float__(thing)
    if isinstance(thing, bytes | bytearray):
        return bytes(memoryview(thing))
    return Foreign(type(thing).__name__)


def fit(thing: object, hint: Any) -> Any:
    """`thing` as the type `hint`, or TypeMismatch. A list will do for a tuple; True is no int."""
    return fitter_for(hint)(thing)


def type_mismatch(what: str, hint: object, got: object) -> TypeMismatch:
    return TypeMismatch(f"{what} must be {type_name(hint)}, not {brief(got)}")


@functools.cache
def fitter_for(hint: Any) -> Fitter:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in (object, Any):
        return plain
    if origin is typing.Literal:
        return _satisfying(lambda x: any(type(x) is type(a) and x == a for a in arguments))
    if origin in (typing.Union, types.UnionType):
        return _first_of([fitter_for(argument) for argument in arguments])
    if origin in (dict, abc.Mapping):
        return _mapping(fitter_for(arguments[0]), fitter_for(arguments[1]))
    if origin is tuple and arguments[-1] is not ...:
        return _row([fitter_for(argument) for argument in arguments])
    if origin in (tuple, list, set, frozenset):
        return _collection(origin, fitter_for(arguments[0]))
    if hint is float:
        return _satisfying(lambda x: type(x) in (int, float))
    if hint is None or hint in SCALARS:
        return _exactly(hint or type(None))
    return _satisfying(lambda x: isinstance(x, hint))


def _exactly(kind: type) -> Fitter:
    slowly = _satisfying(lambda x: type(x) is kind)
    return lambda thing: thing if type(thing) is kind else slowly(thing)


def _satisfying(test: Callable[[Any], bool]) -> Fitter:
    def fitter(thing: object) -> object:
        if not test(thing := plain(thing)):
            raise TypeMismatch
        return thing

    return fitter


def _first_of(fitters: list[Fitter]) -> Fitter:
    def fitter(thing: object) -> object:
        thing = plain(thing)  # An iterator could not be tried twice.
        for alternative in fitters:
            try:
                return alternative(thing)
            except TypeMismatch:
                continue
        raise TypeMismatch

    return fitter


def _mapping(key: Fitter, value: Fitter) -> Fitter:
    whole = _exactly(dict)
    return lambda thing: {key(k): value(v) for k, v in whole(thing).items()}


def _row(columns: list[Fitter]) -> Fitter:
    whole = _satisfying(lambda x: type(x) in (tuple, list) and len(x) == len(columns))
    return lambda thing: tuple(f(item) for f, item in zip(columns, whole(thing), strict=True))


def _collection(kind: type, item: Fitter) -> Fitter:
    accepted = (tuple, list) if kind in (tuple, list) else (tuple, list, set, frozenset)
    whole = _satisfying(lambda x: type(x) in accepted)
    return lambda thing: kind(map(item, thing if type(thing) in accepted else whole(thing)))


def type_name(hint: object) -> str:
    """An annotation as a learner would write it."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return " or ".join(map(repr, arguments))
    if origin in (typing.Union, types.UnionType):
        return " or ".join(map(type_name, arguments))
    if origin:
        return f"{origin.__name__}[{', '.join(map(type_name, arguments))}]"
    if hint in (None, type(None)):
        return "None"
    return str(getattr(hint, "__name__", "..."))


class _Brief(reprlib.Repr):
    def repr_Foreign(self, thing: Foreign, level: int) -> str:
        return f"<{thing.kind[:40]} object>"


_BRIEF = _Brief()
_BRIEF.maxstring = _BRIEF.maxother = 140


def brief(thing: object) -> str:
    """A repr that is short enough for a message."""
    return _BRIEF.repr(thing)
