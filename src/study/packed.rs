//! A list of numbers in little space. Most figures are small counts, which take one byte.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

const UNKNOWN: u8 = 254;
/// The eight bytes of a double follow.
const WIDE: u8 = 255;

/// Numbers, any of which may be unknown. It is stored as a plain list, with `null` for those.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Packed(Vec<u8>);

/// The byte that stands for `value`, if one does.
fn narrow(value: f64) -> Option<u8> {
    let byte = value as u8;
    (byte < UNKNOWN && f64::from(byte) == value).then_some(byte)
}

impl Packed {
    #[inline]
    pub fn push(&mut self, value: Option<f64>) {
        let Some(value) = value.filter(|value| value.is_finite()) else {
            return self.0.push(UNKNOWN);
        };
        match narrow(value) {
            Some(byte) => self.0.push(byte),
            None => {
                self.0.push(WIDE);
                self.0.extend(value.to_le_bytes());
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<f64>> + '_ {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            Some(match *rest.split_off_first()? {
                UNKNOWN => None,
                WIDE => {
                    let (bytes, after) = rest.split_first_chunk()?;
                    rest = after;
                    Some(f64::from_le_bytes(*bytes))
                }
                byte => Some(byte.into()),
            })
        })
    }
}

impl FromIterator<Option<f64>> for Packed {
    fn from_iter<I: IntoIterator<Item = Option<f64>>>(values: I) -> Packed {
        let mut packed = Packed::default();
        values.into_iter().for_each(|value| packed.push(value));
        packed.0.shrink_to_fit();
        packed
    }
}

/// Written without a fraction where it has none, which is shorter and much quicker.
#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Narrow(u8),
    Wide(f64),
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = |value| narrow(value).map_or(Number::Wide(value), Number::Narrow);
        serializer.collect_seq(self.iter().map(|value| value.map(number)))
    }
}

impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Packed, D::Error> {
        Vec::<Option<f64>>::deserialize(deserializer).map(Packed::from_iter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_comes_back_exactly_from_memory_and_from_text() {
        let known = [0.0, 253.0, 254.0, 255.0, -1.0, 0.1 + 0.2, 1e300];
        let values: Vec<_> = known.map(Some).into_iter().chain([None]).collect();
        let text = serde_json::to_string(&Packed::from_iter(values.clone())).unwrap();
        let read: Packed = serde_json::from_str(&text).unwrap();
        assert_eq!(read.iter().collect::<Vec<_>>(), values);
    }
}
