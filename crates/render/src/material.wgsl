// Sun with shadows, sky, a few lamps and haze. Bevy's own shader does far more, and a software
// renderer runs every branch of it for every pixel.
#import bevy_pbr::{
    forward_io::VertexOutput,
    mesh_view_bindings::{lights, view},
    shadows::sample_directional_cascade,
}

struct Lit {
    // A column for each lamp: its position and its reach, and its colour.
    lamps: mat4x4<f32>,
    colours: mat4x4<f32>,
    // A column for each room with smoke, gas or fumes: its west, north, east and south, and its air's
    // colour and optical density. The thickest is first.
    rooms: mat4x4<f32>,
    airs: mat4x4<f32>,
    ceilings: vec4<f32>,
    // The direction to a light that casts no shadows.
    fill: vec3<f32>,
    shine: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> lit: Lit;

const SUN = vec3(0.5, 0.48, 0.44);
const FILL = vec3(0.2, 0.21, 0.23);
const SKY = vec3(0.56, 0.57, 0.6);
const GROUND = vec3(0.4, 0.38, 0.35);
// Thicker air hides no more than this share, or a picture of a fire would show nothing.
const MOST_HIDDEN = 0.86;

// The optical depth of one room's air on the way to the eye, and its colour times that. Smoke is warm, so
// it is drawn thicker towards the ceiling.
fn air(index: i32, start: vec3<f32>, way: vec3<f32>) -> vec4<f32> {
    let room = lit.rooms[index];
    let ceiling = lit.ceilings[index];
    let stride = 1.0 / select(way, vec3(1e-6), abs(way) < vec3(1e-6));
    let one = (vec3(room.x, 0.0, room.y) - start) * stride;
    let other = (vec3(room.z, ceiling, room.w) - start) * stride;
    let near = min(one, other);
    let far = max(one, other);
    let enters = saturate(max(near.x, max(near.y, near.z)));
    let leaves = saturate(min(far.x, min(far.y, far.z)));
    let height = (start.y + way.y * (enters + leaves) * 0.5) / ceiling;
    let depth = max(leaves - enters, 0.0) * length(way) * lit.airs[index].a * (0.45 + 1.1 * saturate(height));
    return vec4(lit.airs[index].rgb, 1.0) * depth;
}

fn lamp(place: vec4<f32>, colour: vec4<f32>, position: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    let way = place.xyz - position;
    let square = dot(way, way) + 1e-6;
    let facing = saturate(dot(normal, way) * inverseSqrt(square) * 0.8 + 0.2);
    let reach = place.w * place.w;
    return colour.rgb * facing * reach / (square + reach);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let position = in.world_position.xyz;
    let normal = normalize(in.world_normal);
    let to_sun = lights.directional_lights[0].direction_to_light;
    let to_eye = view.world_position - position;
    let distance = length(to_eye);
    let shadow = sample_directional_cascade(0u, 0u, in.world_position, normal, in.position.xy);
    let sunshine = saturate(dot(normal, to_sun)) * shadow;

    let glow = lamp(lit.lamps[0], lit.colours[0], position, normal)
        + lamp(lit.lamps[1], lit.colours[1], position, normal)
        + lamp(lit.lamps[2], lit.colours[2], position, normal)
        + lamp(lit.lamps[3], lit.colours[3], position, normal);
    let daylight = mix(GROUND, SKY, normal.y * 0.5 + 0.5) + SUN * sunshine
        + FILL * saturate(dot(normal, lit.fill));
    // Daylight gives way to a lamp, or a white wall could not show the lamp's colour.
    let light = daylight / (1.0 + max(glow.r, glow.b)) + glow * 1.1;
    let glint = pow(saturate(dot(normal, normalize(to_sun + to_eye / distance))), 40.0);
    let colour = in.color.rgb * light + lit.shine * glint * shadow;
    if lit.airs[0].a == 0.0 {
        return vec4(colour, 1.0);
    }
    let haze = air(0, position, to_eye) + air(1, position, to_eye) + air(2, position, to_eye) + air(3, position, to_eye);
    let hidden = MOST_HIDDEN * (1.0 - exp(-haze.a / MOST_HIDDEN));
    return vec4(mix(colour, haze.rgb / max(haze.a, 1e-6), hidden), 1.0);
}
