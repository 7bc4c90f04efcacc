//! A program that takes a line behind a prompt, in the manner of each built-in line profile's.

use fastrand::Rng;
use ptyfence::transport::Tty;
use ptyfence::{Profile, Size};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::canvas::{Canvas, Picture};
use super::{Input, Line, Output, Program, Truth, texts};

const PASTE_ON: &str = "\x1b[?2004h";
const PASTE_OFF: &str = "\x1b[?2004l";
const OWN_GROUP: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The kernel edits its lines.
    Generic,
    Bash,
    Zsh,
    Fish,
    ReadlinePython,
    /// Python 3.13.
    Python,
    Node,
    Aider,
}

pub struct Editor {
    kind: Kind,
    /// Rows above the last are printed once. `{}` is the number of commands so far.
    prompt: &'static str,
    right_prompt: &'static str,
    has_marks: bool,
    suggests: bool,
    size: Size,
    canvas: Canvas,
    line: Line,
    is_continuing: bool,
    /// While a command runs: the keys that the kernel holds.
    ahead: Option<Vec<Input>>,
    has_early_keys: bool,
    commands: usize,
    last_command: String,
    reply: String,
}

impl Editor {
    pub fn new(kind: Kind, rng: &mut Rng) -> Self {
        let is_shell = matches!(kind, Kind::Bash | Kind::Zsh | Kind::Fish);
        let prompt = match kind {
            Kind::Generic => rng.choice(["db> ", "db> ", "my db> "]).unwrap(),
            Kind::ReadlinePython | Kind::Python => ">>> ",
            Kind::Node => "> ",
            Kind::Aider => rng.choice(["> ", "ask> "]).unwrap(),
            _ => rng.choice(texts::SHELL_PROMPTS).unwrap(),
        };
        Self {
            kind,
            prompt,
            right_prompt: if is_shell && kind != Kind::Bash && rng.bool() { "12:00" } else { "" },
            has_marks: (is_shell || kind == Kind::Generic) && kind != Kind::Fish && rng.bool(),
            suggests: matches!(kind, Kind::Zsh | Kind::Fish | Kind::Node) && rng.bool(),
            size: Size::default(),
            canvas: Canvas::default(),
            line: Line::default(),
            is_continuing: false,
            ahead: None,
            has_early_keys: false,
            commands: 0,
            last_command: "earlier".into(),
            reply: String::new(),
        }
    }

    fn pastes(&self) -> bool {
        !matches!(self.kind, Kind::Generic | Kind::ReadlinePython | Kind::Node)
    }

    fn mark(&self, name: &str) -> String {
        let is_made = self.has_marks && (self.kind == Kind::Zsh) == (name == "D");
        if is_made { format!("\x1b]133;{name}\x07") } else { String::new() }
    }

    fn prompt_row(&self) -> String {
        match self.kind {
            _ if !self.is_continuing => {
                self.prompt.rsplit('\n').next().unwrap().replace("{}", &self.commands.to_string())
            }
            Kind::Bash => "> ".into(),
            Kind::Zsh => "quote> ".into(),
            _ => "... ".into(),
        }
    }

    fn truth(&self) -> Truth {
        match () {
            () if self.is_continuing => Truth::Draft,
            () if self.line.text.is_empty() => Truth::MayBeEmpty,
            () if self.line.is_blank() && self.line.caret == 0 => Truth::InvisibleDraft,
            () => Truth::Draft,
        }
    }

    fn picture(&self) -> Picture {
        let (cols, prompt) = (usize::from(self.size.cols), self.prompt_row());
        let mut picture = Picture::new(cols);
        picture.raw(&self.mark(if self.is_continuing { "A;k=s" } else { "A" }));
        picture.chrome(&prompt, "32");
        picture.raw(&self.mark("B"));
        let margin = match self.kind {
            Kind::Python => "... ".into(),
            Kind::Aider => prompt,
            Kind::Fish => " ".repeat(prompt.width() % cols),
            _ => String::new(),
        };
        picture.caret = picture.end;
        for (index, &character) in self.line.text.iter().enumerate() {
            let is_full = picture.end.1 + character.width().unwrap_or(0) >= cols;
            if character == '\n' || is_full && self.kind == Kind::Aider {
                picture.new_row();
                picture.chrome(&margin, "");
            } else if is_full && self.kind == Kind::Python {
                picture.raw("\\\r\n");
                picture.end = (picture.end.0 + 1, 0);
            }
            if character != '\n' {
                picture.put(character, "", true);
            }
            if index < self.line.caret {
                picture.caret = picture.end;
            }
        }
        let is_one_word = !self.line.text.is_empty() && self.line.text.iter().all(|c| c.is_alphanumeric());
        if self.suggests && is_one_word && picture.end.1 + 5 < cols {
            picture.chrome("-more", "90");
        }
        match self.kind {
            Kind::Zsh => picture.scroll(self.size.rows.into(), ">...."),
            Kind::Fish | Kind::Python | Kind::Aider => picture.scroll(self.size.rows.into(), ""),
            _ => {}
        }
        picture
    }

