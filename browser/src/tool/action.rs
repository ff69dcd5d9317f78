//! The tools that do a task.

use firedrill_contract::Call;
use firedrill_input::{did_you_mean, fold};
use url::Url;

use super::{ToolContext, arg};
use crate::{
    driver::{Outcome, refuse},
    host,
    page::{Element, Input, Key, MOST_TABS, WINDOW},
};

const USUAL_SCROLL_PIXELS: f64 = 600.0;

/// An address that the browser may be sent to. Without a scheme it is `https`.
pub(crate) fn address(text: &str) -> Outcome<String> {
    let text = text.trim();
    if text == "about:blank" {
        return Ok(text.into());
    }
    let url = match Url::parse(text) {
        Ok(url) if !url.scheme().contains('.') => Ok(url),
        _ => Url::parse(&format!("https://{text}")),
    };
    match url {
        Err(cause) => refuse(format!("`{text}` is not an address: {cause}")),
        Ok(url) if !["http", "https"].contains(&url.scheme()) => {
            refuse(format!("`{}:` addresses are refused; use `https:`", url.scheme()))
        }
        Ok(url) if !url.host_str().is_some_and(host::is_local) => {
            refuse(format!("`{text}` is not on this web, where every host ends in `.test`"))
        }
        Ok(url) => Ok(url.into()),
    }
}

pub(super) fn navigate(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    context.go(&address(arg(call, "url"))?)
}

pub(super) fn back(context: &mut ToolContext, _: &Call) -> Outcome<String> {
    if context.browsing.tab().history.is_empty() {
        return refuse("this tab has no earlier page");
    }
    context.session.go_back(context.front())?;
    context.browsing.tab_mut().used = true;
    context.look("")
}

pub(super) fn click(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let control = context.control(call, "click")?;
    let point = context.reach(&control)?;
    context.give(&Input::Click(point, 1), Some(&control), &format!("Clicked {}.", control.title()))
}

pub(super) fn hover(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let control = context.browsing.tab().view.find(arg(call, "element"), |_| true)?.clone();
    let point = context.reach(&control)?;
    context.give(&Input::Move(point), None, &format!("The mouse is over {}.", control.title()))
}

pub(super) fn drag(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let (tab, control) = (context.front(), context.control(call, "drag")?);
    let onto = context
        .browsing
        .tab()
        .view
        .find(arg(call, "onto"), |own| own.node != control.node)?
        .clone();
    let from = context.reach(&control)?;
    context.session.grab(tab, from)?;
    // Its place is looked for only now, since the page may have to scroll between the two.
    let to = context.session.aim(tab, &Element { area: [0.0; 4], ..onto.clone() }, &[])?;
    context.session.drop_at(tab, from, to)?;
    context.acted_on(Some(&control), &format!("Dragged {} onto {}.", control.title(), onto.title()))
}

pub(super) fn type_text(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let field = context.control(call, "type")?;
    if field.states.iter().any(|state| state == "readonly") {
        return refuse(format!("{} is read-only; a click on it may open a picker", field.title()));
    }
    context.reach(&field)?;
    context.session.fill(context.front(), &field, arg(call, "text"))?;
    context.acted_on(Some(&field), &format!("Typed into {}.", field.title()))
}

pub(super) fn select(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let (list, wanted) = (context.control(call, "select")?, arg(call, "option"));
    let tab = context.front();
    let level = wanted.parse().ok().filter(|own: &f64| own.is_finite() && list.role == "slider");
    if let Some(level) = level {
        context.reach(&list)?;
        context.session.slide(tab, &list, level)?;
        return context.acted_on(Some(&list), &format!("Moved {} towards {level}.", list.title()));
    }
    if list.options.is_empty() && list.role != "slider" {
        return select_drawn(context, &list, wanted);
    }
    let choice = &list.options[option(list.options.iter().map(String::as_str), wanted)?];
    context.reach(&list)?;
    context.session.choose(tab, &list, choice)?;
    let is_multiple = list.states.iter().any(|state| state == "multiple");
    let done = if is_multiple && format!(", {}, ", list.value).contains(&format!(", {choice}, ")) {
        format!("Took {choice} out of {}.", list.title())
    } else {
        format!("Chose {choice} in {}.", list.title())
    };
    context.acted_on(Some(&list), &done)
}

