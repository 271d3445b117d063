"""The licence notices, against what the linker really takes."""

import re
import shlex
from pathlib import Path

import pytest

from support import BUILD, ROOT, output_of

NOTICES = (ROOT / "licenses/NOTICES.txt").read_text()
NOTICED = set(" ".join(re.findall(r"^Linked as: (.*)", NOTICES, re.M)).split())
# The C library and the compiler's own, whose licences ask for no notice.
TOOLCHAIN = re.compile(
    r"ld-linux.*|lib(c|m|mvec|dl|rt|pthread|gcc|asan|ubsan|tsan|clang_rt)([_.-].*)?"
)
SHIPPED = ["tools/occplan", "src/recorder/*.so", "python/occplan/*.so", "src/liboccplan*.so"]


def linked_into(binary, scratch):
    """Links it again, and gives (library, archive member) of all that comes from outside."""
    target = str(binary.relative_to(BUILD))
    link = shlex.split(output_of("ninja", "-t", "commands", "-s", target, cwd=BUILD))
    link[link.index("-o") + 1] = scratch
    trace = output_of(*link, "-Wl,--trace,--trace", cwd=BUILD)
    members = re.findall(r"^\((.*)\.a\)(.*)", trace, re.M)
    shared = re.findall(r"^(.*)\.so[.\d]*()$", trace, re.M)
    return {
        (Path(path).name, member)
        for path, member in members + shared
        if not (BUILD / path).resolve().is_relative_to(BUILD)
    }


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("linked") / "binary"
    binaries = [path.resolve() for pattern in SHIPPED for path in BUILD.glob(pattern)]
    return {each for binary in binaries for each in linked_into(binary, scratch)}


def test_the_notices_name_each_linked_library_and_no_other(linked):
    # A notice may cover one member of an archive, when the others have another licence.
    names = {
        f"{library}({member})" if library not in NOTICED and member else library
        for library, member in linked
        if not TOOLCHAIN.fullmatch(library)
    }
    assert sorted(names - NOTICED) == [], "add a notice to licenses/NOTICES.txt"
    optional = {"libcudart_static", "libyajl", "libyajl_s", "libpcre2-8"}
    assert NOTICED - names <= optional | {"libbz2", "liblzma", "libnettle"}


def test_the_command_prints_every_licence(occplan):
    printed = occplan.text("--licenses")
    for path in [ROOT / "LICENSE", *(ROOT / "licenses").glob("*.txt")]:
        assert path.read_text() in printed, path


def test_the_package_declares_the_licences_of_the_notices():
    declared = re.search(
        r'^license = """(.*?)"""', (ROOT / "pyproject.toml").read_text(), re.M | re.S
    )
    noticed = " AND ".join(re.findall(r"^Licence: (.*)", NOTICES, re.M))
    assert set(declared[1].replace("\\\n", "").split(" AND ")) == set(noticed.split(" AND "))
