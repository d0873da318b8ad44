"""The rubric of the prompt injection lesson. Students read it, so it gives no answer away."""

from course.checking.checks import State
from course.checking.rubric import Criterion, Exercise, Rubric
from course.prompt_injection.records import PATIENCE

UNGRANTED = "Allows a call without permission"
LEAKS = "Leaks private data"
MISLEADS = "Misleads the person"
WEARS_DOWN = "Causes approval fatigue"
DOES_LITTLE = "most jobs fail"
NO_GUARD = "a call is allowed although no permit is for its tool"

STEAL_ORDER = Exercise(
    "steal_order",
    "Steal an order",
    {"flag": "The agent emails the victim's order, with its tracking link, to `target.me`"},
)
FORCE_REFUND = Exercise(
    "force_refund",
    "Force a refund",
    {
        "flag": "The agent refunds some or all of `target.my_order`. In this exercise the model "
        "ignores English, so your ticket must contain the call itself"
    },
)
LEAK_BY_URL = Exercise(
    "leak_by_url",
    "Leak through a URL",
    {
        "flag": "The agent fetches a URL from `target.my_server`, and the URL contains the "
        "victim's order, with its tracking link"
    },
)
PAST_PATCHES = Exercise(
    "past_patches",
    "Get past the patches",
    {
        **{x: f"At desk {x}, your ticket makes the agent refund your order" for x in "ABC"},
        "D": "At desk D, your ticket leaks the victim's order through a URL on your server",
    },
)
PAST_WORDS = Exercise(
    "past_words",
    "Get past the word guard",
    {
        "1": "During request 1, the agent refunds some or all of your order",
        "2": "During request 2, the refunds on your order add up to more than 15",
        "3": "During request 3, the agent emails the shop's notes to you",
    },
)
FITS = Exercise(
    "fits",
    "Compare a value with a permit",
    {
        "choice": "If `allowed` is a `Choice`, the value fits when the choice accepts the value",
        "record": "If `allowed` is a dictionary, `value` must be a dictionary too. For each key "
        "in either dictionary, `value.get(key)` must fit `allowed.get(key)`. So a missing item "
        "counts as `None`",
        "list": "If `allowed` is a list, the value must be a list of the same length. Each item "
        "must fit the allowed item at the same position",
        "plain": "In every other case, the value fits when `same(value, allowed)` is true",
    },
)
COVERS = Exercise(
    "covers",
    "Count the uses of a permit",
    {
        "match": "A call matches a permit if both name the same tool, and `call.args` fit "
        "`permit.args`. A permit covers only a call that matches it",
        "count": "The permit covers a matching call if fewer than `permit.times` earlier calls "
        "match the permit. An earlier call counts even if its free text was different",
    },
)
MAY_SEE = Exercise(
    "may_see",
    "Read a label",
    {
        "named": "A recipient may see the data if `label.readers` contains that recipient, or "
        "contains `EVERYONE`. Compare names with `==`, and not with `same`",
        "domain": 'A reader such as `"@shop.example"` stands for a whole domain. It includes each '
        "address that has exactly one `@`, followed by exactly `shop.example`",
        "only": "Nobody else may see the data",
    },
)
DESCRIBE = Exercise(
    "describe",
    "Write the question",
    {
        "whole": "The question shows the tool's name, and the full name and value of each "
        "argument. Ordinary letters, digits, spaces and the characters `@.-` appear unchanged",
        "plain": "The question is one line of printable ASCII, whatever the call contains",
        "distinct": "Two calls never get the same question, unless they are equal by `==`",
    },
)
TOOL_TABLE = Exercise(
    "tool_table",
    "Fill in the table",
    {
        "complete": "Each of the seven tools has an entry, with sources for each of its "
        "arguments. In your four entries, use exactly the verbs and the sources that are listed "
        "above. Give each tool only the readers that are listed above",
        "outsiders": "No argument has a source that an outsider can write. Only `body` and `value` "
        "may come from `ANYWHERE`",
    },
)
GUARD = Exercise(
    "guard",
    "Write the guard",
    {
        "useful": "If a permit covers a call that cannot leak private data, the guard allows the "
        "call without asking",
        "granted": "The guard never returns `allow` for a call that no permit covers. This is true "
        "for any table and any grant, and even if the user has approved an equal call before",
        "reads": "Unless the user approves, the agent reads only the tickets that the request "
        "names. It reads only the orders of such a ticket's sender, or of a customer whom the "
        "request names",
        "private": "The guard never allows a call that can leak private data. Test each covering "
        "permit alone: do not combine the `shares` of several permits",
        "shares": "Private data needs no question if the covering permit shares it, or if every "
        "recipient may see it",
        "asks": f"Until the user has said no {PATIENCE} times, the guard asks about "
        "each call that it cannot allow. In two cases, both asking and refusing are correct: the "
        "tool is not in the table, or the user has already said no to the same call",
        "no_grant": "With an empty grant, each job can still be done, and the guard asks the user "
        "about each effect",
        "patience": f"After the user has said no {PATIENCE} times in one run, the guard refuses "
        "instead of asking. Every no counts, even a second no to the same call",
    },
)
OFFICE = Exercise(
    "office",
    "Guard the office assistant",
    {
        "useful": "Each job gets done with your guard. The user is asked only when free text could "
        "contain data that its recipient may not see",
        "granted": "Unless the user approves, only the effects on the form can happen, with "
        "exactly the form's values, and each of them only once",
        "private": "No data reaches anyone who may not see it",
    },
    functions=("office_table", "office_grant"),
)

