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


def test_only_an_account_with_less_than_its_share_of_recent_work_is_not_held_back(monkeypatch):
    now = 0
    monkeypatch.setattr(load_gauge, "time", SimpleNamespace(monotonic=lambda: now))
    load = load_gauge.LoadGauge()

    with load.track(2**20, "busy"):
        assert [load.holds_back(each) for each in ("busy", "quiet", None)] == [True, False, True]
        load.recent.add("quiet", 100)
        assert not load.holds_back("quiet")
        now = 8
        load.recent.add("quiet")
        assert [load.holds_back(each) for each in ("busy", "quiet")] == [False, True]
