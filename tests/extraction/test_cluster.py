import pytest
from distributed import Client, LocalCluster

from augment.discourse.errors import UserError
from augment.extraction.connectives import lexicon
from augment.extraction.explicit import cluster
from augment.extraction.explicit.miner import Miner
from augment.extraction.transcripts import documents


def test_mining_outlives_its_workers_and_explains_a_stopped_cluster(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "BATCH", 1)
    for n in range(20):
        (tmp_path / f"{n}.txt").write_text(f"We had {n} hives then. However, {n} were empty.")
    texts, miner = list(documents.read([tmp_path], spoken=True)), Miner(lexicon.load(), "ted")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, **options) as dask:
        mined = cluster.mine(miner, texts, dask.scheduler_address)
        found = [next(mined)]
        dask.scale(0)
        dask.sync(dask._correct_state)
        dask.scale(1)
        found += [next(mined) for _ in range(6)]
        with Client(dask) as other:
            other.restart()
        assert [*found, *mined] == list(map(miner, texts)) and all(found)
        mined = cluster.mine(miner, texts, dask.scheduler_address)
        next(mined)
    with pytest.raises(UserError, match="has stopped"):
        list(mined)
