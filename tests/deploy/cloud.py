"""The template's resources on a moto server, behind a proxy that records each call, applies IAM, and fails to order."""

import http.client
import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from tests.aws import client
from tests.deploy.template import ACCOUNT, REGION, RESOURCES, TEMPLATE, Resolved

_CREATED = ("Table", "Bucket", "BuildQueue", "DeadLetters")
_S3_ACTIONS = {"GET": "GetObject", "HEAD": "GetObject", "PUT": "PutObject", "DELETE": "DeleteObject"}


class Call(NamedTuple):
    function: str
    action: str
    resource: str
    keys: tuple = ()
    size: int = 0  # of the request


class Cloud(ThreadingHTTPServer):
    """`fault(call)` may return (status, code) to refuse a call with, or "drop" to hang up on it."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, moto_url, **parameters):
        super().__init__(("127.0.0.1", 0), _Proxy)
        self.url, self.moto_url = f"http://127.0.0.1:{self.server_port}", moto_url
        self.calls, self.denied, self.invoked = [], [], []
        self.fault = lambda call: None
        self.template = Resolved(self._create() | parameters)
        self.table, self.bucket, self.queue = (self.template.values[name] for name in _CREATED[:3])
        self.secrets = {}
        self.token = uuid.uuid4().hex  # moto's CloudFormation makes no secrets
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # functions are killed on purpose

    def client(self, service):
        return client(service, self.moto_url)

    def _create(self):
        name = f"docshelf-{uuid.uuid4().hex[:12]}"
        resources = json.loads(json.dumps({each: RESOURCES[each] for each in _CREATED}))
        for queue in ("BuildQueue", "DeadLetters"):  # CloudFormation adds the suffix itself, and moto does not
            resources[queue]["Properties"]["QueueName"] = f"{name}-{queue}.fifo"
        outputs = {each: {"Value": {"Ref": each}} for each in _CREATED}
        body = {"Parameters": TEMPLATE["Parameters"], "Resources": resources, "Outputs": outputs}
        self.client("cloudformation").create_stack(StackName=name, TemplateBody=json.dumps(body))
        (stack,) = self.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
        values = {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}
        return values | {
            "Table.Arn": _arn("dynamodb", f"table/{values['Table']}"),
            "Bucket.Arn": f"arn:aws:s3:::{values['Bucket']}",
            "BuildQueue.Arn": _arn("sqs", values["BuildQueue"].rpartition("/")[2]),
        }

    def environment(self, function):
        """The function's variables. Its access key is its name, by which the proxy knows whose call it sees."""
        secrets = self.secrets | {"Token": self.token}
        variables = {
            name: re.sub(r"\{\{resolve:secretsmanager:(.+?)\}\}", lambda found: secrets[found[1]], value)
            for name, value in self.template.environment(function).items()
        }
        return variables | {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": function}

    def take_orders(self):
        """Empty the build queue. Returns an event for each message, as Lambda would deliver it."""
        sqs, events = self.client("sqs"), []
        while messages := sqs.receive_message(QueueUrl=self.queue).get("Messages"):
            events.append({"Records": [{"body": messages[0]["Body"]}]})
            sqs.delete_message(QueueUrl=self.queue, ReceiptHandle=messages[0]["ReceiptHandle"])
        return events


def _arn(service, name):
    return f"arn:aws:{service}:{REGION}:{ACCOUNT}:{name}"


class _Proxy(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        cloud, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = self._call(body)._replace(size=len(body))
        cloud.calls.append(call)
        fault = cloud.fault(call)
        if not cloud.template.allows(*call[:4]):
            cloud.denied.append(call)
            fault = 403, "AccessDenied"
        if fault == "drop":
            self.close_connection = True
        elif fault and call.action.startswith("s3:"):
            self._answer(fault[0], f"<Error><Code>{fault[1]}</Code></Error>".encode())
        elif fault:
            self._answer(fault[0], json.dumps({"__type": fault[1]}).encode())
        elif call.action == "lambda:InvokeFunction":
            cloud.invoked.append((call.resource.split(":")[6], json.loads(body)))
            assert self.headers["X-Amz-Invocation-Type"] != "Event"  # These would all run at once.
            self._answer(200, b"{}")
        else:
            self._forward(body)

    do_GET = do_PUT = do_DELETE = do_POST

    def _call(self, body):
        function, service = re.search(r"Credential=(\w+)/\d+/[\w-]+/(\w+)/", self.headers["Authorization"]).groups()
        path = unquote(urlsplit(self.path).path).strip("/")
        if service == "s3":
            action = _S3_ACTIONS[self.command] if "/" in path else "ListBucket"
            return Call(function, f"s3:{action}", f"arn:aws:s3:::{path}")
        if service == "lambda":
            return Call(function, "lambda:InvokeFunction", _arn(service, f"function:{path.split('/')[2]}"))
        action, given = f"{service}:{self.headers['X-Amz-Target'].rpartition('.')[2]}", json.loads(body)
        if service == "sqs":
            return Call(function, action, _arn(service, given["QueueUrl"].rpartition("/")[2]))
        if "RequestItems" in given:
            ((table, request),) = given["RequestItems"].items()
            keys = [key["pk"] for key in request["Keys"]]
        else:
            table, item = given["TableName"], given.get("Key") or given.get("Item")
            keys = [item["pk"]] if item else given["ExpressionAttributeValues"].values()
        return Call(function, action, _arn(service, f"table/{table}"), tuple(key["S"] for key in keys))

    def _forward(self, body):
        moto = http.client.HTTPConnection(urlsplit(self.server.moto_url).netloc)
        moto.request(self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"})
        with moto.getresponse() as response:
            self._answer(response.status, response.read(), response.getheaders())
        moto.close()

    def _answer(self, status, body, headers=()):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in {"connection", "content-length", "transfer-encoding"}:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
