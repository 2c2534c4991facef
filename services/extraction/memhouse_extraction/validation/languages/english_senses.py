"""English words that mean the same, and words that exclude each other. Semicolons end groups."""

# The first word of a group stands for the rest: irregular forms, and everyday equivalents.
EQUIVALENTS = """
go went gone gonna; get got gotten gotta; make made; take took taken; run ran; tell told; say said;
buy bought purchase purchased purchases; teach taught teacher teachers; think thought; feel felt;
find found; meet met; see saw seen; give gave given; write wrote written writer; eat ate eaten;
speak spoke spoken fluent; drink drank; drive drove driven; win won; lose lost loss; leave left;
keep kept; hold held; build built; bring brought; catch caught; sell sold; send sent; spend spent;
pay paid; sing sang sung singer; swim swam swimmer; fly flew flown; grow grew grown growth;
know knew known; choose chose chosen choice; break broke broken; come came; become became;
draw drew drawn; ride rode; sleep slept; wear wore worn; fight fought; lead led; hear heard;
mean meant; learn learnt; fall fell; throw threw; steal stole stolen; want wanna; try tried tries;
start begin began begun begins beginning; finish finished complete completed completes;
move moved moves moving relocate relocated relocating; fix fixed repair repaired;
child children kid kids kiddo kiddos baby; people person folks individuals; woman women; man men;
mother mom mum mama mommy mummy; father dad papa daddy; grandmother grandma granny nana;
grandfather grandpa granddad grandad; birthday bday; boyfriend bf; girlfriend gf;
talk talks discussion discussions conversation conversations; ask request requests requested;
retain retention; husband hubby; brother bro; sister sis; family fam;
dog dogs puppy puppies pup pups doggo doggy; cat cats kitten kittens kitty;
friend friends buddy buddies pal pals friendship; colleague colleagues coworker coworkers;
boss manager supervisor; doctor physician gp; lawyer attorney solicitor; phd doctorate;
developer dev programmer; university uni college; company firm employer; business biz;
photo photos picture pictures pic pics photograph photographs photography; movie movies film films;
favorite favourite fave fav faves; color colour colors colours; neighbor neighbour; center centre;
work job jobs employed; bike bicycle cycling cycles; car cars vehicle; shop shops store stores;
life lives live living lived reside resides resided; house home; apartment flat; tv television;
vacation holiday; trip trips travel travels traveled travelled traveling travelling;
answer answers response responses reply replies; short concise brief; big large huge; small tiny;
like likes liked love loves loved loving enjoy enjoys enjoyed enjoying fan adore adores;
hate hates hated dislike dislikes disliked detest detests loathe loathes;
fear fears afraid scared terrified frightened phobia; ill sick unwell; die died death;
quit quits quitting stop stops stopped stopping; marry married marriage wedding; born birth;
believe belief beliefs; proud pride; strong strength; allergy allergic allergies;
thank thanks thankful grateful gratitude appreciate appreciates appreciated appreciation;
help helps helped helping helpful support supports supported supporting supportive assist
assistance;
happy happiness joy joyful glad; important importance vital crucial essential;
hard tough difficult difficulty difficulties challenging challenge challenges struggle struggles;
inspire inspires inspired inspiring inspiration motivate motivates motivated motivating motivation;
excite excited exciting excitement thrilled stoked; goal goals aim aims;
peace peaceful calm calming relax relaxes relaxed relaxing relaxation unwind;
mg milligram milligrams; g gram grams; kg kilo kilos kilogram kilograms; lb lbs; ml millilitres;
km kilometer kilometers kilometre kilometres; cm centimeters centimetres; minute minutes min mins;
hour hours h hr hrs hourly; day days daily; week weeks weekly; month months monthly;
year years yr yrs yearly annual annually; postgres postgresql; kubernetes k8s; javascript js;
database db; repository repo; application app; asynchronous async; documentation docs;
monday mon; tuesday tue tues; thursday thu thur thurs; friday fri; christmas xmas;
usa america american; uk britain british; england english; ireland irish; scotland scottish;
france french; germany german; spain spanish; italy italian; portugal portuguese; poland polish;
netherlands dutch; sweden swedish; norway norwegian; denmark danish; greece greek; turkey turkish;
china chinese; japan japanese; korea korean; india indian; canada canadian; mexico mexican;
brazil brazilian; australia australian; russia russian; ukraine ukrainian; nigeria nigerian
"""

# One of a kind is never a rewording of another, wherever the sentence has it.
KINDS = """
mother father sister brother son daughter wife husband aunt uncle cousin niece nephew grandmother
grandfather girlfriend boyfriend; dog cat rabbit horse hamster parrot turtle snake;
red blue green yellow black white purple pink brown grey; vegetarian vegan pescatarian;
mg g kg lb ml; km mile cm inch; kb mb gb tb
"""

# These are common enough to meet by chance, so they clash only within a clause.
OPPOSITES = """
buy sell rent; win lose; pass fail; accept reject; increase decrease; hire fire; borrow lend;
marry divorce; long short; big small; early late; cheap expensive; hot cold; older younger;
minimum maximum; enable disable; allow forbid; public private; light dark; north south east west;
morning afternoon evening; minute hour day week month year; senior junior; primary secondary;
part full; staging production
"""
