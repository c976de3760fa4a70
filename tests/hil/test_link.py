"""The link on a bad bench: a run gives the host's decisions or names the cause."""

import itertools
import random
import time

import numpy as np
import pytest

from hifrelay.base.errors import CheckError, InputError
from hifrelay.hil import framing, protocol
from hifrelay.hil.firmware import application_sources
from hifrelay.hil.link import LinkError, identify
from hifrelay.hil.target import open_target
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Stimulus, prepare, table_stimulus
from tests.hil.rig import compile_application, feeder, rule_model, table_model

pytestmark = pytest.mark.usefixtures("impatient")


@pytest.fixture(scope="module")
def stimulus(model):
    return prepare(feeder(fault_a=30), model)


@pytest.fixture(scope="module")
def expected(model, stimulus):
    decisions = Relay(model).run(stimulus)
    assert len(decisions) > 30
    return decisions.tobytes()


def damage(kind, every_bytes, seed=0):
    """Spoils one place in each `every_bytes` on average."""
    generator = random.Random(seed)
    passed, due = 0, every_bytes // 2

    def spoil(data):
        nonlocal passed, due
        at, passed = due - passed, passed + len(data)
        if at >= len(data):
            return data
        due = passed + generator.randrange(2 * every_bytes)
        middle = {
            "drop": b"",
            "flip": bytes([data[at] ^ 1 << generator.randrange(8)]),
            "repeat": data[at : at + 1] * 2,
        }
        return data[:at] + middle[kind] + data[at + 1 :]

    return spoil


def after(count, action):
    """Runs `action` on the traffic once, when `count` bytes have passed."""
    passed = 0

    def watch(data):
        nonlocal passed
        before, passed = passed, passed + len(data)
        return (action(data) or b"") if before <= count < passed else data

    return watch


def test_a_clean_run_equals_the_host_and_repeats(start_device, model, stimulus, expected):
    device = start_device()
    with open_target(model, "pico", device.url) as target:
        assert target.description == f"pico firmware on port {device.url}"
        assert target.self_test_passed
        first, second = target.measure(stimulus), target.measure(stimulus)
    assert first.decisions.tobytes() == second.decisions.tobytes() == expected
    assert (first.damaged_packets, first.restarts) == (0, 0)
    assert first.step_s.sum() > 0


@pytest.mark.parametrize("kind", ["drop", "flip", "repeat"])
@pytest.mark.parametrize("direction", ["to_device", "to_host"])
def test_damaged_bytes_give_the_same_result(start_device, model, stimulus, expected, kind, direction):
    device = start_device()
    with open_target(model, port=device.url) as target:
        setattr(device, direction, damage(kind, 2500))
        run = target.measure(stimulus)
    assert run.decisions.tobytes() == expected
    assert (run.resent_packets if direction == "to_device" else run.damaged_packets) > 0


def test_damage_both_ways_from_the_first_byte(start_device, model, stimulus, expected):
    device = start_device()
    device.to_device, device.to_host = damage("flip", 3000, 1), damage("drop", 2000, 2)
    with open_target(model, port=device.url) as target:
        assert [target.run(stimulus).tobytes() for _ in range(3)] == [expected] * 3


def test_whole_packets_repeated_both_ways(start_device, model, stimulus, expected):
    def doubler():
        deframer = framing.Deframer()
        return lambda data: b"".join(framing.frame(packet) * 2 for packet in deframer.feed(data))

    device = start_device()
    device.to_device, device.to_host = doubler(), doubler()
    with open_target(model, port=device.url) as target:
        assert target.run(stimulus).tobytes() == expected


def test_samples_of_an_earlier_record_are_not_taken(start_device, model, stimulus, expected):
    deframer, stale = framing.Deframer(), []

    def replay_old_samples(data):
        packets = []
        for packet in deframer.feed(data):
            packets += [packet, *stale] if packet[0] == protocol.Request.BEGIN_TEST else [packet]
            if packet[0] == protocol.Request.SAMPLES and not stale:
                stale.append(packet)
        return b"".join(map(framing.frame, packets))

    device = start_device()
    device.to_device = replay_old_samples
    with open_target(model, port=device.url) as target:
        target.run(prepare(feeder(fault_a=900, onset_s=0), model))
        assert target.run(stimulus).tobytes() == expected


def test_a_reset_in_mid_run_restarts_the_record(start_device, model, stimulus, expected):
    device = start_device()
    device.to_device = after(6000, lambda _: device.reset())
    with open_target(model, port=device.url) as target:
        run = target.measure(stimulus)
    assert (run.decisions.tobytes(), run.restarts) == (expected, 1)


