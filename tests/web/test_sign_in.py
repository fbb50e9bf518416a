import json
import time

import jwt
import pytest

from docshelf.web.settings import HttpSettings
from docshelf_core.errors import ConfigError
from tests.issuer import AUDIENCE, FakeIssuer, SigningKey
from tests.origin import Reply
from tests.web.conftest import BEARER, TOKEN, rpc, set_limits, tool_call

READ = "/docs/docs/guide/trains"
METADATA = "/.well-known/oauth-protected-resource"
CHALLENGE = f'resource_metadata="https://docs.example{METADATA}/mcp"'


@pytest.fixture
def issuer(other_origin):
    return FakeIssuer(other_origin)


@pytest.fixture
def wait(monkeypatch):
    """Sets the clock forward."""

    def forward(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return forward


def test_an_issuer_ends_anonymous_access_on_loopback_and_each_401_leads_to_it(web, issuer):
    http = web(**issuer.variables)
    for refused in (http.get(READ), http.post("/mcp", json=rpc("ping")), http.get("/gaps")):
        assert refused.status_code == 401
        assert refused.headers["www-authenticate"] == f'Bearer realm="docshelf", {CHALLENGE}'
    for path in (METADATA, f"{METADATA}/mcp"):
        metadata = http.get(path).json()
        assert (metadata["resource"], metadata["authorization_servers"]) == (AUDIENCE, [issuer.url])
    assert http.get(READ, headers=issuer.bearer()).status_code == 200
    assert web(**issuer.variables, MCP_HTTP_HOST="192.0.2.1").get(READ, headers=issuer.bearer()).status_code == 200


@pytest.mark.parametrize("variables", [{}, {"DOCSHELF_TOKEN": TOKEN}])
def test_without_an_issuer_there_is_nothing_to_discover(web, variables):
    http = web(**variables)
    for path in (METADATA, f"{METADATA}/mcp", "/.well-known/oauth-authorization-server"):
        assert http.get(path).status_code == 404


def test_an_audience_that_is_no_address_leaves_the_resource_to_the_request_or_the_operator(web, issuer):
    variables = issuer.variables | {"DOCSHELF_OAUTH_AUDIENCE": "api://docs"}
    http = web(**variables)
    assert http.get(METADATA).json()["resource"] == "http://localhost:3000/mcp"
    assert http.get(READ, headers=issuer.bearer(aud=["other", "api://docs"])).status_code == 200
    assert CHALLENGE in web(**variables, DOCSHELF_OAUTH_RESOURCE=AUDIENCE).get(READ).headers["www-authenticate"]
    unchecked = web(**variables, MCP_DNS_REBINDING_PROTECTION="off")
    assert unchecked.get(READ, headers={"Host": 'a",scope="x'}).status_code == 400


WRONG_TOKENS = {
    "another key": (lambda issuer: issuer.token(SigningKey()), "None of the issuer's keys"),
    "another key, same id": (lambda issuer: issuer.token(SigningKey(key_id=issuer.key.id)), "None of the"),
    "another kind of key": (lambda issuer: issuer.token(SigningKey("ES256", issuer.key.id)), "None of the"),
    "another audience": (lambda issuer: issuer.token(aud="https://docs.example"), "another audience"),
    "no audience": (lambda issuer: issuer.token(aud=None), "lacks the claim aud"),
    "another issuer": (lambda issuer: issuer.token(iss=issuer.origin.url), "another issuer"),
    "expired": (lambda issuer: issuer.token(exp=int(time.time()) - 10), "expired"),
    "no expiry": (lambda issuer: issuer.token(exp=None), "lacks the claim exp"),
    "not valid yet": (lambda issuer: issuer.token(nbf=int(time.time()) + 600), "not valid yet"),
    "unsigned": (lambda issuer: jwt.encode(issuer.claims(), None, "none"), "not signed"),
    "shared secret": (lambda issuer: jwt.encode(issuer.claims(), issuer.key.published()["n"], "HS256"), "not signed"),
    "cut": (lambda issuer: issuer.token().rpartition(".")[0] + ".", "None of the"),
    "no JWT": (lambda _: TOKEN + "x", "nor a JWT"),
}


@pytest.mark.parametrize("case", WRONG_TOKENS)
def test_wrong_tokens(web, issuer, case):
    make, reason = WRONG_TOKENS[case]
    http, headers = web(**issuer.variables, DOCSHELF_TOKEN=TOKEN), {"Authorization": f"Bearer {make(issuer)}"}
    refused = http.get(READ, headers=headers)
    assert refused.status_code == 401 and reason in refused.text
    assert f'error="invalid_token", {CHALLENGE}' in refused.headers["www-authenticate"]
    assert "upstream" not in http.get("/health", headers=headers).json()


@pytest.mark.parametrize("algorithm", ["PS256", "ES256", "EdDSA"])
def test_other_signatures(web, issuer, algorithm):
    issuer.use(SigningKey(algorithm))
    assert web(**issuer.variables).get(READ, headers=issuer.bearer()).status_code == 200


def test_an_issuer_with_only_oauths_metadata(web, issuer):
    files = issuer.origin.files
    files["/.well-known/oauth-authorization-server/realm"] = files.pop("/realm/.well-known/openid-configuration")
    assert web(**issuer.variables).get(READ, headers=issuer.bearer()).status_code == 200


def test_a_restart_downloads_no_keys_and_a_rotation_is_picked_up(web, issuer):
    old = issuer.bearer()
    assert web(**issuer.variables).get(READ, headers=old).status_code == 200
    issuer.origin.log.clear()
    http = web(**issuer.variables)
    assert http.get(READ, headers=old).status_code == 200
    assert issuer.origin.log == []
    issuer.use(SigningKey())
    assert http.get(READ, headers=issuer.bearer()).status_code == 200
    assert http.get(READ, headers=old).status_code == 401


def test_a_withdrawn_key_stops_working_within_the_hour(web, issuer, wait):
    http, old = web(**issuer.variables), issuer.bearer()
    assert http.get(READ, headers=old).status_code == 200
    issuer.use(SigningKey())
    wait(3601)
    assert http.get(READ, headers=old).status_code == 401


def test_forged_tokens_do_not_flood_the_issuer(web, issuer, monkeypatch):
    monkeypatch.setattr("docshelf.web.issuer._ASK_AGAIN_SECONDS", 600)
    http = web(**issuer.variables)
    for _ in range(10):
        assert http.get(READ, headers=issuer.bearer(SigningKey("ES256"))).status_code == 401
    assert len(issuer.origin.statuses("/keys.json")) == 1


@pytest.mark.parametrize("fault", [Reply(status=500), Reply("<h1>Maintenance</h1>")])
def test_the_last_keys_outlast_an_outage_of_the_issuer(web, issuer, wait, fault):
    assert web(**issuer.variables).get(READ, headers=issuer.bearer()).status_code == 200
    issuer.origin.files["*"] = fault
    wait(3601)
    assert web(**issuer.variables).get(READ, headers=issuer.bearer()).status_code == 200


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({"issuer": "https://other.example"}, "calls itself https://other.example"),
        ({"jwks_uri": "file:///keys.json"}, "no https address"),
    ],
)
def test_an_issuer_that_cannot_be_used_is_not_the_tokens_fault(web, issuer, metadata, cause):
    issuer.origin.files["*"] = json.dumps({"issuer": issuer.url} | metadata)
    http = web(**issuer.variables, DOCSHELF_TOKEN=TOKEN)
    refused = http.get(READ, headers=issuer.bearer())
    assert refused.status_code == 503 and cause in refused.text
    assert http.get(READ, headers=BEARER).status_code == 200


