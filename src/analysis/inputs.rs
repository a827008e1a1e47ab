//! The inputs that a question ranges over, and how each theory reads them.
//!
//! Two theories meet in the data, so an input is shared by its name, and a category's value by the way it is spelt.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Witness, WitnessEntry, WitnessValue};
use crate::table::{Column, Notation, Table, Vocabulary, is_blank, same_columns};
use crate::theory::schema::{Bases, Category, Code, Field, InputId, Kind, MISSING, Schema};
use crate::theory::{Cell, print};

pub struct Inputs<'s> {
    schemas: Vec<&'s Schema>,
    shared: Vec<SharedInput<'s>>,
    /// For each theory, a binding for each of its inputs.
    pub bindings: Vec<Vec<InputBinding>>,
    /// Values that one theory reads and the other refuses, which no question is about.
    pub refused: Vec<Refused>,
}

struct SharedInput<'s> {
    field: &'s Field,
    /// One spelling for each value of a bool or a category that the theories can tell apart.
    words: Vec<String>,
}

pub struct InputBinding {
    /// The index among the shared inputs.
    pub input: usize,
    pub recoding: Option<Recoding>,
}

/// How one theory reads a shared bool or category.
pub struct Recoding {
    /// Its code for each shared value.
    pub codes: Vec<Code>,
    by_code: Vec<(Code, usize)>,
}

pub struct Refused {
    /// The input in the first theory, and in the second.
    pub inputs: [InputId; 2],
    pub word: String,
}

/// What a case says of the shared inputs. Those that it leaves out can be anything.
#[derive(Debug, Default)]
pub struct Assignment {
    pub missing: BTreeMap<usize, bool>,
    /// For a bool or a category, the index of the value.
    pub numbers: BTreeMap<usize, f64>,
    pub texts: BTreeMap<usize, String>,
    /// By input and offset, the bits of a [`Bases`].
    pub letters: BTreeMap<(usize, u32), u8>,
    /// Whether the inputs that it leaves out are missing. If not, they take their first value.
    pub is_bare: bool,
}

impl Recoding {
    pub fn new(codes: Vec<Code>) -> Recoding {
        let mut by_code: Vec<(Code, usize)> = codes.iter().copied().zip(0..).collect();
        by_code.sort_unstable();
        Recoding { codes, by_code }
    }

    /// The shared values that it reads as this code.
    pub fn values(&self, code: Code) -> impl Iterator<Item = usize> {
        let first = self.by_code.partition_point(|entry| entry.0 < code);
        self.by_code[first..].iter().take_while(move |entry| entry.0 == code).map(|entry| entry.1)
    }
}

impl<'s> Inputs<'s> {
    pub fn of(schema: &'s Schema) -> Inputs<'s> {
        let mut inputs =
            Inputs { schemas: vec![schema], shared: Vec::new(), bindings: Vec::new(), refused: Vec::new() };
        let bindings = schema.inputs.iter().map(|field| inputs.declare(field)).collect();
        Inputs { bindings: vec![bindings], ..inputs }
    }

    /// The error is the name of an input that the two declare in ways that have no value in common.
    pub fn of_both(first: &'s Schema, second: &'s Schema) -> Result<Inputs<'s>, String> {
        let mut inputs = Inputs::of(first);
        let mut bindings = Vec::new();
        for ((id, field), index) in second.inputs_by_id().zip(same_columns(&first.inputs, &second.inputs)) {
            bindings.push(match index {
                Some(index) => inputs.share([InputId(index as u32), id], field).ok_or_else(|| field.name.clone())?,
                None => inputs.declare(field),
            });
        }
        inputs.schemas.push(second);
        inputs.bindings.push(bindings);
        Ok(inputs)
    }

    fn declare(&mut self, field: &'s Field) -> InputBinding {
        let mut words: Vec<String> = field.kind.value_names().into_iter().map(str::to_owned).collect();
        if field.kind.category().is_some_and(|category| category.open) {
            words.push(print::cell(field, &Cell::Code(words.len() as Code)));
        }
        let recoding = (!words.is_empty()).then(|| Recoding::new((0..words.len() as Code).collect()));
        self.shared.push(SharedInput { field, words });
        InputBinding { input: self.shared.len() - 1, recoding }
    }

