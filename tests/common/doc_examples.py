"""The examples of the docs and of --help, and the files that they mention."""

import re
import shutil
import zipfile

from support import BINARY, DATA, ROOT, output_of

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = (ROOT / "docs/occplan.1").read_text().replace("\\-", "-")
COMMANDS = re.findall(r"^  (\w+)  +\w", output_of(BINARY, "--help"), re.M)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def lay_out_files(folder):
    log = (DATA / "logs/ptxas.log").read_text()
    (folder / "build.log").write_text(log)
    (folder / "old.log").write_text(re.sub(r"Used \d+", "Used 8", log))
    (folder / "launches.csv").write_text(
        "name,threads,regs,smem\nsmall,128,32,0\nlarge,256,96,48K\n"
    )
    for name, source in [
        ("run.json", "recordings/train.json"),
        ("refused.json", "recordings/refused.json"),
        ("hungry.ptx", "binaries/hungry.ptx"),
        ("profile.txt", "profiles/synthetic_small_grid.txt"),
        ("uneven.json", "traces/growing_blocks.json"),
        ("torch_trace.json.gz", "recordings/torch_trace.json.gz"),
        ("loop.json.gz", "recordings/torch_waits_for_host.json.gz"),
        ("before.json.gz", "recordings/torch_before.json.gz"),
        ("after.json.gz", "recordings/torch_after.json.gz"),
    ]:
        shutil.copy(DATA / source, folder / name)
    shutil.copy(DATA / "traces/green_context.json", folder / "trace.json")
    shutil.copy(DATA / "binaries/cuda_12.0.fatbin", folder / "app")
    with zipfile.ZipFile(folder / "kernels.whl", "w") as wheel:
        wheel.write(folder / "app", "kernels/libkernels_cuda128.so")


def command_lines():
    """Those shown without their output, in the order that they are meant to be run."""
    texts = [text for page in PAGES for text in blocks(page, "sh")]
    texts += [MANUAL.split(".nf")[1], *(output_of(BINARY, name, "--help") for name in COMMANDS)]
    return re.findall(r"^ *occplan ([^[\n]*)$", "\n".join(texts), re.M)
