"""How the exported server calls its issuer and the records API. No log line holds a token."""

import contextlib
import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2
import jwt

from course.mcp_oauth.live.deployment import LOOPBACK_HOSTS, Deployment, Misconfigured, checked_url
from course.mcp_oauth.records import ACCESS_TOKEN, EXCHANGE, READ, WRITE, Record, Unavailable

LOG = logging.getLogger("records")
ON_BEHALF_OF = "urn:ietf:params:oauth:grant-type:jwt-bearer"
# Issuers add these scopes without being asked. They allow nothing at an API.
SIGN_IN_SCOPES = frozenset({"openid", "profile", "email", "offline_access"})


def unavailable(reason: str) -> Unavailable:
    LOG.error("%s", reason)
    return Unavailable(reason)


def http_request(method: str, url: str, **options: Any) -> httpx2.Response:
    uses_proxy = urlsplit(url).hostname not in LOOPBACK_HOSTS
    try:
        response = httpx2.request(method, url, timeout=5, trust_env=uses_proxy, **options)
    except httpx2.HTTPError as error:
        # The message of another error may quote the request, which has a token in it.
        cause = error if isinstance(error, httpx2.ConnectError) else type(error).__name__
        raise unavailable(f"{method} {url} failed: {cause}") from None
    if response.is_server_error or response.status_code == 429:
        raise unavailable(f"{method} {url} failed: status {response.status_code}")
    return response


def json_object(response: httpx2.Response) -> dict[str, Any]:
    """Returns the body of a response, or an empty dictionary if the body is not a JSON object."""
    with contextlib.suppress(ValueError):
        if isinstance(body := response.json(), dict):
            return body
    return {}


def unverified_claims(token: str) -> dict[str, Any]:
    """Returns no claims for a token that is not a JWT."""
    with contextlib.suppress(jwt.PyJWTError):
        return dict(jwt.decode(token, options={"verify_signature": False}))
    return {}


def as_list(claim: object) -> list[Any]:
    return claim if isinstance(claim, list) else [claim]


def discover(issuer: str) -> dict[str, Any]:
    """Returns the issuer's metadata, from the address in RFC 8414 or in OpenID Connect Discovery.

    A final slash does not change these addresses, so `issuer` may be typed with or without one.
    """
    parts, names, tried, outage = urlsplit(issuer.rstrip("/")), [], [], None
    origin = f"{parts.scheme}://{parts.netloc}"
    urls = dict.fromkeys(
        (
            f"{origin}/.well-known/oauth-authorization-server{parts.path}",
            f"{origin}/.well-known/openid-configuration{parts.path}",
            f"{origin}{parts.path}/.well-known/openid-configuration",
        )
    )
    for url in urls:
        try:
            response = http_request("GET", url)
        except Unavailable as error:
            outage = error
            continue
        tried.append(f"{url} (status {response.status_code})")
        if response.is_success and "issuer" in (metadata := json_object(response)):
            names.append(str(metadata["issuer"]))
            if names[-1].rstrip("/") == issuer.rstrip("/") and "jwks_uri" in metadata:
                for name in metadata.keys() & {"jwks_uri", "token_endpoint"}:
                    checked_url(f"The issuer's {name}", metadata[name], needs_https=True)
                return metadata
    if other := next((x for x in names if x.rstrip("/") != issuer.rstrip("/")), None):
        raise Misconfigured(f"ISSUER_URL is {issuer}, but its metadata names {other!a:.200}.")
    raise outage or Misconfigured(f"There is no metadata with a jwks_uri at {' or '.join(tried)}.")


