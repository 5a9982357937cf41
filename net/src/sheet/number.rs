//! Numbers in any locale's spelling, read exactly.

const MARKS: [char; 2] = ['.', ','];
/// These only ever group digits.
const SPACERS: [char; 7] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’', '_'];

const NOT_A_NUMBER: &str = "is not a number; write digits alone, such as 1500 or 1.5";
const TOO_LARGE: &str = "is too large; check the unit, or count from a later origin";
const AMBIGUOUS: &str = "could have decimals or grouped thousands; save the file with commas \
    between the columns, decimal points and no grouping";
const ROUNDED: &str = "has lost digits, as when a spreadsheet saves a long number; \
    use the original file, or write every digit";

/// The power of ten that turns a unit of time, in lower case, into nanoseconds.
pub fn unit_exponent(unit: &str) -> Option<u32> {
    Some(match unit {
        "ns" | "nsec" | "nanos" | "nanoseconds" => 0,
        "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => 3,
        "ms" | "msec" | "millis" | "milliseconds" => 6,
        "s" | "sec" | "secs" | "seconds" => 9,
        _ => return None,
    })
}

/// Whether text has the form, such as `1.23E+15`, to which spreadsheets shorten long numbers.
#[inline]
pub fn looks_rounded(text: &str) -> bool {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    text.starts_with(|first: char| first.is_ascii_digit())
        && text.bytes().any(|byte| byte == b'+')
        && text.split_once("E+").is_some_and(|(mantissa, power)| {
            digits(power) && mantissa.contains(MARKS) && mantissa.split(MARKS).all(digits)
        })
}

/// Whether text is a number with either decimal mark.
pub fn is_number(text: &str) -> bool {
    readings(text).iter().any(Option::is_some)
}

pub fn is_zero(text: &str) -> bool {
    readings(text).iter().flatten().any(|it| it.digits == 0)
}

/// What text means with a decimal point, and what with a decimal comma.
fn readings(text: &str) -> [Option<Decimal>; 2] {
    MARKS.map(|mark| Decimal::parse(text, mark))
}

/// Which decimal mark a file uses. It matters only for numbers such as `1,234`.
#[derive(Clone, Copy)]
pub struct Notation {
    /// Whether the file's numbers show a decimal point, and whether a decimal comma.
    seen: [bool; 2],
    point_by_default: bool,
    /// Whether `1.23E+15` is refused for the digits that it has lost.
    needs_every_digit: bool,
    /// The most digits that the file writes before an exponent. A number with fewer has only
    /// dropped zeros.
    mantissa: u32,
}

impl Notation {
    pub fn new(point_by_default: bool) -> Self {
        Self {
            seen: [false; 2],
            point_by_default,
            needs_every_digit: true,
            mantissa: 0,
        }
    }

    /// For measurements, which unlike a clock's readings lose little by being rounded.
    pub fn approximate(mut self) -> Self {
        self.needs_every_digit = false;
        self
    }

