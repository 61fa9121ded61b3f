//! The one logistic fitter: Newton's method on the log odds of groups of samples.
//!
//! The fit follows the log odds, not any coefficients. So a model can start where a smaller one ended, and separation
//! needs no special case: the log odds of the separated groups grow until they no longer add to the deviance.

/// A fit ends when a step gains less deviance than this.
const TOLERANCE: f64 = 2e-8;
const MOST_STEPS: usize = 200;
const MOST_HALVINGS: i32 = 40;
/// Towards separation a step gains 2 (1 − 1/e) of what it promises, and moves the log odds by only 1.
const SEPARATING: f64 = 1.25;
/// The multiples of such a step that are then tried.
const FURTHER: [f64; 2] = [3.0, 6.0];

/// The log odds that a model can express.
pub(crate) trait Subspace {
    /// Sets `target` to where a whole Newton step leads from `fit`.
    fn aim(&mut self, fit: &Fit, target: &mut [f64]);
}

/// The samples and the cases of each group.
#[derive(Clone, Copy)]
pub(crate) struct Outcomes<'a> {
    pub sizes: &'a [f64],
    pub cases: &'a [f64],
}

/// Log odds for each group, and what follows from them.
#[derive(Clone, Debug)]
pub struct Fit {
    pub log_odds: Vec<f64>,
    /// The variance of the group's cases.
    pub weights: Vec<f64>,
    /// The group's cases less those expected.
    pub residuals: Vec<f64>,
    /// −2 ln likelihood.
    pub deviance: f64,
}

impl Fit {
    #[inline(always)]
    pub(crate) fn at(outcomes: Outcomes, log_odds: Vec<f64>) -> Self {
        let zeros = vec![0.0; log_odds.len()];
        let mut fit = Self { log_odds, weights: zeros.clone(), residuals: zeros, deviance: 0.0 };
        fit.evaluate(outcomes);
        fit
    }

    /// Moves to the best fit within `model`, and returns the score statistic of the start against that model.
    #[inline(always)]
    pub(crate) fn improve(&mut self, outcomes: Outcomes, model: &mut impl Subspace) -> f64 {
        let mut trial = self.clone();
        let mut target = self.log_odds.clone();
        let mut score = None;
        for _ in 0..MOST_STEPS {
            model.aim(self, &mut target);
            let promised = self.promised_gain(&target);
            score.get_or_insert(promised);
            let Some(gain) = self.step_towards(&target, outcomes, &mut trial) else { break };
            std::mem::swap(self, &mut trial);
            if gain < TOLERANCE {
                break;
            }
            if gain > SEPARATING * promised {
                self.go_further(&mut target, outcomes, &mut trial);
            }
        }
        score.unwrap_or_default()
    }

    /// The deviance that the step to `target` gains, to second order.
    pub(crate) fn promised_gain(&self, target: &[f64]) -> f64 {
        let moves = target.iter().zip(&self.log_odds).map(|(to, from)| to - from);
        moves.zip(&self.residuals).map(|(shift, residual)| shift * residual).sum::<f64>().max(0.0)
    }

    /// Repeats the step that led here from `trial`, ever longer, while that gains. `step` is room.
    #[inline(always)]
    fn go_further(&mut self, step: &mut [f64], outcomes: Outcomes, trial: &mut Self) {
        for ((step, to), from) in step.iter_mut().zip(&self.log_odds).zip(&trial.log_odds) {
            *step = to - from;
        }
        for length in FURTHER {
            for ((value, from), step) in trial.log_odds.iter_mut().zip(&self.log_odds).zip(&*step) {
                *value = from + step * length;
            }
            trial.evaluate(outcomes);
            if trial.deviance >= self.deviance - TOLERANCE {
                break;
            }
            std::mem::swap(self, trial);
        }
    }

    /// Halves the step until it does no harm, leaves its end in `trial`, and returns the deviance gained.
    #[inline(always)]
    fn step_towards(&self, target: &[f64], outcomes: Outcomes, trial: &mut Self) -> Option<f64> {
        for halvings in 0..MOST_HALVINGS {
            let length = 0.5f64.powi(halvings);
            for ((value, from), to) in trial.log_odds.iter_mut().zip(&self.log_odds).zip(target) {
                *value = from + (to - from) * length;
            }
            trial.evaluate(outcomes);
            let gain = self.deviance - trial.deviance;
            if gain > -TOLERANCE {
                return Some(gain);
            }
        }
        None
    }

    #[inline(always)]
    fn evaluate(&mut self, Outcomes { sizes, cases }: Outcomes) {
        // The odds of the rarer class wait among the weights, so that each loop is simple enough to vectorise.
        for (odds, value) in self.weights.iter_mut().zip(&self.log_odds) {
            *odds = decay(value.abs());
        }
        let mut sum = 0.0;
        // Groups of one sample, the rule with numeric covariates, share a logarithm.
        let mut product = 1.0;
        for (((value, odds), &size), &cases) in self.log_odds.iter().zip(&self.weights).zip(sizes).zip(cases) {
            sum += value.max(0.0) * (size - cases) - value.min(0.0) * cases;
            if size == 1.0 {
                product *= 1.0 + odds;
            } else {
                sum += size * libm::log(1.0 + odds);
            }
            if product > 1e300 {
                sum += libm::log(std::mem::replace(&mut product, 1.0));
            }
        }
        self.deviance = 2.0 * (sum + libm::log(product));

        let outputs = self.weights.iter_mut().zip(&mut self.residuals);
        for ((weight, residual), ((&value, &size), &cases)) in outputs.zip(self.log_odds.iter().zip(sizes).zip(cases)) {
            let likelier = 1.0 / (1.0 + *weight);
            let rarer = size * *weight * likelier;
            *weight = rarer * likelier;
            *residual = if value < 0.0 { cases - rarer } else { cases - size + rarer };
        }
    }
}

/// The risk that has these log odds.
#[inline(always)]
pub fn risk(log_odds: f64) -> f64 {
    let odds = decay(log_odds.abs());
    (if log_odds < 0.0 { odds } else { 1.0 }) / (1.0 + odds)
}

/// `e^-x` for `x` of 0 or more, to rounding. Unlike a library's, it has no branch and so vectorises.
#[inline(always)]
fn decay(x: f64) -> f64 {
    /// Adding this rounds to a whole number, which is left in the lowest bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    const TAYLOR: [f64; 14] = {
        let mut terms = [1.0; 14];
        let mut i = 1;
        while i < terms.len() {
            terms[i] = terms[i - 1] / i as f64;
            i += 1;
        }
        terms
    };
    let x = if x < 200.0 { -x } else { -200.0 };
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f64::consts::LN_2;
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    // The even and the odd terms are two short chains, where one long chain would stall.
    let square = rest * rest;
    let half = |first: usize| TAYLOR[first..].iter().step_by(2).rev().fold(0.0, |sum, term| sum * square + term);
    power * (half(0) + rest * half(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decay_is_the_exponential() {
        for x in (0..4000).map(|i| f64::from(i) * 0.0371) {
            assert!((decay(x) / (-x).exp() - 1.0).abs() < 1e-13, "{x}");
        }
    }
}
