//! What was found, in plain words.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::combination;
use crate::{
    Lambda, Row, Study, Verdict, cause,
    words::{counted, grouped, listed, p_value},
};

const MOST_FINDINGS: usize = 5;
const MOST_CAUSES: usize = 3;
const MOST_DUPLICATES: usize = 3;

pub fn header(study: &Study, title: &str) -> Markup {
    html! {
        header #answer {
            p .cohort { (title) }
            h1 { (headline(study)) }
            @for hit in study.findings().into_iter().take(MOST_FINDINGS) {
                p .finding .interaction .lead { (named(&hit.row)) }
            }
            @for (verdict, sentence) in account(study) { p class={ "finding " (verdict.name()) } { (sentence) } }
            dl .figures { @for (value, name) in figures(study) { div { dd { (value) } dt { (name) } } } }
            @for warning in &study.warnings { p .warning { (warning) } }
            @if !study.duplicates.is_empty() { p .warning { (duplicates(study.duplicates)) } }
            @for note in &study.notes { p .note { (note) } }
        }
    }
}

fn is_untested(study: &Study) -> bool {
    study.overview.rows() == study.overview.count(Verdict::Untestable)
}

fn headline(study: &Study) -> String {
    let overview = &study.overview;
    match overview.findings() {
        0 if is_untested(study) && study.space == 0 && !study.is_list => "Nothing was searched".into(),
        0 if is_untested(study) => "Nothing was tested".into(),
        0 if overview.count(Verdict::Confounded) > 0 => "No finding: no interaction held up".into(),
        0 if overview.significant() > 0 => "No finding: no interaction was significant".into(),
        0 => "No finding: nothing was significant".into(),
        findings => counted(findings, "finding"),
    }
}

fn named(row: &Row) -> Markup {
    html! {
        b { (combination(row.members.iter().map(|member| member.id))) }
        @match (row.checked, row.interaction) {
            (Some(checked), _) => { ", checked p = " (p_value(checked)) },
            (None, Some(interaction)) => { ", p = " (p_value(interaction)) },
            (None, None) => {},
        }
    }
}

/// What became of the rows, a sentence for each verdict that matters.
fn account(study: &Study) -> Vec<(Verdict, Markup)> {
    let (overview, noun) = (&study.overview, study.noun());
    if is_untested(study) {
        return vec![(
            Verdict::Untestable,
            html! { (why_untested(study)) " This is no evidence against an interaction." },
        )];
    }
    let mut account = Vec::new();
    let unnamed = overview.findings().saturating_sub(MOST_FINDINGS);
    let followers = overview.count(Verdict::Interaction) - overview.findings();
    if overview.findings() > 0 {
        account.push((Verdict::Interaction, html! {
            @if unnamed > 0 { "The table has " (grouped(unnamed)) " more. " }
            "A finding is an interaction that passes the threshold after every check."
            @if followers > 0 { " Linked variants show the same in " (counted(followers, &format!("more {noun}"))) "." }
        }));
    }
    if let count @ 1.. = overview.count(Verdict::Confounded) {
        let sentence =
            html! { (counted(count, noun)) " passed the threshold but proved confounded" (causes(study)) "." };
        account.push((Verdict::Confounded, sentence));
    }
    if let count @ 1.. = overview.count(Verdict::Association) {
        let sentence =
            html! { (counted(count, noun)) " showed an association with the trait, but no significant interaction." };
        account.push((Verdict::Association, sentence));
    }
    if let Some(best) =
        study.hits.iter().map(|hit| &hit.row).min_by_key(|row| row.rank()).filter(|_| account.is_empty())
    {
        account.push((
            Verdict::NotSignificant,
            html! { "No " (noun) " passed the threshold. The closest was " (named(best)) "." },
        ));
    }
    if let [opposite, same] = overview.directions
        && opposite + same > 0
    {
        account.push((
            Verdict::NotSignificant,
            html! {
                "Direction: " (grouped(same)) " as discovered, " (grouped(opposite)) " opposite."
                @if opposite > 0 { " An opposite pattern is no replication, however significant." }
            },
        ));
    }
    account
}

fn why_untested(study: &Study) -> String {
    let noun = study.noun();
    match (study.overview.rows(), study.space, study.is_list) {
        (0, 0, true) => format!("The list held no {noun}."),
        (0, _, true) => format!("No {noun} of the list is in this cohort."),
        (0, 0, false) => format!("The search had no {noun}: too few variants were left."),
        (0, _, false) => format!("The search kept no {noun}."),
        _ => format!("No {noun} has enough genotypes for a test of interaction."),
    }
}

