# shellcheck shell=bash
# Sourced by the scripts beside it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$(realpath -m "${SONDE_TEST_BUILD:-$root/build}")

# What came from conda-forge fills gaps, and shadows nothing of the system's.
PATH=$PATH:$root/.deps/host/bin:$root/.deps/env/bin

# configure [CMAKE OPTION...]
configure() {
    local generator=()
    if [[ ! -e $build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S "$root" -B "$build" "${generator[@]}" ${CI:+-DSONDE_WERROR=ON} "$@"
}

compile() {
    cmake --build "$build" --parallel "$(nproc)"
}

run_unit_tests() {
    (cd "$build" && ctest --parallel "$(nproc)" --output-on-failure --no-tests=error --timeout 120)
}

# Prints the Python that scripts/install gave pytest to: the one on PATH may be another.
python_with_pytest() {
    local python
    for python in "$root/.deps/host/bin/python3" /usr/bin/python3 python3; do
        "$python" -c 'import pytest, xdist' 2>/dev/null && break
    done
    echo "$python"
}

# run_pytest [ARGUMENT...]
run_pytest() {
    (cd "$root" && SONDE_TEST_BUILD=$build "$(python_with_pytest)" -m pytest -p scripts.ci_rules -q "$@")
}

# ci_rules.py says by the exit status whether the failures may be chance.
may_be_chance=75

run_with_second_try() {
    local status=0
    rm -f "$root/.pytest_cache/v/cache/lastfailed"
    run_pytest "$@" --offer-second-try || status=$?
    ((status == may_be_chance)) || return "$status"
    echo "Running those again, alone."
    run_pytest "$@" --last-failed --last-failed-no-failures none -n 0
}

# run_scenarios MARKER|"": those that need the machine to themselves, and then the rest, two at a time.
run_scenarios() {
    local only=${1:+ and $1} none_chosen=5
    run_with_second_try -m "alone$only" || (($? == none_chosen)) || return
    run_with_second_try -m "not alone$only" -n 2 --durations 10
}
