"""Takes the Dockerfile's steps without Docker, in a scratch folder, and then tries the server that they installed.

    image.py PYTHON

PYTHON stands in for the base image's. So the base image, the layers and the published port are not checked.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

TOP, USER = "/opt/docshelf", "10001"


class Image:
    """What the instructions so far have made."""

    def __init__(self, python):
        self.folder, self.env, self.settings = None, {}, {}
        self.path = f"{Path(python).resolve().parent}{os.pathsep}{os.environ['PATH']}"

    def apply(self, instruction, argument):
        if instruction == "WORKDIR":
            self.folder = Path(argument)
            self.folder.mkdir(parents=True, exist_ok=True)
        elif instruction == "COPY":
            *sources, target = argument.split()
            for source in sources:
                copy = shutil.copytree if Path(source).is_dir() else shutil.copy
                copy(source, self.folder / target)
        elif instruction == "RUN":
            subprocess.run(argument, shell=True, check=True, cwd=self.folder, env=os.environ | {"PATH": self.path})
        elif instruction == "ENV":
            self.env.update(pair.split("=", 1) for pair in argument.split())
        else:
            self.settings[instruction] = argument

    def start(self, command, **variables):
        user = int(self.settings["USER"].partition(":")[0])
        assert user != 0
        identity = {"user": user, "group": user, "extra_groups": []} if os.getuid() == 0 else {}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.env | variables, **identity, **pipes)


def build(top, python):
    text = Path("Dockerfile").read_text().replace("\\\n", " ").replace(TOP, str(top))
    if os.getuid() != 0:
        text = text.replace(f"-g {USER}", f"-g {os.getgid()}").replace(USER, str(os.getuid()))
    image = Image(python)
    for instruction, argument in re.findall(r"^([A-Z]+) (.+)", text, re.MULTILINE):
        image.apply(instruction, argument)
    return image


def try_out(image):
    (image.folder / "docs").mkdir()
    (image.folder / "docs/kettle.md").write_text("# Kettle\n\nBoil vinegar to descale it.\n")
    (image.folder / "docshelf.toml").write_text('sources = [{path = "docs"}]\n')
    serve = json.loads(image.settings["ENTRYPOINT"]) + json.loads(image.settings["CMD"])
    health_check = json.loads(image.settings["HEALTHCHECK"].partition("CMD ")[2])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_healthy():
        with image.start(health_check, PORT=str(port)) as check:
            check.communicate()
        return check.returncode == 0

    assert image.env["MCP_HTTP_HOST"] == "0.0.0.0" and not is_healthy()
    # Outside a container, only loopback may be listened on.
    variables = {"MCP_HTTP_HOST": "127.0.0.1", "PORT": str(port), "DOCSHELF_TOKEN": "token", "DOCSHELF_MODEL": "off"}
    with image.start(serve, **variables) as server, closing(HTTPConnection("127.0.0.1", port, timeout=60)) as http:
        try:
            banner = server.stdout.readline()
            assert "docshelf is at" in banner, banner
            assert is_healthy()
            http.request("GET", "/tools/search_docs?query=descale", headers={"Authorization": "Bearer token"})
            assert b"Boil vinegar" in http.getresponse().read()
        finally:
            server.terminate()
    assert server.returncode == 0


with tempfile.TemporaryDirectory() as scratch:
    Path(scratch).chmod(0o755)
    try_out(build(scratch, sys.argv[1]))
    print("The Dockerfile's steps ran without Docker. Its server, not as root, passed its health check and a search.")
