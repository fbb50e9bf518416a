"""Write docs/tools.md from the tools' declarations: `python -m scripts.tool_docs`."""

import json
from pathlib import Path

from docshelf.toolkit import tool_list
from docshelf.toolkit.arguments import input_schema, output_schema

PAGE = Path(__file__).resolve().parent.parent / "docs" / "tools.md"
OPENING = """# Tools

```sh
docshelf call search_docs '{"query": "set a timeout", "source": "pypi:httpx"}'
```

This page is written by `python -m scripts.tool_docs` from the tools' declarations.

- A number may be given as a string, a list as one string or as JSON text, and null counts as left out.
- A number outside its range is brought inside, and the answer says so. An unknown argument or source is an error that
  lists the valid ones.
- Offsets and lengths count Unicode code points.
- Every address in an answer can be passed to `read_doc`.
- Text and structured output each stand alone. Notes on staleness and corrections open the text, and are in `notes`.
  A field marked ? is there only when it applies.
- A failure sets `isError` and is one line. Finding nothing is not a failure; loading nothing is.

`--tools`, and `?tools=` on the HTTP endpoint, take tools' names and these groups, with commas between:
"""


def _values(schema):
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "minimum" in schema:
        return f"{schema['minimum']:,} " + (f"to {schema['maximum']:,}" if "maximum" in schema else "or more")
    if most := schema.get("maxLength"):
        return f"text, up to {most:,} characters"
    kind = {"string": "text", "array": "list of text", "boolean": "true or false"}.get(schema["type"], schema["type"])
    return kind + (f", up to {schema['maxItems']}" if "maxItems" in schema else "")


def _section(tool):
    schema = input_schema(tool.arguments)
    lines = [f"## {tool.name}", "", tool.description + ("" if tool.read_only else " It changes state."), ""]
    for name, each in schema["properties"].items():
        facts = [_values(each)]
        if name in schema.get("required", ()):
            facts.append("required")
        elif "default" in each:
            facts.append(f"default `{json.dumps(each['default'])}`")
        note = f" {each['description'].rstrip('.')}." if "description" in each else ""
        lines.append(f"- `{name}`: {', '.join(facts)}.{note}")
    if tool.output:
        shape = output_schema(tool.output)
        fields = [_field(name, each, name in shape["required"]) for name, each in shape["properties"].items()]
        lines += ["", f"Structured output: {', '.join(fields)}."]
    return "\n".join(lines)


def _field(name, schema, required):
    inner = ", ".join(f"`{key}`" for key in schema.get("items", schema).get("properties", ()))
    label = f"`{name}[]`" if schema["type"] == "array" else f"`{name}`"
    return label + ("" if required else "?") + (f" ({inner})" if inner else "")


def page():
    groups = [f"- `{group}`: {', '.join(names)}" for group, names in tool_list.GROUPS.items() if group != "all"]
    sections = [_section(tool_list.declared(name)) for name in tool_list.NAMES]
    return "\n\n".join([OPENING.rstrip(), "\n".join(groups), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
