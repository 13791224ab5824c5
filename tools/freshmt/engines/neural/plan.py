"""The neural engine's plan: fine-tune the base model, or adapt the live one."""

import os
from pathlib import Path

import msgspec
from msgspec import to_builtins
from msgspec.structs import replace

from freshmt.checksums import file_digest
from freshmt.config.folder import Folder
from freshmt.config.neural import NEW_MODELS
from freshmt.corpus.sampling import renew_sample
from freshmt.corpus.selection import Selection, whole
from freshmt.corpus.slices import Slice, size_of
from freshmt.engines.interface import Candidate, Planning
from freshmt.engines.neural.engine import ModelChoice, NeuralLineage, require_extra
from freshmt.engines.neural.stages import (
    FineTuning,
    Optimizing,
    Pretraining,
    Training,
    adapt,
    finetune,
    pretrain,
)
from freshmt.engines.release import Manifest
from freshmt.engines.steps import Ref
from freshmt.errors import InputError
from freshmt.records import content_name

_GENERAL_TIMES = 10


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
        general = selection.trainable(whole(snapshot.active("train", domain="out")))
        older = general if replay and data else []
        new_model = _plan_new_model(planning, general, data) if neural.model in NEW_MODELS else None
        seen = general if new_model else older
        lineage = NeuralLineage(sample, ModelChoice(**choice), data, seen, new_model)
        tuning = FineTuning(
            training(lineage.fixed, data, epochs, older, replay),
            None if new_model else _revision(graph.folder, neural.model),
            dev,
            patience=neural.patience if dev else 1,
            base_share=neural.base_share,
        )
        stored = (piece.batch for piece in data + older + dev)
        needs = {"base": new_model} if new_model else {}
        system = graph.add(finetune, tuning, needs, "neural", size_of(data), stored=stored)
    components = {"Neural": size_of(lineage.trained)}
    return Candidate(system, lineage, components, request.kind == "slow", warnings=warnings)


def _plan_new_model(planning: Planning, general: list[Slice], own: list[Slice]) -> Ref:
    """A few in-domain pairs are left to fine-tuning, or each week's would start it again."""
    settings = planning.settings
    data = general if size_of(general) >= _GENERAL_TIMES * size_of(own) else general + own
    if not data:
        raise InputError("A new neural model needs pairs to learn. Add some with `freshmt add`.")
    spec = Pretraining(
        NEW_MODELS[str(settings.neural.model)],
        (settings.source, settings.target),
        data,
        settings.neural.new_model_epochs,
        settings.protected,
    )
    stored = (piece.batch for piece in data)
    return planning.graph.add(pretrain, spec, {}, "neural", size_of(data), stored=stored)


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
