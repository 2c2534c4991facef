"""Gives freed memory back to the system when the process has nothing to do.

glibc keeps what a burst of work has freed, unless it lies at the very end of the heap.
"""

import asyncio
import ctypes
import time

CHECK_SECONDS = 10
IDLE_CPU_SHARE = 0.05


async def release_when_idle() -> None:
    """Run until cancelled. Under load it does nothing, as the memory would be needed again."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it
    while True:
        before = time.process_time()
        await asyncio.sleep(CHECK_SECONDS)
        if trim and time.process_time() - before < IDLE_CPU_SHARE * CHECK_SECONDS:
            trim(0)
