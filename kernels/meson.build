# CUDA is found by hand: Meson's cuda language adds -G in debug builds, which changes register
# counts, and its cuda dependency links the shared runtime.
cuda_root = get_option('toolkit')
nvcc = find_program(
  cuda_root != '' ? cuda_root / 'bin/nvcc' : ['nvcc', '/usr/local/cuda/bin/nvcc'],
  required: get_option('cuda'),
)
have_cuda = false
if nvcc.found()
  toolkit = run_command(python, files('../tools/build/find_toolkit.py'), nvcc.full_path(), check: false)
  have_cuda = toolkit.returncode() == 0
  if not have_cuda and get_option('cuda').enabled()
    error(toolkit.stderr())
  elif not have_cuda
    warning('building without CUDA:', toolkit.stderr())
  endif
endif
summary('Live GPU (CUDA)', have_cuda, bool_yn: true)
embed = [python, files('../tools/build/embed.py'), '@INPUT@']
embedded_patches = []
if not have_cuda
  subdir_done()
endif

toolkit = toolkit.stdout().strip().split('\n')
cuda_library_dir = toolkit[1]
cuda_headers = declare_dependency(compile_args: ['-isystem', toolkit[0]])
cudart_system_libraries = [dependency('threads'), cc.find_library('dl'), cc.find_library('rt')]
cudart = cc.find_library('cudart_static', dirs: cuda_library_dir)

# Machine code for each family that this nvcc knows, and PTX for chips that came later.
nvcc_targets = ['-gencode=arch=compute_75,code=compute_75']
patch_targets = []
foreach sm : ['75', '80', '90', '100', '120']
  if 'sm_' + sm in toolkit[2].split()
    nvcc_targets += '-gencode=arch=compute_@0@,code=sm_@0@'.format(sm == '90' ? '90a' : sm)
    patch_targets += '-gencode=arch=compute_@0@,code=sm_@0@'.format(sm)
  endif
endforeach
nvcc_flags = ['-std=c++17', '-O3', '-I' + meson.project_source_root() / 'include']

built = get_option('built_kernels')
copy = ['cp', '@INPUT@', '@OUTPUT@']

embedded_kernels = [
  custom_target(
    input: 'probe.ptx.in',
    output: 'probe_ptx.c',
    command: [embed, 'occplan_probe_ptx', '@OUTPUT@'],
  ),
]
fatbins = []
foreach name : ['workloads', 'pipes']
  fatbin = custom_target(
    input: built != '' ? built / name + '.fatbin' : name + '.cu',
    output: name + '.fatbin',
    depfile: name + '.d',
    command: built != '' ? copy : [
      nvcc, nvcc_flags, nvcc_targets, '-fatbin', '-Xfatbin=-compress-all',
      '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
    ],
  )
  fatbins += fatbin
  embedded_kernels += custom_target(
    input: fatbin,
    output: name + '_fatbin.c',
    command: [embed, 'occplan_@0@_fatbin'.format(name), '@OUTPUT@'],
  )
endforeach

patches = custom_target(
  input: built != '' ? built / 'block_patches.fatbin' : 'block_patches.cu',
  output: 'block_patches.fatbin',
  command: built != '' ? copy : [
    nvcc, nvcc_flags, patch_targets, '-fatbin', '--compile-as-tools-patch', '-o', '@OUTPUT@', '@INPUT@',
  ],
  depend_files: '../include/occplan/trace.h',
)
embedded_patches += custom_target(
  input: patches,
  output: 'block_patches_fatbin.c',
  command: [embed, 'occplan_block_patches', '@OUTPUT@'],
)
