"""A file is written whole or not at all, and never over an input."""

import os
import resource
import signal
import subprocess
import time

import pytest

from support import BINARY, DATA, heed_signals, ptxas_log, synthetic_trace

LOG = ptxas_log(("k", 40))
TRACE = synthetic_trace([[0, 0, 10], [1, 0, 10]])
GPU = (DATA / "stored/v1/gpu.json").read_text()
LAUNCH = "--gpu a100 --threads 256"
OTHERS = {
    "log": LOG,
    "trace": TRACE,
    "project.ini": "[project]\ninputs = in.txt\n",
    "rows.csv": "gpu,threads\nin.txt,256\n",
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("way", ["itself", "symbolic", "hard"])
@pytest.mark.parametrize(
    ("words", "content"),
    [
        ("batch in.txt --gpu a100 --output", "threads\n256\n"),
        ("batch rows.csv --output", GPU),
        ("inspect log in.txt --output", LOG),
        ("inspect log --threads 64 --baseline in.txt --output", LOG),
        ("--from in.txt --output", LOG),
        ("capture --gpu in.txt --output", GPU),
        ("gpus --catalog in.txt --output", GPU),
        ("check log --config in.txt --output", "[project]\ngpus = a100\n"),
        ("check --config project.ini --output", LOG),
        ("check log --launches in.txt --output", (DATA / "stored/v1/run.json").read_text()),
        ("matmul --gpu a100 --shape 64x64x64 --configs in.txt --output", "block_m\n"),
        (f"explain {LAUNCH} --timings in.txt --output", "blocks,time\n"),
        ("explain --trace in.txt --output", TRACE),
        ("explain --trace trace --solo-trace in.txt --output", TRACE),
        ("probe --trace in.txt --save-trace", TRACE),
        ("sweep --workload idle --gpu a100 --from in.txt --save-timings", LOG),
        ("verify --catalog in.txt --save", GPU),
    ],
    ids=lambda value: value if "--" in value[:70] else "",
)
def test_an_output_that_is_an_input_is_refused(occplan, words, content, way):
    for name, text in OTHERS.items():
        occplan.write(name, text)
    source = occplan.write("in.txt", content)
    if way != "itself":
        (os.symlink if way == "symbolic" else os.link)(source, occplan.folder / "link")
    before = contents(occplan.folder)
    message = occplan.error(words, "./in.txt" if way == "itself" else "link")
    assert "is the same file as the input" in message
    assert contents(occplan.folder) == before


@pytest.mark.parametrize("program", ["sh job.sh", "./job.sh", "true --script=job.sh"])
def test_run_spares_the_files_of_its_program(occplan, program):
    occplan.write("job.sh", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    before = contents(occplan.folder)
    assert "the same file" in occplan.error(f"run --output job.sh -- {program}")
    assert contents(occplan.folder) == before


def test_redirections_count_too(occplan):
    path = occplan.write("in.csv", "threads\n256\n")
    with path.open() as source, path.open("a") as end:
        for words, streams in (
            (["-", "--output", path], {"stdin": source}),
            ([path], {"stdout": end}),
        ):
            done = subprocess.run(
                [BINARY, "batch", "--gpu", "a100", *words], timeout=20, check=False, **streams
            )
            assert (done.returncode, path.read_text()) == (2, "threads\n256\n")


@pytest.mark.parametrize("other", ["new", "./new", "link"])
def test_two_outputs_are_two_files(occplan, other):
    occplan.write("trace", TRACE)
    (occplan.folder / "link").symlink_to("new")
    message = occplan.error(f"probe --trace trace --save-trace new --output {other}")
    assert "--output: is the same file as --save-trace" in message
    assert not (occplan.folder / "new").exists()


def test_a_link_stays_and_its_file_is_replaced(occplan):
    (occplan.folder / "sub").mkdir()
    link = occplan.folder / "sub/link"
    target = occplan.folder / ("t" * 255)
    link.symlink_to(f"../{target.name}")
    occplan.run(f"{LAUNCH} --output sub/link")
    target.chmod(0o666)
    occplan.run("gpus --output sub/link")
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o666
    assert target.read_text() == occplan.text("gpus")
    occplan.error("batch --gpu t4 --output sub/link", occplan.write("open.csv", 'threads\n32\n"'))
    assert target.read_text() == occplan.text("gpus")


def test_an_open_file_is_written_through(occplan):
    path = occplan.write("log", "earlier\n")
    with path.open("a") as end:
        subprocess.run([BINARY, "gpus", "--output", "/dev/stdout"], stdout=end, check=True)
    assert path.read_text() == "earlier\n" + occplan.text("gpus")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("name", ["out", "link"])
def test_an_interruption_leaves_things_as_they_were(occplan, number, name):
    (occplan.folder / "link").symlink_to(occplan.write("out", "earlier"))
    before = contents(occplan.folder)
    with subprocess.Popen(
        [BINARY, "batch", "-", "--gpu", "a100", "--output", occplan.folder / name],
        stdin=subprocess.PIPE,
        preexec_fn=heed_signals,
    ) as process:
        process.stdin.write(b"threads\n" + b"256\n" * 50_000)
        process.stdin.flush()
        deadline = time.monotonic() + 30
        while len(os.listdir(occplan.folder)) == len(before) and time.monotonic() < deadline:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait() == -number
    assert contents(occplan.folder) == before


@pytest.mark.parametrize("action", [signal.SIG_IGN, signal.SIG_DFL])
@pytest.mark.parametrize("flag", ["--output", "--save-trace"])
def test_a_write_that_runs_out_of_room(occplan, flag, action):
    def limit():
        signal.signal(signal.SIGXFSZ, action)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    trace = occplan.write("trace", TRACE)
    (occplan.folder / "link").symlink_to(occplan.write("out", "earlier"))
    before = contents(occplan.folder)
    done = subprocess.run(
        [BINARY, "probe", "--trace", trace, flag, occplan.folder / "link"],
        preexec_fn=limit,
        capture_output=True,
        check=False,
    )
    assert done.returncode == (2 if action == signal.SIG_IGN else -signal.SIGXFSZ)
    assert contents(occplan.folder) == before


@pytest.mark.parametrize(
    "words", ["", "--help", "batch -h", "--version", "gpus --json", "batch - --gpu t4", LAUNCH]
)
def test_a_full_disk_is_an_error(words):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [BINARY, *words.split()],
            input="threads\n" + "256\n" * 5000,
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
    assert done.returncode == 2 and "cannot write the output: No space left" in done.stderr
