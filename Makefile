# Everything builds in the release profile, so that dependencies are compiled once.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo test lint bench soak fuzz build setup

demo: setup
	cargo run --release --locked -- run

test: setup
	cargo test --release --workspace --locked
	scripts/python/tools pytest -q

lint: setup
	cargo fmt --all --check
	cargo clippy --release --workspace --all-targets --locked -- -D warnings
	cargo clippy --release --workspace --all-targets --locked --no-default-features --features firedrill-fuzz/libfuzzer -- -D warnings
	scripts/python/tools ruff format --check
	scripts/python/tools ruff check
	scripts/python/tools mypy
	scripts/python/tools mypy --cache-dir /dev/null --python-executable "$$(scripts/python/mcp-venv)" scripts/python/mcp_client.py

bench: build
	python3 -m bench target/release/firedrill

soak: build
	python3 -m bench.soak target/release/firedrill household
	python3 -m bench.soak target/release/firedrill browser

fuzz: setup
	scripts/fuzz

build: setup
	cargo build --release --workspace --locked

setup:
	@scripts/setup
