"""reStructuredText with the roles and directives of Sphinx, as Markdown. docutils parses it."""
