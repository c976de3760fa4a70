from collections.abc import Sequence

from hifrelay.cli.report import provenance
from hifrelay.cli.report.charts import paper_chart
from hifrelay.cli.report.page import Block, Chart, Page, Remark, Section, Tile
from hifrelay.cli.score_tables import reproduction_table
from hifrelay.train.reproduce import Plan, Row

MOST_CHARTED_ROWS = 40


def reproduction_page(arguments: Sequence[str], paper: str, plan: Plan, rows: Sequence[Row]) -> Page:
    both = [row for row in rows if row.paper is not None and row.ours is not None]
    rates = [row for row in both if 0 <= (row.paper or 0) <= 1 and 0 <= (row.ours or 0) <= 1]
    headline = [row for row in rates if row.headline] or rates
    tiles = [
        Tile(f"Ours: {row.metric}", f"{row.ours:.4g}", f"paper {row.paper:.4g} · {row.case}")
        for row in ([row for row in both if row.headline] or both)[:4]
    ]
    tiles.append(Tile("Figures compared", f"{len(both):,}", f"of {len(rows):,} rows"))
    chart: list[Block] = [Chart("", paper_chart(headline[:MOST_CHARTED_ROWS]), wide=True)] if headline else []
    if plan.per_class or plan.folds:
        chart.insert(0, Remark("This run is not of the paper's size, so its figures may say little.", "warn"))
    facts: list[provenance.Fact] = [
        ("Seed", _study_seeds() if plan.seed is None else plan.seed),
        ("Records a class", plan.per_class or "as in the paper"),
        ("Folds", plan.folds or "as in the paper"),
    ]
    return Page(
        f"Reproduction of {paper}",
        "The paper's figures beside ours. Ours are simulated unless a note says otherwise.",
        tiles,
        [
            Section("Paper beside ours", chart),
            Section("Every figure", [reproduction_table(paper, rows)]),
            provenance.repeat_section(arguments, facts),
        ],
    )


def _study_seeds() -> str:
    from hifrelay.sim.study import built_in_studies, load_study

    return "each study's own: " + ", ".join(f"{name} {load_study(name).seed}" for name in built_in_studies())
