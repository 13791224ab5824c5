import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import toy
from engines.phrase.moses.tiny_system import needs_mmsapt
from freshmt.engines.phrase.moses.tools import NO_MMSAPT
from serve.harness import OLD, until


def lesson(word, translation):
    return f"The {word} bur the bal.", f"Le {translation} rubet le labet."


def knows(server, word):
    """Its translation in another sentence."""
    words = server.text(f"The bis {word}.").replace(".", " ").split()
    return " ".join(other for other in words if other.lower() not in ("le", "sibet"))


def size(server):
    return server.engine()["tier_pairs"]


def test_a_word_from_its_correction_through_a_restart_into_a_release(copied, serve):
    server = serve(copied()).ready()
    assert (knows(server, "zork"), size(server)) == ("zork", 0)
    server.correct(*lesson("zork", "wrong"), id="1")
    assert knows(server, "zork") == "wrong"
    server.correct(*lesson("zork", "quux"), id="1")
    server.correct("Frob", " ")
    assert (knows(server, "zork"), size(server)) == ("quux", 1)
    assert (
        "zork"
        in toy.freshmt(
            server.folder, "translate", "--no-memory", stdin=lesson("zork", "")[0]
        ).stdout
    )

    server.process.kill()
    server.process.wait()
    server = serve(server.folder).ready()
    assert (knows(server, "zork"), size(server)) == ("quux", 1)

    # Some of these come before the update's snapshot, and others while the new release loads.
    words = ["zork"]
    with ThreadPoolExecutor(1) as pool:
        update = pool.submit(toy.freshmt, server.folder, "quick")
        while not update.done():
            words.append(f"w{toy.word(len(words))}")
            server.correct(*lesson(words[-1], f"t{words[-1]}"))
            assert f"t{words[-1]}" in server.text(f"The {words[-1]}.")
            time.sleep(0.1)
    update.result()
    assert server.engine()["serving"] == "smt-0003"
    assert size(server) == toy.ask(server.folder, "status")["pending_pairs"] < len(words)
    assert knows(server, "zork") == "quux"

    # The rollback quarantines what that release brought in.
    waiting = size(server)
    toy.freshmt(server.folder, "rollback")
    until(lambda: size(server) == waiting and knows(server, "zork") == "zork")
    assert not server.translate(lesson("zork", "")[0]).json()["translations"][0]["from_memory"]


def test_retraction_the_bound_and_a_request_in_progress(copied, serve):
    folder = copied()
    toy.configure(folder, live={"max_pairs": 2}, threads=1)
    server = serve(folder).ready()
    words = ["zork", "frob", "xyzzy"]
    # The only thread that translates is busy throughout.
    with server.stalled_request():
        for word in words:
            server.correct(*lesson(word, word.upper()[::-1]))

    def known():
        return [word for word in words if knows(server, word) != word]

    assert known() == ["frob", "xyzzy"]
    source, _ = lesson("xyzzy", "")
    toy.freshmt(folder, "retract", "--source", source)
    until(lambda: known() == ["zork", "frob"])
    assert "xyzzy" in server.text(source)
    toy.freshmt(folder, "readmit", "--source", source)
    until(lambda: known() == ["frob", "xyzzy"])
    server.switch(OLD)
    assert known() == ["frob", "xyzzy"]


@pytest.mark.moses
def test_mosesserver_learns_a_word_at_once_and_never_recalls_a_withdrawn_one(copied, serve):
    needs_mmsapt()
    folder = copied("moses")
    toy.configure(folder, live={"max_pairs": 3})
    server = serve(folder).ready()
    assert toy.ask(folder, "status")["warnings"] == []
    assert (knows(server, "zork"), size(server)) == ("zork", 0)
    server.correct(*lesson("zork", "wrong"), id="1")
    assert knows(server, "zork") == "wrong"
    server.correct(*lesson("zork", "quux"), id="1")
    assert (knows(server, "zork"), size(server)) == ("quux", 1)

    server.process.kill()
    server.process.wait()
    server = serve(folder).ready()
    assert (knows(server, "zork"), size(server)) == ("quux", 1)

    words = ["zork", "frob", "xyzzy", "plugh"]
    for word in words[1:]:
        server.correct(*lesson(word, word[::-1]))

    def known():
        return [word for word in words if knows(server, word) != word]

    assert known() == words[1:]
    toy.freshmt(folder, "retract", "--source", lesson("plugh", "")[0])
    until(lambda: known() == words[:3])
    toy.freshmt(folder, "erase", "--containing", "xyzzy", "--yes")
    until(lambda: known() == words[:2])
    assert knows(server, "zork") == "quux"
    assert server.metric("freshmt_decoder_restarts_total", engine="smt") == 0


@pytest.mark.moses
def test_a_moses_without_mmsapt_serves_repeats_and_status_says_what_to_do(copied, serve):
    folder = copied("moses")
    toy.configure(folder, moses={"programs": {"mtt-build": str(folder / "absent")}})
    server = serve(folder).ready()
    source, target = lesson("zork", "quux")
    server.correct(source, target)
    assert (server.text(source), knows(server, "zork"), size(server)) == (target, "zork", None)
    status = toy.ask(folder, "status")
    assert (status["warnings"], status["stale"]) == ([NO_MMSAPT], [])
