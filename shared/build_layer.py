"""Builds the Lambda layer: the locked libraries, docshelf_core, the configuration and the embedding model."""

import compileall
import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any

import tomlkit

from docshelf_core.config.loading import DEFAULTS, FILE_NAME, find_config, load_config
from docshelf_core.config.schema import Config
from docshelf_core.errors import ConfigError, DocshelfError
from docshelf_core.search.model_files import ModelFiles
from docshelf_core.settings import DEFAULT_MODEL, Settings
from docshelf_core.sources.folder import FolderSource, FolderSpec

PROJECT = Path(__file__).resolve().parent.parent
MOST_BYTES = 235 * 2**20  # of the 250 MiB that Lambda allows a function and its layers
AWS_SERVICES = {"dynamodb", "lambda", "s3", "sqs"}
# What only the model's download or onnxruntime's own tools use.
UNUSED_PACKAGES = ("flatbuffers", "fsspec", "hf-xet", "huggingface-hub", "protobuf", "pyyaml", "tqdm")
UNUSED_FILES = (
    "bin",
    ".lock",
    "**/tests",
    "**/*.pyi",
    "**/*.pyx",
    "**/*.pxd",
    "**/*.pxi",
    "**/*.[ach]",
    "botocore/data/*/*/examples-1.json",
    "html_to_markdown/bin",
    "numpy/f2py",
    "onnxruntime/capi/libonnxruntime.so*",
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
)


def build(layer: Path) -> None:
    deploy_config(Settings.load().config_file, layer / "docshelf")
    _add_model(layer / "docshelf" / Path(DEFAULT_MODEL).name)
    packages = layer / "python"
    _install(packages)
    _slim_botocore(packages / "botocore" / "data")
    for file in (PROJECT / "shared").glob("docshelf_core/**/[!.]*"):
        if file.suffix in {".py", ".toml", ".txt"}:
            _copy(file, packages / file.relative_to(PROJECT / "shared"))
    # SAM's zip resets file times, which would invalidate ordinary .pyc files.
    unchecked = PycInvalidationMode.UNCHECKED_HASH
    if not compileall.compile_dir(packages, ddir="/opt/python", quiet=1, workers=0, invalidation_mode=unchecked):
        raise ConfigError("The layer has a file that does not compile")
    size = sum(file.stat().st_size for file in layer.rglob("*") if file.is_file())
    if size > MOST_BYTES:
        raise ConfigError(f"The layer has {size >> 20} MiB, over {MOST_BYTES >> 20}; deploy smaller folders of docs")


def deploy_config(chosen: Path | None, target: Path) -> None:
    """The configuration in force, checked, with copies of the folders that it names."""
    config = load_config(chosen)
    _require_secrets(config)
    document: Any = tomlkit.parse((find_config(chosen) or DEFAULTS).read_text(encoding="utf-8-sig"))
    # Only the file's own sources can be folders: the packaged ones are sites.
    tables = [table for table in document.get("sources", ()) if "path" in table]
    for table, source in zip(
        tables, (source for source in config.sources if isinstance(source, FolderSpec)), strict=True
    ):
        table["id"], table["path"] = source.id, _copy_folder(source, target)
    target.mkdir(parents=True, exist_ok=True)
    (target / FILE_NAME).write_text(tomlkit.dumps(document), encoding="utf-8")


def _require_secrets(config: Config) -> None:
    template = (PROJECT / "template.yaml").read_text(encoding="utf-8")
    for source in config.sources:
        for variable in source.reach().secret_headers.values():
            if not re.search(rf"^ +{variable}:", template, re.MULTILINE):
                raise ConfigError(
                    f"Source {source.id} needs {variable}: add it to the variables under Globals in template.yaml, "
                    "as docs/deploying.md shows"
                )


def _copy_folder(source: FolderSpec, target: Path) -> str:
    """Its documents and what they include. Returns the copy's path, relative to `target`."""
    copy = FolderSource(source, PROJECT).copy_to(target / "folders" / source.id)
    return copy.relative_to(target).as_posix()


def _add_model(target: Path) -> None:
    with tempfile.TemporaryDirectory() as downloads:
        model = ModelFiles(DEFAULT_MODEL, Path(downloads))
        model.obtain()
        shutil.copytree(model.folder, target)


def _install(packages: Path) -> None:
    common = ["--quiet", "--python", sys.executable, "--target", str(packages)]
    locked = ["--requirements", str(PROJECT / "requirements.lock"), "--require-hashes", "--no-deps"]
    # Amazon Linux 2023 has glibc 2.34.
    for_lambda = ["--python-platform", "x86_64-manylinux_2_34", "--only-binary", ":all:", "--no-compile-bytecode"]
    subprocess.run(["uv", "pip", "install", *common, *locked, *for_lambda, "--link-mode", "copy"], check=True)
    subprocess.run(["uv", "pip", "uninstall", *common, *UNUSED_PACKAGES], check=True)
    for pattern in UNUSED_FILES:
        for path in list(packages.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _slim_botocore(data: Path) -> None:
    """A cold start parses these files, and most of what they hold is other services and prose."""
    for folder in data.iterdir():
        if folder.is_dir() and folder.name not in AWS_SERVICES:
            shutil.rmtree(folder)
    for file in list(data.rglob("*.json.gz")):
        model = json.loads(gzip.decompress(file.read_bytes()), object_hook=_without_prose)
        file.with_suffix("").write_text(json.dumps(model, separators=(",", ":")))
        file.unlink()
    endpoints = json.loads((data / "endpoints.json").read_bytes())
    for partition in endpoints["partitions"]:
        partition["services"] = {name: each for name, each in partition["services"].items() if name in AWS_SERVICES}
    (data / "endpoints.json").write_text(json.dumps(endpoints, separators=(",", ":")))


def _without_prose(node: dict[str, Any]) -> dict[str, Any]:
    return node | {"documentation": ""} if isinstance(node.get("documentation"), str) else node


def _copy(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, target)


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]))
    except DocshelfError as error:
        sys.exit(str(error))
