"""A line's differential currents, and the recurrence plots of three of their cycles."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from hifrelay.api.recurrence import recurrence_matrices
from hifrelay.api.trace import Trace
from hifrelay.cli.report.drawing import COLOURS, as_svg, legend_beside
from hifrelay.host.recording import PHASE_CURRENTS, Recording

SHADES = 32  # with 50 or more, Matplotlib would draw the colour bar as a bitmap


@as_svg
def recurrence_chart(trace: Trace) -> Figure:
    """The cycles are the first, the last, and the one with the greatest distance."""
    line_hz = trace.rate_hz / trace.cycle_samples
    matrices = recurrence_matrices(Recording(dict(trace.waves), trace.rate_hz, line_hz))
    steps = sorted({0, int(matrices.distances_a.max(axis=(1, 2)).argmax()), len(matrices.time_s) - 1})
    figure = Figure((11, 4.3))
    waves = figure.add_axes((0.065, 0.69, 0.785, 0.29))
    time_s = trace.start_s + np.arange(len(trace.waves["ia"])) / trace.rate_hz
    lines = [
        waves.plot(time_s, trace.waves[role] + trace.waves[f"{role}2"], color=colour, linewidth=0.7)[0]
        for role, colour in zip(PHASE_CURRENTS, COLOURS, strict=False)
    ]
    legend_beside(waves, lines, [f"{role} + {role}2" for role in PHASE_CURRENTS])
    waves.set(xlim=(trace.start_s, trace.end_s), ylabel="differential, A")
    for place, step in enumerate(steps):
        end_s = trace.start_s + matrices.time_s[step]
        waves.axvspan(end_s - 1 / line_hz, end_s, color="#ffe3a3", zorder=0.6)
        axes = figure.add_axes((0.065 + 0.28 * place, 0.07, 0.22, 0.47))
        mesh = axes.pcolormesh(
            matrices.distances_a[step], vmin=0, cmap=colormaps["viridis"].resampled(SHADES)
        )
        figure.colorbar(mesh, label="distance, A")
        axes.set(aspect=1, xticks=range(0, 17, 4), yticks=range(0, 17, 4), ylabel="state" * (not place))
        axes.set_title(f"the cycle to {end_s:.4f} s", size=9)
    return figure
