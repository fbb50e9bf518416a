"""One instance of a function: from the source in a plain process, or from `sam build`'s output under the emulator."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode

import psutil

from tests.deploy.template import FUNCTIONS, REGION
from tests.needs import PROJECT, missing

BUILD, TOOLS = PROJECT / ".aws-sam" / "build", PROJECT / ".ci" / "tools"
LAYER = BUILD / "SharedLayer"

_LOOP = """
import importlib, json, logging, sys, time, types
logging.basicConfig(level=logging.INFO)
module, _, name = sys.argv[1].rpartition(".")
answers, sys.stdout = sys.stdout, sys.stderr
handler = getattr(importlib.import_module(module), name)
for line in sys.stdin:
    event, seconds = json.loads(line)
    ends = time.monotonic() + seconds
    left = lambda: (ends - time.monotonic()) * 1000
    try:
        answer = handler(event, types.SimpleNamespace(get_remaining_time_in_millis=left, aws_request_id="test"))
    except Exception as error:
        answer = {"errorType": type(error).__name__, "errorMessage": str(error)}
    print(json.dumps(answer), file=answers, flush=True)
"""


def event_file(name):
    return json.loads((PROJECT / "events" / f"{name}.json").read_text())


class _Instance:
    def __init__(self, function, variables):
        self.function, self.token = function, variables.get("DOCSHELF_TOKEN")
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.tmp = Path(self._scratch.name)
        self._log = (self.tmp / "log").open("w")
        self._env = {
            "AWS_LAMBDA_FUNCTION_NAME": function,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_EC2_METADATA_DISABLED": "true",
            "HOME": str(self.tmp),
            "TMPDIR": str(self.tmp),
            "PYTHONDONTWRITEBYTECODE": "1",
            "http_proxy": "http://127.0.0.1:9",
            "https_proxy": "http://127.0.0.1:9",
            **variables,
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.process.__exit__(None, None, None)
        self._log.close()
        self._scratch.cleanup()

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    @property
    def log(self):
        return (self.tmp / "log").read_text()

    def request(self, event):
        """An HTTP event, sent with the token."""
        return self.invoke(event | {"headers": event["headers"] | {"authorization": f"Bearer {self.token}"}})

    def get(self, path, /, **query):
        event = event_file("search_docs") | {"rawPath": path, "rawQueryString": urlencode(query)}
        event["requestContext"]["http"]["path"] = path
        return self.request(event)

    def call(self, tool, **arguments):
        """The text of a tool's answer, through MCP or through the tool's own route."""
        if self.function == "McpFunction":
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
            response = self.request(event_file("mcp") | {"body": json.dumps(call)})
        else:
            event = event_file("install_docset") | {"body": json.dumps(arguments)}
            event["requestContext"]["http"]["path"] = f"/tools/{tool}"
            response = self.request(event)
        assert response.get("statusCode") == 200, (response, self.log)
        answer = json.loads(response["body"])
        if "result" not in answer:
            return answer["text"]
        assert not answer["result"].get("isError"), answer
        return answer["result"]["content"][0]["text"]


class Plain(_Instance):
    def __init__(self, function, variables, prelude=""):
        super().__init__(function, variables)
        command, pipe = [sys.executable, "-c", prelude + _LOOP, FUNCTIONS[function]["Handler"]], subprocess.PIPE
        self.process = subprocess.Popen(
            command, env=self._env, cwd=self.tmp, stdin=pipe, stdout=pipe, stderr=self._log, start_new_session=True
        )

    def invoke(self, event, seconds=None):
        """The handler's answer; None if the process died first."""
        self.process.stdin.write(json.dumps([event, seconds or FUNCTIONS[self.function]["Timeout"]]).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline() or "null")


def runtime():
    """Lambda's Python, the folder of its runtime client, and the emulator."""
    emulator = next(TOOLS.glob("sam/lib/*/site-packages/samcli/local/rapid/aws-lambda-rie-x86_64"), None)
    client = next(TOOLS.glob("runtime/lib/*/site-packages"), None)
    if not (emulator and client and LAYER.is_dir()):
        missing("there is no artifact to run; `bash .ci/install && bash .ci/artifact` builds it")
    return TOOLS / "runtime" / "bin" / "python", client, emulator


class Emulated(_Instance):
    def __init__(self, function, variables):
        python, client, emulator = runtime()
        super().__init__(function, {name: value.replace("/opt/", f"{LAYER}/") for name, value in variables.items()})
        self._env |= {
            "PYTHONPATH": os.pathsep.join(map(str, [BUILD / function, LAYER / "python", client])),
            "AWS_LAMBDA_FUNCTION_TIMEOUT": str(FUNCTIONS[function]["Timeout"]),
            "AWS_LAMBDA_LOG_FORMAT": "JSON",
            "AWS_LAMBDA_LOG_LEVEL": "INFO",
        }
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self._address, api = (f"127.0.0.1:{each.getsockname()[1]}" for each in (one, other))
        # Without its addresses the emulator listens on every interface. -S hides all that the artifact lacks.
        command = [emulator, "--log-level", "error", "--runtime-interface-emulator-address", self._address]
        command += ["--runtime-api-address", api, python, "-S", "-m", "awslambdaric", FUNCTIONS[function]["Handler"]]
        self.process = subprocess.Popen(
            command, env=self._env, cwd=self.tmp, stdout=self._log, stderr=self._log, start_new_session=True
        )

    def _runtimes(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill(self):
        for child in self._runtimes() if self.process.poll() is None else ():  # in a process group of its own
            with suppress(psutil.NoSuchProcess):
                child.kill()
        super().kill()

    def cpu_ms(self):
        # Linux's clock for another process: finer than the 10 ms ticks of /proc.
        return sum(time.clock_gettime((~child.pid << 3) | 2) for child in self._runtimes()) * 1000

    def connect(self):
        connection = http.client.HTTPConnection(self._address, timeout=900)
        while True:
            with suppress(ConnectionRefusedError):
                connection.connect()
                return connection
            assert self.process.poll() is None, self.log
            time.sleep(0.01)

    def invoke(self, event):
        with closing(self.connect()) as connection:
            connection.request("POST", "/2015-03-31/functions/function/invocations", json.dumps(event))
            return json.load(connection.getresponse())
