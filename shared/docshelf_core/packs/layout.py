"""What a pack's folder holds, for its writer and its reader."""

# Raise it with any change to what a build makes of the same input: older packs are then built again.
PACK_FORMAT = 3

DATABASE = "pages.sqlite"
PAGE_INDEX = "page-index"
CHUNK_INDEX = "chunk-index"

# A chunk's id is its page's number, then its place on the page.
PAGE_SHIFT = 24

TABLES = """
create table meta (key text primary key, value text);
create table pages (
    number integer primary key, key text unique,
    url text, path text, title text, description text, section text, date text, upstream text,
    length integer, revision text
);
create table structures (number integer primary key, json text);
create table chunks (id integer primary key, anchor text, heading text, opening text, text text);
create table spellings (length integer primary key, words text);
"""
