# Sourced by the scripts in tools, which then run from the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

build_packages=(build-essential meson ninja-build pkg-config python3 libglib2.0-dev libjansson-dev libelf-dev libdw-dev
    libzstd-dev liblz4-dev libiberty-dev libcsv-dev libyajl-dev libsqlite3-dev zlib1g-dev libarchive-dev libbz2-dev
    liblzma-dev nettle-dev)
calculator_packages=(clang lld wasi-libc) # the rest builds without them
cross_packages=(qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
source_folders=(include src kernels tools python tests examples web)
logs=build-logs

# Installs those of the Debian packages that are missing.
need() {
    if ! command -v apt-get >/dev/null; then
        echo "Not Debian or Ubuntu. Assuming that this machine has its equivalents of: $*"
        return
    fi
    local missing=() as_root=()
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0
    [[ $EUID -eq 0 ]] || as_root=(sudo)
    echo "Installing with apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

is_debian() {
    grep -q '^ID=debian' /etc/os-release
}

can_cross_build() {
    is_debian && [[ $(uname -m) == x86_64 ]]
}

# Installs conda-forge packages into .tools/NAME. False where there is no micromamba.
need_conda() {
    local prefix=$PWD/.tools/$1
    shift
    [[ -d $prefix ]] && return
    command -v micromamba >/dev/null || return 1
    echo "Installing from conda-forge into $prefix: $*"
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" >/dev/null || {
        rm -rf "$prefix"
        exit 1
    }
}

# need_python_package FOLDER NAME VERSION installs it alone, and sets $package to where it is.
need_python_package() {
    package=$PWD/.tools/$1-$3
    [[ -d $package ]] || quietly .venv/bin/pip install --no-deps --no-compile --target "$package" "$2==$3"
}

# Puts what tools/check has installed on the PATH.
use_tools() {
    export PATH=$PWD/.venv/bin:$PATH:$PWD/.tools/cuda/bin
}

quietly() {
    local log
    log=$("$@" 2>&1) || {
        echo "$log" >&2
        exit 1
    }
}

# configure FOLDER [MESON OPTIONS]
configure() {
    local folder=$1
    shift
    [[ -f $folder/build.ninja ]] && set -- --reconfigure "$@"
    quietly meson setup "$folder" "$@"
}

# compile FOLDER [TARGETS]
compile() {
    quietly ninja -j "$(nproc)" -C "$@"
}

build() {
    configure "$@"
    compile "$1"
}
