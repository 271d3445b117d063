"""The recorder's own declarations, against the headers in NVIDIA's pip packages."""

import re
import sysconfig
from pathlib import Path

import pytest

from support import ROOT, cuda_tool, output_of

PACKAGES = Path(sysconfig.get_path("purelib")) / "nvidia"
INJECTED = ROOT / "src/recorder/injected"

CALLS = """site=callbackSite name=functionName arguments=functionParams result=functionReturnValue
    symbol=symbolName"""
LAUNCH = "function=f shape.grid=gridDimX shape.threads=blockDimX smem=sharedMemBytes stream=hStream"
RUNTIME_LAUNCH = "stub=func shape.grid=gridDim shape.threads=blockDim smem=sharedMem"
CUPTI_LAYOUTS = [
    ("api_call", "CUpti_CallbackData", CALLS),
    ("cupti_call", "CUpti_CallbackData", "kept=correlationData correlation=correlationId"),
    ("added_any_node", "cuGraphAddNode_params", "node=nodeParams"),
    ("added_any_node", "cuGraphAddNode_v2_params", "node_after_edges=nodeParams"),
    ("added_any_node", "cuGraphAddNode_v3_params", "node_after_edges=nodeParams"),
    (
        "any_node",
        "CUgraphNodeParams",
        "type=type kernel.smem=kernel.sharedMemBytes kernel.extra=kernel.kern",
    ),
    ("driver_launch", "cuLaunchKernel_params", LAUNCH),
    ("driver_launch", "cuLaunchCooperativeKernel_params", LAUNCH),
    (
        "driver_launch",
        "CUDA_KERNEL_NODE_PARAMS",
        "function=func shape.threads=blockDimX smem=sharedMemBytes",
    ),
    ("driver_launch", "cudaKernelNodeParams", "shape.threads=blockDim smem=sharedMemBytes"),
    ("added_node", "cudaGraphAddKernelNode_v10000_params", "node=pNodeParams"),
    ("added_node", "cuGraphAddKernelNode_v2_params", "node=nodeParams"),
    (
        "configured_launch",
        "cuLaunchKernelEx_params",
        "config=config function=f arguments=kernelParams extra=extra",
    ),
    ("configured_launch", "cudaLaunchKernelExC_v11060_params", "config=config function=func"),
    (
        "driver_config",
        "CUlaunchConfig",
        """shape.threads=blockDimX smem=sharedMemBytes stream=hStream attributes=attrs
        attribute_count=numAttrs""",
    ),
    (
        "runtime_config",
        "cudaLaunchConfig_t",
        "shape.threads=blockDim smem=dynamicSmemBytes attributes=attrs attribute_count=numAttrs",
    ),
    ("launch_attribute", "CUlaunchAttribute", "id=id value=value"),
    ("runtime_launch", "cudaLaunchKernel_v7000_params", RUNTIME_LAUNCH),
    ("runtime_launch", "cudaLaunchCooperativeKernel_v9000_params", RUNTIME_LAUNCH),
    (
        "function_setting",
        "cuFuncSetAttribute_params",
        "function=hfunc attribute=attrib value=value",
    ),
    (
        "function_setting",
        "cudaFuncSetAttribute_v9000_params",
        "function=func attribute=attr value=value",
    ),
    ("kernel_setting", "cuKernelSetAttribute_params", "attribute=attrib value=val kernel=kernel"),
    ("driver_launch", "cuLaunchKernel_params", "arguments=kernelParams extra=extra"),
    ("driver_launch", "cuLaunchCooperativeKernel_params", "arguments=kernelParams"),
    ("allocation", "cuMemAlloc_v2_params", "address=dptr size=bytesize"),
    ("allocation", "cuMemAllocAsync_params", "address=dptr size=bytesize"),
    ("allocation", "cuMemAllocFromPoolAsync_params", "address=dptr size=bytesize"),
    ("allocation", "cuMemAllocManaged_params", "address=dptr size=bytesize"),
    ("allocation", "cuMemHostAlloc_params", "address=pp size=bytesize"),
    ("allocation", "cuMemAllocHost_v2_params", "address=pp size=bytesize"),
    ("pitched_allocation", "cuMemAllocPitch_v2_params", "address=dptr pitch=pPitch height=Height"),
    ("mapping", "cuMemMap_params", "address=ptr size=size"),
    ("mapping", "cuMemHostRegister_v2_params", "address=p size=bytesize"),
    ("loading_call", "cuModuleLoad_params", "handle=module source=fname"),
    ("loading_call", "cuModuleLoadDataEx_params", "handle=module source=image"),
    ("loading_call", "cuLibraryLoadData_params", "handle=library source=code"),
    ("loading_call", "cuLibraryLoadFromFile_params", "handle=library source=fileName"),
    ("loading_call", "cuLibraryGetModule_params", "handle=pMod source=library"),
    ("loading_call", "cuKernelGetFunction_params", "handle=pFunc source=kernel"),
    ("resource_event", "CUpti_ResourceData", "module=resourceDescriptor"),
    ("module_resource", "CUpti_ModuleResourceData", "size=cubinSize cubin=pCubin"),
    ("memory_properties", "CUmemAllocationProp", "type=type location.id=location.id"),
    ("memory_access", "CUmemAccessDesc", "location.type=location.type flags=flags"),
]
RECORD = """kind=kind cache_config=cacheConfig
    regs=registersPerThread start=start end=end device=deviceId shape.grid=gridX
    shape.threads=blockX static_smem=staticSharedMemory smem=dynamicSharedMemory symbol=name
    launch_type=launchType has_carveout=isSharedMemoryCarveoutRequested
    carveout=sharedMemoryCarveoutRequested executed_carveout=sharedMemoryExecuted
    graph_node=graphNodeId cluster=clusterX cluster_policy=clusterSchedulingPolicy
    active_clusters=maxActiveClusters correlation=correlationId"""
