"""The results that only the command has. Python's are tested through its types."""

import pytest
from declared import assert_declared
from doc_examples import lay_out_files


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("--threads 256 --smem 70K --target-blocks 2", "Plans"),
        ("gpus", "GpuList"),
        ("pipes --gpu a100", "Pipes"),
        ("pipes --arch 7.0", "Pipes"),
    ],
)
def test_the_json_is_as_declared(occplan, line, kind):
    assert_declared(occplan.json(line), kind)


def test_a_batch_has_good_rows_and_bad(occplan):
    occplan.write("rows.csv", "threads,note\n256,é\nmany,x\n")
    good, bad = occplan.json("batch rows.csv --gpu t4", status=2)["plans"]
    assert_declared([good, bad], "list[BatchRow]")
    assert (good["input"]["note"], bad.keys()) == ("é", {"input", "error"})


def test_an_undeclared_key_or_a_wrong_type_is_caught(occplan):
    listed = occplan.json("gpus --gpu t4")
    for wrong in ({"more": 1}, {"schema": "1"}, {"schema": None}):
        with pytest.raises(AssertionError):
            assert_declared(listed | wrong, "GpuList")


def test_cells_that_share_a_text_have_their_own_figures(occplan):
    lay_out_files(occplan.folder)
    cells = occplan.json("check build.log --gpu t4,h100 --threads 128")["cells"]
    assert len({cell["plan"]["blocks_per_sm"] for cell in cells}) > 3
    for cell in cells:
        flags = "--from build.log --threads 128 --gpu", cell["gpu_id"], "--kernel", cell["symbol"]
        alone = occplan.json(*flags)
        assert cell["plan"].items() <= alone.items() and cell["stack"] == alone["stack"]
