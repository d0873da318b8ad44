"""Finds every object that a learner's function can reach and change."""

import collections
import contextlib
import dis
import functools
import importlib
import io
import os
import random
import sys
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from course.checking.fresh_globals.ownership import is_learners, is_learners_class
from course.checking.fresh_globals.places import Place, attributes_of, items_of, place_of, slots_of
from course.values import SCALARS, Value

_DICE = vars(random)["_inst"]  # behind the functions of `random`
_CONTAINERS = (tuple, frozenset, list, set, dict, collections.deque, bytearray)
# Where decorators and methods keep the function that they stand for.
_WRAPPED = ("__wrapped__", "__func__", "__self__", "func", "args", "keywords", "fget", "fset")
# Code with none of these cannot rebind a global or an attribute, which saves watching them.
_REBINDING_OPS = {dis.opmap[f"{a}_{b}"] for a in ("STORE", "DELETE") for b in ("ATTR", "GLOBAL")}
_REBINDING_NAMES = {"setattr", "delattr", "vars", "globals", "exec", "eval", "__dict__"}
_REBINDING_NAMES |= {"__setattr__", "__globals__", "__builtins__"}
_THREADING = {"threading", "_thread", "queue", "multiprocessing", "concurrent"}


class Reach:
    """Follows everything of the learner's, and of a library only what the learner's code names."""

    def __init__(self, function: object) -> None:
        self.places: list[Place] = []
        self.hashing_globals: list[dict[str, Any]] = []  # of the functions that call `hash`
        self._seen: dict[int, object] = {id(sys.modules): sys.modules}
        self._names: set[str] = set()
        self._rebinds = False
        self._globals: dict[int, dict[str, Any]] = {}
        self._foreign: list[Any] = []
        self._visit(function)
        count = 0
        while count < (count := len(self._seen)):
            self._follow_names()
        self.uses_chance = id(random) in self._seen or id(_DICE) in self._seen
        if self.uses_chance:
            self._visit(_DICE)
        if self._rebinds or self._names & _REBINDING_NAMES or self.hashing_globals:
            self.places += map(items_of, self._globals.values())
            self.places += [attributes_of(owner, self._names) for owner in self._foreign]

    @property
    def objects(self) -> list[object]:
        return list(self._seen.values())

    @functools.cached_property
    def may_wait(self) -> bool:
        """Whether the code may sleep or use a lock. Its notebook's imports are enough to show that.

        A lock that is made during a call, such as one for each key, cannot be found beforehand.
        """
        things = [*self.objects, *(x for home in self._globals.values() for x in home.values())]
        return "sleep" in self._names or not _THREADING.isdisjoint(map(_package_of, things))

    def _follow_names(self) -> None:
        for name in self._names & sys.modules.keys():  # It may be imported inside a function.
            self._visit(sys.modules[name])
        for owner in list(self._foreign):
            for name in self._names & vars(owner).keys():
                self._visit(vars(owner)[name])

    def _visit(self, thing: Any, in_library: bool = False) -> None:
        """`in_library` is whether it was found inside an object of some library's class."""
        if type(thing) in SCALARS or id(thing) in self._seen or isinstance(thing, io.IOBase):
            return
        self._seen[id(thing)] = thing
        if isinstance(thing, FunctionType) and is_learners(thing.__globals__):
            self._visit_function(thing)
        elif isinstance(thing, type) and is_learners_class(thing):
            self.places.append(attributes_of(thing, None))
            self._visit_all([*thing.__bases__, *vars(thing).values()])
        elif isinstance(thing, type | ModuleType | FunctionType):
            self._foreign.append(thing)
            self._visit(vars(thing).get("__wrapped__"))
        else:
            self._visit_object(thing, in_library)

    def _visit_all(self, things: Any, in_library: bool = False) -> None:
        for thing in [thing for thing in things if type(thing) not in SCALARS]:
            self._visit(thing, in_library)

    def _visit_function(self, function: FunctionType) -> None:
        code, home = function.__code__, function.__globals__
        self._globals[id(home)] = home
        self._names |= names_in(code)
        self._rebinds |= _rebinds(code)
        if (
            "hash" in names_in(code)
            and "hash" in _global_names(code)
            and code.co_name != "__hash__"
        ):
            self.hashing_globals.append(home)
        _import_helpers(code)
        self._foreign.append(function)
        self._visit_all([function.__defaults__, function.__kwdefaults__])
        self._visit_all(function.__closure__ or ())
        by_name = names_in(code) & _REBINDING_NAMES
        for name in names_in(code) & home.keys():
            # A scratch list called `items` is not reached by a call of `.items()`.
            if not isinstance(home[name], _CONTAINERS) or by_name or name in _global_names(code):
                self._visit(home[name])

    def _visit_object(self, thing: Any, in_library: bool) -> None:
        if place := place_of(thing):
            self.places.append(place)
            self._visit_all(place.read(), in_library)
        elif isinstance(thing, tuple | frozenset):
            self._visit_all(thing, in_library)
        kind = type(thing)
        if kind in _CONTAINERS:
            return
        learners = is_learners_class(kind)
        if learners or not in_library:
            attributes = _dictionary(thing)
            if isinstance(thing, Value) and not learners:
                self._visit_all(attributes.values())  # It is frozen, and what it holds may not be.
            elif attributes is not _NONE:
                self._visit(attributes, in_library=not learners and _is_service(thing))
        if learners:
            self._visit(kind)
            self.places.append(slots := slots_of(thing))
            self._visit_all(slots.read())
        elif callable(thing) or isinstance(thing, property | classmethod):
            self._visit_all(getattr(thing, name, None) for name in _WRAPPED)


