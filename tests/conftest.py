import os

import pytest
from hypothesis import HealthCheck, settings

from tests.aws import aws_env, backend, moto_url  # noqa: F401
from tests.devdocs_site import devdocs  # noqa: F401
from tests.origin import Origin

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's configuration, cache or AWS account, or reaches past loopback."""
    for name in list(os.environ):
        if name.startswith(("DOCSHELF_", "AWS_", "MCP_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    variables = {
        "DOCSHELF_CACHE_DIR": str(tmp_path / "cache"),
        "DOCSHELF_MODEL": "off",
        "DOCSHELF_TRUSTED": str(tmp_path),
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "https_proxy": "http://127.0.0.1:9",
        "http_proxy": "http://127.0.0.1:9",
        "no_proxy": "127.0.0.1,localhost",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def origin():
    with Origin() as server:
        yield server


@pytest.fixture
def other_origin():
    with Origin() as server:
        yield server
