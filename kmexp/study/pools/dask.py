"""A pool of Dask workers. They need kmexp installed, and share no disk with the client.

The study reaches the workers as an ordinary task, which the scheduler forgets when the client
leaves in any way. Nothing is installed on the cluster. Dask itself handles only bytes and plain
Python, so neither the scheduler nor a worker can trip over an import of kmexp.
"""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from kmexp.core.engine.threads import using
from kmexp.errors import KmexpError
from kmexp.study.files.manifest import library_versions
from kmexp.study.grid import Batch
from kmexp.study.pools.threads import Pool
from kmexp.study.records import Run
from kmexp.study.work import Work
from kmexp.wording import option

try:
    from distributed import Client, KilledWorker
    from distributed.comm.addressing import get_address_host_port
except ModuleNotFoundError as error:
    raise KmexpError(
        f"{option('scheduler')} needs Dask. Install it: pip install distributed"
    ) from error

_CONNECT_SECONDS = 5
_RESUME = "Start the study again to go on from the fits already saved."

_log = logging.getLogger(__name__)

# On a worker, each study is unpacked once, and is dropped when Dask drops its parcel.
_unpacked: WeakKeyDictionary[Callable[[], Work], Work] = WeakKeyDictionary()


def run_on_worker(parcel: Callable[[], Work], batch: bytes) -> bytes | str:
    """Return the pickled runs of a pickled batch, or the message of its failure."""
    try:
        if parcel not in _unpacked:
            _unpacked[parcel] = parcel()
        with using(1):
            return pickle.dumps(_unpacked[parcel].run(pickle.loads(batch)))
    except KmexpError as error:
        return str(error)


def _task_for(wanted: str) -> Callable[[Callable[[], Work], bytes], bytes | str]:
    """Return the function that Dask calls for each batch, given the version of kmexp that it needs.

    Dask sends a nested function whole, so it also runs on a worker that lacks kmexp. It must name
    nothing of this module, not even in an annotation: a worker dies of a task that it cannot load.
    """

    def kmexp_fits(parcel: Any, batch: bytes) -> bytes | str:
        from distributed import get_worker

        try:
            from kmexp.study.files.manifest import library_versions

            if (found := library_versions()["kmexp"]) != wanted:
                raise ImportError(f"it has version {found}")
            from kmexp.study.pools.dask import run_on_worker
        except ImportError as error:
            return (
                f"The Dask worker at {get_worker().address} cannot import kmexp {wanted}: {error}. "
                "Install that version on every worker."
            )
        return run_on_worker(parcel, batch)

    return kmexp_fits


@contextmanager
def cluster_pool(work: Work, address: str) -> Iterator[Pool]:
    """Connect to the scheduler at `address`, and wait until it has a worker."""
    pickled, task = pickle.dumps(work), _task_for(library_versions()["kmexp"])
    with _cluster_faults(f"Cannot reach a Dask scheduler at {address}", "Check the address."):
        if isinstance(address, str):
            get_address_host_port(address)  # a client with a malformed address is slow to close
        client: Any = Client(  # type: ignore[no-untyped-call]
            address, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    faults = partial(_cluster_faults, f"The cluster at {address} failed", _RESUME)

    def submit(batch: Batch) -> Callable[[], list[Run]]:
        with faults():
            return partial(runs_of, client.submit(task, parcel, pickle.dumps(batch), pure=False))

    def runs_of(future: Any) -> list[Run]:
        with faults():
            answer = future.result()
        if isinstance(answer, str):
            raise KmexpError(answer)
        return list(pickle.loads(answer))

    with client:
        with faults():
            if not client.nthreads():
                _log.warning("Waiting for a worker to join %s.", address)
                client.wait_for_workers(1)
            threads = sum(client.nthreads().values())
            # Dask advises scattering large data, but then it would be lost with its workers.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                parcel = client.submit(partial, pickle.loads, pickled, pure=False)
        yield Pool(max(threads, 1), submit)


@contextmanager
def _cluster_faults(what: str, cure: str) -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError, ValueError, RuntimeError, CancelledError, KilledWorker) as error:
        raise KmexpError(f"{what}: {' '.join(str(error).split()).rstrip('.')}. {cure}") from error
