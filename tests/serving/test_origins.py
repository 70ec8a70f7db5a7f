"""Which sites' pages are admitted. The sites are only text in a header."""

import pytest

from dscnn_tf import InputError
from dscnn_tf.serving.settings import ServeSettings
from tests.prediction.fakes import Detector
from tests.serving.servers import PHOTO, running

SITE = "https://app.example"


def ask(client, origin, path="/predict", **headers):
    response = client.post(path, content=PHOTO, headers={"Origin": origin, **headers})
    return response.status_code, response.headers.get("access-control-allow-origin")


def test_by_default_only_the_servers_own_page_is_admitted():
    detector = Detector()
    with running(detector) as client:
        own = f"http://127.0.0.1:{client.base_url.port}"
        for origin in (SITE, "null", "http://127.0.0.1:1", f"{own}0"):
            assert ask(client, origin) == ask(client, origin, "/streams") == (403, None)
        assert ask(client, SITE, **{"Sec-Fetch-Site": "same-site"}) == (403, None)
        assert detector.calls == 0
        assert ask(client, own) == (200, None)
        assert ask(client, SITE, **{"Sec-Fetch-Site": "same-origin"}) == (200, None)  # Through a proxy.


def test_a_named_site_is_admitted_and_others_stay_refused():
    def preflight(origin):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
        response = client.options("/predict", headers={"Origin": origin, **asked})
        return response.status_code, response.headers.get("access-control-allow-origin")

    with running(allow_origin=SITE) as client:
        assert ask(client, SITE) == preflight(SITE) == (200, SITE)
        assert ask(client, SITE, "/predict?oops") == (400, SITE)  # So that the site can read the cause.
        for other in ("http://app.example", f"{SITE}:8443", f"{SITE}.example", "https://my.app.example"):
            assert (ask(client, other), preflight(other)) == ((403, None), (400, None))


def test_sites_are_read_as_people_write_them():
    written = "HTTPS://App.Example/, https://b.example:443,http://localhost:5173,http://[::1]:80,"
    expected = [SITE, "https://b.example", "http://localhost:5173", "http://[::1]"]
    assert ServeSettings(allow_origin=written).origins() == expected


@pytest.mark.parametrize(
    "site", ["*", "null", "app.example", "localhost:5173", f"{SITE}/a", "https://*.example"]
)
def test_what_is_not_one_site_is_refused(site):
    with pytest.raises(InputError, match="must name one site"):
        ServeSettings(allow_origin=site)
