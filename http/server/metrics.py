"""The daemon's counters and timings, in Prometheus's format."""

import itertools
from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from crook.actors.support.metrics import LIMITS, Timings
from crook.http.server.services import Services

COUNTERS = {
    "caught_crashes": "Crashes of a rule or of a repo's read, which restart no actor.",
    "git_reads": "Times that a work tree was read after a change.",
    "git_processes": "git processes started.",
    "herdr_snapshots": "Snapshots asked of Herdr.",
    "probes": "Listeners asked whether they speak HTTP.",
    "rows_computed": "Times that the rules ran for a pane.",
    "unwatched_trees": "Work trees that fell back to slow reads at the watch limit.",
}


def _histogram(name: str, meaning: str, timings: Timings) -> Metric:
    limits = [*map(str, LIMITS), "+Inf"]
    buckets = list(zip(limits, itertools.accumulate(timings.counts), strict=True))
    return HistogramMetricFamily(name, meaning, buckets, timings.total)


class _Daemon(Collector):
    """Collects the metrics from the daemon's own state, at each scrape."""

    def __init__(self, services: Services) -> None:
        self._services = services

    def collect(self) -> Iterator[Metric]:
        bus, metrics = self._services.bus, self._services.metrics
        for name, meaning in COUNTERS.items():
            yield CounterMetricFamily(f"crook_{name}", meaning, metrics.counts[name])
        drift = CounterMetricFamily(
            "crook_audit_drift", "Changes only an audit saw.", labels=["of"]
        )
        for observer in ("herdr", "git"):
            drift.add_metric([observer], metrics.counts[f"{observer}_drift"])
        yield drift
        restarts = CounterMetricFamily("crook_actor_restarts", "After a crash.", labels=["actor"])
        for actor, health in bus.health.items():
            restarts.add_metric([actor], health.restarts)
        yield restarts
        yield GaugeMetricFamily(
            "crook_subscribers", "Open WebSockets.", metrics.counts["subscribers"]
        )
        yield GaugeMetricFamily("crook_relays", "Open relays.", len(bus.relays))
        yield GaugeMetricFamily(
            "crook_panes", "Panes of live sessions.", len([*bus.panes.values()])
        )
        yield _histogram(
            "crook_change_to_push_seconds",
            "From the first sign of a change until its row was handed to a subscriber's socket.",
            metrics.push_timings,
        )


def exposition(services: Services) -> bytes:
    """The body of /metrics."""
    return generate_latest(_Daemon(services))
