"""Writes small GGUF files, following the format's specification."""

import struct

_TYPES = {int: (5, "<i"), float: (6, "<f"), bool: (7, "<?"), str: (8, None), list: (9, None)}


def _value(value):
    if isinstance(value, str):
        return struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        head = struct.pack("<IQ", _TYPES[type(value[0])][0], len(value))
        return head + b"".join(map(_value, value))
    return struct.pack(_TYPES[type(value)][1], value)


def write(path, other=None, **tokenizer):
    entries = {f"tokenizer.ggml.{key}": value for key, value in tokenizer.items()} | (other or {})
    body = b"".join(
        _value(key) + struct.pack("<I", _TYPES[type(value)][0]) + _value(value)
        for key, value in entries.items()
    )
    path.write_bytes(b"GGUF" + struct.pack("<IQQ", 3, 1, len(entries)) + body)
    return path
