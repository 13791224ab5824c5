"""What /metrics reports. Each project has its own, so that none sees another's."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from freshmt.serve.queue import QueueLimit


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"freshmt_{name}", about, labels, registry=own)

        def gauge(name: str, about: str, *labels: str) -> Gauge:
            return Gauge(f"freshmt_{name}", about, labels, registry=own)

        self.requests = counter("requests", "Requests answered.", "route", "status")
        self.seconds = Histogram(
            "freshmt_request_seconds", "Time taken to answer.", ["route"], registry=own
        )
        self.segments = counter("segments", "Segments translated.", "engine")
        self.recalled = counter("segments_from_memory", "Segments answered with their post-edit.")
        self.post_edits = counter("post_edits", "Post-edits stored.", "status")
        self.restarts = counter("decoder_restarts", "Decoders that crashed or froze.", "engine")
        self.unloads = counter("decoder_unloads", "Decoders that left to make room.", "engine")
        self._queued = gauge("queued_requests", "Requests waiting or in progress.", "queue")
        self._serving = gauge("serving", "1 for the release being served.", "engine", "release")

    def watched(self, queue: QueueLimit) -> QueueLimit:
        self._queued.labels(queue.name).set_function(lambda: queue.depth)
        return queue

    def note_serving(self, engine: str, before: str | None, now: str | None) -> None:
        if before:
            self._serving.remove(engine, before)
        if now:
            self._serving.labels(engine, now).set(1)
