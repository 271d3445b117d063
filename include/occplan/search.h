/* Finding a kernel's fastest config from a few timings. Ask which configs to time, tell their
 * times, and repeat until there is nothing more to ask. examples/search.c shows it. */
#ifndef OCCPLAN_SEARCH_H
#define OCCPLAN_SEARCH_H

#include <occplan/gpu.h>
#include <occplan/launch.h>

/* The configs to choose from. Only the first three members after `size` are needed. */
typedef struct occplan_search_space {
    uint32_t size;
    uint32_t count;         /* of configs; at most 100,000 */
    uint32_t setting_count; /* at most 256 */
    const double *settings; /* a row for each config */
    const bool *labels; /* for each setting, whether its values are only names without an order */
    /* What is known of each config's launch, such as its grid; any may be NULL. With a GPU, one
     * that cannot launch there is never asked for. */
    const occplan_launch *const *launches;
    const occplan_gpu *gpu;
    /* A belief about each config's time, in any unit, as from occplan_rank_matmul or from the
     * search for another problem size; 0 where there is none. It shortens the search if it proves
     * right. */
    const double *estimates;
    uint32_t budget; /* how many configs to ask for; 0: the search decides */
    uint32_t seed;
} occplan_search_space;

#define OCCPLAN_SEARCH_SPACE_INIT                                                                  \
    {                                                                                              \
        sizeof(occplan_search_space), 0, 0, NULL, NULL, NULL, NULL, NULL, 0, 0                     \
    }

typedef struct occplan_search occplan_search;

/* It keeps nothing of `space`. */
OCCPLAN_API occplan_status occplan_search_new(const occplan_search_space *space,
                                              occplan_search **search, occplan_error *error);
OCCPLAN_API void occplan_search_free(occplan_search *search);

/* Writes the indexes of up to `room` configs that are best compiled and timed together, and returns
 * how many. None is asked for twice. If all times have been told, 0 means that it is over. */
OCCPLAN_API size_t occplan_search_ask(occplan_search *search, uint32_t *indexes, size_t room);

/* `time` is above 0, in any unit, or INFINITY for a config that cannot run. It may be of one that
 * was not asked for, and replaces an earlier time. */
OCCPLAN_API occplan_status occplan_search_tell(occplan_search *search, uint32_t index, double time,
                                               occplan_error *error);

/* The index with the shortest time so far; -1 if none has run. */
OCCPLAN_API int64_t occplan_search_best(const occplan_search *search);

/* Writes the time that is now expected of each config; 0 where there is none. */
OCCPLAN_API void occplan_search_estimates(const occplan_search *search, double *times);

#endif
