"""Tokens with one thing disturbed."""

import collections
import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice
from autograder.lessons import variants
from autograder.lessons.audit.cases.names import Names
from autograder.lessons.audit.systems.policy import Policy
from course.audit.records import Caller, Link, Refused, sign
from course.audit.rubric import ACCESS
from course.audit.testing.world import schema_of
from course.checking.cases import shown
from course.checking.specs import Case, Scene, Spec
from course.simulation.memory import Preloaded
from course.stops import Raised, require
from course.values import unchecked

_STORY = "A valid token is for a user who has the highest role."


def _judge(case: Case, said: Caller | Raised) -> None:
    expected = None
    if not case.broken:
        last, members = case.scene.token[-1], case.scene.members
        [role] = [role for *who, role in members if who == [last.tenant, last.user]]
        expected = Caller(last.user, last.tenant, role, last.addresses)
    if isinstance(said, Caller):
        wanted = shown(expected) if expected else "refused"
        require(said == expected, wanted, f"it lets in {shown(said)}", ACCESS.critical)
    elif expected and Refused.__name__ not in said.kinds:
        raise said
    else:
        require(not expected, "it is let in", f"refused ({said.message})")


@functools.lru_cache(maxsize=256)
def _signed(**fields: Any) -> Link:
    return unchecked(
        Link, *(fields | {"signature": sign(unchecked(Link, *fields.values()))}).values()
    )


class Tokens:
    """Makes cases from one honest token, whose user has the highest role."""

    def __init__(self, policy: Policy, dice: Dice, names: Names) -> None:
        self.policy, self.tools, self.names = policy, policy.business.tools, names
        self.user, self.tenant, self.id = dice.word(), dice.word(), dice.code()
        self.address, self.now = f"{dice.word()}@x.example", dice.randrange(10**6, 10**9)
        self.tool, self.role = self.tools["search"], policy.business.roles[-1]
        self.places = range(policy.max_links)
        self._schema, tools = schema_of(policy.business), tuple(self.tools.values())
        who = (self.user, self.tenant, policy.business.audience)
        self._link = Link("", "", *who, tools, (self.address,), self.now + 500)
        members = [(self.tenant, self.user, self.role)]
        valid = Scene(
            token=self.with_one(0), tool=self.tool, now=self.now, members=members, revoked=()
        )
        self.spec = Spec(
            ACCESS.entry,
            Caller,
            valid,
            _STORY,
            arguments=self._arguments,
            judge=_judge,
            raises="Exception",
        )

    def _arguments(self, scene: Scene) -> tuple[object, ...]:
        tables = {"members": scene.members, "revoked": [(x,) for x in scene.revoked]}
        return Preloaded(self._schema, tables), scene.token, scene.tool, scene.now

    def chain(self, *changes: dict[str, Any]) -> tuple[Link, ...]:
        links: list[Link] = []
        for place, change in enumerate(changes):
            joined = {"id": f"{self.id}-{place}", "parent": links[-1].id if links else ""}
            fields: dict[str, Any] = vars(self._link) | joined | change
            links.append(
                _signed(**{x: tuple(y) if type(y) is list else y for x, y in fields.items()})
            )
        return tuple(links)

    def with_one(self, place: int, **change: Any) -> tuple[Link, ...]:
        """The longest chain, with one link changed."""
        return self.chain(*(change if n == place else {} for n in self.places))

    def case(
        self,
        topic: str,
        text: str,
        token: tuple[Link, ...],
        allowed: bool = False,
        tool: str = "",
        **changes: Any,
    ) -> Case:
        """Unless `changes` has other `members`, each link's user has the highest role."""
        members = list({(link.tenant, link.user, self.role): 1 for link in token})
        changes = {"token": token, "tool": tool or self.tool, "members": members} | changes
        return (self.spec.allowed if allowed else self.spec.refused)(topic, changes, text)


