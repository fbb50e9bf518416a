"""Packages and Git sources on a stack: the built artifact under the emulator, with moto and indexes on loopback."""

import hashlib
import io
import json
import tarfile
import zipfile
from contextlib import ExitStack

import pytest

from tests.deploy.cloud import Cloud
from tests.deploy.conftest import later
from tests.deploy.instances import Emulated, Plain, event_file
from tests.formats.pdfs import pdf_of
from tests.harness import write_folder
from tests.issuer import FakeIssuer
from tests.packages.npm_registry import publish
from tests.sources.test_git import repository, server  # noqa: F401

MANUAL = "Firing\n======\n\nLet the kiln cool overnight before opening it.\n"
PARSERS = ["tree_sitter", "docutils", "dulwich", "pypdf", "yaml", "unearth", "jwt"]


def publish_python(index, name, versions):
    links = []
    for version in versions:
        wheel, sdist = io.BytesIO(), io.BytesIO()
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.writestr(f"{name}/__init__.py", f'def fire(degrees):\n    """Heats the chamber ({version})."""\n')
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n\n# {name}\n\nBakes clay.\n"
            archive.writestr(f"{name}-{version}.dist-info/METADATA", metadata)
        with tarfile.open(fileobj=sdist, mode="w:gz") as archive:
            entry = tarfile.TarInfo(f"{name}-{version}/docs/firing.rst")
            entry.size = len(MANUAL)
            archive.addfile(entry, io.BytesIO(MANUAL.encode()))
        for file, data in {f"{name}-{version}-py3-none-any.whl": wheel, f"{name}-{version}.tar.gz": sdist}.items():
            index.files[f"/files/{file}"] = data.getvalue()
            links.append(f'<a href="/files/{file}#sha256={hashlib.sha256(data.getvalue()).hexdigest()}">{file}</a>')
    index.files[f"/simple/{name}/"] = "\n".join(links)


@pytest.fixture
def index(other_origin):
    for name in ("kiln", "oven", "stove"):
        publish_python(other_origin, name, ["1.0", "2.0"])
    publish(other_origin, "glaze", "1.0.0", {"index.d.ts": "/** Coats a pot. */\nexport function dip(pot: Pot): void;"})
    return other_origin


@pytest.fixture
def stack(moto_url, config, index):
    """Deploys with some parameters, and gives the cloud a way to start a function."""
    with ExitStack() as running:

        def deploy(**parameters):
            indexes = {"PypiRegistry": f"{index.url}/simple", "NpmRegistry": index.url, "SearchByMeaning": "false"}
            cloud = running.enter_context(Cloud(moto_url, **indexes, **parameters))
            running.callback(lambda: cloud.denied == [] or pytest.fail(str(cloud.denied)))

            def start(function, prelude=None):
                variables = cloud.environment(function) | {"DOCSHELF_CONFIG": str(config)}
                if prelude is None:
                    return running.enter_context(Emulated(function, variables))
                return running.enter_context(Plain(function, variables, prelude))

            cloud.start = start
            return cloud

        yield deploy


def search(function, source, query="fire", token=None):
    function.token = token
    return function.get("/tools/search_docs", query=query, source=source)


def fill_orders(cloud, prelude=None):
    builder = cloud.start("BuildFunction", prelude)
    for order in cloud.take_orders():
        assert "errorType" not in builder.invoke(order), builder.log


def seconds_at_the_edge(response):
    assert response["statusCode"] == 200, response
    _, found, rest = response["headers"]["cache-control"].partition("s-maxage=")
    return int(rest.partition(",")[0]) if found else 0


