"""OpenAPI descriptions as Markdown, with a page for each operation."""
