"""Explains a refusal for the log. It decides nothing, and it checks no signature."""

from collections.abc import Iterator

import jwt

from course.mcp_oauth.live.remote import as_list, unverified_claims
from course.mcp_oauth.records import Settings


def differences(token: str, settings: Settings, now: int) -> Iterator[str]:
    """Yields each way in which a refused token differs from what the settings expect."""
    if not (claims := unverified_claims(token)):
        is_mistyped = token.count(".") == 2
        advice = "Send only the token after `Bearer`, with no quotes"
        yield f"it is not a signed JWT. {advice if is_mistyped else 'Opaque tokens do not work'}"
        return
    header, profile = jwt.get_unverified_header(token), settings.profile
    expected = [
        ("iss", claims, [settings.issuer]),
        ("aud", claims, [settings.resource]),
        ("alg", header, profile.algorithms),
        ("typ", header, profile.types),
        *((name, claims, [value]) for name, value in profile.required_claims.items() if value),
    ]
    for name, part, values in expected:
        if not any(found in values for found in as_list(part.get(name, ""))):
            allowed = " or ".join(map(ascii, values))
            advice = " (check ISSUER_PROFILE)" if part is header else ""
            yield f"its {name} is {part.get(name)!a:.120}, and not {allowed}{advice}"
    for name in ("exp", profile.user_claim, profile.client_claim, *profile.required_claims):
        if not claims.get(name):
            yield f"it has no {name} claim"
    if "kid" not in header:
        yield "its header has no kid"
    # Only the verifier applies the leeway. The log shows the numbers, for the reader to compare.
    clock = f"the time is {now} (the profile's leeway is {profile.leeway} seconds)"
    if isinstance(end := claims.get("exp"), int | float) and now >= end:
        yield f"it has expired: its exp is {end!a:.20}, and {clock}"
    if isinstance(start := claims.get("nbf"), int | float) and start > now:
        yield f"it is not valid yet: its nbf is {start!a:.20}, and {clock}"
