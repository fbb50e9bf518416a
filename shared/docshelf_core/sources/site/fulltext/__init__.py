"""Cutting a full text (llms-full.txt) into its pages. Nothing here does I/O."""
