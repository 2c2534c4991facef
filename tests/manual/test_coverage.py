"""No page of the manual has code blocks that nothing checks."""

import importlib.util
import re
from pathlib import Path

from tests.support.manual import PAGES, blocks_of

TESTED_ELSEWHERE = {"test_tutorial", "test_add_memory_to_an_agent"}
TESTED_ELSEWHERE |= {"test_typescript_client", "test_use_the_vercel_ai_sdk"}  # in tests/typescript
# These have only diagrams, chart values, or benchmark commands whose data set is not here.
NOT_RUN = {"test_architecture", "test_benchmarks", "test_model_endpoints"}


def test_every_page_with_examples_has_a_test():
    sources = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*examples.py"))
    tested = set(re.findall(r"def (test_\w+)\(reader", sources))

    assert PAGES.keys() - tested == NOT_RUN | TESTED_ELSEWHERE


def test_the_benchmark_commands_name_real_scripts():
    for name in NOT_RUN:
        for language, text in blocks_of(PAGES[name]):
            for line in text.splitlines() * (language == "sh"):
                script = re.match(r"python (?:-m )?benchmarks[./](\w+)", line)[1]
                assert importlib.util.find_spec(f"benchmarks.{script}")
