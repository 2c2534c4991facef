"""Hashes and checks passwords with Argon2id, off the event loop and a few at a time."""

import asyncio
import secrets
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

import argon2
from argon2.exceptions import VerifyMismatchError

from memhouse.errors import InvalidArgument, RateLimited

MIN_CHARACTERS = 12
MAX_PENDING_HASHES = 32
MEMORY_KIB = 19 * 1024  # OWASP's recommendation for two iterations

Result = TypeVar("Result")


def _normalise(password: str) -> str:
    """Two keyboards may compose the same letter differently."""
    return unicodedata.normalize("NFKC", password)


class PasswordHasher:
    """Runs Argon2id on two threads, and refuses more work while too many hashes are pending."""

    def __init__(self) -> None:
        self._hasher = argon2.PasswordHasher(time_cost=2, memory_cost=MEMORY_KIB, parallelism=1)
        self._threads = ThreadPoolExecutor(2)
        self._pending = 0

    async def hash(self, password: str) -> str:
        if len(password) < MIN_CHARACTERS:
            advice = f"password must have at least {MIN_CHARACTERS} characters."
            raise InvalidArgument(advice, "password")
        return await self._run_in_thread(lambda: self._hasher.hash(_normalise(password)))

    async def matches(self, stored_hash: str | None, password: str) -> bool:
        """Without a stored hash it checks a dummy, so timing does not reveal who has a sign-in."""
        try:
            return await self._run_in_thread(
                lambda: self._hasher.verify(stored_hash or self._dummy_hash, _normalise(password))
            )
        except VerifyMismatchError:
            return False

    @cached_property
    def _dummy_hash(self) -> str:
        return self._hasher.hash(secrets.token_bytes())

    async def _run_in_thread(self, work: Callable[[], Result]) -> Result:
        if self._pending >= MAX_PENDING_HASHES:
            raise RateLimited("Too many passwords are being checked. Try again.")
        self._pending += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._pending -= 1
