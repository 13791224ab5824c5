"""What one correction teaches must not damage other sentences. The release is a tiny German one."""

import numpy as np
import pytest

from freshmt.engines.phrase.align.numbered import UNLINKED, TwoWayAlignment, numbered
from freshmt.engines.phrase.align.priors import Priors
from freshmt.engines.phrase.decode.embedded import EmbeddedDecoder
from freshmt.engines.phrase.decode.ini import read_ini
from freshmt.engines.phrase.decode.results import Constraint, Form
from freshmt.engines.phrase.lm import build_lm
from freshmt.engines.phrase.online.tier import Tier
from freshmt.engines.phrase.online.weights import DEFAULT_WEIGHTS, decoder_weights

# Word for word, so that the links are known.
CORPUS = [
    ("save the file .", "speichere die Datei ."),
    ("open the list .", "öffne die Liste ."),
    ("delete the voucher .", "lösche den Gutschein ."),
    ("the user was deleted .", "der Benutzer wurde gelöscht ."),
    ("the file was deleted .", "die Datei wurde gelöscht ."),
    ("repeat step 3 .", "wiederhole Schritt 3 ."),
    ("start at 3 pm .", "beginne um 3 Uhr ."),
    ("ask our support team .", "frage unser Support Team ."),
    ("contact the user .", "kontaktiere den Benutzer ."),
]
PHRASES = [
    ("create a new voucher", "neuen Gutschein erstellen", 0.5),
    ("create a new", "neue", 0.5),
    ("voucher code", "Gutscheincode", 1),
    ("voucher Gutschein_id", "Gutschein Gutschein_id", 1),
]
INI = """\
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
Distortion
PhraseDictionaryMemory name=TM num-features=1 path=table
KENLM name=LM path=lm
[weight]
WordPenalty0= -0.1
PhrasePenalty0= -0.05
Distortion0= 0.3
TM= 0.15
LM= 0.1
"""
COUPON = "delete the voucher .", "lösche den Coupon ."
TYPO = "save the file .", "speichere die Dtaei ."


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    """The best translation of a sentence after some post-edits."""
    folder = tmp_path_factory.mktemp("release")
    # As in real text, "list" is common but no function word, and compounds often leave it unlinked.
    pairs = [("list", "so")] * 24 + CORPUS * 8 + [("so so so .", "so so so .")] * 1500
    texts = list(map(numbered, zip(*pairs, strict=True)))
    links = np.arange(sum(len(source.split()) for source, _ in pairs))
    links[:24] = UNLINKED
    priors = Priors.over(*texts)
    priors.count(TwoWayAlignment(*texts, links, links))
    priors.save(folder / "priors.bin")
    words = {pair for f, e in CORPUS for pair in zip(f.split(), e.split(), strict=True)}
    entries = [*((*pair, 1) for pair in sorted(words)), *PHRASES]
    (folder / "table").write_text("".join(f"{f} ||| {e} ||| {p}\n" for f, e, p in entries))
    targets = [target for _, target in CORPUS] + ["neuen Gutschein erstellen .", "neue Datei ."]
    (folder / "text").write_text("".join(f"{target}\n" for target in targets))
    build_lm(folder / "text", folder / "lm", order=3, scratch=folder)
    (folder / "moses.ini").write_text(INI)
    static = EmbeddedDecoder(folder / "moses.ini")
    weights = decoder_weights(read_ini(folder / "moses.ini"), DEFAULT_WEIGHTS)

    def best(post_edits, sentence, *terms):
        tier = Tier([folder / "priors.bin"], 100)
        for number, pair in enumerate(post_edits):
            tier.learn(number, *pair)
        decoder = static.with_tier(tier.native, weights)
        return decoder.translate([sentence], constraints=[terms])[0][0]

    return best


@pytest.mark.parametrize(
    ("source", "target", "then"),
    [
        ("start at 3 pm .", "beginne um 15 Uhr .", "repeat step 3 ."),
        (*TYPO, "the file was deleted ."),
        (*TYPO, "save the file ."),
        ("save the file .", "speichere die Dtaie .", "the file was deleted ."),
        ("open the user list .", "öffne die Benutzerliste .", "the user was deleted ."),
        ("open the user list .", "öffne die Anwenderübersicht .", "the user was deleted ."),
        ("open the user list .", "öffne die Anwenderübersicht .", "open the list ."),
        (
            "contact our support team .",
            "kontaktiere Erika Lang 5550123 .",
            "ask our support team .",
        ),
    ],
)
def test_another_sentence_stays_as_it_was(after, source, target, then):
    assert after([(source, target)], then).text == dict(CORPUS)[then]


def test_a_compound_is_learnt_for_both_its_words(after):
    taught = [("open the user list .", "öffne die Benutzerliste .")]
    assert after(taught, "save the user list .").text == "speichere die Benutzerliste ."


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("create a new voucher .", "neuen Coupon erstellen ."),
        ("voucher code", "Couponcode"),
        ("voucher Gutschein_id", "Coupon Gutschein_id"),
    ],
)
@pytest.mark.parametrize("in_tier", [[], [COUPON]])
def test_a_term_takes_the_old_word_s_place_in_the_release_s_phrases(after, in_tier, source, target):
    at = source.split().index("voucher")
    term = Constraint(at, at + 1, [Form(("Coupon",))], "Coupon", "coupon", is_corrected=True)
    assert after(in_tier, source, term).text == target


@pytest.mark.parametrize("term", ["Gutschein", "Coupon", "Bon"])
def test_a_given_term_comes_before_the_tier_s_word(after, term):
    found = after([COUPON] * 2, COUPON[0], Constraint(2, 3, [Form((term,))]))
    assert found.text == f"lösche den {term} ."
