"""What the user has allowed the files of one project to do.

A file that is merely found, as in a clone, is a stranger's word. Whatever it asks for beyond public documentation is a
`Grant`, and waits until `docshelf trust` has remembered it:

    trust = Trust(settings, project)
    trust.require(index_grant(url), "the project's .npmrc")
"""

import json
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from docshelf_core.digests import hex_digest
from docshelf_core.errors import ConfigError, SourceError
from docshelf_core.settings import Settings

_FORMAT = 1


class Grant(NamedTuple):
    """One thing that a found file may do only with consent. If either field changes, consent is asked again."""

    action: str  # It is shown, and completes "The file asks to ...".
    hidden: str = ""  # The part that is never shown or stored, such as a password.

    @property
    def key(self) -> str:
        return hex_digest(json.dumps(self))


def index_grant(url: str, credential: str = "") -> Grant:
    """Asking a package index. `credential` says where its credential comes from, such as a variable's name."""
    if credential:
        return Grant(f"download packages from {url}, sending it {credential}")
    return Grant(f"download packages from {url}")


class Trust:
    """The grants of one project. They are read at each use, so a running server sees a new one at once."""

    def __init__(self, settings: Settings, project: Path) -> None:
        self.project = project.resolve()
        self._allows_all = any(self.project.is_relative_to(folder) for folder in settings.trusted_folders)
        # Clients start a server without the shell's variables, so this place depends on the home folder alone.
        name = hex_digest(os.fsencode(self.project), 32)
        self.file = Path(os.path.expanduser("~"), ".config", "docshelf", "trust", f"{name}.json")  # noqa: PTH111

    def allows(self, grant: Grant) -> bool:
        return not self.waiting([grant])

    def waiting(self, grants: Iterable[Grant]) -> list[Grant]:
        """Those of the grants that have not been given."""
        wanted = list(dict.fromkeys(grants))
        if self._allows_all or not wanted:
            return []
        given = self.given()
        return [grant for grant in wanted if grant.key not in given]

    def require(self, grant: Grant, asker: str) -> None:
        """Raise SourceError with the advice, unless the grant has been given. `asker` names the file."""
        if not self.allows(grant):
            raise SourceError(self.advice([grant], asker), "file")

    def advice(self, grants: Iterable[Grant], asker: str) -> str:
        """An agent may read this, so it leaves the decision to the user."""
        actions = " and to ".join(grant.action for grant in grants)
        command = f"docshelf trust --project {shlex.quote(self.project.as_posix())}"
        return f"{asker} asks to {actions}. To allow that, the user can run `{command}`"

    def given(self) -> dict[str, str]:
        """The action of each grant that has been given, by its key. A file that cannot be read gives nothing."""
        try:
            saved = json.loads(self.file.read_bytes())
            return dict(saved["grants"]) if saved["format"] == _FORMAT else {}
        except (OSError, ValueError, TypeError, KeyError):
            return {}

    def give(self, grants: Iterable[Grant]) -> None:
        new = {grant.key: grant.action for grant in self.waiting(grants)}
        if new:
            self._save(self.given() | new)

    def revoke(self) -> None:
        if self.given():
            self._save({})

    def _save(self, grants: dict[str, str]) -> None:
        text = json.dumps({"format": _FORMAT, "project": str(self.project), "grants": grants}, indent=2)
        unfinished = self.file.with_suffix(f".{os.getpid()}")
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            unfinished.write_text(text, encoding="utf-8")
            unfinished.replace(self.file)
        except OSError as error:
            raise ConfigError(f"Cannot write {self.file}: {error.strerror}") from None
