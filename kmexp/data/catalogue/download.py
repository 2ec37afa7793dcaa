"""One HTTP download, bounded in time, size and tries.

No message here holds the URL or a library's own words, since either may hold a password.
"""

import io
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import requests
from urllib3 import BaseHTTPResponse, HTTPResponse, Retry, exceptions

from kmexp.errors import KmexpError

ANSWER_SECONDS = 4.0  # This covers looking up the host, connecting and the first headers.
STALL_SECONDS = 10.0
TOTAL_SECONDS = 120.0
MAX_WAIT_SECONDS = 60.0
MAX_BYTES = 64 * 2**20
RETRY = Retry(total=2, backoff_factor=0.75, status_forcelist={408, 429, *range(500, 600)})


class _PassingFault(KmexpError):
    """A fault that another try may mend, and the seconds that the server asks us to wait."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def download(url: str, is_wanted: Callable[[bytes], bool]) -> bytes:
    """Return the file at `url`. A host that cannot be reached is not tried again.

    A compressed reply is unpacked, unless `is_wanted` accepts its bytes as they came. Some servers
    say that they compressed a .gz file when they send it unchanged.
    """
    # An adapter could apply RETRY too, but it would not see a transfer that breaks off midway.
    retry = RETRY
    while True:
        try:
            return _get_in_time(url, is_wanted)
        except _PassingFault as fault:
            try:
                retry = retry.increment()
            except exceptions.MaxRetryError:
                raise fault from None
            if fault.wait:
                logging.getLogger(__name__).info(
                    "The server asks for a wait of %.0f s.", fault.wait
                )
            time.sleep(fault.wait or retry.get_backoff_time())


def _get_in_time(url: str, is_wanted: Callable[[bytes], bool]) -> bytes:
    """Make the request in a thread that can be left behind.

    The timeouts of requests apply to each address and each read, and not at all to name look-ups.
    """
    answered = threading.Event()
    body: Future[bytes] = Future()

    def work() -> None:
        try:
            body.set_result(_get(url, is_wanted, answered))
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


def _get(url: str, is_wanted: Callable[[bytes], bool], answered: threading.Event) -> bytes:
    def on_response(response: requests.Response, **_: Any) -> None:
        answered.set()
        if response.is_redirect:
            response.close()  # Otherwise requests would read its body, however long.

    try:
        with requests.get(
            url,
            headers={"Accept-Encoding": "gzip"},
            hooks={"response": on_response},
            stream=True,
            timeout=(ANSWER_SECONDS / 2, STALL_SECONDS),  # This leaves time for a second address.
        ) as response:
            return _file_in(response.raw, is_wanted)
    except KmexpError:
        raise
    except (requests.RequestException, exceptions.HTTPError, ValueError) as error:
        raise _in_plain_words(error) from None


def _file_in(response: BaseHTTPResponse, is_wanted: Callable[[bytes], bool]) -> bytes:
    if response.status != 200:
        raise _refusal(response)
    body = _bounded(response, unpack=False)
    if is_wanted(body):
        return body
    encoding = {"Content-Encoding": response.headers.get("Content-Encoding", "")}
    return _bounded(HTTPResponse(io.BytesIO(body), encoding, preload_content=False), unpack=True)


def _bounded(response: BaseHTTPResponse, unpack: bool) -> bytes:
    body = bytearray()
    for chunk in response.stream(2**16, decode_content=unpack):
        body += chunk
        if len(body) > MAX_BYTES:
            raise KmexpError(f"larger than the limit of {MAX_BYTES:,} bytes")
    return bytes(body)


def _refusal(response: BaseHTTPResponse) -> KmexpError:
    status, wait = f"HTTP {response.status}", None
    if not RETRY.is_retry("GET", response.status):
        return KmexpError(status)
    with suppress(exceptions.InvalidHeader):
        wait = RETRY.get_retry_after(response)
    if wait and wait > MAX_WAIT_SECONDS:
        return KmexpError(f"{status}, and the server asks for a wait of {wait:,.0f} s")
    return _PassingFault(status, wait)


def _in_plain_words(error: Exception) -> KmexpError:
    match error:
        case requests.exceptions.SSLError():  # A handshake that is cut off ends here too.
            return _PassingFault("no trusted TLS connection")
        case requests.ConnectionError(args=(exceptions.ProtocolError(), *_)):
            return _PassingFault("the connection was dropped")
        case requests.ConnectionError() | requests.Timeout():
            return KmexpError("no connection")
        case requests.TooManyRedirects():
            return KmexpError("too many redirects")
        case ValueError():
            return KmexpError("not a valid HTTP address")
        case exceptions.ReadTimeoutError():
            return KmexpError(f"stalled for {STALL_SECONDS:g} s")
        case _:
            return _PassingFault("the transfer broke off or was garbled")
