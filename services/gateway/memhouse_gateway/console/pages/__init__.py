"""Each page: the RPCs that fill it, and those that its forms make."""

from memhouse_gateway.console.pages import (
    access,
    connectors,
    documents,
    erasure,
    knowledge,
    operations,
    own_record,
    review,
    rules,
    search,
)

PAGES = [
    page
    for module in (
        *(search, knowledge, review, rules, documents),
        *(connectors, operations, access, erasure, own_record),
    )
    for page in module.PAGES
]
