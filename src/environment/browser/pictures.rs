//! A browser episode's front tab at any moment.
//!
//! To go back, a browser must do all its steps again. So each step is photographed as the replay passes
//! it, and only a moment within a wait costs more than a look-up.

use std::collections::BTreeMap;

use firedrill_browser::{Visit, Web};
use firedrill_contract::EnvironmentError;
use firedrill_drill::Trace;
use firedrill_record::{Event, Replayer};
use firedrill_report::{Image, Provenance, StepFrame, markup::shortened};
use firedrill_viewer::{Picture, PictureSource, Shot, Shown};

pub(super) struct PagePictures {
    pub visit: Visit,
    pub replay: Replayer,
    /// By the position of the event after which each was taken.
    pub frames: BTreeMap<usize, StepFrame>,
    has_failed: bool,
}

impl PagePictures {
    pub(super) fn new(web: &Web, trace: &Trace) -> Result<Self, EnvironmentError> {
        let mut visit = web.visit(&trace.task, trace.settings.seed)?;
        trace.task.scenario.set_up(visit.world())?;
        Ok(Self { visit, replay: Replayer::lenient(), frames: BTreeMap::new(), has_failed: false })
    }

    /// Replays up to and including an event, and photographs the steps that are wanted.
    pub(super) fn advance(
        &mut self,
        trace: &Trace,
        last: usize,
        is_wanted: &dyn Fn(usize) -> bool,
    ) -> Result<(), EnvironmentError> {
        for step in self.replay.stops.len()..=last {
            if let Some(before) = step.checked_sub(1) {
                self.replay.go_to(self.visit.world(), before, 0.0)?;
            }
            self.replay.skim(&trace.events[step], self.visit.world())?;
            let is_change = matches!(
                trace.events[step],
                Event::Called { .. } | Event::Waited { .. } | Event::Restored { .. }
            );
            if (step == 0 || is_change) && is_wanted(step) {
                let frame = self.photograph(&trace.events[step + 1..], step)?;
                self.frames.insert(step, frame);
            }
        }
        Ok(())
    }

    /// With a ring round what the next call acts on.
    fn photograph(&mut self, later: &[Event], step: usize) -> Result<StepFrame, EnvironmentError> {
        let next = later.iter().find_map(|event| match event {
            Event::Called { call, reply, .. } => Some(reply.ok.then_some(call)),
            Event::Restored { .. } => Some(None),
            _ => None,
        });
        let photograph = self.visit.photograph(next.flatten())?;
        let ring = next.flatten().filter(|_| photograph.is_marked);
        let ring = ring.map(|call| {
            format!(" · the ring marks the next call, {}", shortened(&call.to_string(), 120))
        });
        let provenance = if self.replay.is_as_recorded(step) {
            Provenance::Replayed
        } else {
            Provenance::SimulatedAgain
        };
        let caption = photograph.url + &ring.unwrap_or_default();
        Ok(StepFrame { caption, picture: Some(Image(photograph.jpeg)), plan: None, provenance })
    }

    /// The last that was taken at a step or before it.
    pub(super) fn frame_at(&self, step: usize) -> Option<&StepFrame> {
        self.frames.range(..=step).next_back().map(|(_, frame)| frame)
    }
}

impl PictureSource for PagePictures {
    fn picture(&mut self, trace: &Trace, shot: &Shot) -> Result<Picture, String> {
        let mut take = || -> Result<_, EnvironmentError> {
            self.advance(trace, shot.step, &|_| true)?;
            if shot.early == 0.0 {
                return Ok(self.frame_at(shot.step).cloned());
            }
            self.replay.go_to(self.visit.world(), shot.step, shot.early)?;
            self.photograph(&[], shot.step).map(Some)
        };
        let StepFrame { caption, picture, provenance, .. } =
            take().map_err(|why| why.0)?.unwrap_or_default();
        let shown = Shown::Image(picture.ok_or("the page gave no picture")?);
        Ok(Picture { shown, caption, provenance, is_movable: false })
    }

    fn prepare(&mut self, trace: &Trace) -> bool {
        let next = self.replay.stops.len();
        let has_work = next < trace.events.len() && !self.has_failed;
        self.has_failed |= has_work && self.advance(trace, next, &|_| true).is_err();
        has_work
    }
}
