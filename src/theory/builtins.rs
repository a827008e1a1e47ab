//! The table of built-in functions and operators. The checker, the printer, the editor, the lowering, the evaluator,
//! the exports and the prover learn all that they know of a function from its row.

use chrono::Datelike;

use self::Monotonicity::*;
use super::range::Range;
use super::schema::{Placement, calendar_date, whole_years};

/// The least float above zero.
pub(crate) const TINIEST: f64 = f64::from_bits(1);

/// Declares an enum with a variant for each row. A row is its documentation, which the editor shows, its value, and
/// its other properties.
macro_rules! table {
    (
        $(#[$about:meta])* $name:ident($($operand:ident),+) -> $row:ty;
        $($(#[doc = $doc:literal])+ $variant:ident = $value:expr, $properties:expr;)+
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[doc = $doc])+ $variant,)+
        }

        impl $name {
            const ALL: &[$name] = &[$($name::$variant),+];

            fn doc(self) -> &'static str {
                match self { $($name::$variant => concat!($($doc),+).trim_start(),)+ }
            }

            pub(crate) fn row(self) -> &'static $row {
                match self { $($name::$variant => const { &$properties },)+ }
            }

            /// The result, which is not finite where it is undefined or an operand is not finite.
            #[inline(always)]
            pub(crate) fn apply(self, $($operand: f64),+) -> f64 {
                match self { $($name::$variant => $value,)+ }
            }

            /// Calls `kernel` with a constant, so that each variant gets a loop that the compiler can vectorise.
            #[inline(always)]
            pub(crate) fn specialise(self, kernel: impl FnOnce($name)) {
                match self { $($name::$variant => kernel($name::$variant),)+ }
            }
        }
    };
}

/// In a dialect's template, the date whose day number is an operand.
macro_rules! date {
    (duckdb, $day:literal) => {
        concat!("DATE '1970-01-01' + CAST(", $day, " AS INTEGER)")
    };
    (postgres, $day:literal) => {
        concat!("TIMESTAMP '1970-01-01' + (", $day, ") * INTERVAL '1 day'")
    };
    (sqlite, $day:literal) => {
        concat!("(", $day, ") + 2440587.5")
    };
    (spark, $day:literal) => {
        concat!("date_from_unix_date(CAST(", $day, " AS INT))")
    };
}

/// The templates for a part of a date, from its name in DuckDB and PostgreSQL, in SQLite and in Spark.
macro_rules! date_part {
    ($name:literal, $sqlite:literal, $spark:literal) => {
        SqlTemplates {
            duckdb: concat!("CAST(", $name, "(", date!(duckdb, "{0}"), ") AS DOUBLE)"),
            postgres: concat!("date_part('", $name, "', ", date!(postgres, "{0}"), ")"),
            sqlite: concat!("CAST(strftime('", $sqlite, "', ", date!(sqlite, "{0}"), ") AS REAL)"),
            spark: concat!("CAST(extract(", $spark, " FROM ", date!(spark, "{0}"), ") AS DOUBLE)"),
        }
    };
}

