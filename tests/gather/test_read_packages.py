"""Packages and folders, against the same files alone. Python makes the archives."""

import bz2
import ctypes
import gzip
import io
import locale
import lzma
import os
import struct
import subprocess
import tarfile
import zipfile

import pytest

from support import BINARY, DATA, compiled, cuda_tool, gencode, output_of

BINARIES = DATA / "binaries"
SOURCE = (DATA / "kernels.cu").read_text()
MAGIC = b"\x50\xed\x55\xba"
FATBIN, CUBIN, ARCHIVE, PTX, TRITON = (
    (BINARIES / name).read_bytes()
    for name in ("cuda_12.0.fatbin", "small.cubin", "small.a", "small.ptx", "triton.json")
)
OBJECT = ARCHIVE[ARCHIVE.index(b"\x7fELF") :]
# Without this locale, libarchive cannot spell a zip's other names.
HAS_UTF8 = bool(ctypes.CDLL(None).newlocale(1 << locale.LC_CTYPE, b"C.UTF-8", None))
CODE = {
    "lib/static.a": ARCHIVE,
    "lib/ünï.o" if HAS_UTF8 else "lib/uni.o": OBJECT,
    "share/a.fatbin": FATBIN,
    "share/b.cubin": CUBIN,
    "share/c.ptx": PTX,
    "win/ops.pyd": (BINARIES / "cuda_12.0.dll").read_bytes(),
}
OTHERS = {
    "build.log": (DATA / "logs/ptxas.log").read_bytes(),
    "empty": b"",
    "fragment.ptx": b"mov.u32 %r1, %tid.x;\n",
    "lib/script.so": b"INPUT(libops.so.1)\n",
    "table.csv.gz": gzip.compress(b"a,b\n1,2\n"),
    "tsconfig.json": b"// with a comment\n{}",
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, links=()):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for kind in links:
            member = tarfile.TarInfo(f"link{kind.decode()}")
            member.type, member.linkname = kind, f"./{next(iter(files))}"
            archive.addfile(member)
    return out.getvalue()


def zstd(content):
    """A frame of one block that is not compressed."""
    block = (len(content) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(content)) + block + content


def conda(files):
    parts = {
        "metadata.json": b"{}",
        "info-ops-1.0-0.tar.zst": zstd(tarred({"info/test/fixture.cubin": CUBIN})),
        "pkg-ops-1.0-0.tar.zst": zstd(tarred(files, [tarfile.SYMTYPE, tarfile.LNKTYPE])),
    }
    return zipped(parts, zipfile.ZIP_STORED)


PACKERS = {
    "wheel": zipped,
    "conda": conda,
    "tar": tarred,
    "tar.bz2": lambda files: bz2.compress(tarred(files)),
    "tar.gz": lambda files: gzip.compress(tarred(files)),
    "tar.xz": lambda files: lzma.compress(tarred(files)),
}


