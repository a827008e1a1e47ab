//! The words with which people and programs label totals and footnotes.

use std::sync::LazyLock;

use fearless_simd::{Level, dispatch};
use foldhash::HashMap;

use crate::table::cells::matching::fold_value;

/// What a cell claims that its row is, surest first. A company may be called Total, so most claims must be checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TotalLabel {
    /// `Grand total`, `Subtotal`, `Total:`.
    SureTotal,
    /// `Total`, `Sum`.
    Total,
    /// `North total`, `Total (EUR)`.
    QualifiedTotal,
    Mean,
    /// `Max`, `Count`.
    OtherStatistic,
}

const SURE_TOTALS: &str = "grand total,subtotal,sub total,subtotals,total general,total général,total geral,sous total,\
    totale complessivo,subtotale,subtotaal,eindtotaal,gesamtsumme,gesamtergebnis,zwischensumme,общий итог,итого,\
    合计,总计,小计,合計,総計,小計,總計,합계,총계,소계";
const TOTALS: &str = "total,totals,totale,totali,totales,totaux,totaal,totalt,sum,summe,summa,suma,somme,soma,som,\
    gesamt,insgesamt,ergebnis,razem,celkem,összesen,yhteensä,toplam,итог,всего,σ";
/// These are too common to mean a total beside other words.
const LONE_TOTALS: &str = "all,overall,i alt";
const MEANS: &str = "average,avg,mean,mittelwert,durchschnitt,moyenne,promedio,media,média,gemiddelde,среднее,平均";
const OTHER_STATISTICS: &str = "min,max,minimum,maximum,median,count,n,sd,std,stdev,std dev,standard deviation,anzahl";

const FOOTNOTE_STARTS: &str = "source:,sources:,note:,notes:,quelle:,fuente:,fonte:,bron:,generated ,exported ,\
    printed ,downloaded ,prepared by,created on,report ,data as of,last updated,end of ,page 1,confidential,copyright,\
    ©,*,†,# ";

const LONGEST_LABEL: usize = 80;

impl TotalLabel {
    pub fn of(cell: &[u8]) -> Option<TotalLabel> {
        if cell.len() > LONGEST_LABEL || !cell.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()) {
            return None;
        }
        // Most cells are ruled out without an allocation.
        if cell.is_ascii() {
            let mut lower = [0; LONGEST_LABEL];
            let lower = &mut lower[..cell.len()];
            lower.copy_from_slice(cell);
            lower.make_ascii_lowercase();
            let lower = str::from_utf8(lower).ok()?;
            lower.split(|it: char| !it.is_ascii_alphabetic()).chain([lower]).find(|word| LABELS.contains_key(word))?;
        }
        let folded = fold_value(str::from_utf8(cell).ok()?);
        let words: Vec<&str> = folded.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        match LABELS.get(&*words.join(" ")) {
            Some(TotalLabel::Total | TotalLabel::QualifiedTotal) if folded.ends_with(':') => {
                Some(TotalLabel::SureTotal)
            }
            Some(TotalLabel::QualifiedTotal) => Some(TotalLabel::Total),
            Some(&label) => Some(label),
            None => {
                let qualifies =
                    |word: &&str| matches!(LABELS.get(word), Some(TotalLabel::QualifiedTotal | TotalLabel::SureTotal));
                words.iter().any(qualifies).then_some(TotalLabel::QualifiedTotal)
            }
        }
    }
}

/// Each phrase, with the most that it can be.
static LABELS: LazyLock<HashMap<&str, TotalLabel>> = LazyLock::new(|| {
    let lists = [
        (SURE_TOTALS, TotalLabel::SureTotal),
        (TOTALS, TotalLabel::QualifiedTotal),
        (LONE_TOTALS, TotalLabel::Total),
        (MEANS, TotalLabel::Mean),
        (OTHER_STATISTICS, TotalLabel::OtherStatistic),
    ];
    lists.into_iter().flat_map(|(list, label)| list.split(',').map(move |phrase| (phrase, label))).collect()
});

pub fn starts_a_footnote(cell: &str) -> bool {
    let folded = fold_value(cell);
    let counts_rows = folded.trim_matches(['(', ')']).split_once(' ').is_some_and(|(count, rest)| {
        count.parse::<u64>().is_ok() && (rest.starts_with("row") || rest.starts_with("record"))
    });
    counts_rows || (folded.len() > 2 && FOOTNOTE_STARTS.split(',').any(|start| folded.starts_with(start)))
}

/// Whether the text may hold a label of a total. Unless `is_thorough`, only one with `tot` in it counts.
pub fn may_have_totals(text: &[u8], is_thorough: bool) -> bool {
    let has = |letters: &[u8; 3]| dispatch!(Level::new(), _simd => has_letters(text, *letters));
    has(b"tot") || (is_thorough && (!text.is_ascii() || [b"sum", b"som", b"sam", b"geb"].into_iter().any(has)))
}

/// In any letter case. It has no branches, so that it is compiled to vector instructions.
#[inline(always)]
fn has_letters(text: &[u8], [x, y, z]: [u8; 3]) -> bool {
    let [first, second, third] = [0, 1, 2].map(|skipped| text.get(skipped..).unwrap_or_default());
    let triples = first.iter().zip(second).zip(third);
    triples.fold(u8::MAX, |least, ((a, b), c)| least.min(((a ^ x) | (b ^ y) | (c ^ z)) & !0x20)) == 0
}
