"""Opening the runtime, with a way to hand long builds to a detached process or to the build queue."""

import logging
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence

from docshelf_core.build.orders import AnyOrder, Dispatch
from docshelf_core.config.loading import follow_config
from docshelf_core.config.schema import Config
from docshelf_core.digests import hex_digest
from docshelf_core.errors import StoreError
from docshelf_core.runtime import Runtime
from docshelf_core.settings import Settings
from docshelf_core.store.aws import Service

log = logging.getLogger(__name__)


def open_runtime(
    source_options: Sequence[str] = (), *, builds_elsewhere: bool = True, guard: Callable[[Config], None] | None = None
) -> Runtime:
    """The runtime that the environment, the configuration and any `--source` options describe.

    `guard` raises ConfigError for a configuration that this process must not serve.
    """
    settings = Settings.load()
    current_config = follow_config(settings, source_options, guard)
    return Runtime(settings, current_config, _dispatch(settings) if builds_elsewhere else None)


def _dispatch(settings: Settings) -> Dispatch | None:
    if queue := BuildQueue.of(settings):
        return queue.dispatch
    if settings.lambda_function:
        return None  # Nothing runs there after the response.
    return _start_builder


def _start_builder(orders: Sequence[AnyOrder]) -> None:
    # -P keeps the working folder, which may be any project, off the import path.
    command = [sys.executable, "-P", "-m", "docshelf", "sync", "--background"]
    nowhere = subprocess.DEVNULL
    try:
        with tempfile.TemporaryFile() as lines:
            lines.write("\n".join(order.encode() for order in orders).encode())
            lines.seek(0)
            process = subprocess.Popen(command, stdin=lines, stdout=nowhere, stderr=nowhere, start_new_session=True)
    except OSError as error:
        log.warning("Could not start a background build: %s", error)
    else:
        threading.Thread(target=process.wait, daemon=True).start()


class BuildQueue:
    """The FIFO queue in front of BuildFunction."""

    def __init__(self, url: str) -> None:
        self._url, self._service = url, Service("sqs", "build queue")

    @classmethod
    def of(cls, settings: Settings) -> "BuildQueue | None":
        return cls(settings.queue) if settings.uses_aws and settings.queue else None

    def send(self, order: AnyOrder) -> None:
        """SQS drops a repeated order for five minutes, and hands out one source's orders in turn."""
        body = order.encode()
        with self._service.client() as client:
            client.send_message(
                QueueUrl=self._url,
                MessageBody=body,
                MessageGroupId=order.subject,
                MessageDeduplicationId=hex_digest(body),
            )

    def dispatch(self, orders: Sequence[AnyOrder]) -> None:
        try:
            for order in orders:
                self.send(order)
        except StoreError as error:
            log.warning("Could not queue a build: %s", error)
