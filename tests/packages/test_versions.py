import pytest

from docshelf_core.versions import nearest_versions, parse_version


@pytest.mark.parametrize(
    ("ordered", "semantic"),
    [
        ("1.0.dev1 1.0a1.dev2 1.0a1 1.0b1 1.0rc1 1.0 1.0+cpu 1.0.post1.dev1 1.0.post1 1.0.1 1.10 1!0.1", False),
        ("2.0.0-alpha.1 2.0.0-beta.2 2.0.0-beta.11 2.0.0-canary.3 2.0.0-rc.1 2.0.0 2.0.5 2.x 3", False),
        ("1.0.0-1 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-dev.2 1.0.0-rc.1 1.0.0 1.0.1", True),
    ],
)
def test_order(ordered, semantic):
    versions = [parse_version(text, semantic=semantic) for text in reversed(ordered.split())]
    assert " ".join(map(str, sorted(versions))) == ordered


def test_spellings_of_one_version_are_equal():
    assert len({parse_version(text) for text in ("3.1", "v3.1.0", "^3.1", "Version 3.1")}) == 1
    assert parse_version("2.0 Beta 1") == parse_version("2.0.0-beta.1") == parse_version("2.0b1")


@pytest.mark.parametrize("text", ["", "latest", "1..2", "../1", "9" * 5000])
def test_what_is_no_version(text):
    assert parse_version(text) is None


def test_a_series_covers_its_releases():
    series = parse_version("1.0.x")
    assert series.covers(parse_version("1")) and series.covers(parse_version("1.0.9"))
    assert not series.covers(parse_version("1.1"))
    assert series < parse_version("1.0").after_series() < parse_version("1.1")


def test_nearest_versions():
    known = [parse_version(text) for text in ["1", "2", "3", "4rc1", "4", "5", "6"]]
    assert list(map(str, nearest_versions(parse_version("3.5"), known, 2))) == ["3", "4"]
    assert list(map(str, nearest_versions(parse_version("99"), known, 3))) == ["4", "5", "6"]
