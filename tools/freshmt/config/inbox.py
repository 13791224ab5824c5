"""Settings of the inbox."""

from freshmt.config.section import Section


class Inbox(Section):
    pass
