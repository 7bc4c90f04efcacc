//! Takes one runtime's screen, reader, plan and fence through a script.
//!
//! The byte 0xff parts its steps. A step's first byte says what it is:
//! `k` keys, `s` a submission's text, `i` an interrupt, `r` a resize, `t` the terminal's mode, `w` a wait, and
//! anything else output.

use std::time::{Duration, Instant, SystemTime};

use ptyfence::profile::{Holds, PipeReader, Plan, Prompt, Reader, Reading, Terminal};
use ptyfence::screen::{Effects, Screen};
use ptyfence::transport::Tty;
use ptyfence::{Limits, Profile, Size};

use super::fenced::Fenced;

pub fn play(profile: &Profile, script: &[u8]) {
    let mut size = Size::new(40, 12);
    let mut limits = Limits::default();
    (limits.input_bytes, limits.reply_bytes) = (64, 256);
    let (mut screen, mut reader, mut pipe) =
        (Screen::new(size, 20), Reader::new(profile), PipeReader::new(profile, &limits));
    let (start, mut elapsed, mut tty) = (Instant::now(), Duration::ZERO, Tty::default());
    let (mut plan, mut before) = (None::<Plan>, Reading::default());
    let mut fenced = Fenced::new(start, profile, size);
    for step in script.split(|&byte| byte == 0xff) {
        match step {
            [b'k', keys @ ..] => {
                reader.wrote(keys, screen.last_frame());
                fenced.write(start + elapsed, keys);
            }
            [b'i', ..] => fenced.interrupt(start + elapsed),
            [b's', text @ ..] => {
                let Ok(prompt) = Prompt::new(&String::from_utf8_lossy(text), false, 1 << 20) else { continue };
                plan = Plan::new(&prompt, profile, &Terminal { size, modes: screen.modes(), tty }).ok();
                plan.iter().for_each(|plan| reader.wrote(plan.bytes(), screen.last_frame()));
                let _ = Plan::framed(&prompt, profile);
                fenced.submit(start + elapsed, prompt);
            }
            [b'r', cols, rows, ..] => {
                size = Size::new(2 + u16::from(cols % 120), 1 + u16::from(rows % 40));
                screen.resize(size);
            }
            [b't', bits, ..] => {
                let (canonical_limit, foreground) = ((bits & 1 != 0).then_some(4095), u32::from(bits & 4));
                let (echo, leader_in_foreground) = (Some(bits & 2 != 0), Some(foreground == 0));
                let has_editor_modes = bits & 11 == 8;
                tty = Tty {
                    canonical_limit,
                    echo,
                    foreground: Some(foreground),
                    leader_in_foreground,
                    has_editor_modes,
                    has_reader: echo,
                };
            }
            [b'w', ..] => elapsed += Duration::from_secs(1),
            [kind, output @ ..] => {
                let mut effects = Effects::default();
                screen.feed(output, start + elapsed, &mut effects);
                fenced.output(start + elapsed, screen.modes(), effects, tty);
                pipe.feed(output);
                // Not every frame is read.
                if *kind == b'u' {
                    continue;
                }
            }
            [] => continue,
        }
        let Some(frame) = screen.frame(start + elapsed) else { continue };
        assert!(frame.cursor().col <= size.cols && frame.cursor().line - frame.top() < size.rows.into());
        let wall = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000) + elapsed;
        let reading = reader.read(frame, &tty, ptyfence::profile::Timestamp { at: start + elapsed, wall });
        fenced.look(start + elapsed, wall, &reading, tty);
        let _ = (reader.reply(frame), pipe.reply());
        if let Some(dialog) = &reading.dialog {
            assert!(dialog.selected.is_none_or(|selected| dialog.choice(selected).is_some()));
        }
        if let Some(plan) = &plan {
            let _ = (plan.echoed(&before, &reading), plan.cut(1 + step.len() % plan.bytes().len()));
            if let Some(composer) = &reading.composer {
                let holds = plan.compare(composer);
                let shows_ours = !matches!(holds, Holds::Nothing | Holds::Other);
                assert!(!composer.text.is_empty() || !shows_ours, "an empty composer has proved a text");
                let _ = (plan.erase(composer, &holds), profile.clear(composer));
            }
        }
        before = reading;
    }
    let mut viewer = Screen::new(size, 0);
    viewer.feed(&screen.repaint(), start, &mut Effects::default());
    assert_eq!(viewer.last_frame().text(), screen.last_frame().text(), "a repaint shows another screen");
}
