"""Logs as GitHub Actions writes them."""


def step(command, *output, second=1):
    header = [
        f"##[group]Run {command}",
        f"\x1b[36;1m{command}\x1b[0m",
        "shell: /usr/bin/bash -e {0}",
    ]
    lines = [*header, "env:", "  SETTING: 1", "##[endgroup]", *output]
    return "".join(f"2026-01-31T09:00:{second:02}.1234567Z {line}\n" for line in lines)


def failing_step(command, *output, second=1):
    return step(command, *output, "##[error]Process completed with exit code 1.", second=second)


def job_log(*steps):
    after = [
        "Post job cleanup.",
        *["[command]/usr/bin/git version"] * 200,
        "Cleaning up orphan processes",
    ]
    end = "".join(f"2026-01-31T09:01:00.0000000Z {line}\n" for line in after)
    return (
        f"\ufeff{step('actions/checkout@v4', 'Syncing repository', second=0)}{''.join(steps)}{end}"
    )
