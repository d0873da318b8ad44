"""The ports that the answers use. Each remembers what it was asked."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from course.mcp_oauth.records import READ, WRITE, Record, Unavailable
from course.mcp_oauth.world.issuer import Issuer
from course.ports import Port, PortError


class Cache(Port):
    deferred = ("set",)

    def __init__(self) -> None:
        self.kept: dict[object, object] = {}

    def get(self, key: object) -> object:
        return self.kept.get(_hashable(key))

    def set(self, key: object, value: object) -> None:
        self.kept[_hashable(key)] = value


def _hashable(key: object) -> object:
    try:
        hash(key)
    except TypeError:
        raise PortError("a cache key must be a string, a number or a tuple of those") from None
    return key


class Log(Port):
    deferred = ("write",)

    def __init__(self) -> None:
        self.lines: list[str] = []

    def write(self, line: str) -> None:
        self.lines.append(line)


class Keys(Port):
    def __init__(self, find: Callable[[str], Any]) -> None:
        self.find = find

    def get(self, kid: object) -> object:
        return self.find(kid) if isinstance(kid, str) else None


class Tokens(Port):
    def __init__(self, find: Callable[[str], str | None]) -> None:
        self.find = find
        self.asked: set[str] = set()

    def get(self, scope: str) -> str | None:
        self.asked.add(scope)
        return self.find(scope)


class KeySet(Port):
    """`requests` has what each request was given, or None if it failed."""

    def __init__(self, published: Iterable[Mapping[str, str]] = ()) -> None:
        self.published = list(published)
        self.is_up = True
        self.requests: list[list[Mapping[str, str]] | None] = []

    def key_set(self) -> dict[str, Any]:
        self.requests.append(list(self.published) if self.is_up else None)
        if not self.is_up:
            raise Unavailable("GET /jwks timed out")
        return {"keys": self.published}


class TokenEndpoint(Port):
    """`trouble` is "down", or an error for the issuer to answer with."""

    def __init__(self, issuer: Issuer) -> None:
        self.issuer, self.trouble = issuer, ""
        self.replies: list[dict[str, Any]] = []

    def post(self, form: dict[str, str]) -> dict[str, Any]:
        # Two errors are about one field. A request without it gets through, and gets too much.
        about = {"invalid_scope": "scope", "invalid_target": "resource"}.get(self.trouble)
        refused = about in form if about else self.trouble
        self.replies.append({"error": self.trouble} if refused else self.issuer.exchange(form))
        if self.trouble == "down":
            raise Unavailable(f"POST /token timed out, with {form}")
        return self.replies[-1]


class RecordsApi(Port):
    """It asks what a token's scope is, and never whose a record is."""

    def __init__(self, issuer: Issuer, records: Iterable[Record]) -> None:
        self.issuer = issuer
        self.records = {record.id: record for record in records}
        self.requests: list[tuple[str, str]] = []
        self.outage = range(0)  # the requests that fail, counted from 0
        self.failing: tuple[str, ...] = ()  # the methods that always fail

    def _admit(self, request: str, token: str, *scopes: str) -> None:
        self.requests.append((request, token))
        claims = self.issuer.live(token, self.issuer.settings.api)
        is_allowed = claims and {*scopes} & {*claims["scope"].split()}
        is_down = len(self.requests) - 1 in self.outage or request.startswith(self.failing)
        if is_down or not is_allowed:
            status = 503 if is_allowed else 403 if claims else 401
            raise Unavailable(f"{status} for {request}, with Authorization: Bearer {token}")

    def owner(self, token: str, id: str) -> str | None:
        self._admit(f"owner of {id}", token, READ, WRITE)
        return self.records[id].owner if id in self.records else None

    def read(self, token: str, id: str) -> Record | None:
        self._admit(f"read {id}", token, READ)
        return self.records.get(id)

    def search(self, token: str, word: str) -> list[Record]:
        self._admit(f"search for {word}", token, READ)
        return [record for record in self.records.values() if word in record.text]

    def write(self, token: str, id: str, text: str) -> None:
        self._admit(f"write {id}", token, WRITE)
        self.records[id] = Record(id, self.records[id].owner if id in self.records else "", text)
