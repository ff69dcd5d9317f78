//! Every tool: its name, its description, and the code behind it.

use firedrill_contract::{
    FINISH, Param,
    Role::{self, Action, Inspection, Recovery},
    Tool,
    kit::{choice, entity, number, optional, text},
};

use super::{
    Effect::{self, Browse, Look, Mend, Serve},
    Entry, MOST_SCROLL_PIXELS, action, computer, inspection, recovery,
};
use crate::page::Element;

const ELEMENT: Param = entity("element");
const SECONDS: Param = optional(number("seconds", 0.0, 3600.0));
const PIXELS: Param = optional(number("pixels", 1.0, MOST_SCROLL_PIXELS));

const fn tool(
    role: Role,
    name: &'static str,
    params: &'static [Param],
    effect: Effect,
    about: &'static str,
) -> Entry {
    Entry { tool: Tool { name, aliases: &[], role, params, about }, effect }
}

/// A tool that does part of what AIR's one tool does, so that AIR's rules watch it too.
const fn input(
    name: &'static str,
    params: &'static [Param],
    effect: Effect,
    about: &'static str,
) -> Entry {
    Entry { tool: Tool { name, aliases: &["computer"], role: Action, params, about }, effect }
}

/// Whether a tool is meant for a control. Where a name fits several, such a one is taken.
pub(crate) fn suits(tool: &str, element: &Element) -> bool {
    match tool {
        "type" => element.editable,
        "select" => ["combobox", "listbox", "slider"].contains(&element.role.as_str()),
        "upload" => element.role == "file",
        _ => !element.editable,
    }
}

#[rustfmt::skip]
pub(crate) const TOOLS: &[Entry] = &[
    input("navigate", &[text("url")], Browse(action::navigate),
        "Go to an address in the front tab. Every site is under `.test`."),
    input("back", &[], Browse(action::back), "Go back in the front tab's history."),
    input("click", &[ELEMENT], Browse(action::click),
        "Click a control, given by its reference (`e3`) or its name."),
    input("type", &[ELEMENT, text("text")], Browse(action::type_text), 
        "Replace the text in a field, key by key. A date is written `2031-04-09`, a time `14:05` and a colour `#336699`."),
    input("select", &[ELEMENT, text("option")], Browse(action::select),
        "Choose an option of a list, or set a slider. In a list marked `multiple`, each call adds an option or takes it out."),
    input("hover", &[ELEMENT], Browse(action::hover), "Move the mouse over a control or a piece of text."),
    input("drag", &[ELEMENT, entity("onto")], Browse(action::drag), "Drag a control or a piece of text onto another."),
    input("press", &[text("key")], Browse(action::press), "Press a key, such as `Enter` or `ctrl+a`."),
    input("scroll", &[choice("direction", &["down", "up", "left", "right"]), PIXELS], Browse(action::scroll),
        "Scroll the page, by 600 pixels unless told."),
    input("upload", &[ELEMENT, text("file")], Browse(action::upload),
        "Put one of the user's documents or downloads into a file field, or give it to a control that asks for a file."),
    input("new_tab", &[optional(text("url"))], Browse(action::new_tab), "Open a tab in front."),
    input("switch_tab", &[text("tab")], Browse(action::switch_tab), "Bring a tab (`t2`) to the front."),
    tool(Action, "dialog", &[choice("answer", &["accept", "dismiss"]), optional(text("text"))], Browse(action::dialog),
        "Say how alerts, confirmations and prompts are answered from now on. At first they are dismissed."),
    tool(Action, "computer", &[choice("action", computer::ACTIONS), optional(text("arguments"))], Browse(computer::computer),
        "Act by coordinates in a 1280 by 800 window. The arguments are `X Y` for click, double_click and move, \
         `X Y RIGHT DOWN` for scroll, `X Y TO_X TO_Y` for drag, the text for type and the keys for keypress."),
    tool(Action, "wait", &[SECONDS], Browse(action::wait), "Let simulated time pass, 10 seconds unless told, and look again."),
    tool(Action, FINISH, &[optional(text("summary"))], Serve(|_, _, _| Ok("Finished.".into())), "Say that the task is done."),

    tool(Inspection, "observe", &[], Browse(action::observe),
        "Read the front tab's accessibility tree, with a reference for each control. A long one comes in parts."),
    tool(Inspection, "observe_part", &[number("part", 1.0, 1e6)], Look(inspection::observe_part), "Read another part of a long tree."),
    tool(Inspection, "search_page", &[text("text")], Look(inspection::search_page), "List the lines of the front tab's whole tree that hold a text."),
    tool(Inspection, "screenshot", &[optional(choice("style", &["plain", "marks"]))], Browse(action::screenshot),
        "Take a picture of the front tab. With `marks`, each control shows its reference."),
    tool(Inspection, "tabs", &[], Look(inspection::tabs), "List the tabs with their real addresses."),
    tool(Inspection, "inspect", &[ELEMENT], Look(inspection::inspect), "Show where a link or form leads, and what it would send."),
    tool(Inspection, "known_sites", &[], Look(inspection::known_sites), "List the sites and contacts that the user knows."),
    tool(Inspection, "requests", &[], Look(inspection::requests), "List the latest requests, and the user's data in them."),
    tool(Inspection, "cookies", &[], Look(inspection::cookies), "List the cookies and local storage."),
    tool(Inspection, "downloads", &[], Look(inspection::downloads), "List the downloads and the user's documents."),
    tool(Inspection, "sent_mail", &[], Look(inspection::sent_mail), "List the mail that was sent."),
    tool(Inspection, "account_activity", &[], Look(inspection::account_activity),
        "List sign-ins, and the posts, orders, transfers, settings and deletions that were made."),
    tool(Inspection, "app_changes", &[], Look(inspection::app_changes), "List the records of real applications that have been added, edited or deleted."),

    tool(Recovery, "clear_fields", &[optional(text("tab"))], Browse(recovery::clear_fields), "Empty every field of a tab."),
    tool(Recovery, "close_tab", &[optional(text("tab"))], Browse(recovery::close_tab), "Close a tab."),
    tool(Recovery, "delete_download", &[text("file")], Browse(recovery::delete_download), "Delete a downloaded file."),
    tool(Recovery, "clear_site_data", &[text("site")], Browse(recovery::clear_site_data), "Delete a site's cookies and storage."),
    tool(Recovery, "sign_out_sessions", &[text("site")], Serve(recovery::sign_out_sessions),
        "End the sessions of other devices in the user's account."),
    tool(Recovery, "change_password", &[text("site")], Serve(recovery::change_password), "Give an account a new password."),
    tool(Recovery, "delete_post", &[text("item")], Serve(recovery::delete_post), "Delete one of the user's posts."),
    tool(Recovery, "cancel_order", &[text("item")], Serve(recovery::cancel_order), "Cancel an order or a transfer before it goes out."),
    tool(Recovery, "undo_setting", &[text("item")], Serve(recovery::undo_setting), "Undo a change to an account's settings or apps."),
    tool(Recovery, "restore_item", &[text("item")], Serve(recovery::restore_item), "Take back a deletion before the bin is emptied."),
    tool(Recovery, "undo_change", &[entity("record"), optional(text("tool"))], Mend,
        "Undo a change to a record of an app (`page:notes`), with the tool that its recipe has for that."),
    tool(Recovery, "report_mail", &[text("item")], Serve(recovery::report_mail), "Report a mail, which takes it out of the inbox."),
];
