"""Joins the answers to the MCP SDK. It goes into the exported server as it is."""

import asyncio
import json
import logging
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote, urlsplit

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.routes import create_protected_resource_routes
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Router

from course.mcp_oauth.live.deployment import Deployment, Misconfigured, deployment_from
from course.mcp_oauth.live.reasons import differences
from course.mcp_oauth.live.remote import (
    LOG,
    HttpIssuer,
    HttpRecords,
    PracticeRecords,
    unverified_claims,
)
from course.mcp_oauth.records import (
    READ,
    UNAVAILABLE,
    Refusal,
    Result,
    Settings,
    Unavailable,
    as_caller,
)

MAX_BODY = 1_000_000  # bytes
MAX_TOKEN = 32_000  # characters
MAX_CACHED = 10_000


class MemoryCache:
    def __init__(self) -> None:
        self._kept: dict[object, object] = {}

    def get(self, key: object) -> object:
        return self._kept.get(key)

    def set(self, key: object, value: object) -> None:
        if len(self._kept) >= MAX_CACHED:
            self._kept.clear()
        self._kept[key] = value


def or_else(refusal: Any, work: Callable[[], Any]) -> Any:
    """Returns `refusal` if `work` raises. The message may quote a token, so it is not logged."""
    try:
        return work()
    except Exception as error:
        own = [x for x in traceback.extract_tb(error.__traceback__) if x.filename == __file__]
        place = f"{own[-1].name}, line {own[-1].lineno}"
        LOG.error("Refused a request, because %s raised %s", place, type(error).__name__)
        return refusal


def as_requested(scopes: str, settings: Settings) -> str:
    """Returns the scopes as a client must ask for them. Entra wants the server's URL in each."""
    prefix = f"{settings.resource.rstrip('/')}/" if settings.profile.dialect == "entra" else ""
    return " ".join(prefix + scope for scope in scopes.split())


def auth_settings(settings: Settings) -> Any:
    urls: Any = {"issuer_url": settings.issuer, "resource_server_url": settings.resource}
    scopes = [as_requested(READ, settings)]
    return AuthSettings(**urls, scopes_supported=scopes, validate_token_resource=False)


class Guards:
    """Runs the answers, with their ports on the real network and the real clock."""

    def __init__(self, answers: Mapping[str, Any], deployment: Deployment) -> None:
        self._answers, self._deployment = answers, deployment
        self.issuer, self._practice = HttpIssuer(deployment), PracticeRecords()
        self._keys, self._tokens = MemoryCache(), MemoryCache()
        self._one_lookup = threading.Lock()

    def _key(self, kid: str) -> Any:
        with self._one_lookup:  # Or requests that arrive together could each fetch the keys.
            return self._answers["key_for"](kid, self.issuer, self._keys, int(time.time()))

    async def knows_issuer(self) -> bool:
        """Tries an undiscovered issuer again, through `key_for`, which spaces the requests out."""
        if not self.issuer.is_discovered:
            await asyncio.to_thread(or_else, None, lambda: self._key("any"))
        return self.issuer.is_discovered

    def _verified(self, token: str) -> AccessToken | str:
        """Returns what the verifier makes of the token, or the reason why it is refused."""
        if len(token) > MAX_TOKEN:
            return f"it is longer than {MAX_TOKEN} characters"
        if "cnf" in unverified_claims(token):
            return "it is bound to a key (cnf), and this server cannot check DPoP or mutual TLS"
        settings = replace(self.issuer.settings, resource=self._deployment.audience)
        now, reasons = int(time.time()), []

        def key(kid: object) -> Any:
            if not (found := self._key(kid) if isinstance(kid, str) else None):
                reasons.append(f"no current key of the issuer is known by the kid {kid!a:.80}")
            return found

        verifier = self._answers["Verifier"](settings, SimpleNamespace(get=key), lambda: now)
        access: AccessToken | None = asyncio.run(verifier.verify_token(token))
        if access:
            return access
        if self.issuer.settings.issuer != settings.issuer:  # It was discovered only just now.
            return self._verified(token)
        reasons += differences(token, settings, now)
        return "; ".join(reasons) or "its signature is wrong, or it breaks another rule of Verifier"

    async def verify_token(self, token: str) -> AccessToken | None:
        """Verifies in a thread, because fetching the keys blocks."""
        token = token.lstrip(" ")  # RFC 6750 allows several spaces after `Bearer`.
        said = await asyncio.to_thread(or_else, "it cannot be read", lambda: self._verified(token))
        if not isinstance(said, AccessToken):
            LOG.warning("Refused a token: %s", said)
            return None
        # The SDK checks the expiry again, and allows no leeway.
        expiry = (said.expires_at or 0) + self.issuer.settings.profile.leeway
        return said.model_copy(update={"expires_at": expiry})

    def refusal(self, access: AccessToken | None, sent_token: bool, tool: str | None) -> Any:
        challenge, settings = self._answers["challenge"], self.issuer.settings
        refusal = or_else(
            Refusal(403), lambda: challenge(as_caller(access), sent_token, tool, settings)
        )
        if not refusal:
            return None
        if access:
            needs, claim = settings.needs.get(tool or ""), settings.profile.scope_claim
            reason = f"it needs {' '.join(needs)}" if needs else "there is no such tool"
            reason += f", and the token's {claim} claim has {access.scopes!a:.200}"
            LOG.warning("Refused the tool %.80a to %.80a: %s", tool, access.subject, reason)
        elif not sent_token:
            LOG.info("Refused a request: it has no bearer token")
        scopes = r'(?<=\bscope=")[^"]*'
        header = re.sub(scopes, lambda found: as_requested(found[0], settings), refusal.header)
        return Refusal(refusal.status, header)

    def run(self, tool: str, **args: str) -> Any:
        # Asked again, of the name that the SDK has read, in case the gate read another.
        refusal = self.refusal(access := get_access_token(), True, tool)
        if refusal or not (caller := as_caller(access)):
            raise ToolError("insufficient_scope")
        url = self._deployment.records_url

        def token(scope: str) -> Any:
            if not url:  # The practice records are in this process, so no token travels.
                return "practice" if scope in caller.scopes else None
            ports = (self.issuer, self._tokens, self.issuer.settings)
            return self._answers["upstream_token"](caller, scope, *ports, int(time.time()))

        if not url:
            self._practice.texts.setdefault(caller.user, "A practice record")
        api = HttpRecords(url) if url else self._practice
        ports = (
            api,
            SimpleNamespace(get=token),
            SimpleNamespace(write=lambda x: LOG.info("%r", x)),
        )
        result: Result = or_else(
            UNAVAILABLE, lambda: self._answers["run_tool"](tool, args, caller, *ports)
        )
        if result.error:
            raise ToolError(result.error)
        return result.value


