#include "support/guard.h"

#include "support/file.h"

#include <signal.h>
#include <unistd.h>

enum {
    MOST_OUTPUTS = 8
};

static struct {
    char label[32];
    struct stat file;
} outputs[MOST_OUTPUTS];
static size_t output_count;
static occplan_error refusal;
static bool guards_signals;
static const char *volatile draft;

void occplan_guard_output(const char *label, const struct stat *file)
{
    if (!S_ISREG(file->st_mode) || output_count == MOST_OUTPUTS)
        return;
    g_strlcpy(outputs[output_count].label, label, sizeof outputs->label);
    outputs[output_count++].file = *file;
}

occplan_status occplan_guard_reading(const char *path, occplan_error *error)
{
    struct stat file;
    if (!output_count ||
        (g_str_equal(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0)
        return OCCPLAN_OK;
    for (size_t i = 0; i < output_count; i++) {
        if (!occplan_same_file(&file, &outputs[i].file))
            continue;
        if (refusal.status == OCCPLAN_OK)
            occplan_error_set(&refusal, OCCPLAN_BAD_INPUT,
                              "%s is the same file as the input %s; write to another file",
                              outputs[i].label, occplan_path_name(path));
        return occplan_guard_verdict(error);
    }
    return OCCPLAN_OK;
}

occplan_status occplan_guard_verdict(occplan_error *error)
{
    return refusal.status != OCCPLAN_OK ? BAD_INPUT(error, "%s", refusal.message) : OCCPLAN_OK;
}

void occplan_guard_signals(void)
{
    guards_signals = true;
}

void occplan_guard_remove_draft(void)
{
    const char *path = draft;
    if (path)
        unlink(path);
}

static void remove_draft_and_end(int number)
{
    occplan_guard_remove_draft();
    signal(number, SIG_DFL);
    raise(number);
}

void occplan_guard_draft(const char *path)
{
    static const int endings[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
    if (!guards_signals)
        return;
    draft = path;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        /* One that is ignored, as under nohup, stays so. */
        struct sigaction now;
        if (sigaction(endings[i], NULL, &now) == 0 &&
            now.sa_handler == (path ? SIG_DFL : remove_draft_and_end))
            signal(endings[i], path ? remove_draft_and_end : SIG_DFL);
    }
}
