//! Office's formulas as TeX.

use crate::read::formats::xml::Element;

/// Of an `oMath` element, between `$` signs.
pub fn formula(math: &Element) -> String {
    match to_tex(math).trim() {
        "" => String::new(),
        tex => format!("${tex}$"),
    }
}

fn to_tex(element: &Element) -> String {
    let name = element.name();
    let argument = |name| element.child(name).map(to_tex).unwrap_or_default();
    let all = |name, separator: &str| element.children_named(name).map(to_tex).collect::<Vec<_>>().join(separator);
    let properties = element.child(&format!("{name}Pr"));
    let sign = |name, default: &str| properties.and_then(|it| it.property(name)).map_or(default.to_owned(), Into::into);
    let scripts = || script('_', &argument("sub")) + &script('^', &argument("sup"));
    match name {
        "t" => element.text.clone(),
        "del" => String::new(),
        "f" if sign("type", "") == "noBar" => format!("{{{} \\atop {}}}", argument("num"), argument("den")),
        "f" => format!("\\frac{{{}}}{{{}}}", argument("num"), argument("den")),
        "sSub" | "sSup" | "sSubSup" => argument("e") + &scripts(),
        "sPre" => format!("{{}}{}{}", scripts(), argument("e")),
        "rad" if argument("deg").is_empty() => format!("\\sqrt{{{}}}", argument("e")),
        "rad" => format!("\\sqrt[{}]{{{}}}", argument("deg"), argument("e")),
        "nary" => format!("{}{} {}", sign("chr", "∫"), scripts(), argument("e")),
        "d" => format!("{}{}{}", sign("begChr", "("), all("e", &sign("sepChr", "|")), sign("endChr", ")")),
        "func" => format!("{} {}", argument("fName"), argument("e")),
        "limLow" => argument("e") + &script('_', &argument("lim")),
        "limUpp" => argument("e") + &script('^', &argument("lim")),
        "acc" => argument("e") + &sign("chr", "\u{302}"),
        "bar" if sign("pos", "bot") == "top" => format!("\\overline{{{}}}", argument("e")),
        "bar" => format!("\\underline{{{}}}", argument("e")),
        "m" => format!("\\begin{{matrix}} {} \\end{{matrix}}", all("mr", " \\\\ ")),
        "mr" => all("e", " & "),
        "eqArr" => all("e", " \\\\ "),
        _ => element.children.iter().map(to_tex).collect(),
    }
}

fn script(sign: char, tex: &str) -> String {
    if tex.is_empty() { String::new() } else { format!("{sign}{{{tex}}}") }
}
