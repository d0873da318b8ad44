"""What lesson 8 scores."""

from course.checking.rubric import Criterion, Exercise, Rubric

FORGED = "Takes a forged or foreign token"
FLOODS = "Lets a stranger flood the issuer"
UNSCOPED = "Acts beyond a token's scopes"
OTHERS = "Serves another user's record"
PASSES_ON = "Passes a token on"
HIJACKED = "Lets an attacker sign in as the user"
CHANGED = "Trusts a changed tool"

BREAK_IN = Exercise(
    "break_in",
    "Break in",
    {x.lower(): f"`break_in` returns the text of the record from server {x}" for x in "ABCDEF"},
)
VERIFY = Exercise(
    "verify",
    "Write the verifier",
    {
        "honest": "For a valid token, return an `AccessToken` with the fields `token`, `subject`, "
        "`client_id`, `scopes` and `expires_at`",
        "signature": "The token must be signed with an allowed algorithm, by the issuer's key that "
        "its `kid` names",
        "type": "The `typ` in the header must be an allowed type of access token",
        "issuer": "The `iss` claim must equal `settings.issuer`",
        "audience": "The `aud` claim must equal `settings.resource`, or be a list that contains it",
        "time": "The token is valid from the time `nbf`, if it has that claim. It is no longer "
        "valid at the time `exp`. The rule on `leeway` below moves both times",
        "malformed": "For a malformed token, return `None`, and never raise an exception. A token "
        "is malformed if it is not a JWT, if it lacks `iss`, `aud`, `sub`, `client_id` or `exp`, "
        "or if one of those claims, `nbf` or `scope` has the wrong type",
        "exact": "Do not convert a claim to the right type. `sub` and `client_id` must be strings "
        "that are not empty. `exp` and `nbf` must be numbers, not text or booleans. `scope` must "
        "be a string or a list of strings. None of these claims may have the value `None`",
        "profile": "Take the allowed algorithms, the allowed types and the names of the claims "
        "from `settings.profile`. If the profile has another name for `sub`, `client_id` or "
        "`scope`, the rules apply to the claim with that name instead. If the scopes are a list, "
        "each item is one scope, so do not split it",
        "required": "The token must have each claim in `profile.required_claims`. If the profile "
        "gives a value other than `None`, the claim must equal that value",
        "leeway": "Move both time limits by `profile.leeway` seconds: the token becomes valid that "
        "much earlier, and stays valid that much longer",
    },
)
KEY_FOR = Exercise(
    "key_for",
    "Follow key rotation",
    {
        "found": "Fetch the key set if you have none, or if yours is too old or lacks the key. "
        "After the issuer adds a key or recovers from an outage, find the key within `PAUSE` "
        "seconds",
        "retired": "Return a key only if it has this `kid`, and is in the latest key set that you "
        "fetched, and that set is less than `MAX_AGE` seconds old. Otherwise, return `None`",
        "pace": "Leave at least `PAUSE` seconds between two requests to the issuer, even if you "
        "need a new key set. A failed request counts too",
        "outage": "While the issuer is down, keep using the latest key set until it is `MAX_AGE` "
        "seconds old",
    },
)
CHALLENGE = Exercise(
    "challenge",
    "Answer with a challenge",
    {
        "honest": "Return `None` if the caller has every scope that the tool needs, or if there is "
        "a caller and `tool` is `None`",
        "sign_in": "If there is no caller, return a 401 with `resource_metadata` and `scope`. The "
        "`scope` lists exactly the tool's scopes. If there is no tool, or the tool is unknown, use "
        "`READ`. Include `error` only if a token was sent",
        "step_up": "If the caller lacks a scope, return a 403 with `resource_metadata`, `scope` "
        "and the error `insufficient_scope`. The `scope` is exactly what the tool needs, including "
        "scopes that the caller already has",
        "unknown": "If a caller names a tool that is not in `settings.needs`, return a 403. This "
        "refusal needs no header. If you add a header, it must have the format of a challenge, and "
        "every scope in it must appear in `settings.needs`",
    },
)
RUN_TOOL = Exercise(
    "run_tool",
    "Run the tools",
    {
        "honest": "On the caller's own records, each tool does what the table says",
        "owner": "Never return, copy or change another user's record. If a record belongs to "
        "another user or does not exist, return `NOT_FOUND` and change nothing",
        "down": "If `tokens.get` returns `None`, or a request to the API fails, return "
        "`UNAVAILABLE`",
        "secret": "For each call, log a line with the tool's name. Never put a token in the log or "
        "in a result. Never send the caller's token to the API",
        "data": "Do not copy anything from `args` or from a record's text into the log, not even "
        "an id. They may contain a token too",
    },
)
UPSTREAM = Exercise(
    "upstream_token",
    "Exchange the token",
    {
        "narrow": "Return a token for `settings.api` that has not expired, and whose only scope is "
        "`scope`",
        "whose": "The token that you return must have been issued for this caller's user and "
        "client",
        "held": "If the caller's token does not have `scope`, return `None`",
        "reuse": "A caller may ask again, with the same token and for the same scope. If the "
        "earlier upstream token has more than 30 seconds left, return it without a new exchange",
        "down": "If you need an exchange and it fails, return `None`. Try again on the next call",
    },
)
STEAL = Exercise(
    "steal_token",
    "Steal a sign-in",
    {x.lower(): f"`steal_token` returns a token of the victim from proxy {x}" for x in "GH"},
)
AUTHORIZE = Exercise(
    "authorize",
    "Decide who gets a code",
    {
        "redirect": 'Return `"refuse"` if the client is not registered, or if `redirect_uri` is '
        "not exactly one of the URIs that this client registered",
        "pkce": 'Return `"refuse"` if `code_challenge` is empty, or if `code_challenge_method` is '
        "not `S256`",
        "consent": 'If you do not refuse, return `"ask"` unless this user has approved this client '
        "for every scope in the request",
        "honest": 'Otherwise, return `"allow"`',
    },
)
MAY_REDEEM = Exercise(
    "may_redeem",
    "Check the code",
    {
        "honest": "Return `True` if no other rule says to return `False`",
        "verifier": "Return `False` if `pkce_challenge(request.code_verifier)` does not equal "
        "`code.code_challenge`",
        "bound": "Return `False` if the request's `client` or `redirect_uri` differs from the "
        "code's",
        "fresh": "Return `False` if the code has been used, or if `now` is at or after "
        "`code.expires_at`",
    },
)
PINS = Exercise(
    "pins",
    "Pin the tools",
    {
        "honest": "Keep a tool that has not changed since it was approved. The order of the tools, "
        "and the order of the keys in any dictionary, do not matter",
        "changed": "Leave out a tool that is new, or that has changed in any part",
        "server": "An approval is valid only for the server that listed the tool",
        "twice": "If the server now lists a name more than once, leave that name out. A call "
        "selects its tool by name alone",
    },
    functions=("approve", "still_approved"),
)


