"""The lines of stdin, for the event loop."""

import asyncio
import os
import stat
import sys
import threading

MAX_LINE_BYTES = 4 * 2**20
_READ_BYTES = 2**16


class InputLines:
    """Reads a descriptor from the moment it is made. Of an overlong line, only the start is kept."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._loop = descriptor, asyncio.get_running_loop()
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._unfinished = bytearray()
        mode = os.fstat(descriptor).st_mode
        # Passing each message from a thread to the loop costs a tenth of a search, so it is avoided where it can be.
        if sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
            self._loop.add_reader(descriptor, self._read_what_is_ready)
        else:
            threading.Thread(target=self._read_all, daemon=True).start()

    async def next(self) -> bytes | None:
        """None once input has ended."""
        return await self._lines.get()

    def _read_what_is_ready(self) -> None:
        data = self._read()
        if not data:
            self._loop.remove_reader(self._descriptor)
        self._take(data)

    def _read_all(self) -> None:
        while True:
            data = self._read()
            self._loop.call_soon_threadsafe(self._take, data)
            if not data:
                return

    def _read(self) -> bytes:
        try:
            return os.read(self._descriptor, _READ_BYTES)
        except OSError:  # A client that has gone may reset its socket.
            return b""

    def _take(self, data: bytes) -> None:
        """No data means the end of input, which also ends the last line."""
        *finished, rest = (data or b"\n").split(b"\n")
        for part in finished:
            self._keep(part)
            self._lines.put_nowait(bytes(self._unfinished))
            self._unfinished.clear()
        self._keep(rest)
        if not data:
            self._lines.put_nowait(None)

    def _keep(self, part: bytes) -> None:
        self._unfinished += part[: MAX_LINE_BYTES - len(self._unfinished)]
