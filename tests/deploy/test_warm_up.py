import json

from tests.deploy.conftest import EXPIRED, downloads, later, order, revise
from tests.deploy.instances import event_file
from tests.devdocs_site import GIT_ENTRIES, GIT_PAGES
from tests.origin import Reply

WARM_UP = event_file("warm_up")
NEARLY_AN_HOUR = later(hours=0.8)


def build_queued(start, cloud, **options):
    builder = start("BuildFunction", **options)
    return [builder.invoke(event) for event in cloud.take_orders()]


def test_a_new_stack_fills_itself(start, cloud):
    assert start("WarmUpFunction").invoke(WARM_UP)["due"] == ["site"]
    assert start("WarmUpFunction").invoke(WARM_UP)["due"] == ["site"]
    assert build_queued(start, cloud) == [{"site": "3 pages"}]  # asked for twice, queued once


def test_it_renews_before_expiry_without_a_download(start, site, cloud):
    start("BuildFunction").invoke(order())
    site.log.clear()
    assert start("WarmUpFunction").invoke(WARM_UP)["current"] == ["site"]
    assert site.log == []

    assert start("WarmUpFunction", NEARLY_AN_HOUR).invoke(WARM_UP)["current"] == ["site"]
    assert site.statuses() == [304, 304]
    assert cloud.take_orders() == []
    start("SearchDocsFunction", later(hours=1.5)).call("search_docs", query="route")
    assert site.statuses() == [304, 304]


def test_a_change_reaches_running_functions_before_a_caller_does(start, site, cloud):
    start("BuildFunction").invoke(order())
    function = start("McpFunction", NEARLY_AN_HOUR)
    function.call("search_docs", query="route")
    revise(site)
    assert start("WarmUpFunction", NEARLY_AN_HOUR).invoke(WARM_UP)["due"] == ["site"]
    assert build_queued(start, cloud, prelude=NEARLY_AN_HOUR) == [{"site": "3 pages"}]
    assert downloads(site) == ["/llms-full.txt"]

    invoked = dict(cloud.invoked)
    assert {"McpFunction", "SearchDocsFunction", "ReadDocFunction"} <= invoked.keys()
    assert function.invoke(invoked["McpFunction"])["packs"].keys() == {"site"}
    cloud.calls.clear()
    assert "Mind the low bridges" in function.call("search_docs", query="low bridges")
    assert cloud.calls == []


def test_one_failing_source_does_not_stop_the_rest(start, config, other_origin):
    url = other_origin.publish({"page": "# Page\n\nText.\n"})
    config.write_text(f'[[sources]]\nid = "other"\nurl = "{url}"\n' + config.read_text())
    builder = start("BuildFunction")
    builder.invoke(order("other"))
    builder.invoke(order())
    other_origin.files["*"] = Reply("Down", 503)
    report = start("WarmUpFunction", **EXPIRED).invoke(WARM_UP)
    assert (report["current"], list(report["failed"]), len(report["warmed"])) == (["site"], ["other"], 5)


def test_docsets_are_installed_and_updated(start, cloud, config, devdocs):
    config.write_text('docsets = ["git"]\n')
    assert start("WarmUpFunction", **devdocs.environment).invoke(WARM_UP)["due"] == ["git"]
    builder = start("BuildFunction", **devdocs.environment)
    assert [builder.invoke(event) for event in cloud.take_orders()] == [{"git": "3 pages"}]

    devdocs.publish("git", GIT_PAGES | {"git-stash": "<h1>git-stash</h1><p>Shelve changes.</p>"}, GIT_ENTRIES)
    assert start("WarmUpFunction", **devdocs.environment, **EXPIRED).invoke(WARM_UP)["due"] == ["git"]
    assert [builder.invoke(event) for event in cloud.take_orders()] == [{"git": "4 pages"}]


def test_blobs_are_swept_a_day_after_their_last_use(start, site, cloud):
    start("BuildFunction").invoke(order())
    cloud.client("s3").put_object(Bucket=cloud.bucket, Key="v1/pack-abandoned", Body=b"")
    assert start("WarmUpFunction").invoke(WARM_UP)["swept"] == 0
    assert start("WarmUpFunction", later(hours=25)).invoke(WARM_UP)["swept"] == 1
    site.files["*"] = Reply("Down", 503)
    assert "axle load" in start("SearchDocsFunction").call("search_docs", query="axle")


def test_a_long_build_goes_on_where_it_stopped(start, site, cloud):
    pages = {f"page-{number}": f"# Page {number}\n\nText.\n" for number in range(40)}
    site.files.clear()
    site.publish(pages, full_text=False)
    slow = {f"/{name}.md": Reply(pages[name], delay=60) for name in ("page-7", "page-8")}
    quick, site.files = dict(site.files), site.files | slow
    builder = start("BuildFunction", **EXPIRED)
    builder.invoke(order("absent"))  # so that its imports are not part of the round
    assert builder.invoke(order(), seconds=10) == {"site": "continued"}
    fetched = set(downloads(site)) - slow.keys()
    assert len(fetched) > 2

    site.files = quick
    site.log.clear()
    (continuation,) = cloud.take_orders()
    assert json.loads(continuation["Records"][0]["body"])["round"] == 2
    assert start("BuildFunction", later(hours=0.1), **EXPIRED).invoke(continuation) == {"site": "40 pages"}
    assert not fetched & {hit.path for hit in site.log}


def test_a_build_that_never_ends_fails_so_that_it_becomes_a_dead_letter(start, site, cloud):
    site.files["*"] = Reply("Slow", delay=60)
    assert start("BuildFunction").invoke(order(round=12), seconds=1)["errorType"] == "StillBuilding"
    assert cloud.take_orders() == []


def test_a_site_that_is_down_does_not_hold_up_its_queue(start, site):
    site.files["*"] = Reply("Down", 503)
    builder = start("BuildFunction")
    assert builder.invoke(order())["site"].startswith("failed: ")
    assert "ERROR" in builder.log
