# Sourced by tools/wheel. Makes a compiler for an old glibc, and static libraries built with it.
# Those of Debian call a newer glibc, or cannot go into a shared object.

glibc=2.17
conda_packages=(
    "sysroot_linux-64=$glibc" gcc_impl_linux-64=14 python=3.10
    libffi # only to configure GLib
    pcre2-static=10.47 zstd-static=1.5.7 lz4-c-static=1.9.4 lz4-c=1.9.4 zlib=1.3 bzip2=1.0.8 liblzma-static=5.8 liblzma-devel=5.8
    # The oldest runtime that can launch the probes, which therefore runs on the most drivers.
    cuda-version=12.8 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-static cuda-cudart-dev
)
source_packages=(glib2.0 sqlite3 elfutils jansson yajl libcsv libiberty libarchive)
python_packages=(abi3audit==0.0.26 auditwheel==6.8.2 meson==1.13.1 meson-python==0.22.1 patchelf==0.19.3.0 pip==26.3.1)

home=$(realpath -m .tools/wheel)
conda=$home/conda
static=$home/static

# From here on, only the old glibc and our static libraries are in sight.
use_wheel_compiler() {
    # conda's own specs would write its folder into every binary, as an RPATH.
    export CC="$conda/bin/x86_64-conda-linux-gnu-gcc -specs=$home/plain.specs -B$static/lib"
    export CFLAGS="-fPIC -ffunction-sections -fdata-sections -fstack-protector-strong -ffile-prefix-map=$home/= -I$static/include"
    export LDFLAGS="-static-libgcc -Wl,--gc-sections,-z,relro"
    export PKG_CONFIG_LIBDIR=$static/lib/pkgconfig PATH=$home/venv/bin:$PATH
    unset CPPFLAGS CPATH C_INCLUDE_PATH LIBRARY_PATH LD_RUN_PATH PKG_CONFIG_PATH
}

# The source packages of this machine's own release, without a change to its settings of apt.
fetch_sources() {
    mkdir -p "$home"/{apt/lists/partial,sources,unpacked}
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
        [[ ! -f $list ]] || sed -E 's/^(Types: )?deb( |$)(deb-src$)?/\1deb-src\2/' "$list" >"$home/apt/${list##*/}"
    done
    local own=(-o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$home/apt" -o "Dir::State::Lists=$home/apt/lists"
        -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o "APT::Sandbox::User=$(id -un)")
    local release
    release=$(source /etc/os-release && echo "$VERSION_CODENAME")
    quietly apt-get "${own[@]}" update
    quietly env -C "$home/sources" apt-get "${own[@]}" source --download-only "${source_packages[@]/%//$release}"
    for name in "${source_packages[@]}"; do
        quietly dpkg-source --no-copy -x "$home/sources/$name"_*.dsc "$home/unpacked/$name"
    done
}

# Only the archives are copied, so that a shared library cannot be chosen in their place.
copy_from_conda() {
    mkdir -p "$static"/{include,lib/pkgconfig}
    cp "$conda"/include/{bzlib,ffi,ffitarget,lz4,lzma,pcre2,zconf,zlib,zstd,zstd_errors}.h "$static/include"
    cp -r "$conda/include/lzma" "$static/include"
    cp "$conda"/lib/lib{bz2,ffi,lz4,lzma,pcre2-8,z,zstd}.a "$static/lib"
    for name in libffi liblz4 libpcre2-8 libzstd zlib; do
        sed "s|^prefix=.*|prefix=$static|" "$conda/lib/pkgconfig/$name.pc" >"$static/lib/pkgconfig/$name.pc"
    done
}

# archive NAME SOURCE [FLAGS], for a library of one file.
archive() {
    $CC $CFLAGS -O2 -c "${@:2}"
    ar rcs "$static/lib/lib$1.a" "$(basename "$2" .c).o"
}

with_cmake() {
    cmake -S . -B built -G Ninja -DCMAKE_BUILD_TYPE=Release "-DCMAKE_INSTALL_PREFIX=$static" -DCMAKE_INSTALL_LIBDIR=lib "$@"
}

