"""The words of a parsed sentence, each with its head and its children."""

from collections.abc import Iterator
from dataclasses import dataclass, field

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")
AUXILIARIES = ("aux", "auxpass")
FINITE = ("VBP", "VBZ", "VBD", "MD")


@dataclass(slots=True, eq=False, repr=False)
class Word:
    """A token with its Penn Treebank tag. Offsets are into the whole message."""

    text: str
    lower: str
    index: int
    start: int
    end: int
    tag: str = ""
    dep: str = ""
    doubles_as_verb: bool = False  # the dictionary has it as a verb too
    head: "Word | None" = None
    children: list["Word"] = field(default_factory=list)

    @property
    def is_supplied(self) -> bool:
        """Whether the speaker left it out."""
        return self.start == self.end

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB") or self.tag == "MD"

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_name(self) -> bool:
        return self.tag.startswith("NNP") and not self.text.islower()

    @property
    def is_punctuation(self) -> bool:
        return self.dep == "punct" and not self.text.isalnum()

    def having(self, *deps: str) -> list["Word"]:
        return [child for child in self.children if child.dep in deps]

    def child(self, *deps: str) -> "Word | None":
        return next((child for child in self.children if child.dep in deps), None)

    def subtree(self) -> list["Word"]:
        """This word and all that depend on it, in the sentence's order."""
        found = [self]
        for word in found:
            found.extend(word.children)
        return sorted(found, key=lambda word: word.index)

    def ancestors(self) -> Iterator["Word"]:
        word = self.head
        while word is not None:
            yield word
            word = word.head
