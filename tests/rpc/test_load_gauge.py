"""Background work yields to calls, except a quiet Account's."""

import asyncio
from itertools import count
from types import SimpleNamespace

import pytest

from memhouse_rpc import load_gauge


@pytest.mark.parametrize(
    ("request_bytes", "busy_share", "samples"), [(100, 1, 0), (2**16, 0, 1), (2**16, 1, 4)]
)
async def test_background_work_waits_only_under_a_busy_load_and_not_for_ever(
    monkeypatch, request_bytes, busy_share, samples
):
    slept = []

    async def sleep(seconds):
        slept.append(seconds)

    clock = SimpleNamespace(thread_time=lambda: sum(slept) * busy_share, monotonic=lambda: 0)
    monkeypatch.setattr(load_gauge, "time", clock)
    monkeypatch.setattr(load_gauge, "asyncio", SimpleNamespace(sleep=sleep))
    load = load_gauge.LoadGauge()

    with load.track(request_bytes, None):
        await load.give_way(4 * load_gauge.SAMPLE_SECONDS)
    await load.give_way(60)

    assert len(slept) == samples


async def test_background_work_resumes_as_soon_as_the_load_drops(monkeypatch):
    samples = count()
    clock = SimpleNamespace(thread_time=samples.__next__, monotonic=lambda: 0)
    monkeypatch.setattr(load_gauge, "time", clock)
    load = load_gauge.LoadGauge()
    with load.track(2**16, None):
        waiting = asyncio.create_task(load.give_way(1))
        await asyncio.sleep(0)

    await waiting

    assert next(samples) == 2


def test_an_account_is_quiet_beside_another_that_has_lately_had_more_work(monkeypatch):
    now = 0
    monkeypatch.setattr(load_gauge, "time", SimpleNamespace(monotonic=lambda: now))
    load = load_gauge.LoadGauge()

    load.recent.add("first", 100)
    assert [load.is_quiet(each) for each in ("first", "second")] == [False, True]

    now = 5
    load.recent.add("second", 10)
    assert [load.is_quiet(each) for each in ("first", "second")] == [True, False]


def test_calls_that_hang_hold_back_no_other_account(monkeypatch):
    now = 0
    monkeypatch.setattr(load_gauge, "time", SimpleNamespace(monotonic=lambda: now))
    load = load_gauge.LoadGauge()

    with load.track(2**20, "hanging"):
        now = 60
        with load.track(100, "quiet"):
            assert [load.holds_back(each) for each in ("quiet", None)] == [False, True]
