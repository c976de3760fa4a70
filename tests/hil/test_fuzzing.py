"""The device's parsers under ASan and UBSan, which stop the program at the first fault."""

import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from hifrelay.hil import protocol
from hifrelay.hil.firmware import APPLICATION
from hifrelay.hil.framing import Deframer, frame
from hifrelay.hil.protocol import Refusal, Reply, Request
from hifrelay.hil.sample_coding import encode
from hifrelay.host.stimulus import prepare
from tests.hil.rig import compile_program, feeder

SCALES = [1, pytest.param(25, marks=pytest.mark.slow)]


@pytest.mark.parametrize("scale", SCALES)
def test_the_frame_parser_and_sample_decoder_survive_any_bytes(tmp_path, scale):
    paths = [
        path for name in ("framing", "crc32", "sample_coding") for path in APPLICATION.glob(f"{name}.[ch]")
    ]
    sources = {path.name: path.read_text() for path in [*paths, Path(__file__).with_name("fuzz_parsers.c")]}
    program = compile_program(sources, tmp_path, sanitise=True)
    done = subprocess.run([program, str(20_000 * scale)], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")


def request(kind, body=b"", tag=0):
    return protocol.HEADER.pack(kind, protocol.VERSION, tag) + body


def mutate(data, generator):
    at, count = generator.randrange(len(data)), generator.choice([1, 1, 2, 4, 30, 1500])
    inserted = generator.choice([generator.randbytes(count), b"\xff" * count, bytes(count), b""])
    return data[:at] + inserted + data[at + generator.choice([0, count, count]) :]


def mutated_session(model, stimulus, chunks, generator):
    """Most damage comes before the CRC is added, so that it reaches the code behind the framing."""
    run = generator.getrandbits(32)
    packets = [
        request(
            Request.BEGIN_TEST,
            protocol.BEGIN_TEST.pack(run, 0, bytes.fromhex(model.hash)) + stimulus.config.tobytes(),
        ),
        *(
            request(Request.SAMPLES, protocol.SAMPLES.pack(run, c.start, c.stop - c.start) + c.coded)
            for c in chunks
        ),
        request(Request.RESEND, protocol.PAIR.pack(run, generator.randrange(12))),
        request(generator.randrange(Request.HANG), generator.randbytes(generator.choice([0, 4, 8]))),
    ]
    for packet in packets:
        chance = generator.random()
        if chance < 0.25:
            packet = mutate(packet, generator)
        if packet[:1] != bytes([Request.HANG]):
            yield mutate(frame(packet), generator) if chance > 0.95 else frame(packet)


@pytest.mark.parametrize("scale", SCALES)
def test_the_application_survives_mutated_sessions(program, model, tmp_path, scale):
    generator, stimulus = random.Random(scale), prepare(feeder(0.08, 800, 0.05), model)
    chunks = list(encode(stimulus.frames, 960, 512))
    wire = [
        piece for _ in range(400 * scale) for piece in mutated_session(model, stimulus, chunks, generator)
    ]
    (tmp_path / "in").write_bytes(b"".join(wire) + frame(request(Request.IDENTIFY, tag=7)))
    with (tmp_path / "in").open() as serial_in, (tmp_path / "out").open("w") as serial_out:
        environment = {"FAKE_ADC": "/dev/null", "FAKE_SPEED": "1"}
        done = subprocess.run(
            program, stdin=serial_in, stdout=serial_out, stderr=subprocess.PIPE, env=environment, timeout=300
        )
    assert done.returncode == 0, done.stderr.decode()[-3000:]

    deframer = Deframer()
    replies = deframer.feed((tmp_path / "out").read_bytes())
    assert deframer.damaged == 0
    assert protocol.HEADER.unpack_from(replies[-1]) == (Reply.IDENTITY, protocol.VERSION, 7)
    assert Counter(reply[0] for reply in replies)[Reply.DECISION] > 500 * scale
    assert {reply[4] for reply in replies if reply[0] == Reply.REFUSED} == set(Refusal)
