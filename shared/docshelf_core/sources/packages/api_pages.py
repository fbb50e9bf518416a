"""The pages and symbols of a package's API: a page for each export, with its members as headings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from docshelf_core.formats.markdown.document import Document, Heading, Span
from docshelf_core.formats.markdown.fences import fenced, inline_code, opening_fence
from docshelf_core.formats.markdown.headings import plain_title
from docshelf_core.formats.markdown.structure import find_structure
from docshelf_core.sources.addresses import page_key
from docshelf_core.sources.base import Page, PageInfo, Symbol
from docshelf_core.sources.packages.api import NOT_EXPORTED, Definition, with_ancestors

API_FOLDER = "api/"
_MOST_NAMES_SHOWN = 4
_MOST_INHERITED_SHOWN = 60
_MOST_OPTIONS_SHOWN = 20
_MOST_INHERITED_NAMES = 300_000  # Past this, an inherited member is found only under the class that it is written on.
_DEEPEST_HEADING = 4
_LONGEST_SIGNATURE = 300  # A symbol's signature is cut here. The page has all of it.
_MAY_HAVE_STRUCTURE = re.compile(r"```|~~~|^[ >]*+(?:#|=++$|-++$)", re.MULTILINE)


class ApiPages:
    """Lays out an API. Each definition is written once, and all its other names lead there.

    A member is written on the page of its own class. If that class is no export, it is written on the page of the
    nearest export that inherits it.
    """

    def __init__(self, exports: list[Definition], language: str, root: str, taken: Iterable[str] = ()) -> None:
        """`taken` are the addresses of the package's other pages."""
        self._language, self._root = language, root
        self._unexported = _used_types(exports)
        self._owners = [*exports, *self._unexported]
        self._addresses = _addresses(self._owners, root, taken)
        self._home: dict[Definition, Definition] = {}  # The definition under whose heading each member is written.
        self._written: dict[Definition, list[Definition]] = defaultdict(list)
        self._inherited: dict[Definition, list[Definition]] = defaultdict(list)  # Those that are written elsewhere.
        self._heirs: dict[Definition, list[Definition]] = defaultdict(list)
        self._by_module: dict[str, list[Definition]] = defaultdict(list)
        self._names_left = _MOST_INHERITED_NAMES
        self.symbols: list[Symbol] = []  # It is complete once the pages have been read.
        for owner in self._owners:
            self._place(owner, owner.members)
            self._by_module[owner.module].append(owner)
        lineages = [with_ancestors(owner, lambda definition: definition.bases) for owner in self._owners]
        for lineage in sorted(lineages, key=lambda each: (each[0].kind not in {"class", "interface"}, len(each))):
            self._place(lineage[0], _inherited_members(lineage))

    def pages(self) -> Iterator[Page]:
        for owner in self._owners:
            url, writer = self._addresses[owner], _PageWriter()
            kind = owner.kind + NOT_EXPORTED if owner in self._unexported else owner.kind
            self.symbols.append(_symbol(owner, [owner.name, *owner.aliases], url, "", kind))
            writer.heading(1, owner.name)
            self._write_entry(writer, owner, _other_names(owner.aliases))
            self._write_inherited(writer, owner)
            self._write_members(writer, owner, [owner.name, *owner.aliases], owner, 2)
            is_empty_module = owner.kind.endswith("module") and not owner.docs and not owner.members
            if is_empty_module:
                writer.prose(", ".join(self._link(each) for each in self._by_module[owner.name] if each is not owner))
            section = f"API › {owner.module}" if owner.module else "API"
            info = PageInfo(url, url[len(self._root) - 1 :], owner.name, _first_sentence(owner.docs), section)
            yield Page(info, writer.document(searchable=not is_empty_module))

    def _place(self, owner: Definition, members: Iterable[Definition]) -> None:
        for member in members:
            if member in self._home or member in self._addresses:
                self._inherited[owner].append(member)
                self._heirs[member].append(owner)
            else:
                self._home[member] = owner
                self._written[owner].append(member)
                self._place(member, member.members)

    def _write_entry(self, writer: "_PageWriter", definition: Definition, remark: str) -> None:
        if definition.signature:
            writer.code(definition.signature, self._language)
        writer.docs(definition.docs)
        for options in definition.options:
            self._write_options(writer, options)
        writer.prose(remark)
        used = [self._link(each) for each in definition.uses if each in self._addresses]
        if used:
            writer.prose(f"Types: {', '.join(used)}.")

    def _write_options(self, writer: "_PageWriter", options: Definition) -> None:
        """Their names save the reader a second look-up."""
        members = options.members + _inherited_members(with_ancestors(options, lambda definition: definition.bases))
        names = [inline_code(member.name) for member in members if member.kind == "property"]
        if names:
            more = ", and others" if len(names) > _MOST_OPTIONS_SHOWN else ""
            writer.prose(f"{self._link(options)} has {', '.join(names[:_MOST_OPTIONS_SHOWN])}{more}.")

    def _write_members(
        self, writer: "_PageWriter", owner: Definition, owner_names: list[str], page: Definition, level: int
    ) -> None:
        own = set(owner.members)
        for member in self._written[owner]:
            anchor = writer.heading(
                min(level, _DEEPEST_HEADING), f"{_last_part(owner.name)}.{member.name}", member.name
            )
            names = [f"{name}.{member.name}" for name in owner_names] + member.aliases
            heirs = self._heirs[member]
            # The name of a base class is on the page of each heir. A base without a page has no such trace.
            shared = [] if member in own else [f"{heir.name}.{member.name}" for heir in heirs]
            self._write_entry(writer, member, _other_names(member.aliases + shared))
            kind = member.kind + NOT_EXPORTED if page in self._unexported else member.kind
            all_names = names + self._inherited_names(member)
            self.symbols.append(_symbol(member, all_names, self._addresses[page], anchor, kind))
            self._write_members(writer, member, names, page, level + 1)

    def _inherited_names(self, member: Definition) -> list[str]:
        heirs = [heir for heir in self._heirs[member] if heir in self._addresses and heir not in self._unexported]
        names = [f"{name}.{member.name}" for heir in heirs for name in (heir.name, *heir.aliases)]
        self._names_left -= len(names)
        return names if self._names_left >= 0 else []

    def _write_inherited(self, writer: "_PageWriter", owner: Definition) -> None:
        by_home: dict[Definition, list[str]] = defaultdict(list)
        for member in self._inherited[owner]:
            if self._home.get(member) in self._addresses:
                by_home[self._home[member]].append(member.name)
        lines = []
        for home, names in by_home.items():
            if len(self._inherited[owner]) <= _MOST_INHERITED_SHOWN:
                lines.append(f"- {self._link(home)}: {', '.join(map(inline_code, names))}")
            else:
                lines.append(f"- {self._link(home)} ({len(names)})")
        if lines:
            writer.prose("More members are described under:\n\n" + "\n".join(lines))

    def _link(self, definition: Definition) -> str:
        return f"[{inline_code(definition.name)}]({self._addresses[definition]})"


