"""Which sites' pages may use the server."""

from fastapi import HTTPException, Request


def check_origin(request: Request, allowed: list[str]) -> None:
    """Refuses what a page of another site sends.

    CORS only keeps the answer from such a page: the browser still sends a POST, and the server would do the
    work. Programs other than browsers send no Origin.
    """
    origin = request.headers.get("origin")
    if origin is None or origin in allowed:
        return
    # A reverse proxy may rewrite Host, so the browser's own word is used where it gives one.
    if relation := request.headers.get("sec-fetch-site"):
        own = relation == "same-origin"
    else:
        own = origin.partition("://")[2] == request.headers.get("host")
    if not own:
        raise HTTPException(403, f"{origin}: is another site. Name it in --allow_origin to admit it.")
