"""Turns the JSON tables into C, so that the library needs no files and no parsing at run time.

python compile_tables.py architectures.json gpus.json matmul_model.json tables.c
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

RATES = (
    "fp32",
    "fp16",
    "tensor_fp16_acc16",
    "tensor_fp16_acc32",
    "tensor_tf32",
    "tensor_int8",
    "tensor_fp8",
)
RATE_SLOTS = 16
# The loader relocates every pointer of a table before main, so only the first GPUs, which are the
# common ones, stand in one. The rest are filled in when they are first looked at.
EARLY_GPUS = 72
ENUM_PREFIXES = {"carveout_rule": "OCCPLAN_CARVEOUT_", "tpc_sharing": "OCCPLAN_TPC_"}


def array(c_type: str, items: list[Any]) -> str:
    return f"(const {c_type}[]){{{', '.join(map(str, items))}}}"


def rates(given: Entry, missing: str) -> str:
    values = [str(given.get(name, missing)) for name in RATES]
    return "{" + ", ".join(values + [missing] * (RATE_SLOTS - len(values))) + "}"


def plain_fields(entry: Entry) -> dict[str, str]:
    fields = {}
    for key, value in entry.items():
        if key in ENUM_PREFIXES:
            fields[key] = ENUM_PREFIXES[key] + value.upper()
        elif isinstance(value, int):
            fields[key] = str(int(value))
        elif isinstance(value, str) and key != "compute_capability":
            fields[key] = json.dumps(value)
    return fields


def initializer(fields: dict[str, str]) -> str:
    return "{" + ", ".join(f".{key} = {value}" for key, value in fields.items()) + "}"


def architecture(entry: Entry) -> str:
    major, minor = entry["compute_capability"].split(".")
    return initializer(
        {
            **plain_fields(entry),
            "name": json.dumps(entry["compute_capability"]),
            "major": major,
            "minor": minor,
            "carveout_count": str(len(entry["carveouts_kib"])),
            "carveouts": array("uint32_t", [kib * 1024 for kib in entry["carveouts_kib"]]),
            "rates": rates(entry["rates"], "OCCPLAN_RATE_UNKNOWN"),
            "features": " | ".join(
                ["0", *(f"OCCPLAN_FEATURE_{name.upper()}" for name in entry["features"])]
            ),
        }
    )


def gpu(entry: Entry, arch_names: list[str], arrays: dict[str, str]) -> str:
    """Its lists go into `arrays`, which has the name of each by its value."""

    def shared(c_type: str, items: list[Any]) -> str:
        declaration = f"static const {c_type} @[] = {{{', '.join(map(str, items))}}};\n"
        return arrays.setdefault(declaration, f"list_{len(arrays)}")

    fields = plain_fields(entry)
    fields["arch"] = f"&occplan_builtin_archs[{arch_names.index(entry['compute_capability'])}]"
    fields["aliases"] = shared("char *const", [*map(json.dumps, entry.get("aliases", [])), "NULL"])
    fields["rates"] = rates(entry.get("rates", {}), "OCCPLAN_RATE_INHERITED")
    if "cluster_groups" in entry:
        fields["cluster_groups"] = shared("uint32_t", entry["cluster_groups"])
        fields["cluster_group_count"] = str(len(entry["cluster_groups"]))
    if "sm_counts" in entry:
        fields["sm_counts"] = shared("uint32_t", [*entry["sm_counts"], 0])
    if "mig" in entry:
        profiles = [f"{{{json.dumps(name)}, {sms}}}" for name, sms in entry["mig"].items()]
        fields["mig_profiles"] = shared("occplan_mig_profile", profiles)
        fields["mig_profile_count"] = str(len(profiles))
    return initializer(fields)


def table(initializers: Iterable[str]) -> str:
    return "{\n" + "".join(f"    {row},\n" for row in initializers) + "}"


def gpu_tables(gpus: list[Entry], arch_names: list[str]) -> str:
    arrays: dict[str, str] = {}
    rows = [gpu(entry, arch_names, arrays) for entry in gpus]
    early, late = rows[:EARLY_GPUS], rows[EARLY_GPUS:]
    return (
        "".join(declaration.replace("@", name, 1) for declaration, name in arrays.items())
        + f"const occplan_gpu_info occplan_early_gpus[] = {table(early)};\n"
        f"const size_t occplan_early_gpu_count = {len(early)};\n"
        f"const size_t occplan_late_gpu_count = {len(late)};\n\n"
        "const occplan_gpu_info *occplan_fill_late_gpus(void)\n{\n"
        f"    static occplan_gpu_info gpus[{len(late)}];\n"
        + "".join(f"    gpus[{i}] = (occplan_gpu_info){row};\n" for i, row in enumerate(late))
        + "    return gpus;\n}\n"
    )


def main() -> None:
    arch_path, gpu_path, model_path, output = map(Path, sys.argv[1:])
    archs = json.loads(arch_path.read_text())["architectures"]
    gpus = json.loads(gpu_path.read_text())["gpus"]
    model = json.loads(model_path.read_text())
    constants, fitted_on = model["constants"], model["fitted_on"]
    values = ", ".join(f".{name} = {entry['value']}" for name, entry in constants.items())
    names = [entry["compute_capability"] for entry in archs]
    output.write_text(
        '#include "catalog/catalog.h"\n#include "matmul/timing.h"\n\n'
        f"const matmul_constants occplan_matmul_constants = {{{values}}};\n\n"
        f"const char occplan_matmul_fitted_gpu[] = {json.dumps(fitted_on['gpu'])};\n"
        f'const char occplan_matmul_other_gpu_caveat[] = OTHER_GPU_CAVEAT("{fitted_on["name"]}");\n'
        f"const occplan_arch occplan_builtin_archs[] = {table(map(architecture, archs))};\n"
        f"const size_t occplan_builtin_arch_count = {len(archs)};\n\n{gpu_tables(gpus, names)}"
    )


if __name__ == "__main__":
    main()