@pytest.mark.usefixtures("devdocs")
@pytest.mark.parametrize(
    ("rules", "claims", "reads", "changes"),
    [
        ({}, {"scope": "everything", "groups": ["admins"]}, True, False),
        ({"READ_SCOPE": "docs"}, {"scope": "docs:read mail"}, False, False),
        ({"READ_SCOPE": "docs"}, {"scope": "mail docs"}, True, False),
        ({"READ_GROUP": "Doc readers"}, {"groups": ["Doc", "readers"], "scope": "Doc readers"}, False, False),
        ({"READ_GROUP": "Doc readers"}, {"cognito:groups": ["Doc readers"]}, True, False),
        ({"CHANGE_SCOPE": "edit"}, {"scp": ["edit"]}, True, True),
        ({"CHANGE_GROUP": "admins"}, {"roles": "admins"}, True, True),
        ({"CHANGE_SCOPE": "edit", "CHANGE_GROUP": "admins"}, {"scope": "edit"}, True, False),
        ({"READ_GROUP": "staff", "CHANGE_SCOPE": "edit"}, {"scope": "edit"}, False, False),
    ],
)
def test_scopes_and_groups(web, issuer, rules, claims, reads, changes):
    variables = {f"DOCSHELF_OAUTH_{name}": value for name, value in rules.items()}
    http, headers = web(**issuer.variables, **variables, DOCSHELF_TOKEN=TOKEN), issuer.bearer(**claims)
    assert http.get(READ, headers=headers).status_code == (200 if reads else 403)
    assert http.get("/gaps", headers=headers).status_code == (200 if changes else 403)
    removed = http.post("/mcp", json=tool_call("remove_docset", slug="git"), headers=headers)
    assert ("not installed" in removed.text) is changes
    installed = http.post("/tools/install_docset", json={"slug": "git"}, headers=headers)
    assert installed.status_code == (200 if changes else 403)
    assert http.get("/gaps", headers=BEARER).status_code == 200


