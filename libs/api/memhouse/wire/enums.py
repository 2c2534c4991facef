"""An enum's values as lower-case words."""

from functools import cache

from google.protobuf.descriptor import EnumDescriptor


@cache
def words(enum: EnumDescriptor) -> dict[int, str]:
    """STATE_NEEDS_REVALIDATION is the word needs_revalidation. The unset value has none."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {v.number: v.name.removeprefix(prefix).lower() for v in enum.values if v.number}


@cache
def numbers(enum: EnumDescriptor) -> dict[str, int]:
    return {word: number for number, word in words(enum).items()}
