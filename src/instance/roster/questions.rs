//! The test queries. Each starts with a common word and ends in rare ones, which an engine that answers only famous
//! queries, or only the first word, does not find.

use crate::config::Config;
use crate::settings::Locale;

pub struct TestQuestion {
    pub language: &'static str,
    pub text: &'static str,
    /// A right result holds one of these. The Chinese ones are the same in simplified and traditional script.
    pub rare_words: &'static str,
    /// A site that a good answer includes.
    pub site: &'static str,
}

const fn question(
    language: &'static str,
    text: &'static str,
    rare_words: &'static str,
    site: &'static str,
) -> TestQuestion {
    TestQuestion { language, text, rare_words, site }
}

pub static QUESTIONS: [TestQuestion; 21] = [
    question("en", "space telescope sunshield layers", "sunshield", "nasa.gov"),
    question("en", "python itertools pairwise example", "itertools pairwise", "python.org"),
    question("en", "deep sea anglerfish bioluminescence", "anglerfish biolumin", "wikipedia.org"),
    question("en", "database write-ahead checkpoint sqlite", "checkpoint sqlite", "sqlite.org"),
    question("en", "ancient Antikythera mechanism gears", "antikythera", "wikipedia.org"),
    question("en", "volcano pahoehoe lava formation", "pahoehoe", "usgs.gov"),
    question("zh", "中国 敦煌莫高窟 壁画", "莫高窟 敦煌", "baidu.com"),
    question("zh", "大学 上海交通 闵行校区", "交通 交大", "sjtu.edu.cn"),
    question("zh", "古代 都江堰 水利原理", "都江堰", "baidu.com"),
    question("de", "alte Himmelsscheibe Nebra Fundort", "himmelsscheibe nebra", "wikipedia.org"),
    question("de", "Brot Sauerteig Anstellgut auffrischen", "anstellgut sauerteig", "ploetzblog.de"),
    question("es", "antiguo acueducto Segovia construcción", "acueducto segovia", "wikipedia.org"),
    question("es", "animal ajolote Xochimilco hábitat", "ajolote xochimilco", "wikipedia.org"),
    question("fr", "grand viaduc Millau haubans", "millau hauban", "wikipedia.org"),
    question("fr", "histoire tapisserie Bayeux broderie", "bayeux broderie", "bayeuxmuseum.com"),
    question("ja", "世界遺産 白川郷 合掌造り", "白川 合掌", "shirakawa-go.gr.jp"),
    question("ja", "伝統 金継ぎ 漆 修理", "金継 漆", "wikipedia.org"),
    question("pt", "parque Lençóis Maranhenses lagoas", "maranhenses lagoas", "wikipedia.org"),
    question("pt", "doce pastel Belém história", "pastel belem", "pasteisdebelem.pt"),
    question("ru", "озеро Байкал нерпа питание", "нерп", "wikipedia.org"),
    question("ru", "остров Кижи погост церковь", "кижи погост", "wikipedia.org"),
];

/// That of the option `language`, or else of the first install or the system.
pub fn language(config: &Config, locale: Locale) -> &'static str {
    let stored = (locale == Locale::Chinese).then(|| "zh".to_owned());
    let mut wanted = [Some(config.language.clone()), stored, sys_locale::get_locale()].into_iter().flatten();
    let known = |tag: String| QUESTIONS.iter().find(|one| tag.split('-').next() == Some(one.language));
    wanted.find_map(known).map_or("en", |question| question.language)
}

/// For an engine that has nothing in `language`.
pub fn other_language(language: &str) -> &'static str {
    if language == "en" { "zh" } else { "en" }
}

/// Successive turns give different ones.
pub fn in_turn(language: &str, turn: usize) -> &'static TestQuestion {
    let questions: Vec<_> = QUESTIONS.iter().filter(|question| question.language == language).collect();
    questions[turn % questions.len()]
}
