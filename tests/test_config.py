import re
from pathlib import Path

import pytest

from docshelf_core.config.advice import TABLES
from docshelf_core.config.loading import load_config
from docshelf_core.errors import ConfigError
from tests.needs import PROJECT

FILE = Path("docshelf.toml")
SITE = '[[sources]]\nurl = "https://docs.kit.example/llms.txt"\n'


def loaded(text, *options):
    FILE.write_bytes(text.encode())
    return load_config(None, options)


def test_a_file_as_people_save_it_reads_the_same():
    clean = loaded(f'docsets = ["git"]\n{SITE}id = "kit"\nallow_hosts = ["cdn.example"]\n')
    untidy = f'\ufeffdocsets = " git"\n{SITE.replace("docs.kit", "Docs.Kit")}id = "KIT"\nallow_hosts = "CDN.example/"'
    assert loaded(untidy.replace("\n", "\r\n")) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("docset = []", "docset: unknown key. Did you mean `docsets`?"),
        ("[[source]]\npath = 'a'", "Did you mean `sources`?"),
        (SITE + "allow-hosts = []", "sources[0].allow-hosts: unknown key. Did you mean `allow_hosts`?"),
        ("[[sources]]\nURL = 'https://a.example'", "Did you mean `url`?"),
        (SITE + "docsets = []", "Move `docsets` above the first [table]"),
        ("body_bytes = 2000", "`body_bytes` belongs under `limits`"),
        ("[limits]\nzzz = 1", "limits.zzz: unknown key. Valid keys there: rate_units_per_minute"),
        ("[sources]\npath = 'a'", "[[sources]], in double brackets"),
        ("[limits]\nsite_pages = 0", "limits.site_pages: "),
        ("version = 2", "version: "),
        ("[[sources]]\nid = 'a'", "sources[0]: needs either `url` or `path`"),
        ("[[sources]]\nurl = 'docs'", "sources[0].url: must be an http"),
        ("[[sources]]\nurl = 'https://me:pw@a.example'", "sources[0].url: must not hold credentials"),
        ("[[sources]]\npath = 'https://a.example'", "sources[0].path: must be a folder"),
        ('[[sources]]\npath = "docs\\new"', "sources[0].path: must name a folder"),
        ('[[sources]]\npath = "a\\u0000"', "sources[0].path: "),
        (SITE + "id = 'all'", "sources[0].id: "),
        (SITE + SITE, 'sources[1].id: "kit" is used twice'),
        (SITE + "allow_hosts = ['*.example']", "sources[0].allow_hosts[0]: "),
        (SITE + "headers_from_env = { A = 'HOME' }", "sources[0].headers_from_env.A: "),
        (SITE + "headers_from_env = { 'A: b' = 'DOCSHELF_SECRET_A' }", "not the name of a header"),
        ("guides = [{product='p', default='x', sections=[{id='a', title='A', paths='a'}]}]", "guides[0]: `default`"),
        ("include_defaults = true\nexclude_defaults = ['nope']", 'exclude_defaults: "nope"'),
        ("docsets = [", "not valid TOML"),
        ("docsets =\xa0[]", "no-break spaces"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(text, message):
    with pytest.raises(ConfigError) as raised:
        loaded(text)
    assert message in str(raised.value) and "docshelf.toml" in str(raised.value) and "\n" not in str(raised.value)


def test_a_file_that_cannot_be_read():
    FILE.write_text("docsets = []", encoding="utf-16")
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        load_config()
    with pytest.raises(ConfigError, match=r"Cannot read missing\.toml"):
        load_config(Path("missing.toml"))


def test_the_defaults_can_be_kept_thinned_and_overridden():
    defaults = load_config()
    first, second, *rest = (source.id for source in defaults.sources)
    both = loaded(f"include_defaults = true\n{SITE}")
    assert (both.sources[:-1], both.guides, both.instructions) == (
        defaults.sources,
        defaults.guides,
        defaults.instructions,
    )
    fewer = loaded(f"include_defaults = true\nexclude_defaults = ['{first}']\n{SITE}id = '{second}'")
    assert [source.id for source in fewer.sources] == [second, *rest] and "kit.example" in fewer.sources[0].url
    assert fewer.guides == ()  # their pages were in the first


def test_the_file_is_found_from_a_subfolder_but_not_from_outside_its_repository(tmp_path, monkeypatch):
    FILE.write_text("[[sources]]\npath = 'docs'")
    (inner := tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(inner)
    (tmp_path / ".git").mkdir()
    assert [source.path for source in load_config().sources] == [tmp_path.resolve() / "docs"]
    (tmp_path / "a/.git").mkdir()
    assert all(source.url for source in load_config().sources)


def test_source_options_replace_the_sources():
    Path("notes.d").mkdir()
    config = loaded(f"instructions = 'Ours.'\n{SITE}fold_case = true", "x=notes.d", "tool.dev/docs", "kit")
    assert [(each.id, getattr(each, "url", None), getattr(each, "fold_case", False)) for each in config.sources] == [
        ("x", None, False),
        ("tool", "https://tool.dev/docs", False),
        ("kit", "https://docs.kit.example/llms.txt", True),
    ]
    assert config.instructions == ""


def test_source_options_replace_the_packages_too():
    file = f"packages = true\n{SITE}"
    config = loaded(file, "PyPI:httpx", "npm:@kit/core@1.2")
    assert (config.sources, config.packages) == ((), ("PyPI:httpx", "npm:@kit/core@1.2"))
    assert not loaded(file, "kit").serves_dependencies
    with pytest.raises(ConfigError, match=r"--source: .*is not pypi:NAME or npm:NAME"):
        loaded(file, "pypi:two words")


@pytest.mark.parametrize(
    ("place", "name"),
    [
        ("https://www.kit.example/a", "kit"),
        ("http://127.0.0.1:8000", "127.0.0.1"),
        ("./My Docs/", "my-docs"),
        ("/", "docs"),
    ],
)
def test_default_ids(place, name):
    assert load_config(None, [place]).sources[0].id == name


def test_the_manual_has_every_key_and_variable():
    manual = "".join(page.read_text(encoding="utf-8") for page in PROJECT.glob("docs/*.md"))
    keys = {key for table in TABLES.values() for key in table}
    code = "".join(
        file.read_text(encoding="utf-8") for top in ("functions", "shared") for file in PROJECT.glob(f"{top}/**/*.py")
    )
    variables = set(re.findall(r'"(DOCSHELF_(?!SECRET_)[A-Z_]*[A-Z])"', code))
    assert {name for name in keys | variables if not re.search(rf"`\[*{name}\]*`", manual)} == set()


@pytest.mark.parametrize(("path", "name"), [(".", "kit"), ("../", "kits"), ("docs/..", "kit")])
def test_a_folder_has_the_same_id_from_every_working_folder(tmp_path, path, name):
    (project := tmp_path / "kits/kit").mkdir(parents=True)
    (project / FILE).write_text(f"[[sources]]\npath = '{path}'")
    assert [source.id for source in load_config(project / FILE).sources] == [name]
