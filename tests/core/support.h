#ifndef OCCPLAN_TESTS_SUPPORT_H
#define OCCPLAN_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "autoptr.h"

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        occplan_error error = {0};                                                                 \
        if ((call) != OCCPLAN_OK)                                                                  \
            fail_msg("%s: %s", #call, error.message);                                              \
    } while (0)

#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        occplan_error error = {0};                                                                 \
        assert_int_equal(call, OCCPLAN_BAD_INPUT);                                                 \
        if (!strstr(error.message, words))                                                         \
            fail_msg("'%s' does not say '%s'", error.message, words);                              \
    } while (0)

static inline occplan_gpu *gpu_named(const char *name)
{
    occplan_gpu *gpu = NULL;
    assert_ok(occplan_gpu_find(NULL, name, &gpu, &error));
    return gpu;
}

/* NULL past the last. */
static inline occplan_gpu *architecture_at(size_t index)
{
    occplan_gpu *gpu = NULL;
    if (occplan_catalog_arch_name(NULL, index))
        assert_ok(occplan_gpu_for_arch(NULL, occplan_catalog_arch_name(NULL, index), &gpu, &error));
    return gpu;
}

static inline uint32_t between(GRand *random, uint32_t least, uint32_t most)
{
    return least + g_rand_int(random) % (most - least + 1);
}

static inline occplan_residency residency_of(const occplan_gpu *gpu, const occplan_launch *launch)
{
    occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
    if (occplan_compute_residency(gpu, launch, &residency, NULL) != OCCPLAN_OK)
        fail_msg("the launch was refused");
    return residency;
}

#endif