def test_a_device_that_keeps_resetting_is_given_up(start_device, model, stimulus):
    device, deframer = start_device(), framing.Deframer()

    def reset_on_samples(data):
        if any(
            packet[0] == protocol.Request.SAMPLES and not any(packet[8:12]) for packet in deframer.feed(data)
        ):
            device.reset()
        return data

    device.to_device = reset_on_samples
    with (
        pytest.raises(LinkError, match=r"left test mode.*gave up on feeder after 4 tries"),
        open_target(model, port=device.url) as target,
    ):
        target.run(stimulus)


def test_an_unplugged_port_is_named(start_device, model, stimulus):
    device = start_device()
    device.to_device = after(6000, lambda _: device.unplug())
    with (
        pytest.raises(LinkError, match=r"unplugged.*to pass frame \d+"),
        open_target(model, port=device.url) as target,
    ):
        target.run(stimulus)


@pytest.mark.parametrize(
    ("direction", "line", "message"),
    [
        ("to_host", lambda data: b"", "to pass frame 0, after 0 decisions; nothing arrived"),
        ("to_host", lambda data: data.swapcase(), r"bytes arrived, with \d+ intact replies and \d+ damaged"),
        # Short requests pass and are answered, but no packet of samples ever does.
        ("to_device", lambda data: data[:40], r"to pass frame 0.* with \d+ intact replies and 0 damaged"),
    ],
)
def test_a_hopeless_line_ends_at_the_deadline(start_device, model, stimulus, direction, line, message):
    device = start_device()
    with pytest.raises(LinkError, match=message), open_target(model, port=device.url) as target:
        begin = target.device._begin_test
        target.device._begin_test = lambda stimulus: (begin(stimulus), setattr(device, direction, line))[0]
        target.run(stimulus)


def test_a_board_that_is_slow_to_boot_is_waited_for(start_device, model):
    device, count = start_device(), itertools.count()
    device.to_device = lambda data: data if next(count) > 3 else b""
    assert identify(device.url).model_hash == model.hash


def test_an_echoing_or_missing_port_is_named(tmp_path):
    with pytest.raises(LinkError, match="TX is joined to RX"):
        identify("loop://")
    with pytest.raises(LinkError, match="cannot open the port"):
        identify(str(tmp_path / "ttyUSB9"))


def test_the_handshake_refuses_another_model_board_layout_or_version(start_device, model, monkeypatch):
    url = start_device().url

    def connect(model=model, board=None):
        with open_target(model, board, url):
            pass

    with pytest.raises(CheckError, match=f"holds model {model.hash[:16]}"):
        connect(rule_model(threshold=49))
    with pytest.raises(InputError, match="is a pico, but --board says stm32f4"):
        connect(board="stm32f4")
    monkeypatch.setattr("hifrelay.hil.device.SETTINGS_DTYPE", np.dtype("i4"))
    with pytest.raises(CheckError, match="another hifrelay built its firmware"):
        connect()
    monkeypatch.setattr(protocol, "VERSION", 2)
    with pytest.raises(LinkError, match="speaks protocol version 1 and this hifrelay speaks 2"):
        connect()


def test_settings_out_of_range_are_refused(start_device, model, stimulus):
    bad = Stimulus(stimulus.frames, np.zeros(1, stimulus.config.dtype)[0], stimulus.rate_hz)
    with (
        pytest.raises(LinkError, match="settings are out of range"),
        open_target(model, port=start_device().url) as target,
    ):
        target.run(bad)


def test_driven_outputs_never_run_ahead_of_the_signal(start_device, model, stimulus):
    with open_target(model, port=start_device().url, drive_outputs=True) as target:
        started = time.monotonic()
        target.run(stimulus)
        assert time.monotonic() - started >= 0.4


def test_a_wide_table_model_travels_on_a_damaged_line(start_device, tmp_path):
    model = table_model(320)
    rows = np.random.default_rng(0).integers(-(2**31) + 1, 2**31, (25, 320), np.int32)
    device = start_device(compile_application(application_sources(model, "pico"), tmp_path, sanitise=True))
    with open_target(model, port=device.url) as target:
        device.to_host = damage("flip", 30_000)
        assert target.self_test_passed
        decisions = target.run(table_stimulus(rows))
    np.testing.assert_array_equal(decisions["features"], rows)
    np.testing.assert_array_equal(decisions["votes"].argmax(axis=1), rows[:, -1] >= 0)
    with pytest.raises(InputError, match="up to 320 features"):
        application_sources(table_model(321), "pico")
