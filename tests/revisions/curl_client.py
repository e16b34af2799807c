"""As much of httpx's interface as a search needs, on curl_cffi. It becomes part of a derived revision.

Certificates and proxies follow the rules that upstream had in November 2026.
"""

import asyncio
import os
import threading

from curl_cffi import CurlOpt, requests
from curl_cffi.requests import exceptions

HTTPError = RequestError = exceptions.RequestException
HTTPStatusError, TimeoutException, ProxyError = exceptions.HTTPError, exceptions.Timeout, exceptions.ProxyError
StreamError = StreamClosed = RemoteProtocolError = type("Unused", (Exception,), {})
TooManyRedirects = exceptions.TooManyRedirects
Request = AsyncHTTPTransportNoHttp = type("Unused", (), {})
Response = requests.Response
Response.is_error = property(lambda response: response.status_code >= 400)
LOOP = asyncio.new_event_loop()
threading.Thread(target=LOOP.run_forever, daemon=True).start()
# These come after `verify`, and so overrule it. Neither counts for a proxy's certificate.
AUTHORITIES = {"SSL_CERT_FILE": CurlOpt.CAINFO, "SSL_CERT_DIR": CurlOpt.CAPATH}


def Cookies(cookies):
    return cookies


def DigestAuth(username, password):
    return username, password


def by_scheme(patterns):
    """Only a pattern's scheme counts. The last one wins, and one that is not for HTTP wins over those that are."""
    schemes = {pattern.partition(":")[0]: address for pattern, address in patterns.items()}
    general = [address for scheme, address in schemes.items() if scheme not in ("http", "https")]
    return {"all": general[-1]} if general else schemes


class AsyncClient:
    is_closed = False

    def __init__(self, _enable_http, verify, _http2, _connections, _kept, _expiry, proxies, *_):
        options = {option: os.environ[name] for name, option in AUTHORITIES.items() if os.environ.get(name)}
        self.session = requests.AsyncSession(verify=verify, proxies=by_scheme(proxies), curl_options=options)

    async def request(self, method, url, headers=None, timeout=None, follow_redirects=True, **options):
        body = {"data": options.get("data") or options.get("content") or None, "json": options.get("json") or None}
        how = {"headers": headers, "timeout": timeout, "allow_redirects": follow_redirects}
        return await self.session.request(method, url, **body, **how)

    async def aclose(self):
        await self.session.close()


new_client = AsyncClient


def get_loop():
    return LOOP
