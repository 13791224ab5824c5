import gzip
import random

import pytest

TABLE = """\
the ||| le ||| 0.5 0.5 ||| 0-0
the ||| la ||| 0.4 0.4 ||| 0-0
red ||| rouge ||| 1 1 ||| 0-0
house ||| maison ||| 1 1 ||| 0-0
red house ||| maison rouge ||| 0.5 0.5 ||| 1-0 0-1
"""
ARPA = """\
\\data\\
ngram 1=7
ngram 2=4

\\1-grams:
-3\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-1\tle\t-0.5
-1\tla\t-0.5
-1\trouge\t-0.5
-1\tmaison\t-0.5

\\2-grams:
-0.1\t<s> la
-0.1\tla maison
-0.1\tmaison rouge
-0.1\trouge </s>

\\end\\
"""
INI = """\
[mapping]
0 T 0
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TM num-features=2 path=table
Distortion
KENLM name=LM path=arpa
[weight]
WordPenalty0= -0.5
PhrasePenalty0= -0.25
TM= 0.25 0.25
Distortion0= 0.5
LM= 1
"""


@pytest.fixture
def toy(tmp_path):
    """The moses.ini of a five-phrase system, beside its text models `table` and `arpa`."""
    for name, text in {"table": TABLE, "arpa": ARPA, "moses.ini": INI}.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "moses.ini"


@pytest.fixture
def corpus(tmp_path):
    """Source, target and links files of random text: enough for several threads' tasks."""
    rng = random.Random(1)
    rows = []
    for _ in range(1500):
        words = [int(rng.paretovariate(0.6)) for _ in range(rng.randrange(14))]
        order = sorted(range(len(words)), key=lambda i: i + rng.gauss(0, 0.6))
        rows.append(
            (
                " ".join(f"s{word}" for word in words),
                " ".join(f"t{words[i] + rng.randrange(2)}" for i in order),
                " ".join(f"{i}-{j}" for j, i in enumerate(order) if rng.random() < 0.9),
            )
        )
    paths = [tmp_path / name for name in ("source", "target", "links")]
    for path, lines in zip(paths, zip(*rows, strict=True), strict=True):
        path.write_text("".join(line + "\n" for line in lines))
    return paths


@pytest.fixture(scope="session")
def lines_of():
    def read(path):
        data = path.read_bytes()
        return (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()

    return read
