import numpy as np

from hifrelay.cli.report.sections import event_section
from hifrelay.cli.score_tables import verdict_tables


def test_many_classes_give_a_list_of_errors_and_not_a_square():
    counts = 9 * np.eye(30, dtype=int)
    counts[3, 7], counts[20, 1] = 2, 5
    classes = [f"c{number}" for number in range(30)]
    result = {"records": 277, "model_hash": "", "data": {}, "per_class": {}}
    _, confusion, *_ = verdict_tables(result | {"classes": classes, "confusion": counts.tolist()})
    assert confusion.rows == [("c20", "c1", 5), ("c3", "c7", 2)]


def test_a_page_shows_series_arc_trips():
    share = {"records": 4, "rate": 0.75, "interval": (0.3, 0.95)}
    trips = {"tripped": share, "in_time": share, "false_trips": share | {"records": 0}, "by_current": {}}
    (table,) = event_section({"trips": trips}).blocks
    assert table.rows[0] == ("arcs tripped", 4, "75.00%", "30.00% to 95.00%")
