"""Brings a model, whichever toolchain made it, into the form that the decoder loads."""

from pathlib import Path

from freshmt.corpus.imported import ImportedFile, Role
from freshmt.engines.phrase.lineage import Program
from freshmt.engines.phrase.model_files import (
    KINDS,
    MAPPED,
    TEXT,
    ModelFile,
    ModelFiles,
    files_in,
    model_in,
    to_mapped,
    to_text,
)
from freshmt.engines.phrase.moses.tools import DecoderProgram, toolbox
from freshmt.engines.steps import Job
from freshmt.errors import InputError
from freshmt.files import share
from freshmt.records import Record


class Packing(Record, frozen=True, omit_defaults=True):
    role: Role
    decoder: Program
    # Or else it needs a `model`.
    stored: ImportedFile | None = None
    revision: int = 0


def pack(job: Job, spec: Packing) -> ModelFiles:
    role, stored, out = spec.role, spec.stored, job.out / spec.role
    if stored and stored.binary:
        if spec.decoder == "embedded":
            raise InputError(f"The imported {role} is a Moses binary. Set `stages.decode: moses`.")
        share(job.folder.store / stored.folder, out)
        return ModelFiles(**{role: ModelFile(stored.kind, stored.path)})
    if stored:
        model = job.folder.store / stored.folder / stored.path
    else:
        model = job.input("model") / role / model_in(job.input("model"), role).path
    out.mkdir()
    if spec.decoder == "embedded":
        to_mapped(role, model, out / MAPPED)
        return files_in(job.out)
    if model.name == MAPPED:
        to_text(role, model, job.scratch / TEXT[role])
        model = job.scratch / TEXT[role]
    return ModelFiles(**{role: _binarize(job, role, spec.decoder, model)})


def _binarize(job: Job, role: Role, decoder: DecoderProgram, text: Path) -> ModelFile:
    from freshmt.engines.phrase.lm import binarize_lm
    from freshmt.engines.phrase.tables.moses import binarize_reordering, binarize_table

    tools, out = toolbox(job.environment), job.out / role
    if role == "lm":
        binary = out / "model.kenlm"
        binarize_lm(tools, text, binary, memory_mb=job.memory_mb, scratch=job.scratch)
        return ModelFile(KINDS[role], binary.name)
    binarize = binarize_table if role == "table" else binarize_reordering
    made = binarize(tools, text, out, decoder=decoder, threads=job.threads, scratch=job.scratch)
    return ModelFile(*made)
