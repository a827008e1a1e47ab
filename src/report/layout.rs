//! Places cards in columns, each level with the rows that it feeds. An arrow that skips a column gets a lane.

use indexmap::IndexMap;

const GAP: f32 = 12.0;

pub struct Slot {
    /// Column 0 holds the conclusions.
    pub column: usize,
    pub height: f32,
    /// How far below its top its arrows leave.
    pub outlet: f32,
    /// The slots that it feeds, each with how far below that one's top the arrow arrives.
    pub feeds: Vec<(usize, f32)>,
}

pub struct Layout {
    /// For each slot.
    pub tops: Vec<f32>,
    /// For a slot and a column, the height at which its arrows cross that column.
    pub lanes: IndexMap<(usize, usize), f32>,
    pub height: f32,
}

/// Every slot must lie in a later column than those that it feeds.
pub fn arrange(slots: &[Slot]) -> Layout {
    let mut layout = Layout { tops: vec![0.0; slots.len()], lanes: IndexMap::new(), height: 0.0 };
    for column in 0..=slots.iter().map(|slot| slot.column).max().unwrap_or(0) {
        // Each item is a slot or its lane, with the top that it would like and the room that it takes.
        let mut items: Vec<(usize, f32, f32)> = Vec::new();
        for (index, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.column >= column) {
            let near = slot.feeds.iter().filter(|(fed, _)| slots[*fed].column + 1 == column);
            let lane = column.checked_sub(1).and_then(|before| layout.lanes.get(&(index, before)).copied());
            let aims: Vec<f32> = near.map(|&(fed, inlet)| layout.tops[fed] + inlet).chain(lane).collect();
            let aim = aims.iter().sum::<f32>() / aims.len().max(1) as f32;
            if slot.column == column {
                items.push((index, aim - slot.outlet, slot.height + GAP));
            } else if !aims.is_empty() {
                items.push((index, aim, GAP));
            }
        }
        let outlet = |index: usize| if slots[index].column == column { slots[index].outlet } else { 0.0 };
        items.sort_by(|one, other| (one.1 + outlet(one.0)).total_cmp(&(other.1 + outlet(other.0))));
        for (&(index, ..), top) in items.iter().zip(spread(&items)) {
            if slots[index].column == column {
                layout.tops[index] = top;
            } else {
                layout.lanes.insert((index, column), top);
            }
        }
    }
    let least = layout.tops.iter().chain(layout.lanes.values()).copied().fold(f32::MAX, f32::min);
    layout.tops.iter_mut().chain(layout.lanes.values_mut()).for_each(|top| *top = (*top - least).round());
    let bottoms = layout.tops.iter().zip(slots).map(|(top, slot)| top + slot.height);
    layout.height = bottoms.chain(layout.lanes.values().copied()).fold(0.0, f32::max);
    layout
}

/// The tops nearest to those wished for at which nothing overlaps, by pooling neighbours that would.
fn spread(items: &[(usize, f32, f32)]) -> Vec<f32> {
    let above = items.iter().scan(0.0, |used, item| Some(std::mem::replace(used, *used + item.2)));
    let above: Vec<f32> = above.collect();
    let mut pools: Vec<(f32, usize)> = Vec::new();
    for (item, above) in items.iter().zip(&above) {
        let (mut total, mut size) = (item.1 - above, 1);
        while let Some(last) = pools.pop_if(|last| last.0 / last.1 as f32 > total / size as f32) {
            (total, size) = (total + last.0, size + last.1);
        }
        pools.push((total, size));
    }
    let shifts = pools.into_iter().flat_map(|(total, size)| std::iter::repeat_n(total / size as f32, size));
    shifts.zip(above).map(|(shift, above)| shift + above).collect()
}