    fn draw(&mut self, out: &mut Output) {
        let hides_cursor = matches!(self.kind, Kind::Python | Kind::Aider);
        out.print(if hides_cursor { "\x1b[?25l" } else { "" });
        self.canvas.draw(self.picture(), if self.is_continuing { "" } else { self.right_prompt }, out);
        out.print(if hides_cursor { "\x1b[?25h" } else { "" });
    }

    fn repaint(&mut self, clears_screen: bool, out: &mut Output) {
        out.truth = self.truth().min(Truth::WipedDraft);
        out.print(if matches!(self.kind, Kind::Python | Kind::Aider) { "\x1b[?25l" } else { "" });
        self.canvas.wipe(out);
        out.print(if clears_screen { "\x1b[H\x1b[2J" } else { "" });
        self.draw(out);
        out.settle(self.truth());
    }

    fn open_line(&mut self, out: &mut Output) {
        (self.line, self.canvas, self.has_early_keys) = Default::default();
        if !self.is_continuing && matches!(self.kind, Kind::Zsh | Kind::Fish) {
            // These wrap to a new row if output has left the cursor in the middle of one.
            let sign = if self.kind == Kind::Zsh { '%' } else { '⏎' };
            out.print(&format!("{}{sign}{}\r \r\x1b[K", self.mark("D"), " ".repeat(usize::from(self.size.cols) - 1)));
        }
        out.print(if self.kind == Kind::Node { "\x1b[1G\x1b[0J" } else { "" });
        out.print(if self.pastes() && self.kind != Kind::Zsh { PASTE_ON } else { "" });
        if let Some((above, _)) = self.prompt.rsplit_once('\n').filter(|_| !self.is_continuing) {
            out.print(&format!("{above}\r\n"));
        }
        self.draw(out);
        out.print(if self.kind == Kind::Zsh { PASTE_ON } else { "" });
    }

    fn close_line(&mut self, sign: &str, out: &mut Output) {
        if self.kind != Kind::Generic {
            self.canvas.leave(out);
        }
        out.print(&format!("{sign}\r\n"));
        out.print(if self.pastes() { PASTE_OFF } else { "" });
    }

    fn enter(&mut self, out: &mut Output) {
        let is_unfinished =
            self.line.text.last() == Some(&texts::OPENER) && !matches!(self.kind, Kind::Generic | Kind::Aider);
        if is_unfinished && matches!(self.kind, Kind::Fish | Kind::Python) {
            self.take(&Input::End, out);
            return self.take(&Input::Paste("\n".into()), out);
        }
        out.truth = if is_unfinished { Truth::Draft } else { Truth::MayBeEmpty };
        self.close_line("", out);
        self.is_continuing = is_unfinished;
        if is_unfinished {
            return self.open_line(out);
        }
        self.commands += 1;
        self.last_command = self.line.string().replace('\n', " ");
        self.reply = (0..self.commands % 3).map(|row| format!("result {}.{row}\n", self.commands)).collect();
        out.print(&(self.mark("C") + &self.reply.replace('\n', "\r\n")));
        (self.line, self.ahead) = (Line::default(), Some(Vec::new()));
    }

    /// The kernel's echo. It cannot erase across rows.
    fn echo(before: &Line, input: &Input, out: &mut Output) {
        let rub_out = |character: &char| "\x08 \x08".repeat(character.width().unwrap_or(0));
        match input {
            Input::Text(text) => text.chars().map(String::from).for_each(|text| out.echo(&text, &text)),
            Input::Backspace => out.print(&before.text.last().map(rub_out).unwrap_or_default()),
            Input::Kill => before.text.iter().for_each(|character| out.print(&rub_out(character))),
            Input::Enter => out.print("\r\n"),
            _ => out.print(&input.bytes().replace('\x1b', "^[").replace('\x01', "^A").replace('\x05', "^E")),
        }
    }

    fn take_ahead(&mut self, input: &Input, out: &mut Output) {
        let ahead = self.ahead.as_mut().unwrap();
        let is_text = |input: &Input| matches!(input, Input::Text(_));
        match input {
            Input::Cancel => {
                ahead.clear();
                out.print("^C\r\n");
                return self.finish(true, out);
            }
            Input::Text(text) => ahead.extend(text.chars().map(|character| Input::Text(character.into()))),
            Input::Backspace if ahead.last().is_some_and(is_text) => drop(ahead.pop()),
            Input::Backspace => return,
            _ => ahead.push(input.clone()),
        }
        Self::echo(&self.line, input, out);
        self.line.edit(if *input == Input::Enter { &Input::Kill } else { input });
    }
}

