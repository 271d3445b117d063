/* What only a C caller can ask of the readers. */
#include "support.h"

#include <string.h>

static int64_t linked_smem_on(const char *arch)
{
    static const char text[] = "Function f:\n  REG:32 STACK:0 SHARED:5120\n";
    g_autoptr(occplan_kernels) kernels = NULL;
    assert_ok(occplan_kernels_parse(text, strlen(text), "text", arch, &kernels, &error));
    return occplan_kernels_at(kernels, 0)->static_smem;
}

TEST(an_assumed_architecture_may_have_any_spelling)
{
    assert_int_equal(linked_smem_on("9.0"), 4096);
    assert_int_equal(linked_smem_on("sm_90a"), 4096);
    assert_int_equal(linked_smem_on("7.5"), 5120);
    assert_int_equal(linked_smem_on("75"), 5120);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_assumed_architecture_may_have_any_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
