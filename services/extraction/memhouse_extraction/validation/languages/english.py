"""English word classes. The rules about who does what are finer here than in other languages."""

import regex

from memhouse_extraction.validation.languages.language import Language, listed, roles

AUXILIARIES = listed(
    "am is are was were be been being do does did have has had having will would shall should can "
    "could may might must"
)
QUESTION_WORDS = listed("what where when why how who which")
PEOPLE = listed(
    "he she sister brother mother father mom mum dad son daughter wife husband partner friend "
    "boss manager colleague coworker neighbour neighbor cousin aunt uncle grandma grandpa "
    "grandmother grandfather girlfriend boyfriend roommate niece nephew parents doctor landlord"
)
# A statement may put these for a negation, as in "dislikes" for "doesn't like".
NEGATIVE_SENSE = (
    "dislike hate avoid lack refuse stop quit unable fail former formerly free against rarely "
    "hardly barely detest decline deny reject cancel impossible"
)
# A statement with one of these does not present a wish or a supposition as so.
TENTATIVE = (
    "if would might could wish want hope consider wonder whether dream think plan like look seek "
    "interest need unless"
)

# The first word of a group stands for the rest: irregular forms, and everyday equivalents.
_GROUPS = """
go went gone gonna; get got gotten gotta; make made; take took taken; run ran; buy bought;
teach taught; think thought; feel felt; find found; meet met; see saw seen; give gave given;
write wrote written; speak spoke spoken; eat ate eaten; drink drank; drive drove driven; win won;
lose lost; leave left; keep kept; hold held; build built; bring brought; catch caught; sell sold;
tell told; say said; send sent; spend spent; pay paid; sing sang sung; swim swam; fly flew flown;
grow grew grown growth; know knew known; choose chose chosen choice; break broke broken; come came;
become became; draw drew drawn; ride rode; sleep slept; wear wore worn; fight fought; lead led;
hear heard; mean meant; learn learnt; fall fell; throw threw; steal stole stolen; want wanna;
start begin began begun begins; child children kid kids kiddos; people person folks;
mother mom mum mama; father dad papa; grandmother grandma granny; grandfather grandpa;
family fam; dog dogs puppy puppies pup pups; cat cats kitten kitty; friend friends buddy pal pals;
photo photos picture pictures pic pics photograph; favorite favourite fave fav; business biz;
movie movies film films; work job jobs employed; bike bicycle; life lives live living lived reside resides;
like likes liked love loves loved enjoy enjoys enjoyed enjoying fan; color colour; believe belief beliefs;
thank thanks thankful grateful gratitude appreciate appreciates appreciated appreciation;
proud pride; strong strength; die died death; woman women; man men; marry married marriage;
allergy allergic allergies; apartment flat; vacation holiday; colleague colleagues coworker coworkers;
help helps helped helping helpful support supports supported supporting supportive assist assistance;
happy happiness joy joyful glad; hard tough difficult difficulty; important importance vital crucial;
inspire inspires inspired inspiring inspiration motivate motivates motivated motivating motivation;
excite excited exciting excitement thrilled stoked; goal goals aim aims; peace peaceful calm calming
"""

ENGLISH = Language(
    "en",
    "english",
    roles(
        function=" ".join(AUXILIARIES)
        + """ a an the this that these those it its itself he him his himself she her hers herself
        they them their theirs themselves there here of in on at to for from by with about as into
        onto over under up down out off through during before after between among around across
        towards toward upon within via per than then too very also just really still even ever
        already always often usually sometimes currently recently now lately again quite rather
        actually definitely especially particularly such some any all both each every other another
        own more most much many lot lots what how why or oneself something anything everything
        someone anyone everyone etc including like-minded regarding due yet""",
        light="""get gets got getting make makes made making take takes took taken taking go goes
        went gone going keep keeps kept hold holds held owns use uses used using find finds found
        feel feels felt feeling think thinks thought believe believes consider considers see sees
        view views value values like likes liked love loves enjoy enjoys enjoyed want wants
        express expresses expressed mention mentions mentioned share shares shared say says said
        emphasizes acknowledges describes appreciates give gives gave giving come comes came know
        knows try tries trying start starts started plan plans planning named called thing things
        way ways time times good great nice new big important importance well able people others
        experience experiences recent part kind sense help helps helping bring brings look looking
        doing done thanks thank""",
        joint="and but so because although though while whereas since when where which who whose "
        "however instead despite except until plus",
        condition="if unless suppose supposing imagine pretend wish hypothetically",
        me="i me myself im ive",
        my="my",
        we="we us our ours ourselves",
        you="you your yours yourself yourselves ya u",
        denies_rest="not no never neither nor none nothing nobody nowhere without cannot dont "
        "doesnt didnt cant wont isnt arent wasnt havent hasnt",
    ),
    idioms=regex.compile(
        r"not (?:only|just|to mention)|no (?:matter|doubt|wonder|worries|problem\W*$|see\b|talk\b)"
        r"|(?:can'?t|cannot|couldn't) (?:wait|believe|help|resist|get enough|agree more|stop"
        r"|live without|be (?:more|happier|prouder|better))|(?:never|won't) forget"
        r"|nothing (?:like|beats|better|but|quite like)|without (?:a )?doubt"
    ),
    lemmas={word: group.split()[0] for group in _GROUPS.split(";") for word in group.split()},
)
