"""Converts between a proto enum's numbers and the lower-case words that JSON uses."""

from functools import cache

from google.protobuf.descriptor import EnumDescriptor


@cache
def words(enum: EnumDescriptor) -> dict[int, str]:
    """Map numbers to words: STATE_NEEDS_REVALIDATION is "needs_revalidation". Zero has no word."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {v.number: v.name.removeprefix(prefix).lower() for v in enum.values if v.number}


@cache
def numbers(enum: EnumDescriptor) -> dict[str, int]:
    """Map words to numbers."""
    return {word: number for number, word in words(enum).items()}
