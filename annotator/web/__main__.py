"""`python -m annotator.web HOST:PORT` serves the app."""

import gc
import logging
import sys
import threading
from typing import Any

import httpx
from waitress import create_server

from annotator.installation.health import REFRESH, WEB, keep_reporting
from annotator.web import create_app
from annotator.web.files import MOST_UPLOAD_BYTES
from annotator.web.model_work import MOST_REQUESTS
from annotator.workspace import Workspace

OTHER_THREADS = 8


def ask_health(client: httpx.Client) -> dict[str, str]:
    """As a client would, so that a server whose threads are all taken does not pass."""
    try:
        client.get("/health").raise_for_status()
    except httpx.HTTPError:
        return {"problem": f"It has not answered within {REFRESH.seconds} seconds."}
    return {}


# Or each full collection goes through torch's objects, which doubles the slowest task requests' time.
gc.freeze()
workspace = Workspace()
# Behind HTTPS, only the proxy can say who is signing in. Otherwise such headers are the client's own claims.
proxy: dict[str, Any] = {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
server = create_server(
    create_app(workspace),
    listen=sys.argv[1],
    threads=OTHER_THREADS + MOST_REQUESTS,
    channel_request_lookahead=1,  # Only then does it notice that a client has left.
    recv_bytes=1 << 16,  # Large bodies take fewer rounds of the loop that every request shares.
    connection_limit=1000,
    asyncore_use_poll=True,
    max_request_body_size=MOST_UPLOAD_BYTES + 10**6,
    **(proxy if workspace.settings.public_url.startswith("https:") else {}),
)
own_address = sys.argv[1].replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]").replace("*", "localhost")
own_client = httpx.Client(base_url=f"http://{own_address}", timeout=REFRESH.seconds, trust_env=False)
threading.Thread(
    target=keep_reporting, args=(workspace, WEB, lambda: ask_health(own_client)), daemon=True
).start()
logging.basicConfig()
server.run()
