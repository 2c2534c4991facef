"""The recall and the time of memhouse's vector sketches, beside pgvector's binary quantisation.

python -m benchmarks.sketches LOCOMO_JSON. Each way makes a shortlist in one scope, which PostgreSQL
then ranks by the full vectors. The small scope has LoCoMo's sentences, and each vector of the large
one is the mean of three of theirs. The queries are its questions. The embedder is local.
"""

import asyncio
import random
import re
import sys
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from uuid import UUID

import asyncpg
import numpy as np
from pgvector.asyncpg import register_vector

from benchmarks import locomo
from benchmarks.stack import Stopwatch
from memhouse_deploy.embedded.postgres import Postgres
from memhouse_models import local_embedder
from memhouse_models.vector_space import PROBES, VectorSpace, unit
from memhouse_projection.binary_quantization import rotate, sketch_of
from memhouse_projection.filters import FilterArguments
from memhouse_projection.items import EntryType
from memhouse_projection.search.candidate_mix import CandidateMix
from memhouse_projection.search.quantized_index import (
    ROW,
    NewSketches,
    ScopeSketches,
    nearest_by_sketch,
)

SENTENCES = 5000
LARGE = 100_000
QUERIES = 100
SHORTLIST = 90  # that of a search for ten results
SCOPE = UUID(int=1)  # which is also every vector's audience

CREATE_TABLE = """
    DROP TABLE IF EXISTS vectors;
    CREATE UNLOGGED TABLE vectors (
        scope_id uuid, item_id uuid PRIMARY KEY, embedding halfvec STORAGE MAIN,
        bits bit({width}) GENERATED ALWAYS AS (binary_quantize(embedding)) STORED);
    CREATE INDEX ON vectors (scope_id) INCLUDE (item_id, bits)
"""
# pgvector's shortlist is then a scan of that index alone.
PLANNER_SETTINGS = {"jit": "off", "enable_seqscan": "off", "max_parallel_workers_per_gather": "0"}
RANK = """
    SELECT item_id FROM ({}) shortlist (id),
        LATERAL (SELECT item_id, embedding FROM vectors WHERE item_id = id OFFSET 0) item
    ORDER BY embedding <#> $1::halfvec LIMIT 10
"""
RANK_GIVEN = RANK.format("SELECT unnest($2::uuid[])")
RANK_BY_BITS = RANK.format("""
    SELECT item_id FROM vectors WHERE scope_id = $2
    ORDER BY bits <~> (SELECT binary_quantize($1::halfvec)) LIMIT $3
""")


def sketches_of(ids, vectors, space):
    rows = np.zeros(len(ids), ROW)
    rows["sketch"] = [sketch_of(rotate(vector, space)) for vector in vectors]
    rows["id"] = [each.bytes for each in ids]
    rows["type"], rows["audience"] = EntryType.MESSAGE, SCOPE.bytes
    return ScopeSketches(space).extended(NewSketches(SCOPE, len(ids), rows.tobytes(), b""))


async def by_sketch(database, sketches, query):
    rotated, filters = rotate(query, sketches.space), FilterArguments(audiences=[SCOPE])
    shortlist = nearest_by_sketch([sketches], rotated, filters, SHORTLIST, CandidateMix())
    return await database.fetch(RANK_GIVEN, query, shortlist)


async def by_bits(database, shortlist, query):
    return await database.fetch(RANK_BY_BITS, query, SCOPE, shortlist)


async def compare(database, vectors, queries, space):
    ids = [UUID(int=number) for number in range(len(vectors))]
    await database.execute(CREATE_TABLE.format(width=space.width))
    await database.copy_records_to_table(
        "vectors",
        columns=("scope_id", "item_id", "embedding"),
        records=((SCOPE, *each) for each in zip(ids, vectors, strict=True)),
    )
    await database.execute("VACUUM ANALYZE vectors")
    ways = {
        f"sketches, {SHORTLIST}": partial(by_sketch, database, sketches_of(ids, vectors, space)),
        **{f"pgvector, {n}": partial(by_bits, database, n) for n in (SHORTLIST, 5 * SHORTLIST)},
    }
    nearest = [{ids[at] for at in np.argsort(-(vectors @ query))[:10]} for query in queries]
    for name, way in ways.items():
        watch, recalls = Stopwatch(), []
        for query, exact in zip(queries, nearest, strict=True):
            found = await watch.time(way(query))
            recalls.append(len(exact.intersection(row[0] for row in found)) / 10)
        print(f"{len(ids):,} vectors, {name} shortlisted: recall@10 {mean(recalls):.3f}, {watch}")


async def embedded(conversations):
    """The unit vectors of some sentences, of some questions, and of the probes."""
    texts = (said.text for each in conversations for said in each.turns)
    sentences = sorted({s for text in texts for s in re.split(r"(?<=[.!?]) ", text) if len(s) > 30})
    questions = [question.text for each in conversations for question in each.questions]
    chosen = (
        random.Random(1).sample(sentences, min(SENTENCES, len(sentences))),
        random.Random(1).sample(questions, QUERIES),
        PROBES,
    )
    embedder = local_embedder.LocalEmbedder(await local_embedder.download())
    return [np.array([unit(vector) for vector in embedder.embed(each)]) for each in chosen]


async def main(path):
    small, queries, probes = await embedded(locomo.read(path))
    space = VectorSpace.of("local", probes, english_only=True)
    triples = np.random.default_rng(1).integers(len(small), size=(LARGE, 3))
    large = np.array([unit(small[triple].sum(axis=0)) for triple in triples])
    async with AsyncExitStack() as exits:
        folder = Path(exits.enter_context(TemporaryDirectory()))
        postgres = Postgres(folder / "postgres", "for-benchmarks")
        server = await postgres.server()
        exits.push_async_callback(server.stop)
        await server.start()
        database = await asyncpg.connect(postgres.url("postgres"), server_settings=PLANNER_SETTINGS)
        exits.push_async_callback(database.close)
        await database.execute("CREATE EXTENSION vector")
        await register_vector(database)
        for vectors in (small, large):
            await compare(database, vectors, queries, space)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
