#include "launch/writing.h"

#include "support/error.h"

json_t *occplan_launch_to_json(const occplan_launch *launch)
{
    json_t *object = json_object();
    const char *key = NULL;
    char text[48];
    for (size_t i = 0; (key = occplan_launch_key(i)); i++) {
        if (!occplan_launch_get(launch, key, text, sizeof text))
            continue;
        json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
        json_object_set_new(object, key, value ? value : json_string(text));
    }
    return object;
}

occplan_status occplan_launch_from_json(json_t *object, occplan_launch *launch,
                                        occplan_error *error)
{
    if (!json_is_object(object))
        return BAD_INPUT(error, "expected an object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *value = json_object_iter_value(at);
        char *dumped = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
        const char *key = json_object_iter_key(at);
        occplan_status status =
            occplan_launch_set(launch, key, dumped ? dumped : json_string_value(value), error);
        free(dumped);
        TRY_AT(status, error, "%.60s", key);
    }
    return OCCPLAN_OK;
}
