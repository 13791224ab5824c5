"""`freshmt translate FILE`, with a real engine."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import polib
import pytest
import sacrebleu

import toy
from serve.harness import until

KNOWN = toy.pairs(300, 1, topic=1)[:2]
NEW = toy.pairs(12, 7, topic=2)


def po(sources, language="fr"):
    header = f'msgid ""\nmsgstr "Language: {language}\\nContent-Type: text/plain; charset=UTF-8\\n"'
    return header + "".join(f'\n\nmsgid "{source}"\nmsgstr ""' for source in sources) + "\n"


def xliff(sources):
    units = (
        f'<trans-unit id="{n}"><source>{s}</source></trans-unit>' for n, s in enumerate(sources)
    )
    return f'<xliff version="1.2"><file source-language="en">{"".join(units)}</file></xliff>'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_out_edit_add_quick_effort(cli, tmp_path):
    """In each file, an exact match and one draft are confirmed, four edited, and one left."""
    jobs = {"a.po": [KNOWN[0], *NEW[:6]], "sub/b.xlf": [KNOWN[1], *NEW[6:]]}
    for (name, pairs), make in zip(jobs.items(), (po, xliff), strict=True):
        write(tmp_path / "in" / name, make(source for source, _ in pairs))
    out = tmp_path / "out"
    analysis = cli("translate", tmp_path / "in", "--output", out, "--json")
    assert analysis["filled"] == {"memory": 2, "fuzzy": 0, "mt": 12}
    assert "not confirmed" in cli("add", out, "--unconfirmed", check=2)

    done = []

    def post_edit(pairs, n, draft):
        done.append((draft, draft if n < 2 else pairs[n][1]))
        return done[-1][1]

    catalogue = polib.pofile(out / "a.po")
    for n, entry in enumerate(catalogue[:-1]):
        entry.msgstr, entry.flags = post_edit(jobs["a.po"], n, entry.msgstr), []
    catalogue.save()
    text = (out / "sub/b.xlf").read_text()
    for n, found in enumerate(
        list(re.finditer("needs-review-translation([^>]*>)([^<]*)", text))[:-1]
    ):
        edited = f"translated{found[1]}{post_edit(jobs['sub/b.xlf'], n, found[2])}"
        text = text.replace(found[0], edited)
    write(out / "sub/b.xlf", text)

    assert cli("add", out, "--json")["set_aside"] == {"not confirmed": 2}
    cli("quick")
    (effort,) = cli("effort", "--by", "user", "--json")
    drafts, edits = zip(*done, strict=True)
    assert (effort["segments"], effort["estimated"]) == (12, False)
    assert effort["from_memory"] == pytest.approx(2 / 12, abs=0.001)
    assert effort["unedited"] == pytest.approx(4 / 12, abs=0.001)
    assert effort["ter"] == pytest.approx(sacrebleu.corpus_ter(drafts, [edits]).score, abs=0.01)
    again = cli("translate", tmp_path / "in", "--dry-run", "--json")
    assert again["bands"]["exact"]["segments"] == 12


def test_a_folder_keeps_its_tree_and_nothing_is_overwritten(cli, tmp_path):
    folder, (source, target) = tmp_path / "in", KNOWN[0]
    write(folder / "a/x.pot", po([source]))
    write(folder / "de.po", po([source], "de"))
    write(folder / "b.md", f"# {source}\n")
    write(folder / "c.mo", "")
    out = folder / "fr"
    assert "Would fill 2 segments" in cli("translate", folder, "--dry-run", "-o", out)
    assert not out.exists()
    said = cli("translate", folder, "-o", out)
    assert re.search(r"exact matches +2 ", said) and "Passed over 1 file" in said
    assert sorted(str(p.relative_to(out)) for p in out.rglob("*")) == ["a", "a/x.po", "b.md"]
    assert (out / "b.md").read_text() == f"# {target}\n"

    write(out / "b.md", "edited")
    (out / "a/x.po").unlink()
    write(folder / "bad.xlf", "<xliff")
    said = cli("translate", folder, "-o", out, check=2)
    assert "--force" in said and "bad.xlf, line 1" in said
    assert ((out / "b.md").read_text(), (out / "a/x.po").exists()) == ("edited", True)
    cli("translate", folder / "b.md", "-o", out, "--force")
    assert (out / "b.md").read_text() == f"# {target}\n"

    for args, cause in [
        ((folder, "-o", folder, "--force"), "one of the input files"),
        ((folder / "b.md", out / "b.md", "-o", tmp_path / "both"), "would both become"),
        ((folder / "de.po", "-o", out), "into de"),
        ((folder / "none.po", "-o", out), "no file or folder"),
        ((folder,), "--output"),
        (("-o", out), "Name the files"),
    ]:
        assert cause in cli("translate", *args, check=2)


def test_a_bilingual_file_on_standard_input_names_the_command(first_release):
    done = toy.freshmt(first_release, "translate", stdin=po(["a"]), check=2)
    assert (done.stdout, "FILE --output PATH" in done.stderr) == ("", True)


def test_a_kill_leaves_nothing_behind(first_release, tmp_path):
    file = write(tmp_path / "a.po", po(f"The {toy.word(n)}." for n in range(20_000)))
    (out := tmp_path / "out").mkdir()
    command = [sys.executable, "-m", "freshmt", "-C", first_release, "translate", file, "-o", out]
    with subprocess.Popen(command, start_new_session=True) as process:

        def has_written():
            assert process.poll() is None
            with suppress(OSError):
                opened = Path(f"/proc/{process.pid}/fd").iterdir()
                return any(out in one.readlink().parents and one.stat().st_size for one in opened)

        until(has_written)
        os.killpg(process.pid, signal.SIGKILL)
    assert list(out.iterdir()) == []
