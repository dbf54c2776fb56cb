import gc
import time

import pytest

from whyfun.work import Work


def square(number, log):
    with log.open("a") as file:
        file.write(f"{number} ")
    return number**2


def test_answers_keep_their_order_and_progress_follows_the_costs(tmp_path):
    shares = []
    work = Work(jobs=2, progress=lambda _, done: shares.append(done)).part(0.5, 1)
    tasks = [(number, tmp_path / "log") for number in range(3)]
    assert work.map(square, tasks, costs=[2, 1, 1]) == [0, 1, 4]
    assert shares == [0.5, 0.75, 0.875, 1]
    assert work.map(square, []) == []


def test_ctrl_c_between_two_answers_leaves_no_warning(recwarn):
    def interrupt(_, done):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Work(2, interrupt).map(time.sleep, [(0.01,)] * 50)
    gc.collect()
    assert [str(warning.message) for warning in recwarn] == []


def test_an_interrupted_job_resumes_where_it_stopped(tmp_path):
    def interrupt(_, done):
        if done >= 0.5:
            raise KeyboardInterrupt

    log, kept = tmp_path / "log", tmp_path / "kept"
    tasks = [(number, log) for number in range(4)]
    with pytest.raises(KeyboardInterrupt):
        Work(1, interrupt, kept).map(square, tasks, resumable=True)
    assert Work(1, None, kept).map(square, tasks, resumable=True) == [0, 1, 4, 9]
    assert log.read_text() == "0 1 2 3 "
