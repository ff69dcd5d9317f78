//! Makes a [`View`] of a tab's nodes. Roles, names and states are those of Chromium's accessibility tree.

use std::collections::HashMap;

use url::Url;

use super::{
    Element, View,
    dom::{Accessible, Dom, Node, tidy},
    view::{Block, Line, shorten},
};

#[rustfmt::skip]
const CONTROLS: &[&str] = &[
    "button", "checkbox", "combobox", "file", "link", "listbox", "menuitem", "menuitemcheckbox", "menuitemradio",
    "option", "radio", "searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem",
];
/// These get a line. All other roles only hold text.
#[rustfmt::skip]
const STRUCTURE: &[&str] = &[
    "alert", "alertdialog", "article", "banner", "canvas", "cell", "columnheader", "complementary", "contentinfo",
    "dialog", "figure", "form", "grid", "gridcell", "group", "heading", "iframe", "img", "list", "listitem", "log",
    "main", "menu", "menubar", "meter", "navigation", "progressbar", "radiogroup", "region", "row", "rowheader",
    "search", "status", "table", "tablist", "tabpanel", "toolbar", "tooltip", "tree", "treegrid", "video", "audio",
];
/// Their names repeat what is in them.
const NAMED_BY_CONTENT: &[&str] =
    &["cell", "columnheader", "gridcell", "heading", "row", "rowheader", "tooltip"];
const BLOCK_TAGS: &[&str] = &["dialog", "aside", "blockquote", "article", "section", "li"];
const STATES: &[&str] = &["expanded", "pressed", "selected", "readonly"];
const LONGEST_NAME: usize = 200;
const LONGEST_LINE: usize = 4000;
const LONGEST_BLOCK: usize = 2000;
/// HTML's parser nests no deeper than this, but a script can.
const DEEPEST: usize = 512;

/// ARIA's name for one of Chromium's roles.
fn role_of(node: &Node) -> &str {
    match node.accessible.as_ref().map_or("", |own| own.role.as_str()) {
        "" => "",
        _ if node.input_type() == "file" => "file",
        "Date" | "DateTime" | "InputTime" | "ColorWell" => "textbox",
        "DisclosureTriangle" | "DisclosureTriangleGrouped" => "button",
        "Iframe" | "IframePresentational" => "iframe",
        "LayoutTable" => "table",
        "LayoutTableRow" => "row",
        "LayoutTableCell" => "cell",
        "Canvas" => "canvas",
        "Video" => "video",
        "Audio" => "audio",
        "image" => "img",
        "doc-backlink" | "doc-biblioref" | "doc-glossref" | "doc-noteref" => "link",
        own if !CONTROLS.contains(&own) && is_editor(node) => "textbox",
        own => own,
    }
}

fn is_editor(node: &Node) -> bool {
    let has = |name| node.accessible.as_ref().is_some_and(|own| !own.property(name).is_empty());
    has("editable")
        && (node.attribute("contenteditable").is_some() || (node.tag == "body" && has("focusable")))
}

/// What a node takes from those that it lies in.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    nesting: usize,
    block: Option<usize>,
    item: Option<usize>,
    /// The field whose label this is in.
    labelled: Option<usize>,
    is_overlaid: bool,
    has_pointer: bool,
    /// The page has hidden it from the accessibility tree.
    is_concealed: bool,
}

struct Builder<'a> {
    dom: &'a Dom,
    view: View,
    /// Text that has no line yet.
    text: String,
    /// The positions in the view of each form, and of each block.
    forms: HashMap<usize, usize>,
    blocks: HashMap<usize, usize>,
}

/// The controls have no references yet.
pub(super) fn build(dom: &Dom, url: String) -> View {
    let mut view = View { url, ..View::default() };
    let Some(document) = dom.documents.first() else { return view };
    (view.title, view.scroll) = (shorten(&tidy(&document.title), LONGEST_NAME), document.scroll);
    let mut builder =
        Builder { dom, view, text: String::new(), forms: HashMap::new(), blocks: HashMap::new() };
    builder.walk(0, Place::default());
    builder.flush(0);
    builder.view
}

