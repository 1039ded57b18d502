//! The direction of a shear.

use std::str::FromStr;

use nital_core::random::{self, Random};
use nital_core::{Error, Matrix, Result, Vector, ensure, invalid};
use serde::{Deserialize, Serialize};

/// The displacement gradient G per unit of strain γ: atoms and cell deform by 1 + γG. Its
/// symmetric part ε is traceless with 2 ε:ε = 1, so γ is an engineering shear strain.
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
    fn normalized(strain: Matrix) -> Direction {
        Direction(strain / (strain.norm() * std::f64::consts::SQRT_2))
    }

    /// The Voigt components of its strain, as [`FromStr`] takes them.
    pub fn to_voigt_text(self) -> String {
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

/// `+xy` moves x in proportion to y. Six numbers are the Voigt components xx, yy, zz, yz, xz, xy,
/// with engineering shears.
impl FromStr for Direction {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || {
            invalid!(
                "expected a plane such as +xy or -zx, or six Voigt components such as 1,-1,0,0,0,0"
            )
        };
        if let [moved @ b'x'..=b'z', along @ b'x'..=b'z'] =
            *text.strip_prefix(['+', '-']).unwrap_or(text).as_bytes()
        {
            let mut gradient = Matrix::zeros();
            gradient[(usize::from(moved - b'x'), usize::from(along - b'x'))] =
                if text.starts_with('-') { -1.0 } else { 1.0 };
            return if moved == along { Err(wrong()) } else { Ok(Direction(gradient)) };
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
