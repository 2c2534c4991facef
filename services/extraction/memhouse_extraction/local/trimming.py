"""Makes a clause stand alone, using only changes that leave it true."""

from collections.abc import Collection

from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.durability import weight
from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.references import dangling
from memhouse_extraction.local.tree import Word

REASONS = listed("because 'cause cause cuz so since as to though although even")
DEMONSTRATIVES = listed("this that these those")
CIRCUMSTANCES = listed("with for in at during after near")
UNCOUNTED = listed("stuff work art music furniture advice food software equipment information")


def indefinites(clause: Clause, dates: Collection[Word]) -> dict[Word, str]:
    """Whoever "baked this apple pie" baked an apple pie. That holds for deeds, not for tastes."""
    if clause.negated or not clause.past:
        return {}
    edits = {}
    for word, after in zip(clause.words, clause.words[1:], strict=False):
        noun = word.head
        if word.lower in DEMONSTRATIVES and word.dep == "det" and noun and word not in dates:
            if noun.lower in UNCOUNTED or noun.tag == "NNS":
                edits[word] = "some"
            elif noun.tag == "NN":
                edits[word] = "an" if after.lower[0] in "aeio" else "a"
    return {word: text for word, text in edits.items() if clause.subject is not word.head}


def trimmed(clause: Clause, resolved: Collection[Word]) -> Clause | None:
    """Cut off asides that point outside the sentence; None if the core itself does."""
    while loose := dangling(clause, resolved):
        parts = (loose[0], *loose[0].ancestors())
        aside = next((part for part in parts if _is_optional(part, clause)), None)
        if aside is None or any(word in resolved and word.dep != "det" for word in aside.subtree()):
            return None
        clause = clause.without(aside)
    return clause


def _is_optional(part: Word, clause: Clause) -> bool:
    words = part.subtree()
    if part not in clause.words or clause.verb in words:
        return False
    after_comma = any(w.text == "," and w.index == words[0].index - 1 for w in clause.words)
    if part.dep in ("relcl", "appos", "acl"):
        return after_comma
    if clause.negated:
        return False
    if part.dep == "advcl":
        return clause.past or words[0].lower in REASONS or (after_comma and part.tag == "VBG")
    # A deed done "with them" or "there" was still done, provided that something else is said.
    circumstance = part.lower in ("here", "there") or (
        part.dep == "prep" and part.lower in CIRCUMSTANCES
    )
    done = [w for w in clause.verb.having("dobj", "xcomp") if w.index < part.index]
    return circumstance and clause.past and any(weight(word) >= 1 for word in done)
