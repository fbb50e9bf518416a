"""What search knows about English words. Every word here is in lower case."""

from bisect import bisect
from functools import cache
from pathlib import Path

_FUNCTION_WORDS = """
a about after again all also am an and another any anyone are as at be because been before being between both but by
can cannot could d did didn do does doesn doing don each else for from had has have having he her here him his how
i if in into is isn it its itself just let ll m many may me might more most much must my need needs no nor not of off
on once one only onto or other our out over own please re s same shall she should so some someone something such t
than that the their them then there these they this those through to too under until up us ve very via vs want wants
was wasn way we were what whats when whenever where whether which while who whom whose why will with without won would
you your
"""
# The word list starts at four letters. These are the shorter words that are common in technical writing.
_SHORT_WORDS = """
act add age ago aid aim air app arc arm art ask bad bag ban bar bed big bin bit bot box bug bus buy cap car cat cue cut
day dev dig dim dot dry due dup ear end era eye fan far fee few fit fix fly fun gap get go got hex hit hop hot hub id
ink ip job key kit lab lag law lay leg lib lid log lot low map max min mix mod net new now odd old opt os pad pan pay
pen per pie pin pod pop pre put ran raw red ref row run say see set sit six sub sum tab tag tap tax ten tie tip top try
two ui use war web wet win yes yet zip
"""
# What a person asks to have done with the docs, and how widely.
_REQUEST_WORDS = """
across compare comparison contrast cover describe differ difference different discuss every explain find give mention
summarise summarize tell versus
"""
# What docs, their parts and their kinds are called.
_DOCS_WORDS = """
article chapter doc docs document documentation example guide guides manual page platform reference sdk sdks tutorial
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
REQUEST_WORDS = frozenset(_REQUEST_WORDS.split())
DOCS_WORDS = frozenset(_DOCS_WORDS.split())
_SHORT = STOP_WORDS | frozenset(_SHORT_WORDS.split())


@cache
def _word_list() -> list[str]:
    """Lines of words in alphabetical order, each with a space on both sides."""
    return Path(__file__).with_name("english.txt").read_text(encoding="ascii").split("\n")[:-1]


def is_english(word: str) -> bool:
    if len(word) < 4:
        return word in _SHORT
    lines = _word_list()
    return f" {word} " in lines[bisect(lines, f" {word}!") - 1]


def is_compound(word: str) -> bool:
    """Two English words written as one, as technical writing has many that no dictionary lists."""
    return any(is_english(word[:cut]) and is_english(word[cut:]) for cut in range(3, len(word) - 2))
