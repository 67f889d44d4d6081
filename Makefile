PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: repro ci configure

# make repro [PRESET=mnli-cpu] [DATA=folder]
repro: configure .venv/installed
	.venv/bin/dvc repro

# make ci [BASE=revision] [REMOTE=url]: reproduce, compare with BASE, and check the floors.
ci: BASE = HEAD
ci: REMOTE =
ci: configure .venv/installed
	@git rev-parse --quiet --verify "$(BASE)^{commit}" >/dev/null || \
		{ echo "Error: BASE=$(BASE) is not a revision here. Fetch it first." >&2; exit 2; }
	$(if $(REMOTE),$(repro_with_remote),$(checkout) && .venv/bin/dvc repro)
	.venv/bin/python stages/summary.py "$(BASE)"

# A fresh clone starts from the outputs that dvc.lock names, so that a stage that reruns can reuse their work.
checkout = test -d data/raw || .venv/bin/dvc checkout --allow-missing --quiet

# Only `repro --pull` brings outputs that dvc.lock does not name. It takes the default remote, so that is changed
# for as long as it runs.
define repro_with_remote
@.venv/bin/dvc remote add --local --force ci "$(REMOTE)"
.venv/bin/dvc fetch --remote ci || echo "What the remote lacks will be computed."
$(checkout)
@before=$$(.venv/bin/dvc config --local core.remote 2>/dev/null); \
	trap '.venv/bin/dvc config --local core.remote $${before:---unset}' EXIT; trap exit INT TERM; \
	.venv/bin/dvc config --local core.remote ci && .venv/bin/dvc repro --pull
.venv/bin/dvc push --remote ci --run-cache
endef

# Only the command line counts: many hosts have a DATA in their environment.
configure:
ifeq ($(origin PRESET),command line)
	@test -f "presets/$(PRESET).yaml" || \
		{ echo "Error: there is no presets/$(PRESET).yaml. The presets are" $(basename $(notdir $(wildcard presets/*))) >&2; exit 2; }
	@for preset in presets/*.yaml; do cmp -s "$$preset" params.yaml && exit 0; done; test ! -e params.yaml || \
		{ echo "Error: params.yaml has edits that PRESET would lose. Keep them first: cp params.yaml presets/mine.yaml" >&2; exit 2; }
endif
ifeq ($(origin DATA),command line)
	@test -d "$(DATA)" || { echo "Error: DATA=$(DATA) is not a folder." >&2; exit 2; }
	@test "$(DATA)" -ef data/offline || { rm -f data/offline && ln -s "$$(cd "$(DATA)" && pwd -P)" data/offline; }
endif
ifeq ($(origin PRESET),command line)
	cp "presets/$(PRESET).yaml" params.yaml
endif

.venv/installed: requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r requirements.txt
	touch $@

# Tests, lint and benchmarks, which only Pessimix's own repository has.
-include develop.mk
