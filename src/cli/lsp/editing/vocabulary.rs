//! The language's own words, each with an example and a line on what it means.

use std::sync::LazyLock;

use super::Sort::{self, Function, Keyword, Type};
use crate::theory::builtins::Builtin;

#[derive(Clone, Copy)]
pub struct LanguageWord {
    pub word: &'static str,
    pub sort: Sort,
    pub example: &'static str,
    pub meaning: &'static str,
}

const fn term(word: &'static str, sort: Sort, example: &'static str, meaning: &'static str) -> LanguageWord {
    LanguageWord { word, sort, example, meaning }
}

const WORDS: &[LanguageWord] = &[
    term("input", Keyword, "input age, income: number.", "Declares columns of the data."),
    term("output", Keyword, "output risk: bool.", "Declares the answer, under the label column's name."),
    term("default", Keyword, "output size: {big, small} default small.", "The class when no class's rule holds."),
    term("increasing", Keyword, "input debt: number increasing.", "As it rises, true never becomes less likely."),
    term("decreasing", Keyword, "input income: number decreasing.", "As it rises, true never becomes likelier."),
    term("protected", Keyword, "input sex: {f, m} protected.", "Written rules may test it. Nothing learns from it."),
    term("let", Keyword, "let bmi = weight / (height * height).", "Names a number, or a set of values for `in`."),
    term("fixed", Keyword, "fixed adult if age >= 18.", "Marks a rule that training never changes."),
    term("test", Keyword, "test \"a minor\" given age = 17 expect not adult.", "An example that `kbann test` runs."),
    term("given", Keyword, "given age = 17, steady = true", "A test's inputs. Any others are missing."),
    term("expect", Keyword, "expect not adult", "The condition that a test needs to be true."),
    term("goal", Keyword, "goal recall sick >= 0.98.", "What is wanted of the answers: a cost, a recall or a rate."),
    term("cost", Keyword, "goal cost sick = 8.", "What missing a row of the class costs. Other errors cost 1."),
    term("recall", Keyword, "goal recall sick >= 0.98.", "The least share of the class's rows to catch."),
    term("rate", Keyword, "goal rate sick <= 0.10.", "The greatest share of all rows that may get this answer."),
    term("if", Keyword, "adult if age >= 18.", "A predicate is true when any of its rules is."),
    term(
        "then",
        Keyword,
        "let points = if age >= 75 then 2 else 0.",
        "The number or the class where the condition holds.",
    ),
    term("else", Keyword, "grade = if x > 8 then a else if x > 5 then b else c.", "What comes where it does not."),
    term("because", Keyword, "minor if age < 18 because \"under age\".", "What explanations call this rule."),
    term("and", Keyword, "adult and steady", "False if either is false; otherwise unknown if either is."),
    term("or", Keyword, "rich or steady", "True if either is true; otherwise unknown if either is."),
    term("not", Keyword, "not steady", "Swaps true and false; unknown stays unknown. Before a rule: an exception."),
    term("in", Keyword, "colour in {red, green}", "True when the value is one of those listed."),
    term("true", Keyword, "steady = true", "The condition that always holds."),
    term("false", Keyword, "steady = false", "The condition that never holds."),
    term("number", Type, "input age: number missing {-1}.", "A 64-bit float."),
    term("bool", Type, "input steady: bool.", "True or false."),
    term("text", Type, "input note: text.", "Any text, for `=`, `in`, `contains`, `starts_with` and `ends_with`."),
    term(
        "date",
        Type,
        "input born, issued: date.",
        "A day, written `2018-02-01`, for comparisons, `days` and `years`.",
    ),
    term("dmy", Keyword, "input born: date dmy.", "The data has the day first, as in 31/01/2024."),
    term("mdy", Keyword, "input born: date mdy.", "The data has the month first, as in 01/31/2024."),
    term("ymd", Keyword, "input born: date ymd.", "The data has the year first, as in 24/01/31."),
    term("ordered", Type, "input size: ordered {low, high}.", "A category that also takes `<` and `>`."),
    term("dna", Type, "input sequence: dna[-50..7].", "One base a position. A range across zero has no 0."),
];

/// `missing` is listed once, as a function, though a type may also use it.
pub static TERMS: LazyLock<Vec<LanguageWord>> = LazyLock::new(|| {
    static BUILTINS: LazyLock<Vec<Builtin>> = LazyLock::new(|| Builtin::all().collect());
    WORDS.iter().copied().chain(BUILTINS.iter().map(|it| term(it.name, Function, &it.example, it.doc))).collect()
});

pub fn find(word: &str) -> Option<&'static LanguageWord> {
    TERMS.iter().find(|term| term.word == word)
}
