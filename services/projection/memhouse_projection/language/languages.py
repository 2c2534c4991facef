"""Detects a language by its function words, and stems words. All words here are folded."""

import re
from collections.abc import Collection
from functools import partial

import regex
import Stemmer

ENGLISH = "en"

_FUNCTION_WORDS = {
    ENGLISH: """a about am an and any are as at be been being but by could d did do does for from
        had has have he her hers him his how i if in into is it its ll m me my of on or our re s
        she should so t than that the their them then there these they this those to us ve was we
        were what when where which who whom whose why with would you your""",
    "de": """aber auch auf aus bin das dem den der des die du ein eine einen einem er es fur habe
        hat ich im in ist mein meine mit nicht sie sind und von wann war warum was welche wer wie
        wir wo zu zum zur bei gegen nach oder ohne seit uber vom""",
    "es": """a al como con cual cuando de del donde el ella en es esta la las lo los mi mis no para
        pero por que quien se son soy su tengo tiene un una y yo desde entre hasta sobre""",
    "fr": """a ai au aux avec ce comment d dans de des du elle en est et il j je l la le les ma mes
        mon ne nous ou pas pour qu quand que quel quelle qui sont suis sur un une vous
        apres chez depuis entre""",
    "it": """a che chi come con da del della di dove e gli ha ho i il in io l la le lo mia mio nel
        non per qual quale quando sono un una""",
    "nl": """de een en heb heeft het hoe ik in is met mijn naar niet op van voor waar wanneer wat
        we wie zijn""",
    "pt": """a ao as com como da de do e ela ele em esta eu meu minha na nao no o onde os para por
        qual quando que quem sao tem tenho um uma""",
    "sv": "ar att av det en ett har hur inte jag med min mitt nar och pa som vad var vem vi",
    "ru": """а в во где для и из к как какая какой когда кто ли меня мне мой моя мы на не но о он
        она они по с у что это я""",
}
FUNCTION_WORDS = {code: frozenset(words.split()) for code, words in _FUNCTION_WORDS.items()}
_NOT_ENGLISH = frozenset[str]().union(*FUNCTION_WORDS.values()) - FUNCTION_WORDS[ENGLISH]
# These share English's script, so a single word does not show which language it is in.
LATIN_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt", "sv")

_SCRIPTS = regex.compile(
    r"(?P<ru>\p{Cyrillic})|(?P<el>\p{Greek})|(?P<ar>\p{Arabic})|(?P<hi>\p{Devanagari})"
    r"|(?P<hy>\p{Armenian})|(?P<ta>\p{Tamil})"
)
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# No cache, because it would keep users' words in memory after an erasure.
_stemmer = partial(Stemmer.Stemmer, maxCacheSize=0)


def languages_of(words: Collection[str]) -> list[str]:
    """The languages with the most function words among these words. English wins a tie."""
    if _NOT_ENGLISH.isdisjoint(words):
        return [ENGLISH]
    distinct = set(words)
    counts = {code: len(known & distinct) for code, known in FUNCTION_WORDS.items()}
    highest = max(counts.values())
    return [ENGLISH] if counts[ENGLISH] == highest else [c for c in counts if counts[c] == highest]


def non_ascii(text: str) -> str:
    """Its other characters. Looking up their Unicode properties alone saves most of the time."""
    return "" if text.isascii() else "".join(_NOT_ASCII.findall(text))


def is_latin(text: str) -> bool:
    return text.isascii() or not _NOT_LATIN.search(non_ascii(text))


class WordStemmer:
    """Snowball stemmers, made on demand. An instance is not thread-safe."""

    def __init__(self) -> None:
        self._stemmers: dict[str, Stemmer.Stemmer] = {}

    def stem(self, word: str) -> str:
        """Choose the language by the word's script. The Latin script is stemmed as English."""
        script = None if word.isascii() else _SCRIPTS.match(word)
        return self._stem(word, (script and script.lastgroup) or ENGLISH)

    def stem_all(self, words: list[str]) -> list[str]:
        if not "".join(words).isascii():
            return list(map(self.stem, words))
        return list(self._stemmer_for(ENGLISH).stemWords(words))

    def tagged_stem(self, word: str, language: str) -> str:
        """The stem with its language as a prefix, so it matches only texts in that language."""
        return f"{language} {self._stem(word, language)}"

    def _stem(self, word: str, language: str) -> str:
        return str(self._stemmer_for(language).stemWord(word)) or word

    def _stemmer_for(self, language: str) -> Stemmer.Stemmer:
        if language not in self._stemmers:
            self._stemmers[language] = _stemmer(language)
        return self._stemmers[language]
