# shellcheck shell=bash
# Building for Windows and macOS from Linux. Source it after common.sh.
# shellcheck disable=SC2154

windows=x86_64-pc-windows-gnu
macos=aarch64-apple-darwin

# Sets $library to the source of this toolchain's standard library.
find_library_source() {
    local version
    library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
    [[ ! -d $library ]] || return 0
    version=$(rustc --version | cut -d ' ' -f 2)
    library=$target/cross/source-$version/lib/rustlib/src/rust/library
    [[ ! -d $library ]] || return 0
    command -v micromamba >/dev/null || fail "a target is missing; run: rustup target add $windows $macos"
    say "Fetching Rust's library source from conda-forge"
    micromamba create -q -y --no-deps -p "$target/cross/source-$version" -c conda-forge "rust-src=$version" >&2
}

# build_sysroot FOLDER TARGET COMMAND
# Compiles the standard library for an empty crate, and lays the result out as rustup would.
build_sysroot() (
    find_library_source
    local work=$1.work
    local libraries=$work/sysroot/lib/rustlib/$2/lib object
    rm -rf "$work"
    mkdir -p "$libraries" "$work/src"
    cd "$work" || exit
    printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n[profile.dev]\ndebug = false\n' >Cargo.toml
    touch src/lib.rs
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library
    cargo "$3" -Zbuild-std=std,panic_unwind --target "$2" --profile "$profile" --target-dir built
    find "built/$2/$profile_folder/deps" \( -name '*.rlib' -o -name '*.rmeta' \) -exec cp -t "$libraries" {} +
    if [[ $2 == "$windows" ]]; then
        for object in rsbegin rsend; do
            rustc --target "$2" --emit=obj -o "$libraries/$object.o" "$library/rtstartup/$object.rs"
        done
    fi
    mv sysroot "$1"
    rm -rf "$work"
)

# cargo_for TARGET COMMAND ARGUMENT...
# Runs `cargo build` or `cargo check`. If rustup has not added the target, its standard library is
# compiled first, once. The dev profile is left unoptimised here, which builds much sooner.
cargo_for() {
    local options=(--config profile.dev.opt-level=0) sysroot
    if [[ ! -d $(rustc --print target-libdir --target "$1") ]]; then
        sysroot=$target/cross/$(rustc --version | cut -d ' ' -f 2)-$1-$2-$profile
        [[ -d $sysroot ]] || build_sysroot "$sysroot" "$1" "$2"
        options+=(--config "target.$1.rustflags=['--sysroot', '$sysroot']")
    fi
    cargo "$2" --locked --manifest-path "$root/Cargo.toml" --target "$1" --profile "$profile" \
        --target-dir "$target/cross" "${options[@]}" "${@:3}"
}

# Builds the program for Windows, and sets $windows_program to it.
build_windows_program() {
    require_rust
    install_packages windows
    cargo_for "$windows" build --bin sparkfield
    # shellcheck disable=SC2034
    windows_program=$target/cross/$windows/$profile_folder/sparkfield.exe
}
