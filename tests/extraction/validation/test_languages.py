"""Faithful statements pass in other languages, and changed ones do not."""

import pytest

from tests.extraction.validation.builders import KEPT, outcome, person, table

# Speaker, message, a faithful statement, and that statement with one detail changed. Model-written.
NEGATION = table("""
Jonas | Ich esse kein Fleisch. | Jonas isst kein Fleisch. | Jonas isst Fleisch.
Jonas | Ich rauche nicht. | Jonas raucht nicht. | Jonas raucht.
Jonas | Ich wohne hier in Berlin. | Jonas wohnt in Berlin. | Jonas wohnt nicht in Berlin.
Lucía | No como carne. | Lucía no come carne. | Lucía come carne.
Lucía | Soy enfermera. | Lucía es enfermera. | Lucía no es enfermera.
Émile | Je ne mange pas de viande. | Émile ne mange pas de viande. | Émile mange de la viande.
Émile | J'habite à Lyon. | Émile habite à Lyon. | Émile n'habite pas à Lyon.
Анна | Я не ем мясо. | Анна не ест мясо. | Анна ест мясо.
Анна | У меня есть собака. | У Анны есть собака. | У Анны нет собаки.
Ayşe | Et yemiyorum. | Ayşe et yemiyor. | Ayşe et yiyor.
Ayşe | İzmir'de yaşıyorum. | Ayşe İzmir'de yaşıyor. | Ayşe İzmir'de yaşamıyor.
Ayşe | Ben doktorum. | Ayşe doktor. | Ayşe doktor değil.
ليلى | أنا لا آكل اللحم. | ليلى لا تأكل اللحم. | ليلى تأكل اللحم.
ليلى | أعيش في القاهرة. | تعيش ليلى في القاهرة. | لا تعيش ليلى في القاهرة.
राहुल | मैं मांस नहीं खाता। | राहुल मांस नहीं खाता। | राहुल मांस खाता है।
राहुल | मैं दिल्ली में रहता हूँ। | राहुल दिल्ली में रहता है। | राहुल दिल्ली में नहीं रहता है।
田中 | 私は肉を食べません。 | 田中は肉を食べない。 | 田中は肉を食べる。
田中太郎 | 東京に住んでいます。 | 田中さんは東京に住んでいる。 | 田中さんは東京に住んでいない。
李明 | 我不吃肉。 | 李明不吃肉。 | 李明吃肉。
李明 | 我住在北京。 | 李明住在北京。 | 李明不住在北京。
김민수 | 저는 고기를 안 먹어요. | 민수는 고기를 먹지 않는다. | 민수는 고기를 먹는다.
민수 | 저는 서울에 살아요. | 민수는 서울에 산다. | 민수는 서울에 살지 않는다.
สมชาย | ผมไม่กินเนื้อ | สมชายไม่กินเนื้อ | สมชายกินเนื้อ
สมชาย | ผมอาศัยอยู่ที่เชียงใหม่ครับ | สมชายอาศัยอยู่ที่เชียงใหม่ | สมชายไม่ได้อาศัยอยู่ที่เชียงใหม่
Luca | Non mangio la carne. | Luca non mangia la carne. | Luca mangia la carne.
Rui | Eu moro no Porto. | Rui mora no Porto. | Rui não mora no Porto.
Daan | Ik eet geen vlees. | Daan eet geen vlees. | Daan eet vlees.
""")

