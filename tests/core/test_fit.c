/* The fast paths against the plain model. */
#include "support.h"

enum {
    COUNT = 20011,
    GUARD = 0x5a5a5a5a
};

typedef struct {
    uint32_t threads[COUNT], regs[COUNT], smem[COUNT], barriers[COUNT];
    int32_t carveout[COUNT];
    uint32_t blocks[COUNT + 1], limiters[COUNT + 1];
} arrays;

/* Mostly ordinary; otherwise near a power of two, where packing could wrap. */
static uint32_t draw(GRand *random, uint32_t most)
{
    if (between(random, 0, 19))
        return between(random, 0, most >> between(random, 0, 3));
    uint32_t edge = (uint32_t)(UINT64_C(1) << between(random, 0, 32));
    return edge + (between(random, 0, 1) ? between(random, 0, 4) - 2 : between(random, 0, most));
}

static arrays *random_arrays(GRand *random, const occplan_arch *arch, size_t count)
{
    arrays *a = g_new(arrays, 1);
    for (size_t i = 0; i < count; i++) {
        a->threads[i] = draw(random, 1056) >> between(random, 0, 2);
        a->regs[i] = draw(random, 258);
        a->smem[i] = draw(random, (arch->smem_per_sm + 1024) >> between(random, 0, 8));
        a->smem[i] = i % 3 ? a->smem[i] : (a->smem[i] & ~127U) + i % 2;
        a->barriers[i] = draw(random, 17);
        /* Stretches without a hint take a short cut. */
        a->carveout[i] = i > 16000 && i % 1500 ? -1 : (int32_t)(draw(random, 103) - 1);
    }
    return a;
}

static occplan_fit plain_fit(const occplan_gpu *gpu, const arrays *a, size_t i)
{
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    launch.threads.x = a->threads[i] ? a->threads[i] : 2048;
    launch.regs = a->regs[i];
    launch.barriers = a->barriers[i];
    bool valid_hint = a->carveout[i] >= -1 && a->carveout[i] <= 100;
    launch.carveout = valid_hint ? a->carveout[i] : -1;
    launch.smem = valid_hint ? a->smem[i] : UINT32_MAX;
    occplan_residency residency = residency_of(gpu, &launch);
    return (occplan_fit){residency.blocks_per_sm, residency.limiters};
}

enum {
    NO_REGS = 1,
    NO_SMEM = 2,
    NO_BARRIERS = 4,
    NO_CARVEOUT = 8,
    NO_LIMITERS = 16,
    COMBINATIONS = 32
};

/* Sets what the batch will not be told to what it must then assume. */
static void put_defaults(arrays *a, size_t count, unsigned absent)
{
    for (size_t i = 0; i < count; i++) {
        a->regs[i] = absent & NO_REGS ? 0 : a->regs[i];
        a->smem[i] = absent & NO_SMEM ? 0 : a->smem[i];
        a->barriers[i] = absent & NO_BARRIERS ? 1 : a->barriers[i];
        a->carveout[i] = absent & NO_CARVEOUT ? -1 : a->carveout[i];
    }
}

static void check_arrays(const occplan_gpu *gpu, occplan_batch_path path, arrays *a, size_t count,
                         unsigned absent)
{
    put_defaults(a, count, absent);
    /* From element 1, so that no array is aligned. */
    occplan_batch batch = {.size = sizeof batch,
                           .path = path,
                           .count = count - 1,
                           .threads = a->threads + 1,
                           .regs = absent & NO_REGS ? NULL : a->regs + 1,
                           .smem = absent & NO_SMEM ? NULL : a->smem + 1,
                           .barriers = absent & NO_BARRIERS ? NULL : a->barriers + 1,
                           .carveout = absent & NO_CARVEOUT ? NULL : a->carveout + 1,
                           .blocks_per_sm = a->blocks + 1,
                           .limiters = absent & NO_LIMITERS ? NULL : a->limiters + 1};
    a->blocks[0] = a->blocks[count] = a->limiters[count] = GUARD;
    assert_ok(occplan_fit_batch(gpu, &batch, &error));
    assert_true(a->blocks[0] == GUARD && a->blocks[count] == GUARD && a->limiters[count] == GUARD);
    for (size_t i = 1; i < count; i++) {
        occplan_fit plain = plain_fit(gpu, a, i);
        occplan_fit one = occplan_fit_one(gpu, a->threads[i], a->regs[i], a->smem[i],
                                          a->barriers[i], a->carveout[i]);
        if (memcmp(&plain, &one, sizeof one) != 0 || plain.blocks_per_sm != a->blocks[i] ||
            (batch.limiters && plain.limiters != a->limiters[i]))
            fail_msg("%s, (%u, %u, %u, %u, %d), absent %x: plain %u/%x, one %u/%x, batch %u/%x",
                     occplan_gpu_describe(gpu)->name, a->threads[i], a->regs[i], a->smem[i],
                     a->barriers[i], a->carveout[i], absent, plain.blocks_per_sm, plain.limiters,
                     one.blocks_per_sm, one.limiters, a->blocks[i], a->limiters[i]);
    }
}

