"""The Markdown format: a file, with what it takes from the files around it."""

from docshelf_core.formats.base import Conversion, Surroundings, decode


def convert(data: bytes, surroundings: Surroundings) -> Conversion:
    return Conversion(decode(data))
