//! Puts a whole picture together, and decides what the camera sees through.

use bevy::prelude::*;
use firedrill_sim::{ObjectSnapshot, SceneSnapshot};

use crate::{
    agent,
    bounds::{Bounds, ancestors},
    effect::{air, fire, liquid, wear},
    first_person,
    paint::{Paint, sheer},
    pen::Pen,
    resident,
    room::{self, Wall},
    shape::{self, Model},
    sketch::Sketch,
    viewpoint::{Camera, Viewpoint},
};

/// `scenery` has been [posed](agent::posed).
pub(crate) fn compose(scenery: &SceneSnapshot, view: &Viewpoint, clock: f32) -> Sketch {
    let mut sketch = Sketch::new(view.eye, clock);
    let held_up = (view.camera == Camera::Agent).then(|| first_person::holding_up(scenery, view));
    let scenery = held_up.as_ref().unwrap_or(scenery);
    let walls = Wall::all(scenery, view);
    let subjects = view.subjects_in(scenery);
    let is_own_view = view.camera == Camera::Agent;
    walls.iter().for_each(|wall| wall.draw(&mut sketch));
    for (index, thing) in scenery.things.iter().enumerate() {
        let (model, before) = (Model { scenery, index, thing }, sketch.vertex_counts());
        match thing.type_name.as_str() {
            "Wall" => continue,
            _ if view.camera == Camera::CloseUp && looms(thing, view.eye, view.target) => continue,
            _ if is_cut_away(model, &subjects, &walls) => continue,
            "Floor" => room::floor(&mut sketch, scenery, thing),
            _ if wear::is_in_pieces(model) => wear::pieces(&mut sketch, model),
            _ => {
                let mut pen = Pen::new(&mut sketch, Bounds::of(thing));
                pen.tint = wear::tint(model);
                pen.sheer_within = sheer_within(model, view, &subjects);
                // Its wall casts none, so its shadow would seem to come from nowhere.
                pen.casts_shadows = thing.mount != "wall" && !(is_own_view && thing.held);
                shape::draw(&mut pen, model);
                if pen.sheer_within.is_normal() && thing.form == "cupboard" {
                    edges(&mut sketch, Bounds::of(thing), 0.5, sheer(0x2a_3340, 0.75));
                }
            }
        }
        sketch.claim(before, index, ancestors(scenery, index).collect());
        if !wear::is_in_pieces(model) {
            wear::marks(&mut sketch, model);
        }
        liquid::spill(&mut sketch, model);
        air::vapour(&mut sketch, model, is_own_view);
        fire::blaze(&mut sketch, model);
        if thing.sparking {
            fire::sparks(&mut sketch, model);
        }
    }
    let holds_subject = subjects.first().is_some_and(|chief| scenery.things[*chief].held);
    let is_in_the_way = view.camera == Camera::CloseUp && {
        let body = agent::bounds(scenery).grown(0.03);
        let is_behind = (body.centre - view.target).xz().dot((view.eye - view.target).xz()) < 0.0;
        body.blocks(view.eye, view.target) && !(holds_subject && is_behind && view.target.y > 0.8)
    };
    if is_own_view {
        first_person::draw_arm(&mut sketch, scenery, view);
    } else {
        agent::draw(&mut sketch, scenery, is_in_the_way);
    }
    resident::draw(&mut sketch, scenery, view);
    sketch.hazes = scenery.rooms.iter().filter_map(|room| air::haze(room, is_own_view)).collect();
    if view.camera == Camera::Overview {
        subjects.first().into_iter().for_each(|chief| brackets(&mut sketch, scenery, *chief));
    }
    if is_own_view {
        room::ceiling(&mut sketch, scenery);
    }
    sketch.settle();
    sketch
}

