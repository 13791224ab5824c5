from pathlib import Path

import pytest

from freshmt.config.settings import Settings
from freshmt.config.yaml_file import generated_files, load_settings, render_config
from freshmt.errors import InputError

LANGUAGES = "source: en\ntarget: fr\n"


def load(tmp_path, text):
    (tmp_path / "config.yaml").write_bytes(text.encode())
    return load_settings(tmp_path / "config.yaml")


@pytest.mark.parametrize("language", ["fr", "no", "on", "pt-BR"])
def test_the_written_config_reads_back(tmp_path, language):
    settings = Settings(source="en", target=language)
    assert load(tmp_path, render_config(settings)) == settings


def test_as_people_type_it(tmp_path):
    text = "\ufeffsource: 'en'\r\ntarget:\u00a0no # Norwegian\r\nreserve: \"10\"\r\ngate:\r\n"
    settings = load(tmp_path, text + "table: {good_turing: no}\r\n")
    assert (settings.target, settings.reserve, settings.table.good_turing) == ("no", 10, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("layuot: batch", "line 3: unknown setting `layuot`. Did you mean `layout`?"),
        ("search:\n  poplimit: 3", "line 4: .*Did you mean `search.pop_limit`?"),
        ("pop_limit: 3", "Did you mean `search.pop_limit`?"),
        ("layout: three", "line 3: `layout` cannot be 'three'.*'3-tables'"),
        ("reserve: -1", "`reserve` cannot be '-1'.*greater than or equal to 0"),
        ("search: 4", "It is a section"),
        ("source: de", "line 3: `source` is also set on line 1"),
        ("lm:\n\torder: 3", "line 4: not valid YAML.*indent with spaces"),
        ("a: &a [*a]", "no setting nests this deep"),
        ("a: " + "[" * 5000, "not valid YAML"),
        ("toolchain: moses\ncleaning: {max_ratio: 12}", "MGIZA cannot align"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, LANGUAGES + text)


@pytest.mark.parametrize(
    "text", ["api_key:SECRET", "{api_key:SECRET}", "write_key: [SECRET]", "api_key: *SECRET"]
)
def test_a_mistyped_key_is_not_repeated(tmp_path, text):
    with pytest.raises(InputError, match=r"config\.yaml") as refusal:
        load(tmp_path, f"{LANGUAGES}server:\n  {text}")
    assert "SECRET" not in str(refusal.value)


def test_a_missing_language(tmp_path):
    with pytest.raises(InputError, match="`target` is missing"):
        load(tmp_path, "source: en")


def test_the_schema_matches_the_settings():
    schema = "workflow/schemas/config.schema.yaml"
    checkout = Path(__file__).parents[2]
    assert (checkout / schema).read_text() == generated_files()[schema], "run `make generated`"
    load_settings(checkout / "config.yaml")
