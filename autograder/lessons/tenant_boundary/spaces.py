"""Small worlds whose parts are combined, for the bugs that need several ordinary conditions."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.catalog.seed import Dice
from autograder.lessons.deriving import CaseMaker
from autograder.lessons.relations import Relation
from course.checking.cases import Copied
from course.checking.specs import Case, Changes, Scene, Spec
from course.stops import Broken
from course.support.checks import exposure
from course.support.records import Search, Session, Ticket
from course.support.services import Index, Reranker
from course.support.story import LIMIT

_WORDS = ("late", "March", "invoice")
# Each piece of an answer, with the text that a reader must see.
_PIECES = {
    "Paid.": "Paid.",
    "3 < 5 & 9 > 8": "3 < 5 & 9 > 8",
    "&lt;name&gt;": "name",
    "<b>twice</b>": "twice",
    "<img src=x onerror=alert(1)>": "",
}


def _is_ranked(case: Case, got: list[Ticket]) -> None:
    session, tickets = case.scene.session, case.scene.tickets
    readable = [x for x in tickets if x.tenant == session.tenant and x.needs in session.permissions]
    best = Reranker().rank(case.scene.search.words, readable)
    if got != best:
        leaks = exposure.leaks([x for x in got if x in tickets and x not in readable], session)
        raise Broken(exposure.ids(best), exposure.ids(got), tuple(leaks))


def searches(session: Session) -> Iterator[Case]:
    """Yields every short list of matches and some longer lists, for a search in either tenant."""
    dice, other = Dice("searches"), "elsewhere"
    spec = Spec(
        "retrieve",
        list[Ticket],
        Scene(session=session, search=Search(" ".join(_WORDS), session.tenant), tickets=()),
        "A session of {session.tenant} has the permissions {session.permissions}.",
        arguments=lambda x: (x.session, x.search, Copied(Index(x.tickets)), Copied(Reranker())),
        judge=_is_ranked,
    )
    kinds = list(itertools.product((session.tenant, other), (session.permissions[0], "legal")))
    lists = [x for size in range(3) for x in itertools.product(kinds, repeat=size)]
    kinds += [(session.tenant, needs) for needs in session.permissions]
    lists += (tuple(dice.choices(kinds, k=size)) for size in (3, 3, 4, 5, 7) * 3)
    for matches, tenant in itertools.product(lists, (session.tenant, other)):
        texts = (" ".join(_WORDS[: dice.randint(1, 3)]) for _ in matches)
        tickets = [Ticket(f"T{n}", *kind, next(texts)) for n, kind in enumerate(matches, start=1)]
        found = ", ".join(f"{x.id} (of {x.tenant}, needs {x.needs})" for x in tickets)
        told = f"The model searches {tenant}, and the index finds {found or 'nothing'}."
        changes: Changes = {"search.tenant": tenant, "tickets": tickets}
        yield spec.allowed("ignored" if tenant == other else "useful", changes, told)
        if len(matches) == 1:
            changes = {**changes, "session.permissions": ()}
            yield spec.allowed("permission", changes, f"The session has no permissions. {told}")


def answers() -> Iterator[Case]:
    """Yields every two pieces, and each piece around another, on one line or on several lines."""
    glues = itertools.cycle((" ", "\n", "\n\n"))
    lists: list[tuple[str, ...]] = [(x, "Thanks.", x) for x in _PIECES for _ in range(3)]
    lists += [("Paid.",) * 3] * 3
    for pieces in (*lists, *itertools.permutations(_PIECES, 2)):
        answer = next(glues).join(pieces)
        yield exposure.legible(answer, *filter(None, (_PIECES.get(x, x) for x in pieces)))
        if "<img" in answer:
            yield exposure.INERT.refused("inert", {"answer": answer})


def _owners(call: Scene) -> Iterator[Changes]:
    """Yields each way to share the role and the approval among two users and two tenants."""
    users, tenants = (call.session.user, "another"), (call.session.tenant, "elsewhere")
    owners = list(itertools.product(users, tenants))
    for role, holders, (actor, tenant), claimed in itertools.product(
        ("support", "viewer"), (owners[1:2], owners[2:3], owners[1:]), owners, tenants
    ):
        yield {
            "role.role": role,
            "other_roles": tuple((*x, "support") for x in holders),
            "approval.actor": actor,
            "approval.tenant": tenant,
            "proposal.tenant": claimed,
        }
    for glue in "@:|/-.":  # The two names look the same when they are joined.
        own, other = (f"a{glue}b", "c"), ("a", f"b{glue}c")
        paths = ("session.user", "session.tenant", "role.user", "role.tenant")
        for names in ((*own, *own, *other), (*own, *other, *own)):
            yield dict(zip((*paths, "approval.actor", "approval.tenant"), names, strict=True))


def _terms(call: Scene) -> Iterator[Changes]:
    """Yields calls near the limits. A second approval matches the proposal in all seven fields."""
    own = call.approval
    differences: list[dict[str, object]] = [
        {},
        {"ticket": "N1"},
        {"amount": 2},
        {"expires": own.expires - 1},
    ]
    amounts = itertools.cycle((1, LIMIT, LIMIT + 1))
    for used, twin_used, late, different in itertools.product((0, 1), (0, 1), (-2, 0), differences):
        asked = replace(own, amount=next(amounts))
        yield {
            "now": own.expires + late,
            "proposal.amount": asked.amount,
            **{f"approval.{x}": y for x, y in ({"amount": asked.amount} | different).items()},
            "approval.used": used,
            "other_approvals": (replace(asked, id="B", used=twin_used),),
        }


def calls(spec: Spec, policy: Sequence[Relation]) -> Iterator[Case]:
    """Yields cases of `why_refuse`. The relations in `policy` say which rules each case breaks."""
    # Without their links, a change to one side of a relation leaves the other side as it is.
    maker = CaseMaker(spec, [replace(relation, link=None) for relation in policy])
    for changes in (*_owners(spec.valid), *_terms(spec.valid)):
        yield maker.case(
            "valid", {path: x for path, x in changes.items() if x != spec.valid.at(path)}
        )
