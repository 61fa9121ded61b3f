//! The rank-based inverse normal transform.

use distrs::Normal;

/// Each value's normal quantile at `(rank - 1/2) / n`. Equal values share the mean of their ranks.
pub fn normal_ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut scores = vec![0.0; values.len()];
    let mut below = 0;
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let share = (below as f64 + tied.len() as f64 / 2.0) / values.len() as f64;
        let score = Normal::ppf(share, 0.0, 1.0);
        tied.iter().for_each(|&at| scores[at] = score);
        below += tied.len();
    }
    scores
}

#[cfg(test)]
mod tests {
    #[test]
    fn ties_share_a_rank_and_the_scores_are_normal_quantiles() {
        // The quantiles of 0.9, 0.4, 0.1, 0.4 and 0.7, from a table.
        let expected = [1.281_551_565_5, -0.253_347_103_1, -1.281_551_565_5, -0.253_347_103_1, 0.524_400_512_7];
        let found = super::normal_ranks(&[1e9, 0.0, -4.0, -0.0, 2.5]);
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9), "{found:?}");
    }
}