build_glib2.0() {
    # With the usual prefix, since GLib remembers it. GObject and GIO are not built.
    meson setup built --prefix=/usr --libdir=lib --default-library=static --buildtype=release -Doptimization=2 \
        --wrap-mode=nodownload -Dtests=false -Dnls=disabled -Dselinux=disabled -Dlibmount=disabled -Dlibelf=disabled
    ninja -C built glib/libglib-2.0.a
    mkdir -p "$static"/{include/glib-2.0/glib/deprecated,lib/glib-2.0/include}
    cp glib/glib{,-unix}.h "$static/include/glib-2.0"
    cp {.,built}/glib/*.h "$static/include/glib-2.0/glib"
    cp glib/deprecated/*.h "$static/include/glib-2.0/glib/deprecated"
    cp built/glib/glibconfig.h "$static/lib/glib-2.0/include"
    cp built/glib/libglib-2.0.a "$static/lib"
    sed "s|^prefix=.*|prefix=$static|" built/meson-private/glib-2.0.pc >"$static/lib/pkgconfig/glib-2.0.pc"
}

build_sqlite3() {
    ./configure "--prefix=$static" --disable-shared --disable-tcl --disable-readline --disable-load-extension --disable-math
    make sqlite3.c
    archive sqlite3 sqlite3.c -Os -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_OMIT_JSON
    cp sqlite3.h "$static/include"
    cp sqlite3.pc "$static/lib/pkgconfig"
}

build_elfutils() {
    ./configure "--prefix=$static" --disable-nls --disable-debuginfod --disable-libdebuginfod --disable-demangler \
        --without-bzlib --without-lzma --without-zstd "CFLAGS=$CFLAGS -O2 -Wno-error"
    for part in lib libcpu libebl backends libdwelf libdwfl; do make -C $part; done
    make -C libelf libelf.a install-includeHEADERS
    make -C libdw libdw.a install-includeHEADERS install-pkgincludeHEADERS
    cp libelf/libelf.a libdw/libdw.a "$static/lib"
    cp libelf/elf.h "$static/include" # that of the old glibc lacks EM_CUDA
    cp config/lib{elf,dw}.pc "$static/lib/pkgconfig"
}

build_jansson() {
    with_cmake -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
    ninja -C built install
}

build_yajl() {
    with_cmake
    ninja -C built yajl_s
    cp -r built/yajl-*/include/yajl "$static/include"
    cp built/yajl-*/lib/libyajl_s.a "$static/lib"
    cp "$(find built -name yajl.pc)" "$static/lib/pkgconfig"
}

# With the compressions that packages use, and no other library.
build_libarchive() {
    with_cmake "-DCMAKE_FIND_ROOT_PATH=$static" "-DCMAKE_PREFIX_PATH=$static" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY \
        -DENABLE_{ACL,CAT,CNG,CPIO,EXPAT,ICONV,LIBB2,LIBXML2,LZ4,OPENSSL,PCREPOSIX,TAR,TEST,WERROR,XATTR}=OFF
    # It would otherwise run the programs of those names.
    [[ $(grep -cE '^#define HAVE_(LIBBZ2|LIBLZMA|LIBZSTD|ZLIB_H) 1' built/config.h) -eq 4 ]]
    ninja -C built archive_static
    cp built/libarchive/libarchive.a "$static/lib"
    cp libarchive/archive{,_entry}.h "$static/include"
    sed 's/^Libs:.*/& -lbz2 -llzma -lzstd -lz/' built/build/pkgconfig/libarchive.pc >"$static/lib/pkgconfig/libarchive.pc"
}

build_libcsv() {
    archive csv libcsv.c
    cp csv.h "$static/include"
}

# Only the demangler, whose licence lets it be linked into any program.
build_libiberty() {
    archive iberty libiberty/cp-demangle.c -Iinclude -DHAVE_{STDLIB,STRING,ALLOCA,LIMITS}_H
    mkdir -p "$static/include/libiberty"
    cp include/{ansidecl,demangle,libiberty}.h "$static/include/libiberty"
}

# Builds, side by side, those that have no mark in the folder `built`.
build_libraries() {
    local -A builds=()
    local failed=0
    mkdir -p "$home/built"
    for name in "${source_packages[@]}"; do
        [[ ! -f $home/built/$name ]] || continue
        (
            cd "$home/unpacked/$name"
            "build_$name"
            touch "$home/built/$name"
        ) >"$home/$name.log" 2>&1 &
        builds[$name]=$!
    done
    [[ ${#builds[@]} -eq 0 ]] || echo "Building for glibc $glibc: ${!builds[*]}"
    for name in "${!builds[@]}"; do
        wait "${builds[$name]}" && continue
        tail -n 30 "$home/$name.log" >&2
        echo "$name did not build; the whole log is $home/$name.log" >&2
        failed=1
    done
    return $failed
}

# All is kept in .tools/wheel until this file changes or the checkout moves.
need_wheel_libraries() {
    local recipe
    recipe=$(echo "$home" | cat - tools/manylinux/libraries.sh | sha256sum)
    if [[ $(cat "$home/recipe" 2>/dev/null) != "$recipe" ]]; then
        rm -rf "$home"
        need_conda wheel/conda "${conda_packages[@]}"
        "$conda/bin/x86_64-conda-linux-gnu-gcc" -dumpspecs >"$home/plain.specs"
        copy_from_conda
        "$conda/bin/python" -m venv "$home/venv"
        quietly "$home/venv/bin/pip" install "${python_packages[@]}"
        echo "Fetching the sources of: ${source_packages[*]}"
        fetch_sources
        echo "$recipe" >"$home/recipe"
    fi
    use_wheel_compiler
    build_libraries
}