impl Builder<'_> {
    fn line(&mut self, depth: usize, text: String) {
        self.view.lines.push(Line { depth, text, element: None });
    }

    fn flush(&mut self, depth: usize) {
        let text = tidy(&std::mem::take(&mut self.text));
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let (most, _) = rest.split_at(rest.floor_char_boundary(LONGEST_LINE));
            let end = most.rfind(' ').filter(|_| most.len() < rest.len()).unwrap_or(most.len());
            self.line(depth, format!("text: {}", &rest[..end]));
            rest = rest[end..].trim_start();
        }
    }

    fn add_text(&mut self, at: usize, place: Place) {
        let node = &self.dom.nodes[at];
        let shown = node.accessible.as_ref().map(|own| own.name.as_str()).unwrap_or_default();
        let name = tidy(shown);
        let field = place.labelled.and_then(|own| self.dom.nodes[own].accessible.as_ref());
        if name.is_empty() || field.is_some_and(|field| tidy(&field.name).contains(&name)) {
            self.text.extend((node.layout.is_some() || node.text.trim().is_empty()).then_some(' '));
            return;
        }
        let gap = |is_there| if is_there { " " } else { "" };
        let ends =
            [node.text.starts_with(char::is_whitespace), node.text.ends_with(char::is_whitespace)];
        self.text.extend([gap(ends[0]), &name, gap(ends[1])]);
        self.view.texts.push(Element {
            role: "text".into(),
            name,
            overlaid: place.is_overlaid,
            block: place.block.and_then(|own| self.blocks.get(&own).copied()),
            node: self.dom.nodes[node.parent.unwrap_or(at)].id,
            area: node.layout.as_ref().map(|own| own.area).unwrap_or_default(),
            ..Element::default()
        });
    }

    fn walk(&mut self, at: usize, outer: Place) {
        let dom = self.dom;
        let node = &dom.nodes[at];
        if node.is_text {
            return self.add_text(at, outer);
        }
        if outer.nesting > DEEPEST {
            return self.text += " (what is nested deeper is left out) ";
        }
        let mut place = self.enter(at, outer);
        let role = role_of(node);
        let hidden_field = dom.labelled_by(at).filter(|own| self.stands_for(at, *own, place));
        let is_control = CONTROLS.contains(&role);
        let has_handler = !is_control && self.has_handler(at, outer);
        let has_line =
            is_control || has_handler || hidden_field.is_some() || STRUCTURE.contains(&role);
        let breaks = has_line || node.layout.as_ref().is_some_and(|own| !own.is_inline);
        if breaks {
            self.flush(outer.depth);
        } else if node.tag == "br" {
            self.text.push(' ');
        }
        let first = self.view.lines.len();
        if is_control || has_handler || hidden_field.is_some() {
            let element = self.element(hidden_field.unwrap_or(at), at, place);
            let is_whole = element.editable || node.tag == "input" || node.tag == "select";
            if node.accessible.as_ref().is_some_and(|own| own.property("focused") == "true") {
                self.view.focus = Some(self.view.elements.len());
            }
            let line = Line {
                depth: outer.depth,
                text: String::new(),
                element: Some(self.view.elements.len()),
            };
            self.view.lines.push(line);
            self.view.elements.push(element);
            if is_whole {
                return;
            }
        } else if has_line {
            self.line(outer.depth, role.to_owned());
        }
        place.depth += usize::from(has_line);
        for child in &node.children {
            self.walk(*child, place);
        }
        if breaks {
            self.flush(place.depth);
        }
        if has_line {
            self.close(node, first, is_control || hidden_field.is_some());
        }
    }

    /// Names the line at `first`, now that what lies in it is known, and leaves out what would be said twice.
    fn close(&mut self, node: &Node, first: usize, is_control: bool) {
        let View { lines, elements, .. } = &mut self.view;
        let inner = &lines[first + 1..];
        let has_controls = inner.iter().any(|line| line.element.is_some());
        let only_text = match inner {
            [line] => line.text.strip_prefix("text: ").filter(|text| text.len() <= LONGEST_NAME),
            _ => None,
        };
        let (role, own) = (role_of(node), node.accessible.as_ref());
        let is_labelled =
            !NAMED_BY_CONTENT.contains(&role) || node.attribute("aria-label").is_some();
        let label = own
            .filter(|_| is_labelled || inner.is_empty())
            .map(|own| tidy(&own.name))
            .unwrap_or_default();
        let is_said = if let Some(element) = lines[first].element.map(|at| &mut elements[at]) {
            if !is_control {
                let text = inner.iter().filter_map(|line| line.text.strip_prefix("text: "));
                let text =
                    if has_controls { String::new() } else { text.collect::<Vec<_>>().join(" ") };
                element.name = shorten(if label.is_empty() { &text } else { &label }, LONGEST_NAME);
            }
            if !is_control {
                element.hint = if element.name.is_empty() && !has_controls {
                    hint(node)
                } else {
                    String::new()
                };
            }
            let says = |line: &Line| {
                let words =
                    line.text.strip_prefix("text: ").or_else(|| line.text.split('"').nth(1));
                words.is_none_or(|words| element.name.contains(words) || element.value == words)
            };
            // A handler on a list or a table may be for each of its parts.
            !has_controls && (is_control || inner.len() < 2) && inner.iter().all(says)
        } else {
            let is_short = NAMED_BY_CONTENT.contains(&role) && role != "row" && label.is_empty();
            let source = node.attribute("src").filter(|_| role == "iframe" && label.is_empty());
            let name = only_text.filter(|_| is_short).or(source).unwrap_or(&label).to_owned();
            let is_said = only_text == Some(&name);
            let line = &mut lines[first].text;
            if !name.is_empty() {
                *line = format!("{role} {:?}", shorten(&name, LONGEST_NAME));
            }
            if let Some(own) = own {
                line.extend((!own.value.is_empty()).then(|| format!(" = {:?}", own.value)));
                line.extend(states(own).iter().map(|state| format!(" [{state}]")));
            }
            is_said
        };
        if is_said {
            lines.truncate(first + 1);
        }
    }

    fn enter(&mut self, at: usize, outer: Place) -> Place {
        let node = &self.dom.nodes[at];
        let is_dialog = node.tag == "dialog"
            || node.attribute("role").is_some_and(|own| own.ends_with("dialog"));
        let is_card =
            node.attribute("class").is_some_and(|all| all.split(' ').any(|own| own == "card"));
        let is_block = is_dialog || is_card || BLOCK_TAGS.contains(&node.tag.as_str());
        let place = Place {
            nesting: outer.nesting + 1,
            block: if is_block { Some(at) } else { outer.block },
            item: node.attribute("data-item").map(|_| at).or(outer.item),
            labelled: self.dom.labelled_by(at).or(outer.labelled),
            is_overlaid: outer.is_overlaid
                || is_dialog
                || node.layout.as_ref().is_some_and(|own| own.is_fixed),
            has_pointer: node.layout.as_ref().map_or(outer.has_pointer, |own| own.has_pointer),
            is_concealed: outer.is_concealed
                || node.attribute("aria-hidden") == Some("true")
                || node.attribute("inert").is_some(),
            ..outer
        };
        let is_marked = place.item == Some(at) || STRUCTURE.contains(&role_of(node));
        if is_block && is_marked && node.is_visible() {
            self.block(at, place.is_overlaid);
        }
        place
    }

    /// Whether a label is all that shows of its field, as with a styled checkbox.
    fn stands_for(&self, label: usize, field: usize, place: Place) -> bool {
        let field = &self.dom.nodes[field];
        field.accessible.is_none()
            && ["checkbox", "radio", "file"].contains(&field.input_type().as_str())
            && self.dom.nodes[label].is_visible()
            && !place.is_concealed
    }

    /// Whether a page has made something that is no control take the mouse. A handler may be on an outer
    /// node, and the cursor is then the only sign.
    fn has_handler(&self, at: usize, outer: Place) -> bool {
        let node = &self.dom.nodes[at];
        let Some(layout) = node.layout.as_ref().filter(|own| own.is_visible) else { return false };
        let is_in_order =
            node.attribute("tabindex").is_some_and(|own| !own.starts_with('-') || node.tag == "a");
        let is_draggable = node.attribute("draggable") == Some("true");
        let handles = |name| node.attribute(name).is_some();
        let is_plain = ["html", "body", "a", "input", "button", "select", "textarea"];
        (node.is_clickable || is_draggable || is_in_order || (layout.has_pointer && !outer.has_pointer)
            || ["ondblclick", "ondrop", "onmouseover", "onmouseenter"].into_iter().any(handles))
            && !node.tag.starts_with([':', '#'])
            && (!is_plain.contains(&node.tag.as_str()) || (node.tag == "a" && !handles("href")))
            && !outer.is_concealed
            && layout.area[2] * layout.area[3] > 0.0
            && self.dom.labelled_by(at).is_none()
            // Text that is drawn, and is not in the tree, lies behind a modal dialog or in something closed.
            && (self.dom.within(at).any(|own| self.dom.nodes[own].accessible.is_some())
                || node.attribute("aria-hidden").is_some()
                || self.dom.text(at).is_empty())
    }

    /// A control. `shown` is the node itself, or the label that stands for it.
    fn element(&mut self, at: usize, shown: usize, place: Place) -> Element {
        let (dom, unknown) = (self.dom, Accessible::default());
        let node = &dom.nodes[at];
        let (own, kind) = (node.accessible.as_ref().unwrap_or(&unknown), node.input_type());
        let role = match role_of(node) {
            _ if shown != at => &kind,
            own if CONTROLS.contains(&own) || STRUCTURE.contains(&own) => own,
            _ => "button",
        };
        let is_toggle = ["checkbox", "radio"].contains(&kind.as_str());
        let is_field = node.tag == "textarea" || (node.tag == "input" && role != "button");
        let options: Vec<usize> = match node.tag.as_str() {
            "select" => dom.within(at).filter(|own| dom.nodes[*own].tag == "option").collect(),
            _ => Vec::new(),
        };
        let chosen = || options.iter().filter(|own| dom.nodes[**own].is_on);
        let value = match own.property("checked") {
            _ if is_toggle => if node.is_on { "on" } else { "" }.to_owned(),
            "true" => "on".to_owned(),
            _ if node.tag == "select" => {
                chosen().map(|own| option_label(dom, *own)).collect::<Vec<_>>().join(", ")
            }
            _ if kind == "file" => node.text.rsplit('\\').next().unwrap_or_default().to_owned(),
            _ if is_field => node.text.clone(),
            _ => own.value.trim().to_owned(),
        };
        let sent =
            chosen().map(|own| &dom.nodes[*own]).chain((is_toggle && node.is_on).then_some(node));
        let form = form_of(dom, at);
        let mut states = states(own);
        states.extend(
            (node.tag == "select" && node.attribute("multiple").is_some())
                .then(|| "multiple".to_owned()),
        );
        states.retain(|state| node.tag != "select" || state != "collapsed");
        let name = if shown == at { tidy(&own.name) } else { dom.text(shown) };
        Element {
            role: role.to_owned(),
            name: shorten(&name, LONGEST_NAME),
            hint: format_of(&kind).map_or_else(
                || if name.is_empty() { hint(node) } else { String::new() },
                str::to_owned,
            ),
            value,
            states,
            options: options.iter().map(|own| option_label(dom, *own)).collect(),
            sends: sent.filter_map(|own| own.attribute("value")).collect::<Vec<_>>().join("\n"),
            field: node.attribute("name").unwrap_or_default().to_owned(),
            editable: is_editor(node)
                || (is_field && !is_toggle && !["file", "range"].contains(&kind.as_str())),
            password: kind == "password",
            preset: is_toggle && node.attribute("checked").is_some(),
            disabled: own.property("disabled") == "true"
                || (shown != at && node.attribute("disabled").is_some()),
            submits: form.is_some()
                && (["submit", "image"].contains(&kind.as_str())
                    || (node.tag == "button"
                        && !matches!(node.attribute("type"), Some("button" | "reset")))),
            saves: node.tag == "a" && node.attribute("download").is_some(),
            leads_to: destination(dom, at),
            form: form.map(|own| self.form(own)),
            block: place.block.or(form).map(|own| self.block(own, place.is_overlaid)),
            overlaid: place.is_overlaid,
            item: place
                .item
                .and_then(|own| dom.nodes[own].attribute("data-item"))
                .unwrap_or_default()
                .to_owned(),
            input_type: kind.clone(),
            is_plain: shown == at && !CONTROLS.contains(&role_of(node)),
            reference: 0,
            node: node.id,
            area: dom.nodes[shown].layout.as_ref().map(|own| own.area).unwrap_or_default(),
        }
    }

    fn form(&mut self, at: usize) -> usize {
        let forms = &mut self.view.forms;
        *self.forms.entry(at).or_insert_with(|| {
            forms.push(hidden_values(self.dom, at).collect::<Vec<_>>().join("\n"));
            forms.len() - 1
        })
    }

    fn block(&mut self, at: usize, overlaid: bool) -> usize {
        let (dom, blocks) = (self.dom, &mut self.view.blocks);
        *self.blocks.entry(at).or_insert_with(|| {
            let targets =
                dom.within(at).map(|own| destination(dom, own)).filter(|own| !own.is_empty());
            let targets: Vec<String> =
                targets.chain(hidden_values(dom, at).map(str::to_owned)).collect();
            let is_apart = ["article", "complementary"].contains(&role_of(&dom.nodes[at]))
                || ["aside", "blockquote"].contains(&dom.nodes[at].tag.as_str());
            let item = dom.nodes[at].attribute("data-item").unwrap_or_default().to_owned();
            blocks.push(Block {
                text: shorten(&dom.text(at), LONGEST_BLOCK),
                overlaid,
                targets: targets.join(" "),
                is_apart,
                item,
            });
            blocks.len() - 1
        })
    }
}

