/* Carrying out orders: launching a form, and checking or timing it. */
#include "recorder/replay/server.h"

#include <math.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    HEAD_START_NS = 150000, /* in which the host queues all of a sample */
    OWN_REPEATS = 3,
    EMPTY_SAMPLES = 8
};

typedef struct {
    void *module, *function;
    char *arguments;
    GPtrArray *pointers; /* to each argument */
} loaded_code;

static struct {
    const capture *capture;
    GHashTable *loaded;
    void *start, *stop;
} server;

static bool receive(void *bytes, size_t size)
{
    return recv(STDIN_FILENO, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static void take_arguments(loaded_code *code)
{
    capture_part part = server.capture->header.arguments;
    code->arguments = g_memdup2(capture_at(server.capture, part), part.size);
    code->pointers = g_ptr_array_new();
    for (size_t at = 0; at + sizeof(uint64_t) <= part.size; at += sizeof(uint64_t)) {
        uint64_t *word = (uint64_t *)(void *)(code->arguments + at);
        *word = relocated(*word);
    }
    size_t offset = 0;
    size_t size = 0;
    while (cuda.cuFuncGetParamInfo(code->function, code->pointers->len, &offset, &size) == 0) {
        if (offset + size > part.size)
            give_up(REPLAY_UNABLE, "its arguments were not captured");
        g_ptr_array_add(code->pointers, code->arguments + offset);
    }
}

static const loaded_code *code_for(const replay_order *order)
{
    loaded_code *code = g_hash_table_lookup(server.loaded, &order->code);
    if (code) {
        use_variables_of(code->module, false);
        return code;
    }
    const capture_header *header = &server.capture->header;
    g_autofree char *sent = g_malloc(order->code_size);
    if (sent && !receive(sent, order->code_size))
        _exit(1);
    code = g_new0(loaded_code, 1);
    must(cuda.cuModuleLoadData(&code->module,
                               sent ? sent : capture_at(server.capture, header->code)));
    must(cuda.cuModuleGetFunction(&code->function, code->module,
                                  capture_at(server.capture, header->symbol)));
    if (header->facts.large_clusters > 0)
        must(cuda.cuFuncSetAttribute(code->function, FUNCTION_LARGE_CLUSTERS, 1));
    use_variables_of(code->module, true);
    take_arguments(code);
    g_hash_table_insert(server.loaded, g_memdup2(&order->code, sizeof order->code), code);
    return code;
}

static void launch(const loaded_code *code, const replay_order *order)
{
    const capture_header *header = &server.capture->header;
    const journal_request *request = &header->request;
    launch_attribute attributes[3] = {{LAUNCH_COOPERATIVE, {request->cooperative}}};
    driver_config config = {order->shape, order->smem, NULL, attributes, 1};
    int32_t policy =
        request->cluster_policy ? request->cluster_policy : header->facts.cluster_policy;
    if (policy > 0)
        attributes[config.attribute_count++] = (launch_attribute){LAUNCH_CLUSTER_POLICY, {policy}};
    if (request->cluster[0]) {
        attributes[config.attribute_count].id = LAUNCH_CLUSTER;
        memcpy(attributes[config.attribute_count++].value, request->cluster,
               sizeof request->cluster);
    }
    must(cuda.cuLaunchKernelEx(&config, code->function, code->pointers->pdata, NULL));
}

static const loaded_code *prepare(const replay_order *order)
{
    const loaded_code *code = code_for(order);
    must(cuda.cuFuncSetAttribute(code->function, FUNCTION_MAX_SMEM, (int)order->smem));
    must(cuda.cuFuncSetAttribute(code->function, FUNCTION_CARVEOUT, order->carveout));
    return code;
}

static double microseconds_between_events(void)
{
    float milliseconds = 0;
    must(cuda.cuEventRecord(server.stop, NULL));
    must(cuda.cuCtxSynchronize());
    must(cuda.cuEventElapsedTime(&milliseconds, server.start, server.stop));
    return 1e3 * milliseconds;
}

static void time_form(const replay_order *order, replay_reply *reply)
{
    const loaded_code *code = prepare(order);
    pause_gpu(HEAD_START_NS);
    restore_memory();
    if (order->prelude != AFTER_NOTHING)
        launch(code, order);
    if (order->prelude == AFTER_ITSELF)
        launch(code, order);
    else if (order->prelude != AFTER_NOTHING)
        restore_memory();
    if (order->prelude == AFTER_FLUSH)
        flush_cache();
    must(cuda.cuEventRecord(server.start, NULL));
    launch(code, order);
    reply->microseconds = microseconds_between_events();
}

static void check_form(const replay_order *order, replay_reply *reply)
{
    time_form(order, reply);
    match_memory(order->float_bytes, reply);
}

static double time_of_nothing(void)
{
    double least = INFINITY;
    for (int i = 0; i < EMPTY_SAMPLES; i++) {
        pause_gpu(HEAD_START_NS);
        must(cuda.cuEventRecord(server.start, NULL));
        pause_gpu(0);
        least = fmin(least, microseconds_between_events());
    }
    return least;
}

static void start(const replay_order *original, replay_reply *reply)
{
    open_session(&server.capture->header);
    open_memory(server.capture);
    must(cuda.cuEventCreate(&server.start, 0));
    must(cuda.cuEventCreate(&server.stop, 0));
    const loaded_code *code = prepare(original);
    blame_errors_on(REPLAY_FAULTED);
    launch(code, original);
    must(cuda.cuCtxSynchronize());
    blame_errors_on(REPLAY_UNABLE);
    expect_memory(reply);
    blame_errors_on(REPLAY_FAULTED);
    for (int i = 0; i < OWN_REPEATS; i++)
        check_form(original, reply);
    reply->microseconds = time_of_nothing();
}

int replay_serve(const char *capture_path)
{
    /* A core file would hold the user's data. */
    prctl(PR_SET_DUMPABLE, 0);
    server.capture = capture_open(capture_path);
    server.loaded = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (replay_order order; server.capture && receive(&order, sizeof order);) {
        replay_reply reply = {.ending = REPLAY_DONE};
        (order.kind == ORDER_START  ? start
         : order.kind == ORDER_TIME ? time_form
                                    : check_form)(&order, &reply);
        send_reply(&reply);
    }
    return 1;
}
