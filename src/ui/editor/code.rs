//! The editor for OpenCL C: highlighting, line numbers, and a build's error at its line.

use crate::scene::objects::Address;
use crate::scene::schema::{self, Code};
use crate::ui::theme::{DIM, ERROR, TEXT};
use egui::text::{LayoutJob, TextFormat};
use egui::{
    Align2, Color32, FontId, Frame, Key, Label, Margin, Modifiers, Rect, RichText, TextEdit,
};
use egui::{TextBuffer, Ui, pos2};

const GUTTER: i8 = 28;
const FONT: FontId = FontId::monospace(12.0);
/// Those of OpenCL C, and a few of Rust's for the excerpts in "How it works".
const KEYWORDS: &str = "break case const continue default do else false for global if kernel return \
                        switch true while async await fn let match mut pub";
const TYPES: &str = "bool char double float half int long short uchar uint ulong ushort void";

/// What is in the editor. It outlasts a build that fails, even once that error is dismissed.
pub struct Typed {
    pub address: Address,
    pub key: &'static str,
    pub text: String,
    /// The scene's code before the last build, and the code that was built.
    known: [String; 2],
}

impl Typed {
    pub fn new(address: &Address, key: schema::Key, code: &Code) -> Self {
        let (text, known) = (code.text.clone(), [code.text.clone(), code.text.clone()]);
        Self { address: address.clone(), key: key.name, text, known }
    }

    /// It is not once the scene has other code there, as after its file has been read again.
    pub fn is_for(&self, address: &Address, key: schema::Key, code: &Code) -> bool {
        (&self.address, self.key) == (address, key.name) && self.known.contains(&code.text)
    }

    pub fn is_untried(&self) -> bool {
        !self.known.contains(&self.text)
    }

    pub fn apply(&mut self, code: &mut Code) {
        if self.text != code.text {
            self.known = [code.text.clone(), self.text.clone()];
            *code = Code { text: self.text.clone(), line: 1 };
        }
    }
}

pub fn shortcut(ui: &Ui) -> &'static str {
    if ui.os().is_mac() { "Cmd+Enter" } else { "Ctrl+Enter" }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token {
    Plain,
    Comment,
    Keyword,
    Type,
    Number,
    Function,
}

impl Token {
    fn color(self) -> Color32 {
        match self {
            Self::Plain => TEXT,
            Self::Comment => Color32::from_rgb(122, 132, 150),
            Self::Keyword => Color32::from_rgb(255, 140, 190),
            Self::Type => Color32::from_rgb(110, 220, 190),
            Self::Number => Color32::from_rgb(255, 196, 120),
            Self::Function => Color32::from_rgb(130, 190, 255),
        }
    }
}

/// The first token of some code, and its length in bytes.
fn first_token(code: &str) -> (Token, usize) {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    let until = |ends: &dyn Fn(char) -> bool| code.find(ends).unwrap_or(code.len());
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    if code.starts_with("//") {
        (Token::Comment, until(&|it| it == '\n'))
    } else if let Some(rest) = code.strip_prefix("/*") {
        (Token::Comment, rest.find("*/").map_or(code.len(), |end| end + 4))
    } else if code.starts_with(|it: char| it.is_ascii_digit()) {
        (Token::Number, until(&|it| !is_in_word(it) && it != '.'))
    } else if code.starts_with(is_in_word) {
        let (word, rest) = code.split_at(until(&|it| !is_in_word(it)));
        let token = match word {
            _ if is_in(KEYWORDS, word) => Token::Keyword,
            _ if is_in(TYPES, word.trim_end_matches(|it: char| it.is_ascii_digit())) => Token::Type,
            _ if rest.starts_with('(') => Token::Function,
            _ => Token::Plain,
        };
        (token, word.len())
    } else {
        (Token::Plain, code.chars().next().map_or(0, char::len_utf8))
    }
}

fn tokens(mut code: &str) -> impl Iterator<Item = (Token, &str)> {
    std::iter::from_fn(move || {
        let (token, length) = first_token(code);
        let (text, rest) = code.split_at(length);
        code = rest;
        (length > 0).then_some((token, text))
    })
}

