# shellcheck shell=bash
# Sourced by the scripts beside it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$(realpath -m "${SONDE_TEST_BUILD:-$root/build}")

# .deps/host stands in for the system's packages, so it comes first; .deps/env must shadow nothing.
PATH=$root/.deps/host/bin:$PATH:$root/.deps/env/bin

# configure [CMAKE OPTION...]
configure() {
    local generator=()
    if [[ ! -e $build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S "$root" -B "$build" "${generator[@]}" "$@"
}
