"""Writes `layout-v1.tar.xz`: a configuration, and what the first release stored for it on each back end.

Install commit b59c19b somewhere, and run this from the project's root:

    python -m tests.upgrade.make_fixture PATH/TO/ITS/docshelf
"""

import base64
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests import aws
from tests.devdocs_site import GIT_ENTRIES, GIT_PAGES, DevDocsSite
from tests.origin import Origin

FIXTURE = Path(__file__).with_name("layout-v1.tar.xz")
# Addresses and the folder's path are part of what is stored, so they are fixed.
SITE_PORT, PRIVATE_PORT, DEVDOCS_PORT = 19821, 19822, 19823
PROJECT = Path("/tmp/docshelf-example")
ENVIRONMENT = {
    "DOCSHELF_SECRET_STAFF": "Bearer example",
    "DOCSHELF_DEVDOCS_URL": f"http://127.0.0.1:{DEVDOCS_PORT}",
    "DOCSHELF_DEVDOCS_DOCUMENTS_URL": f"http://127.0.0.1:{DEVDOCS_PORT}/documents",
}
CONFIG = f"""\
version = 1
docsets = ["git"]

[[sources]]
id = "garden"
url = "http://127.0.0.1:{SITE_PORT}/llms.txt"
fold_case = true

[[sources]]
id = "staff"
url = "http://127.0.0.1:{PRIVATE_PORT}/llms.txt"
headers_from_env = {{ Authorization = "DOCSHELF_SECRET_STAFF" }}

[[sources]]
id = "handbook"
path = "docs"
"""


class FixedOrigin(Origin):
    def __init__(self, port):
        self._port = port
        super().__init__()

    def server_bind(self):
        self.server_address = ("127.0.0.1", self._port)
        super().server_bind()


def write_handbook(project, number):
    (project / "docs").mkdir(parents=True, exist_ok=True)
    (project / "docs/deploy.md").write_text(f"# Deploying\n\nWait {number} minutes after a rollout.\n")
    (project / "docs/style.md").write_text("# Style\n\nIndent with spaces.\n")


def fill(command, environment):
    """Sync two editions of every source, so that each has one recorded change."""
    with FixedOrigin(SITE_PORT) as site, FixedOrigin(PRIVATE_PORT) as private, FixedOrigin(DEVDOCS_PORT) as origin:
        devdocs = DevDocsSite(origin)
        for number in (10, 20):
            watering = f"# Watering\n\nGive tomatoes {number} litres a week.\n"
            site.publish({"watering": watering, "pruning": "# Pruning\n\nCut roses in March.\n"})
            leave = f"# Leave\n\nStaff get {number} holidays.\n"
            private.publish({"leave": leave, "desks": "# Desks\n\nBook a desk on Monday.\n"}, full_text=False)
            write_handbook(PROJECT, number)
            status = f"<h1>git-status</h1><p>Lists up to {number} untracked files.</p>"
            devdocs.publish("git", GIT_PAGES | {"git-status": status}, GIT_ENTRIES, release="2.50.0")
            subprocess.run([command, "sync"], cwd=PROJECT, env=environment, check=True)


def fill_aws(command, environment, folder):
    with aws.moto_server() as url:
        variables = aws.create_resources(url)
        name = variables["DOCSHELF_TABLE"]
        fill(command, environment | variables)
        items = aws.client("dynamodb", url).scan(TableName=name)["Items"]
        for item in items:
            item["value"]["B"] = base64.b64encode(item["value"]["B"]).decode()
        (folder / "bucket/v1").mkdir(parents=True)
        (folder / "table.json").write_text(json.dumps(items))
        for entry in aws.client("s3", url).list_objects_v2(Bucket=name)["Contents"]:
            aws.client("s3", url).download_file(name, entry["Key"], folder / "bucket" / entry["Key"])


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main(command):
    environment = ENVIRONMENT | {
        "PATH": os.environ["PATH"],
        "DOCSHELF_MODEL": "off",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    PROJECT.mkdir()
    try:
        (PROJECT / "docshelf.toml").write_text(CONFIG)
        fill(command, environment | {"DOCSHELF_CACHE_DIR": str(PROJECT / "cache")})
        with tempfile.TemporaryDirectory() as cache:
            fill_aws(command, environment | {"DOCSHELF_CACHE_DIR": cache}, PROJECT / "aws")
        with tarfile.open(FIXTURE, "w:xz") as archive:
            archive.add(PROJECT, ".", filter=without_owner)
    finally:
        shutil.rmtree(PROJECT)


if __name__ == "__main__":
    main(sys.argv[1])
