from functools import partial
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from docshelf.building import open_runtime
from docshelf.web.access import check_publishable
from docshelf.web.app import create_app
from docshelf.web.settings import HttpSettings
from tests.harness import write_folder

PAGES = {
    "guide/ferries": "# Ferries\n\nThe ferry leaves at dawn.\n\n## Tickets\n\nBuy a ticket on board.\n"
    + "\nPassengers may bring bicycles and dogs.\n" * 20,
    "guide/trains": "# Trains\n\nThe train leaves at noon.\n",
}
TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def set_limits(**limits):
    Path("docshelf.toml").write_text("[limits]\n" + "".join(f"{key} = {value}\n" for key, value in limits.items()))


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def tool_call(name, **arguments):
    return rpc("tools/call", name=name, arguments=arguments)


@pytest.fixture
def folder():
    return write_folder({f"{name}.md": text for name, text in PAGES.items()})


@pytest.fixture
def site(origin):
    return f"site={origin.publish(PAGES)}"


@pytest.fixture
def web(folder):
    """Makes the app in this process, and gives a client of it."""

    def make(*sources, peer="127.0.0.1", **variables):
        settings, options = HttpSettings.load(variables), [str(source) for source in sources or [folder]]
        runtime = open_runtime(options, builds_elsewhere=False, guard=partial(check_publishable, settings))
        app = create_app(runtime, settings)
        return TestClient(app, "http://localhost:3000", client=(peer, 50000))

    return make
