"""Where the server listens, and what it accepts."""

from dataclasses import dataclass

from dscnn_tf.media.images import MAX_PIXELS
from dscnn_tf.settings import Settings, setting


@dataclass(frozen=True)
class ServeSettings(Settings):
    host: str = setting("127.0.0.1", "The address to listen on. 0.0.0.0 opens the server to the network.")
    port: int = setting(8000, "The port to listen on; 0 for any free one.", low=0, high=65535)
    max_bytes: int = setting(32_000_000, "The largest upload.", low=1)
    max_pixels: int = setting(64_000_000, "The most pixels in an image.", low=1, high=MAX_PIXELS)
    max_requests: int = setting(32, "The most images in hand at once; more are answered with 503.", low=1)
    upload_seconds: float = setting(60.0, "The longest that an upload may take.", low=0.1)
