"""Word classes of the other languages that are written in the Latin script."""

import regex

from memhouse_extraction.validation.languages.language import Language, roles

GERMAN = Language(
    "de",
    "german",
    roles(
        function="der die das den dem des ein eine einen einem einer bin ist sind war waren habe "
        "hat haben hatte wird werde wurde in im an am auf aus bei mit nach seit von vom vor zu zum "
        "zur für als er sie es sein seine seinen seinem seiner ihr ihre ihren ihrem ihrer sich "
        "auch sehr noch schon oder gegen um mehr hier",
        light="mag kann will gern gerne heißt namens besitzt",
        joint="und aber sondern weil dass denn",
        condition="falls",
        me="ich mich mir",
        my="mein meine meinen meinem meiner meines",
        we="wir uns unser unsere unseren",
        you="du dich dir dein deine deinen",
        denies_rest="kein keine keinen keinem keiner ohne weder",
        denies_clause="nicht nie niemals nichts niemand",
    ),
    letters="ßä",
    idioms=regex.compile("nicht nur"),
)

SPANISH = Language(
    "es",
    "spanish",
    roles(
        function="el la los las un una unos unas de del al a en con por para como soy es son era "
        "fue estoy está están he ha tengo tiene tienen se su sus le les lo él ella muy más ya desde "
        "hace o",
        light="gusta gustan encanta voy va fui hago llama llamado",
        joint="y pero porque que aunque sino",
        me="yo me mí conmigo",
        my="mi mis",
        we="nosotros nos nuestro nuestra",
        you="tú te tu tus usted",
        denies_rest="no nunca jamás ni sin tampoco nadie nada ningún ninguna",
    ),
    letters="ñ¿¡",
    idioms=regex.compile("no s[oó]lo|sin embargo|sin duda"),
)

FRENCH = Language(
    "fr",
    "french",
    roles(
        function="le la les l un une des du de d au aux à en dans sur avec pour par chez comme "
        "suis est sont était ai a ont il elle se s son sa ses ce c cette très plus depuis y ou",
        light="aime adore fais fait vais va appelle",
        joint="et mais car que qu qui parce",
        me="je j me m moi",
        my="mon ma mes",
        we="nous notre nos",
        you="tu te toi ton ta tes vous votre",
        denies_rest="ne n sans ni aucun aucune",
        denies_clause="pas jamais rien",
    ),
    letters="èêœù",
)

ITALIAN = Language(
    "it",
    "italian",
    roles(
        function="il lo la gli le l un una di del della da a al in nel con per sono è ho ha suo sua",
        joint="e ma che perché",
        me="io mi",
        my="mio mia miei",
        denies_rest="non mai senza",
    ),
)

PORTUGUESE = Language(
    "pt",
    "portuguese",
    roles(
        function="o os a as um uma de do da em no na com para sou é tenho tem seu sua ele ela",
        joint="e mas que porque",
        me="eu",
        my="meu minha meus minhas",
        denies_rest="não nunca sem nem",
    ),
    letters="ãõ",
)

DUTCH = Language(
    "nl",
    "dutch",
    roles(
        function="de het een van in op met voor bij ben is zijn heb heeft hij zij haar",
        joint="en maar omdat",
        me="ik mij",
        my="mijn",
        denies_rest="geen zonder",
        denies_clause="niet nooit",
    ),
)

TURKISH = Language(
    "tr",
    "turkish",
    roles(
        function="bir bu şu o da de ile için çok daha olarak var onun her hiç asla artık",
        joint="ve ama fakat çünkü",
        condition="eğer",
        me="ben beni bana bende",
        my="benim",
        we="biz bizim",
        you="sen senin seni sana siz",
    ),
    letters="ığş",
    verb_last=True,
    negative_form=regex.compile(
        r"^(?:değil|yok(?:$|t))|(?<=\w)m[ıiuü]yor|(?<=\w\w)m[ae](?:z|d[ıi]|m[ıi]ş|y[ae]c[ae]|m$)"
    ),
)