    fn share(&mut self, ids: [InputId; 2], second: &Field) -> Option<InputBinding> {
        let input = ids[0].index();
        let first = self.shared[input].field;
        let marks = first.missing.iter().chain(&second.missing).map(|mark| mark.name.clone());
        if first.kind.category().is_none() {
            let is_marked = |field: &Field, word: &str| Vocabulary::of(field).is_mark(word, Notation::LikelyPoint);
            let disputed = marks.clone().filter(|word| is_marked(first, word) != is_marked(second, word));
            self.refused.extend(disputed.map(|word| Refused { inputs: ids, word }));
        }
        let recoding = match (&first.kind, &second.kind) {
            (Kind::Number { .. }, Kind::Number { .. }) | (Kind::Text, Kind::Text) => None,
            (Kind::Date { order: one, .. }, Kind::Date { order: other, .. }) if one.or(*other) == other.or(*one) => {
                None
            }
            (Kind::Dna(one), Kind::Dna(other)) if one.length() == other.length() => None,
            (Kind::Bool, Kind::Bool) => Some(Recoding::new(vec![0, 1])),
            (Kind::Category(one), Kind::Category(other)) => {
                let vocabularies = [first, second].map(Vocabulary::of);
                let read = |word: &str| {
                    vocabularies.each_ref().map(|it| it.code(word.trim_matches(is_blank), Notation::LikelyPoint))
                };
                let (mut shared_words, mut codes, mut seen) = (Vec::new(), [vec![], vec![]], HashSet::default());
                for word in spellings([one, other]).into_iter().chain(marks.clone()) {
                    match read(&word) {
                        pair if !seen.insert(pair) => {}
                        [Some(one), Some(other)] => {
                            shared_words.push(word);
                            codes[0].push(one);
                            codes[1].push(other);
                        }
                        [None, None] => {}
                        _ => self.refused.push(Refused { inputs: ids, word }),
                    }
                }
                self.shared[input].words = Some(shared_words).filter(|words| !words.is_empty())?;
                let [of_first, of_second] = codes.map(Recoding::new);
                self.bindings[0][input].recoding = Some(of_first);
                Some(of_second)
            }
            (
                Kind::Number { .. } | Kind::Bool | Kind::Category(_) | Kind::Dna(_) | Kind::Date { .. } | Kind::Text,
                _,
            ) => return None,
        };
        Some(InputBinding { input, recoding })
    }

    /// Assignments as the rows of a table for one of the theories.
    pub fn table(&self, theory: usize, assignments: &[&Assignment]) -> Table {
        let column = |&InputBinding { input, ref recoding }: &InputBinding, field: &Field| match (&field.kind, recoding)
        {
            (Kind::Dna(positions), _) => {
                let length = positions.length();
                let sequence = |it: &&Assignment| it.sequence(input, length).unwrap_or(vec![Bases::MISSING.0; length]);
                Column::Sequences { length, bases: assignments.iter().flat_map(sequence).collect() }
            }
            (Kind::Bool | Kind::Category(_), recoding) => {
                let code = |it: &&Assignment| Some(recoding.as_ref()?.codes[it.number(input)? as usize]);
                Column::Codes(assignments.iter().map(|it| code(it).unwrap_or(MISSING)).collect())
            }
            (Kind::Text, _) => {
                let marks = Vocabulary::of(field);
                let is_value = |text: &&str| !marks.is_mark(text, Notation::LikelyPoint);
                Column::Texts(
                    assignments.iter().map(|it| it.text(input).filter(is_value).unwrap_or_default()).collect(),
                )
            }
            (kind @ (Kind::Number { missing } | Kind::Date { missing, .. }), _) => {
                let value = |it: &Assignment| if kind.is_date() { it.day(input) } else { it.number(input) };
                let number = |it: &&Assignment| value(it).filter(|value| !missing.contains(value)).unwrap_or(f64::NAN);
                Column::Numbers(assignments.iter().map(number).collect())
            }
        };
        let fields = self.bindings[theory].iter().zip(&self.schemas[theory].inputs);
        Table::unchecked(
            self.schemas[theory].clone().into(),
            assignments.len(),
            fields.map(|(binding, field)| column(binding, field)),
        )
    }

