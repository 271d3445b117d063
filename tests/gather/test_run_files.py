"""A recorded program's files, and the disk."""

import json
import resource
import subprocess

import pytest

from support import BINARY, codes

pytestmark = pytest.mark.usefixtures("leaves_nothing_behind")


@pytest.mark.parametrize("flag", ["save", "output"])
@pytest.mark.parametrize("existed", [False, True])
def test_what_the_program_wrote_is_kept(occplan, guest, flag, existed):
    if existed:
        occplan.write("out.json", "mine")
    occplan.write("out.json.occplan", "older")
    program = guest("launch(); open('out' + '.json', 'w').write('mine')")
    assert "out.json.occplan2" in occplan.run(f"run --json --{flag} out.json --", *program).stderr
    texts = [
        (occplan.folder / f"out.json{end}").read_text() for end in ("", ".occplan", ".occplan2")
    ]
    assert texts[:2] == ["mine", "older"] and json.loads(texts[2])["launches"]


def run_with_small_files(occplan, kibibytes, *words):
    return subprocess.run(
        [BINARY, "run", "--json", *words],
        cwd=occplan.folder,
        env=occplan.environment,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024 * kibibytes,) * 2),
    )


def test_a_limit_on_files_kills_neither_the_program_nor_the_report(occplan, guest):
    script = """import signal
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
for blocks in range(1, 9000): launch(blocks=blocks)
print('alive')"""
    done = run_with_small_files(occplan, 400, "--", *guest(script))
    result = json.loads(done.stderr)
    assert (done.returncode, done.stdout) == (0, "alive\n")
    assert 500 < result["launches"] < 9000 and "ran out of room" in str(result["findings"])


def test_a_limit_below_the_recorder_is_named(occplan):
    done = run_with_small_files(occplan, 1, "--", "true")
    assert done.returncode == 2 and "ulimit -f" in done.stderr


def test_the_run_needs_no_room_in_the_temporary_folder(occplan, record):
    script = "launch(3); os.symlink('/dev/full', os.environ['OCCPLAN_RUN_FOLDER'] + '/run.json')"
    assert record(script, "--save run.json")["launches"] == 3
    assert occplan.json("inspect run.json")["launches"] == 3


def test_a_child_that_outlives_the_program_is_reported(record):
    result = record("""launch()
folder = os.environ['OCCPLAN_RUN_FOLDER']
os.system(f'(while [ -d {folder} ]; do sleep 0.1; done) >/dev/null 2>&1 &')""")
    assert codes(result) == ["partly_recorded"]
    assert "still running" in result["findings"][0]["message"]
