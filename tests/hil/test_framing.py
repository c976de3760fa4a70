from hypothesis import given
from hypothesis import strategies as st

from hifrelay.hil.framing import MAX_WIRE_BYTES, Deframer, frame

packets = st.lists(st.sampled_from([0, 1, 0xC0, 0xDB, 0xDC, 0xDD]), min_size=1, max_size=20).map(bytes)


def test_wire_bytes_match_a_hand_calculation():
    # 0xCBF43926 is the published check value of CRC-32.
    assert frame(b"123456789") == b"\xc0123456789\x26\x39\xf4\xcb\xc0"
    assert frame(b"\xc0\xdb").startswith(b"\xc0\xdb\xdc\xdb\xdd")


@given(st.lists(packets), st.integers(1, 9), st.binary())
def test_packets_survive_any_cutting_and_leading_noise(sent, step, noise):
    wire, deframer = noise + b"".join(map(frame, sent)), Deframer()
    assert [each for at in range(0, len(wire), step) for each in deframer.feed(wire[at : at + step])] == sent


@given(packets)
def test_any_flipped_bit_loses_that_packet_alone(packet):
    wire = frame(packet)
    for bit in range(8, 8 * len(wire) - 8):
        damaged = (int.from_bytes(wire, "little") ^ 1 << bit).to_bytes(len(wire), "little")
        deframer = Deframer()
        assert deframer.feed(damaged + frame(b"next")) == [b"next"]
        assert deframer.damaged


def test_an_endless_packet_is_dropped():
    deframer = Deframer()
    for _ in range(20):
        assert deframer.feed(bytes(MAX_WIRE_BYTES)) == []
    assert (deframer.feed(frame(b"ok")), deframer.damaged) == ([b"ok"], 1)
