"""Synthetic timelines: a made-up host that feeds a made-up GPU. Times are in microseconds."""

import contextlib
import json
import sqlite3

A100 = {"name": "NVIDIA A100-SXM4-80GB", "computeMajor": 8, "computeMinor": 0, "numSms": 108}
CALL, LATENCY, BETWEEN = 5, 2, 1


def span(category, name, start, end, **arguments):
    times = {"ts": start, "dur": end - start}
    return {"ph": "X", "cat": category, "name": name, "tid": 1, **times, "args": arguments}


def kernel_span(name, start, end, blocks=864, regs=32, device=0, **more):
    figures = {"grid": [blocks, 1, 1], "block": [256, 1, 1], "registers per thread": regs}
    return span(
        "kernel", name, start, end, device=device, **figures, **{"shared memory": 0}, **more
    )


def torch_trace(events, gpu=A100):
    return json.dumps({"deviceProperties": [{"id": 0, **gpu}], "traceEvents": events})


class Program:
    def __init__(self):
        self.now, self.free, self.events = 0, 0, []

    def call(self, name):
        self.now += CALL
        self.events.append(
            span("cuda_runtime", name, self.now - CALL, self.now, correlation=len(self.events))
        )
        return {"correlation": len(self.events) - 1}

    def queue(self, microseconds):
        start = max(self.now + LATENCY, self.free + BETWEEN)
        self.free = start + microseconds
        return start, self.free

    def launch(self, microseconds, name="k", **figures):
        made = self.call("cudaLaunchKernel")
        self.events.append(kernel_span(name, *self.queue(microseconds), **figures, **made))

    def graph(self, microseconds, nodes):
        made = self.call("cudaGraphLaunch")
        self.events += [kernel_span("k", *self.queue(microseconds), **made) for _ in range(nodes)]

    def copy(self, microseconds, way="HtoD"):
        made = self.call("cudaMemcpyAsync")
        times = self.queue(microseconds)
        self.events.append(span("gpu_memcpy", f"Memcpy {way}", *times, device=0, **made))

    def wait(self):
        start, self.now = self.now, max(self.now, self.free) + CALL
        self.events.append(span("cuda_runtime", "cudaStreamSynchronize", start, self.now))

    def work(self, microseconds):
        self.now += microseconds

    @contextlib.contextmanager
    def inside(self, name, category="cpu_op", shapes=()):
        start = self.now
        yield
        self.now += category == "cpu_op"
        self.events.append(span(category, name, start, self.now, **{"Input Dims": shapes}))

    def as_torch(self, **keywords):
        return torch_trace(self.events, **keywords)

    def as_jax(self):
        events = [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:GPU:0"}}]
        for event in self.events:
            given = event["args"]
            args = {"correlation_id": str(given["correlation"])} if "correlation" in given else {}
            if event["cat"] == "kernel":
                args["kernel_details"] = "regs:32 static_shared:0 dynamic_shared:0 "
                args["kernel_details"] += "grid:864,1,1 block:256,1,1 occ_pct:100"
            elif event["cat"] == "gpu_memcpy":
                args["memcpy_details"] = "size:4"
            if "Synchronize" not in event["name"]:
                events.append({k: v for k, v in event.items() if k != "cat"} | {"args": args})
                events[-1]["pid"] = 1 if "device" in given else 701
        return json.dumps({"traceEvents": events})

    def as_nsys(self):
        owner = 77 << 24
        names = sorted({event["name"] for event in self.events})
        tables = {"StringIds(id, value)": list(enumerate(names))}
        shared = "start, end, correlationId"
        for event in self.events:
            row = (1000 * event["ts"], 1000 * (event["ts"] + event["dur"]))
            row += (event["args"].get("correlation"),)
            name = names.index(event["name"])
            table, more = {
                "kernel": (KERNELS, (owner, 0, name, 864, 1, 1, 256, 1, 1, 32, 0, 0)),
                "gpu_memcpy": (
                    f"CUPTI_ACTIVITY_KIND_MEMCPY({shared}, globalPid, deviceId, copyKind)",
                    (owner, 0, 1 + ("DtoH" in event["name"])),
                ),
                "cuda_runtime": (
                    f"CUPTI_ACTIVITY_KIND_RUNTIME({shared}, globalTid, nameId)",
                    (owner + 1, name),
                ),
            }.get(
                event["cat"],
                (f"NVTX_EVENTS({shared}, globalTid, text)", (owner + 1, event["name"])),
            )
            tables.setdefault(table, []).append(row + more)
        return nsys_export(tables)


KERNELS = """CUPTI_ACTIVITY_KIND_KERNEL(start, end, correlationId, globalPid, deviceId,
    demangledName, gridX, gridY, gridZ, blockX, blockY, blockZ, registersPerThread,
    staticSharedMemory, dynamicSharedMemory)"""


def nsys_export(tables):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        for table, rows in tables.items():
            database.execute(f"CREATE TABLE {table}")
            marks = ", ".join("?" * len(rows[0]))
            database.executemany(f"INSERT INTO {table.split('(')[0]} VALUES ({marks})", rows)
        database.commit()
        return database.serialize()


def repeated(step, times=30):
    program = Program()
    for _ in range(times):
        step(program)
    return program


def shares(time, key="shares"):
    return {each["code"]: each["share"] for each in time[key]}


def loads_data(p):
    with p.inside("next(loader)", "user_annotation"):
        p.work(5000)
    p.launch(500)


STEPS = {
    "kernels": [lambda p: p.launch(300), lambda p: (p.graph(20, 50), p.work(400))],
    "copies": [lambda p: (p.copy(900), p.launch(100))],
    "launch_bound": [lambda p: (p.work(20), p.launch(3))],
    "round_trips": [
        lambda p: (p.work(15), p.launch(8), p.work(10), p.copy(2, "DtoH"), p.wait(), p.work(20))
    ],
    "host_work": [loads_data, lambda p: (p.launch(900), p.wait(), p.work(2000))],
}


def autotunes(p):
    for regs in range(32, 40):
        p.work(50000)
        for _ in range(20):
            p.launch(100, regs=regs, blocks=1)


def autotunes_as_xla(p):
    for _ in range(8):
        p.launch(900, "stream_executor::gpu::(anonymous namespace)::DelayKernel(int)", blocks=1)
        p.launch(100, "trial", blocks=1)
    p.launch(100, "stream_executor::gpu::RedzoneAllocatorKernelImpl(int)")
