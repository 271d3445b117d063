import pytest

from support import DATA, codes, rows

FIRST = "threads=256,regs=32,smem=16384"


def corun(occplan, first, second, gpu="h100"):
    return occplan.json(f"corun --gpu {gpu} --first {first} --second {second}", status=(0, 1))


def test_pairs_measured_on_an_h200(occplan):
    for row in rows(DATA / "measured/h200_pairs.csv"):
        first = f"threads=256,regs=32,smem={row['first_smem']},carveout={row['first_carveout']}"
        result = corun(occplan, first, f"threads=256,regs=32,smem={row['second_smem']}", "h200")
        assert result["corun"] == (row["second_started_beside_first"] == "1"), row


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        (FIRST, "threads=256,regs=32,smem=32768", "carveout"),
        ("threads=256,regs=32,smem=100K", "threads=256,regs=32,carveout=0", "carveout"),
        ("threads=1024,regs=64", "threads=32,regs=24", "registers"),
        ("threads=256,smem=200K", "threads=256,smem=100K", "shared_memory"),
        ("threads=1024,regs=24,grid=264", "threads=32,regs=24", "warps"),
        ("threads=32,barriers=16,grid=528", "threads=32,barriers=16", "barriers"),
        ("threads=32,grid=100000", "threads=256", "block_slots"),
        (FIRST, "threads=2048", "block_size"),
    ],
)
def test_the_blocker_and_its_fix(occplan, first, second, code):
    result = corun(occplan, first, second)
    assert not result["corun"] and codes(result)[0] == code and result["findings"][0]["fix"]


def test_a_full_first_grid_is_not_told_to_shrink_its_blocks(occplan):
    fix = corun(occplan, "threads=256,grid=100000", "threads=256")["findings"][0]["fix"]
    assert fix == "Launch fewer blocks of the first kernel."


def test_the_hint_brings_them_together(occplan):
    result = corun(occplan, FIRST + ",carveout=100", "threads=256,regs=32,smem=32768")
    assert (result["second_blocks_per_sm"], codes(result)) == (6, ["corun"])


def test_other_chips_are_called_unmeasured(occplan):
    assert "unmeasured" in codes(corun(occplan, FIRST, FIRST, "a100"))


def test_bad_input(occplan):
    assert "regs" in occplan.error(f"corun --gpu h100 --first {FIRST} --second threads=32,reg=4")
    assert "--second" in occplan.error(f"corun --gpu h100 --first {FIRST}")


def test_peak_rates_without_a_gpu(occplan):
    rates = occplan.json("pipes --gpu a100")["rates"]
    # NVIDIA's data sheet: 19.5 and 312 TFLOPS.
    assert rates["fp32"]["peak_tops"] == pytest.approx(19.5, rel=0.01)
    assert rates["tensor_fp16_acc32"]["peak_tops"] == pytest.approx(312, rel=0.01)
    assert rates["tensor_fp8"]["peak_fma_per_clock"] == 0
