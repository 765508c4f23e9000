//! Compiles the C half of the `calls` target.

fn main() {
    println!("cargo::rerun-if-changed=src/calls.c");
    cc::Build::new().file("src/calls.c").include("../include").warnings_into_errors(true).compile("calls");
}
