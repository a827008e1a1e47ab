//! Whether a column's words are dates, and in which order.

use crate::table::cells::date::Orders;
use crate::table::error::CellProblem;
use crate::theory::schema::DateOrder;

/// What the words of a column show, as long as they are dates.
#[derive(Clone, Copy, Debug)]
pub struct DateEvidence {
    /// The orders under which they all are, if there are any.
    orders: Option<Orders>,
    /// Whether some word's date depends on the order.
    needs_order: bool,
    has_short_years: bool,
    has_any: bool,
}

/// Why a column of dates cannot be read as it stands.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum DateDoubt {
    #[error("it may hold dates, but in which order? To use them, declare it as `date dmy` or `date mdy`")]
    Order,
    #[error("it may hold dates, but of which century? To use them, save it with years of four digits")]
    Century,
}

impl DateEvidence {
    pub fn new(stated: Option<DateOrder>) -> DateEvidence {
        DateEvidence { orders: Some(Orders::of(stated)), needs_order: false, has_short_years: false, has_any: false }
    }

    pub fn is_possible(self) -> bool {
        self.orders.is_some()
    }

    pub fn add(&mut self, word: &[u8]) {
        // `2011-12` may be a month, a season or a band, and serves a learner better as a category.
        let is_month = matches!(word, [b'0'..=b'9', _, _, b'0'..=b'9', b'-', _, _]) && !word[..4].contains(&b'-');
        self.orders = self.orders.filter(|_| !is_month).and_then(|orders| orders.fitting(word));
        self.has_any = true;
        if let Some(orders) = self.orders {
            self.needs_order = self.needs_order || Orders::ANY.day(word).is_err();
            self.has_short_years |= orders.day(word) == Err(CellProblem::AmbiguousCentury);
        }
    }

    pub fn merge(&mut self, later: DateEvidence) {
        self.orders = self.orders.zip(later.orders).and_then(|(earlier, later)| earlier.shared(later));
        self.needs_order |= later.needs_order;
        self.has_any |= later.has_any;
        self.has_short_years |= later.has_short_years;
    }

    /// The order to declare, if one is needed. Nothing if the words are not all dates.
    pub fn order(self) -> Option<Result<Option<DateOrder>, DateDoubt>> {
        Some(match self.orders.filter(|_| self.has_any)?.only() {
            _ if self.has_short_years => Err(DateDoubt::Century),
            None if self.needs_order => Err(DateDoubt::Order),
            order => Ok(order),
        })
    }
}
