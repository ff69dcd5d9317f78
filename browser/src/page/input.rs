//! Mouse and keyboard input, as trusted events.

use serde_json::{Value, json};

use super::{Element, Key, Session, tree::format_of};
use crate::driver::{Command, Fault, Outcome, refuse};

/// Of a longer text, the beginning is pasted.
const MOST_KEYS_TYPED: usize = 200;
const MOVES_A_DRAG: u32 = 5;
const MOST_SLIDER_KEYS: usize = 1000;

pub(crate) type Point = [f64; 2];

/// One thing done to a page.
#[derive(Clone, Debug)]
pub(crate) enum Input {
    /// A point, and how many times.
    Click(Point, u32),
    Move(Point),
    Drag(Point, Point),
    /// Types where the focus is.
    Type(String),
    Press(Key),
    /// From a point, by a distance.
    Scroll(Point, Point),
}

fn mouse(kind: &str, [x, y]: Point, count: u32) -> Command {
    let button = if count == 0 { "none" } else { "left" };
    let held = u8::from(count > 0 && kind != "mouseReleased");
    let event = json!({"type": kind, "x": x, "y": y, "button": button, "buttons": held, "clickCount": count});
    ("Input.dispatchMouseEvent", event)
}

/// A line break or a tab is put in as text, since its key would send the form or leave the field.
fn typing(text: &str) -> Vec<Command> {
    let paste = |text: &str| ("Input.insertText", json!({"text": text}));
    let start = text.char_indices().rev().nth(MOST_KEYS_TYPED - 1).map_or(0, |(at, _)| at);
    let mut commands = Vec::from_iter((start > 0).then(|| paste(&text[..start])));
    for letter in text[start..].replace("\r\n", "\n").chars() {
        if letter.is_control() || letter.len_utf16() > 1 {
            commands.push(paste(&letter.to_string()));
        } else {
            commands.extend(Key::typing(letter).stroke());
        }
    }
    commands
}

impl Session {
    pub(crate) fn give(&mut self, tab: usize, input: &Input) -> Outcome<()> {
        match input {
            Input::Click(point, times) => {
                let click = |count| {
                    ["mousePressed", "mouseReleased"].map(|kind| mouse(kind, *point, count))
                };
                let arrival = mouse("mouseMoved", *point, 0);
                self.events(tab, [arrival].into_iter().chain((1..=*times).flat_map(click)))
            }
            Input::Move(point) => self.events(tab, [mouse("mouseMoved", *point, 0)]),
            Input::Drag(from, to) => {
                self.grab(tab, *from)?;
                self.drop_at(tab, *from, *to)
            }
            Input::Type(text) => self.events(tab, typing(text)),
            Input::Press(key) => self.events(tab, key.stroke()),
            Input::Scroll(point, [right, down]) => {
                self.must_draw = true;
                let inner = self.node_at(tab, *point)?;
                let scroll = |node| self.script_on(tab, node, "scrollRound", json!([right, down]));
                if inner.map(scroll).transpose()? != Some(true.into()) {
                    self.script(tab, "scrollPage", json!([right, down]))?;
                }
                Ok(())
            }
        }
    }

    pub(crate) fn grab(&mut self, tab: usize, point: Point) -> Outcome<()> {
        self.events(tab, [mouse("mouseMoved", point, 0), mouse("mousePressed", point, 1)])
    }

    /// Each move is awaited, since the browser starts a drag only once it has seen one.
    pub(crate) fn drop_at(&mut self, tab: usize, from: Point, to: Point) -> Outcome<()> {
        // The last move is made twice: the first enters the target, and the second is over it.
        for step in (1..=MOVES_A_DRAG).chain([MOVES_A_DRAG]) {
            let share = f64::from(step) / f64::from(MOVES_A_DRAG);
            let point = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share);
            self.events(tab, [mouse("mouseMoved", point, 1)])?;
            self.pass(0.0)?;
        }
        self.events(tab, [mouse("mouseReleased", to, 1)])?;
        self.must_draw = true;
        Ok(())
    }

    /// Replaces a field's text.
    pub(crate) fn fill(&mut self, tab: usize, field: &Element, text: &str) -> Outcome<()> {
        if let Some(format) = format_of(&field.input_type) {
            return match self.script_on(tab, field.node, "set", json!([text]))? {
                Value::Bool(true) => Ok(()),
                _ => refuse(format!("{} takes a value like {format}, not `{text}`", field.title())),
            };
        }
        self.script_on(tab, field.node, "selectAll", json!([]))?;
        let keys =
            if text.is_empty() { Key::read("Delete")?.stroke().into() } else { typing(text) };
        self.events(tab, keys)
    }

    /// Chooses an option of a `<select>`. Where several can be chosen, one that was is let go.
    pub(crate) fn choose(&mut self, tab: usize, list: &Element, option: &str) -> Outcome<()> {
        match self.script_on(tab, list.node, "choose", json!([option]))? {
            Value::Bool(true) => Ok(()),
            _ => refuse(format!("the option `{option}` is disabled")),
        }
    }

    /// Sets a slider. One that a script draws is moved by its arrow keys.
    pub(crate) fn slide(&mut self, tab: usize, slider: &Element, wanted: f64) -> Outcome<()> {
        if slider.input_type == "range" {
            return self.script_on(tab, slider.node, "set", json!([wanted.to_string()])).map(drop);
        }
        self.script_on(tab, slider.node, "selectAll", json!([]))?;
        let mut last_gap = f64::INFINITY;
        for _ in 0..MOST_SLIDER_KEYS {
            let level = self.script_on(tab, slider.node, "level", json!([]))?.as_f64();
            let gap = wanted - level.unwrap_or(wanted);
            if gap == 0.0 || gap.abs() >= last_gap {
                break;
            }
            last_gap = gap.abs();
            self.events(tab, Key::read(if gap > 0.0 { "right" } else { "left" })?.stroke())?;
            self.pass(0.0)?;
        }
        Ok(())
    }

    /// An event may take its page away before it is acknowledged, which is no refusal.
    fn events(&mut self, tab: usize, events: impl IntoIterator<Item = Command>) -> Outcome<()> {
        self.has_changed = true;
        match self.send_all(tab, events.into_iter().collect()) {
            Ok(_) | Err(Fault::Refused(_)) => Ok(()),
            Err(fault) => Err(fault),
        }
    }
}
