"""The words of date phrases, in lower case. Spellings of one meaning are joined by a slash."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

import regex

from memhouse_dates.period import Precision

_Meaning = TypeVar("_Meaning")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
# A table for `bytes.translate` that lowers ASCII letters, keeps digits and blanks the rest.
_WORD_BYTES = bytes(byte if bytes([byte]).isalnum() else 32 for byte in range(256)).lower()


def _words(meanings: Mapping[_Meaning, str]) -> dict[str, _Meaning]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split("/")}


def ascii_words(text: str) -> list[str]:
    """The runs of ASCII letters and digits, in lower case. A regex is ten times slower."""
    return text.encode("ascii", "replace").translate(_WORD_BYTES).decode().split()


def longest_first(words: Iterable[str]) -> str:
    """Join words into a regex alternation that tries the longest first."""
    return "|".join(sorted(words, key=lambda word: (-len(word), word)))


def _grouped_by_initial(words: Iterable[str]) -> str:
    """Build an alternation grouped by first letter, which is several times faster than a flat one.

    It tries the longest word first only when matching forwards, so a reverse pattern must use
    `longest_first`.
    """
    groups = groupby(sorted(words), itemgetter(0))
    return "|".join(f"{first}(?:{longest_first(w[1:] for w in group)})" for first, group in groups)


def any_of(
    words: Collection[str], choice: Callable[[Iterable[str]], str] = _grouped_by_initial
) -> str:
    """Build a pattern for whole words. In scripts without spaces, it needs no word boundary."""
    spaced = choice(word for word in words if not _UNSPACED.match(word))
    unspaced = choice(word for word in words if _UNSPACED.match(word))
    choices = [rf"\m(?:{spaced})\M"] if spaced else []
    choices += [unspaced] if unspaced else []
    return f"(?:{'|'.join(choices)})"


_CALENDARS = """\
january february march april may june july august september october november december
jan feb mar apr may jun jul aug sep/sept oct nov dec
januar februar märz april mai juni juli august september oktober november dezember
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
januari februari maart april mei juni juli augustus september oktober november december
stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
январе феврале марте апреле мае июне июле августе сентябре октябре ноябре декабре
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر
जनवरी फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर
มกราคม กุมภาพันธ์ มีนาคม เมษายน พฤษภาคม มิถุนายน กรกฎาคม สิงหาคม กันยายน ตุลาคม พฤศจิกายน ธันวาคม
"""
MONTHS = {
    name: month
    for calendar in _CALENDARS.splitlines()
    for month, names in enumerate(calendar.split(), 1)
    for name in names.split("/")
}

WEEKDAYS = _words(
    {
        0: "monday/montag/lunes/lundi/понедельник/pazartesi/月曜日/星期一/월요일",
        1: "tuesday/dienstag/martes/mardi/вторник/salı/火曜日/星期二/화요일",
        2: "wednesday/mittwoch/miércoles/mercredi/среду/çarşamba/水曜日/星期三/수요일",
        3: "thursday/donnerstag/jueves/jeudi/четверг/perşembe/木曜日/星期四/목요일",
        4: "friday/freitag/viernes/vendredi/пятницу/cuma/金曜日/星期五/금요일",
        5: "saturday/samstag/sábado/samedi/субботу/cumartesi/土曜日/星期六/토요일",
        6: "sunday/sonntag/domingo/dimanche/воскресенье/日曜日/星期日/일요일",
    }
)
# Romance languages write these in lower case, so Mars, Julio and Santo Domingo are no dates.
ALSO_PROPER_NAMES = frozenset(
    {"mars", "julio", "mayo", "abril", "avril", "maio", "janeiro", "domingo", "mardi"}
)
# Only after "last", "this" or "next": alone, most of them are other words.
SHORT_WEEKDAYS = _words({0: "mon", 1: "tue/tues", 2: "wed", 3: "thu/thurs", 4: "fri", 5: "sat"})

SEASONS = _words({3: "spring", 6: "summer", 9: "autumn/fall", 12: "winter"})

_UNITS: dict[Precision, str] = {
    "day": "day/days/tag/tagen/día/días/jour/jours/день/дня/дней/gün/أيام/दिन/天/日/일/วัน",
    "week": "week/weeks/woche/wochen/semana/semanas/semaine/semaines/неделю/недели/недель/hafta/"
    "wk/wks/أسابيع/हफ्ते/周/週間/주/สัปดาห์",
    "month": "month/months/monat/monaten/mes/meses/mois/месяц/месяца/месяцев/ay/أشهر/महीने/个月/"
    "ヶ月/か月/개월/달/เดือน/mesi/mese/maanden",
    "year": "year/years/yr/yrs/jahr/jahren/año/años/an/ans/год/года/лет/yıl/سنوات/साल/年/년/ปี/"
    "anni/anno/anos/ano/jaar/lat/lata",
}
UNITS = _words(_UNITS)

_RELATIVE_WORDS: dict[tuple[Precision, int], str] = {
    ("day", -2): "the day before yesterday/vorgestern/anteayer/avant-hier/позавчера/一昨日/"
    "おととい/前天/그저께",
    ("day", -1): "yesterday/last night/gestern/ayer/anoche/hier/вчера/dün/أمس/कल/昨日/きのう/昨天/"
    "어제/เมื่อวาน/ieri/ontem/gisteren/wczoraj/igår/вчора/kemarin",
    ("day", 0): "today/tonight/this morning/this afternoon/this evening/heute/hoy/aujourd'hui/"
    "сегодня/bugün/اليوم/आज/今日/今天/오늘/วันนี้/oggi/hoje/vandaag/dzisiaj/idag",
    ("day", 1): "tomorrow/morgen/mañana/demain/завтра/yarın/غدا/غدًا/明日/あした/明天/내일/พรุ่งนี้/"
    "domani/amanhã/jutro/imorgon",
    ("day", 2): "the day after tomorrow/übermorgen/pasado mañana/après-demain/послезавтра/明後日/"
    "后天/모레",
    (
        "week",
        -1,
    ): "last week/last wk/this past week/letzte woche/la semana pasada/la semaine dernière/"
    "прошлой неделе/geçen hafta/الأسبوع الماضي/पिछले हफ्ते/先週/上周/지난주/สัปดาห์ที่แล้ว/"
    "la settimana scorsa/semana passada/vorige week",
    ("week", 0): "this week/diese woche/esta semana/cette semaine/этой неделе/今週/这周/이번 주",
    (
        "week",
        1,
    ): "next week/next wk/nächste woche/la próxima semana/la semaine prochaine/следующей неделе/"
    "gelecek hafta/الأسبوع القادم/अगले हफ्ते/来週/下周/다음 주/สัปดาห์หน้า",
    ("month", -1): "last month/letzten monat/el mes pasado/le mois dernier/прошлом месяце/geçen ay/"
    "الشهر الماضي/पिछले महीने/先月/上个月/지난달/เดือนที่แล้ว/il mese scorso/mês passado/vorige maand",
    ("month", 0): "this month/diesen monat/este mes/ce mois-ci/этом месяце/今月/这个月/이번 달",
    ("month", 1): "next month/nächsten monat/el próximo mes/le mois prochain/следующем месяце/"
    "gelecek ay/الشهر القادم/अगले महीने/来月/下个月/다음 달/เดือนหน้า",
    (
        "year",
        -1,
    ): "last year/last yr/letztes jahr/el año pasado/l'année dernière/прошлом году/geçen yıl/"
    "العام الماضي/पिछले साल/去年/昨年/작년/ปีที่แล้ว/l'anno scorso/ano passado/vorig jaar/"
    "letzten jahr/l'an dernier",
    ("year", 0): "this year/this yr/dieses jahr/este año/cette année/этом году/bu yıl/今年/올해/ปีนี้",
    ("year", 1): "next year/next yr/nächstes jahr/el próximo año/l'année prochaine/следующем году/"
    "gelecek yıl/العام القادم/अगले साल/来年/明年/내년/ปีหน้า",
}
RELATIVE_WORDS = _words(_RELATIVE_WORDS)

ARTICLES = _words({1: "a/an/einem/einer/un/una/une/bir"})
VAGUE_COUNTS = _words({2: "a couple of/a couple/couple of", 3: "a few/few/several/some"})