/// The commonest causes of the confounded rows.
fn causes(study: &Study) -> String {
    let mut causes = Vec::from_iter(&study.overview.causes);
    causes.sort_unstable_by_key(|&(name, count)| (Reverse(count), name));
    causes.truncate(MOST_CAUSES);
    let named = causes.iter().map(|&(name, &count)| format!("{} by {}", grouped(count), cause::noun(name)));
    let rest = study.overview.count(Verdict::Confounded).saturating_sub(causes.iter().map(|cause| cause.1).sum());
    let rest = (rest > 0).then(|| format!("{} otherwise", grouped(rest)));
    if causes.is_empty() { String::new() } else { format!(": {}", listed(named.chain(rest))) }
}

/// Each figure, and what it is.
fn figures(study: &Study) -> Vec<(String, String)> {
    let (samples, noun) = (study.samples.used, study.noun());
    let mut figures = match study.cases {
        Some(cases) => vec![(grouped(cases), "cases".into()), (grouped(samples - cases), "controls".into())],
        None => vec![(grouped(samples), "samples".into())],
    };
    figures.push((grouped(study.variants.used), "variants".into()));
    figures.push((grouped(study.space), format!("{noun}s")));
    if study.overview.rows() == 0 {
        return figures;
    }
    let below = |threshold| format!("p < {}", p_value(threshold));
    figures.push((below(study.threshold), format!("threshold, {} over all {noun}s", study.alpha)));
    figures.extend(study.permutation_threshold.map(|bar| (below(bar), "threshold by permutation".into())));
    figures.extend(study.lambda.map(|Lambda { before, after }| match before {
        Some(before) => (format!("λ = {after:.2}"), format!("inflation; {before:.2} before the background")),
        None => (format!("λ = {after:.2}"), "inflation".into()),
    }));
    figures
}

fn duplicates(sets: &[Vec<String>]) -> Markup {
    html! {
        "Duplicated samples, with the same genotypes: "
        @for (at, set) in sets.iter().take(MOST_DUPLICATES).enumerate() {
            @if at > 0 { "; " }
            (set[..set.len().min(MOST_DUPLICATES)].join(" = "))
        }
        @if sets.len() > MOST_DUPLICATES { "; and " (grouped(sets.len() - MOST_DUPLICATES)) " more" }
        " (" a href="#duplicates" { "the list" } "). "
        "Unless they are twins or clones, leave out all but one of each with --remove."
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The headline and the account, without their tags.
    fn told(study: &Study) -> Vec<String> {
        let text = |(_, markup): (Verdict, Markup)| markup.0.split(['<', '>']).step_by(2).collect();
        [headline(study)].into_iter().chain(account(study).into_iter().map(text)).collect()
    }

    #[test]
    fn a_clump_is_one_finding() {
        let row = |is_follower| Row { is_follower, ..Row::between(&["a", "b"], Verdict::Interaction) };
        let told = told(&Study::of([false, true, true].map(row)));
        assert_eq!(told[0], "1 finding");
        assert!(told[1].ends_with("Linked variants show the same in 2 more pairs."), "{told:?}");
    }

    #[test]
    fn confounded_hits_are_counted_by_cause() {
        let row = |cause| Row { explained_by: Some(cause), ..Row::between(&["a", "b"], Verdict::Confounded) };
        assert_eq!(
            told(&Study::of(["scale", "rs2", "rs1", "rs2", "scale", "scale", "sex", "structure"].map(row))),
            [
                "No finding: no interaction held up",
                "8 pairs passed the threshold but proved confounded: \
                 3 by the trait's scale, 2 by rs2, 1 by rs1 and 2 otherwise."
            ]
        );
    }

    #[test]
    fn a_null_result_names_the_closest_pair() {
        let row =
            |(ids, level): ([_; 2], _)| Row { checked: Some(level), ..Row::between(&ids, Verdict::NotSignificant) };
        assert_eq!(
            told(&Study::of([(["a", "b"], 1.0), (["c", "d"], 2.0)].map(row))),
            [
                "No finding: nothing was significant",
                "No pair passed the threshold. The closest was c × d, checked p = 0.010."
            ]
        );
    }

    #[test]
    fn a_run_that_tested_nothing_is_no_negative_result() {
        let empty = |space, is_list| told(&Study { space, is_list, ..Study::of([]) });
        let untestable = told(&Study::of([Row::between(&["a", "b"], Verdict::Untestable)]));
        for (told, headline, reason) in [
            (empty(0, false), "Nothing was searched", "too few variants"),
            (empty(0, true), "Nothing was tested", "The list held no pair"),
            (empty(4, true), "Nothing was tested", "No pair of the list is in this cohort"),
            (untestable, "Nothing was tested", "enough genotypes"),
        ] {
            assert!(told[0] == headline && told[1].contains(reason) && told[1].contains("no evidence"), "{told:?}");
        }
    }
}
