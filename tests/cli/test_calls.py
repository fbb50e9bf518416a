import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from docshelf import __version__
from docshelf.cli import COMMANDS, TOOLS
from docshelf.toolkit import tool_list
from tests.harness import COMMAND, Docshelf, run, write_folder
from tests.origin import Reply


def test_every_tool_has_a_command_and_help_lists_them_all(cli):
    assert sorted(TOOLS.values()) == sorted(tool_list.NAMES)
    listed = cli("--help").stdout
    for name in [*COMMANDS, *TOOLS]:
        assert f"\n  {name} " in listed
        assert cli(name, "--help").stdout.startswith(f"Usage: docshelf {name}")


def test_version_and_a_mistyped_command(cli):
    assert cli("--version").stdout == f"docshelf {__version__}\n"
    assert "'search'" in cli("serch", code=2).stderr


def test_search_gives_what_the_tool_gives(cli, docs):
    data = json.loads(cli("search", "avoid", "tolls", "--source", docs, "--limit", "1", "--json").stdout)
    expected = Docshelf(docs).ok("search_docs", query="avoid tolls", limit=1).data
    assert data["excerpts"] == expected["excerpts"] != []
    bare = json.loads(cli("search", "tolls", "--source", docs, "--no-include-full-text", "--json").stdout)
    assert (bare["results"][0]["title"], bare["excerpts"]) == ("Routing", [])


def test_read_a_section_and_several_pages(cli, docs):
    text = cli("read", "routing.md#tolls", "--source", docs).stdout
    assert "avoid tolls" in text and "# Routing" not in text
    assert "Zoom the map" in json.loads(cli("read", "maps", "--source", docs, "--json").stdout)["text"]
    both = cli("read-batch", "maps", "routing", "--source", docs).stdout
    assert "Zoom the map" in both and "avoid tolls" in both


@pytest.mark.parametrize("flag", ["--in", "--source"])
def test_a_configured_id_narrows_the_search(cli, docs, flag):
    write_folder({"a.md": "# Other tolls\n\nTolls.\n"}, "other")
    Docshelf(config='[[sources]]\nid = "mine"\npath = "docs"\n[[sources]]\npath = "other"\n')
    found = json.loads(cli("search", "tolls", flag, "Mine", "--json").stdout)["results"]
    assert {page["source"] for page in found} == {"mine"}
    assert "mine, other" in cli("search", "tolls", flag, "nosuch", code=2).stderr


def test_call_takes_json_as_an_argument_or_on_stdin(cli, docs):
    assert "Zoom the map" in cli("call", "read_doc", '{"url": "maps"}', "--source", docs).stdout
    assert "Zoom the map" in cli("call", "read_doc", "-", "--source", docs, input='\ufeff{"url": "maps"}').stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["call", "read_doc", "{url: 1}"], "not JSON"),
        (["call", "read_doc", "[1]"], "JSON object"),
        (["call", "read_page"], "read_doc"),
        (["call", "read_doc", '{"uri": "maps"}'], "Valid arguments"),
        (["search", "tolls", "--limit", "many"], "limit"),
        (["read", "no/such/page"], "no/such/page"),
    ],
)
def test_bad_input_is_one_line_and_exit_code_2(cli, docs, arguments, cause):
    result = cli(*arguments, "--source", docs, code=2)
    assert result.stdout == "" and cause in result.stderr and result.stderr.count("\n") == 1


def test_an_outage_is_exit_code_1_and_json_says_so_too(cli, site):
    site.files["*"] = Reply("Down", 503)
    result = cli("search", "kit", "--json", code=1)
    assert "503" in json.loads(result.stdout)["error"] and "503" in result.stderr


def test_a_pipe_gets_plain_utf8_in_any_locale(docs):
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    result = run("read", "routing", "--source", str(docs), env=environment)
    assert "café 路线" in result.stdout and "\x1b" not in result.stdout
    assert result.stderr == ""


def test_a_terminal_gets_a_bar_and_bold_headings_but_no_control_characters(on_terminal):
    write_folder({"a.md": "# Title\n\nBefore \x1b]0;retitled\x07 \x1b[2J \x9b after.\n\n```sh\n# code\n```\n"})
    shown = on_terminal("read", "a", "--source", "docs")
    assert "| Reading " in shown and "\x1b[1m# Title" in shown
    assert "```sh\r\n# code\r\n```" in shown
    assert "  \r\x1b[1m# Document" in shown  # the bar is erased
    assert not any(code in shown for code in ("\x1b]", "\x07", "\x1b[2J", "\x9b"))


def test_a_closed_pipe_ends_quietly(docs):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*COMMAND, "read", "maps", "--source", docs], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_quietly_without_waiting_for_a_download(site):
    asked, ended = threading.Event(), threading.Event()
    site.files["/zoom.md"] = lambda _: (asked.set(), ended.wait(60))
    process = subprocess.Popen(
        [*COMMAND, "sync"], stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    assert asked.wait(60)
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 130)
    ended.set()


def test_a_warm_search_imports_nothing_that_it_does_not_use(cli, site):
    cli("sync")
    result = run("search", "kit", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "Install the kit" in result.stdout and "tantivy" in imported
    assert not imported & {"mcp", "httpx", "fastapi", "boto3", "numpy", "tomlkit"}
