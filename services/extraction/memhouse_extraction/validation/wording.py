"""Refuses the forms that a statement may not take, whatever its source says."""

import regex

from memhouse_extraction.small_talk import is_pleasantry
from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.machines import machine
from memhouse_extraction.validation.mentions import whole_words
from memhouse_extraction.validation.quotation import quoted_ranges
from memhouse_extraction.validation.refusal import Refusal

_QUESTION = regex.compile(
    r"[?？؟][\s.!)]*+$|^¿|(?:ですか|ますか|吗|습니까)[。.]?$"
    r"|^(?:What|Where|When|Why|How|Who|Which) (?:is|are|was|were|do|does|did|can|should|will)\b"
)
_SPEECH_VERB = regex.compile(
    r"(?: also)? (?P<verb>said|says|told|tells|ask(?:s|ed)|mention(?:s|ed)|thank(?:s|ed)"
    r"|greet(?:s|ed)|repl(?:ies|ied)|respond(?:s|ed)|remarked|congratulate[sd]|[ie]nquired"
    r"|(?:wrote|writes|(?:state|note)[sd]|(?:explain|comment)(?:s|ed))(?= that |:)"
    r"|sagte?|fragte?|erwähnte|dijo|dice|preguntó|mencionó|a dit|dit|a demandé|сказала?|спросила?"
    r"|говорит)\b|.*(?P<verb>と言[っい]|と尋ね|(?:라고|다고) 말|说[：:，,]|问[：:])"
)
_TELLS_OF_SPEECH = regex.compile(
    r"(?i)\b(?:said|say|told|tell|ask|mention|thanked|repl|respond|wrote|sag|gesagt|frag|gefragt"
    r"|dij|pregunt|dit|demand|сказ|спрос|говор)|言|尋ね|말|说|问"
)
_FIRST_PERSON = regex.compile(
    # After a capitalised word or a word such as "type", "I" is a numeral.
    r"(?<!\w[./-]|\b(?:type|phase|part|stage|class|level|grade|volume|chapter|act|tier) "
    r"|\w \p{Lu}\p{Ll}+ )\bI\b(?![./-]\w)(?<english>)"
    r"|(?<!\w[./-])\b(?:my|me|myself|we|our|ours)\b(?![./-]\w)(?<english>)"
    r"|^(?:(?:i|My|We|Our|Ich|Meine?|Wir|Unsere?|Yo|Mis?|Je|Mon|Ma|Mes|Nous|Notre|Io|Eu|Ik|Mijn"
    r"|Я|Мой|Моя|Мои|Мы|У меня|أنا|मैं|나는|저는)\b|J['’]|[私僕俺][はのが]|我)"
)
_MIN_KEY_LENGTH = 3  # a key such as "2" or "a" is in too many sentences to mean anything


def forbidden_form(claim: Claim) -> Refusal | None:
    if _QUESTION.search(claim.text):
        return Refusal.QUESTION
    if is_pleasantry(claim.blanked(claim.name_spans, "")):
        return Refusal.CHATTER
    return machine(claim) or _first_person(claim) or _opaque_key(claim) or _speech_act(claim)


def _speech_act(claim: Claim) -> Refusal | None:
    """ "Orla said that…" is refused; "Orla told her manager…" stands if she says that she did."""
    opens_with_a_name = claim.people and claim.people[0].start == 0
    reports = opens_with_a_name and _SPEECH_VERB.match(claim.text, claim.people[0].end)
    return Refusal.SPEECH_ACT if reports and not _TELLS_OF_SPEECH.search(claim.near_span) else None


def _first_person(claim: Claim) -> Refusal | None:
    for match in _FIRST_PERSON.finditer(claim.text):
        is_homograph = match["english"] is not None and not claim.is_all_english
        is_quoted = any(start < match.start() < end for start, end in quoted_ranges(claim.text))
        if not (is_homograph or is_quoted or claim.is_in_a_name(match.start())):
            return Refusal.FIRST_PERSON
    return None


def _opaque_key(claim: Claim) -> Refusal | None:
    """A key may stand only where it is also the name, or a word that the speaker used."""
    for peer in claim.window.subjects:
        if len(peer.key) < _MIN_KEY_LENGTH or whole_words(peer.name or "", peer.key):
            continue
        for start in whole_words(claim.text, peer.key):
            is_said = whole_words(claim.near_span, peer.key)
            if not (peer.key.isalpha() and (is_said or claim.is_in_a_name(start))):
                return Refusal.OPAQUE_KEY if peer.name else Refusal.NAMELESS_SUBJECT
    return None
