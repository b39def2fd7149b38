# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

missing_packages=()

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# quietly COMMAND...: shows what the command has printed only if it fails.
quietly() {
    local log
    log=$("$@" 2>&1) || die "$1 failed:"$'\n'"$log"
}

# want PACKAGE COMMAND...: notes the package as missing, unless the command succeeds.
want() {
    "${@:2}" &>/dev/null || missing_packages+=("$1")
}

want_build_tools() {
    want g++ c++ --version
    want cmake cmake --version
    want ninja-build ninja --version
    local each
    for each in libxxhash-dev:xxhash.h zlib1g-dev:zlib.h libbz2-dev:bzlib.h libzstd-dev:zstd.h \
        liblz4-dev:lz4frame.h libsnappy-dev:snappy-c.h libpcre2-dev:pcre2.h \
        libssl-dev:openssl/evp.h libexpat1-dev:expat.h libjansson-dev:jansson.h \
        libisal-dev:isa-l.h liblzma-dev:lzma.h libbrotli-dev:brotli/decode.h \
        libarchive-dev:archive.h libicu-dev:unicode/uchar.h \
        libcurl4-openssl-dev:curl/curl.h; do
        want "${each%:*}" c++ -E -DPCRE2_CODE_UNIT_WIDTH=8 -include "${each#*:}" -x c /dev/null
    done
}

want_pytest() {
    want python3 python3 --version
    for package in python3-pytest python3-pytest-xdist python3-numpy python3-scipy; do
        want "$package" find_python
    done
    want pkg-config pkg-config --version
    want zstd zstd --version
    want lz4 lz4 --version
    want brotli brotli --version
    want age age --version
    want openssl openssl version
}

# Prints a Python that can run the tests. apt equips the system's, which may not be first on PATH.
find_python() {
    local python
    for python in python3 /usr/bin/python3; do
        "$python" -c 'import numpy, pytest, scipy, sys, xdist; print(sys.executable)' 2>/dev/null && return
    done
    return 1
}

install_missing() {
    ((${#missing_packages[@]})) || return 0
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    command -v apt-get >/dev/null ||
        die "install what Debian calls ${missing_packages[*]}, then run this again"
    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            die "as root, run: apt-get install ${missing_packages[*]}; then run this again"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing ${missing_packages[*]}"
    # One broken source among the user's should not stop an install from the others.
    "${apt[@]}" update || true
    quietly "${apt[@]}" install -y --no-install-recommends "${missing_packages[@]}"
    missing_packages=()
}

# pip_for_tests PACKAGE...: installs into build/arrow, where warpmill also looks for Arrow.
pip_for_tests() {
    local python version
    python=$(find_python || command -v python3)
    version=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --upgrade \
        --target build/arrow --python-version "$version" --no-deps "$@"
}

want_pip() {
    want python3-pip python3 -m pip --version
}

# The later ones need a newer NumPy than the system's, which runs the tests.
pyarrow=pyarrow==21.0.0

fetch_arrow() {
    [[ -d build/arrow/pyarrow ]] && return
    say "Fetching Apache Arrow, for Parquet"
    pip_for_tests "$pyarrow"
}

# build PRESET [CMAKE_OPTION...]
build() {
    say "Building ($1); the first time takes a few minutes"
    quietly cmake --preset "$@"
    quietly cmake --build --preset "$1"
}
