import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.base.errors import InputError
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.span import Span
from hifrelay.sim.study import built_in_studies, load_study

FIELD = 'extends = "field"\n'


@given(low=st.floats(1e-3, 1e3), ratio=st.floats(1, 1e3), logarithmic=st.booleans(), seed=st.integers(0, 99))
def test_a_draw_stays_in_its_range(low, ratio, logarithmic, seed):
    ends = [low, low * ratio]
    value = Span.model_validate({"log": ends} if logarithmic else ends).draw(np.random.default_rng(seed))
    assert low <= value <= ends[1] * (1 + 1e-12)


def test_a_log_range_has_its_median_at_the_geometric_mean():
    rng, wide = np.random.default_rng(0), Span.model_validate({"log": [1, 100]})
    assert np.median([wide.draw(rng) for _ in range(2000)]) == pytest.approx(10, rel=0.15)


@pytest.mark.parametrize("name", built_in_studies())
def test_a_built_in_study_finds_its_feeders(name):
    assert all(feeder.path.is_file() for feeder in load_study(name).feeders)


def test_the_paper_s_studies_have_960_records_and_nuisance_is_unseen_and_healthy():
    for name in ("microgrid", "microgrid-weather", "ieee13"):
        assert len(Simulation(load_study(name))) == 960
    nuisance, field = load_study("nuisance"), load_study("field")
    assert not {f.name for f in nuisance.chosen_feeders} & {f.name for f in field.chosen_feeders}
    assert not {"hif", "shunt_fault", "broken_conductor"} & {event.kind for event in nuisance.chosen_events}


def test_classes_take_turns_for_as_long_as_each_lasts():
    study = load_study("microgrid", only=["normal", "lg", "ll"], per_class=2, counts={"normal": 1, "ll": 3})
    names = [record.recording.name for record in Simulation(study)]
    assert names == ["normal-00000", "lg-00000", "ll-00000", "lg-00001", "ll-00001", "ll-00002"]


def test_more_records_than_a_data_set_can_index_are_refused():
    with pytest.raises(InputError, match=r"per_class: makes \d+ records, past the limit"):
        Simulation(load_study("zones", per_class=100_000))


def test_extending_changes_tables_key_by_key(tmp_path):
    (path := tmp_path / "mine.toml").write_text(FIELD + "[sensor]\nadc_bits = 14\n")
    study = load_study(path, snr_db=30, seed=9)
    assert (study.name, study.seed, study.sensor.snr_db) == ("mine", 9, 30)
    assert (study.sensor.adc_bits, study.sensor.narrow_share) == (14, 0.6)


def test_an_arc_model_can_be_left_out_or_kept_alone():
    def models(**choice):
        return {e.model for e in load_study("field", **choice).chosen_events if e.class_name == "hif"}

    assert models(only=["mayr"]) == {"mayr"}
    assert models(without=["diode"]) == models() - {"diode"} != models()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("per_clas = 3", "per_clas: Extra"),
        ("version = 2", "version: 2 is newer"),
        ("duration_s = 0.1", "onset_s: must end"),
        ("duration_s = 60\n[sensor]\nrate_hz = 100000", "at most 2000000 samples"),
        ('only = ["arc"]', "only: 'arc' is none of"),
        ('events = [{kind = "meteor"}]', "events.0: kind must be one of"),
        ('events = [{kind = "hif", model = "diode", current_a = [9, 1]}]', "events.0.current_a: the low end"),
        ("[conditions]\nwander = {log = [0, 0.1]}", "conditions.wander: a log range"),
        ("[conditions]\nwander = nan", "conditions.wander"),
        ("[conditions]\nwander = true", "conditions.wander: write a number"),
        ('feeders = [{file = "ieee13", relay = "Line.nine"}]', "relay: there is no closed line"),
        ('feeders = [{file = "gone.dss", relay = "x"}]', r"gone\.dss: no such feeder file"),
        ('feeders = [{file = "ieee14", relay = "x"}]', "feeders.0.file: .*ieee13"),
        ('feeders = [{file = "ieee13", relay = "feeder", buses = ["999"]}]', "buses: '999'"),
        ('feeders = [{file = "ieee13", relay = "671-680"}]', "no load beyond it"),
        (
            'events = [{kind = "islanding"}]\nfeeders = [{file = "ieee13", relay = "feeder"}]',
            "needs a generator",
        ),
        ('events = [{kind = "quiet", label = "=1+1"}]', "events.0.label: it names files"),
        ('events = [{kind = "quiet", label = "../up"}]', "events.0.label: it names files"),
        ('events = [{kind = "quiet"}, {kind = "quiet", label = "Normal"}]', "differ only in case"),
        ("[sensor]\nfull_scale_a = 1e300", "sensor.full_scale_a"),
        ("seed = ", "not a UTF-8 TOML file"),
    ],
)
def test_a_bad_study_names_its_field(tmp_path, text, message):
    (path := tmp_path / "bad.toml").write_text(FIELD + text)
    with pytest.raises(InputError, match=message):
        Simulation(load_study(path))
