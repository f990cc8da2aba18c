//! `Plural-Forms`: a C expression in `n`, parsed, tried out, and spelled as Rust.

use xship_base::error::{Error, Result};

/// The longest real rule, Cornish's, has some 200 tokens, a few brackets deep.
const MOST_TOKENS: usize = 500;
const DEEPEST: usize = 50;
const MOST_FORMS: usize = 20;

/// The operators, from the loosest binding to the tightest.
const LEVELS: [&[(&str, Op)]; 6] = [
    &[("||", Op::Or)],
    &[("&&", Op::And)],
    &[("==", Op::Equal), ("!=", Op::Unequal)],
    &[
        ("<=", Op::AtMost),
        (">=", Op::AtLeast),
        ("<", Op::Below),
        (">", Op::Above),
    ],
    &[("+", Op::Add), ("-", Op::Subtract)],
    &[("*", Op::Multiply), ("/", Op::Divide), ("%", Op::Remainder)],
];

pub struct Rule {
    pub forms: usize,
    choice: Expr,
}

enum Expr {
    N,
    Number(u64),
    Not(Box<Expr>),
    Binary(Op, Box<[Expr; 2]>),
    Choose(Box<[Expr; 3]>),
}

#[derive(Clone, Copy, PartialEq)]
enum Op {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Below,
    Above,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// English's rule, which gettext assumes where a catalogue has none.
impl Default for Rule {
    fn default() -> Self {
        let choice = Expr::Binary(Op::Unequal, Box::new([Expr::N, Expr::Number(1)]));
        Self { forms: 2, choice }
    }
}

impl Rule {
    /// Parses `nplurals=2; plural=(n != 1);`, in just the spelling that gettext's library reads.
    pub fn parse(text: &str) -> Result<Self> {
        let setting = |name: &str| {
            let mut settings = text
                .split(';')
                .map(|setting| setting.trim_matches([' ', '\t']));
            let value = settings.find_map(|setting| setting.strip_prefix(name));
            value
                .filter(|_| !text.contains(['\n', '\r']))
                .ok_or_else(|| wrong(format!("has no `{name}`")))
        };
        let forms = setting("nplurals=")?.trim().parse().ok();
        let forms = forms
            .filter(|forms| (1..=MOST_FORMS).contains(forms))
            .ok_or_else(|| wrong(format!("needs `nplurals` from 1 to {MOST_FORMS}")))?;
        let mut parser = Parser {
            rest: setting("plural=")?,
            tokens: 0,
        };
        let choice = parser.choice(0)?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("an operator"));
        }
        match (0..=1000)
            .map(|n| (n, choice.value(n)))
            .find(|(_, form)| *form >= forms as u64)
        {
            Some((n, form)) => Err(wrong(format!(
                "picks form {form} for n = {n}, but `nplurals` is {forms}"
            ))),
            None => Ok(Self { forms, choice }),
        }
    }

    /// An expression of type `u64` in `n: u64`, made only of our own words and of numbers.
    pub fn to_rust(&self) -> String {
        self.choice.as_number()
    }
}

fn wrong(fault: impl std::fmt::Display) -> Error {
    Error::new(format!("the plural rule {fault}"))
}

