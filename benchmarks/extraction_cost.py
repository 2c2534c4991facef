"""Counts model calls and prompt bytes on a LoCoMo backlog.

python -m benchmarks.extraction_cost LOCOMO.json
"""

import argparse
import asyncio
import json
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from memhouse_models.transport import compact
from tests.support.commands import up
from tests.support.model import ScriptedModel

BATCH = 500


def turns_of(sample):
    conversation = sample["conversation"]
    for session, said in conversation.items():
        if isinstance(said, list):
            written = conversation[f"{session}_date_time"]
            at = datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for turn in said:
                yield {
                    "scope_path": f"/{sample['sample_id']}",
                    "session_id": session,
                    "group": True,
                    "peer_key": turn["speaker"].lower(),
                    "peer_name": turn["speaker"],
                    "content": turn["text"],
                    "occurred_at": at.isoformat(),
                }


async def requests_for(turns, *, batching):
    with TemporaryDirectory() as folder:
        async with (
            ScriptedModel() as model,
            up(Path(folder), **model.settings, experimental_extraction_batching=batching) as (
                _,
                api,
            ),
        ):
            ids = []
            for at in range(0, len(turns), BATCH):
                ids += await api.batch(turns[at : at + BATCH])
            for message_id, turn in zip(ids, turns, strict=True):
                status = await api.status(message_id, turn["peer_key"], wait=300)
                assert status["status"] == "completed"
            return model.chats


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    samples = json.loads(parser.parse_args().locomo.read_bytes())
    turns = [turn for sample in samples for turn in turns_of(sample)]
    print(f"For each of {len(turns)} messages:")
    for batching in (False, True):
        bodies = await requests_for(turns, batching=batching)
        prompts = "".join(message["content"] for body in bodies for message in body["messages"])
        print(
            f"  batching {'on' if batching else 'off'}: {len(bodies) / len(turns):.3f} calls, "
            f"{len(prompts.encode()) / len(turns):.0f} prompt bytes, "
            f"{len(compact(bodies).encode()) / len(turns):.0f} request bytes"
        )


if __name__ == "__main__":
    asyncio.run(main())
