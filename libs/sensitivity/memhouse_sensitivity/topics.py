"""English keyword patterns for secrets and private matters. No match does not prove a text safe."""

import re

SECRETS = r"""
    pass(?:word|code|phrase|wd)s? | pin(?:\ (?:code|number))?(?=\ (?:is|was|for|to)\b) | (?-i:PIN)
  | (?:api|access|secret|private|ssh|signing|encryption|licen[cs]e|aws|recovery|deploy)[\ _-]?keys?
  | (?:api|access|auth|bearer|refresh|session|github|slack|bot)[\ _-]?tokens?
  | (?:key|token|secret|combination|login)\ (?:is|was) | credentials? | (?:seed|recovery)\ phrase
  | (?:door|alarm|gate|safe|security|access|backup|recovery|sort|entry|2fa|verification)\ codes?
  | (?:card|account|routing|passport|licen[cs]e|insurance|identity|id|tax|nhs|social\ security)
    \ (?:number|no|id)s?
  | (?:passport|card|visa|mastercard|amex|licen[cs]e|id)\ (?:is|ends)\ [\w\ ]{0,8}\d+
  | (?:pwd?|pass|creds)(?:\ (?:is|are|was)|:)\ [a-z]\S*[\d!$^*]\w*
  | ssn | iban | cvv | cvc | maiden\ name | national\ id
"""
# Phrases that mention secrets without disclosing one.
ABOUT_SECRETS = r"""
    password\ (?:policy|manager|resets?|rotation) | (?:primary|foreign|partition|sort|cache)\ key
  | (?:passwords|keys|tokens|credentials)
    \ (?:expire|(?:are|must\ be)\ (?:rotated|stored|kept|hashed|managed))
"""
SECRET_SHAPES = r"""
    \b(?:\d[\ -]?){13,19}\b | \b\d{3}-\d\d-\d{4}\b | \b[A-Z]{2}\d\d(?:\ ?[A-Z\d]{4}){3}
  | \b(?:sk|pk|ghp|gho|glpat|xox[a-z])[-_][\w-]{8} | \bAKIA\w{12} | ://[^\s/:]+:[^\s/]+@
  | \b(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{24,}\b
  | (?<!\S)(?=\S*[a-z])(?=\S*\d)[A-Za-z]\w+[!$^*]\w{3}
"""
HEALTH = r"""
    allerg\w+ | intoleran\w+ | pregnan\w+ | miscarr\w+ | abortion | ivf | (?:in)?fertil(?:e|ity)
  | expecting\ (?:a\ baby|a\ child|twins) | gave\ birth | (?:m|p)aternity | diagnosed | diagnosis
  | ill(?:ness)? | sick | diseases? | disorders? | syndrome | symptoms? | chronic | cancer
  | chemo\w* | tumou?rs? | diabet\w+ | asthma\w* | epilep\w+ | migraines? | co?eliac | crohn | hiv
  | covid | flu | \w{3,}(?:itis|ectomy|a?emia|algia|phobia|phobic) | \w*sclerosis | eczema
  | psoriasis | lupus | dementia | alzheimer\w* | parkinson\w* | stroke | insomnia | apno?ea
  | hypertension | cholesterol | adhd | ocd | ptsd | ibs | autis\w+ | dyslex\w+ | bipolar
  | schizo\w+ | depress\w+ | anxiety | panic\ attacks? | burn(?:ed|t)?\ ?out | suicid\w+ | self-harm
  | anorexi\w+ | bulimi\w+ | trauma\w* | therap(?:y|ist) | counsell?(?:ing|or) | psychiatr\w+
  | \w*(?:onco|cardio|neuro|dermato)logist | (?<!system\ )health(?!\ ?check) | medical
  | medic(?:ation|ine)s? | meds | pills? | \d+\ ?mg | prescri\w+ | insulin | inhaler | epipen
  | antidepressants? | antibiotics? | metformin | lithium | adderall | ritalin | prozac | xanax
  | ozempic | warfarin | \w+(?:traline|oxetine|statin|(?:la|mi|o)pril|azepam|opram) | zoloft
  | lexapro | (?-i:MS(?=\.)|AA) | surgery | dialysis | transplant | rehab | physio\w* | injur\w+
  | sprain\w* | fractur\w+ | pain
  | (?:broke|broken|hurt|twisted|bad)\ (?:\S+\ )?(?:arm|leg|ankle|wrist|knee|back|hip|foot|shoulder)
  | (?:in|to|from)\ (?:the\ )?hospital | hospitali[sz]ed | (?:'s|their|the)\ (?:doctor|dentist|gp)
  | (?:doctor|dentist)\S*\ appointment | blood
  | heart\ (?:attack|condition|problem|murmur|failure)s? | pacemaker | disab(?:ility|ilities)
  | is\ disabled | wheelchair | deaf | (?:colou?r-?)?blind | hearing\ aids? | weighs? | overweight
  | obes\w+ | sober | sobriety | addict\w* | alcoholi\w+ | smok(?:es?|ing|er) | gluten | lactose
  | menopaus\w+
"""
MONEY = r"""
    salar(?:y|ies) | wages? | income | earn(?:s|ed|ing)? | paycheck | pay\ (?:rise|raise|cut|is)
  | a\ raise | bonus | (?:is|gets?|got)\ paid | (?:makes?|made|making)\ (?:\w+\ )?[$€£]?\d[\d,.]*k?
  | (?<!tech\ )(?<!technical\ )debts? | loans? | mortgage | owes? | bankrupt\w* | overdra\w+ | rent
  | savings | credit\ score | net\ worth | pension | inherit(?:ed|ance) | welfare | food\ stamps
  | financial(?:ly)? | money\ (?:problem|trouble)s? | evict\w+ | afford | gambl\w+ | is\ broke
"""
BELIEFS = r"""
    religio\w+ | faith | church | mosque | synagogue | temple | pray\w* | god | bible | quran
  | torah | (?:a|is|devout)\ christian | christianity | catholic\w* | protestant | muslim | islam\w*
  | jew\w{0,3} | judaism | hindu\w* | buddhis\w+ | sikh | mormon | atheist | agnostic | bapti[sz]\w+
  | ramadan | kosher | halal | shabbat | sabbath | politic\w+ | vot(?:es?|ed|ing) | democrats?
  | republicans? | labour\ party | green\ party | tor(?:y|ies) | conservatives? | liberals?
  | socialist | communist | libertarian | (?:left|right)-wing | (?:trade|labou?r|the|a)\ union
  | (?:for|to)\ office | protests?
"""
IDENTITY = r"""
    gay | lesbian | bisexual | bi(?![-\w]) | queer | asexual | pansexual | sex\w* | lgbt\w* | trans
  | transgender | (?:'s|their|gender)\ transition | transitioning | non-?binary | gender
  | came\ out\ (?:as|to) | coming\ out | pride\ (?:parade|march|event|fest\w*) | ethnic\w*
  | immigra\w+ | refugee | asylum | undocumented | visa | green\ card | deport\w+ | born | birthday
  | years\ old | is\ (?:black|asian|latin[oax]|hispanic|indigenous|roma)(?=\.)
"""
HOME = r"""
    (?:home|'s|postal|mailing)\ address | (?:lives?|living)\ (?:at|on) | (?:post|zip)\ ?code
  | \d+\w?\ (?:(?!(?:on|in|the|their|to|a)\ )\w+\ ){1,3}
    (?:street|st|road|rd|avenue|ave|lane|drive|boulevard|way|close|court)
  | (?:phone|mobile|cell)(?:\ number|\ is\ [+(\d]+) | 's\ number
"""
FAMILY = r"""
    divorc\w+ | separated | custody | alimony | child\ support | affair | cheat(?:ed|ing)
  | estranged | br(?:oke|eak|eaking)[\ -]?up | split\ up | ex | dating | widow\w* | died | death
  | passed\ away | funeral | griev\w+ | grief | abus\w+ | assault\w* | violence | adoption
  | foster\ care | marriage
  | lost\ (?:\S+\ )?(?:mother|father|mom|mum|dad|wife|husband|son|daughter|baby|brother|sister)
  | (?:fight|fighting|argu\w+|fell\ out)\ with | speaking\ terms
"""
LEGAL = r"""
    arrest\w* | convict\w+ | criminal | felony | prison | jail | parole | probation | lawsuit
  | su(?:ed|ing) | (?:in|to)\ court | court\ (?:case|date|hearing|order)
  | (?:'s|their|hired\ a)\ (?:lawyer|attorney) | charged\ with | dui | restraining\ order | police
  | harass\w+ | legal\ (?:trouble|dispute|action)s?
"""
CAREER = r"""
    job[\ -](?:hunt|search|offer|interview|application)\w* | interview(?:ing|ed)?\ (?:at|with|for)
  | (?:looking|searching|hunting|appl\w+)\ (?:for|to)\ (?:\w+\ ){0,3}(?:job|role|position|work)s?
  | offer\ from | recruiter | resign\w* | quit(?:s|ting)? | fired | laid\ off | redundan(?:t|cy)
  | sacked | unemploy\w+ | (?:lost|losing|leav\w+)\ (?:\S+\ )?(?:job|company) | disciplinary
  | demot\w+ | performance\ (?:improvement|review) | (?:'s|their)\ notice
"""
# The next three are private in a conversation but ordinary in a document, so they are part of
# PRIVATE_MATTER and not of SENSITIVE_TOPIC.
RELATIVES = r"""
    wife | husband | spouse | (?:girl|boy)friend | fianc[eé]e? | married | wedding | bab(?:y|ies)
  | (?:grand|step)?(?:mother|father|son|daughter|sister|brother)s? | m[ou]m | dad | grand[mp]a
  | kids? | siblings? | aunt | uncle | cousins? | nieces? | nephews?
  | (?:'s|his|her|their)\ (?:partner|parents?|family|child(?:ren)?)
"""
CONDUCT = r"""
    (?:'s|his|her|their|poor)\ (?:performance|pay|rating) | underperform\w* | improvement\ plan
  | (?-i:PIP) | appraisal | below\ expectations | (?:written|verbal|final)\ warning | passed\ over
  | let\ go | layoffs? | severance | pays\ [$€£]?\d\w*
  | misconduct | (?:to|with|by)\ hr | complain\w* | grievances?
  | bull(?:y|ies|ied|ying) | incompetent | lazy | sloppy | rude | hates? | (?-i:CV) | résumé
"""
PERSONAL_DETAILS = r"""
    date\ of\ birth | dob | (?:'s|his|her|their)\ e-?mail | \w{3,}iosis | biopsy | drunk
  | hungover | (?:been|stopped|is)\ drinking | (?:sick|medical|parental)\ leave
"""

TOPICS = "|".join([HEALTH, MONEY, BELIEFS, IDENTITY, HOME, FAMILY, LEGAL, CAREER])
_START = r"\b(?=[\w'])"  # so that the alternatives are not tried again at the end of each word
SECRET = re.compile(rf"{_START}(?:{SECRETS})\b", re.VERBOSE | re.IGNORECASE)
HARMLESS = re.compile(rf"\b(?:{ABOUT_SECRETS})\b", re.VERBOSE | re.IGNORECASE)
SECRET_SHAPE = re.compile(SECRET_SHAPES, re.VERBOSE)
SENSITIVE_TOPIC = re.compile(rf"{_START}(?:{TOPICS})\b", re.VERBOSE | re.IGNORECASE)
PRIVATE_MATTER = re.compile(
    rf"{_START}(?:{TOPICS}|{RELATIVES}|{CONDUCT}|{PERSONAL_DETAILS})\b", re.VERBOSE | re.IGNORECASE
)


def has_secret(text: str) -> bool:
    return bool(SECRET.search(HARMLESS.sub("", text)) or SECRET_SHAPE.search(text))
