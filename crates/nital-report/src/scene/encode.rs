//! A scene as the JSON that assets/shot.js reads. Arrays are little-endian bytes in base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use nital_core::Vector;
use serde_json::{Value, json};

use super::{Layer, MARKED, Scene, Shot, bounds, view};
use crate::palette::RAMP;

fn pack<const N: usize>(items: impl Iterator<Item = [u8; N]>) -> String {
    BASE64_STANDARD.encode(items.collect::<Vec<_>>().as_flattened())
}

fn encode(shot: &Shot) -> Value {
    let edges = shot.edges();
    let (low, high) =
        bounds(shot.positions.iter().chain(&shot.lines.beads).chain(edges.as_flattened()).copied());
    let (center, half) = ((low + high) / 2.0, ((high - low) / 2.0).add_scalar(1e-6));
    let steps =
        |position: &Vector| <[f64; 3]>::from((position - center).component_div(&half) * 32767.0);
    let packed = |points: &[Vector]| {
        pack(points.iter().flat_map(steps).map(|step| (step.round() as i16).to_le_bytes()))
    };
    let is_wide = shot.ids.iter().any(|&id| i32::try_from(id).is_err());
    let layer = |(name, layer): &(String, Layer)| match layer {
        Layer::Classes { legend, codes } => {
            json!({"name": name, "legend": legend, "values": BASE64_STANDARD.encode(codes)})
        }
        Layer::Values(values) => {
            json!({"name": name, "values": pack(values.iter().map(|value| value.to_le_bytes()))})
        }
    };
    json!({
        "label": shot.label,
        "note": shot.note,
        "center": center,
        "half": half,
        "edges": edges.as_flattened().iter().flat_map(|end| <[f32; 3]>::from((end - center).cast())).collect::<Vec<_>>(),
        "positions": packed(&shot.positions),
        "lines": {
            "name": "lines",
            "legend": shot.lines.legend,
            "positions": packed(&shot.lines.beads),
            "values": BASE64_STANDARD.encode(&shot.lines.codes),
        },
        "unfilteredLayer": shot.unfiltered_layer,
        "wideIds": is_wide,
        "ids": if is_wide {
            pack(shot.ids.iter().map(|id| id.to_le_bytes()))
        } else {
            pack(shot.ids.iter().map(|&id| (id as i32).to_le_bytes()))
        },
        "marked": shot.marked,
        "layers": shot.layers.iter().map(layer).collect::<Vec<_>>(),
    })
}

impl Scene {
    pub fn to_json(&self) -> String {
        let mut scene = json!({
            "radius": self.radius,
            "first": self.first,
            "view": view().transpose().data.0,
            "ramp": RAMP,
            "marked": MARKED,
        });
        scene["shots"] = self.shots.iter().map(encode).collect();
        scene.to_string()
    }
}
