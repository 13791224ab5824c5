from freshmt import _native


class LanguageModel:
    """A mapped model. Sentences are tokenised, and scores are log10, as in ARPA files."""

    def __init__(self, lm):
        self._model = _native.LanguageModel(lm)
        self.order = self._model.order

    def word_scores(self, sentence):
        """For each word, then for the sentence's end: its score, and whether it is unknown."""
        return self._model.score_words(sentence)

    def score(self, sentence):
        return sum(score for score, _ in self.word_scores(sentence))

    def perplexity(self, sentences):
        """Over all words and sentence ends, unknown words included. 1 for no sentences."""
        scores = [score for sentence in sentences for score, _ in self.word_scores(sentence)]
        return 10 ** (-sum(scores) / max(len(scores), 1))
