"""Every setting of config.yaml, with its default and its explanation."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from freshmt.config.neural import NeuralSettings
from freshmt.config.section import Section, setting


class Cluster(Section):
    profile: str | None = setting(
        None,
        "slurm, or the folder of your own Snakemake profile. Without one, jobs run "
        "on this machine.",
        min_length=1,
    )
    updates: list[Literal["slow", "quick", "tune"]] = setting(
        ["slow"], "The updates that use the profile."
    )
    threads: int = setting(8, "Most cores for one job on the cluster.", ge=1)
    options: list[str] = setting(
        [], "More of Snakemake's flags, as [--default-resources, slurm_partition=long]."
    )
    shard_pairs: int = setting(
        100_000,
        "A larger corpus is tokenised and aligned in shards of at most this size, "
        "with or without a cluster.",
        ge=100,
    )
    mgiza_shard_pairs: int = setting(
        1_000_000, "The same for MGIZA, which learns from each shard alone.", ge=100
    )
    table_shard_pairs: int = setting(
        2_000_000, "The same for an embedded table, whose shards are pruned alone.", ge=100
    )

    def profile_for(self, kind: str) -> str | None:
        return self.profile if kind in self.updates else None


class Inbox(Section):
    settle_seconds: float = setting(
        60, "A file that changed more recently waits for the next update.", ge=0
    )
    partner_hours: float = setting(24, "How long one side of a text waits for the other.", ge=0)
    keep_days: float = setting(
        30, "How long a file stays in inbox/taken. Its pairs are stored.", ge=0
    )
    unconfirmed: bool = setting(False, "Take drafts too, as `add --unconfirmed`.")


class Online(Section):
    memory: bool = setting(True, "Answer an in-domain source with its newest translation in force.")
    tier: bool = setting(True, "Let the phrase-based engine learn from each post-edit at once.")
    max_pairs: int = setting(
        20_000,
        "Most post-edits that it holds, at a few kB each. The oldest leave first.",
        ge=1,
        le=200_000,
    )
    tuning_iterations: int = setting(
        1, "Rounds of tuning for its weights at a slow update. 0 keeps the defaults.", ge=0, le=100
    )


class Stale(Section):
    hours: float = setting(36, "Longest wait for a good update.", gt=0)
    slow_days: float = setting(10, "Longest wait for a good slow update.", gt=0)


class Deadlines(Section):
    idle_minutes: float = setting(30, "A job on this machine that uses no CPU for this long.", gt=0)
    step_hours: float = setting(
        48, "An update in which no job ends for this long, a cluster's queue included.", gt=0
    )


class Server(Section):
    host: str = setting(
        "127.0.0.1",
        "Address to listen on, if served alone. Any but loopback needs api_key or accept_no_key.",
        min_length=1,
    )
    port: int = setting(8080, "0 takes any free port.", ge=0, le=65535)
    api_key: SecretStr | None = setting(
        None, "Clients must send this. Default, if served alone: $FRESHMT_API_KEY."
    )
    write_key: SecretStr | None = setting(
        None,
        "Post-edits need this key, in place of api_key. Default, if alone: $FRESHMT_WRITE_KEY.",
    )
    accept_no_key: bool = setting(False, "Listen beyond loopback although there is no api_key.")
    host_names: list[str] = setting(
        [], "Names, beside this machine's, that clients use for a server with no api_key."
    )
    engine: str | None = setting(
        None,
        "For requests and commands that name no engine: smt or nmt. Default: the one that scores "
        "better on the gate pairs.",
    )
    xmlrpc_text: Literal["tokenised", "raw"] = setting(
        "tokenised", "What XML-RPC clients send and get: tokenised, as with mosesserver, or raw."
    )
    max_body_bytes: int = setting(1_000_000, "Largest request.", ge=1000)
    max_file_bytes: int = setting(10_000_000, "Largest request that uploads a file.", ge=1000)
    max_segment_chars: int = setting(5000, "Longest segment.", ge=1)
    max_segments: int = setting(1000, "Most segments or post-edits in one request.", ge=1)
    max_queue: int = setting(64, "Most requests in progress or waiting, for each engine.", ge=1)
    deadline_s: float = setting(
        30, "A decoder silent for this long at its work is restarted.", gt=0
    )


Language = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$")]
Layout = Literal["old-new", "in-out", "3-tables", "batch"]
Toolchain = Literal["embedded", "moses"]
Casing = Literal["truecase", "lower"]


class Stages(Section):
    align: Toolchain | None = setting(None, "embedded is freshmt's own; moses is MGIZA.")
    table: Toolchain | None = setting(None, "Phrase and reordering tables.")
    lm: Toolchain | None = setting(None, "moses is KenLM's lmplz.")
    decode: Toolchain | None = setting(None, "See also moses.decoder.")
    tune: Toolchain | None = setting(None, "moses is kbmira.")


def _check_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from error
    return pattern


Pattern = Annotated[str, AfterValidator(_check_pattern)]


class Cleaning(Section):
    max_tokens: int = setting(80, "Most words and marks on either side.", ge=1, le=100)
    max_ratio: float = setting(9, "Most tokens on one side for each on the other.", ge=1)
    screen: bool = setting(
        True, "Set aside in-domain pairs that are in the wrong language, or do not fit each other."
    )
    skip_duplicates: bool = setting(False, "Leave out a file's pairs that the project has already.")


class Alignment(Section):
    effort: float = setting(1, "Scales the embedded aligner's sweeps.", gt=0, le=100)


class Table(Section):
    max_length: int = setting(7, "Longest phrase, in tokens.", ge=1, le=7)
    good_turing: bool = setting(True, "Smooth phrase counts.")
    keep_best: int = setting(50, "Options stored for a source phrase; 0 is all.", ge=0)
    prune: bool = setting(True, "Leave out long out-of-domain pairs seen once, and quantise.")


class LanguageModel(Section):
    order: int = setting(5, "Longest n-gram.", ge=2, le=6)
    prune: bool = setting(True, "Leave out long out-of-domain n-grams seen once.")


class Search(Section):
    pop_limit: int = setting(400, "Hypotheses tried for each stack.", ge=1, le=100_000)
    stack: int = setting(400, "Hypotheses kept in each stack.", ge=1, le=100_000)
    distortion_limit: int = setting(6, "Longest jump, in source words.", ge=0, le=30)
    table_limit: int = setting(20, "Options used for a source phrase and table.", ge=1)


class Tuning(Section):
    iterations: int = setting(8, "Most rounds of decoding and MIRA.", ge=1, le=100)
    nbest: int = setting(100, "Translations listed for a sentence.", ge=2, le=10_000)
    seed: int = setting(1, "Seeds tuning and the gate's bootstrap.", ge=0)


class HeldOut(Section):
    dev: int = setting(1000, "Most pairs sampled for tuning.", ge=0)
    gate: int = setting(500, "Most pairs sampled for the gate.", ge=0)


# Halfway between a harmless release and one that is 2 BLEU worse.
_TOLERANCE = 1.0


class Gate(Section):
    significance: float = setting(
        0.05, "Refuse a drop in BLEU with a p-value under this.", gt=0, le=0.5
    )
    tolerance: float = setting(
        _TOLERANCE, "Pass a drop of up to this many BLEU points, even so. 0 counts as 1.", ge=0
    )
    report_test: Literal["slow", "always", "never"] = setting(
        "slow", "When the test set is scored; slow covers every update that tunes."
    )

    @property
    def tolerated_drop(self) -> float:
        # `init` used to write 0 into every config.yaml, so that is nobody's choice.
        return self.tolerance or _TOLERANCE


class Moses(Section):
    root: str | None = setting(None, "Holds bin/ and scripts/. Default: $MOSES_ROOT.")
    mgiza_root: str | None = setting(None, "MGIZA's programs. Default: $MGIZA_ROOT.")
    programs: dict[str, str] = setting({}, "Single programs, as {lmplz: /path/lmplz}.")
    decoder: Literal["moses", "moses2"] = setting(
        "moses", "moses2 is faster, but cannot say where inline tags belong."
    )
    accept_exposed_server: bool = setting(
        False,
        "Start mosesserver even where it cannot have a private network namespace. "
        "It then listens on every interface, with no API key.",
    )


class Settings(Section):
    source: Language = Field(description="Language to translate from, such as en or pt-BR.")
    target: Language = Field(description="Language to translate into.")
    layout: Layout = setting(
        "3-tables", "How the data is split into components: old-new, in-out, 3-tables or batch."
    )
    toolchain: Toolchain = setting(
        "embedded", "embedded, or moses for your own Moses, MGIZA and KenLM."
    )
    casing: Casing = setting(
        "truecase", "truecase, or lower to train and score on lower-cased text."
    )
    update: Literal["both", "table", "lm"] = setting(
        "both", "What a quick update rebuilds: both, table or lm."
    )
    lms: Literal["separate", "single", "by-domain"] = setting(
        "by-domain",
        "by-domain (one in-domain and one out-of-domain language model, whatever "
        "the layout), separate (one for each table), or single.",
    )
    reserve: int = setting(
        2000,
        "A slow update leaves the newest half of the in-domain pairs, up to this "
        "many, in NEW, so that NEW has tuned weights before the first quick update.",
        ge=0,
    )
    protected: list[Pattern] = setting(
        [], "Regular expressions for more text that is never translated, such as 'SKU-\\w+'."
    )
    threads: int = setting(0, "Cores to use; 0 is all.", ge=0)
    memory_mb: int = setting(4000, "Memory for building one table or LM.", ge=100)
    state_dir: str = setting("state", "Folder of the ledger and locks. It must be on a local disk.")
    keep_releases: int = setting(5, "Newest releases of each engine that `gc` keeps.", ge=0)
    notify: str | None = setting(
        None,
        "A shell command, run in the project folder when an update fails, is refused "
        "or rejects a file. It gets a JSON summary on standard input, and has a minute.",
    )
    stages: Stages = setting(Stages(), "A toolchain for one stage; null follows above.")
    cleaning: Cleaning = setting(Cleaning(), "Pairs past these are set aside by `add`.")
    alignment: Alignment = setting(Alignment(), "Word alignment.")
    table: Table = setting(Table(), "Phrase tables.")
    lm: LanguageModel = setting(LanguageModel(), "Language models.")
    search: Search = setting(Search(), "The decoder's beam.")
    tuning: Tuning = setting(Tuning(), "Batch MIRA.")
    held_out: HeldOut = setting(
        HeldOut(), "Sampled from the in-domain pairs, a tenth at most, where you add no such set."
    )
    gate: Gate = setting(Gate(), "The test that a release passes before it goes live.")
    stale: Stale = setting(Stale(), "Past these, `status --check` exits 1.")
    deadlines: Deadlines = setting(Deadlines(), "What counts as frozen, and is stopped.")
    inbox: Inbox = setting(Inbox(), "Files that each update takes in first.")
    cluster: Cluster = setting(Cluster(), "Running jobs on other machines.")
    live: Online = setting(Online(), "Online learning: what the server learns between updates.")
    server: Server = setting(Server(), "`freshmt serve`.")
    moses: Moses = setting(Moses(), "Used by the stages that run on Moses.")
    neural: NeuralSettings = setting(
        NeuralSettings(), "The neural engine. It needs the extra freshmt[nmt]."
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
