"""The neural engine's plan: fine-tune the base model, or adapt the live one."""

import os
from pathlib import Path

import msgspec
from msgspec import to_builtins
from msgspec.structs import replace

from freshmt.checksums import file_digest
from freshmt.config.folder import Folder
from freshmt.corpus.sampling import renew_sample
from freshmt.corpus.selection import Selection, whole
from freshmt.corpus.slices import Slice, size_of
from freshmt.engines.interface import Candidate, Planning
from freshmt.engines.neural.engine import ModelChoice, NeuralLineage, require_extra
from freshmt.engines.neural.stages import FineTuning, Optimizing, Training, adapt, finetune
from freshmt.engines.release import Manifest
from freshmt.errors import InputError
from freshmt.records import content_name


def plan_neural(
    planning: Planning, base: Manifest[NeuralLineage] | None
) -> Candidate[NeuralLineage]:
    graph, snapshot, settings, request = planning
    neural, warnings = settings.neural, []
    batches = snapshot.active("train", domain="in")
    choice = neural.model_dump(include=set(ModelChoice.__struct_fields__))

    def training(
        fixed: ModelChoice,
        data: list[Slice],
        epochs: int,
        older: list[Slice],
        replay: float,
        known: int = 0,
    ) -> Training:
        optimizing = msgspec.convert(neural, Optimizing, from_attributes=True)
        languages, patterns = (settings.source, settings.target), settings.protected
        return Training(fixed, languages, optimizing, data, epochs, patterns, older, replay, known)

    if request.kind == "quick" and base:
        old, system = base.lineage, base.system
        if choice != to_builtins(old.fixed):
            warnings.append("The changed neural model takes effect at the next slow update.")
        selection = Selection(snapshot, old.sample)
        new = selection.trainable(whole(batch for batch in batches if batch.id not in base.batches))
        lineage = replace(old, trained=old.trained + new)
        if new:
            replay, known = neural.quick_replay, size_of(old.trained)
            older = selection.trainable(old.trained) if replay else []
            spec = training(old.fixed, new, neural.quick_epochs, older, replay, known)
            stored = (piece.batch for piece in new + older)
            system = graph.add(
                adapt, spec, {"start": system}, "neural", size_of(new), stored=stored
            )
    else:
        if neural.model is None:
            raise InputError("The neural engine is off. Set `neural.model` in config.yaml.")
        sample = renew_sample(
            snapshot, settings.held_out, base.lineage.sample if base else request.sample
        )
        selection = Selection(snapshot, sample)
        data = selection.trainable(whole(batches))
        dev = selection.unlike(selection.held_out("dev"), selection.held_out("test"))
        replay, epochs = neural.general_replay, neural.max_epochs if dev else neural.quick_epochs
        general = snapshot.active("train", domain="out") if replay and data else []
        older = selection.trainable(whole(general))
        lineage = NeuralLineage(sample, ModelChoice(**choice), data, older)
        tuning = FineTuning(
            training(lineage.fixed, data, epochs, older, replay),
            _revision(graph.folder, neural.model),
            dev,
            patience=neural.patience if dev else 1,
        )
        stored = (piece.batch for piece in data + older + dev)
        system = graph.add(finetune, tuning, {}, "neural", size_of(data), stored=stored)
    components = {"Neural": size_of(lineage.trained)}
    return Candidate(system, lineage, components, request.kind == "slow", warnings=warnings)


def _revision(project: Folder, model: str) -> str | None:
    """What tells one state of a base model from another: a folder's content, or a hub's commit."""
    if (folder := project.root / os.path.expanduser(model)).is_dir():  # noqa: PTH111
        files = (path for path in sorted(folder.glob("[!.]*")) if path.is_file())
        return content_name({file.name: file_digest(file, {}) for file in files})
    require_extra()
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "config.json")).parent.name
    except (OSError, ValueError):
        return None  # The job says why the model cannot be loaded.
