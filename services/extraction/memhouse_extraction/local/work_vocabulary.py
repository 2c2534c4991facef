"""The words that count as evidence of work. Adding one shares more; a missing one shares less."""

from memhouse_extraction.local.inflection import listed, nouns, verbs

TOOLS = listed(
    """postgres postgresql mysql sqlite redis kafka mongodb elasticsearch snowflake kubernetes
    docker terraform helm aws gcp azure linux git github gitlab jenkins jira confluence slack notion
    figma salesforce hubspot zendesk datadog grafana sentry pagerduty python java kotlin typescript
    javascript rust golang react django node pytest graphql grpc sql vim neovim emacs vscode
    excel"""
)
# Enough to place a statement at work.
WORK_NOUNS = TOOLS | nouns(
    """team squad department company office customer client vendor supplier product project release
    deploy deployment rollout rollback build branch repo repository codebase code server service
    database api sdk cli ui cluster pipeline standup stand-up retro retrospective sprint deadline
    launch roadmap backlog milestone invoice invoicing billing payroll checkout onboarding policy
    ticket bug staging production prod backup log logging dashboard backend frontend migration
    refund pricing warehouse depot shipment shipping inventory endpoint demo audit on-call oncall
    wiki doc docs documentation runbook handbook playbook spec website platform infrastructure infra
    queue cache headquarters hq ci sla rota rotation roster config configuration schema printer pr
    merge commit monorepo module library framework gateway proxy webhook cron integration feature
    incident outage postmortem alert alerting monitoring metric analytics latency uptime auth
    authentication sso software firmware redesign prototype campaign newsletter marketing sale crm
    procurement compliance logistics engineering qa workflow workshop webinar conference kickoff
    handover triage escalation helpdesk catalogue catalog pallet forklift dock aisle shift
    curriculum timetable syllabus menu reception checklist spreadsheet template workspace staff
    employee expense purchase q1 q2 q3 q4 okr kpi timeout container compiler linter lockfile
    failover balancer scheduler parser router broker uuid json http dns ios android url"""
)
# At home in work talk, and in private life too: "the test", "the account".
EVERYDAY_NOUNS = nouns(
    """app system meeting budget contract subscription return order payment price test testing
    review request version report reporting stack user account fee tier wifi wi-fi table key token
    desk trial editor search data design security support finance operation ops legal research site
    page portal tool tooling script job process schedule calendar agenda note minute plan planning
    goal target work training stock delivery booking renewal deal lease email message call file
    storage network port region flag limit rate room floor bay lab store shop event content copy
    approval discount quote proposal brief case account access upgrade update rewrite fix error
    channel board class course lesson hiring partnership tab space format default filter folder
    browser number"""
)
# These need no noun to be work: "We deploy on Fridays".
SHIPPING_VERBS = verbs("deploy ship release merge refactor invoice")
# To be linked to one of these may be blame.
FAULTS = nouns("bug outage incident error rollback")
# Nouns that tell what somebody's job is.
JOB_TITLES = nouns(
    """owner maintainer reviewer approver contact lead manager engineer developer designer analyst
    architect admin administrator director head coordinator supervisor accountant scientist tester
    ceo cto cfo coo pm dri sre founder"""
)
TIMES = nouns(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december today tomorrow yesterday tonight morning
    afternoon evening night noon midnight day weekday weekend week fortnight month quarter year hour
    minute second time am pm utc end start christmas easter"""
)
# Modifiers that pass no judgement.
NEUTRAL = listed(
    """new next last this current main primary secondary internal external public mobile web tech
    technical senior staff principal daily nightly weekly monthly quarterly annual yearly first
    second third legacy open shared automated manual remote remotely front back responsible charge
    point one two three four usually now currently"""
)

# Whoever does one of these to a thing answers for it.
DUTY_VERBS = verbs(
    """own maintain lead led manage run ran handle head oversee oversaw coordinate administer
    approve review cover organise organize chair"""
)
TASK_VERBS = verbs(
    """work use write wrote written build built design deploy ship release migrate move port merge
    implement refactor rewrite rewrote upgrade update document test fix add create set draft prepare
    present publish schedule plan host launch support monitor track store keep kept send sent teach
    taught prefer decide agree choose chose chosen pick switch adopt replace deprecate standardise
    standardize require bill charge invoice sign do"""
)
# Of one person these could be blame, or news of their job. Of "we" they are a decision.
DECISION_VERBS = verbs(
    """drop stop start pause freeze froze cancel postpone delay remove retire hire sell sold offer
    serve order buy bought accept allow need have has hold held meet open close follow rotate renew
    target aim go cut make made want"""
)
# After "we" and one of these, a name is a product.
ADOPTING_VERBS = verbs(
    "use choose chose chosen adopt deploy host run migrate support store upgrade"
)
# What a thing does as a matter of routine.
ROUTINE_VERBS = verbs(
    "contain hold held open close deliver ship expire store keep kept serve lock stock require"
)
RULE_NOUNS = nouns("policy handbook procedure guideline rule leave allowance")
