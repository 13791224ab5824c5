"""Settings of the inbox."""

from pydantic import Field

from freshmt.config.section import Section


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