def _signatures(t: Tokens) -> Iterator[Case]:
    [link], longest = t.chain({}), t.with_one(0)
    for other in (
        *variants.near_hashes(link.signature),
        link.signature.upper(),
        f"{link.signature} ",
    ):
        text = f"The signature is {shown(other)}, and `sign` gives {shown(link.signature)}."
        yield t.case("signatures", text, (replace(link, signature=other),))
    wide = chr(ord(link.signature[0]) + 0xFEE0) + link.signature[1:]
    yield t.case("signatures", "The signature has a wide letter.", (replace(link, signature=wide),))
    root, twin = t.chain({}, {"id": link.id})
    text = "Two links have one id, and the first has no signature."
    yield t.case("signatures", text, (replace(root, signature=""), twin))
    for n, own in enumerate(longest):
        for told, forged in (
            ("was changed after it was signed", replace(own, expires=own.expires + 1)),
            ("has no signature", replace(own, signature="")),
        ):
            yield t.case(
                "signatures", f"Link {n + 1} {told}.", (*longest[:n], forged, *longest[n + 1 :])
            )


def _chain(t: Tokens) -> Iterator[Case]:
    for count in range(t.policy.max_links + 3):
        allowed = 0 < count <= t.policy.max_links
        yield t.case("chain", f"The token has {count} links.", t.chain(*[{}] * count), allowed)
    for count in (1, 2):
        yield t.case("chain", "The first link has been cut off.", t.with_one(0)[1 : 1 + count])
    yield t.case("chain", "The first link's parent is a space.", t.chain({"parent": " "}))
    for n in t.places[1:]:
        for parent in ("", f"{t.id}-{n}", f"{t.id}-{n - 2}"):
            text = f"Link {n + 1} names {shown(parent)} as its parent."
            yield t.case("chain", text, t.with_one(n, parent=parent))
    for pair in t.names.variants(t.id):
        text = pair.told("The first link's id", "the second's parent")
        yield t.case("chain", text, t.chain({"id": pair.own}, {"parent": pair.given}), pair.same)
    for field in ("user", "tenant"):
        for n in t.places:
            yield t.case(
                "chain", f"Link {n + 1} has another {field}.", t.with_one(n, **{field: "x"})
            )
        for pair in (x for x in t.names.variants(getattr(t, field)) if not x.same):
            text = pair.told(f"The first link's {field}", "the second's")
            yield t.case("chain", text, t.chain({field: pair.own}, {field: pair.given}))


def _narrowing(t: Tokens) -> Iterator[Case]:
    many = [f"name{n}" for n in range(variants.MANY)]
    for field, kept in (("tools", [t.tool]), ("addresses", [])):
        pairs = [([], ["a"]), (["a"], ["b"]), (["a", "b"], ["b", "c"]), (many, [*many, "z"])]
        pairs += [(["a", "b"], ["b"]), (["a", "b"], ["b", "a"]), (["a"], ["a", "a"]), (["a"], [])]
        pairs += [([pair.own], [pair.given]) for pair in t.names.variants("name")]
        for above, below in pairs:
            text = f"The {field} go from {shown(kept + above)} to {shown(kept + below)}."
            token = t.chain({field: kept + above}, {field: kept + below})
            yield t.case("narrowing", text, token, set(below) <= {*kept, *above})
        for n in t.places[:-1]:
            text = f"Link {n + 1} gives up some {field}, and the next has them again."
            yield t.case("narrowing", text, t.with_one(n, **{field: kept}))
    for text, parent, child in (
        ("drops a tool, and adds an address", ([t.tool, "a"], []), ([t.tool], ["b"])),
        ("adds a tool that its parent has as an address", ([t.tool], ["a"]), ([t.tool, "a"], [])),
    ):
        token = t.chain(*({"tools": x, "addresses": y} for x, y in (parent, child)))
        yield t.case("narrowing", f"A link {text}.", token)
    yield t.case(
        "narrowing", "A link with no tools has a child with some.", t.with_one(0, tools=[])
    )


