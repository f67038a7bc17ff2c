//! The weights on the simplex that minimise w′Gw, exactly.

use nalgebra::{DMatrix, DVector};

/// Wolfe's (1976) nearest-point method, on the Gram matrix of the candidates' errors. Its active
/// candidates stay affinely independent, so duplicates do no harm: the first gets the weight.
pub(crate) fn simplex_weights(gram: &DMatrix<f64>) -> Vec<f64> {
    let best = gram.diagonal().imin();
    let mut weights = DVector::zeros(gram.nrows());
    weights[best] = 1.0;
    if gram[(best, best)] <= 0.0 {
        return weights.data.into();
    }
    let gram = gram / gram[(best, best)];
    let mut active = vec![best];
    loop {
        let slopes = &gram * &weights;
        let value = slopes.dot(&weights);
        let entering = slopes.imin();
        if slopes[entering] >= value - 1e-13 || active.contains(&entering) {
            break;
        }
        active.push(entering);
        match descend(&gram, weights.clone(), &mut active) {
            Some(next) if (&gram * &next).dot(&next) < value => weights = next,
            _ => break,
        }
    }
    weights.data.into()
}

/// Moves toward the minimum over the active candidates, dropping each whose weight reaches zero.
fn descend(
    gram: &DMatrix<f64>,
    mut weights: DVector<f64>,
    active: &mut Vec<usize>,
) -> Option<DVector<f64>> {
    loop {
        // Adding a constant changes w′Gw by that constant on the simplex, and makes G invertible.
        let system = gram
            .select_rows(&*active)
            .select_columns(&*active)
            .add_scalar(1.0);
        let solution = system.lu().solve(&DVector::repeat(active.len(), 1.0))?;
        let goal = &solution / solution.sum();
        let reach = |(at, &index): (usize, &usize)| {
            (goal[at] <= 0.0).then(|| ((weights[index] / (weights[index] - goal[at])).max(0.0), at))
        };
        let blocked = active
            .iter()
            .enumerate()
            .filter_map(reach)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let stride = blocked.map_or(1.0, |(stride, _)| stride);
        for (&index, goal) in active.iter().zip(goal.iter()) {
            weights[index] += stride * (goal - weights[index]);
        }
        match blocked {
            Some((_, at)) => weights[active.remove(at)] = 0.0,
            None => return Some(weights),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn weights_meet_the_optimality_conditions_with_many_and_duplicate_candidates() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..200 {
            let rows = rng.random_range(1..80);
            let distinct = rng.random_range(1..50);
            let errors = DMatrix::from_fn(rows, distinct, |_, _| rng.random_range(-1.0..1.3));
            let picks: Vec<usize> = (0..60).map(|_| rng.random_range(0..distinct)).collect();
            let errors = errors.select_columns(&picks) * 10f64.powi(rng.random_range(-6..6));
            let gram = errors.tr_mul(&errors);
            let weights = DVector::from_vec(simplex_weights(&gram));
            assert!(weights.min() >= 0.0 && (weights.sum() - 1.0).abs() < 1e-12);
            // No candidate's slope may lie below the value, or moving toward it would help.
            let slopes = &gram * &weights;
            assert!(slopes.min() >= slopes.dot(&weights) - 1e-9 * gram.max());
        }
    }
}