table! {
    /// A function from one number to a number.
    Function(x) -> FunctionRow;

    /// The number with its sign changed.
    Negate = -x, FunctionRow {
        name: "-",
        domain: Range::FINITE,
        range: Range::FINITE,
        monotonicity: Decreasing,
        least_magnitude: |least| least,
        precision: Precision::Exact,
        sql: everywhere("-{0}"),
        onnx: "Neg",
    };

    /// The distance from zero.
    Abs = x.abs(), FunctionRow {
        name: "abs",
        domain: Range::FINITE,
        range: Range::at_least(0.0),
        monotonicity: LeastAtZero,
        least_magnitude: |least| least,
        precision: Precision::Exact,
        sql: everywhere("abs({0})"),
        onnx: "Abs",
    };

    /// e to the power of the number. It is unknown for a number above about 709.78, where it overflows.
    Exp = x.exp() + nan_or_zero(x), FunctionRow {
        name: "exp",
        domain: Range { low: f64::MIN, high: 709.782712893384 },
        range: Range::at_least(0.0),
        monotonicity: Increasing,
        least_magnitude: |_| TINIEST,
        precision: Precision::Approximate,
        // PostgreSQL raises an error where the result rounds to zero.
        sql: SqlTemplates {
            postgres: "CASE WHEN ({0}) < -745.1332191019411 THEN 0 ELSE exp({0}) END",
            ..everywhere("exp({0})")
        },
        onnx: "Exp",
    };

    /// The natural logarithm. It is unknown unless the number is above zero.
    Log = x.ln(), FunctionRow {
        name: "log",
        domain: Range::at_least(TINIEST),
        range: Range { low: -745.0, high: 710.0 },
        monotonicity: Increasing,
        least_magnitude: |_| f64::EPSILON / 4.0,
        precision: Precision::Approximate,
        sql: everywhere("ln({0})"),
        onnx: "Log",
    };

    /// The logarithm to base 10. It is unknown unless the number is above zero.
    Log10 = x.log10(), FunctionRow {
        name: "log10",
        domain: Range::at_least(TINIEST),
        range: Range { low: -324.0, high: 309.0 },
        monotonicity: Increasing,
        least_magnitude: |_| f64::EPSILON / 8.0,
        precision: Precision::Approximate,
        // SQLite's can miss a power of ten.
        sql: SqlTemplates {
            sqlite: "CASE WHEN power(10, round(log10({0}))) = {0} THEN round(log10({0})) ELSE log10({0}) END",
            ..everywhere("log10({0})")
        },
        onnx: "Log",
    };

    /// The nearest whole number, with halves away from zero.
    Round = x.round(), FunctionRow {
        name: "round",
        domain: Range::FINITE,
        range: Range::FINITE,
        monotonicity: Increasing,
        least_magnitude: |_| 1.0,
        precision: Precision::Whole,
        // PostgreSQL's own takes halves to the even number, and SQLite's rounds up what is just below a half.
        sql: SqlTemplates { postgres: ROUND_BY_TRUNCATING, sqlite: ROUND_BY_TRUNCATING, ..everywhere("round({0})") },
        onnx: "Round",
    };

    /// The greatest whole number that is not above the number.
    Floor = x.floor(), FunctionRow {
        name: "floor",
        domain: Range::FINITE,
        range: Range::FINITE,
        monotonicity: Increasing,
        least_magnitude: |_| 1.0,
        precision: Precision::Whole,
        // Spark's gives an integer of 64 bits. A float that is too large for one is whole already.
        sql: SqlTemplates {
            spark: "CASE WHEN abs({0}) < 1e18 THEN CAST(floor({0}) AS DOUBLE) ELSE {0} END",
            ..everywhere("floor({0})")
        },
        onnx: "Floor",
    };

    /// The square root. It is unknown for a number below zero.
    Sqrt = x.sqrt(), FunctionRow {
        name: "sqrt",
        domain: Range::at_least(0.0),
        range: Range::at_least(0.0),
        monotonicity: Increasing,
        least_magnitude: f64::sqrt,
        precision: Precision::CorrectlyRounded,
        sql: everywhere("sqrt({0})"),
        onnx: "Sqrt",
    };

    /// A date's year.
    Year = f64::from(calendar_date(x).year()) + nan_or_zero(x), FunctionRow {
        name: "year",
        range: Range { low: 1.0, high: 9999.0 },
        monotonicity: Increasing,
        sql: date_part!("year", "%Y", "YEAR"),
        ..PART_OF_A_DATE
    };

    /// A date's month, from 1 to 12.
    Month = f64::from(calendar_date(x).month()) + nan_or_zero(x), FunctionRow {
        name: "month",
        range: Range { low: 1.0, high: 12.0 },
        sql: date_part!("month", "%m", "MONTH"),
        ..PART_OF_A_DATE
    };

    /// A date's day of the week, from 1 for Monday to 7 for Sunday.
    Weekday = f64::from(calendar_date(x).weekday().number_from_monday()) + nan_or_zero(x), FunctionRow {
        name: "weekday",
        range: Range { low: 1.0, high: 7.0 },
        // SQLite counts from 0 for Sunday, so it is asked about the day before.
        sql: SqlTemplates {
            sqlite: concat!("(strftime('%w', ", date!(sqlite, "{0} - 1"), ") + 1.0)"),
            ..date_part!("isodow", "", "DAYOFWEEK_ISO")
        },
        ..PART_OF_A_DATE
    };
}

