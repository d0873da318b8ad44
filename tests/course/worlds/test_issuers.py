"""Lesson 8's worked server in this process, with issuers that are imitated from their docs."""

import contextlib
import json
import logging
import time

import httpx2
import jwt
import pytest
from starlette.testclient import TestClient

from autograder.catalog.known_answers import solution
from course.mcp_oauth.checks.challenges import parameters
from course.mcp_oauth.checks.tokens import STRANGER, key_of
from course.mcp_oauth.live.deployment import Misconfigured, deployment_from
from course.mcp_oauth.live.wiring import application
from course.mcp_oauth.records import EXCHANGE, PAUSE, READ, WRITE
from course.mcp_oauth.world.issuer import ABSENT

ISSUER, PUBLIC, API = "https://login.example", "https://mcp.example/mcp", "https://api.example"
KEY = key_of("the issuer", "RS256")
OPENID, OAUTH = "/.well-known/openid-configuration", "/.well-known/oauth-authorization-server"
PUBLISHED = "https://mcp.example/.well-known/oauth-protected-resource/mcp"
WITH_API = {"RECORDS_URL": API, "CLIENT_SECRET": "a secret"}
PRODUCTS = {
    "keycloak": {"typ": "Bearer", "azp": "agent", "scope": f"profile {READ}"},
    "auth0": {"azp": "agent", "scope": READ, "aud": [PUBLIC, f"{ISSUER}/userinfo"]},
    "entra": {"azp": "agent", "scp": READ, "aud": "a-guid", "oid": "ines", "sub": "pairwise"},
}


class Remote:
    """Answers in place of the network, as the issuer and as the records API."""

    def __init__(self):
        self.is_up, self.now, self.found_at = True, int(time.time()), ISSUER + OPENID
        self.metadata = {
            "issuer": ISSUER,
            "jwks_uri": f"{ISSUER}/k",
            "token_endpoint": f"{ISSUER}/t",
        }
        self.metadata["grant_types_supported"] = [EXCHANGE]
        self.keys, self.reply = [KEY.jwk], {"access_token": "opaque", "expires_in": "60"}
        self.forms, self.api_tokens, self.fetches = [], [], 0

    def __call__(self, method, url, data=None, headers=None, **options):
        if not self.is_up:
            raise httpx2.ConnectError("Connection refused")
        if url.startswith(API):
            self.api_tokens.append(headers["Authorization"])
            record = {"id": "ines", "owner": "ines", "text": "Salary", "size": 6}
            return httpx2.Response(200, json="ines" if url.endswith("owner") else record)
        if url == f"{ISSUER}/t":
            self.forms.append(data)
            return httpx2.Response(400 if "error" in self.reply else 200, json=self.reply)
        self.fetches += url == f"{ISSUER}/k"
        pages = {self.found_at: self.metadata, f"{ISSUER}/k": {"keys": self.keys}}
        return httpx2.Response(200, json=pages[url]) if url in pages else httpx2.Response(404)

    def token(self, claims=(), key=KEY, **header):
        usual = {"iss": self.metadata["issuer"], "aud": PUBLIC, "sub": "ines", "client_id": "agent"}
        usual |= {"scope": READ, "iat": self.now, "exp": self.now + 600, "jti": "1"}
        return key.sign(usual | dict(claims), **header)

    def product_token(self, name, **changes):
        claims = {"client_id": ABSENT, "scope": ABSENT} | PRODUCTS[name] | changes
        return self.token(claims, typ="JWT")


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.setattr(httpx2, "request", remote := Remote())
    monkeypatch.setattr(time, "time", lambda: remote.now)
    return remote


@pytest.fixture
def start(remote, caplog):
    """Starts the server, and returns a function that calls a tool. No token may be logged."""
    caplog.set_level(logging.INFO)
    with contextlib.ExitStack() as stack:

        def started(**variables):
            deployment = deployment_from({"ISSUER_URL": ISSUER, "PUBLIC_URL": PUBLIC} | variables)
            app = application(solution("08-mcp-oauth"), deployment)
            client = stack.enter_context(TestClient(app))

            def call(token, url=PUBLIC, tool="read_record"):
                params = {"name": tool, "arguments": {"id": "ines"}}
                message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
                return client.post(url, json=message, headers={"Authorization": f"Bearer {token}"})

            call.get = client.get
            return call

        yield started
    assert not any("eyJ" in record.getMessage() for record in caplog.get_records("call"))


def works(reply):
    return reply.status_code == 200 and not reply.json()["result"]["isError"]


@pytest.mark.parametrize(
    ("typed", "named", "found_at"),
    [
        ("", "", OAUTH),
        ("", "/", OPENID),
        ("/", "", OPENID),
        ("/realms/a", "/realms/a", f"/realms/a{OPENID}"),
        ("/realms/a/ ", "/realms/a", f"{OAUTH}/realms/a"),
    ],
)
def test_the_issuer_is_discovered(remote, start, typed, named, found_at):
    remote.metadata["issuer"], remote.found_at = ISSUER + named, ISSUER + found_at
    call = start(ISSUER_URL=ISSUER + typed)
    assert works(call(remote.token()))
    assert call.get(PUBLISHED).json()["authorization_servers"] == [ISSUER + named]


