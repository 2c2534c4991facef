"""`export` and `import`, from a terminal."""

import json
from functools import partial

from tests.support.archives import records, unpacked
from tests.support.commands import memhouse


async def test_an_account_is_imported_and_exported_again(site, version_1, tmp_path):
    await site.start()
    addresses = {f"{name}_address": address for name, address in site.addresses.items()}
    run = partial(memhouse, operator_key=site.settings["operator_key"], **addresses)
    (file := tmp_path / "account.zip").write_bytes(version_1)

    checked = await run("import", str(file), "--validate-only")
    made = json.loads((await run("import", str(file), "--json", "--name", "bees", "--wait")).out)
    indexed = await site.count("projection.postings")
    refused = await run("export", str(file), admin_key=made["api_key"])
    assert (refused.code, file.read_bytes()) == (1, version_1)
    saved = await run("export", str(file), admin_key=made["admin_key"])

    assert checked.out.startswith("The archive is whole.")
    assert indexed
    assert saved.out.startswith("Exported Account bees (")
    assert records(unpacked(file.read_bytes()), "accounts")[0]["name"] == "bees"
    assert (file.stat().st_mode & 0o777, list(tmp_path.glob("*.partial"))) == (0o600, [])
    assert "No such file" in (await run("import", str(tmp_path / "missing.zip"))).err
