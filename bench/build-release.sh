#!/bin/sh
# Builds the fairlag of an earlier commit, unless that has been done, and prints where it is.
#
#   build-release.sh COMMIT
set -eu
cd "$(dirname "$0")/.."
source=${CARGO_TARGET_DIR:-target}/release-$1
program=$source/target/release/fairlag

if [ ! -x "$program" ]; then
    mkdir -p "$source"
    git archive "$1" | tar -x -C "$source"
    # Under sudo, cargo runs as the owner of the checkout.
    chown -R --reference . "$source"
    scripts/cargo build --locked --release --manifest-path "$source/Cargo.toml" --target-dir "$source/target" >&2
fi
realpath "$program"