def folder(occplan, files, name="folder"):
    for path, content in files.items():
        (occplan.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        occplan.write(f"{name}/{path}", content)
    return occplan.folder / name


def check(occplan, path, flags=""):
    return occplan.json(f"check --gpu t4,h100 {flags}", path, status=(0, 1))


def paths(occplan, path, flags=""):
    return [each["path"] for each in check(occplan, path, flags)["files"] if each["gpu_id"] == "t4"]


def cells(result, file=None):
    keys = ("symbol", "gpu_id", "state", "target", "regs", "static_smem", "stack", "note")
    chosen = [cell for cell in result["cells"] if file in (None, cell["file"])]
    assert chosen
    return sorted(repr([cell[key] for key in keys]) for cell in chosen)


def assert_same_in_a_wheel(occplan, content):
    alone = cells(check(occplan, occplan.write("alone", content)))
    assert cells(check(occplan, occplan.write("a.whl", zipped({"ops.so": content})))) == alone
    return alone


@pytest.mark.parametrize("kind", [*PACKERS, "folder"])
def test_each_file_reads_as_it_does_alone(occplan, kind):
    files = dict(reversed({**OTHERS, **CODE}.items()))
    path = folder(occplan, files) if kind == "folder" else occplan.write("p", PACKERS[kind](files))
    assert paths(occplan, path) == list(CODE)
    result = check(occplan, path)
    for name, content in CODE.items():
        assert cells(result, name) == cells(check(occplan, occplan.write("alone", content))), name


@pytest.mark.parametrize("kind", PACKERS)
def test_from_a_pipe(kind):
    command = [BINARY, "check", "-", "--gpu", "t4", "--json"]
    done = subprocess.run(command, input=PACKERS[kind](CODE), capture_output=True, check=False)
    assert all(f'"{name}"' in done.stdout.decode() for name in CODE), done.stderr


def test_a_windows_library_holds_its_fatbin(occplan):
    library = CODE["win/ops.pyd"]
    expected = cells(check(occplan, BINARIES / "cuda_12.0.fatbin"))
    assert assert_same_in_a_wheel(occplan, library) == expected
    assert "truncated" in occplan.error("check", occplan.write("cut.dll", library[:4000]))


@pytest.mark.parametrize(
    "flags",
    [
        ["-arch=sm_90", "-rdc=true", "--resource-usage"],
        ["-arch=sm_90", "-dc"],
        ["-arch=compute_75", "-c"],
    ],
    ids=" ".join,
)
def test_linked_and_unlinked_code_is_told_apart_in_a_stream(occplan, flags):
    assert len(assert_same_in_a_wheel(occplan, compiled(SOURCE, *flags)[0].read_bytes())) == 14


def host_object(*sections, more=0):
    """An ELF file with these names and contents, and `more` empty sections."""
    names = b"\0.shstrtab\0" + b"".join(name + b"\0" for name, _ in sections)
    body, table = bytes(64), []
    for name, content in [(b".shstrtab", names), *sections]:
        kind = 3 if content is names else 1
        place = (names.index(name + b"\0"), kind, 0, 0, len(body), len(content))
        table.append(struct.pack("<IIQQQQ24x", *place))
        body += content
    body += bytes(-len(body) % 8)
    count = 1 + len(table) + more
    header = struct.pack(
        "<7s9xHHI16xQ4xH4xHHH", b"\x7fELF\2\1\1", 1, 62, 1, len(body), 64, 64, count * (not more), 1
    )
    first = struct.pack("<32xQ24x", count * bool(more))
    return header + body[64:] + first + b"".join(table) + bytes(64 * more)


def test_only_what_lies_in_a_section_counts(occplan):
    other = (BINARIES / "cuda_13.5_concat.fatbin").read_bytes()
    decoys = MAGIC * 9 + other + b".nv_fatbin\0" + FATBIN[:200]
    padded = FATBIN + bytes(70_001)
    content = host_object((b".rodata", decoys), (b".nv_fatbin", padded), (b".data", other))
    expected = cells(check(occplan, BINARIES / "cuda_12.0.fatbin"))
    assert assert_same_in_a_wheel(occplan, content) == expected
    many = host_object((b".nv_fatbin", FATBIN), more=70_000)
    assert assert_same_in_a_wheel(occplan, many) == expected


def test_a_fatbin_or_a_name_may_straddle_two_pieces(occplan):
    files = {}
    for before in range(65536 - 230, 65536 - 60):
        text = (b".text", b"\x50" * before)
        files[f"fatbin{before}"] = host_object(text, (b".nv_fatbin", FATBIN))
        files[f"name{before}"] = host_object((b"x" * before, b""), (b"__nv_relfatbin", FATBIN))
    assert paths(occplan, occplan.write("a.whl", zipped(files))) == sorted(files)


@pytest.mark.parametrize(
    "content",
    [
        host_object((b".nv_fatbin", FATBIN + FATBIN[:-8]), (b".data", FATBIN[-8:])),
        host_object((b".nv_fatbin", FATBIN + b"?" + FATBIN[1:])),
        host_object((b".nv_fatbin", FATBIN[:16] + b"\3" + FATBIN[17:])),
        OBJECT[:-100],
        OBJECT[:30],
        ARCHIVE[:-100],
        CUBIN[:-100],
        FATBIN[:-100],
    ],
    ids=range(8),
)
def test_a_corrupt_member_is_named(occplan, content):
    files = {"good.cubin": CUBIN, "lib/bad": content}
    for path in (occplan.write("a.whl", zipped(files)), folder(occplan, files)):
        message = occplan.error("check", path)
        assert "lib/bad: " in message and ("corrupt" in message or "cut off" in message)


@pytest.mark.parametrize("at", [0, 3000])
def test_a_wrong_checksum_is_named(occplan, at):
    wheel = bytearray(zipped({"good.cubin": CUBIN, "lib/ops.so": OBJECT}, zipfile.ZIP_STORED))
    wheel[wheel.index(OBJECT) + at] ^= 1
    message = occplan.error("check", occplan.write("a.whl", bytes(wheel)))
    assert "lib/ops.so: is truncated or damaged" in message and "CRC" in message


def test_gzip_has_its_checksum_compared(occplan):
    packed = bytearray(gzip.compress(tarred({"a.cubin": CUBIN, "b.o": OBJECT}), 0))
    packed[packed.index(OBJECT[:64])] ^= 1
    assert "gzip data is corrupt" in occplan.error("check", occplan.write("p", bytes(packed)))


@pytest.mark.parametrize("kind", PACKERS)
def test_a_package_that_is_cut_short_never_passes(occplan, kind):
    whole = PACKERS[kind](CODE)
    second = {"wheel": whole.find(b"PK\3\4", 1), "tar": 512 + -(-len(ARCHIVE) // 512) * 512}
    for length in (len(whole) // 2, second.get(kind, len(whole) - 30)):
        files = {"good.cubin": CUBIN, "dist/cut": whole[:length]}
        for path in (folder(occplan, files), occplan.write("outer", zipped(files))):
            assert "dist/cut: " in occplan.error("check", path)
        message = occplan.error("check", occplan.write("cut", whole[:length]))
        assert "truncated" in message or "cut short" in message


def test_a_wheel_that_is_none_is_not_passed_over(occplan):
    message = occplan.error("check", folder(occplan, {"a.cubin": CUBIN, "b.whl": b"<html>"}))
    assert "b.whl: is named as a package" in message


def test_no_device_code(occplan):
    files = {**OTHERS, "lib/cpu.so": host_object((b".text", b"\xc3"))}
    assert "no CUDA code in its 7 files" in occplan.error(
        "check", occplan.write("p", zipped(files))
    )
    assert "no binary with CUDA code" in occplan.error("check", folder(occplan, files))
    (occplan.folder / "folder/tsconfig.json").unlink()
    assert "no CUDA code" in occplan.error("check folder")


def test_packages_in_packages(occplan):
    inner = {"lib/ops.o": OBJECT}
    files = {"a.whl": zipped(inner), "b.conda": conda(inner), "c.cubin.gz": gzip.compress(CUBIN)}
    expected = ["a.whl/lib/ops.o", "b.conda/lib/ops.o", "c.cubin.gz"]
    for path in (folder(occplan, files), occplan.write("artifacts.zip", zipped(files))):
        assert paths(occplan, path) == expected
        assert paths(occplan, path, "--file ops.o") == expected[:2]


def test_a_file_that_is_left_out_is_not_read(occplan):
    files = {"good.cubin": CUBIN, "bad.so": OBJECT[:-100]}
    for path in (folder(occplan, files), occplan.write("a.whl", zipped(files))):
        assert paths(occplan, path, "--skip-file bad.so") == ["good.cubin"]


def test_limits(occplan):
    nest = CUBIN
    for _ in range(6):
        nest = zipped({"z": nest})
    assert paths(occplan, occplan.write("six", nest)) == ["/".join("z" * 6)]
    assert "limit of 6 archives" in occplan.error("check", occplan.write("7", zipped({"z": nest})))
    huge = tarfile.TarInfo("huge")
    huge.size = 5 << 30
    bomb = occplan.write("bomb", bz2.compress(huge.tobuf() + bytes(1 << 20)))
    assert "huge: unpacks past the limit" in occplan.error("check", bomb)
    assert "limit of 64 folders" in occplan.error("check", folder(occplan, {"d/" * 64 + "f": b""}))


def test_links_in_a_folder(occplan):
    root = folder(occplan, {"lib/ops.so.1": OBJECT})
    folder(occplan, {"far.cubin": CUBIN}, "linked")
    occplan.write("beside.cubin", CUBIN)
    links = {"lib/ops.so": "ops.so.1", "alias": "lib", "lib/loop": "..", "up": "..", "gone": "no"}
    for name, target in {**links, "self": "self", "more": "../linked"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    assert paths(occplan, root) == ["lib/ops.so.1", "more/far.cubin"]


def test_the_report_may_lie_in_the_folder(occplan):
    root = folder(occplan, {"a.cubin": CUBIN, "report.txt": b"old", "report.json": b"{}"})
    for name in ("report.txt", "report.json"):
        occplan.run("check", root, "--output", root / name, status=(0, 1))
        assert "a.cubin" in (root / name).read_text()


def test_a_triton_cache_alone_and_among_binaries(occplan):
    cache = {"c/k.json": TRITON, "c/k.cubin": CUBIN, "c/k.ptx": PTX}
    cache |= {"failed/k.ttir": b"", "failed/k.ptx": PTX}
    alone = check(occplan, folder(occplan, cache, "cache"))
    assert {cell["format"] for cell in alone["cells"]} == {"triton"}
    mixed = folder(occplan, {**cache, **OTHERS, "ops.o": OBJECT})
    assert paths(occplan, mixed) == ["c/k.json", "ops.o"]
    assert cells(check(occplan, mixed), "c/k.json") == cells(alone)
    occplan.write("folder/c/k.json", TRITON[:40])
    assert "k.json: line 1" in occplan.error("check", mixed)


def test_code_that_cannot_be_read_fails_its_own_file(occplan):
    unknown = FATBIN + FATBIN[:16] + struct.pack("<H", 0x4000) + FATBIN[18:]
    beside = bytearray(FATBIN + FATBIN[16:])
    struct.pack_into("<Q", beside, 8, len(beside) - 16)
    struct.pack_into("<H", beside, len(FATBIN), 0x4000)
    link_time = FATBIN[:16] + struct.pack("<HHIQ", 8, 0x101, 64, len(FATBIN) - 80) + FATBIN[32:]
    stripped = OBJECT[:40] + bytes(8) + OBJECT[48:]
    files = {"a": unknown, "b": bytes(beside), "c": link_time, "d": stripped}
    for name, content in files.items():
        occplan.error("check --gpu h100", occplan.write(name, content))
    files["good"] = FATBIN
    for path in (folder(occplan, files), occplan.write("a.whl", zipped(files))):
        result = occplan.json("check --gpu h100", path, status=1)
        states = {each["path"]: each["state"] for each in result["files"]}
        assert states == dict.fromkeys("abcd", "unknown") | {"good": "runs"}


def test_a_library_has_the_kernels_that_cuobjdump_lists(occplan):
    built = compiled(SOURCE, "-c", *gencode("sm_75", "sm_90"))[0]
    listed = output_of(cuda_tool("cuobjdump"), "-res-usage", built)
    wheel = occplan.write("a.whl", zipped({"ops.o": built.read_bytes()}))
    read = [
        occplan.json("inspect", path)["kernels"] for path in (wheel, occplan.write("l", listed))
    ]
    ours, theirs = ({(k["symbol"], k["target"], k["regs"]) for k in each} for each in read)
    assert ours == theirs and len(ours) == 14


def test_tile_ir_is_compiled_by_the_driver(occplan):
    path = BINARIES / "cuda_13.5_tile.fatbin"
    result = occplan.json("check --gpu b200,rtx-5090", path)
    assert {(cell["symbol"], cell["format"], cell["state"]) for cell in result["cells"]} == {
        (symbol, *how)
        for symbol in ("_Z7doubledPfS_", "one")
        for how in (("cubin", "runs"), ("tile", "jit"))
    }
    assert occplan.json("inspect", path)["findings"] == []
