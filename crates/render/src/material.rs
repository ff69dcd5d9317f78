//! The two materials: one that is lit, and one that shows its vertices' colours as they are.

use bevy::{
    asset::uuid_handle, prelude::*, render::render_resource::AsBindGroup, shader::ShaderRef,
};

use crate::{paint::Finish, sketch::Sketch};

const LIT: Handle<Shader> = uuid_handle!("5a0c7d1e-3f42-4b86-9d57-1c2e8b6a90f1");
const UNLIT: Handle<Shader> = uuid_handle!("b7e4912c-60da-4e35-8a1f-74d3c05e2b68");
const UNLIT_SOURCE: &str = "#import bevy_pbr::forward_io::VertexOutput
@fragment fn fragment(in: VertexOutput) -> @location(0) vec4<f32> { return in.color; }";

/// The fields are those of `Lit` in material.wgsl.
#[derive(Asset, TypePath, AsBindGroup, Clone, Default)]
pub(crate) struct Lit {
    #[uniform(0)]
    lamps: Mat4,
    #[uniform(0)]
    colours: Mat4,
    #[uniform(0)]
    rooms: Mat4,
    #[uniform(0)]
    airs: Mat4,
    #[uniform(0)]
    ceilings: Vec4,
    #[uniform(0)]
    fill: Vec3,
    #[uniform(0)]
    shine: f32,
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub(crate) struct Unlit {
    pub alpha_mode: AlphaMode,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((MaterialPlugin::<Lit>::default(), MaterialPlugin::<Unlit>::default()));
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    for (handle, source) in [(LIT, include_str!("material.wgsl")), (UNLIT, UNLIT_SOURCE)] {
        // Only a handle that has been dropped can be refused, and these are constants.
        let _ = shaders.insert(&handle, Shader::from_wgsl(source, format!("{:?}", handle.id())));
    }
}

impl Lit {
    /// Lit by the four brightest of a sketch's lamps and from the direction `fill`, and seen through the
    /// air of its four haziest rooms.
    pub(crate) fn new(finish: Finish, sketch: &Sketch, fill: Vec3) -> Self {
        let shine = if finish == Finish::Gloss { 0.3 } else { 0.0 };
        let [lamps, colours, rooms, airs] = [Mat4::ZERO; 4];
        let mut lit = Self { lamps, colours, rooms, airs, ceilings: Vec4::ONE, fill, shine };
        let mut hazes = sketch.hazes.clone();
        hazes.sort_by(|a, b| b.density.total_cmp(&a.density));
        for (column, haze) in hazes.iter().take(4).enumerate() {
            let (least, most) = (haze.bounds.least(), haze.bounds.most());
            *lit.rooms.col_mut(column) = vec4(least.x, least.z, most.x, most.z);
            *lit.airs.col_mut(column) = haze.colour.extend(haze.density);
            lit.ceilings[column] = most.y;
        }
        let mut lamps = sketch.lamps.clone();
        lamps.sort_by(|a, b| b.reach.total_cmp(&a.reach));
        for (column, lamp) in lamps.iter().take(4).enumerate() {
            *lit.lamps.col_mut(column) = lamp.position.extend(lamp.reach);
            *lit.colours.col_mut(column) = lamp.colour.linear();
        }
        lit
    }
}

impl Material for Lit {
    fn fragment_shader() -> ShaderRef {
        LIT.into()
    }
}

impl Material for Unlit {
    fn fragment_shader() -> ShaderRef {
        UNLIT.into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        self.alpha_mode
    }
}