def test_any_package_is_built_once_from_the_operators_index_with_its_credentials(stack, index):
    cloud = stack(Secret="docshelf/own")
    cloud.secrets["docshelf/own"] = json.dumps(
        {"DOCSHELF_SECRET_PYPI": "Bearer py", "DOCSHELF_SECRET_NPM": "Bearer js"}
    )
    function = cloud.start("McpFunction")
    assert "Heats the chamber (1.0)" in function.call("search_docs", query="fire", source="pypi:kiln@1.0")
    assert "Heats the chamber (2.0)" in function.call("search_docs", query="fire", source="pypi:kiln")
    assert "Coats a pot" in function.call("search_docs", query="dip", source="npm:glaze@1.0.0")
    fill_orders(cloud)
    assert {hit.headers["Authorization"] for hit in index.log if "kiln" in hit.path} == {"Bearer py"}
    assert {hit.headers["Authorization"] for hit in index.log if "glaze" in hit.path} == {"Bearer js"}

    # A week later, a new instance asks the index nothing, and loads no parser.
    index.log.clear()
    cold = cloud.start("SearchDocsFunction", later(7 * 24) + f"import sys; sys.modules |= dict.fromkeys({PARSERS})\n")
    assert "cool overnight" in cold.call("search_docs", query="cool before opening", source="pypi:kiln@1.0")
    assert "Coats a pot" in cold.call("search_docs", query="dip", source="npm:glaze@1.0.0")
    assert index.log == [] and cloud.take_orders() == []


def test_on_a_public_stack_the_token_starts_a_build_and_the_edge_keeps_a_pinned_answer_for_a_day(stack, index, config):
    config.write_text(config.read_text() + 'package = "pypi:oven"\n')
    cloud = stack(PublicAccess="true")
    function = cloud.start("SearchDocsFunction", "")
    refused = search(function, "pypi:kiln@1.0")
    assert refused["statusCode"] == 401 and "needs its token" in refused["body"]
    assert not any(hit.path.startswith("/files/") for hit in index.log) and cloud.take_orders() == []

    for source in ("pypi:kiln@1.0", "pypi:kiln", "pypi:oven@1.0"):
        assert seconds_at_the_edge(search(function, source, token=cloud.token)) == 0  # Its manual is still to come.
    fill_orders(cloud, "")
    cold = cloud.start("SearchDocsFunction", "")
    assert seconds_at_the_edge(search(cold, "pypi:kiln@1.0")) == 86400
    assert 0 < seconds_at_the_edge(search(cold, "pypi:kiln")) <= 3600
    assert 0 < seconds_at_the_edge(search(cold, "pypi:oven@1.0", "axle load")) <= 3600


def test_no_tool_lets_an_anonymous_caller_start_a_build(stack, index):
    cloud = stack(PublicAccess="true")
    function, page = cloud.start("McpFunction", ""), "pypi://kiln@1.0/README"
    function.call("search_docs", query="fire", source="pypi:kiln@2.0")
    function.token = None
    index.log.clear()
    cloud.take_orders()
    for tool, arguments in {
        "read_doc": {"url": page},
        "read_docs_batch": {"urls": page},
        "list_docs": {"source": "pypi:kiln@1.0"},
        "get_code_examples": {"url": page},
        "list_recent_updates": {"source": "pypi:kiln@1.0"},
        "get_changes": {"source": "pypi:kiln@2.0", "fromVersion": "1.0", "toVersion": "2.0"},
        "search": {"query": "fire", "docsets": "pypi:kiln@1.0"},
        "read": {"docset": "pypi:kiln@1.0", "path": "README"},
        "toc": {"docset": "pypi:kiln@1.0"},
    }.items():
        assert "needs its token" in function.get(f"/tools/{tool}", **arguments)["body"], tool
    assert not any("1.0" in hit.path for hit in index.log)
    assert "1.0" not in json.dumps(cloud.take_orders())


def test_public_builds_share_one_rate_limit(stack, config):
    config.write_text(config.read_text() + "[limits]\nbuilds_per_minute = 2\n")
    cloud = stack(PublicAccess="true", PublicBuilds="true")
    stopped_clock = "import time; now = time.time(); time.time = lambda: now\n"
    function = cloud.start("SearchDocsFunction", stopped_clock)
    sources = ("pypi:kiln@1.0", "pypi:oven@1.0", "pypi:stove@1.0", "pypi:kiln@1.0")
    assert [search(function, source)["statusCode"] for source in sources] == [200, 200, 429, 200]
    assert search(function, "pypi:stove@1.0", token=cloud.token)["statusCode"] == 200


