"""`python -m bench NAME` runs `bench/NAME.py`, whose `run()` yields rows."""

import argparse
import importlib
from dataclasses import asdict

from hifrelay.cli.output import print_json, print_table

NAMES = (
    "kernel",
    "relay",
    "forest",
    "selection",
    "arcs",
    "differential",
    "zones",
    "budget",
    "train",
    "simulate",
    "read",
)

parser = argparse.ArgumentParser(prog="python -m bench", description="Measure hifrelay beside a peer.")
parser.add_argument("name", choices=(*NAMES, "all"))
parser.add_argument("--json", action="store_true", help="print one JSON value")
arguments = parser.parse_args()

names = NAMES if arguments.name == "all" else (arguments.name,)
rows = [row for name in names for row in importlib.import_module(f"bench.{name}").run()]
if arguments.json:
    print_json([asdict(row) | {"ratio": row.ratio} for row in rows])
else:
    print_table(
        ("case", "ours", "peer", "unit", "ratio", "note"),
        (
            (
                row.case,
                *(f"{n:.5g}" if n else "-" for n in (row.ours, row.peer)),
                row.unit,
                f"{row.ratio:.2f}x" if row.ratio else "-",
                row.note,
            )
            for row in rows
        ),
    )
