"""Checked settings, read as people type them, with one-line errors."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from teeter.envs.errors import InputError, canonical, unknown


class Settings(BaseModel):
    """Named values with ranges. A field's docstring is its help in errors and in the docs."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def parse(cls, values: Mapping[str, object], owner: str, kind: str = "option") -> Self:
        """Settings from a user's values, or an `InputError` about the first that is wrong."""
        named: dict[str, object] = {}
        for key, value in values.items():
            name = canonical(str(key))
            if name not in cls.model_fields:
                raise unknown(kind, key, cls.model_fields, owner)
            if name in named:
                raise InputError(f'{kind} "{name}" is given twice for {owner}')
            named[name] = value
        try:
            return cls.model_validate(named)
        except ValidationError as failure:
            error = failure.errors()[0]
            reason = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
            if not error["loc"]:
                raise InputError(f"{owner}: {reason}") from None
            where = ".".join(map(str, error["loc"]))
            about = cls.model_fields[str(error["loc"][0])].description or ""
            raise InputError(
                f"{kind} {where}={error['input']!r:.60} for {owner}: {reason}. "
                f"{' '.join(about.split())}".rstrip()
            ) from None

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: object, info: ValidationInfo) -> object:
        wanted: Any = cls.model_fields[info.field_name or ""].annotation
        kinds = get_args(wanted) or (wanted,)
        if isinstance(value, bool) and bool not in kinds:
            raise ValueError("should not be true or false")
        if isinstance(value, str):
            if get_origin(wanted) is Literal:
                return canonical(value)
            if type(None) in kinds and canonical(value) in ("none", "null"):
                return None
        return value
