"""Git sources, against `git http-backend` on loopback and against repositories on disk."""

import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from dulwich.objects import Blob, Commit, Tree
from dulwich.repo import Repo

from docshelf_core.errors import ConfigError
from docshelf_core.sources.git import checkout, packfile
from docshelf_core.sources.git.address import GitAddress, parse_address
from tests import needs
from tests.harness import Docshelf, run, write_folder

HANDBOOK = {
    "README.md": "# Outside\n\nNot under docs.",
    "docs/leave.md": '# Leave\n\nAsk for leave a week ahead.\n\n```py\n--8<-- "code/form.py"\n```\n',
    "docs/drafts/pay.md": "# Pay\n\nUnfinished.",
    "code/form.py": "submit_form(days=3)\n",
}


class Repository:
    def __init__(self, folder):
        self.folder = write_folder(HANDBOOK, folder)
        self.git("init", "-b", "main")
        self.first = self.commit({})

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        isolated = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        command = [needs.program("git"), *identity, *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=isolated, text=True).strip()

    def commit(self, files):
        write_folder(files, self.folder)
        self.git("add", "-A")
        self.git("commit", "-m", "Edit")
        return self.git("rev-parse", "HEAD")


class GitServer(ThreadingHTTPServer):
    """Serves the repositories in a folder. `log` has each request's body."""

    daemon_threads = True

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.log = folder, []
        self.url = f"git+http://127.0.0.1:{self.server_port}/handbook"
        self.speaks_version_2, self.token, self.damage = True, None, None
        self.refusal = 401
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def downloads(self):
        return sum(b"want " in body for body in self.log)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.log.append(body)
        if self.server.token != self.headers["Authorization"]:
            self.send_error(self.server.refusal)
            return
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", "") if self.server.speaks_version_2 else "",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        done = subprocess.run([needs.program("git"), "http-backend"], input=body, env=variables, capture_output=True)
        head, _, answer = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send_response(int(headers.pop("Status", "200")[:3]))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.damage(answer) if self.server.damage and b"want " in body else answer)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def repository():
    return Repository("served/handbook")


@pytest.fixture
def server(repository, monkeypatch):
    monkeypatch.setenv("DOCSHELF_FRESH_SECONDS", "0")
    with GitServer(repository.folder.parent) as running:
        yield running
        running.shutdown()


def leave(docshelf):
    return docshelf.ok("read_doc", url="git://handbook/leave").text


def failure(source):
    return Docshelf(source).error("search_docs", query="leave", source="handbook")


@pytest.mark.parametrize("speaks_version_2", [True, False])
def test_a_branch_is_confirmed_without_a_download_and_follows_a_new_commit(server, repository, speaks_version_2):
    server.speaks_version_2 = speaks_version_2
    repository.git("branch", "-m", "release/1")
    docshelf = Docshelf(f"{server.url}@release/1#subdirectory=docs")
    assert "submit_form(days=3)" in leave(docshelf)
    assert "Outside" not in docshelf.ok("list_docs", source="handbook").text
    asked = len(server.log)
    assert "git://handbook/leave" in docshelf.ok("search_docs", query="ask for leave").text
    assert len(server.log) > asked and server.downloads == 1
    repository.commit({"code/form.py": "submit_form(days=5)\n"})
    assert "submit_form(days=5)" in docshelf.ok("read_doc", url="docs/leave.md").text
    assert server.downloads == 2
    assert all(b"deepen 1" in body for body in server.log if b"want " in body)


@pytest.mark.parametrize("kind", ["tag", "annotated tag", "commit"])
def test_a_tag_or_commit_is_built_once(server, repository, kind):
    repository.git("tag", "v1", *(["-m", "One"] if kind == "annotated tag" else []))
    repository.commit({"docs/leave.md": "# Leave\n\nLater."})
    source = f"{server.url}@{repository.first if kind == 'commit' else 'v1'}#subdirectory=docs"
    assert "a week ahead" in leave(Docshelf(source))
    server.log.clear()
    assert "a week ahead" in leave(Docshelf(source))
    assert server.log == []


