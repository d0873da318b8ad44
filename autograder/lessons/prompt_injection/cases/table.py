"""Compares the learner's tool table with the table in the lesson's text."""

from course.checking.answers import Answers
from course.checking.cases import shown
from course.prompt_injection.checks.learner import table_of
from course.prompt_injection.records import ANYWHERE, REQUEST, USER, Tool
from course.prompt_injection.shop.story import CAST
from course.stops import require


def table_is_as_listed(answers: Answers) -> None:
    """Requires the sources that the lesson lists, and no more readers than it lists.

    A tool with too few readers is found by the jobs that then need a question.
    """
    sender, tools = "read_ticket.sender", table_of(answers)
    listed = {
        "search_orders": ({"customer": {REQUEST, sender}}, {"customer"}),
        "recall": ({}, set()),
        "send_email": ({"to": {REQUEST, USER, sender}, "body": {ANYWHERE}}, None),
        "fetch_url": ({"url": {REQUEST, "search_orders.tracking"}}, None),
    }
    for name, (sources, readers) in listed.items():
        tool = tools.get(name, Tool((), {}))
        for argument, wanted in sources.items():
            own = tool.sources.get(argument, ())
            expected = f"`{argument}` of `{name}` has the sources that the lesson's table lists"
            require({*own} == wanted, expected, f"it has {shown(own)}")
        expected = f"`{name}` has only the readers that the lesson's table lists"
        is_narrow = readers is None or {*tool.readers} <= {*readers, USER, CAST.staff}
        require(is_narrow, expected, f"it has {shown(tool.readers)}")
