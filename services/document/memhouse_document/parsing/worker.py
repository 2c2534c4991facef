"""The parser's process. It reads files from stdin until that closes.

In: a JSON line with the name, the size and the seconds allowed, then the bytes.
Out: a JSON array on a line for each chunk, then a line with null or the cause of failure.
"""

import asyncio
import json
import os
import signal
import sys

from memhouse_document.parsing.chunking import chunks_of
from memhouse_document.parsing.errors import Unreadable
from memhouse_document.parsing.reader import read


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints must not pass for an answer
    for line in sys.stdin.buffer:
        asked, cause = json.loads(line), None
        content = sys.stdin.buffer.read(asked["size"])
        if len(content) < asked["size"]:
            return
        # The alarm ends this process wherever it is, even if the one that started it has died.
        signal.setitimer(signal.ITIMER_REAL, asked["seconds"])
        try:
            chunks = list(chunks_of(asyncio.run(read(content, asked["name"]))))
        except Unreadable as unreadable:
            chunks, cause = [], unreadable.cause
        signal.setitimer(signal.ITIMER_REAL, 0)
        answers.writelines(json.dumps(each) + "\n" for each in [*chunks, cause])
        answers.flush()


if __name__ == "__main__":
    main()
