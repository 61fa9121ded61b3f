//! What is known of each sample: its class, or a measurement.

/// The two values of a case-control trait. Arrays with an entry per class are indexed by `class as usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Control = 0,
    Case = 1,
}

impl Class {
    pub const BOTH: [Self; 2] = [Self::Control, Self::Case];
}

/// An entry for each sample, in the order of the genotype file. A sample with `None` is left out of the analysis.
#[derive(Clone, Debug, PartialEq)]
pub enum Trait {
    Classes(Vec<Option<Class>>),
    /// A quantitative trait. Having no classes, its samples all lie where a [`Cohort`](crate::Cohort) holds controls.
    Values(Vec<Option<f64>>),
}

impl Trait {
    /// The number of samples, known or not.
    pub fn len(&self) -> usize {
        match self {
            Self::Classes(classes) => classes.len(),
            Self::Values(values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_quantitative(&self) -> bool {
        matches!(self, Self::Values(_))
    }

    /// The class that a cohort holds the sample in.
    pub fn class(&self, sample: usize) -> Option<Class> {
        match self {
            Self::Classes(classes) => classes[sample],
            Self::Values(values) => values[sample].map(|_| Class::Control),
        }
    }

    /// The measurement, or 0 for a control and 1 for a case.
    pub fn value(&self, sample: usize) -> Option<f64> {
        match self {
            Self::Classes(classes) => classes[sample].map(|class| f64::from(class as u8)),
            Self::Values(values) => values[sample],
        }
    }

    /// The number of samples in each class.
    pub fn sizes(&self) -> [usize; 2] {
        Class::BOTH.map(|class| self.samples(class).count())
    }

    /// The file positions of one class's samples.
    pub fn samples(&self, class: Class) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&sample| self.class(sample) == Some(class))
    }

    /// The file positions of the samples analysed, in the order that a cohort holds them.
    pub fn analysed(&self) -> impl Iterator<Item = usize> {
        Class::BOTH.into_iter().flat_map(|class| self.samples(class))
    }

    pub fn leave_out(&mut self, sample: usize) {
        match self {
            Self::Classes(classes) => classes[sample] = None,
            Self::Values(values) => values[sample] = None,
        }
    }

    /// The trait of these samples, in this order.
    pub fn select(&self, samples: &[usize]) -> Self {
        match self {
            Self::Classes(classes) => Self::Classes(samples.iter().map(|&sample| classes[sample]).collect()),
            Self::Values(values) => Self::Values(samples.iter().map(|&sample| values[sample]).collect()),
        }
    }
}
