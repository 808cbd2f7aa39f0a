"""What all groups of options share: validation, its messages, and the types of values."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from generator.errors import HundredfoldError, unknown

MOST_ROWS = 10**13
_COUNT = re.compile(r"(\d+(?:\.\d+)?(?:e\+?\d{1,2})?)\s*([kmbt]?)")
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "t": 10**12}
# In place of pydantic's words, by its type of error.
_REASONS = {
    "bool_parsing": "write yes or no",
    "float_parsing": "write a number, such as 100 or 0.5",
    "int_parsing": "write a whole number",
}

Value = TypeVar("Value")


@dataclass(frozen=True)
class Shown:
    """The placeholder that `--help` shows for an option's value."""

    placeholder: str


def parse_count(value: Any) -> int:
    """Read a whole number written as 1000000, 1_000_000, 1,000,000, 1e6 or 1M."""
    text = re.sub(r"_|,(?=\d{3}(?!\d))", "", str(value).strip().lower())
    if match := _COUNT.fullmatch(text):
        count = Decimal(match[1]) * _SUFFIXES[match[2]]
        if count == int(count):
            return int(count)
    raise ValueError("write a whole number such as 1000, 1e6, 250k, 10M or 1B")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_mapping(value: Any) -> Any:
    if not isinstance(value, str | list | tuple):
        return value
    pairs = [str(item).partition("=") for item in _as_list(value)]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("write it as NAME=VALUE")
    return {name.strip(): setting.strip() for name, _, setting in pairs}


def _as_names(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


_counted = BeforeValidator(parse_count, json_schema_input_type=int | str)
Count = Annotated[int, Field(ge=1, le=MOST_ROWS), _counted]
CountFromZero = Annotated[int, Field(ge=0, le=MOST_ROWS), _counted]
# A path or a URL.
Place = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]
# A flag that may be given several times; a list elsewhere.
Repeated = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)]
# A flag given as COLUMN=VALUE, once per column; a mapping elsewhere.
PerColumn = Annotated[dict[str, Value], BeforeValidator(_as_mapping)]
# One text with commas between the names, or a list.
Names = Annotated[tuple[str, ...], BeforeValidator(_as_names, json_schema_input_type=list[str] | str)]


class Options(BaseModel):
    """A group of options. A field `shard_rows` is the flag `--shard-rows` and the job key `shard_rows`."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate, refusing any key that isn't in this group."""
        refuse_unknown(given, cls)
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise HundredfoldError(_explain(error, cls)) from None

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Self:
        """Validate this group's keys, and leave the others to their own groups."""
        return cls.parse({key: value for key, value in given.items() if key in cls.model_fields})


def refuse_unknown(given: Mapping[str, Any], *groups: type[Options]) -> None:
    """Raise for the first key that none of the groups declares."""
    known = [name for group in groups for name in group.model_fields]
    for key in given:
        if key not in known:
            raise unknown("option", str(key), known)


def _explain(error: ValidationError, group: type[Options]) -> str:
    first = error.errors()[0]
    reason = first["msg"].removeprefix("Value error, ")
    if not first["loc"]:
        return reason
    name, value = str(first["loc"][0]), first["input"]
    if first["type"] == "missing":
        meaning = group.model_fields[name].description or ""
        return f"The option {name} is required: {_continuing(meaning)}"
    if isinstance(value, list) and len(value) == 1:
        value = value[0]  # A flag that may repeat, given once.
    reason = _REASONS.get(first["type"]) or re.sub("^Input should be", "it must be", reason)
    return f"The option {name} can't be {value!r}: {_continuing(reason)}."


def _continuing(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
