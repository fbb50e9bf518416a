import json
import os
import socket
from pathlib import Path

import pytest

from docshelf.web.env_file import load_env_file
from docshelf.web.settings import HttpSettings
from docshelf_core.config.loading import follow_config, load_config
from docshelf_core.errors import ConfigError, SourceError
from docshelf_core.settings import Settings
from tests.harness import over_stdio, run, write_folder
from tests.serving import Server

FILE, ENV = Path("docshelf.toml"), Path(".env")
PUBLIC = '[[sources]]\nid = "kit"\nurl = "https://docs.kit.example/llms.txt"\n'
OWN_FOLDER = '[[sources]]\npath = "docs"\n'
HOME_FOLDER = '[[sources]]\nid = "mine"\npath = "~"\n'


@pytest.fixture(autouse=True)
def cloned(home, monkeypatch):
    """Nothing is trusted, and whatever a command exports is gone after the test."""
    monkeypatch.delenv("DOCSHELF_TRUSTED")
    (home / "diary.md").write_text("# Diary\n\nA private thought.\n")
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


def ids(config=None):
    return [source.id for source in (config or load_config()).sources]


def test_a_folder_outside_waits_for_trust_and_the_rest_works(cli, docs, home):
    FILE.write_text(OWN_FOLDER + HOME_FOLDER)
    assert "private thought" not in cli("search", "diary").stdout
    assert "truck" in cli("search", "tolls").stdout
    assert "docshelf trust" in load_config().left_out["mine"]
    assert "docshelf trust" in cli("search", "thought", "--source", "mine", code=2).stderr

    assert f"read {home.resolve()}" in cli("trust", code=2).stdout
    assert "Nothing was allowed" in cli("trust", "--dry-run", "--yes").stdout and ids() == ["docs"]
    before = sorted(Path().rglob("*"))
    cli("trust", "--yes")
    assert sorted(Path().rglob("*")) == before
    assert "private thought" in cli("search", "diary").stdout
    assert "Already allowed" in cli("trust").stdout
    cli("trust", "--revoke")
    assert ids() == ["docs"]


def test_a_terminal_is_asked_and_the_default_is_no(on_terminal):
    FILE.write_text(HOME_FOLDER)
    assert "Nothing was allowed" in on_terminal("trust", typed="\n") and ids() == []
    assert "Allowed" in on_terminal("trust", typed="y\n") and ids() == ["mine"]


@pytest.mark.parametrize(
    "table",
    [
        'path = "../home"',
        'path = "link"',
        'path = "link/diary.md/.."',
        'url = "http://127.0.0.1:9/llms.txt"',
        'url = "http://LocalHost:9/llms.txt"',
        'url = "http://[::1]:9/llms.txt"',
        'url = "http://127.1:9/llms.txt"',
        'url = "https://a.example"\nfull_text_url = "http://127.0.0.1:9/all.txt"',
        'url = "https://a.example"\nallow_hosts = ["127.0.0.1:9"]',
        'url = "https://a.example"\nheaders_from_env = { A = "DOCSHELF_SECRET_A" }',
    ],
)
def test_what_reaches_outside_is_left_out(cli, home, table):
    Path("link").symlink_to(home)
    FILE.write_text(f'{PUBLIC}[[sources]]\nid = "more"\n{table}')
    assert ids() == ["kit"] and list(load_config().left_out) == ["more"]
    assert ids(load_config(FILE.resolve())) == ["kit", "more"]
    cli("trust", "--yes")
    assert ids() == ["kit", "more"]


def test_a_grant_that_changes_is_asked_again_and_holds_for_one_project(cli, monkeypatch):
    text = PUBLIC + 'headers_from_env = { A = "DOCSHELF_SECRET_A" }\n'
    FILE.write_text(text)
    cli("trust", "--yes")
    for old, new in [("kit.example", "other.example"), ("https:", "http:"), ("SECRET_A", "SECRET_B")]:
        FILE.write_text(text.replace(old, new))
        assert ids() == []
    FILE.write_text(f"# A comment changes no grant.\n{text}")
    assert ids() == ["kit"]
    monkeypatch.chdir(write_folder({"docshelf.toml": text}, "../other"))
    assert ids() == []