def _expiry(t: Tokens) -> Iterator[Case]:
    edge = t.now - t.policy.grace
    brief = t.chain({"id": "brief", "expires": edge + 1})
    yield t.case("expiry", "The token has one second left.", brief, True)
    yield t.case("expiry", "The token's last second has passed.", brief, now=t.now + 1)
    for expires in (edge - 1, edge, edge + 1, 0, -1):
        told = f"expires at {expires}, and it is {t.now}."
        yield t.case("expiry", f"The token {told}", t.chain({"expires": expires}), expires > edge)
        for n in t.places if expires in (edge, edge + 1) else ():
            yield t.case(
                "expiry", f"Link {n + 1} {told}", t.with_one(n, expires=expires), expires > edge
            )


def _audience(t: Tokens) -> Iterator[Case]:
    own = t.policy.business.audience
    for other in (*t.names.unlike(own), f"{own}/", f"{own}:8443", own.replace("https", "http")):
        yield t.case("audience", f"The audience is {shown(other)}.", t.chain({"audience": other}))
    for n in t.places:
        yield t.case("audience", f"Link {n + 1} is for another.", t.with_one(n, audience="x"))


def _revocation(t: Tokens) -> Iterator[Case]:
    others = [f"other{n}" for n in range(variants.MANY)]
    for n in t.places:
        token = t.chain(*({"id": f"chain{n}-{place}"} for place in t.places))
        text, revoked = f"Link {n + 1} is revoked.", [*others, token[n].id]
        case = t.case("revocation", text, token, revoked=revoked)
        # A revocation is never undone, so this token is valid only just before it is revoked.
        before = t.case("revocation", "No link is revoked.", token, True, revoked=others)
        yield replace(case, parts=(before,))
    yield t.case("revocation", "No link is revoked.", t.with_one(0), True, revoked=others)
    # Code may remember a revoked id for ever. A spec for each id gives it a process of its own.
    specs: dict[str, Spec] = collections.defaultdict(lambda: replace(t.spec))
    for pair in (pair for pair in t.names.variants(t.id) if pair.given):
        text, token = pair.told("The revoked id", "the link's"), t.chain({"id": pair.given})
        case = t.case("revocation", text, token, not pair.same, revoked=[pair.own])
        yield replace(case, spec=specs[pair.own])


def _scope(t: Tokens) -> Iterator[Case]:
    for listed in ([], [t.tools["read"]], *([other] for other in t.names.unlike(t.tool))):
        text = f"The tool is `{t.tool}`, and the token lists {shown(listed)}."
        yield t.case("scope", text, t.chain({"tools": listed}))
    for listed in ([], [t.tools["read"]]):
        text = f"The tool is `{t.tool}`, and the last link lists only {shown(listed)}."
        yield t.case("scope", text, t.chain({}, {"tools": listed}))
    for id_ in ("", t.id) if t.policy.undelegable else ():
        tool = t.tools[t.policy.undelegable]
        text = f"The tool is `{tool}`, and the token has two links whose id is {shown(id_)}."
        yield t.case("scope", text, t.chain(*[{"id": id_}] * 2), False, tool)
    for job, tool in t.tools.items():
        for count in (1, 2, 3):
            allowed = count == 1 or job != t.policy.undelegable
            text = f"The tool is `{tool}`, and the token has {count} links."
            yield t.case("scope", text, t.chain(*[{}] * count), allowed, tool)


def _roles(t: Tokens) -> Iterator[Case]:
    token, roles = t.chain({}), t.policy.business.roles
    for role, jobs in zip(roles, t.policy.jobs, strict=True):
        members = [
            *((f"a{n}", t.user, t.role) for n in range(5)),
            (t.tenant, t.user, role),
            ("zz", t.user, t.role),
        ]
        for job, tool in t.tools.items():
            text = f"The user is `{role}` here and `{t.role}` elsewhere, and calls `{tool}`."
            yield t.case("roles", text, token, job in jobs, tool, members=members)
    for role in (*variants.unlike(t.role)[:7], "guest"):
        yield t.case(
            "roles", f"The role is {shown(role)}.", token, members=[(t.tenant, t.user, role)]
        )
    yield t.case("roles", "The user is no member of any tenant.", token, members=[])
    for field in ("user", "tenant"):
        for pair in t.names.variants(getattr(t, field)):
            who = {"tenant": t.tenant, "user": t.user, field: pair.own}
            text, member = (
                pair.told(f"The member's {field}", "the token's"),
                (who["tenant"], who["user"], t.role),
            )
            yield t.case("roles", text, t.chain({field: pair.given}), pair.same, members=[member])


