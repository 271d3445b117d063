/* NVIDIA's own calculator, asked about one of our architectures. */
#ifndef OCCPLAN_TESTS_NVIDIA_HEADER_H
#define OCCPLAN_TESTS_NVIDIA_HEADER_H

#include <cuda_occupancy.h>
#include <occplan/occplan.h>

static inline cudaOccDeviceProp nvidia_device(const occplan_arch *arch)
{
    return (cudaOccDeviceProp){.computeMajor = (int)arch->major,
                               .computeMinor = (int)arch->minor,
                               .maxThreadsPerBlock = (int)arch->max_threads_per_block,
                               .maxThreadsPerMultiprocessor = (int)arch->max_threads_per_sm,
                               .regsPerBlock = (int)arch->regs_per_block,
                               .regsPerMultiprocessor = (int)arch->regs_per_sm,
                               .warpSize = 32,
                               .sharedMemPerBlock = arch->smem_per_block,
                               .sharedMemPerMultiprocessor = arch->smem_per_sm,
                               .numSms = 1,
                               .sharedMemPerBlockOptin = arch->smem_per_block_optin,
                               .reservedSharedMemPerBlock = arch->smem_reserved};
}

static inline cudaOccFuncAttributes nvidia_kernel(uint32_t regs, size_t static_smem, size_t smem,
                                                  uint32_t barriers, bool opt_in)
{
    return (cudaOccFuncAttributes){.maxThreadsPerBlock = 1024,
                                   .numRegs = (int)regs,
                                   .sharedSizeBytes = static_smem,
                                   .shmemLimitConfig =
                                       opt_in ? FUNC_SHMEM_LIMIT_OPTIN : FUNC_SHMEM_LIMIT_DEFAULT,
                                   .maxDynamicSharedSizeBytes = smem,
                                   .numBlockBarriers = (int)barriers};
}

#endif
