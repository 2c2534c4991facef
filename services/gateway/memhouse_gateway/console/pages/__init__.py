"""The console's pages. Each module has their views, which fetch data, and their form actions."""

from memhouse_gateway.console.pages import (
    about_me,
    connectors,
    documents,
    erasure,
    knowledge,
    operations,
    people_and_keys,
    review,
    rules,
    search,
)

PAGES = [
    page
    for module in (
        *(search, knowledge, review, rules, documents),
        *(connectors, operations, people_and_keys, erasure, about_me),
    )
    for page in module.PAGES
]
