"""Word classes of the languages that are recognised by their script."""

import regex

from memhouse_extraction.validation.languages.language import Language, listed, roles

# With the commonest words of Ukrainian.
RUSSIAN = Language(
    "ru",
    "russian",
    roles(
        function="в во на с со у к по из за от до для о об он она его её ее ему ей свой свою своей "
        "это есть был была было будет очень уже ещё еще тоже или з є він вона",
        joint="и і але а но что потому хотя",
        condition="если",
        me="я мене мені меня мне мной",
        my="мій мой моя моё мое мои моего моей мою моих",
        we="мы нас нам наш наша наши",
        you="ты тебя тебе твой твоя вы вас вам ваш",
        denies_rest="не ніколи ни никогда без",
        denies_clause="нет немає",
    ),
    people=listed("сестра брат мама мать папа отец сын дочь жена муж друг подруга начальник"),
    idioms=regex.compile("не только"),
    third_person=listed("он она"),
)

ARABIC = Language(
    "ar",
    "arabic",
    roles(
        function="في من إلى على عن مع هو هي هذا هذه كان كانت لديه لديها عنده عندها له لها منذ أو",
        joint="و لكن ولكن لأن أن",
        condition="لو إذا",
        me="أنا لدي لديّ عندي إنني أنني",
        we="نحن لدينا عندنا",
        you="أنت أنتم لديك عندك",
        denies_rest="لا ولا لم ولم لن ليس ليست لست بدون",
    ),
    people=listed("أخي أختي أمي أبي ابني ابنتي زوجي زوجتي صديقي أخ أخو أخت أم والد ابن ابنة زوج"),
)

PERSIAN = Language(
    "fa",
    None,
    roles(
        function="در به از با را یک است هستم هست می او این آن برای دارم دارد",
        light="کنم کند",
        joint="و اما ولی که چون",
        condition="اگر",
        me="من",
        denies_clause="نمی نیست نیستم ندارم ندارد هرگز",
    ),
    verb_last=True,
)

HEBREW = Language(
    "he",
    None,
    roles(
        function="את של על עם הוא היא יש לו לה זה גם מאוד",
        joint="אבל כי",
        condition="אם",
        me="אני ואני לי",
        my="שלי",
        denies_rest="לא ולא אין ואין בלי אינה אינו",
    ),
)

GREEK = Language(
    "el",
    "greek",
    roles(
        function="ο η το οι τα τον την του της στο στον στη στην σε από με για ένα μια είμαι είναι "
        "έχω έχει",
        joint="και αλλά γιατί ότι",
        condition="αν",
        me="εγώ",
        my="μου",
        denies_rest="δεν μην ποτέ χωρίς",
    ),
)

HINDI = Language(
    "hi",
    "hindi",
    roles(
        function="है हैं हूँ हूं था थी थे का की के को में से पर ने पास वह उसका उसकी उसके "
        "अपना अपनी अपने यह भी बहुत कभी",
        light="करता करती करते किया",
        joint="और लेकिन क्योंकि कि",
        condition="अगर यदि",
        me="मैं मैंने मुझे",
        my="मेरा मेरी मेरे",
        we="हम हमारा हमारी हमारे",
        you="तुम आप तुम्हारा आपका",
        denies_clause="नहीं न मत बिना",
    ),
    people=listed("बहन भाई माँ पिता बेटा बेटी पत्नी पति दोस्त"),
    verb_last=True,
)

KOREAN = Language(
    "ko",
    None,
    roles(
        function="그 그는 그녀는 이 저 것 수 아주 정말 매우 있다 있어요 있습니다",
        joint="그리고 하지만 그런데",
        me="나 나는 난 내가 나를 저는 제가 저를 저도 나도",
        my="내 제 나의 저의",
        we="우리 우리는 저희 저희는",
        you="너 너는 당신 당신은",
        denies_clause="안 못",
    ),
    verb_last=True,
    people=listed("언니 누나 오빠 형 동생 여동생 남동생 엄마 어머니 아빠 아버지 아내 남편 친구"),
    negative_form=regex.compile("않|없|^아[니닙닌]|^못[하해합한했]"),
)

# In the scripts without spaces, a `content` word is listed so that no shorter entry splits it.
JAPANESE = Language(
    "ja",
    None,
    roles(
        function="は が を に の で と も へ から です でした ます ました "
        "います いる ある あります 彼 彼女 さん",
        joint="けど しかし",
        me="私 僕 俺 わたし",
        we="私たち 僕たち 我々",
        you="あなた 君",
        denies_clause="ない ません なかった なく",
        content="私立 少ない 危ない 一緒 一番",
    ),
    people=listed("姉 妹 兄 弟 母 父 息子 娘 妻 夫 友達 上司"),
    verb_last=True,
    third_person=listed("彼 彼女"),
)

CHINESE = Language(
    "zh",
    None,
    roles(
        function="的 了 是 在 有 他 她 它 很 也 都 和 个 個 只 这 這 那 过 過 着 对 對 一名 一位",
        joint="但是 但 因为 而且",
        condition="如果 假如",
        me="我",
        we="我们 我們",
        you="你 您",
        denies_rest="不 没 沒 从未 无法",
        content="自我 不错 不但 不仅 不过 不久 差不多 一起 一直 一些 一样 十分",
    ),
    people=listed("姐姐 妹妹 哥哥 弟弟 妈妈 爸爸 儿子 女儿 妻子 老婆 丈夫 老公 朋友 老板 同事"),
    third_person=listed("他 她"),
)

THAI = Language(
    "th",
    None,
    roles(
        function="ครับ ค่ะ ที่ ใน ของ เป็น มี อยู่ ได้ เขา เธอ",
        joint="และ แต่ เพราะ",
        condition="ถ้า",
        me="ฉัน ดิฉัน ผม",
        we="พวกเรา",
        you="คุณ",
        denies_rest="ไม่",
        content="สามี สามารถ พันธุ์ เส้นผม ตัดผม ทรงผม แต่ง คุณภาพ คุณแม่ คุณพ่อ เรียบร้อย อร่อย",
    ),
)