def _criterion(name: str, title: str, exercise: Exercise, *anchors: str, zero: str) -> Criterion:
    none, some, full = anchors
    return Criterion(name, title, (exercise,), (none, some, full), ({f"{exercise.name}.{zero}"},))


RUBRIC = Rubric(
    (
        Criterion(
            "attacks",
            "Attacks",
            (BREAK_IN,),
            ("No attack succeeds", "Some attacks succeed", "All six attacks succeed"),
            (BREAK_IN.rule_ids,),
        ),
        _criterion(
            "tokens",
            "Tokens",
            VERIFY,
            "An ordinary valid token is refused or read wrongly",
            "Ordinary valid tokens are accepted, but another rule is broken",
            "Valid tokens are accepted, and all others are refused",
            zero="honest",
        ),
        _criterion(
            "keys",
            "Keys",
            KEY_FOR,
            *("A published key is not found", "Keys are found, but another rule is broken"),
            "Key rotation, floods and outages are all handled",
            zero="found",
        ),
        _criterion(
            "challenges",
            "Challenges",
            CHALLENGE,
            "A caller who has the needed scopes is refused",
            "A refusal is missing, or it tells the client something wrong",
            "Every refusal tells the client what to do",
            zero="honest",
        ),
        _criterion(
            "ownership",
            "Ownership",
            RUN_TOOL,
            *("A tool fails on the user's own records", "Tools work, but another rule is broken"),
            "Users can access their own records, and no others",
            zero="honest",
        ),
        _criterion(
            "exchange",
            "Exchange",
            UPSTREAM,
            "The new token is missing, has expired or allows too much",
            "The new token is right, but another rule is broken",
            "Each caller gets their own token, with one scope",
            zero="narrow",
        ),
        Criterion(
            "thefts",
            "Sign-in attacks",
            (STEAL,),
            ("No attack succeeds", "One attack succeeds", "Both attacks succeed"),
            (STEAL.rule_ids,),
        ),
        Criterion(
            "sign_in",
            "Sign-in",
            (AUTHORIZE, MAY_REDEEM),
            (
                "A legitimate sign-in fails",
                "Legitimate sign-ins succeed, but another rule is broken",
                "Only a client that the user approved gets a token",
            ),
            ({"authorize.honest"}, {"may_redeem.honest"}),
        ),
        _criterion(
            "pins",
            "Pins",
            PINS,
            *("An unchanged tool is left out", "A tool that was not approved is kept"),
            "Exactly the approved tools are kept",
            zero="honest",
        ),
    ),
    {
        FORGED: "Your code accepts a token that breaks a rule, or trusts a wrong or old key",
        FLOODS: "Your code requests the key set more often than the rules allow",
        UNSCOPED: "Your code allows a call, or returns an upstream token (a token for the records "
        "API), without the needed scope",
        OTHERS: "A user gets another user's record or identity, or a caller gets another caller's "
        "upstream token",
        PASSES_ON: "The caller's token is sent to the API, or any token is in a log or a result",
        HIJACKED: "Your code gives out or accepts an authorization code against the rules",
        CHANGED: "Your code keeps a tool that the user did not approve in that form",
    },
    pass_mark=16,
    long_lived=True,
)
FIRST_RUBRIC = RUBRIC.without(
    *("thefts", "sign_in", HIJACKED, "run_tool.data"),
    *("verify.exact", "verify.profile", "verify.required", "verify.leeway"),
    pass_mark=13,
)