fn states(own: &Accessible) -> Vec<String> {
    let mut states: Vec<&str> =
        STATES.iter().copied().filter(|name| own.property(name) == "true").collect();
    states.extend((own.property("expanded") == "false").then_some("collapsed"));
    states.extend(
        [own.property("checked"), own.property("pressed")].contains(&"mixed").then_some("mixed"),
    );
    states.into_iter().map(str::to_owned).collect()
}

/// How the value of a field with a picker is written.
pub(super) fn format_of(input_type: &str) -> Option<&'static str> {
    Some(match input_type {
        "date" => "YYYY-MM-DD",
        "time" => "HH:MM",
        "datetime-local" => "YYYY-MM-DDTHH:MM",
        "month" => "YYYY-MM",
        "week" => "YYYY-Www",
        "color" => "#rrggbb",
        _ => return None,
    })
}

/// What the markup calls a control that has no name.
fn hint(node: &Node) -> String {
    let words = ["title", "id", "name", "class"]
        .into_iter()
        .find_map(|name| node.attribute(name).filter(|own| !own.trim().is_empty()));
    shorten(&tidy(words.unwrap_or_default()), 40)
}

fn option_label(dom: &Dom, at: usize) -> String {
    let node = &dom.nodes[at];
    let texts = dom.within(at).map(|own| &dom.nodes[own]).filter(|own| own.is_text);
    let text: String = texts.map(|own| own.text.as_str()).collect();
    let label = node.attribute("label").filter(|own| !own.is_empty());
    let known = node.accessible.as_ref().map_or("", |own| &own.name);
    tidy(label.unwrap_or(if text.is_empty() { known } else { &text }))
}