    /// Takes note of how one of the file's numbers is written.
    pub fn learn(&mut self, text: &str) {
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            return;
        }
        let readings = readings(text);
        for reading in readings.iter().flatten().filter(|it| it.shortened) {
            self.mantissa = self.mantissa.max(reading.length());
        }
        match readings {
            [Some(_), None] => self.seen[0] = true,
            [None, Some(_)] => self.seen[1] = true,
            _ => {}
        }
    }

    /// Takes note that the file has this decimal `mark`, which no single number of it may show.
    pub fn learn_mark(&mut self, mark: char) {
        self.seen[usize::from(mark == ',')] = true;
    }

    /// The number times 10 to the `exponent`, to the nearest integer. An error continues a
    /// sentence that begins with the text.
    pub fn read(&self, text: &str, exponent: u32) -> Result<i64, &'static str> {
        if let Ok(whole) = text.parse::<i64>() {
            return whole.checked_mul(10_i64.pow(exponent)).ok_or(TOO_LARGE);
        }
        if let Some(plain) = self.read_plain(text, exponent) {
            return Ok(plain);
        }
        let decimal = self.decimal(text)?;
        if self.needs_every_digit && self.is_rounded(&decimal, exponent) {
            return Err(ROUNDED);
        }
        decimal.scaled(exponent)
    }

    /// A short cut for the commonest form: digits around the file's own mark, with nothing to round.
    fn read_plain(&self, text: &str, exponent: u32) -> Option<i64> {
        let mark = match self.seen {
            [true, false] => '.',
            [false, true] => ',',
            _ => return None,
        };
        let (whole, fraction) = text.split_once(mark).filter(|it| !it.0.is_empty())?;
        let scale = 10_i64.pow(exponent.checked_sub(fraction.len().try_into().ok()?)?);
        let append = |so_far: i64, byte: u8| {
            let digit = char::from(byte).to_digit(10)?;
            so_far.checked_mul(10)?.checked_add(digit.into())
        };
        let digits = whole.bytes().chain(fraction.bytes()).try_fold(0, append)?;
        digits.checked_mul(scale)
    }

    /// The nearest float, for a measurement of any size.
    pub fn read_float(&self, text: &str) -> Result<f64, &'static str> {
        let Decimal { digits, power, .. } = self.decimal(text)?;
        let float = format!("{digits}e{power}").parse();
        Ok(float.expect("digits and an exponent are a float"))
    }

    fn decimal(&self, text: &str) -> Result<Decimal, &'static str> {
        Ok(match readings(text) {
            [None, None] => return Err(NOT_A_NUMBER),
            [Some(only), None] | [None, Some(only)] => only,
            [Some(point), Some(comma)] => match self.seen {
                _ if point == comma => point,
                [true, false] => point,
                [false, true] => comma,
                [false, false] if self.point_by_default && text.contains('.') => point,
                _ => return Err(AMBIGUOUS),
            },
        })
    }

    /// Whether an exponent stands for digits that are missing, of whole units or of milliseconds.
    fn is_rounded(&self, decimal: &Decimal, exponent: u32) -> bool {
        const MILLISECOND: i32 = 6;
        let last_digit = decimal.power - self.mantissa.saturating_sub(decimal.length()) as i32;
        decimal.shortened
            && decimal.digits != 0
            && (last_digit > 0 || last_digit + exponent as i32 > MILLISECOND)
    }
}

/// `digits` times 10 to the `power`.
#[derive(PartialEq)]
struct Decimal {
    digits: i128,
    power: i32,
    /// Written with an exponent above zero.
    shortened: bool,
}

impl Decimal {
    /// Reads `text` with `mark` before the decimals, and the other mark free to group digits.
    fn parse(text: &str, mark: char) -> Option<Self> {
        let negative = text.strip_prefix(['-', '−']);
        let text = negative.or(text.strip_prefix('+')).unwrap_or(text);
        let (text, power) = match text.split_once(['e', 'E']) {
            Some((mantissa, power)) => (mantissa, Some(power.parse::<i16>().ok()?)),
            None => (text, None),
        };
        let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
        let separates = |letter| MARKS.contains(&letter) || SPACERS.contains(&letter);
        if let Some(separator) = whole.chars().find(|&letter| separates(letter))
            && (power.is_some() || !well_grouped(whole, separator))
        {
            return None;
        }
        let mut digits = None;
        let ungrouped = whole.chars().filter(|&letter| !separates(letter));
        for letter in ungrouped.chain(fraction.chars()) {
            let so_far = digits.unwrap_or(0_i128).checked_mul(10)?;
            digits = Some(so_far.checked_add(letter.to_digit(10)?.into())?);
        }
        Some(Self {
            digits: digits? * negative.map_or(1, |_| -1),
            power: i32::from(power.unwrap_or(0)) - fraction.len() as i32,
            shortened: power.is_some_and(|power| power > 0),
        })
    }

    /// How many digits it has, without leading zeros.
    fn length(&self) -> u32 {
        self.digits.abs().checked_ilog10().map_or(0, |it| it + 1)
    }

