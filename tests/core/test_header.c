/* api_blocks_per_sm against NVIDIA's cuda_occupancy.h. */
#include "support.h"

#ifdef HAVE_NVIDIA_HEADER
#include "nvidia_header.h"

#include <cuda.h>

enum {
    RANDOM_CASES_PER_ARCH = 450000
};

static size_t compared;

/* -1 for a chip that the header does not know. */
static int nvidia_blocks(const occplan_arch *arch, const occplan_launch *launch)
{
    cudaOccDeviceProp device = nvidia_device(arch);
    cudaOccFuncAttributes kernel = nvidia_kernel(launch->regs, launch->static_smem, launch->smem,
                                                 launch->barriers, !launch->no_opt_in);
    cudaOccDeviceState hint = {CACHE_PREFER_NONE, launch->carveout};
    cudaOccResult result = {0};
    cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(
        &result, &device, &kernel, &hint, (int)launch->threads.x, launch->smem);
    if (status == CUDA_OCC_ERROR_UNKNOWN_DEVICE)
        return -1;
    return status == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : 0;
}

static void compare(const occplan_gpu *gpu, const occplan_launch *launch)
{
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    int expected = nvidia_blocks(arch, launch);
    if (expected < 0)
        return;
    uint32_t ours = residency_of(gpu, launch).api_blocks_per_sm;
    if ((int)ours != expected)
        fail_msg("%s, %u threads, %u regs, %d + %d B, %u barriers, hint %d, no opt-in %u: %u, but "
                 "NVIDIA says %d",
                 arch->name, launch->threads.x, launch->regs, (int)launch->static_smem,
                 (int)launch->smem, launch->barriers, launch->carveout, launch->no_opt_in, ours,
                 expected);
    compared++;
}

static void compare_boundaries(const occplan_gpu *gpu)
{
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    for (uint32_t warps = 0; warps <= 32; warps++)
        for (launch.regs = 0; launch.regs <= 258; launch.regs++)
            for (launch.threads.x = MAX(32 * warps, 1); launch.threads.x <= 32 * warps + 1;
                 launch.threads.x++)
                compare(gpu, &launch);
    launch = (occplan_launch)OCCPLAN_LAUNCH_INIT;
    launch.threads.x = 32;
    for (launch.carveout = -1; launch.carveout <= 100; launch.carveout++)
        for (uint32_t edge = 0; edge <= arch->smem_per_sm + 1024;
             edge += arch->smem_allocation_unit)
            for (launch.smem = edge; launch.smem <= edge + 1; launch.smem++)
                compare(gpu, &launch);
}

static void compare_at_random(const occplan_gpu *gpu, GRand *random)
{
    uint32_t most_smem = occplan_gpu_describe(gpu)->arch->smem_per_sm + 2048;
    for (int i = 0; i < RANDOM_CASES_PER_ARCH; i++) {
        occplan_launch launch = OCCPLAN_LAUNCH_INIT;
        launch.threads.x = between(random, 1, i % 2 ? 1056 : 256);
        launch.regs = between(random, 0, i % 3 ? 64 : 260);
        launch.smem = between(random, 0, most_smem >> between(random, 0, 8));
        launch.static_smem = i % 5 ? 0 : between(random, 0, 49152 >> between(random, 0, 6));
        launch.barriers = i % 7 < 5 ? 1 : between(random, 0, 16);
        launch.carveout = i % 11 < 6 ? -1 : (int32_t)between(random, 0, 100);
        launch.no_opt_in = i % 13 == 0;
        compare(gpu, &launch);
    }
}

/* Where the headers differ, the newest wins. */
static bool header_is_outdated(const occplan_arch *arch)
{
    static const struct {
        const char *arch;
        int right_from;
    } changes[] = {{"10.3", 13040}, {"10.7", 13050}};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        if (g_str_equal(arch->name, changes[i].arch) && CUDA_VERSION < changes[i].right_from)
            return true;
    return false;
}

TEST(every_architecture_agrees_with_the_header)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    occplan_gpu *gpu = NULL;
    for (size_t i = 0; (gpu = architecture_at(i)); i++) {
        size_t before = compared;
        if (!header_is_outdated(occplan_gpu_describe(gpu)->arch)) {
            compare_boundaries(gpu);
            compare_at_random(gpu, random);
        }
#ifdef NEWEST_HEADER
        assert_true(compared > before);
#else
        /* Only a header older than the chip may not know it. */
        assert_true(compared > before || occplan_gpu_describe(gpu)->arch->major >= 10);
#endif
        occplan_gpu_free(gpu);
    }
    print_message("%zu cases, against CUDA %d\n", compared, CUDA_VERSION);
    assert_true(compared >= 10000000);
}

/* By trying every number of barriers on the header. */
static void check_inferred_barriers(const occplan_gpu *gpu, occplan_launch launch)
{
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    for (uint32_t blocks = 1; blocks <= 65; blocks++) {
        int64_t expected = -1;
        for (launch.barriers = 1; launch.barriers <= 16 && expected != 1; launch.barriers++)
            if (nvidia_blocks(arch, &launch) == (int)blocks)
                expected = launch.barriers;
        int64_t inferred = 0;
        assert_int_equal(occplan_infer_barriers(gpu, &launch, blocks, &inferred, NULL), OCCPLAN_OK);
        assert_int_equal(inferred, expected);
    }
}

TEST(barriers_are_inferred_from_the_count_of_the_header)
{
    occplan_gpu *gpu = NULL;
    for (size_t i = 0; (gpu = architecture_at(i)); i++) {
        const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
        occplan_launch launch = OCCPLAN_LAUNCH_INIT;
        launch.threads.x = 32;
        bool known = !header_is_outdated(arch) && nvidia_blocks(arch, &launch) > 0;
        for (launch.regs = 15; known && launch.regs <= 255; launch.regs += 40)
            for (launch.static_smem = 0; launch.static_smem <= 49152; launch.static_smem += 8192)
                check_inferred_barriers(gpu, launch);
        occplan_gpu_free(gpu);
    }
}
#else
TEST(every_architecture_agrees_with_the_header)
{
    print_message("needs the cuda_occupancy.h of CUDA 13\n");
    skip();
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_architecture_agrees_with_the_header),
#ifdef HAVE_NVIDIA_HEADER
        cmocka_unit_test(barriers_are_inferred_from_the_count_of_the_header),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
