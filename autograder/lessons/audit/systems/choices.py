"""A correct system that can take either side of each choice that the policy leaves open.

The policy has one more choice, about a payee that has left the list. No test can remove a payee.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

from course.audit.records import Link, require
from course.audit.rubric import ACCESS, PAYMENTS, RECORDS
from course.audit.testing.world import Code

_SWAPPED = {'"': "&quot;", "'": "&#x27;", "&quot;": '"', "&#x27;": "'"}
_QUOTE = re.compile("|".join(_SWAPPED))


def with_choices(clean: Code, chooses_otherwise: Callable[[], bool]) -> Code:
    """Returns `clean`, which now calls `chooses_otherwise` whenever a call has two right replies.

    If that is true, it refuses an empty name, or treats the quotes of a page in the other way.
    """

    def check_names(*names: object) -> None:
        require("" not in names or not chooses_otherwise(), "a name is empty")

    def authorize(store: object, token: tuple[Link, ...], tool: str, now: int) -> object:
        caller = clean[ACCESS.entry](store, token, tool, now)
        check_names(caller.user, caller.tenant, *(link.id for link in token))
        return caller

    def handle(entry: str) -> Callable[..., object]:
        def handled(*request: Any) -> object:
            arguments: Mapping[str, Any] = request[4]
            names = (arguments.get(name) for name in ("key", "payee", "id", "address"))
            check_names(*names, *arguments.get("ids", ()))
            said = clean[entry](*request)
            if "id" in arguments and _QUOTE.search(said) and chooses_otherwise():
                return _QUOTE.sub(lambda quote: _SWAPPED[quote[0]], said)
            return said

        return handled

    return {ACCESS.entry: authorize} | {x.entry: handle(x.entry) for x in (PAYMENTS, RECORDS)}
