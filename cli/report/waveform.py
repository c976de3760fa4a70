"""One record over time: currents with the relay's events, wavelet bands and votes."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pywt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import NDArray

from hifrelay.api.trace import Trace, gravity, is_phase_current
from hifrelay.cli.report.drawing import COLOURS, INK, MUTED, as_svg, label, legend_beside
from hifrelay.host.events import Event
from hifrelay.host.recording import PHASE_CURRENTS

LEVEL_COLOURS = {"info": "#7a8793", "pickup": "#c77700", "alarm": "#c2410c", "trip": "#b3261e"}
BAND_COLOURS = ("#b9d3ea", "#7fb0d8", "#3f86bf", "#6b4c9a", "#12263a")
WAVELET, BANDS = "db4", 5
COLUMNS = 800  # across the plot
MOST_MARKS = 60
MOST_VOTES = 4
_LEFT, _RIGHT, _WIDTH_IN = 0.065, 0.85, 11


@as_svg
def excerpt_chart(
    trace: Trace, events: Sequence[Event], classes: Sequence[str], onset_s: float | None
) -> Figure:
    currents = {role: wave for role, wave in trace.waves.items() if is_phase_current(role)}
    panels = {"current, A": currents}
    if "in" in trace.waves:
        panels["residual, A"] = {"in": trace.waves["in"]}
    elif set(PHASE_CURRENTS) <= currents.keys():
        panels["residual, A"] = {"ia + ib + ic": np.sum([currents[role] for role in PHASE_CURRENTS], axis=0)}
    if voltages := {role: wave for role, wave in trace.waves.items() if role.startswith("v")}:
        panels["voltage, V"] = voltages

    heights_in = [1.35, *[0.85] * (len(panels) - 1), 1.05, 0.85]
    total_in = sum(heights_in) + 0.9
    figure = Figure((_WIDTH_IN, total_in))
    margins = {"left": _LEFT, "right": _RIGHT, "top": 1 - 0.4 / total_in, "bottom": 0.42 / total_in}
    rows = figure.subplots(
        len(heights_in), sharex=True, height_ratios=heights_in, gridspec_kw=margins | {"hspace": 0.14}
    )
    for axes, (name, waves) in zip(rows, panels.items(), strict=False):
        _draw_waves(axes, trace, waves)
        axes.set_ylabel(name)
    if "residual, A" in panels:  # so that the rounding of the samples does not fill the panel
        least_a, (low_a, high_a) = rows[0].get_ylim()[1] / 500, rows[1].get_ylim()
        rows[1].set_ylim(min(low_a, -least_a), max(high_a, least_a))
    _draw_bands(rows[-2], trace, currents, events)
    _draw_votes(rows[-1], trace, classes)
    rows[-1].set(xlim=(trace.start_s, trace.end_s), xlabel="time, s")
    figure.align_ylabels()
    _mark(rows, events, onset_s)
    return figure


@as_svg
def overview_chart(trace: Trace, events: Sequence[Event]) -> Figure:
    """The whole of a long record, with the excerpt shaded."""
    figure = Figure((_WIDTH_IN, 1.75))
    axes = figure.add_axes((_LEFT, 0.24, _RIGHT - _LEFT, 0.54))
    lines = [
        axes.plot(
            (np.arange(len(peaks)) + 0.5) * trace.duration_s / len(peaks), peaks, color=colour, linewidth=0.8
        )[0]
        for peaks, colour in zip(trace.peaks_a.values(), cycle(COLOURS))
    ]
    shade = axes.axvspan(trace.start_s, trace.end_s, color="#ffe3a3", linewidth=2, zorder=0.6)
    legend_beside(axes, [*lines, shade], [*trace.peaks_a, "shown below"])
    axes.set(xlim=(0, trace.duration_s), xlabel="time, s", ylabel="peak, A")
    _mark([axes], events, None)
    return figure


def _draw_waves(axes: Axes, trace: Trace, waves: Mapping[str, NDArray[np.float32]]) -> None:
    lines = []
    for wave, colour in zip(waves.values(), cycle(COLOURS if len(waves) > 1 else [INK])):
        kept = extremes(wave, COLUMNS)
        lines += axes.plot(trace.start_s + kept / trace.rate_hz, wave[kept], color=colour, linewidth=0.7)
    axes.yaxis.set_major_locator(MaxNLocator(4))
    legend_beside(axes, lines, list(waves))


def extremes(wave: NDArray[np.floating], columns: int) -> NDArray[np.intp]:
    """The indices of the lowest and highest sample in each column, so that thinning loses no pulse."""
    width = -(-len(wave) // columns)
    blocks = np.pad(wave, (0, -len(wave) % width), "edge").reshape(-1, width)
    starts = width * np.arange(len(blocks))
    return np.union1d(starts + blocks.argmin(axis=1), starts + blocks.argmax(axis=1))


def band_levels(wave: NDArray[np.floating], block: int) -> NDArray[np.float64]:
    """[band, block]: the rms of each detail band, d1 first, in blocks of samples. Both ends are unsound."""
    parts = pywt.mra(wave.astype(float), WAVELET, BANDS, transform="dwt", mode="symmetric")[:0:-1]
    count = len(wave) // block
    return np.sqrt(np.mean(np.square(parts)[:, : count * block].reshape(BANDS, count, block), axis=2))


def _draw_bands(
    axes: Axes, trace: Trace, currents: Mapping[str, NDArray[np.float32]], events: Sequence[Event]
) -> None:
    """Of the phase that the gravest event names, else of the one whose bands vary most."""
    block = round(trace.cycle_samples / 2)
    edge = -(-(7 << BANDS) // block)  # blocks that the longest filter reaches from either end
    if len(next(iter(currents.values()))) < (2 * edge + 2) * block:
        axes.set(yticks=[], ylabel="bands: too short")
        return
    levels = {role: band_levels(wave, block)[:, edge:-edge] + 1e-4 for role, wave in currents.items()}
    named = [f"i{phase}" for phase in max(events, key=gravity).phases] if events else []
    role = max(
        [role for role in named if role in levels] or levels,
        key=lambda role: np.log(levels[role]).std(axis=1).sum(),
    )
    times_s = trace.start_s + (edge + 0.5 + np.arange(levels[role].shape[1])) * block / trace.rate_hz
    lines = [
        axes.plot(times_s, level, color=colour)[0]
        for level, colour in zip(levels[role], BAND_COLOURS, strict=True)
    ]
    tops_khz = trace.rate_hz / 2000 / 2.0 ** np.arange(BANDS)
    legend_beside(
        axes, lines, [f"d{band}  {top / 2:.2g}-{top:.2g} kHz" for band, top in enumerate(tops_khz, 1)]
    )
    low, high = np.floor(np.log10(levels[role].min())), np.floor(np.log10(levels[role].max())) + 1
    axes.set(yscale="log", ylabel=f"bands of {role}, A", ylim=(10**low, 10**high))
    axes.yaxis.set_major_locator(LogLocator(numticks=5))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def _draw_votes(axes: Axes, trace: Trace, classes: Sequence[str]) -> None:
    highest = trace.votes.max(axis=0, initial=0)
    leading = np.argsort(-trace.votes.sum(axis=0) - len(trace.votes) * (highest > 0.5), kind="stable")
    shown = [index for index in leading[:MOST_VOTES] if highest[index] > 0.1]
    colours = iter((COLOURS[3], COLOURS[6], COLOURS[5], COLOURS[4]))
    lines = [
        axes.step(
            trace.step_s,
            trace.votes[:, index],
            where="post",
            color="#a5b1bd" if classes[index] == "normal" else next(colours),
        )[0]
        for index in shown
    ]
    if lines:
        legend_beside(axes, lines, [label(classes[index]) for index in shown])
    axes.set(ylabel="vote", ylim=(-0.05, 1.05), yticks=[0, 0.5, 1])


def _mark(rows: Sequence[Axes], events: Sequence[Event], onset_s: float | None) -> None:
    """A line for each event in view. Names go on two tiers, to the gravest first, while there is room."""
    start_s, end_s = rows[0].get_xlim()
    seen = sorted((event for event in events if start_s <= event.time_s <= end_s), key=gravity, reverse=True)
    marks = [
        (event.time_s, f"{event.level}: {label(event.kind)} {event.phases}", LEVEL_COLOURS[event.level], "-")
        for event in seen[:MOST_MARKS]
    ]
    if onset_s is not None and start_s <= onset_s <= end_s:
        marks.insert(0, (onset_s, "true onset", MUTED, "--"))
    tiers: list[list[tuple[float, float]]] = [[], []]
    for time_s, _, colour, style in reversed(marks):
        for axes in rows:
            axes.axvline(time_s, color=colour, linestyle=style, linewidth=1)
    for time_s, name, colour, style in marks:
        at, width = (time_s - start_s) / (end_s - start_s), 0.0085 * len(name)
        leftwards = style == "--" or at + width > 1.15
        low = at - width * leftwards
        for tier, taken in enumerate(tiers):
            if all(low >= right or low + width <= left for left, right in taken):
                taken.append((low, low + width))
                rows[0].annotate(
                    name, (at, 1), (0, 3 + 12 * tier), "axes fraction", "offset points",
                    color=colour, weight="bold", ha="right" if leftwards else "left",
                )  # fmt: skip
                break
