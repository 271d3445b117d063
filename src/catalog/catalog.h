#ifndef OCCPLAN_CATALOG_CATALOG_H
#define OCCPLAN_CATALOG_CATALOG_H

#include "support/json.h"

#include <occplan/gpu.h>

/* In a table's GPU entry: the architecture's rate applies. */
#define OCCPLAN_RATE_INHERITED (-2)

enum {
    OCCPLAN_CATALOG_VERSION = 1,
    OCCPLAN_CATALOG_FILE_LIMIT = 4 << 20,
    OCCPLAN_MOST_SMS = 4096
};

extern const occplan_arch occplan_builtin_archs[];
extern const size_t occplan_builtin_arch_count;
extern const occplan_gpu_info occplan_early_gpus[];
extern const size_t occplan_early_gpu_count, occplan_late_gpu_count;

/* The built-in GPUs after the early ones, which cost a plain plan nothing. Call it once. */
const occplan_gpu_info *occplan_fill_late_gpus(void);

/* Entries are never changed: an override takes the place of the pointer. */
struct occplan_catalog {
    GPtrArray *archs;
    GPtrArray *gpus;
    GPtrArray *arena;
};

/* These take NULL for the built-in tables, and give NULL for "none". */
const occplan_arch *occplan_catalog_arch_at(const occplan_catalog *catalog, size_t index);
const occplan_gpu_info *occplan_catalog_gpu_at(const occplan_catalog *catalog, size_t index);
const occplan_arch *occplan_catalog_arch(const occplan_catalog *catalog, uint32_t major,
                                         uint32_t minor);
const occplan_gpu_info *occplan_catalog_gpu(const occplan_catalog *catalog, const char *name);

/* Whether each of the words is in one of the GPU's names, or is its family or compute capability.
 */
bool occplan_gpu_matches(const occplan_gpu_info *gpu, const char *words);

/* Past `word`, which is in lower case, and the separators after it; `text` if it is not there. */
const char *occplan_skip_word(const char *text, const char *word);

/* "7.5", "75", "sm_75", "sm_90a", "compute_100f". */
bool occplan_parse_arch_name(const char *text, uint32_t *major, uint32_t *minor);

/* Each reads one entry of a file over what the catalog has. The result lives in `arena`. */
occplan_status occplan_arch_from_json(const occplan_catalog *catalog, json_t *object,
                                      GPtrArray *arena, const occplan_arch **arch,
                                      occplan_error *error);
occplan_status occplan_gpu_entry_from_json(const occplan_catalog *catalog, json_t *object,
                                           GPtrArray *arena, const occplan_gpu_info **entry,
                                           occplan_error *error);
json_t *occplan_arch_to_json(const occplan_arch *arch);
json_t *occplan_gpu_entry_to_json(const occplan_gpu_info *info);

occplan_status occplan_rates_from_json(const json_t *object, int32_t *rates, occplan_error *error);
json_t *occplan_rates_to_json(const int32_t *rates);
occplan_status occplan_features_from_json(const json_t *object, uint64_t *features,
                                          occplan_error *error);
json_t *occplan_features_to_json(uint64_t features);

/* A whole catalog file's object, for files that embed one. */
occplan_status occplan_gpu_from_json(const occplan_catalog *catalog, json_t *root,
                                     occplan_gpu **gpu, occplan_error *error);
json_t *occplan_gpu_as_json(const occplan_gpu *gpu);

/* A GPU of its own from a table entry, or from an architecture alone when `entry` is NULL. */
occplan_gpu *occplan_gpu_new(const occplan_gpu_info *entry, const occplan_arch *arch);

/* The same, with the catalog's present form of the entry's architecture. */
occplan_gpu *occplan_gpu_of_entry(const occplan_catalog *catalog, const occplan_gpu_info *entry);

/* As occplan_gpu_use_mig, but a profile that the tables lack leaves the SM count unknown. */
void occplan_gpu_use_any_mig(occplan_gpu *gpu, const char *profile);

void occplan_gpu_set_driver(occplan_gpu *gpu, uint32_t cuda);

void occplan_gpu_add_caveat(occplan_gpu *gpu, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
