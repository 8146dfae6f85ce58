"""Writes the made-up files that the guides use into the current folder."""

import numpy as np
import polars as pl


def drawn(knots, size):
    return np.interp(np.linspace(0, len(knots) - 1, size), range(len(knots)), knots)


def prices():
    """Random walks. Two of them end in a chart pattern, and one in the first part of one."""
    rng, days = np.random.default_rng(0), np.busday_offset("2019-01-01", np.arange(1500))
    endings = {
        "BOLT": drawn([0, -20, -40, -64, -50, -64, -40], 120),
        "FERN": drawn([0, 30, 23, 28, 20, 39], 26),
        "KELP": drawn([0, -20, -40, -64, -50, -64, -40], 140)[:-14],
    }
    tables = []
    for ticker in ("ACRE", "BOLT", "COVE", "DUNE", "FERN", "GLEN", "HUSK", "KELP"):
        logs = rng.normal(0.0003, 0.015, len(days)).cumsum()
        volumes = rng.lognormal(13, 0.3, len(days))
        if (ending := endings.get(ticker)) is not None:
            logs[-len(ending) :] = (
                logs[-len(ending)] + ending / 150 + rng.normal(0, 0.006, len(ending))
            )
        volumes[-6:] *= 3 if ticker == "BOLT" else 1
        columns = {"close": (50 * np.exp(logs)).round(2), "volume": volumes.astype(int)}
        tables.append(pl.DataFrame({"date": days, "ticker": ticker, **columns}))
    return pl.concat(tables)


def plant():
    """Three pumps, logged each minute for a week. They heat up and cool down, quickly or slowly."""
    rng, minutes = np.random.default_rng(1), np.arange(7 * 24 * 60)
    tables = []
    for pump in ("pump-1", "pump-2", "pump-3"):
        degrees = 45 + 2 * np.sin(minutes * 2 * np.pi / 1440) + rng.normal(0, 0.25, len(minutes))
        running = np.ones(len(minutes), int)
        for start in np.arange(300, len(minutes) - 600, 1100) + rng.integers(400):
            height, rise = rng.choice([6, 14]), rng.choice([14, 45])
            degrees += np.interp(minutes - start, [0, rise, 130, 330], [0, height, height, 0])
            running[start - 40 : start + 150] = rng.random() < 0.6
        times = np.datetime64("2024-03-04", "ms") + 60_000 * minutes
        columns = {"temperature": degrees.round(1), "running": running}
        tables.append(pl.DataFrame({"time": times, "pump": pump, **columns}))
    return pl.concat(tables).sort("time", maintain_order=True)


def pulses(seed):
    """Three minutes like an ECG at 100 Hz. About one beat in eight is wide and early."""
    rng, rows = np.random.default_rng(seed), np.arange(18_000)
    values, at = 0.15 * np.sin(rows / 70) + rng.normal(0, 0.03, len(rows)), 0
    usual, wide = [(-16, 3, 0.15), (0, 1.3, 1), (24, 5, 0.3)], [(0, 4, 1.2), (20, 7, -0.5)]
    while at < len(rows) - 200:
        is_wide = rng.random() < 0.125
        at += rng.integers(55, 65) if is_wide else rng.integers(78, 90)
        for offset, width, height in wide if is_wide else usual:
            values += (
                height
                * rng.uniform(0.85, 1.15)
                * np.exp(-0.5 * ((rows - at - offset) / width) ** 2)
            )
        at += 25 * is_wide
    return pl.DataFrame({"mv": values.round(3)})


if __name__ == "__main__":
    prices().write_csv("prices.csv")
    plant().write_csv("plant.csv", datetime_format="%Y-%m-%d %H:%M")
    pulses(2).write_csv("monday.csv")
    pulses(3).write_csv("tuesday.csv")