pub fn highlighted(code: &str, font: FontId) -> LayoutJob {
    let mut job = LayoutJob::simple(String::new(), font.clone(), TEXT, f32::INFINITY);
    for (token, text) in tokens(code) {
        job.append(text, 0.0, TextFormat::simple(font.clone(), token.color()));
    }
    job
}

/// What the compiler has against some code.
#[derive(Debug, PartialEq)]
pub struct Fault<'a> {
    /// From 1, within the code.
    pub line: usize,
    pub text: &'a str,
}

/// Finds the fault in an error such as "line 3: `forces.0.code` does not build: ...", if it is about
/// this key. The code starts on `first_line` of its file.
pub fn fault<'a>(error: &'a str, key: &str, first_line: usize) -> Option<Fault<'a>> {
    let (before, text) = error.split_once(&format!(": `{key}` does not build: "))?;
    let line: usize = before.rsplit_once("line ")?.1.parse().ok()?;
    Some(Fault { line: (line + 1).saturating_sub(first_line.max(1)), text })
}

/// Says whether Ctrl+Enter was pressed in it.
pub fn show(ui: &mut Ui, name: &str, code: &mut String, fault: Option<Fault>) -> bool {
    let id = ui.make_persistent_id("code");
    let applies = ui.memory(|memory| memory.has_focus(id))
        && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
    let mut layouter = |ui: &Ui, code: &dyn TextBuffer, width: f32| {
        let mut job = highlighted(code.as_str(), FONT);
        job.wrap.max_width = width;
        ui.fonts_mut(|fonts| fonts.layout_job(job))
    };
    let margin = Margin { left: GUTTER, ..Margin::same(6) };
    let frame =
        Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(6).inner_margin(margin);
    let field =
        TextEdit::multiline(code).id(id).code_editor().font(FONT).desired_rows(6).frame(frame);
    let shown = field.desired_width(f32::INFINITY).layouter(&mut layouter).show(ui);
    let whole = shown.response.response.accessible_name(name).rect;

    // A missing `return` is blamed on the line after the last.
    let last_line = code.trim_end().lines().count().max(1);
    let (faulty, mut line, mut starts_line) =
        (fault.as_ref().map(|it| it.line.min(last_line)), 1, true);
    for row in &shown.galley.rows {
        let rect = row.rect().translate(shown.galley_pos.to_vec2());
        if faulty == Some(line) {
            let band = Rect::from_x_y_ranges(whole.x_range(), rect.y_range());
            ui.painter().rect_filled(band, 0, ERROR.gamma_multiply(0.16));
        }
        if starts_line {
            let color = if faulty == Some(line) { ERROR } else { DIM.gamma_multiply(0.7) };
            let corner = pos2(shown.galley_pos.x - 8.0, rect.top());
            ui.painter().text(corner, Align2::RIGHT_TOP, line, FONT, color);
        }
        starts_line = row.ends_with_newline;
        line += usize::from(starts_line);
    }
    if let Some((fault, line)) = fault.zip(faulty) {
        ui.add(
            Label::new(RichText::new(format!("Line {line}: {}", fault.text)).color(ERROR)).wrap(),
        );
    }
    applies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_cover_the_code_and_tell_its_parts_apart() {
        let code = "float3 é = sin(1.5f); // up\n/* a */ return é; /* open";
        assert_eq!(tokens(code).map(|(_, text)| text).collect::<String>(), code);
        let marked = Vec::from_iter(tokens(code).filter(|(token, _)| *token != Token::Plain));
        let expected = [
            (Token::Type, "float3"),
            (Token::Function, "sin"),
            (Token::Number, "1.5f"),
            (Token::Comment, "// up"),
            (Token::Comment, "/* a */"),
            (Token::Keyword, "return"),
            (Token::Comment, "/* open"),
        ];
        assert_eq!(marked, expected);
    }

    #[test]
    fn a_fault_is_counted_from_the_start_of_its_own_code() {
        let error = "layer `a`: line 12: `forces.1.code` does not build: expected ';'";
        assert_eq!(
            fault(error, "forces.1.code", 10),
            Some(Fault { line: 3, text: "expected ';'" })
        );
        assert_eq!(fault(error, "forces.0.code", 10), None);
    }
}
