"""Photos' files, built in memory."""

import io
import struct
import zlib

import numpy as np
import PIL.Image
import pillow_heif


def saved(picture, kind, **options):
    file = io.BytesIO()
    if isinstance(picture, np.ndarray):
        picture = PIL.Image.fromarray(picture)
    if kind == "HEIF":  # Without registering the plugin, which would hide a reader that depends on that.
        pillow_heif.from_pillow(picture).save(file, quality=95, **options)
    else:
        picture.save(file, kind, **options)
    return file.getvalue()


def png(width, height, depth, colour_type, rows):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")
