//! What is said of a trajectory, as rows of tables. Lengths are in Å.

use serde::Serialize;

use super::TimeUnit;

/// The life of one line, grain or cluster.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Track {
    pub track: usize,
    /// `dislocation`, `boundary dislocation`, `grain`, or the kind of a defect.
    pub kind: String,
    /// That of a line's Burgers vector, or a grain's lattice.
    pub family: String,
    pub burgers: String,
    /// The track of a line's grain.
    pub grain: Option<usize>,
    /// The first frame that has it, and the first after its last. It has no death if it lasts.
    pub birth: usize,
    pub death: Option<usize>,
    pub birth_time: Option<f64>,
    pub death_time: Option<f64>,
    /// The frames that have it.
    pub frames: usize,
    /// The most that it ever had: a line's length, a grain's atoms, or a cluster's defects.
    pub length: Option<f64>,
    pub size: Option<usize>,
    /// The net area that a line has swept, in Å².
    pub swept_area: Option<f64>,
    /// The net distance over the time, and its parts. A line moves at right angles to itself.
    pub velocity: Option<f64>,
    pub vx: Option<f64>,
    pub vy: Option<f64>,
    pub vz: Option<f64>,
    pub time_unit: TimeUnit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    #[default]
    Nucleation,
    /// Lines combine into another, or one parts into others.
    Reaction,
    CrossSlip,
    /// Opposite lines cancel, or a loop shrinks to nothing.
    Annihilation,
    /// A line leaves the crystal.
    Exit,
    /// Two lines with one Burgers vector join end to end, or one sheds a piece.
    Merger,
    Split,
}

impl EventKind {
    pub fn name(self) -> &'static str {
        ["nucleation", "reaction", "cross-slip", "annihilation", "exit", "merger", "split"]
            [self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Site {
    #[default]
    Bulk,
    /// The outer one, or that of a void.
    Surface,
    /// With another grain, a twin, another phase or a melt.
    Boundary,
}

impl Site {
    pub fn name(self) -> &'static str {
        ["bulk", "surface", "boundary"][self as usize]
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Event {
    /// The first frame after it.
    pub frame: usize,
    pub time: Option<f64>,
    pub kind: EventKind,
    pub site: Site,
    pub x: f64,
    pub y: f64,
    pub z: f64,
    /// The tracks that go in and come out, with spaces between them.
    pub tracks_before: String,
    pub tracks_after: String,
    /// Their Burgers vectors, with signs for lines that all run one way. In a reaction, cross-slip
    /// or annihilation the two sums are equal.
    pub burgers_before: String,
    pub burgers_after: String,
}

/// What has become certain with a frame. Both lag a few frames, and the last frame brings the rest.
#[derive(Default)]
pub struct Changes {
    pub tracks: Vec<Track>,
    pub events: Vec<Event>,
}

/// The plastic strain since the first frame, in the sample's axes. The shears are tensor
/// components, half the engineering ones.
#[derive(Default, Serialize)]
pub struct PlasticStrain {
    pub frame: usize,
    pub time: Option<f64>,
    pub xx: f64,
    pub yy: f64,
    pub zz: f64,
    pub yz: f64,
    pub xz: f64,
    pub xy: f64,
}

/// A slip system in a frame in which it was active.
#[derive(Default, Serialize)]
pub struct SlipRow<'a> {
    pub frame: usize,
    pub time: Option<f64>,
    /// The track of its grain.
    pub grain: usize,
    pub slip_plane: &'a str,
    pub burgers: &'a str,
    /// b A/V since the first frame, with the volume of the whole sample. It is positive if the side
    /// to which the plane's normal points has moved along the Burgers vector.
    pub shear: f64,
}
