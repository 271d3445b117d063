"""Turns a file into a C array, terminated so that a text can be used as a string. NAME_size is
its length without that.

python embed.py INPUT NAME OUTPUT.c
"""

import sys
from pathlib import Path


def main() -> None:
    source, name, output = sys.argv[1:]
    data = Path(source).read_bytes() + b"\0"
    rows = (",".join(map(str, data[at : at + 32])) for at in range(0, len(data), 32))
    Path(output).write_text(
        f"_Alignas(16) const unsigned char {name}[] = {{\n" + ",\n".join(rows) + "};\n"
        f"const unsigned long {name}_size = {len(data) - 1};\n"
    )


if __name__ == "__main__":
    main()
