"""Reports an Account's model usage by day, with its budget."""

from typing import Any, NamedTuple

from memhouse.admin.v1 import models_pb2 as pb
from memhouse_rpc.wire_values import enum_number
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

DEFAULT_DAYS = 30


class UsageRow(NamedTuple):
    """One UTC day's totals for one role, model and prompt version."""

    day: str
    role: str
    provider: str
    model: str
    prompt_version: str | None
    calls: int
    repairs: int
    failures: int
    input_tokens: int
    output_tokens: int


class BudgetRow(NamedTuple):
    """The Account's daily token limit, if it has one, and what it has used today."""

    daily_tokens: int | None
    tokens_today: int


SELECT_DAILY_USAGE = Query(
    UsageRow,
    """
    SELECT to_char(day, 'YYYY-MM-DD') AS day, role, provider, model, prompt_version,
           sum(calls)::bigint AS calls, sum(calls * repair::integer)::bigint AS repairs,
           sum(calls * (error_class IS NOT NULL)::integer)::bigint AS failures,
           sum(input_tokens)::bigint AS input_tokens, sum(output_tokens)::bigint AS output_tokens
    FROM ledger.daily_usage WHERE day > (now() AT TIME ZONE 'UTC')::date - :days ::integer
    GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
    """,
)
SELECT_BUDGET = Query(BudgetRow, "SELECT daily_tokens, tokens_today FROM admin.published_budget")


def with_enum_numbers(columns: dict[str, Any]) -> dict[str, Any]:
    """Convert a row's `role` and `provider` to their protobuf enum values."""
    return columns | {
        "role": enum_number(pb.ModelRole, columns["role"]),
        "provider": enum_number(pb.Provider, columns["provider"]),
    }


async def daily_usage(uow: UnitOfWork, days: int) -> pb.GetUsageResponse:
    rows = await uow.rows(SELECT_DAILY_USAGE, days=days or DEFAULT_DAYS)
    return pb.GetUsageResponse(
        usage=[pb.Usage(**with_enum_numbers(row._asdict())) for row in rows],
        **(await uow.one(SELECT_BUDGET))._asdict(),
    )
