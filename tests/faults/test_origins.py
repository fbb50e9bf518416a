import pytest

from benchmarks.faults import indexes
from benchmarks.faults.packages import FAULTS, SLOW_FAULTS, offer_whole
from benchmarks.faults.trap import QUESTION, trap
from docshelf_core.fetch import transport
from docshelf_core.sources.packages import archives
from tests.harness import Docshelf


@pytest.fixture
def index(origin, monkeypatch):
    """An index, with limits that are soon reached."""
    for name, value in indexes.variables(origin).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 1_000_000)
    monkeypatch.setattr(archives, "MAX_KEPT_BYTES", 1_000_000)
    return origin


@pytest.mark.parametrize("package", indexes.PACKAGES)
@pytest.mark.parametrize("fault", FAULTS | SLOW_FAULTS)
def test_a_bad_index_is_refused_with_the_cause_and_used_once_it_is_mended(index, monkeypatch, package, fault):
    prepare, words = (FAULTS | SLOW_FAULTS)[fault]
    prepare(index, package)
    with monkeypatch.context() as impatient:
        if fault in SLOW_FAULTS:
            impatient.setattr(transport, "ANSWER_SECONDS", 0.2)
        assert words in Docshelf(config="sources = []").error("search_docs", query="ferry", source=package)
    index.files.clear()
    offer_whole(index, package)
    assert "The ferry." in Docshelf().ok("search_docs", query="ferry", source=package).text


def test_a_crawl_of_a_site_without_end_stops_at_the_limit_and_keeps_the_real_pages(origin):
    origin.files["*"] = trap
    docshelf = Docshelf(config=f'[[sources]]\nurl = "{origin.url}/"\n[limits]\nsite_pages = 30')
    assert docshelf.ok("search_docs", **QUESTION).data["results"][0]["url"] == f"{origin.url}/parking"
    assert 25 < sum("maze" in hit.path for hit in origin.log) <= 30
