//! Follows a page's drawing operators to its glyphs, each with its place.

use std::rc::Rc;

use hayro_font::kurbo::{Affine, Point, Rect, Vec2};
use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{self, Dict, Name, Object, Stream};
use hayro_syntax::page::{Page, Resources};

use super::deadline::Deadline;
use super::font::{Character, Font, Fonts};
use super::place::{Direction, Place};
use super::unicode;

const MAX_FORM_DEPTH: usize = 8;
/// A dense page has 10,000 of either.
const MAX_GLYPHS: usize = 300_000;
const MAX_RULES: usize = 20_000;
const MIN_IMAGE_SHARE_OF_SCAN: f64 = 0.5;
/// The text rendering mode that paints nothing.
const INVISIBLE: f64 = 3.0;

/// What a page draws, in the order in which it does.
#[derive(Default)]
pub struct Drawing<'a> {
    pub paper: Rect,
    pub glyphs: Vec<Glyph<'a>>,
    /// Straight lines and the sides of boxes, which may part a table's cells.
    pub rules: Vec<Rect>,
    /// The area of its images over that of the page.
    pub image_share: f64,
    pub has_curves: bool,
    /// Part of its content is damaged, or past a limit.
    pub is_incomplete: bool,
}

#[derive(Clone)]
pub struct Glyph<'a> {
    pub character: Rc<Character>,
    pub font: Rc<Font<'a>>,
    pub place: Place,
    pub is_invisible: bool,
}

impl Drawing<'_> {
    pub fn may_be_scan(&self) -> bool {
        self.image_share >= MIN_IMAGE_SHARE_OF_SCAN
    }
}

impl Glyph<'_> {
    pub fn is_space(&self) -> bool {
        self.character.text.trim().is_empty()
    }
}

pub fn draw<'a>(page: &Page<'a>, fonts: &mut Fonts<'a>, deadline: &Deadline) -> Drawing<'a> {
    let paper = page.media_box();
    let paper = Rect::new(paper.x0, paper.y0, paper.x1, paper.y1).abs();
    let mut pen = Pen {
        fonts,
        deadline,
        state: GraphicsState::on(paper),
        line: Affine::IDENTITY,
        position: Affine::IDENTITY,
        path_end: Point::ZERO,
        is_in_text: false,
        drawing: Drawing { paper, ..Drawing::default() },
    };
    let (content, is_whole) = content_of(page);
    pen.follow(&content, page.resources(), 0);
    // A stream that is cut short still inflates, so the only sign of it is text that never ends.
    pen.drawing.is_incomplete |= !is_whole || pen.is_in_text;
    pen.drawing
}

/// The page's streams as one, and whether all could be read. hayro's own method keeps every page's in memory.
fn content_of(page: &Page) -> (Vec<u8>, bool) {
    let streams = match page.raw().get::<Object>("Contents") {
        Some(Object::Array(streams)) => {
            streams.raw_iter().map(|stream| page.xref().get(stream.as_obj_ref()?.into())).collect()
        }
        None | Some(Object::Null(_)) if page.raw().get_ref("Contents").is_none() => Vec::new(),
        other => vec![other.and_then(Object::into_stream)],
    };
    let mut content = Vec::new();
    let mut is_whole = true;
    for stream in streams {
        match stream.and_then(|stream: Stream| stream.decoded_data().ok()) {
            Some(part) => content.extend(part.iter().chain(b"\n")),
            None => is_whole = false,
        }
    }
    (content, is_whole)
}

/// What `q` saves and `Q` restores.
#[derive(Clone)]
struct GraphicsState<'a> {
    transform: Affine,
    /// Text outside the paper, or the box of its form, is not shown.
    bounds: Rect,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    leading: f64,
    letter_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    rise: f64,
    is_invisible: bool,
}

impl GraphicsState<'_> {
    fn on(paper: Rect) -> Self {
        Self {
            transform: Affine::IDENTITY,
            bounds: paper,
            font: None,
            size: 1.0,
            leading: 0.0,
            letter_spacing: 0.0,
            word_spacing: 0.0,
            stretch: 1.0,
            rise: 0.0,
            is_invisible: false,
        }
    }
}

struct Pen<'a, 'b> {
    fonts: &'b mut Fonts<'a>,
    deadline: &'b Deadline,
    state: GraphicsState<'a>,
    /// The start of the current line of text.
    line: Affine,
    position: Affine,
    path_end: Point,
    is_in_text: bool,
    drawing: Drawing<'a>,
}

