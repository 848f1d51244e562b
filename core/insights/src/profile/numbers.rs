//! The figures of a column of numbers. They are doubles, so one that rounding could spoil is left out.

use super::Spread;

/// From here on, a double can't hold every whole number.
const EXACT_LIMIT: f64 = (1_u64 << 53) as f64;
/// A mean or a deviation that is a smaller share than this of rounded values has few right digits.
const NOISE: f64 = 1e-9;

/// The finite number that a text stands for. One that is too small for a double is not taken for 0.
pub(super) fn parse(text: &str) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    let digits = text.split(['e', 'E']).next().unwrap_or_default();
    let is_zero = !digits.contains(|c| matches!(c, '1'..='9'));
    (number.is_normal() || number == 0.0 && is_zero).then_some(number)
}

/// Whether the text is a whole number with more digits than its double has kept.
pub(super) fn lost_digits(text: &str, number: f64) -> bool {
    number.abs() >= EXACT_LIMIT && !text.contains(['e', 'E']) && number.to_string() != plain(text)
}

/// One spelling for equal numbers: `5` for `5.00`, and `0` for `-0`.
pub(super) fn plain(text: &str) -> &str {
    let has_fraction = text.contains('.') && !text.contains(['e', 'E']);
    match if has_fraction { text.trim_end_matches('0').trim_end_matches('.') } else { text } {
        "-0" => "0",
        plain => plain,
    }
}

impl Spread {
    /// Whether a double holds each whole number between its bounds.
    pub(super) fn is_exact(&self) -> bool {
        self.min.iter().chain(&self.max).all(|bound| bound.abs() < EXACT_LIMIT)
    }

    /// Of numbers that each came some times. Quartiles are interpolated, and the deviation is a sample's.
    pub(super) fn of(mut numbers: Vec<(f64, u64)>) -> Option<Self> {
        numbers.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (min, max) = (numbers.first()?.0, numbers.last()?.0);
        let total = numbers.iter().map(|(_, count)| *count as f64).sum::<f64>();
        let largest = min.abs().max(max.abs());
        // Counted in a power of two near the largest, no sum or square overflows or vanishes.
        let unit = largest.log2().floor().clamp(-1022.0, 1023.0).exp2();
        let sum_of = |term: &dyn Fn(f64) -> f64| -> f64 {
            numbers.iter().map(|(number, count)| term(number / unit) * *count as f64).sum()
        };
        let mean = (sum_of(&|number| number) / total).clamp(min / unit, max / unit);
        // Measured from the least, large numbers that lie close together keep their differences.
        let excess = |number: f64| number - min / unit;
        let mean_excess = sum_of(&excess) / total;
        let deviation =
            (sum_of(&|number| (excess(number) - mean_excess).powi(2)) / (total - 1.0)).sqrt();

        let are_whole = numbers.iter().all(|(number, _)| number.fract() == 0.0);
        let size = sum_of(&f64::abs) / total;
        let is_sum_exact = are_whole && largest * total < EXACT_LIMIT;
        let are_differences_exact = are_whole && largest < EXACT_LIMIT || numbers.len() == 1;
        let quartiles = [0.25, 0.5, 0.75].map(|share| quantile(&numbers, share * (total - 1.0)));
        Some(Self {
            min: Some(min),
            max: Some(max),
            avg: (is_sum_exact || mean.abs() >= NOISE * size).then_some(mean * unit),
            std_dev: Some(deviation * unit).filter(|figure| {
                figure.is_finite() && (are_differences_exact || deviation >= NOISE * size)
            }),
            quartiles: quartiles.iter().all(|one| one.is_finite()).then_some(quartiles),
        })
    }
}

/// The number at a rank among sorted numbers. The rank counts from 0, and may lie between two.
fn quantile(numbers: &[(f64, u64)], rank: f64) -> f64 {
    let ranked = |rank: f64| {
        let mut passed = 0;
        let found = numbers.iter().find(|(_, count)| {
            passed += count;
            passed as f64 > rank
        });
        found.map_or(f64::NAN, |(number, _)| *number)
    };
    let (low, high) = (ranked(rank.floor()), ranked(rank.ceil()));
    low + (high - low) * rank.fract()
}
