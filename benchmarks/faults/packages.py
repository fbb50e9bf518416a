"""Package indexes that misbehave, through `docshelf mcp`: how soon each is refused, in what words, and at what cost."""

import gzip
import io
import os
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.faults import indexes
from benchmarks.faults.origins import hang, is_refused, stream_without_end
from benchmarks.faults.stage import staged
from benchmarks.ways import Stdio
from docshelf_core.sources.packages import archives
from tests.origin import Origin

_VERSION = "1.0.0"
_MEGABYTE = bytes(2**20)


def offer_whole(origin, package):
    return indexes.offer(origin, package, _VERSION, indexes.archive_of(package, _VERSION, {"sail": "The ferry."}))


def _cut(origin, package):
    whole = indexes.archive_of(package, _VERSION, {"sail": "The ferry."})
    indexes.offer(origin, package, _VERSION, whole[: len(whole) // 2])


def _serve_instead(reply, origin, package):
    origin.files[offer_whole(origin, package)] = reply


def _bomb(origin, package):
    """A small archive of one file that is just past the limit."""
    megabytes = archives.MAX_KEPT_BYTES // len(_MEGABYTE) + 1
    if package.startswith("npm"):
        header = indexes.tar_header("index.d.ts", megabytes * len(_MEGABYTE))
        indexes.offer(origin, package, _VERSION, gzip.compress(header) + gzip.compress(_MEGABYTE) * megabytes)
        return
    archive = io.BytesIO()
    with (
        zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel,
        wheel.open("kit.py", "w") as file,
    ):
        for _ in range(megabytes):
            file.write(_MEGABYTE)
    indexes.offer(origin, package, _VERSION, archive.getvalue())


# Each fault sets up an index, and has words that the refusal must hold.
FAULTS = {
    "a cut archive": (_cut, "not a readable archive"),
    "a wrong hash": (partial(_serve_instead, b"other bytes"), "does not match"),
    "an archive that unpacks too far": (_bomb, "larger than the limit"),
    "an archive without end": (partial(_serve_instead, stream_without_end), "larger than the limit"),
}
SLOW_FAULTS = {
    "the index hangs": (lambda origin, _: origin.files.update({"*": hang}), "did not answer"),
    "the download hangs": (partial(_serve_instead, hang), ""),
}


def _meet(case):
    package, name = case
    prepare, words = (FAULTS | SLOW_FAULTS)[name]
    with Origin() as origin:
        prepare(origin, package)
        with Stdio(os.environ | indexes.variables(origin)) as server:
            return is_refused(server, f"{package}, {name}", package, words)


def main():
    with staged() as stage, ThreadPoolExecutor() as pool:
        (stage.folder / "docshelf.toml").write_text("sources = []\n")
        refusals = list(pool.map(_meet, [(package, name) for package in indexes.PACKAGES for name in SLOW_FAULTS]))
        refusals += map(_meet, [(package, name) for package in indexes.PACKAGES for name in FAULTS])
        stage.wait_for_builders()
        print(f"{len(stage.scratch_files())} scratch files")
        sys.exit(not all(refusals) or bool(stage.scratch_files()))


if __name__ == "__main__":
    main()