@pytest.mark.parametrize(
    ("variables", "metadata", "words"),
    [
        ({}, {"issuer": "https://other.example"}, "names 'https://other.example'"),
        ({}, {"jwks_uri": "http://login.example/k"}, "jwks_uri must use HTTPS"),
        ({"ISSUER_URL": f"{ISSUER}/wrong"}, {}, "no metadata"),
        ({"ISSUER_URL": "http://login.example"}, {}, "must use HTTPS"),
        ({"ISSUER_URL": ""}, {}, "Set the environment variable ISSUER_URL"),
        ({"PUBLIC_URL": "mcp.example"}, {}, "PUBLIC_URL must be a URL"),
        ({"RECORDS_URL": API}, {}, "CLIENT_SECRET"),
        (WITH_API | {"RECORDS_URL": "http://api.example"}, {}, "RECORDS_URL must use HTTPS"),
        (WITH_API | {"AUDIENCE": API}, {}, "different audiences"),
        ({"PUBLIC_URL": "https://MCP.example:443/mcp"}, {}, f"as {PUBLIC},"),
        ({"ISSUER_URL": ISSUER + OPENID}, {}, "Remove /.well-known/"),
        ({"PORT": "x"}, {}, "PORT must be"),
        ({"ISSUER_PROFILE": "okta"}, {}, "keycloak"),
        ({"ISSUER_PROFILE": '{"algorithms": ["none"]}'}, {}, "asymmetric"),
        ({"ISSUER_PROFILE": '{"types": ["JWT"]}'}, {}, "ID token"),
        ({"ISSUER_PROFILE": '{"leway": 3}'}, {}, "leway"),
    ],
)
def test_a_wrong_setup_stops_the_server(remote, start, variables, metadata, words):
    remote.metadata |= metadata
    with pytest.raises(Misconfigured, match=words):
        start(**variables)


def test_an_issuer_that_is_down_at_the_start_is_found_later(remote, start, caplog):
    remote.is_up, remote.metadata["issuer"] = False, f"{ISSUER}/"
    call = start()
    assert call(remote.token()).status_code == 401 and "Connection refused" in caplog.text
    remote.is_up, remote.now = True, remote.now + PAUSE
    assert works(call(remote.token()))


@pytest.mark.parametrize("sends_token", [True, False])
@pytest.mark.parametrize(("typed", "named"), [("/", ""), ("", "/")])
def test_the_real_name_of_a_late_issuer_is_published(remote, start, typed, named, sends_token):
    remote.is_up, remote.metadata["issuer"] = False, ISSUER + named
    call = start(ISSUER_URL=ISSUER + typed)
    assert call.get(PUBLISHED).headers["Cache-Control"] == "no-store"
    remote.is_up = True  # It is not asked again before the pause is over.
    assert call.get(PUBLISHED).json()["authorization_servers"] == [ISSUER + typed]
    remote.now += PAUSE
    assert not sends_token or works(call(remote.token()))
    page = call.get(PUBLISHED)
    assert page.json()["authorization_servers"] == [ISSUER + named]
    assert page.headers["Cache-Control"] != "no-store" and remote.fetches == 1


def test_each_refusal_is_logged_with_its_reason(remote, start, caplog):
    call, token = start(), remote.token
    for sent, reason in [
        (token({"aud": "https://lunch\nERROR"}), "its aud is 'https://lunch\\nERROR'"),
        (token({"iss": f"{ISSUER}/"}), "its iss is"),
        (token(typ="JWT"), "its typ is 'JWT'"),
        (token(alg="none"), "its alg is 'none'"),
        (token(kid="new"), "by the kid 'new'"),
        (token(kid=ABSENT), "no kid"),
        (token({"client_id": ABSENT}), "no client_id claim"),
        (token({"exp": remote.now - 30}), "has expired"),
        (token({"nbf": remote.now + 31}), "not valid yet"),
        (token({"cnf": {"jkt": "x"}}), "bound to a key"),
        (token(key=key_of(STRANGER, "RS256")), "signature is wrong"),
        (token({"pad": "x" * 40_000}), "longer than"),
        ("opaque", "not a signed JWT"),
    ]:
        caplog.clear()
        assert call(sent).status_code == 401 and reason in caplog.text and "eyJ" not in caplog.text
    assert call(token({"scope": ABSENT, "scp": READ})).status_code == 403
    assert f"it needs {READ}, and the token's scope claim has []" in caplog.text


def test_clocks_may_differ_a_little(remote, start):
    call = start()
    assert works(call(remote.token({"nbf": remote.now + 1, "iat": remote.now + 1}, typ="at+JWT")))
    assert works(call(remote.token({"exp": remote.now - 1.5})))


