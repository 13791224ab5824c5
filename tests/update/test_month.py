import re
import subprocess
import sys
from pathlib import Path

from toy import _WORDS, pairs, translation, write_pairs

MONTH = Path(__file__).parents[2] / "benchmarks/month.py"


def in_sequence(seeds):
    """Each pair has the next noun, adjective and verb, so a slip of one line always misleads."""
    following = {}
    for words in (_WORDS[24:36], _WORDS[36:42], _WORDS[42:48]):
        for word, successor in zip(words, words[1:] + words[:1], strict=True):
            following |= {word: successor, translation(word): translation(successor)}
    for pair in seeds:
        for _ in range(12):
            yield pair
            pair = [re.sub(r"\w+", lambda m: following.get(m[0], m[0]), side) for side in pair]


def test_a_short_month(tmp_path):
    """An empty night, a bad file, an overlap, a misaligned batch and a retraction, in five days."""
    old, new = list(in_sequence(pairs(75, 1, topic=1))), pairs(250, 1, topic=2)
    corpora = {"out": pairs(100, 1), "stream": old + new[:220], "test": new[220:]}
    command = [sys.executable, MONTH, tmp_path / "work"]
    for name, text in corpora.items():
        (tmp_path / name).mkdir()
        command += [f"--{name}", write_pairs(tmp_path / name, text)[0].with_suffix("")]
    sizes = "--first 900 --night 50 --misaligned 900 --days 5 --week 3 --iterations 1 --no-screen"
    done = subprocess.run([*command, *sizes.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "notified: rejected, refused\n" in done.stdout
