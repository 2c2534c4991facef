"""Evidence recall@10 and search time on LoCoMo: python -m benchmarks.recall LOCOMO_JSON"""

import asyncio
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks import locomo
from benchmarks.stack import Stopwatch, load, throwaway_stack
from memhouse.projection.v1.projection_pb2 import SearchRequest, SearchResponse
from tests.support.client import turn

UNRELATED = Path(__file__).with_name("unrelated.txt").read_text().splitlines()


def turns_of(conversation, number):
    """A name may recur in another conversation, as another person."""
    return [
        turn(
            said.text,
            f"{said.speaker.lower()}{number}",
            peer_name=said.speaker,
            scope_path=f"/c{number}",
            session_id=said.session,
            group=True,
            occurred_at=said.at.isoformat(),
        )
        for said in conversation.turns
    ]


async def main(path):
    conversations = locomo.read(path)
    recalls, by_rest, by_grpc, silent = defaultdict(list), Stopwatch(), Stopwatch(), []
    async with throwaway_stack() as stack:
        client = await stack.account("locomo")
        ids = await load(client, [t for n, c in enumerate(conversations) for t in turns_of(c, n)])
        labels = dict(zip(ids, (t.id for c in conversations for t in c.turns), strict=True))
        for number, conversation in enumerate(conversations):
            reader = f"{conversation.first_speaker.lower()}{number}", f"/c{number}"
            for question in conversation.questions:
                found = await by_rest.time(client.search(question.text, *reader))
                sources = dict.fromkeys(s for each in found for s in each["source_message_ids"])
                first_ten = {labels[source] for source in list(sources)[:10]}
                recall = len(question.evidence & first_ten) / len(question.evidence)
                for group in ("all", question.category, f"conversation {number}"):
                    recalls[group].append(recall)
            for question in conversation.questions:
                asked = SearchRequest(query=question.text, peer_key=reader[0], scope_path=reader[1])
                await by_grpc.time(stack.channels.call(asked, SearchResponse, client.key))
            silent += [not await client.search(query, *reader) for query in UNRELATED]
    for group, each in sorted(recalls.items()):
        print(f"Evidence recall@10, {group}: {mean(each):.3f} of {len(each)} questions")
    print(f"Search by REST: {by_rest}\nSearch by gRPC: {by_grpc}")
    print(f"Unrelated queries that return nothing: {sum(silent)} of {len(silent)}")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
