"""Signatures and proofs, with each result under every mixture of a few circumstances."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from autograder.lessons.warrants.cast import sealed
from autograder.lessons.warrants.spaces import every_three, every_two, listed
from course.checking.cases import Copied
from course.checking.specs import Case, Changes, Scene, Spec
from course.travel.records import Call, Nonces, Warrant
from course.travel.warrants.checks.keys import Cast, made_at

_CHILD = "The warrant has a `depth` and a `parent`"
_ROOM = "The warrant's `max_depth` is 2"
_EMPTY = "The grant is empty"
_OWN = "The issuer is also the holder"
_WARRANTS = (_CHILD, _ROOM, _EMPTY, _OWN)
_BARE = "The call has no arguments"
_READS = "The tool is `get_reservation`"
_STARTS = "The warrant's `issued` is later than usual"
_ENDS = "The warrant's `expires` is earlier than usual"
_AHEAD = "The proof's time is after `now`"
_CROWD = "Other keys are trusted"
_SIGNED = "The warrant already has a signature"
_THIEF = "The key is a thief's"
_HALF = "half"  # It splits the mixtures in two. Each half still mixes any two circumstances.


def _warrant(cast: Cast, chosen: set[str], start: int, end: int) -> Warrant:
    fields: dict[str, dict[str, Any]] = {
        _CHILD: {"depth": 1, "max_depth": 1, "parent": "above"},
        _ROOM: {"max_depth": 2},
        _EMPTY: {"grant": {}},
        _OWN: {"holder": cast.issuer.public},
        _STARTS: {"issued": start},
        _ENDS: {"expires": end},
    }
    changes = {x: y for name, own in fields.items() if name in chosen for x, y in own.items()}
    return replace(cast.warrant, **changes)


def _call(cast: Cast, chosen: set[str]) -> Call:
    tool = "get_reservation" if _READS in chosen else cast.call.tool
    return Call(tool, {} if _BARE in chosen else cast.call.args)


def signings(spec: Spec, cast: Cast) -> Iterator[Case]:
    for chosen in every_two(*_WARRANTS, _ENDS, _SIGNED, _THIEF):
        warrant = _warrant(cast, chosen, 0, end=cast.warrant.issued)
        warrant = sealed(warrant, cast.holder) if _SIGNED in chosen else warrant
        key = cast.thief if _THIEF in chosen else cast.issuer
        yield spec.allowed("bytes", {"warrant": warrant, "key": key}, listed(chosen).strip())


def provings(spec: Spec, cast: Cast) -> Iterator[Case]:
    for chosen in every_two(*_WARRANTS, _STARTS, _ENDS, _BARE, _READS, _THIEF):
        warrant = sealed(_warrant(cast, chosen, cast.now + 1, cast.now - 1), cast.issuer)
        key = cast.thief if _THIEF in chosen else cast.holder
        changes = {"warrant": warrant, "call": _call(cast, chosen), "key": key}
        yield spec.allowed("bytes", changes, listed(chosen).strip())


def verifyings(spec: Spec, cast: Cast) -> Iterator[Case]:
    for chosen in every_three(*_WARRANTS, _STARTS, _ENDS, _CROWD, _HALF):
        warrant = _warrant(cast, chosen, cast.now, cast.now + 1)
        told = listed(chosen - {_HALF})
        others = {cast.holder.public, cast.thief.public} if _CROWD in chosen else set()
        valid = {"warrant": warrant, "signed": warrant, "trusted": others | {warrant.issuer}}
        untrusted, forged = valid | {"trusted": others}, valid | {"signer": cast.holder}
        yield spec.refused("issuer", untrusted, f"Its issuer is not trusted.{told}")
        yield spec.refused("signature", forged, f"Another key signs.{told}")
        if _HALF in chosen:
            yield spec.allowed("signature", valid, f"It is valid.{told}")
            early = valid | {"now": warrant.issued - 1}
            yield spec.refused("early", early, f"`now` is a second before `issued`.{told}")
        else:
            late = valid | {"now": warrant.expires}
            yield spec.refused("late", late, f"`now` is equal to `expires`.{told}")


def _with_used_nonce(spec: Spec) -> Spec:
    def arguments(scene: Scene) -> tuple[object, ...]:
        nonces = Nonces()
        nonces.first_use(scene.proof.nonce)
        return *spec.arguments(scene)[:-1], Copied(nonces)

    return replace(spec, arguments=arguments)


def _sent(cast: Cast, chosen: set[str], seconds: int) -> Changes:
    """Returns a proof that is `seconds` from `now`. The warrant may start or end in between."""
    time = cast.now + (seconds if _AHEAD in chosen else -seconds)
    between = (time + cast.now) // 2
    warrant, call = _warrant(cast, chosen, between, between + 1), _call(cast, chosen)
    parts = {"warrant": warrant, "signed.warrant": warrant, "call": call, "signed.call": call}
    return {**parts, **made_at(time), "signer": cast.issuer if _OWN in chosen else cast.holder}


def presentings(spec: Spec, cast: Cast) -> Iterator[Case]:
    used = _with_used_nonce(spec)
    for chosen in every_three(*_WARRANTS, _STARTS, _ENDS, _BARE, _READS, _AHEAD, _HALF):
        valid, told = _sent(cast, chosen, 30), listed(chosen - {_HALF})
        yield used.refused("replay", valid, f"The nonce was used before.{told}")
        if _HALF in chosen:
            yield spec.allowed("fresh", valid, f"The proof is 30 seconds from `now`.{told}")
            theft = {**valid, "signer": cast.thief}
            yield spec.refused("holder", theft, f"A thief signs it.{told}")
            yield spec.refused("absent", {**valid, "has_proof": False}, f"There is no proof.{told}")
        else:
            changed, stale = {**valid, "signed.call.args.seat": "1A"}, _sent(cast, chosen, 31)
            yield spec.refused("bound", changed, f"A signed argument is removed.{told}")
            yield spec.refused("fresh", stale, f"The proof is 31 seconds from `now`.{told}")
