//! The codes of languages, as SearXNG takes them and as people and models write them.

use crate::error::{Code, Error, Result};

/// ISO 639-1.
const LANGUAGES: &str = "aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu \
    cv cy da de dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie \
    ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml \
    mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si \
    sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo \
    za zh zu";
/// ISO 3166-1.
const REGIONS: &str = "ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bl bm bn bo bq \
    br bs bt bv bw by bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee eg eh er \
    es et fi fj fk fm fo fr ga gb gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il im \
    in io iq ir is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz la lb lc li lk lr ls lt lu lv ly ma mc md me mf \
    mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk \
    pl pm pn pr ps pt pw py qa re ro rs ru rw sa sb sc sd se sg sh si sj sk sl sm sn so sr ss st sv sx sy sz tc td \
    tf tg th tj tk tl tm tn to tr tt tv tw tz ua ug um us uy uz va vc ve vg vi vn vu wf ws xk ye yt za zm zw";
/// What is written for a language, and its code: countries, codes of three letters, and DuckDuckGo's irregular ones.
const MISNOMERS: &str = "cn=zh-CN hk=zh-HK tw=zh-TW jp=ja kr=ko us=en-US gb=en-GB ua=uk cz=cs dk=da gr=el vn=vi \
    eng=en zho=zh chi=zh jpn=ja kor=ko deu=de ger=de fra=fr fre=fr spa=es por=pt ita=it rus=ru \
    zh-hans=zh-CN zh-hant=zh-TW en-uk=en-GB uk-en=en-GB jp-jp=ja-JP kr-kr=ko-KR tw-tzh=zh-TW hk-tzh=zh-HK \
    wt-wt=all wt=all any=all";
/// DuckDuckGo writes the region first. These of its codes could also be read with the language first.
const REGION_FIRST: &str = "ar-es be-fr be-nl br-pt ca-fr ch-de ch-fr ch-it co-es ee-et my-ms se-sv";

/// SearXNG takes a language and a region, and answers 400 to a script or an underscore.
pub fn canonical(typed: &str) -> Option<String> {
    let typed = typed.split('.').next()?.replace('_', "-");
    let tag = typed.to_lowercase();
    let meant = |tag: &str| MISNOMERS.split(' ').find_map(|pair| pair.strip_prefix(tag)?.strip_prefix('='));
    if let Some(code) = meant(&tag).or((tag == "auto").then_some("auto")) {
        return Some(code.into());
    }
    let (language, region) = match tag.split('-').collect::<Vec<_>>()[..] {
        [language] => (language, ""),
        [language, script] if script.len() == 4 => (language, ""),
        [region, language] if lists(REGION_FIRST, &typed) => (language, region),
        [region, language] if lists(LANGUAGES, language) && !is_locale(region, language) => (language, region),
        [language, region] => (language, region),
        [language, script, region] if script.len() == 4 => (language, region),
        _ => return None,
    };
    let is_valid = matches!(language.len(), 2 | 3) && language.bytes().all(|letter| letter.is_ascii_lowercase());
    let language = meant(language).and_then(|code| code.split('-').next()).unwrap_or(language);
    is_valid.then(|| match lists(REGIONS, region) {
        true => format!("{language}-{}", region.to_uppercase()),
        false => language.to_owned(),
    })
}

/// SearXNG ignores such a code without a word. One that is saved already must still load, so this is for new values.
pub fn refuse_unknown(tag: &str) -> Result<()> {
    let language = tag.split('-').next().unwrap_or(tag);
    // Codes of three letters are too many to list.
    if language.len() != 2 || lists(LANGUAGES, language) {
        return Ok(());
    }
    let hint = "use all, auto, or a code such as en or zh-CN";
    let error = Error::new(Code::InvalidConfig, format!("{language} is not a language's code"), hint);
    Err(error.with_option("language").with_given(tag, None))
}

fn is_locale(language: &str, region: &str) -> bool {
    (lists(LANGUAGES, language) || language.len() == 3) && lists(REGIONS, region)
}

fn lists(codes: &str, code: &str) -> bool {
    codes.split(' ').any(|known| known == code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_tools_codes_become_the_language_that_they_mean() {
        let table = "wt-wt=all us-en=en-US cn-zh=zh-CN jp=ja jp-jp=ja-JP uk-en=en-GB in-en=en-IN mx-es=es-MX br-pt=pt-BR \
            ca-fr=fr-CA ca-en=en-CA xa-ar=ar de-de=de-DE tw-tzh=zh-TW en-en=en es-419=es ENG=en kr=ko jp-JP=ja-JP \
            pt-br=pt-BR es-ar=es-AR fr-ca=fr-CA ca-FR=ca-FR uk=uk uk-ua=uk-UA fil-PH=fil-PH all=all Auto=auto";
        for (typed, meant) in table.split_whitespace().filter_map(|pair| pair.split_once('=')) {
            assert_eq!(canonical(typed).as_deref(), Some(meant), "{typed}");
            assert_eq!(canonical(meant).as_deref(), Some(meant), "{meant}, read again");
            assert_eq!(refuse_unknown(meant), Ok(()));
        }
    }

    #[test]
    fn a_code_of_no_language_is_refused() {
        for typed in ["xx", "zz-US", "au"] {
            assert!(refuse_unknown(&canonical(typed).unwrap()).is_err(), "{typed}");
        }
    }
}
