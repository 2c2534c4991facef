"""English word classes. The rules about who does what are finer here than in other languages."""

import regex

from memhouse_extraction.validation.languages.english_senses import EQUIVALENTS
from memhouse_extraction.validation.languages.language import Language, listed, roles

AUXILIARIES = listed(
    "am is are was were be been being do does did have has had having will would shall should can "
    "could may might must"
)
QUESTION_WORDS = listed("what where when why how who which")
PEOPLE = listed(
    "sister brother mother father mom mum dad son daughter wife husband partner friend boss "
    "manager colleague coworker neighbour neighbor cousin aunt uncle grandma grandpa grandmother "
    "grandfather girlfriend boyfriend roommate flatmate niece nephew parents doctor landlord "
    "child client customer fiancé fiancée ex dog cat"
)
# What a statement says of somebody's outlook, in words that the speaker need not have used.
ATTITUDES = (
    "believe think feel find value view see consider appreciate admire acknowledge emphasize "
    "express agree support encourage recognize understand prefer cherish respect care"
)
# Leave one of these out, and what follows it is turned round.
REVERSING = "quit hate avoid unable fail refuse fear"
RARELY = listed("rarely seldom hardly barely")  # as written: their stems are other words
# A statement may put these for a negation, as in "dislikes" for "doesn't like".
NEGATIVE_SENSE = (
    f"{REVERSING} lack former formerly previously free against ban forbid prohibit frozen "
    "decline deny reject cancel impossible intolerant intolerance allergic abstain leave sell lose"
)
# A statement with one of these does not present a wish or a supposition as so.
TENTATIVE = (
    "if would might may could wish want hope consider wonder whether dream think plan like look "
    "seek interest need unless possibly probably likely perhaps potentially intend goal aspire "
    "believe assume contemplate when whenever trigger cause"
)

ENGLISH = Language(
    "en",
    "english",
    roles(
        function=" ".join(AUXILIARIES)
        + """ a an the this that these those it its itself he him his himself she her hers herself
        they them their theirs themselves there here of in on at to for from by with about as into
        onto over under up down out off through during before after between among around across
        towards toward near outside inside
        upon within via per than then too very also just really still even ever
        already always often usually sometimes currently recently now lately again quite rather
        actually definitely especially particularly such some any all both each every other another
        own more most much many lot lots what how why or oneself something anything everything
        someone anyone everyone etc including regarding due yet mostly mainly primarily
        originally approximately roughly frequently regularly typically strongly according""",
        light="""get gets got getting make makes made making take takes took taken taking go goes
        went gone going keep keeps kept hold holds held owns use uses used using find finds found
        feel feels felt feeling think thinks thought believe believes consider considers see sees
        view views value values like likes liked love loves enjoy enjoys enjoyed want wants
        express expresses expressed mention mentions mentioned share shares shared say says said
        emphasizes acknowledges describes appreciates give gives gave giving come comes came know
        knows try tries trying start starts started plan plans planning named called thing things
        way ways time times good great nice new big important importance well able people others
        experience experiences recent part kind sense help helps helping bring brings look looking
        doing done thanks thank prefer prefers based offer offers offered show shows showing
        indicating highlighting admires encourages understands recognizes receive receives
        received attended attends participated engages involved activity activities""",
        joint="and but so because although though while whereas since when where which who whose "
        "however instead despite except until plus",
        condition="if unless suppose supposing imagine pretend wish hypothetically",
        me="i me myself im ive",
        my="my",
        we="we us our ours ourselves",
        you="you your yours yourself yourselves ya u congrats congratulations",
        denies_rest="not no never neither nor none nothing nobody nowhere without cannot dont "
        "doesnt didnt cant wont isnt arent wasnt havent hasnt",
    ),
    idioms=regex.compile(
        r"not (?:only|just|to mention)|no (?:matter|doubt|wonder|worries|problem\W*$|see\b|talk\b)"
        r"|(?:can'?t|cannot|couldn't) (?:wait|believe|help|resist|get enough|agree more|stop"
        r"|live without|be (?:more|happier|prouder|better))|(?:never|won't) forget"
        r"|nothing (?:like|beats|better|but|quite like)|without (?:a )?doubt"
        r"|nothing (?:compares|makes me \w+er|i (?:love|like|enjoy) (?:more|better))"
        r"|never (?:been|felt) (?:so|more|happier|better)\b"
    ),
    people=PEOPLE,
    third_person=listed("he she"),
    homographs=listed(
        """adore ai ale ben bin bo c car con d dan den die e em en era ha hat ho hon hun j
        l la lo m ma mag med men met min mitt mon n na nada ne non o op os par pas s sans sen sin
        son soy ta till ton um van var w war y yang yo z"""
    ),
    lemmas={word: group.split()[0] for group in EQUIVALENTS.split(";") for word in group.split()},
)
