//! The shape of src/: a module imports only from rows below its own, or from a sibling that does
//! not import it back. docs/architecture.md explains the rows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const ROWS: [&[&str]; 5] = [
    &["cli", "mcp", "rpc", "jsonrpc"],
    &["setup", "session", "search", "read", "engines", "doctor", "proxy", "options"],
    &["instance"],
    &["server", "agents", "provider", "runtime", "config", "settings"],
    &["home", "yaml", "words", "sys", "error", "event"],
];
const MAX_MODULES: usize = 25;

type Imports = BTreeMap<String, BTreeSet<String>>;

#[test]
fn there_are_few_modules_and_each_has_a_row() {
    let imports = imports();
    assert!(imports.len() <= MAX_MODULES, "{:?}", imports.keys());
    imports.keys().for_each(|module| assert!(row_of(module) < ROWS.len()));
    assert!(imports["cli"].contains("error"), "no import was found");
}

#[test]
fn no_module_imports_from_a_row_above() {
    for (module, used) in imports() {
        let above: Vec<_> = used.iter().filter(|used| row_of(used) < row_of(&module)).collect();
        assert!(above.is_empty(), "{module} imports {above:?}");
    }
}

#[test]
fn no_import_leads_back_to_its_module() {
    let imports = imports();
    for start in imports.keys() {
        let mut paths = vec![vec![start]];
        let mut seen = BTreeSet::new();
        while let Some(path) = paths.pop() {
            for next in &imports[path[path.len() - 1]] {
                assert!(next != start, "these import each other in a circle: {path:?}");
                if seen.insert(next) {
                    paths.push([&path[..], &[next]].concat());
                }
            }
        }
    }
}

#[test]
fn every_form_of_import_is_seen() {
    let source =
        "use crate::a::B;\nuse crate::{c, d::{x, y}, e as f};\n// crate::no\nlet _ = $crate::g::h(super::super::i::j);";
    assert_eq!(named_after("crate::", source), ["a", "c", "d", "e", "g"]);
    assert_eq!(named_after("super::super::", source), ["i"]);
}

fn row_of(module: &str) -> usize {
    ROWS.iter().position(|row| row.contains(&module)).unwrap_or_else(|| panic!("{module} is in no row"))
}

/// Each top-level module, with the others that it names.
fn imports() -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut imports = Imports::new();
    for file in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> = path.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        if file.path().extension().is_none_or(|extension| extension != "rs") || matches!(parts[..], ["lib" | "main"]) {
            continue;
        }
        let source = fs::read_to_string(file.path()).unwrap();
        // Inside an inline `mod tests`, `super` is the file itself.
        let outside_tests = source.split("mod tests {").next().unwrap();
        let used =
            [named_after("crate::", &source), named_after(&"super::".repeat(parts.len()), outside_tests)].concat();
        imports.entry(parts[0].to_owned()).or_default().extend(used.into_iter().filter(|used| used != parts[0]));
    }
    imports
}

/// The first word of each path that begins with `prefix`, also inside `{…}`.
fn named_after(prefix: &str, source: &str) -> Vec<String> {
    let code: String =
        source.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect();
    let first_word = |text: &str| text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let mut names: Vec<String> = Vec::new();
    for rest in code.split(prefix).skip(1) {
        names.push(first_word(rest));
        let mut depth = 0;
        for (at, sign) in rest.char_indices() {
            depth += i32::from(sign == '{') - i32::from(sign == '}');
            if depth == 0 {
                break;
            }
            if depth == 1 && matches!(sign, '{' | ',') {
                names.push(first_word(&rest[at + 1..]));
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}