COPY = "kind=kind start=start end=end device=deviceId"


CUPTI_NUMBERS = """DOMAIN_DRIVER=CUPTI_CB_DOMAIN_DRIVER_API
    DOMAIN_RUNTIME=CUPTI_CB_DOMAIN_RUNTIME_API
    SITE_ENTER=CUPTI_API_ENTER RECORD_CONCURRENT_KERNEL=CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
    LAUNCH_TYPE_COOPERATIVE=CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE
    RECORD_COPY=CUPTI_ACTIVITY_KIND_MEMCPY RECORD_MEMSET=CUPTI_ACTIVITY_KIND_MEMSET
    RECORD_PEER_COPY=CUPTI_ACTIVITY_KIND_MEMCPY2 COPY_DEVICE_TO_HOST=CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
    NODE_OF_KERNEL=CU_GRAPH_NODE_TYPE_KERNEL
    FLUSH_FORCED=CUPTI_ACTIVITY_FLAG_FLUSH_FORCED
    CUPTI_HAS_A_SUBSCRIBER=CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
    LAUNCH_COOPERATIVE=CU_LAUNCH_ATTRIBUTE_COOPERATIVE
    LAUNCH_CLUSTER=CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
    LAUNCH_CLUSTER_POLICY=CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE
    LAUNCH_CARVEOUT=CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
    FUNCTION_MAX_THREADS=CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
    FUNCTION_STATIC_SMEM=CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
    FUNCTION_LOCAL_BYTES=CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES FUNCTION_REGS=CU_FUNC_ATTRIBUTE_NUM_REGS
    FUNCTION_MAX_SMEM=CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    FUNCTION_CARVEOUT=CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
    FUNCTION_CLUSTER_X=CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH
    FUNCTION_LARGE_CLUSTERS=CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED
    FUNCTION_CLUSTER_POLICY=CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE
    DEVICE_SMS=CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
    DEVICE_MAJOR=CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
    DEVICE_MINOR=CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
    ERROR_INVALID_HANDLE=CUDA_ERROR_INVALID_HANDLE
    ERROR_CAPTURE_INVALIDATED=CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
    DOMAIN_RESOURCE=CUPTI_CB_DOMAIN_RESOURCE MODULE_LOADED=CUPTI_CBID_RESOURCE_MODULE_LOADED
    POINTER_MANAGED=CU_POINTER_ATTRIBUTE_IS_MANAGED POINTER_MAPPED=CU_POINTER_ATTRIBUTE_MAPPED
    LIMIT_STACK=CU_LIMIT_STACK_SIZE LAUNCH_ARGUMENT_BUFFER=CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT
    ALLOCATION_PINNED=CU_MEM_ALLOCATION_TYPE_PINNED LOCATION_DEVICE=CU_MEM_LOCATION_TYPE_DEVICE
    LOCATION_HOST_NODE=CU_MEM_LOCATION_TYPE_HOST_NUMA
    ACCESS_READ_WRITE=CU_MEM_ACCESS_FLAGS_PROT_READWRITE
    DEVICE_L2_BYTES=CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE
    sizeof(memory_properties)=sizeof(CUmemAllocationProp)
    sizeof(launch_attribute)=sizeof(CUlaunchAttribute)"""
