"""A distribution's files on disk, whether it is installed, editable, or an unpacked wheel or sdist."""

import csv
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name

from docshelf_core.project.environments import Metadata, direct_origin, modified, read_metadata, read_small

_CODE_SUFFIXES = (".py", ".pyi", ".so", ".pyd")
_GUIDE_SUFFIXES = (".md", ".mdx", ".rst")
_NOT_PACKAGES = {"tests", "test", "docs", "doc", "examples", "scripts", "benchmarks", "tools", "build", "node_modules"}
_EDITABLE_MAPPING = re.compile(r"^MAPPING\b.*", re.MULTILINE)
_DOCS_LABEL = re.compile(r"\bdoc|manual|reference|guide")
_CODE_HOST = re.compile(r"//(?:www\.)?(?:github|gitlab|bitbucket|codeberg)\.")
_MAX_FILES = 100_000


class Distribution:
    """`info` is its `.dist-info` or `.egg-info`, or the top folder of an sdist."""

    def __init__(self, info: Path) -> None:
        self.info = info
        self._is_sdist = info.suffix not in {".dist-info", ".egg-info"}

    @cached_property
    def metadata(self) -> Metadata:
        return read_metadata(self.info)

    @cached_property
    def project_folder(self) -> Path | None:
        """Where its source is being worked on, if it is an editable install."""
        origin = direct_origin(self.info)
        about = origin.get("dir_info")
        if not (isinstance(about, dict) and about.get("editable")):
            return None
        from urllib.request import url2pathname

        # An environment may come with a clone, so the folder that it names must at least be a package's.
        folder = Path(url2pathname(urlsplit(str(origin.get("url"))).path))
        return folder if any(modified(folder / name) for name in ("pyproject.toml", "setup.py", "setup.cfg")) else None

    @cached_property
    def roots(self) -> list[Path]:
        """The folders that its modules are imported from."""
        if self._is_sdist:
            return _source_roots(self.info)
        if self.project_folder is None:
            return [self.info.parent]
        stated = [root for root in self._editable_roots() if _is_inside(root, self.project_folder)]
        return [*(stated or _source_roots(self.project_folder)), self.info.parent]

    def files(self) -> list[tuple[Path, str]]:
        """Its code and guides, each as a root and a path from there."""
        if self._recorded and self.project_folder is None:
            return [
                (self.info.parent, path) for path in self._recorded if path.endswith(_CODE_SUFFIXES + _GUIDE_SUFFIXES)
            ]
        roots = self.roots[:-1] if self.project_folder else self.roots
        return [(root, path) for root in roots for name in self._top_names(root) for path in _walk(root, name)]

    def modules(self) -> list[str]:
        """The dotted names of its modules."""
        return _module_names(path for _, path in self.files())

    def namesake_modules(self, root: Path) -> list[str]:
        """For a distribution that has no code and only requires another: the package of its name in a folder."""
        return _module_names(_walk(root, self.metadata.name.replace("-", "_")))

    def guide_folders(self) -> list[Path]:
        """The outermost folders of its own that hold documents. A tree skips hidden folders, so each is one itself."""
        folders: set[tuple[Path, PurePosixPath]] = set()
        for root, path in self.files():
            folder = PurePosixPath(path).parent
            is_in_package = folder.parts and folder.parts[0].isidentifier()
            if (
                path.endswith(_GUIDE_SUFFIXES)
                and is_in_package
                and _NOT_PACKAGES.isdisjoint(set(folder.parts) - {"docs", "doc"})
            ):
                folders.add((root, folder))
        outermost = []
        for root, folder in sorted(folders):
            above = [parent for parent in folder.parents if (root, parent) in folders]
            if not above or "/." in f"/{folder.relative_to(above[0])}":
                outermost.append(root / folder)
        return [folder for folder in outermost if any(_is_inside(folder, root) for root in self.roots)]

    def readme(self) -> tuple[str, str]:
        """Its README, and the suffix of that text's format."""
        for file in sorted(self.project_folder.glob("README*")) if self.project_folder else ():
            if not file.is_symlink():
                return read_small(file), ".rst" if file.suffix == ".rst" else ".md"
        metadata = self.metadata
        if metadata.readme in {"", "UNKNOWN"}:
            return f"# {metadata.name}\n\n{metadata.summary}", ".md"
        is_rst = "rst" in metadata.readme_type and "\n```" not in metadata.readme
        return metadata.readme, ".rst" if is_rst else ".md"

    def docs_url(self) -> str:
        """The link that is labelled as its docs, or else a home page that is not its repository."""
        links = self.metadata.links
        labelled = [address for label, address in links.items() if _DOCS_LABEL.search(label)]
        homes = [address for label, address in links.items() if "home" in label and not _CODE_HOST.search(address)]
        return next((address for address in (*labelled, *homes) if re.fullmatch(r"https?://\S{1,300}", address)), "")

    @cached_property
    def _recorded(self) -> list[str]:
        try:
            paths = [row[0] for row in csv.reader(read_small(self.info / "RECORD").splitlines()) if row]
        except csv.Error:
            return []
        return [path for path in paths if not path.startswith("/") and ".." not in path and ":" not in path]

    def _editable_roots(self) -> list[Path]:
        """Build tools list folders in a `.pth` file, or map names to folders in a module that it imports."""
        roots = []
        for path in self._recorded:
            text = read_small(self.info.parent / path) if path.endswith((".pth", "_finder.py")) else ""
            if path.endswith(".pth"):
                roots += [
                    self.info.parent / line for line in text.splitlines() if line and not line.startswith("import ")
                ]
            elif mapping := _EDITABLE_MAPPING.search(text):
                for name, folder in re.findall(r"'([\w.]+)': '([^']+)'", mapping[0]):
                    roots += Path(folder.replace("\\\\", "\\")).parents[name.count(".") :][:1]
        return [root for root in dict.fromkeys(roots) if os.path.isdir(root)]  # noqa: PTH112 - It never raises.

    def _top_names(self, root: Path) -> list[str]:
        """Without a list of its files: the names that it states, or its own, or else the packages in its own folder."""
        stated = set(read_small(self.info / "top_level.txt").split())
        entries = sorted(entry.name for entry in root.glob("*"))
        named = [entry for entry in entries if entry.removesuffix(".py") in stated]
        named = named or [
            entry for entry in entries if canonicalize_name(entry.removesuffix(".py")) == self.metadata.name
        ]
        if named or root == self.info.parent:
            return named
        packages = [entry for entry in entries if entry.isidentifier() and entry not in _NOT_PACKAGES]
        return [entry for entry in packages if root.name == "src" or (root / entry / "__init__.py").is_file()]


