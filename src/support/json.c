#include "support/json.h"

#include "support/names.h"
#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

occplan_status occplan_json_parse(const char *data, size_t length, const char *origin,
                                  json_t **root, occplan_error *error)
{
    g_autofree char *text = occplan_decode_text(data, length);
    if (!text)
        return BAD_INPUT(error, "%s: binary data, where JSON was expected", origin);
    if (text[strspn(text, " \t\r\n")] == '\0')
        return BAD_INPUT(error, "%s: empty, where JSON was expected", origin);
    json_error_t failure;
    errno = 0;
    g_autoptr(json_t) parsed = json_loads(text, JSON_REJECT_DUPLICATES, &failure);
    /* Jansson's own error may blame the token that it could not keep. */
    if (!parsed && errno == ENOMEM)
        TRY_AT(OUT_OF_MEMORY(error), error, "%s", origin);
    if (!parsed) {
        bool cut = json_error_code(&failure) == json_error_premature_end_of_input;
        return BAD_INPUT(error, "%s: line %d, column %d: %s: %s", origin, failure.line,
                         failure.column, cut ? "the JSON is cut short" : "broken JSON",
                         failure.text);
    }
    if (!json_is_object(parsed))
        return BAD_INPUT(error, "%s: expected a JSON object at the top", origin);
    *root = g_steal_pointer(&parsed);
    return OCCPLAN_OK;
}

occplan_status occplan_json_check_format(const json_t *root, const char *format, int version,
                                         occplan_error *error)
{
    const char *found = format;
    TRY(occplan_json_text(root, "format", 200, &found, error));
    if (strcmp(found, format) != 0)
        return BAD_INPUT(error, "format: is '%s', expected '%s'", found, format);
    const json_t *value = json_object_get(root, "version");
    uint64_t number = 1;
    if (value)
        TRY(occplan_json_integer(value, "version", 1, INT32_MAX, &number, error));
    if (number > (uint64_t)version)
        return BAD_INPUT(error,
                         "version: %" PRIu64 " needs a newer occplan; this one reads up to %d",
                         number, version);
    return OCCPLAN_OK;
}

occplan_status occplan_json_check_keys(json_t *object, const char *const *keys,
                                       occplan_error *error)
{
    if (!json_is_object(object))
        return BAD_INPUT(error, "expected an object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        if (!g_strv_contains(keys, key)) {
            g_autofree char *suggestion = occplan_suggestion(key, keys);
            return BAD_INPUT(error, "unknown key '%.60s'%s", key, suggestion);
        }
    }
    return OCCPLAN_OK;
}

occplan_status occplan_json_integer(const json_t *value, const char *name, uint64_t least,
                                    uint64_t most, uint64_t *result, occplan_error *error)
{
    if (!value)
        return BAD_INPUT(error, "%s: is missing", name);
    json_int_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    double real = json_is_real(value) ? json_real_value(value) : -1;
    if (real >= 0 && real < 0x1p53 && (double)(json_int_t)real == real)
        number = (json_int_t)real;
    if (number < 0 || (uint64_t)number < least || (uint64_t)number > most)
        return BAD_INPUT(error, "%s: expected a whole number from %" PRIu64 " to %" PRIu64, name,
                         least, most);
    *result = (uint64_t)number;
    return OCCPLAN_OK;
}

occplan_status occplan_json_text(const json_t *object, const char *key, size_t longest,
                                 const char **text, occplan_error *error)
{
    const json_t *value = json_object_get(object, key);
    if (!value)
        return OCCPLAN_OK;
    size_t length = json_string_length(value);
    if (length == 0 || length > longest)
        return BAD_INPUT(error, "%s: expected a text in quotes, of 1 to %zu characters", key,
                         longest);
    *text = json_string_value(value);
    return OCCPLAN_OK;
}

json_t *occplan_json_string(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}