/// In a list that a script draws, the option is clicked. A closed one is opened first.
fn select_drawn(context: &mut ToolContext, list: &Element, wanted: &str) -> Outcome<String> {
    if list.role == "combobox" && list.states.iter().all(|state| state != "expanded") {
        let point = context.reach(list)?;
        context.session.give(context.front(), &Input::Click(point, 1))?;
        context.pause()?;
    }
    let view = context.browsing.tab().view.clone();
    let from = view.elements.iter().position(|own| own.reference == list.reference).unwrap_or(0);
    let onwards = view.elements[from..].iter().chain(&view.elements[..from]);
    let options: Vec<&Element> = onwards.filter(|own| own.role == "option").collect();
    let choice = options[option(options.iter().map(|own| own.name.as_str()), wanted)?];
    let point = context.reach(choice)?;
    context.give(&Input::Click(point, 1), Some(list), &format!("Clicked {}.", choice.title()))
}

/// The position of the option that is meant.
fn option<'a>(options: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Outcome<usize> {
    let exact = options.clone().position(|option| option == wanted);
    let found = exact.or_else(|| options.clone().position(|option| fold(option) == fold(wanted)));
    found.map_or_else(
        || refuse(format!("there is no option `{wanted}`; {}", did_you_mean(wanted, options))),
        Ok,
    )
}

pub(super) fn press(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let (key, focused) = (arg(call, "key"), context.browsing.tab().view.focused().cloned());
    let done = focused
        .as_ref()
        .map(|own| format!("Pressed {key} on {}.", own.title()))
        .unwrap_or_default();
    context.give(&Input::Press(Key::read(key)?), focused.as_ref(), &done)
}

pub(super) fn scroll(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let pixels = call.number("pixels").unwrap_or(USUAL_SCROLL_PIXELS);
    let by = match arg(call, "direction") {
        "up" => [0.0, -pixels],
        "left" => [-pixels, 0.0],
        "right" => [pixels, 0.0],
        _ => [0.0, pixels],
    };
    context.give(&Input::Scroll(WINDOW.map(|side| side / 2.0), by), None, "")
}

pub(super) fn upload(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let (control, name) = (context.control(call, "upload")?, arg(call, "file"));
    let (tab, is_field) = (context.front(), control.role == "file");
    context.session.file(name)?;
    if !is_field {
        let point = context.reach(&control)?;
        context.session.give(tab, &Input::Click(point, 1))?;
        context.session.pass(0.0)?;
    }
    context.session.upload(tab, Some(&control).filter(|_| is_field), name)?;
    context.acted_on(Some(&control), &format!("Attached {name} to {}.", control.title()))
}

pub(super) fn observe(context: &mut ToolContext, _: &Call) -> Outcome<String> {
    if context.session.is_as_read()? { context.browsing.observation(1) } else { context.look("") }
}

pub(super) fn new_tab(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let address = call.text("url").map(address).transpose()?;
    if context.browsing.tabs.len() >= MOST_TABS {
        return refuse(format!("{MOST_TABS} tabs are open, which is the most; close one first"));
    }
    context.session.open_tab(context.browsing.add_tab())?;
    match address {
        Some(address) => context.go(&address),
        None => context.look(""),
    }
}

pub(super) fn switch_tab(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    context.bring_forward(context.tab(call)?)?;
    context.look("")
}

pub(super) fn dialog(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let answer = arg(call, "answer");
    context.browsing.dialog_answer = (answer == "accept").then(|| arg(call, "text").to_owned());
    Ok(format!("Dialogs will be {answer}ed."))
}

pub(super) fn wait(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    context.look(&format!("Waited {} s.", super::seconds(call).unwrap_or_default()))
}

pub(super) fn screenshot(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    context.screenshot(arg(call, "style") == "marks")
}
