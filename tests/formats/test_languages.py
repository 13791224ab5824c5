import pytest

from freshmt.formats.languages import pair_fit, tags_for


@pytest.mark.parametrize(
    ("ours", "fitting", "others"),
    [
        ("fr", "FR fr-CA fra fre-02 auto", "de French!"),
        ("zh-Hans", "zh zh-CN ZH-HANS zho-CN", "zh-Hant zh-TW zho-HK zt"),
        ("zh-TW", "zh zh-Hant zt", "zh-Hans zh-CN"),
        ("sr-Latn", "sr sr-Latn-RS", "sr-Cyrl"),
        ("nb", "no nor nob nb-NO nnb", "nn nno"),
        ("no", "nb nor", "nn"),
        ("nor", "nb no", "nn"),
    ],
)
def test_a_clients_tag(ours, fitting, others):
    tags = [*fitting.split(), *others.split()]
    assert [tag for tag in tags if pair_fit(("eng", tag), ("en-US", ours))] == fitting.split()


def test_the_closer_region_fits_better():
    ranks = [pair_fit(("en", "pt-BR"), ("en", ours)) for ours in ("pt-BR", "pt", "pt-PT")]
    assert ranks[0] > ranks[1] > ranks[2]


def test_two_regions_of_one_language_have_a_direction():
    ours = "en-US", "en-GB"
    assert pair_fit(("EN", "EN-GB"), ours)
    assert not pair_fit(("en-GB", "en-US"), ours)


@pytest.mark.parametrize(
    "tags",
    ["en-US en", "en_GB en-GB en", "zh-CN zh-Hans", "zh-TW zh-Hant", "sr-Latn", "no nb", "fra fr"],
)
def test_what_clients_call_a_language(tags):
    assert tags_for(tags.split()[0]) == tags.split()
