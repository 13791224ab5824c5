"""What a section of config.yaml is declared with."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def setting(default: object, description: str, **limits: Any) -> Any:
    """The description becomes its comment in config.yaml."""
    return Field(default, description=description, **limits)
