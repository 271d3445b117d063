#include "cli.h"

typedef struct {
    occplan_gpu *gpu;
} answer;

static void clear(void *data)
{
    answer *a = data;
    occplan_gpu_free(a->gpu);
}

static occplan_status run(cli *c, result *r)
{
    gpu_choice choice = gpu_flags(c);
    g_autoptr(occplan_device) device = NULL;
    if (!choice.gpu && !choice.arch) {
        TRY(open_device(c, &device));
        choice.device = NULL;
    }
    return occplan_choose_gpu(&c->source, choice, occplan_device_gpu(device), false,
                              &((answer *)r->answer)->gpu, c->error);
}

static occplan_status write_file(G_GNUC_UNUSED cli *c, result *r, FILE *out)
{
    g_autofree char *text = occplan_gpu_to_json(((answer *)r->answer)->gpu);
    fprintf(out, "%s\n", g_strchomp(text));
    return OCCPLAN_OK;
}

/* clang-format off */
const command capture_command = {
    .name = "capture",
    .summary = "describe this machine's GPU in a file that --gpu can read elsewhere",
    .examples =
        "  occplan capture --output my-gpu.json\n",
    .options = {gpu_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .write = write_file,
    .only_formats = "capture always writes JSON",
};
/* clang-format on */
