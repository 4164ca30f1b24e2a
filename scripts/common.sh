# shellcheck shell=bash
# Shared by the scripts in this folder, which source it.
#
# SPARKFIELD_PROFILE  the Cargo profile of the program that they build (default: release)
# CARGO_TARGET_DIR    where they build it (default: target)

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
profile=${SPARKFIELD_PROFILE:-release}
target=${CARGO_TARGET_DIR:-$root/target}
[[ $target == /* ]] || target=$PWD/$target
export CARGO_TARGET_DIR=$target
profile_folder=${profile/#dev/debug}
program=$target/$profile_folder/sparkfield

say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*"; exit 1; }

require_rust() {
    # rustup changes PATH only for new shells.
    command -v cargo >/dev/null || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    command -v cargo >/dev/null || fail "Rust is not installed; get it from https://rustup.rs"
}

build_program() {
    require_rust
    cargo build --locked --manifest-path "$root/Cargo.toml" --profile "$profile" --bin sparkfield
}

# Sets $scratch to an empty folder that is deleted when the script ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}

# Cargo gives every copy of this workspace the same place in the target folder, and would take
# one's build for another's. A script that builds a copy calls this before and after.
forget_workspace_builds() {
    rm -rf "$target"/*/.fingerprint/{sparkfield,ocl-share,test-driver}-*
}

# Installs what is missing from these groups of packages.txt, saying so first.
# Fails if something is missing and could not be installed.
install_packages() {
    local group debian fedora arch homebrew
    local missing=() for_fedora=() for_arch=() for_homebrew=()
    while read -r group debian fedora arch homebrew; do
        [[ " $* " == *" $group "* ]] || continue
        dpkg-query -W -f '${db:Status-Status}\n' "$debian" 2>/dev/null | grep -qx installed && continue
        missing+=("$debian")
        [[ $fedora == - ]] || for_fedora+=("$fedora")
        [[ $arch == - ]] || for_arch+=("$arch")
        [[ $homebrew == - ]] || for_homebrew+=("$homebrew")
    done <"$root/scripts/packages.txt"
    ((${#missing[@]})) || return 0

    if [[ $OSTYPE != linux* ]]; then
        ((${#for_homebrew[@]} == 0)) || say "This also needs: ${for_homebrew[*]} (on macOS: brew install)"
    elif ! command -v apt-get >/dev/null; then
        say "This system has no apt, so nothing is installed. If something is missing, try:"
        say "  Fedora: sudo dnf install ${for_fedora[*]}"
        say "  Arch:   sudo pacman -S --needed ${for_arch[*]}"
    else
        say "Installing the missing system packages: ${missing[*]}"
        local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
        ((EUID == 0)) || apt=(sudo "${apt[@]}")
        # One broken source should not stop an install from the others.
        "${apt[@]}" update >&2 || true
        "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 && return
        say "They were not installed. As root: apt-get install ${missing[*]}"
        return 1
    fi
}