def test_an_outage_gives_the_last_commit_marked_as_stale(server):
    docshelf = Docshelf(f"{server.url}#subdirectory=docs")
    leave(docshelf)
    server.shutdown()
    server.server_close()
    answer = docshelf.ok("search_docs", query="ask for leave").text
    assert "a week ahead" in answer and "stale" in answer.lower()


@pytest.mark.parametrize(("ref", "refusal"), [("main", 401), ("v1", 403), ("main", 404)])
def test_a_private_repository_needs_its_credential_every_time(server, repository, monkeypatch, ref, refusal):
    repository.git("tag", "v1")
    server.token = "Basic c2VjcmV0"
    assert "headers_from_env" in failure(server.url)
    monkeypatch.setenv("DOCSHELF_SECRET_GIT", server.token)
    url = f"{server.url}@{ref}#subdirectory=docs"
    docshelf = Docshelf(config=f'[[sources]]\nurl = "{url}"\nheaders_from_env.Authorization = "DOCSHELF_SECRET_GIT"')
    assert "a week ahead" in leave(docshelf)
    for secret in ("", "Basic wrong"):
        with monkeypatch.context() as stranger:
            stranger.delenv("DOCSHELF_FRESH_SECONDS")
            stranger.setenv("DOCSHELF_SECRET_GIT", secret)
            assert "a week ahead" not in Docshelf().error("read_doc", url="git://handbook/leave")
    assert "a week ahead" in leave(docshelf)
    server.token, server.refusal = "Basic other", refusal
    assert "a week ahead" not in docshelf.error("read_doc", url="git://handbook/leave")


def test_a_local_repository_gives_what_is_committed_and_needs_no_git_program(repository, monkeypatch):
    config = f'[[sources]]\nurl = "git+{repository.folder.as_uri()}#subdirectory=docs"\nexclude = ["drafts/"]'
    docshelf = Docshelf(config=config)
    write_folder({"docs/leave.md": "# Leave\n\nEdited."}, repository.folder)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "a week ahead" in leave(docshelf)
    assert "Pay" not in docshelf.ok("list_docs", source="handbook").text
    repository.commit({})
    repository.git("gc", "--quiet")
    assert "Edited" in leave(docshelf)


def test_a_found_repository_that_borrows_objects_from_outside_the_project_waits_for_trust(repository, monkeypatch):
    monkeypatch.delenv("DOCSHELF_TRUSTED")
    project = write_folder({"inner/.git": f"gitdir: {repository.folder}/.git\n"}, "project")
    monkeypatch.chdir(project)
    docshelf = Docshelf(config=f'[[sources]]\nurl = "git+{project.as_uri()}/inner"')
    assert "docshelf trust" in docshelf.runtime.config.left_out["inner"]


def test_no_hook_filter_or_submodule_runs_and_links_stay_inside(repository, tmp_path):
    secret = write_folder({"secret.md": "# Secret\n\nHidden words."}, "private") / "secret.md"
    (repository.folder / "docs/secret.md").symlink_to(secret)
    (repository.folder / "docs/readme.md").symlink_to("../README.md")
    pointer = "version https://git-lfs.example/spec/v1\noid sha256:00\nsize 1\n"
    repository.commit({".gitattributes": "* filter=mark\n", "docs/big.md": pointer})
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{repository.first},docs/theme")
    repository.git("commit", "-m", "Add a submodule")
    repository.git("config", "filter.mark.smudge", f"touch {tmp_path}/ran")
    write_folder({".git/hooks/post-checkout": f"#!/bin/sh\ntouch {tmp_path}/ran"}, repository.folder)
    (repository.folder / ".git/hooks/post-checkout").chmod(0o755)
    listing = Docshelf(f"git+{repository.folder.as_uri()}#subdirectory=docs").ok("list_docs", source="handbook").text
    assert "Outside" in listing and "Secret" not in listing
    assert "docs/big.md (in Git LFS), docs/theme (a submodule)" in listing
    assert not Path("ran").exists()