_NONE: dict[str, Any] = {}


def _dictionary(thing: object) -> dict[str, Any]:
    found = getattr(thing, "__dict__", _NONE)
    return found if isinstance(found, dict) else _NONE


def _package_of(thing: object) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__.partition(".")[0]
    is_named = isinstance(thing, type | FunctionType | BuiltinFunctionType)
    return str((thing if is_named else type(thing)).__module__).partition(".")[0]


def _is_service(thing: object) -> bool:
    """A logger or a shell leads to half of Python. A namespace holds only what was put in it."""
    return type(thing).__module__ not in ("types", "_thread", "collections")


def _nested(code: CodeType) -> list[CodeType]:
    inner = (_nested(const) for const in code.co_consts if isinstance(const, CodeType))
    return [code, *(each for codes in inner for each in codes)]


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> frozenset[str]:
    """Strings count too, for `getattr` and `globals()`."""
    parts = (part for each in _nested(code) for part in (*each.co_names, *each.co_consts))
    return frozenset(part for part in parts if type(part) is str and part.isidentifier())


@functools.lru_cache(maxsize=1024)
def _global_names(code: CodeType) -> frozenset[str]:
    """`names_in` without the attributes and strings. It takes far longer to find."""
    steps = (step for each in _nested(code) for step in dis.get_instructions(each))
    return frozenset(s.argval for s in steps if "GLOBAL" in s.opname or "NAME" in s.opname)


def _import_helpers(code: CodeType) -> None:
    """A file beside the notebook that a function imports must be watched from its first call."""
    for name in _imported(code):
        if name not in sys.modules and (os.path.exists(f"{name}.py") or os.path.isdir(name)):
            with contextlib.suppress(Exception):  # The call will meet the same error.
                importlib.import_module(name)


@functools.lru_cache(maxsize=1024)
def _imported(code: CodeType) -> frozenset[str]:
    importing = (each for each in _nested(code) if dis.opmap["IMPORT_NAME"] in each.co_code[::2])
    steps = (step for each in importing for step in dis.get_instructions(each))
    return frozenset(s.argval.partition(".")[0] for s in steps if s.opname == "IMPORT_NAME")


@functools.lru_cache(maxsize=1024)
def _rebinds(code: CodeType) -> bool:
    return any(_REBINDING_OPS.intersection(each.co_code[::2]) for each in _nested(code))
