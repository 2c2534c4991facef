"""Runs the code blocks of the README and the manual, as they are written."""

import json
import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from mcp import StdioServerParameters

from tests.support.commands import MEMHOUSE, environment, run
from tests.support.team import PASSWORD

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
VARYING = re.compile(r"…|[0-9a-f]{8}-[0-9a-f-]*|\d{4}-\d\d-\d\d|\d[\d,]* (?=input|output)")

# Answer the commands' prompts, and make curl exit with an error on a 4xx or 5xx response.
PRELUDE = f"""
set -euo pipefail
memhouse() {{
    [[ "$1" = erase || "$*" = *"reread --all" ]] && set -- "$@" --yes
    {shlex.join(MEMHOUSE)} "$@" <<< {shlex.quote(PASSWORD)}
}}
curl() {{ command curl --fail --silent --show-error --noproxy '*' "$@"; }}
"""


def blocks_of(page):
    found = BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
    return [(language, textwrap.dedent(text)) for language, text in found]


# Each page that has code blocks, by the name of its test.
PAGES = {
    f"test_{page.stem.replace('-', '_')}": page for page in DOCS.rglob("*.md") if blocks_of(page)
}


class Reader:
    """Runs one page's code blocks in order. `swaps` maps example hosts and secrets to real ones."""

    def __init__(self, page, folder):
        if not all(map(shutil.which, ("bash", "curl", "jq", "unzip"))):
            pytest.skip("The manual's examples need bash, curl, jq and unzip on the PATH.")
        self.left, self.folder, self.swaps = blocks_of(page), folder, {}
        self.variables = {"MEMHOUSE_DATA_DIR": str(folder / "data")}

    def connect(self, site, account=None):
        """Write the `client.json` that `memhouse up` would, pointing at the test's deployment."""
        found = {"url": site.url, "grpc": site.addresses, "operator_key": site.operator.key}
        self.variables |= {"URL": site.url, "OPERATOR_KEY": site.operator.key}
        if account:
            found |= {
                "account": account.name,
                "api_key": account.key,
                "admin_key": account.admin_key,
            }
            self.variables |= {"KEY": account.key, "ADMIN_KEY": account.admin_key}
        (self.folder / "data").mkdir(exist_ok=True)
        (self.folder / "data" / "client.json").write_text(json.dumps(found))

    def take(self):
        language, text = self.left.pop(0)
        for written, real in self.swaps.items():
            text = text.replace(written, str(real))
        return language, text

    def split_before(self, words):
        """Split the next block in two, so that the test can act between its commands."""
        language, text = self.left[0]
        self.left[:1] = [
            (language, part) for part in re.split(f"(?={re.escape(words)})", text, maxsplit=1)
        ]

    async def run(self, **variables):
        """Run the next block, check the output that it shows, and return all of its output."""
        language, text = self.take()
        shown = []
        if language == "console":
            lines = text.splitlines()
            text = "\n".join(line[2:] for line in lines if line.startswith("$ "))
            shown = [line for line in lines if line and not line.startswith("$ ")]
        assert language in ("python", "sh", "console")
        command = (
            (sys.executable, "-c", text) if language == "python" else ("bash", "-c", PRELUDE + text)
        )
        ended = await run(
            *command, cwd=self.folder, env=environment({}) | self.variables | variables
        )
        assert ended.code == 0, f"{text}\n{ended.out}{ended.err}"
        for line in shown:
            pattern = ".*".join(map(re.escape, VARYING.split(line)))
            assert re.search(f"^{pattern}$", ended.out, re.MULTILINE), f"{line}\n{ended.out}"
        return ended.out

    def mcp_server(self):
        """Read the next block as an MCP host's settings, and return the server that it names."""
        server = json.loads(self.take()[1])["mcpServers"]["memhouse"]
        command = str(Path(sys.executable).with_name(server["command"]))
        env = self.variables | server.get("env", {})
        return StdioServerParameters(command=command, args=server["args"], env=env)
