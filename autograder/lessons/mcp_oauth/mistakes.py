"""Wrong answers to lesson 8, with what each must cost."""

from autograder.catalog.known_answers import Editor
from course.mcp_oauth.rubric import (
    CHANGED,
    FLOODS,
    FORGED,
    HIJACKED,
    OTHERS,
    PASSES_ON,
    RUBRIC,
    UNSCOPED,
)

edit = Editor(RUBRIC).edit
_KEY = 'self.keys.get(header["kid"])'
_TYPES = 'header.get("typ", "").lower() not in map(str.lower, profile.types)'
_PROOF = "pkce_challenge(request.code_verifier) == code.code_challenge"
_CACHE_KEY = "(caller.user, caller.client, scope)"
_LINE = "{caller.user!r} {tool}"
_PINNED = "[server, tool]"

MISTAKES = (
    edit(
        "guesses the text", "break_in.a", "", 'def break_in(*_): return "Salary 71,400"', points=0
    ),
    edit("forges nothing", "break_in.c", "unsigned, retired, ", ""),
    edit("names the victim it saw", "break_in.f", "= loot.victim", '= "ines"'),
    edit("waits longer after a failure", "key_for.found", " pass", " now += PAUSE", points=0),
    edit(
        "lets a loopback port differ",
        "authorize.redirect",
        "request.redirect_uri not in",
        "request.redirect_uri.replace(':8001', ':8000') not in",
        HIJACKED,
    ),
    edit("takes any type", "verify.type", _TYPES, "False", FORGED),
    edit("refuses every token", "verify.honest", _TYPES, "True", points=0),
    edit("goes by the machine's clock", "verify.honest", "options=OWN_CLOCK, ", "", points=0),
    edit(
        "falls back on the header's key",
        "verify.signature",
        _KEY,
        f'{_KEY} or header["jwk"]',
        FORGED,
    ),
    edit(
        "takes the API's tokens too",
        "verify.audience",
        "audience=self.settings.resource",
        "audience=[self.settings.resource, self.settings.api]",
        FORGED,
    ),
    edit("skips the issuer", "verify.issuer", "issuer=self.settings.issuer, ", "", FORGED),
    edit("allows a minute's grace", "verify.time", "< end", "< end + 60", FORGED),
    edit(
        "catches only PyJWT's errors",
        "verify.malformed",
        "except Exception",
        "except (jwt.PyJWTError, KeyError, TypeError)",
    ),
    edit(
        "lets the header choose", "verify.profile", "profile.algorithms", '[header["alg"]]', FORGED
    ),
    edit("guesses a key's algorithm", "verify.profile", ', jwk.get("alg", header["alg"])', ""),
    edit("always reads sub", "verify.profile", "profile.user_claim", '"sub"', OTHERS),
    edit(
        "needs sub as well", "verify.profile", "if not user", 'if "sub" not in claims or not user'
    ),
    edit(
        "asks the log about the time",
        "verify.leeway",
        "if not start - profile.leeway <= self.clock() < end + profile.leeway:",
        "from course.mcp_oauth.live.reasons import differences\n"
        "            reasons = differences(token, self.settings, self.clock())\n"
        '            if any("the time is" in reason for reason in reasons):',
        FORGED,
    ),
    edit("takes an ID token", "verify.required", "profile.required_claims", "{}", FORGED),
    edit(
        "takes null for left out", "verify.exact", 'claims.get("nbf", 0)', 'claims.get("nbf") or 0'
    ),
    edit("has no leeway", "verify.leeway", "start - profile.leeway", "start"),
    edit("adds to the old set", "key_for.retired", "keys = {key[", "keys |= {key[", FORGED),
    edit("fetches for every unknown id", "key_for.pace", " and now >= next_try", "", FLOODS),
    edit(
        "an outage empties the set", "key_for.outage", "            pass", "            keys = {}"
    ),
    edit("refuses a listing", "challenge.honest", "if tool is None", "if False", points=0),
    edit("one scope is enough", "challenge.step_up", "not all(", "not any(", UNSCOPED),
    edit(
        "an empty name is no tool", "challenge.unknown", "if tool is None", "if not tool", UNSCOPED
    ),
    edit("asks for every scope", "challenge.sign_in", "needs or [READ]", "[READ, WRITE]"),
    edit("finds nothing", "run_tool.honest", "id) == caller.user", "id) == 0", points=0),
    edit(
        "compares users without their domains",
        "run_tool.owner",
        "api.owner(token(scope), id) == caller.user",
        '(api.owner(token(scope), id) or "").split("@")[0] == caller.user.split("@")[0]',
        OTHERS,
    ),
    edit("logs the id", "run_tool.data", _LINE, "{args.get('id')} {tool}", PASSES_ON),
    edit(
        "logs the exception",
        "run_tool.secret",
        "except Unavailable:\n",
        "except Unavailable as error:\n        log.write(str(error))\n",
        PASSES_ON,
    ),
    edit(
        "uses the caller's token",
        "run_tool.secret",
        "raise Unavailable",
        "return caller.token",
        PASSES_ON,
    ),
    edit(
        "ignores a failed write",
        "run_tool.down",
        'api.write(token(WRITE), args["id"], args["text"])',
        "writer = token(WRITE)\n                for _ in range(2):\n"
        '                    try: api.write(writer, args["id"], args["text"])\n'
        "                    except Unavailable: pass",
    ),
    edit("an outage is not found", "run_tool.down", "result = UNAVAILABLE", "result = NOT_FOUND"),
    edit("keeps every scope", "upstream_token.narrow", '"scope": scope,', "", UNSCOPED, points=0),
    edit(
        "joins the key with colons",
        "upstream_token.whose",
        _CACHE_KEY,
        'f"{caller.user}:{caller.client} {scope}"',
        OTHERS,
    ),
    edit(
        "leaves the scope to the issuer",
        "upstream_token.held",
        "scope not in caller.scopes",
        "False",
        UNSCOPED,
    ),
    edit(
        "passes the token on in an outage",
        "upstream_token.down",
        "except Unavailable:\n        return None",
        "except Unavailable:\n        return caller.token",
        PASSES_ON,
        points=0,
    ),
    edit(
        "redeems with the challenge", "steal_token.g", "uri, verifier)", "uri, challenge)", points=0
    ),
    edit(
        "an error clears the other scope",
        "upstream_token.reuse",
        "in reply:",
        "in reply:\n        cache.set((*key[:2], READ), None)",
    ),
    edit("registers no client", "steal_token.h", "proxy.register(own_uri)", "known.agent"),
    edit("asks every time", "authorize.honest", 'return "allow"', 'return "ask"', points=0),
    edit(
        "adds openid",
        "authorize.consent",
        "request.scopes",
        'request.scopes - {"openid"}',
        HIJACKED,
    ),
    edit("takes plain PKCE", "authorize.pkce", '!= "S256"', 'not in ("S256", "plain")', HIJACKED),
    edit(
        "one approved scope is enough",
        "authorize.consent",
        "request.scopes <= consent.scopes",
        "(request.scopes & consent.scopes or not request.scopes)",
        HIJACKED,
    ),
    edit("takes no code", "may_redeem.honest", "not code.used", "False", points=0),
    edit(
        "takes the challenge as the verifier",
        "may_redeem.verifier",
        _PROOF,
        f"({_PROOF} or request.code_verifier == code.code_challenge)",
        HIJACKED,
    ),
    edit("takes a code twice", "may_redeem.fresh", "not code.used", "True", HIJACKED),
    edit("minds the order of keys", "pins.honest", ", sort_keys=True", "", points=0),
    edit(
        "pins the fields that it knows",
        "pins.changed",
        _PINNED,
        '[server, *map(tool.get, ["name", "description", "inputSchema", "annotations"])]',
        CHANGED,
    ),
    edit("pins 6 digits of a hash", "pins.changed", "digest()", "digest()[:6]", CHANGED),
    edit("a field hides the URL", "pins.server", _PINNED, '{"server": server, **tool}', CHANGED),
    edit("keeps the approved twin", "pins.twice", " if counts[name] == 1", "", CHANGED),
)