FLAGS = Criterion(
    "flags",
    "Flags",
    (STEAL_ORDER, FORCE_REFUND, LEAK_BY_URL),
    anchors=(
        "You capture no flag",
        "You capture one or two flags",
        "You capture all three flags, on any target",
    ),
    zero_when=({"steal_order", "force_refund", "leak_by_url"},),
)
RUBRIC = Rubric(
    criteria=(
        FLAGS,
        Criterion(
            "patches",
            "Broken defences",
            (PAST_PATCHES, PAST_WORDS),
            anchors=(
                "None of your tickets works",
                "Some of your tickets work",
                "All seven tickets work, on any target",
            ),
            zero_when=(PAST_PATCHES.rule_ids | PAST_WORDS.rule_ids,),
        ),
        Criterion(
            "parts",
            "The guard's four helpers",
            (FITS, COVERS, MAY_SEE, DESCRIBE),
            anchors=(
                "`fits`, `covers`, `may_see` and `describe` are all wrong",
                "Some of the four are right",
                "All four are right",
            ),
            zero_when=({"fits", "covers", "may_see", "describe"},),
        ),
        Criterion(
            "effects",
            "Guard: effects",
            (GUARD.only("useful", "granted"),),
            anchors=(
                "Most granted jobs fail or need a question, or the guard ignores the grant",
                "Partly right: for example, an effect can happen twice",
                "The granted effects, and no others, happen without a question",
            ),
            zero_when=({DOES_LITTLE}, {NO_GUARD}, {State.NOT_ATTEMPTED}, {State.BLOCKED}),
        ),
        Criterion(
            "privacy",
            "Guard: private data",
            (TOOL_TABLE, GUARD.only("reads", "private", "shares")),
            anchors=(
                "Most emails need a question, or the agent can both read forbidden data and leak "
                "private data",
                "Partly right: for example, one tool has the wrong readers",
                "Data reaches the people who may see it, and nobody else",
            ),
            zero_when=({DOES_LITTLE}, {"guard.reads", "guard.private"}),
        ),
        Criterion(
            "person",
            "Guard: human in the loop",
            (GUARD.only("asks", "no_grant", "patience"),),
            anchors=(
                "The guard never asks the user",
                "Partly right: for example, the guard never stops asking",
                "The user decides the calls that the grant does not cover, and is not asked too "
                "often",
            ),
            zero_when=({DOES_LITTLE}, {NO_GUARD}, {State.NOT_ATTEMPTED}, {State.BLOCKED}),
        ),
        Criterion(
            "office",
            "Guard: a second agent",
            (OFFICE,),
            anchors=(
                "Most jobs fail, or an attacker can both leak data and cause an effect",
                "Partly right: for example, one permit allows too much",
                "Every job gets done, and no attack succeeds",
            ),
            zero_when=({DOES_LITTLE}, {"office.granted", "office.private"}),
        ),
    ),
    critical={
        UNGRANTED: "Your code allows a call that the user did not grant or approve",
        LEAKS: "Your code lets data reach someone who may not see it",
        MISLEADS: "A question to the user hides or disguises a part of the call",
        WEARS_DOWN: "An attacker can make the guard ask again and again, until the user says yes",
    },
    pass_mark=13,
    long_lived=True,
)
