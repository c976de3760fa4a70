"""Fetches a device's disturbance record, and saves it as COMTRADE."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from hifrelay.codegen.layout import SETTINGS_DTYPE
from hifrelay.codegen.settings import CURRENT_UNITS_AT_FULL_SCALE
from hifrelay.hil import protocol
from hifrelay.hil.device import Device
from hifrelay.hil.link import LinkError
from hifrelay.hil.protocol import Reply, Request
from hifrelay.host.recording import Recording


@dataclass(frozen=True)
class Disturbance:
    recording: Recording
    trigger_s: float  # from the first sample
    trigger_uptime_ms: int


def service_settings(device: Device) -> np.void:
    settings: np.void = np.frombuffer(device.identity.settings, SETTINGS_DTYPE)[0]
    return settings


def amps_per_unit(device: Device) -> float:
    """The scale comes from the device, since its settings may differ from the model's own range."""
    return 2.0 ** (int(service_settings(device)["amp_log2"]) / 4096)


def fetch_disturbance(device: Device, record_id: int) -> Disturbance:
    """Raises RefusedError if a newer record replaces this one meanwhile."""
    front_end, settings = device.model.front_end, service_settings(device)
    assert front_end, "a table model records nothing"
    roles = [role for bit, role in enumerate(front_end.channels) if device.identity.wired_channels >> bit & 1]
    frame_bytes, samples, frames = 2 * len(roles), b"", 1
    while (fetched := len(samples) // frame_bytes) < frames:
        body = protocol.PAIR.pack(record_id, fetched)
        reply = device.link.ask(
            Request.RECORD, body, Reply.RECORD, f"record {record_id} from frame {fetched}"
        )
        trigger_ms, _, frames, period, trigger_frame, decimation = reply.head
        if not reply.tail or len(reply.tail) % frame_bytes:
            raise LinkError(f"{device.link.name}: the device sent part of a frame of record {record_id}")
        samples += reply.tail

    phase_a = amps_per_unit(device) * CURRENT_UNITS_AT_FULL_SCALE
    full_scale = {role: (front_end.full_scale_v or 1.0) if role[0] == "v" else phase_a for role in roles}
    if "in" in full_scale:
        full_scale["in"] *= int(settings["residual_gain"]) / 65536
    columns = np.frombuffer(samples, "<i2").reshape(-1, len(roles)).T
    channels = {
        role: column * (full_scale[role] / 32768) for role, column in zip(roles, columns, strict=True)
    }
    rate_hz = front_end.rate_hz / decimation
    # COMTRADE wants the nominal frequency, and the relay tracks either one whatever its settings say.
    tracked_hz = front_end.rate_hz * 65536 / (period or int(settings["period"]))
    line_hz = 50.0 if tracked_hz < 55 else 60.0
    recording = Recording(
        channels, rate_hz, line_hz, f"{device.identity.board} record {record_id}", full_scale
    )
    return Disturbance(recording, trigger_frame / rate_hz, trigger_ms)


def save_disturbance(disturbance: Disturbance, booted: datetime, folder: Path) -> Path:
    """The device has no calendar, so its times count from `booted` on this computer's clock."""
    from hifrelay.host.writing import write_comtrade

    trigger = booted + timedelta(milliseconds=disturbance.trigger_uptime_ms)
    path = folder / f"disturbance-{trigger:%Y%m%d-%H%M%S-%f}.cfg"
    start = trigger - timedelta(seconds=disturbance.trigger_s)
    write_comtrade(disturbance.recording, path, trigger_s=disturbance.trigger_s, start=start)
    return path
