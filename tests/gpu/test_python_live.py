"""plan(kernel=...) with the real packages, against the driver's occupancy call and launches."""

import pickle
from functools import cache

import numpy as np
import occplan as package
import pytest
from occplan import plan

pytestmark = pytest.mark.usefixtures("triton_cache")

SOURCE = r"""
template <int N> __device__ void churn(float *p) {
    float kept[N];
    #pragma unroll
    for (int i = 0; i < N; i++) kept[i] = p[threadIdx.x + 32 * i];
    for (int round = 0; round < (int)p[0]; round++) {
        #pragma unroll
        for (int i = 0; i < N; i++) kept[i] = kept[i] * kept[(i + 1) % N] + p[round];
    }
    #pragma unroll
    for (int i = 0; i < N; i++) p[threadIdx.x + 32 * i] = kept[i];
}
extern "C" {
__global__ void plain(float *p) { p[threadIdx.x] = 0; }
__global__ void hungry(float *p) { churn<100>(p); }
__global__ void __launch_bounds__(192) bounded(float *p) { churn<8>(p); }
__global__ void __launch_bounds__(1024) spilling(float *p) { churn<100>(p); }
__global__ void tiled(float *p) {
    __shared__ float tile[5000];
    tile[threadIdx.x] = p[threadIdx.x];
    __syncthreads();
    p[threadIdx.x] = tile[(int)p[1]];
}
__global__ void gated(float *p) { asm volatile("bar.sync 7;"); p[threadIdx.x] = 0; }
#if __CUDA_ARCH__ >= 900
__global__ void __cluster_dims__(2, 1, 1) paired(float *p) { p[threadIdx.x] = 0; }
#endif
}
"""
NAMES = ["plain", "hungry", "bounded", "spilling", "tiled", "gated"]


def hold_to_driver(kernel, most_threads, ask_driver, sizes=(0, 3000, 20000)):
    for threads in (32, 64, 100, 192, 256, 512, 1024):
        for smem in sizes:
            ours = plan(kernel=kernel, threads=threads, smem=smem)
            assert ours.max_threads_per_block == most_threads
            assert ours.launchable == (threads <= most_threads)
            if ours.launchable:
                assert ours.api_blocks_per_sm == ask_driver(threads, smem), ours.launch


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy", reason="needs CuPy")


def hold_cupy_to_driver(cupy, kernel, **more):
    def ask_driver(threads, smem):
        ask = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
        return ask(kernel.kernel.ptr, threads, smem)

    hold_to_driver(kernel, kernel.max_threads_per_block, ask_driver, **more)


@pytest.mark.parametrize("name", NAMES)
def test_cupy(cupy, name):
    kernel = cupy.RawKernel(SOURCE, name)
    first = plan(kernel=kernel, threads=64)
    assert (first.kernel, first.launch.regs) == (name, kernel.num_regs)
    assert first.stack == kernel.local_size_bytes and first.gpu == plan(threads=64).gpu
    hold_cupy_to_driver(cupy, kernel)


def test_registers_are_not_taken_for_a_launch_bound(cupy):
    hungry, bounded = (cupy.RawKernel(SOURCE, name) for name in ("hungry", "bounded"))
    assert hungry.max_threads_per_block < 1024
    refused = plan(kernel=hungry, threads=1024)
    assert refused.launch.launch_bounds is None and refused.findings[0].code == "registers"
    refused = plan(kernel=bounded, threads=256)
    assert refused.launch.launch_bounds == 192 and refused.findings[0].code == "block_size"
    assert plan(kernel=bounded).threads <= 192


def test_a_kernel_that_spills_is_not_told_to_use_fewer_registers(cupy):
    spilling = plan(kernel=cupy.RawKernel(SOURCE, "spilling"), threads=256)
    assert spilling.stack > 0 and not any(gain.changes.regs for gain in spilling.gains)
    assert pickle.loads(pickle.dumps(spilling))._repr_html_() == spilling._repr_html_()


def test_the_opt_in_and_the_carve_out_are_the_kernels_own(cupy):
    kernel = cupy.RawKernel(SOURCE + "// one of its own", "plain")
    data = cupy.zeros(1024, cupy.float32)

    def launches(smem):
        try:
            kernel((1,), (64,), (data,), shared_mem=smem)
        except cupy.cuda.driver.CUDADriverError:
            return False
        return True

    for allowed in (None, 56000):
        if allowed:
            kernel.max_dynamic_shared_size_bytes = allowed
        for smem in (49152, 49153, 56000, 56001):
            assert plan(kernel=kernel, threads=64, smem=smem).launchable == launches(smem), smem
    assert plan(kernel=kernel, threads=64, smem=60000, no_opt_in=False).launchable
    for kernel.preferred_shared_memory_carveout in (0, 25):
        hold_cupy_to_driver(cupy, kernel, sizes=(0, 9000, 56000))
    kernel.max_dynamic_shared_size_bytes = 1000
    with pytest.warns(UserWarning, match="1000"):
        plan(kernel=kernel, threads=64, smem=2000)
    assert not launches(2000)


def test_what_a_loaded_kernel_cannot_say(cupy):
    kernel = cupy.RawKernel(SOURCE, "tiled")
    assert "smem_assumed" in [f.code for f in plan(kernel=kernel, threads=64).findings]
    assert "smem_assumed" not in [f.code for f in plan(kernel=kernel, threads=64, smem=0).findings]
    with pytest.raises(ValueError, match=r"3\.5"):
        plan(arch="3.5", kernel=kernel, threads=64)
    why = package.explain(kernel=kernel, threads=64, observed_blocks_per_sm=1)
    assert (why.kernel, why.launch.static_smem) == ("tiled", 20000)


