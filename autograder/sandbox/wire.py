"""What crosses between the judge and a learner's process, in frames of a limited size.

The judge sends pickles, which the learner's process may as well trust. It is sent only JSON, and
decoding that builds nothing but built-in containers and the course's own records.
"""

import copyreg
import functools
import importlib
import io
import itertools
import json
import operator
import pickle
import socket
import struct
from collections.abc import Callable
from typing import Any

from course.ports import Handle
from course.values import RECORD_NAMES, RECORDS, SCALARS, TooLarge, field_names, interned

MAX_FRAME = 1_000_000
_ENCODE = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_DECODE = json.JSONDecoder().raw_decode
_HEADER = struct.Struct("!I")
_CONTAINERS = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_TAGS: dict[type, str] = {kind: tag for tag, kind in _CONTAINERS.items()}
_AS_THEY_ARE = SCALARS - {bytes}
_all_as_they_are = _AS_THEY_ARE.issuperset  # Most containers are flat, and this has no loop.


class Garbled(Exception):
    """The other side sent something that is not a message."""


def encode(thing: Any, refer: Callable[[Handle], object]) -> Any:
    """`thing` must already be plain. `refer` says how to name a port."""
    kind: type = type(thing)
    if kind in _TAGS:
        data = [_TAGS[kind], *thing]
    elif kind in RECORD_NAMES:
        data = [RECORD_NAMES[kind], *map(thing.__getattribute__, field_names(kind))]
    elif kind is dict:
        data = ["dict", *itertools.chain.from_iterable(thing.items())]
    elif kind is bytes:
        return ["bytes", thing.hex()]
    else:
        return ["port", refer(thing)] if kind is Handle else thing
    if _all_as_they_are(map(type, data)):
        return data
    return [x if type(x) in _AS_THEY_ARE else encode(x, refer) for x in data]


def decode(data: Any, resolve: Callable[[Any], Handle]) -> Any:
    """Each record's fields are held to their types."""
    try:
        return data if type(data) in _AS_THEY_ARE else _decode(data, resolve)
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise Garbled(repr(error)) from None


def _decode(data: Any, resolve: Callable[[Any], Handle]) -> Any:
    if type(data) is not list:
        raise TypeError("not a value")
    tag, *items = data
    if tag == "bytes":
        return bytes.fromhex(*items)
    if tag == "port":
        return resolve(*items)
    if not _all_as_they_are(map(type, items)):
        items = [x if type(x) in _AS_THEY_ARE else _decode(x, resolve) for x in items]
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](items)
    if tag == "dict":
        return dict(zip(items[::2], items[1::2], strict=True))
    return interned(RECORDS[tag](*items))


def frame(*message: object) -> bytes:
    """For the judge."""
    return _framed(_ENCODE(message).encode())


class _Pickler(pickle.Pickler):
    dispatch_table: Any


def order(*message: object, refer: Callable[[Handle], object] = id) -> bytes:
    """For the learner's process. `refer` says how to name a port."""
    pickler = _Pickler(body := io.BytesIO())
    ports = {Handle: lambda handle: (port_of, (refer(handle),))}
    pickler.dispatch_table = copyreg.dispatch_table | ports
    pickler.dump(message)
    return _framed(body.getvalue())


@functools.cache
def _found(module: str, name: str) -> Any:
    return operator.attrgetter(name)(importlib.import_module(module))


class _Unpickler(pickle.Unpickler):
    """Looks up each class only once. `pickle.loads` goes through the import system each time."""

    find_class = staticmethod(_found)


def unpickled(data: bytes | bytearray) -> Any:
    """Only for the learner's process."""
    return _Unpickler(io.BytesIO(data)).load()


_resolvers: list[Callable[[Any], Handle]] = []


def port_of(reference: object) -> Handle:
    """Stands in a pickle for the function that `Channel.receive_order` was given."""
    return _resolvers[0](reference)


def _framed(body: bytes) -> bytes:
    if len(body) > MAX_FRAME:
        raise TooLarge(f"a value may take at most {MAX_FRAME:,} bytes")
    return _HEADER.pack(len(body)) + body


class Channel:
    """`waiting` is called each time the socket times out, and may raise to end the wait."""

    def __init__(self, connection: socket.socket, waiting: Callable[[], None] = lambda: None):
        self._socket = connection
        self._waiting = waiting
        self._buffer = bytearray()

    def send(self, data: bytes) -> None:
        while data:
            try:
                data = data[self._socket.send(data) :]
            except TimeoutError:
                self._waiting()

    def receive_order(self, resolve: Callable[[Any], Handle]) -> Any:
        """Only for the learner's process."""
        _resolvers[:] = [resolve]
        return unpickled(self._body())

    def _body(self) -> bytearray:
        (size,) = _HEADER.unpack(self._take(_HEADER.size))
        if size > MAX_FRAME:
            raise Garbled("the frame is too large")
        return self._take(size)

    def receive(self) -> list[Any]:
        try:
            message, _ = _DECODE(self._body().decode())
        except (ValueError, RecursionError) as error:
            raise Garbled(repr(error)) from None
        if type(message) is not list or not message:
            raise Garbled("not a message")
        return message

    def _take(self, size: int) -> bytearray:
        while len(self._buffer) < size:
            try:
                chunk = self._socket.recv(65536)
            except TimeoutError:
                self._waiting()
                continue
            if not chunk:
                raise ConnectionError("the other side has gone")
            self._buffer += chunk
        taken = self._buffer[:size]
        del self._buffer[:size]
        return taken

    def close(self) -> None:
        self._socket.close()
