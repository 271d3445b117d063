"""The installed Python package beside the C batch call, and beside Nsight Compute's ncu_occupancy.

PYTHONPATH=NSIGHT/extras/python python python.py build/src/liboccplan.so
"""

import ctypes
import sys
import timeit

import numpy as np
import occplan

COUNT = 10_000


def microseconds(call, number):
    return min(timeit.repeat(call, number=number, repeat=50)) / number * 1e6


def time_in_c(arrays):
    library, gpu = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
    assert library.occplan_gpu_find(None, b"h100", ctypes.byref(gpu), None) == 0
    outputs = [np.empty(COUNT, np.uint32) for _ in range(2)]
    batch = (ctypes.c_uint64 * 9)(72, COUNT, *(array.ctypes.data for array in [*arrays, *outputs]))
    assert library.occplan_fit_batch(gpu, batch, None) == 0
    full = microseconds(lambda: library.occplan_fit_batch(gpu, batch, None), 100)
    batch[1] = 0  # what is left is the cost of ctypes
    return full - microseconds(lambda: library.occplan_fit_batch(gpu, batch, None), 100)


def main():
    random = np.random.default_rng(1)
    ranges = {
        "threads": (1, 1025),
        "regs": (16, 128),
        "smem": (0, 100000),
        "barriers": (0, 17),
        "carveout": (-1, 101),
    }
    arrays = {name: random.integers(*bounds, COUNT, np.int32) for name, bounds in ranges.items()}
    rounds = [
        (microseconds(lambda: occplan.batch("h100", **arrays), 100), time_in_c(arrays.values()))
        for _ in range(5)
    ]
    ours, in_c = np.median(rounds, axis=0)
    print(f"a batch of {COUNT}: {ours:.1f} us against {in_c:.1f} us in C, {ours / in_c:.2f}x")
    one = microseconds(
        lambda: occplan.plan("h100", threads=256, regs=32, smem=61440).occupancy, 1000
    )
    print(f"one plan: {one:.2f} us")
    try:
        import ncu_occupancy
    except ImportError:
        sys.exit("ncu_occupancy is not on the PYTHONPATH")
    calculator = ncu_occupancy.OccupancyCalculator(9, 0)

    parameters = ncu_occupancy.OccupancyParameters(233472, 256, 32, 61440)
    theirs = microseconds(lambda: calculator.get_sm_occupancy(parameters), 1000)
    print(f"ncu_occupancy: {theirs:.2f} us")


main()
