"""A parser's child process. It parses the files that it reads from stdin, until stdin closes.

In: a JSON line with the name, the size, the seconds allowed and the OCR settings, then the bytes.
Out: JSON lines. An array for each chunk, an object for each page that was not read in full, true
if the file is a container, and then null or the cause of failure.
"""

import json
import os
import signal
import sys
from pathlib import Path

from memhouse_document.parsing.chunking import chunks_of
from memhouse_document.parsing.errors import ParseError
from memhouse_document.parsing.file_reader import read_blocks
from memhouse_document.parsing.formats import is_container
from memhouse_document.parsing.ocr_settings import OcrSettings, current_ocr
from memhouse_document.parsing.unread import UnreadPage


def _answers(content: bytes, name: str) -> list[object]:
    try:
        blocks = read_blocks(content, name)
    except ParseError as error:
        return [error.cause]
    except RecursionError:  # nested hundreds deep
        return ["oversized"]
    unread = [{"page": b.page, "reason": b.reason} for b in blocks if isinstance(b, UnreadPage)]
    chunks = chunks_of(b for b in blocks if not isinstance(b, UnreadPage))
    return [*chunks, *unread, *([True] if is_container(content, name) else []), None]


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints must not be mistaken for an answer
    for line in sys.stdin.buffer:
        request = json.loads(line)
        content = sys.stdin.buffer.read(request["size"])
        if len(content) < request["size"]:
            return
        program, languages, seconds = request["ocr"]
        current_ocr.set(OcrSettings(Path(program) if program else None, languages, seconds))
        # The alarm ends this process wherever it is, even if the one that started it has died.
        signal.setitimer(signal.ITIMER_REAL, request["seconds"])
        found = _answers(content, request["name"])
        signal.setitimer(signal.ITIMER_REAL, 0)
        answers.writelines(json.dumps(each) + "\n" for each in found)
        answers.flush()


if __name__ == "__main__":
    main()
