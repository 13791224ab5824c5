"""config.yaml: read with its faults worded, and written so that it explains itself."""

import difflib
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from freshmt.config.settings import Settings
from freshmt.errors import InputError
from freshmt.textfile import user_lines

Key = tuple[str, ...]

_KEYS = "(?:api|write)_key"


def load_settings(path: Path, overrides: Mapping[str, Any] | None = None) -> Settings:
    try:
        # Text that is copied from a web page has no-break spaces, which YAML takes for letters.
        text = "\n".join(user_lines(path)).replace("\u00a0", " ")
        document = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        # What follows `*` may be a key.
        problem = re.sub("(?<=undefined alias).*", "", error.problem or "")
        raise InputError(
            f"{path}, line {line}: not valid YAML: {problem}. "
            "Write `key: value`, and indent with spaces."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from error
    if not isinstance(document, yaml.MappingNode):
        raise InputError(f"{path}: expected `key: value` lines, such as `source: en`.")
    lines: dict[Key, int] = {}
    values = _as_text(document, (), lines, path)
    return validate_settings({**values, **(overrides or {})}, str(path), lines)


def validate_settings(values: Mapping[str, Any], origin: str, lines: dict[Key, int]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = [_explain(fault, origin, lines) for fault in error.errors()]
        raise InputError("\n".join(faults)) from error


def _as_text(node: yaml.Node, key: Key, lines: dict[Key, int], path: Path) -> Any:
    """Scalars stay text until a setting types them: to YAML, Norwegian (`no`) is false."""
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    if len(key) > 2:
        raise InputError(f"{path}, line {node.start_mark.line + 1}: no setting nests this deep.")
    if isinstance(node, yaml.SequenceNode):
        return [_as_text(item, (*key, ""), lines, path) for item in node.value]
    values = {}
    for name, value in node.value:
        inner, line = (*key, str(name.value)), name.start_mark.line + 1
        if inner in lines:
            raise InputError(
                f"{path}, line {line}: `{'.'.join(inner)}` is also set on line {lines[inner]}. "
                "Keep one of the two."
            )
        lines[inner] = line
        values[inner[-1]] = _as_text(value, inner, lines, path)
    # A key with nothing after it, or a section with every line commented out, takes its default.
    # But `{api_key:x}` lacks a space, and must not pass for one of those.
    return {name: value for name, value in values.items() if value is not None or ":" in name}


def _explain(fault: ErrorDetails, origin: str, lines: dict[Key, int]) -> str:
    key = tuple(map(str, fault["loc"]))
    where = f"{origin}, line {lines[key]}" if key in lines else origin
    name = re.sub(rf"({_KEYS})\W.*", r"\1…", ".".join(key))
    match fault["type"]:
        case "extra_forbidden":
            return f"{where}: unknown setting `{name}`. Did you mean `{_nearest(key)}`?"
        case "missing":
            return f"{where}: `{name}` is missing. Add a line such as `{name}: en`."
        case "string_pattern_mismatch":
            cause = "Use a language code such as en or pt-BR"
        case "model_type":
            cause = "It is a section: put its settings on indented lines below it"
        case _:
            cause = fault["msg"].removeprefix("Value error, ")
    if not key:
        return f"{where}: {cause}."
    given = repr(fault["input"])
    # A server logs this, so it must not hold a key.
    is_secret = key == ("server",) or re.search(_KEYS, f"{name} {given}")
    return f"{where}: `{name}` cannot be {'that' if is_secret else given}. {cause}."


def _nearest(key: Key) -> str:
    def likeness(known: Key) -> tuple[float, bool]:
        ratio = difflib.SequenceMatcher(None, known[-1], key[-1].lower()).ratio()
        same_section = known[:-1] == key[:-1]
        return ratio + 0.1 * same_section, same_section

    return ".".join(max(_keys(Settings), key=likeness))


def _keys(model: type[BaseModel]) -> Iterator[Key]:
    for name, field in model.model_fields.items():
        yield (name,)
        if isinstance(field.default, BaseModel):
            yield from ((name, *inner) for inner in _keys(type(field.default)))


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
