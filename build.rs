//! Bundles the files in `scenarios/`, so that an installed binary has its examples.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=scenarios");
    let mut names = Vec::new();
    for entry in fs::read_dir("scenarios")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".yaml") || name.ends_with(".csv") {
            names.push(name);
        }
    }
    names.sort();
    let entry = |name: &String| {
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/scenarios/\", {name:?})");
        format!("({name:?}, include_str!({path})),")
    };
    let entries: String = names.iter().map(entry).collect();
    let folder = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(
        Path::new(&folder).join("examples.rs"),
        format!("&[{entries}]"),
    )
}
