"""The block that tells agents which docs there are, and the instruction files that have to hold it."""

import re
from collections.abc import Collection
from pathlib import Path

from docshelf.setup.text_file import TextFile, appended
from docshelf_core.config.schema import Config
from docshelf_core.errors import ConfigError

AGENTS = "AGENTS.md"
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_GEMINI_FILE = "GEMINI.md"
_BEGIN, _END = "<!-- docshelf:begin -->", "<!-- docshelf:end -->"
_IMPORT = re.compile(r"(?:^|\s)@(?:\.\.?/)?AGENTS\.md\b")


def note(config: Config) -> str:
    """It names no dependency's version, so that an upgrade leaves it true."""
    names = [source.id for source in config.sources if not source.package]  # A package brings its own guides.
    if config.devdocs:
        names += config.docsets
    names += config.named_packages
    if not config.serves_dependencies:
        names += (source.package for source in config.sources if source.package)
    lines = [
        "## Documentation",
        "",
        "Look an API up in the `docshelf` MCP server before you write code against it, rather than trusting memory.",
    ]
    if config.serves_dependencies:
        lines.append("It has the docs of each Python and npm dependency of this project, at the version in use.")
    if names:
        opening = "It also has" if config.serves_dependencies else "It has these docs:"
        lines.append(f"{opening} {', '.join(f'`{name}`' for name in dict.fromkeys(names))}.")
    lines += [
        "",
        "- For a question, call `search_docs`, then `read_doc` with a result's `url#anchor` for that section alone.",
        "- For one package, give `pypi:NAME` or `npm:NAME` as the source. An exact name finds its signature.",
        "- For working code, call `get_code_examples`. Before an upgrade, call `get_changes`.",
    ]
    return "\n".join([_BEGIN, *lines, _END, ""])


def with_note(text: str, block: str) -> str:
    """Raises ValueError if the file's markers are not one pair."""
    if _BEGIN not in text and _END not in text:
        return appended(text, block)
    if text.count(_BEGIN) != 1 or text.count(_END) != 1 or text.index(_END) < text.index(_BEGIN):
        raise ValueError(f"it needs one {_BEGIN} and then one {_END}")
    return text.partition(_BEGIN)[0] + block.rstrip() + text.partition(_END)[2]


def files_for_note(project: Path) -> list[Path]:
    """AGENTS.md, and each file that a client reads in its place and that does not lead to it."""
    claude = [project / name for name in _CLAUDE_FILES if (project / name).is_file()]
    files = [project / AGENTS]
    for own_files in (claude, [project / _GEMINI_FILE]):
        if own_files and own_files[0].is_file() and not any(map(_leads_to_agents_file, own_files)):
            files.append(own_files[0])
    return files


def missing_imports(project: Path, client_ids: Collection[str]) -> dict[Path, str]:
    """The files to create, with their text, for the clients that would not read AGENTS.md here."""
    missing = {}
    if "gemini" in client_ids and not (project / _GEMINI_FILE).exists():
        missing[project / _GEMINI_FILE] = f"@./{AGENTS}\n"
    if "claude-code" in client_ids and not any((project / name).exists() for name in _CLAUDE_FILES):
        # Claude Code reads AGENTS.md only if no folder from here up has a file of its own.
        folders = [project, *project.parents]
        if any((folder / name).is_file() for folder in folders for name in ("CLAUDE.md", "CLAUDE.local.md")):
            missing[project / "CLAUDE.md"] = f"@{AGENTS}\n"
    return missing


def refresh_notes(project: Path, config: Config) -> list[Path]:
    """Bring the block up to date in the project's files that have one. Returns those that changed."""
    changed = []
    for path in (project / name for name in (AGENTS, *_CLAUDE_FILES, _GEMINI_FILE)):
        if not path.resolve().is_relative_to(project.resolve()) or _BEGIN not in _text_of(path):
            continue
        try:
            file = TextFile(path)
            text = with_note(file.text, note(config))
        except ValueError as error:
            raise ConfigError(f"Cannot update {path}: {error}") from None
        if text != file.text:
            file.write(text)
            changed.append(path)
    return changed


def _leads_to_agents_file(path: Path) -> bool:
    return path.resolve().name == AGENTS or bool(_IMPORT.search(_text_of(path)))


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
