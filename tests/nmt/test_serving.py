from contextlib import closing

import toy
from freshmt.store.edits import seal_edits
from serve.harness import Server, until

SOURCE, POST_EDIT = "open the file", "öffnen Sie die Datei"
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def test_a_post_edit_adapts_the_served_model_survives_a_kill_and_can_be_withdrawn(
    both_tracks, tmp_path
):
    project = toy.copy_project(both_tracks, tmp_path / "project")
    toy.configure(project, live={"memory": False})

    def translation(server):
        reply = server.translate(SOURCE, engine="nmt")
        assert reply.status_code == 200, reply.text
        return reply.json()["translations"][0]["text"]

    with closing(Server(project, ONE_THREAD)) as server:
        static = translation(server.ready())
        assert static != POST_EDIT
        server.http.post("/v1/post-edits", json={"source": SOURCE, "target": POST_EDIT})
        until(lambda: translation(server) != static)
        assert translation(server) == POST_EDIT
        server.process.kill()
    with closing(Server(project, ONE_THREAD)) as server:
        server.ready()
        until(lambda: translation(server) == POST_EDIT)
        with server.project.ledger() as ledger:
            seal_edits(server.project, ledger)
            (batch,) = ledger.db.execute("SELECT batch FROM edits").fetchone()
        toy.freshmt(project, "retract", batch)
        until(lambda: translation(server) == static)
