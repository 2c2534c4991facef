"""Text without case, accents or width, alike in Python and in SQL."""

import re
import unicodedata

from memhouse_store.combining_marks import limit_combining_marks, limit_combining_marks_sql

# Also the vowel points of Hebrew and Arabic. The breve of й makes another letter, so it stays.
# A soft hyphen, a joiner or a mark of direction is no part of a word, and does not end it.
_ACCENTS = (
    r"(?<![иИ])[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u00ad\u200c-\u200f\ufeff]"
)
_ACCENT = re.compile(_ACCENTS)
# Letters that Unicode does not take apart, and what people type for them.
_ODD, _PLAIN = "ςłıøđħ", "σliodh"
_LIGATURES = {"ß": "ss", "æ": "ae", "œ": "oe"}
_RESPELT = str.maketrans(_ODD, _PLAIN) | str.maketrans(_LIGATURES)


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", limit_combining_marks(text)))
    return unicodedata.normalize("NFC", bare).lower().translate(_RESPELT)


def folded_in_sql(column: str) -> str:
    decomposed = f"normalize({limit_combining_marks_sql(column)}, NFKD)"
    bare = f"regexp_replace({decomposed}, '{_ACCENTS}', '', 'g')"
    lowered = f"lower(normalize({bare}, NFC) COLLATE pg_c_utf8)"
    for ligature, letters in _LIGATURES.items():
        lowered = f"replace({lowered}, '{ligature}', '{letters}')"
    return (
        f"CASE WHEN octet_length({column}) = length({column}) "
        f"THEN lower({column} COLLATE pg_c_utf8) "
        f"ELSE translate({lowered}, '{_ODD}', '{_PLAIN}') END"
    )