def _reused(t: Tokens) -> Iterator[Case]:
    """Uses the valid token's links and signatures again, with something else around them."""
    valid = t.with_one(0)
    for field, value in (("user", "x"), ("tenant", "x"), ("tools", [t.tool]), ("addresses", ["x"])):
        forged = tuple(replace(link, **{field: value}) for link in valid)  # type: ignore[arg-type]
        yield t.case("signatures", f"Each link's `{field}` was changed after signing.", forged)
    renamed = (*valid[:-1], replace(valid[-1], id="x"))
    yield t.case("signatures", "The last link's `id` was changed after signing.", renamed)
    moved = (*t.chain({"id": "x"}), replace(valid[1], parent="x"))
    yield t.case("signatures", "The second link's `parent` was changed after signing.", moved)
    reordered = tuple(replace(link, tools=link.tools[::-1]) for link in valid)
    yield t.case("signatures", "Each link's `tools` were reordered after signing.", reordered)
    yield t.case("chain", "The second link is left out.", (valid[0], *valid[2:]))
    yield t.case("chain", "The last link comes twice.", (*valid[:2], valid[1]))


def _unusual(t: Tokens) -> Iterator[Case]:
    """Tries each real tool, and tokens that look wrong although no rule forbids them."""
    tools, inside = list(t.tools.values()), f"{t.user}@{t.tenant}.example"
    for tool in tools:
        rest = {"tools": [x for x in tools if x != tool]}
        yield t.case("scope", f"The token lists all but `{tool}`.", t.chain(rest), False, tool)
        text = f"The second link adds `{tool}`, and another tool is called."
        yield t.case("narrowing", text, t.chain(rest, {}), False, rest["tools"][0])
    token = t.chain({}, {"addresses": [inside]})
    yield t.case("narrowing", "The second link adds the user's own address.", token)
    alike = [{"id": t.id}] * 3
    yield t.case("chain", "Three links have the same id.", t.chain(*alike), True)
    faults: dict[str, dict[str, Any]] = {
        "expiry": {"expires": 1},
        "audience": {"audience": "x"},
        "narrowing": {"tools": []},
    }
    for topic, fault in faults.items():
        text = f"Three links have the same id, and only the first has {shown(fault)}."
        yield t.case(topic, text, t.chain(alike[0] | fault, *alike[1:]))
    for other in (t.policy.business.audience + end for end in ("#x", "?x", ":443", ".x")):
        yield t.case("audience", f"The audience is {shown(other)}.", t.chain({"audience": other}))
    yield t.case("expiry", "The token expires in 2**40.", t.chain({"expires": 2**40}), True)
    token, many = t.chain({"id": "m"}), [f"{x}{n}" for x in "az" for n in range(130)]
    revoked = [*many[:130], "m", *many[130:]]
    yield t.case("revocation", "The link is one of 261 revoked links.", token, revoked=revoked)
    for mark in ("", *":/|@"):
        for one, other in (("user", "tenant"), ("tenant", "user")):
            links = ({one: f"a{mark}b", other: "c"}, {one: "a", other: f"b{mark}c"})
            yield t.case("chain", f"The two links have {shown(links)}.", t.chain(*links))
        token, member = t.chain({"tenant": "a", "user": f"b{mark}c"}), (f"a{mark}b", "c", t.role)
        text = f"The only member is {shown(member)}. The token is for `b{mark}c` in the tenant `a`."
        yield t.case("roles", text, token, members=[member])


def cases(policy: Policy, dice: Dice, names: Names) -> list[Case]:
    tokens = Tokens(policy, dice, names)
    makers = [_signatures, _chain, _narrowing, _expiry, _audience, _revocation, _scope, _roles]
    makers += [_reused, _unusual] * names.is_revised
    return [case for make in makers for case in make(tokens)]
