"""What `add` and `remove` share."""

from docshelf.cli import output
from docshelf.cli.builds import Builds
from docshelf.cli.progress import shown
from docshelf.setup.agents_note import refresh_notes
from docshelf.setup.config_file import ConfigFile
from docshelf_core.errors import ConfigError, SourceError
from docshelf_core.packs.store import IndexedSource
from docshelf_core.runtime import Runtime
from docshelf_core.sources.base import Source


def build_first(source: Source, runtime: Runtime, fresh_seconds: float) -> IndexedSource:
    """Build what is about to be added. A failure ends the command before anything is written."""
    try:
        with shown(Builds(runtime, fresh_seconds).job, source.id) as job:
            return runtime.packs.build(source, job)
    except SourceError as error:
        raise SourceError(f"Nothing was added: {error}", error.kind) from None


def report_added(name: str, indexed: IndexedSource, file: ConfigFile) -> None:
    """Save the file, and say what the new source holds and lacks."""
    file.save()
    output.say(f"Added {name} to {file.path}: {output.counted(indexed.pack.page_count, 'page')}.")
    for missing in indexed.pack.missing:
        output.complain(f"{name}: {missing.reason}")


def update_notes(file: ConfigFile) -> None:
    """Keep the block in AGENTS.md true, where there is one."""
    try:
        for path in refresh_notes(file.path.parent, file.config()):
            output.say(f"Updated {path.name}.")
    except ConfigError as error:
        output.complain(error)
