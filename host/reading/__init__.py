"""Users' recordings: COMTRADE, delimited text, `.mat` and `.npz`, and lists of them."""

from hifrelay.host.reading.folders import find_recordings
from hifrelay.host.reading.labels import LabelList, is_label_list
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.stream import RecordingFile, Stretch, open_recording, open_samples, read_recording
from hifrelay.host.reading.summary import Summary, inspect_recording

__all__ = [
    "LabelList",
    "ReadOptions",
    "RecordingFile",
    "Stretch",
    "Summary",
    "find_recordings",
    "inspect_recording",
    "is_label_list",
    "open_recording",
    "open_samples",
    "read_recording",
]
