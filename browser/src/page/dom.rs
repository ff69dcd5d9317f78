//! A tab's nodes as Chromium reports them: every frame and shadow root, with the accessibility tree's
//! word on each.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

const STYLES: [&str; 4] = ["display", "visibility", "position", "cursor"];
const TEXT_NODE: u8 = 3;

/// The command whose answer [`Dom::read`] takes.
pub(super) fn snapshot_command() -> (&'static str, Value) {
    ("DOMSnapshot.captureSnapshot", json!({"computedStyles": STYLES}))
}

#[derive(Deserialize)]
struct Snapshot {
    documents: Vec<DocumentTables>,
    strings: Vec<String>,
}

/// Texts are positions in the snapshot's `strings`, or -1.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DocumentTables {
    title: i64,
    #[serde(rename = "baseURL")]
    base_url: i64,
    frame_id: i64,
    nodes: NodeTable,
    layout: LayoutTable,
    #[serde(default)]
    scroll_offset_x: f64,
    #[serde(default)]
    scroll_offset_y: f64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NodeTable {
    parent_index: Vec<i64>,
    node_type: Vec<u8>,
    node_name: Vec<i64>,
    node_value: Vec<i64>,
    backend_node_id: Vec<i64>,
    attributes: Vec<Vec<i64>>,
    text_value: Sparse,
    input_value: Sparse,
    input_checked: Sparse,
    option_selected: Sparse,
    content_document_index: Sparse,
    is_clickable: Sparse,
}

/// A column that few nodes have.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Sparse {
    index: Vec<usize>,
    value: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LayoutTable {
    node_index: Vec<usize>,
    styles: Vec<Vec<i64>>,
    bounds: Vec<[f64; 4]>,
}

#[derive(Deserialize)]
struct AccessibleNode {
    ignored: bool,
    #[serde(default)]
    role: Property,
    #[serde(default)]
    name: Property,
    #[serde(default)]
    value: Property,
    #[serde(default)]
    properties: Vec<NamedProperty>,
    #[serde(rename = "backendDOMNodeId")]
    node: Option<i64>,
}

#[derive(Default, Deserialize)]
struct Property {
    #[serde(default)]
    value: Value,
}

#[derive(Deserialize)]
struct NamedProperty {
    name: String,
    value: Property,
}

impl Property {
    fn text(self) -> String {
        match self.value {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        }
    }
}

/// What the accessibility tree says of a node that it does not ignore.
#[derive(Debug, Default)]
pub(super) struct Accessible {
    pub role: String,
    pub name: String,
    pub value: String,
    properties: Vec<(String, String)>,
}

impl Accessible {
    /// Empty if it has none of the name.
    pub(super) fn property(&self, name: &str) -> &str {
        self.properties.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }
}

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// Left, top, width and height in the window.
    pub area: [f64; 4],
    pub is_inline: bool,
    pub is_visible: bool,
    pub is_fixed: bool,
    pub has_pointer: bool,
}

#[derive(Debug, Default)]
pub(super) struct Node {
    /// Chromium's `backendNodeId`, which a node keeps for as long as it exists.
    pub id: i64,
    /// In lowercase.
    pub tag: String,
    pub is_text: bool,
    /// A text node's text, or a field's value.
    pub text: String,
    pub attributes: Vec<(String, String)>,
    /// It is ticked, or a chosen option.
    pub is_on: bool,
    pub is_clickable: bool,
    /// A frame's document is the child of its element.
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub document: usize,
    pub layout: Option<Layout>,
    pub accessible: Option<Accessible>,
}

impl Node {
    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The `type` of an input, in lowercase. Empty for anything else.
    pub(super) fn input_type(&self) -> String {
        let written = self.attribute("type").unwrap_or("text");
        if self.tag == "input" { written.to_ascii_lowercase() } else { String::new() }
    }

    pub(super) fn is_visible(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.is_visible)
    }
}

#[derive(Debug, Default)]
pub(super) struct Document {
    pub frame: String,
    pub title: String,
    pub base_url: String,
    pub scroll: [f64; 2],
}

/// The first node is the tab's document, and so is the first of `documents`.
#[derive(Debug, Default)]
pub(super) struct Dom {
    pub nodes: Vec<Node>,
    pub documents: Vec<Document>,
    positions: HashMap<i64, usize>,
    /// By document and `id` attribute.
    named: HashMap<(usize, String), Vec<usize>>,
}

impl Dom {
    pub(super) fn read(snapshot: Value) -> serde_json::Result<Self> {
        let Snapshot { documents, strings } = serde_json::from_value(snapshot)?;
        let mut dom = Self::default();
        // By a frame's document, the position of its element. A document comes after its parent's.
        let mut owners = HashMap::new();
        for tables in documents {
            dom.add(&tables, &strings, &mut owners);
        }
        Ok(dom)
    }

