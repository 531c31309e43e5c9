"""`python -m annotator.web HOST:PORT` serves the app."""

import gc
import sys
from typing import Any

from waitress import serve

from annotator.web import create_app
from annotator.web.files import MOST_UPLOAD_BYTES
from annotator.workspace import Workspace

# Or each full collection goes through torch's objects, which doubles the slowest task requests' time.
gc.freeze()
workspace = Workspace()
# Behind HTTPS, only the proxy can say who is signing in. Otherwise such headers are the client's own claims.
proxy: dict[str, Any] = {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
serve(
    create_app(workspace),
    listen=sys.argv[1],
    threads=8,
    connection_limit=1000,
    asyncore_use_poll=True,
    max_request_body_size=MOST_UPLOAD_BYTES + 10**6,
    **(proxy if workspace.settings.public_url.startswith("https:") else {}),
)
