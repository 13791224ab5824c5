"""What learnt terms do on a stream of post-edits, with online learning and nightly quick updates.

Each line is translated with and without them, and only then sent as a post-edit. No memory is used.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

from sample_project import freshmt

from freshmt.cli.common import read_segments
from freshmt.corpus.edits import record_edits
from freshmt.corpus.learnt_terms import learnt_lookup, learnt_terms
from freshmt.corpus.ledger import Ledger
from freshmt.corpus.pairs import conventions_of
from freshmt.corpus.project import Project, open_project
from freshmt.engines.corrections import Splitter, holds
from freshmt.engines.phrase.online.learner import TierLearner
from freshmt.engines.phrase.online.tier import Tier
from freshmt.engines.phrase.online.weights import read_tier
from freshmt.engines.release import chosen_manifest
from freshmt.evaluate.stream import next_uses, stream_report
from freshmt.formats.units import Pair, Unit
from freshmt.text.terms import term_key
from freshmt.translate.online import OnlineLearning
from freshmt.translate.pipeline import Translator
from freshmt.update.learnt_terms import learn_terms


def day(project: Project, ledger: Ledger, pairs: list[Pair], sends_mt: bool) -> list[Pair]:
    """Each line's translation with the terms, and without."""
    release, capacity = chosen_manifest(project, "smt", None), project.settings.live.max_pairs
    learner = TierLearner(project.releases / release.id, release.lineage, 1, capacity)
    translator = partial(Translator, learner.about, learner, conventions_of(project))
    outputs, spent = [], 0.0
    with (
        closing(translator(partial(learnt_lookup, ledger))) as with_terms,
        closing(translator()) as without,
        closing(OnlineLearning(project, learner)) as online,
    ):
        for source, target in pairs:
            online.catch_up()
            (ours,) = with_terms.translations([source])
            outputs.append((ours.text, without.translate([source])[0] if ours.terms else ours.text))
            edit = Unit(source, target, 0, mt=ours.text if sends_mt else None)
            (receipt,) = record_edits(project, ledger, [edit])
            started = time.process_time()
            learn_terms(project, ledger, [receipt.number] if receipt.number else [])
            spent += time.process_time() - started
    print(f"{release.id}: {1000 * spent / len(pairs):.1f} ms a post-edit for terms", flush=True)
    return outputs


def misses(project: Project, system: Path, pairs: list[Pair], outputs: list[str]) -> None:
    """Where the corrected words went, and what it would cost to force them all."""
    languages = project.settings.source, project.settings.target
    splitters, tier = [Splitter(one, ()) for one in languages], Tier(read_tier(system)[0], 1 << 30)
    keys, linked = [], []
    for number, pair in enumerate(pairs):
        source, target = (split(side) for split, side in zip(splitters, pair, strict=True))
        own: dict[str, set[str]] = {}
        for i, j in tier.learn(number, " ".join(source), " ".join(target)):
            if source[i].isalpha():
                own.setdefault(target[j], set()).add(term_key(source[i], languages[0]))
        linked.append(own)
        keys.append({term_key(word, languages[0]) for word in source})
    kinds: Counter[str] = Counter()
    for word, first, line in next_uses(outputs, [target for _, target in pairs], False):
        sources, ours = linked[first].get(word, set()), splitters[1](outputs[line])
        if word in ours:
            kinds["right"] += 1
        elif any(holds(one, word, languages[1]) for one in ours):
            kinds["there with another ending or case, or in a compound"] += 1
        elif not sources & keys[line]:
            kinds["missing, and needed for another source word or for none"] += 1
        elif any(sources & between for between in keys[first + 1 : line]):
            kinds["missing, and its source word was translated otherwise in between"] += 1
        else:
            kinds["missing, at its source word's very next use"] += 1
    for kind, count in kinds.most_common():
        print(f"{count / kinds.total():6.1%} {kind}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("project", "source", "post_edits"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--day", type=int, default=500, help="lines between quick updates")
    parser.add_argument("--mt", action="store_true", help="send each translation as `mt`")
    args = parser.parse_args()
    pairs, outputs = read_segments(args.source, args.post_edits), list[Pair]()
    with tempfile.TemporaryDirectory() as folder:
        project = open_project(shutil.copytree(args.project, Path(folder, "copy"), symlinks=True))
        first = args.project / "releases" / chosen_manifest(project, "smt", None).id
        with project.ledger() as ledger:
            for start in range(0, len(pairs), args.day):
                if start:
                    freshmt(project.root, "quick", "--no-gate")
                outputs += day(project, ledger, pairs[start : start + args.day], args.mt)
            states = Counter(term.state for term in learnt_terms(ledger))
    print(f"At the end: {states['in use']} terms in use, and {states['suggested']} suggested.")
    print(f"They changed {sum(ours != theirs for ours, theirs in outputs)} of {len(pairs)} lines.")
    ours, theirs = ([both[side] for both in outputs] for side in (0, 1))
    targets, language = [target for _, target in pairs], project.settings.target
    for name, one, other in ("without", theirs, ours), ("with terms", ours, theirs):
        report = stream_report(one, other, targets, lowercase=False, language=language)
        words = report["corrected"]
        print(
            f"{name:10} BLEU {report['bleu']:.2f} (p = {report['p_better']:.2f} that it is no "
            f"better), {words['right'] / words['words']:.1%} of {words['words']} corrected words "
            "right the next time"
        )
    misses(project, first, pairs, ours)


if __name__ == "__main__":
    main()
