"""Building packs, and deciding when one must be built."""
