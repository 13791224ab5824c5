"""Settings of the live."""

from freshmt.config.section import Section


class Live(Section):
    pass
