"""Campaigns on a real scheduler and worker processes, on loopback."""

import os
import signal
import socket
import threading
import time

import pytest
from conftest import contents, run, with_vacancy
from crystals import block
from distributed import Client, LocalCluster
from test_potentials import adp_text

import nital

STUDY = {"atoms": 200, "rate": 1e14, "melt_time": 1, "samples": 4, "directions": 2, "no_report": True, "quiet": True}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def test_a_study_survives_a_workers_death(client, tmp_path):
    workers, killed = client.run(os.getpid), []

    def kill_one_at_work():
        while not killed:
            busy = [address for address, tasks in client.processing().items() if tasks]
            if busy and list((tmp_path / "remote").glob("state/sample_*")):
                os.kill(workers[busy[0]], signal.SIGKILL)
                killed.append(workers[busy[0]])
            time.sleep(0.01)

    threading.Thread(target=kill_one_at_work, daemon=True).start()
    remote = nital.glass.study(output=tmp_path / "remote", client=client, **STUDY)
    assert killed and killed[0] not in client.run(os.getpid).values()
    local = nital.glass.study(**STUDY)
    assert contents(remote.directory) == contents(local.directory) and remote.auc == local.auc


def test_a_sweep_begun_locally_resumes_on_dask(client, tmp_path):
    sweep = ["nano", "sweep", "Ag,Cu", "--atoms", 19, "--stride", 4]
    assert run(*sweep, "--rounds", 3, "-o", tmp_path / "whole").returncode == 0
    assert run(*sweep, "--rounds", 1, "-o", tmp_path / "parts").returncode == 0
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    done = run(*sweep, "--rounds", 3, "-o", tmp_path / "parts", "--scheduler", client.scheduler.address)
    assert done.returncode == 0, done.stderr
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > sum(before.values())
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")


def test_melting_begun_locally_resumes_on_dask(client, tmp_path):
    options = {"no_report": True, "quiet": True}
    nital.nano.melt("Ag5Cu3", rounds=2, output=tmp_path / "whole", **options)
    nital.nano.melt("Ag5Cu3", rounds=1, output=tmp_path / "parts", **options)
    nital.nano.melt("Ag5Cu3", rounds=2, output=tmp_path / "parts", client=client, **options)
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")


def test_a_potential_from_a_file_reaches_the_workers(client, tmp_path):
    (tmp_path / "model.adp").write_text(adp_text())
    options = {"rounds": 1, "potential": tmp_path / "model.adp", "no_report": True, "quiet": True}
    nital.nano.search("Cu4Ag3", output=tmp_path / "remote", client=client, **options)
    nital.nano.search("Cu4Ag3", output=tmp_path / "local", **options)
    assert contents(tmp_path / "remote") == contents(tmp_path / "local")


@pytest.mark.parametrize("method", ["auto", "bond-angle"])
def test_frames_get_the_same_labels(method, client):
    frames = [with_vacancy(noise=0.03 * step, seed=step) for step in range(5)]
    frames[3].pbc = False
    remote, local = (
        nital.crystal.detect(frames, method=method, client=client),
        nital.crystal.detect(frames, method=method),
    )
    assert contents(remote.directory) == contents(local.directory) and remote.classes == local.classes


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        done = run("nano", "sweep", "Ag,Cu", "--atoms", 13, "-o", tmp_path / "out", "--scheduler", address, timeout=60)
    assert done.returncode == 1 and done.stderr.startswith(f"error: cannot reach a Dask scheduler at {address}")
    assert not (tmp_path / "out").exists()


def test_types_and_options_reach_the_workers(client):
    perfect = block("B2")
    frames = [perfect.copy() for _ in range(3)]
    frames[1].symbols[0] = frames[2].symbols[0] = frames[2].symbols[100] = "Al"
    options = {"reference": perfect, "properties": ["site"]}
    remote = nital.crystal.detect(frames, client=client, **options)
    assert list(remote.table("measures.csv")["antisites"]) == [0, 1, 2]
    assert contents(remote.directory) == contents(nital.crystal.detect(frames, **options).directory)
    assert nital.crystal.detect(frames, client=client, types=["Al"]).names[2] == "ignored"


def test_ctrl_c_frees_the_workers(client):
    def busy():
        return sum(client.run(lambda dask_worker: len(dask_worker.active_keys)).values())

    def interrupt_at_work():
        while not any("run_unit" in str(key) for keys in client.processing().values() for key in keys):
            time.sleep(0.05)
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_at_work, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        nital.glass.quench(atoms=200, rate=1e8, samples=2, client=client, quiet=True)
    # Each of these units would take days.
    deadline = time.monotonic() + 60
    while busy():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.filterwarnings("error:Sending large graph")
def test_large_frames_travel_in_pieces(client):
    frames = [with_vacancy(22, noise=0.01, seed=seed) for seed in range(5)] + [with_vacancy(28, noise=0.01)]
    assert nital.crystal.detect(frames, client=client).table("measures.csv")["vacancies"].tolist() == [1] * 6