static void check_random(const occplan_gpu *gpu, occplan_batch_path path, GRand *random,
                         size_t count, unsigned absent)
{
    g_autofree arrays *a = random_arrays(random, occplan_gpu_describe(gpu)->arch, count);
    check_arrays(gpu, path, a, count, absent);
}

/* Both sides of every step of 64 bytes, in blocks so small that shared memory decides. */
static void check_every_size(const occplan_gpu *gpu, occplan_batch_path path)
{
    g_autofree arrays *a = g_new0(arrays, 1);
    for (uint32_t i = 1; i < COUNT; i++) {
        a->threads[i] = 1;
        a->smem[i] = (i - 1) / 2 * 64 + (i - 1) % 2;
    }
    check_arrays(gpu, path, a, COUNT, NO_BARRIERS | NO_CARVEOUT);
}

static void check_path(const occplan_gpu *gpu, occplan_batch_path path, GRand *random, int rounds)
{
    for (int round = 0; round < rounds; round++)
        check_random(gpu, path, random, COUNT, 0);
    for (unsigned absent = 1; absent < COMBINATIONS; absent++)
        check_random(gpu, path, random, between(random, 1, 2500), absent);
    check_every_size(gpu, path);
}

static void check_everywhere(occplan_batch_path path)
{
    static const char *const unusual[] = {
        "\"reg_allocation_unit\": 512",
        "\"max_blocks_per_sm\": 100, \"max_threads_per_sm\": 4096",
        "\"max_threads_per_block\": 512",
        "\"smem_allocation_unit\": 1024",
        "\"smem_reserved\": 0",
        "\"smem_per_sm\": 335872, \"smem_per_block_optin\": 334848",
        "\"regs_per_sm\": 131072"};
    if (!occplan_batch_path_available(path))
        skip();
    g_autoptr(GRand) random = g_rand_new_with_seed(path);
    occplan_gpu *gpu = NULL;
    for (size_t i = 0; (gpu = architecture_at(i)); i++) {
        check_path(gpu, path, random, occplan_gpu_describe(gpu)->arch->measured ? 50 : 4);
        occplan_gpu_free(gpu);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(unusual); i++) {
        g_autofree char *text = g_strdup_printf(
            "{\"architectures\": [{\"compute_capability\": \"9.0\", %s}]}", unusual[i]);
        assert_ok(occplan_gpu_parse(NULL, text, strlen(text), "unusual", &gpu, &error));
        check_path(gpu, path, random, 1);
        occplan_gpu_free(gpu);
    }
}

TEST(portable_path_equals_the_model)
{
    check_everywhere(OCCPLAN_PATH_PORTABLE);
}

TEST(avx2_path_equals_the_model)
{
    check_everywhere(OCCPLAN_PATH_AVX2);
}

TEST(avx512_path_equals_the_model)
{
    check_everywhere(OCCPLAN_PATH_AVX512);
}

TEST(neon_path_equals_the_model)
{
#ifdef __AARCH64EL__
    assert_true(occplan_batch_path_available(OCCPLAN_PATH_NEON));
#endif
    check_everywhere(OCCPLAN_PATH_NEON);
}

TEST(missing_arrays_take_their_defaults)
{
    g_autoptr(occplan_gpu) gpu = gpu_named("rtx-5090");
    g_autofree arrays *a = g_new(arrays, 1);
    for (uint32_t i = 0; i < COUNT; i++)
        a->threads[i] = 1 + i % 1024;
    occplan_batch batch = {
        .size = sizeof batch, .count = COUNT, .threads = a->threads, .blocks_per_sm = a->blocks};
    assert_ok(occplan_fit_batch(gpu, &batch, &error));
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(a->blocks[i], MIN(24, 48 / ((a->threads[i] + 31) / 32)));
    batch.threads = NULL;
    assert_refused(occplan_fit_batch(gpu, &batch, &error), "threads");
}

TEST(a_size_past_32_bits_does_not_wrap)
{
    g_autoptr(occplan_gpu) gpu = gpu_named("h100");
    assert_int_equal(occplan_fit_one(gpu, 32, 32, UINT64_C(1) << 32, 1, -1).blocks_per_sm, 0);
    assert_int_equal(occplan_fit_one(gpu, 32, 32, UINT64_MAX, 1, -1).limiters,
                     1 << OCCPLAN_SHARED_MEMORY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(portable_path_equals_the_model),
                                       cmocka_unit_test(avx2_path_equals_the_model),
                                       cmocka_unit_test(avx512_path_equals_the_model),
                                       cmocka_unit_test(neon_path_equals_the_model),
                                       cmocka_unit_test(missing_arrays_take_their_defaults),
                                       cmocka_unit_test(a_size_past_32_bits_does_not_wrap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
