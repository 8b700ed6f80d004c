//! Rewrites one module in the numbering and order of another, so that their listings differ little.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::items::{Item, Items, Word};
use super::pairing::pair_ids;
use crate::binary::{BinaryError, Header};

/// Two modules, each equivalent to one that was given, laid out for a line-by-line diff.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Alignment {
    /// The left module, with its own ids.
    pub left: Vec<u32>,
    /// The right module, with the left's numbers for the ids that correspond, and its declarations
    /// in the left's order.
    pub right: Vec<u32>,
    /// The right module's other ids: each one's number in [`right`](Self::right), which the left
    /// module does not use, and the number that it had.
    pub unpaired: Vec<(u32, u32)>,
}

/// Lays two modules out so that a diff of their listings shows only what really differs.
pub fn align(left: &[u32], right: &[u32]) -> Result<Alignment, BinaryError> {
    let mut header = Header::from_words(right)?;
    let (left, right) = (Items::read(left)?, Items::read(right)?);
    let mut numbers = pair_ids(&left, &right);
    let unpaired = number_the_rest(&left, &right, &mut numbers);
    header.bound = numbers
        .values()
        .max()
        .map_or(1, |highest| highest.saturating_add(1));

    let mut words = header.to_words().to_vec();
    for item in in_left_order(&left, &right, &numbers).chain(&right.all[right.free..]) {
        words.extend(right.words_of(item).map(|word| match word {
            Word::Id(id) => numbers[&id],
            Word::Literal(literal) => literal,
        }));
    }
    Ok(Alignment {
        left: left.words,
        right: words,
        unpaired,
    })
}

fn number_the_rest(
    left: &Items,
    right: &Items,
    numbers: &mut FxHashMap<u32, u32>,
) -> Vec<(u32, u32)> {
    let used: FxHashSet<u32> = left.all.iter().flat_map(|item| left.ids_of(item)).collect();
    let highest = used.iter().copied().max().unwrap_or(0);
    let above = (highest..u32::MAX).skip(1);
    let mut free = above.chain((1..highest).filter(|number| !used.contains(number)));
    let mut unpaired = Vec::new();
    for id in right.all.iter().flat_map(|item| right.ids_of(item)) {
        numbers.entry(id).or_insert_with(|| {
            let number = free.next().unwrap_or(id);
            unpaired.push((number, id));
            number
        });
    }
    unpaired
}

/// The right module's declarations, each where its counterpart is. One that has none stays behind
/// its predecessor, and none moves above a definition that it needs.
fn in_left_order<'a>(
    left: &Items,
    right: &'a Items,
    numbers: &FxHashMap<u32, u32>,
) -> impl Iterator<Item = &'a Item> + use<'a> {
    let key = |items: &Items, item: &Item, number: &dyn Fn(u32) -> u64| match item.result {
        Some(result) => number(result),
        None => items.hash(item, number),
    };
    let mut left_places = FxHashMap::<u64, VecDeque<usize>>::default();
    for (place, item) in left.all[..left.free].iter().enumerate() {
        left_places
            .entry(key(left, item, &u64::from))
            .or_default()
            .push_back(place);
    }

    let mut defined_at = FxHashMap::<u32, usize>::default();
    let mut placed = Vec::new();
    let mut place = 0;
    for item in &right.all[..right.free] {
        let counterparts = left_places.get_mut(&key(right, item, &|id| numbers[&id].into()));
        place = counterparts.and_then(VecDeque::pop_front).unwrap_or(place);
        if let Some(result) = item.result {
            let needed = right
                .ids_of(item)
                .filter_map(|id| defined_at.get(&id).copied());
            place = needed.fold(place, usize::max);
            defined_at.insert(result, place);
        }
        placed.push((place, item));
    }
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().map(|(_, item)| item)
}
