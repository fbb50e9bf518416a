"""Turning files and web pages into Markdown documents."""
