/* Rebuilding each kernel unchanged. */
#include "answers/tune/tuning.h"

static bool lacks_original(const tuned_kernel *k)
{
    return k->ptx && k->forms->len && !form_at(k, 0)->cubin;
}

/* An assembler that is too old for some PTX gives way to the next. */
static void build_with(question *q, const tuning *t, const char *path, const char *version)
{
    EACH_KERNEL(k, t)
    {
        if (!lacks_original(k))
            continue;
        g_clear_pointer(&form_at(k, 0)->refusal, g_free);
        k->call.path = path;
        k->toolkit = version;
    }
    build_forms(q, t, "rebuilding");
}

static bool lack_originals(const tuning *t)
{
    bool lacking = false;
    EACH_KERNEL(k, t)
    {
        lacking |= lacks_original(k);
    }
    return lacking;
}

occplan_status build_originals(question *q, const tuning *t)
{
    GPtrArray *paths = KEEP(q, find_assemblers(flag(q, "python-prefix")), g_ptr_array_unref);
    if (flag(q, "ptxas")) {
        g_ptr_array_set_size(paths, 0);
        g_ptr_array_add(paths, g_canonicalize_filename(flag(q, "ptxas"), NULL));
    }
    bool found = !lack_originals(t);
    for (size_t i = 0; lack_originals(t) && i < paths->len; i++) {
        const char *version = KEEP(q, assembler_version(paths->pdata[i]), g_free);
        if (!version)
            continue;
        found = true;
        build_with(q, t, paths->pdata[i], version);
    }
    if (!found && flag(q, "ptxas"))
        return BAD_INPUT(q->error, "--ptxas: %s does not run as a ptxas", flag(q, "ptxas"));
    return found
               ? OCCPLAN_OK
               : BAD_INPUT(q->error, "there is no ptxas to compile with. Install the CUDA toolkit "
                                     "or `pip install nvidia-cuda-nvcc`, or give --ptxas");
}

const char *why_not_built(const tuned_kernel *k)
{
    const char *refusal = form_at(k, 0)->refusal;
    return refusal
               ? occplan_findings_text(k->findings, "ptxas %s refused its PTX: %s.%s", k->toolkit,
                                       refusal,
                                       strstr(refusal, "version") || strstr(refusal, "gpu-name")
                                           ? " Give that of the toolkit which built it as --ptxas."
                                           : "")
               : NULL;
}

void compare_with_shipped(const tuned_kernel *k)
{
    const occplan_kernel *shipped = k->shipped;
    const form *original = form_at(k, 0);
    if (original->unlinked)
        occplan_findings_add(k->findings, CODE_NOT_LINKED, OCCPLAN_CERTAIN,
                             "It is compiled separately, so the functions that the linker adds may "
                             "raise these figures.");
    if (!shipped || (shipped->regs == original->launch.regs &&
                     (shipped->spill_bytes < 0 || shipped->spill_bytes == original->spill_stores) &&
                     build_of(shipped)->code_bytes == original->code_bytes))
        return;
    uint32_t toolkit = build_of(shipped)->image.toolkit;
    occplan_finding *differs = occplan_findings_add(
        k->findings, CODE_REBUILD_DIFFERS, OCCPLAN_CERTAIN,
        "The rebuilt original differs from the shipped code, so your build's forms may differ too. "
        "That has %" PRId64 " registers%s and %" PRId64 " B of code; this has %u, %" PRId64
        " B of spills and %" PRId64 " B of code.",
        shipped->regs,
        shipped->spill_bytes < 0
            ? ""
            : occplan_findings_text(k->findings, ", %" PRId64 " B of spills", shipped->spill_bytes),
        build_of(shipped)->code_bytes, original->launch.regs, original->spill_stores,
        original->code_bytes);
    const char *made_by = occplan_findings_text(k->findings, "%u.%u", toolkit / 10, toolkit % 10);
    if (toolkit && !g_str_equal(made_by, k->toolkit))
        differs->fix = occplan_findings_text(
            k->findings, "It was built with CUDA %s, so give that toolkit's assembler as --ptxas.",
            made_by);
    else if (!g_str_equal(shipped->target, k->call.target) ||
             strcmp(k->ptx->target + strlen("compute"), shipped->target + strlen("sm")) != 0)
        differs->evidence =
            occplan_findings_text(k->findings, "The code is for %s, and the PTX for %s.",
                                  shipped->target, k->ptx->target);
    else
        differs->evidence = "It was probably built with other flags.";
}