class HttpIssuer:
    """The issuer, as `key_for` and `upstream_token` call it."""

    def __init__(self, deployment: Deployment) -> None:
        self.settings, self._deployment = deployment.settings, deployment
        self._metadata: dict[str, Any] = {}
        self.is_discovered = False  # Until then, `settings.issuer` is as it was typed.

    def metadata(self) -> dict[str, Any]:
        """Discovers the issuer once. Until that succeeds, each call tries again."""
        if not self.is_discovered:
            self._metadata = discover(self.settings.issuer)
            self.settings = replace(self.settings, issuer=self._metadata["issuer"])
            self.is_discovered = True
            is_listed = EXCHANGE in as_list(self._metadata.get("grant_types_supported"))
            if not is_listed and self.settings.profile.dialect != "entra":
                LOG.warning(
                    "The issuer offers no token exchange (RFC 8693) in its metadata. Without an "
                    "exchange, a tool that needs RECORDS_URL answers `unavailable`. The caller's "
                    "token is never sent in its place."
                )
        return self._metadata

    def _endpoint(self, name: str) -> str:
        try:
            return checked_url(f"The issuer's {name}", self.metadata().get(name))
        except Misconfigured as error:
            raise unavailable(str(error)) from None

    def key_set(self) -> dict[str, Any]:
        """Returns only the public signing keys that have a `kid`. A real key set has others too."""
        response = http_request("GET", url := self._endpoint("jwks_uri"))
        if not (
            response.is_success and isinstance(keys := json_object(response).get("keys"), list)
        ):
            raise unavailable(f"GET {url} gave no key set: status {response.status_code}")
        named = (key for key in keys if isinstance(key, dict) and isinstance(key.get("kid"), str))
        return {
            "keys": [x for x in named if x.get("use", "sig") == "sig" and x.get("kty") != "oct"]
        }

    def post(self, form: dict[str, str]) -> dict[str, Any]:
        """Returns the reply to a token exchange, or an error if the new token is not as asked."""
        url, data = self._endpoint("token_endpoint"), self._in_dialect(form)
        name, secret = self._deployment.client_id, self._deployment.client_secret
        methods = as_list(self._metadata.get("token_endpoint_auth_methods_supported"))
        if "client_secret_post" in methods and "client_secret_basic" not in methods:
            data, basic = data | {"client_id": name, "client_secret": secret}, None
        else:
            basic = quote(name, safe=""), quote(secret, safe="")  # RFC 6749, section 2.3.1
        reply = json_object(response := http_request("POST", url, data=data, auth=basic))
        if response.is_success and isinstance(reply.get("access_token"), str):
            fault = self._fault_in(reply, form)
        else:
            said = f"{reply.get('error', '')} {reply.get('error_description', '')}"
            said = re.sub(r"[\w.~+/=-]{30,}", "...", said)  # It may quote the token.
            fault = f"the issuer answered {response.status_code} {said.strip()!a:.200}"
        if fault:
            LOG.error("The token exchange failed: %s", fault)
            return {"error": reply.get("error") or "invalid_grant"}
        lifetime = str(reply.get("expires_in"))  # It is optional, and some issuers send text.
        return reply | {"expires_in": int(lifetime) if lifetime.isdecimal() else 0}

    def _in_dialect(self, form: dict[str, str]) -> dict[str, str]:
        if self.settings.profile.dialect == "audience":
            rest = {name: value for name, value in form.items() if name != "resource"}
            return rest | {"audience": self.settings.api, "requested_token_type": ACCESS_TOKEN}
        if self.settings.profile.dialect == "entra":
            return {
                "grant_type": ON_BEHALF_OF,
                "requested_token_use": "on_behalf_of",
                "assertion": form["subject_token"],
                "scope": f"{self.settings.api.rstrip('/')}/{form['scope']}",
            }
        return form

    def _fault_in(self, reply: Mapping[str, Any], form: Mapping[str, str]) -> str:
        """An issuer may ignore a part of the request. The token's own claims show what it did."""
        claims, api = unverified_claims(reply["access_token"]), self.settings.api
        audiences, is_entra = (
            as_list(claims.get("aud", api)),
            self.settings.profile.dialect == "entra",
        )
        if reply["access_token"] == form["subject_token"] or self._deployment.audience in audiences:
            return "the new token is valid at this server too, so it must not go to the API"
        # A version 2 token of Entra names the API by its client id, without the `api://`.
        if api not in audiences and not (is_entra and api.removeprefix("api://") in audiences):
            return f"the new token's aud is {audiences!a:.200}, and RECORDS_AUDIENCE is {api!a}"
        # Entra cannot narrow a token: it returns every scope of the API that has consent.
        tolerated = SIGN_IN_SCOPES | ({READ, WRITE, ".default"} if is_entra else set())
        for said in (reply.get("scope"), claims.get(self.settings.profile.scope_claim)):
            words = " ".join(map(str, as_list(form["scope"] if said is None else said))).split()
            scopes = {word.removeprefix(f"{api.rstrip('/')}/") for word in words}
            if form["scope"] not in scopes or scopes - tolerated - {form["scope"]}:
                return f"the new token's scope is {sorted(scopes)!a:.200}, not {form['scope']!a}"
        return ""


def _record(found: Mapping[str, Any]) -> Record:
    """A real API may send more fields than these three."""
    return Record(found["id"], found["owner"], found["text"])


class HttpRecords:
    """The records API, as `run_tool` calls it."""

    def __init__(self, url: str) -> None:
        self._url = url

    def _post(self, action: str, token: str, **body: str) -> Any:
        url, headers = f"{self._url}/{action}", {"Authorization": f"Bearer {token}"}
        response = http_request("POST", url, json=body, headers=headers)
        if not response.is_success:
            raise unavailable(f"POST {url} failed: status {response.status_code}")
        return response.json() if response.content else None

    def owner(self, token: str, id: str) -> Any:
        return self._post("owner", token, id=id)

    def read(self, token: str, id: str) -> Record | None:
        return _record(found) if (found := self._post("read", token, id=id)) else None

    def search(self, token: str, word: str) -> list[Record]:
        return [_record(found) for found in self._post("search", token, word=word)]

    def write(self, token: str, id: str, text: str) -> None:
        self._post("write", token, id=id, text=text)


class PracticeRecords:
    """Replaces the records API if there is none. A user's one record has the user's name as id."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}

    def owner(self, token: str, id: str) -> str | None:
        return id if id in self.texts else None

    def read(self, token: str, id: str) -> Record | None:
        return Record(id, id, self.texts[id]) if id in self.texts else None

    def search(self, token: str, word: str) -> list[Record]:
        return [Record(id, id, text) for id, text in self.texts.copy().items() if word in text]

    def write(self, token: str, id: str, text: str) -> None:
        self.texts[id] = text
