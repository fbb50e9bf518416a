import pytest

from benchmarks.faults.stage import WideStage, staged


@pytest.fixture
def stage(isolated):
    with staged(pages=3) as made:
        yield made


@pytest.fixture
def wide_stage(isolated):
    with staged(pages=3, kind=WideStage) as made:
        yield made


@pytest.fixture
def built(stage):
    """Everything is installed and indexed."""
    docshelf = stage.open()
    docshelf.ok("install_docset", slug="tides")
    assert set(stage.ask(docshelf)) == {"whole"}
    return stage
