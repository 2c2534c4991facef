"""Folds away case, accents and character width. The SQL function `folded` must agree with this."""

import re
import unicodedata

from memhouse_store.combining_marks import limit_combining_marks
from memhouse_store.number_marks import separate_number_marks

# Removed: accents, and the vowel points of Hebrew and Arabic. й is a letter, so it keeps its breve.
# Soft hyphens, joiners and direction marks are removed too, so that they do not split a word.
_ACCENT = re.compile(
    r"(?<![иИ])[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u00ad\u200c-\u200f\ufeff]"
)
# Letters that Unicode does not decompose, and what people type for them.
_TRANSLATION = str.maketrans("ςłıøđħ", "σliodh") | str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe"})


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    prepared = separate_number_marks(limit_combining_marks(text))
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", prepared))
    return unicodedata.normalize("NFC", bare).lower().translate(_TRANSLATION)
