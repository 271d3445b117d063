/* Prints what the readers take from the code of each build in a file, with tabs between. */
#include "readers/formats.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    static const char *const bodies[] = {"unseen", "works", "empty", "traps"};
    static const char *const uses[] = {"no", "maybe", "yes"};
    g_autoptr(occplan_kernels) kernels = occplan_kernels_new(NULL);
    occplan_kernels_want_ptx(kernels);
    occplan_error error = {0};
    if (count != 2 || occplan_read_path(kernels, arguments[1], &error) != OCCPLAN_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    puts("symbol\tformat\ttarget\tbody\ttoolkit\tptx_version\tspills\tstack\tunbounded\tstatic_smem"
         "\tdynamic_smem\ttmem\tunknown_tmem\tmost_cluster\tneeds_cluster\tgrid_in_clusters");
    const occplan_kernel *k;
    for (size_t i = 0; (k = any_build_at(kernels, i)); i++) {
        const kernel_build *b = build_of(k);
        printf("%s\t%s\t%s\t%s\t%d\t%d\t%" PRId64 "\t%" PRId64 "\t%d\t%" PRId64 "\t%s\t%" PRId64
               "\t%d\t%u\t%d\t%d\n",
               k->symbol, k->format, k->target, bodies[b->body], b->image.toolkit,
               b->image.ptx_version, k->spill_bytes, k->stack_bytes, b->unbounded_stack,
               k->static_smem, uses[b->dynamic_smem], k->tmem_columns, b->unknown_tmem,
               b->most_cluster, b->needs_cluster, b->grid_in_clusters);
    }
    return 0;
}
