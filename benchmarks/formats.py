"""The CPU time that each format takes for one file, small and at ten times the size.

    uv run python -m benchmarks.formats

The files are generated. The time is that of a whole read, from the bytes on disk to the finished pages.
"""

import gc
import json
import tempfile
import time
from pathlib import Path

import yaml

from docshelf_core.job import Job
from docshelf_core.sources.file_tree.tree import FileTree
from tests.formats.pdfs import pdf_of

SECTIONS = 200
PROSE = "The ferry leaves the quay when the tide has turned, and the crew checks each line before it does. " * 4


def markdown(count):
    section = "## Part {n}\n\n{prose} See [the next](page#part-{n}).\n\n```python\nsail({n})\n```\n\n"
    return "".join(section.format(n=n, prose=PROSE) for n in range(count))


def mdx(count):
    section = (
        '## Part {n}\n\n<Note>\n  {prose}\n</Note>\n\n<Tabs>\n  <Tab title="Python">\n'
        "    ```python\n    {{{{#include sail.py}}}}\n    ```\n  </Tab>\n</Tabs>\n\n"
    )
    return "".join(section.format(n=n, prose=PROSE) for n in range(count))


def rst(count):
    section = (
        ".. _part-{n}:\n\nPart {n}\n---------\n\n{prose} See :ref:`part-{n}`.\n\n"
        ".. function:: sail_{n}(knots)\n\n   :param knots: How *fast*.\n\n   Like this::\n\n      sail({n})\n\n"
    )
    return "".join(section.format(n=n, prose=PROSE) for n in range(count))


def html(count):
    section = (
        '<section id="part-{n}"><h2>Part {n}</h2><p>{prose}</p><dl><dt id="sail-{n}">sail(<em>knots</em>)</dt>'
        '<dd><pre class="language-python"><span class="linenos">1</span>sail({n})</pre></dd></dl></section>'
    )
    return "<html><body><main>" + "".join(section.format(n=n, prose=PROSE) for n in range(count))


def notebook(count):
    cells = []
    for n in range(count):
        cells.append({"cell_type": "markdown", "source": [f"## Part {n}\n", PROSE]})
        cells.append({"cell_type": "code", "source": [f"sail({n})"], "outputs": [{"text": ["Sailed\n"]}]})
    return json.dumps({"cells": cells})


def api(count):
    paths, schemas = {}, {}
    for n in range(count):
        content = {"application/json": {"schema": {"$ref": f"#/components/schemas/Boat{n}"}}}
        operation = {"operationId": f"sail{n}", "description": PROSE, "requestBody": {"content": content}}
        paths[f"/boats/{n}"] = {"post": operation}
        tender = {"$ref": f"#/components/schemas/Boat{(n + 1) % count}"}
        schemas[f"Boat{n}"] = {"properties": {"name": {"type": "string"}, "tender": tender}}
    return {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}


FILES = {
    "Markdown": ("page.md", markdown),
    "MDX with includes": ("page.mdx", mdx),
    "reStructuredText": ("page.rst", rst),
    "HTML": ("page.html", html),
    "notebook": ("page.ipynb", notebook),
    "OpenAPI, JSON": ("page.json", lambda count: json.dumps(api(count))),
    "OpenAPI, YAML": ("page.yaml", lambda count: yaml.safe_dump(api(count), sort_keys=False)),
    "PDF": ("page.pdf", lambda count: pdf_of([[PROSE[:100]] * 40] * (count // 10))),
}


def measure(name, content):
    """The file's size in kilobytes, and the least of three times in milliseconds."""
    data = content if isinstance(content, bytes) else content.encode()
    times = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        Path(folder, "sail.py").write_text("sail()\n")
        for _ in range(3):
            started = time.process_time()
            snapshot = FileTree(Path(folder), "folder://docs/").snapshot(Job.lasting(600, 0))
            times.append(time.process_time() - started)
            assert snapshot.pages
            assert not snapshot.missing
    return len(data) / 1000, min(times) * 1000


def main():
    gc.set_threshold(50_000)  # As the docshelf command does.
    print("| Format | Small | Ten times the size | Ratio |\n|---|---|---|---|")
    for label, (name, make) in FILES.items():
        small, large = (measure(name, make(count)) for count in (SECTIONS, 10 * SECTIONS))
        cells = [f"{size:,.0f} kB, {milliseconds:,.0f} ms" for size, milliseconds in (small, large)]
        print(f"| {label} | {' | '.join(cells)} | {large[1] / small[1]:.1f} |")


if __name__ == "__main__":
    main()