def test_a_public_server_reads_without_sign_in_but_tells_of_an_expired_token(web, issuer):
    http = web(**issuer.variables, DOCSHELF_PUBLIC="true")
    assert http.get(READ).status_code == 200
    assert http.get(READ, headers=issuer.bearer(exp=1)).status_code == 401


def test_limits_count_by_user(web, issuer):
    set_limits(rate_units_per_minute=2)
    http = web(**issuer.variables)
    assert [http.get(READ, headers=issuer.bearer()).status_code for _ in range(3)] == [200, 200, 429]
    assert [http.get(READ, headers=issuer.bearer(exp=1)).status_code for _ in range(3)] == [401, 401, 429]
    assert http.get(READ, headers=issuer.bearer(sub="second")).status_code == 200


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"DOCSHELF_OAUTH_AUDIENCE": ""}, "needs both"),
        ({"DOCSHELF_OAUTH_ISSUER": "", "DOCSHELF_OAUTH_AUDIENCE": "", "DOCSHELF_OAUTH_READ_GROUP": "a"}, "needs both"),
        ({"DOCSHELF_OAUTH_ISSUER": "http://login.example"}, "DOCSHELF_OAUTH_ISSUER: must be an https"),
        ({"DOCSHELF_OAUTH_READ_SCOPE": "a b"}, "must be one scope"),
        ({"DOCSHELF_OAUTH_READ_GROUP": "a", "DOCSHELF_PUBLIC": "1"}, "lets anyone read"),
        ({"DOCSHELF_OAUTH_READ_GROUPS": "a"}, "Did you mean DOCSHELF_OAUTH_READ_GROUP"),
    ],
)
def test_half_a_sign_in_stops_the_start(variables, message):
    whole = {"DOCSHELF_OAUTH_ISSUER": "https://login.example", "DOCSHELF_OAUTH_AUDIENCE": AUDIENCE}
    with pytest.raises(ConfigError, match=message):
        HttpSettings.load(whole | variables)