impl Program for Editor {
    fn profile(&self) -> Profile {
        let name = match self.kind {
            Kind::Generic if self.has_marks => "line".into(),
            Kind::Generic => return texts::generic_profile(),
            Kind::ReadlinePython => "python".into(),
            kind => format!("{kind:?}").to_lowercase(),
        };
        Profile::builtin(&name).unwrap()
    }

    fn start(&mut self, size: Size, out: &mut Output) {
        self.size = size;
        out.print("Welcome\r\n");
        self.open_line(out);
    }

    fn take(&mut self, input: &Input, out: &mut Output) {
        if self.ahead.is_some() {
            return self.take_ahead(input, out);
        }
        let (before, was) = (self.line.clone(), self.truth());
        match input {
            Input::Enter => return self.enter(out),
            Input::Redraw => return self.repaint(true, out),
            Input::Cancel => {
                (out.truth, self.is_continuing) = (Truth::MayBeEmpty, false);
                self.close_line("^C", out);
                return self.open_line(out);
            }
            Input::Recall => {
                self.line = Line::default();
                self.line.edit(&Input::Text(self.last_command.clone()));
            }
            _ => self.line.edit(input),
        }
        out.truth = was.min(self.truth());
        // This takes the cursor back to where the line begins, with only blanks behind it.
        if before.is_blank() && *input == Input::Recall && !self.is_continuing {
            out.truth = out.truth.min(Truth::InvisibleDraft);
        }
        let count = out.pieces.len();
        if self.kind == Kind::Generic {
            Self::echo(&before, input, out)
        } else {
            self.draw(out)
        }
        if out.pieces.len() == count {
            // A piece must say what is now true.
            out.print("\x1b[m");
        }
        out.settle(self.truth());
    }

    fn resize(&mut self, size: Size, out: &mut Output) {
        self.size = size;
        if self.kind != Kind::Generic && self.ahead.is_none() {
            self.repaint(false, out);
        }
    }

    fn finish(&mut self, reads_keys: bool, out: &mut Output) {
        let Some(mut ahead) = self.ahead.take() else { return };
        if reads_keys {
            ahead.clear();
        }
        if self.kind == Kind::Generic && !ahead.contains(&Input::Enter) && !reads_keys {
            let held = self.line.clone();
            out.truth = self.truth();
            self.open_line(out);
            (self.has_early_keys, self.line) = (!held.text.is_empty(), held);
            return;
        }
        let first = out.pieces.len();
        self.open_line(out);
        ahead.iter().for_each(|input| self.take(input, out));
        if !ahead.contains(&Input::Enter) {
            // The kernel has echoed these keys, so they count as a draft before the editor has drawn them.
            let truth = self.truth();
            out.pieces.range_mut(first..).for_each(|piece| piece.truth = truth);
        }
    }

    fn tty(&self) -> Tty {
        let is_canonical = self.kind == Kind::Generic || self.ahead.is_some();
        let runs_another = self.ahead.is_some() && matches!(self.kind, Kind::Bash | Kind::Zsh | Kind::Fish);
        Tty {
            has_reader: None,
            canonical_limit: is_canonical.then_some(4095),
            echo: Some(is_canonical),
            foreground: Some(OWN_GROUP + u32::from(runs_another)),
            leader_in_foreground: Some(!runs_another),
            has_editor_modes: !is_canonical,
        }
    }

    fn is_full_screen(&self) -> bool {
        false
    }

    fn line(&self) -> Option<&Line> {
        self.ahead.is_none().then_some(&self.line)
    }

    fn is_continuing(&self) -> bool {
        self.is_continuing
    }

    fn holds_keys_from_before_the_prompt(&self) -> bool {
        self.kind == Kind::Generic && (self.has_early_keys || self.ahead.is_some() && !self.line.text.is_empty())
    }

    fn knows(&self, input: &Input) -> bool {
        let (is_generic, is_running) = (self.kind == Kind::Generic, self.ahead.is_some());
        match input {
            Input::Text(_) | Input::Backspace | Input::Cancel => true,
            Input::Enter => !(is_generic && is_running),
            Input::Kill => !is_running,
            Input::Paste(_) => self.pastes() && !is_running,
            Input::Recall => !is_generic,
            _ => !is_generic && !is_running,
        }
    }

    fn reply(&self) -> &str {
        self.reply.trim_end()
    }
}