struct Parser<'a> {
    rest: &'a str,
    tokens: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self
            .rest
            .trim_start_matches([' ', '\t'])
            .strip_prefix(token)
        else {
            return false;
        };
        (self.rest, self.tokens) = (rest, self.tokens + 1);
        true
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.trim_start().chars().take(20).collect::<String>() {
            found if found.is_empty() => wrong(format!("ends where it needs {what}")),
            found => wrong(format!("has `{found}` where it needs {what}")),
        }
    }

    fn choice(&mut self, depth: usize) -> Result<Expr> {
        let test = self.binary(0, depth)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let yes = self.choice(depth + 1)?;
        if !self.eat(":") {
            return Err(self.expected("`:`"));
        }
        Ok(Expr::Choose(Box::new([test, yes, self.choice(depth + 1)?])))
    }

    fn binary(&mut self, level: usize, depth: usize) -> Result<Expr> {
        let Some(operators) = LEVELS.get(level) else {
            return self.operand(depth);
        };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(&(_, op)) = operators.iter().find(|(token, _)| self.eat(token)) {
            let right = self.binary(level + 1, depth)?;
            // No trial of some values of n could show that another divisor is never zero.
            match (op, &right) {
                (Op::Divide | Op::Remainder, Expr::Number(0)) => {
                    return Err(wrong("divides by zero"));
                }
                (_, Expr::Number(_)) => {}
                (Op::Divide | Op::Remainder, _) => {
                    return Err(wrong(
                        "could divide by zero: a divisor must be a plain number",
                    ));
                }
                _ => {}
            }
            left = Expr::Binary(op, Box::new([left, right]));
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Expr> {
        if depth > DEEPEST {
            return Err(wrong(format!("nests more than {DEEPEST} deep")));
        }
        if self.tokens > MOST_TOKENS {
            return Err(wrong(format!("is longer than {MOST_TOKENS} tokens")));
        }
        if self.eat("n") {
            return Ok(Expr::N);
        }
        if self.eat("!") {
            return Ok(Expr::Not(Box::new(self.operand(depth + 1)?)));
        }
        if self.eat("(") {
            let inner = self.choice(depth + 1)?;
            return self
                .eat(")")
                .then_some(inner)
                .ok_or_else(|| self.expected("`)`"));
        }
        let rest = self.rest.trim_start_matches([' ', '\t']);
        let digits = &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
        // The rule must mean the same where C's `unsigned long` has 32 bits.
        let number: u32 = digits
            .parse()
            .map_err(|_| self.expected("`n`, `(` or a number of 32 bits"))?;
        self.eat(digits);
        Ok(Expr::Number(number.into()))
    }
}

impl Expr {
    fn value(&self, n: u64) -> u64 {
        match self {
            Self::N => n,
            Self::Number(number) => *number,
            Self::Not(inner) => (inner.value(n) == 0).into(),
            Self::Choose(parts) => parts[if parts[0].value(n) != 0 { 1 } else { 2 }].value(n),
            Self::Binary(op, sides) => {
                let (a, b) = (sides[0].value(n), sides[1].value(n));
                match op {
                    Op::Or => (a != 0 || b != 0).into(),
                    Op::And => (a != 0 && b != 0).into(),
                    Op::Equal => (a == b).into(),
                    Op::Unequal => (a != b).into(),
                    Op::AtMost => (a <= b).into(),
                    Op::AtLeast => (a >= b).into(),
                    Op::Below => (a < b).into(),
                    Op::Above => (a > b).into(),
                    Op::Add => a.wrapping_add(b),
                    Op::Subtract => a.wrapping_sub(b),
                    Op::Multiply => a.wrapping_mul(b),
                    Op::Divide => a / b,
                    Op::Remainder => a % b,
                }
            }
        }
    }

    fn as_number(&self) -> String {
        match self {
            Self::N => "n".to_owned(),
            Self::Number(number) if *number > i32::MAX as u64 => format!("{number}u64"),
            Self::Number(number) => number.to_string(),
            Self::Choose(parts) => {
                let [test, yes, no] = &**parts;
                format!(
                    "(if {} {{ {} }} else {{ {} }})",
                    test.as_truth(),
                    yes.as_number(),
                    no.as_number()
                )
            }
            Self::Not(_) => format!("u64::from({})", self.as_truth()),
            Self::Binary(op, sides) => {
                let call = |name| {
                    format!(
                        "u64::wrapping_{name}({}, {})",
                        sides[0].as_number(),
                        sides[1].as_number()
                    )
                };
                match op {
                    Op::Add => call("add"),
                    Op::Subtract => call("sub"),
                    Op::Multiply => call("mul"),
                    Op::Divide | Op::Remainder => op.between(sides, Self::as_number),
                    _ => format!("u64::from({})", self.as_truth()),
                }
            }
        }
    }

    fn as_truth(&self) -> String {
        match self {
            Self::Not(inner) => format!("!{}", inner.as_truth()),
            Self::Binary(op @ (Op::Or | Op::And), sides) => op.between(sides, Self::as_truth),
            Self::Binary(
                op @ (Op::Equal | Op::Unequal | Op::AtMost | Op::AtLeast | Op::Below | Op::Above),
                sides,
            ) => op.between(sides, Self::as_number),
            _ => format!("({} != 0)", self.as_number()),
        }
    }
}

impl Op {
    fn between(self, sides: &[Expr; 2], spell: fn(&Expr) -> String) -> String {
        let mut operators = LEVELS.iter().copied().flatten();
        let (token, _) = operators
            .find(|(_, op)| *op == self)
            .expect("every operator has a level");
        format!("({} {token} {})", spell(&sides[0]), spell(&sides[1]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(xship_base::testing::seeded(2048))]
        #[test]
        fn a_rule_is_refused_or_picks_a_form_that_exists(text in "[n012()!?:%/*+<>=&| é-]{0,12}") {
            if let Ok(rule) = Rule::parse(&format!("nplurals=3; plural={text};")) {
                assert!((0..50).all(|n| rule.choice.value(n) < 3));
                assert!(rule.to_rust().is_ascii());
            }
        }
    }
}
