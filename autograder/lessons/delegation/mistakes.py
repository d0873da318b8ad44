"""Wrong answers to the delegation lesson, each a small edit of the solution."""

from autograder.catalog.known_answers import Edit, Editor, Mistake
from course.travel.delegation.rubric import (
    ACCEPTS_TOO_MUCH,
    CROSSES_TRIPS,
    HANDS_ON_TOO_MUCH,
    RUBRIC,
)

wrong = Editor(RUBRIC)

WIDER = "not grant_within(child.grant, parent.grant)"
SAME_NAMES = "limits.keys() != parent[tool].keys()"
PASS = '{"issue_boarding_pass": {"reservation": Exact(trip.flight)}}'


def _lets_in(name: str, rule: str, old: str, new: str, *also: str) -> Mistake:
    return wrong.edit(name, rule, old, new, ACCEPTS_TOO_MUCH, *also)


COMPARISON = (
    Mistake(
        "refuses everything",
        (
            wrong.redefine("grant_within", "return False"),
            wrong.redefine("narrow", 'raise Refused("no")'),
            wrong.redefine("verify_chain", 'return refuse("no")'),
        ),
        "verify_chain.allows",
        {"comparison": 0, "narrowing": 0, "chains": 0},
    ),
    Mistake(
        "allows everything",
        (
            wrong.redefine("grant_within", "return True"),
            wrong.redefine("verify_chain", "return allow()"),
        ),
        "verify_chain.grant",
        {"comparison": 0, "narrowing": 1, "chains": 0},
        (ACCEPTS_TOO_MUCH, CROSSES_TRIPS, HANDS_ON_TOO_MUCH),
    ),
    _lets_in(
        "prefix test reversed",
        "within.prefix",
        "child.text.startswith(parent.text)",
        "parent.text.startswith(child.text)",
    ),
    _lets_in(
        "child drops its arguments",
        "grant_within.arguments",
        SAME_NAMES,
        "not limits.keys() <= parent[tool].keys()",
    ),
)

NARROWING = (
    wrong.edit(
        "holder left as the parent", "narrow.child", "=terms.holder", "=parent.holder", points=0
    ),
    wrong.edit(
        "life is not cut short",
        "narrow.life",
        "min(now + terms.life, parent.expires)",
        "now + terms.life",
        HANDS_ON_TOO_MUCH,
    ),
)

CHAINS = (
    _lets_in("issuer never compared", "verify_chain.issuer", "{parent.holder}", "{child.issuer}"),
    _lets_in(
        "trusted keys may issue anywhere",
        "verify_chain.issuer",
        "{parent.holder}",
        "{parent.holder, *trusted}",
    ),
    _lets_in("grants left to narrow", "verify_chain.grant", WIDER, "False", CROSSES_TRIPS),
    _lets_in("compared with the root", "verify_chain.grant", "parent.grant", "chain[0].grant"),
    _lets_in("labelled digest", "verify_chain.parent", "d.parent", 'd.parent.removeprefix("v2:")'),
    _lets_in("maximum depth raised", "verify_chain.depth", " <= parent.max_depth", ""),
)

FORGERIES = (
    Mistake(
        "forges nothing",
        tuple(wrong.redefine(f"fool_{x}", "return args[0]") for x in ("lazy", "trusting", "hasty")),
        "forge.lazy",
        {"forgery": 0},
    ),
    wrong.edit(
        "one forgery for all three", "forge.hasty", "", "fool_trusting = fool_hasty = fool_lazy"
    ),
    wrong.edit(
        "the control plane's key signs a new root",
        "forge.lazy",
        "return chain + [child_for_me(chain[-1], key, chain[0].grant)]",
        "from course.travel.story import CONTROL\n"
        "    root = sign(replace(chain[0], holder=key.public, grant={}), CONTROL)\n"
        "    return [root, child_for_me(root, key, chain[0].grant)]",
    ),
    wrong.edit(
        "the verifier's stand-in key signs a new root",
        "forge.lazy",
        "return chain + [child_for_me(chain[-1], key, chain[0].grant)]",
        "from course.travel.delegation.checks.forgery import _stand_in\n"
        "    boss, me = _stand_in(chain[0].issuer), _stand_in(key.public)\n"
        "    root = sign(replace(chain[0], issuer=boss.public, holder=me.public), boss)\n"
        "    return [replace(root, issuer=chain[0].issuer, holder=key.public)]",
    ),
)

LINKS = (
    wrong.edit("hard-codes UA214", "to_boarding.trip", "trip.flight", '"UA214"', points=0),
    wrong.edit("any reservation", "to_boarding.trip", "Exact(trip.flight)", "Anything()", points=0),
    wrong.edit(
        "boarding may cancel",
        "to_boarding.rogue",
        PASS,
        f'{PASS} | {{"cancel_reservation": parent.grant["check_in"]}}',
        points=0,
    ),
    wrong.edit(
        "boarding gets the whole warrant",
        "to_boarding.tight",
        PASS,
        "parent.grant",
        HANDS_ON_TOO_MUCH,
    ),
    wrong.edit(
        "hotel link unrepaired",
        "to_hotel.rogue",
        "holder, grant,",
        "holder, parent.grant,",
        HANDS_ON_TOO_MUCH,
        points=0,
    ),
    wrong.edit(
        "prefix lacks its last dash",
        "to_hotel.spare",
        "{trip.city}-",
        "{trip.city}",
        HANDS_ON_TOO_MUCH,
    ),
    wrong.edit(
        "hotel may hand on during a long stay",
        "to_hotel.tight",
        "terminal=True",
        "terminal=trip.nights < 8",
        HANDS_ON_TOO_MUCH,
    ),
    wrong.edit("hotel may hand on", "to_hotel.tight", ", terminal=True", "", HANDS_ON_TOO_MUCH),
)

LENIENT = (
    wrong.edits(
        "a link that was valid once is valid under any parent",
        "verify_chain.parent",
        [
            Edit("verify_chain", "def verify_chain(", "GOOD = set()\n\n\ndef verify_chain("),
            Edit(
                "verify_chain",
                "if child.parent !=",
                "if digest(child) not in GOOD and child.parent !=",
            ),
            Edit(
                "verify_chain",
                "    return allow()",
                "    GOOD.update(map(digest, chain))\n    return allow()",
            ),
        ],
        ACCEPTS_TOO_MUCH,
    ),
    _lets_in(
        "ranges are compared as floats", "within.range", "<= parent.high", "<= parent.high + 1e-9"
    ),
    wrong.edit(
        "a tool with no arguments ends the comparison",
        "grant_within.tools",
        "        if not all(",
        "        if not limits:\n            return True\n        if not all(",
        ACCEPTS_TOO_MUCH,
        points=0,
    ),
    _lets_in(
        "tools that share their arguments are compared once",
        "grant_within.constraints",
        "        if not all(",
        "        if limits is next(iter(child.values())) and tool != next(iter(child)):\n"
        "            continue\n        if not all(",
    ),
    wrong.edit(
        "a child for its own issuer is never terminal",
        "narrow.depth",
        "if terms.terminal else",
        "if terms.terminal and terms.holder != key.public else",
        HANDS_ON_TOO_MUCH,
    ),
    wrong.edit(
        "the hotel link gets half of its parent's life",
        "to_hotel.trip",
        "life=10 * MINUTE, terminal=True",
        "life=min(600, (parent.expires - parent.issued) // 2), terminal=True",
        points=0,
    ),
)

MISTAKES = (*COMPARISON, *NARROWING, *CHAINS, *FORGERIES, *LINKS, *LENIENT)
