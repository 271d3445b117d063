/* Processes that outlive the program, known by the environment that they inherited. */
#include "recorder/run.h"

enum {
    LOOKS = 10,
    PAUSE_MICROSECONDS = 30000
};

static bool has_variable(const char *process, const char *variable)
{
    g_autofree char *path = g_build_filename("/proc", process, "environ", NULL);
    g_autofree char *environment = NULL;
    size_t length = 0;
    return g_file_get_contents(path, &environment, &length, NULL) &&
           memmem(environment, length, variable, strlen(variable) + 1);
}

static bool is_any_running(const char *variable)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name = NULL; processes && (name = g_dir_read_name(processes));)
        if (g_ascii_isdigit(*name) && has_variable(name, variable))
            return true;
    return false;
}

bool occplan_has_stragglers(const char *folder)
{
    g_autofree char *variable = g_strconcat(FOLDER_VARIABLE "=", folder, NULL);
    /* Helpers, such as Python's resource tracker, end a moment after their parent. */
    for (int look = 0; look < LOOKS; look++) {
        if (!is_any_running(variable))
            return false;
        g_usleep(PAUSE_MICROSECONDS);
    }
    return true;
}
