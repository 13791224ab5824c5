"""One pass of freshmt's training beside one of transformers' Seq2SeqTrainer with its defaults.

    python benchmarks/nmt_training.py MODEL TRAIN DEV --lines 400 --dev-lines 200

TRAIN and DEV are paths without the endings .en and .de. Times include loading and saving the model.
Seq2SeqTrainer needs `pip install accelerate`.
"""

import argparse
import tempfile
import time
from pathlib import Path

import transformers
from nmt_settings import LANGUAGES, read, score

from freshmt.config.neural import NeuralSettings
from freshmt.engines.neural.model import Model
from freshmt.engines.neural.search import translate
from freshmt.engines.neural.training import Data, train
from freshmt.formats.units import Pair

SETTINGS = NeuralSettings()


def stock(name: str, pairs: list[Pair], output: Path) -> None:
    """On the same tokens as freshmt, so that only the training differs."""
    examples = Model(name, SETTINGS, LANGUAGES).examples(pairs)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    trainer = transformers.Seq2SeqTrainer(
        network,
        transformers.Seq2SeqTrainingArguments(
            str(output), num_train_epochs=1, save_strategy="no", disable_tqdm=True
        ),
        transformers.DataCollatorForSeq2Seq(tokenizer, network),
        [{"input_ids": source, "labels": target} for source, target in examples],
        processing_class=tokenizer,
    )
    trainer.train()
    trainer.save_model()


def ours(name: str, pairs: list[Pair], output: Path) -> None:
    train(name, output, SETTINGS, LANGUAGES, Data(pairs, epochs=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "model", "train", "dev":
        parser.add_argument(name)
    parser.add_argument("--lines", type=int)
    parser.add_argument("--dev-lines", type=int)
    args = parser.parse_args()
    pairs, dev = read(args.train)[: args.lines], read(args.dev)[: args.dev_lines]
    Model(args.model, SETTINGS, LANGUAGES)  # So that neither pays for imports.
    # The peer goes first: freshmt changes how the whole process allocates memory.
    for title, run in ("Seq2SeqTrainer", stock), ("freshmt", ours):
        with tempfile.TemporaryDirectory() as folder:
            output, began, cpu = Path(folder, "model"), time.monotonic(), time.process_time()
            run(args.model, pairs, output)
            times = f"{time.monotonic() - began:7.1f} s {time.process_time() - cpu:7.1f} CPU s"
            tuned = Model(output, SETTINGS, LANGUAGES)
            bleu = score(translate(tuned, [source for source, _ in dev]), dev)
        print(f"{title:15}{times}  dev BLEU {bleu}", flush=True)


if __name__ == "__main__":
    main()
