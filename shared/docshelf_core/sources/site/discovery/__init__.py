"""The ways to learn which pages a site has: an llms.txt, a sitemap, a Sphinx inventory and links."""
