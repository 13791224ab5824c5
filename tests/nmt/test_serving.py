from contextlib import closing
from difflib import SequenceMatcher

import toy
from serve.harness import Server, until

SOURCE, POST_EDIT = "open the file", "öffnen Sie die Datei"
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def likeness(text):
    return SequenceMatcher(None, text, POST_EDIT).ratio()


def test_a_post_edit_adapts_the_served_model_survives_a_kill_and_can_be_withdrawn(tiny, tmp_path):
    neural = {"model": str(tiny("marian")), "learning_rate": 0.005, "epochs": 40}
    project = toy.make_project(tmp_path, neural=neural)
    toy.freshmt(project, "quick", "--engine", "nmt")

    def translation(server):
        reply = server.translate(SOURCE, engine="nmt")
        assert reply.status_code == 200, reply.text
        return reply.json()["translations"][0]["text"]

    with closing(Server(project, ONE_THREAD)) as server:
        static = translation(server.ready())
        server.http.post("/v1/post-edits", json={"source": SOURCE, "target": POST_EDIT})
        until(lambda: translation(server) != static)
        learned = translation(server)
        assert likeness(learned) > 0.7 > likeness(static)
        server.process.kill()
    with closing(Server(project, ONE_THREAD)) as server:
        server.ready()
        until(lambda: translation(server) == learned)
        toy.freshmt(project, "slow", "--engine", "smt")
        toy.freshmt(project, "retract", toy.ask(project, "batches")[0]["id"])
        until(lambda: translation(server) == static)
