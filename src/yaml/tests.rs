use fastrand::Rng;
use serde_json::{Value, json};

use super::{Document, PathStep, YamlDialect, path, slot};

fn parsed(text: &str) -> Document {
    Document::parse(text).unwrap_or_else(|fault| panic!("{fault}\n{text}"))
}

#[test]
fn a_new_key_is_written_in_the_style_around_it_and_leaves_no_trace() {
    for (before, after) in [
        ("a:\n    b: 1 # one\nz: 2\n", "a:\n    b: 1 # one\n    k: x\nz: 2\n"),
        ("\u{feff}a:\r\n  b: 1\r\n", "\u{feff}a:\r\n  b: 1\r\n  k: x\r\n"),
        ("a:\n  b: 1", "a:\n  b: 1\n  k: x"),
        ("a: {b: '中 # 文'} # c\n", "a: {b: '中 # 文', k: x} # c\n"),
        ("a: {}\n", "a: {k: x}\n"),
        ("a: {\n  b: [\n1,\n],\n}\n", "a: {\n  b: [\n1,\n], k: x,\n}\n"),
        ("a:\n  b:\n  - 1\n  -\nz:\n", "a:\n  b:\n  - 1\n  -\n  k: x\nz:\n"),
        ("# 注\na:\n  b: |\n    文 # text\n\nz: 1\n", "# 注\na:\n  b: |\n    文 # text\n  k: x\n\nz: 1\n"),
        ("---\nd: &d {k2: 1}\na:\n  <<: *d\n...\n", "---\nd: &d {k2: 1}\na:\n  <<: *d\n  k: x\n...\n"),
        ("a: 1\na:\n  b: !!js f()\n", "a: 1\na:\n  b: !!js f()\n  k: x\n"),
        ("a:\n  b: |+\n    text\n\nz: 1\n", "a:\n  b: |+\n    text\n\n  k: x\nz: 1\n"),
        ("a:\n  b: 1\n  # note\n  c: |\n    text", "a:\n  b: 1\n  k: x\n  # note\n  c: |\n    text"),
        ("a:\n  c: >\n    text", "a:\n  k: x\n  c: >\n    text"),
        ("a: {b:, c: d}\n", "a: {b:, c: d, k: x}\n"),
        ("a:\n  b: |\n    \ttext\n", "a:\n  b: |\n    \ttext\n  k: x\n"),
    ] {
        let mut document = parsed(before);
        document.set(path!["a", "k"], &json!("x")).unwrap();
        assert_eq!(document.text(), after);
        assert!(document.remove(path!["a", "k"]).unwrap());
        assert_eq!(document.text(), before);
    }
}

#[test]
fn an_empty_list_gives_way_and_comes_back() {
    let item = json!({"id": "no", "config": {"key": {"!!js": "process.env.KEY"}}});
    let mut document = parsed("# rows\n[]\n");
    document.append(&[], &item).unwrap();
    assert_eq!(document.text(), "# rows\n- id: \"no\"\n  config:\n    key: !!js process.env.KEY\n");
    for (text, list) in [("# rows\n[]\n", &[][..]), ("[] # c", &[]), ("a: [] # c\r\nb: 1\r\n", path!["a"])] {
        let mut document = parsed(text);
        document.append(list, &item).unwrap();
        document.remove(&[list, path![0]].concat()).unwrap();
        assert_eq!(document.text(), text);
    }
}

#[test]
fn a_text_that_ends_the_file_keeps_the_value_that_its_reader_gives_it() {
    for (reading, after) in [(YamlDialect::PyYaml, "- |-\n  text\n- 1"), (YamlDialect::JsYaml, "- |\n  text\n- 1")] {
        let mut document = Document::parse_as(reading, b"- |\n  text").unwrap();
        document.append(&[], &json!(1)).unwrap();
        assert_eq!(document.text(), after);
    }
}

#[test]
fn an_edit_that_an_alias_would_spread_is_refused() {
    let mut document = parsed("x: 0\na: &shared {k: 1}\nb: *shared\n");
    assert_eq!(document.set(path!["a", "k"], &json!(2)).unwrap_err().line, 2);
    document.set(path!["b", "k"], &json!(2)).unwrap();
    assert_eq!(document.text(), "x: 0\na: &shared {k: 1}\nb:\n  k: 2\n");
}

