#include "show/reports/reports.h"

#include "readers/kernels.h"

enum {
    LONGEST_WHOLE_NAME = 200
};

void report_origin(document *doc, const kernel_origin *origin)
{
    if (!origin)
        return;
    const char *name = origin->name;
    const char *stack =
        origin->stack_bytes < 0
            ? "an unknown stack"
            : doc_text(doc, "%" PRId64 " B of stack for each thread", origin->stack_bytes);
    const char *spills = origin->spill_bytes < 0 ? "whether it spills is unknown"
                         : origin->spill_bytes
                             ? doc_text(doc, "spills %" PRId64 " B", origin->spill_bytes)
                             : "does not spill";
    bool local_memory = origin->spill_bytes > 0 || origin->stack_bytes > 0;
    if (g_str_equal(name, UNNAMED_KERNEL) && !local_memory)
        return;
    const char *shown = g_utf8_strlen(doc_text(doc, "%s", name), -1) <= LONGEST_WHOLE_NAME
                            ? name
                            : phrase_kernel(doc, name);
    doc_paragraph(doc, "The kernel is %s%s", shown,
                  local_memory ? doc_text(doc, ". It has %s, and %s.", stack, spills) : "");
    doc_move_up(doc, doc->parts->len - 1, 1);
}
