/* Every piece of advice is followed, and must have the promised effect. */
#include "support.h"

#include <inttypes.h>

static occplan_launch any_launch(GRand *random, const occplan_arch *arch)
{
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    launch.threads.x = between(random, 1, 1024 >> between(random, 0, 3));
    launch.regs = between(random, 16, 255 >> between(random, 0, 2));
    launch.smem = between(random, 0, arch->smem_per_sm >> between(random, 0, 6));
    launch.static_smem = between(random, 0, 3) ? 0 : between(random, 0, 8192);
    launch.barriers = between(random, 0, 3) ? 1 : between(random, 0, 16);
    launch.carveout = between(random, 0, 2) ? -1 : (int32_t)between(random, 0, 100);
    return launch;
}

static uint32_t blocks_with(const occplan_gpu *gpu, occplan_launch launch, const char *key,
                            int64_t value)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" PRId64, value);
    assert_int_equal(occplan_launch_set(&launch, key, text, NULL), OCCPLAN_OK);
    return residency_of(gpu, &launch).blocks_per_sm;
}

typedef void (*launch_check)(const occplan_gpu *gpu, const occplan_launch *launch, GRand *random);

static void on_random_launches(int per_arch, launch_check check)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    occplan_gpu *gpu = NULL;
    for (size_t a = 0; (gpu = architecture_at(a)); a++) {
        for (int i = 0; i < per_arch; i++) {
            occplan_launch launch = any_launch(random, occplan_gpu_describe(gpu)->arch);
            check(gpu, &launch, random);
        }
        occplan_gpu_free(gpu);
    }
}

static size_t gains_followed;

static void check_plan(const occplan_gpu *gpu, const occplan_launch *launch,
                       G_GNUC_UNUSED GRand *random)
{
    g_autoptr(occplan_plan) plan = NULL;
    assert_ok(occplan_plan_launch(gpu, launch, &plan, &error));
    uint32_t blocks = plan->residency->blocks_per_sm;
    for (size_t g = 0; g < plan->gain_count; g++, gains_followed++) {
        occplan_launch changed = *launch;
        for (size_t c = 0; c < plan->gains[g]->change_count; c++) {
            g_autofree char *value = g_strdup_printf("%" PRId64, plan->gains[g]->changes[c].to);
            assert_ok(occplan_launch_set(&changed, plan->gains[g]->changes[c].key, value, &error));
        }
        assert_int_equal(residency_of(gpu, &changed).blocks_per_sm, plan->gains[g]->blocks_per_sm);
        assert_true(residency_of(gpu, &changed).occupancy > plan->residency->occupancy);
        assert_true(plan->gains[g]->blocks_per_sm > blocks ||
                    plan->gains[g]->changes[0].to > plan->gains[g]->changes[0].from);
        assert_non_null(plan->gains[g]->risk);
    }
    if (!blocks) {
        assert_non_null(occplan_findings_at(plan->findings, 0)->cuda_error);
        return;
    }
    assert_true(blocks_with(gpu, *launch, "regs", plan->headroom_regs) >= blocks);
    assert_true(blocks_with(gpu, *launch, "regs", plan->headroom_regs + 1) < blocks);
    assert_true(blocks_with(gpu, *launch, "smem", plan->headroom_smem) >= blocks);
    assert_true(blocks_with(gpu, *launch, "smem", plan->headroom_smem + 1) < blocks);
}

TEST(gains_gain_and_headroom_is_exact)
{
    on_random_launches(500, check_plan);
    assert_true(gains_followed > 5000);
}

static void check_inverses(const occplan_gpu *gpu, const occplan_launch *launch, GRand *random)
{
    const struct {
        const char *key;
        occplan_status (*ask)(const occplan_gpu *, const occplan_launch *, uint32_t, int64_t *,
                              occplan_error *);
        int64_t least, step, most;
    } questions[] = {{"smem", occplan_max_smem, 0, 128, 240000},
                     {"regs", occplan_max_regs, 1, 1, 256},
                     {"threads", occplan_max_threads, 32, 32, 1056}};
    uint32_t wanted = between(random, 1, 6);
    for (size_t q = 0; q < G_N_ELEMENTS(questions); q++) {
        int64_t answer = 0;
        assert_ok(questions[q].ask(gpu, launch, wanted, &answer, &error));
        assert_true(answer < 0 || blocks_with(gpu, *launch, questions[q].key, answer) >= wanted);
        for (int64_t value = MAX(answer + 1, questions[q].least); value <= questions[q].most;
             value += questions[q].step)
            assert_true(blocks_with(gpu, *launch, questions[q].key, value) < wanted);
    }
}

TEST(inverse_answers_are_the_largest)
{
    on_random_launches(30, check_inverses);
}

static void check_block_size(const occplan_gpu *gpu, const occplan_launch *given, GRand *random)
{
    occplan_launch launch = *given;
    launch.smem_per_thread = (uint64_t)16 * between(random, 0, 8);
    int64_t best = -1;
    int64_t most_threads = 1;
    for (int64_t threads = 32; threads <= 1024; threads += 32) {
        int64_t resident = threads * blocks_with(gpu, launch, "threads", threads);
        best = resident >= most_threads ? threads : best;
        most_threads = MAX(most_threads, resident);
    }
    int64_t answer = 0;
    assert_ok(occplan_best_block_size(gpu, &launch, &answer, &error));
    assert_int_equal(answer, best);
}

TEST(best_block_size_is_the_best)
{
    on_random_launches(100, check_block_size);
}

TEST(two_blocks_on_hopper_count_the_reserve)
{
    g_autoptr(occplan_gpu) gpu = gpu_named("h100");
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    launch.threads.x = 128;
    int64_t smem = 0;
    assert_ok(occplan_max_smem(gpu, &launch, 2, &smem, &error));
    assert_int_equal(smem, 115712);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gains_gain_and_headroom_is_exact),
                                       cmocka_unit_test(inverse_answers_are_the_largest),
                                       cmocka_unit_test(best_block_size_is_the_best),
                                       cmocka_unit_test(two_blocks_on_hopper_count_the_reserve)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
