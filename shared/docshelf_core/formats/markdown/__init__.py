"""Markdown: cleaning it, finding its structure, and making it from HTML."""
