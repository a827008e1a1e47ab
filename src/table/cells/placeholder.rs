//! Cells that stand in for a value and are not one: a spreadsheet's errors, and ditto marks.

/// The errors that do not end in `!` or `?`, in the languages that spreadsheets save them in.
const UNMARKED_ERRORS: [&str; 17] = [
    "#N/A",
    "#NA",
    "#NV",
    "#N/D",
    "#N/B",
    "#I/T",
    "#N/V",
    "#Н/Д",
    "#Δ/Υ",
    "#YOK",
    "#HIÁNYZIK",
    "#NEDOSTUPNÝ",
    "#NENÍ_K_DISPOZICI",
    "#GETTING_DATA",
    "#ERROR",
    "#NAME",
    "#REF",
];

const DITTO_MARKS: [&str; 11] = ["\"", "''", "〃", "”", "“", "„", "″", "-\"-", "-„-", "-||-", "ditto"];

/// `#N/A`, `#DIV/0!`, `#¡VALOR!`, LibreOffice's `Err:502`, and the `####` of a column that was too narrow.
pub fn is_formula_error(cell: &str) -> bool {
    let Some(name) = cell.strip_prefix('#') else {
        return cell.strip_prefix("Err:").is_some_and(|code| code.len() == 3 && code.parse::<u16>().is_ok());
    };
    let is_capitals = |name: &str| {
        name.chars().filter(|letter| letter.is_uppercase()).count() >= 2
            && name.chars().all(|letter| letter.is_uppercase() || "/0_.¡¿ ".contains(letter))
    };
    name.strip_suffix(['!', '?']).is_some_and(is_capitals)
        || UNMARKED_ERRORS.iter().any(|error| cell.eq_ignore_ascii_case(error))
        // Bloomberg adds the reason.
        || name.starts_with("N/A ")
        || (name.len() >= 3 && name.bytes().all(|byte| byte == b'#'))
}

pub fn is_ditto(cell: &str) -> bool {
    DITTO_MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}
