"""docutils' parser, made to accept every role and directive, and to open no file by itself."""

import re
import time
from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import pairwise
from typing import Any, ClassVar

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.statemachine import StringList, string2lines

from docshelf_core.formats.base import UnreadableFile
from docshelf_core.formats.rst.directives import Directive, Directives
from docshelf_core.formats.rst.nodes import Role, Title

MAX_CPU_SECONDS = 60
_LONGEST_PARAGRAPH = 10_000  # Characters. A longer one is taken as plain text, since its markup costs their square.
_LINES_PER_PIECE = 500
_NO_MESSAGES = 5  # This is above every level that docutils reports.
_INLINE_MARKUP = re.compile(r"[`*|_\\]")
_TABLE_BORDER = re.compile(r"=++(?: ++=++)++")
_NUMBERED_ITEM = re.compile(r"\(?(?:#|\w{1,4})[.)] ")


def parse(text: str, directives: Directives) -> nodes.document:
    document = utils.new_document("", _settings())
    document["directives"], document["title_styles"] = directives, []
    document["deadline"] = time.thread_time() + MAX_CPU_SECONDS
    inliner: Any = states.Inliner()
    inliner.interpreted = _interpreted
    inliner.implicit_inline = _plain_text  # Its search for bare addresses is slow, and Markdown needs none.
    machine = states.RSTStateMachine(_STATE_CLASSES, "Body")
    try:
        for piece in _pieces(string2lines(text, convert_whitespace=True)):
            machine.run(piece, document, inliner=inliner)
            machine.observers = []
    except (AssertionError, IndexError, KeyError, ValueError, utils.SystemMessage) as error:
        raise UnreadableFile(f"is not valid reStructuredText ({type(error).__name__} in docutils)") from None
    return document


def _pieces(lines: list[str]) -> Iterator[list[str]]:
    """docutils copies the rest of its input at each list, so a long file is given to it in pieces."""
    start, in_table = 0, False
    for number, (above, line) in enumerate(pairwise(lines), 1):
        if _TABLE_BORDER.fullmatch(above):  # Such a table may hold blank lines, and one follows its last border.
            in_table = bool(line)
        if number - start < _LINES_PER_PIECE or above or in_table or not line[:1].strip():
            continue
        if not (_NUMBERED_ITEM.match(line) or lines[number - 2].endswith("::")):
            yield lines[start:number]
            start = number
    yield lines[start:]


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = _NO_MESSAGES
    settings.warning_stream = settings.file_insertion_enabled = False
    return settings


def _interpreted(source: str, text: str, role: str, line: int) -> tuple[list[nodes.Node], list[nodes.Node]]:
    content = nodes.unescape(text, restore_backslashes=role in {"math", "code", "regexp"})
    return [Role(source, content, name=role)], []


def _plain_text(text: str, line: int) -> list[nodes.Node]:
    return [nodes.Text(text)] if text else []


class _StatesOnDemand(dict[str, Any]):
    """docutils makes a machine for each list, and would make fifteen states for it where one or two are used."""

    def __init__(self, machine: Any, state_classes: Any) -> None:
        self._machine, self._classes = machine, state_classes

    def __missing__(self, name: str) -> Any:
        state = self[name] = next(each for each in self._classes if each.__name__ == name)(self._machine)
        if hasattr(self._machine, "memo"):  # The machine is running.
            state.runtime_init()
        return state


class _NestedMachine(states.NestedStateMachine):
    def add_states(self, state_classes: Any) -> None:
        self.states = _StatesOnDemand(self, state_classes)


class _LenientState:
    """What is changed in each of docutils' states."""

    nested_sm = _NestedMachine
    nested_sm_cache: ClassVar[list[Any]] = []

    def __init__(self: Any, state_machine: Any, debug: bool = False) -> None:
        super().__init__(state_machine, debug)  # type: ignore[call-arg]
        self.nested_sm_kwargs = {"state_classes": _STATE_CLASSES, "initial_state": "Body"}

    def section(self: Any, title: str, source: str, style: Any, line: int, messages: Any) -> None:
        styles = self.document["title_styles"]
        if style not in styles:
            styles.append(style)
        self.parent += Title(title, "", *self.inline_text(title, line)[0], level=styles.index(style) + 1)

    def inline_text(self: Any, text: str, line: int) -> tuple[list[nodes.Node], list[nodes.Node]]:
        if time.thread_time() > self.document["deadline"]:
            raise UnreadableFile(f"takes more than {MAX_CPU_SECONDS} seconds to read")
        if len(text) > _LONGEST_PARAGRAPH or not _INLINE_MARKUP.search(text):
            return [nodes.Text(text)], []
        return self.inliner.parse(text, line, self.memo, self.parent)[0], []

    def directive(self: Any, match: re.Match[str], **presets: str) -> tuple[list[nodes.Node], bool]:
        block, _, _, blank_finish = self.state_machine.get_first_known_indented(match.end(), strip_top=False)

        def parse_lines(lines: list[str]) -> list[nodes.Node]:
            holder = nodes.Element()
            self.nested_parse(StringList(lines, source=""), 0, holder, match_titles=True)
            return list(holder.children)

        directive = Directive.of(match[1], list(block), parse_lines)
        if presets:  # Only a substitution's definition has them.
            return directive.substitute(), blank_finish
        return self.document["directives"].run(directive), blank_finish or self.state_machine.is_next_line_blank()


def _lenient_states() -> list[Any]:
    # docutils calls `directive` through this table, so overriding the method is not enough.
    body: Any = states.Body
    explicit = copy(body.explicit)
    explicit.constructs = [
        (_LenientState.directive if method is body.directive else method, pattern)
        for method, pattern in explicit.constructs
    ]
    return [type(each.__name__, (_LenientState, each), {"explicit": explicit}) for each in states.state_classes]


_STATE_CLASSES = _lenient_states()
