from types import SimpleNamespace

from freshmt.engines.phrase.decode.results import Hypothesis
from freshmt.engines.phrase.model import PhraseModel
from freshmt.engines.phrase.system import CASING_MODELS, PhraseAbout
from freshmt.records import write_record
from freshmt.text.style import Conventions, Style
from freshmt.translate.pipeline import Translator


class Scripted:
    """A phrase-based system whose decoder gives the answers that it is told to."""

    def __init__(self, folder, languages, casing, models, style=None):
        style = style or Style()
        about = PhraseAbout("smt", *languages, casing=casing, decoder="embedded")
        write_record(folder / "system.json", about)
        (folder / "casing").mkdir()
        for name, text in zip(CASING_MODELS, models, strict=True):
            (folder / name).write_text(text)
        self.model = PhraseModel(
            folder, SimpleNamespace(translate=self._decode, close=lambda: None)
        )
        self.translator = Translator(about, self.model, Conventions(style))

    def run(self, source, answer):
        """`answer` gives the text and links for a line of tokens."""
        self.answer, self.lines = answer, []
        return self.translator.translate([source])[0]

    def sentences(self, source):
        self.run(source, lambda line: (line, []))
        return self.lines

    def _decode(self, lines, *_):
        self.lines += lines
        return [[Hypothesis(text, 0, {}, links, [])] for text, links in map(self.answer, lines)]