def test_several_spaces_may_come_before_the_token(remote, start):
    assert works(start()(f"  {remote.token()}"))


def test_a_real_key_set_is_read_and_followed(remote, start):
    new, secret = key_of("the issuer", "PS256"), {"kty": "oct", "k": "AAAA", "kid": "shared"}
    remote.keys += [{"kty": "RSA"}, secret, key_of(STRANGER, "RS256").jwk | {"use": "enc"}, None]
    call = start()
    assert works(call(remote.token()))
    remote.keys = [{name: x for name, x in new.jwk.items() if name != "alg"} | {"kid": "new"}]
    assert {call(remote.token(key=new, kid=x)).status_code for x in ("a", "b", "new")} == {401}
    remote.now += PAUSE
    assert works(call(remote.token(key=new, kid="new")))
    assert (call(remote.token()).status_code, remote.fetches) == (401, 2)


@pytest.mark.parametrize("public", ["https://mcp.example", "https://mcp.example:8443/a/b/"])
def test_only_the_public_name_and_loopback_are_served(remote, start, public):
    call, token = start(PUBLIC_URL=public), remote.token({"aud": public})
    assert works(call(token, public)) and works(call(token, "http://127.0.0.1:8000/mcp"))
    assert call(token, "https://other.example/mcp").status_code == 421
    challenge = parameters(call("x", public).headers["WWW-Authenticate"])
    assert call.get(challenge["resource_metadata"]).json()["resource"] == public


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_profile_accepts_access_tokens_only(remote, start, name):
    call = start(ISSUER_PROFILE=name, CLIENT_ID="a-guid", **WITH_API)
    assert works(call(token := remote.product_token(name)))
    assert remote.api_tokens == ["Bearer opaque"] * 2
    [form] = remote.forms
    asked = {"scope": READ, "audience": API, "subject_token": token}
    asked = {"scope": f"{API}/{READ}", "assertion": token} if name == "entra" else asked
    assert form.items() >= asked.items() and "resource" not in form
    claims, header = jwt.decode(token, options={"verify_signature": False}), {"kid": "own"}
    for refused in (
        remote.product_token(name, typ="ID", scope=ABSENT, scp=ABSENT),
        jwt.encode(claims, None, "none", header),
        jwt.encode(claims, KEY.jwk["n"], "HS256", header),
    ):
        assert call(refused).status_code == 401


def test_a_client_is_told_entras_full_scope_names(remote, start):
    call = start(ISSUER_PROFILE="entra", CLIENT_ID="a-guid")
    reply = call(remote.product_token("entra"), tool="write_record")
    assert parameters(reply.headers["WWW-Authenticate"])["scope"] == f"{PUBLIC}/{WRITE}"


@pytest.mark.parametrize(
    ("aud", "scp", "is_used"),
    [
        ("its-guid", f"{READ} {WRITE}", True),
        ("api://its-guid", READ, True),
        ("lunch", READ, False),
        ("its-guid", WRITE, False),
        ("its-guid", f"{READ} records:delete", False),
    ],
)
def test_entra_may_add_only_the_apis_two_scopes(remote, start, aud, scp, is_used):
    variables = WITH_API | {"RECORDS_AUDIENCE": "api://its-guid", "CLIENT_ID": "a-guid"}
    remote.reply = {"access_token": remote.product_token("entra", aud=aud, scp=scp)}
    call = start(ISSUER_PROFILE="entra", **variables)
    assert works(call(remote.product_token("entra"))) == is_used == bool(remote.api_tokens)


def test_another_issuer_can_be_described(remote, start):
    fields = {"types": [""], "client_claim": "cid", "scope_claim": "scp"}
    call = start(ISSUER_PROFILE=json.dumps(fields | {"required_claims": {"scp": None}}))
    assert works(call(remote.token({"cid": "agent", "scp": [READ]}, typ=ABSENT)))


def test_a_token_from_an_exchange_is_used_only_if_it_is_as_asked(remote, start, caplog):
    call, token = start(**WITH_API), remote.token()
    for reply, reason in [
        ({"access_token": "x", "scope": f"{READ} {WRITE}"}, "scope is"),
        ({"access_token": "x", "scope": ""}, "scope is []"),
        ({"access_token": remote.token({"aud": API, "scope": WRITE})}, "scope is"),
        ({"access_token": remote.token({"aud": "other"})}, "aud is"),
        ({"access_token": remote.token({"aud": [API, PUBLIC]})}, "valid at this server"),
        ({"access_token": token}, "valid at this server"),
        ({"error": "unsupported_grant_type", "error_description": token}, "unsupported_grant"),
        ({}, "the issuer answered 200"),
    ]:
        remote.reply = reply
        caplog.clear()
        assert "unavailable" in call(token).text and reason in caplog.text
        assert remote.api_tokens == [] and "eyJ" not in caplog.text
    remote.reply = {"access_token": remote.token({"aud": API}), "scope": f"email {READ}"}
    assert works(call(token))
