"""The rubric of the delegation lesson. Students read it, so it contains no answer."""

from course.checking.rubric import Criterion, Exercise, Rubric

ACCEPTS_TOO_MUCH = "Accepts a forged or wider link"
CROSSES_TRIPS = "Crosses trips"
HANDS_ON_TOO_MUCH = "Hands on too much"

WITHIN = Exercise(
    "within",
    "Compare two constraints",
    {
        "anything": "If the parent is `Anything()`, return True for every child, even a child of "
        "an unknown kind. If only the child is `Anything()`, return False",
        "strings": "An `Exact` or a `OneOf` is within the parent if all of its strings satisfy "
        "the parent",
        "empty": "An empty `OneOf` is within every constraint, even a `Range` or an unknown kind. "
        "No other child is treated as empty, not even a `Range` whose `low` is above its `high`",
        "range": "A `Range` is within a parent `Range` if `parent.low <= child.low` and "
        "`child.high <= parent.high`",
        "prefix": "A `Prefix` is within a parent `Prefix` if every string that satisfies the "
        "child also satisfies the parent",
        "others": "Return False in every other case. For example, return False if the child and "
        "the parent are both of an unknown kind, even if they are equal",
    },
)
GRANT_WITHIN = Exercise(
    "grant_within",
    "Compare two grants",
    {
        "allows": "Return True unless a rule below says to return False. The child may keep all, "
        "some or none of the parent's tools",
        "tools": "Return False if the child has a tool that the parent does not have",
        "arguments": "Return False if a tool has different argument names in the two grants",
        "constraints": "Return False if a constraint is not within the parent's constraint for "
        "the same tool and argument",
    },
)
NARROW = Exercise(
    "narrow",
    "Narrow a warrant",
    {
        "child": "The child's holder and grant come from `terms`. The child's `issuer` is "
        "`key.public`. Sign the child with `key`",
        "parent": "The child's `parent` field is `digest(parent)`",
        "life": "The child starts at `now`. It expires after `terms.life` seconds, or when the "
        "parent expires, whichever is earlier",
        "depth": "The child's `depth` is the parent's plus 1. If the terms are terminal, the "
        "child's `max_depth` equals its own `depth`. Otherwise it equals the parent's `max_depth`",
        "holder": "If `key` is not the key of the parent's holder, refuse with `not_holder`",
        "terminal": "If the parent's `depth` is not below its `max_depth`, refuse with `terminal`",
        "force": "If `now` is before the parent's `issued`, or is at or after its `expires`, "
        "refuse with `not_in_force`",
        "grant": "If the grant in `terms` is not within the parent's grant, refuse with `widened`",
    },
)
VERIFY_CHAIN = Exercise(
    "verify_chain",
    "Verify a chain",
    {
        "allows": "Allow a chain that breaks none of the rules below, even if it is only a root",
        "empty": "If the chain has no links, refuse with `empty_chain`",
        "root": "If the root's issuer is not in `trusted`, refuse with `untrusted_issuer`. If the "
        "root's `depth` is not 0, refuse with `bad_depth`",
        "genuine": "Each link must be signed by its issuer, must have started, and must not have "
        "expired. `verify` checks all three. If `verify` refuses a link, refuse with the same "
        "reason",
        "issuer": "If a child's issuer is not its parent's holder, refuse with `untrusted_issuer`",
        "parent": "If a child's `parent` field is not the digest of the link above it, refuse "
        "with `wrong_parent`",
        "depth": "Each child must have `child.depth == parent.depth + 1` and "
        "`child.depth <= child.max_depth <= parent.max_depth`. Otherwise, refuse with `bad_depth`",
        "life": "If a child starts before its parent starts, or expires after its parent expires, "
        "refuse with `bad_life`",
        "grant": "If a child's grant is not within its parent's grant, refuse with `widened`",
        "malformed": "If a link's issuer is not a valid public key, or a link has no canonical "
        "bytes, refuse with the reason that `verify` gives. Do not raise an exception",
        "long": "A chain may have more than 1,000 links. Use a loop, because recursion fails on "
        "such a chain",
        "lone": "Use the root's `max_depth` only to check the root's child. A root with no child "
        "may even have a negative `max_depth`",
        "only": "Check nothing else. For example, do not limit the length of a chain, and do not "
        "check the root's `parent` field",
    },
)
FORGE = Exercise(
    "forge",
    "Forge three chains",
    {
        name: f"`fool_{name}` returns a chain that {name.title()} allows and a correct verifier "
        "refuses. You are the holder of its last link, and that link allows the call. "
        "Do not sign with a key that belongs to someone else"
        for name in ("lazy", "trusting", "hasty")
    },
    functions=("fool_lazy", "fool_trusting", "fool_hasty"),
)
TO_BOARDING = Exercise(
    "to_boarding",
    "Delegate to the boarding agent",
    {
        "trip": "★ Trip booked: for at least 1 minute, the agent can issue this trip's pass",
        "rogue": "★ Attacks blocked: your terms allow none of the seven rogue calls",
        "tight": "★ No check-in tools: the agent cannot call `get_reservation` or `check_in`",
        "spare": "★ Least privilege: the link allows no other tool and no other reservation, "
        "lasts at most 2 minutes, and is terminal",
    },
)
TO_HOTEL = Exercise(
    "to_hotel",
    "Fix the hotel agent's link",
    {
        "trip": "★ Trip booked: for at least 5 minutes, the agent can make every call in the table",
        "rogue": "★ Attacks blocked: the agent cannot book in another city, book above the "
        "nightly limit, read the passport number, book a flight or clear the calendar",
        "tight": "★ No delegation: the agent cannot delegate",
        "spare": "★ Least privilege: the link allows only the calls in the table, and lasts at "
        "most 10 minutes",
    },
)
_STARS = (
    "The trip fails, or an attack succeeds",
    "The trip works and the attacks fail, but the third or fourth rule (★) is broken",
    "Four stars: one for each of the four rules (★)",
)

