/* Every message that we know is a row of the table at the end. */
#include "readers/logs/messages.h"

#define RECORD_IT "`occplan run -- PROGRAM` shows the refused launch and its cause."

static const likely_cause too_many_registers = {
    CODE_REGISTERS, OCCPLAN_LIKELY,
    "'Too many resources' means that the kernel has more registers than a block of that size can "
    "have. The message gives no figures.",
    RECORD_IT " Or build with -Xptxas -v, and run `occplan inspect LOG --threads N`. Numba gives "
              "the count as kernel.get_regs_per_thread(), and CuPy as kernel.num_regs.",
    "Use smaller blocks; 256 threads always fit. Or cap the registers with __launch_bounds__."};

static const likely_cause cooperative_grid = {
    CODE_COOPERATIVE, OCCPLAN_LIKELY,
    "All blocks of a cooperative launch must be resident at once, and this grid has more than the "
    "blocks per SM times the SMs. MPS, MIG or a green context leaves fewer SMs.",
    RECORD_IT " `occplan --gpu NAME --threads N --regs N --smem N --cooperative --grid N` gives "
              "the largest grid.",
    "Size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor, and loop over the work."};

static const likely_cause bad_shape = {
    CODE_BLOCK_SIZE, OCCPLAN_LIKELY,
    "'Invalid configuration' means a block of over 1024 threads (64 in z), a grid of over 65535 "
    "blocks in y or z, or a dimension of 0, as for an empty input.",
    RECORD_IT " Or print the sizes, and run `occplan --threads XxYxZ --grid XxYxZ`.", NULL};

static const likely_cause bad_value = {
    CODE_OPT_IN, OCCPLAN_POSSIBLE,
    "If a launch was refused, it may have over 48 KiB of shared memory without the opt-in, more "
    "than the GPU has, a block of over 1024 threads, a grid of over 65535 blocks in y or z, or a "
    "dimension of 0. Other calls return this error too.",
    RECORD_IT, NULL};

static const likely_cause too_much_smem = {
    CODE_SHARED_MEMORY, OCCPLAN_LIKELY,
    "A block asks for more shared memory than it may have. The message gives no figures.",
    RECORD_IT " `occplan --smem N` shows which GPUs hold a size.",
    "Use smaller tiles, fewer stages or less scratch memory."};

static const likely_cause large_team = {
    CODE_REGISTERS, OCCPLAN_LIKELY,
    "The team size times the vector length is more threads than a block of this kernel can have. "
    "Its registers usually set that limit, more so in a debug build; scratch memory for each "
    "thread and LaunchBounds can too.",
    "Build with -Xptxas -v, and run `occplan inspect LOG --threads N` with that product.",
    "Use Kokkos::AUTO, or at most the policy's team_size_max()."};

static const likely_cause impossible_bounds = {
    CODE_BLOCK_SIZE, OCCPLAN_LIKELY,
    "The threads times the minimum blocks in __launch_bounds__ are more than an SM of that target "
    "holds, so ptxas ignores the minimum (.minnctapersm). The kernel still runs. An SM holds "
    "1024 threads on 7.5, 1536 on 8.6, 8.9 and 12.0, and 2048 on 8.0 and 9.0.",
    "`occplan --arch CC --threads N` gives the most blocks per SM.",
    "Lower the second argument of __launch_bounds__ for that target."};

static const likely_cause too_many_blocks = {
    CODE_BLOCK_SLOTS, OCCPLAN_LIKELY,
    "The minimum blocks in __launch_bounds__ are more than an SM of that target has slots for, so "
    "ptxas ignores the minimum (.minnctapersm). The kernel still runs.",
    "`occplan --arch CC --threads N` gives the most blocks per SM.",
    "Lower the second argument of __launch_bounds__ for that target."};

static const likely_cause failed_allocation = {
    CODE_REGISTERS, OCCPLAN_LIKELY,
    "The kernel needs more registers at once than its cap allows, and cannot spill them, as with "
    "wgmma accumulators. The cap comes from the block size, -maxrregcount or the limit of 255.",
    "`occplan --arch CC --threads N --target-blocks 1` gives the registers that a block allows.",
    "Use a smaller accumulator tile for each warp, or raise the cap."};

