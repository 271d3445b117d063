# The page of `occplan calculator`: the command's own sources as WebAssembly, inside one HTML file.
wanted = get_option('calculator')
clang_names = ['clang']
foreach age : range(17)
  clang_names += 'clang-@0@'.format(30 - age)
endforeach
clang = find_program(clang_names, required: wanted, native: true)
link_flags = ['--target=wasm32-wasi', '-nostdlib', '-lc', '-Wl,--no-entry,--strip-all,--stack-first']
trial = ['-xc', '/dev/null', '-o', meson.current_build_dir() / 'trial.wasm']
have_calculator = wanted.require(
  clang.found() and run_command(clang, link_flags, trial, check: false).returncode() == 0,
  error_message: 'this clang cannot link for wasm32-wasi; it needs lld and wasi-libc',
).allowed()
summary('calculator', have_calculator, bool_yn: true)

if not have_calculator
  calculator_sources = files('absent.c', '../src/catalog/cargo.c')
  subdir_done()
endif

# Not Meson's compiler, so that the host's flags and sanitizers stay out.
root = meson.project_source_root()
wasm_flags = ['--target=wasm32-wasi', '-std=gnu11', '-D_GNU_SOURCE', '-Os']
wasm_flags += ['-Wall', get_option('werror') ? '-Werror' : '-Werror=implicit-function-declaration']
wasm_flags += '-DOCCPLAN_VERSION="@0@"'.format(meson.project_version())
foreach folder : ['web/runtime', 'web', 'include', 'src']
  wasm_flags += '-I' + root / folder
endforeach
to_wasm = generator(
  clang,
  arguments: wasm_flags + ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  output: '@BASENAME@.wasm.o',
  depfile: '@BASENAME@.d',
)
wasm_objects = to_wasm.process(
  files(
    '../src/advice/evidence.c',
    '../src/advice/finding.c',
    '../src/advice/findings.c',
    '../src/advice/gains.c',
    '../src/advice/plan.c',
    '../src/advice/questions.c',
    '../src/advice/refusals.c',
    '../src/advice/remarks.c',
    '../src/advice/tries.c',
    '../src/catalog/cargo.c',
    '../src/catalog/catalog.c',
    '../src/catalog/gpu.c',
    '../src/catalog/gpu_names.c',
    '../src/launch/flags.c',
    '../src/launch/launch.c',
    '../src/model/fit.c',
    '../src/model/gains.c',
    '../src/model/grid.c',
    '../src/model/lane_tables.c',
    '../src/model/residency.c',
    '../src/model/search.c',
    '../src/support/error.c',
    '../src/support/names.c',
    '../src/support/number.c',
    '../src/answers/gpus.c',
    '../src/answers/launch/curves.c',
    '../src/show/document/chart.c',
    '../src/show/document/document.c',
    '../src/show/reports/figure_curves.c',
    '../src/show/reports/phrases.c',
    '../src/show/reports/plan.c',
    '../src/show/reports/plan_resources.c',
    '../src/show/document/render_html.c',
    'answer.c',
    'question.c',
    'runtime/glib.c',
  ),
  preserve_path_from: root,
)
wasm = custom_target(
  input: [wasm_objects, tables],
  output: 'calculator.wasm',
  command: [clang, wasm_flags, '@INPUT@', link_flags, '-o', '@OUTPUT@'],
)

page = custom_target(
  # Each script comes after those that it imports.
  input: [
    wasm,
    'page/index.html',
    'page/calculator.css',
    'runtime/host.js',
    'page/address.js',
    'page/planner.js',
    'page/dom.js',
    'page/controls.js',
    'page/terms.js',
    'page/results.js',
    'page/log.js',
    'page/pasting.js',
    'page/sharing.js',
    'page/main.js',
  ],
  output: 'calculator.html',
  command: [python, files('assemble.py'), '@OUTPUT@', '@INPUT@'],
)
calculator_sources = [
  files('../src/catalog/cargo.c'),
  custom_target(
    input: page,
    output: 'calculator_page.c',
    command: [python, files('../tools/build/embed.py'), '@INPUT@', 'calculator_page', '@OUTPUT@'],
  ),
]
