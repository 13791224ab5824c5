"""What /metrics reports."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("freshmt_requests", "Requests answered.", ["route", "status"])
SECONDS = Histogram("freshmt_request_seconds", "Time taken to answer.", ["route"])
SEGMENTS = Counter("freshmt_segments", "Segments translated.", ["engine"])
RECALLED = Counter("freshmt_segments_from_memory", "Segments answered with their post-edit.")
POST_EDITS = Counter("freshmt_post_edits", "Post-edits stored.", ["status"])
QUEUED = Gauge("freshmt_queued_requests", "Requests waiting or in progress.", ["queue"])
RESTARTS = Counter("freshmt_decoder_restarts", "Decoders that crashed or froze.", ["engine"])
_SERVING = Gauge("freshmt_serving", "1 for the release being served.", ["engine", "release"])


def note_serving(engine: str, before: str | None, now: str | None) -> None:
    if before:
        _SERVING.remove(engine, before)
    if now:
        _SERVING.labels(engine, now).set(1)