    pub fn row(&self, assignment: &Assignment) -> Witness {
        let entries = self.shared.iter().enumerate().map(|(input, SharedInput { field, words })| {
            let value = match &field.kind {
                Kind::Number { .. } => assignment.number(input).map(WitnessValue::Number),
                Kind::Date { .. } => assignment.day(input).map(WitnessValue::Date),
                Kind::Text => assignment.text(input).map(|text| WitnessValue::Text(text.to_owned())),
                Kind::Bool => assignment.number(input).map(|value| WitnessValue::Bool(value == 1.0)),
                Kind::Category(_) => {
                    assignment.number(input).map(|value| WitnessValue::Category(words[value as usize].clone()))
                }
                Kind::Dna(positions) => (assignment.sequence(input, positions.length())).map(|sequence| {
                    WitnessValue::Sequence(sequence.into_iter().map(|bases| Bases(bases).letter()).collect())
                }),
            };
            WitnessEntry {
                input: field.name.clone(),
                value: value.unwrap_or(WitnessValue::Missing),
                matters: assignment.mentions(input),
            }
        });
        Witness { entries: entries.collect() }
    }
}

impl Assignment {
    /// One row of a table, for the inputs of one theory.
    pub fn of_row(schema: &Schema, table: &Table, row: usize) -> Assignment {
        let mut assignment = Assignment { is_bare: true, ..Assignment::default() };
        for (input, _) in schema.inputs_by_id().filter(|input| !table.column(input.0).is_missing(row)) {
            match &**table.column(input) {
                Column::Numbers(numbers) => _ = assignment.numbers.insert(input.index(), numbers[row]),
                Column::Codes(codes) => _ = assignment.numbers.insert(input.index(), codes[row].into()),
                Column::Texts(texts) => _ = assignment.texts.insert(input.index(), texts.get(row).to_owned()),
                Column::Sequences { length, bases } => {
                    let letters = (0..).zip(&bases[row * length..][..*length]);
                    assignment.letters.extend(letters.map(|(offset, &bases)| ((input.index(), offset), bases)));
                }
            }
        }
        assignment
    }

    fn is_present(&self, input: usize) -> bool {
        self.missing.get(&input).map_or(!self.is_bare || self.mentions(input), |&missing| !missing)
    }

    fn mentions(&self, input: usize) -> bool {
        let mut letters = self.letters.range((input, 0)..(input + 1, 0));
        self.missing.contains_key(&input)
            || self.numbers.contains_key(&input)
            || self.texts.contains_key(&input)
            || letters.next().is_some()
    }

    fn number(&self, input: usize) -> Option<f64> {
        self.is_present(input).then(|| self.numbers.get(&input).map_or(0.0, |value| value + 0.0))
    }

    /// The circuit reads a date as the floor of a number.
    fn day(&self, input: usize) -> Option<f64> {
        self.number(input).map(f64::floor)
    }

    fn text(&self, input: usize) -> Option<&str> {
        self.is_present(input).then(|| self.texts.get(&input).map_or("other", |text| text))
    }

    fn sequence(&self, input: usize, length: usize) -> Option<Vec<u8>> {
        let letter = |offset| self.letters.get(&(input, offset)).copied().unwrap_or(1);
        self.is_present(input).then(|| (0..length as u32).map(letter).collect())
    }
}

/// Every way in which either category spells a value, names first, and a word that neither lists.
fn spellings(categories: [&Category; 2]) -> Vec<String> {
    let values = || categories.iter().flat_map(|category| &category.values);
    let mut words: Vec<String> = values().map(|value| value.name.clone()).collect();
    words.extend(values().flat_map(|value| value.spellings.iter().cloned()));
    // A number has spellings that the same digits between quotes have not.
    for number in values().flat_map(|value| value.all_spellings().filter(|spelling| value.is_number(spelling))) {
        words.push(format!("{number}{}", if number.contains('.') { "000" } else { ".0000" }));
    }
    let mut other = "other".to_owned();
    while words.iter().any(|word| word.eq_ignore_ascii_case(&other)) {
        other.push('2');
    }
    words.push(other);
    words
}
