# Sourced after packages.sh: cross-builds the core library on Debian, and runs programs under qemu.
need "${cross_packages[@]}"
root=$PWD/.tools/aarch64
if [[ ! -f $root/usr/include/csv.h ]]; then
    echo "Unpacking Debian's arm64 libraries into $root"
    mkdir -p "$root/lists/partial"
    arm=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$root/lists"
        -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)")
    apt-get "${arm[@]}" update
    (cd "$root" && apt-get "${arm[@]}" download libglib2.0-dev libpcre2-dev libjansson-dev libcsv-dev libcmocka-dev libcmocka0)
    for package in "$root"/*.deb; do
        dpkg -x "$package" "$root"
    done
fi
libraries=$root/usr/lib/aarch64-linux-gnu
arm_cc=(aarch64-linux-gnu-gcc -O3 -D_GNU_SOURCE -Iinclude -Isrc -I"$root/usr/include"
    -I"$root/usr/include/glib-2.0" -I"$libraries/glib-2.0/include")
arm_run=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$libraries")

# arm_library BUILD_FOLDER, which has the generated tables. Only the model is worth optimising.
arm_library() {
    "${arm_cc[@]}" -r -o "$root/model.o" src/model/*.c
    "${arm_cc[@]}" -O0 '-DOCCPLAN_VERSION="0"' -r -o "$root/occplan.o" "$root/model.o" \
        src/{support,catalog,launch,advice,matmul,matmul/styles,trace,explain}/*.c "$1/src/tables.c"
}

# arm_program SOURCE [FLAGS] builds $root/program.
arm_program() {
    "${arm_cc[@]}" "$@" "$root/occplan.o" -o "$root/program" -L"$libraries" \
        -l:libglib-2.0.a -l:libpcre2-8.a -l:libjansson.a -l:libcsv.a -lcmocka -lm
}
