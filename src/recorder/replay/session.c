/* The driver, and the replay's own kernels. Those are PTX, so that they need no toolkit. */
#include "recorder/replay/server.h"

#include <dlfcn.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LEFT_FOR_KERNELS = 1 << 30, /* their code and stacks */
    COMPARE_BLOCKS = 1024,
    COMPARE_THREADS = 256
};

static const char helpers[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry occplan_compare(.param .u64 left, .param .u64 right, .param .u64 size,\n"
    "                                .param .u64 step, .param .u64 result) {\n"
    "    .reg .u64 l, r, n, s, out, at, stride, a, b, from, to;\n"
    "    .reg .u32 t, c, w;\n"
    "    .reg .pred wide, p;\n"
    "    ld.param.u64 l, [left]; ld.param.u64 r, [right]; ld.param.u64 n, [size];\n"
    "    ld.param.u64 s, [step]; ld.param.u64 out, [result];\n"
    "    mov.u32 t, %tid.x; mov.u32 c, %ctaid.x; mov.u32 w, %ntid.x; mad.lo.u32 t, c, w, t;\n"
    "    cvt.u64.u32 at, t; mul.lo.u64 at, at, s;\n"
    "    mov.u32 c, %nctaid.x; mul.wide.u32 stride, c, w; mul.lo.u64 stride, stride, s;\n"
    "    mov.u64 from, n; mov.u64 to, 0; setp.eq.u64 wide, s, 8;\n"
    "NEXT:\n"
    "    setp.ge.u64 p, at, n; @p bra END;\n"
    "    add.u64 a, l, at; add.u64 b, r, at;\n"
    "    @wide ld.global.u64 a, [a]; @wide ld.global.u64 b, [b];\n"
    "    @!wide ld.global.u8 a, [a]; @!wide ld.global.u8 b, [b];\n"
    "    setp.ne.u64 p, a, b; @p min.u64 from, from, at; @p add.u64 to, at, s;\n"
    "    add.u64 at, at, stride; bra NEXT;\n"
    "END:\n"
    "    setp.ne.u64 p, to, 0;\n"
    "    @p red.global.min.u64 [out], from; @p red.global.max.u64 [out+8], to;\n"
    "}\n"
    ".visible .entry occplan_pause(.param .u64 nanoseconds) {\n"
    "    .reg .u64 end, now;\n"
    "    .reg .pred p;\n"
    "    ld.param.u64 end, [nanoseconds]; mov.u64 now, %globaltimer; add.u64 end, end, now;\n"
    "AGAIN:\n"
    "    mov.u64 now, %globaltimer; setp.lt.u64 p, now, end; @p bra AGAIN;\n"
    "}\n";

cuda_session cuda;

static struct {
    replay_ending blame;
    void *compare, *pause;
    uint64_t flushed;
    size_t flushed_size;
} session = {.blame = REPLAY_UNABLE};

void send_reply(const replay_reply *reply)
{
    if (send(STDIN_FILENO, reply, sizeof *reply, MSG_NOSIGNAL) != sizeof *reply)
        _exit(1);
}

void give_up(replay_ending ending, const char *format, ...)
{
    replay_reply reply = {.ending = ending};
    va_list values;
    va_start(values, format);
    g_vsnprintf(reply.problem, sizeof reply.problem, format, values);
    va_end(values);
    send_reply(&reply);
    _exit(1);
}

void blame_errors_on(replay_ending ending)
{
    session.blame = ending;
}

void must(int status)
{
    const char *text = NULL;
    if (!status)
        return;
    cuda.cuGetErrorString(status, &text);
    give_up(session.blame, "%s", text ? text : "an unknown error of CUDA's");
}

static void load_driver(void)
{
#define NAME(name, ...) #name,
    static const char *const names[] = {REPLAY_FUNCTIONS(NAME)};
#undef NAME
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        void *function = library ? dlsym(library, names[i]) : NULL;
        if (!function)
            give_up(REPLAY_UNABLE, "there is no driver with %s", names[i]);
        memcpy((void **)&cuda + i, &function, sizeof function);
    }
}

static int find_device(const uint8_t wanted[16])
{
    int count = 0;
    must(cuda.cuDeviceGetCount(&count));
    for (int device = 0; device < count; device++) {
        uint8_t uuid[16];
        must(cuda.cuDeviceGetUuid_v2(uuid, device));
        if (memcmp(uuid, wanted, sizeof uuid) == 0)
            return device;
    }
    give_up(REPLAY_UNABLE, "the program's GPU is not among those of CUDA_VISIBLE_DEVICES");
}

void open_session(const capture_header *header)
{
    void *context = NULL;
    void *module = NULL;
    load_driver();
    must(cuda.cuInit(0));
    cuda.device = find_device(header->device_uuid);
    must(cuda.cuDevicePrimaryCtxRetain(&context, cuda.device));
    must(cuda.cuCtxSetCurrent(context));
    must(cuda.cuCtxSetLimit(LIMIT_STACK, header->stack_bytes));
    must(cuda.cuModuleLoadData(&module, helpers));
    must(cuda.cuModuleGetFunction(&session.compare, module, "occplan_compare"));
    must(cuda.cuModuleGetFunction(&session.pause, module, "occplan_pause"));
    int cache = 0;
    must(cuda.cuDeviceGetAttribute(&cache, DEVICE_L2_BYTES, cuda.device));
    session.flushed_size = 2 * (size_t)cache;
    must(cuda.cuMemAlloc_v2(&session.flushed, session.flushed_size));
}

uint64_t allocate_scratch(size_t size)
{
    uint64_t address = 0;
    size_t available = 0;
    must(cuda.cuMemGetInfo_v2(&available, &(size_t){0}));
    if (available < size + LEFT_FOR_KERNELS || cuda.cuMemAlloc_v2(&address, size) != 0)
        must(cuda.cuMemAllocHost_v2(&address, size));
    return address;
}

void compare_on_gpu(uint64_t left, uint64_t right, uint64_t size, uint64_t result)
{
    uint64_t step = (left | right | size) % sizeof(uint64_t) ? 1 : sizeof(uint64_t);
    driver_config config = {.shape = {{COMPARE_BLOCKS, 1, 1}, {COMPARE_THREADS, 1, 1}}};
    must(cuda.cuLaunchKernelEx(&config, session.compare,
                               (void *[]){&left, &right, &size, &step, &result}, NULL));
}

void pause_gpu(uint64_t nanoseconds)
{
    driver_config config = {.shape = {{1, 1, 1}, {1, 1, 1}}};
    must(cuda.cuLaunchKernelEx(&config, session.pause, (void *[]){&nanoseconds}, NULL));
}

void flush_cache(void)
{
    must(cuda.cuMemsetD32_v2(session.flushed, 0, session.flushed_size / sizeof(uint32_t)));
}