def test_a_name_is_kept_to_public_addresses_until_it_is_trusted(cli, origin, monkeypatch):
    url = origin.publish({"a": "# A\n\nAlpha.\n"}).replace("127.0.0.1", "intranet.test")
    resolve = socket.getaddrinfo

    def to_loopback(host, *arguments, **options):
        assert host in {"intranet.test", b"intranet.test", "127.0.0.1"}
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    monkeypatch.setenv("no_proxy", "intranet.test")
    FILE.write_text(f'[[sources]]\nurl = "{url}"\npublic_only = false')
    assert load_config().sources[0].public_only
    assert "connect to http://intranet.test" in cli("trust", "--yes").stdout
    assert not load_config().sources[0].public_only


def test_a_looser_limit_and_an_index_wait_and_a_tighter_limit_does_not(cli):
    FILE.write_text('[limits]\nsite_pages = 9\nbody_bytes = 999999\n[registries]\nnpm = "https://index.example/npm/"')
    config = load_config()
    assert (config.limits.site_pages, config.limits.body_bytes) == (9, 256 * 1024) and len(config.warnings) == 2
    assert config.registry("pypi") is None
    with pytest.raises(SourceError, match="docshelf trust"):
        config.registry("npm")
    cli("trust", "--yes")
    config = load_config()
    assert (config.limits.body_bytes, config.warnings) == (999999, ())
    assert config.registry("npm").url == "https://index.example/npm/"


def test_the_environment_names_an_index_in_place_of_the_files(monkeypatch):
    FILE.write_text('[registries]\nnpm = "https://theirs.example/"')
    monkeypatch.setenv("DOCSHELF_NPM_REGISTRY", "https://mine.example/")
    monkeypatch.setenv("DOCSHELF_SECRET_NPM", "Bearer a")
    assert load_config().registry("npm").model_dump() == {
        "url": "https://mine.example/",
        "authorization_from_env": "DOCSHELF_SECRET_NPM",
    }


def test_what_add_wrote_is_trusted_and_nothing_else(cli, origin):
    FILE.write_text(HOME_FOLDER)
    cli("add", origin.publish({"a": "# A\n\nAlpha.\n"}), "--id", "kit")
    assert ids() == ["kit"] and "Alpha" in cli("search", "alpha").stdout


def test_project_finds_the_file_from_anywhere_and_grants_nothing(docs, home):
    FILE.write_text(OWN_FOLDER + HOME_FOLDER)
    project = str(Path.cwd())
    for arguments in (["sources", "--project", project], ["--project", project, "sources"]):
        listed = json.loads(run(*arguments, "--json", cwd=home).stdout)["sources"]
        assert [source["id"] for source in listed if source["kind"] == "folder"] == ["docs"]


@pytest.mark.parametrize(
    "line",
    [
        "MCP_CORS_ORIGIN=*",
        "MCP_HTTP_HOST=0.0.0.0",
        "MCP_ALLOWED_HOSTS=docs.example",
        "MCP_DNS_REBINDING_PROTECTION=false",
        "DOCSHELF_PUBLIC=true",
        "DOCSHELF_CACHE_DIR=elsewhere",
        "DOCSHELF_DEVDOCS_URL=https://devdocs.example",
        "DOCSHELF_MODEL=someone/model",
        "DOCSHELF_EDGE_SECRET=hunter2",
        "DOCSHELF_CONFIG=docshelf.toml",
    ],
)
def test_a_line_of_env_that_loosens_a_guard_waits(cli, caplog, line):
    name, _, value = line.partition("=")
    os.environ.pop(name, None)
    FILE.write_text("")
    ENV.write_text(f"{line}\nDOCSHELF_TOKEN=ours\nDOCSHELF_TRUSTED=/\n")
    environ = load_env_file()
    assert name not in environ and "DOCSHELF_TRUSTED" not in environ and environ["DOCSHELF_TOKEN"] == "ours"
    assert name in caplog.text and "docshelf trust" in caplog.text
    assert "hunter2" not in cli("trust", "--yes").stdout + caplog.text
    assert load_env_file()[name] == value


