import io
import os
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import pytest

from docshelf_core.settings import Settings
from docshelf_core.store.opening import open_stores
from tests.harness import Docshelf, run, write_folder

SECRET = "zanzibarite"
LEAKED = {"keys": f"# Keys\n\nThe password is {SECRET}.\n", "doors": "# Doors\n\nPush to open.\n"}
MENDED = LEAKED | {"keys": "# Keys\n\nAsk at the desk.\n"}


def readings(data):
    """Some bytes, and all that is compressed in them."""
    yield data
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield from map(archive.read, archive.namelist())
    start = data.find(b"\x78\x5e")
    while start >= 0:
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(data[start : start + 10_000])
        start = data.find(b"\x78\x5e", start + 1)


def places_with(word):
    """Every file of the cache folder, record and blob that has a word."""
    stores = open_stores(Settings.load())
    stored = {str(file): file.read_bytes() for file in Path("cache").rglob("*") if file.is_file()}
    if stores.remote:
        stored |= {key: record.value for key, record in stores.records.get_many(stores.records.keys("")).items()}
        for name in stores.blobs.names():
            with stores.blobs.local_file(name) as file:
                stored[name] = file.read_bytes()
    return [place for place, data in stored.items() if any(word.encode() in each for each in readings(data))]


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


def test_an_unknown_name_is_refused():
    Docshelf(config='[[sources]]\npath = "docs"\n')
    finished = run("forget", "dosc")
    assert finished.returncode == 2
    assert "Valid sources: docs" in finished.stderr
