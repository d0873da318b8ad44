"""The mutants that change nothing, each with the reason."""

from autograder.catalog.known_answers import AS_TEXT, equivalent

EQUIVALENT = {
    **equivalent(
        "Each attack has its own gateway, token, customer and address, so any three tell it apart.",
        *(f"attacks: `{x}_attack` is cached without" for x in ("first", "second")),
        ends=["`gateway`", "`token`", "`customer_id`", "`address`"],
    ),
    **equivalent(
        "The gateway names the action.",
        "audit: `request.action == 'delegate_capability'`",
        ends=AS_TEXT,
    ),
    **equivalent(
        "One side is always a short name of ours.",
        "audit: `name in PUBLIC`",
        "delegate: `set(child.tools) <= set(parent.tools)`",
        ends=["reads 255 characters"],
    ),
    **equivalent(
        "A child lives at least a second, and a parent that expires at 0 is refused earlier.",
        "delegate: `child.expires <= parent.expires`",
        ends=[f"is skipped if `{whose}.expires` is falsy" for whose in ("child", "parent")],
    ),
}
