"""Holds JSON to what src/show/values declares, and so to what docs/keys.md says."""

import declarations

RECORDS = {record.name: record for record in declarations.read()}
PLAIN = {"int": int, "float": float, "str": str, "bool": bool, "Record": dict}


def assert_declared(value, kind, path=""):
    if kind.startswith("list["):
        assert isinstance(value, list), path
        for item in value:
            assert_declared(item, kind[5:-1], f"{path}[]")
    elif kind in RECORDS:
        declared = {each.key: each for each in declarations.all_values(RECORDS[kind])}
        assert value.keys() <= declared.keys(), path
        for key, each in declared.items():
            if not (each.optional and value.get(key) is None):
                assert_declared(value[key], each.type, f"{path}.{key}")
                assert each.unit != "0 to 1" or 0 <= value[key] <= 1, f"{path}.{key}"
    else:
        assert type(value) in [PLAIN[name] for name in kind.split(" | ")], path
