"""Sums the usage ledger."""

from typing import Any

from sqlalchemy import text

from memhouse.admin.v1 import models_pb2 as pb
from memhouse_rpc.wire_values import enum_number
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

DEFAULT_DAYS = 30

BY_DAY = text("""
    SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD') AS day, role, provider, model,
           prompt_version, count(*) AS calls, count(*) FILTER (WHERE repair) AS repairs,
           count(error_class) AS failures, sum(input_tokens)::bigint AS input_tokens,
           sum(output_tokens)::bigint AS output_tokens
    FROM ledger.usage
    WHERE at >= date_trunc('day', now(), 'UTC') - make_interval(hours => 24 * (:days - 1))
    GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
""")
BUDGET = text("SELECT daily_tokens, tokens_today FROM admin.published_budget")


def with_enum_numbers(row: Row) -> dict[str, Any]:
    role, provider = enum_number(pb.ModelRole, row.role), enum_number(pb.Provider, row.provider)
    return row._asdict() | {"role": role, "provider": provider}


async def by_day(uow: UnitOfWork, days: int) -> pb.GetUsageResponse:
    rows = await uow.rows(BY_DAY, days=days or DEFAULT_DAYS)
    return pb.GetUsageResponse(
        usage=[pb.Usage(**with_enum_numbers(row)) for row in rows],
        **(await uow.one(BUDGET))._asdict(),
    )
