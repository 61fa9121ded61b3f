//! What may be wrong with a run's findings, though no verdict can say so.

use genotypes::{Cohort, Member};
use model::{GENOTYPING, Judged, Verdict};
use stats::NegLog10P;
use tables::Candidates;

use crate::{fit::Fitted, units::counted};

/// The p-value below which a variant's calls look faulty.
const SUSPECT: f64 = 1e-4;

pub fn about(rows: &[Judged], candidates: &Candidates, cohort: &Cohort, fitted: &Fitted, is_list: bool) -> Vec<String> {
    let mut warnings = Vec::new();
    let searched = candidates.searched();
    if !is_list && searched.alpha.is_some() && searched.residuals != fitted.residuals_fingerprint() {
        warnings.push(
            "the search had another null model, so it may have missed interactions that pass under this one; give \
             score the same options, or the same --null-model"
                .to_owned(),
        );
    }
    let is_doubtful =
        |row: &Judged| row.verdict == Verdict::Interaction || row.explained_by.as_deref() == Some(GENOTYPING);
    let hits = rows.iter().filter(|row| row.is_lead() && is_doubtful(row));
    let is_suspect = |row: &&Judged| {
        row.combination.members().iter().any(|&at| !fitted.map.is_exposure(at) && looks_miscalled(cohort.member(at)))
    };
    let suspects = hits.filter(is_suspect).count();
    if suspects > 0 {
        warnings.push(format!(
            "in {}, a member's calls are out of Hardy-Weinberg equilibrium or go missing with the trait, as after a \
             failed genotyping batch. Look at their cluster plots, and give the batch in --covar",
            counted(suspects, "hit")
        ));
    }
    warnings
}

/// Crosses and inbred lines are out of equilibrium everywhere, so only a difference between the classes tells.
fn looks_miscalled(member: &Member) -> bool {
    let [controls, cases] = member.counts.0;
    let is_suspect = |p: Option<NegLog10P>| p > Some(NegLog10P::from_p(SUSPECT));
    let missing = [controls, cases].map(|[zero, one, two, missing]| [zero + one + two, missing, 0]);
    let inbreeding = [controls, cases].map(|[zero, one, two, _]| stats::inbreeding([zero, one, two]));
    let differs = inbreeding[0].zip(inbreeding[1]).map(|(controls, cases)| controls.less(cases).neglog10p());
    is_suspect(stats::single_locus(missing[0], missing[1]).neglog10p()) || is_suspect(differs)
}
