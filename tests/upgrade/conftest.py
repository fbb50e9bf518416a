import base64
import hashlib
import json
import os
import tarfile

import pytest

from docshelf_core.settings import Settings
from docshelf_core.store.opening import open_stores
from tests import aws
from tests.upgrade.make_fixture import ENVIRONMENT, FIXTURE, PROJECT


@pytest.fixture
def released(backend, request, tmp_path, monkeypatch):
    """The first release's project in the working folder, and its data in the store. Its sites are all down."""
    with tarfile.open(FIXTURE) as archive:
        members = [each for each in archive if backend == "embedded" or not each.name.startswith("./cache")]
        archive.extractall(tmp_path, members, filter="data")
    if backend == "aws":
        fill_aws(tmp_path / "aws", request.getfixturevalue("moto_url"))
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    move_folder_records(tmp_path.resolve() / "docs")


def fill_aws(saved, url):
    for item in json.loads((saved / "table.json").read_text()):
        item["value"]["B"] = base64.b64decode(item["value"]["B"])
        aws.client("dynamodb", url).put_item(TableName=os.environ["DOCSHELF_TABLE"], Item=item)
    for file in (saved / "bucket/v1").iterdir():
        aws.client("s3", url).put_object(
            Bucket=os.environ["DOCSHELF_BUCKET"], Key=f"v1/{file.name}", Body=file.read_bytes()
        )


def move_folder_records(folder):
    """That release names a folder's head and history after its path, which is another one in each test."""
    old, new = (
        hashlib.sha256(f"folder://handbook/{path}".encode()).hexdigest()[:32]
        for path in ((PROJECT / "docs").as_posix(), folder)
    )
    records = open_stores(Settings.load()).records
    for prefix in ("root/head/1/", "root/history/1/"):
        record = records.get(prefix + old)
        records.put(prefix + new, record.value, record.keep_until)
        records.delete(prefix + old)
