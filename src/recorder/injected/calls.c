/* Watching the program's calls: each launch as it is made, and each that CUDA refuses. */
#include "recorder/injected/capturing.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    FORM_LAUNCH,
    FORM_COOPERATIVE,
    FORM_CONFIGURED,
    FORM_ANY_NODE,
    FORM_ANY_NODE_WITH_EDGES,
    FORM_NODE,
    FORM_FUNCTION_SETTING,
    FORM_KERNEL_SETTING,
    FORM_BEGIN_CAPTURE,
    FORM_END_CAPTURE,
    FORM_WAIT,
    FORM_DEVICE_MEMORY, /* from here on, they matter only for captures */
    FORM_PITCHED_MEMORY,
    FORM_MAPPED_MEMORY,
    FORM_PINNED_MEMORY,
    FORM_REGISTERED_MEMORY,
    FORM_MANAGED_MEMORY,
    FORM_CODE,
    FORM_CODE_FILE,
    FORM_SAME_CODE
} call_form;

typedef struct {
    uint32_t domain, id;
    call_form form;
    bool per_thread_stream;
} watched_call;

static const watched_call watched[] = {
#define CALL(domain, name, id, form, per_thread) {DOMAIN_##domain, id, FORM_##form, per_thread},
#include "recorder/injected/calls.def"
#undef CALL
};

static const call_hooks *hooks;
static int open_captures;

static _Thread_local struct {
    bool in_callback; /* our own calls to the driver are not the program's */
    bool in_runtime;
    bool driver_refused; /* inside that runtime call, whose name and error the program sees */
    journal_entry refusal;
    bool launching;
    live_launch launch;
} thread;

static bool is_wanted(const watched_call *w)
{
    return w->form <= FORM_WAIT || hooks->keeps_holdings;
}

void watch_calls(int (*enable)(uint32_t, void *, uint32_t, uint32_t), void *subscriber,
                 const call_hooks *wanted)
{
    hooks = wanted;
    /* An older library refuses the calls that came after it. */
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        if (is_wanted(&watched[i]))
            enable(1, subscriber, watched[i].domain, watched[i].id);
    if (hooks->keeps_holdings)
        enable(1, subscriber, DOMAIN_RESOURCE, MODULE_LOADED);
}

void unwatch_this_thread(void)
{
    thread.in_callback = true;
}

bool is_programs_call(void)
{
    return !thread.in_callback && journal_is_ours();
}

bool is_any_capture_open(void)
{
    return __atomic_load_n(&open_captures, __ATOMIC_RELAXED) > 0;
}

static void take_shape(journal_request *request, launch_shape shape, size_t smem)
{
    memcpy(request->grid, shape.grid, sizeof request->grid);
    memcpy(request->threads, shape.threads, sizeof request->threads);
    request->smem = smem > UINT32_MAX ? UINT32_MAX : (uint32_t)smem;
}

static void take_attributes(journal_request *request, const launch_attribute *attributes,
                            size_t count)
{
    for (size_t i = 0; attributes && i < count; i++) {
        const int32_t *value = attributes[i].value;
        if (attributes[i].id == LAUNCH_CLUSTER)
            memcpy(request->cluster, value, sizeof request->cluster);
        else if (attributes[i].id == LAUNCH_COOPERATIVE)
            request->cooperative = *value != 0;
        else if (attributes[i].id == LAUNCH_CLUSTER_POLICY)
            request->cluster_policy = *value;
        else if (attributes[i].id == LAUNCH_CARVEOUT)
            request->carveout = *value;
    }
}

static void read_configured(const watched_call *w, const configured_launch *given, live_launch *l)
{
    l->handle = given->function;
    if (given->config && w->domain == DOMAIN_DRIVER) {
        const driver_config *config = given->config;
        take_shape(&l->entry.request, config->shape, config->smem);
        take_attributes(&l->entry.request, config->attributes, config->attribute_count);
        l->stream = config->stream;
        l->arguments = given->arguments, l->extra = given->extra;
    } else if (given->config) {
        const runtime_config *config = given->config;
        take_shape(&l->entry.request, config->shape, config->smem);
        take_attributes(&l->entry.request, config->attributes, config->attribute_count);
    }
}

/* NULL when the tool does not say. */
static const char *symbol_in(const watched_call *w, const api_call *call)
{
    bool named =
        w->form < FORM_CONFIGURED || (w->form == FORM_CONFIGURED && !hooks->misnames_configured);
    return named ? call->symbol : NULL;
}

