"""Refuses what is not knowledge: questions, pleasantries, and records that somebody spoke."""

import regex

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.languages.english import AUXILIARIES, QUESTION_WORDS
from memhouse_extraction.validation.languages.language import Role, listed
from memhouse_extraction.validation.refusal import Refusal

_QUESTION = regex.compile(r"[?？؟][\s.!)]*+$|^¿|(?:ですか|ますか|吗|습니까)[。.]?$")
_PLEASANTRIES = listed(
    """hi hello hey bye goodbye thanks thank cheers ok okay yes yeah wow congrats congratulations
    sorry please welcome morning evening night luck great good nice cool awesome amazing sounds
    glad lol haha hallo danke tschüss guten hola gracias adiós buenos días bonjour salut merci
    привет спасибо здравствуйте merhaba teşekkürler مرحبا شكرا नमस्ते धन्यवाद 안녕하세요 감사합니다"""
)
_UNSPACED_PLEASANTRY = regex.compile(
    r"(?:こんにちは|ありがとう(?:ございます)?|你好|谢谢|สวัสดี|ขอบคุณ)\W*$"
)
# These report a turn of the conversation, unless the source itself tells of that speaking.
_SPEAKING = listed(
    """say says said tell tells told ask asks asked mention mentions mentioned thanks thanked
    greets greeted replies replied responds responded stated remarks remarked commented
    congratulates congratulated inquired enquired exclaimed"""
)
_SPEAKING_ELSEWHERE = listed(
    """sagte sagt fragte fragt erwähnte dijo dice preguntó mencionó dit demandé сказал сказала
    спросил спросила говорит"""
)
_ALSO_SPEAKING = listed("wrote writes states notes noted explained explains comments")
_REPORT_ENDING = regex.compile(
    r"と言[っい]|と尋ね|(?:라고|다고) (?:말|했)|\b(?:dedi|söyledi|sordu)\b|ने कहा|ने पूछा|กล่าวว่า|บอกว่า"
    r"|^(?:قالت?|سألت?) |说[：:，,]|问[：:]"
)


def question(claim: Claim) -> Refusal | None:
    opening = [word.english for word in claim.words[:2] if word not in claim.name_words]
    inverted = len(opening) == 2 and opening[0] in QUESTION_WORDS and opening[1] in AUXILIARIES
    return Refusal.QUESTION if inverted or _QUESTION.search(claim.text) else None


def chatter(claim: Claim) -> Refusal | None:
    if _UNSPACED_PLEASANTRY.match(claim.text):
        return Refusal.CHATTER
    substance = claim.date_words or any(w.text not in _PLEASANTRIES for w in claim.content)
    return None if substance else Refusal.CHATTER


def speech_act(claim: Claim) -> Refusal | None:
    """ "Orla said that…" is refused; "Orla told her manager…" stands if she says that she did."""
    if not claim.people:
        return None
    report = _REPORT_ENDING.search(claim.text)
    if report and not _REPORT_ENDING.search(claim.source.turn.text, *claim.source.bounds):
        return Refusal.SPEECH_ACT
    verb = next((word for word in claim.predicate if word.role is not Role.FUNCTION), None)
    if verb is None or claim.content[:1] != [verb]:
        return None
    reports = verb.text in _ALSO_SPEAKING and claim.text.startswith((" that ", ":"), verb.end)
    if verb.text not in (_SPEAKING if verb.english else _SPEAKING_ELSEWHERE) and not reports:
        return None
    retold = any(echo.text not in _PLEASANTRIES for echo in claim.echoes.get(verb, ()))
    return None if retold else Refusal.SPEECH_ACT
