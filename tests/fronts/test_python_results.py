"""Python's results: their declared fields, and how they compare, pickle, print and show."""

import copy
import inspect
import json
import os
import pickle
import pydoc
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from html.parser import HTMLParser
from types import UnionType
from typing import get_args, get_origin, get_type_hints

import occplan as package
import pytest
from doc_examples import lay_out_files
from occplan import Gpu, Plan, Record, plan, results
from occplan._record import Field, typed

from support import DATA, PACKAGE, ptxas_log

KINDS = [getattr(results, name) for name in results.__all__]
EVERY_KEYWORD = (
    "--threads 16x16 --regs 32 --smem 8 --static-smem 8 --smem-per-thread 4 --barriers 2 "
    "--carveout 50 --grid 4x2 --cluster 2 --cluster-policy balance --cooperative "
    "--tmem-columns 32 --launch-bounds 256 --no-opt-in"
)
ANSWERS = {
    "--gpu t4 --threads 256 --smem 60K --grid 100 --target-blocks 2": results.PlanRecord,
    f"--gpu b200 {EVERY_KEYWORD}": results.PlanRecord,
    "--arch 9.0 --from build.log --kernel calling --threads 2048": results.PlanRecord,
    "corun --gpu h100 --first threads=256 --second threads=256": results.Corun,
    "probe --trace probe.json": results.Probe,
    "explain --trace trace.json": results.Explanation,
    "explain --from profile.txt": results.Explanation,
    "explain --gpu t4 --threads 256 --observed-blocks 36": results.Explanation,
    "matmul --gpu h100 --tile 128x128x64 --shape 512x512x512": results.MatmulPlan,
    "matmul --gpu t4 --tile 256x256x128": results.MatmulPlan,
    "matmul --gpu a100 --shape 512x512x512": results.Ranking,
    "inspect build.log --min-blocks 1 --baseline old.log": results.Inspection,
    "inspect app --gpu h100 --threads 128": results.Inspection,
    "inspect profile.txt": results.Inspection,
    "inspect occupancy_only.txt": results.Inspection,
    "inspect run.json": results.Inspection,
    "inspect refused.json": results.Inspection,
    "inspect torch_trace.json.gz": results.Inspection,
    "inspect loop.json.gz": results.Inspection,
    "compare before.json.gz after.json.gz": results.Comparison,
    "check build.log --gpu v100,h100 --threads 256 --baseline old.log": results.Check,
    "tune hungry.ptx --gpu h100 --threads 256": results.Tuning,
}


@pytest.fixture
def files(occplan, monkeypatch):
    lay_out_files(occplan.folder)
    shutil.copy(DATA / "stored/v1/probe.json", occplan.folder)
    shutil.copy(
        DATA / "profiles/synthetic_occupancy_only.txt", occplan.folder / "occupancy_only.txt"
    )
    monkeypatch.chdir(occplan.folder)
    return occplan


def fields_of(kind):
    return {
        name: hint
        for name, hint in get_type_hints(kind).items()
        if isinstance(getattr(kind, name, None), Field)
    }


def conforms(value, hint):
    if isinstance(hint, UnionType):
        return any(conforms(value, each) for each in get_args(hint))
    if get_origin(hint) is list:
        return isinstance(value, list) and all(conforms(v, get_args(hint)[0]) for v in value)
    return type(value) is hint


def records_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for member in value if isinstance(value, list) else ():
        yield from records_in(member)


def test_the_fields_are_the_commands_keys(files):
    seen = defaultdict(set)
    for line, kind in ANSWERS.items():
        for record in records_in(typed(kind, files.json(line, status=(0, 1)))):
            if type(record) is Record:
                continue
            fields = fields_of(type(record))
            assert record.keys() <= fields.keys(), (line, type(record))
            for name, hint in fields.items():
                assert conforms(getattr(record, name), hint), (line, type(record), name)
            for base in type(record).__mro__:
                seen[base] |= record.keys()
    for base in {base for kind in KINDS for base in kind.__mro__}:
        own = {name for name, value in vars(base).items() if isinstance(value, Field)}
        assert own <= seen[base], base
    assert fields_of(results.LaunchFigures).keys() == package.Launch.__annotations__.keys()


def test_help_and_dir_have_every_field():
    made = plan("t4", threads=256)
    assert {*made.as_dict(), "target", "kernel"} <= set(dir(made))
    manual = pydoc.plain(pydoc.render_doc(Plan))
    for name in fields_of(results.PlanRecord):
        assert re.search(rf"\|  {name}\n \|      \S", manual), name
    assert all(inspect.getdoc(getattr(kind, name)) for kind in KINDS for name in fields_of(kind))


