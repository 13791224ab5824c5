"""Every setting of config.yaml, with its default and its explanation."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator

from freshmt.config.neural import NeuralSettings


class Section(BaseModel):
    """A field's description becomes its comment in config.yaml."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Cluster(Section):
    profile: str | None = Field(
        default=None,
        min_length=1,
        description="slurm, or the folder of your own Snakemake profile. Without one, jobs run "
        "on this machine.",
    )
    updates: list[Literal["slow", "quick", "tune"]] = Field(
        default=["slow"], description="The updates that use the profile."
    )
    threads: int = Field(default=8, ge=1, description="Most cores for one job on the cluster.")
    options: list[str] = Field(
        default=[],
        description="More of Snakemake's flags, as [--default-resources, slurm_partition=long].",
    )
    shard_pairs: int = Field(
        default=100_000,
        ge=100,
        description="A larger corpus is tokenised and aligned in shards of at most this size, "
        "with or without a cluster.",
    )
    mgiza_shard_pairs: int = Field(
        default=1_000_000,
        ge=100,
        description="The same for MGIZA, which learns from each shard alone.",
    )

    def profile_for(self, kind: str) -> str | None:
        return self.profile if kind in self.updates else None


class Inbox(Section):
    settle_seconds: float = Field(
        default=60, ge=0, description="A file that changed more recently waits for the next update."
    )
    partner_hours: float = Field(
        default=24, ge=0, description="How long one side of a text waits for the other."
    )
    keep_days: float = Field(
        default=30, ge=0, description="How long a file stays in inbox/taken. Its pairs are stored."
    )
    unconfirmed: bool = Field(default=False, description="Take drafts too, as `add --unconfirmed`.")


class Online(Section):
    memory: bool = Field(
        default=True, description="Answer a source that was post-edited with its newest post-edit."
    )
    tier: bool = Field(
        default=True, description="Let the phrase-based engine learn from each post-edit at once."
    )
    max_pairs: int = Field(
        default=20_000,
        ge=1,
        le=200_000,
        description="Most post-edits that it holds, at a few kB each. The oldest leave first.",
    )
    tuning_iterations: int = Field(
        default=1,
        ge=0,
        le=100,
        description="Rounds of tuning for its weights at a slow update. 0 keeps the defaults.",
    )


class Stale(Section):
    hours: float = Field(default=36, gt=0, description="Longest wait for a good update.")
    slow_days: float = Field(default=10, gt=0, description="Longest wait for a good slow update.")


class Deadlines(Section):
    idle_minutes: float = Field(
        default=30, gt=0, description="A job on this machine that uses no CPU for this long."
    )
    step_hours: float = Field(
        default=48,
        gt=0,
        description="An update in which no job ends for this long, a cluster's queue included.",
    )


class Server(Section):
    host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="Address to listen on. Any but loopback needs api_key or accept_no_key.",
    )
    port: int = Field(default=8080, ge=0, le=65535, description="0 takes any free port.")
    api_key: SecretStr | None = Field(
        default=None, description="Clients must send this. Default: $FRESHMT_API_KEY."
    )
    write_key: SecretStr | None = Field(
        default=None,
        description="Post-edits need this key, in place of api_key. Default: $FRESHMT_WRITE_KEY.",
    )
    accept_no_key: bool = Field(
        default=False, description="Listen beyond loopback although there is no api_key."
    )
    host_names: list[str] = Field(
        default=[],
        description="Names, beside this machine's, that clients use for a server with no api_key.",
    )
    engine: str | None = Field(
        default=None,
        description="For requests that name no engine: smt or nmt. Default: smt, unless only nmt "
        "is live.",
    )
    xmlrpc_text: Literal["tokenised", "raw"] = Field(
        default="tokenised",
        description="What XML-RPC clients send and get: tokenised, as with mosesserver, or raw.",
    )
    max_body_bytes: int = Field(default=1_000_000, ge=1000, description="Largest request.")
    max_segment_chars: int = Field(default=5000, ge=1, description="Longest segment.")
    max_segments: int = Field(
        default=1000, ge=1, description="Most segments or post-edits in one request."
    )
    max_queue: int = Field(
        default=64, ge=1, description="Most requests in progress or waiting, for each engine."
    )
    deadline_s: float = Field(
        default=30, gt=0, description="A decoder silent for this long at its work is restarted."
    )


Language = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$")]
Layout = Literal["old-new", "in-out", "3-tables", "batch"]
Toolchain = Literal["embedded", "moses"]
Casing = Literal["truecase", "lower"]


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
        default="by-domain",
        description="by-domain (one in-domain and one out-of-domain language model, whatever "
        "the layout), separate (one for each table), or single.",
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
        default=5, ge=0, description="Newest releases of each engine that `gc` keeps."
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
    live: Online = Field(
        default=Online(), description="Online learning: what the server learns between updates."
    )
    server: Server = Field(default=Server(), description="`freshmt serve`.")
    moses: Moses = Field(default=Moses(), description="Used by the stages that run on Moses.")
    neural: NeuralSettings = Field(
        default=NeuralSettings(), description="The neural engine. It needs the extra freshmt[nmt]."
    )

    def toolchain_of(self, stage: str) -> Toolchain:
        chosen: Toolchain | None = getattr(self.stages, stage)
        return chosen or self.toolchain

    @property
    def decoder(self) -> Literal["embedded", "moses", "moses2"]:
        return self.moses.decoder if self.toolchain_of("decode") == "moses" else "embedded"

    @model_validator(mode="after")
    def _refuse_unworkable_mixes(self) -> Self:
        if self.toolchain_of("align") == "moses" and self.cleaning.max_ratio > 9:
            raise ValueError(
                "MGIZA cannot align pairs with a length ratio over 9. "
                "Lower cleaning.max_ratio, or set stages.align to embedded"
            )
        return self
