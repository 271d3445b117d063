/* The conventions of <occplan/status.h>. */
#include "support.h"

#include <pthread.h>

#ifdef __SANITIZE_ADDRESS__
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *)); /* NOLINT */

static size_t allocations;

static void count_allocation(G_GNUC_UNUSED const volatile void *block, G_GNUC_UNUSED size_t size)
{
    allocations++;
}

static void ignore_release(G_GNUC_UNUSED const volatile void *block)
{
}

TEST(the_fast_calls_allocate_nothing)
{
    __sanitizer_install_malloc_and_free_hooks(count_allocation, ignore_release);
    g_autoptr(occplan_gpu) gpu = gpu_named("h100");
    assert_true(allocations > 0);
    uint32_t threads[100] = {256};
    uint32_t blocks[100];
    occplan_batch batch = {
        .size = sizeof batch, .count = 100, .threads = threads, .blocks_per_sm = blocks};
    occplan_launch launch = {.size = sizeof launch, .threads.x = 256, .cluster.x = 4};
    size_t before = allocations;
    occplan_fit_one(gpu, 256, 32, 61440, 1, 50);
    occplan_fit_batch(gpu, &batch, NULL);
    residency_of(gpu, &launch);
    assert_int_equal(allocations, before);
}
#else
TEST(the_fast_calls_allocate_nothing)
{
    print_message("needs AddressSanitizer's hooks\n");
    skip();
}
#endif

static uint64_t ask_everything(const occplan_gpu *gpu)
{
    uint64_t sum = 0;
    for (uint32_t threads = 32; threads <= 1024; threads += 32) {
        occplan_launch launch = {
            .size = sizeof launch, .threads.x = threads, .regs = 40, .carveout = -1};
        occplan_matmul matmul = {.size = sizeof matmul, .m = threads, .n = 4096, .k = 4096};
        occplan_matmul_config configs[64];
        occplan_matmul_rank ranks[64] = {0};
        uint32_t many[128] = {threads};
        uint32_t blocks[128] = {0};
        g_autoptr(occplan_plan) plan = NULL;
        g_autoptr(occplan_gpu) other = NULL;
        occplan_matmul_candidates(&matmul, configs, 64);
        if (occplan_plan_launch(gpu, &launch, &plan, NULL) ||
            occplan_gpu_find(NULL, "a100", &other, NULL) ||
            occplan_rank_matmul(gpu, &matmul, configs, 64, ranks, NULL) ||
            occplan_fit_batch(gpu,
                              &(occplan_batch){.size = sizeof(occplan_batch),
                                               .count = 128,
                                               .threads = many,
                                               .blocks_per_sm = blocks},
                              NULL))
            return 0;
        sum = 31 * sum + plan->headroom_smem + ranks->index + blocks[0] +
              occplan_fit_one(other, threads, 40, 0, 1, -1).blocks_per_sm;
    }
    return sum;
}

static void *ask_in_a_thread(void *gpu)
{
    return (void *)(uintptr_t)ask_everything(gpu);
}

TEST(threads_share_a_gpu)
{
    g_autoptr(occplan_gpu) gpu = gpu_named("h100");
    uintptr_t expected = (uintptr_t)ask_everything(gpu);
    assert_int_not_equal(expected, 0);
    pthread_t threads[8];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_in_a_thread, gpu), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_int_equal((uintptr_t)result, expected);
    }
}

TEST(a_struct_of_no_known_size_is_refused)
{
    g_autoptr(occplan_gpu) gpu = gpu_named("t4");
    occplan_plan *plan = NULL;
    occplan_launch launch = {.threads.x = 32};
    assert_refused(occplan_plan_launch(gpu, &launch, &plan, &error), "occplan_launch");
    launch.size = sizeof launch + 8;
    assert_refused(occplan_plan_launch(gpu, &launch, &plan, &error), "occplan_launch");
    assert_null(plan);
    occplan_matmul matmul = OCCPLAN_MATMUL_INIT;
    occplan_matmul_plan *matmul_plan = NULL;
    occplan_matmul_config config = {64, 64, 32, .reserved = {1}};
    assert_refused(occplan_plan_matmul(gpu, &matmul, &config, &matmul_plan, &error), "reserved");
}

