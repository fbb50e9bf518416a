import asyncio
import json
import os
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
import tomlkit
from mcp import Client, StdioServerParameters

from docshelf.clients import CLIENTS, client_snippets
from docshelf.setup.client_files import file_of
from docshelf_core.config.loading import load_config
from docshelf_core.project import jsonc
from tests.harness import write_folder
from tests.needs import PROJECT

EVERY_CLIENT = [f"--client={client.id}" for client in CLIENTS]
BY_ID = {client.id: client for client in CLIENTS}
DESKTOP = BY_ID["claude-desktop"]


@pytest.fixture(autouse=True)
def project(home, devdocs):
    return write_folder({"pyproject.toml": '[project]\nrequires-python = ">=3.11"\n'}, ".")


def files(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def entry_of(client, project):
    text = file_of(client, project).read_text(encoding="utf-8-sig")
    return (tomllib.loads if client.is_toml else jsonc.loads)(text)[client.key]["docshelf"]


def test_init_sets_everything_up_and_a_second_run_changes_nothing(cli, devdocs, project, home):
    said = cli("init", "--yes", *EVERY_CLIENT).stdout
    assert '+ docsets = ["python~3.11"]' in said and "installed python~3.11" in said
    assert load_config().docsets == ("python~3.11",) and load_config().sources == ()
    assert "`python~3.11`" in Path("AGENTS.md").read_text()
    before, downloads = files(project, home), devdocs.downloads()
    assert len(before) == 12
    assert "already set up" in cli("init", "--yes").stdout
    assert "already set up" in cli("init").stdout
    assert (files(project, home), devdocs.downloads()) == (before, downloads)


@pytest.mark.parametrize("client_id", ["claude-code", "claude-desktop"])
def test_the_registered_command_works_as_its_client_starts_it(cli, project, home, client_id):
    cli("init", "--yes", "--client", client_id)
    client = BY_ID[client_id]
    entry = entry_of(client, project)
    if client.is_global:
        place = {"cwd": home, "env": entry["env"] | {"PATH": ""}}
    else:
        clone = shutil.copytree(project, project.with_name("clone"))
        place = {"cwd": clone, "env": os.environ | {"PATH": sysconfig.get_path("scripts")}}

    async def search():
        async with Client(StdioServerParameters(command=entry["command"], args=entry["args"], **place)) as session:
            return await session.call_tool("search_docs", {"query": "glue segments"})

    answer = asyncio.run(search())
    assert "os.path.join" in answer.content[0].text and answer.structured_content is None


def test_files_that_are_committed_hold_nothing_of_this_machine(cli, project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "uv tool install" in cli("init", "--yes", *EVERY_CLIENT).stderr
    for client in CLIENTS:
        entry = entry_of(client, project)
        assert "DOCSHELF_CONFIG" not in str(entry)
        if not client.is_global:
            assert "env" not in entry and entry["command"] == "docshelf"
            assert entry["args"] == ["mcp", "--project", client.project_folder, "--output", "text"]


@pytest.mark.parametrize(("flags", "code"), [(["--dry-run"], 0), (["--dry-run", "--yes"], 0), ([], 2)])
def test_a_dry_run_or_a_pipe_only_shows_the_changes(cli, devdocs, project, home, flags, code):
    before = files(project, home)
    said = cli("init", *flags, *EVERY_CLIENT, code=code, input="y\n" * 9).output
    assert "Nothing was changed" in said and "python~3.11" in said and ".mcp.json" in said
    assert files(project, home) == before and devdocs.downloads() == []


def test_a_terminal_asks_about_each_change(on_terminal, home):
    Path(".cursor").mkdir()
    (home / ".codex").mkdir()
    shown = on_terminal("init", typed="y\nn\ny\nn\n")
    assert "with Cursor?" in shown and "with Codex?" in shown and "with VS Code?" not in shown
    assert Path("docshelf.toml").exists() and Path(".codex/config.toml").exists()
    assert not Path(".cursor/mcp.json").exists() and not Path("AGENTS.md").exists()


def test_declining_the_configuration_ends_it(on_terminal, project):
    assert "Nothing was changed" in on_terminal("init", "--client", "cursor", typed="n\n")
    assert [path.name for path in project.iterdir()] == ["pyproject.toml"]


def test_another_version_is_named_and_installed_only_on_request(cli, devdocs):
    Path(".python-version").write_text("3.13.1\n")
    assert "python 3.13.1: DevDocs has only another version: python~3.12" in cli("init", "--yes").stdout
    assert devdocs.downloads() == []
    cli("init", "--yes", "--docset", "py")
    Path(".python-version").write_text("3.11\n")
    assert "docshelf remove python~3.12" in cli("init", "--yes").stdout
    assert load_config().docsets == ("python~3.12", "python~3.11")
    assert Path("AGENTS.md").read_text().count("python~3.11") == 1


def test_everything_else_in_the_files_is_kept(cli, project):
    saved = {
        "docshelf.toml": '# ours\ndocsets = ["git"]  # hooks\n\n# private\n[limits]\nsite_pages = 9\n',
        ".vscode/mcp.json": '\ufeff{\r\n\t// team\r\n\t"servers": {\r\n'
        '\t\t"a": {"url": "http://a//b"}, // ours\r\n\t},\r\n}\r\n',
        ".codex/config.toml": '# mine\nmodel = "m"\n\n[mcp_servers.a]\ncommand = "a"\n\n# last\n[tui]\nx = 1\n',
        "AGENTS.md": "# Rules\r\n\r\nBe brief.",
    }
    for name, text in saved.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode())
    cli("init", "--yes")
    now = {name: Path(name).read_bytes().decode() for name in saved}
    assert now["docshelf.toml"] == saved["docshelf.toml"].replace('"git"', '"git", "python~3.11"')
    assert now[".codex/config.toml"].startswith(saved[".codex/config.toml"] + "\n[mcp_servers.docshelf]\n")
    assert now["AGENTS.md"].startswith("# Rules\r\n\r\nBe brief.\r\n\r\n<!-- docshelf:begin -->\r\n")
    start, _, end = saved[".vscode/mcp.json"].partition("// ours")
    assert now[".vscode/mcp.json"].startswith(f'{start}// ours\r\n\t\t"docshelf": {{\r\n\t\t\t"type": "stdio"')
    assert now[".vscode/mcp.json"].endswith(end)


@pytest.mark.parametrize(
    ("name", "saved", "snippet"),
    [
        (".mcp.json", b'{"mcpServers": {', '"mcpServers"'),
        (".mcp.json", b'{"mcpServers": []}', '"mcpServers"'),
        (".mcp.json", b"[]", '"mcpServers"'),
        (".mcp.json", "{}".encode("utf-16"), '"mcpServers"'),
        (".codex/config.toml", b'mcp_servers = { a = { command = "a" } }', "[mcp_servers.docshelf]"),
        ("AGENTS.md", b"<!-- docshelf:begin -->\nMine.\n", "search_docs"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_gets_a_snippet(cli, name, saved, snippet):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(saved)
    assert snippet in cli("init", "--yes").stdout.partition("Add this to it yourself:")[2]
    assert Path(name).read_bytes() == saved and Path("docshelf.toml").exists()


@pytest.mark.parametrize(
    "entry",
    [
        {"url": "https://docs.example/mcp"},
        {"command": "uv", "args": ["run", "docshelf", "mcp"]},
        {"command": sys.executable, "args": ["-m", "docshelf", "mcp"], "env": {"DOCSHELF_CONFIG": __file__}},
    ],
)
def test_an_entry_of_the_users_own_is_left_alone(cli, entry):
    text = json.dumps({"mcpServers": {"docshelf": entry}})
    Path(".mcp.json").write_text(text)
    cli("init", "--yes")
    assert Path(".mcp.json").read_text() == text


@pytest.mark.parametrize("client_id", ["claude-code", "codex"])
@pytest.mark.parametrize("others", [{}, {"HTTPS_PROXY": "http://proxy.example"}])
@pytest.mark.parametrize(
    ("command", "folder"),
    [(sys.executable, None), ("/gone/docshelf", "/gone/"), ("C:\\Tools\\docshelf.exe", "C:\\Code\\")],
)
def test_an_old_entry_or_another_machines_is_rewritten(cli, project, client_id, others, command, folder):
    client = BY_ID[client_id]
    folder = folder or f"{project}{os.sep}"
    env = {"DOCSHELF_CONFIG": f"{folder}docshelf.toml", "DOCSHELF_CACHE_DIR": f"{folder}cache"} | others
    old = {"command": command, "args": ["mcp", "--tools", "core"], "timeout": 9, "env": env}
    dump = tomlkit.dumps if client.is_toml else json.dumps
    write_folder({client.file: dump({client.key: {"docshelf": old, "other": {"command": "/gone"}}})}, ".")
    cli("init", "--yes")
    expected = {"command": "docshelf", "args": [*old["args"], "--project", ".", "--output", "text"], "timeout": 9}
    assert entry_of(client, project) == expected | ({"env": others} if others else {})
    assert "already set up" in cli("init").stdout


def test_a_client_with_one_file_gets_a_server_for_each_project(cli, project, monkeypatch):
    old = {"command": sys.executable, "args": ["mcp"], "env": {"DOCSHELF_CONFIG": str(project / "docshelf.toml")}}
    file = file_of(DESKTOP, project)
    write_folder({file.name: json.dumps({"mcpServers": {"docshelf": old}})}, file.parent)
    cli("init", "--yes")
    monkeypatch.chdir(write_folder({"README.md": ""}, "../Other App"))
    cli("init", "--yes")
    cli("init", "--yes")
    servers = json.loads(file.read_text())["mcpServers"]
    assert "DOCSHELF_CONFIG" not in file.read_text()
    assert {name: Path(entry["args"][-3]).name for name, entry in servers.items()} == {
        "docshelf": "project",
        "docshelf-other-app": "Other App",
    }


def test_claude_desktops_file_on_each_system(project, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "Local"))

    def folder_on(platform):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            return file_of(DESKTOP, project).parent.relative_to(home).as_posix()

    assert folder_on("darwin") == "Library/Application Support/Claude"
    assert folder_on("linux") == "xdg/Claude"
    write_folder({DESKTOP.file: "{}"}, home / "Claude")
    assert folder_on("win32") == "Claude"
    (home / "Local/Packages/Claude_abc").mkdir(parents=True)
    assert folder_on("win32") == "Local/Packages/Claude_abc/LocalCache/Roaming/Claude"


@pytest.mark.parametrize(
    ("name", "text", "gets_block"),
    [
        ("CLAUDE.md", "Be brief.\n", True),
        (".claude/CLAUDE.md", "See `@AGENTS.md`.\n", True),
        ("GEMINI.md", "Be brief.\n", True),
        ("CLAUDE.md", "@AGENTS.md\n", False),
        ("GEMINI.md", "Read @./AGENTS.md first.\n", False),
    ],
)
def test_a_file_that_hides_agents_md_gets_the_block_too(cli, name, text, gets_block):
    write_folder({name: text}, ".")
    cli("init", "--yes")
    assert Path(name).read_text().startswith(text) and ("search_docs" in Path(name).read_text()) == gets_block


def test_a_client_that_would_not_read_agents_md_is_pointed_to_it(cli):
    cli("init", "--yes", "--client", "claude-code")
    assert not Path("CLAUDE.md").exists()
    Path("../CLAUDE.md").write_text("Be brief.\n")
    cli("init", "--yes", "--client", "claude-code", "--client", "gemini")
    assert (Path("CLAUDE.md").read_text(), Path("GEMINI.md").read_text()) == ("@AGENTS.md\n", "@./AGENTS.md\n")


def test_without_the_catalog_the_rest_is_done_and_a_later_run_finishes(cli, devdocs):
    devdocs.go_down()
    assert "503" in cli("init", "--yes", "--client", "cursor", code=1).stderr
    assert Path(".cursor/mcp.json").exists()
    del devdocs.files["*"]
    assert "installed python~3.11" in cli("init", "--yes").stdout


def test_a_project_that_devdocs_has_nothing_for(cli, devdocs):
    Path("pyproject.toml").rename("notes.toml")
    assert "Found no Python" in cli("init", "--dry-run").stdout and devdocs.origin.log == []
    Path("package.json").write_text('{"dependencies": {"unheard-of": "1"}}')
    assert "DevDocs has no docset" in cli("init", "--dry-run").stdout


def test_snippets_parse_and_the_manual_shows_each_clients_file():
    manual = (PROJECT / "docs/clients.md").read_text(encoding="utf-8")
    for token in (True, False):
        for client, snippets in zip(CLIENTS, client_snippets("https://docs.example/mcp", token=token), strict=True):
            parse = tomllib.loads if client.is_toml else json.loads
            assert parse(snippets.stdio)[client.key]["docshelf"]["args"][-2:] == ["--output", "text"]
            entry = json.dumps(parse(snippets.http)[client.key]["docshelf"])
            assert "https://docs.example/mcp?output=text" in entry and ("bearer" in entry.lower()) == token
            assert client.file in manual


@pytest.mark.parametrize("name", ["AGENTS.md", ".mcp.json"])
@pytest.mark.parametrize("target", [".profile", ".not_there_yet"])
def test_a_link_to_another_kind_of_file_is_not_written_through(cli, home, name, target):
    (home / ".profile").write_text("")
    Path(name).symlink_to(home / target)
    before = files(home)
    assert f"it is a link to {home.resolve() / target}" in cli("init", "--yes", "--client=claude-code").stdout
    assert files(home) == before


def test_init_in_a_subfolder_says_which_file_the_new_one_hides(cli, project, monkeypatch):
    (project / ".git").mkdir()
    assert "takes the place of" not in cli("init", "--yes").stdout
    monkeypatch.chdir(write_folder({"README.md": "# Part"}, "part"))
    assert f"takes the place of {project / 'docshelf.toml'}" in cli("init", "--dry-run").stdout
