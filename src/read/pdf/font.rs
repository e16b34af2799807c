//! What a font's codes mean and how wide they are. hayro-font decodes them; this adds how sure that is.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::BfString;
use hayro_font::kurbo::Vec2;
use hayro_font::{
    CMapResolverFn, CharCode, FontCache, FontGlyph, FontResolverFn, OutlineGlyph, StandardFont, UNITS_PER_EM,
};
use hayro_syntax::object::{Dict, Name};

use super::unicode::{self, UNKNOWN};

/// The mean width of letters, as a share of their size.
const USUAL_WIDTH: f64 = 0.5;
/// Fewer glyphs than this may be equally wide by chance. Digits always are, so they do not count.
const MIN_GLYPHS_OF_MONOSPACE: usize = 5;
const MONOSPACE_SHARE: f64 = 0.9;
const MAX_MAPPED_LETTERS: usize = 100_000;

/// Pages share fonts, and each is loaded once.
pub struct Fonts<'a> {
    cache: FontCache<'a>,
    programs: FontResolverFn,
    character_maps: CMapResolverFn,
    /// By where the font's dictionary lies in memory.
    loaded: HashMap<*const u8, Option<Rc<Font<'a>>>>,
}

pub struct Font<'a> {
    decoder: hayro_font::Font<'a>,
    /// The Symbol font, for a font that puts Symbol's signs among Unicode's private characters.
    symbol_font: Option<hayro_font::Font<'a>>,
    /// The signs of a font of pictures, which files often give as letters.
    pictures: Option<fn(u32) -> char>,
    is_bitmap: bool,
    has_truetype_file: bool,
    /// The file's own font is missing or damaged, and a standard one is in its place.
    is_substitute: bool,
    /// A Type 3 font may draw its letters at any multiple of its stated size.
    pub scale: f64,
    characters: RefCell<HashMap<CharCode, Rc<Character>>>,
    /// How many of the ASCII letters and signs met have each width.
    letter_widths: RefCell<HashMap<u32, usize>>,
    letters_of_glyphs: OnceCell<HashMap<u32, char>>,
}

/// What one code stands for.
pub struct Character {
    /// Several letters for a ligature.
    pub text: String,
    /// As a share of the font's size.
    pub advance: Vec2,
    /// Word spacing applies to the one-byte code 32 alone.
    pub takes_word_spacing: bool,
    pub is_guessed: bool,
}

impl<'a> Fonts<'a> {
    pub fn new() -> Self {
        Self {
            cache: FontCache::new(),
            // Nothing is drawn, so any outlines will do for a font that the file does not embed.
            programs: Arc::new(|_| Some(StandardFont::Helvetica.get_font_data())),
            character_maps: Arc::new(hayro_cmap::load_embedded),
            loaded: HashMap::new(),
        }
    }