def test_an_optional_key_reads_as_none_and_a_misspelt_one_raises(files):
    made, kernel = plan("t4", threads=256), package.inspect("build.log").kernels[0]
    assert (made.target, made.launch.smem, kernel.plan, kernel.launches) == (None,) * 4
    assert "target" not in made and "plan" not in kernel
    for result in (made, made.as_dict(), kernel):
        with pytest.raises(AttributeError, match="blocks_per_smm"):
            _ = result.blocks_per_smm


def test_mypy_knows_the_fields(tmp_path):
    pytest.importorskip("mypy")
    right = [
        "import occplan",
        "plan = occplan.plan('t4', threads=256)",
        "count: int = plan.blocks_per_sm + plan.gains[0].blocks_per_sm + len(plan.limiters)",
        "fix: str | None = occplan.rank('h100').findings[0].fix",
        "regs: int | None = occplan.inspect('log').kernels[0].regs",
        "anything = plan['gpu'], occplan.check('log')['passed']",
    ]
    wrong = [
        "plan.blocks_per_smm",
        "plan.findings[0].mesage",
        "occplan.explain(trace='file').verdikt",
        "occplan.matmul('h100').config.block_z",
        "text: str = plan.occupancy",
        "plan.concurrent_blocks + 1",
        "occplan.plan('t4', thread=1)",
    ]
    (tmp_path / "user.py").write_text("\n".join(right + wrong))
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "user.py"],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": str(PACKAGE)},
        capture_output=True,
        text=True,
        check=False,
    )
    refused = {int(line) for line in re.findall(r"^user.py:(\d+): error", done.stdout, re.M)}
    assert refused == set(range(len(right) + 1, len(right + wrong) + 1)), done.stdout


MAKERS = {
    "plan": lambda: plan("h100", threads=(16, 16), smem="100K", grid=1000, target_blocks=3),
    "corun": lambda: package.corun("h100", first={"threads": 256}, second={"threads": 256}),
    "matmul": lambda: package.matmul("h100", tile=(128, 128, 64), shape=(512, 512, 512)),
    "rank": lambda: package.rank("h100", shape=(4096, 4096, 4096)),
    "inspect": lambda: package.inspect("run.json"),
    "check": lambda: package.check("build.log", threads=128, baseline="old.log"),
    "explain": lambda: package.explain(trace="trace.json"),
    "gpu": lambda: Gpu("a100", mig="1g.5gb"),
    "batch": lambda: package.batch("h100", threads=range(1, 3000)),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(re.sub("<(style|title)>.*?</\\1>", "", html, flags=re.S))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts += [data] if data.strip() else []


@pytest.mark.parametrize("name", MAKERS)
def test_it_compares_pickles_prints_briefly_and_shows(files, name):
    result = MAKERS[name]()
    assert result == MAKERS[name]() and (result != MAKERS[name]()) is False and result != 0
    assert len(repr(result)) < 500
    pickles = [pickle.loads(pickle.dumps(result, protocol)) for protocol in (0, 5)]
    for other in (*pickles, copy.deepcopy(result)):
        assert type(other) is type(result) and other == result and repr(other) == repr(result)
        assert "table" in Page(other._repr_html_()).tags
    if isinstance(result, Record):
        assert json.loads(json.dumps(result)) == result == {**result}
        assert list(map(type, records_in(pickles[1]))) == list(map(type, records_in(result)))
        assert all(
            len(repr(each)) < 700 and Page(each._repr_html_()).texts for each in records_in(result)
        )


def test_pickles_from_before_the_types_still_load():
    old_plan, ranking = pickle.loads((DATA / "stored/v1/results.pickle").read_bytes())
    assert (old_plan.concurrent_blocks, old_plan["gains"][0].changes.smem) == (72, 32768)
    assert len(ranking.configs) == 2 and ranking.configs[0].block_m >= 16


def test_a_plan_is_a_value():
    threads = [16, 16]
    made = plan("t4", threads=threads, smem=1024)
    threads[0] = 64
    assert made.threads == 256 and made["launch"] == {"threads": "16x16", "smem": 1024}
    same = plan(Gpu("t4"), threads="16x16", smem="1K")
    assert made == same == made.as_dict() == dict(made) and len({made, same}) == 1
    assert made != plan("t4", threads=(16, 16), smem=1025) != plan("l4", threads=256, smem=1025)


def test_a_plan_does_no_more_work_than_is_asked_for(monkeypatch):
    monkeypatch.delattr(package._core, "plan")
    made = plan("t4", threads=256)
    assert made and (made.blocks_per_sm, made.occupancy, made.limiters) == (4, 1, ["warps"])


def test_every_gpu_survives_a_pickle(tmp_path):
    custom = tmp_path / "custom.json"
    custom.write_text(
        '{"architectures": [{"compute_capability": "13.0", "like": "nearest", '
        '"max_threads_per_sm": 1024}], "gpus": [{"name": "Mine", "compute_capability": "13.0", '
        '"sms": 7}]}'
    )
    gpus = [Gpu(info.id) for info in package.gpus()]
    gpus += [Gpu(arch=arch) for arch in {gpu.info.arch for gpu in gpus}]
    gpus += [Gpu("h100", sms=10), Gpu("a100", mig="1g.5gb"), Gpu(arch=9.0, sms=5), Gpu(custom)]
    gpus += [Gpu(DATA / "stored/v1/gpu.json"), Gpu(arch=13.0, catalog=custom)]
    gpus += map(Gpu, [DATA / "logs/device_query.txt", *(DATA / "gpus").iterdir()])
    custom.unlink()
    for gpu, back in zip(gpus, pickle.loads(pickle.dumps(gpus)), strict=True):
        assert back == gpu and hash(back) == hash(gpu) and back.info == gpu.info, gpu
        for launch in ({"smem": 9000, "carveout": 20}, {"cluster": 4, "grid": 400}):
            assert plan(back, threads=64, **launch) == plan(gpu, threads=64, **launch), gpu
        problem = {"tile": (64, 64, 32), "shape": (999, 999, 999)}
        assert package.matmul(back, **problem) == package.matmul(gpu, **problem), gpu
    assert Gpu("h100") == Gpu("H100") != Gpu("h100", sms=131)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("plan", "--gpu h100 --threads 16x16 --smem 100K --grid 1000 --target-blocks 3"),
        ("corun", "corun --gpu h100 --first threads=256 --second threads=256"),
        ("matmul", "matmul --gpu h100 --tile 128x128x64 --shape 512x512x512"),
        ("check", "check build.log --threads 128 --baseline old.log"),
        ("explain", "explain --trace trace.json"),
    ],
)
def test_a_notebook_shows_the_commands_report(files, name, line):
    page, result = Page(files.text(line, "--format=html", status=(0, 1))), MAKERS[name]()
    for path in files.folder.iterdir():
        path.unlink()
    shown = Page(result._repr_html_())
    assert shown.texts == page.texts[:-3]  # the page ends with its command line
    assert shown.tags.count("svg") == page.tags.count("svg")
    assert not {"html", "body", "script"} & set(shown.tags)


