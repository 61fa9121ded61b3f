//! Each score against its definition, worked literally.

use epistream_stats::{Score, Table, Tuning, first_where, interaction, overfit, r2};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

fn values(score: Score, table: &Table) -> Vec<f64> {
    score.values(table, &Tuning::default()).into_iter().map(Option::unwrap).collect()
}

fn tables(order: u32, counts: std::ops::Range<u32>) -> impl Strategy<Value = Table> {
    vec([counts.clone(), counts], 3usize.pow(order)).prop_map(Table::new)
}

fn copies(table: &Table, cell: usize) -> Vec<usize> {
    (0..table.order() as u32).rev().map(|place| cell / 3usize.pow(place) % 3).collect()
}

/// Each sample's genotypes and class.
fn samples(table: &Table) -> Vec<(Vec<usize>, usize)> {
    let of_cell = |(cell, counts): (usize, &[u32; 2])| {
        [0, 1].map(|class| vec![(copies(table, cell), class); counts[class] as usize])
    };
    table.cells().iter().enumerate().flat_map(of_cell).flatten().collect()
}

/// trace(KHLH) / (m − 1)², from the Gram matrices of two Gaussian kernels over squared distances.
fn hsic(m: usize, variance: f64, first: impl Fn(usize, usize) -> f64, second: impl Fn(usize, usize) -> f64) -> f64 {
    let centred = |distance: &dyn Fn(usize, usize) -> f64| -> Vec<Vec<f64>> {
        let row = |i| (0..m).map(|j| (-distance(i, j) / (2.0 * variance)).exp()).collect::<Vec<_>>();
        (0..m).map(row).map(|row| row.iter().map(|k| k - row.iter().sum::<f64>() / m as f64).collect()).collect()
    };
    let k = centred(&first);
    let l = centred(&second);
    (0..m * m).map(|at| k[at / m][at % m] * l[at % m][at / m]).sum::<f64>() / (m.max(2) as f64 - 1.0).powi(2)
}

fn literal_hsic_cr(table: &Table) -> f64 {
    let all = samples(table);
    let order = table.order();
    let apart = |a: usize, b: usize| (a.abs_diff(b) as f64).powi(2);
    let one_hot = |i: usize, j: usize| 2.0 * (0..order).filter(|&v| all[i].0[v] != all[j].0[v]).count() as f64;
    let m = all.len() as f64;
    let direct = hsic(all.len(), 1.0, one_hot, |i, j| apart(all[i].1, all[j].1));
    let pairs: Vec<_> = (0..order).flat_map(|b| (0..b).map(move |a| (a, b))).collect();
    let of_stratum = |stratum: usize| {
        let mut rows = 0.0;
        let mut weighted = 0.0;
        for (&(a, b), class) in pairs.iter().flat_map(|pair| [(pair, 0), (pair, 1)]) {
            let others =
                |copies: &[usize]| (0..order).filter(|&v| v != a && v != b).fold(0, |at, v| 3 * at + copies[v]);
            let own: Vec<_> = all.iter().filter(|sample| sample.1 == class && others(&sample.0) == stratum).collect();
            let along = |v: usize| {
                let own = &own;
                move |i: usize, j: usize| apart(own[i].0[v], own[j].0[v])
            };
            rows += own.len() as f64 / pairs.len() as f64;
            weighted += own.len() as f64 * hsic(own.len(), 0.1, along(a), along(b)) / pairs.len() as f64;
        }
        (m * direct + weighted) / (m + rows)
    };
    (0..table.cells().len() / 9).map(of_stratum).sum()
}

