"""Converts a `JobFailure` to and from the protobuf message `Setback`.

A service that fails in one step of a run returns the message, and the worker that holds the run's
lease raises it.
"""

from memhouse.api.v1 import setback_pb2 as pb
from memhouse_workers.job_failures import GiveUp, JobFailure, LimitedRetry, Retry, Snooze


def to_message(failure: JobFailure) -> pb.Setback:
    match failure:
        case Retry(error_class, seconds):
            return pb.Setback(remedy=pb.REMEDY_RETRY, error_class=error_class, seconds=seconds)
        case Snooze(seconds, reason):
            return pb.Setback(remedy=pb.REMEDY_SNOOZE, error_class=reason or "", seconds=seconds)
        case LimitedRetry(error_class):
            return pb.Setback(remedy=pb.REMEDY_STRIKE, error_class=error_class)
    remedy = pb.REMEDY_TERMINAL if failure.ends_as == "terminal" else pb.REMEDY_REPAIRABLE
    return pb.Setback(remedy=remedy, error_class=failure.error_class)


def raise_if_set(message: pb.Setback) -> None:
    """Raise the failure that the message describes. An empty message means success."""
    if message.remedy == pb.REMEDY_RETRY:
        raise Retry(message.error_class, message.seconds)
    if message.remedy == pb.REMEDY_SNOOZE:
        raise Snooze(message.seconds, message.error_class or None)
    if message.remedy == pb.REMEDY_STRIKE:
        raise LimitedRetry(message.error_class, "repairable")
    if message.remedy == pb.REMEDY_TERMINAL:
        raise GiveUp(message.error_class, "terminal")
    if message.remedy:
        raise GiveUp(message.error_class)