table! {
    /// An operation from two numbers to a number.
    Arithmetic(x, y) -> ArithmeticRow;

    /// The sum.
    Add = x + y, ArithmeticRow {
        name: "+",
        monotonicity: [Increasing, Increasing],
        sql: everywhere("{0} + {1}"),
        onnx: "Add",
    };

    /// The difference.
    Subtract = x - y, ArithmeticRow {
        name: "-",
        monotonicity: [Increasing, Decreasing],
        sql: everywhere("{0} - {1}"),
        onnx: "Sub",
    };

    /// The product.
    Multiply = x * y, ArithmeticRow {
        name: "*",
        monotonicity: [BySignOfOther, BySignOfOther],
        sql: everywhere("{0} * {1}"),
        onnx: "Mul",
    };

    /// The quotient. It is unknown where the divisor is zero.
    Divide = x / y + (nan_or_zero(x) + nan_or_zero(y)), ArithmeticRow {
        name: "/",
        monotonicity: [BySignOfOther, PoleAtZero],
        sql: everywhere("{0} / {1}"),
        onnx: "Div",
    };

    /// The power. It is unknown for a negative number to a fraction, and for zero to a negative number.
    Power = (if y == 2.0 { x * x } else { x.powf(y) }) + (nan_or_zero(x) + nan_or_zero(y)), ArithmeticRow {
        name: "^",
        monotonicity: [Irregular, Irregular],
        // PostgreSQL raises an error where the result overflows or rounds to zero.
        sql: SqlTemplates {
            postgres: "CASE WHEN {0} = 0 OR abs({1}) < 0.5 THEN power({0}, {1})\nELSE CASE width_bucket(\
                sign({1}) * least(abs({1}), 1e300) * ln(abs({0})), -745.1332191019411, 709.782712893384, 1)\n\
                WHEN 0 THEN 0 WHEN 1 THEN power({0}, {1}) END END",
            ..everywhere("power({0}, {1})")
        },
        onnx: "Pow",
    };

    /// The least.
    Min = (if x < y { x } else { y }) + (nan_or_zero(x) + nan_or_zero(y)), ArithmeticRow {
        name: "min",
        monotonicity: [Increasing, Increasing],
        sql: SqlTemplates { sqlite: "min({0}, {1})", ..everywhere("least({0}, {1})") },
        onnx: "Min",
    };

    /// The greatest.
    Max = (if x > y { x } else { y }) + (nan_or_zero(x) + nan_or_zero(y)), ArithmeticRow {
        name: "max",
        monotonicity: [Increasing, Increasing],
        sql: SqlTemplates { sqlite: "max({0}, {1})", ..everywhere("greatest({0}, {1})") },
        onnx: "Max",
    };

    /// The days from the first date to the second, which are negative if that is earlier.
    Days = y - x, ArithmeticRow {
        name: "days",
        monotonicity: [Decreasing, Increasing],
        sql: everywhere("({1} - {0})"),
        onnx: "",
    };

    /// The whole years from the first date to the second, as an age is counted.
    Years = whole_years(x, y) + (nan_or_zero(x) + nan_or_zero(y)), ArithmeticRow {
        name: "years",
        monotonicity: [Decreasing, Increasing],
        // Written as 20240131, dates differ by 10,000 for each whole year.
        sql: SqlTemplates {
            duckdb: concat!("CAST(year(age(", date!(duckdb, "{1}"), ",\n", date!(duckdb, "{0}"), ")) AS DOUBLE)"),
            postgres: concat!("date_part('year', age(", date!(postgres, "{1}"), ",\n", date!(postgres, "{0}"), "))"),
            sqlite: concat!(
                "CAST((strftime('%Y%m%d', ", date!(sqlite, "{1}"), ")\n",
                "- strftime('%Y%m%d', ", date!(sqlite, "{0}"), ")) / 10000 AS REAL)"
            ),
            spark: concat!(
                "CAST((int(replace(string(", date!(spark, "{1}"), "), '-'))\n",
                "- int(replace(string(", date!(spark, "{0}"), "), '-'))) DIV 10000 AS DOUBLE)"
            ),
        },
        onnx: "",
    };
}

const PART_OF_A_DATE: FunctionRow = FunctionRow {
    name: "",
    domain: Range::FINITE,
    range: Range::FINITE,
    monotonicity: Irregular,
    least_magnitude: |_| 1.0,
    precision: Precision::Whole,
    sql: everywhere(""),
    onnx: "",
};

const ROUND_BY_TRUNCATING: &str = "(trunc({0}) + trunc(2 * (({0}) - trunc({0}))))";

