//! A world that can be photographed, for a report.

use base64::{Engine, engine::general_purpose::STANDARD};
use firedrill_contract::{Call, EnvironmentError, Sandbox};
use serde_json::json;

use crate::{
    facts::Control,
    page::{Element, WINDOW},
    world::World,
};

const JPEG_QUALITY: u8 = 60;

/// One episode's world, with a camera on its front tab.
pub struct Visit(pub(crate) World);

/// The front tab at one moment.
#[derive(Clone, Debug)]
pub struct Photograph {
    /// The bytes of a JPEG file.
    pub jpeg: Vec<u8>,
    /// The tab's real address.
    pub url: String,
    /// Whether a control is marked in it.
    pub is_marked: bool,
}

impl Visit {
    /// The world, to make calls in.
    pub fn world(&mut self) -> &mut dyn Sandbox {
        &mut self.0
    }

    /// Takes a picture, with a ring round the control that a call is about to act on. The world is
    /// left as it was.
    pub fn photograph(&mut self, next: Option<&Call>) -> Result<Photograph, EnvironmentError> {
        let mut photograph = Photograph { jpeg: Vec::new(), url: String::new(), is_marked: false };
        self.0.glance(|context| {
            let tab = context.browsing.tab();
            let control = next.and_then(|call| Control::of_call(&context.browsing, call));
            let mut area = None;
            if let Some(Element { node, area: known, .. }) =
                control.map(|own| own.element).filter(|own| own.node != 0)
            {
                area = Some(known);
                if !(0.0..WINDOW[1] - known[3]).contains(&known[1]) {
                    context.session.reveal(tab.number, node, "nearest")?;
                    area = context.session.areas(tab.number, node)?.into_iter().next();
                }
            }
            (photograph.url, photograph.is_marked) = (tab.view.url.clone(), area.is_some());
            if let Some(area) = area {
                context.session.script(tab.number, "spotlight", json!([area]))?;
            }
            let format = json!({"format": "jpeg", "quality": JPEG_QUALITY});
            let picture = context.session.send(tab.number, "Page.captureScreenshot", format);
            context.session.script(tab.number, "erase", json!([]))?;
            photograph.jpeg =
                STANDARD.decode(picture?["data"].as_str().unwrap_or_default()).unwrap_or_default();
            Ok(String::new())
        })?;
        if photograph.jpeg.is_empty() {
            return Err(EnvironmentError("the page gave no picture".into()));
        }
        Ok(photograph)
    }
}