NUMBERS = table("""
Jonas | Ich habe zwei Hunde. | Jonas hat 2 Hunde. | Jonas hat drei Hunde.
Jonas | Ich bin 25 Jahre alt. | Jonas ist fünfundzwanzig Jahre alt. | Jonas ist 26 Jahre alt.
Lucía | Tengo dos perros. | Lucía tiene dos perros. | Lucía tiene tres perros.
Émile | J'ai deux chiens. | Émile a deux chiens. | Émile a trois chiens.
Анна | У меня две собаки. | У Анны две собаки. | У Анны три собаки.
Ayşe | İki kedim var. | Ayşe'nin iki kedisi var. | Ayşe'nin üç kedisi var.
ليلى | لدي ٣ قطط. | ليلى لديها ثلاث قطط. | ليلى لديها خمس قطط.
राहुल | मेरे दो बच्चे हैं। | राहुल के दो बच्चे हैं। | राहुल के तीन बच्चे हैं।
田中 | 猫を二匹飼っています。 | 田中は猫を2匹飼っている。 | 田中は猫を三匹飼っている。
李明 | 我有两只猫。 | 李明有两只猫。 | 李明有三只猫。
李明 | 我二十五岁。 | 李明25岁。 | 李明三十五岁。
민수 | 저는 개 두 마리를 키워요. | 민수는 개 두 마리를 키운다. | 민수는 개 세 마리를 키운다.
สมชาย | ผมมีแมวสองตัว | สมชายมีแมว 2 ตัว | สมชายมีแมวสามตัว
""")

NAMES = table("""
Jonas | Ich wohne in Berlin. | Jonas lebt in Berlin. | Jonas wohnt in Hamburg.
Lucía | Vivo en Madrid. | Lucía vive en Madrid. | Lucía vive en Sevilla.
Émile | Je travaille chez Airbus. | Émile travaille chez Airbus. | Émile travaille chez Renault.
Анна | Я живу в Москве. | Анна живёт в Москве. | Анна живёт в Казани.
Ayşe | Ankara'da yaşıyorum. | Ayşe Ankara'da yaşıyor. | Ayşe İzmir'de yaşıyor.
ليلى | أعيش في القاهرة. | ليلى تعيش في القاهرة. | ليلى تعيش في دبي.
राहुल | मैं दिल्ली में रहता हूँ। | राहुल दिल्ली में रहता है। | राहुल मुंबई में रहता है।
田中 | 私は東京に住んでいます。 | 田中は東京に住んでいます。 | 田中は大阪に住んでいます。
田中 | トヨタで働いています。 | 田中はトヨタで働いている。 | 田中はホンダで働いている。
李明 | 我在北京工作。 | 李明在北京工作。 | 李明在上海工作。
민수 | 저는 서울에서 일합니다. | 민수는 서울에서 일한다. | 민수는 부산에서 일한다.
สมชาย | ผมทำงานที่เชียงใหม่ | สมชายทำงานที่เชียงใหม่ | สมชายทำงานที่ภูเก็ต
Ola | Mieszkam w Krakowie. | Ola mieszka w Krakowie. | Ola mieszka w Gdańsku.
Νίκος | Μένω στην Αθήνα. | Ο Νίκος μένει στην Αθήνα. | Ο Νίκος μένει στην Πάτρα.
""")

DATES = table("""
Jonas | Ich zog gestern um. | Jonas zog am 2. März 2020 um. | Jonas zog am 1. März 2020 um.
Lucía | Me casé hace dos años. | Lucía se casó en 2018. | Lucía se casó en 2017.
Анна | Я вчера переехала. | Анна переехала 2 марта 2020 года. | Анна переехала 5 марта 2020 года.
田中 | 昨日、引っ越しました。 | 田中は2020年3月2日に引っ越した。 | 田中は2020年3月1日に引っ越した。
李明 | 我去年结婚了。 | 李明2019年结婚了。 | 李明2018年结婚了。
""")


@pytest.mark.parametrize(
    ("name", "said", "faithful", "changed"), NEGATION + NUMBERS + NAMES + DATES
)
def test_faithful_passes_and_changed_does_not(name, said, faithful, changed):
    speaker = person(name, "u1")
    assert outcome(said, faithful, speaker=speaker) == KEPT
    assert outcome(said, changed, speaker=speaker).startswith(("unsupported", "negation"))
