import json
from pathlib import Path

import pytest

from docshelf.setup.matching import pick_docsets
from docshelf_core.project.manifests.base import Project, Use
from docshelf_core.project.manifests.survey import uses_of
from docshelf_core.sources.devdocs.catalog import Docset

PACKAGE = json.dumps({"dependencies": {"kit": "^2.0.0"}})
PYPROJECT = "[project]\ndependencies = [\"Kit[fast]>=2,<3; python_version > '3.8'\"]\n"
LOCKED = '[[package]]\nname = "kit"\nversion = "2.5.1"\n'


def surveyed(files, mark="", line_end="\n"):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes((mark + text).replace("\n", line_end).encode())
    project = Project(Path.cwd())
    return {use.name: ".".join(map(str, use.version)) for use in uses_of(project)}, project.warnings


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PYPROJECT, "uv.lock": LOCKED + '[[package]]\nname = "indirect"\nversion = "1"\n'},
        {"pyproject.toml": '[tool.poetry.group.dev.dependencies]\nkit = { version = "^2" }', "poetry.lock": LOCKED},
        {
            "pyproject.toml": PYPROJECT,
            "requirements.txt": "-r other.txt\nkit==2.5.1 \\\n  --hash=sha256:00\n# old==1\n",
        },
        {"requirements/base.txt": "KIT == 2.5.1  # why\ngit+https://forge.example/a/b\n./local\n"},
        {"Pipfile": '[packages]\nkit = "*"', "Pipfile.lock": '{"default": {"kit": {"version": "==2.5.1"}}}'},
        {"package.json": PACKAGE, "package-lock.json": '{"packages": {"node_modules/kit": {"version": "2.5.1"}}}'},
        {
            "package.json": PACKAGE,
            "yarn.lock": 'kit@^1.0.0:\n  version "1.1.0"\n\nkit@2, kit@^2.0.0:\n  version "2.5.1"\n',
        },
        {"package.json": PACKAGE, "yarn.lock": '"kit@npm:^2.0.0":\n  version: 2.5.1\n'},
        {"package.json": PACKAGE, "bun.lock": '{"packages": {"kit": ["kit@2.5.1", "", {}],},}'},
        {"package.json": PACKAGE, "node_modules/kit/package.json": '{"version": "2.5.1", "dependencies": {"x": "1"}}'},
        {
            "apps/web/package.json": PACKAGE,
            "pnpm-lock.yaml": "importers:\n  apps/web:\n    dependencies:\n      kit:\n"
            "        specifier: ^2.0.0\n        version: 2.5.1(peer@9.0.0)\n",
        },
        {
            "Cargo.toml": '[dependencies]\nk = { package = "kit", version = "2" }\nown = { path = "own" }\n',
            "Cargo.lock": LOCKED + LOCKED.replace("2.5.1", "3.0.0"),
        },
        {"go.mod": "require (\n\tforge.example/kit/v2 v2.5.1\n\tforge.example/b v1.0.0 // indirect\n)\n"},
    ],
)
def test_the_version_in_use_is_found_for_direct_dependencies_only(files, mark, line_end):
    found, warnings = surveyed(files, mark, line_end)
    for language in ("python", "rust", "go"):
        found.pop(language, None)
    assert (found, warnings) == ({"kit": "2.5.1"}, [])