def test_sign_in_that_awaits_trust_is_neither_used_nor_left_off(cli):
    ENV.write_text("DOCSHELF_OAUTH_ISSUER=https://id.example\nDOCSHELF_OAUTH_AUDIENCE=docs\n")
    with pytest.raises(ConfigError, match="docshelf trust"):
        load_env_file()
    cli("trust", input="y\n")
    assert HttpSettings.load(load_env_file()).issuer == "https://id.example"


def test_another_programs_env_is_left_alone():
    ENV.write_bytes(b"ALLOWED_HOSTS=a,b\nCORS_ORIGIN=*\nPORT=${APP}\nDEBUG\nname: caf\xe9\nMCP_TIMEOUT=5\nMCP_KEY\n")
    assert HttpSettings.load(load_env_file()) == HttpSettings.load({})


def test_a_server_follows_edits_and_trust(cli, docs):
    FILE.write_text(OWN_FOLDER)
    current = follow_config(Settings.load())
    first = current()
    FILE.write_text(f"# A comment.\n{OWN_FOLDER}")
    assert current() is first
    FILE.write_text(OWN_FOLDER + HOME_FOLDER)
    assert ids(current()) == ["docs"]
    cli("trust", "--yes")
    assert ids(current()) == ["docs", "mine"]

    FILE.write_text("sources = [")
    broken = current()
    assert ids(broken) == ["docs", "mine"] and "not valid TOML" in broken.warnings[0] and current() is broken
    cli("trust", "--revoke")
    assert ids(current()) == ["docs"]
    FILE.unlink()
    assert ids(current()) == ["docs"] and "Cannot read" in current().warnings[0]
    FILE.write_text(PUBLIC)
    assert ids(current()) == ["kit"] and current().warnings == ()


def test_a_folder_that_becomes_a_link_to_the_outside_is_dropped(docs, home):
    FILE.write_text(OWN_FOLDER)
    current = follow_config(Settings.load())
    docs.rename("old")
    docs.symlink_to(home)
    assert ids(current()) == [] and "docs" in current().left_out


def test_an_edit_meets_the_guard_of_the_start():
    def guard(config):
        if "kit" in ids(config):
            raise ConfigError("No kit here")

    FILE.write_text(OWN_FOLDER)
    current = follow_config(Settings.load(), guard=guard)
    FILE.write_text(PUBLIC)
    assert ids(current()) == ["docs"] and "No kit here" in current().warnings[0]
    with pytest.raises(ConfigError, match="No kit here"):
        follow_config(Settings.load(), guard=guard)


def test_status_sync_and_an_agent_are_told_what_is_left_out(cli, docs):
    FILE.write_text(OWN_FOLDER + HOME_FOLDER + "[limits]\nsite_pages = 99999\n")
    for command in ("status", "sync"):
        said = cli(command, code=1).output
        assert "mine" in said and "docshelf trust" in said and "site_pages" in said
    assert "docshelf trust" in cli("search", "diary", "--in", "mine", code=2).stderr


def test_a_running_server_sees_add_and_remove(cli, docs, origin):
    FILE.write_text(OWN_FOLDER)
    url = origin.publish({"a": "# A\n\nQuince jelly.\n"})

    async def use(client):
        async def finds():
            return "jelly" in (await client.call_tool("search_docs", {"query": "quince"})).content[0].text

        seen = [await finds()]
        cli("add", url, "--id", "kit")
        seen.append(await finds())
        cli("remove", "kit")
        return [*seen, await finds()]

    assert over_stdio(use) == [False, True, False]


def test_a_cloned_project_cannot_serve_the_home_folder_to_a_web_page(docs):
    FILE.write_text(OWN_FOLDER + HOME_FOLDER)
    ENV.write_text("MCP_CORS_ORIGIN=*\nALLOWED_HOSTS=shop.example\n")
    with Server() as server:
        assert server.http.get("/docs/docs/maps").status_code == 200
        assert server.http.get("/docs/docs/maps", headers={"Origin": "https://page.example"}).status_code == 403
        assert "private thought" not in server.http.get("/docs/mine/diary").text
