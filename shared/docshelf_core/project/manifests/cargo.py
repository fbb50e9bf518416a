"""Rust: Cargo.toml, Cargo.lock and the toolchain file."""

from collections.abc import Iterator
from pathlib import Path

from docshelf_core.project.manifests.base import Project, Use, VersionNumbers, items, table, version_in, version_wanted


def read(project: Project, folder: Path) -> Iterator[Use]:
    if not (folder / "Cargo.toml").is_file():
        return
    manifest = project.toml(folder / "Cargo.toml")
    toolchain = next(project.upwards(folder, "rust-toolchain.toml"), None)
    channel = str(table(project.toml(toolchain), "toolchain").get("channel")) if toolchain else ""
    if not channel[:1].isdigit():  # The numbers in a name such as nightly-2024-05-01 are no version.
        channel = ""
    language = (
        version_in(channel)
        or version_in(table(manifest, "package").get("rust-version"))
        or version_in(table(manifest, "workspace", "package").get("rust-version"))
    )
    yield Use("cargo", "rust", language, is_language=True)

    locked: dict[str, list[VersionNumbers]] = {}
    lock = next(project.upwards(folder, "Cargo.lock"), None)
    if lock:
        for package in map(table, items(project.toml(lock).get("package"))):
            locked.setdefault(str(package.get("name")), []).append(version_in(package.get("version")))
    for owner in (manifest, table(manifest, "workspace"), *table(manifest, "target").values()):
        for key, value in (table(owner, "dev-dependencies") | table(owner, "dependencies")).items():
            if table(value).keys() & {"path", "workspace"}:  # It is the project's own, or its workspace lists it.
                continue
            name = str(table(value).get("package", key))
            wanted = version_wanted(value if isinstance(value, str) else table(value).get("version"))
            # A lock may hold other versions, for other crates. Below 1.0, each minor number is a series of its own.
            series = wanted[:2] if wanted[:1] == (0,) else wanted[:1]
            compatible = [version for version in locked.get(name, ()) if version[: len(series)] == series]
            yield Use("cargo", name, max(compatible, default=wanted))
