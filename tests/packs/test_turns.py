import threading
import time
from itertools import groupby

from docshelf_core.build import turns
from docshelf_core.build.turns import Turn
from docshelf_core.job import Job
from docshelf_core.store.files import FileLocks


def test_one_works_at_a_time_and_a_short_build_does_not_wait_for_a_long_one(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.05)
    steps, has_begun, short_is_done = [], threading.Event(), threading.Event()

    def long_build():
        with Turn(FileLocks(tmp_path), Job.lasting(30, 0)) as turn:
            while not short_is_done.is_set() and turn.job.remaining():
                steps.append("long")
                has_begun.set()
                time.sleep(0.005)
                turn.job.progress(0, None, "working")
            steps.append("long")

    thread = threading.Thread(target=long_build)
    thread.start()
    has_begun.wait(30)
    with Turn(FileLocks(tmp_path), Job.lasting(30, 0)):
        for _ in range(10):
            steps.append("short")
            time.sleep(0.005)
        short_is_done.set()
    thread.join()
    assert [name for name, _ in groupby(steps)] == ["long", "short", "long"]
