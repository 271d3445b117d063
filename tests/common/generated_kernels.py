"""Seeded kernels with every kind of body and attribute, and launches for them."""

from dataclasses import dataclass

from support import compiled, gencode

HEAD = """#include <cassert>
#include <cstdio>
__device__ __noinline__ void give_up(int line) { printf("no code in line %d\\n", line); __trap(); }
"""
# What stands in for a body that is compiled out.
STUBS = {
    "trap": "__trap();",
    "assert": "assert(0);",
    "message": 'printf("not for this GPU\\n"); __trap();',
    "call": "give_up(__LINE__);",
    "empty": "",
}
# Where the body is compiled out.
GUARDS = [
    "__CUDA_ARCH__ < 900",
    "__CUDA_ARCH__ >= 900",
    "!defined(__CUDA_ARCH_FEAT_SM90_ALL)",
    "defined(__CUDA_ARCH__)",
]


@dataclass(frozen=True)
class Kernel:
    """One that works writes 1 to its first argument."""

    name: str
    guard: str = "0"
    stub: str = "trap"
    on_error: str = "empty"  # what it does for a negative argument, which it never gets
    static_floats: int = 0
    dynamic: bool = False
    live_values: int = 0
    stack_floats: int = 0
    most_threads: int = 0
    most_cluster: int = 0
    cluster: int | None = None  # 0: the launch must give one

    def attributes(self):
        bounds = f"__launch_bounds__({self.most_threads})" if self.most_threads else ""
        clustered = bounds
        if self.cluster is not None:
            clustered += f" __cluster_dims__({self.cluster or ''})"
        elif self.most_cluster:
            clustered = f"__launch_bounds__({self.most_threads or 1024}, 1, {self.most_cluster})"
        return f"#if __CUDA_ARCH__ >= 900\n{clustered}\n#else\n{bounds}\n#endif"

    def work(self):
        yield f"if (n < 0) {{ {STUBS[self.on_error]} }} float sum = 0;"
        if self.static_floats:
            yield f"__shared__ float s[{self.static_floats}]; s[threadIdx.x % 8] = data[1];"
            yield "__syncthreads(); sum += s[n];"
        if self.dynamic:
            yield "extern __shared__ float d[]; if (n) { d[n] = data[2]; sum += d[n / 2]; }"
        if self.stack_floats:
            yield f"volatile float t[{self.stack_floats}]; t[n] = 1; sum += t[n / 2];"
        if count := self.live_values:
            each = f'_Pragma("unroll") for (int i = 0; i < {count}; i++)'
            yield f"float v[{count}]; {each} v[i] = data[i * n + threadIdx.x];"
            yield f'_Pragma("unroll 1") for (int k = 0; k < n; k++) {each}'
            yield f"v[i] = v[i] * v[(i + 7) % {count}] + data[k]; {each} sum += v[i];"
        yield "if (n) data[threadIdx.x] = sum; *done = 1;"

    def source(self):
        work = "\n".join(self.work())
        return (
            f'extern "C" __global__ void\n{self.attributes()}\n'
            f"{self.name}(int *done, float *data, int n) {{\n"
            f"#if {self.guard}\n{STUBS[self.stub]}\n#else\n{work}\n#endif\n}}\n"
        )


def random_kernel(rng, name):
    def sometimes(share, choices, otherwise):
        return rng.choice(choices) if rng.random() < share else otherwise

    return Kernel(
        name,
        guard=sometimes(0.35, GUARDS, "0"),
        stub=rng.choice(sorted(STUBS)),
        on_error=rng.choice(sorted(STUBS)),
        static_floats=sometimes(0.4, [8, 1000, 6000, 12000], 0),
        dynamic=rng.random() < 0.4,
        live_values=sometimes(0.25, [56, 72, 120], 0),
        stack_floats=sometimes(0.2, [16, 200], 0),
        most_threads=sometimes(0.3, [128, 256, 512, 1024], 0),
        most_cluster=sometimes(0.2, [2, 4, 8], 0),
        cluster=sometimes(0.15, [0, 2, 4], None),
    )


def random_launch(rng):
    launch = {
        "threads": rng.choice([32, 96, 128, 128, 256, 256, 288, 512, 1024]),
        "smem": rng.choice([0, 0, 0, 4096, 60000, 184448, 184449, 228448, 232448]),
    }
    return launch | ({"cluster": rng.choice([2, 4, 8, 16])} if rng.random() < 0.25 else {})


def build(kernels, targets, *flags):
    source = HEAD + "".join(kernel.source() for kernel in kernels)
    return compiled(source, "-fatbin", "-w", *gencode(*targets.split()), *flags)[0]


def project_file(settings):
    """From the keys and values for each kernel's name."""
    return "".join(
        f"[kernel {name}]\n" + "".join(f"{key} = {value}\n" for key, value in own.items())
        for name, own in settings.items()
    )
