"""The saved result of learning from a stream of post-edits."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from freshmt.errors import InputError
from freshmt.textfile import user_lines


class Stretch(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    first: int = Field(ge=1, le=10**9)
    last: int = Field(ge=1, le=10**9)
    bleu: float = Field(ge=0, le=101)
    static_bleu: float = Field(ge=0, le=101)


class Stream(BaseModel):
    strategy: str = "adapted"
    gain: float = Field(ge=-101, le=101)
    p_better: float = Field(ge=0, le=1)
    curve: list[Stretch] = Field(min_length=1)


def read_stream(path: Path) -> Stream:
    try:
        return Stream.model_validate_json("\n".join(user_lines(path)))
    except ValidationError as error:
        fault = error.errors()[0]
        key = "".join(f"{part}: " for part in fault["loc"])
        raise InputError(
            f"{path}: {key}{fault['msg']}. "
            "Give a file saved from `freshmt stream --json` or `freshmt nmt stream --json`."
        ) from error
