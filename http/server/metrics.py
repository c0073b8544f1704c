"""The daemon's counters and timings, in Prometheus's format."""

import itertools
from collections.abc import Iterator, Mapping

import trio
from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from crook.actors.support.metrics import LIMITS, Timings
from crook.actors.support.quota import Quota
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


def _forge_metrics(quotas: Mapping[str, Quota]) -> Iterator[Metric]:
    """Each forge host's account. One that has not said what is left has no figure for it."""
    now = trio.current_time()
    requests = CounterMetricFamily("crook_forge_requests", "Made through gh.", labels=["host"])
    points = CounterMetricFamily("crook_forge_points", "GraphQL points spent.", labels=["host"])
    lately = GaugeMetricFamily(
        "crook_forge_last_hour_points",
        "Points spent in the last hour. Following pull requests takes under 3% of the quota.",
        labels=["host"],
    )
    limit = GaugeMetricFamily("crook_forge_quota", "Points an hour.", labels=["host"])
    left = GaugeMetricFamily(
        "crook_forge_remaining_points", "Left of the quota, for all tools.", labels=["host"]
    )
    for host, quota in quotas.items():
        requests.add_metric([host], quota.requests)
        points.add_metric([host], quota.points)
        lately.add_metric([host], quota.points_in_last_hour(now))
        if (remaining := quota.remaining(now)) is not None:
            limit.add_metric([host], quota.limit)
            left.add_metric([host], remaining)
    yield from (requests, points, lately, limit, left)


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
        for observer in ("herdr", "git", "shell"):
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
        yield from _forge_metrics(metrics.quotas)
        yield _histogram(
            "crook_change_to_push_seconds",
            "From the first sign of a change until its row was handed to a subscriber's socket.",
            metrics.push_timings,
        )


def exposition(services: Services) -> bytes:
    """The body of /metrics."""
    return generate_latest(_Daemon(services))
