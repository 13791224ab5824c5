import toy
from freshmt.corpus.batches import read_pairs
from freshmt.corpus.edits import Edit, record_edits, seal_edits
from freshmt.corpus.project import open_project
from freshmt.ops.status import project_status


def test_a_later_edit_of_a_segment_replaces_the_earlier_one_before_and_after_sealing(tmp_path):
    project = open_project(toy.make_project(tmp_path))
    with project.ledger() as ledger:

        def send(*edits):
            return [r.status for r in record_edits(ledger, edits, project.settings.cleaning)]

        def stored():
            seal_edits(project, ledger)
            return [
                target
                for batch in ledger.batches()
                for row, (_, target) in enumerate(read_pairs(project.store, batch.id))
                if row not in batch.removed
            ]

        first, second = Edit("cat", "chien", "s1"), Edit("cat", "chat", "s1")
        assert send(first, second, second) == ["added", "replaced", "unchanged"]
        assert send(Edit("cat", " ", "s1")) == ["set_aside"]
        assert project_status(project)["pending_pairs"] == 1
        assert stored() == ["chat"]
        assert (send(first), stored()) == (["replaced"], ["chien"])
        assert (send(second), stored()) == (["replaced"], ["chat"])
        assert send(Edit("dog", "chien"), Edit("bird", "oiseau")) == ["added", "added"]
        assert project_status(project)["pairs"]["in"] == 3