    pub fn get(&mut self, dictionary: &Dict<'a>) -> Option<Rc<Font<'a>>> {
        let key = dictionary.data().as_ptr();
        if !self.loaded.contains_key(&key) {
            self.loaded.insert(key, self.load(dictionary).map(Rc::new));
        }
        self.loaded[&key].clone()
    }

    fn load(&self, dictionary: &Dict<'a>) -> Option<Font<'a>> {
        let standard = |font| self.cache.standard_font(font, &self.programs);
        let own = self.cache.font(dictionary, &self.programs, &self.character_maps);
        let name = dictionary.get::<Name>("BaseFont").map(|name| name.as_str().to_lowercase()).unwrap_or_default();
        let is_bitmap = dictionary.contains_key("CharProcs");
        Some(Font {
            is_substitute: own.is_none(),
            decoder: own.or_else(|| standard(StandardFont::Helvetica))?,
            symbol_font: name.contains("symbol").then(|| standard(StandardFont::Symbol)).flatten(),
            pictures: pictures(&name),
            is_bitmap,
            has_truetype_file: has_truetype_file(dictionary),
            scale: is_bitmap.then(|| type3_scale(dictionary)).flatten().unwrap_or(1.0),
            characters: RefCell::default(),
            letter_widths: RefCell::default(),
            letters_of_glyphs: OnceCell::new(),
        })
    }
}

impl Font<'_> {
    pub fn decode(&self, codes: &[u8]) -> Vec<Rc<Character>> {
        let mut known = self.characters.borrow_mut();
        let mut characters = Vec::new();
        let mut offset = 0;
        while offset < codes.len() {
            let code = self.decoder.read_code(codes, offset);
            characters.push(known.entry(code).or_insert_with(|| self.learn(code)).clone());
            offset += usize::from(code.len);
        }
        characters
    }

    pub fn is_vertical(&self) -> bool {
        !self.decoder.is_horizontal()
    }

    /// Judged by the glyphs met so far, since many files leave out the flag that says so.
    pub fn is_monospace(&self, character: &Character) -> bool {
        let widths = self.letter_widths.borrow();
        let alike = widths.get(&character.rounded_width()).copied().unwrap_or(0);
        alike >= MIN_GLYPHS_OF_MONOSPACE && alike as f64 >= MONOSPACE_SHARE * widths.values().sum::<usize>() as f64
    }

    fn learn(&self, code: CharCode) -> Rc<Character> {
        let character = self.character(code);
        if matches!(character.text.as_bytes(), [sign] if sign.is_ascii_graphic() && !sign.is_ascii_digit()) {
            *self.letter_widths.borrow_mut().entry(character.rounded_width()).or_default() += 1;
        }
        Rc::new(character)
    }

    fn character(&self, code: CharCode) -> Character {
        let stated = meaning(&self.decoder, code).map(|text| self.without_private_use(text));
        let stated = stated.and_then(|text| unicode::plain(&text));
        let guess = if stated.is_none() { self.guess(code) } else { None };
        Character {
            is_guessed: self.is_substitute || guess.is_some(),
            text: stated.or(guess).unwrap_or_else(|| UNKNOWN.to_string()),
            advance: self.decoder.code_advance(code) / f64::from(UNITS_PER_EM),
            takes_word_spacing: code == CharCode { value: 32, len: 1 },
        }
    }

    fn guess(&self, code: CharCode) -> Option<String> {
        if self.is_bitmap || (code.len == 1 && has_widths_of_ascii(&self.decoder)) {
            return unicode::of_tex_code(code.value);
        }
        if !self.has_truetype_file {
            return None;
        }
        let id = self.decoder.map_code(code);
        let FontGlyph::Outline(glyph) = self.decoder.glyph(id, code) else { return None };
        let letters = self.letters_of_glyphs.get_or_init(|| letters_of_glyphs(&glyph).unwrap_or_default());
        unicode::plain(&letters.get(&id.to_u32())?.to_string())
    }

    /// Word and PowerPoint give a sign of Symbol or Wingdings as U+F000 plus its code.
    fn without_private_use(&self, text: String) -> String {
        let value = text.chars().next().map_or(0, u32::from);
        let is_private = (0xf020..=0xf0ff).contains(&value);
        let code = CharCode { value: value & 0xff, len: 1 };
        let sign = match (&self.symbol_font, self.pictures) {
            (Some(symbol_font), _) if is_private => meaning(symbol_font, code),
            _ if value & 0xff == 0x20 && is_private => Some(" ".to_owned()),
            (_, Some(picture)) if is_private || (0x21..=0xff).contains(&value) => Some(picture(code.value).into()),
            _ => None,
        };
        sign.unwrap_or(text)
    }
}

impl Character {
    fn rounded_width(&self) -> u32 {
        (self.advance.x * 100.0).round() as u32
    }
}

/// The sign at a code of Symbol or Wingdings, which Word names in the same way. In other fonts the code is Unicode's.
pub fn sign_of_symbol_font(font_name: &str, code: u32) -> String {
    let name = font_name.to_lowercase();
    let sign = match pictures(&name) {
        Some(picture) => Some(picture(code & 0xff).into()),
        None if name == "symbol" => {
            let fonts = Fonts::new();
            let symbol = fonts.cache.standard_font(StandardFont::Symbol, &fonts.programs);
            symbol.and_then(|font| meaning(&font, CharCode { value: code & 0xff, len: 1 }))
        }
        None => char::from_u32(code).map(String::from),
    };
    sign.and_then(|sign| unicode::plain(&sign)).unwrap_or(UNKNOWN.into())
}

fn meaning(font: &hayro_font::Font, code: CharCode) -> Option<String> {
    let text = match font.glyph(font.map_code(code), code) {
        FontGlyph::Outline(glyph) => glyph.as_unicode(),
        FontGlyph::Type3(glyph) => glyph.as_unicode(),
    };
    Some(match text? {
        BfString::Char(letter) => letter.to_string(),
        BfString::String(letters) => letters,
    })
}

fn has_truetype_file(font: &Dict) -> bool {
    let descendant = font.get::<Vec<Dict>>("DescendantFonts").and_then(|mut fonts| fonts.pop());
    let descriptor = descendant.as_ref().unwrap_or(font).get::<Dict>("FontDescriptor");
    descriptor.is_some_and(|descriptor| descriptor.contains_key("FontFile2"))
}

fn pictures(font_name: &str) -> Option<fn(u32) -> char> {
    match font_name.split_once("wingdings") {
        Some((_, variant)) if !variant.contains(['2', '3']) => Some(unicode::of_wingdings),
        Some(_) => Some(|_| UNKNOWN),
        None => font_name.contains("webdings").then_some(|_| UNKNOWN),
    }
}

/// Old programs name glyphs in their own way, but leave them at their usual codes.
fn has_widths_of_ascii(font: &hayro_font::Font) -> bool {
    let width = |letter: u8| font.code_advance(CharCode { value: letter.into(), len: 1 }).x;
    let is_narrower = |[narrow, wide]: [u8; 2]| width(narrow) > 0.0 && width(narrow) < 0.9 * width(wide);
    [*b"ie", *b"ta", *b"lo", *b"nm"].into_iter().all(is_narrower)
}

/// An embedded TrueType font's own character map, backwards. Of a glyph's characters, the first counts.
fn letters_of_glyphs(glyph: &OutlineGlyph) -> Option<HashMap<u32, char>> {
    let font = skrifa::Font::new(glyph.font_data()?.data, 0)?;
    let map = font.charmap();
    if map.unicode_is_symbol() || map.unicode_is_mac_roman() {
        return None;
    }
    let mut letters = HashMap::new();
    for (letter, id) in
        map.unicodes().take(MAX_MAPPED_LETTERS).filter(|(letter, id)| *letter >= 0x20 && id.to_u32() != 0)
    {
        letters.entry(id.to_u32()).or_insert(char::from_u32(letter)?);
    }
    Some(letters)
}

/// Nothing if the widths are those of an ordinary font.
fn type3_scale(font: &Dict) -> Option<f64> {
    let [unit, ..] = font.get::<[f64; 6]>("FontMatrix")?;
    let mut widths = font.get::<Vec<f64>>("Widths")?;
    widths.retain(|width| *width > 0.0);
    let scale = unit.abs() * widths.iter().sum::<f64>() / widths.len() as f64 / USUAL_WIDTH;
    (scale.is_normal() && !(0.3..3.0).contains(&scale)).then_some(scale)
}
