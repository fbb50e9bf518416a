"""A moto server on loopback, and a fresh table, bucket and queue on it for each test."""

import subprocess
import sys
import uuid
from contextlib import contextmanager
from functools import cache

import pytest

# DynamoDB's conditional writes and counters are atomic; moto's are only when its requests take turns.
# The server ends when its input closes, so it cannot outlive a test run that was killed.
_SERVER = """
import contextlib, logging, sys, threading
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

moto, turn = DomainDispatcherApplication(create_backend_app), threading.Lock()

def application(environ, respond):
    with turn if environ.get("HTTP_X_AMZ_TARGET", "").startswith("DynamoDB") else contextlib.nullcontext():
        return moto(environ, respond)

logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, application, threaded=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.port, flush=True)
sys.stdin.read()
"""


@cache
def client(service, url):
    import boto3
    from botocore.config import Config

    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
    return boto3.client(service, "us-east-1", endpoint_url=url, config=Config(proxies={}), **keys)


@contextmanager
def moto_server():
    with subprocess.Popen([sys.executable, "-c", _SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


@pytest.fixture(scope="session")
def moto_url():
    with moto_server() as url:
        yield url


def create_resources(moto_url):
    """A new table, bucket and queue. Returns the variables that point docshelf at them."""
    name = f"docshelf-{uuid.uuid4().hex[:12]}"
    client("dynamodb", moto_url).create_table(
        TableName=name,
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in ("pk", "sk")],
        BillingMode="PAY_PER_REQUEST",
    )
    client("dynamodb", moto_url).update_time_to_live(
        TableName=name, TimeToLiveSpecification={"Enabled": True, "AttributeName": "ttl"}
    )
    client("s3", moto_url).create_bucket(Bucket=name)
    return {
        "DOCSHELF_TABLE": name,
        "DOCSHELF_BUCKET": name,
        "DOCSHELF_QUEUE": client("sqs", moto_url).create_queue(QueueName=name)["QueueUrl"],
        "AWS_ENDPOINT_URL": moto_url,
    }


@pytest.fixture
def aws_env(moto_url, monkeypatch, isolated):
    variables = create_resources(moto_url)
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    return variables


@pytest.fixture(params=["embedded", "aws"])
def backend(request, isolated):
    """Sets the environment for each back end in turn, and gives its name."""
    if request.param == "aws":
        request.getfixturevalue("aws_env")
    return request.param
