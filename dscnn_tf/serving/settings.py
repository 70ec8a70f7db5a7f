"""Where the server listens, and what it accepts."""

import re
from dataclasses import dataclass

from dscnn_tf.errors import InputError
from dscnn_tf.media.images import MAX_PIXELS
from dscnn_tf.settings import Settings, setting

_ORIGIN = re.compile(r"([a-z][a-z\d+.-]*)://([\w.-]+|\[[\da-f:.]+\])(:\d+)?/?", re.ASCII)
_USUAL_PORTS = {("http", ":80"), ("https", ":443")}


@dataclass(frozen=True)
class ServeSettings(Settings):
    host: str = setting("127.0.0.1", "The address to listen on. 0.0.0.0 opens the server to the network.")
    port: int = setting(8000, "The port to listen on; 0 for any free one.", low=0, high=65535)
    allow_origin: str = setting(
        "", "Sites whose pages may call the server, such as https://example.org, with commas between."
    )
    max_bytes: int = setting(32_000_000, "The largest upload.", low=1)
    max_pixels: int = setting(64_000_000, "The most pixels in an image.", low=1, high=MAX_PIXELS)
    max_requests: int = setting(32, "The most images in hand at once; more are answered with 503.", low=1)
    max_streams: int = setting(64, "The most streams remembered; the longest unused one goes first.", low=1)
    upload_seconds: float = setting(60.0, "The longest that an upload may take.", low=0.1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.origins()

    def origins(self) -> list[str]:
        """The sites of `allow_origin`, as a browser writes them in its Origin header."""
        return [_origin(site.strip()) for site in self.allow_origin.split(",") if site.strip()]


def _origin(site: str) -> str:
    if not (match := _ORIGIN.fullmatch(site.lower())):
        raise InputError(
            f"--allow_origin={site}: must name one site, with its scheme and without a path, "
            "such as https://example.org or http://localhost:5173."
        )
    scheme, host, port = match.groups("")
    return f"{scheme}://{host}{'' if (scheme, port) in _USUAL_PORTS else port}"
