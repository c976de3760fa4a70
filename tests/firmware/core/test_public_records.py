"""The shipped model on other people's records, none of which it was trained on."""

import pytest

from hifrelay.train.scores.event_scores import ARC_KINDS


@pytest.fixture
def replay(cli, public_data):
    def run(pattern, *options):
        (path,) = public_data.glob(pattern)
        done = cli("replay", path, "--json", *options)
        assert done.status == 0, done.err
        return done.json[0]["events"]

    return run


def test_the_atp_hif_is_picked_up_on_phase_a(replay):
    first, *_ = events = replay("ieee123-atp/*HIF.csv", "--channels", "ia=6,ib=7,ic=8")
    assert (first["kind"], first["level"]) == ("hif", "pickup")
    assert 0.3 < first["time_s"] < 0.45
    assert {(event["kind"], event["phases"]) for event in events} == {("hif", "a")}


@pytest.mark.parametrize(("name", "phases"), [("f1_1b", "b"), ("f2_1bc", "bc")])
def test_the_atp_faults_get_their_phases(replay, name, phases):
    events = replay(f"ieee123-atp/{name}*.cfg", "--channels", "ia=4,ib=5,ic=6", "--line-hz", 60)
    (typed,) = (event for event in events if event["element"] == "fault_type")
    assert typed["phases"] == phases
    assert 0.15 < typed["time_s"] < 0.19


@pytest.mark.parametrize("bay", ["01", "05", "07", "09", "58", "63"])
def test_tree_contact_is_picked_up_as_arcing(replay, bay):
    events = replay(f"field-events/tree-contact/BAY{bay}*.[cC][fF][gG]")
    assert any(event["kind"] in ARC_KINDS for event in events)


def test_tree_contact_in_secondary_amps_is_picked_up_too(replay):
    assert replay("field-events/tree-contact/*.csv")[0]["kind"] == "intermittent_arc"


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        ("field-events/motor-start/*.CFG", ("--channels", "ia=27,ib=28,ic=29")),
        ("field-events/motor-start/*.CFG", ("--channels", "ia=53,ib=54,ic=55")),
        ("field-events/motor-start/*.csv", ()),
        ("comtrade/drewsilcock/real_1999_bin.cfg", ()),
    ],
)
def test_healthy_records_raise_no_arcing_and_no_trip(replay, pattern, options):
    events = replay(pattern, *options)
    assert not [event for event in events if event["kind"] in ARC_KINDS or event["level"] == "trip"]
