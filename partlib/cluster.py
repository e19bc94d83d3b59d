"""Joblib's work sent to a Dask cluster."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from partlib.errors import PartlibError

CONNECT_SECONDS = 10
RESULT_SECONDS = 600  # a cluster that has lost every worker would wait for ever


@contextmanager
def dask_backend(address: str) -> Iterator[dict[str, Any]]:
    """Connect to a scheduler, and yield the keywords that make `joblib.Parallel` use it."""
    try:
        from distributed import Client
    except ImportError:
        raise PartlibError("--scheduler needs Dask: pip install 'partlib[dask]'") from None
    from joblib import parallel_config

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PartlibError(f"{address}: cannot reach a Dask scheduler: {error}") from error
    try:
        with client, parallel_config("dask", client=client):
            yield {"timeout": RESULT_SECONDS}
    except (TimeoutError, multiprocessing.TimeoutError) as error:
        raise PartlibError(f"{address}: the cluster has no workers that answer") from error
    except ImportError as error:
        raise PartlibError(f"{address}: every worker needs partlib installed: {error}") from error
    except (OSError, CancelledError) as error:
        raise PartlibError(f"{address}: lost the connection to the scheduler") from error
