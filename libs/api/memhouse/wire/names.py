"""Unicode normalisation of keys, names and the segments of a scope path.

- `normalise` trims and applies NFC. The API stores that, and refuses an invisible character.
- `clean` also drops those characters, for a name that nobody typed, such as a file's.
- `fold` drops even the joiners that are allowed. Access decisions compare that, and never store it.
"""

import re
import unicodedata
from collections.abc import Iterator

import regex

# Unicode's control, format and default-ignorable characters, its line and paragraph separators, and
# the blank Braille cell. They are listed because `ingest.fold_name` in SQL must have the same ones.
INVISIBLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\xad\u034f\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u115f\u1160"
    r"\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f"
    r"\ufeff\uffa0\ufff0-\ufffb\U000110bd\U000110cd\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    r"\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)

# The contexts in which an invisible character is part of correct spelling.
ALLOWED_INVISIBLE = regex.compile(
    r"""
      # A joiner or non-joiner inside a word of a cursive script, such as Persian,
      (?<= [\p{jt=D}\p{jt=R}\p{jt=L}&&\p{L}] \p{M}{0,4}) [\u200c\u200d]
          (?= [\p{jt=D}\p{jt=R}\p{jt=L}&&\p{L}])
      # after or before the virama of an Indic script,
    | (?<= \p{ccc=9}) [\u200c\u200d] | (?<= \p{L}) [\u200c\u200d] (?= \p{ccc=9})
      # or between emoji.
    | (?<= \p{Extended_Pictographic} [\ufe0f\p{Emoji_Modifier}]?) \u200d
          (?= \p{Extended_Pictographic})
      # A variation selector of an emoji, a keycap, an ideograph or a Mongolian letter.
    | (?<= \p{Extended_Pictographic}) [\ufe0e\ufe0f] | (?<= [0-9\#*]) \ufe0f (?= \u20e3)
    | (?<= \p{Ideographic}) [\ufe00-\ufe02\U000e0100-\U000e01ef]
    | (?<= [\p{Mongolian}&&\p{L}]) [\u180b-\u180f]
      # The tags of a region's flag, such as Scotland's.
    | (?<= \U0001f3f4) [\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,7} \U000e007f
    """,
    regex.VERBOSE | regex.VERSION1,
)


def normalise(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def collapse_whitespace(name: str) -> str:
    return " ".join(name.split())


def _invisible_positions(name: str) -> Iterator[int]:
    allowed_until = 0
    for found in INVISIBLE.finditer(name):
        if (position := found.start()) >= allowed_until:
            if allowed := ALLOWED_INVISIBLE.match(name, position):
                allowed_until = allowed.end()
            else:
                yield position


def first_invisible(name: str) -> str | None:
    """Return the first invisible character for which the API would refuse the name."""
    return next((name[position] for position in _invisible_positions(name)), None)


def is_normal(name: str) -> bool:
    """Whether the API accepts the name and stores it unchanged."""
    return bool(name) and name == normalise(name) and first_invisible(name) is None


def clean(name: str) -> str:
    """Return a name that the API accepts unchanged, or "" if it has no visible character."""
    name = normalise(name)
    while dropped := set(_invisible_positions(name)):
        name = normalise("".join(char for at, char in enumerate(name) if at not in dropped))
    return name


def fold(name: str) -> str:
    return normalise(INVISIBLE.sub("", name))


def quote(name: str) -> str:
    """Quote a name, escaping every character that would hide a difference from its normal form."""
    is_composed = unicodedata.is_normalized("NFC", name)

    def escaped(char: str) -> str:
        if char.isprintable() and not INVISIBLE.match(char) and (is_composed or char.isascii()):
            return "\\" + char if char in '"\\' else char
        return ascii(char)[1:-1]

    return '"' + "".join(map(escaped, name)) + '"'


def quote_if_odd(name: str) -> str:
    """Quote a key or a path only if it is not normal, so that "bram " does not look like bram."""
    levels = name.split("/") if name.startswith("/") else [name]
    return name if all(map(is_normal, filter(None, levels))) else quote(name)
