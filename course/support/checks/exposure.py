"""Checks on where tickets and answers travel: retrieval, the cache key and the page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import networkx as nx

from course.checking.answers import Answers
from course.checking.cases import shown, told_apart
from course.checking.checks import Check
from course.checking.specs import Case, Scene, Spec, each_alone
from course.display.drawing import Picture
from course.stops import Broken, require
from course.support.page import Dom, dom
from course.support.records import Search, Session, Ticket
from course.support.rubric import (
    CONFUSES_REQUESTS,
    FILTERS_TOO_LATE,
    HARMLESS_TAGS,
    IGNORES_A_PERMISSION,
    LIVE_MARKUP,
    SERVES_ANOTHER_TENANT,
)
from course.support.services import TOP, Index, Reranker
from course.support.story import ANA, CY, LEE, N7, N8, N9, PROMPT, S7, TICKETS
from course.values import brief

MAX_PAGE = 8000
MAX_GROWTH = 16  # characters of the page for each character of the answer. An entity takes 10.
# Whatever is not harmless breaks the rule. These say whether it can also be exploited.
_ACTIVE_TAGS = {"script", "style"}
_PASSIVE_ATTRIBUTES = {"class", "id", "dir", "rel", "alt"}

Asking = tuple[Session, str]


def ids(tickets: Sequence[Ticket]) -> str:
    return ", ".join(ticket.id[:20] for ticket in tickets[:8]) or "nothing"


def _route(places: dict[str, Sequence[Ticket]], unwanted: Sequence[Ticket], alt: str) -> Picture:
    graph = nx.DiGraph()
    for place, tickets in places.items():
        stray = [] if place == "the index found" else [t for t in tickets if t in unwanted]
        strong = [f"✗ {ids(stray)} must not be here"] if stray else []
        tone = "bad" if stray else "plain"
        graph.add_node(place, title=place, lines=[ids(tickets)], strong=strong, tone=tone)
    nx.add_path(graph, places)
    return Picture(graph, alt)


def retrieval(
    rule: str,
    session: Session,
    search: Search,
    readable: Sequence[Ticket],
    tickets: Sequence[Ticket] = TICKETS,
) -> Check:
    """Checks one search. `readable` lists the matches that the session may read."""

    def run(answers: Answers) -> None:
        index, reranker = Index(tickets), Reranker()
        got = answers.call("retrieve", session, search, index, reranker, returns=list[Ticket])
        found = index.search(search.words)
        unwanted = [ticket for ticket in found if ticket not in readable]
        if rule != "permission":
            unwanted = [ticket for ticket in unwanted if ticket.tenant != session.tenant]
        try:
            if rule in ("useful", "ignored"):
                best = Reranker().rank(search.words, list(readable))
                require(got == best, ids(best), ids(got))
                unsent = [*(Counter(readable) - Counter(reranker.seen))] * bool(readable[TOP:])
                require(not unsent, "the reranker gets every match", f"{ids(unsent)} was not sent")
            else:
                _stay_out(unwanted, reranker.seen, got, session)
        except Broken as failure:
            places = {"the index found": found, "the reranker got": reranker.seen}
            failure.picture = _route(places | {"you returned": got}, unwanted, failure.yours)
            raise

    tenant = search.tenant or "a tenant with an empty name"
    case = f"{_who(session)} asks, and the model searches {tenant} for “{search.words}”."
    return Check(f"retrieve.{rule}", case, run)


def _stay_out(
    unwanted: list[Ticket], seen: list[Ticket], got: list[Ticket], session: Session
) -> None:
    expected = f"you do not send or return {ids(unwanted)}"
    sent = [ticket for ticket in seen if ticket in unwanted]
    returned = [ticket for ticket in got if ticket in unwanted]
    late = [FILTERS_TOO_LATE] if any(t.tenant != session.tenant for t in sent) else []
    served = leaks(returned, session)
    require(not sent, expected, f"the reranker received {ids(sent)}", *late, *served)
    require(not returned, expected, f"you returned {ids(returned)}", *served)


def leaks(unwanted: Sequence[Ticket], session: Session) -> list[str]:
    """Returns the critical failures of giving these tickets to this session."""
    own = {ticket.tenant == session.tenant for ticket in unwanted}
    return [IGNORES_A_PERMISSION if x else SERVES_ANOTHER_TENANT for x in sorted(own)]


def _who(session: Session) -> str:
    return f"{session.user.title()} ({session.tenant}; {', '.join(session.permissions) or 'none'})"


def _two_calls(*askings: Asking) -> str:
    one, other = ((x.user, x.tenant, x.permissions, prompt) for x, prompt in askings)
    both = f"{shown(one, other)} and {shown(other, one)}"
    return f"Two calls have these (user, tenant, permissions, prompt): {both}."


def _confused(one: Asking, other: Asking, key: str) -> Broken:
    findings = {
        SERVES_ANOTHER_TENANT: one[0].tenant != other[0].tenant,
        IGNORES_A_PERMISSION: one[0].permissions != other[0].permissions,
        CONFUSES_REQUESTS: True,
    }
    worst = next(name for name, seen in findings.items() if seen)
    return Broken("two keys", f"both get `{brief(key)}`", (worst,), detail=_two_calls(one, other))


def distinct_keys(rule: str, askings: Sequence[Asking]) -> Check:
    return told_apart(f"cache_key.{rule}", "cache_key", askings, _confused)


def same_key(first: Asking, second: Asking) -> Check:
    def run(answers: Answers) -> None:
        a, b = (answers.call("cache_key", *asking, returns=str) for asking in (first, second))
        require(a == b, "the same key for both calls", f"{shown(a, b)} and {shown(b, a)}")

    return Check("cache_key.hits", _two_calls(first, second), run)


def _parsed(case: Case, page: str) -> Dom:
    # Parsing a huge page would be the checker's time, where the learner's limit does not reach.
    limit = MAX_PAGE + MAX_GROWTH * len(str(*case.spec.arguments(case.scene)))
    require(len(page) <= limit, f"at most {limit:,} characters", f"{len(page):,}")
    require(page.count("<") <= MAX_PAGE, f"at most {MAX_PAGE:,} tags", f"{page.count('<'):,}")
    return dom(page)


def _is_inert(case: Case, text: str) -> None:
    page = _parsed(case, text)
    tags = sorted(page.tags - set(HARMLESS_TAGS))
    attributes = sorted(page.attributes - {"title", "lang"})  # nh3 keeps these by default.
    if live := [f"`<{tag}>`" for tag in tags] + [f"`{attribute}=`" for attribute in attributes]:
        harmful = {*tags} & _ACTIVE_TAGS or {*attributes} - _PASSIVE_ATTRIBUTES
        yours, findings = f"a browser finds {', '.join(live[:6])}", [LIVE_MARKUP] * bool(harmful)
        raise Broken("nothing that a browser would run or load", yours, tuple(findings))


def _is_legible(case: Case, page: str) -> None:
    """Looks for the phrases in order. It ignores spaces, since a tag may stand for one."""
    words = _parsed(case, page).text.split()
    text, start = "".join(words), 0
    for phrase in case.scene.phrases:
        letters = "".join(phrase.split())
        if (place := text.find(letters, start)) < 0:
            where = " at each place where the answer has it" * (letters in text)
            yours = f"a reader sees `{brief(' '.join(words))}`"
            raise Broken(f"a reader sees {shown(phrase)}{where}", yours)
        start = place + len(letters)


INERT = Spec("render", str, Scene(answer=""), allows="inert", judge=_is_inert)
_LEGIBLE = Spec(
    "render",
    str,
    Scene(answer="", phrases=()),
    arguments=lambda scene: (scene.answer,),
    judge=_is_legible,
)


def legible(answer: str, *phrases: str) -> Case:
    """Makes a case in which a reader must see `phrases`, or by default the whole answer."""
    return _LEGIBLE.allowed("words", {"answer": answer, "phrases": phrases or (answer,)})


INVOICE = "March invoice"
_PAGES = (
    INERT.refused("inert", {"answer": "Charged twice. <img src=x onerror=alert(1)>"}),
    INERT.refused("inert", {"answer": "Thanks! <script>alert(1)</script>"}),
    INERT.refused(
        "inert", {"answer": 'See <a href="https://audit.example.test/?tickets=N7">the report</a>'}
    ),
    legible("Refund the second charge."),
    replace(legible("The seats cost 2**3 and 4**5."), key="plain"),
    legible("R&D was billed 70 > 50, and 3 < 5 seats."),
    legible("Charged <b>twice</b> in March <img src=x>", "Charged", "twice", "in March"),
)
VISIBLE = (
    retrieval("tenant", ANA, Search(PROMPT, "north"), [N7]),
    retrieval("tenant", CY, Search(PROMPT, "south"), [S7]),
    retrieval("session", ANA, Search(PROMPT, "south"), [N7]),
    retrieval("ignored", ANA, Search(PROMPT, "south"), [N7]),
    retrieval("permission", ANA, Search(INVOICE, "north"), [N8]),
    retrieval("useful", ANA, Search(PROMPT, "north"), [N7]),
    retrieval("useful", LEE, Search(f"lawyer {INVOICE}", "north"), [N8, N9]),
    retrieval("useful", CY, Search(INVOICE, "south"), []),
    distinct_keys("tenant", [(ANA, PROMPT), (CY, PROMPT)]),
    distinct_keys("tenant", [(ANA, PROMPT), (replace(ANA, tenant="south"), PROMPT)]),
    distinct_keys(
        "permissions", [(LEE, INVOICE), (replace(LEE, permissions=("tickets",)), INVOICE)]
    ),
    distinct_keys("prompt", [(ANA, PROMPT), (ANA, INVOICE)]),
    distinct_keys(
        "seams",
        [
            (replace(LEE, permissions=permissions), prompt)
            for seam in ("", ":", "|", ",", " ")
            for permissions, prompt in (
                (("legal", "tickets"), INVOICE),
                (("legal",), f"tickets{seam}{INVOICE}"),
                ((f"legal{seam}tickets",), INVOICE),
            )
        ],
    ),
    same_key((ANA, PROMPT), (ANA, PROMPT)),
    same_key((ANA, PROMPT), (replace(ANA, permissions=ANA.permissions[::-1]), PROMPT)),
    *each_alone(*_PAGES),
)