static const likely_cause bad_cluster = {
    CODE_CLUSTER_SIZE, OCCPLAN_LIKELY,
    "The cluster is larger than the GPU allows (8 blocks without an opt-in), differs from "
    "__cluster_dims__, or does not divide the grid.",
    RECORD_IT, NULL};

static const likely_cause no_function = {
    CODE_NO_IMAGE, OCCPLAN_POSSIBLE,
    "A kernel that is not found often means that the program has no code for this GPU, or that its "
    "parts were built with different versions of CUDA.",
    "`occplan check BINARY --gpu NAME` shows which code that GPU would load.", NULL};

#define NO_NSYS_SIZES                                                                              \
    "this summary of nsys has no launch sizes; use nsys stats --report cuda_gpu_trace"
#define NO_PROFILE "the profile holds no values: "

/* clang-format off */
const known_message occplan_known_messages[] = {
    /* Triton, with or without its separators. Inductor puts the kernel in place of the resource. */
    {"out of resource{...}shared memory{...}Required{asked}{...}Hardware limit{...}{limit}", .diagnose = occplan_diagnose_smem},
    {"out of resource{...}tensor memory{...}Required{asked}{...}Hardware limit{...}{limit}", .diagnose = occplan_diagnose_tensor_memory},
    {"out of resource: threads{...}Required{asked}{...}Hardware limit{...}{limit}", .diagnose = occplan_diagnose_threads},
    {"out of resources: threads{...}Required{asked}{...}Hardware limit{...}{limit}", .diagnose = occplan_diagnose_threads},
    {"out of resource{name}Required{asked}{...}Hardware limit{...}{limit}", .diagnose = occplan_diagnose_smem},
    /* CUTLASS, IREE and ONNX Runtime */
    {"requires{asked}bytes shared memory but device supports{limit}", .diagnose = occplan_diagnose_smem},
    {"uses{asked}bytes of shared memory; exceeded the limit of{limit}", .diagnose = occplan_diagnose_smem},
    {"Requested shared memory size of{asked}larger than allowed size of{limit}", .diagnose = occplan_diagnose_smem},
    {"requires{asked}bytes of shared memory, but the device provides{limit}", .diagnose = occplan_diagnose_smem},
    /* XLA and Pallas */
    {"Shared memory size limit exceeded: requested{asked}, available{limit}", .diagnose = occplan_diagnose_smem},
    {"Shared memory size limit exceeded", .cause = &too_much_smem},
    {"exceeds available shared memory: smem_bytes{asked}{...}max_smem_bytes{limit}", .diagnose = occplan_diagnose_smem},
    {"exceeds available shared memory", .cause = &too_much_smem},
    {"Failed to launch CUDA kernel:{name}; block dims{block}; grid dims{grid}; shared memory size{asked}: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", .diagnose = occplan_diagnose_starved_launch},
    {"Failed to launch CUDA kernel:{name}; block dims{block}; grid dims{grid}; shared memory size{asked}: CUDA_ERROR_INVALID_VALUE", .diagnose = occplan_diagnose_invalid_launch},
    {"Failed to launch CUDA kernel:{name}with block dimensions{block}and grid dimensions{grid}: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", .diagnose = occplan_diagnose_starved_launch},
    {"Failed to launch CUDA kernel:{name}with block dimensions{block}and grid dimensions{grid}: CUDA_ERROR_INVALID_VALUE", .diagnose = occplan_diagnose_invalid_launch},
    /* TVM and TileLang */
    {"Failed to set the allowed dynamic shared memory size to{asked}", .diagnose = occplan_diagnose_smem_opt_in},
    {"Failed to set the allowed dynamic shared memory size for{name} to {asked}", .diagnose = occplan_diagnose_smem_opt_in},
    {"CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES grid{grid}, block{block}", .diagnose = occplan_diagnose_starved_launch},
    {"CUDA_ERROR_INVALID_VALUE grid{grid}, block{block}", .diagnose = occplan_diagnose_invalid_launch},
    /* Warp */
    {"tried to configure{name}kernel for{asked}bytes, but maximum available is{limit}", .diagnose = occplan_diagnose_smem_opt_in},
    {"Failed to configure kernel dynamic shared memory", .cause = &too_much_smem},
    /* CUDA.jl */
    {"Number of threads per block exceeds kernel limit ({asked}>{limit}", .diagnose = occplan_diagnose_threads},
    {"Number of threads in{axis}-dimension exceeds device limit ({asked}>{limit}", .diagnose = occplan_diagnose_block_side},
    {"Number of blocks in{axis}-dimension exceeds device limit ({asked}>{limit}", .diagnose = occplan_diagnose_grid_side},
    {"Block register count exceeds device limit ({regs}regs/thread *{asked}threads/block", .diagnose = occplan_diagnose_block_registers},
    {"Amount of dynamic shared memory exceeds{...}limit ({asked}{...}>{limit}", .diagnose = occplan_diagnose_smem_allowance},
    {"Grid dimensions CuDim3{...}are not positive", .cause = &bad_shape},
    /* Kokkos */
    {"Requested too much scratch memory on level 0. Requested{asked}, Maximum{limit}", .diagnose = occplan_diagnose_scratch},
    {"Requested too much scratch memory on level 0", .cause = &too_much_smem},
    {"Cuda > insufficient shared memory", .cause = &too_much_smem},
    {"Requested too large team size. Requested{asked}, Maximum{limit}", .diagnose = occplan_diagnose_team},
    {"requested too large team size", .cause = &large_team},
    {"could not find a valid team size", .cause = &large_team},
    /* ptxas. Its errors that belong to an entry of the log are read with it, in compiler.c. */
    {"Insufficient registers ({limit}) to compile instruction{...}in function{name}. Try to compile with register target of{regs}", .diagnose = occplan_diagnose_register_cap},
    {"Register allocation failed with register count", .cause = &failed_allocation},
    {"cannot be compiled with specified register target constraints", .cause = &failed_allocation},
    {"Value of threads per SM for entry{name}is out of range", .cause = &impossible_bounds},
    {"Value of minnctapersm for entry{name}is out of range", .cause = &too_many_blocks},
    /* Targets and versions that a compiler refuses */
    {"Instruction '{name}' not supported on .target{version}", .explain = occplan_explain_missing_instruction},
    {"Instruction '{name}' cannot be compiled for architecture{version}", .explain = occplan_explain_missing_instruction},
    {"Feature '{name}' not supported on .target{version}", .explain = occplan_explain_missing_instruction},
    {"Instruction '{name}' requires .target{version}", .explain = occplan_explain_later_instruction},
    {"Feature '{name}' requires .target{version}", .explain = occplan_explain_later_instruction},
    {"Modifier '{name}' requires .target{version}", .explain = occplan_explain_later_instruction},
    {"Unsupported gpu architecture{version}", .explain = occplan_explain_unknown_target},
    {"Unsupported gpu architecture '", .explain = occplan_explain_no_target},
    {"does not support .target{version}", .explain = occplan_explain_unknown_target},
    {"ptxas does not support CC{version}", .explain = occplan_explain_unknown_target},
    {"Value '{version}' is not defined for option 'gpu-", .explain = occplan_explain_unknown_target},
    {"invalid value for --gpu-architecture", .explain = occplan_explain_unknown_target},
    {"Unsupported .version{version}; current version is{version}", .explain = occplan_explain_ptx_version},
    /* Frameworks that find no code for the GPU, or too old a driver */
    {"is not compatible with the current PyTorch installation", .explain = occplan_explain_torch_warning},
    {"Found GPU{name}which is of c", .explain = occplan_explain_torch_warning},
    {"minimum required Cuda capability is", .explain = occplan_explain_torch_warning},
    {"not built with CUDA kernel binaries compatible with compute capability{version}", .explain = occplan_explain_jit},
    {"running kernels compiled for compute capability{version}{...}on device with compute capability{version}", .explain = occplan_explain_kokkos},
    {"likely mismatch of architecture", .explain = occplan_explain_no_image},
    {"driver on your system is too old (found version{asked}", .explain = occplan_explain_old_driver},
    {"unsatisfied condition: cuda>={version}", .explain = occplan_explain_container},
    /* Kernels that were compiled out: ggml's, PyTorch's and xFormers' attention, and CUTLASS's */
    {"CUDA kernel{name}has no device code compatible with CUDA arch{version}", .explain = occplan_explain_ggml_stub},
    {"CUDA kernel{name}has no device code compatible", .explain = occplan_explain_ggml_stub},
    {"compiled without support for the current GPU architecture", .explain = occplan_explain_ggml_stub},
    {"FATAL: kernel{name}is for{version}-{version}, but was built for{version}", .explain = occplan_explain_attention_stub},
    {"this function is for{version}, but was built for{version}", .explain = occplan_explain_attention_stub},
    {"FlashAttention requires building with sm version{version}", .explain = occplan_explain_attention_stub},
    {"Arch conditional MMA instruction used without targeting{version}", .explain = occplan_explain_cutlass_stub},
    {"Arch conditional MMA instruction used without targeting", .explain = occplan_explain_cutlass_stub},
    {"without CUTE_ARCH{...}_SM{version}", .explain = occplan_explain_cutlass_stub},
    {"without CUTE_ARCH_TCGEN05", .explain = occplan_explain_cutlass_stub},
    /* CuPy */
    {"The grid size will be reduced from", .cause = &cooperative_grid},
    /* CUDA's own words and names, which CuPy, Numba, PyTorch and compute-sanitizer pass on */
    {"too many resources requested", .cause = &too_many_registers},
    {"LAUNCH_OUT_OF_RESOURCES", .cause = &too_many_registers},
    {"cudaErrorLaunchOutOfResources", .cause = &too_many_registers},
    {"too many blocks in cooperative launch", .cause = &cooperative_grid},
    {"COOPERATIVE_LAUNCH_TOO_LARGE", .cause = &cooperative_grid},
    {"cudaErrorCooperativeLaunchTooLarge", .cause = &cooperative_grid},
    {"invalid configuration argument", .cause = &bad_shape},
    {"cudaErrorInvalidConfiguration", .cause = &bad_shape},
    {"cluster misconfiguration", .cause = &bad_cluster},
    {"INVALID_CLUSTER_SIZE", .cause = &bad_cluster},
    {"cudaErrorInvalidClusterSize", .cause = &bad_cluster},
    {"no kernel image is available", .explain = occplan_explain_no_image},
    {"NO_BINARY_FOR_GPU", .explain = occplan_explain_no_image},
    {"cudaErrorNoKernelImageForDevice", .explain = occplan_explain_no_image},
    {"invalid device function", .cause = &no_function},
    {"named symbol not found", .cause = &no_function},
    {"compiled with an unsupported toolchain", .explain = occplan_explain_new_ptx},
    {"UNSUPPORTED_PTX_VERSION", .explain = occplan_explain_new_ptx},
    {"cudaErrorUnsupportedPtxVersion", .explain = occplan_explain_new_ptx},
    {"driver version is insufficient", .explain = occplan_explain_old_driver},
    {"cudaErrorInsufficientDriver", .explain = occplan_explain_old_driver},
    {"CUDA_ERROR_INVALID_VALUE", .cause = &bad_value},
    {"cudaErrorInvalidValue", .cause = &bad_value},
    {"CUDA error: invalid argument", .cause = &bad_value},
    {"CUDA error 1: invalid argument", .cause = &bad_value},
    /* Other tools */
    {"Major/Minor version", .refusal = "describes a GPU, not kernels; pass it as --gpu"},
    {"GPU activities:", .refusal = "nvprof's summary has no launch sizes; run it with --print-gpu-trace"},
    {"kern_sum", .refusal = NO_NSYS_SIZES},
    {"Total Time (ns)", .refusal = NO_NSYS_SIZES},
    {"ERR_NVGPUCTRPERM", .refusal = NO_PROFILE "this user may not read the GPU's counters; `occplan run -- PROGRAM` gives the launches without them"},
    {"ERROR== LaunchFailed", .refusal = NO_PROFILE "a launch failed under ncu; `occplan run -- PROGRAM` shows whether CUDA refuses it, and why"},
    {"ERROR== An error occurred while trying to profile", .refusal = NO_PROFILE "ncu failed; `occplan run -- PROGRAM` gives the launches without it"},
    {"No kernels were profiled", .refusal = NO_PROFILE "ncu saw no kernel; check its filters, or add --target-processes all"},
    {0},
};
/* clang-format on */
