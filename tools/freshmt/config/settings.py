"""Every setting of config.yaml, with its default and its explanation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from freshmt.config.cluster import Cluster
from freshmt.config.inbox import Inbox
from freshmt.config.live import Live
from freshmt.config.neural import NeuralSettings
from freshmt.config.operations import Deadlines, Stale
from freshmt.config.section import Section
from freshmt.config.server import Server

Language = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$")]
Layout = Literal["old-new", "in-out", "3-tables", "batch"]
Toolchain = Literal["embedded", "moses"]
Casing = Literal["truecase", "lower"]

# For new projects only, so that no existing config.yaml changes its meaning.
RECOMMENDED_LAYOUT = {"layout": "3-tables", "lms": "by-domain"}


class Stages(Section):
    align: Toolchain | None = Field(
        default=None, description="embedded is eflomal; moses is MGIZA."
    )
    table: Toolchain | None = Field(default=None, description="Phrase and reordering tables.")
    lm: Toolchain | None = Field(default=None, description="moses is KenLM's lmplz.")
    decode: Toolchain | None = Field(default=None, description="See also moses.decoder.")
    tune: Toolchain | None = Field(default=None, description="moses is kbmira.")


class Cleaning(Section):
    max_tokens: int = Field(
        default=80, ge=1, le=100, description="Most words and marks on either side."
    )
    max_ratio: float = Field(
        default=9, ge=1, description="Most tokens on one side for each on the other."
    )
    skip_duplicates: bool = Field(
        default=False, description="Leave out a file's pairs that the project has already."
    )


class Alignment(Section):
    effort: float = Field(default=1, gt=0, le=100, description="Scales eflomal's sampling time.")


class Table(Section):
    max_length: int = Field(default=7, ge=1, le=7, description="Longest phrase, in tokens.")
    good_turing: bool = Field(default=True, description="Smooth phrase counts.")
    keep_best: int = Field(
        default=50, ge=0, description="Options stored for a source phrase; 0 is all."
    )


class LanguageModel(Section):
    order: int = Field(default=5, ge=2, le=6, description="Longest n-gram.")


class Search(Section):
    pop_limit: int = Field(
        default=400, ge=1, le=100_000, description="Hypotheses tried for each stack."
    )
    stack: int = Field(default=400, ge=1, le=100_000, description="Hypotheses kept in each stack.")
    distortion_limit: int = Field(
        default=6, ge=0, le=30, description="Longest jump, in source words."
    )
    table_limit: int = Field(
        default=20, ge=1, description="Options used for a source phrase and table."
    )


class Tuning(Section):
    iterations: int = Field(
        default=8, ge=1, le=100, description="Most rounds of decoding and MIRA."
    )
    nbest: int = Field(
        default=100, ge=2, le=10_000, description="Translations listed for a sentence."
    )
    seed: int = Field(default=1, ge=0, description="Seeds tuning and the gate's bootstrap.")


class HeldOut(Section):
    dev: int = Field(default=1000, ge=0, description="Most pairs sampled for tuning.")
    gate: int = Field(default=300, ge=0, description="Most pairs sampled for the gate.")


class Gate(Section):
    significance: float = Field(
        default=0.05, gt=0, le=0.5, description="Refuse a drop in BLEU with a p-value under this."
    )
    tolerance: float = Field(
        default=0, ge=0, description="Pass a drop of up to this many BLEU points, even so."
    )
    report_test: Literal["slow", "always", "never"] = Field(
        default="slow",
        description="When the test set is scored; slow covers every update that tunes.",
    )


class Moses(Section):
    root: str | None = Field(
        default=None, description="Holds bin/ and scripts/. Default: $MOSES_ROOT."
    )
    mgiza_root: str | None = Field(
        default=None, description="MGIZA's programs. Default: $MGIZA_ROOT."
    )
    programs: dict[str, str] = Field(
        default={}, description="Single programs, as {lmplz: /path/lmplz}."
    )
    decoder: Literal["moses", "moses2"] = Field(
        default="moses", description="moses2 is faster, but cannot say where inline tags belong."
    )
    accept_exposed_server: bool = Field(
        default=False,
        description="Start mosesserver even where it cannot have a private network namespace. "
        "It then listens on every interface, with no API key.",
    )


class Settings(Section):
    source: Language = Field(description="Language to translate from, such as en or pt-BR.")
    target: Language = Field(description="Language to translate into.")
    layout: Layout = Field(
        default="3-tables",
        description="How the data is split into components: old-new, in-out, 3-tables or batch.",
    )
    toolchain: Toolchain = Field(
        default="embedded", description="embedded, or moses for your own Moses, MGIZA and KenLM."
    )
    casing: Casing = Field(
        default="truecase", description="truecase, or lower to train and score on lower-cased text."
    )
    update: Literal["both", "table", "lm"] = Field(
        default="both", description="What a quick update rebuilds: both, table or lm."
    )
    lms: Literal["separate", "single", "by-domain"] = Field(
        default="separate",
        description="separate (a language model for each table), single, or by-domain (one "
        "in-domain and one out-of-domain, whatever the layout). `freshmt init` writes by-domain "
        "unless it is given --layout.",
    )
    reserve: int = Field(
        default=2000,
        ge=0,
        description="A slow update leaves the newest half of the in-domain pairs, up to this "
        "many, in NEW, so that NEW has tuned weights before the first quick update.",
    )
    threads: int = Field(default=0, ge=0, description="Cores to use; 0 is all.")
    memory_mb: int = Field(default=4000, ge=100, description="Memory for building one table or LM.")
    state_dir: str = Field(
        default="state", description="Folder of the ledger and locks. It must be on a local disk."
    )
    keep_releases: int = Field(
        default=5, ge=0, description="Newest releases of each track that `gc` keeps."
    )
    notify: str | None = Field(
        default=None,
        description="A shell command, run in the project folder when an update fails, is refused "
        "or rejects a file. It gets a JSON summary on standard input, and has a minute.",
    )
    stages: Stages = Field(
        default=Stages(), description="A toolchain for one stage; null follows above."
    )
    cleaning: Cleaning = Field(
        default=Cleaning(), description="Pairs past these are set aside by `add`."
    )
    alignment: Alignment = Field(default=Alignment(), description="Word alignment.")
    table: Table = Field(default=Table(), description="Phrase tables.")
    lm: LanguageModel = Field(default=LanguageModel(), description="Language models.")
    search: Search = Field(default=Search(), description="The decoder's beam.")
    tuning: Tuning = Field(default=Tuning(), description="Batch MIRA.")
    held_out: HeldOut = Field(
        default=HeldOut(),
        description="Sampled from the in-domain pairs, a tenth at most, where you add no such set.",
    )
    gate: Gate = Field(
        default=Gate(), description="The test that a release passes before it goes live."
    )
    stale: Stale = Field(default=Stale(), description="Past these, `status --check` exits 1.")
    deadlines: Deadlines = Field(
        default=Deadlines(), description="What counts as frozen, and is stopped."
    )
    inbox: Inbox = Field(default=Inbox(), description="Files that each update takes in first.")
    cluster: Cluster = Field(default=Cluster(), description="Running jobs on other machines.")
    live: Live = Field(default=Live(), description="What the server learns between updates.")
    server: Server = Field(default=Server(), description="`freshmt serve`.")
    moses: Moses = Field(default=Moses(), description="Used by the stages that run on Moses.")
    neural: NeuralSettings = Field(
        default=NeuralSettings(), description="The neural track. It needs the extra freshmt[nmt]."
    )

    def toolchain_of(self, stage: str) -> Toolchain:
        chosen: Toolchain | None = getattr(self.stages, stage)
        return chosen or self.toolchain

    @property
    def decoder(self) -> str:
        """embedded, moses or moses2."""
        return self.moses.decoder if self.toolchain_of("decode") == "moses" else "embedded"

    @model_validator(mode="after")
    def _refuse_unworkable_mixes(self) -> Self:
        if self.toolchain_of("align") == "moses" and self.cleaning.max_ratio > 9:
            raise ValueError(
                "MGIZA cannot align pairs with a length ratio over 9. "
                "Lower cleaning.max_ratio, or set stages.align to embedded"
            )
        return self
