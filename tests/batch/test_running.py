import os
import signal
import socket
import sys
import warnings
from pathlib import Path

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from partlib import PartlibError, detect_files, load_model


@pytest.fixture
def images(user_folder):
    return [*sorted(Path("photos").iterdir()), Path("gone.jpg"), Path("street.jpg")]


@pytest.fixture
def detector(sign_model):
    return load_model(sign_model)


@pytest.fixture
def cluster(tmp_path_factory):
    """Two worker processes on this computer, in a working directory of their own."""
    distributed = pytest.importorskip("distributed")
    import dask

    folder = tmp_path_factory.mktemp("cluster")
    with (
        dask.config.set({"temporary-directory": str(folder)}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
        ) as cluster,
    ):
        with distributed.Client(cluster) as client:
            client.run(os.chdir, folder)
        yield cluster


def plain(outcomes):
    return [(o.path, o.found.xyxy.tolist(), o.found.scores.tolist(), o.error) for o in outcomes]


@pytest.mark.parametrize("processes_from", [1, 10_000])
def test_threads_and_processes_equal_one_core(detector, images, monkeypatch, processes_from):
    monkeypatch.setattr("partlib.batch.PROCESSES_FROM", processes_from)
    expected = plain(detect_files(detector, images, jobs=1))
    assert [path for path, *_ in expected] == images
    assert [path.name for path, *_, error in expected if error] == ["gone.jpg"]
    assert plain(detect_files(detector, images, jobs=2, draw="drawn")) == expected
    assert len(list(Path("drawn").rglob("*.jpg"))) == len(images) - 1


def test_stopping_early_is_quiet(detector, images):
    outcomes = detect_files(detector, images * 10, jobs=2)
    assert next(outcomes).path == images[0]
    outcomes.close()


def process_state():
    threads = {each["filepath"]: each["num_threads"] for each in threadpool_info()}
    backend = type(joblib.parallel.get_active_backend()[0])
    return threads, backend, list(warnings.filters), signal.getsignal(signal.SIGINT)


@pytest.mark.parametrize("where", ["threads", "processes", "cluster"])
def test_a_paused_run_leaves_the_process_as_it_was(detector, images, monkeypatch, request, where):
    monkeypatch.setattr("partlib.batch.PROCESSES_FROM", 1 if where == "processes" else 10_000)
    scheduler = request.getfixturevalue("cluster").scheduler_address if where == "cluster" else None
    with threadpool_limits(2):
        before = process_state()
        for _ in detect_files(detector, images[:4], jobs=2, scheduler=scheduler):
            assert process_state() == before


@pytest.mark.parametrize("kind", [str, Path])
def test_one_path_or_a_folder(detector, user_folder, kind):
    names = [Path(f"test/{number}.jpg") for number in range(12)]
    expected = plain(detect_files(detector, names))
    assert plain(detect_files(detector, kind("test/1.jpg"))) == expected[1:2]
    assert plain(detect_files(detector, [kind("test")], draw="test/drawn")) == expected
    assert plain(detect_files(detector, kind("test"), draw="test/drawn")) == expected
    assert plain(detect_files(detector, [], draw="drawn")) == []


def test_a_cluster_equals_one_core(partlib_command, sign_model, images, cluster):
    command = "detect", *images, "--model", sign_model, "--threshold", 0
    alone = partlib_command(*command, "--jobs", 1, status=1)
    remote = "--scheduler", cluster.scheduler_address, "--draw", "drawn"
    together = partlib_command(*command, *remote, status=1)
    assert together.stdout == alone.stdout
    assert "gone.jpg" in together.stderr
    assert Path("drawn/street.jpg").exists()
    assert cluster.scheduler.n_tasks > 0


def test_losing_a_worker_loses_no_result(detector, images, cluster):
    many = images * 12
    outcomes = detect_files(detector, many, scheduler=cluster.scheduler_address)
    first = [next(outcomes) for _ in range(5)]
    victim = cluster.workers[0]
    victim.status = type(victim.status).closing_gracefully  # so that it is not restarted
    address = victim.worker_address
    os.kill(victim.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert plain([*first, *outcomes]) == plain(detect_files(detector, many, jobs=1))
    assert address not in cluster.scheduler.workers


def test_a_scheduler_that_is_not_there(detector, images, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("partlib.batch.CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # bound but not listening, so that it refuses
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(PartlibError, match="cannot reach a Dask scheduler"):
            next(detect_files(detector, images, scheduler=address))


def test_without_dask_the_message_names_the_extra(detector, images, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PartlibError, match=r"partlib\[dask\]"):
        next(detect_files(detector, images, scheduler="unused"))
