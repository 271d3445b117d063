/* The sections of the page, from the command's own report. */
#include "question.h"

#include "show/reports/reports.h"

/* The headline and the sections are the only markup that the page is given. */
static void put_headline(const doc_part *headline)
{
    GString *html = g_string_new(NULL);
    render_html_prose(headline->text, html);
    put("headline", html->str);
}

/* Leaves out a headline. Returns the next section. */
static document *put_section(const char *name, const document *doc)
{
    GString *html = g_string_new(NULL);
    for (size_t i = 0; i < doc->parts->len; i++) {
        const doc_part *part = doc->parts->pdata[i];
        if (part->kind != PART_HEADLINE)
            render_html_part(part, html);
    }
    put(g_strconcat("section_", name, NULL), g_strstrip(html->str));
    return doc_new(FORMAT_HTML);
}

static occplan_plan *plan_on(const occplan_gpu *gpu, const question *asked)
{
    occplan_plan *plan = NULL;
    if (occplan_plan_launch(gpu, &asked->launch, &plan, NULL) != OCCPLAN_OK)
        __builtin_trap(); /* every launch that the parsers accept has a plan */
    return plan;
}

static void put_sliders(const occplan_arch *arch, const occplan_launch *launch)
{
    PUT("threads", "%" PRIu64, occplan_dim3_count(launch->threads));
    PUT("threads_most", "%u", arch->max_threads_per_block);
    PUT("regs", "%u", launch->regs);
    PUT("regs_most", "%u", arch->max_regs_per_thread);
    PUT("smem", "%" PRIu64, launch->smem);
    PUT("smem_most", "%u", arch->smem_per_block_optin);
}

/* Each as the keys of an address. How many registers a compiler would take is not known here. */
static void put_tries(const occplan_plan *plan)
{
    const char *smem = plan->launch->smem >= plan->launch->static_smem ? "smem" : "static-smem";
    for (size_t i = 0; i < plan->try_count; i++) {
        const occplan_try *t = plan->tries[i];
        const char *names[] = {"threads", "grid", "regs", smem, "carveout"};
        const int64_t values[] = {t->threads, t->blocks, t->regs, t->smem, t->carveout};
        GString *keys = g_string_new(t->regs >= 0 ? "spills" : "");
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
            if (values[k] >= 0)
                g_string_append_printf(keys, "&%s=%" PRId64, names[k], values[k]);
        put("try", keys->str);
    }
}

/* The same. A key without a value is to be left out. */
static void put_gains(const occplan_plan *plan)
{
    for (size_t i = 0; shows_gains(plan) && i < plan->gain_count; i++) {
        GString *keys = g_string_new(NULL);
        if (plan->threads_chosen) /* or another size would be chosen after the change */
            g_string_printf(keys, "threads=%u", plan->launch->threads.x);
        for (size_t c = 0; c < plan->gains[i]->change_count; c++) {
            occplan_change change = plan->gains[i]->changes[c];
            g_string_append_printf(keys, "&%s", occplan_flag_name(change.key));
            if (change.to || !g_str_equal(change.key, "cluster"))
                g_string_append_printf(keys, "=%" PRId64, change.to);
        }
        put("gain", keys->str);
    }
}

static void put_warp_slots(const occplan_arch *arch, const occplan_residency *r)
{
    for (uint32_t slot = 0; slot < arch->max_threads_per_sm / 32; slot++) {
        uint64_t block = slot / MAX(r->warps_per_block, 1);
        put("slot", block >= r->blocks_per_sm ? "idle" : block % 2 ? "odd" : "even");
    }
}

static void add_limits_of_trust(document *doc, const question *asked)
{
    const occplan_gpu_info *gpu = occplan_gpu_describe(asked->gpu);
    if (asked->launch.cluster_policy && !asked->launch.cluster.x)
        doc_paragraph(doc, "The cluster policy is ignored, because the launch has no cluster.");
    if (!gpu->sms)
        doc_paragraph(doc, "How many blocks run on the whole GPU is unknown without an SM count. "
                           "You can give one under More settings.");
    doc_paragraph(doc, "The rules were %schecked on hardware of this architecture.",
                  gpu->arch->measured ? "" : "not ");
}

