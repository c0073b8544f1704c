"""`make bench`, or `make bench ARGS="relay churn"` for some parts. See docs/performance.md."""

import contextlib
import os
import platform
import resource
import shutil
import sys

from tests.bench import agents, churn, clashes, features, freshness, page, repos, scale, serving
from tests.bench.world import World
from tests.support import network

USUAL = [
    freshness.against_caches,
    freshness.silent_servers,
    agents.herdr_events,
    agents.questions,
    repos.large_repo,
    serving.against_bare_quart,
    serving.relay,
    serving.shutdown,
    repos.storms,
    features.transcripts,
    features.every_feature,
    page.status_change,
    page.opening,
    repos.work_trees,
    clashes.overlap,
    scale.ten_times,
]
PARTS = {part.__name__: part for part in (*USUAL, churn.churn)}
VERDICTS = {True: "met", False: "**missed**", None: "not shown"}


def main(names):
    if unknown := set(names) - PARTS.keys():
        sys.exit(f"No such part: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
    if missing := [tool for tool in ("git", "lsof", "ps", "node") if not shutil.which(tool)]:
        sys.exit(f"The benchmark needs {', '.join(missing)}.")
    network.isolate()
    if not network.is_isolated():
        sys.exit(
            "The baseline probes every port, so the benchmark needs a Linux network namespace."
        )
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    panes = "real Herdr" if os.environ.get("HERDR_BIN") else "the built-in host"
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, ", end="")
    print(f"Python {platform.python_version()}, {panes}; 50 panes, 10 agents, 10 repos.\n")
    print("| Measure | crook | Against | Target | |\n|---|---|---|---|---|")
    with contextlib.ExitStack() as cleanup:
        world = World(cleanup, 10)
        for part in map(PARTS.get, names) if names else USUAL:
            for *cells, met in part(world):
                print(f"| {' | '.join(cells)} | {VERDICTS[met]} |", flush=True)


main(sys.argv[1:])
