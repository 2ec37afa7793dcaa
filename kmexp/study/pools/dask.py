"""A pool of Dask workers. They need kmexp installed, and share no disk with the client."""

import logging
import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from kmexp.core.engine.threads import using
from kmexp.errors import KmexpError
from kmexp.study.files.manifest import library_versions
from kmexp.study.grid import Batch
from kmexp.study.pools.threads import Pool
from kmexp.study.records import Run
from kmexp.study.work import Work

try:
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
except ModuleNotFoundError as error:
    raise KmexpError("--scheduler needs Dask. Install it: pip install distributed") from error

# A lost scheduler is reported once, as an error, and not also as a logged traceback.
logging.getLogger("distributed.client").setLevel(logging.CRITICAL)

_CONNECT_SECONDS = 5
_RESUME = "Repeat the command to go on from the fits already saved."


class _Delivery(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins or restarts."""

    def __init__(self, work: Work) -> None:
        self.work, self.version = work, library_versions()["kmexp"]


def _run(name: str, batch: Batch) -> list[Run]:
    delivery = get_worker().plugins.get(name)
    if not isinstance(delivery, _Delivery) or delivery.version != library_versions()["kmexp"]:
        raise KmexpError(
            f"A worker has kmexp {library_versions()['kmexp']}. Install the client's version."
        )
    with using(1):
        return delivery.work.run(batch)


@contextmanager
def cluster_pool(work: Work, address: str) -> Iterator[Pool]:
    with _cluster_faults(f"Cannot reach a Dask scheduler at {address}", "Check the address."):
        client: Any = Client(  # type: ignore[no-untyped-call]
            address, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    name = f"kmexp-{uuid.uuid4().hex}"
    faults = partial(_cluster_faults, f"The cluster at {address} failed", _RESUME)

    def submit(batch: Batch) -> Callable[[], list[Run]]:
        with faults():
            future = client.submit(partial(_run, name, batch), pure=False)
        return faults()(lambda: future.result())

    with client:
        with _cluster_faults("The cluster refused the study", "Install kmexp on all its machines."):
            if not client.nthreads():
                print(f"Waiting for a worker to join {address}.", file=sys.stderr)
                client.wait_for_workers(1)
            client.register_plugin(_Delivery(work), name=name)
            threads = sum(client.nthreads().values())
        try:
            yield Pool(max(threads, 1), submit)
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.unregister_worker_plugin(name)


@contextmanager
def _cluster_faults(what: str, cure: str) -> Iterator[None]:
    try:
        yield
    except KmexpError:
        raise
    except (OSError, ValueError, RuntimeError, ImportError, CancelledError, KilledWorker) as error:
        raise KmexpError(f"{what}: {' '.join(str(error).split()).rstrip('.')}. {cure}") from error
