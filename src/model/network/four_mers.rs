//! The first layer's sums for every four bases in a row, added up beforehand. A window then turns on a quarter as many
//! indicators, which pays for the larger matrix over a genome and not over a table.

use super::features::Lists;
use super::{Encoding, Features, Graph, PackedNetwork};
use crate::theory::schema::{InputId, Kind, Schema};

/// A larger matrix would fall out of the cache, and be slower than the plain one.
const MAX_WEIGHTS: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(super) struct FourMers {
    /// For each group of bases, its offset and the first of its 256 indicators. The last may overlap the one before.
    groups: Vec<(usize, u32)>,
}

impl FourMers {
    /// With the network packed so that these indicators follow the encoding's own.
    pub fn new(schema: &Schema, encoding: &Encoding, graph: &Graph) -> Option<(FourMers, PackedNetwork)> {
        let [field] = &schema.inputs[..] else { return None };
        let Kind::Dna(positions) = field.kind else { return None };
        let (length, plain) = (positions.length(), encoding.indicators().len());
        let last = length.checked_sub(4).filter(|_| !field.protected)?;
        let groups = Vec::from_iter((0..length.div_ceil(4)).map(|it| (last.min(4 * it), (plain + 256 * it) as u32)));
        let mut packed = PackedNetwork::new(graph, plain + 256 * groups.len()).ok()?;
        let width = packed.wiring.width;
        if 256 * groups.len() * width > MAX_WEIGHTS {
            return None;
        }
        for (group, &(start, first)) in groups.iter().enumerate() {
            for (code, offset) in (0..256).flat_map(|code| (4 * group..start + 4).map(move |offset| (code, offset))) {
                let own = encoding.base(InputId(0), offset, code >> (2 * (offset - start)) & 3);
                for column in 0..width {
                    packed.weights[(first as usize + code) * width + column] += packed.weights[own * width + column];
                }
            }
        }
        Some((FourMers { groups }, packed))
    }

    /// `codes` are the four bases at each position, from the first row's start on.
    #[inline(always)]
    pub fn indicate(&self, codes: &[u8], features: &mut Features) {
        let mut on = vec![0; features.rows * self.groups.len()];
        for (row, on) in on.chunks_exact_mut(self.groups.len()).enumerate() {
            for (indicator, &(offset, first)) in on.iter_mut().zip(&self.groups) {
                *indicator = first + u32::from(codes[row + offset]);
            }
        }
        features.on = Lists::even(on, self.groups.len());
    }
}
