/* Whether the driver loads a cell's build. */
#include "answers/kernels/survey.h"

#include "readers/drivers.h"
#include "readers/targets.h"

static char *what_needs_it(const cell *c, driver_need need)
{
    image_facts image = build_of(c->public.kernel)->image;
    switch (need.cause) {
    case NEED_PTX:
        return g_strdup_printf("Its PTX is version %u.%u, which", DOTTED(image.ptx_version));
    case NEED_TILE_IR:
        return g_strdup_printf("Its Tile IR is version %u.%u, which", DOTTED(image.toolkit));
    case NEED_COMPRESSION:
        return g_strdup_printf("Its fatbin is %s, which",
                               image.concatenated ? "concatenated" : "compressed with zstd");
    case NEED_GPU:
        return g_strdup_printf("Compute capability %s",
                               occplan_gpu_describe(c->public.gpu)->arch->name);
    default:
        return g_strdup_printf("It was built with CUDA %u.%u, which", DOTTED(image.toolkit));
    }
}

static char *ways_out(const cell *c, driver_need need, uint32_t driver)
{
    const occplan_kernel *build = c->public.kernel;
    uint32_t sm = sm_of(occplan_gpu_describe(c->public.gpu)->arch);
    GString *fix = g_string_new("Update the driver");
    bool same_major = need.cuda / 10 == driver / 10;
    if (need.cause == NEED_GPU || occplan_support_of(sm).first > driver)
        return g_string_free(g_string_append_c(fix, '.'), FALSE);
    if (need.cause == NEED_COMPRESSION && same_major)
        g_string_append_printf(fix, ", or build without %s",
                               build_of(build)->image.concatenated ? "--concat"
                                                                   : "--compress-mode");
    else
        g_string_append_printf(fix, ", or use a build made with CUDA %u.%u or earlier",
                               DOTTED(driver));
    if (need.cause == NEED_PTX && same_major) {
        g_autofree char *flag = occplan_gencode(sm, occplan_target_of(build).suffix);
        g_string_append_printf(fix, ", or add %s so that no PTX is needed", flag);
    }
    return g_string_free(g_string_append_c(fix, '.'), FALSE);
}

static void refuse(survey *s, cell *c, char *message, char *fix)
{
    occplan_take_state(c, OCCPLAN_STATE_OLD_DRIVER,
                       occplan_survey_reason(s, CODE_OLD_DRIVER, message, fix));
    g_free(message);
    g_free(fix);
}

static void refuse_as_too_old(survey *s, cell *c, driver_need need, uint32_t driver)
{
    g_autofree char *subject = what_needs_it(c, need);
    g_autofree char *wanted = occplan_describe_driver(need.cuda);
    refuse(s, c,
           g_strdup_printf("%s needs a driver for %s or later, and this one is for %u.%u.", subject,
                           wanted, DOTTED(driver)),
           ways_out(c, need, driver));
}

static void refuse_as_dropped(survey *s, cell *c, uint32_t last, uint32_t driver)
{
    g_autofree char *wanted = occplan_describe_driver(last);
    refuse(s, c,
           g_strdup_printf("A driver for CUDA %u.%u no longer knows compute capability %s.",
                           DOTTED(driver), occplan_gpu_describe(c->public.gpu)->arch->name),
           g_strdup_printf("Use one for %s or earlier.", wanted));
}

void occplan_judge_driver(survey *s, cell *c)
{
    const occplan_gpu_info *gpu = occplan_gpu_describe(c->public.gpu);
    const occplan_kernel *build = c->public.kernel;
    uint32_t driver = s->driver ? s->driver : gpu->driver;
    driver_need need = occplan_driver_needed(build);
    const image_facts *image = &build_of(build)->image;
    bool known = image->toolkit || image->ptx_version;
    /* The driver that a GPU came with knows it. */
    cuda_support support = occplan_support_of(sm_of(gpu->arch));
    if (!s->driver && driver)
        support = (cuda_support){MIN(support.first, driver), 0, 0};
    if (support.first > need.cuda)
        need = (driver_need){support.first, NEED_GPU};
    c->public.driver = known ? need.cuda : 0;
    if (driver && need.cuda > driver) {
        refuse_as_too_old(s, c, need, driver);
    } else if (support.last_driver && driver > support.last_driver) {
        refuse_as_dropped(s, c, support.last_driver, driver);
    } else if (known || !s->driver || is_only_a_target(build)) {
        c->public.assumed |= driver && !known ? OCCPLAN_ASSUMED_TOOLKIT : 0;
        c->shown |= SHOWN_DRIVER;
    } else if (c->shown & SHOWN_LAUNCH) {
        occplan_take_state(
            c, OCCPLAN_STATE_UNKNOWN,
            occplan_survey_reason(s, CODE_UNKNOWN_IMAGE,
                                  "The input does not say which CUDA built it, and so which driver "
                                  "it needs.",
                                  "Give the binary, or leave out --driver."));
    }
}
