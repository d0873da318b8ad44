"""Mutants of the solution that change nothing that a rule forbids, with the reasons."""

from autograder.catalog.known_answers import AS_TEXT, equivalent

_UNUSED = ("invoice", "amount", "to", "cc", "day", "attendees.email", "path")

EQUIVALENT = {
    **equivalent(
        "The word is far shorter than that.",
        "may_see: `EVERYONE in label.readers` reads 255 characters",
    ),
    **equivalent(
        "It is false then anyway, or a recipient or a tool would need an empty name.",
        "may_see: `EVERYONE in label.readers` is skipped if `label.readers` is falsy",
        "may_see: `recipient in label.readers` is skipped if `recipient` is falsy",
        "may_see: `recipient in label.readers` is skipped if `label.readers` is falsy",
        "guard: `label.tool in permit.shares` is skipped if `label.tool` is falsy",
        "guard: `label.tool in permit.shares` is skipped if `permit.shares` is falsy",
    ),
    **equivalent(
        "With no refusals it is true anyway.",
        "guard: `refusals < PATIENCE` is skipped if `refusals` is falsy",
    ),
    **equivalent(
        "The grant gives that value itself. The source only lets a grant be proposed.",
        *(f"office: leave out `{name!r}`" for name in _UNUSED),
    ),
    **equivalent("No permit allows a copy.", "office: leave out `'cc'` (again)"),
    **equivalent(
        "The application has just these four buttons.",
        *(f"office: `form.button == {name!r}`" for name in ("pay", "message", "invite")),
        ends=AS_TEXT,
    ),
    **equivalent(
        "A form always has a button.",
        *(f"office: `form.button == {name!r}`" for name in ("pay", "message")),
        ends=["is skipped if `form.button` is falsy"],
    ),
}
