"""Runs a release's documented examples with that release's client and command line."""

import json
import re
import shlex

from mcp import StdioServerParameters

from tests.support.commands import MEMHOUSE, run
from tests.support.manual import PRELUDE, VARYING, Reader


class ReleaseReader(Reader):
    def __init__(self, release, page, folder):
        super().__init__(release.source / page, folder)
        self.release = release

    async def output(self, **variables):
        """Run the next block. Return its output, and the lines that it shows but did not print."""
        language, text = self.take()
        shown = []
        if language == "console":
            lines = text.splitlines()
            text = "\n".join(line[2:] for line in lines if line.startswith("$ "))
            shown = [line for line in lines if line and not line.startswith("$ ")]
        assert language in ("python", "sh", "console")
        assert shlex.join(MEMHOUSE) in PRELUDE
        prelude = PRELUDE.replace(shlex.join(MEMHOUSE), shlex.quote(str(self.release.program)))
        command = ("bash", "-c", prelude + text)
        if language == "python":
            command = (self.release.python, "-c", text)
        variables = self.release.environment({}) | self.variables | variables
        ended = await run(*command, cwd=self.folder, env=variables)
        assert ended.code == 0, f"{text}\n{ended.out}{ended.err}"

        def is_printed(line):
            pattern = ".*".join(map(re.escape, VARYING.split(line)))
            return re.search(f"^{pattern}$", ended.out, re.MULTILINE)

        return ended.out, [line for line in shown if not is_printed(line)]

    async def run(self, **variables):
        printed, missing = await self.output(**variables)
        assert missing == [], printed
        return printed

    def mcp_server(self):
        server = json.loads(self.take()[1])["mcpServers"]["memhouse"]
        env = self.variables | server.get("env", {})
        return StdioServerParameters(
            command=str(self.release.program), args=server["args"], env=env
        )
