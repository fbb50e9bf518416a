"""A documentation site: discovery finds its pages, and its full texts or the crawler give their text."""