static void put_plan(const question *asked)
{
    const occplan_gpu_info *info = occplan_gpu_describe(asked->gpu);
    const occplan_plan *plan = plan_on(asked->gpu, asked);
    bool runs = plan->residency->launchable;
    put("picked", asked->choice.arch ? info->arch->name : picking_name(info));
    put("arch", info->arch->name);
    uint32_t idle = idle_sms_of(asked->gpu, plan);
    put("tone", !runs ? "bad" : idle ? "wary" : "good");
    if (runs)
        PUT("percent", "%.0f%%",
            100 * (idle ? (double)idle / info->sms : plan->residency->occupancy));
    put("measure", idle ? "of SMs idle" : "occupancy");
    for (size_t i = 0; i < info->mig_profile_count; i++)
        put("mig", info->mig_profiles[i].name);
    put_sliders(info->arch, plan->launch);
    put_tries(plan);
    put_gains(plan);
    put_warp_slots(info->arch, plan->residency);

    document *doc = doc_new(FORMAT_HTML);
    report_answer(doc, asked->gpu, plan, "");
    put_headline(doc->parts->pdata[0]);
    doc = put_section("summary", doc);
    add_limits_of_trust(doc, asked);
    doc = put_section("trust", doc);
    doc_findings(doc, runs ? "Notes" : "Why", plan->findings);
    doc = put_section(runs ? "notes" : "why", doc);
    report_resources(doc, asked->gpu, plan);
    doc = put_section("resources", doc);
    figure_occupancy(
        doc, &(planned){asked->gpu, plan, .curves = occupancy_curves(asked->gpu, plan->launch)});
    doc = put_section("curves", doc);
    report_tries(doc, plan);
    doc = put_section("tries", doc);
    report_arithmetic(doc, plan);
    doc = put_section("changes", doc);
    if (asked->target_blocks) {
        block_target target =
            occplan_find_block_target(info, plan->launch, (uint32_t)asked->target_blocks);
        report_target(doc, plan->launch, &target);
        put_section("target", doc);
    }
}

static void put_other_gpus(const occplan_catalog *catalog, const question *asked)
{
    GPtrArray *gpus = occplan_common_gpus(catalog);
    GPtrArray *plans = g_ptr_array_new();
    for (size_t i = 0; i < gpus->len; i++) {
        planned one = {.gpu = gpus->pdata[i], .plan = plan_on(gpus->pdata[i], asked)};
        g_ptr_array_add(plans, g_memdup2(&one, sizeof one));
        put("other", picking_name(occplan_gpu_describe(one.gpu)));
    }
    document *doc = doc_new(FORMAT_HTML);
    doc_heading(doc, "The same launch on common GPUs");
    report_comparison(doc, &(plan_list){(const planned *const *)plans->pdata, plans->len, ""});
    put_section("others", doc);
}

/* As words, which the page quotes. The GPU keeps its spelling, which may name one size of it. */
static void put_command(const cargo *load, const question *asked)
{
    const char *const flags[][2] = {{"catalog", load->catalog_path},
                                    {"gpu", asked->choice.gpu},
                                    {"arch", asked->choice.arch},
                                    {"sms", asked->choice.sms},
                                    {"mig", asked->choice.mig}};
    put("word", "occplan");
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const char *value = flags[i][1];
        if (value && *value == '-') {
            PUT("word", "--%s=%s", flags[i][0], value);
        } else if (value) {
            PUT("word", "--%s", flags[i][0]);
            put("word", value);
        }
    }
    for (char **word = g_strsplit(phrase_launch(doc_new(FORMAT_TEXT), &asked->launch), " ", -1);
         *word; word++)
        put("word", *word);
    if (asked->launch.spill_bytes) {
        put("word", "--spills");
        PUT("word", "%" PRIu64, asked->launch.spill_bytes);
    }
    if (asked->target_blocks) {
        put("word", "--target-blocks");
        PUT("word", "%" PRIu64, asked->target_blocks);
    }
}

void put_answer(const cargo *load, const question *asked)
{
    if (asked->gpu)
        put_plan(asked);
    else
        put("headline", "No GPU is named. Pick one for the full answer.");
    /* The switches and choices, as the controls spell them. */
    char text[48];
    for (size_t i = 0; occplan_launch_key(i); i++) {
        occplan_launch_get(&asked->launch, occplan_launch_key(i), text, sizeof text);
        put(g_strconcat("read_", occplan_flag_name(occplan_launch_key(i)), NULL), text);
    }
    put_other_gpus(load->catalog, asked);
    put_command(load, asked);
}