def _module_names(paths: Iterable[str]) -> list[str]:
    names = []
    for path in paths:
        stem, _, suffixes = path.partition(".")
        name = stem.removesuffix("/__init__").replace("-stubs", "", 1).replace("/", ".")
        # A slash after the first dot means a folder such as numpy.libs.
        if path.endswith(_CODE_SUFFIXES) and "/" not in suffixes and all(map(str.isidentifier, name.split("."))):
            names.append(name)
    return names


def _is_inside(folder: Path, root: Path) -> bool:
    """An environment may come with a clone, so a link in it must not lead to the user's other files."""
    return Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(root))


def _source_roots(project: Path) -> list[Path]:
    layouts = [project / name for name in ("src", "lib", "python")]
    return [*(folder for folder in layouts if folder.is_dir() and not (folder / "__init__.py").exists()), project]


def _walk(root: Path, name: str) -> Iterator[str]:
    """The paths of the code and guides in a package, or of one module."""
    if name.endswith(".py"):
        yield name
    if not _is_inside(root / name, root):
        return
    count = 0
    for folder, subfolders, files in os.walk(root / name):
        subfolders[:] = sorted(each for each in subfolders if each.isidentifier() and each != "__pycache__")
        prefix = Path(folder).relative_to(root).as_posix()
        yield from (f"{prefix}/{file}" for file in sorted(files) if file.endswith(_CODE_SUFFIXES + _GUIDE_SUFFIXES))
        count += len(files)
        if count > _MAX_FILES:
            return
