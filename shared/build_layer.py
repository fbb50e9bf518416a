"""Builds the Lambda layer: the locked libraries, docshelf_core, the configuration and the embedding model."""

import compileall
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import cache_from_source
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any

from deploy_config import deploy_config
from docshelf_core.errors import ConfigError, DocshelfError
from docshelf_core.search.model_files import ModelFiles
from docshelf_core.settings import DEFAULT_MODEL, Settings

STACK = Path(__file__).resolve().parent.parent  # The folder of template.yaml.
MOST_BYTES = 235 * 2**20  # Lambda allows 250 MiB for a function and its layers.
AWS_SERVICES = {"dynamodb", "lambda", "s3", "sqs"}
# Only the model's download, onnxruntime's own tools and the command line use these.
UNUSED_PACKAGES = ("flatbuffers", "fsspec", "hf-xet", "huggingface-hub", "protobuf", "tqdm")
KEPT_AS_SOURCE = ("anyio", "docshelf_core")  # anyio reads its own source, to import its parts lazily.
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
    "dulwich/cli.py",
    "dulwich/porcelain",
    "html_to_markdown/bin",
    "numpy/_core/_simd.*",
    "numpy/f2py",
    "onnxruntime/capi/libonnxruntime.so*",
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
)


def build(layer: Path) -> None:
    for note in deploy_config(_settings(), layer / "docshelf"):
        print(note)
    _add_model(layer / "docshelf" / Path(DEFAULT_MODEL).name)
    packages = layer / "python"
    _install(packages)
    _slim_botocore(packages / "botocore" / "data")
    for file in (STACK / "shared").glob("docshelf_core/**/[!.]*"):
        if file.suffix in {".py", ".toml", ".txt"}:
            _copy(file, packages / file.relative_to(STACK / "shared"))
    _compile(packages)
    size = sum(file.stat().st_size for file in layer.rglob("*") if file.is_file())
    if size > MOST_BYTES:
        raise ConfigError(f"The layer has {size >> 20} MiB, over {MOST_BYTES >> 20}; deploy smaller folders of docs")


def _settings() -> Settings:
    """In a folder that `docshelf stack` wrote, they are those of the project that holds the folder."""
    pointer = STACK / "config-path"
    if not pointer.exists():
        return Settings.load()
    project = {"DOCSHELF_PROJECT": str(STACK.parent), "DOCSHELF_CONFIG": os.fsdecode(pointer.read_bytes())}
    return Settings.load({**os.environ, **project})


def _add_model(target: Path) -> None:
    with tempfile.TemporaryDirectory() as downloads:
        model = ModelFiles(DEFAULT_MODEL, Path(downloads))
        model.obtain()
        shutil.copytree(model.folder, target)


def _install(packages: Path) -> None:
    common = ["--quiet", "--python", sys.executable, "--target", str(packages)]
    locked = ["--requirements", str(STACK / "requirements.lock"), "--require-hashes", "--no-deps"]
    # Amazon Linux 2023 has glibc 2.34.
    for_lambda = ["--python-platform", "x86_64-manylinux_2_34", "--only-binary", ":all:", "--no-compile-bytecode"]
    subprocess.run(["uv", "pip", "install", *common, *locked, *for_lambda, "--link-mode", "copy"], check=True)
    subprocess.run(["uv", "pip", "uninstall", *common, *UNUSED_PACKAGES], check=True)
    for pattern in UNUSED_FILES:
        for path in list(packages.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _compile(packages: Path) -> None:
    """Libraries keep only their bytecode, which makes room for 24 MiB. Their tracebacks then quote no code."""
    # SAM's zip resets file times, which would invalidate ordinary .pyc files.
    unchecked = PycInvalidationMode.UNCHECKED_HASH
    if not compileall.compile_dir(packages, ddir="/opt/python", quiet=1, workers=0, invalidation_mode=unchecked):
        raise ConfigError("The layer has a file that does not compile")
    for source in list(packages.rglob("*.py")):
        if source.relative_to(packages).parts[0] not in KEPT_AS_SOURCE:
            Path(cache_from_source(str(source))).rename(source.with_suffix(".pyc"))
            source.unlink()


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
    if isinstance(node.get("documentation"), str):
        node["documentation"] = ""
    return node


def _copy(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, target)


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]))
    except DocshelfError as error:
        sys.exit(str(error))