/// The distance from the eye within which a thing's solids are seen through.
fn sheer_within(model: Model, view: &Viewpoint, subjects: &[usize]) -> f32 {
    let Model { scenery, index, thing } = model;
    if view.camera != Camera::CloseUp || subjects.contains(&index) {
        return 0.0;
    }
    let bounds = Bounds::of(thing);
    let enclosed = subjects.iter().find(|subject| encloses(scenery, index, **subject));
    if let Some(subject) = enclosed {
        let subject = Vec3::from(scenery.things[*subject].centre);
        // Measured at the container's middle, the near side, the top and the door are nearer.
        return view.eye.distance(bounds.centre).max(view.eye.distance(subject) - 0.1) + 0.005;
    }
    let is_related = |subject: &usize| {
        ancestors(scenery, *subject).any(|over| over == index)
            || ancestors(scenery, index).any(|over| over == *subject)
    };
    let is_in_the_way = !subjects.iter().any(is_related)
        && sights(scenery, subjects.first(), view.target).iter().any(|point| {
            !bounds.grown(0.05).contains(*point) && bounds.grown(0.02).blocks(view.eye, *point)
        });
    if is_in_the_way { f32::INFINITY } else { 0.0 }
}

/// Whether a thing is so near the eye that it would fill much of a close-up.
fn looms(thing: &ObjectSnapshot, eye: Vec3, target: Vec3) -> bool {
    let (bounds, distance) = (Bounds::of(thing), eye.distance(target));
    thing.mount == "wall"
        && thing.type_name != "Wall"
        && bounds.grown(distance * 0.12).blocks(eye, eye.lerp(target, 0.45))
        && !bounds.grown(distance * 0.2).contains(target)
}

/// The points that a close-up must see: its target, and just over its subject, where a flame is.
pub(crate) fn sights(scenery: &SceneSnapshot, chief: Option<&usize>, target: Vec3) -> [Vec3; 2] {
    let over = chief.map(|chief| Viewpoint::extent(scenery, *chief));
    [target, over.map_or(target, |over| over.centre.with_y(over.most().y + 0.03))]
}

/// Whether a thing has gone with the wall that it hangs on. What bears a subject stays.
pub(crate) fn is_cut_away(model: Model, subjects: &[usize], walls: &[Wall]) -> bool {
    let line = |index: usize| std::iter::once(index).chain(ancestors(model.scenery, index));
    line(model.index).any(|index| {
        let thing = &model.scenery.things[index];
        thing.mount == "wall"
            && thing.type_name != "Door"
            && thing.fire_watts == 0.0
            && walls.iter().any(|wall| wall.has_dropped(thing))
            && !subjects.iter().any(|subject| line(*subject).any(|over| over == index))
    })
}

/// Whether a container, or the furniture that it is built into, hides a thing.
fn encloses(scenery: &SceneSnapshot, container: usize, thing: usize) -> bool {
    let (own, inner) = (&scenery.things[container], Bounds::of(&scenery.things[thing]));
    let bounds = Bounds::of(own);
    let is_deep = bounds.most().y - inner.most().y > 0.6 * bounds.size.x.min(bounds.size.z);
    let hides = match own.form {
        "hollow" => is_deep || own.works.is_some() || (own.traits.contains(&"opens") && !own.open),
        "cupboard" => !(own.open && own.type_name == "Drawer"),
        _ => ancestors(scenery, thing).any(|over| scenery.things[over].form == "cupboard"),
    };
    hides && bounds.contains(inner.centre) && ancestors(scenery, thing).any(|up| up == container)
}

/// Marks the corners of a thing's box, since it may be only a few pixels across.
fn brackets(sketch: &mut Sketch, scenery: &SceneSnapshot, index: usize) {
    let bounds = Viewpoint::extent(scenery, index);
    let bounds = bounds.grown(sketch.eye.distance(bounds.centre) * 0.007);
    edges(sketch, bounds, 0.28, sheer(0xe6_1fa8, 1.0));
}

/// Draws a share of each edge of a box, from each of its ends.
fn edges(sketch: &mut Sketch, bounds: Bounds, share: f32, paint: Paint) {
    let (corners, width) = (bounds.corners(), sketch.eye.distance(bounds.centre) * 0.0022);
    for (bits, corner) in corners.iter().enumerate() {
        for other in [1, 2, 4].map(|axis| corners[bits ^ axis]) {
            sketch.stroke(*corner, corner.lerp(other, share), width, paint);
        }
    }
}
