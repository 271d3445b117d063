#include "readers/time/account_json.h"

#include <math.h>

static const uint64_t MOST_NANOSECONDS = UINT64_C(1) << 62;

static json_t *json_of_time(double microseconds)
{
    return json_integer(llround(1e3 * MAX(microseconds, 0)));
}

static json_t *json_of_split(const time_split *split)
{
    json_t *list = json_array();
    for (time_use use = 0; use < TIME_USES; use++)
        json_array_append_new(list, json_of_time(split->spent[use]));
    return list;
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static json_t *json_of_wait(const long_wait *wait)
{
    return json_pack("{ss so so sb ss* ss*}", "code", time_use_name(wait->cause), "at",
                     json_of_time(wait->at), "nanoseconds", json_of_time(wait->microseconds),
                     "start_up", wait->in_start_up, "host", wait->host, "next",
                     unless_empty(wait->next));
}

json_t *occplan_json_of_gpu_time(const gpu_time *gpu)
{
    json_t *waits = json_array();
    json_t *slices = json_array();
    for (size_t i = 0; i < gpu->wait_count; i++)
        json_array_append_new(waits, json_of_wait(&gpu->waits[i]));
    for (size_t i = 0; i < gpu->slice_count; i++)
        json_array_append_new(slices, json_of_split(&gpu->slices[i]));
    return json_pack("{sI ss* so so so so so sb so so}", "device", (json_int_t)gpu->device, "name",
                     unless_empty(gpu->name), "start", json_of_time(gpu->start), "all",
                     json_of_split(&gpu->all), "steady", json_of_split(&gpu->steady), "queued",
                     json_of_time(gpu->queued), "profiler", json_of_time(gpu->profiler),
                     "autotunes", gpu->autotunes, "waits", waits, "slices", slices);
}

static occplan_status read_time(const json_t *value, const char *name, double *microseconds,
                                occplan_error *error)
{
    uint64_t nanoseconds = 0;
    TRY(occplan_json_integer(value, name, 0, MOST_NANOSECONDS, &nanoseconds, error));
    *microseconds = (double)nanoseconds / 1e3;
    return OCCPLAN_OK;
}

#define READ_TIME(key, place) TRY(read_time(json_object_get(entry, key), key, place, error))

static occplan_status read_split(const json_t *list, const char *name, time_split *split,
                                 occplan_error *error)
{
    if (json_array_size(list) != TIME_USES)
        return BAD_INPUT(error, "%s: expected a list of %d times", name, TIME_USES);
    for (time_use use = 0; use < TIME_USES; use++) {
        double microseconds = 0;
        TRY(read_time(json_array_get(list, use), name, &microseconds, error));
        add_time(split, use, microseconds);
    }
    return OCCPLAN_OK;
}

static occplan_status read_name(occplan_kernels *texts, const json_t *entry, const char *key,
                                const char **name, occplan_error *error)
{
    TRY(occplan_json_text(entry, key, READER_LONGEST_NAME, name, error));
    *name = *name ? occplan_kernels_keep(texts, *name) : NULL;
    return OCCPLAN_OK;
}

static occplan_status read_wait(occplan_kernels *texts, const json_t *entry, long_wait *wait,
                                occplan_error *error)
{
    const char *code = json_string_value(json_object_get(entry, "code"));
    for (wait->cause = TIME_LAUNCH_BOUND; g_strcmp0(code, time_use_name(wait->cause)) != 0;)
        if (++wait->cause == TIME_USES)
            return BAD_INPUT(error, "code: expected a reason to wait, such as host_work");
    READ_TIME("at", &wait->at);
    READ_TIME("nanoseconds", &wait->microseconds);
    wait->in_start_up = json_is_true(json_object_get(entry, "start_up"));
    TRY(read_name(texts, entry, "host", &wait->host, error));
    return read_name(texts, entry, "next", &wait->next, error);
}

static occplan_status read_lists(occplan_kernels *texts, const json_t *entry, gpu_time *gpu,
                                 occplan_error *error)
{
    const json_t *waits = json_object_get(entry, "waits");
    const json_t *slices = json_object_get(entry, "slices");
    if ((gpu->wait_count = json_array_size(waits)) > G_N_ELEMENTS(gpu->waits))
        return BAD_INPUT(error, "waits: expected at most %zu", G_N_ELEMENTS(gpu->waits));
    if (!(gpu->slice_count = json_array_size(slices)) || gpu->slice_count > MOST_SLICES)
        return BAD_INPUT(error, "slices: expected from 1 to %d", MOST_SLICES);
    for (size_t i = 0; i < gpu->wait_count; i++) {
        gpu->waits[i].device = gpu->device;
        TRY_AT(read_wait(texts, json_array_get(waits, i), &gpu->waits[i], error), error,
               "waits[%zu]", i);
    }
    for (size_t i = 0; i < gpu->slice_count; i++)
        TRY(read_split(json_array_get(slices, i), "slices", &gpu->slices[i], error));
    return OCCPLAN_OK;
}

occplan_status occplan_read_gpu_time(occplan_kernels *texts, const json_t *entry, gpu_time *gpu,
                                     occplan_error *error)
{
    *gpu = (gpu_time){.autotunes = json_is_true(json_object_get(entry, "autotunes"))};
    TRY(occplan_json_integer(json_object_get(entry, "device"), "device", 0, INT32_MAX,
                             (uint64_t *)&gpu->device, error));
    TRY(read_name(texts, entry, "name", &gpu->name, error));
    READ_TIME("start", &gpu->start);
    READ_TIME("queued", &gpu->queued);
    READ_TIME("profiler", &gpu->profiler);
    TRY(read_split(json_object_get(entry, "all"), "all", &gpu->all, error));
    TRY(read_split(json_object_get(entry, "steady"), "steady", &gpu->steady, error));
    for (time_use use = 0; use < TIME_USES; use++)
        if (gpu->steady.spent[use] > gpu->all.spent[use])
            return BAD_INPUT(error, "steady: has more of %s than `all`", time_use_name(use));
    if (gpu->all.whole <= 0)
        return BAD_INPUT(error, "all: has no time");
    return read_lists(texts, entry, gpu, error);
}

void occplan_write_part(json_t *launch, const counted_part *part)
{
    /* A process that is killed may have counted launches that it never sent. */
    if (part->all.launches == json_number_value(json_object_get(launch, "launches")))
        json_object_set_new(launch, "squares", json_real(round(1e6 * part->all.squares)));
    if (part->steady.launches < part->all.launches)
        json_object_set_new(launch, "steady",
                            json_pack("{sI so sf}", "launches", (json_int_t)part->steady.launches,
                                      "nanoseconds", json_of_time(part->steady.microseconds),
                                      "squares", round(1e6 * part->steady.squares)));
}

static occplan_status read_squares(const json_t *entry, time_sum *sum, occplan_error *error)
{
    const json_t *given = json_object_get(entry, "squares");
    double squares = json_is_number(given) ? json_number_value(given) : -1;
    if (given && !(squares >= 0 && squares <= 1e40))
        return BAD_INPUT(error, "squares: expected a number from 0 to 1e40");
    sum->squares = given ? squares / 1e6 : -1;
    return OCCPLAN_OK;
}

static occplan_status read_steady(const json_t *entry, counted_part *part, occplan_error *error)
{
    uint64_t launches = 0;
    TRY(occplan_json_integer(json_object_get(entry, "launches"), "launches", 0,
                             (uint64_t)part->all.launches, &launches, error));
    part->steady.launches = (double)launches;
    READ_TIME("nanoseconds", &part->steady.microseconds);
    return read_squares(entry, &part->steady, error);
}

occplan_status occplan_read_part(const json_t *launch, counted_part *part, occplan_error *error)
{
    const json_t *steady = json_object_get(launch, "steady");
    TRY(read_squares(launch, &part->all, error));
    part->steady = part->all;
    if (steady)
        TRY_AT(read_steady(steady, part, error), error, "steady");
    return OCCPLAN_OK;
}
