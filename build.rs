//! Gives the Windows program its icon, its manifest and its stack. Other systems need nothing.

use std::env;

/// As on Linux and macOS, for which the limits on nesting were set. Windows gives 1 MB.
const STACK_BYTES: usize = 8 << 20;

fn main() {
    println!("cargo::rerun-if-changed=assets/windows");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("windows") {
        return;
    }
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV").as_deref() == Ok("msvc");
    println!("cargo::rustc-link-arg-bins={}{STACK_BYTES}", if is_msvc { "/STACK:" } else { "-Wl,--stack," });
    let mut resources = winresource::WindowsResource::new();
    resources.set_icon("assets/windows/eventcloud.ico").set_manifest_file("assets/windows/eventcloud.manifest");
    if let Err(error) = resources.set("ProductName", "EventCloud").set("FileDescription", "EventCloud").compile() {
        println!("cargo::warning=the program gets no icon, since the resource compiler failed: {error}");
    }
}
