import json
import os
import time
from pathlib import Path

import pytest

from docshelf_core.build.orders import Order
from docshelf_core.packs.heads import build_lock
from docshelf_core.sources.devdocs.source import DocsetSpec
from tests.harness import Docshelf, run, write_folder
from tests.origin import Reply


def states(cli, code=0):
    return {each["id"]: each for each in json.loads(cli("status", "--json", code=code).stdout)["sources"]}


def test_sync_builds_and_then_only_revalidates(cli, site):
    assert states(cli)["kit"]["state"] == "not built" and site.log == []
    assert cli("sync").output == "kit: 2 pages\n"
    site.log.clear()
    cli("sync")
    assert 304 in site.statuses() and 200 not in site.statuses()
    site.log.clear()
    kit = states(cli)["kit"]
    assert (kit["state"], kit["pages"], kit["error"], kit["has_vectors"]) == ("fresh", 2, "", False)
    assert kit["size"] > 20 and site.log == []
    assert "\nkit\tfresh\t2\t" in cli("status").stdout


@pytest.mark.parametrize(("status", "code"), [(404, 0), (503, 1)])
def test_an_outage_fails_the_sync_and_a_dead_link_does_not_but_both_are_retried(cli, site, status, code):
    page, site.files["/zoom.md"] = site.files["/zoom.md"], Reply("No", status)
    assert "zoom.md" in cli("sync", code=code).stderr
    assert "zoom.md" in states(cli)["kit"]["problems"][0]
    site.files["/zoom.md"] = page
    cli("sync")
    assert states(cli)["kit"]["problems"] == []


def test_an_outage_shows_as_stale_until_a_sync_succeeds(cli, site):
    cli("sync")
    site.files["*"] = Reply("Down", 503)
    assert "stale" in cli("sync", code=1).stderr
    kit = states(cli, code=1)["kit"]
    assert (kit["state"], kit["pages"]) == ("stale", 2) and "503" in kit["error"]
    del site.files["*"]
    cli("sync")
    assert states(cli)["kit"]["error"] == ""


def test_one_failed_source_does_not_stop_the_others(cli, docs):
    result = cli("sync", "--source", "gone=./gone", "--source", docs, code=1)
    assert result.stdout == "docs: 2 pages\n" and result.stderr.startswith("docshelf: gone: ")
    assert "does not exist" in cli("status", "--source", "gone=./gone", code=1).stdout


def test_sync_by_name_leaves_the_others_alone(cli, site, docs):
    with Path("docshelf.toml").open("a") as file:
        file.write('[[sources]]\npath = "docs"\n')
    assert cli("sync", "Docs").stdout == "docs: 2 pages\n" and site.log == []
    assert "kit, docs" in cli("sync", "kitt", code=2).stderr
    write_folder({"new.md": "# New\n"})
    assert states(cli)["docs"]["state"] == "due"


def test_sync_installs_and_updates_docsets(cli, devdocs):
    Path("docshelf.toml").write_text('docsets = ["git"]')
    assert states(cli)["git"]["state"] == "not built"
    assert "installed git" in cli("sync").stdout
    devdocs.publish("git", {"index": "<h1>Git</h1><p>Only this.</p>"})
    updated = cli("sync", "git").stdout
    assert "updated git" in updated and "git: 1 page\n" in updated
    devdocs.go_down()
    assert "503" in cli("sync", code=1).stderr


def test_a_model_that_cannot_be_downloaded_is_one_warning(origin, docs, home):
    write_folder({"a.md": "# More\n\nText.\n"}, "more")
    hub = {"DOCSHELF_MODEL": "nobody/nothing", "HF_ENDPOINT": origin.url, "HF_HOME": str(home / "hub")}
    result = run("sync", "--source", "docs", "--source", "more", env=os.environ | hub)
    assert result.returncode == 0 and result.stderr.count("\n") == 1 and "words only" in result.stderr


def test_a_wrong_model_folder_is_an_error_after_the_lexical_build(cli, docs, home):
    result = cli("sync", "--source", docs, env={"DOCSHELF_MODEL": str(home)}, code=2)
    assert result.stdout == "docs: 2 pages\n" and "DOCSHELF_MODEL" in result.stderr


def test_a_background_sync_leaves_locked_work_and_fresh_sources_alone(site):
    runtime = Docshelf().runtime
    orders = f"{Order(runtime.configured[0].spec).encode()}\n{Order(DocsetSpec(slug='removed')).encode()}"
    with runtime.stores.locks.attempt(build_lock(runtime.configured[0]), 60):
        assert run("sync", "--background", input=orders).returncode == 0
    assert site.log == []
    assert run("sync", "--background", input=orders).stdout == "kit: 2 pages\n"
    site.log.clear()
    assert run("sync", "--background", input=orders).returncode == 0 and site.log == []


def test_install_look_up_and_uninstall(cli, devdocs):
    Path("docshelf.toml").touch()
    assert "python~3.12" in cli("docsets", "--no-installed", "--filter", "py").stdout
    assert "installed python~3.11" in cli("install", "python~3.11").stdout
    assert "library/os.path#os.path.join" in cli("lookup", "os.path.join", "--in", "py").stdout
    assert "Glue segments" in cli("entry", "python", "library/os.path#os.path.join").stdout
    give_up = time.monotonic() + 60
    while states(cli)["python~3.11"]["state"] != "fresh":  # the install handed its pack to a background sync
        assert time.monotonic() < give_up
        time.sleep(0.1)
    cli("uninstall", "python~3.11")
    assert states(cli) == {}


def test_import_adopts_a_cache_without_a_request(cli, devdocs, home):
    Path("docshelf.toml").touch()
    assert "No devdocs-mcp docsets" in cli("import", code=2).stderr
    files = {name: devdocs.files[f"/documents/git/{name}"] for name in ("index.json", "db.json")}
    write_folder(files | {"meta.json": json.dumps(devdocs.catalog["git"])}, home / ".cache/devdocs-mcp/git")
    assert "installed git" in cli("import").stdout
    assert "Replay commits" in cli("search", "replay commits").stdout
    assert devdocs.origin.log == []


def test_status_names_a_proxy_without_its_password(cli, origin):
    with origin:
        pass  # now nothing listens on its port
    Path("docshelf.toml").write_text(f'[[sources]]\nurl = "{origin.url}/llms.txt"\n')
    proxy = {"http_proxy": origin.url.replace("//", "//me:hunter2@"), "no_proxy": None}
    cli("sync", env=proxy, code=1)
    shown = cli("status", env=proxy, code=1).stdout
    assert "HTTP_PROXY" in shown.partition("failed at")[2] and "hunter2" not in shown


def test_status_names_faults_that_need_no_request(cli, site):
    Path("a-file").touch()
    assert "SSL_CERT_FILE" in cli("status", env={"SSL_CERT_FILE": "a-file"}, code=1).stdout
    assert "DOCSHELF_CACHE_DIR" in cli("status", env={"DOCSHELF_CACHE_DIR": "a-file/cache"}, code=1).stdout
    with Path("docshelf.toml").open("a") as file:
        file.write('headers_from_env = { Authorization = "DOCSHELF_SECRET_KIT" }\n')
    assert "DOCSHELF_SECRET_KIT" in cli("status", code=1).stdout
    assert site.log == []
