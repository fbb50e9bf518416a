"""Building sources completely: here and now, or handed to a detached process or the build queue."""

import logging
import subprocess
import sys
import threading
from collections.abc import Sequence

from docshelf.build_queue import BuildQueue, Order
from docshelf_core.config.loading import load_config
from docshelf_core.errors import StoreError
from docshelf_core.runtime import Runtime
from docshelf_core.settings import Settings

log = logging.getLogger(__name__)


def open_runtime(source_options: Sequence[str] = (), *, builds_elsewhere: bool = True) -> Runtime:
    """The library that the environment, the configuration and any `--source` options describe."""
    settings = Settings.load()
    config = load_config(settings.config_file, source_options)

    def dispatch(ids: Sequence[str]) -> None:
        if queue:
            _enqueue(queue, runtime, ids)
        elif not settings.lambda_function:  # nothing runs there after the response
            _spawn(source_options, ids)

    queue = BuildQueue.of(settings)
    runtime = Runtime(settings, config, dispatch if builds_elsewhere else None)
    return runtime


def _spawn(source_options: Sequence[str], ids: Sequence[str]) -> None:
    # -P keeps the working folder, which may be any project, off the import path.
    command = [sys.executable, "-P", "-m", "docshelf", "sync", "--background"]
    command += [*(f"--source={option}" for option in source_options), "--", *ids]
    nowhere = subprocess.DEVNULL
    try:
        process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    except OSError as error:
        log.warning("Could not start a background build: %s", error)
    else:
        threading.Thread(target=process.wait, daemon=True).start()


def _enqueue(queue: BuildQueue, runtime: Runtime, ids: Sequence[str]) -> None:
    try:
        sources = runtime.configured if {source.id for source in runtime.configured} >= set(ids) else runtime.sources()
        for source in sources:
            if source.id in ids:
                queue.send(Order(source.id), runtime.packs.state(source))
    except StoreError as error:
        log.warning("Could not queue a build: %s", error)