class _PageWriter:
    """Puts a page together, and notes its headings and code as it goes, so that it need not be parsed."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = 0
        self._headings: list[Heading] = []
        self._fences: list[Span] = []
        self._anchors: set[str] = set()

    def heading(self, level: int, title: str, anchor: str = "") -> str:
        """Returns its anchor, which is the given one unless that is taken."""
        title = " ".join(title.split())
        wanted = anchor = re.sub(r"[^\w.$-]+", "-", anchor or title)
        number = 1
        while anchor in self._anchors:
            number += 1
            anchor = f"{wanted}-{number}"
        self._anchors.add(anchor)
        self._headings.append(Heading(level, title, anchor, self._length))
        is_plain = re.fullmatch(r"[\w.$/@-]+", title) and "__" not in title
        self.prose(f"{'#' * level} {title if is_plain else inline_code(title)}")
        return anchor

    def code(self, code: str, language: str) -> None:
        block = fenced(code, language)
        self._fences.append(Span(self._length, self._length + len(block)))
        self.prose(block.rstrip("\n"))

    def docs(self, markdown: str) -> None:
        """Its headings become bold lines, because the page's headings are the members."""
        markdown = markdown.strip("\n")
        if not _MAY_HAVE_STRUCTURE.search(markdown):
            self.prose(markdown)
            return
        markdown += "\n"
        structure = find_structure(markdown)
        if structure.headings:
            for _, (start, end) in reversed(structure.headings):
                if markdown[start - 1 : start] != " ":  # An indented one is a comment in unfenced code.
                    markdown = f"{markdown[:start]}**{plain_title(markdown[start:end])}**\n{markdown[end:]}"
            structure = find_structure(markdown)
        if structure.fences and structure.fences[-1].end == len(markdown):
            markdown += _missing_fence(markdown[structure.fences[-1].start :])
            structure.fences[-1] = Span(structure.fences[-1].start, len(markdown))
        self._fences += (Span(self._length + start, self._length + end) for start, end in structure.fences)
        self.prose(markdown[:-1])

    def prose(self, text: str) -> None:
        if text:
            self._parts.append(f"{text}\n\n")
            self._length += len(text) + 2

    def document(self, *, searchable: bool) -> Document:
        return Document("".join(self._parts)[:-1], self._headings, self._fences, searchable=searchable)


