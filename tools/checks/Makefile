# What each step of tools/check waits for. The steps that take longest start first.
step = tools/checks/step $@
unexport MAKEFLAGS MAKELEVEL MFLAGS

downloads = debian venv python conda
checks = tests wheel tidy fuzz tritons aarch64 threads install lint
.PHONY: all release sanitized $(downloads) $(checks)

all: release $(downloads) sanitized $(checks)

$(downloads):
	$(step) download $@
release sanitized:
	$(step) build $@
$(checks):
	$(step) $@

python: venv
sanitized: release debian venv
tests: sanitized python conda
fuzz: sanitized
wheel: conda debian
tidy threads: debian
tritons: release python
aarch64 install: release debian
lint: debian python conda
