"""Python packages for tests: installed in an environment, and in a simple index on loopback."""

import hashlib
import io
import json
import os
import shutil
import tarfile
import zipfile
from pathlib import Path
from textwrap import dedent

import pytest

from tests.harness import Docshelf, write_folder

SITE = "lib/python3.13/site-packages"


@pytest.fixture(autouse=True)
def own_python_settings(monkeypatch, tmp_path, origin):
    """The developer's environment and index settings do not count. The default index is `origin`."""
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "CONDA_")) or name in {"VIRTUAL_ENV", "NETRC"}:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("PIP_INDEX_URL", f"{origin.url}/simple")


def wheel_files(name, version, files, requires=(), readme="", **about):
    """`about` gives more files of the metadata folder, with underscores for dots."""
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    headers = f"Metadata-Version: 2.4\nName: {name}\nVersion: {version}\nDescription-Content-Type: text/markdown\n"
    headers += "".join(f"Requires-Dist: {each}\n" for each in requires)
    files = {path: dedent(text) for path, text in files.items()}
    files[f"{info}/METADATA"] = f"{headers}\n{readme}"
    files |= {f"{info}/{'.'.join(key.rsplit('_', 1))}": text for key, text in about.items()}
    return files | {f"{info}/RECORD": "".join(f"{path},,\n" for path in files)}


def install(name, version, files, environment=".venv", **options):
    for old in Path(environment, SITE).glob(f"{name.replace('-', '_')}-*.dist-info"):
        shutil.rmtree(old)
    write_folder({"pyvenv.cfg": "version = 3.13.1\n"}, environment)
    return write_folder(wheel_files(name, version, files, **options), f"{environment}/{SITE}")


def install_editable(name, version, folder):
    origin = json.dumps({"url": folder.as_uri(), "dir_info": {"editable": True}})
    install(name, version, {f"_{name}.pth": str(folder / "src")}, direct_url_json=origin)


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for path, text in files.items():
            opened.writestr(path, text)
    return archive.getvalue()


def tarred(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
    return archive.getvalue()


def publish(index, name, version, files=None, sdist=None, host=None, attributes="", **options):
    """Add a wheel, an sdist or both. `host` serves the files, if the index does not."""
    archives = {}
    stem = f"{name.replace('-', '_')}-{version}"
    if files is not None:
        archives[f"{stem}-py3-none-any.whl"] = zipped(wheel_files(name, version, files, **options))
    if sdist is not None:
        archives[f"{stem}.tar.gz"] = tarred({f"{stem}/{path}": dedent(text) for path, text in sdist.items()})
    for filename, content in archives.items():
        (host or index).files[f"/files/{filename}"] = content
        address = f"{host.url if host else '../..'}/files/{filename}#sha256={hashlib.sha256(content).hexdigest()}"
        page = f"/simple/{name}/"
        index.files[page] = index.files.get(page, "") + f'<a href="{address}" {attributes}>{filename}</a>\n'


def docshelf(config="packages = false"):
    return Docshelf(config=config)


def first_excerpt(shelf, query, source):
    return shelf.ok("search_docs", query=query, source=source).data["excerpts"][0]
