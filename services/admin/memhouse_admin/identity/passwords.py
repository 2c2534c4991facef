"""Hashes and checks passwords with Argon2id, off the event loop and a few at a time."""

import asyncio
import secrets
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from memhouse.errors import InvalidArgument, RateLimited

MIN_CHARACTERS = 12
MOST_WAITING = 32
MEMORY_KIB = 19 * 1024  # with two passes, OWASP's advice

Result = TypeVar("Result")


def _normal(password: str) -> str:
    """Two keyboards may compose the same letter differently."""
    return unicodedata.normalize("NFKC", password)


class Passwords:
    def __init__(self) -> None:
        self._hasher = PasswordHasher(time_cost=2, memory_cost=MEMORY_KIB, parallelism=1)
        self._threads = ThreadPoolExecutor(2)
        self._waiting = 0

    async def hash(self, password: str) -> str:
        if len(password) < MIN_CHARACTERS:
            advice = f"password must have at least {MIN_CHARACTERS} characters."
            raise InvalidArgument(advice, "password")
        return await self._in_turn(lambda: self._hasher.hash(_normal(password)))

    async def matches(self, stored: str | None, password: str) -> bool:
        """With no stored hash it takes as long, so the time does not tell who has a sign-in."""
        try:
            return await self._in_turn(
                lambda: self._hasher.verify(stored or self._decoy, _normal(password))
            )
        except VerifyMismatchError:
            return False

    @cached_property
    def _decoy(self) -> str:
        return self._hasher.hash(secrets.token_bytes())

    async def _in_turn(self, work: Callable[[], Result]) -> Result:
        if self._waiting >= MOST_WAITING:
            raise RateLimited("Too many passwords are being checked. Try again.")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._waiting -= 1