def _missing_fence(block: str) -> str:
    """The line that closes a block of code, if its author left that out."""
    lines = block.splitlines()
    fence = opening_fence(lines[0])
    if fence is None or (len(lines) > 1 and fence.is_closed_by(lines[-1])):
        return ""
    return f"{' ' * len(fence.margin)}{fence.marks}\n"


def _used_types(exports: list[Definition]) -> dict[Definition, None]:
    """The types that signatures name and that are not exported, in order."""
    exported = set(exports)
    used: dict[Definition, None] = {}
    seen = set(exports)
    waiting = list(exports)
    for definition in waiting:
        used.update(dict.fromkeys(each for each in definition.uses if each not in exported))
        new = [each for each in (*definition.uses, *definition.members, *definition.bases) if each not in seen]
        seen.update(new)
        waiting += new
    return used


def _inherited_members(lineage: list[Definition]) -> list[Definition]:
    names = {member.name for member in lineage[0].members}
    inherited: list[Definition] = []
    for ancestor in lineage[1:]:
        inherited += (member for member in ancestor.members if member.name not in names)
        names.update(member.name for member in ancestor.members)
    return inherited


def _addresses(owners: list[Definition], root: str, taken: Iterable[str]) -> dict[Definition, str]:
    keys = set(map(page_key, taken))
    addresses = {}
    for owner in owners:
        # An address loses an ending such as ".html" or "/index", so a name that has one gets a mark after it.
        wanted = root + API_FOLDER + quote(owner.name[:200].replace("..", "."), safe="/@$")
        if page_key(wanted + "~") != page_key(wanted) + "~":
            wanted += "~"
        address, number = wanted, 1
        while page_key(address) in keys:
            number += 1
            address = f"{wanted}~{number}"
        keys.add(page_key(address))
        addresses[owner] = address
    return addresses


def _symbol(definition: Definition, names: list[str], url: str, anchor: str, kind: str) -> Symbol:
    first, *aliases = dict.fromkeys(names)
    signature = " ".join(definition.signature[: 2 * _LONGEST_SIGNATURE].split())
    signature = signature.replace("( ", "(").replace(", )", ")")
    if len(signature) > _LONGEST_SIGNATURE:
        signature = signature[:_LONGEST_SIGNATURE] + "…"
    return Symbol(first, url, anchor, kind, signature, tuple(aliases), tuple(definition.parameters))


def _other_names(names: list[str]) -> str:
    if not names:
        return ""
    more = ", and others" if len(names) > _MOST_NAMES_SHOWN else ""
    return f"Also {', '.join(map(inline_code, names[:_MOST_NAMES_SHOWN]))}{more}."


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def _first_sentence(docs: str) -> str:
    paragraph = " ".join(docs[:400].partition("\n\n")[0].split())
    if paragraph.startswith(("```", "- ", "#")):
        return ""
    sentence, stop, _ = paragraph.partition(". ")
    return (sentence + stop).strip()[:200]
