"""What extracting a history would cost with the default settings, if no answer needs a repair."""

from collections import defaultdict, deque
from functools import partial

from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_extraction.llm.contract import FULL
from memhouse_extraction.window_reader import WINDOW_MESSAGES
from memhouse_models.transport import compact

BYTES_PER_TOKEN = 4
CALL_BYTES = len(FULL.instructions) + len(compact(FULL.schema)) + 70  # 70 names the anchor
TURN_BYTES = 90  # the JSON around a turn
ANSWER_TOKENS = 90  # with one fact


class CostEstimate:
    """Adds up model calls and tokens: one call for each user's turn, with the turns before it."""

    def __init__(self) -> None:
        self._calls = self._bytes = 0
        self._windows: dict[tuple[str, str], deque[int]] = defaultdict(
            partial(deque, maxlen=WINDOW_MESSAGES)
        )

    def add(self, message: pb.IngestRequest) -> None:
        window = self._windows[message.scope_path, message.session_id]
        window.append(
            TURN_BYTES + len((message.peer_key + message.peer_name + message.content).encode())
        )
        if message.role in (pb.ROLE_UNSPECIFIED, pb.ROLE_USER):
            self._calls += 1
            self._bytes += CALL_BYTES + sum(window)

    @property
    def figures(self) -> dict[str, int]:
        return {
            "model_calls": self._calls,
            "input_tokens": self._bytes // BYTES_PER_TOKEN,
            "output_tokens": self._calls * ANSWER_TOKENS,
        }
