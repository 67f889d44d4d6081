.PHONY: test lint docs results tutorial benchmark gpu

# A GPU host may bring its own environment: make gpu RUN=python DATA=folder
RUN ?= .venv/bin/python
NEEDS := $(if $(filter .venv/%,$(RUN)),.venv/installed)
MNLI = $(DATA)/mnli/train.jsonl.gz

test: .venv/installed
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses=2 --dist=loadgroup --no-loadscope-reorder

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: .venv/installed
	.venv/bin/python scripts/generate_docs.py

# make results RUNS="folder ...": each is a clone in which a preset has finished.
results: .venv/installed
	.venv/bin/python scripts/write_results.py $(RUNS)

# In an empty folder, as a new user would. It downloads a small encoder.
tutorial: .venv/installed
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && cp docs/tutorial.ipynb "$$folder" && \
		.venv/bin/jupyter execute "$$folder/tutorial.ipynb"

benchmark: $(NEEDS)
	PYTHONPATH=src $(RUN) benchmarks/speed.py "$(MNLI)"

gpu: $(NEEDS)
	$(RUN) -c "import sys, torch; torch.cuda.is_available() or sys.exit('PyTorch sees no CUDA device.')"
	PYTHONPATH=src $(RUN) -m pytest tests/gpu
	PYTHONPATH=src $(RUN) benchmarks/speed.py "$(MNLI)" --encoder $(or $(ENCODER),google-bert/bert-base-uncased) --compile
