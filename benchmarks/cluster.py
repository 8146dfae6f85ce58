"""What a Dask cluster costs: two worker processes on this machine, beside two threads."""

import tempfile
from pathlib import Path

import polars as pl
from common import HEAD_AND_SHOULDERS, best_times, random_walk
from distributed import Client

import shapegrep as sg


def compare(name, work, client):
    work(executor=client)  # The workers load their kernels.
    seconds = best_times(
        {"threads": lambda: work(workers=2), "Dask": lambda: work(executor=client)}, 3
    )
    print(f"{name}: threads {seconds['threads']:.2f} s, Dask {seconds['Dask']:.2f} s")


def search(data):
    return lambda **where: sg.search(
        data, sg.sketch(HEAD_AND_SHOULDERS), duration=(40, 160), **where
    )


if __name__ == "__main__":
    values = random_walk(50_000_000, seed=9)
    series = values[: 400 * 256].reshape(400, 256)
    with (
        Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        pl.DataFrame({"value": values}).write_parquet(file := Path(folder, "data.parquet"))
        compare("Parquet, 50 million points", search(file), client)
        compare("an array of as many", search(values), client)
        compare("an array of 10,000", search(values[:10_000]), client)
        compare(
            "pairwise, 400 of length 256", lambda **where: sg.dtw.pairwise(series, **where), client
        )