    fn add(
        &mut self,
        tables: &DocumentTables,
        strings: &[String],
        owners: &mut HashMap<usize, usize>,
    ) {
        let text = |at: &i64| {
            usize::try_from(*at).ok().and_then(|at| strings.get(at)).map_or("", String::as_str)
        };
        let (first, document, columns) = (self.nodes.len(), self.documents.len(), &tables.nodes);
        let owner = owners.get(&document).copied();
        for (at, id) in columns.backend_node_id.iter().enumerate() {
            let pairs = columns.attributes.get(at).into_iter().flat_map(|all| all.chunks_exact(2));
            let parent = columns.parent_index.get(at).and_then(|own| usize::try_from(*own).ok());
            let node = Node {
                id: *id,
                tag: columns.node_name.get(at).map_or("", text).to_ascii_lowercase(),
                is_text: columns.node_type.get(at) == Some(&TEXT_NODE),
                text: columns.node_value.get(at).map_or("", text).to_owned(),
                attributes: pairs
                    .map(|pair| (text(&pair[0]).into(), text(&pair[1]).into()))
                    .collect(),
                parent: parent.map(|own| first + own).or(owner),
                document,
                ..Node::default()
            };
            if let Some(parent) = node.parent.and_then(|own| self.nodes.get_mut(own)) {
                parent.children.push(first + at);
            }
            if let Some(name) = node.attribute("id") {
                self.named.entry((document, name.to_owned())).or_default().push(first + at);
            }
            self.positions.insert(*id, first + at);
            self.nodes.push(node);
        }
        let outer = owner
            .and_then(|at| self.nodes[at].layout.as_ref())
            .map(|own| own.area)
            .unwrap_or_default();
        let scroll = [tables.scroll_offset_x, tables.scroll_offset_y];
        let nodes = &mut self.nodes[first..];
        for column in [&columns.text_value, &columns.input_value] {
            for (at, value) in column.index.iter().zip(&column.value) {
                text(value).clone_into(&mut nodes[*at].text);
            }
        }
        for at in columns.input_checked.index.iter().chain(&columns.option_selected.index) {
            nodes[*at].is_on = true;
        }
        for at in &columns.is_clickable.index {
            nodes[*at].is_clickable = true;
        }
        let frames = &columns.content_document_index;
        owners.extend(
            frames.index.iter().zip(&frames.value).map(|(at, inner)| (*inner as usize, first + at)),
        );
        let LayoutTable { node_index, styles, bounds } = &tables.layout;
        for ((at, styles), [x, y, width, height]) in node_index.iter().zip(styles).zip(bounds) {
            let [display, visibility, position, cursor] =
                [0, 1, 2, 3].map(|at| styles.get(at).map_or("", text));
            nodes[*at].layout.get_or_insert(Layout {
                area: [x + outer[0] - scroll[0], y + outer[1] - scroll[1], *width, *height]
                    .map(f64::round),
                is_inline: display.starts_with("inline") || display.starts_with("ruby"),
                is_visible: visibility != "hidden" && visibility != "collapse",
                is_fixed: position == "fixed",
                has_pointer: ["pointer", "grab", "move"].contains(&cursor),
            });
        }
        let [frame, title, base_url] =
            [tables.frame_id, tables.title, tables.base_url].map(|at| text(&at).to_owned());
        self.documents.push(Document { frame, title, base_url, scroll: scroll.map(f64::round) });
    }

    /// Takes in one frame's accessibility tree.
    pub(super) fn describe(&mut self, mut tree: Value) -> serde_json::Result<()> {
        let nodes: Vec<AccessibleNode> = serde_json::from_value(tree["nodes"].take())?;
        for own in nodes.into_iter().filter(|own| !own.ignored) {
            let Some(at) = own.node.and_then(|id| self.position(id)) else { continue };
            let properties = own.properties.into_iter().map(|one| (one.name, one.value.text()));
            self.nodes[at].accessible.get_or_insert(Accessible {
                role: own.role.text(),
                name: own.name.text(),
                value: own.value.text(),
                properties: properties.collect(),
            });
        }
        Ok(())
    }

    pub(super) fn position(&self, id: i64) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    /// A node, and then each that it lies in.
    pub(super) fn outwards(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |at| self.nodes[*at].parent)
    }

    /// A node and all that lies in it, in the page's order.
    pub(super) fn within(&self, at: usize) -> impl Iterator<Item = usize> {
        let mut stack = vec![at];
        std::iter::from_fn(move || {
            let at = stack.pop()?;
            stack.extend(self.nodes[at].children.iter().rev());
            Some(at)
        })
    }

    /// The node that an attribute names by its `id`. Each shadow root may have one, so it is the nearest.
    pub(super) fn named_by(&self, at: usize, attribute: &str) -> Option<usize> {
        let node = &self.nodes[at];
        let all = self.named.get(&(node.document, node.attribute(attribute)?.to_owned()))?;
        all.iter().copied().min_by_key(|other| other.abs_diff(at))
    }

    /// The field of which a node is the label.
    pub(super) fn labelled_by(&self, at: usize) -> Option<usize> {
        let is_field = |own: &usize| {
            let node = &self.nodes[*own];
            ["input", "select", "textarea", "button"].contains(&node.tag.as_str())
                && node.input_type() != "hidden"
        };
        match self.nodes[at].attribute("for") {
            _ if self.nodes[at].tag != "label" => None,
            Some(_) => self.named_by(at, "for").filter(is_field),
            None => self.within(at).find(is_field),
        }
    }

    /// The text that is drawn within a node.
    pub(super) fn text(&self, at: usize) -> String {
        let mut text = String::new();
        for node in self.within(at).map(|own| &self.nodes[own]).filter(|own| own.is_visible()) {
            if node.is_text {
                text += &node.text;
            } else if node.tag == "br" || node.layout.as_ref().is_some_and(|own| !own.is_inline) {
                text.push(' ');
            }
        }
        tidy(&text)
    }
}

/// With one space between words, and none round them.
pub(super) fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
