#!/usr/bin/env bash
# install.sh NAME PROGRAM PACKAGE...: prints the path of the conda environment NAME in the user's cache,
# first creating it from the conda-forge PACKAGEs if it lacks PROGRAM.
set -euo pipefail
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wc-mr/$1

if [[ ! -x $prefix/bin/$2 ]]; then
    installer=$(command -v micromamba mamba conda | head -n 1) || true
    if [[ -z $installer ]]; then
        echo "$2 is missing, and installing it needs micromamba, mamba or conda" >&2
        exit 1
    fi
    echo "$2 is missing; installing it from conda-forge in $prefix" >&2
    "$installer" create -q -y -p "$prefix" --override-channels -c conda-forge "${@:3}" >&2
fi
echo "$prefix"
