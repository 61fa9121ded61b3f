//! The stage's closing words: the threshold, the verdicts and the best rows.

use report::words::p_value;
use tables::results::{Check, Permutations, Results, Row, Testing, Verdict, ranking};

use crate::{
    Summary,
    units::{combination_noun, counted, grouped},
};

/// The most rows that are named.
const NAMED: usize = 5;

pub fn summarise(results: &Results) -> Summary {
    let testing = results.testing();
    let (mut summary, searched) = (Summary::default(), results.candidates.searched());
    if !testing.covariates.is_empty() {
        summary.say(format!("Covariates: {}", testing.covariates.join(", ")));
    }
    summary.lines.extend_from_slice(&testing.notes);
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
    summary.lines.extend(testing.permutations.iter().map(|permutations| of_permutations(permutations, alpha)));

    let with = |verdict| results.rows.iter().filter(move |row| row.verdict == verdict);
    let mut verdicts = Vec::new();
    for verdict in Verdict::ALL {
        let (rows, leads) = (with(verdict).count(), with(verdict).filter(|row| is_lead(row)).count());
        summary.count(verdict.name(), rows);
        if rows > 0 || verdict == Verdict::Interaction {
            let clumps = if leads < rows { format!(" (in {})", counted(leads, "clump")) } else { String::new() };
            verdicts.push(format!("{} {}{clumps}", grouped(rows), verdict.name()));
        }
    }
    summary.say(format!("Verdicts: {}", verdicts.join(", ")));
    for (name, check) in [("phantom", testing.phantom_check), ("structure", testing.structure_check)] {
        if matches!(check, Check::Off | Check::TooFewVariants) {
            summary.say(format!("The {name} check {}", check.description()));
        }
    }
    summary.lines.extend(incompleteness(results, testing).map(|warning| format!("Warning: {warning}")));

    let mut best: Vec<&Row> =
        ranking(&results.rows).into_iter().map(|at| &results.rows[at]).filter(|row| is_lead(row)).collect();
    best.sort_by_key(|row| row.verdict);
    let hits = best.iter().take(NAMED).filter(|row| row.verdict.is_hit()).count();
    if !best.is_empty() {
        summary.say(if hits > 0 { "Best hits:" } else { "No interaction is significant. The best row:" });
    }
    summary.lines.extend(best.iter().take(hits.max(1)).map(|row| describe(row, results)));
    summary
}

fn is_lead(row: &Row) -> bool {
    row.clump.is_none_or(|(_, is_lead)| is_lead)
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
    let list = results.candidates.scores.iter().position(|&score| score == stats::Score::Interaction)?;
    let mut listed = results.candidates.rows.iter().zip(&results.rows).filter(|(row, _)| row.ranks[list].is_some());
    let cut = searched.alpha < Some(testing.alpha) && listed.all(|(_, row)| row.verdict.is_hit());
    (cut && (results.rows.len() as u128) < searched.evaluated && !results.rows.is_empty())
        .then(|| format!("score may have left out interactions that pass; run it with --alpha {} too", testing.alpha))
}

fn of_permutations(permutations: &Permutations, alpha: f64) -> String {
    let (maxima, effects) = (&permutations.interaction, permutations.kept_effects.len());
    let kept =
        if effects > 0 { format!(", keeping {}", counted(effects, "lower-order effect")) } else { String::new() };
    // A p-value reaches alpha when fewer than this many null searches do as well.
    let allowed = (alpha * (maxima.len() + 1) as f64 + 1e-9) as usize;
    let reach = match maxima.get(maxima.len().saturating_sub(allowed)) {
        Some(&bar) => format!("an interaction reaches {alpha} family-wise at p < {}", p_value(bar)),
        None => {
            format!("too few for a family-wise p of {alpha}, which takes {}", grouped((1.0 / alpha).ceil() as u128 - 1))
        }
    };
    format!("{}{kept}: {reach}", counted(maxima.len(), "permutation"))
}

fn describe(row: &Row, results: &Results) -> String {
    let ids: Vec<&str> =
        row.combination.members().iter().map(|&index| results.candidates.variants[&index].id.as_str()).collect();
    let p = row.interaction.neglog10p.map_or_else(String::new, |p| format!("  p = {}", p_value(p.0)));
    let cause = row.explained_by.as_ref().map_or_else(String::new, |cause| format!(" by {cause}"));
    format!("  {}{p}  {}{cause}", ids.join(" x "), row.verdict.name())
}
