"""One HTTP download, bounded in time, size and tries."""

import threading
import time
from concurrent.futures import Future
from typing import Any

import requests
import urllib3

from kmexp.errors import KmexpError

ANSWER_SECONDS = 4.0  # to look up a host, connect and get the first headers
STALL_SECONDS = 10.0
TOTAL_SECONDS = 120.0
MAX_BYTES = 64 * 2**20
RETRY_PAUSES = (0.5, 1.5)


class _PassingFault(KmexpError):
    """A fault that another try may mend."""


def download(url: str) -> bytes:
    """The bytes at `url`. A host that cannot be reached is not tried again."""
    for pause in RETRY_PAUSES:
        try:
            return _get_in_time(url)
        except _PassingFault:
            time.sleep(pause)
    return _get_in_time(url)


def _get_in_time(url: str) -> bytes:
    """The timeouts of requests apply per address and per read, and not to name look-ups.

    So the request runs in a thread that can be left behind.
    """
    answered = threading.Event()
    body: Future[bytes] = Future()

    def work() -> None:
        try:
            body.set_result(_get(url, answered))
        except Exception as error:
            body.set_exception(error)
        answered.set()

    threading.Thread(target=work, daemon=True).start()
    if not answered.wait(ANSWER_SECONDS):
        raise KmexpError(f"no answer in {ANSWER_SECONDS:g} s")
    try:
        return body.result(TOTAL_SECONDS)
    except TimeoutError:
        raise KmexpError(f"not finished in {TOTAL_SECONDS:g} s") from None


def _get(url: str, answered: threading.Event) -> bytes:
    def on_response(response: requests.Response, **_: Any) -> None:
        answered.set()
        if response.is_redirect:
            response.close()  # requests would read its body, however long

    try:
        with requests.get(
            url,
            headers={"Accept-Encoding": "identity"},
            hooks={"response": on_response},
            stream=True,
            timeout=(ANSWER_SECONDS / 2, STALL_SECONDS),  # leaves time for a second address
        ) as response:
            return _body(response)
    except requests.exceptions.SSLError:
        raise KmexpError("no trusted TLS connection") from None
    except (requests.ConnectionError, requests.Timeout):
        raise KmexpError("no connection") from None
    except (requests.RequestException, urllib3.exceptions.LocationValueError) as error:
        raise KmexpError(str(error).rstrip(".")) from None
    except urllib3.exceptions.ReadTimeoutError:
        raise KmexpError(f"stalled for {STALL_SECONDS:g} s") from None
    except urllib3.exceptions.HTTPError:
        raise _PassingFault("the transfer broke off") from None


def _body(response: requests.Response) -> bytes:
    status = response.status_code
    if status != 200:
        raise (_PassingFault if status == 429 or status >= 500 else KmexpError)(f"HTTP {status}")
    body = bytearray()
    # Some servers label a .gz file as gzip-encoded, and its checksum is of the packed bytes.
    for chunk in response.raw.stream(2**16, decode_content=False):
        body += chunk
        if len(body) > MAX_BYTES:
            raise KmexpError(f"larger than the limit of {MAX_BYTES:,} bytes")
    return bytes(body)