/// The functions whose arguments are not just numbers. Each is a node of the IR in itself.
const SPECIAL_FORMS: [(&str, Signature, &str, &str); 7] = [
    ("coalesce", Signature::Alternatives, "coalesce(late_payments, 0)", "The first number or condition that is known."),
    ("count", Signature::Conditions, "count(p, q, x > 3) >= 2", "How many of the conditions hold."),
    ("matches", Signature::Motif, "matches(sequence[-15], \"YYYY\")", "How many of the motif's letters hold."),
    ("missing", Signature::Input, "missing(income)", "Whether an input has no value. In a type: cells that mean so."),
    text_test(
        Placement::Anywhere,
        "contains(note, \"refund\")",
        "Whether a text has these letters, in any letter case.",
    ),
    text_test(Placement::Start, "starts_with(icd, \"I21\", \"I22\")", "Whether a text starts so, in any letter case."),
    text_test(Placement::End, "ends_with(email, \".edu\")", "Whether a text ends so, in any letter case."),
];

const fn text_test<'a>(placement: Placement, example: &'a str, doc: &'a str) -> (&'a str, Signature, &'a str, &'a str) {
    (placement.function(), Signature::Text(placement), example, doc)
}

/// 0 for a finite number, and NaN for any other. A value that could come back from infinity adds this.
#[inline(always)]
fn nan_or_zero(number: f64) -> f64 {
    number * 0.0
}

impl Arithmetic {
    /// Whether its operands are dates.
    pub(crate) fn takes_dates(self) -> bool {
        matches!(self, Arithmetic::Days | Arithmetic::Years)
    }
}

impl Function {
    /// Whether its operand is a date.
    pub(crate) fn takes_date(self) -> bool {
        matches!(self, Function::Year | Function::Month | Function::Weekday)
    }

    /// Bounds on the result, where an operand outside the domain stands for the nearest one inside it.
    pub(crate) fn image(self, operand: Range) -> Range {
        let FunctionRow { domain, range, monotonicity, .. } = self.row();
        let operand = Range { low: domain.nearest_to(operand.low), high: domain.nearest_to(operand.high) };
        monotonicity.critical_points(operand).map_or(*range, |points| Range::hull(points.map(|x| self.apply(x))))
    }
}

pub(crate) struct FunctionRow {
    pub name: &'static str,
    /// Exactly the operands that give a finite result. No back end applies the function to any other.
    pub domain: Range,
    /// Bounds on the result.
    pub range: Range,
    pub monotonicity: Monotonicity,
    /// A lower bound on the absolute value of a result other than zero, from the same bound on the operand.
    pub least_magnitude: fn(f64) -> f64,
    pub precision: Precision,
    pub sql: SqlTemplates,
    /// The ONNX operator, if there is one.
    pub onnx: &'static str,
}

pub(crate) struct ArithmeticRow {
    pub name: &'static str,
    /// In each operand, while the other stays the same.
    pub monotonicity: [Monotonicity; 2],
    pub sql: SqlTemplates,
    /// The ONNX operator, if there is one.
    pub onnx: &'static str,
}

/// How a result moves as one operand rises. It may stay level anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Monotonicity {
    Increasing,
    Decreasing,
    /// Increasing where the other operand is positive, and decreasing where it is negative.
    BySignOfOther,
    /// Decreasing up to zero, and increasing from there.
    LeastAtZero,
    /// Undefined at zero, and monotone on each side of it.
    PoleAtZero,
    /// In no known way. The result is unknown unless the operand's interval is a single number.
    Irregular,
}

impl Monotonicity {
    /// Whether the result moves in just one direction.
    pub fn is_monotone(self) -> bool {
        matches!(self, Increasing | Decreasing | BySignOfOther)
    }

    /// Some of an operand's values, among which are those that give the least and the greatest result, if any are known.
    pub fn critical_points(self, operand: Range) -> Option<impl Iterator<Item = f64> + Clone> {
        let inner = match self {
            Increasing | Decreasing | BySignOfOther => None,
            LeastAtZero => Some(operand.nearest_to(0.0)),
            PoleAtZero if !operand.contains(0.0) => None,
            Irregular if operand.low == operand.high => None,
            PoleAtZero | Irregular => return None,
        };
        Some([operand.low, operand.high].into_iter().chain(inner))
    }
}

