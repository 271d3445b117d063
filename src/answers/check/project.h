/* What to check, from calls or from a project file. */
#ifndef OCCPLAN_ANSWERS_CHECK_PROJECT_H
#define OCCPLAN_ANSWERS_CHECK_PROJECT_H

#include "answers/kernels/survey.h"

/* Settings for the kernels, or the files, that a pattern matches. */
typedef struct {
    char *pattern;
    bool of_files, skip;
    size_t line;
    GPtrArray *settings; /* keys and values in turn, each checked */
    GPtrArray *gpus;     /* the only ones that these kernels are for; empty: all */
} section;

typedef struct {
    const occplan_catalog *catalog;
    GPtrArray *inputs;
    section all; /* its GPUs are the columns */
    char *pattern, *baseline, *launches, *config, *targets;
    uint32_t driver;
    GPtrArray *only_files; /* sections, as are the next; empty: all */
    GPtrArray *sections;
} project;

project occplan_project_new(const occplan_catalog *catalog);
void occplan_project_clear(project *p);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(project, occplan_project_clear)

/* `folder`, unless NULL, is what paths are relative to. */
occplan_status occplan_project_set(project *p, const char *folder, const char *key,
                                   const char *value, occplan_error *error);
section *occplan_project_add_section(project *p, const char *pattern, bool of_files, size_t line);
occplan_status occplan_section_set(const project *p, section *into, const char *folder,
                                   const char *key, const char *value, occplan_error *error);

/* Takes the GPU over. One that is there already is dropped. */
void occplan_section_add_gpu(section *into, occplan_gpu *gpu);

/* As it was written; NULL when the section does not set it. */
const char *occplan_section_value(const section *from, const char *key);
void occplan_section_apply(const section *from, kernel_settings *settings);

occplan_status occplan_project_load(project *p, const char *path, occplan_error *error);

#endif
