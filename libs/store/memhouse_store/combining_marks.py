"""Truncates long runs of combining marks, because normalising a run takes quadratic time."""

import regex

LONGEST_RUN = 30  # Unicode's own limit for stream-safe text

# Also matches characters that decompose into marks, and invisible ones whose removal would join
# two runs.
_MARK = r"[\P{ccc=0}\u00ad\u034f\u0f73\u0f75\u0f81\u200c-\u200f\ufeff\uff9e\uff9f]"
_LONG_RUN = regex.compile(f"({_MARK}{{{LONGEST_RUN}}}){_MARK}+")
_MARKS = "".join(regex.findall(_MARK, "".join(map(chr, range(0x1F000)))))


def limit_combining_marks(text: str) -> str:
    return _LONG_RUN.sub(r"\1", text)


def limit_combining_marks_sql(column: str) -> str:
    """The SQL expression that does to a column what `limit_combining_marks` does to a string."""
    return rf"regexp_replace({column}, '([{_MARKS}]{{{LONGEST_RUN}}})[{_MARKS}]+', '\1', 'g')"
