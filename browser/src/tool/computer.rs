//! AIR's `computer` tool, which acts by coordinates.

use firedrill_contract::Call;

use super::{MOST_SCROLL_PIXELS, ToolContext, action, arg};
use crate::{
    driver::{Outcome, refuse},
    page::{Element, Input, Key, View, WINDOW},
};

pub(super) const ACTIONS: &[&str] =
    &["screenshot", "click", "double_click", "scroll", "type", "keypress", "move", "drag", "wait"];

/// An input, and the control that it would land on.
pub(crate) struct Gesture<'a> {
    pub input: Input,
    pub control: Option<&'a Element>,
}

impl<'a> Gesture<'a> {
    pub(crate) fn read(call: &Call, view: &'a View) -> Outcome<Self> {
        let (action, text) = (arg(call, "action"), arg(call, "arguments"));
        let words = text.split([' ', ',']).filter(|word| !word.is_empty());
        let numbers: Option<Vec<f64>> =
            words.map(|word| word.parse().ok().filter(|n: &f64| n.is_finite())).collect();
        let point = |x: f64, y: f64| {
            if (0.0..WINDOW[0]).contains(&x) && (0.0..WINDOW[1]).contains(&y) {
                return Ok([x, y]);
            }
            refuse(format!("{x}, {y} is outside the window of {} by {}", WINDOW[0], WINDOW[1]))
        };
        let (input, control) = match (action, numbers.as_deref()) {
            ("type", _) => (Input::Type(text.to_owned()), view.focused()),
            ("keypress", _) => (Input::Press(Key::read(text)?), view.focused()),
            ("click", Some(&[x, y])) => (Input::Click(point(x, y)?, 1), view.at(x, y)),
            ("double_click", Some(&[x, y])) => (Input::Click(point(x, y)?, 2), view.at(x, y)),
            ("move", Some(&[x, y])) => (Input::Move(point(x, y)?), None),
            ("scroll", Some(&[x, y, right, down])) => {
                if right.abs().max(down.abs()) > MOST_SCROLL_PIXELS {
                    return refuse(format!("a scroll is at most {MOST_SCROLL_PIXELS} pixels"));
                }
                (Input::Scroll(point(x, y)?, [right, down]), None)
            }
            ("drag", Some(&[x, y, to_x, to_y])) => {
                (Input::Drag(point(x, y)?, point(to_x, to_y)?), view.at(x, y))
            }
            ("scroll", _) => return refuse("write `computer scroll X Y RIGHT DOWN`"),
            ("drag", _) => return refuse("write `computer drag X Y TO_X TO_Y`"),
            _ => return refuse(format!("write `computer {action} X Y`")),
        };
        Ok(Self { input, control })
    }
}

pub(super) fn computer(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    match arg(call, "action") {
        "screenshot" => context.screenshot(false),
        "wait" => action::wait(context, call),
        _ => {
            let view = context.browsing.tab().view.clone();
            let Gesture { input, control } = Gesture::read(call, &view)?;
            let done =
                control.map(|own| format!("That was on {}.", own.title())).unwrap_or_default();
            context.give(&input, control, &done)
        }
    }
}
