"""The Jupyter notebook format: prose, code, and the outputs that are text."""

import json
import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError

from docshelf_core.errors import one_line
from docshelf_core.formats.base import Conversion, Surroundings, UnreadableFile, decode
from docshelf_core.formats.markdown.fences import fenced
from docshelf_core.formats.markdown.file import with_references

LONGEST_OUTPUT = 2000  # Characters, for one cell.
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*+[A-Za-z]")
_PICTURE = re.compile(r"<(?:Figure size|IPython\.|matplotlib\.)[^<>]*+>")


def _joined(lines: Any) -> Any:
    """A notebook may store a text as a list of its lines."""
    if isinstance(lines, list) and all(isinstance(line, str) for line in lines):
        lines = "".join(lines)
    if isinstance(lines, str):
        return lines.replace("\r\n", "\n").encode(errors="replace").decode()
    return lines or ""


_Text = Annotated[str, BeforeValidator(_joined)]


class _CellOutput(BaseModel):
    text: _Text = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


class _Cell(BaseModel):
    cell_type: str
    source: _Text = ""
    outputs: list[_CellOutput] | None = None


class _Notebook(BaseModel):
    cells: list[_Cell]
    metadata: dict[str, Any] | None = None


def convert(data: bytes, surroundings: Surroundings) -> Conversion:
    try:
        notebook = _Notebook.model_validate(json.loads(decode(data)))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise UnreadableFile(f"is not a notebook of version 4 ({one_line(where)}: {problem['msg']})") from None
    except ValueError as error:
        raise UnreadableFile(f"is not valid JSON: {one_line(error)}") from None
    language = _language(notebook.metadata or {})
    blocks = []
    for cell in notebook.cells:
        if not cell.source.strip():
            continue
        if cell.cell_type.lower() == "code":
            blocks += [fenced(cell.source, language), *_outputs(cell)]
        else:
            blocks.append(with_references(cell.source, surroundings))
    return Conversion("\n\n".join(block.strip("\n") for block in blocks) + "\n")


def _language(metadata: dict[str, Any]) -> str:
    for group, key in (("language_info", "name"), ("kernelspec", "language")):
        if isinstance(metadata.get(group), dict) and metadata[group].get(key):
            return str(metadata[group][key]).lower()
    return "python"


def _outputs(cell: _Cell) -> list[str]:
    texts = []
    for output in cell.outputs or ():
        text = output.text or str(_joined(output.data.get("text/plain")))
        if output.ename:
            text = f"{output.ename}: {output.evalue}"
        if text.strip() and not _PICTURE.fullmatch(text.strip()):
            texts.append(text.rstrip("\n"))
    whole = _COLOUR_CODE.sub("", "\n".join(texts))
    if len(whole) > LONGEST_OUTPUT:
        whole = whole[:LONGEST_OUTPUT] + "\n…"
    return [fenced(whole, 'text title="Output"')] if whole else []
