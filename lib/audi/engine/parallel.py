"""Steps side by side, where none waits for another."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter

THREADS = 4  # planning and committing leave cores idle, so a few tables share them

Progress = Callable[[str, float], None]  # the name of what was just done, and the seconds it took


def in_parallel(needs: Mapping[str, Iterable[str]], work: Callable[[str], None]) -> None:
    """Do each name's work after that of the names it needs. After a failure, nothing more starts."""
    order = TopologicalSorter(needs)
    order.prepare()
    pool = ThreadPoolExecutor(THREADS)
    running: dict[Future[None], str] = {}
    try:
        while order.is_active():
            running |= {pool.submit(work, name): name for name in order.get_ready()}
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                future.result()
                order.done(running.pop(future))
    finally:
        pool.shutdown(cancel_futures=True)
