"""The client's methods for API keys. They need an admin's key."""

from collections.abc import AsyncIterator, Sequence

from memhouse import answers
from memhouse.client.arguments import Grant
from memhouse.client.base_client import BaseClient, refuse_empty
from memhouse.client.conversion import to_dataclass
from memhouse.wire.json_values import Json


class KeyMethods(BaseClient):
    """Creates and manages API keys."""

    async def create_key(
        self,
        name: str,
        *,
        peer_key: str | None = None,
        pinned: bool = True,
        grants: Sequence[Grant] | None = None,
        agent: bool | None = None,
    ) -> answers.CreateKeyResponse:
        """Create a key that writes and reads only as `peer_key`, such as for a person's device.

        pinned: with False, the key may act for anybody, and `peer_key` is optional.
        grants: by default, the member role at the client's `scope_path`.
        agent: whether a new Peer is an agent. By default it is, unless the key is pinned.
        The client's own `peer_key` plays no part.
        """
        refuse_empty(peer_key=peer_key, grants=grants)
        fields: Json = {"name": name, "peer_key": peer_key, "pinned": pinned, "agent": agent}
        fields |= {"grants": grants or [{"scope_path": self.scope_path, "role": "member"}]}
        return to_dataclass(answers.CreateKeyResponse, await self._call("CreateKey", fields))

    async def api_keys(self) -> AsyncIterator[answers.Key]:
        """Iterate over the Account's keys, without their secrets."""
        async for item in self._paginate("ListKeys", {}):
            yield to_dataclass(answers.Key, item)

    async def update_key(
        self,
        key_id: str,
        *,
        name: str | None = None,
        peer_key: str | None = None,
        pinned: bool | None = None,
        grants: Sequence[Grant] | None = None,
        version: str | None = None,
    ) -> answers.Key:
        """Change what is given. `grants` replace all of the key's grants. Its secret stays.

        With the `version` that `api_keys` gave, it raises Conflict if the key has changed since.
        """
        refuse_empty(name=name, peer_key=peer_key, grants=grants)
        fields: Json = {"key_id": key_id, "name": name, "peer_key": peer_key}
        fields |= {"pinned": pinned, "grants": grants, "version": version}
        return to_dataclass(answers.Key, (await self._call("UpdateKey", fields))["key"])

    async def rotate_key(self, key_id: str) -> answers.RotateKeyResponse:
        """Give a key a new secret, and revoke the old one."""
        response = await self._call("RotateKey", {"key_id": key_id})
        return to_dataclass(answers.RotateKeyResponse, response)

    async def revoke_key(self, key_id: str) -> None:
        """Revoke a key, on every replica within 2 seconds."""
        await self._call("RevokeKey", {"key_id": key_id})
