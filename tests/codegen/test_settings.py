import pytest

from hifrelay.base.errors import InputError
from hifrelay.codegen.features import FrontEnd
from hifrelay.codegen.settings import Settings, load_settings, lower_settings

TEXT = 'sensitivity = 7\n\n[overcurrent]\npickup_a = 250\ncurve = "IEEE-Very"\ninstantaneous_a = "OFF"\n'


def saved(tmp_path, content):
    path = tmp_path / "relay.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("content", [TEXT, TEXT.replace("\n", "\r\n"), TEXT.encode("utf-8-sig")])
def test_a_file_changes_only_what_it_names(tmp_path, content):
    overcurrent = {"pickup_a": 250, "curve": "ieee-very", "instantaneous_a": "off"}
    assert load_settings(saved(tmp_path, content)) == Settings(sensitivity=7, overcurrent=overcurrent)


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("sensitivity = 11", "sensitivity"),
        ("sensitivity = true", "sensitivity"),
        ("sensitivty = 3", "sensitivty"),
        ("version = 2", "version"),
        ("[arcing]\ntrip = true", "arcing.trip"),
        ("[arcing]\ncoordination_delay_s = nan", "arcing.coordination_delay_s"),
        ('[overcurrent]\npickup_a = "400 A"', "overcurrent.pickup_a"),
        ('[overcurrent]\ncurve = "inverse"', "overcurrent.curve"),
        ("sensitivity = ", "line 1"),
    ],
)
def test_a_mistake_names_file_and_field(tmp_path, text, field):
    with pytest.raises(InputError, match=f"relay.toml.*{field}"):
        load_settings(saved(tmp_path, text + "\n"))


def test_amps_and_seconds_become_counts_and_frames():
    settings = Settings(arcing={"coordination_delay_s": 0.5}, overcurrent={"pickup_a": 250})
    config = lower_settings(settings, FrontEnd(full_scale_a=1000, rate_hz=24_000, line_hz=60))
    assert config["inverse_pickup"] == 2_965_821  # 250 A x 1.41421 / 1000 A x 32768 x 256
    assert config["arc_trip_delay"] == 12_000
    assert config["period"] == 400 * 65536
    assert config["arc_trip"] == 0


def test_a_pickup_under_one_unit_is_not_turned_off():
    config = lower_settings(Settings(inputs={"full_scale_a": 1e7}, overcurrent={"pickup_a": 0.1}), FrontEnd())
    assert config["inverse_pickup"] == 1


def test_a_pickup_that_cannot_be_measured_is_refused():
    with pytest.raises(InputError, match=r"overcurrent\.instantaneous_a.*full_scale_a"):
        lower_settings(Settings(overcurrent={"instantaneous_a": 9000}), FrontEnd(full_scale_a=1500))