SANITIZER_LAYOUTS = [
    ("api_call", "Sanitizer_CallbackData", CALLS),
    (
        "sanitizer_launch",
        "Sanitizer_LaunchData",
        "stream_handle=hStream function=function handle=hLaunch",
    ),
]
SANITIZER_NUMBERS = """DOMAIN_DRIVER=SANITIZER_CB_DOMAIN_DRIVER_API
    DOMAIN_RUNTIME=SANITIZER_CB_DOMAIN_RUNTIME_API DOMAIN_RESOURCE=SANITIZER_CB_DOMAIN_RESOURCE
    DOMAIN_LAUNCH=SANITIZER_CB_DOMAIN_LAUNCH SITE_ENTER=SANITIZER_API_ENTER
    LAUNCH_BEGINS=SANITIZER_CBID_LAUNCH_BEGIN LAUNCH_ENDS=SANITIZER_CBID_LAUNCH_END
    AT_BLOCK_ENTER=SANITIZER_INSTRUCTION_BLOCK_ENTER
    AT_BLOCK_EXIT=SANITIZER_INSTRUCTION_BLOCK_EXIT"""


def pairs(text):
    return [pair.split("=") for pair in text.split()]


def hold_equal(folder, package, header, layouts, equals):
    include = PACKAGES / package / "include"
    if not (include / header).exists():
        pytest.skip(f"needs {header} from pip")
    finder = ROOT / "tools/build/find_toolkit.py"
    toolkit = output_of("python3", finder, cuda_tool("nvcc")).split()[0]
    for ours, theirs, members in layouts:
        equals += [
            (f"offsetof({ours}, {a})", f"offsetof({theirs}, {b})") for a, b in pairs(members)
        ]
    checks = "".join(f'static_assert((int){a} == (int){b}, "{a}");\n' for a, b in equals)
    source = folder / "layouts.cpp"
    ours = f'#define _Alignas alignas\n#include "{INJECTED}/nvidia.h"'
    source.write_text(f"#include <{header}>\n{ours}\n{checks}")
    folders = [include, PACKAGES / "cu13/include", toolkit]
    output_of("c++", "-fsyntax-only", "-w", *(f"-I{each}" for each in folders), source)


def records(kernel, copy, memset, peer):
    own, of_peers = f"{COPY} correlation=correlationId", f"{COPY} peer_correlation=correlationId"
    return [
        ("kernel_record", f"CUpti_ActivityKernel{kernel}", RECORD),
        ("copy_record", f"CUpti_ActivityMemcpy{copy}", f"{own} direction=copyKind"),
        ("copy_record", f"CUpti_ActivityMemset{memset}", own),
        ("copy_record", f"CUpti_ActivityMemcpyPtoP{peer}", of_peers),
    ]


def calls():
    return re.findall(r"^CALL\((\w+), (\w+), (\d+)", (INJECTED / "calls.def").read_text(), re.M)


def test_cupti(tmp_path):
    numbers = [(number, f"CUPTI_{domain}_TRACE_CBID_{name}") for domain, name, number in calls()]
    layouts = [*CUPTI_LAYOUTS, *records(10, 6, 4, 4), *records(13, 7, 5, 5)]
    hold_equal(tmp_path, "cu13", "cupti.h", layouts, pairs(CUPTI_NUMBERS) + numbers)


def test_the_oldest_cupti(tmp_path):
    hold_equal(tmp_path, "cuda_cupti", "cupti_activity.h", records(9, 5, 4, 4), [])


def test_the_compute_sanitizer(tmp_path):
    numbers = [
        (number, f"SANITIZER_CBID_{domain}_API_{re.sub(r'_v[0-9]{4,}$', '', name)}")
        for domain, name, number in calls()
    ]
    hold_equal(
        tmp_path,
        "cu13/compute-sanitizer",
        "sanitizer.h",
        SANITIZER_LAYOUTS,
        pairs(SANITIZER_NUMBERS) + numbers,
    )
