import random
import resource
from contextlib import contextmanager

import pytest

from engines.phrase.native.scoring import LanguageModel
from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.lm import build_lm, pack_lm, write_arpa
from freshmt.engines.phrase.tables.embedded import build_table, pack_table, write_table_text
from freshmt.errors import FreshmtError, InputError


@pytest.fixture
def packed(toy):
    """The toy system's folder, with its models in mapped form."""
    pack_table(toy.parent / "table", toy.parent / "table")
    pack_lm(toy.parent / "arpa", toy.parent / "arpa")
    return toy.parent


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not a language model in freshmt's mapped format"),
        (lambda data: b"PK" + data[2:], "not a language model in freshmt's mapped format"),
        (lambda data: data[:20], "incomplete"),
        (lambda data: data[:-1], "incomplete"),
        (lambda data: data[:16] + bytes(8) + data[24:], "incomplete"),
        (lambda data: data + b"\n", "damaged"),
        (
            lambda data: data[:8] + b"\3" + data[9:],
            "has format version 3, and this freshmt reads up to 2",
        ),
    ],
)
def test_spoilt_file_is_refused(packed, spoil, message):
    (packed / "lm").write_bytes(spoil((packed / "arpa").read_bytes()))
    with pytest.raises(InputError, match=f"lm: {message}"):
        LanguageModel(packed / "lm")


def test_other_kind_of_model_is_refused(packed):
    with pytest.raises(InputError, match="is a phrase table, not a language model"):
        LanguageModel(packed / "table")


@pytest.mark.parametrize(("name", "write"), [("table", write_table_text), ("arpa", write_arpa)])
def test_damage_inside_never_crashes(packed, name, write):
    rng = random.Random(0)
    whole = (packed / name).read_bytes()
    outcomes = set()
    for _ in range(200):
        data = bytearray(whole)
        at = rng.randrange(8, len(data) - 4)
        data[at : at + 4] = rng.choice([b"\xff" * 4, bytes(4), rng.randbytes(4)])
        (packed / name).unlink()  # An earlier round may still map it.
        (packed / name).write_bytes(data)
        try:
            EmbeddedDecoder(packed / "moses.ini").translate(["the red house too"], nbest=5)
            write(packed / name, packed / "text")
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@contextmanager
def files_limited_to(size):
    """Stands in for a full disk: writes past this size fail."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("memory_mb", [0, 100])
def test_full_disk_is_an_error_that_leaves_nothing(corpus, tmp_path, memory_mb):
    out = tmp_path / "out"
    settings = {"threads": 2, "memory_mb": memory_mb, "scratch": out}
    for build, inputs in [(build_table, corpus), (build_lm, corpus[:1])]:
        with pytest.raises(FreshmtError, match="Free some disk space"), files_limited_to(10_000):
            build(*inputs, out / "model", **settings)
        assert not list(out.iterdir())