def test_no_name_in_a_tree_leads_out_of_the_checkout(tmp_path):
    page = Blob.from_string(b"# Page\n\nText.")
    inner, root = Tree(), Tree()
    inner.add(b"escaped.md", 0o100644, page.id)
    root.add(b"page.md", 0o100644, page.id)
    root.add(b"..", 0o040000, inner.id)
    root.add(b".GIT", 0o040000, inner.id)
    commit = Commit()
    commit.tree, commit.message, commit.author, commit.committer = root.id, b"", b"a <a>", b"a <a>"
    commit.author_time = commit.commit_time = commit.author_timezone = commit.commit_timezone = 0
    folder = tmp_path / "out" / "checkout"
    with Repo.init_bare("bare", mkdir=True) as bare:
        bare.object_store.add_objects([(each, None) for each in (page, inner, root, commit)])
        job = Docshelf(config="").runtime.job(5)
        checkout.Checkout(bare.object_store.__getitem__, folder, "", job).write(commit.id.decode())
    assert list(folder.parent.rglob("*.md")) == [folder / "page.md"]


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [(packfile, "MAX_OBJECT_BYTES", "in one file"), (checkout, "MAX_ENTRIES", "files and folders")],
)
def test_a_commit_past_a_limit_is_refused(server, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 5)
    assert message in failure(server.url)


@pytest.mark.parametrize("damage", [lambda answer: answer[:-50], lambda answer: answer[:200] + bytes(9) + answer[209:]])
def test_a_damaged_download_is_an_error(server, damage):
    server.damage = damage
    assert "damaged" in failure(server.url)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("@next", 'no branch or tag "next"'),
        ("@abc1234", "all 40 digits"),
        ("@" + "1" * 40, "refused the request"),
        ("#subdirectory=manual", 'no folder "manual"'),
        ("#subdirectory=code", "no documents"),
    ],
)
def test_what_is_not_there_is_named(server, ending, message):
    assert message in failure(server.url + ending)


def test_a_site_or_a_plain_folder_is_not_a_repository(origin):
    origin.files["*"] = "<html>Sign in</html>"
    assert "not a Git repository" in failure(f"git+{origin.url}/handbook")
    assert "not a Git repository" in failure(f"git+{write_folder(HANDBOOK, 'handbook').as_uri()}")


def test_add_writes_the_source(server):
    done = run("add", f"{server.url}@main#subdirectory=docs")
    assert done.returncode == 0 and "Added handbook" in done.stdout, done.stderr
    assert f'url = "{server.url}@main#subdirectory=docs"' in Path("docshelf.toml").read_text()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git+https://Git.test/a/b.git", ("https://git.test/a/b.git", "", "", False)),
        ("git+https://git.test/b/@v1%2B2#egg=b&subdirectory=./a/b/", ("https://git.test/b", "v1+2", "a/b", False)),
        ("git+file:///my%20work/@team/b", ("/my work/@team/b", "", "", True)),
    ],
)
def test_an_address_is_read_as_pip_spells_it(url, expected):
    assert parse_address(url) == GitAddress(*expected)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("git+ssh://git@git.test/b", "use its https address"),
        ("git+https://me:hunter2@git.test/b", "headers_from_env"),
        ("git+https://git.test/b#subdirectory=../x", "inside the repository"),
        ("git+https://git.test/b#docs", "#subdirectory=FOLDER"),
        ("git+https://git.test/b@a%0Ab", "a branch, a tag or a commit"),
    ],
)
def test_a_wrong_address_is_explained(url, message):
    with pytest.raises(ConfigError, match=message) as raised:
        Docshelf(url)
    assert "hunter2" not in str(raised.value)
