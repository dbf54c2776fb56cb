import socket

import psutil
import pytest
from distributed import Client, LocalCluster

import whyfun
from tests.playtests import write_playtest


def test_a_cluster_gives_the_local_result_also_when_a_worker_is_killed(tmp_path):
    playtest = write_playtest(tmp_path, players=40)
    local = whyfun.analyze(*playtest, jobs=1).to_json()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        address = cluster.scheduler_address
        assert whyfun.analyze(*playtest, scheduler=address).to_json() == local
        tasks_run = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert min(tasks_run.values()) > 0

        victims = [cluster.workers[0]]

        def kill_a_worker(_, done):
            if done > 0.3 and victims:
                psutil.Process(victims.pop().pid).kill()

        assert (
            whyfun.analyze(*playtest, scheduler=address, progress=kill_a_worker).to_json() == local
        )
        assert not victims
        assert set(client.nthreads()) != set(tasks_run)


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("whyfun.work.CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(whyfun.InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            whyfun.analyze(*write_playtest(tmp_path), scheduler=address)