/// How near a function's result is to the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Exact,
    /// A whole number, whatever rounding its operand had.
    Whole,
    CorrectlyRounded,
    Approximate,
}

/// A call in each dialect, with `{0}` and `{1}` for the operands. It must raise no error within the domain.
pub(crate) struct SqlTemplates {
    pub duckdb: &'static str,
    pub postgres: &'static str,
    pub sqlite: &'static str,
    pub spark: &'static str,
}

const fn everywhere(template: &'static str) -> SqlTemplates {
    SqlTemplates { duckdb: template, postgres: template, sqlite: template, spark: template }
}

/// A function that a theory can call by name.
pub(crate) struct Builtin {
    pub name: &'static str,
    pub signature: Signature,
    pub example: String,
    pub doc: &'static str,
}

/// The types of a function's arguments and result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signature {
    /// From conditions to a number.
    Conditions,
    /// From a position in a sequence, and a motif, to a number.
    Motif,
    /// From two numbers or more to a number, or from two conditions or more to a condition.
    Alternatives,
    /// From an input to a condition.
    Input,
    /// From a text input, and quoted texts or a set, to a condition.
    Text(Placement),
    /// From one number or date to a number.
    Number(Function),
    /// From two numbers or more, combined from left to right, or from two dates, to a number.
    Numbers(Arithmetic),
}

impl Builtin {
    pub fn all() -> impl Iterator<Item = Builtin> {
        let builtin = |name, signature, example, doc| Builtin { name, signature, example, doc };
        let call = move |name, signature, arguments, doc| builtin(name, signature, format!("{name}({arguments})"), doc);
        let special =
            SPECIAL_FORMS.map(|(name, signature, example, doc)| builtin(name, signature, example.into(), doc));
        let unary = Function::ALL.iter().map(move |&it| {
            call(it.row().name, Signature::Number(it), if it.takes_date() { "issued" } else { "x" }, it.doc())
        });
        let binary = Arithmetic::ALL.iter().map(move |&it| {
            call(
                it.row().name,
                Signature::Numbers(it),
                if it.takes_dates() { "born, issued" } else { "x, y" },
                it.doc(),
            )
        });
        special.into_iter().chain(unary).chain(binary).filter(|builtin| builtin.name.starts_with(char::is_alphabetic))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rising, from one end of the floats to the other.
    fn samples() -> Vec<f64> {
        let domains = Function::ALL.iter().flat_map(|function| [function.row().domain.low, function.row().domain.high]);
        let sizes = (-323..=308).map(|power| 10f64.powi(power)).chain((0..80).map(|eighths| f64::from(eighths) / 8.0));
        let near = sizes.chain(domains).flat_map(|x| [x, -x]).flat_map(|x| [x.next_down(), x, x.next_up()]);
        let mut samples: Vec<f64> = near.filter(|x| x.is_finite()).collect();
        samples.sort_by(f64::total_cmp);
        samples
    }

    #[test]
    fn each_function_has_the_properties_in_its_row() {
        for &function in Function::ALL {
            let (row, mut inside) = (function.row(), samples());
            for x in samples().into_iter().chain([f64::NEG_INFINITY, f64::INFINITY, f64::NAN]) {
                assert_eq!(function.apply(x).is_finite(), row.domain.contains(x), "{function:?} of {x:e}");
            }
            inside.retain(|&x| row.domain.contains(x));
            for pair in inside.windows(2) {
                let (x, y, next) = (pair[0], function.apply(pair[0]), function.apply(pair[1]));
                let is_ordered = match row.monotonicity {
                    Increasing => y <= next,
                    Decreasing => y >= next,
                    LeastAtZero => (x >= 0.0 || y >= next) && (x < 0.0 || y <= next),
                    other => other == Irregular,
                };
                let is_large_enough = y == 0.0 || x == 0.0 || y.abs() >= (row.least_magnitude)(x.abs());
                assert!(is_ordered && is_large_enough && row.range.contains(y), "{function:?} of {x:e}");
            }
        }
    }

    #[test]
    fn no_operation_comes_back_from_an_unknown_operand() {
        for operation in Arithmetic::ALL {
            for unknown in [f64::NEG_INFINITY, f64::INFINITY, f64::NAN] {
                let is_unknown =
                    |x| !operation.apply(x, unknown).is_finite() && !operation.apply(unknown, x).is_finite();
                assert!(samples().into_iter().all(is_unknown), "{operation:?}");
            }
        }
    }
}