static bool is_node(const watched_call *w)
{
    return w->form >= FORM_ANY_NODE && w->form <= FORM_NODE;
}

/* NULL for a node that is no kernel. */
static const driver_launch *node_in(const watched_call *w, const api_call *call)
{
    const added_any_node *added = call->arguments;
    if (w->form == FORM_NODE)
        return ((const added_node *)call->arguments)->node;
    const any_node *node = w->form == FORM_ANY_NODE ? added->node : added->node_after_edges;
    return node && node->type == NODE_OF_KERNEL ? &node->kernel : NULL;
}

static live_launch read_call(const watched_call *w, const api_call *call)
{
    live_launch l = {.entry = blank_entry(ENTRY_ISSUED)};
    journal_request *request = &l.entry.request;
    if (w->form == FORM_CONFIGURED) {
        read_configured(w, call->arguments, &l);
    } else if (w->form == FORM_FUNCTION_SETTING) {
        const function_setting *given = call->arguments;
        l.handle = given->function, request->attribute = given->attribute;
        request->value = given->value;
    } else if (w->form == FORM_KERNEL_SETTING) {
        const kernel_setting *given = call->arguments;
        l.handle = given->kernel, request->attribute = given->attribute;
        request->value = given->value;
    } else if (is_node(w)) {
        const driver_launch *given = node_in(w, call);
        l.handle = given->function || w->form == FORM_NODE ? given->function : given->extra;
        take_shape(request, given->shape, given->smem);
    } else if (w->domain == DOMAIN_RUNTIME) {
        const runtime_launch *given = call->arguments;
        l.handle = given->stub;
        take_shape(request, given->shape, given->smem);
    } else {
        const driver_launch *given = call->arguments;
        l.handle = given->function, l.stream = given->stream, l.arguments = given->arguments;
        l.extra = w->form == FORM_LAUNCH ? given->extra : NULL;
        take_shape(request, given->shape, given->smem);
    }
    request->cooperative |= w->form == FORM_COOPERATIVE;
    if (!l.stream && w->per_thread_stream)
        l.stream = (void *)STREAM_PER_THREAD; /* NOLINT(performance-no-int-to-ptr) */
    l.symbol = symbol_in(w, call);
    driver.cuCtxGetDevice(&request->device);
    return l;
}

static bool is_captured(const live_launch *l)
{
    int capturing = 0;
    return is_any_capture_open() && l->stream &&
           driver.cuStreamIsCapturing(l->stream, &capturing) == 0 && capturing;
}

/* A launch that goes into a graph counts as none, but its kernel's facts are kept. */
static void note_launch(const live_launch *l, uint64_t count)
{
    journal_entry draft = l->entry;
    draft.request.function = (uintptr_t)l->handle;
    draft.request.symbol = journal_text(l->symbol ? l->symbol : driver_ask_symbol(l->handle));
    bool is_new = false;
    journal_entry *entry = journal_find(draft, &is_new);
    if (entry && is_new)
        driver_ask_facts(l->handle, &entry->facts);
    if (entry)
        JOURNAL_ADD(entry->count, count);
}

static void note_refusal(journal_entry refusal, const api_call *call)
{
    refusal.head.kind = ENTRY_REFUSED;
    refusal.request.call = journal_text(call->name);
    refusal.request.error = *call->result;
    journal_entry *entry = journal_find(refusal, NULL);
    if (entry)
        JOURNAL_ADD(entry->count, 1);
}

static void refused_by_driver(live_launch l, const api_call *call)
{
    if (*call->result != ERROR_INVALID_HANDLE) {
        driver_ask_facts(l.handle, &l.entry.facts);
        l.symbol = l.symbol ? l.symbol : driver_ask_symbol(l.handle);
    }
    l.entry.request.symbol = journal_text(l.symbol);
    thread.refusal = l.entry;
    thread.driver_refused = true;
    if (!thread.in_runtime)
        note_refusal(l.entry, call);
}

/* Of a kernel that did not load, only the address of its host stub is known. */
static void locate_stub(void *stub, journal_request *request)
{
    Dl_info place;
    struct link_map *object = NULL;
    char program[4096] = "";
    if (!dladdr1(stub, &place, (void **)&object, RTLD_DL_LINKMAP))
        return;
    request->function = (uintptr_t)stub - object->l_addr;
    request->object =
        journal_text(*object->l_name ? object->l_name : realpath("/proc/self/exe", program));
}

