"""The calls that were recorded in wide rows are all there once those have been narrowed."""

from uuid import uuid4

import asyncpg

from memhouse_store import schema

COLUMNS = """account_id, at, role, provider, model, prompt_version, run_id, repair, error_class,
             input_tokens, output_tokens, duration_ms"""
FILL = f"""
    INSERT INTO admin.accounts (account_id, name) VALUES ('{uuid4()}', 'a'), ('{uuid4()}', 'b');
    INSERT INTO ledger.usage (id, {COLUMNS})
    SELECT gen_random_uuid(), account_id, now() - n * interval '1 day', 'verifier', 'openai', name,
           (ARRAY['v', ''])[n % 3], gen_random_uuid(), n = 4, (ARRAY['refused'])[n], n, 2 * n, 3 * n
    FROM admin.accounts, generate_series(1, 6) n
"""


async def test_every_accounts_calls_are_kept(servers):
    name, calls = f"usage_{uuid4().hex}", f"SELECT {COLUMNS} FROM ledger.usage ORDER BY 1, 2"
    await servers.execute(f"CREATE DATABASE {name}")
    await schema.migrate(servers.url(name), "0028")
    connection = await asyncpg.connect(servers.url(name), statement_cache_size=0)
    try:
        await connection.execute(FILL)
        before = await connection.fetch(calls)

        await schema.migrate(servers.url(name))

        assert (len(before), await connection.fetch(calls)) == (12, before)
    finally:
        await connection.close()
        await servers.execute(f"DROP DATABASE {name} WITH (FORCE)")
