#include "show/reports/reports.h"

#include "readers/kernels.h"

enum {
    LONGEST_WHOLE_NAME = 200
};

void report_origin(document *doc, const kernel_origin *kernel)
{
    if (!kernel)
        return;
    const char *name = kernel->name;
    const char *stack =
        kernel->stack_bytes < 0
            ? "an unknown stack"
            : doc_text(doc, "%" PRId64 " B of stack for each thread", kernel->stack_bytes);
    const char *spills = kernel->spill_bytes < 0 ? "whether it spills is unknown"
                         : kernel->spill_bytes
                             ? doc_text(doc, "spills %" PRId64 " B", kernel->spill_bytes)
                             : "does not spill";
    bool local_memory = kernel->spill_bytes > 0 || kernel->stack_bytes > 0;
    if (g_str_equal(name, UNNAMED_KERNEL) && !local_memory)
        return;
    const char *shown = g_utf8_strlen(doc_text(doc, "%s", name), -1) <= LONGEST_WHOLE_NAME
                            ? name
                            : phrase_kernel(doc, name);
    doc_paragraph(doc, "The kernel is %s%s", shown,
                  local_memory ? doc_text(doc, ". It has %s, and %s.", stack, spills) : "");
    doc_move_up(doc, doc->parts->len - 1, 1);
}
