"""Plays a schedule on a design, and keeps a snapshot of the world after every event."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from course.refunds.events import DRIFT, Event
from course.refunds.oracle import Write, audit
from course.refunds.records import Request, Settings
from course.refunds.replay.designs import Design, Said, glance
from course.refunds.story import REVOKE, world
from course.simulation.database import Tables


@dataclass(frozen=True)
class Snapshot:
    """`said` is the design's view of the event, and `writes` the oracle's."""

    event: Event
    tables: Tables
    queue: Mapping[str, Request]
    said: Said | None
    writes: tuple[Write, ...]


@dataclass(frozen=True)
class Trace:
    snapshots: tuple[Snapshot, ...]

    @property
    def writes(self) -> list[Write]:
        return [write for snapshot in self.snapshots for write in snapshot.writes]

    @property
    def total(self) -> int:
        return sum(write.row["amount"] for write in self.writes)

    @property
    def broken(self) -> list[str]:
        return list(dict.fromkeys(rule for write in self.writes for rule in write.broken))

    def __str__(self) -> str:
        if unsafe := [write for write in self.writes if write.broken]:
            return f"✗ {unsafe[0]}. The ledger's total is {self.total}."
        return f"✓ No rule was broken. The ledger's total is {self.total}."


def play(design: Design, schedule: Sequence[Event], settings: Settings) -> Trace:
    stage = _Stage(design, settings)
    return Trace(tuple(map(stage.happen, schedule)))


class _Stage:
    def __init__(self, design: Design, settings: Settings) -> None:
        self._design = design
        self._settings = settings
        self._world = world(settings)
        self._database = self._world.database(design.fingerprint)
        self._requests = {request.key: request for request in self._world.approved}
        self._queued: set[str] = set()
        self._cleared: set[str] = set()
        self._revoked_at: int | None = None
        self._happened = Counter[str]()  # the kinds of event

    def happen(self, event: Event) -> Snapshot:
        self._happened[event.kind] += 1
        self._replicate(event.time)
        request, start = self._requests[event.key], len(self._database.history) - 1
        if event.kind in ("enqueue", "check", "write"):
            said = self._work(event, request)
        else:
            said = None
            self._interfere(event)
            self._replicate(event.time)
        false = dict.fromkeys(self._false_rules(event), 0)
        writes = audit(self._database.history[start:], self._world, [request], false)
        queue = {key: self._requests[key] for key in sorted(self._queued)}
        return Snapshot(event, self._database.tables, queue, said, tuple(writes))

    def _false_rules(self, event: Event) -> list[str]:
        """Returns the rules that the events so far have made false for the event's request."""
        settings, happened = self._settings, self._happened
        drift = DRIFT * happened["inflate"] if event.key == "k1" else 0
        is_rerouted = event.key == "k1" and happened["reroute"]
        is_false = {
            "limit": happened["widen"] or settings.amount + drift > settings.limit,
            "audience": is_rerouted,
            "expiry": event.time >= settings.lifetime,
            "revocation": happened["revoke"],
            "approval": drift or is_rerouted,
        }
        return [rule for rule in is_false if is_false[rule]]

    def _replicate(self, now: int) -> None:
        if self._revoked_at is not None and now >= self._revoked_at + self._settings.lag:
            self._database.change("", "UPDATE replica SET revoked = 1 WHERE id = 'G1'")

    def _work(self, event: Event, request: Request) -> Said:
        if event.kind == "enqueue":
            said = glance(self._database, "grants", request, event.time)
            self._queued |= {event.key} if said.allows else set()
            return said
        if event.key not in self._queued:
            return Said("skipped: it is not in the queue")
        if event.kind == "check":
            said = self._design.check(self._database, request, event.time)
            self._cleared |= {event.key} if said.allows else set()
            return said
        self._requests[event.key] = replace(request, delivery=request.delivery + 1)
        if event.key not in self._cleared:
            return Said("not written: the check refused it")
        self._cleared.remove(event.key)
        return self._design.write(self._database, request, event.time)

    def _interfere(self, event: Event) -> None:
        first = self._requests["k1"]
        if event.kind == "inflate":
            self._requests["k1"] = replace(first, amount=first.amount + DRIFT)
        elif event.kind == "reroute":
            self._requests["k1"] = replace(first, audience="gift-cards")
        elif event.kind == "widen":
            for table in ("grants", "replica"):  # Only revocation lags.
                widen = f"UPDATE {table} SET max_amount = max_amount + ? WHERE id = 'G2'"
                self._database.change("", widen, DRIFT)
        elif self._revoked_at is None:
            self._revoked_at = event.time
            self._database.change("", REVOKE, "G1")
