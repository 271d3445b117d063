"""What Triton's compiler allocates for one job."""

import hashlib
import json
import re
import subprocess
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .._compiled.libraries import facts_of
from .._gpu import WARP_SIZE
from ._call import Job, triton_version
from ._stand_in import assuming

# Up to here, stopping early was compared with the full compile.
NEWEST_COMPARED_TRITON = (3, 9)
CACHE_FILE = "occplan-v2.allocation"
REGISTERS_PER_BLOCK = 65536


class Dots(NamedTuple):
    """The kernel's matrix products, as Triton's first form of it has them."""

    total: int
    operand_type: str | None  # of the first, such as f16 or f8E4M3FN
    allows_tf32: bool
    by_descriptors: bool


class Allocation(NamedTuple):
    smem: int
    tmem_columns: int
    threads: int
    dots: Dots
    regs: int | None = None


class Refusal(NamedTuple):
    """There is no figure. `certain` when the compiler itself refused."""

    reason: str
    certain: bool


Outcome = Allocation | Refusal


def last_words(error: BaseException) -> str:
    """Triton's errors quote the source first, and nest once for each function on the way."""
    while error.__cause__:
        error = error.__cause__
    lines = str(getattr(error, "error_message", None) or error).strip().splitlines()
    causes = [line for line in lines if re.search("ptxas.*(error|fatal)", line)] or lines[-1:]
    return ": ".join([type(error).__name__, *causes[:1]])


def _dots_in(ttir: str) -> Dots:
    first = re.search(r" tt\.dot (.*?) : tensor<[\dx]+(\w+)>", ttir)
    allows_tf32 = bool(first and "tf32" in first[1])
    return Dots(ttir.count(" tt.dot"), first and first[2], allows_tf32, "!tt.tensordesc" in ttir)


def _may_lack_registers(job: Job, threads: int) -> bool:
    """ptxas keeps a block within the registers, unless `maxnreg` tells it otherwise. Specialised
    warps come on top of `num_warps`."""
    wanted: int = (job.options["maxnreg"] or 0) * threads
    return wanted > REGISTERS_PER_BLOCK


@cache
def _ptxas_knows(capability: int) -> bool:
    from triton.backends.nvidia.compiler import get_ptxas, sm_arch_from_capability

    ptxas = get_ptxas(*[capability][: get_ptxas.__code__.co_argcount]).path
    command = [ptxas, "--gpu-name", sm_arch_from_capability(capability), "--version"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def can_stop_early(job: Job) -> bool:
    changed_later = job.options.get("instrumentation_mode") or job.options.get("min_shared_mem")
    return triton_version() <= NEWEST_COMPARED_TRITON and not changed_later


class _Allocated(Exception):
    """Carries the passes before lowering out of the compiler."""


_stopping = ContextVar("stopping", default=False)


@cache
def _install_stop() -> None:
    """Every compile but ours passes through unchanged."""
    from triton._C.libtriton import nvidia

    lower = nvidia.passes.ttgpuir.add_to_llvmir

    def lower_or_stop(manager: Any, *args: Any, **kwargs: Any) -> Any:
        if _stopping.get():
            raise _Allocated(manager)
        return lower(manager, *args, **kwargs)

    nvidia.passes.ttgpuir.add_to_llvmir = lower_or_stop


def _until_allocated(job: Job, target: Any) -> Allocation:
    """Triton's own stages. Lowering, LLVM and ptxas take most of the time, and change no size."""
    from triton._C.libtriton import ir
    from triton.compiler import make_backend

    backend = make_backend(target)
    options = backend.parse_options(dict(job.options))
    stages: dict[str, Any] = {}
    backend.add_stages(stages, options, job.source.language)
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    is_3_4 = triton_version() == (3, 4)
    inputs = options, backend.get_codegen_implementation(options), backend.get_module_map(), context
    module = job.source.make_ir(*([] if is_3_4 else [target]), *inputs)
    metadata = {"target": target, **job.options}
    module = stages.pop("ttir")(module, metadata)
    dots = _dots_in(module.str_nodebug())
    _install_stop()
    token = _stopping.set(True)
    try:
        for stage in stages.values():
            module = stage(module, metadata)
    except _Allocated as stop:
        stop.args[0].run(module, *([] if triton_version() < (3, 6) else ["allocate"]))
    finally:
        _stopping.reset(token)
    warps = module.get_int_attr("ttg.total-num-warps") or options.num_warps
    columns = module.get_int_attr("ttg.tensor_memory_size") or 0
    return Allocation(int(module.get_int_attr("ttg.shared")), columns, warps * WARP_SIZE, dots)


def _in_full(job: Job, target: Any) -> Allocation:
    import triton

    kernel = triton.compile(job.source, target, dict(job.options))
    threads = kernel.metadata.num_warps * WARP_SIZE
    return Allocation(
        kernel.metadata.shared,
        kernel.metadata.tmem_size or 0,
        threads,
        _dots_in(kernel.asm.get("ttir", "")),
        facts_of(kernel).launch["regs"] if _may_lack_registers(job, threads) else None,
    )


def allocate(job: Job, stop_early: bool) -> Outcome:
    from triton.compiler import CompilationError
    from triton.runtime import driver
    from triton.runtime.errors import PTXASError

    with assuming(job.target):
        target = driver.active.get_current_target()
        if stop_early and can_stop_early(job):
            try:
                if not _ptxas_knows(job.target.capability):
                    return Refusal(
                        f"Triton's ptxas does not know sm_{job.target.capability}.", True
                    )
                found = _until_allocated(job, target)
                if not _may_lack_registers(job, found.threads):
                    return found
            except CompilationError as error:
                return Refusal(last_words(error), True)
            except Exception:
                pass  # the internals may differ, and the full compile has the last word
        try:
            return _in_full(job, target)
        except (CompilationError, PTXASError, RuntimeError) as error:
            return Refusal(last_words(error), True)
        except Exception as error:
            return Refusal(last_words(error), False)


def key_of(job: Job) -> str:
    """All that Triton's own cache tells compiles apart by."""
    import triton
    from triton._C.libtriton import get_cache_invalidating_env_vars

    home = triton.compiler.compiler if triton_version() == (3, 4) else triton.runtime.cache
    settings = sorted(job.options.items()), sorted(get_cache_invalidating_env_vars().items())
    parts = home.triton_key(), job.source.hash(), job.target.capability, settings
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def recall(key: str) -> Allocation | None:
    from triton.runtime.cache import get_cache_manager

    if not (path := get_cache_manager(key).get_file(CACHE_FILE)):
        return None
    try:
        stored = Allocation(**json.loads(Path(path).read_text()))
        return stored._replace(dots=Dots(*stored.dots))
    except (ValueError, TypeError):
        return None  # damaged, so it is worked out again


def remember(key: str, allocation: Allocation) -> None:
    from triton.runtime.cache import get_cache_manager

    get_cache_manager(key).put(json.dumps(allocation._asdict()), CACHE_FILE, binary=False)