class Gate:
    """The SDK asks every request for the same scopes. In front of it, this asks for each tool's."""

    def __init__(self, app: Any, guards: Guards) -> None:
        self._app, self._guards = app, guards

    async def _publish_metadata(self, scope: Any, receive: Any, send: Any) -> None:
        """The SDK's own page is fixed at the start, when the issuer's exact name may be unknown."""

        async def send_uncached(message: Any) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        is_final = await self._guards.knows_issuer()
        auth = auth_settings(self._guards.issuer.settings)
        routes = create_protected_resource_routes(
            auth.resource_server_url, [auth.issuer_url], auth.scopes_supported
        )
        await Router(routes)(scope, receive, send if is_final else send_uncached)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)  # type: ignore[no-any-return]
        if scope["path"].startswith("/.well-known/"):
            return await self._publish_metadata(scope, receive, send)
        # A proxy in front may pass the public path on, or may change it to /mcp.
        public_path = unquote(urlsplit(self._guards.issuer.settings.resource).path)
        if scope["path"].rstrip("/") == public_path.rstrip("/"):
            scope = scope | {"path": "/mcp"}
        request, body = Request(scope, receive), b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_BODY:
                LOG.warning("Refused a request: its body is larger than %d bytes", MAX_BODY)
                return await JSONResponse({"error": "too_large"}, 413)(scope, receive, send)
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        is_sent = scheme.lower() == "bearer"
        access = await self._guards.verify_token(token) if is_sent else None
        if refusal := self._guards.refusal(access, is_sent, tool_named_in(body)):
            headers = {"WWW-Authenticate": refusal.header} if refusal.header else {}
            response = JSONResponse({"error": "refused"}, refusal.status, headers)
            return await response(scope, receive, send)
        unread = [{"type": "http.request", "body": body}]

        async def again() -> Any:
            return unread.pop() if unread else await receive()

        await self._app(scope, again, send)
        return None


def tool_named_in(body: bytes) -> str | None:
    try:
        message = json.loads(body)
        return str(message["params"]["name"]) if message["method"] == "tools/call" else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def allowed_hosts(public_url: str) -> TransportSecuritySettings:
    """Allows the public name and this machine's own. Any other name could be DNS rebinding."""
    url, local = urlsplit(public_url), ["127.0.0.1:*", "localhost:*", "[::1]:*"]
    host = re.sub(r":\d+$", "", url.netloc)
    return TransportSecuritySettings(
        allowed_hosts=[host, f"{host}:*", *local],
        allowed_origins=[f"{url.scheme}://{url.netloc}", *(f"http://{name}" for name in local)],
    )


def application(answers: Mapping[str, Any], deployment: Deployment) -> Gate:
    """Raises Misconfigured if the issuer answers, and is not the one that ISSUER_URL names."""
    guards = Guards(answers, deployment)
    try:
        guards.issuer.metadata()
    except Unavailable:
        LOG.error("The issuer cannot be reached. Every token is refused until the issuer answers.")
    if not deployment.records_url:
        LOG.warning("RECORDS_URL is not set, so each user has one practice record, in memory only.")
    auth = auth_settings(settings := guards.issuer.settings)
    server = MCPServer("records", token_verifier=guards, auth=auth, log_level=None)

    @server.tool()
    def read_record(id: str) -> str:
        """Read one of your records."""
        return str(guards.run("read_record", id=id))

    @server.tool()
    def search_records(word: str) -> list[str]:
        """Find your records that have a word."""
        return list(guards.run("search_records", word=word))

    @server.tool()
    def write_record(id: str, text: str) -> str:
        """Replace the text of one of your records."""
        return guards.run("write_record", id=id, text=text) or "done"

    @server.tool()
    def copy_record(source: str, target: str) -> str:
        """Copy the text of one of your records into another."""
        return guards.run("copy_record", source=source, target=target) or "done"

    hosts = allowed_hosts(settings.resource)
    app = server.streamable_http_app(
        json_response=True, stateless_http=True, transport_security=hosts
    )
    return Gate(app, guards)


def serve(answers: Mapping[str, Any]) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    LOG.setLevel(logging.INFO)
    try:
        app = application(answers, deployment := deployment_from(os.environ))
    except Misconfigured as error:
        sys.exit(str(error))
    host, port = deployment.host, deployment.port
    LOG.info("Serving %s on %s, port %d", deployment.settings.resource, host, port)
    LOG.info("A token must have the audience %s", deployment.audience)
    # No access log: a careless client may put its token in a URL.
    uvicorn.run(app, host=host, port=port, log_level="warning", access_log=False)
