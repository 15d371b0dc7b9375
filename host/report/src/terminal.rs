use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use jiff::SignedDuration;
use unwedge_model::Verdict;

pub const ALARM: Style = AnsiColor::Red.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const COMMAND: Style = AnsiColor::Cyan.on_default();

pub fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Ok => AnsiColor::Green.on_default(),
        Verdict::Waiting => AnsiColor::Blue.on_default().bold(),
        Verdict::Unknown => AnsiColor::Magenta.on_default().bold(),
        Verdict::Warn => AnsiColor::Yellow.on_default().bold(),
        Verdict::Wedged | Verdict::Reject | Verdict::Error => ALARM,
    }
}

/// Where to wrap prose. In a pipe it stays on one line, for `grep`.
pub fn width() -> Option<usize> {
    let size = io::stdout().is_terminal().then(terminal_size::terminal_size).flatten();
    size.map(|(columns, _)| usize::from(columns.0).clamp(40, 120))
}

/// Whether a terminal might obey a character instead of showing it.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the active characters that JSON lets through. They can stand only inside its strings.
pub struct InertJson<W>(pub W);

impl<W: Write> Write for InertJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let unusual = (bytes.iter().copied().max() >= Some(0x7f)).then(|| String::from_utf8_lossy(bytes));
        let mut rest = unusual.as_deref().unwrap_or_default();
        while let Some((at, c)) = rest.char_indices().find(|(_, c)| *c >= '\x7f' && is_active(*c)) {
            write!(self.0, "{}\\u{:04x}", &rest[..at], u32::from(c))?;
            rest = &rest[at + c.len_utf8()..];
        }
        self.0.write_all(if unusual.is_some() { rest.as_bytes() } else { bytes })?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Text from an object or a plugin, unable to move the cursor, start a line or reverse what follows.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => safe.push(' '),
            c if is_active(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe.into()
}

pub fn ago(elapsed: SignedDuration) -> String {
    match elapsed.as_mins() {
        ..0 => "in the future: check the clock or `--now`".into(),
        0 => "just now".into(),
        minutes @ ..120 => format!("{minutes}m ago"),
        minutes @ ..2880 => format!("{}h{}m ago", minutes / 60, minutes % 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}
