"""The reStructuredText format. Import this only to convert."""

from docshelf_core.formats.base import Conversion, Surroundings, UnreadableFile, decode
from docshelf_core.formats.markdown.anchor_table import with_anchor_table
from docshelf_core.formats.markdown.fences import fenced
from docshelf_core.formats.rst.directives import Directives
from docshelf_core.formats.rst.output import Output
from docshelf_core.formats.rst.parser import parse
from docshelf_core.formats.rst.writer import Writer


def convert(data: bytes, surroundings: Surroundings) -> Conversion:
    directives = Directives(surroundings)
    output = _written(decode(data), directives, surroundings)
    targets = output.targets()
    names = [name for name in directives.objects.found.values() if name.anchor in targets]
    return Conversion(with_anchor_table(output.text(), targets), names)


def rst_to_markdown(text: str, surroundings: Surroundings | None = None) -> str:
    """A piece of reStructuredText, such as a docstring. One that cannot be parsed comes back as a block of code."""
    surroundings = surroundings or Surroundings()
    try:
        return _written(text, Directives(surroundings), surroundings).text()
    except (UnreadableFile, RecursionError):
        return fenced(text, "rst")


def _written(text: str, directives: Directives, surroundings: Surroundings) -> Output:
    document = parse(text, directives)
    writer = Writer(document, surroundings)
    writer.write(document.children)
    return writer.output
