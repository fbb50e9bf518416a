"""What the tools share: their declaration, and the parts of their answers."""
