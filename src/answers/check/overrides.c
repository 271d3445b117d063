/* Warnings about settings that gave way to others. */
#include "answers/check/overrides.h"

#include "launch/launch.h"
#include "support/names.h"

void occplan_note_unused_settings(survey *s, const kernel_settings *settings,
                                  const occplan_launch *used, const char *kernel, const char *file)
{
    if (!(settings->given & ~s->overridden))
        return;
    for (size_t i = 0; occplan_launch_key(i); i++) {
        const char *key = occplan_launch_key(i);
        if (!(settings->given & ~s->overridden & 1U << i) ||
            occplan_launches_agree(&settings->launch, used, i))
            continue;
        char texts[2][48];
        occplan_launch_get(&settings->launch, key, texts[0], sizeof *texts);
        occplan_launch_get(used, key, texts[1], sizeof *texts);
        g_autofree char *name = occplan_flag_name(key);
        SURVEY_WARN(s, "--%s %s is not used where %s has its own value, such as %s for %.80s", name,
                    texts[0], file, texts[1], kernel);
        s->overridden |= 1U << i;
    }
}

static void note_replaced(survey *s, const char *key, const char *given, const char *in_file,
                          const char *config)
{
    g_autofree char *name = occplan_flag_name(key);
    if (given && in_file && !g_str_equal(given, in_file))
        SURVEY_WARN(s, "--%s %.80s is used, not the %.80s of %s", name, given, in_file, config);
}

void occplan_note_project_overrides(survey *s, const project *given, const project *file)
{
    const char *config = given->config;
    note_replaced(s, "kernel", given->pattern, file->pattern, config);
    note_replaced(s, "baseline", given->baseline, file->baseline, config);
    note_replaced(s, "launches", given->launches, file->launches, config);
    note_replaced(s, "targets", given->targets, file->targets, config);
    if (given->driver && file->driver && given->driver != file->driver)
        SURVEY_WARN(s, "the driver that was given is used, not that of %s", config);
    if (given->all.gpus->len && file->all.gpus->len)
        SURVEY_WARN(s, "the GPUs that were given are used, not those of %s", config);
    if (given->inputs->len && file->inputs->len)
        SURVEY_WARN(s, "the files that were given are checked, not the inputs of %s", config);
    for (size_t k = 0; occplan_settings_key(k); k++) {
        const char *key = occplan_settings_key(k);
        const char *value = occplan_section_value(&given->all, key);
        note_replaced(s, key, value, occplan_section_value(&file->all, key), config);
        for (size_t i = 0; value && i < file->sections->len; i++) {
            const section *own = file->sections->pdata[i];
            if (!occplan_section_value(own, key) ||
                g_str_equal(value, occplan_section_value(own, key)))
                continue;
            g_autofree char *name = occplan_flag_name(key);
            SURVEY_WARN(s,
                        "--%s %.40s is not used where %s has a section with its own value, such "
                        "as %.40s for [%s %.80s]",
                        name, value, config, occplan_section_value(own, key),
                        own->of_files ? "file" : "kernel", own->pattern);
            break;
        }
    }
}
