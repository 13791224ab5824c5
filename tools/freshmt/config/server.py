"""Settings of `freshmt serve`."""

from typing import Literal

from pydantic import Field, SecretStr

from freshmt.config.section import Section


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
    engine: Literal["smt", "nmt"] | None = Field(
        default=None,
        description="For requests that name no engine. Default: smt, unless only nmt is live.",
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
