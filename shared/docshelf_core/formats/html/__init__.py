"""HTML as Markdown, with its ids and signatures."""
