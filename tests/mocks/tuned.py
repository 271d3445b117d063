"""Follows guest.py, for a program with memory. Its further arguments are a fatbin and its cubin."""

import ctypes
import sys

cuda = ctypes.CDLL(sys.argv[1])
cuda.mock_allocate.restype = cuda.mock_load.restype = ctypes.c_void_p
pointer = ctypes.c_void_p


def allocate(size, how="cuMemAlloc_v2"):
    return cuda.mock_allocate(how.encode(), ctypes.c_size_t(size))


def floats(address, count):
    return (ctypes.c_float * count).from_address(address)


def load(symbol="scale"):
    with open(sys.argv[2], "rb") as fatbin, open(sys.argv[3], "rb") as cubin:
        code = cubin.read()
        module = cuda.mock_load(fatbin.read(), code, ctypes.c_size_t(len(code)), ctypes.c_float(3))
    function = pointer()
    cuda.cuModuleGetFunction(ctypes.byref(function), pointer(module), symbol.encode())
    return function


class Work:
    """Its input is reached only through a table."""

    def __init__(self, count=10000, how="cuMemAlloc_v2"):
        self.count = count
        self.input, self.output = allocate(4 * count, how), allocate(4 * count, how)
        self.table = allocate(8)
        pointer.from_address(self.table).value = self.input
        floats(self.input, count)[:] = range(1, count + 1)

    def run(self, function, times=1, threads=256, blocks=None):
        for _ in range(times):
            grid = blocks or -(-self.count // threads)
            arguments = pointer(self.table), pointer(self.output), self.count
            cuda.mock_run(function, grid, threads, *arguments)

    def total(self):
        return sum(floats(self.output, self.count))
