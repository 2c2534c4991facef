"""Word classes that tell a lasting claim from small talk."""

from memhouse_extraction.local.inflection import nouns, verbs
from memhouse_extraction.validation.words import listed

SINGULAR = listed("i me my myself")
PLURAL = listed("we us our ourselves")

PEOPLE = nouns(
    """wife husband partner spouse girlfriend boyfriend fiance fiancee fiancé fiancée mother father
    mom mum dad parent son daughter kid child children baby sister brother sibling cousin aunt
    uncle niece nephew grandma grandpa grandmother grandfather grandparent family fam friend buddy
    neighbor neighbour roommate flatmate boss manager colleague coworker mentor landlord twin
    stepson gf bf stepdaughter grandson granddaughter toddler hubby nan"""
)
ROLES = listed(
    """designer engineer developer analyst accountant architect lead ceo cto cfo pm founder intern
    hire director contractor assistant recruiter admin owner candidate tenant patient"""
)
TRADES = listed(
    """nurse teacher doctor physician dentist vet pharmacist paramedic midwife therapist lawyer
    attorney paralegal accountant engineer developer dev programmer designer analyst architect
    scientist researcher professor lecturer consultant realtor electrician plumber carpenter welder
    mechanic trucker farmer chef barista bartender pilot firefighter librarian musician artist
    photographer writer journalist translator plasterer pipefitter roofer joiner bricklayer
    machinist barber hairdresser cop driver cook baker tutor surgeon physio councillor fisherman"""
)
# What else people call themselves, with no "I am": "new dad, no sleep", "as a diabetic".
IDENTITIES = listed(
    """student grad undergrad freshman freelancer founder owner homeowner renter veteran retiree
    widow widower mom mum dad parent mother father expat immigrant beginner newbie runner cyclist
    climber swimmer gamer birdwatcher beekeeper gardener vegan vegetarian diabetic coeliac celiac
    asthmatic introvert muslim christian woman guy hunter smoker sufferer survivor carer"""
)
PETS = nouns("dog cat puppy pup kitten pet horse rabbit parrot hamster turtle tortoise")
HOUSEHOLD = (
    PETS
    | PEOPLE - nouns("boss manager colleague coworker partner")
    | nouns(
        """house home flat apartment condo garden car wedding anniversary honeymoon neighborhood
    neighbourhood city area school community town trip holiday vacation kitchen"""
    )
)
WORK = ROLES | nouns(
    """team company office customer client product project release deploy deployment build branch
    repo repository server service database api app cluster pipeline standup stand-up retro
    meeting sprint deadline launch roadmap budget invoice billing contract vendor supplier policy
    ticket bug test staging production prod backup log dashboard backend frontend migration
    subscription refund return order payment price pricing warehouse shipment employee staff
    password key token code review request endpoint version demo audit report expense on-call
    stack wiki doc documentation website platform system queue cache user account shift quarter
    fee tier headquarters ci sla rota rotation wifi wi-fi manager boss codebase config table
    schema key printer desk shipping trial editor fiscal pr merge"""
)
SURROUNDINGS = listed("project repo repository codebase team company workspace")
WORK_VERBS = verbs(
    """use deploy ship release host store bill charge migrate require merge sell sold invoice hire
    switch deprecate standardise standardize upgrade maintain drop run support test track"""
)
MILESTONES = listed(
    """married divorced retired graduated resigned quit lost adopted joined bought sold started
    used switched left moved born fired promoted hired became studied won opened met visited went
    broke laid"""
)
DECREES = listed("fired laid promoted rescheduled")  # "they fired me" needs no antecedent
LIKING = verbs("prefer like love enjoy hate dislike adore favour favor")
VAGUE_NOUNS = nouns(
    """thing stuff something anything everything nothing someone anyone everyone somebody
    everybody lot ton bit bunch kind sort type way time moment day week month year while life
    lives world people folk person other one place part side point end start step rest couple few
    plenty idea thought feeling sense mind heart soul spirit vibe energy power strength courage
    hope joy happiness love peace fun blast pleasure smile passion purpose meaning motivation
    drive inspiration encouragement support help advice word kindness positivity compassion
    gratitude difference impact change progress growth success effort work hustle determination
    dedication journey ride path road track adventure experience memory dream goal plan future
    chance opportunity possibility challenge obstacle struggle setback hurdle up down problem
    issue trouble situation reminder lesson perspective importance value beauty connection bond
    comfort balance focus confidence faith patience appreciation fulfillment reward result
    question answer reason detail example option solution look try shot go break news update pic
    picture photo image chat talk conversation message reply response feedback input thanks best
    worst back eye hand finger matter fact deal favor favour luck clue doubt care need minute
    second sec hour morning afternoon evening night today tomorrow yesterday tonight push boost
    strategy mix means source positive take stand spot stir splash hit go-getter rock roller
    coaster top level light shine shape touch load course destiny story voice unity zen worry
    fear stress pressure risk choice decision move action cause resilience grit surge ambition
    lead unknown incident blast bummer lifesaver gain muse craziness significance respect
    response weekend error mistake typo bad apology pride attitude outlook atmosphere self
    emotion space charm compliment assistance resource mess"""
)
MOODS = listed(
    """glad happy sad sorry sure excited thrilled stoked pumped psyched proud grateful thankful
    blessed lucky fine good great ok okay alright well tired exhausted sleepy hungry bored busy
    swamped ready done back late early away free available curious confused lost stuck nervous
    scared worried amazed impressed inspired motivated determined hopeful optimistic confident
    eager keen overwhelmed stressed surprised shocked touched moved honored honoured humbled
    relieved upset angry annoyed frustrated disappointed aware able unable right wrong certain
    amazing awesome cool nice wonderful fantastic incredible beautiful lovely gorgeous cute
    adorable special important tough hard rough easy fun crazy wild hectic interesting exciting
    inspiring rewarding fulfilling powerful perfect better best worse bad terrible awful weird
    true real positive strong huge big little small new more much many other different own whole
    worth sweet helpful supportive meaningful unforgettable crucial essential key vital upbeat
    creative comfortable individual imperfect encouraging tricky scary mesmerized comforted
    freaked successful nervous content free unique amazed honest ecstatic psyched down strong
    home online alone offline afk around down up off out slow broken close alive stunning fuming
    terrified dying starving"""
)
REPORTING = verbs(
    "say said write wrote tell told claim think thought guess hope suppose bet hear heard recall"
)
# Their complement is an opinion, a wish or somebody's words, not a fact.
UNASSERTING = verbs(
    """think thought guess suppose bet hope wish wonder imagine doubt reckon assume figure mean
    meant say said tell told ask mention claim hear heard agree disagree thank appreciate
    apologize apologise promise swear admit understand understood realize realise remember forget
    forgot recall remind seem sound appear wait kid joke pretend dream dreamt feel felt see saw
    seen convinced"""
)
# With no object worth the name, these say nothing.
LIGHT_VERBS = UNASSERTING | verbs(
    """be am is are was were been 'm m 's s 're 've ve have has had do did done get got gotten
    make made go went gone gon come came take took taken give gave given put keep kept let try
    want wan need like love enjoy prefer hate know knew known find found look help start begin
    began stay bring brought show share use work happen turn push believe care learn continue
    plan decide change grow grew become became face handle deal manage create inspire motivate
    support spend spent live move reach achieve focus check stop finish leave left miss lose lost
    hang hold set connect express explore experience cherish value treasure matter relax talk
    chat meet met overcome improve embrace accept spread provide add pay lead stand fight follow
    pursue chase rock struggle tackle keep plug strive hit turn offer rely picture capture ask
    asked ride bond guide power need believe step stick encourage call send sent open close run
    fix choose chose end mess catch teach taught build grab head"""
)
