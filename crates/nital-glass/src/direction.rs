//! The direction of a shear.

use std::str::FromStr;

use nital_core::random::{self, Random};
use nital_core::{Error, Matrix, Result, Vector, ensure, invalid};
use serde::{Deserialize, Serialize};

/// The displacement gradient G per unit of strain γ: atoms and cell deform by 1 + γG. Its
/// symmetric part ε is traceless with 2 ε:ε = 1, so γ is an engineering shear strain.
/// Or else G is ±1 along one axis alone: a uniaxial load, under which the sides are free.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Direction(pub Matrix);

/// A direction as nital stores it, or as a user writes it.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a direction such as +xy, or six Voigt components")]
enum Written {
    Gradient(Matrix),
    Text(String),
}

impl TryFrom<Written> for Direction {
    type Error = Error;

    fn try_from(written: Written) -> Result<Self> {
        match written {
            Written::Gradient(gradient) => Ok(Direction(gradient)),
            Written::Text(text) => text.parse(),
        }
    }
}

/// `+xy`.
impl Default for Direction {
    fn default() -> Self {
        Direction(Vector::x() * Vector::y().transpose())
    }
}

impl Direction {
    pub(crate) fn normalized(strain: Matrix) -> Direction {
        Direction(strain / (strain.norm() * std::f64::consts::SQRT_2))
    }

    /// The axis of a uniaxial load.
    pub fn axis(self) -> Option<usize> {
        (self.0.trace().abs() > 0.5).then(|| self.0.diagonal().iamax())
    }

    /// The Voigt components of its strain, or the axis of a uniaxial load, as [`FromStr`] takes them.
    pub fn to_voigt_text(self) -> String {
        if self.axis().is_some() {
            return self.to_string();
        }
        let doubled = nital_sim::voigt(&(self.0 + self.0.transpose()));
        let component =
            |index: usize| if index < 3 { doubled[index] / 2.0 } else { doubled[index] };
        (0..6).map(|index| component(index).to_string()).collect::<Vec<_>>().join(",")
    }

    /// Uniform over the five-dimensional space of traceless strains.
    pub fn random(random: &mut Random) -> Direction {
        let any = Matrix::from_columns(&[(); 3].map(|()| random::normal_vector(random)));
        Direction::normalized(
            any + any.transpose() - Matrix::identity() * (2.0 * any.trace() / 3.0),
        )
    }
}

/// A plane or an axis by its name, and any other by its Voigt components to three places.
impl std::fmt::Display for Direction {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (row, column) = self.0.iamax_full();
        if self.0.iter().filter(|&&part| part != 0.0).count() > 1 {
            let [xx, yy, _, yz, xz, xy] = nital_sim::voigt(&self.0.symmetric_part());
            let [xx, yy] = [xx, yy].map(|part| (part * 1e3).round() / 1e3);
            return write!(
                out,
                "{xx:.3},{yy:.3},{:.3},{:.3},{:.3},{:.3}",
                -xx - yy,
                2.0 * yz,
                2.0 * xz,
                2.0 * xy
            );
        }
        let sign = if self.0.sum() > 0.0 { '+' } else { '-' };
        let axes = ["x", "y", "z"];
        write!(out, "{sign}{}{}", axes[row], if row == column { "" } else { axes[column] })
    }
}

/// `+xy` moves x in proportion to y, `+z` stretches along z and `-z` compresses. Six numbers are the Voigt components xx, yy, zz, yz, xz, xy,
/// with engineering shears.
impl FromStr for Direction {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || {
            invalid!(
                "expected a plane such as +xy or -zx, an axis such as +z, or six Voigt components such as 1,-1,0,0,0,0"
            )
        };
        let single = |row: u8, column: u8| {
            let mut gradient = Matrix::zeros();
            gradient[(usize::from(row - b'x'), usize::from(column - b'x'))] =
                if text.starts_with('-') { -1.0 } else { 1.0 };
            Ok(Direction(gradient))
        };
        match *text.strip_prefix(['+', '-']).unwrap_or(text).as_bytes() {
            [along @ b'x'..=b'z'] => return single(along, along),
            [moved @ b'x'..=b'z', along @ b'x'..=b'z'] if moved != along => {
                return single(moved, along);
            }
            _ => {}
        }
        let parts: Option<Vec<f64>> =
            text.split(',').map(|part| part.trim().parse().ok()).collect();
        let [xx, yy, zz, yz, xz, xy] = *parts.ok_or_else(wrong)?.as_slice() else {
            return Err(wrong());
        };
        let strain =
            Matrix::new(xx, xy / 2.0, xz / 2.0, xy / 2.0, yy, yz / 2.0, xz / 2.0, yz / 2.0, zz);
        ensure!(
            strain.norm().is_normal() && strain.trace().abs() < 1e-3 * strain.norm(),
            "the strain must be traceless and not zero"
        );
        Ok(Direction::normalized(strain - Matrix::identity() * (strain.trace() / 3.0)))
    }
}

/// One direction or several. Planes and axes may be written with commas between them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "WrittenList")]
pub struct Directions(pub Vec<Direction>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a direction such as +xy, or a list of them")]
enum WrittenList {
    One(Written),
    Several(Vec<Written>),
}

impl TryFrom<WrittenList> for Directions {
    type Error = Error;

    fn try_from(list: WrittenList) -> Result<Self> {
        let mut directions = Vec::new();
        let all = match list {
            WrittenList::One(one) => vec![one],
            WrittenList::Several(all) => all,
        };
        for written in all {
            match written {
                Written::Text(text) if text.contains(['x', 'y', 'z']) => {
                    directions.extend(
                        text.split(',')
                            .map(|part| part.trim().parse())
                            .collect::<Result<Vec<Direction>>>()?,
                    );
                }
                one => directions.push(one.try_into()?),
            }
        }
        Ok(Directions(directions))
    }
}

impl FromStr for Directions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        WrittenList::One(Written::Text(text.to_owned())).try_into()
    }
}

/// A single one is stored as a [`Direction`] is.
impl Serialize for Directions {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [one] => one.serialize(serializer),
            several => several.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_direction_is_a_unit_of_engineering_shear() {
        let random = &mut random::stream(1, &[]);
        let written =
            ["+xy", "-zx", "3,-1,-2,0,5,0"].map(|text| text.parse::<Direction>().unwrap());
        for Direction(gradient) in written.into_iter().chain([Direction::random(random)]) {
            let strain = (gradient + gradient.transpose()) / 2.0;
            assert!(
                (2.0 * strain.norm_squared() - 1.0).abs() < 1e-12 && strain.trace().abs() < 1e-12
            );
        }
        assert!(
            ["+xx", "1,1,1,0,0,0", "1,-1"].iter().all(|text| text.parse::<Direction>().is_err())
        );
    }

    #[test]
    fn a_direction_survives_being_written() {
        let direction = Direction::random(&mut random::stream(2, &[]));
        let again: Direction = direction.to_voigt_text().parse().unwrap();
        assert!((again.0 - direction.0).amax() < 1e-12);
    }
}
