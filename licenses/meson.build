licences = files('../LICENSE', 'NOTICES.txt', 'LGPL-3.0.txt', 'GPL-3.0.txt')

# The command carries them, because it can be copied alone.
licence_texts = custom_target(
  input: custom_target(input: licences, output: 'all.txt', command: ['sed', '-s', '$G', '@INPUT@'], capture: true),
  output: 'licence_texts.c',
  command: [embed, 'licence_texts', '@OUTPUT@'],
)

# pyproject.toml puts them into a wheel.
if not wheel
  install_data(licences, install_dir: get_option('datadir') / 'licenses/occplan')
endif
