//! The programs, each with a key that writes its editor's caret and line to the file `line`, and then a NUL.

use std::path::Path;

use fastrand::Rng;
use ptyfence::{Profile, SessionSpec, Size};

/// The key, as tmux names it.
pub const DUMP_KEY: &str = "C-t";
pub const SIZE: Size = Size::new(60, 12);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Editor {
    Bash,
    Zsh,
    Fish,
    Python311,
    Python313,
    Node,
}

#[derive(Debug)]
pub struct Program {
    pub editor: Editor,
    pub prompt: &'static str,
    pub is_vi: bool,
    /// Whether the profile's script and variables reach it, as they do not over ssh.
    pub has_marks: bool,
}

const PYTHON: &str = r#"
import sys
def log(word): print(word, file=open('log', 'a'), flush=True)
def dump(caret, line):
    with open('line', 'w') as file: file.write(f'{caret} {line}\0')
if sys.version_info < (3, 13):
    import readline
    sys.__interactivehook__ = lambda: None
    readline.set_completer(lambda *_: dump(readline.get_endidx(), readline.get_line_buffer()))
    for keymap in ['emacs', 'vi-command', 'vi-insert']:
        readline.parse_and_bind(f'set keymap {keymap}')
        readline.parse_and_bind(r'"\C-t": possible-completions')
    readline.parse_and_bind('set editing-mode MODE')
else:
    from _pyrepl import commands, readline
    class Dump(commands.Command):
        def do(self): dump(self.reader.pos, self.reader.get_unicode())
    readline._get_reader().commands['dump'] = Dump
    readline._get_reader().bind(r'\C-t', 'dump')
"#;

const NODE: &str = r#"
const fs = require('fs');
globalThis.log = word => fs.appendFileSync('log', word + '\n');
setImmediate(() => process.stdin.on('keypress', (_, key) => {
    if (!key?.ctrl || key.name != 't') return;
    const editor = require('repl').repl;
    fs.writeFileSync('line', `${editor.cursor} ${editor.line}\0`);
}));
"#;

const BASH: &str = r#"
PS1='PROMPT'; HISTFILE=; set -o MODE
log() { echo "$1" >>log; }
dump() { printf '%s %s\0' "$READLINE_POINT" "$READLINE_LINE" >line; }
for keymap in emacs vi-insert vi-command; do bind -m $keymap -x '"\C-t": dump'; done
"#;

const ZSH: &str = r#"
PS1='PROMPT'; RPS1=right; KEYTIMEOUT=1; bindkey -A MODE main
log() { echo "$1" >>log }
dump() { printf '%s %s\0' "$CURSOR" "$BUFFER" >line }
zle -N dump
for keymap in emacs viins vicmd; do bindkey -M $keymap '^T' dump; done
source /usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh
"#;

const FISH: &str = r#"
set fish_greeting; set fish_key_bindings fish_MODE_key_bindings
function fish_prompt; echo -n 'PROMPT'; end
function fish_mode_prompt; end
function log; echo $argv[1] >>log; end
function dump; begin; commandline -C; commandline; printf '\0'; end >line; end
function fish_user_key_bindings; for mode in default insert; bind -M $mode \ct dump; end; end
"#;

impl Editor {
    pub const ALL: [Self; 6] = [Self::Bash, Self::Zsh, Self::Fish, Self::Python311, Self::Python313, Self::Node];

    pub fn is_shell(self) -> bool {
        matches!(self, Self::Bash | Self::Zsh | Self::Fish)
    }
}

impl Program {
    pub fn plain(editor: Editor) -> Self {
        let prompt = match editor {
            Editor::Python311 | Editor::Python313 => ">>> ",
            Editor::Node => "> ",
            _ => "me$ ",
        };
        Self { editor, prompt, is_vi: false, has_marks: true }
    }

    pub fn drawn(editor: Editor, rng: &mut Rng) -> Self {
        let plain = Self::plain(editor);
        let prompt = if editor.is_shell() {
            rng.choice(["me$ ", "~/dir # ", "➜  dir ", "λ "]).unwrap()
        } else {
            plain.prompt
        };
        let is_vi = rng.u8(..3) == 0 && !matches!(editor, Editor::Python313 | Editor::Node);
        Self { prompt, is_vi, has_marks: rng.u8(..3) > 0, ..plain }
    }

    pub fn profile(&self) -> Profile {
        let profile = Profile::for_program(self.command()[0]);
        let mut table: toml::Table = profile.source().parse().unwrap();
        table.retain(|key, _| self.has_marks || !matches!(key, "env" | "integration"));
        Profile::from_toml(&table.to_string()).unwrap()
    }

    fn command(&self) -> &'static [&'static str] {
        match self.editor {
            Editor::Bash => &["bash", "--rcfile", "rc"],
            Editor::Zsh => &["zsh", "-d"],
            Editor::Fish => &["fish"],
            Editor::Python311 => &["python3.11", "-q"],
            Editor::Python313 => &["python3.13", "-q"],
            Editor::Node => &["node", "-r", "./rc.js"],
        }
    }

    /// Writes its settings into `home`.
    pub fn spec(&self, home: &Path) -> SessionSpec {
        let (file, settings, [usual, vi]) = match self.editor {
            Editor::Bash => ("rc", BASH, ["emacs", "vi"]),
            Editor::Zsh => (".zshrc", ZSH, ["emacs", "viins"]),
            Editor::Fish => (".config/fish/config.fish", FISH, ["default", "vi"]),
            Editor::Python311 | Editor::Python313 => ("rc.py", PYTHON, ["emacs", "vi"]),
            Editor::Node => ("rc.js", NODE, ["", ""]),
        };
        for folder in [".config/fish", ".local/share/fish/generated_completions"] {
            std::fs::create_dir_all(home.join(folder)).unwrap();
        }
        let settings = settings.replace("PROMPT", self.prompt).replace("MODE", if self.is_vi { vi } else { usual });
        std::fs::write(home.join(file), settings).unwrap();
        let spec = SessionSpec::new(self.command()[0]).args(&self.command()[1..]).profile(self.profile());
        spec.size(SIZE).cwd(home).env("HOME", home).env("LC_ALL", "C.UTF-8").env("PYTHONSTARTUP", "rc.py")
    }

    /// The command that adds `word` to the file `log`.
    pub fn logging(&self, word: &str) -> String {
        if self.editor.is_shell() { format!("log {word}") } else { format!("log('{word}')") }
    }
}
