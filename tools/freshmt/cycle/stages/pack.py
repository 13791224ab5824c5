"""Brings a model, whichever toolchain made it, into the form that the decoder loads."""

from pathlib import Path

from freshmt.cycle.job import Facts, Job
from freshmt.cycle.stages.models import place
from freshmt.errors import InputError
from freshmt.files import share
from freshmt.train.forms import KINDS, MAPPED, TEXT, to_mapped, to_text


def pack(job: Job) -> Facts:
    role, stored = job.spec["role"], job.spec.get("stored")
    if stored:
        folder = job.folder.store / stored["folder"]
        if stored["binary"]:
            return _as_it_is(job, folder, stored)
        model = folder / stored["path"]
    else:
        model = job.input("model") / role / job.facts("model")[role]["path"]
    if job.spec["decoder"] == "embedded":
        facts: Facts = {}
        to_mapped(role, model, place(job, facts, role, MAPPED))
        return facts
    if model.name == MAPPED:
        to_text(role, model, job.scratch / TEXT[role])
        model = job.scratch / TEXT[role]
    kind, path = _binarize(job, role, model)
    return {role: {"kind": kind, "path": path}}


def _as_it_is(job: Job, folder: Path, stored: Facts) -> Facts:
    role = job.spec["role"]
    if job.spec["decoder"] == "embedded":
        raise InputError(f"The imported {role} is a Moses binary. Set `stages.decode: moses`.")
    share(folder, job.out / role)
    return {role: {"kind": stored["kind"], "path": stored["path"]}}


def _binarize(job: Job, role: str, text: Path) -> tuple[str, str]:
    from freshmt.train.moses_lm import binarize_lm
    from freshmt.train.moses_table import binarize_reordering, binarize_table

    out = job.out / role
    out.mkdir()
    if role == "lm":
        binary = out / "model.kenlm"
        binarize_lm(job.tools, text, binary, memory_mb=job.memory_mb, scratch=job.scratch)
        return KINDS[role], binary.name
    binarize = binarize_table if role == "table" else binarize_reordering
    return binarize(
        job.tools, text, out, decoder=job.spec["decoder"], threads=job.threads, scratch=job.scratch
    )