impl<'a> Pen<'a, '_> {
    fn follow(&mut self, content: &[u8], resources: &Resources<'a>, depth: usize) {
        let mut saved = Vec::new();
        // For each open stretch of marked content: its first glyph, and the text that it is declared to be.
        let mut marked = Vec::new();
        let mut numbers = Vec::new();
        let mut instructions = UntypedIter::new(content);
        while let Some(instruction) = instructions.next() {
            if self.drawing.glyphs.len() >= MAX_GLYPHS || self.deadline.has_passed() {
                self.drawing.is_incomplete = true;
                return;
            }
            numbers.clear();
            numbers.extend(instruction.operands().filter_map(number));
            let name = instruction.operands().next().and_then(|first| first.clone().into_name());
            let last = instruction.operands().last();
            match (&**instruction.operator, &numbers[..]) {
                (b"q", _) => saved.push(self.state.clone()),
                (b"Q", _) => self.state = saved.pop().unwrap_or_else(|| self.state.clone()),
                (b"cm", &[a, b, c, d, x, y]) => self.state.transform *= Affine::new([a, b, c, d, x, y]),
                (b"Tf", &[size]) => {
                    let font = name.and_then(|name| resources.get_font(&name)).unwrap_or_default();
                    self.state.font = self.fonts.get(&font);
                    self.state.size = size;
                }
                (b"Do", _) => match name.and_then(|name| resources.get_x_object(&name)) {
                    Some(object) => self.draw_object(&object, resources, depth),
                    None => self.drawing.is_incomplete = true,
                },
                (b"BI", _) => self.draw_image(),
                (b"BMC" | b"BDC", _) => marked.push((self.drawing.glyphs.len(), last.and_then(actual_text))),
                (b"EMC", _) => {
                    if let Some((first, Some(text))) = marked.pop() {
                        self.replace_glyphs(first, text);
                    }
                }
                (operator @ (b"m" | b"l" | b"re" | b"c"), numbers) => self.follow_path(operator, numbers),
                (operator, numbers) => self.follow_text(operator, numbers, last),
            }
        }
    }

    fn follow_text(&mut self, operator: &[u8], numbers: &[f64], last: Option<&Object>) {
        match (operator, numbers) {
            (b"BT", _) => {
                self.is_in_text = true;
                self.start_line(Affine::IDENTITY);
            }
            (b"ET", _) => self.is_in_text = false,
            (b"Tm", &[a, b, c, d, x, y]) => self.start_line(Affine::new([a, b, c, d, x, y])),
            (b"Td", &[x, y]) => self.move_line(x, y),
            (b"TD", &[x, y]) => {
                self.state.leading = -y;
                self.move_line(x, y);
            }
            (b"T*" | b"'", _) => self.move_line(0.0, -self.state.leading),
            (b"\"", &[word_spacing, letter_spacing]) => {
                self.state.word_spacing = word_spacing;
                self.state.letter_spacing = letter_spacing;
                self.move_line(0.0, -self.state.leading);
            }
            (b"TL", &[leading]) => self.state.leading = leading,
            (b"Tc", &[spacing]) => self.state.letter_spacing = spacing,
            (b"Tw", &[spacing]) => self.state.word_spacing = spacing,
            (b"Tz", &[percent]) => self.state.stretch = percent / 100.0,
            (b"Ts", &[rise]) => self.state.rise = rise,
            (b"Tr", &[mode]) => self.state.is_invisible = mode == INVISIBLE,
            _ => {}
        }
        match (operator, last) {
            (b"Tj" | b"'" | b"\"", Some(text)) => self.show(text),
            (b"TJ", Some(Object::Array(parts))) => parts.iter::<Object>().for_each(|part| self.show(&part)),
            _ => {}
        }
    }

    fn follow_path(&mut self, operator: &[u8], numbers: &[f64]) {
        let transform = self.state.transform;
        match (operator, numbers) {
            (b"m", &[x, y]) => self.path_end = transform * Point::new(x, y),
            (b"l", &[x, y]) => {
                let start = std::mem::replace(&mut self.path_end, transform * Point::new(x, y));
                self.add_rule(Rect::from_points(start, self.path_end));
            }
            (b"re", &[x, y, width, height]) => {
                let frame = transform.transform_rect_bbox(Rect::from_origin_size((x, y), (width, height)));
                self.add_rule(Rect { x1: frame.x0, ..frame });
                self.add_rule(Rect { x0: frame.x1, ..frame });
                self.add_rule(Rect { y1: frame.y0, ..frame });
                self.add_rule(Rect { y0: frame.y1, ..frame });
            }
            (b"c", &[.., x, y]) => {
                self.path_end = transform * Point::new(x, y);
                self.drawing.has_curves = true;
            }
            _ => {}
        }
    }

    fn add_rule(&mut self, rule: Rect) {
        let is_straight = rule.size().min_side() < 1.0 && rule.size().max_side() > 4.0;
        if is_straight && self.drawing.rules.len() < MAX_RULES {
            self.drawing.rules.push(rule);
        }
    }

    /// An image, or a form: a drawing within the page. Some programs put the whole page in one.
    fn draw_object(&mut self, object: &Stream<'a>, outer_resources: &Resources<'a>, depth: usize) {
        if object.dict().get::<Name>("Subtype").as_deref() == Some(b"Image") {
            return self.draw_image();
        }
        let Some(content) = (depth < MAX_FORM_DEPTH).then(|| object.decoded_data().ok()).flatten() else {
            self.drawing.is_incomplete = true;
            return;
        };
        let own_resources = object.dict().get::<Dict>("Resources").map(Resources::new);
        let outer_state = self.state.clone();
        self.state.transform *= object.dict().get("Matrix").map_or(Affine::IDENTITY, Affine::new);
        if let Some([x0, y0, x1, y1]) = object.dict().get::<[f64; 4]>("BBox") {
            let frame = self.state.transform.transform_rect_bbox(Rect::new(x0, y0, x1, y1));
            self.state.bounds = self.state.bounds.intersect(frame);
        }
        self.follow(&content, own_resources.as_ref().unwrap_or(outer_resources), depth + 1);
        self.state = outer_state;
    }

    fn draw_image(&mut self) {
        self.drawing.image_share += self.state.transform.determinant().abs() / self.drawing.paper.area();
    }

    fn start_line(&mut self, at: Affine) {
        self.line = at;
        self.position = at;
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line * Affine::translate((x, y)));
    }

    /// A string, or a number that moves the pen back by thousandths of the font's size.
    fn show(&mut self, operand: &Object) {
        let Some(font) = self.state.font.clone().or_else(|| self.fonts.get(&Dict::empty())) else { return };
        let forward = if font.is_vertical() { Vec2::new(0.0, 1.0) } else { Vec2::new(self.state.stretch, 0.0) };
        let Object::String(codes) = operand else {
            let distance = number(operand).unwrap_or(0.0) / 1000.0 * self.state.size;
            self.position *= Affine::translate(forward * -distance);
            return;
        };
        for character in font.decode(codes.as_bytes()) {
            let width = (character.advance.x + character.advance.y) * self.state.size;
            let word_spacing = if character.takes_word_spacing { self.state.word_spacing } else { 0.0 };
            self.add_glyph(character, &font, forward * width);
            self.position *= Affine::translate(forward * (width + self.state.letter_spacing + word_spacing));
        }
    }

    fn add_glyph(&mut self, character: Rc<Character>, font: &Rc<Font<'a>>, extent: Vec2) {
        let to_page = self.state.transform * self.position * Affine::translate((0.0, self.state.rise));
        let start = to_page * Point::ZERO;
        let forward = if font.is_vertical() { (0.0, -self.state.size) } else { (self.state.size, 0.0) };
        let direction = Direction::of(to_page * Point::from(forward) - start);
        let size = (to_page * Point::new(0.0, self.state.size * font.scale) - start).length();
        let end = to_page * extent.to_point();
        let is_shown = self.state.bounds.inflate(size, size).contains(start) && end.is_finite() && size.is_normal();
        if is_shown && self.drawing.glyphs.len() < MAX_GLYPHS {
            let place = Place::between(start, end, size, direction);
            self.drawing.glyphs.push(Glyph {
                character,
                font: font.clone(),
                place,
                is_invisible: self.state.is_invisible,
            });
        }
    }

    /// Makes one glyph of those from `first` on, as for a ligature or a shaped syllable.
    fn replace_glyphs(&mut self, first: usize, text: String) {
        let glyphs = &mut self.drawing.glyphs;
        let Some([glyph, rest @ ..]) = glyphs.get_mut(first..) else { return };
        if !rest.iter().all(|other| glyph.place.shares_line_with(&other.place)) {
            return;
        }
        rest.iter().for_each(|other| glyph.place.widen(&other.place));
        glyph.character = Rc::new(Character { text, is_guessed: false, ..*glyph.character });
        glyphs.truncate(first + 1);
    }
}

fn number(operand: &Object) -> Option<f64> {
    match operand {
        Object::Number(number) => Some(number.as_f64()),
        _ => None,
    }
}

fn actual_text(properties: &Object) -> Option<String> {
    let Object::Dict(properties) = properties else { return None };
    unicode::plain(&unicode::of_string(properties.get::<object::String>("ActualText")?.as_bytes()))
}
