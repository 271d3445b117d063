#include "support/kernel_library.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_SIGNS = 24
};

/* A sign that starts with ^ starts the name, and one with = is a pattern for all of it. One with *
 * may be anywhere in it, and the others anywhere before its templates. */
static const struct {
    kernel_library library;
    const char *signs[MOST_SIGNS];
} libraries[] = {
    {{"XLA", AUTOTUNES},
     {"*::DelayKernel(", "*RedzoneAllocatorKernel", "*redzone_checker", "*RepeatBufferKernel",
      "*xla_fp_comparison", "*xla_int_comparison"}},
    {{"NCCL", COMMUNICATES}, {"^nccl"}},
    {{"NVSHMEM", COMMUNICATES}, {"^nvshmem"}},
    {{"cuDNN", COMPUTES},
     {"cudnn", "_fprop", "_dgrad", "_wgrad", "^implicit_convolve", "^fft2d_", "^winograd",
      "^precomputed_convolve", "^dgrad_engine", "^wgrad_alg", "^nchwToNhwc", "^nhwcToNchw"}},
    {{"cuBLAS", COMPUTES},
     {"^nvjet_", "cublas", "_xmma_", "^xmma_", "^ampere_", "^turing_", "^volta_", "^maxwell_",
      "^cutlass3x_sm", "^gemv2T_kernel", "^gemv2N_kernel", "^gemvNSP_kernel", "^gemmk1_kernel",
      "^gemmSN_", "^splitKreduce_kernel", "^internal::gemvx::", "^magma_", "^sgemm_largek_lds"}},
    {{"PyTorch", COMPUTES},
     {"^at::", "^at_cuda_detail::", "^c10::", "^pytorch_flash::", "^fmha_cutlass",
      "^elementwise_kernel_with_index", "^softmax_warp_forward", "^softmax_warp_backward"}},
    {{"torch.compile", COMPUTES},
     {"^triton_poi_", "^triton_red_", "^triton_per_", "^triton_tem_", "^triton_for_"}},
    {{"FlashAttention", COMPUTES}, {"^flash::", "^flash_fwd_", "^flash_bwd_"}},
    {{"FBGEMM", COMPUTES}, {"^fbgemm_gpu::"}},
    {{"CUB", COMPUTES}, {"^cub::", "^thrust::"}},
    {{"cuSPARSE", COMPUTES}, {"^cusparse"}},
    {{"cuSOLVER", COMPUTES},
     {"^cusolver", "^gesvdbj_", "^gesvdj_", "^syevj_", "^pegasus_", "FnrmA_stage", "offA_stage",
      "^batched_svd_", "^svd_column_rotate_batch", "^svd_row_rotate_batch"}},
    {{"XLA", COMPUTES},
     {"^xla::", "^xla_", "^stream_executor::", "^gemm_fusion_dot", "=fusion", "=fusion_[0-9]*",
      "=loop_*_fusion", "=loop_*_fusion_[0-9]*", "=input_*_fusion", "=input_*_fusion_[0-9]*"}},
    {{"CuPy", COMPUTES}, {"^cupy_"}},
    {{"cuFFT", COMPUTES}, {"^regular_fft", "^vector_fft"}},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const kernel_library *by_signs(const char *name)
{
    size_t length = strcspn(name, "<(");
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        for (const char *const *sign = libraries[i].signs; *sign; sign++)
            if (**sign == '^'   ? starts_with(name, *sign + 1)
                : **sign == '=' ? !name[length] && !fnmatch(*sign + 1, name, 0)
                : **sign == '*' ? strstr(name, *sign + 1) != NULL
                                : memmem(name, length, *sign, strlen(*sign)) != NULL)
                return &libraries[i].library;
    return NULL;
}

static const char *after(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? text + strlen(prefix) : text;
}

const kernel_library *occplan_library_of(const char *name)
{
    static const kernel_library built_on_cutlass = {"cuBLAS or cuDNN", COMPUTES};
    /* A template's name starts with what it returns. */
    name = after(after(name, "void "), "std::enable_if<!(false), void>::type ");
    name = after(after(name, "std::enable_if<true, void>::type "), "(anonymous namespace)::");
    /* NVIDIA's builds of CUTLASS have one flat name for a type; a user's have its templates. */
    if (starts_with(name, "cutlass::Kernel") && starts_with(name + strcspn(name, "<"), "<cutlass_"))
        return &built_on_cutlass;
    return by_signs(name);
}

kernel_role occplan_role_of(const char *name)
{
    const kernel_library *library = occplan_library_of(name);
    return library ? library->role : COMPUTES;
}
