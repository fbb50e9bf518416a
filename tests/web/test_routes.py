import re
import time

import pytest
from fastapi.openapi.models import OpenAPI

from docshelf.toolkit import tool_list
from tests.harness import write_folder
from tests.origin import Reply
from tests.web.conftest import BEARER, TOKEN

SEARCH = "/tools/search_docs?query=ferry"
FERRIES = "/docs/site/guide/ferries"
PRIVATE = "private, no-store"


def test_get_and_post_give_the_same_answer(web, site):
    http = web(site)
    answer = http.get(f"{SEARCH}&limit=1&includeFullText=true").json()
    assert answer["results"][0]["title"] == "Ferries"
    assert "leaves at dawn" in answer["text"]
    assert http.post("/tools/search_docs", json={"query": "ferry", "limit": 1}).json() == answer


def test_a_list_is_a_repeated_parameter(web):
    text = web().get("/tools/read_docs_batch?urls=guide/ferries&urls=guide/trains").json()["text"]
    assert "at dawn" in text and "at noon" in text


def test_pages_by_path(web, site):
    folder = write_folder({"what is 100%?.md": "# Odd name\n\nStill readable."}, "odd")
    http = web(site, folder)
    page = http.get(f"{FERRIES}.md?anchor=tickets&maxChars=60")
    assert page.headers["content-type"] == "text/markdown; charset=utf-8"
    assert "Buy a ticket" in page.text and "at dawn" not in page.text and "Source: site · checked 20" in page.text
    assert "Still readable" in http.get("/docs/ODD/what is 100%25%3F").text


@pytest.mark.usefixtures("devdocs")
def test_a_docsets_pages_by_path(web):
    http = web()
    http.post("/tools/install_docset", json={"slug": "python~3.12"})
    assert "Glue segments" in http.get("/docs/python~3.12/library/os.path?anchor=os.path.join").text
    assert (
        'library/subprocess#subprocess.run"'
        in http.get("/page/views/read_doc?url=python~3.12/library/os.path").json()["html"]
    )


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "says"),
    [
        ("GET", "/tools/search_docs", None, 400, "query: must be given"),
        ("GET", f"{SEARCH}&qery=x", None, 400, 'Unknown argument "qery"'),
        ("GET", f"{SEARCH}&query=train", None, 400, "more than once"),
        ("GET", "/tools/serch", None, 404, "Valid tools: search_docs"),
        ("GET", "/tools/install_docset?slug=git", None, 405, "takes POST"),
        ("GET", "/docs/docs/guide/buses", None, 404, "guide/buses"),
        ("GET", "/docs/nowhere/guide/trains", None, 404, "Valid sources"),
        ("GET", "/docs/all/guide/trains", None, 404, "Name one source"),
        ("GET", "/docs/docs/%2e%2e/outside", None, 400, "Cannot read"),
        ("GET", "/docs/docs/x?url=y", None, 400, "/tools/read_doc"),
        ("GET", "/mcp/", None, 404, "Not found"),
        ("POST", "/tools/search_docs", "{", 400, "not JSON"),
        ("POST", "/tools/search_docs", "[" * 5000, 400, "not JSON"),
        ("POST", "/tools/search_docs", "[]", 400, "JSON object"),
        ("POST", SEARCH, "{}", 400, "not in the query"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_say_why(web, method, path, body, status, says):
    write_folder({"outside.md": "# Not in the source"}, ".")
    response = web(DOCSHELF_PUBLIC="1").request(
        method, path, content=body, headers={"Content-Type": "application/json"}
    )
    assert (response.status_code, response.headers["cache-control"]) == (status, PRIVATE)
    assert says in response.json()["error"]


def test_an_outage_is_not_a_missing_page(web, site, origin):
    assert web(site).get("/docs/site/guide/buses").status_code == 404
    origin.files["*"] = Reply("Down", 500)
    down = web(f"{origin.url}/other/llms.txt").get(SEARCH)
    assert (down.status_code, down.headers["retry-after"]) == (503, "5")


def test_a_source_whose_index_is_gone_is_the_sites_fault(web, origin):
    assert web(f"{origin.url}/llms.txt").get(SEARCH).status_code == 502


def test_etags_and_gzip(web, site):
    http, identity = web(site, DOCSHELF_PUBLIC="1"), {"Accept-Encoding": "gzip;q=0, identity"}
    packed, plain = http.get(FERRIES), http.get(FERRIES, headers=identity)
    assert (packed.headers["content-encoding"], plain.headers.get("content-encoding")) == ("gzip", None)
    assert packed.text == plain.text
    etag = packed.headers["etag"]
    assert etag.startswith('"') and etag != plain.headers["etag"]
    for held in (etag, f'"other", W/{etag}'):
        unchanged = http.get(FERRIES, headers={"If-None-Match": held})
        assert (unchanged.status_code, unchanged.content, unchanged.headers["etag"]) == (304, b"", etag)
        assert unchanged.headers["vary"] == "Accept-Encoding, Origin"
        assert "s-maxage" in unchanged.headers["cache-control"]
    assert http.get(f"{FERRIES}?offset=9", headers={"If-None-Match": etag}).status_code == 200
    assert http.head(FERRIES).headers["etag"] == etag


def test_an_edge_keeps_an_answer_only_while_it_is_fresh(web, site, monkeypatch):
    http, now = web(site, DOCSHELF_PUBLIC="1"), time.time
    http.get(FERRIES)
    monkeypatch.setattr(time, "time", lambda: now() + 3000)
    policy = r"public, max-age=0, s-maxage=(\d+), stale-while-revalidate=\d+, stale-if-error=\d+"
    assert 500 < int(re.fullmatch(policy, http.get(FERRIES).headers["cache-control"])[1]) <= 600


def test_only_a_public_get_is_shared(web, site):
    assert web(site).get(FERRIES).headers["cache-control"] == PRIVATE
    assert web(site, DOCSHELF_TOKEN=TOKEN).get(FERRIES, headers=BEARER).headers["cache-control"] == PRIVATE
    posted = web(site, DOCSHELF_PUBLIC="1").post("/tools/read_doc", json={"url": "guide/ferries"})
    assert (posted.status_code, posted.headers["cache-control"]) == (200, PRIVATE)


def test_openapi_describes_every_route(web):
    http = web()
    document = http.get("/openapi.json").json()
    OpenAPI.model_validate(document)
    paths = document["paths"]
    tools = {f"/tools/{name}" for name in tool_list.NAMES} - {"/tools/get_product_guide"}  # no guides are configured
    assert paths.keys() == tools | {"/docs/{source}/{page}"}
    assert paths["/tools/install_docset"].keys() == {"post"}
    search = paths["/tools/search_docs"]["get"]
    assert [each["name"] for each in search["parameters"] if each["required"]] == ["query"]
    schema = search["responses"]["200"]["content"]["application/json"]["schema"]
    assert set(schema["required"]) <= http.get(SEARCH).json().keys() <= schema["properties"].keys()
    assert http.get("/docs").status_code == http.get("/redoc").status_code == 404
