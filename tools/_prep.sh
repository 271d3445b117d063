cd /work/main
source tools/packages.sh
need_build_packages
need libcmocka-dev clang-format-14 clang-tidy-14 python3-venv python3-dev groff-base cmake chromium chromium-driver lld-14 qemu-user gcc-aarch64-linux-gnu ccache
need_conda cuda cuda-cuobjdump cuda-nvdisasm
[[ -d .venv ]] || python3 -m venv .venv
.venv/bin/pip install -q -r tests/requirements.txt
echo DONE
