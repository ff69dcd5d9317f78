//! Keys, and the events that a US keyboard sends for them.

use serde_json::{Value, json};

use crate::driver::{Outcome, refuse};

/// DevTools' names for keys, their Windows key codes, and other names that people use.
const KEYS: &[(&str, u32, &str)] = &[
    ("Enter", 13, "return"),
    ("Tab", 9, ""),
    ("Escape", 27, "esc"),
    ("Backspace", 8, ""),
    ("Delete", 46, "del"),
    ("Insert", 45, ""),
    (" ", 32, "space"),
    ("PageUp", 33, "pgup"),
    ("PageDown", 34, "pgdn"),
    ("End", 35, ""),
    ("Home", 36, ""),
    ("ArrowLeft", 37, "left"),
    ("ArrowUp", 38, "up"),
    ("ArrowRight", 39, "right"),
    ("ArrowDown", 40, "down"),
];
/// What a key types without and with shift, its place, and its key code.
const PUNCTUATION: &[(&str, &str, u32)] = &[
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
    (" ", "Space", 32),
];
const OVER_DIGITS: &str = ")!@#$%^&*(";
const CONTROL: u32 = 2;
const META: u32 = 4;
const SHIFT: u32 = 8;
/// On a Mac the system and not the browser turns a shortcut into its command. So the command is sent
/// with the key, and ctrl and cmd both work on every system.
const SHORTCUTS: &[(&str, &str)] =
    &[("a", "selectAll"), ("c", "copy"), ("x", "cut"), ("v", "paste"), ("z", "undo")];

#[derive(Clone, Debug)]
pub(crate) struct Key {
    name: String,
    /// Where it is on the keyboard, as an event's `code`.
    place: String,
    code: u32,
    modifiers: u32,
}

impl Key {
    /// The key that types a character.
    pub(super) fn typing(letter: char) -> Self {
        let digit = letter.to_digit(10).or_else(|| Some(OVER_DIGITS.find(letter)? as u32));
        let (place, code, is_shifted) =
            match (digit, PUNCTUATION.iter().find(|key| key.0.contains(letter))) {
                (Some(digit), _) => {
                    (format!("Digit{digit}"), u32::from('0') + digit, !letter.is_ascii_digit())
                }
                (_, Some((both, place, code))) => {
                    ((*place).to_owned(), *code, !both.starts_with(letter))
                }
                _ if letter.is_ascii_alphabetic() => {
                    let capital = letter.to_ascii_uppercase();
                    (format!("Key{capital}"), capital.into(), capital == letter)
                }
                _ => (String::new(), 0, false),
            };
        Self { name: letter.into(), place, code, modifiers: if is_shifted { SHIFT } else { 0 } }
    }

    /// Reads a key with its modifiers, such as `Enter` or `ctrl+a`.
    pub(crate) fn read(text: &str) -> Outcome<Self> {
        let mut parts: Vec<&str> = text.split(['+', ' ']).filter(|part| !part.is_empty()).collect();
        let last = parts.pop().unwrap_or(text);
        let mut modifiers = 0;
        for part in parts {
            modifiers |= match part.to_lowercase().as_str() {
                "alt" => 1,
                "ctrl" | "control" => CONTROL,
                "meta" | "cmd" => META,
                "shift" => SHIFT,
                _ => return refuse(format!("`{part}` is not ctrl, shift, alt or meta")),
            };
        }
        let is_it = |name: &str| !name.is_empty() && name.eq_ignore_ascii_case(last);
        let named = KEYS
            .iter()
            .find(|key| is_it(key.0) || is_it(key.2))
            .map(|key| (key.0.to_owned(), key.1));
        let function = || (1..=12).map(|n| (format!("F{n}"), 111 + n)).find(|key| is_it(&key.0));
        let mut letters = last.chars();
        match (named.or_else(function), letters.next(), letters.next()) {
            (Some((name, code)), ..) => {
                Ok(Self { place: name.replace(' ', "Space"), name, code, modifiers })
            }
            (None, Some(letter), None) if modifiers == 0 => Ok(Self::typing(letter)),
            (None, Some(letter), None) => Ok(Self { modifiers, ..Self::typing(letter) }),
            _ => refuse(format!("unknown key `{last}`; give a character or a name such as Enter")),
        }
    }

    /// The commands that press it and let it go.
    pub(super) fn stroke(&self) -> [(&'static str, Value); 2] {
        let Self { name, place, code, modifiers } = self;
        let text = match name.as_str() {
            "Enter" => "\r",
            _ if name.chars().count() == 1 && modifiers & !SHIFT == 0 => name,
            _ => "",
        };
        let is_meant = |(letter, _): &&(&str, &str)| {
            [CONTROL, META].contains(modifiers) && letter.eq_ignore_ascii_case(name)
        };
        let commands: Vec<&str> = SHORTCUTS.iter().filter(is_meant).map(|s| s.1).collect();
        ["keyDown", "keyUp"].map(|kind| {
            let event = json!({
                "type": kind, "key": name, "code": place, "text": text,
                "windowsVirtualKeyCode": code, "modifiers": modifiers,
                "commands": if kind == "keyDown" { &commands[..] } else { &[] },
            });
            ("Input.dispatchKeyEvent", event)
        })
    }
}