/* The runtime refuses some launches without asking the driver. */
static void on_runtime_call(const watched_call *w, const api_call *call)
{
    thread.in_runtime = call->site == SITE_ENTER;
    if (thread.in_runtime) {
        thread.driver_refused = false;
        return;
    }
    if (*call->result == 0)
        return;
    if (!thread.driver_refused) {
        live_launch l = read_call(w, call);
        l.entry.request.symbol = journal_text(l.symbol);
        if (!l.symbol)
            locate_stub(l.handle, &l.entry.request);
        thread.refusal = l.entry;
    }
    note_refusal(thread.refusal, call);
}

static void on_launch(const watched_call *w, const api_call *call)
{
    live_launch *l = &thread.launch;
    if (call->site == SITE_ENTER) {
        *l = read_call(w, call);
        thread.launching = w->form <= FORM_CONFIGURED && !is_captured(l);
        if (thread.launching && hooks->before_launch)
            hooks->before_launch(l);
        return;
    }
    if (thread.launching && hooks->after_launch)
        hooks->after_launch(l, *call->result == 0);
    l->symbol = symbol_in(w, call);
    if (*call->result != 0)
        refused_by_driver(*l, call);
    else if (w->form <= FORM_NODE)
        note_launch(l, thread.launching);
}

static void on_other_call(const watched_call *w, const api_call *call)
{
    if (call->site == SITE_ENTER) {
        if (w->form == FORM_BEGIN_CAPTURE)
            JOURNAL_ADD(open_captures, 1);
        if (w->form == FORM_BEGIN_CAPTURE && hooks->before_graph)
            hooks->before_graph();
    } else if (w->form == FORM_WAIT) {
        if (hooks->after_wait)
            hooks->after_wait();
    } else if (w->form == FORM_BEGIN_CAPTURE
                   ? *call->result != 0
                   : *call->result == 0 || *call->result == ERROR_CAPTURE_INVALIDATED) {
        /* One that a newer CUDA began in an unknown way must not hide all later ones. */
        if (JOURNAL_ADD(open_captures, -1) <= 0)
            JOURNAL_ADD(open_captures, 1);
    }
}

static void on_memory(call_form form, const void *arguments)
{
    const allocation *given = arguments;
    const pitched_allocation *pitched = arguments;
    const mapping *mapped = arguments;
    memory_kind kind = form == FORM_MANAGED_MEMORY  ? MEMORY_MANAGED
                       : form >= FORM_PINNED_MEMORY ? MEMORY_PINNED
                       : form == FORM_MAPPED_MEMORY ? MEMORY_MAPPED
                                                    : MEMORY_DEVICE;
    if (form == FORM_MAPPED_MEMORY || form == FORM_REGISTERED_MEMORY)
        note_holding((holding){mapped->address, mapped->size, kind});
    else if (form == FORM_PITCHED_MEMORY)
        note_holding((holding){*pitched->address, *pitched->pitch * pitched->height, kind});
    else
        note_holding((holding){*given->address, given->size, kind});
}

static void on_code(call_form form, const void *arguments)
{
    const loading_call *given = arguments;
    if (form == FORM_CODE)
        note_code(*given->handle, given->source);
    else if (form == FORM_CODE_FILE)
        note_code_file(*given->handle, given->source);
    else
        note_same_code(*given->handle, given->source);
}

void on_call(void *user, uint32_t domain, uint32_t id, const void *data)
{
    (void)user;
    const api_call *call = data;
    const watched_call *w = watched;
    while (w < watched + COUNT_OF(watched) && (w->id != id || w->domain != domain))
        w++;
    if (domain == DOMAIN_RESOURCE && hooks->keeps_holdings && journal_is_ours()) {
        const module_resource *module = ((const resource_event *)data)->module;
        note_variables((code_image){module->cubin, module->size});
    }
    if (w == watched + COUNT_OF(watched) || !is_wanted(w) || !is_programs_call() ||
        (is_node(w) && !node_in(w, call)))
        return;
    int programs_errno = errno;
    thread.in_callback = true;
    if (call->site != SITE_ENTER)
        driver_describe_devices();
    if (domain == DOMAIN_RUNTIME)
        on_runtime_call(w, call);
    else if (w->form <= FORM_KERNEL_SETTING)
        on_launch(w, call);
    else if (w->form <= FORM_WAIT)
        on_other_call(w, call);
    else if (call->site != SITE_ENTER && *call->result == 0)
        (w->form < FORM_CODE ? on_memory : on_code)(w->form, call->arguments);
    thread.in_callback = false;
    errno = programs_errno;
}
