//! The stage's closing words: the threshold, the verdicts and the best rows.

use model::{Inflation, Judged, Verdict};
use report::words::p_value;
use tables::{Check, Permutations, Results, Testing};

use crate::{
    Summary,
    units::{combination_noun, counted, grouped},
};

/// The most rows that are named.
const NAMED: usize = 5;

/// `others` are the numbers, by verdict, of any further rows that are no hits.
pub fn summarise(results: &Results, others: [usize; Verdict::ALL.len()]) -> Summary {
    let testing = results.testing();
    let (mut summary, searched) = (Summary::default(), results.candidates.searched());
    if let Some(not_found) = &testing.not_found {
        let (found, listed) = (results.rows.len(), results.rows.len() + not_found.len());
        summary.say(format!(
            "Found {} of the {} listed",
            grouped(found),
            counted(listed, combination_noun(searched.order))
        ));
        summary.lines.extend(not_found.iter().take(NAMED).map(|row| format!("  Not tested: {row}")));
        if not_found.len() > NAMED {
            summary.say(format!("  and {} more, which the table's metadata lists", grouped(not_found.len() - NAMED)));
        }
        summary.count("not_found", not_found.len());
        let with = |wanted| {
            results.rows.iter().filter(|row| row.discovery.and_then(|of| of.concordant) == Some(wanted)).count()
        };
        if with(true) + with(false) > 0 {
            summary.say(format!("Direction: {} as discovered, {} opposite", grouped(with(true)), grouped(with(false))));
        }
    }
    if searched.combinations == 0 {
        summary.say("Nothing was tested");
        return summary;
    }
    let (alpha, tests) = (testing.alpha, counted(searched.combinations, combination_noun(searched.order)));
    let mut threshold = format!("Threshold: p < {} ({alpha} over {tests})", p_value(testing.interaction_threshold));
    if testing.assoc_threshold != testing.interaction_threshold {
        threshold += &format!("; for association {}, which allows for --max-p", p_value(testing.assoc_threshold));
    }
    summary.say(threshold).count("threshold_neglog10p", testing.interaction_threshold);
    if testing.genomic_control != Inflation::NONE {
        summary.say(format!("Genomic control: checked χ² are divided by {}", testing.genomic_control));
    }
    summary.lines.extend(testing.permutations.iter().map(|permutations| of_permutations(permutations, alpha)));
    if testing.phantom_check == Check::Off {
        summary.say(format!("The phantom check {}", Check::Off.description()));
    }
    let warnings = incompleteness(results, testing).into_iter().chain(testing.warnings.iter().cloned());
    summary.lines.extend(warnings.map(|warning| format!("Warning: {warning}")));
    summary.extend(findings(results)).extend(verdicts(&results.rows, others));
    summary
}

/// The number of findings and the best of them, or else the best row.
fn findings(results: &Results) -> Summary {
    let strength = |row: &Judged| {
        if row.verdict == Verdict::Confounded { row.unchecked } else { row.checked }.map_or(0.0, |of| of.neglog10p.0)
    };
    let mut leads = Vec::from_iter(results.rows.iter().filter(|row| row.is_lead()));
    leads.sort_by(|a, b| {
        a.verdict.cmp(&b.verdict).then(strength(b).total_cmp(&strength(a))).then(a.combination.cmp(&b.combination))
    });
    let count = leads.partition_point(|row| row.verdict == Verdict::Interaction);
    let mut summary = Summary::default();
    summary.count("findings", count).say(match count {
        0 if leads.is_empty() => "Findings: none".to_owned(),
        0 => "Findings: none. The best row:".to_owned(),
        _ => format!("Findings: {}", grouped(count)),
    });
    summary.lines.extend(leads.iter().take(count.clamp(1, NAMED)).map(|row| describe(row, results)));
    summary
}

fn verdicts(rows: &[Judged], others: [usize; Verdict::ALL.len()]) -> Summary {
    let mut summary = Summary::default();
    let mut parts = Vec::new();
    for verdict in Verdict::ALL {
        let with = || rows.iter().filter(move |row| row.verdict == verdict);
        let count = others[verdict as usize] + with().count();
        let leads = count - with().filter(|row| !row.is_lead()).count();
        summary.count(verdict.name(), count);
        if count > 0 || verdict == Verdict::Interaction {
            let clumps = if leads < count { format!(" (in {})", counted(leads, "clump")) } else { String::new() };
            parts.push(format!("{} {}{clumps}", grouped(count), verdict.name()));
        }
    }
    summary.say(format!("Verdicts: {}", parts.join(", ")));
    summary
}

/// Why significant interactions may be absent from the candidates.
fn incompleteness(results: &Results, testing: &Testing) -> Option<String> {
    let searched = results.candidates.searched();
    if let Some([number, count]) = searched.shard.filter(|[_, count]| *count > 1) {
        return Some(format!(
            "these are the candidates of shard {number} of {count} alone; join the shards with merge"
        ));
    }
    // The interaction list is cut at `--top` unless score's own threshold let it grow.
    let list = results.candidates.scores.iter().position(|score| score.tests_interaction())?;
    let mut listed = results.candidates.rows.iter().zip(&results.rows).filter(|(row, _)| row.ranks[list].is_some());
    let cut = searched.alpha < Some(testing.alpha) && listed.all(|(_, row)| row.verdict.is_hit());
    (cut && (results.rows.len() as u128) < searched.evaluated && !results.rows.is_empty())
        .then(|| format!("score may have left out interactions that pass; run it with --alpha {} too", testing.alpha))
}

pub(crate) fn of_permutations(permutations: &Permutations, alpha: f64) -> String {
    let (maxima, effects) = (&permutations.interaction, permutations.kept_effects.len());
    if let Some([number, count @ (2..)]) = permutations.shard {
        return format!(
            "{}, as shard {number} of {count}; join the shards with merge",
            counted(maxima.len(), "permutation")
        );
    }
    let kept =
        if effects > 0 { format!(", keeping {}", counted(effects, "lower-order effect")) } else { String::new() };
    let reach = match permutations.threshold(alpha) {
        Some(bar) => format!("an interaction reaches {alpha} family-wise at p < {}", p_value(bar)),
        None => {
            format!("too few for a family-wise p of {alpha}, which takes {}", grouped((1.0 / alpha).ceil() as u128 - 1))
        }
    };
    format!("{}{kept}: {reach}", counted(maxima.len(), "permutation"))
}

fn describe(row: &Judged, results: &Results) -> String {
    let members = row.combination.members().iter();
    let ids = Vec::from_iter(members.map(|index| results.candidates.variants[index].id.as_str()));
    let p = row.checked.map_or_else(String::new, |checked| format!("  checked p = {}", p_value(checked.neglog10p.0)));
    let cause = row.explained_by.as_ref().map_or_else(String::new, |cause| format!(" by {cause}"));
    format!("  {}{p}  {}{cause}", ids.join(" x "), row.verdict.name())
}