def test_long_tables_are_cut_and_say_so():
    gpus = package.gpus()
    shown = Page(gpus._repr_html_())
    assert shown.tags.count("tr") == 31 and str(len(gpus)) in shown.texts[-1]
    assert Page(gpus[:3]._repr_html_()).tags.count("tr") == 4


def test_users_text_stays_text(files):
    name = "<img/src=x>&amp;%s"
    files.write("odd.log", ptxas_log((name, 32)))
    files.write(
        "odd.json", json.dumps({"gpus": [{"name": name, "compute_capability": "8.0", "sms": 9}]})
    )
    found, gpu = package.inspect("odd.log", "odd.json", threads=64), Gpu("odd.json")
    for result in (
        *(gpu, plan(gpu, threads=64), found, found.kernels, found.kernels[0]),
        pickle.loads(pickle.dumps(found)),
        package.check("odd.log", gpus=gpu, threads=2048),
        package.explain(gpu, from_="odd.log", threads=64, observed_blocks=3),
    ):
        shown = Page(result._repr_html_())
        assert "img" not in shown.tags and name in "".join(shown.texts), result


def test_a_report_outlives_what_it_was_made_from(files):
    """glibc overwrites freed memory here, which shows a report that points into it."""
    script = """if True:
        import gc, occplan
        def make():
            gpu = occplan.Gpu("h100")
            return [
                occplan.plan(gpu, threads=64),
                occplan.rank(gpu, shape=(512, 512, 512), configs=[{"tile": (64, 64, 32)}]),
                occplan.inspect("app", gpu, threads=64),
                occplan.inspect("run.json"),
                occplan.check("build.log", gpus=gpu, baseline="old.log", kernel="calling"),
                occplan.explain(gpu, threads=64, timings={132: 1, 133: 2}),
                occplan.explain(from_="profile.txt"),
            ]
        made = make()
        gc.collect()
        print([result._repr_html_() for result in made])
    """
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            env={
                "PYTHONPATH": PACKAGE,
                "PYTHONMALLOC": "malloc",
                "GLIBC_TUNABLES": f"glibc.malloc.tcache_count=0:glibc.malloc.perturb={byte}",
            },
        )
        for byte in (0, 165)
    }
    assert len(outputs) == 1