#[test]
fn unreadable_text_is_refused_with_its_line() {
    let bomb: String = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let keyed: String = (1..40).map(|n| format!("a{n}: &a{n} {{*a{} : 1}}\n", n - 1)).collect();
    let deep: String =
        (1..50).map(|n| format!("a{n}: &a{n} {}*a{}{}\n", "[".repeat(60), n - 1, "]".repeat(60))).collect();
    for (text, line, words) in [
        (b"a: 1\nb: \xff\n".to_vec(), 2, "UTF-8"),
        (b"a\0:\0".to_vec(), 1, "UTF-8"),
        (b"a: true\n  b: 1\n".to_vec(), 2, "mapping"),
        (b"```yaml\na: 1\n```\n".to_vec(), 1, "Markdown"),
        (b"a:\n\tb: 1\n".to_vec(), 2, "tab"),
        ("a: 1\nb:\u{a0}2\nc: 3\n".into(), 2, "no-break"),
        ("a:\u{a0}1\n# note\n\nb: 2\n".into(), 1, "no-break"),
        (b"a: 1\n---\nb: 2\n".to_vec(), 3, "second document"),
        (format!("{}{}", "[".repeat(99), "]".repeat(99)).into(), 1, "nested"),
        (format!("a0: &a0 x\n{bomb}").into(), 7, "expands"),
        (format!("x: {}a{}", "{".repeat(40), "}".repeat(40)).into(), 1, "as a key"),
        (format!("a0: &a0 x\n{keyed}").into(), 3, "as a key"),
        (format!("a0: &a0 x\n{deep}").into(), 3, "nested"),
        (format!("a: {}", "x".repeat(4 << 20)).into(), 1, "4 MiB"),
    ] {
        let fault = Document::parse(text).err().unwrap();
        assert!(fault.line == line && fault.message.contains(words), "{fault}");
    }
}

/// The judge is libyaml's reading, not this module's.
#[test]
fn no_edit_changes_another_value_or_drops_a_comment() {
    let read = |text: &str| -> Value { serde_yaml::from_str(text.trim_start_matches('\u{feff}')).expect(text) };
    for seed in 0..1500 {
        let mut writer = Writer { rng: Rng::with_seed(seed), comments: 0 };
        let original = writer.document();
        let mut document = parsed(&original);
        let mut meant = read(&original);
        assert_eq!(*document.value(), meant, "seed {seed}\n{original}");
        for _ in 0..4 {
            let before = document.text().to_owned();
            let old = meant.clone();
            let path = some_path(&mut writer.rng, &old);
            let new = some_value(&mut writer.rng);
            let story = format!("seed {seed}, {path:?}, {new}\n{before}");
            let (last, parents) = path.split_last().unwrap();
            let is_new = document.get(&path).is_none();
            if is_new || old.as_object().unwrap().len() == 1 || writer.rng.bool() {
                document.set(&path, &new).expect(&story);
                *slot(&mut meant, &path).unwrap() = new;
            } else {
                document.remove(&path).expect(&story);
                match (slot(&mut meant, parents).unwrap(), *last) {
                    (Value::Array(items), PathStep::Index(index)) => drop(items.remove(index)),
                    (parent, key) => drop(parent.as_object_mut().unwrap().remove(&key.to_string())),
                }
            }
            assert_eq!(read(document.text()), meant, "{story}");
            for number in 1..=writer.comments {
                assert_eq!(document.text().matches(&format!("# 注{number};")).count(), 1, "{story}");
            }
            // An item after a `>` text that ended the file leaves that as `>-`.
            if is_new && !document.text().contains(">-") {
                let mut undone = document.clone();
                undone.remove(&path).expect(&story);
                assert_eq!(undone.text(), before, "{story}");
            }
        }
    }
}

/// Damaged text is refused with one of its lines, or it is read. Then an edit is refused or right.
#[test]
fn malformed_text_never_panics_and_is_never_edited_wrongly() {
    const DAMAGE: [&str; 30] = [
        "", ":", ": ", "- ", "? ", ",", "[", "]", "{", "}", "'", "\"", "\\", "#", " #", "&a ", "*a", "!", "!!js ", "|",
        ">+", "%", "\t", " ", "\n", "\n---\n", "\n...\n", "<<: ", "\u{a0}", "文",
    ];
    let read = |text: &str| serde_yaml::from_str::<Value>(text.trim_start_matches('\u{feff}')).ok();
    let mut refused = 0;
    let mut edited = 0;
    for seed in 0..3000 {
        let mut writer = Writer { rng: Rng::with_seed(seed), comments: 0 };
        let mut text = writer.document();
        let rng = &mut writer.rng;
        for _ in 0..rng.usize(1..4) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.choice([0, 0, 0, 1, 1, 3, 10, 1000]).unwrap());
            text.replace_range(start..end, rng.choice(DAMAGE).unwrap());
        }
        let story = format!("seed {seed}: {text:?}");
        let mut document = match Document::parse(&text) {
            Ok(document) => document,
            Err(fault) => {
                assert!((1..=text.split(['\r', '\n']).count() + 1).contains(&fault.line), "{story}: {fault}");
                assert!(!fault.message.contains("two words"), "{story}: {fault}");
                refused += 1;
                continue;
            }
        };
        let old = document.value().clone();
        let path = some_path(rng, &old);
        let new = some_value(rng);
        if document.clone().remove(&path).is_err() || document.set(&path, &new).is_err() {
            continue;
        }
        if let Some(mut meant) = read(&text).filter(|theirs| *theirs == old) {
            *slot(&mut meant, &path).unwrap() = new;
            assert_eq!(read(document.text()), Some(meant), "{story} became {:?}", document.text());
            edited += 1;
        }
    }
    assert!(refused > 500 && edited > 500, "{refused} refused, {edited} edited");
}

