"""Puts the styles, the scripts and the WebAssembly into the page. The command fills in @CARGO@.

python assemble.py OUTPUT.html INPUT...
"""

import base64
import gzip
import hashlib
import re
import sys
from pathlib import Path


def main() -> None:
    output, *inputs = map(Path, sys.argv[1:])

    def joined(suffix: str) -> bytes:
        return b"".join(path.read_bytes() for path in inputs if path.suffix == suffix)

    # The modules become one, so that the page loads nothing.
    script = re.sub(rb"^import [^;]*;\n", b"", joined(".js"), flags=re.M)
    page = joined(".html")
    for mark, content in {
        b"/* @STYLE@ */": joined(".css"),
        b"/* @SCRIPT@ */": script,
        b"@SCRIPT_HASH@": base64.b64encode(hashlib.sha256(script).digest()),
        b"@WASM@": base64.b64encode(gzip.compress(joined(".wasm"), mtime=0)),
    }.items():
        page = page.replace(mark, content)
    output.write_bytes(page)


if __name__ == "__main__":
    main()
