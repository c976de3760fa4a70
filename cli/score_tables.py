"""Lays out results as tables, for the terminal and the HTML report alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hifrelay.cli.output import percent

if TYPE_CHECKING:
    from hifrelay.train.reproduce import Row

MOST_SQUARE_CLASSES = 20
MOST_LISTED_ERRORS = 20
_SCORES = {
    "accuracy": "accuracy",
    "hif_success_rate": "HIF success rate",
    "kappa": "kappa",
    "precision": "precision",
    "recall": "recall",
    "f_measure": "F-measure",
    "roc_area": "ROC area",
}
_SHARE_HEADER = ("records", "rate", "95% interval")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    shaded: bool = False  # a square of counts, whose diagonal is good


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _milliseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{1000 * seconds:.0f} ms"


def _shares(title: str, first: str, shares: Mapping[str, Mapping[str, Any]]) -> Table:
    rows = [
        (name, share["records"], percent(share["rate"]), " to ".join(map(percent, share["interval"])))
        for name, share in shares.items()
        if share["records"]
    ]
    return Table(title, (first, *_SHARE_HEADER), rows)


def _confusion(classes: Sequence[str], counts: Sequence[Sequence[int]]) -> Table:
    by_class = list(zip(classes, counts, strict=True))
    if len(classes) <= MOST_SQUARE_CLASSES:
        square = [(name, *row) for name, row in by_class]
        return Table("Confusion: a row for each true class", ("", *classes), square, shaded=True)
    errors = [
        (true, judged, count)
        for true, row in by_class
        for judged, count in zip(classes, row, strict=True)
        if count and true != judged
    ]
    return Table(
        f"Confusion among {len(classes)} classes: {'the commonest' if errors else 'no'} errors",
        ("true", "judged", "records"),
        sorted(errors, key=lambda error: -error[2])[:MOST_LISTED_ERRORS],
    )


def verdict_tables(result: Mapping[str, Any]) -> Iterator[Table]:
    rows = []
    for key, name in _SCORES.items():
        if result.get(key) is not None:
            show = percent if key in ("accuracy", "hif_success_rate") else _decimal
            rows.append((name, show(result[key]), " to ".join(map(show, result["intervals"][key]))))
    plan = result.get("cross_validation")
    how = (
        f"{plan['repeats']} x {plan['folds']}-fold cross-validation"
        if plan
        else f"model {result['model_hash'][:16]}"
    )
    origin = result["data"].get("origin", "given")
    yield Table(
        f"Verdicts on {result['records']} records ({origin}), {how}", ("score", "value", "95% interval"), rows
    )
    yield _confusion(result["classes"], result["confusion"])
    columns = ("precision", "recall", "f_measure", "roc_area")
    yield Table(
        "By class",
        ("class", "records", *(_SCORES[key] for key in columns)),
        [
            (name, scores["records"], *(_decimal(scores[key]) for key in columns))
            for name, scores in result["per_class"].items()
            if scores["records"]
        ],
    )
    yield _shares("HIF verdicts by surface", "surface", result.get("hif_by_surface", {}))
    yield _shares("HIF verdicts by fault current", "rms current", result.get("hif_by_current", {}))


def event_tables(events: Mapping[str, Any]) -> Iterator[Table]:
    hif = events["hif"]
    headline = {
        "HIF alarm, 5 A and over": hif["from_5_a"],
        "HIF alarm, 1 to 5 A, with the residual input": hif["1_to_5_a_with_residual"],
        "HIF alarm, 1 to 5 A, without it": hif["1_to_5_a_without"],
        "HIF alarm, any current": hif["all"],
        "downed conductor named, 5 A and over": events["downed_conductor"],
        "intermittent arc picked up": events["intermittent_arc_pickup"],
        "fault type and phases within 30 ms": events["fault_typing"],
    }
    yield _shares(f"Events at sensitivity {events['sensitivity']}: right phase, within 1 s", "", headline)
    yield Table(
        "Time to detect, 5 A and over",
        ("level", "median", "90th percentile"),
        [
            (level, _milliseconds(hif[level]["median_s"]), _milliseconds(hif[level]["p90_s"]))
            for level in ("pickup", "alarm")
            if hif[level]["median_s"] is not None
        ],
    )
    yield _shares("HIF alarms by fault current", "rms current", hif["by_current"])
    yield _shares("HIF alarms by surface", "surface", hif["by_surface"])
    yield _shares("HIF alarms by arc model, 5 A and over", "arc model", hif["by_arc_model_from_5_a"])
    yield Table(
        "False arcing alarms, and trips of any kind",
        ("nuisance", "events", "hours", "false", "95% bound, an event", "an hour"),
        [
            (
                kind,
                each["events"],
                f"{each['hours']:.3f}",
                each["false_alarms"],
                percent(each["per_event_95"]),
                f"{each['per_hour_95']:.1f}",
            )
            for kind, each in (events["false_alarms_by_kind"] | {"all": events["false_alarms"]}).items()
            if each["events"]
        ],
    )
    yield Table(
        "Across the dial",
        ("sensitivity", "HIFs alarmed", "5 A and over", "median alarm", "false alarms"),
        [
            (
                row["sensitivity"],
                percent(row["detected"]),
                percent(row["detected_from_5_a"]),
                _milliseconds(row["median_alarm_s"]),
                row["false_alarms"],
            )
            for row in events["dial"]
        ],
    )
    ours = ("hifrelay", "", percent(hif["all"]["rate"]), hif["missed"])
    baselines = [
        (
            row["name"],
            f"{'change of ' if row['relative'] else ''}{row['pickup_a']:.3g} A for {row['delay_s']:g} s",
            percent(row["detected"]),
            row["missed"],
        )
        for row in events["baselines"]
    ]
    yield Table(
        f"Baselines, tuned on this data to the same {events['false_alarms']['false_alarms']} false alarms",
        ("detector", "setting", "HIFs alarmed", "missed"),
        [ours, *baselines] if baselines else [],
    )


def _trip_tables(trips: Mapping[str, Any]) -> Iterator[Table]:
    headline = {
        "arcs tripped": trips["tripped"],
        "within the break time, 2.5 A and over": trips["in_time"],
        "healthy records tripped": trips["false_trips"],
    }
    yield _shares("Series-arc trips", "", headline)
    yield Table(
        "Time to trip",
        ("rms current", "arcs", "in time", "median", "worst", "limit at the lowest current"),
        [
            (
                name,
                band["arcs"],
                band["in_time"],
                *(_milliseconds(band[key]) for key in ("median_s", "worst_s", "limit_s")),
            )
            for name, band in trips["by_current"].items()
        ],
    )


def _differential_tables(elements: Mapping[str, Any]) -> Iterator[Table]:
    yield Table(
        "Differential trips, by the classifier and by percentage restraint",
        ("element", "class", "records", "would trip", "median", "worst"),
        [
            (
                element,
                label,
                trips["records"],
                trips["tripped"],
                *(_milliseconds(trips[key]) for key in ("median_s", "worst_s")),
            )
            for element, by_class in elements.items()
            for label, trips in by_class.items()
        ],
    )


def protection_tables(result: Mapping[str, Any]) -> list[Table]:
    """Of the alarms and trips, for whichever relay the model is."""
    layouts = {"events": event_tables, "trips": _trip_tables, "differential": _differential_tables}
    tables = (table for key, lay_out in layouts.items() if key in result for table in lay_out(result[key]))
    return [table for table in tables if table.rows]


def score_tables(result: Mapping[str, Any]) -> list[Table]:
    return [table for table in verdict_tables(result) if table.rows] + protection_tables(result)


def reproduction_table(paper: str, rows: Sequence["Row"]) -> Table:
    columns = {"paper": "paper", "ours_paper_features": "ours, its features", "ours": "ours"}
    shown = {key: name for key, name in columns.items() if any(getattr(row, key) is not None for row in rows)}
    return Table(
        f"{paper}: ours are simulated unless noted; * marks the paper's headline figures",
        ("case", "metric", *shown.values(), "note"),
        [
            (
                row.case + " *" * row.headline,
                row.metric,
                *(_decimal(getattr(row, key)) for key in shown),
                row.note,
            )
            for row in rows
        ],
    )


def _spread(figures: dict[str, Any] | None, middle: str, unit: str) -> str:
    if figures is None:
        return "-"
    records = f" (records: {figures['records']})" if "records" in figures else ""
    return f"{middle} {figures[middle]:.1f} {unit}, worst {figures['worst']:.1f} {unit}{records}"


def comparison_rows(summary: Mapping[str, Any]) -> dict[str, object]:
    """Of one target's comparison with the host."""
    pace = summary["times_real_time"]
    floats = f"floats, not bit-exact; {percent(summary['float_disagreement'])} differ from double precision"
    return {
        "Records": summary["records"],
        "Decisions": summary["decisions"],
        "Mismatches": summary["mismatches"],
        "Arithmetic": "integers, bit-exact" if summary["bit_exact"] else floats,
        "Host accuracy": percent(summary["host_accuracy"]),
        "Device accuracy": percent(summary["device_accuracy"]),
        "Device time a step": _spread(summary["device_step_us"], "mean", "us"),
        "Onset to trip": _spread(summary["trip_latency_ms"], "median", "ms"),
        "Onset to alarm": _spread(summary["alarm_latency_ms"], "median", "ms"),
        "Speed": f"{summary['records_per_s']:.2f} records/s" + (f", {pace:.2f} x real time" if pace else ""),
        "Link": ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in summary["link"].items()),
    }