fn form_of(dom: &Dom, at: usize) -> Option<usize> {
    let node = &dom.nodes[at];
    if !["input", "button", "select", "textarea"].contains(&node.tag.as_str()) {
        return None;
    }
    let mut round = dom.outwards(at).take_while(|own| dom.nodes[*own].document == node.document);
    dom.named_by(at, "form").or_else(|| round.find(|own| dom.nodes[*own].tag == "form"))
}

fn hidden_values(dom: &Dom, at: usize) -> impl Iterator<Item = &str> {
    let nodes = dom.within(at).map(|own| &dom.nodes[own]);
    nodes.filter(|own| own.input_type() == "hidden").map(|own| own.text.as_str())
}

/// A link's address, or that of a field's form.
fn destination(dom: &Dom, at: usize) -> String {
    let node = &dom.nodes[at];
    let action = |form: usize| {
        node.attribute("formaction").or(dom.nodes[form].attribute("action")).unwrap_or_default()
    };
    let written = match node.tag.as_str() {
        "a" | "area" => node.attribute("href").or(node.attribute("xlink:href")),
        _ => form_of(dom, at).map(action),
    };
    let whole = |written| {
        Url::parse(&dom.documents[node.document].base_url).and_then(|base| base.join(written)).ok()
    };
    written.and_then(whole).map(String::from).unwrap_or_default()
}
