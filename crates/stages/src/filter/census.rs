//! The account of a pass over every variant: the fingerprint, and what was dropped and why.

use genotypes::Member;
use tables::{Fingerprint, MapDigest, Metadata, Reason};

use crate::{Genotypes, Result, Summary, units::grouped};

#[derive(Clone, Debug, Default)]
pub struct Census {
    fingerprint: Fingerprint,
    map: MapDigest,
    read: u64,
    dropped: [u64; Reason::ALL.len()],
}

impl Census {
    /// Call it for each variant, in file order.
    pub fn add(&mut self, member: &Member, reason: Option<Reason>) {
        self.fingerprint = self.fingerprint.then(&member.counts);
        self.map.add(&member.variant);
        self.read += 1;
        if let Some(reason) = reason {
            self.dropped[reason as usize] += 1;
        }
    }

    pub fn metadata(&self, genotypes: &Genotypes) -> Result<Metadata> {
        let dropped = Reason::ALL.into_iter().zip(self.dropped).filter(|&(_, count)| count > 0);
        let mut metadata = Metadata {
            fingerprint: self.fingerprint,
            map: self.map,
            variants_read: self.read,
            variants_dropped: dropped.map(|(reason, count)| (reason.name().to_owned(), count)).collect(),
            ..genotypes.metadata()
        };
        metadata.notes.extend(genotypes.selection().review()?);
        Ok(metadata)
    }
}

/// The samples and variants used and dropped, and what the readers had to say.
pub fn summarise(metadata: &Metadata) -> Summary {
    let mut summary = crate::input::summarise_samples(metadata);
    let kept = metadata.variants_read.saturating_sub(metadata.variants_dropped.values().sum());
    let mut line = format!("Variants: {} kept of {}", grouped(kept), grouped(metadata.variants_read));
    for reason in Reason::ALL {
        if let Some(&count) = metadata.variants_dropped.get(reason.name()) {
            line += &format!("; {} {}", grouped(count), reason.description());
        }
    }
    summary.say(line).count("variants_read", metadata.variants_read).count("variants_kept", kept);
    summary.count("variants_dropped", &metadata.variants_dropped);
    summary.lines.extend(metadata.notes.iter().map(|note| format!("Note: {note}")));
    summary
}
