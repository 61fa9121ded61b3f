//! A hit as a figure for a paper: a line for each genotype of one member, across those of another. Lines that are
//! not parallel show the interaction.

use model::Cells;

use crate::{Chart, Hit, Interval, Point, Scale, Series, words::p_value};

/// Beyond a pair, there is a panel for each genotype of the first members.
pub fn finding(hit: &Hit, trait_name: &str) -> String {
    let members = &hit.row.members;
    let (lines, across) = (members.len() - 2, members.len() - 1);
    let copies = |cell: usize, member: usize| cell / stats::cell_count(across - member) % 3;
    let placed = |member: usize| match members[member].place() {
        Some((chrom, pos)) => format!("{} at {chrom}:{pos}", members[member].id),
        None => members[member].id.to_owned(),
    };
    let named =
        |member: usize, copies: usize| format!("{} {}", members[member].id, hit.codings[member].labels()[copies]);
    // Inbred lines and haploids have no heterozygotes.
    let counts = hit.cells.counts();
    let occurring = |member: usize| {
        let occupied = || counts.cells().iter().enumerate().filter(|(_, count)| **count != [0, 0]);
        Vec::from_iter((0..3).filter(|&wanted| occupied().any(|(cell, _)| copies(cell, member) == wanted)))
    };
    // Not odds ratios, of which there are none where the first cell lacks a class.
    let share = |&[controls, cases]: &[u32; 2]| Interval::of_share(cases.into(), (controls + cases).into());
    let (y_title, intervals) = match &hit.cells {
        Cells::Classes(table) => ("Share of cases (95% CI)".to_owned(), table.cells().iter().map(share).collect()),
        means => (format!("Mean {trait_name} (95% CI)"), Interval::of_cells(means)),
    };
    let checked = hit.row.checked.map(|checked| format!(", checked p = {}", p_value(checked))).unwrap_or_default();

    let panel = |first: usize| {
        let point = |cell: usize| {
            let Interval { value, ends } = intervals[cell]?;
            Some(Point { value, interval: ends.map(Into::into) })
        };
        let series = |line: usize| Series {
            name: format!("{}, {}", placed(lines), hit.codings[lines].labels()[line]),
            points: occurring(across).into_iter().map(|step| point(first + 3 * line + step)).collect(),
        };
        Chart {
            title: match lines {
                0 => hit.row.name() + &checked,
                _ => Vec::from_iter((0..lines).map(|member| named(member, copies(first, member)))).join(", "),
            },
            x_title: placed(across),
            y_title: y_title.clone(),
            categories: occurring(across).into_iter().map(|step| hit.codings[across].labels()[step].clone()).collect(),
            series: occurring(lines).into_iter().map(series).collect(),
            scale: Scale::Spanning,
            ..Chart::default()
        }
    };
    let occurs = |&first: &usize| (0..lines).all(|member| occurring(member).contains(&copies(first, member)));
    Chart::panels(&Vec::from_iter((0..intervals.len()).step_by(9).filter(occurs).map(panel)), 3)
}
