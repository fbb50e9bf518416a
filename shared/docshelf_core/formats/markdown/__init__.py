"""Markdown: cleaning it and finding its structure."""
