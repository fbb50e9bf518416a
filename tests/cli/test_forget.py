import os

import pytest

from tests.harness import Docshelf, run, write_folder
from tests.store.traces import places_with

SECRET = "zanzibarite"
LEAKED = {"keys": f"# Keys\n\nThe password is {SECRET}.\n", "doors": "# Doors\n\nPush to open.\n"}
MENDED = LEAKED | {"keys": "# Keys\n\nAsk at the desk.\n"}


def forget(*arguments):
    finished = run("forget", *arguments)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_text_that_was_taken_out_is_nowhere_afterwards(backend, origin, monkeypatch):
    monkeypatch.delenv("DOCSHELF_QUEUE", raising=False)
    others = "".join(f'[[sources]]\npath = "f{number}"\n' for number in range(9))
    for number in range(9):
        write_folder({"a.md": f"# Page\n\nThe lighthouse has {number} lamps.\n"}, f"f{number}")
    site = f'[[sources]]\nid = "site"\nurl = "{origin.publish(LEAKED)}"\n'
    Docshelf(config=site + "fold_case = true\n").ok("read_doc", url=f"{origin.url}/keys")
    Docshelf().ok("search_docs", query="password")
    running = Docshelf(config=site + others)
    assert "Merged" in run("sync").stdout
    origin.publish(MENDED)
    write_folder({"a.md": "# Page\n\nThe lighthouse is dark.\n"}, "f0")
    run("sync")
    assert SECRET in running.ok("get_changes", url=f"{origin.url}/keys").text
    assert places_with(SECRET)

    assert "its change history" in forget("site")
    assert places_with(SECRET) == []
    assert places_with("Push to open") == []
    assert "holds nothing" in forget("site")
    later = Docshelf()
    assert SECRET not in later.ok("get_changes", url=f"{origin.url}/keys").text
    assert "-The lighthouse has 0 lamps" in later.ok("get_changes", url="folder://f0/a").text
    assert "Ask at the desk" in later.ok("search_docs", query="keys desk").text


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot delete what a server has open")
def test_a_running_server_forgets_too():
    running = Docshelf(write_folder({"keys.md": LEAKED["keys"]}))
    running.ok("search_docs", query="password")
    write_folder({"keys.md": MENDED["keys"]})
    assert SECRET in running.ok("get_changes", url="folder://docs/keys").text
    forget("docs", "--source", "docs")
    assert SECRET not in running.ok("get_changes", url="folder://docs/keys").text
    assert places_with(SECRET) == []


def test_a_source_that_is_no_longer_configured_is_named_by_its_address(origin):
    url = origin.publish(LEAKED)
    Docshelf(url, config="").ok("search_docs", query="password")
    assert places_with(SECRET)
    forget(url)
    assert places_with(SECRET) == []


def test_that_holds_whatever_id_and_credential_it_had(origin, monkeypatch):
    monkeypatch.setenv("DOCSHELF_SECRET_A", "right")
    url, folder = origin.publish(LEAKED), write_folder({"keys.md": LEAKED["keys"]})
    private = f'[[sources]]\nurl = "{url}"\nheaders_from_env.Authorization = "DOCSHELF_SECRET_A"'
    Docshelf(config=f'[[sources]]\nid = "handbook"\npath = "docs"\n{private}').ok("search_docs", query="password")
    Docshelf(config="")
    forget(url)
    forget(str(folder))
    assert places_with(SECRET) == []


def test_an_unknown_name_is_refused():
    Docshelf(config='[[sources]]\npath = "docs"\n')
    finished = run("forget", "dosc")
    assert finished.returncode == 2
    assert "Valid sources: docs" in finished.stderr


def test_another_machine_stops_serving_the_history_at_its_next_check(aws_env, origin, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    running = Docshelf(config=f'[[sources]]\nid = "site"\nurl = "{origin.publish(LEAKED)}"\n')
    running.ok("search_docs", query="password")
    origin.publish(MENDED)
    assert SECRET in running.ok("get_changes", url=f"{origin.url}/keys").text
    monkeypatch.setenv("DOCSHELF_CACHE_DIR", str(tmp_path / "elsewhere"))
    forget("site")
    assert SECRET not in running.ok("get_changes", url=f"{origin.url}/keys").text


def test_a_running_server_does_not_bring_a_forgotten_site_back_from_memory(origin):
    running = Docshelf(config=f'[[sources]]\nid = "site"\nurl = "{origin.publish(LEAKED)}"\n')
    calls = {"search_docs": {"query": "keys"}, "read_doc": {"url": f"{origin.url}/keys"}}
    assert all(SECRET in running.ok(tool, **arguments).text for tool, arguments in calls.items())
    origin.publish(MENDED)
    forget("site")
    assert all("Ask at the desk" in running.ok(tool, **arguments).text for tool, arguments in calls.items())
