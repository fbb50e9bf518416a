"""MCP on stdin and stdout, answering every call that is running when input ends.

The SDK's own transport cancels those calls, and costs three thread hand-offs a message.
"""

import asyncio
import json
import os
from typing import Any, BinaryIO, Self

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from docshelf.mcp_server.input_lines import InputLines

_DRAIN_SECONDS = 900  # No call may take longer, and each has its own deadline.


def _refusal(line: str) -> types.JSONRPCError:
    """The answer to a line that is no JSON-RPC message, under its id if it has one."""
    try:
        given = json.loads(line)
    except (ValueError, RecursionError):
        error, given = types.ErrorData(code=types.PARSE_ERROR, message="The line is not JSON"), None
    else:
        error = types.ErrorData(code=types.INVALID_REQUEST, message="Not a valid JSON-RPC message; send one a line")
    number = given.get("id") if isinstance(given, dict) else None
    is_id = type(number) is int or (isinstance(number, str) and number.isascii())
    return types.JSONRPCError(jsonrpc="2.0", id=number if is_id else None, error=error)


class _Streams:
    """Both of the streams that the SDK's server runs on."""

    def __init__(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        self.unanswered: set[types.RequestId] = set()
        self._output = stdout
        self._lines = InputLines(stdin.fileno())
        self._answered = asyncio.Event()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        while (line := await self._lines.next()) is not None:
            message = self._parse(line)
            if message is None:
                continue
            if isinstance(message, types.JSONRPCRequest):
                self.unanswered.add(message.id)
            elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
                cancelled = (message.params or {}).get("requestId")
                if isinstance(cancelled, int | str):
                    self.unanswered.discard(cancelled)
            return SessionMessage(message)
        await self._drain()
        raise StopAsyncIteration

    def _parse(self, line: bytes) -> types.JSONRPCMessage | None:
        if not line.strip():
            return None
        text = line.decode("utf-8-sig", errors="replace")
        try:
            return types.jsonrpc_message_adapter.validate_json(text, by_name=False)
        except ValidationError:
            self._write(_refusal(text))
            return None

    async def _drain(self) -> None:
        try:
            async with asyncio.timeout(_DRAIN_SECONDS):
                while self.unanswered:
                    self._answered.clear()
                    await self._answered.wait()
        except TimeoutError:
            pass

    async def send(self, item: SessionMessage) -> None:
        self._write(item.message)
        if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError) and item.message.id is not None:
            self.unanswered.discard(item.message.id)
            self._answered.set()

    def _write(self, message: types.JSONRPCMessage) -> None:
        try:
            self._output.write(
                message.__pydantic_serializer__.to_json(message, by_alias=True, exclude_unset=True) + b"\n"
            )
            self._output.flush()
        except OSError:  # The client has gone, so there is nobody left to answer.
            os._exit(1)

    async def aclose(self) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    receive = __anext__


async def serve(server: Server[Any], stdin: BinaryIO, stdout: BinaryIO) -> bool:
    """Serve until input ends. True if every call was answered."""
    streams = _Streams(stdin, stdout)
    await server.run(streams, streams, server.create_initialization_options())
    return not streams.unanswered
