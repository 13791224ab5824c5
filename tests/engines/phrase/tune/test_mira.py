import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.phrase.decode.moses import MosesDecoder
from freshmt.engines.phrase.decode.results import NBestLists
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.phrase.tune.kbmira import kbmira_optimizer
from freshmt.engines.phrase.tune.loop import tune
from freshmt.engines.phrase.tune.mira import batch_mira
from freshmt.engines.phrase.tune.pool import Pool


def test_the_first_step_is_capped_and_averaged_with_the_start():
    features = np.array([[0, 1], [1, 0]], np.float32)
    lists = NBestLists({"LM0": 2}, np.zeros(2, np.int32), ["x x x x", "a b c d"], features)
    pool = Pool(["a b c d"], lists.columns)
    pool.add(lists)
    assert batch_mira(pool, np.zeros(2), 1).tolist() == pytest.approx([0.005, -0.005])


@pytest.mark.moses
def test_as_good_as_kbmira_on_real_lists(golden, corpora, tmp_path):
    root = Path(os.environ["MOSES_ROOT"])

    def dev(language):
        command = ["perl", root / "scripts/tokenizer/tokenizer.perl", "-q", "-a", "-l", language]
        text = (corpora / f"talks-enfr/dev.{language}").read_bytes()
        tokenised = subprocess.run(command, input=text, capture_output=True, check=True).stdout
        return tokenised.decode().split("\n")[:300]

    ini = read_ini(golden / "moses.ini")
    for table in golden.glob("*.gz"):
        (tmp_path / table.name).symlink_to(table)
    narrow = {"cube-pruning-pop-limit": ["100"], "stack": ["100"]}
    replace(ini, sections=ini.sections | narrow).write(tmp_path / "moses.ini")
    tools = Toolbox(moses_root=root)
    decoder = MosesDecoder(tools, tmp_path / "moses.ini", program="moses2", threads=2)
    kbmira = kbmira_optimizer(tools, tmp_path)
    gaps = []

    def both(pool, start, seed):
        ours, theirs = (
            np.mean([pool.bleu(optimizer(pool, start, seed)) for seed in (1, 2, 3)])
            for optimizer in (batch_mira, kbmira)
        )
        print(f"{len(pool)} hypotheses: ours {ours:.2f}, kbmira {theirs:.2f}")
        gaps.append(theirs - ours)
        return batch_mira(pool, start, seed)

    sources = dev("en")
    tuned = tune(
        lambda weights: decoder.nbest_lists(sources, weights, 50),
        dev("fr"),
        ini.weights,
        optimizer=both,
        max_iterations=2,
        seed=1,
        report=print,
    )
    assert len(gaps) == 2
    assert max(gaps) < 0.2
    assert tuned.dev_bleu > tuned.history[0]
