#!/usr/bin/env bash
# Builds for Windows and runs the tests under Wine. Arguments go to the test harness.
# Needs Debian's wine, wine64 and gcc-mingw-w64-x86-64, and `rustup target add x86_64-pc-windows-gnu`.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine WINEDEBUG=-all
export WINEPREFIX=${WINEPREFIX:-$(realpath -m "${CARGO_TARGET_DIR:-target}")/wine}
unset DISPLAY WAYLAND_DISPLAY

# Rust asks a library for random numbers that Wine 8.0 lacks. An older function of Windows does the same.
wineboot --init
library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
[ -e "$library" ] || x86_64-w64-mingw32-gcc -shared -o "$library" -x c - -ladvapi32 <<'END'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
END

cargo test --target x86_64-pc-windows-gnu --no-fail-fast --lib --test it -- --skip window:: "$@"
