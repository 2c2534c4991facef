"""Numbers written as words, by language."""

import unicodedata
from collections.abc import Iterable

_UNITS_AND_TEENS = range(21)
_TENS = (30, 40, 50, 60, 70, 80, 90, 100, 1000, 1_000_000)


def _table(words: str, values: Iterable[int] = (*_UNITS_AND_TEENS, *_TENS)) -> dict[str, int]:
    """Spellings of one value are joined by a slash."""
    pairs = zip(words.split(), values, strict=True)
    return {word: value for spellings, value in pairs for word in spellings.split("/")}


_GERMAN = _table(
    "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn "
    "fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig dreißig/dreissig vierzig fünfzig "
    "sechzig siebzig achtzig neunzig hundert tausend million/millionen"
)
_GERMAN |= {
    f"{unit.removesuffix('s') if ones == 1 else unit}und{ten}": ones + tens
    for unit, ones in _GERMAN.items()
    for ten, tens in _GERMAN.items()
    if 0 < ones < 10 and 20 <= tens < 100
}

NUMBER_WORDS = {
    "en": _table(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy "
        "eighty ninety hundred thousand million"
    ),
    "de": _GERMAN,
    "es": _table(
        "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince "
        "dieciséis diecisiete dieciocho diecinueve veinte treinta cuarenta cincuenta sesenta "
        "setenta ochenta noventa cien/ciento mil millón/millones"
    )
    | _table(
        "veintiuno/veintiún veintidós veintitrés veinticuatro veinticinco veintiséis veintisiete "
        "veintiocho veintinueve",
        range(21, 30),
    ),
    "fr": _table(
        "deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize "
        "vingt/vingts trente quarante cinquante soixante cent/cents mille million/millions",
        (*range(2, 17), 20, 30, 40, 50, 60, 100, 1000, 1_000_000),
    ),
    "it": _table("due tre quattro cinque sette otto nove dieci", (2, 3, 4, 5, 7, 8, 9, 10)),
    "pt": _table("dois/duas três quatro cinco seis sete oito nove dez", range(2, 11)),
    "nl": _table("twee drie vier vijf zes zeven acht negen tien", range(2, 11)),
    "pl": _table("dwa/dwie/dwoje trzy/troje cztery pięć sześć siedem osiem dziewięć", range(2, 10)),
    "sv": _table("två tre fyra fem sex sju åtta nio tio", range(2, 11)),
    "id": _table("dua tiga empat lima enam tujuh delapan sembilan sepuluh", range(2, 11)),
    "tr": _table(
        "iki üç dört beş altı yedi sekiz dokuz on yirmi otuz kırk elli altmış yetmiş seksen "
        "doksan yüz bin milyon",
        (*range(2, 11), 20, *_TENS),
    ),
    "ru": _table(
        "ноль один/одна/одну/одного два/две/двое/двух/двоих три/трое/трёх/трех/троих "
        "четыре/четверо/четырёх/четырех пять/пятеро/пяти шесть/шести семь/семи восемь/восьми "
        "девять/девяти десять/десяти одиннадцать двенадцать тринадцать четырнадцать пятнадцать "
        "шестнадцать семнадцать восемнадцать девятнадцать двадцать тридцать сорок пятьдесят "
        "шестьдесят семьдесят восемьдесят девяносто сто тысяча/тысячи/тысяч миллион/миллиона"
    ),
    "ar": _table(
        "واحد/واحدة اثنان/اثنين/اثنتان ثلاث/ثلاثة أربع/أربعة خمس/خمسة ست/ستة سبع/سبعة "
        "ثماني/ثمانية تسع/تسعة عشر/عشرة عشرون/عشرين ثلاثون/ثلاثين أربعون/أربعين خمسون/خمسين "
        "مئة/مائة ألف/آلاف",
        (*range(1, 11), 20, 30, 40, 50, 100, 1000),
    ),
    "hi": _table(
        "एक दो तीन चार पाँच/पांच छह/छः सात आठ नौ दस ग्यारह बारह बीस तीस चालीस पचास सौ हज़ार/हजार",
        (*range(1, 13), 20, 30, 40, 50, 100, 1000),
    ),
    "ko": _table(
        "한/하나 두/둘 세/셋 네/넷 다섯 여섯 일곱 여덟 아홉 열 스무/스물 서른 마흔",
        (*range(1, 11), 20, 30, 40),
    ),
    "th": _table(
        "หนึ่ง/เอ็ด สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ ยี่สิบ ร้อย พัน", (*range(1, 11), 20, 100, 1000)
    ),
    "zh": _table(
        "零/〇 一 二/两/兩 三 四 五 六 七 八 九 十 百 千 万/萬", (*range(11), 100, 1000, 10_000)
    ),
}


def combine(values: Iterable[int]) -> int:
    """The value of adjacent number words, such as two, hundred, forty, one."""
    total = group = small = 0
    for value in values:
        if value >= 1000:
            total, group, small = total + (group + small or 1) * value, 0, 0
        elif value == 100 or (value in (10, 20) and 0 < small < 10):
            group, small = group + (small or 1) * value, 0
        else:
            small += value
    return total + group + small


def ascii_digits(text: str) -> str:
    """The same text, with the decimal digits of any script as 0 to 9."""
    return "".join(str(unicodedata.decimal(char, char)) for char in text)
