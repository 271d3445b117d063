#include "show/reports/reports.h"

#include "launch/writing.h"

const char *phrase_resource(document *doc, occplan_resource resource)
{
    if (resource == OCCPLAN_BLOCKS || resource == OCCPLAN_CLUSTER)
        return resource == OCCPLAN_BLOCKS ? "block slots" : "cluster slots";
    return g_strdelimit((char *)doc_text(doc, "%s", occplan_resource_name(resource)), "_", ' ');
}

const char *phrase_limiters(document *doc, uint32_t limiters)
{
    const char *phrase = "";
    for (occplan_resource r = 0; occplan_resource_name(r); r++)
        if (limiters >> r & 1)
            phrase = doc_text(doc, "%s%s%s", phrase,
                              !*phrase              ? ""
                              : limiters >> (r + 1) ? ", "
                                                    : " and ",
                              phrase_resource(doc, r));
    return phrase;
}

const char *phrase_limiters_briefly(document *doc, uint32_t limiters)
{
    static const char *const names[] = {"warps",    "regs",    "smem", "blocks",
                                        "barriers", "cluster", "tmem"};
    const char *phrase = "";
    for (size_t r = 0; r < G_N_ELEMENTS(names); r++)
        if (limiters >> r & 1)
            phrase = *phrase ? doc_text(doc, "%s+%s", phrase, names[r]) : names[r];
    return phrase;
}

const char *phrase_gpu(document *doc, const occplan_gpu *gpu)
{
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    const char *sms = info->sms && info->sms < info->total_sms
                          ? doc_text(doc, ", %u of %u SMs", info->sms, info->total_sms)
                      : info->sms ? doc_text(doc, ", %u SM%s", info->sms, occplan_plural(info->sms))
                                  : "";
    if (info->sm_counts)
        sms = doc_text(doc, "%s%s", sms, info->sms ? " assumed" : ", sold in several sizes");
    if (g_str_has_prefix(info->name, "compute capability"))
        return doc_text(doc, "%s (%s%s)", info->name, info->arch->family, sms);
    return doc_text(doc, "%s (%s %s%s%s%s)", info->name, info->arch->family, info->arch->name,
                    info->mig ? ", MIG " : "", info->mig ? info->mig : "", sms);
}

const char *phrase_launch(document *doc, const occplan_launch *launch)
{
    g_autofree char *flags = occplan_launch_to_flags(launch);
    return doc_text(doc, "%s", flags);
}

const char *phrase_dims(document *doc, occplan_dim3 dim)
{
    return dim.z != 1   ? doc_text(doc, "%ux%ux%u", dim.x, dim.y, dim.z)
           : dim.y != 1 ? doc_text(doc, "%ux%u", dim.x, dim.y)
                        : doc_text(doc, "%u", dim.x);
}

const char *phrase_count(document *doc, int64_t count)
{
    return count < 0 || count == OCCPLAN_UNLIMITED ? "-" : doc_text(doc, "%" PRId64, count);
}