    fn scaled(&self, exponent: u32) -> Result<i64, &'static str> {
        let power = self.power + exponent as i32;
        let factor = 10_i128.checked_pow(power.unsigned_abs());
        let value = if power >= 0 {
            factor.and_then(|factor| self.digits.checked_mul(factor))
        } else {
            let round = |factor: i128| self.digits / factor + self.digits % factor / (factor / 2);
            Some(factor.map_or(0, round))
        };
        value
            .and_then(|value| value.try_into().ok())
            .ok_or(TOO_LARGE)
    }
}

/// Groups of three, or in the Indian manner of two before a last three.
fn well_grouped(whole: &str, separator: char) -> bool {
    let mut groups = whole.split(separator).map(str::len);
    !whole.starts_with('0')
        && whole.chars().all(|c| c.is_ascii_digit() || c == separator)
        && matches!(groups.next(), Some(1..=3))
        && groups.next_back() == Some(3)
        && groups.all(|length| matches!(length, 2 | 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn among(others: &[&str], text: &str, exponent: u32) -> Result<i64, &'static str> {
        let mut notation = Notation::new(false);
        others.iter().for_each(|other| notation.learn(other));
        notation.read(text, exponent)
    }

    #[test]
    fn every_locale_gives_the_same_value() {
        for text in [
            "1234567.5",
            "1234567,5",
            "1,234,567.5",
            "1.234.567,5",
            "1 234 567,5",
            "1'234'567.5",
            "12,34,567.50",
        ] {
            assert_eq!(among(&[], text, 3), Ok(1_234_567_500), "{text}");
        }
    }

    #[test]
    fn digits_beyond_a_float_are_kept() {
        assert_eq!(
            among(&[], "1700000000.123456789", 9),
            Ok(1_700_000_000_123_456_789)
        );
        assert_eq!(
            among(&[], "−1700000000123,456789", 6),
            Ok(-1_700_000_000_123_456_789)
        );
    }

    #[test]
    fn fractions_of_the_result_round_to_the_nearest() {
        assert_eq!(among(&[], "0.30000000000000004", 9), Ok(300_000_000));
        assert_eq!(among(&[], "-2.6", 0), Ok(-3));
        assert_eq!(among(&[], "1e-05", 9), Ok(10_000));
    }

    #[test]
    fn three_digits_after_a_mark_follow_the_rest_of_the_file() {
        assert_eq!(among(&["0,5"], "1,234", 3), Ok(1_234));
        assert_eq!(among(&["1,000,000"], "1,234", 3), Ok(1_234_000));
        assert_eq!(among(&["1 000,500"], "1,234", 3), Ok(1_234));
        assert_eq!(among(&["12"], "1,234", 3), Err(AMBIGUOUS));
        assert_eq!(among(&["0,5", "0.5"], "1.234", 3), Err(AMBIGUOUS));
    }

    #[test]
    fn an_exponent_is_refused_unless_every_digit_is_there() {
        assert_eq!(among(&[], "1.23E+15", 0), Err(ROUNDED));
        assert_eq!(among(&[], "1.72163E+12", 6), Err(ROUNDED));
        assert_eq!(among(&[], "1,23E+02", 9), Err(ROUNDED));
        assert_eq!(among(&["205"], "2.1E+02", 6), Err(ROUNDED));
        assert_eq!(among(&["2.05E+02"], "2.1E+02", 6), Ok(210_000_000));
        assert_eq!(among(&[], "1,23E+02", 6), Ok(123_000_000));
        assert_eq!(among(&[], "5.5E+00", 6), Ok(5_500_000));
        assert_eq!(among(&[], "5.5E+00", 9), Ok(5_500_000_000));
        assert_eq!(among(&[], "1.234e+03", 0), Ok(1234));
    }

    #[test]
    fn what_is_no_number_or_does_not_fit_is_refused() {
        for text in ["", "-", ".", "NaN", "1.2.3", "12:30", "1 2", "--1", "5ms"] {
            assert_eq!(among(&[], text, 0), Err(NOT_A_NUMBER), "{text}");
        }
        assert_eq!(among(&[], "9223372036854775808", 0), Err(TOO_LARGE));
        assert_eq!(among(&[], "10000000000", 9), Err(TOO_LARGE));
    }
}