def test_cupys_other_objects(cupy):
    from cupyx import jit

    source = "template <int N> __global__ void fill(float *p) { p[0] = N; }"
    module = cupy.RawModule(code=source, name_expressions=["fill<3>"])
    assert plan(kernel=module.get_function("fill<3>")).kernel == "void fill<3>(float*)"
    for wrong in (module, cupy.ElementwiseKernel("T x", "T y", "y = x"), cupy.zeros(1)):
        with pytest.raises(TypeError, match="RawKernel"):
            plan(kernel=wrong)

    @jit.rawkernel()
    def clear(data):
        data[jit.threadIdx.x] = 0

    with pytest.raises(ValueError, match="not compiled"):
        plan(kernel=clear)
    clear[1, 32](cupy.zeros(32))
    assert plan(kernel=clear, threads=32).launch.regs > 0


@cache
def core_module(kind):
    core = pytest.importorskip("cuda.core", reason="needs cuda.core")
    device = core.Device()
    device.set_current()
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    return core.Program(SOURCE, code_type="c++", options=options).compile(kind)


@pytest.mark.parametrize("kind", ["cubin", "ptx"])
@pytest.mark.parametrize("name", NAMES)
def test_cuda_core(name, kind):
    kernel = core_module(kind).get_kernel(name)
    assert plan(kernel=kernel).kernel == name
    most = kernel.attributes.max_threads_per_block  # a method before cuda.core 1.0
    ask_driver = kernel.occupancy.max_active_blocks_per_multiprocessor
    hold_to_driver(kernel, most() if callable(most) else most, ask_driver)


def test_cuda_core_clusters_barriers_and_whole_modules(hopper):
    module = core_module("cubin")
    paired = plan(kernel=module.get_kernel("paired"), threads=32)
    assert (paired.launch.cluster, paired.blocks_per_sm) == (2, 8)
    gated = plan(kernel=module.get_kernel("gated"), threads=32)
    assert (gated.launch.barriers, gated.limiters) == (8, ["barriers"])
    with pytest.raises(TypeError, match="get_kernel"):
        plan(kernel=module)


def test_numba():
    cuda = pytest.importorskip("numba.cuda", reason="needs Numba")

    def stage(data):
        tile = cuda.shared.array(3000, np.float32)
        tile[cuda.threadIdx.x] = data[cuda.threadIdx.x]
        cuda.syncthreads()
        data[cuda.threadIdx.x] = tile[int(data[0])]

    kernel, data = cuda.jit(stage), cuda.to_device(np.zeros(1024, np.float32))
    with pytest.raises(ValueError, match="not compiled"):
        plan(kernel=kernel)
    kernel[256, 64](data)
    configured = plan(kernel=kernel[256, (16, 4), 0, 5000])
    assert configured == plan(kernel=kernel, grid=256, threads=(16, 4), smem=5000)
    assert configured.kernel.endswith("stage") and configured.launch.static_smem == 12000

    options = {"launch_bounds": 192, "shared_memory_carveout": 25}
    for each in (kernel, cuda.jit("void(float32[::1])", **options)(stage)):
        (built,) = each.overloads.values()
        function = built._codelibrary.get_cufunc()

        def ask_driver(threads, smem, function=function):
            context = cuda.current_context()
            return context.get_active_blocks_per_multiprocessor(function, threads, smem)

        hold_to_driver(each, built.max_threads_per_block, ask_driver)
    assert (plan(kernel=each).launch.launch_bounds, plan(kernel=each).launch.carveout) == (192, 25)

    kernel[256, 64](cuda.to_device(np.zeros(1024, np.int32)))
    with pytest.raises(ValueError, match="2 ways"):
        plan(kernel=kernel)
    for one in (*kernel.overloads.values(), kernel.specialize(data)):
        assert plan(kernel=one, threads=64).launch.static_smem == 12000


def test_triton():
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    driver = pytest.importorskip("cuda.bindings.driver", reason="needs cuda.bindings")
    from triton_kernel import matmul

    a, b, c = (torch.zeros(512, 512, dtype=torch.float16, device="cuda") for _ in range(3))
    for m, n, k, warps, stages in [(32, 32, 32, 2, 2), (64, 128, 32, 4, 3), (128, 128, 64, 8, 3)]:
        kernel = matmul[(512 // m * 512 // n,)](
            a, b, c, 512, 512, 512, m, n, k, num_warps=warps, num_stages=stages
        )
        ours = plan(kernel=kernel)
        assert (ours.launch.regs, ours.threads) == (kernel.n_regs, 32 * warps)
        assert ours.sms == torch.cuda.get_device_properties(0).multi_processor_count
        status, blocks = driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            driver.CUfunction(kernel.function), ours.threads, kernel.metadata.shared
        )
        assert (status, blocks) == (driver.CUresult.CUDA_SUCCESS, ours.api_blocks_per_sm)
    with pytest.raises(ValueError, match="ways"):
        plan(kernel=matmul)


def test_a_live_gpu_and_a_probe_pickle_and_show(tmp_path):
    live = package.Gpu(device=0)
    assert pickle.loads(pickle.dumps(live)) == live
    path = tmp_path / "caf\udce9.json"
    probed = package.probe(threads=256, smem=20000, save_trace=path)
    assert probed.measured.blocks_per_sm == plan(live, threads=256, smem=20000).blocks_per_sm
    assert set(probed) <= set(dir(type(probed))) and "<svg" in probed._repr_html_()
    assert pickle.loads(pickle.dumps(probed)) == probed
    assert package.explain(trace=path).gpu == probed.gpu