fn some_path<'a>(rng: &mut Rng, mut value: &'a Value) -> Vec<PathStep<'a>> {
    let mut path = Vec::new();
    while (value.is_object() || value.is_array()) && (path.is_empty() || rng.u8(..4) > 0) {
        let part = match value {
            Value::Object(entries) => {
                PathStep::Key(entries.keys().nth(rng.usize(..=entries.len())).map_or("all://", |k| k))
            }
            _ => PathStep::Index(rng.usize(..=value.as_array().unwrap().len())),
        };
        path.push(part);
        value = match part {
            PathStep::Key(key) => &value[key],
            PathStep::Index(index) => &value[index],
        };
    }
    path
}

fn some_value(rng: &mut Rng) -> Value {
    let values = json!([false, 7, "no", "a: b # c\n\u{85}", "12", null, [], {}, ["x", {"p": 1}], {"p": {"q": ["文"]}}]);
    rng.choice(values.as_array().unwrap()).unwrap().clone()
}

struct Writer {
    rng: Rng,
    comments: usize,
}

impl Writer {
    fn document(&mut self) -> String {
        let mut text = ["", "---\n", "\u{feff}"][self.rng.usize(..3)].to_owned() + &self.block(0, 0, true);
        if self.rng.bool() {
            text += self.rng.choice(["end: 1", "end: {}", "end: |\n  text", "end:\n  - >\n    text"]).unwrap();
        }
        text.replace('\n', ["\n", "\r\n", "\r"][self.rng.usize(..3)])
    }

    fn block(&mut self, indent: usize, depth: usize, is_mapping: bool) -> String {
        let pad = " ".repeat(indent);
        let mut text = String::new();
        for number in 0..self.rng.usize(1..4) {
            if self.rng.u8(..4) == 0 {
                text += &format!("{pad}{}\n\n", self.comment());
            }
            text += &if is_mapping { format!("{pad}k{number}:") } else { format!("{pad}-") };
            let deeper = indent + self.rng.usize(1..5);
            text += &match self.rng.u8(..if depth < 3 { 9 } else { 5 }) {
                0 => self.line_end(),
                1 => {
                    let (header, end) = self.rng.choice([("|-", ""), ("|", ""), (">", "\n"), ("|+", "\n")]).unwrap();
                    format!(" {header}{}{pad}     文 # text\n{pad}     more\n{end}", self.line_end())
                }
                2..5 => format!(" {}{}", self.flow(deeper, depth), self.line_end()),
                5 if is_mapping => self.line_end() + &self.block(indent, depth + 1, false),
                5 | 6 if !is_mapping => format!(" {}", self.block(indent + 2, depth + 1, true).trim_start()),
                kind => self.line_end() + &self.block(deeper, depth + 1, kind != 7),
            };
        }
        text
    }

    fn flow(&mut self, indent: usize, depth: usize) -> String {
        let kind = self.rng.u8(..if depth < 4 { 5 } else { 3 });
        if kind < 3 {
            let scalars =
                ["1", "two words", "'it''s # 文'", r#""a\" # b""#, "true", "~", "http://h/#f", "&a 2.5", "!!str 3"];
            return self.rng.choice(scalars).unwrap().into();
        }
        let mut text = String::new();
        for number in 0..self.rng.usize(..3) {
            text += if number > 0 { ", " } else { "" };
            if self.rng.u8(..3) == 0 {
                text += &format!("{}{:indent$}", self.line_end(), "");
            }
            text += &if kind == 3 { format!("f{number}: ") } else { String::new() };
            text += &self.flow(indent, depth + 1);
        }
        if kind == 3 { format!("{{{text}}}") } else { format!("[{text}]") }
    }

    fn line_end(&mut self) -> String {
        if self.rng.u8(..3) == 0 { format!("  {}\n", self.comment()) } else { "\n".into() }
    }

    fn comment(&mut self) -> String {
        self.comments += 1;
        format!("# 注{}; it's: [", self.comments)
    }
}
