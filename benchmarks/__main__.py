"""Runs every benchmark behind docs/benchmarks.md, one at a time: python -m benchmarks DATA [--only WORD ...]

`communities` describes DATA, which here also has advice/stroke-trial.csv. The peers need
`pip install crowd-kit scikit-learn implicit vowpalwabbit`. Leave the machine alone meanwhile.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

QUALITY = """
-m benchmarks.accuracy DATA/votes --peers
-m benchmarks.attacks DATA/votes --seeds 3
-m benchmarks.ablation DATA/votes
-m benchmarks.fraud DATA
-m benchmarks.preferences DATA
-m benchmarks.false_alarms DATA
-m benchmarks.abuse DATA
-m benchmarks.ratings DATA/ratings/bitcoin-otc.csv -10 10
-m benchmarks.preference_ablation DATA --seeds 2
manage.py trust_simulate --adaptive --liars 0.1 0.5 0.9 --leaving 0.1 1
-m benchmarks.backtests DATA
-m benchmarks.review DATA/votes
-m benchmarks.advice_loop --seeds 1 --way library --way database --way vw --way oracle
-m benchmarks.advice_films DATA --vw
-m benchmarks.advice_trials --data DATA --trials 1000 --seeds 10
-m benchmarks.advice_quality --first-seed 100
-m benchmarks.advice_ablation
manage.py advice_simulate
manage.py advice_backtest DATA/advice/stroke-trial.csv --column advisee=hospital --column plan=advised \
    --column executed=done --fill adviser=trial --fill goal=independent \
    --success recovered --success not_recovered
"""
SPEED = """
-m benchmarks.fuse --votes DATA/votes
-m benchmarks.fuse --growth
-m benchmarks.kinds
-m benchmarks.risk_cost
-m benchmarks.revision
-m benchmarks.advice_score
-m benchmarks.interfaces
-m benchmarks.startup
-m benchmarks.imports --memory-rows 10000000
-m benchmarks.import_checks
-m benchmarks.import_checks --database sqlite
-m benchmarks.vote --database sqlite
-m benchmarks.vote
-m benchmarks.vote --celery
-m benchmarks.neighbour
-m benchmarks.host
-m benchmarks.host --database sqlite
-m benchmarks.host --database sqlite --wal
-m benchmarks.load
-m benchmarks.revise
-m benchmarks.rest
-m benchmarks.memory --opinions 3000000
-m benchmarks.workers
-m benchmarks.rerank
-m benchmarks.ranking
-m benchmarks.ranking --database postgres
-m benchmarks.ranking --votes
-m benchmarks.ranking --votes --database postgres
-m benchmarks.syncing
-m benchmarks.syncing --memory --rows 300000
-m benchmarks.admin_pages
-m benchmarks.admin_pages --database sqlite
"""
GROUPS = {"quality": QUALITY, "speed": SPEED}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=GROUPS, help="quality, speed, or part of a command")
    options, failed = parser.parse_args(), []
    for group, commands in GROUPS.items():
        for command in commands.strip().splitlines():
            if any(word == group or word in command for word in options.only):
                words, start = command.split(), time.monotonic()
                print("\n$ python", *words, flush=True)
                arguments = [word.replace("DATA", str(options.data)) for word in words]
                if subprocess.call([sys.executable, *arguments]):
                    failed.append(command)
                print(f"({time.monotonic() - start:.0f} s)", flush=True)
    sys.exit("\n".join(["These failed:", *failed]) if failed else 0)
