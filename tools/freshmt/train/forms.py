"""A model's two plain forms: Moses's text, and the embedded decoder's mapped file."""

from pathlib import Path

MAPPED = "model.bin"
TEXT = {"table": "phrase-table.gz", "reordering": "reordering-table.gz", "lm": "model.arpa"}
# What moses.ini calls each role, in either form.
KINDS = {"table": "PhraseDictionaryMemory", "reordering": "LexicalReordering", "lm": "KENLM"}


def to_mapped(role: str, text: Path, mapped: Path) -> None:
    from freshmt.train.lm import pack_lm
    from freshmt.train.table import pack_reordering, pack_table

    {"table": pack_table, "reordering": pack_reordering, "lm": pack_lm}[role](text, mapped)


def to_text(role: str, mapped: Path, text: Path) -> None:
    from freshmt.train.lm import write_arpa
    from freshmt.train.table import write_reordering_text, write_table_text

    writers = {"table": write_table_text, "reordering": write_reordering_text, "lm": write_arpa}
    writers[role](mapped, text)
