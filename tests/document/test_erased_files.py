"""A connector does not bring an erased document back."""

from tests.support.connectors import connect, keys, sync, synced
from tests.support.traces import traces_of

MARKER = "Quillfeather"


async def test_an_erased_file_stays_out_even_when_it_changes(site, source, allowed):
    await site.start(**allowed)
    account = await site.account()
    source.write(f"{MARKER}.txt", f"About {MARKER}")
    source.write("other.txt", "Other")
    await connect(account, source)
    await synced(account)
    [erased] = [each for each in await account.documents() if MARKER in each["key"]]

    await account.admin.erase(document_id=erased["id"])

    for text in (f"About {MARKER}", f"More about {MARKER}"):
        source.write(f"{MARKER}.txt", text)
        await sync(account)
        await site.settle()
        assert (await keys(account), await traces_of(site, MARKER)) == (["other.txt"], set())
