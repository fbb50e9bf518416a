"""Someone else's text file, changed atomically and otherwise left as it was saved."""

import codecs
import os
import shutil
from contextlib import suppress
from pathlib import Path

from docshelf_core.errors import ConfigError


class TextFile:
    """`text` has no byte order mark, and LF for CRLF unless the file mixes them. A missing file is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved = self._read()
        self.exists = self._saved is not None
        try:
            text = (self._saved or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ConfigError(f"{path} is not UTF-8; save it as UTF-8") from None
        self._line_end = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        self.text = text.replace(self._line_end, "\n")

    def _read(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise ConfigError(f"Cannot read {self.path}: {error.strerror}") from None

    def write(self, text: str) -> None:
        if self._read() != self._saved:
            raise ConfigError(f"{self.path} changed since it was read; run the command again")
        target = self.path.resolve()  # A link stays a link.
        if self.exists and not os.access(target, os.W_OK):
            raise ConfigError(f"Cannot write {self.path}: it is read-only")
        mark = codecs.BOM_UTF8 if (self._saved or b"").startswith(codecs.BOM_UTF8) else b""
        unfinished = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with unfinished.open("xb") as file:
                if self.exists:
                    shutil.copymode(target, unfinished)  # First, since the text may hold other servers' keys.
                file.write(mark + text.replace("\n", self._line_end).encode())
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(target)
        except OSError as error:
            with suppress(OSError):
                unfinished.unlink()
            raise ConfigError(f"Cannot write {self.path}: {error.strerror}") from None


def appended(text: str, block: str) -> str:
    """The block at the end of the text, after a blank line."""
    if not text.strip():
        return text + block
    while not text.endswith("\n\n"):
        text += "\n"
    return text + block
