import asyncio
import json
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from docshelf.clients import CLIENTS, client_snippets
from docshelf.setup.registration import file_of
from docshelf_core.config.loading import load_config
from docshelf_core.project import jsonc
from tests.harness import write_folder
from tests.needs import PROJECT

EVERY_CLIENT = [f"--client={client.id}" for client in CLIENTS]
DESKTOP = next(client for client in CLIENTS if client.is_global)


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
    assert len(before) == 8
    assert "already set up" in cli("init", "--yes").stdout
    assert "already set up" in cli("init").stdout
    assert (files(project, home), devdocs.downloads()) == (before, downloads)


def test_the_registered_command_works_from_anywhere_with_no_path(cli, project, home):
    cli("init", "--yes", *EVERY_CLIENT)
    entries = [entry_of(client, project) for client in CLIENTS]
    assert len({json.dumps([each["command"], each["args"], each["env"]]) for each in entries}) == 1
    command, args, env = (entries[0][key] for key in ("command", "args", "env"))

    async def search():
        async with Client(
            StdioServerParameters(command=command, args=args, env=env | {"PATH": ""}, cwd=home)
        ) as client:
            return await client.call_tool("search_docs", {"query": "glue segments"})

    assert "os.path.join" in asyncio.run(search()).content[0].text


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


def test_an_entry_is_left_alone_unless_its_paths_lead_nowhere(cli, project):
    remote = json.dumps({"mcpServers": {"docshelf": {"url": "https://docs.example/mcp"}}})
    moved = f"[mcp_servers.docshelf]\ncommand = '{project}/gone'\nargs = ['mcp', '--tools', 'core']  # few\n"
    write_folder({".mcp.json": remote, ".codex/config.toml": f"{moved}env.DOCSHELF_CONFIG = '{project}/gone'\n"}, ".")
    cli("init", "--yes")
    assert Path(".mcp.json").read_text() == remote
    repaired = entry_of(CLIENTS[-1], project)
    assert Path(repaired["command"]).exists() and repaired["args"][-3:] == ["mcp", "--tools", "core"]
    assert repaired["env"] == {"DOCSHELF_CONFIG": str(project / "docshelf.toml")}


def test_a_client_with_one_file_gets_a_server_for_each_project(cli, project, monkeypatch):
    cli("init", "--yes", "--client", DESKTOP.id)
    monkeypatch.chdir(write_folder({"README.md": ""}, "../Other App"))
    cli("init", "--yes")
    cli("init", "--yes")
    servers = json.loads(file_of(DESKTOP, project).read_text())["mcpServers"]
    assert {name: Path(entry["env"]["DOCSHELF_CONFIG"]).parent.name for name, entry in servers.items()} == {
        "docshelf": "project",
        "docshelf-other-app": "Other App",
    }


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
            assert parse(snippets.stdio)[client.key]["docshelf"]["args"] == ["mcp"]
            entry = json.dumps(parse(snippets.http)[client.key]["docshelf"])
            assert "https://docs.example/mcp" in entry and ("bearer" in entry.lower()) == token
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
