"""Calling an AWS service so that its outage costs a call seconds, not its whole deadline."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from docshelf_core.errors import StoreError, one_line

if TYPE_CHECKING:
    from boto3 import Session

TIMEOUT_SECONDS = 2.0
SHORTEST_PAUSE_SECONDS = 3.0
LONGEST_PAUSE_SECONDS = 30.0
_THROTTLED = ("Throttl", "ProvisionedThroughputExceeded", "RequestLimitExceeded", "SlowDown")
_creating = threading.Lock()  # A session is not thread-safe, though its clients are.


@cache
def _session() -> "Session":
    from boto3 import Session

    return Session()


class Service:
    """One client, made at first use. After an outage or throttling, calls fail at once for a while."""

    def __init__(self, name: Literal["dynamodb", "lambda", "s3", "sqs"], label: str, timeout_factor: float = 1) -> None:
        self._name = name
        self._label = label
        self._timeout = TIMEOUT_SECONDS * timeout_factor
        self._client: Any = None
        self._paused_until = 0.0
        self._cause = ""

    @contextmanager
    def client(self) -> Iterator[Any]:
        """The client, for a block in which its failures become StoreError."""
        from botocore.exceptions import BotoCoreError, ClientError

        began = time.monotonic()
        if began < self._paused_until:
            raise self._error(self._cause)
        try:
            yield self._client or self._create()
        except ClientError as error:
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
            code = error.response.get("Error", {}).get("Code", "")
            if status >= 500 or any(word in code for word in _THROTTLED):
                raise self.outage(str(error), began) from error
            raise self._error(str(error)) from error
        except BotoCoreError as error:
            raise self.outage(str(error), began) from error

    def outage(self, cause: str, began: float) -> StoreError:
        """The longer it took to fail, the longer the pause: one call should not wait for the same outage twice."""
        now = time.monotonic()
        pause = min(max(SHORTEST_PAUSE_SECONDS, 6 * (now - began)), LONGEST_PAUSE_SECONDS)
        self._cause, self._paused_until = cause, now + pause
        return self._error(cause)

    def _error(self, cause: str) -> StoreError:
        return StoreError(f"Cannot use the {self._label}: {one_line(cause, 300)}")

    def _create(self) -> Any:
        from botocore.config import Config

        config = Config(
            connect_timeout=self._timeout,
            read_timeout=self._timeout,
            retries={"mode": "standard", "total_max_attempts": 2},
            max_pool_connections=32,
        )
        with _creating:
            self._client = self._client or _session().client(self._name, config=config)
        return self._client
