import pytest

import toy
from toy import add, ask, bleu, freshmt, pairs

NIGHT, UNSEEN = pairs(180, 2, topic=2)[:150], pairs(180, 2, topic=2)[150:]


@pytest.fixture(scope="module")
def exported(first_release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "system"
    freshmt(first_release, "export", folder, "--relative")
    return folder


def import_moses(project, exported, ini=None, check=0):
    models = [f"--{side}-truecase={exported}/casing/{side}.model" for side in ("source", "target")]
    return freshmt(project, "import-moses", ini or exported / "moses.ini", *models, check=check)


def test_the_text_form_decodes_as_the_release_does(first_release, exported):
    text = "".join(f"{source[:-1].lower()} .\n" for source, _ in pairs(20, 9, topic=1))
    release, export = (
        freshmt(first_release, "decode", "-f", folder / "moses.ini", stdin=text).stdout
        for folder in (first_release / "live/smt", exported)
    )
    assert release == export
    assert release.startswith("le ")


def test_an_imported_system_needs_no_training_and_takes_a_quick_update(tmp_path, exported):
    project = toy.make_project(tmp_path)
    import_moses(project, exported)
    assert set(ask(project, "slow")["stages"]) == {"pack", "casing", "system", "gate", "release"}
    assert bleu(project, pairs(30, 9, topic=1)) > 90
    assert bleu(project, UNSEEN) < 20
    add(project, NIGHT)
    assert "pack" not in ask(project, "quick")["stages"]
    assert bleu(project, UNSEEN) > 80
    freshmt(project, "import-moses", "--remove")
    assert ask(project, "status")["imported_system"] is None


def test_a_rollback_undoes_the_import_too(project, cli, exported):
    import_moses(project, exported)
    cli("slow", "--no-gate")
    assert "`import-moses` that came with it is undone" in cli("rollback")
    assert "Nothing to do" in cli("slow")
    cli("promote", "smt-0002")
    assert cli("status", "--json")["imported_system"] == str(exported / "moses.ini")
    assert "Nothing to do" in cli("slow")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Distortion name", "OpSequenceModel name", "(OpSequenceModel) is not a kind"),
        ("output-factor=0", "output-factor=0,1", "is factored"),
        ("1 T 1", "0 T 1", "[mapping] chains"),
        ("path=LmIn/", "path=gone/", "does not exist"),
        ("wbe-msd", "hier-mslr", "the embedded decoder cannot read"),
    ],
)
def test_what_cannot_be_imported_is_named(tmp_path, exported, old, new, message):
    ini = exported / f"{tmp_path.name}.ini"
    ini.write_text((exported / "moses.ini").read_text().replace(old, new))
    assert message in import_moses(toy.make_project(tmp_path), exported, ini, check=2).stderr
    assert not (tmp_path / "store").exists()
