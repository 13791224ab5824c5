"""Stock Moses, driven by its own scripts, with the settings that freshmt has by default."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from stopwatch import Usage, timed, total

from freshmt.engines.phrase.decode.ini import Feature, read_ini
from freshmt.engines.phrase.moses.tools import Toolbox
from freshmt.engines.phrase.tables.moses import binarize_table

# Moses's scripts need these, and would say so only after the long slow build.
_NEEDED = {
    "MOSES_ROOT": [
        "scripts/training/train-model.perl",
        "bin/moses2",
        "bin/kbmira",
        "bin/extractor",
    ],
    "MGIZA_ROOT": ["mgiza", "mkcls", "snt2cooc", "merge_alignment.py"],
}


def missing_programs() -> list[str]:
    return [
        f"${root}/{name}"
        for root, names in _NEEDED.items()
        for name in names
        if not os.access(Path(os.environ[root], name), os.X_OK)
    ]


@dataclass(frozen=True)
class Stock:
    work: Path
    languages: list[str]
    threads: int

    @property
    def root(self) -> Path:
        return Path(os.environ["MOSES_ROOT"]).resolve()

    def tokens(self, name: str) -> list[Path]:
        return [self.work / name / f"tokens.{language}" for language in self.languages]

    def tokenize(self, name: str, texts: list[Path]) -> Usage:
        (self.work / name).mkdir(parents=True)
        scripts, cased, used = self.root / "scripts/tokenizer", self.work / name / "cased", []
        for text, language, tokens in zip(texts, self.languages, self.tokens(name), strict=True):
            options = "-a", "-l", language, "-threads", self.threads
            used.append(timed(scripts / "tokenizer.perl", *options, stdin=text, stdout=cased))
            used.append(timed(scripts / "lowercase.perl", stdin=cased, stdout=tokens))
        return total(used)

    def train(self, name: str, texts: list[Path]) -> dict[str, Usage]:
        """A night's table and language model, by stage."""
        folder, scripts = self.work / name, self.root / "scripts/training"
        tokenizing, clean = self.tokenize(name, texts), folder / "clean"
        cleaner = scripts / "clean-corpus-n.perl"
        cleaning = timed(cleaner, folder / "tokens", *self.languages, clean, 1, 80)
        options = f"-mgiza -mgiza-cpus {self.threads} -cores {self.threads}"
        options += f" -f {self.languages[0]} -e {self.languages[1]} -alignment grow-diag-final-and"
        options += " -score-options=--GoodTuring"
        train = [scripts / "train-model.perl", "-root-dir", folder, "-corpus", clean]
        train += ["-external-bin-dir", os.environ["MGIZA_ROOT"], *options.split()]
        lmplz = self.root / "bin/lmplz", "-o", 5, "-S", "1G", "--discount_fallback", "-T", folder
        return {
            "tokenize": total([tokenizing, cleaning]),
            "align": timed(*train, "-last-step", 3),
            "table": timed(*train, "-first-step", 4, "-last-step", 6),
            "lm": timed(*lmplz, stdin=Path(f"{clean}.{self.languages[1]}"), stdout=folder / "arpa"),
        }

    def tune(self, ini: Path, dev: str, iterations: int) -> tuple[Usage, Path]:
        """The `ini` has binary tables, which load faster than filtered ones would."""
        folder = self.work / "mert"
        used = timed(
            *(self.root / "scripts/training/mert-moses.pl", *self.tokens(dev)),
            *(self.root / "bin/moses2", ini, "--mertdir", self.root / "bin"),
            *("--working-dir", folder, "--batch-mira", "--maximum-iterations", iterations),
            *("--decoder-flags", f"-threads {self.threads}", "--return-best-dev"),
            "--no-filter-phrase-table",
        )
        tuned = replace(read_ini(ini), weights=read_ini(folder / "moses.ini").weights)
        tuned.write(folder / "tuned.ini")
        return used, folder / "tuned.ini"

    def binarized(self, ini: Path, tokens: Path, folder: Path) -> Path:
        """A system of text models, filtered to the input and made binary for moses2."""
        timed(self.root / "scripts/training/filter-model-given-input.pl", folder, ini, tokens)

        def binary(feature: Feature) -> Feature:
            path = Path(feature.options["path"])
            if feature.kind == "KENLM" and path.suffix != ".kenlm":
                return _at(feature, self._binary_lm(path))
            if feature.kind != "PhraseDictionaryMemory":
                return feature
            out = folder / feature.name
            out.mkdir()
            kind, name = binarize_table(
                Toolbox(), path, out, decoder="moses2", threads=1, scratch=folder
            )
            return _at(replace(feature, kind=kind), out / name)

        return _rewritten(folder / "moses.ini", binary, folder / "binary.ini")

    def translate(self, ini: Path, name: str) -> Path:
        source, _ = self.tokens(name)
        tokens, text = self.work / name / "output.tokens", self.work / name / "output"
        moses2 = self.root / "bin/moses2", "-f", ini, "-threads", self.threads
        timed(*moses2, stdin=source, stdout=tokens)
        detokenizer = self.root / "scripts/tokenizer/detokenizer.perl"
        timed(detokenizer, "-l", self.languages[1], stdin=tokens, stdout=text)
        return text

    def _binary_lm(self, arpa: Path) -> Path:
        timed(self.root / "bin/build_binary", arpa, binary := Path(f"{arpa}.kenlm"))
        return binary


def _at(feature: Feature, path: Path) -> Feature:
    return replace(feature, options=feature.options | {"path": str(path)})


def _rewritten(ini: Path, change: Callable[[Feature], Feature], path: Path) -> Path:
    """With each feature that has a model file changed."""
    system = read_ini(ini)
    features = [change(each) if "path" in each.options else each for each in system.features]
    replace(system, features=features).write(path)
    return path