@pytest.mark.parametrize(
    ("secret", "message"),
    [('{"DOCSHELF_SECRET_NPM": "Bearer js"}', "cannot be public"), ("Bearer js", "must be a JSON object")],
)
def test_a_public_stack_refuses_to_start_with_an_indexs_credentials(stack, secret, message):
    cloud = stack(PublicAccess="true", Secret="docshelf/own")
    cloud.secrets["docshelf/own"] = secret
    function = cloud.start("McpFunction", "")
    assert function.process.wait(60) == 1
    assert message in function.log and "Bearer js" not in function.log


def test_a_listed_package_is_kept_and_decides_the_version_while_an_unused_one_expires(stack, config):
    config.write_text('packages = ["pypi:kiln@1.0"]\n')
    cloud = stack()

    def packs():
        objects = cloud.client("s3").list_objects_v2(Bucket=cloud.bucket).get("Contents", [])
        return {each["Key"] for each in objects if "pack" in each["Key"]}

    cloud.start("WarmUpFunction", "").invoke(event_file("warm_up"))
    fill_orders(cloud, "")
    listed, function = packs(), cloud.start("McpFunction", "")
    for source in ("all", "kiln", "pypi:kiln"):
        assert "Heats the chamber (1.0)" in function.call("search_docs", query="fire", source=source), source
    function.call("search_docs", query="dip", source="npm:glaze@1.0.0")
    assert listed and packs() > listed
    for days in (20, 31, 33):
        assert cloud.start("WarmUpFunction", later(days * 24)).invoke(event_file("warm_up"))["failed"] == {}
    assert packs() == listed


def test_a_git_source_and_each_format_are_read_by_the_pruned_layer(stack, config, server):  # noqa: F811
    api = "openapi: 3.0.0\ninfo: {title: Shop}\npaths: {/pots: {get: {summary: List the vases}}}\n"
    folder = write_folder({"a.rst": MANUAL, "b.html": "<h1>Wheels</h1><p>Centre the lump.</p>", "c.yaml": api})
    (folder / "d.pdf").write_bytes(pdf_of([["Sieve the slip twice."]]))
    config.write_text(f'sources = [{{url = "{server.url}@main#subdirectory=docs"}}, {{path = "{folder}"}}]')
    cloud = stack()
    assert cloud.start("WarmUpFunction").invoke(event_file("warm_up"))["failed"] == {}
    fill_orders(cloud)
    function = cloud.start("SearchDocsFunction")
    for words in ("leave a week ahead", "cool overnight", "Centre the lump", "List the vases", "Sieve the slip"):
        assert words in function.call("search_docs", query=words)
    assert server.downloads == 1


def test_every_function_accepts_the_issuers_tokens_and_a_cold_start_downloads_no_keys(stack, origin, devdocs):
    issuer = FakeIssuer(origin)
    audience = issuer.variables["DOCSHELF_OAUTH_AUDIENCE"]
    cloud = stack(OAuthIssuer=issuer.url, OAuthAudience=audience, OAuthChangeGroup="admins")
    cloud.start("McpFunction").invoke({"warm": True})
    assert origin.statuses("/keys.json") == [200]
    reader, remover = cloud.start("SearchDocsFunction"), cloud.start("RemoveDocsetFunction")
    refused = search(reader, "site", token="wrong")
    assert refused["statusCode"] == 401 and "resource_metadata=" in refused["headers"]["www-authenticate"]
    assert "axle load" in search(reader, "site", "axle", issuer.token())["body"]
    for groups, answer in (([], "is for the group admins"), (["admins"], "git is not installed")):
        remover.token = issuer.token(groups=groups)
        assert answer in remover.request(event_file("remove_docset"))["body"]
    assert origin.statuses("/keys.json") == [200]
