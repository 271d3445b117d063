/* Finding NVIDIA's libraries in pip's packages, conda and toolkits. */
#include "recorder/injected/recorder.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file;
    bool (*start)(void *library);
    bool done;
} search;

char *run_file(const char *name)
{
    const char *folder = getenv(FOLDER_VARIABLE);
    char *path = NULL;
    return folder && asprintf(&path, "%s/%s", folder, name) >= 0 ? path : NULL;
}

bool load_functions(void *library, void *table, const char *const *names)
{
    bool all = true;
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(library, names[i]);
        memcpy((void **)table + i, &function, sizeof function);
        all = all && function;
    }
    return all;
}

static void try_path(search *s, const char *path)
{
    void *library = s->done ? NULL : dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    s->done = s->done || (library && s->start(library));
}

/* `root` and `below` may both hold wildcards. Of several matches, the newest sorts last. */
static void try_folder(search *s, const char *root, size_t length, const char *below)
{
    char *pattern = NULL;
    glob_t found = {0};
    if (s->done || asprintf(&pattern, "%.*s/%s/%s", (int)length, root, below, s->file) < 0)
        return;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = found.gl_pathc; i-- > 0;)
            try_path(s, found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
}

/* Each absolute folder of a list such as PATH; `list` may be NULL. */
static void try_folders(search *s, const char *list, const char *below)
{
    for (size_t length = 0; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (*list == '/')
            try_folder(s, list, length, below);
    }
}

#define IN_PACKAGES "{triton/backends/nvidia/lib/cupti*,nvidia/*/compute-sanitizer,nvidia/*/lib}"
#define IN_PREFIX                                                                                  \
    "{lib/python3*/*-packages/" IN_PACKAGES ",{.,lib/*}/compute-sanitizer,targets/*/lib,"          \
    "extras/CUPTI/lib64,lib64,lib}"

/* The program may load that copy itself later, and must then get the one that it was built for. */
static void try_own_packages(search *s)
{
    static const char mark[] = "-packages/";
    void *program = dlopen(NULL, RTLD_LAZY);
    struct link_map *object = NULL;
    if (!program || dlinfo(program, RTLD_DI_LINKMAP, &object) != 0)
        return;
    for (; object; object = object->l_next) {
        const char *end = strstr(object->l_name, mark);
        if (end) {
            try_folder(s, object->l_name, (size_t)(end - object->l_name) + strlen(mark),
                       IN_PACKAGES);
            return;
        }
    }
}

void try_loaded_library(const char *file, bool (*start)(void *library))
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        start(library);
}

void try_libraries(const char *file, bool (*start)(void *library))
{
    static const char *const prefixes[] = {"VIRTUAL_ENV", "CONDA_PREFIX", PREFIX_VARIABLE,
                                           "CUDA_HOME", "CUDA_PATH"};
    search s = {file, start, false};
    const char *chosen = getenv("OCCPLAN_NVIDIA_PATH");
    if (chosen && *chosen) {
        try_folders(&s, chosen, ".");
        return;
    }
    try_own_packages(&s);
    try_folders(&s, getenv("PYTHONPATH"), IN_PACKAGES);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        try_folders(&s, getenv(prefixes[i]), IN_PREFIX);
    try_path(&s, file);
    try_folders(&s, getenv("PATH"), "../" IN_PREFIX);
    try_folders(&s, getenv("HOME"), ".local/" IN_PREFIX);
    try_folders(&s, "/usr/local/cuda:/usr/local/cuda-*:/opt/cuda", IN_PREFIX);
}
