from tests.deploy.instances import event_file
from tests.harness import Docshelf

SOURCES = 200


def test_a_cold_search_of_many_sources_makes_few_requests(start, cloud, config, origin, monkeypatch, moto_url):
    tables = []
    for number in range(SOURCES):
        page = f"# Harbour {number}\n\nThe ferry to island{number}x leaves from this pier.\n"
        origin.files[f"/{number}/llms-full.txt"] = page
        tables.append(f'[[sources]]\nid = "s{number}"\nurl = "{origin.url}/{number}/llms-full.txt"\n')
    config.write_text("".join(tables))
    stack = {"DOCSHELF_TABLE": cloud.table, "DOCSHELF_BUCKET": cloud.bucket, "AWS_ENDPOINT_URL": moto_url}
    with monkeypatch.context() as patched:
        for name, value in stack.items():
            patched.setenv(name, value)
        runtime = Docshelf().runtime
        for source in runtime.configured:
            runtime.builder.build(source, None, runtime.job(60))

    assert start("WarmUpFunction").invoke(event_file("warm_up"))["failed"] == {}
    (merge,) = cloud.take_orders()
    assert start("BuildFunction").invoke(merge) == {"merge": f"{SOURCES} packs"}

    cloud.calls.clear()
    assert "island137x" in start("SearchDocsFunction").call("search_docs", query="ferry to island137x", limit=25)
    assert len(cloud.calls) <= 10
