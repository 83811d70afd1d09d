# shellcheck shell=bash
# Sourced by the other scripts: what Kenyon needs, how it is installed, and how it is built.

root=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)

# Each entry is a Debian package, then a command that succeeds when the package is not needed.
# shellcheck disable=SC2034
{
    build_needs=(
        "gcc has_command ${CC:-cc}"
        "libc6-dev has_header stdio.h"
        "cmake has_command cmake"
        "ninja-build has_command ninja make"
        "zlib1g-dev has_header zlib.h"
        "libisal-dev has_header isa-l/igzip_lib.h"
        "liblz4-dev has_header lz4.h"
        "libpng-dev has_header png.h"
        "libjpeg-dev has_header jpeglib.h"
        "libzmq3-dev has_header zmq.h"
        "libjansson-dev has_header jansson.h"
        "libyaml-dev has_header yaml.h"
        "libmicrohttpd-dev has_header microhttpd.h"
        "pkg-config has_command pkg-config"
        "libavdevice-dev has_module libavdevice"
        "libswscale-dev has_module libswscale"
        "libtiff-dev has_module libtiff-4"
        "libwebp-dev has_module libwebpdemux"
        "libheif-dev has_module libheif"
        "libmosquitto-dev has_module libmosquitto"
    )
    download_needs=(
        "curl has_command curl"
        "ca-certificates has_command curl update-ca-certificates"
    )
    test_needs=(
        "${build_needs[@]}"
        "${download_needs[@]}"
        "libcmocka-dev has_header cmocka.h"
        "g++ has_command ${CXX:-c++}"
        "python3-venv has_python"
        "ffmpeg has_command ffmpeg"
        "lz4 has_command lz4"
        "xz-utils has_command xzcat"
        "poppler-utils has_command pdftoppm"
        "libheif-examples has_command heif-enc"
        "chromium has_browser"
    )
    fuzz_needs=(
        "${build_needs[@]}"
        "python3-venv has_python"
        "clang has_command clang"
        "libclang-rt-dev has_fuzzer"
    )
    lint_needs=(
        "${test_needs[@]}"
        "git has_command git"
        "ccache has_command ccache"
        "clang-format has_command clang-format"
        "clang-tidy has_command clang-tidy"
        "libomp-dev has_package libomp-dev"
        "shellcheck has_command shellcheck"
        "mosquitto has_package mosquitto"
        "mosquitto-clients has_command mosquitto_sub"
        "prometheus has_command promtool"
        "dataset-fashion-mnist has_package dataset-fashion-mnist"
    )
    package_needs=(
        "${test_needs[@]}"
        "git has_command git"
        "ccache has_command ccache"
        "dpkg-dev has_command dpkg-shlibdeps"
        "file has_command file"
        "groff-base has_command groff"
        "zsh has_command zsh"
        "fish has_command fish"
        "systemd has_command systemd-analyze"
    )
    aarch64_needs=(
        "cmake has_command cmake"
        "ninja-build has_command ninja make"
        "gcc-aarch64-linux-gnu has_command aarch64-linux-gnu-gcc"
        "libc6-dev-arm64-cross has_package libc6-dev-arm64-cross"
        "qemu-user has_command qemu-aarch64 qemu-aarch64-static"
    )
}

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

fail() {
    say "$@"
    exit 1
}

misuse() {
    say "$* (see --help)"
    exit 2
}

# Any one of the commands will do.
has_command() {
    local name
    for name; do
        command -v "$name" && return
    done
    return 1
}

has_header() {
    # CC may hold a wrapper or flags, as in "ccache gcc".
    # shellcheck disable=SC2086
    ${CC:-cc} ${CFLAGS:-} -E -x c - <<<"#include <$1>"
}

has_fuzzer() {
    compgen -G "$(clang --print-resource-dir)/lib/*/libclang_rt.fuzzer*"
}

has_module() {
    pkg-config --exists "$1"
}

has_package() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1") == installed ]]
}

# Only Debian has Chromium as a plain package. Elsewhere the page's tests skip without one.
has_browser() {
    has_command chromium google-chrome || ! grep -qx ID=debian /etc/os-release
}

has_python() {
    [[ -n ${KENYON_PYTHON:-} ]] || python3 -c 'import ensurepip, venv'
}

install_packages() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=120)
    has_command apt-get >/dev/null ||
        fail "this system has no apt-get; install its equivalents of these Debian packages: $*"
    if [[ $(id -u) != 0 ]]; then
        has_command sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install $*"
        apt=(sudo "${apt[@]}")
    fi
    say "installing $*"
    # One broken third-party source fails the update, though the packages can still be had.
    "${apt[@]}" update || say "apt-get update failed; trying the package lists as they are"
    "${apt[@]}" install --no-install-recommends --no-upgrade --no-remove "$@" ||
        fail "apt-get could not install $*"
}

# need ENTRY...: installs the packages whose commands fail.
need() {
    local entry words missing=()
    for entry; do
        read -ra words <<<"$entry"
        "${words[@]:1}" &>/dev/null || missing+=("${words[0]}")
    done
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

# need_python REQUIREMENTS [FOLDER]: sets $python to an interpreter that has them.
need_python() {
    local environment=${2:-$root/build/venv}
    python=${KENYON_PYTHON:-$environment/bin/python}
    [[ -z ${KENYON_PYTHON:-} ]] || return 0
    "$python" -c 'import pip' &>/dev/null || python3 -m venv --clear "$environment"
    # With exact versions, pip stays off the network once they are installed.
    "$python" -m pip install --quiet --disable-pip-version-check --requirement "$1" ||
        fail "pip could not install $1; KENYON_PYTHON can name a Python that has these packages"
}

# configure FOLDER [CMAKE-OPTION...]
configure() {
    local folder=$1 generator=()
    shift
    if [[ ! -e $folder/CMakeCache.txt && -z ${CMAKE_GENERATOR:-} ]] &&
        has_command ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S "$root" -B "$folder" "${generator[@]}" "$@"
}

# build FOLDER [TARGET]
build() {
    cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${2:-all}"
}