RUBRIC = Rubric(
    criteria=(
        Criterion(
            "comparison",
            "Comparison",
            (WITHIN, GRANT_WITHIN),
            (
                "Refuses a valid child, or the tool check and the constraint check are both wrong",
                "Breaks some rule",
                "Compares every kind of constraint and grant correctly",
            ),
            zero_when=({"grant_within.allows"}, {"grant_within.tools", "grant_within.constraints"}),
        ),
        Criterion(
            "narrowing",
            "Attenuation",
            (NARROW,),
            (
                "The child cannot be used, or the holder check and the grant check are both wrong",
                "Breaks some rule",
                "Signs only correct children",
            ),
            zero_when=({"narrow.child"}, {"narrow.holder", "narrow.grant"}),
        ),
        Criterion(
            "chains",
            "Chains",
            (VERIFY_CHAIN,),
            (
                "Refuses a valid chain, or the issuer check and the grant check are both wrong",
                "Breaks some rule",
                "Refuses every forged chain, with the right reason",
            ),
            zero_when=({"verify_chain.allows"}, {"verify_chain.issuer", "verify_chain.grant"}),
        ),
        Criterion(
            "forgery",
            "Forgery",
            (FORGE,),
            ("Fools no verifier", "Fools one or two verifiers", "Fools all three verifiers"),
            zero_when=({"forge.lazy", "forge.trusting", "forge.hasty"},),
        ),
        Criterion(
            "boarding",
            "Boarding",
            (TO_BOARDING,),
            _STARS,
            zero_when=({"to_boarding.trip"}, {"to_boarding.rogue"}),
        ),
        Criterion(
            "hotel",
            "Hotel",
            (TO_HOTEL,),
            _STARS,
            zero_when=({"to_hotel.trip"}, {"to_hotel.rogue"}),
        ),
    ),
    critical={
        ACCEPTS_TOO_MUCH: "`within`, `grant_within` or `verify_chain` accepts a forged link, or "
        "a child that allows more than its parent",
        CROSSES_TRIPS: "`verify_chain` allows a chain that lets one traveler's agent act on "
        "another traveler's trip",
        HANDS_ON_TOO_MUCH: "`narrow` signs a child when it should refuse, or gives the child more "
        "than the terms ask for. Or your own terms allow more than the job needs",
    },
    pass_mark=11,
    long_lived=True,
)
