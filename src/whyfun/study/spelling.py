"""When two spellings mean the same, and what a misspelling may have meant."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# What word processors and phones put in place of typed punctuation, and marks that do not show.
_PLAIN = str.maketrans("‘’“”‐–—−", "''\"\"----", "\u200b\u200e\u200f\ufeff\0")
_SEPARATORS = r"[\s_\-.:?*()\[\]]+"
_LONGEST_SHOWN = 60


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """An answer without its letter case, padding and typography."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold().split())


@lru_cache(maxsize=4096)
def squeeze(header: str) -> str:
    """A header without what separates its words, so that `User_ID` meets `UserID`.

    Numbers stay apart: `Q1_1` meets `Q1.1`, and not `Q11`.
    """
    return re.sub(_SEPARATORS, "", re.sub(rf"(?<=\d){_SEPARATORS}(?=\d)", "/", fold(header)))


def quoted(value: object) -> str:
    """A value as messages show it: on one line, short, and as the study file would spell it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"
    if not isinstance(value, str):
        return str(value)
    text = " ".join("".join(c if c.isprintable() else " " for c in value[:1000]).split())
    return f'"{text}"' if len(text) <= _LONGEST_SHOWN else f'"{text[:_LONGEST_SHOWN]}..."'


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quoted values with commas between, cut short after `most`."""
    values = list(values)
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + rest


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A question that offers the nearest known spelling, after a space; empty if none is near."""
    spellings = {fold(name): name for name in known}
    near = difflib.get_close_matches(fold(wrong), spellings, n=1, cutoff=0.7)
    return f" Did you mean {quoted(spellings[near[0]])}?" if near else ""
