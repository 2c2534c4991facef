"""Lists a webhook's deliveries, and makes them due again."""

from uuid import UUID

from memhouse.admin.v1 import webhooks_pb2 as pb
from memhouse.wire.enums import numbers
from memhouse_admin.webhooks.rows import Delivery
from memhouse_rpc.wire_values import Page, enum_number, enum_word, format_time, not_found
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

RETRY_BATCH_SIZE = 5000

SELECT_PAGE = Query(
    Delivery,
    """
    SELECT d.* FROM unnest(:statuses ::text[]) AS wanted (status), LATERAL (
        SELECT * FROM admin.webhook_deliveries
        WHERE webhook_id = :id AND status = wanted.status AND id < :before
        ORDER BY id DESC LIMIT :fetch) d
    ORDER BY id DESC LIMIT :fetch
    """,
)
_MAKE_DUE = """
    UPDATE admin.webhook_deliveries SET status = 'pending', failures = 0, next_attempt_at = now()
    WHERE {} RETURNING id
"""
RETRY_NAMED = Query(UUID, _MAKE_DUE.format("id = ANY (:ids) AND webhook_id = :id"))
RETRY_PAGE = Query(
    UUID,
    _MAKE_DUE.format("""id = ANY (ARRAY(
        SELECT id FROM admin.webhook_deliveries
        WHERE webhook_id = :id AND status = :status AND id > :after ORDER BY id LIMIT :size))"""),
)


def delivery_message(row: Delivery) -> pb.WebhookDelivery:
    return pb.WebhookDelivery(
        id=str(row.id),
        event_type=row.event_type,
        payload=row.payload,
        status=enum_number(pb.DeliveryStatus, row.status),
        attempt_count=row.attempt_count,
        last_error_class=row.last_error_class,
        last_status_code=row.last_status_code,
        created_at=row.created_at.isoformat(),
        last_attempt_at=format_time(row.last_attempt_at),
        next_attempt_at=format_time(row.next_attempt_at),
    )


async def list_deliveries(
    uow: UnitOfWork, webhook_id: UUID, request: pb.ListWebhookDeliveriesRequest
) -> pb.ListWebhookDeliveriesResponse:
    page = Page(request.page_size, request.page_token, descending=True)
    status = enum_word(pb.DeliveryStatus, request.status)
    rows = await uow.rows(
        SELECT_PAGE,
        id=webhook_id,
        statuses=[status] if status else list(numbers(pb.DeliveryStatus.DESCRIPTOR)),
        before=page.after,
        fetch=page.fetch,
    )
    return pb.ListWebhookDeliveriesResponse(
        deliveries=map(delivery_message, rows[: page.size]), next_page_token=page.next_token(rows)
    )


async def retry_named(uow: UnitOfWork, webhook_id: UUID, delivery_ids: set[UUID]) -> int:
    if len(await uow.rows(RETRY_NAMED, id=webhook_id, ids=list(delivery_ids))) < len(delivery_ids):
        raise not_found("delivery")
    return len(delivery_ids)


async def retry_page(uow: UnitOfWork, webhook_id: UUID, status: str, after: UUID) -> list[UUID]:
    """Make the next page of those with this status due, and return their ids."""
    return await uow.rows(
        RETRY_PAGE, id=webhook_id, status=status, after=after, size=RETRY_BATCH_SIZE
    )
