# Everything builds in the release profile, so that dependencies are compiled once.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo test lint bench soak fuzz build setup

demo: setup-demo
	cargo run --release --locked -- run

test: setup-test
	cargo test --release --workspace --locked
	scripts/python/tools pytest -q

lint: setup-lint
	cargo fmt --all --check
	cargo clippy --release --workspace --all-targets --locked -- -D warnings
	cargo clippy --release --workspace --all-targets --locked --no-default-features --features firedrill-fuzz/libfuzzer -- -D warnings
	scripts/lint-javascript
	scripts/python/tools ruff format --check
	scripts/python/tools ruff check
	scripts/python/tools mypy
	scripts/python/tools mypy --cache-dir /dev/null shell/jail
	scripts/python/tools mypy --cache-dir /dev/null --python-executable "$$(scripts/python/mcp-venv)" scripts/python/mcp_client.py

bench: setup-test build
	python3 -m bench target/release/firedrill

soak: setup-demo build
	python3 -m bench.soak target/release/firedrill household
	python3 -m bench.soak target/release/firedrill browser

fuzz: setup-build
	scripts/fuzz

build: setup-build
	cargo build --release --workspace --locked

setup: setup-all

# Each job asks only for what it needs.
setup-%:
	@scripts/setup $*
