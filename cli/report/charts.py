"""Charts of scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hifrelay.cli.report.drawing import COLOURS, MUTED, as_svg, label
from hifrelay.cli.report.page import legible
from hifrelay.train.reproduce import Row

_HALF_PAGE_IN = (5.4, 3.4)


@as_svg
def roc_chart(scores: Mapping[str, Any]) -> Figure:
    """Of many classes, those with the least area are drawn."""
    figure = Figure(_HALF_PAGE_IN)
    axes = figure.add_axes((0.12, 0.13, 0.84, 0.85))
    areas = {name: scores["per_class"][name]["roc_area"] for name in scores["roc"]}
    names = sorted(areas, key=areas.__getitem__)[: len(COLOURS)]
    axes.plot([0, 1], [0, 1], ":", color="#c3ccd6")
    lines = [
        axes.plot(scores["roc"][name]["false_rate"], scores["roc"][name]["true_rate"], color=colour)[0]
        for name, colour in zip(names, COLOURS, strict=False)
    ]
    axes.legend(lines, [f"{areas[name]:.3f}  {label(name)}" for name in names], loc="lower right")
    axes.set(xlabel="false positive rate", ylabel="true positive rate", xlim=(-0.02, 1), ylim=(0, 1.02))
    return figure


@as_svg
def detection_chart(series: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> Figure:
    """Each series maps the same bands of fault current to a rate and its interval."""
    figure = Figure(_HALF_PAGE_IN)
    axes = figure.add_axes((0.12, 0.17, 0.86, 0.74))
    bands = next(iter(series.values()))
    for number, (name, shares) in enumerate(series.items()):
        places = np.arange(len(bands)) + 0.16 * (number - (len(series) - 1) / 2)
        rates = np.array([shares[band]["rate"] for band in bands])
        errors = np.abs(np.array([shares[band]["interval"] for band in bands]).T - rates)
        axes.errorbar(places, rates, errors, fmt="o-", color=COLOURS[number], elinewidth=0.7, label=name)
    ticks = [band.replace(" to ", "-").replace(" A and over", "+").removesuffix(" A") for band in bands]
    axes.set_xticks(
        range(len(bands)),
        [f"{tick}\n({share['records']})" for tick, share in zip(ticks, bands.values(), strict=True)],
    )
    axes.set(xlabel="rms fault current in A (records)", ylabel="detected", ylim=(-0.03, 1.03))
    axes.set_xlim(-0.5, len(bands) - 0.5)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure


@as_svg
def paper_chart(rows: Sequence[Row]) -> Figure:
    """Rates that both the paper and we give."""
    height_in = 0.8 + 0.24 * len(rows)
    figure = Figure((11, height_in))
    axes = figure.add_axes((0.5, 0.35 / height_in, 0.48, 1 - 0.7 / height_in))
    places = range(len(rows))
    papers, ours = np.array([(row.paper, row.ours) for row in rows], float).T
    axes.hlines(places, papers, ours, color="#c3ccd6")
    axes.plot(papers, places, "o", color=MUTED, markerfacecolor="white", markersize=8, label="paper")
    axes.plot(ours, places, "o", color=COLOURS[0], markersize=5, label="ours")
    if any(row.ours_paper_features is not None for row in rows):
        theirs = np.array([row.ours_paper_features for row in rows], float)
        axes.plot(theirs, places, "x", color=COLOURS[3], markersize=5, label="ours, on its features")
    axes.set_yticks(places, [legible(f"{row.case}: {row.metric}", 84) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
    return figure
