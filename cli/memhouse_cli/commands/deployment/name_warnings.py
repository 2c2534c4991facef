"""`doctor`'s warnings about stored paths, keys and names that are not in normal form.

They have stray spaces or invisible characters, which the API would now strip or refuse.
"""

from collections.abc import Iterator
from itertools import groupby

from memhouse.wire.json_codec import Json
from memhouse.wire.names import quote

MAX_SHOWN = 20  # of each kind

AS_SENT = "A call that sends this exact spelling still reaches it."
REGRANT = "Each holds for the path without the stray characters too. Check that this is meant, and"
# For each kind: its heading, the word before its holder, and what to do.
ADVICE = {
    "account": ("The Account's name", "", "Sign in with this exact spelling."),
    "connector": (
        "Connectors' scopes",
        "of",
        "To sync to the plain path, remove the connector and add it again.",
    ),
    "key_grant": ("Keys' grants", "of key", f"{REGRANT} respell it with `memhouse key update`."),
    "key_name": ("Keys' names", "of key", "Rename each with `memhouse key update`."),
    "member": (
        "Members of private scopes",
        "in",
        "Each admits only a Peer of this exact spelling. Correct it with `memhouse scope private`.",
    ),
    "peer_key": (
        "Peers' keys",
        "",
        f"Each is another Peer than the one without the stray characters. {AS_SENT} "
        "If it is a mistake, correct the program that sends it before you erase the Peer.",
    ),
    "peer_name": ("Peers' names", "of", "Rename each with `memhouse peer update`."),
    "person_grant": (
        "People's grants",
        "of",
        f"{REGRANT} respell it with `memhouse person update`.",
    ),
    "rule": (
        "Gate rules' scopes",
        "",
        "Each applies to this exact spelling alone. If it is meant for the plain path, set it "
        "there too.",
    ),
    "scope": (
        "Scopes",
        "",
        f"Each keeps its own data. {AS_SENT} It shares grants and privacy with the plain path, "
        "and if both are private a reader must be a member of both: see `memhouse scope list`.",
    ),
}


def name_warnings(report: Json) -> Iterator[str]:
    """`report` is the response of CheckNames. The names are quoted, and so safe to print."""
    for kind, group in groupby(report["odd_names"], lambda entry: entry["kind"]):
        heading, word, advice = ADVICE[kind]
        shown = [
            quote(entry["name"]) + (f" {word} {quote(entry['holder'])}" if entry["holder"] else "")
            for entry in group
        ]
        more = f" and {len(shown) - MAX_SHOWN:,} more" * (len(shown) > MAX_SHOWN)
        yield f"{heading}: {', '.join(shown[:MAX_SHOWN])}{more}. {advice}"
    if unlisted := report["odd_name_count"] - len(report["odd_names"]):
        yield f"Further odd names: {unlisted:,}."
    for heading, field in (("Session ids", "session_count"), ("Document keys", "document_count")):
        if report[field]:
            yield (
                f"{heading} with stray spaces or invisible characters, or not in NFC: "
                f"{report[field]:,}. A call that sends the exact spelling still reaches each."
            )
