//! Means, quantiles and shares, with their 95% intervals. Sums run in seed order on one thread, so
//! the last digit never depends on how the runs were divided.

use serde::Serialize;

/// The standard normal quantile at 97.5%.
const Z_95: f64 = 1.959_963_984_540_054;

/// A mean, and how sure it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The mean of the sample.
    pub mean: f64,
    /// Student's 95% interval for the true mean. One value gives none.
    pub ci95: Option<[f64; 2]>,
}

impl Estimate {
    /// `None` if there are no values.
    pub(crate) fn of(values: &[f64]) -> Option<Estimate> {
        // Measuring from the first value keeps the mean of equal values exact.
        let origin = *values.first()?;
        let count = values.len() as f64;
        let mean = origin + values.iter().map(|value| value - origin).sum::<f64>() / count;
        let ci95 = (values.len() > 1).then(|| {
            let squares: f64 = values.iter().map(|v| (v - mean) * (v - mean)).sum();
            let standard_error = (squares / (count - 1.0) / count).sqrt();
            let margin = distrs::StudentsT::ppf(0.975, count - 1.0) * standard_error;
            [mean - margin, mean + margin]
        });
        Some(Estimate { mean, ci95 })
    }

    /// Half the width of the interval.
    pub fn margin(&self) -> Option<f64> {
        self.ci95.map(|[low, high]| (high - low) / 2.0)
    }

    /// Whether the interval lies wholly on one side of 0.
    pub fn excludes_zero(&self) -> bool {
        self.ci95.is_some_and(|[low, high]| low > 0.0 || high < 0.0)
    }
}

/// One figure over the runs of a point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Statistics {
    /// The mean and its interval.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The lowest value.
    pub min: f64,
    /// The median, by nearest rank.
    pub p50: f64,
    /// The 95th percentile, by nearest rank.
    pub p95: f64,
    /// The highest value.
    pub max: f64,
    /// This point minus the first, seed by seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Estimate>,
}

impl Statistics {
    /// `None` if there are no values.
    pub(crate) fn of(mut values: Vec<f64>) -> Option<Statistics> {
        let estimate = Estimate::of(&values)?;
        values.sort_unstable_by(f64::total_cmp);
        let percentile = |percent: usize| values[(values.len() * percent).div_ceil(100) - 1];
        Some(Statistics {
            estimate,
            min: values[0],
            p50: percentile(50),
            p95: percentile(95),
            max: percentile(100),
            difference: None,
        })
    }
}

/// Wilson's 95% interval for the true share of runs that pass.
pub(super) fn wilson_interval(passes: u64, runs: u64) -> [f64; 2] {
    let lowest = |passes: u64| {
        if passes == 0 {
            return 0.0;
        }
        let (passes, runs, z_squared) = (passes as f64, runs as f64, Z_95 * Z_95);
        let spread = Z_95 * (passes * (runs - passes) / runs + z_squared / 4.0).sqrt();
        (passes + z_squared / 2.0 - spread) / (runs + z_squared)
    };
    [lowest(passes), 1.0 - lowest(runs - passes)]
}

/// Says so if a share that met `required` might have done so by luck.
pub(super) fn doubt(passes: u64, runs: u64, required: f64) -> Option<String> {
    let [lowest, _] = wilson_interval(passes, runs);
    if lowest >= required {
        return None;
    }
    let advice = if required >= 1.0 {
        "no number of seeds can show 100%".to_owned()
    } else {
        // With no failure, the interval starts at n / (n + z²).
        let needed = (Z_95 * Z_95 * required / (1.0 - required)).ceil() as u64;
        if runs < needed {
            format!("that takes --seeds {needed} or more")
        } else {
            "more --seeds would tell".to_owned()
        }
    };
    Some(format!(
        "Too few seeds to support a pass rate of {}%: with {passes} of {runs} passing, the true \
         rate may be as low as {:.1}%; {advice}.",
        (required * 1e6).round() / 1e4,
        (lowest * 1000.0).floor() / 10.0,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: [f64; 2], expected: [f64; 2]) {
        let is_near = (0..2).all(|end| (found[end] - expected[end]).abs() < 1e-3);
        assert!(is_near, "{found:?} is not {expected:?}");
    }

    #[test]
    fn a_small_sample_gets_students_interval_and_nearest_ranks() {
        // The deviation is √2.5, and t with 4 degrees of freedom is 2.776: 3 ± 2.776 √0.5.
        let found = Statistics::of(vec![5.0, 1.0, 4.0, 2.0, 3.0]).unwrap();
        assert_near(found.estimate.ci95.unwrap(), [1.037, 4.963]);
        assert_eq!([found.min, found.p50, found.p95], [1.0, 3.0, 5.0]);
    }

    #[test]
    fn equal_values_have_exactly_that_mean() {
        let found = Estimate::of(&[0.1; 7]).unwrap();
        assert_eq!((found.mean, found.ci95), (0.1, Some([0.1, 0.1])));
    }

    #[test]
    fn wilsons_interval_stays_within_0_and_1() {
        // (8 + 1.921 ± 1.96 √(1.6 + 0.960)) / 13.841
        assert_near(wilson_interval(8, 10), [0.490, 0.943]);
        assert_eq!(wilson_interval(0, 10)[0], 0.0);
        assert_eq!(wilson_interval(10, 10)[1], 1.0);
    }

    #[test]
    fn it_takes_73_clean_runs_to_support_95_percent() {
        assert!(doubt(72, 72, 0.95).unwrap().contains("--seeds 73"));
        assert_eq!(doubt(73, 73, 0.95), None);
    }
}