TEST(null_is_an_error_and_not_a_crash)
{
    g_autoptr(occplan_gpu) gpu = gpu_named("t4");
    occplan_launch launch = {.size = sizeof launch, .threads.x = 32};
    void *out = NULL;
    assert_refused(occplan_plan_launch(NULL, &launch, (occplan_plan **)&out, &error), "NULL");
    assert_refused(occplan_plan_launch(gpu, NULL, (occplan_plan **)&out, &error), "NULL");
    assert_refused(occplan_gpu_find(NULL, NULL, (occplan_gpu **)&out, &error), "NULL");
    assert_refused(occplan_plan_corun(gpu, &launch, NULL, (occplan_corun **)&out, &error), "NULL");
    assert_refused(occplan_plan_matmul(gpu, NULL, NULL, (occplan_matmul_plan **)&out, &error),
                   "NULL");
    assert_refused(occplan_explain(gpu, &launch, NULL, (occplan_explanation **)&out, &error),
                   "NULL");
    assert_refused(occplan_trace_load(NULL, (occplan_trace **)&out, &error), "NULL");
    assert_int_equal(occplan_plan_launch(NULL, NULL, NULL, NULL), OCCPLAN_BAD_INPUT);
    assert_null(out);
}

TEST(extreme_launches_never_fit)
{
    g_autoptr(occplan_gpu) gpu = gpu_named("b200");
    static const occplan_launch launches[] = {
        {.threads = {1U << 16, 1U << 16, 1}},
        {.threads = {UINT32_MAX, UINT32_MAX, UINT32_MAX}},
        {.threads.x = 32, .smem = UINT64_MAX, .static_smem = 2},
        {.threads.x = 32, .smem_per_thread = UINT64_C(1) << 59},
        {.threads.x = 32, .regs = 1U << 27},
        {.threads.x = 32, .tmem_columns = UINT32_MAX},
        {.threads.x = 32, .cluster = {1U << 16, 1U << 16, 1}},
        {.threads.x = 32, .grid = {1U << 31, 1, 1}}};
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++) {
        occplan_launch launch = launches[i];
        launch.size = sizeof launch;
        g_autoptr(occplan_plan) plan = NULL;
        assert_ok(occplan_plan_launch(gpu, &launch, &plan, &error));
        assert_false(plan->residency->launchable);
        assert_non_null(occplan_findings_at(plan->findings, 0));
    }
}

TEST(every_gpu_survives_its_own_json)
{
    for (size_t i = 0; occplan_catalog_gpu_id(NULL, i); i++) {
        g_autoptr(occplan_gpu) gpu = gpu_named(occplan_catalog_gpu_id(NULL, i));
        g_autoptr(occplan_gpu) copy = NULL;
        g_autofree char *text = occplan_gpu_to_json(gpu);
        assert_ok(occplan_gpu_parse(NULL, text, strlen(text), "copy", &copy, &error));
        g_autofree char *again = occplan_gpu_to_json(copy);
        assert_string_equal(text, again);
        assert_int_equal(occplan_gpu_describe(copy)->sms, occplan_gpu_describe(gpu)->sms);
    }
}

TEST(any_matmul_config_gets_an_answer)
{
    static const char *const names[] = {"gtx-1080-ti", "v100", "t4",   "a100",
                                        "rtx-4090",    "h100", "b200", "rtx-5090"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t i = 0; i < 1200; i++) {
        g_autoptr(occplan_gpu) gpu = gpu_named(names[i % G_N_ELEMENTS(names)]);
        uint32_t odd = between(random, 0, 9) == 0;
        occplan_matmul matmul = {sizeof matmul,
                                 between(random, 0, 3),
                                 between(random, 0, 6),
                                 .m = between(random, 1, 99999),
                                 .n = between(random, 1, 99999),
                                 .k = between(random, 1, 99999),
                                 .schedule = between(random, 0, 1)};
        occplan_matmul_config config = {(1U << between(random, 0, 9)) + odd,
                                        1U << between(random, 0, i % 50 ? 9 : 16),
                                        1U << between(random, 3, 8),
                                        1U << between(random, 0, 6),
                                        between(random, 0, 7),
                                        .split_k = between(random, 0, 3),
                                        .cluster_m = between(random, 0, 2)};
        g_autoptr(occplan_matmul_plan) plan = NULL;
        occplan_matmul_rank rank = {0};
        assert_ok(occplan_plan_matmul(gpu, &matmul, &config, &plan, &error));
        assert_ok(occplan_rank_matmul(gpu, &matmul, &config, 1, &rank, &error));
        assert_true(rank.launchable == plan->launchable || plan->blocks > INT32_MAX);
        assert_true(rank.smem == plan->smem && !(rank.launchable && rank.impossible));
        for (size_t a = 0; a < plan->alternative_count; a++) {
            assert_ok(occplan_rank_matmul(gpu, &matmul, &plan->alternatives[a], 1, &rank, &error));
            assert_true(rank.launchable);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_fast_calls_allocate_nothing),
                                       cmocka_unit_test(threads_share_a_gpu),
                                       cmocka_unit_test(a_struct_of_no_known_size_is_refused),
                                       cmocka_unit_test(null_is_an_error_and_not_a_crash),
                                       cmocka_unit_test(extreme_launches_never_fit),
                                       cmocka_unit_test(every_gpu_survives_its_own_json),
                                       cmocka_unit_test(any_matmul_config_gets_an_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
