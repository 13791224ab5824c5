"""Writes settings as a config.yaml that explains itself."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import yaml
from pydantic import BaseModel

from freshmt.config.settings import Settings


def render_config(settings: Settings) -> str:
    return "\n".join(_lines(settings, "")).lstrip() + "\n"


def _lines(section: BaseModel, indent: str) -> Iterator[str]:
    for name, field in type(section).model_fields.items():
        if not indent:
            yield ""
        yield from (f"{indent}# {line}" for line in textwrap.wrap(field.description or "", 94))
        value = getattr(section, name)
        if isinstance(value, BaseModel):
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        else:
            plain = section.model_dump(mode="json")[name]
            listed = yaml.safe_dump([plain], default_flow_style=True, width=1000).strip()
            yield f"{indent}{name}: {listed[1:-1]}"


def generated_files() -> dict[str, str]:
    """The checkout's own config.yaml, and the schema that editors can check a config against."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        "config.yaml": render_config(Settings(source="en", target="fr")),
        "workflow/schemas/config.schema.yaml": yaml.safe_dump(
            schema | Settings.model_json_schema(), sort_keys=False, width=96
        ),
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")