/// The deviance of the model without the highest term, by iterative proportional fitting.
fn proportional_fit(table: &Table) -> f64 {
    let seen: Vec<f64> = table.cells().as_flattened().iter().map(|&count| f64::from(count)).collect();
    let mut fitted = vec![1.0; seen.len()];
    for _ in 0..500 {
        for (stride, length) in (0..table.order() as u32).map(|place| (2 * 3usize.pow(place), 3)).chain([(1, 2)]) {
            for first in (0..seen.len()).filter(|at| at / stride % length == 0) {
                let line = (0..length).map(|step| first + step * stride);
                let scale =
                    line.clone().map(|at| seen[at]).sum::<f64>() / line.clone().map(|at| fitted[at]).sum::<f64>();
                line.for_each(|at| fitted[at] *= scale);
            }
        }
    }
    2.0 * seen.iter().zip(&fitted).map(|(seen, fitted)| seen * (seen / fitted).ln()).sum::<f64>()
}

fn entropy(counts: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = counts.clone().sum();
    -counts.filter(|&count| count > 0.0).map(|count| count / total * (count / total).ln()).sum::<f64>()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(12) })]

    #[test]
    fn hsic_cr_is_that_of_the_gram_matrices(table in prop_oneof![tables(2, 0..9), tables(3, 0..4), tables(4, 0..2)]) {
        prop_assert!((values(Score::HsicCr, &table)[0] - literal_hsic_cr(&table)).abs() < 1e-12);
    }

    #[test]
    fn interaction_is_the_deviance_of_proportional_fitting(table in (2..5u32).prop_flat_map(|k| tables(k, 1..60))) {
        let test = interaction(&table);
        prop_assert!((test.g - proportional_fit(&table)).abs() < 1e-6);
        prop_assert_eq!(test.df, 1 << table.order());
    }

    #[test]
    fn information_scores_are_differences_of_entropies(table in (2..4u32).prop_flat_map(|k| tables(k, 0..9))) {
        let [u, a] = table.totals().map(f64::from);
        let mixed = |of_controls: f64, of_cases: f64| {
            entropy(table.cells().iter().map(move |cell| f64::from(cell[0]) * of_controls + f64::from(cell[1]) * of_cases))
        };
        let controls = mixed(1.0, 0.0);
        let cases = mixed(0.0, 1.0);
        let mi = mixed(1.0, 1.0) - (u * controls + a * cases) / (u + a);
        let js = (mixed(1.0 / u, 1.0 / a) - (controls + cases) / 2.0) / 2f64.ln();
        let singles = |class: usize| table.cells().iter().filter(|cell| cell[class] == 1 && cell[1 - class] == 0).count() as f64;
        let lr = 2.0 * ((u + a) * mi - singles(0) * ((u + a) / u).ln() - singles(1) * ((u + a) / a).ln());
        for (score, expected) in [(Score::Mi, mi), (Score::G, 2.0 * (u + a) * mi), (Score::Js, js), (Score::Je, cases), (Score::Lr, lr)] {
            prop_assert!((values(score, &table)[0] - expected).abs() < 1e-10, "{}", score);
        }
    }

    #[test]
    fn k2_and_bdeu_are_the_odds_of_drawing_the_classes_from_an_urn(table in tables(2, 0..3000)) {
        let urn = |weight: f64| -> f64 {
            let draws = |from: f64, count: u32| (0..count).map(|drawn| (from + f64::from(drawn)).ln()).sum::<f64>();
            table.cells().iter().map(|&[u, a]| draws(weight, u) + draws(weight, a) - draws(2.0 * weight, u + a)).sum()
        };
        prop_assert!((values(Score::K2, &table)[0] + urn(1.0)).abs() < 1e-7);
        prop_assert!((values(Score::Bdeu, &table)[0] - urn(1.0 / 18.0)).abs() < 1e-7);
    }

    #[test]
    fn the_key_is_the_ranking_column(table in tables(2, 0..3), ld_guard: bool) {
        let tuning = Tuning { ld_guard, ..Tuning::default() };
        for score in Score::ALL {
            prop_assert_eq!(score.key(&table, &tuning), score.key_of(&score.values(&table, &tuning), &tuning));
        }
    }
}

