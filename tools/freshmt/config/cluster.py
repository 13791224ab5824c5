"""Settings of the cluster."""

from freshmt.config.section import Section


class Cluster(Section):
    pass