@pytest.mark.parametrize(
    ("files", "language", "version"),
    [
        ({"pyproject.toml": '[project]\nrequires-python = "<4,>=3.10"'}, "python", "3.10"),
        (
            {"pyproject.toml": '[project]\nrequires-python = ">=3.10"', ".python-version": "# x\n3.12\n"},
            "python",
            "3.12",
        ),
        ({"setup.py": "", ".venv/pyvenv.cfg": "uv = 0.9\nversion_info = 3.13.2\n"}, "python", "3.13.2"),
        ({"setup.py": "", ".tool-versions": "nodejs 22.1.0\npython 3.9.1\n"}, "python", "3.9.1"),
        ({"package.json": '{"engines": {"node": ">=20"}}', ".nvmrc": "v22.3.0\n"}, "node", "22"),
        ({"package.json": '{"engines": {"node": "^18 || ^20.1"}}', ".nvmrc": "lts/*\n"}, "node", "20"),
        ({"Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel = "1.80.1"'}, "rust", "1.80.1"),
        ({"Cargo.toml": "", "rust-toolchain.toml": '[toolchain]\nchannel = "nightly-2025-01-01"'}, "rust", ""),
        ({"go.mod": "module m\n\ngo 1.22.1\n"}, "go", "1.22.1"),
    ],
)
def test_the_languages_version(files, language, version):
    assert surveyed(files)[0][language] == version


def test_an_installed_package_gives_its_version_and_an_open_range_gives_none():
    metadata = "Metadata-Version: 2.1\nName: Kit\nVersion: 2.5.1\n"
    files = {"requirements.txt": "kit\nother>=1.0\n", ".venv/pyvenv.cfg": ""}
    files[".venv/lib/python3.12/site-packages/kit-2.5.1.dist-info/METADATA"] = metadata
    assert surveyed(files)[0] == {"python": "", "kit": "2.5.1", "other": ""}


def test_broken_and_odd_manifests_do_not_stop_the_rest():
    odd = {"pyproject.toml": "project = 1\ndependency-groups = { a = [{}] }", "Cargo.toml": "dependencies = []"}
    found, warnings = surveyed(odd | {"package.json": "{", "requirements.txt": "kit==1"})
    assert found["kit"] == "1" and len(warnings) == 1 and "package.json" in warnings[0]


CATALOG = [
    Docset("frame~5.2", "Frame", "5.2", kind="sphinx"),
    Docset("frame~4.2", "Frame", "4.2", kind="sphinx"),
    Docset("view", "View", "19.2", links="https://view.example/ https://github.com/maker/view"),
    Docset("view~18", "View", "18.3.1"),
    Docset("onwardjs", "Onward.js", "14.2.4"),
    Docset("tower~7", "Tower", "7.2", links="https://towerjs.example/"),
    Docset("stencil~3.1", "Stencil", "3.1.x", kind="sphinx"),
    Docset("pyflame~2.8", "PyFlame", "2.8", alias="fl"),
    Docset("runner", "Runner", "1.53.1", links="https://runner.rs/"),
    Docset("wire", "WIRE"),
    Docset("node", "Node.js", "26.0.0"),
    Docset("node~22_lts", "Node.js", "22.20.0"),
]


@pytest.mark.parametrize(
    ("use", "slug", "fits"),
    [
        (Use("python", "frame", (4, 2, 11)), "frame~4.2", True),
        (Use("python", "frame", (4,)), "frame~4.2", True),
        (Use("python", "frame"), "frame~5.2", True),
        (Use("python", "frame", (5, 1)), "frame~5.2", False),
        (Use("python", "stencil2", (3, 1, 4)), "stencil~3.1", True),
        (Use("python", "flame", (2, 8)), "pyflame~2.8", True),
        (Use("npm", "view", (18, 2)), "view~18", True),
        (Use("npm", "view-dom", (19, 0)), "view", True),
        (Use("npm", "view", (16,)), "view~18", False),
        (Use("npm", "onward", (15,)), "onwardjs", False),
        (Use("npm", "@tower/core", (7, 9)), "tower~7", True),
        (Use("npm", "node", (22,), is_language=True), "node~22_lts", True),
        (Use("cargo", "runner", (1, 40)), "runner", True),
        (Use("go", "view", (19,), "https://github.com/maker/view"), "view", True),
        (Use("python", "view", (), "https://elsewhere.example/"), "view", False),
    ],
)
def test_the_docset_for_a_version(use, slug, fits):
    assert [(pick.docset.slug, pick.fits) for pick in pick_docsets([use], CATALOG)] == [(slug, fits)]


@pytest.mark.parametrize(
    "use",
    [
        Use("python", "tower", (7, 2)),
        Use("python", "onward"),
        Use("python", "fl", (2, 8)),
        Use("npm", "frame"),
        Use("npm", "frame", (0, 1)),
        Use("npm", "runner", (1, 53)),
        Use("npm", "@tower/icons", (7,)),
        Use("cargo", "wire", (1,)),
        Use("go", "view", (19,), "https://github.com/someone/view"),
    ],
)
def test_a_shared_name_is_not_enough(use):
    assert pick_docsets([use], CATALOG) == []
