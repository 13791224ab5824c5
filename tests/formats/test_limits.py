"""What is too large is refused before it is held."""

import gzip
import io
import lzma
import random
import tracemalloc
import zipfile

import pytest

from freshmt.errors import InputError
from freshmt.formats.reading import read_units
from freshmt.formats.units import Reading

LONG = 30_000_000


def zipped(text, method):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("xl/sharedStrings.xml", text)
    return file.getvalue()


def laughs():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{entities}]><tmx><tu>&e9;</tu></tmx>'.encode()


def late_bomb():
    start = random.Random(1).randbytes(50_000).hex("\n", 40).encode()
    return gzip.compress(b"en\tfr\n" + start + (b" " * 999 + b"\n") * (LONG // 1000), 6)


CASES = {
    "laughs.tmx": (laughs, "the entity &e0;"),
    "outside.tmx": (lambda: b'<!DOCTYPE tmx [<!ENTITY x SYSTEM "x.txt">]><tmx/>', "the entity"),
    "deep.tmx": (lambda: b"<tmx><tu>" + b"<hi>" * 5000, "nest over 200"),
    "node.tmx": (lambda: b"<tmx><tu><tuv><seg>" + b"a" * LONG, "longer than 1,000,000"),
    "attribute.xlf": (lambda: b'<xliff a="' + b"a" * LONG, "longer than 1,000,000"),
    "line.tsv": (lambda: b"a" * LONG, "longer than 1,000,000"),
    "line.jsonl": (lambda: b"a" * LONG, "longer than 1,000,000"),
    "cell.csv": (lambda: b'en,fr\n"' + (b"a" * 99 + b"\n") * (LONG // 100), "longer than"),
    "entry.po": (lambda: b'msgid ""\n' + (b'"' + b"a" * 997 + b'"\n') * 30_000, "too long"),
    "bomb.tsv.gz": (lambda: gzip.compress(b"\n" * LONG, 6), "200 times its size"),
    "late.tsv.gz": (late_bomb, "200 times its size"),
    "bomb.tmx.xz": (lambda: lzma.compress(b" " * LONG, preset=0), "200 times its size"),
    "bomb.xlsx": (lambda: zipped("<si/>" * (LONG // 5), zipfile.ZIP_DEFLATED), "200 times"),
    "cell.xlsx": (lambda: zipped("a" * LONG, zipfile.ZIP_STORED), "a cell of over"),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_in_little_memory(tmp_path, name):
    make, message = CASES[name]
    (file := tmp_path / name).write_bytes(make())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            list(read_units([file], Reading("en", "fr", print)))
        assert tracemalloc.get_traced_memory()[1] < LONG // 2
    finally:
        tracemalloc.stop()
        file.unlink()
