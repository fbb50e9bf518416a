"""DevDocs docsets: the catalog, installing, name search, and their pages as a source."""
