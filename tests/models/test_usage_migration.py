"""The calls that release 0.1.0 recorded one by one are all in the daily sums."""

from uuid import uuid4

import asyncpg

from memhouse_store import schema

COLUMNS = """account_id, at, role, provider, model, prompt_version, run_id, repair, error_class,
             input_tokens, output_tokens, duration_ms"""
FILL = f"""
    INSERT INTO admin.accounts (account_id, name) VALUES ('{uuid4()}', 'a'), ('{uuid4()}', 'b');
    INSERT INTO ledger.usage (id, {COLUMNS})
    SELECT gen_random_uuid(), account_id, now() - n % 2 * interval '1 day', 'verifier', 'openai',
           name, (ARRAY['v', ''])[n % 3], gen_random_uuid(), n = 4, (ARRAY['refused'])[n],
           n, 2 * n, 3 * n
    FROM admin.accounts, generate_series(1, 12) n
"""
KIND = "role, provider, model, prompt_version, repair, error_class"
ORDER = "ORDER BY 1, 2, 3, 4, 5, 6, 7, 8"
FAILED = "SELECT account_id, at, run_id, role, error_class FROM {} ORDER BY 1"
SUMS = f"""
    SELECT account_id, (at AT TIME ZONE 'UTC')::date, {KIND}, count(*), sum(input_tokens),
           sum(output_tokens), max(at) FROM ledger.usage GROUP BY 1, 2, {KIND} {ORDER}
"""


async def test_every_accounts_calls_are_kept(servers):
    name = f"usage_{uuid4().hex}"
    await servers.execute(f"CREATE DATABASE {name}")
    await schema.migrate(servers.url(name), "0028")
    connection = await asyncpg.connect(servers.url(name), statement_cache_size=0)
    try:
        await connection.execute(FILL)
        sums = await connection.fetch(SUMS)
        failed = await connection.fetch(FAILED.format("ledger.usage WHERE error_class IS NOT NULL"))

        await schema.migrate(servers.url(name))

        assert (len(sums), len(failed)) == (16, 2)
        assert await connection.fetch(f"TABLE ledger.daily_usage {ORDER}") == sums
        assert await connection.fetch(FAILED.format("ledger.failed_calls")) == failed
    finally:
        await connection.close()
        await servers.execute(f"DROP DATABASE {name} WITH (FORCE)")
