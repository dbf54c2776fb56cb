"""Run every benchmark, each in a fresh process, and print their tables as Markdown."""

import os
import platform
import subprocess
import sys

from benchmarks.measure import wants_full

BENCHMARKS = [
    "scale",
    "advice",
    "playtests",
    "null_playtests",
    "ablations",
    "findings",
    "plan",
    "forest",
    "thesis",
    "thesis_noise",
    "pairs_speed",
    "pairs_accuracy",
    "pairs_rates",
    "reading",
    "server",
    "server_kills",
    "clients",
    "adaptation",
]

options = ["--full"] * wants_full(__doc__)
print(f"# {platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
failed = []
for name in BENCHMARKS:
    print(f"\n## {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options]).returncode:
        failed.append(name)
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
