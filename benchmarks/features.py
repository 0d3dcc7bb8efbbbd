"""``featurize`` with an empty cache and with a full one, beside dscribe's plain ``create``."""

import shutil
from functools import partial
from statistics import median

import numpy as np

from benchmarks.harness import timed
from molml_tutor.cache import cache_folder
from molml_tutor.datasets import load_cyclohexane, load_qm9
from molml_tutor.descriptors import featurize, make_mbtr, make_soap


def main() -> None:
    cyclohexane, qm9 = load_cyclohexane(), load_qm9()
    cases = [(cyclohexane[::500], 21), (cyclohexane, 3), (qm9[::200], 7), (qm9, 1)]
    for make in (make_mbtr, make_soap):
        for data, repeats in cases:
            descriptor = make(data)
            ours = partial(featurize, data, descriptor)
            peer = partial(descriptor.create, list(data))
            rounds = []
            for _ in range(repeats):
                shutil.rmtree(cache_folder(), ignore_errors=True)
                seconds, results = zip(*map(timed, (ours, peer, ours)), strict=True)
                assert all(np.array_equal(result, results[1]) for result in results)
                rounds.append(seconds)
            first, plain, again = map(median, zip(*rounds, strict=True))
            print(
                f"{type(descriptor).__name__}, {len(data):,} of {data.name}: {first:.3g} s\n"
                f"    dscribe: {plain:.3g} s, {plain / first:.2f} times as long\n"
                f"    again, from the cache: {again:.3g} s",
                flush=True,
            )