#[test]
fn a_table_worked_by_hand() {
    let mut cells = vec![[0, 0]; 9];
    [cells[0], cells[1], cells[3], cells[4]] = [[30, 10], [10, 30], [10, 30], [30, 30]];
    let table = Table::new(cells);
    let gini = 2.0 / 180.0 * (3.0 * 7.5 + 15.0);
    let expected = [gini, 180.0 * (1.0 - gini / (2.0 * 80.0 * 100.0 / 180.0 / 180.0))];
    assert!(values(Score::Gini, &table).iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12));
    assert!((r2(&table).unwrap() - 0.01).abs() < 1e-12);
    assert_eq!(interaction(&table).df, 1);
}

#[test]
fn df_is_the_number_of_independent_cycles_among_occupied_cells() {
    let df = |occupied: [u32; 9]| interaction(&Table::new(occupied.map(|n| [5 * n, 3 * n]).into())).df;
    assert_eq!(df([1, 1, 1, 1, 1, 1, 1, 1, 0]), 3);
    assert_eq!(df([0, 1, 1, 1, 0, 1, 1, 1, 0]), 1);
    assert_eq!(df([1, 1, 1, 1, 0, 0, 1, 0, 0]), 0);
}

#[test]
fn large_separated_tables_stay_on_the_model() {
    let cells = [[825, 0], [2538, 0], [141, 0], [2015, 0], [0, 1639], [3718, 930], [3129, 0], [430, 0], [3000, 3424]];
    // The first row and column hold no case, so main effects fit them exactly. In the other four cells the fit moves
    // the same number of cases round the corners, until the odds ratios of the two rows agree.
    let corners = [(4, -1.0), (5, 1.0), (7, 1.0), (8, -1.0)].map(|(cell, sign)| (cells[cell].map(f64::from), sign));
    let deviance = |moved: f64| -> f64 {
        let term = |seen: f64, fitted: f64| if seen > 0.0 { 2.0 * seen * (seen / fitted).ln() } else { 0.0 };
        corners.iter().map(|&([u, a], sign)| term(u, u - sign * moved) + term(a, a + sign * moved)).sum()
    };
    let log_ratio = |moved: f64| -> f64 {
        corners.iter().map(|&([u, a], sign)| sign * ((a + sign * moved) / (u - sign * moved)).ln()).sum()
    };
    let moved = first_where(1..430_000_000u64, |millionths| log_ratio(millionths as f64 / 1e6) > 0.0) as f64 / 1e6;
    assert!((interaction(&Table::new(cells.into())).g - deviance(moved)).abs() < 1e-3);
}

#[test]
fn the_guard_takes_away_what_linkage_alone_earns() {
    let linked = Table::new([400, 3, 0, 3, 300, 2, 0, 2, 60].map(|count| [count, count]).into());
    let [paper, guarded] = values(Score::HsicCr, &linked)[..] else { panic!() };
    assert!(paper > 0.05 && guarded < 1e-12);
}

#[test]
fn equal_cells_are_overfitted_by_their_leverage() {
    // By symmetry each cell of a triple has leverage 19/27, which its four samples share.
    let table = Table::new(vec![[1, 3]; 27]);
    assert!((1.0 / overfit(&table) - (1.0 - 19.0 / 27.0 / 4.0)).abs() < 1e-12);
    // A 2 x 2 x 2 table has one contrast, on which cells bear by their variances: 1/2 for one, and 1/14 for the rest.
    let corners = [1, 3, 4, 9, 10, 12, 13];
    let cell = |at| if at == 0 { [1, 1] } else { [7 * u32::from(corners.contains(&at)); 2] };
    let taken = 0.5 * 0.5 / 2.0 + 7.0 * (1.0 / 14.0) * (13.0 / 14.0) / 14.0;
    assert!((1.0 / overfit(&Table::new((0..27).map(cell).collect())) - (1.0 - taken)).abs() < 1e-12);
}
