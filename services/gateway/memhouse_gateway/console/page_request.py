"""One request of a signed-in person, and what a page is made of."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.forms import fields_of
from memhouse_rpc.channels import Channels

PAGE_SIZE = 50
MOST_LISTED = 1000


@dataclass
class Visit:
    request: Request
    channels: Channels
    token: str
    me: Json = field(default_factory=dict)  # as GetSelf gives it
    form: FormData = field(default_factory=FormData)

    async def ask(self, rpc: str, /, **fields: object) -> Json:
        return await self.channels.ask(self.token, rpc, **fields)

    async def look(self, rpc: str, /, **fields: object) -> Json:
        """Call it with what the page's address says, and with `fields` above that."""
        in_address = fields_of(rpc, self.request.query_params) | self.request.path_params
        return await self.ask(rpc, **in_address | fields)

    async def page(self, rpc: str, /, **fields: object) -> Json:
        return await self.look(rpc, page_size=PAGE_SIZE, **fields)

    async def submit(self, rpc: str, /, **fields: object) -> Json:
        return await self.ask(rpc, **fields_of(rpc, self.form) | fields)

    def sent(self, name: str) -> str:
        return str(self.form.get(name, ""))

    def may(self, permission: str) -> bool:
        """For what to offer. The services decide what is allowed."""
        return permission in self.me["permissions"]

    def scope(self, *roles: str) -> str:
        """The one in the page's address, or else the widest in which the person has such a role."""
        grants = [grant for grant in self.me["person"]["grants"] if not grant["deny"]]
        paths = [grant["scope_path"] for grant in grants if not roles or grant["role"] in roles]
        return self.request.query_params.get("scope_path") or min(paths, key=len, default="/")

    async def scopes(self) -> list[str]:
        listed = await self.ask("ListReadableScopes", page_size=MOST_LISTED)
        return sorted(listed["scope_paths"], key=lambda path: path.split("/"))


@dataclass(frozen=True)
class Done:
    """An action's outcome. The notice travels in a cookie, so it holds none of the users' text."""

    notice: str
    to: str | None = None  # by default, the same page


View = Callable[[Visit], Awaitable[Json]]
# An action that gives values has them shown on its page at once, and only then: as a new key is.
Action = Callable[[Visit], Awaitable[Done | Json | Response]]


@dataclass(frozen=True)
class Page:
    path: str
    template: str
    view: View
    actions: Mapping[str, Action] = field(default_factory=dict)
    takes_files: bool = False


def submits(rpc: str, notice: str, to: str | None = None) -> Action:
    async def action(visit: Visit) -> Done:
        await visit.submit(rpc)
        return Done(notice, to)

    return action
