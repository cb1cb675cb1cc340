"""Feeds tasks to stations, a thread each, and hands back outcomes as they finish."""

import queue
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice

from evomine.batch.stations import Cluster, Local, Station
from evomine.batch.tasks import Outcome, Task

# How much work a kill may lose at each station, and how often the number of stations is reconsidered.
_SECONDS_A_HANDFUL, _SECONDS_TO_REVIEW = 0.3, 1.0
_MOST_TASKS = 256


def outcomes_of(tasks: Iterator[Task], count: int, places: Local | Cluster) -> Generator[list[Outcome], None, None]:
    """Yields an empty list now and then, while nothing finishes."""
    finished: queue.Queue[list[Outcome] | BaseException] = queue.Queue(_MOST_TASKS)
    taking, stopped, threads = threading.Lock(), threading.Event(), list[threading.Thread]()

    def hand_back(news: list[Outcome] | BaseException) -> None:
        while not stopped.is_set():
            with suppress(queue.Full):
                return finished.put(news, timeout=_SECONDS_TO_REVIEW)
        return None

    def feed(station: Station) -> None:
        size = least = places.least_tasks
        try:
            while not stopped.is_set():
                with taking:
                    handful = list(islice(tasks, size))
                if not handful:
                    return
                started = time.monotonic()
                hand_back(station(handful))
                affordable = size * _SECONDS_A_HANDFUL / max(time.monotonic() - started, 1e-3)
                size = least * max(1, int(min(affordable, 4 * size, _MOST_TASKS)) // least)
        except BaseException as error:
            hand_back(error)

    review, quickest = 0.0, float("inf")
    try:
        while count:
            if time.monotonic() >= review and count > len(threads):
                # The quickest job so far, since the others may have waited for a compilation.
                seconds_left = count * quickest if quickest < float("inf") else 0.0
                for station in places.more(len(threads), seconds_left):
                    # Not a daemon: XLA aborts a process that exits in the middle of a call.
                    threads.append(threading.Thread(target=feed, args=(station,)))
                    threads[-1].start()
                review = time.monotonic() + _SECONDS_TO_REVIEW
            try:
                outcomes = finished.get(timeout=_SECONDS_TO_REVIEW / 4)
            except queue.Empty:
                outcomes = []
            if isinstance(outcomes, BaseException):
                raise outcomes
            if times := [outcome.seconds for outcome in outcomes if outcome.error is None]:
                quickest = min(quickest, sum(times) / len(times))
            count -= len(outcomes)
            yield outcomes
    finally:
        stopped.set()
