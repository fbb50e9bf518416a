"""A tool, declared once. Its MCP schema, HTTP route, Lambda handler and command all come from this."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from docshelf.toolkit.arguments import Arguments
from docshelf_core.config.schema import Config
from docshelf_core.errors import DocshelfError
from docshelf_core.job import Job
from docshelf_core.packs.pack import PackDamaged
from docshelf_core.runtime import Runtime
from docshelf_core.shelf import Shelf

log = logging.getLogger(__name__)

CALL_SECONDS = 25  # API Gateway ends a request after 30 seconds.
NEEDS_TOKEN = "Installing and removing docsets needs this server's token. Ask its operator."
A = TypeVar("A", bound=Arguments)


@dataclass
class Result:
    """What a tool's function returns."""

    text: str
    data: Mapping[str, Any] | None = None  # It is given exactly when the tool declares an `output`.
    notes: list[str] = field(default_factory=list)  # They go before the text, and into the data as `notes`.


@dataclass(frozen=True)
class Answer:
    """The outcome of a call, as every way in passes it on."""

    text: str
    data: dict[str, Any] | None = None
    error: Exception | None = None
    fresh_until: float = 0  # How long a shared cache may keep it; 0 if it is partial, stale or an error.


@dataclass(frozen=True)
class Tool(Generic[A]):
    """One tool: its arguments, its function, and what callers are told about it."""

    name: str
    title: str
    description: str
    arguments: type[A]
    run: Callable[[Shelf, A], Result]
    output: type | None = None  # A TypedDict, with `notes: NotRequired[list[str]]`.
    available: Callable[[Config], bool] | None = None  # For a tool that only some configurations offer.
    choices: Callable[[Config], str] = lambda config: ""  # Configured values, for the description.
    positional: tuple[str, ...] = ()  # Optional arguments that its command takes by position, as it does required ones.
    read_only: bool = True
    destructive: bool = False
    cost: int = 1  # How much of a client's rate limit one call uses.
    local_seconds: float = CALL_SECONDS  # How long it may take where no gateway cuts it off.

    def call(self, runtime: Runtime, given: Mapping[str, Any], job: Job) -> Answer:
        """Run the tool. Every failure becomes an answer."""
        if runtime.settings.verbose:
            log.info("tool invoked: %s", self.name)
        try:
            try:
                return self.answer(Shelf(runtime, job), given)
            except PackDamaged as damage:
                runtime.packs.discard(damage.name)
                return self.answer(Shelf(runtime, job), given)
        except DocshelfError as error:
            return Answer(" ".join(str(error).splitlines()), error=error)
        except Exception as error:
            log.exception("%s failed", self.name)
            message = f"{self.name} failed on a fault in docshelf ({type(error).__name__}); see its log."
            return Answer(message, error=error)

    def answer(self, shelf: Shelf, given: Mapping[str, Any]) -> Answer:
        """Run the tool inside a call that is under way. A failure is raised."""
        arguments, notes = self.arguments.parse(given)
        result = self.run(shelf, arguments)
        notes += result.notes
        text, data = result.text, None if result.data is None else dict(result.data)
        if notes:
            text = "".join(f"Note: {note}\n" for note in notes) + "\n" + text
        if notes and data is not None:
            data["notes"] = notes
        return Answer(text, data, fresh_until=shelf.fresh_until if shelf.complete and self.read_only else 0)
