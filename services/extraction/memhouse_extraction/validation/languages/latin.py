"""Word classes of the other languages that are written in the Latin script."""

import regex

from memhouse_extraction.validation.languages.language import Language, listed, roles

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
    people=listed("schwester bruder mutter vater sohn tochter frau mann freund freundin chef"),
    homographs=listed("also was so da ja"),
    letters="ßä",
    idioms=regex.compile("nicht nur"),
)

SPANISH = Language(
    "es",
    "spanish",
    roles(
        function="el la los las un una unos unas de del al a en con por para como soy es son era "
        "fue estoy está están he ha tengo tiene tienen se su sus le les lo él ella muy más ya "
        "desde hace o",
        light="gusta gustan encanta voy va fui hago llama llamado",
        joint="y pero porque que aunque sino",
        me="yo me mí conmigo",
        my="mi mis",
        we="nosotros nos nuestro nuestra",
        you="tú te tu tus usted",
        denies_rest="no nunca jamás ni sin tampoco nadie nada ningún ninguna",
    ),
    people=listed("hermana hermano madre padre hijo hija esposa esposo marido amigo amiga jefe"),
    third_person=listed("él ella"),
    homographs=listed("come ama da dan has han van ve mas"),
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
    people=listed("sœur soeur frère mère père fils fille femme mari ami amie patron"),
    third_person=listed("elle"),
    homographs=listed("on as or but mai"),
    letters="èêœù",
)

ITALIAN = Language(
    "it",
    "italian",
    roles(
        function="il lo la i gli le l come un una di del della da a al in nel con per sono è ho "
        "ha suo "
        "sua",
        joint="e ma che perché",
        me="io mi",
        my="mio mia miei",
        we="noi nostro nostra",
        denies_rest="non mai senza",
    ),
    people=listed("sorella fratello madre padre figlio figlia moglie marito amico amica"),
    homographs=listed("ama va era se su ne ai me te tu"),
)

PORTUGUESE = Language(
    "pt",
    "portuguese",
    roles(
        function="o os a as um uma de do da em no na nos nas com para sou é tenho tem seu sua "
        "ele ela",
        joint="e mas que porque",
        me="eu",
        my="meu minha meus minhas",
        denies_rest="não nunca sem nem",
    ),
    people=listed("irmã irmão mãe pai filho filha esposa marido amigo amiga chefe"),
    homographs=listed("come ama era se me te ou por como mais nada está"),
    letters="ãõ",
)

DUTCH = Language(
    "nl",
    "dutch",
    roles(
        function="de het een van in op naar met voor bij ben is zijn heb heeft hij zij haar",
        joint="en maar omdat",
        me="ik mij",
        my="mijn",
        we="we wij ons onze",
        denies_rest="geen zonder",
        denies_clause="niet nooit",
    ),
    people=listed("zus broer moeder vader zoon dochter vrouw man vriend vriendin baas"),
    homographs=listed("was had over of pas die dan er al je me mag na"),
)

POLISH = Language(
    "pl",
    None,
    roles(
        function="w we na z ze do od o u po dla się jest jestem są mam ma jako jego jej bardzo",
        joint="i ale że bo ponieważ",
        condition="gdyby jeśli",
        me="ja mnie",
        my="mój moja moje",
        denies_rest="nie nigdy bez",
    ),
    people=listed("siostra brat mama matka tata ojciec syn córka żona mąż szef"),
    homographs=listed("to ten by a on my mi go ta"),
    letters="ąęłżśćń",
)

# Danish and Norwegian are near enough to share it.
SWEDISH = Language(
    "sv",
    "swedish",
    roles(
        function="i på en ett et är er har av af till til med för som han hon hun sin det den",
        joint="och og men att",
        me="jag jeg mig",
        my="min mitt mina",
        denies_rest="utan uden uten ingen inga",
        denies_clause="inte ikke aldrig aldri",
    ),
    people=listed("syster søster bror mamma pappa mor far dotter datter fru"),
    homographs=listed("var de du under"),
    letters="åø",
)

INDONESIAN = Language(
    "id",
    "indonesian",
    roles(
        function="di ke dari yang adalah seorang sebagai untuk dengan itu ini dia sudah punya",
        joint="dan tetapi tapi karena",
        condition="kalau jika",
        me="saya aku",
        denies_rest="tidak bukan tak belum tanpa",
    ),
    people=listed("kakak adik ibu ayah istri suami anak teman"),
)

VIETNAMESE = Language(
    "vi",
    None,
    roles(
        function="là ở của có một các những tại với cho đã đang sẽ rất",
        joint="và nhưng vì",
        condition="nếu",
        me="tôi",
        denies_rest="không chưa chẳng",
    ),
    letters="đơưạảấếệịọốộ",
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
    people=listed("annem babam kardeşim ablam abim oğlum kızım eşim arkadaşım"),
    letters="ığş",
    verb_last=True,
    negative_form=regex.compile(
        r"^(?:değil|yok(?:$|t))|(?<=\w)m[ıiuü]yor|(?<=\w\w)m[ae](?:z|d[ıi]|m[ıi]ş|y[ae]c[ae]|m$)"
    ),
)
