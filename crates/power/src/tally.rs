//! What is counted over simulated cohorts, and the measures that follow from the counts.

use report::Interval;

/// How often something happened, of the times that it could have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub hits: u64,
    pub trials: u64,
}

/// The sum and the number of some values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mean {
    sum: f64,
    count: u64,
}

/// One list of one analysis, over any number of cohorts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub cohorts: u64,
    /// Cohorts in which the planted combination leads the list; is on it; also passes the association test; and has
    /// the verdict `interaction`.
    pub first: Share,
    pub screened: Share,
    pub tested: Share,
    pub interaction: Share,
    /// Cohorts in which a heuristic had it on a list at some time, as a search that stopped on meeting it would.
    pub met: Share,
    /// Cohorts in which another combination has the verdict `interaction`; and has that or `confounded`.
    pub fwer: Share,
    pub unchecked_fwer: Share,
    /// Of the list's planted combinations those that pass the association test, and of its others those that fail.
    pub tpr: Share,
    pub spc: Share,
    pub evaluations: Mean,
    /// Until the planted combination was met, where it was.
    pub evaluations_to_truth: Mean,
    pub seconds: Mean,
}

/// A value, with its 95% interval if it is a share of cohorts.
pub type Estimate = Option<(f64, Option<(f64, f64)>)>;

/// A column of the tables.
pub struct Measure {
    pub name: &'static str,
    pub title: &'static str,
    pub kind: Kind,
    pub of: fn(&Tally) -> Estimate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A share of cohorts, with an interval.
    Power,
    Error,
    /// A rate over candidates, which are not independent of each other.
    Rate,
    Cost,
}

pub const MEASURES: [Measure; 14] = {
    const fn measure(name: &'static str, title: &'static str, kind: Kind, of: fn(&Tally) -> Estimate) -> Measure {
        Measure { name, title, kind, of }
    }
    [
        measure("first", "Ranked first", Kind::Power, |tally| tally.first.estimate()),
        measure("screened", "Among the candidates", Kind::Power, |tally| tally.screened.estimate()),
        measure("tested", "Passed the association test", Kind::Power, |tally| tally.tested.estimate()),
        measure("interaction", "Called an interaction", Kind::Power, |tally| tally.interaction.estimate()),
        measure("met", "On a list when first scored", Kind::Power, |tally| tally.met.estimate()),
        measure("fwer", "Any false interaction", Kind::Error, |tally| tally.fwer.estimate()),
        measure("unchecked_fwer", "The same before the checks", Kind::Error, |tally| tally.unchecked_fwer.estimate()),
        measure("tpr", "TPR", Kind::Rate, |tally| plain(tally.tpr.rate())),
        measure("spc", "SPC", Kind::Rate, |tally| plain(tally.spc.rate())),
        // FHSA-SED's paper takes these two from the rates, as if true and false candidates were equally many.
        measure("ppv", "PPV", Kind::Rate, |tally| plain(tally.rates().map(|(tpr, spc)| tpr / (tpr + 1.0 - spc)))),
        measure("acc", "ACC", Kind::Rate, |tally| plain(tally.rates().map(|(tpr, spc)| f64::midpoint(tpr, spc)))),
        measure("evaluations", "Evaluations", Kind::Cost, |tally| plain(tally.evaluations.value())),
        measure("evaluations_to_truth", "Evaluations until the planted combination", Kind::Cost, |tally| {
            plain(tally.evaluations_to_truth.value())
        }),
        measure("seconds", "Seconds to search, on one thread", Kind::Cost, |tally| plain(tally.seconds.value())),
    ]
};

fn plain(value: Option<f64>) -> Estimate {
    value.filter(|value| value.is_finite()).map(|value| (value, None))
}

impl Share {
    /// Of the outcomes that there are.
    pub fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        outcomes.into_iter().fold(Self::default(), |share, hit| share.plus(Self { hits: hit.into(), trials: 1 }))
    }

    fn plus(self, other: Self) -> Self {
        Self { hits: self.hits + other.hits, trials: self.trials + other.trials }
    }

    fn rate(self) -> Option<f64> {
        (self.trials > 0).then(|| self.hits as f64 / self.trials as f64)
    }

    /// With Wilson's interval, which holds up at 0% and 100%.
    pub fn estimate(self) -> Estimate {
        let Interval { value, ends } = Interval::of_share(self.hits as f64, self.trials as f64)?;
        Some((value, ends.map(Into::into)))
    }
}

impl Mean {
    pub fn of(value: Option<f64>) -> Self {
        Self { sum: value.unwrap_or(0.0), count: value.is_some().into() }
    }

    fn plus(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, count: self.count + other.count }
    }

    fn value(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        macro_rules! sum {
            ($($field:ident),+) => { Self { cohorts: self.cohorts + other.cohorts, $($field: self.$field.plus(other.$field)),+ } };
        }
        *self = sum!(
            first,
            screened,
            tested,
            interaction,
            met,
            fwer,
            unchecked_fwer,
            tpr,
            spc,
            evaluations,
            evaluations_to_truth,
            seconds
        );
    }

    fn rates(&self) -> Option<(f64, f64)> {
        self.tpr.rate().zip(self.spc.rate())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measured(name: &str, tally: &Tally) -> Estimate {
        (MEASURES.iter().find(|measure| measure.name == name).unwrap().of)(tally)
    }

    #[test]
    fn intervals_are_wilsons() {
        // From SciPy's binomtest(k, 100).proportion_ci(method="wilson").
        for (hits, low, high) in [(0, 0.0, 0.036_993), (50, 0.403_832, 0.596_168), (100, 0.963_007, 1.0)] {
            let (_, interval) = Share { hits, trials: 100 }.estimate().unwrap();
            assert!((interval.unwrap().0 - low).abs() < 1e-6 && (interval.unwrap().1 - high).abs() < 1e-6);
        }
        assert_eq!(Share::default().estimate(), None);
    }

    #[test]
    fn ppv_and_acc_are_those_of_the_papers_table_3() {
        // Its row for DME-8.
        let tally = Tally { tpr: Share::of([true]), spc: Share { hits: 7872, trials: 10_000 }, ..Tally::default() };
        assert!((measured("ppv", &tally).unwrap().0 - 0.8246).abs() < 1e-4);
        assert!((measured("acc", &tally).unwrap().0 - 0.8936).abs() < 1e-4);
    }
}
